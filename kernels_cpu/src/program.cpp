#include "program.h"

namespace stridewise::cpu {
namespace {

/// Writing past the cache saves reading an output first. That pays if the call's data cannot stay
/// in the cache anyway, unless an input or a page fault brings the output there.
bool should_stream(const Plan& plan) {
  constexpr int64_t kBeyondCache = int64_t{48} << 20;
  constexpr int64_t kLongRow = 256;
  int64_t bytes = 0;
  for (const PlanOperand& operand : plan.operands)
    bytes += operand.strides[0] != 0 ? itemsize(operand.dtype) : 0;
  if (bytes == 0 || plan.numel < kBeyondCache / bytes) return false;
  return std::all_of(plan.outputs().begin(), plan.outputs().end(), [&](const PlanOperand& output) {
    const int64_t size = itemsize(output.dtype);
    const bool rows_join = plan.sizes.size() > 1 && output.strides[1] == plan.sizes[0] * size;
    return !output.is_new && output.strides[0] == size &&
           (rows_join || plan.sizes[0] * size >= kLongRow) &&
           std::none_of(plan.inputs().begin(), plan.inputs().end(),
                        [&](const PlanOperand& input) { return input.data == output.data; });
  });
}

class Builder {
 public:
  Builder(const Target& target, const Plan& plan, Program& program)
      : target_(target), program_(program) {
    for (const PlanOperand& operand : plan.operands) add_slot(operand.dtype);
    program.streams = should_stream(plan);
  }

  size_t add_slot(DType dtype) {
    program_.itemsizes.push_back(itemsize(dtype));
    return program_.itemsizes.size() - 1;
  }

  void add_step(KernelFunction function, const void* state, std::span<const size_t> slots) {
    program_.steps.push_back({function, state, program_.arguments.size()});
    for (const size_t slot : slots) program_.arguments.push_back(slot);
  }

  /// Casts slot `source` into slot `destination`, rounding to `via` on the way.
  void add_casts(size_t source, DType from, DType via, DType to, size_t destination) {
    if (via != from && via != to) {
      const size_t rounded = add_slot(via);
      add_step(target_.cast(from, via), nullptr, std::array{source, rounded});
      source = rounded;
      from = via;
    }
    add_step(target_.cast(from, to), nullptr, std::array{source, destination});
  }

 private:
  const Target& target_;
  Program& program_;
};

}  // namespace

Program kernel_program(const Target& target, const Plan& plan, const TileKernel& kernel) {
  Program program;
  program.cost = kernel.cost;
  Builder builder(target, plan, program);
  PerOperand<size_t> slots;
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    const PlanOperand& operand = plan.operands[i];
    const DType dtype = kernel.dtypes[i];
    const bool as_is = operand.dtype == dtype && operand.value_dtype == dtype;
    slots.push_back(as_is ? i : builder.add_slot(dtype));
    if (!as_is && i < plan.input_count) {
      builder.add_casts(i, operand.dtype, operand.value_dtype, dtype, slots[i]);
    }
  }
  builder.add_step(kernel.function, kernel.state, slots);
  for (size_t i = plan.input_count; i < plan.operands.size(); ++i) {
    const PlanOperand& operand = plan.operands[i];
    if (slots[i] != i)
      builder.add_casts(slots[i], kernel.dtypes[i], operand.value_dtype, operand.dtype, i);
  }
  return program;
}

Program copy_program(const Target& target, const Plan& plan) {
  Program program;
  Builder builder(target, plan, program);
  const PlanOperand& input = plan.operands[0];
  const PlanOperand& output = plan.operands[1];
  // The cast from bool to bool makes every true byte 1. A move cannot work in place.
  const bool moves = input.dtype == input.value_dtype && input.dtype == output.dtype &&
                     input.dtype != DType::Bool && input.data != output.data;
  if (!moves) builder.add_casts(0, input.dtype, input.value_dtype, output.dtype, 1);
  return program;
}

}  // namespace stridewise::cpu
