#include "stridewise/cpu/run.h"

#include <atomic>

#include "backend.h"
#include "parallel.h"
#include "pipeline.h"

namespace stridewise::cpu {
namespace {

void run_program(const Target& target, const Plan& plan, const Program& program,
                 const Context& context);

void run_parallel(const Target& target, const Plan& plan, const Program& program,
                  const Context& context) {
  const int threads = thread_count(context, work_of(plan.numel, program.cost));
  if (threads == 1) return run_tiles(target, plan, program);
  const Split split = plan.split(threads);
  for_parts(context, split.count(),
            [&](int part) { run_tiles(target, plan.range(split, part), program); });
}

/// Copies an input's distinct elements to a new tensor, and points the plan at that.
Tensor detach_input(const Target& target, Plan& plan, size_t index, const Context& context) {
  PlanOperand& input = plan.operands[index];
  Plan copy;
  copy.sizes = plan.sizes;
  copy.numel = 1;
  copy.input_count = 1;
  input.must_copy = false;
  copy.operands.emplace_back(input).value_dtype = input.dtype;
  for (size_t loop = 0; loop < plan.sizes.size(); ++loop) {
    if (input.strides[loop] == 0) {
      copy.sizes[loop] = 1;
    } else {
      input.strides[loop] = copy.numel * itemsize(input.dtype);
      copy.numel *= plan.sizes[loop];
    }
  }
  Tensor buffer(TensorSpec(input.dtype, {copy.numel}), context.allocator);
  input.data = static_cast<std::byte*>(buffer.mutable_data_ptr());
  copy.operands.push_back(input);
  run_program(target, copy, copy_program(target, copy), context);
  return buffer;
}

bool has_input_to_copy(const Plan& plan) {
  const auto inputs = plan.inputs();
  return std::any_of(inputs.begin(), inputs.end(), std::mem_fn(&PlanOperand::must_copy));
}

void run_program(const Target& target, const Plan& plan, const Program& program,
                 const Context& context) {
  if (plan.numel == 0) return;
  if (!has_input_to_copy(plan)) return run_parallel(target, plan, program, context);
  Plan detached = plan;
  PerOperand<Tensor> copies;
  for (size_t i = 0; i < plan.input_count; ++i) {
    if (plan.operands[i].must_copy) copies.push_back(detach_input(target, detached, i, context));
  }
  run_parallel(target, detached, program, context);
}

/// Runs a small call whose operands are just what the kernel takes, without building a program.
bool run_at_once(const Plan& plan, const TileKernel& kernel) {
  if (plan.sizes.size() != 1 || plan.numel == 0 || work_of(plan.numel, kernel.cost) >= 2 * kGrain)
    return false;
  PerOperand<void*> arrays;
  for (const PlanOperand& operand : plan.operands) {
    const DType dtype = kernel.dtypes[arrays.size()];
    if (operand.dtype != dtype || operand.value_dtype != dtype || operand.must_copy ||
        operand.strides[0] != itemsize(dtype)) {
      return false;
    }
    arrays.push_back(operand.data);
  }
  kernel.function(arrays.data(), plan.numel, kernel.state);
  return true;
}

template <Sought kSought, class T>
void find(void* const* operands, int64_t count, const void* state) {
  const T* values = static_cast<const T*>(operands[0]);
  T found = 0;
  for (int64_t i = 0; i < count; ++i)
    found |= (kSought == Sought::Zero ? values[i] == 0 : values[i] < 0) ? 1 : 0;
  if (found != 0) static_cast<std::atomic<bool>*>(const_cast<void*>(state))->store(true);
}

template <Sought kSought>
constexpr std::array kFinders = {find<kSought, int8_t>, find<kSought, int16_t>,
                                 find<kSought, int32_t>, find<kSought, int64_t>};

}  // namespace

const Backend& backend() {
  static constexpr CpuBackend kBackend;
  return kBackend;
}

void run(const Plan& plan, const TileKernel& kernel, const Context& context) {
  if (run_at_once(plan, kernel)) return;
  const Target& target = active_target();
  run_program(target, plan, kernel_program(target, plan, kernel), context);
}

void run(const Plan& plan, const Op& op, size_t form, Settings settings, const Context& context) {
  const Target& target = active_target();
  const Form& definition = op.forms[form];
  if (definition.is_identity) return run_program(target, plan, copy_program(target, plan), context);

  const TypeRule& rule = definition.rule;
  DTypeSet values;
  for (size_t i = 0; i < plan.input_count; ++i) {
    if (!rule.is_condition(i)) values |= plan.operands[i].value_dtype;
  }
  const KernelRow& kernels = target.kernels[static_cast<size_t>(op.id)][form];
  PerOperand<DType> dtypes;
  KernelFunction function = nullptr;
  if (const std::optional<DType> common = detail::common_dtype(values)) {
    const DType dtype = kernels[index_of(*common)] != nullptr ? *common : widen_half(*common);
    function = kernels[index_of(dtype)];
    for (size_t i = 0; i < plan.input_count; ++i) {
      dtypes.push_back(rule.is_condition(i) ? DType::Bool : dtype);
    }
    for (size_t i = 0; i < plan.outputs().size(); ++i)
      dtypes.push_back(rule.result_dtype(dtype, i));
    if (widen_half(to_real(dtype)) == DType::Float32) {
      for (double& value : settings.values) value = static_cast<float>(value);
    }
  } else {
    // Only a comparison of uint64 with a signed integer has no common dtype.
    const bool signed_first = kSigned.contains(plan.operands[0].value_dtype);
    function = kernels[signed_first ? kSignedWithUnsigned : kUnsignedWithSigned];
    dtypes.push_back(integer_dtype(8, signed_first));
    dtypes.push_back(integer_dtype(8, !signed_first));
    dtypes.push_back(DType::Bool);
  }
  run(plan, {function, &settings, dtypes, definition.cost}, context);
}

bool contains(const Plan& plan, size_t input, Sought sought, const Context& context) {
  const auto& finders =
      sought == Sought::Zero ? kFinders<Sought::Zero> : kFinders<Sought::Negative>;
  Plan scan = plan.only_input(input);
  scan.operands[0].must_copy = false;
  const DType dtype = scan.operands[0].value_dtype;
  std::atomic<bool> found = false;
  run(scan,
      {finders[std::countr_zero(static_cast<uint64_t>(itemsize(dtype)))], &found, {&dtype, 1}},
      context);
  return found;
}

}  // namespace stridewise::cpu
