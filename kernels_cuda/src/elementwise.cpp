// Chooses the kernel for a single step.
#include "elementwise.h"

#include <vector>

#include "jobs.h"

namespace stridewise::cuda {
namespace {

#define STRIDEWISE_LIST_KERNELS(name, ...) name##_kernels,
constexpr Kernels (*kKernels[])(size_t) = {STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_LIST_KERNELS)};

/// The dtype of the vector kernel that suits a plan's dtypes, if one does. `dtypes` gets what
/// that takes.
std::optional<DType> vector_dtype(const Plan& plan, const Step& step, PerOperand<DType>& dtypes) {
  const TypeRule& rule = step.op->forms[step.form].rule;
  DType dtype = plan.operands[0].value_dtype;
  for (size_t i = 0; i < plan.input_count; ++i) {
    if (!rule.is_condition(i) && !is_constant(plan.operands[i])) dtype = plan.operands[i].dtype;
  }
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    const PlanOperand& operand = plan.operands[i];
    const bool is_input = i < plan.input_count;
    const DType wanted = is_input ? (rule.is_condition(i) ? DType::Bool : dtype)
                                  : rule.result_dtype(dtype, i - plan.input_count);
    dtypes.push_back(is_constant(operand) && !step.is_identity() ? widen_half(wanted) : wanted);
    const bool suits = is_constant(operand)
                           ? operand.value_dtype == wanted || operand.value_dtype == dtypes.back()
                           : operand.dtype == wanted && operand.value_dtype == wanted;
    if (!suits) return std::nullopt;
  }
  return dtype;
}

/// The caller has compiled its kernel for two sizes of values: its own, and the largest.
void start_callers(const Plan& plan, std::span<const DType> dtypes, const Context& context,
                   const Start& start) {
  const int own = widest_size(Plan(), dtypes);
  start_jobs(plan, dtypes, widest_size(plan, dtypes) == own ? own : 16, context, start);
}

void start_lane_kernel(const Plan& plan, const Step& step, const Context& context) {
  const bool is_double = step.results[0] == DType::Float64;
  start_callers(
      plan, step.kernels[is_double ? 1 : 0].dtypes, context,
      [&](const Job& job, unsigned blocks, void* stream) {
        check(step.op->lanes->on_gpu->launch(is_double, job.bytes == 16, blocks, &job, stream),
              "starting a kernel");
      });
}

}  // namespace

Step copy_step(Use input) {
  Step step = {&op_of(OpId::copy)};
  step.inputs.push_back(input);
  step.results.push_back(input.dtype);
  return step;
}

void start_step(const Plan& plan, const Step& step, const Context& context) {
  if (plan.numel == 0) return;
  if (step.op->lanes != nullptr) return start_lane_kernel(plan, step, context);
  const Lowered lowered(step);
  const int bytes = widest_size(plan, lowered.dtypes);
  const Start start_general = [&](const Job& job, unsigned blocks, void* stream) {
    launch(lowered.kernels.general[bytes / 8], {blocks}, stream, job,
           Call{lowered.instruction, step.settings});
  };
  const Taker general = {lowered.dtypes, kPackBytes / bytes, kPacks, start_general};
  PerOperand<DType> dtypes;
  const std::optional<DType> dtype = vector_dtype(plan, step, dtypes);
  const void* kernel = dtype ? lowered.kernels.vectors[index_of(*dtype)] : nullptr;
  if (kernel == nullptr) return start_jobs(plan, general, nullptr, context.stream);
  const Start start_special = [&](const Job& job, unsigned blocks, void* stream) {
    launch(kernel, {blocks}, stream, job, step.settings);
  };
  const Taker special = {dtypes, static_cast<int>(kPackBytes / itemsize(*dtype)),
                         unrolling_for(plan.input_count), start_special};
  start_jobs(plan, general, &special, context.stream);
}

Lowered::Lowered(const Step& step) {
  using Reading = Instruction::Reading;
  const OpId op = step.is_identity() ? OpId::copy : step.op->id;
  const size_t form = step.is_identity() ? 0 : step.form;
  const TypeRule& rule = step.op->forms[step.form].rule;
  const std::optional<DType> common = common_dtype(step);
  const DType dtype = step.is_identity() ? *common : general_dtype(common.value_or(DType::Int64));
  kernels = kKernels[static_cast<size_t>(op)](form);
  instruction = {op, static_cast<uint8_t>(form), dtype, Reading::Plain};
  if (!common)
    instruction.reading = kSigned.contains(step.inputs[0].dtype) ? Reading::SignedWithUnsigned
                                                                 : Reading::UnsignedWithSigned;
  if (kernels.takes_halves && kHalves.contains(*common))
    instruction.reading = *common == DType::Float16 ? Reading::Float16 : Reading::BFloat16;
  for (size_t i = 0; i < step.inputs.size(); ++i)
    dtypes.push_back(rule.is_condition(i) ? DType::Bool : dtype);
  for (size_t i = 0; i < step.results.size(); ++i) dtypes.push_back(rule.result_dtype(dtype, i));
}

void run_one_step(const Run& run) {
  const Step step = run.step(0);
  Plan plan = run.plan;
  plan.input_count = step.inputs.size();
  plan.operands.clear();
  for (const Use& use : step.inputs)
    plan.operands.emplace_back(run.plan.operands[use.value]).value_dtype = use.dtype;
  for (const PlanOperand& output : run.plan.outputs()) plan.operands.push_back(output);
  if (step.op != nullptr) return start_step(plan, step, run.context);
  // The state of the caller's kernel is the function that starts it.
  start_callers(plan, step.kernels[0].dtypes, run.context,
                *run.uniforms[step.uniform].as<const Start*>());
}

}  // namespace stridewise::cuda
