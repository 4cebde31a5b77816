// Random functions of reductions, views, casts, joins, scans and sorts against their unfused calls.
//
// The elements are small whole numbers, so that most sums are exact in any order, and the results
// must then be identical. A step that may round differently when it is fused is only ever an
// output, and is compared within its bound.
#include <fmt/format.h>
#include <stridewise/stridewise.h>

#include "conformance/checks.h"
#include "support/thread_executor.h"

namespace stridewise::test {
namespace {

using Values = std::vector<Value>;
using Operation = std::function<Results(const Values&)>;

constexpr DTypeSet kDTypes = {DType::UInt8,    DType::Int32,   DType::Int64,  DType::Float16,
                              DType::BFloat16, DType::Float32, DType::Float64};

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.integer(0, std::ssize(choices) - 1)];
}

/// Applies a generic function to a tensor or a traced value.
Operation view_of(size_t operand, auto view) {
  return [=](const Values& values) {
    Results results;
    const Value& value = values[operand];
    results.emplace_back(value.get_if<Traced>() != nullptr ? Value(view(value.traced()))
                                                           : Value(view(value.tensor())));
    return results;
  };
}

Operation call_of(std::string_view op, const std::vector<size_t>& operands,
                  const std::vector<Keyword>& keywords = {}) {
  return [=](const Values& values) {
    Values arguments;
    arguments.reserve(operands.size());
    for (const size_t operand : operands) arguments.push_back(values[operand]);
    return find_op(op)(arguments, keywords);
  };
}

Operation join_of(std::string_view op, size_t first, size_t second, int64_t dim) {
  return [=](const Values& values) {
    return find_op(op)({Value::list({values[first], values[second]}), dim});
  };
}

class Function {
 public:
  Function(uint64_t seed, const FusionTrials& trials) : random_(seed), trials_(trials) {
    const int64_t most = seed % 8 == 0 ? trials.most_elements : 3000;
    const auto width = one_of<int64_t>(random_, {3, 17, 100, 300, 2500, most / 2, most / 40});
    const Shape shape = seed % 2 == 0 && width <= most
                            ? Shape{random_.integer(1, most / width), width}
                            : random_.shape(most);
    for (int64_t count = random_.integer(1, 3); count > 0; --count) {
      const Shape own = values_.empty() ? shape : random_.broadcastable(shape);
      const Tensor elements =
          empty(own, random_.chance(0.5) ? DType::Float32 : random_.dtype(kDTypes));
      for (int64_t i = 0; i < elements.numel(); ++i) write(elements, i, random_.integer(0, 5));
      values_.emplace_back(copy(elements, {.out = strided(elements.dtype(), own)}));
      text_ += to_string(values_.back().tensor().spec()) + "; ";
    }
    input_count_ = values_.size();
    for (const int64_t length = random_.integer(2, 10); std::ssize(operations_) < length;)
      add_exact();
    outputs_.push_back(values_.size() - 1);
    while (random_.chance(0.4) && outputs_.size() < 4) outputs_.push_back(any_value());
    first_inexact_ = values_.size();
    if (random_.chance(0.5)) add_inexact();
    for (size_t value = first_inexact_; value < values_.size(); ++value) outputs_.push_back(value);
  }

