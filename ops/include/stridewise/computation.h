// What a back end computes in one stage of a call: one op, or several steps of a fused function.
// Values are numbered: first the input tensors, then the uniforms, then each result of each step.
#pragma once

#include <vector>

#include "stridewise/op.h"
#include "stridewise/plan.h"

namespace stridewise {

/// Stands for an index that is absent.
inline constexpr size_t kNoIndex = SIZE_MAX;

/// A run-time parameter that is the same for all elements: a scalar as an element of the dtype in
/// which it is used, a step's Settings, or a pointer to the state of the caller's kernel.
struct alignas(8) Uniform {
  template <class T>
  T as() const {
    T value;
    std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }
  void set(const auto& value) { std::memcpy(bytes.data(), &value, sizeof value); }

  /// Those past the value stay 0.
  std::array<std::byte, 32> bytes;
};

/// A value, and the dtype that it is cast to first.
struct Use {
  size_t value;
  DType dtype;
};

struct Step {
  /// Null for a kernel of the caller's that is no op.
  const Op* op = nullptr;
  size_t form = 0;
  Settings settings = {};
  /// If there are any, the first one that holds the inputs runs instead of the op's own.
  std::span<const TileKernel> kernels = {};
  detail::SmallVector<Use, 8> inputs = detail::SmallVector<Use, 8>();
  /// The dtypes that the results are rounded to.
  detail::SmallVector<DType, 8> results = detail::SmallVector<DType, 8>();
  /// The uniform that takes the place of the settings, or of the kernel's state, on each run.
  size_t uniform = kNoIndex;

  /// Those of one run. A reduction's first is its correction.
  Settings settings_in(const Uniform* uniforms) const {
    return uniform != kNoIndex ? uniforms[uniform].as<Settings>() : settings;
  }
  bool reduces() const { return op != nullptr && !op->is_elementwise(); }
  /// Whether it is a reduction or a scan that rounds, so that the order of its elements matters.
  bool depends_on_order() const {
    return reduces() && kInexact.contains(inputs[0].dtype) &&
           !op->forms[form].reduction.needs_elements;
  }
  bool is_identity() const { return kernels.empty() && op->forms[form].is_identity; }
};

/// A search for the integers that an op refuses. It runs before the call writes anything.
struct ValueCheck {
  enum class Sought : uint8_t { Zero, Negative };

  /// What must not be in an input with this role, if anything.
  static std::optional<Sought> needed(Role role, DType dtype, Rules rules) {
    if (role == Role::Divisor && kIntegral.contains(dtype)) return Sought::Zero;
    const detail::RuleSet& set = detail::rule_set(rules);
    const bool unsigned_only = (role == Role::Exponent && !set.takes_negative_exponents) ||
                               (role == Role::ShiftCount && !set.takes_negative_shifts);
    if (unsigned_only && kSigned.contains(dtype)) return Sought::Negative;
    return std::nullopt;
  }

  [[noreturn]] void refuse() const;

  Sought sought;
  Use use;
  // For the message.
  std::string op;
  std::string input;
  Rules rules;
};

/// Its name in release 0.1.
using Guard = ValueCheck;

/// What the indices into one dimension of a tensor may be.
struct IndexRule {
  [[noreturn]] void refuse(int64_t index, int64_t size) const;

  /// Whether a negative one counts from the end.
  bool wraps;
  // For the message.
  std::string_view op;
  int64_t dim;
};

/// An index operand, through which an input of a stage is read.
struct Lookup {
  size_t input;
  IndexRule rule;
};

/// It depends on dtypes alone, so it serves any sizes, strides and scalars.
struct Computation {
  size_t first_result() const { return inputs.size() + uniforms.size(); }
  /// Whether it has reductions among other steps. All of them run along the plan's reduced loops,
  /// and a row is the elements that give one result of each.
  bool has_rows() const { return !is_per_row.empty(); }
  /// Whether it is just a reduction or a scan of one tensor into another.
  bool reduces() const { return !has_rows() && !steps.empty() && steps[0].reduces(); }
  /// Whether an input or an output has just one element for each row.
  bool is_input_per_row(size_t input) const { return has_rows() && is_per_row[input]; }
  bool is_output_per_row(size_t output) const {
    if (has_rows()) return is_per_row[inputs.size() + output];
    return reduces() && steps[0].op->signature.method == Method::Reduce;
  }

  /// The dtypes of the input tensors.
  std::vector<DType> inputs;
  /// Each names one of the call's uniforms, and its dtype.
  std::vector<Use> uniforms;
  std::vector<Step> steps;
  /// The value that each output tensor gets, and that tensor's dtype.
  std::vector<Use> outputs;
  /// For a stage without outputs.
  std::vector<ValueCheck> checks;
  /// If it has rows: whether each input, and then each output, has just one element for each row.
  std::vector<bool> is_per_row = {};
  /// The stage's plan has an operand for each, between the inputs and the outputs. Those of one
  /// input are adjacent.
  std::vector<Lookup> lookups = {};
  /// Whether it must keep to stridewise/reproducible.h, and to the formulas of math/.
  bool is_reproducible = false;
};

/// The dtype that holds all of a step's inputs but its conditions. Only a comparison of uint64
/// with a signed integer has none.
std::optional<DType> common_dtype(const Step& step);

/// Whether a cast from `narrow` to `wide` keeps every value.
constexpr bool holds_values(DType wide, DType narrow) {
  const bool rounds =
      kIntegers.contains(narrow) && itemsize(narrow) == 8 && kInexact.contains(wide);
  return !rounds && can_cast(narrow, wide, Casting::Safe);
}

/// The dtype in which an iterator's input reaches a kernel's parameter, if it can. That is the
/// compute dtype, or else the input's own where promotion has raised its category: an integer
/// parameter beside floats gets an integer tensor as it is.
inline std::optional<DType> dtype_for_parameter(const PlanOperand& input, DType parameter) {
  if (holds_values(parameter, input.value_dtype)) return input.value_dtype;
  if (category(parameter) < category(input.value_dtype) && holds_values(parameter, input.dtype))
    return input.dtype;
  return std::nullopt;
}

}  // namespace stridewise
