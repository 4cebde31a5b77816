// Several ops in as few passes over memory as they allow:
//
//   auto normalize = fuse([](auto x, auto mean, auto std) { return (x / 255 - mean) / std; });
//   normalize(image, mean, std, {.out = y});
//
// Each step has the dtype and the rounding that it has alone, so the result is that of the unfused
// calls, bit for bit, but for which NaN comes out, and that a reduction may add in another order.
#pragma once

#include <functional>

#include "stridewise/detail/callable.h"
#include "stridewise/traced_reductions.h"

namespace stridewise {

/// Any thread may call it. Copies share the program.
class STRIDEWISE_API FusedFunction {
 public:
  /// For calls by name, inference and preparation. The inputs are its positional parameters.
  const OpHandle& handle() const { return *handle_; }
  /// How many ops are left after merging equal ones.
  size_t step_count() const;

  PreparedCall prepare(std::initializer_list<Value> inputs,
                       std::initializer_list<Keyword> keywords = {}) const {
    return handle_->prepare(inputs, keywords);
  }

 protected:
  void run(std::span<const Argument> inputs, const TypeOptions& types, const Context& context,
           std::span<std::optional<Tensor>> results) const;

 private:
  friend class Tracer;

  explicit FusedFunction(std::shared_ptr<const OpHandle> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<const OpHandle> handle_;
};

/// Builds a fused function whose number of inputs is known only at run time.
class STRIDEWISE_API Tracer {
 public:
  explicit Tracer(size_t input_count);

  /// The inputs come first, then the results of the calls so far.
  Traced value(size_t index) const;
  size_t index_of(const Traced& value) const;
  /// The value whose memory a view has. Any other is its own base.
  Traced base_of(const Traced& value) const;
  /// The Traced for a number, or for a tensor, which is then captured.
  Traced traced(const Value& value) const;
  /// Runs the code that is being traced. Captured tensors that it computes from others with this
  /// library's ops are then computed anew for each fused call.
  void observe(const std::function<void()>& code) const;
  /// The function that gives a value as it is so far. Its inference tells the dtype and the shape.
  FusedFunction up_to(const Traced& value) const;
  /// The number that a value is, if it depends on numbers alone. `inputs` has those that are
  /// numbers.
  std::optional<Scalar> evaluate(const Traced& value,
                                 std::span<const std::optional<Scalar>> inputs) const;

  /// The tracer and its values take no more calls afterwards. Without outputs, the result is the
  /// first tensor that the function writes. If `earlier` has the same steps, what has been compiled
  /// for that serves the new function too.
  FusedFunction finish(std::span<const Traced> outputs, const FusedFunction* earlier = nullptr);

 private:
  static FusedFunction function_of(Trace trace);

  std::shared_ptr<detail::Recording> recording_;
};

/// `strategy` and `rules` apply to every step, and `casting` to `out`.
template <class Out>
struct FusedOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_OPTIONS_FROM_OUT(Out, Casting::SameKind, std::nullopt)
};

/// What `fuse` returns. A count of 0 outputs stands for one that is not in a tuple.
template <class Inputs, size_t kOutputs>
class Fused;

template <size_t... kInput, size_t kOutputs>
class Fused<std::index_sequence<kInput...>, kOutputs> : public FusedFunction {
 public:
  template <size_t>
  using Input = const Operand&;
  using Options =
      FusedOptions<std::conditional_t<kOutputs == 0, std::optional<Tensor>, Outs<kOutputs>>>;

  explicit Fused(const FusedFunction& function) : FusedFunction(function) {}

  /// Returns a tensor, or a tuple of them.
  auto operator()(Input<kInput>... inputs, Options options = {}) const {
    const Argument arguments[] = {inputs...};
    if constexpr (kOutputs == 0) {
      run(arguments, options.types(), options.context, {&options.out, 1});
      return *std::move(options.out);
    } else {
      run(arguments, options.types(), options.context, options.out);
      return std::apply([](auto&... results) { return std::tuple(*std::move(results)...); },
                        options.out);
    }
  }

  /// Inside another function that is being fused, its steps join that one's.
  template <class... Operands>
  requires(sizeof...(Operands) == sizeof...(kInput) && detail::AnyTraced<Operands...>) auto
  operator()(const Operands&... inputs) const {
    return record({Value(inputs)...}, {});
  }
  template <class = void>
  auto operator()(const detail::Repeated<Value, kInput>&... inputs, const Options& options) const {
    return record({inputs...}, options);
  }

 private:
  auto record(std::initializer_list<Value> inputs, const Options& options) const {
    const Op& op = handle().op();
    if constexpr (kOutputs == 0) {
      const Value out = detail::to_value(options.out);
      return detail::record(op, inputs, options.types(), {&out, 1})[0].traced();
    } else {
      return [&]<size_t... kOutput>(std::index_sequence<kOutput...>) {
        const Value outs[] = {detail::to_value(options.out[kOutput])...};
        const Results results = detail::record(op, inputs, options.types(), outs);
        return std::tuple(results[kOutput].traced()...);
      }
      (std::make_index_sequence<kOutputs>());
    }
  }
};

namespace detail {

template <class Function, size_t... kInput>
auto fuse_with(Function& function, std::index_sequence<kInput...> inputs) {
  using Result = std::remove_cvref_t<std::invoke_result_t<Function&, Repeated<Traced, kInput>...>>;
  constexpr bool kIsTuple = requires { sizeof(std::tuple_size<Result>); };
  // A list is a Value too, but the number of results must be known here.
  constexpr bool kIsList = requires { typename Result::allocator_type; };
  static_assert(
      kIsTuple || std::is_void_v<Result> || (std::convertible_to<Result, Value> && !kIsList),
      "a fused function must return traced values, tensors or numbers, or nothing");
  Tracer tracer(sizeof...(kInput));
  std::vector<Traced> outputs;
  const auto keep = [&](const auto&... results) {
    (outputs.push_back(tracer.traced(results)), ...);
  };
  tracer.observe([&] {
    if constexpr (kIsTuple) {
      std::apply(keep, function(tracer.value(kInput)...));
    } else if constexpr (std::convertible_to<Result, Value> && !kIsList) {
      keep(function(tracer.value(kInput)...));
    } else {
      function(tracer.value(kInput)...);
    }
  });
  if constexpr (kIsTuple) {
    return Fused<decltype(inputs), std::tuple_size_v<Result>>(tracer.finish(outputs));
  } else {
    return Fused<decltype(inputs), 0>(tracer.finish(outputs));
  }
}

}  // namespace detail

/// Calls `function` once with Traced inputs. It returns a value, or a tuple, pair or array of them.
/// One that returns nothing gives the first tensor that it writes. A variadic one needs its number
/// of inputs: `fuse<3>(function)`.
template <size_t kInputs = 0, class Function>
auto fuse(Function function) {
  if constexpr (kInputs != 0) {
    return detail::fuse_with(function, std::make_index_sequence<kInputs>());
  } else if constexpr (constexpr size_t kArity = detail::arity<Function&, Traced, 32>();
                       kArity != 0) {
    return fuse<kArity>(std::move(function));
  } else {
    static_assert(detail::kNever<Function>,
                  "a fused function must take 1 to 32 parameters, each `auto` or sw::Traced");
  }
}

}  // namespace stridewise