  /// Says what differs, or nothing if all agrees.
  std::string difference() {
    Tracer tracer(input_count_);
    Values traced;
    for (size_t i = 0; i < input_count_; ++i) traced.emplace_back(tracer.value(i));
    for (const Operation& operation : operations_) {
      for (const Value& result : operation(traced)) traced.push_back(result);
    }
    std::vector<Traced> outputs;
    outputs.reserve(outputs_.size());
    for (const size_t output : outputs_) outputs.push_back(traced[output].traced());
    const FusedFunction fused = tracer.finish(outputs);
    const std::span inputs(values_.data(), input_count_);
    const Results results = fused.handle()(inputs);
    const std::vector<TensorSpec> specs = fused.handle().infer(inputs);
    const PreparedCall prepared = fused.handle().prepare(inputs);

    std::vector<const void*> addresses;
    for (const Value& input : inputs) addresses.push_back(input.tensor().data_ptr());
    std::vector<Tensor> from_prepared;
    std::vector<void*> targets;
    for (const TensorSpec& spec : prepared.results())
      targets.push_back(from_prepared.emplace_back(detail::allocate(spec, {})).mutable_data_ptr());
    prepared(addresses, targets);

    ThreadExecutor executor(3);
    std::vector<Keyword> keywords = {{"casting", "unsafe"},
                                     {"context", Context{.executor = &executor}}};
    std::vector<Tensor> expected;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const Tensor& unfused = values_[outputs_[i]].tensor();
      const Tensor& result = results[i].tensor();
      if (!agree(result, unfused, outputs_[i] >= first_inexact_) || result.spec() != specs[i])
        return fmt::format("output {} of {}\n{}", i, text_, to_string(prepared));
      if (!agree(from_prepared[i], result, false)) return "prepared: " + text_;
      const bool in_place = i < input_count_ && inputs[i].tensor().shape() == unfused.shape();
      const Tensor out =
          in_place ? inputs[i].tensor() : strided(random_.dtype(kDTypes), unfused.shape());
      keywords.emplace_back(fused.handle().schemas()[0].results[i], out);
      expected.push_back(astype(unfused, out.dtype()));
    }
    // On threads, into casting outs and over the inputs.
    const Results outs = fused.handle()(inputs, keywords);
    for (size_t i = 0; i < outs.size(); ++i) {
      if (outputs_[i] < first_inexact_ && !agree(outs[i].tensor(), expected[i], false))
        return fmt::format("out {} of {}", i, text_);
    }
    return "";
  }

 private:
  /// Two results that are each within 4 ULP of the truth are within 8 of each other.
  static bool agree(const Tensor& a, const Tensor& b, bool may_round) {
    const Tensor x = a.to(kCpu).contiguous();
    const Tensor y = b.to(kCpu).contiguous();
    if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
    if (x.numel() == 0 || std::memcmp(x.data_ptr(), y.data_ptr(), x.spec().end_offset()) == 0)
      return true;
    for (int64_t i = 0; i < x.numel(); ++i) {
      const Number own = read(x, i);
      const Number other = read(y, i);
      const bool is_near = may_round && kFloats.contains(a.dtype()) &&
                           std::abs(own - other) <= 8 * FloatFormat(a.dtype()).ulp(other.real());
      if (!identical(own, other) && !is_near) return false;
    }
    return true;
  }

  Tensor strided(DType dtype, const Shape& shape) {
    return detail::allocate(
        {dtype, shape, random_.chance(0.6) ? contiguous_strides(shape) : random_.strides(shape),
         trials_.device},
        {});
  }

  size_t any_value() {
    const int64_t last = std::ssize(values_) - 1;
    return random_.integer(random_.chance(0.4) ? 0 : std::max<int64_t>(last - 1, 0), last);
  }

  int64_t any_dim(size_t value) {
    const int64_t rank = std::max<int64_t>(values_[value].tensor().dim(), 1);
    return random_.chance(0.5) ? -1 : random_.integer(0, rank - 1);
  }

  void add_reduction(std::string_view op, bool takes_several) {
    const size_t x = any_value();
    const Dims dims =
        takes_several && random_.chance(0.3) ? Dims{any_dim(x), any_dim(x)} : Dims{any_dim(x)};
    const bool is_whole = random_.chance(0.15);
    const bool keepdim = random_.chance(0.6);
    const Value dim = is_whole ? Value() : (takes_several ? Value(dims) : Value(dims[0]));
    attempt(is_whole && op == "max" ? call_of(op, {x})
                                    : call_of(op, {x}, {{"dim", dim}, {"keepdim", keepdim}}),
            fmt::format("{}(v{}, {}, {})", op, x, is_whole ? "all" : to_string(dims), keepdim));
  }

  void add_view() {
    const size_t x = any_value();
    const int64_t dim = any_dim(x);
    const int64_t other = any_dim(x);
    const auto step = one_of<int64_t>(random_, {1, 1, 2, -1});
    const int64_t kind = random_.integer(0, 9);
    const auto view = [=]<class T>(const T& value) -> T {
      switch (kind) {
        case 0: return value.slice(dim, step > 0 ? 1 : -1, {}, step);
        case 1: return value.transpose(dim, other);
        case 2: return value.reshape({-1});
        case 3: return value.select(dim, step);
        case 4: return value.squeeze(dim);
        case 5: return value.unflatten(dim, {-1, 2});
        case 6: return value.flatten(dim);
        case 7: return value.contiguous();
        default: return value.unsqueeze(dim);
      }
    };
    attempt(view_of(x, view), fmt::format("view {}(v{}, {}, {}, {})", kind, x, dim, other, step));
  }

  void add_exact() {
    const size_t x = any_value();
    const size_t y = any_value();
    const int64_t dim = any_dim(x);
    const Real choice = random_.uniform(0, 1);
    if (choice < 0.3) {
      add_reduction(
          one_of(random_, {"sum", "sum", "nansum", "amax", "amin", "any", "count_nonzero"}), true);
    } else if (choice < 0.35) {
      add_reduction(one_of(random_, {"argmax", "argmin", "max"}), false);
    } else if (choice < 0.52) {
      add_view();
    } else if (choice < 0.58) {
      const char* op = one_of(random_, {"cumsum", "sort", "argsort", "median"});
      attempt(call_of(op, {x}, {{"dim", dim}}), fmt::format("{}(v{}, {})", op, x, dim));
    } else if (choice < 0.66) {
      const DType dtype = random_.dtype(kDTypes);
      attempt(call_of("astype", {x}, {{"dtype", dtype}}),
              fmt::format("astype(v{}, {})", x, name(dtype)));
    } else if (choice < 0.7) {
      const char* op = one_of(random_, {"cat", "stack"});
      attempt(join_of(op, x, y, dim), fmt::format("{}(v{}, v{}, {})", op, x, y, dim));
    } else if (choice < 0.78) {
      const char* op = one_of(random_, {"neg", "abs", "relu", "sign", "round", "isfinite"});
      attempt(call_of(op, {x}), fmt::format("{}(v{})", op, x));
    } else {
      const char* op =
          one_of(random_, {"add", "sub", "mul", "maximum", "lt", "remainder", "hypot"});
      attempt(call_of(op, {x, y}), fmt::format("{}(v{}, v{})", op, x, y));
    }
  }

  void add_inexact() {
    must_be_exact_ = false;
    add_reduction(
        one_of(random_, {"mean", "nanmean", "var", "std", "logsumexp", "rms", "var_mean"}), true);
  }

  /// Keeps an operation if the library takes it, and its results are of moderate size.
  void attempt(const Operation& operation, const std::string& text) {
    Results results;
    try {
      results = operation(values_);
      synchronize(trials_.device);
    } catch (const Error& refusal) {
      // A call that fits no schema would never be tested.
      if (refusal.code() == ErrorCode::Device || refusal.code() == ErrorCode::Signature) throw;
      return;
    }
    for (const Value& result : results) {
      const Tensor& tensor = result.tensor();
      if (tensor.numel() > 2 * trials_.most_elements) return;
      // Sums of such values are exact in float64.
      const Tensor wide = astype(tensor.to(kCpu), DType::Float64);
      const Tensor scaled = wide * 1024;
      if (must_be_exact_ && !all((abs(wide) < 1 << 20) & (scaled == trunc(scaled))).item<bool>())
        return;
    }
    values_.insert(values_.end(), results.begin(), results.end());
    operations_.push_back(operation);
    text_ += text + "; ";
  }

  Random random_;
  const FusionTrials& trials_;
  size_t input_count_ = 0;
  size_t first_inexact_ = 0;
  bool must_be_exact_ = true;
  /// The inputs, then the results of the unfused calls.
  Values values_;
  std::vector<Operation> operations_;
  std::vector<size_t> outputs_;
  std::string text_;
};

}  // namespace

Failures check_stages(const FusionTrials& trials) {
  Failures failures;
  for (int seed = 0; seed < trials.count && failures.size() < 5; ++seed) {
    const std::string difference = Function(seed, trials).difference();
    if (!difference.empty()) failures.push_back(fmt::format("seed {}: {}", seed, difference));
  }
  return failures;
}

}  // namespace stridewise::test
