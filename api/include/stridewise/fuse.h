// Several elementwise ops as one pass over memory:
//
//   auto normalize = fuse([](auto x, auto mean, auto std) { return (x / 255 - mean) / std; });
//   normalize(image, mean, std, {.out = y});
//
// Each step has the dtype and the rounding that it has alone, so the result is that of the unfused
// calls, bit for bit.
#pragma once

#include "stridewise/traced.h"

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
  /// The tracer and its values take no more calls afterwards.
  FusedFunction finish(std::span<const Traced> outputs);

 private:
  std::shared_ptr<detail::Recording> recording_;
};

/// `strategy` and `rules` apply to every step, and `casting` to `out`.
template <class Out>
struct FusedOptions {
  ByName by_name = ByName();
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
  requires detail::AnyTraced<Operands...>
  auto operator()(const Operands&... inputs) const {
    const Results results = handle()({Value(inputs)...});
    if constexpr (kOutputs == 0) {
      return results[0].traced();
    } else {
      return [&]<size_t... kOutput>(std::index_sequence<kOutput...>) {
        return std::tuple(results[kOutput].traced()...);
      }
      (std::make_index_sequence<kOutputs>());
    }
  }
};

namespace detail {

template <class Function, class... Inputs>
constexpr size_t arity() {
  if constexpr (sizeof...(Inputs) > 0 && std::is_invocable_v<Function&, Inputs...>) {
    return sizeof...(Inputs);
  } else {
    static_assert(sizeof...(Inputs) < 32,
                  "the function must take 1 to 32 parameters, each `auto` or Traced");
    return arity<Function, Traced, Inputs...>();
  }
}

}  // namespace detail

/// Calls `function` once with Traced inputs. It returns a Traced, or a tuple, pair or array of
/// them. A variadic one needs its number of inputs: `fuse<3>(function)`.
template <size_t kInputs = 0, class Function>
auto fuse(Function function) {
  if constexpr (kInputs == 0) {
    return fuse<detail::arity<Function, Traced>()>(std::move(function));
  } else {
    using Inputs = std::make_index_sequence<kInputs>;
    Tracer tracer(kInputs);
    const auto result = [&]<size_t... kInput>(std::index_sequence<kInput...>) {
      return function(tracer.value(kInput)...);
    }
    (Inputs());
    if constexpr (std::same_as<decltype(result), const Traced>) {
      return Fused<Inputs, 0>(tracer.finish({&result, 1}));
    } else {
      const auto outputs = std::apply(
          [](const auto&... values) { return std::array<Traced, sizeof...(values)>{values...}; },
          result);
      return Fused<Inputs, std::tuple_size_v<decltype(outputs)>>(tracer.finish(outputs));
    }
  }
}

}  // namespace stridewise
