// Chooses the kernels for a plan.
#include "elementwise.h"

#include <vector>

#include "jobs.h"
#include "stridewise/detail/fail.h"

namespace stridewise::cuda {
namespace {

#define STRIDEWISE_LIST_KERNELS(name, ...) name##_kernels,
constexpr Kernels (*kKernels[])(size_t) = {STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_LIST_KERNELS)};

Step copy_step(Use input) {
  Step step = {&op_of(OpId::copy)};
  step.inputs.push_back(input);
  step.results.push_back(input.dtype);
  return step;
}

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

/// The plan's operands are the step's inputs and results.
void run_step(const Plan& plan, const Step& step, const Context& context) {
  const Lowered lowered(step);
  const int bytes = widest_size(plan, lowered.dtypes);
  const Start start_general = [&](const Job& job, unsigned blocks, void* stream) {
    launch(lowered.kernels.general[bytes / 8], blocks, stream, job, lowered.instruction);
  };
  const Taker general = {lowered.dtypes, kPackBytes / bytes, kPacks, start_general};
  PerOperand<DType> dtypes;
  const std::optional<DType> dtype = vector_dtype(plan, step, dtypes);
  const void* kernel = dtype ? lowered.kernels.vectors[index_of(*dtype)] : nullptr;
  if (kernel == nullptr) return start_jobs(plan, general, nullptr, context.stream);
  const Start start_special = [&](const Job& job, unsigned blocks, void* stream) {
    launch(kernel, blocks, stream, job, lowered.instruction.settings);
  };
  const Taker special = {dtypes, static_cast<int>(kPackBytes / itemsize(*dtype)),
                         unrolling_for(plan.input_count), start_special};
  start_jobs(plan, general, &special, context.stream);
}

/// Runs a computation a kernel per step, with a temporary for each value.
class Stepper {
 public:
  Stepper(const Gpu& gpu, const Plan& plan, const Context& context)
      : gpu_(gpu), plan_(plan), context_(context) {
    for (const PlanOperand& input : plan.inputs()) values_.push_back(input);
  }

  void run(const Computation& computation) {
    const auto [steps, outputs, guard] = computation;
    const bool is_one_op =
        steps.size() == 1 && outputs.size() == steps[0].results.size() &&
        std::all_of(outputs.begin(), outputs.end(), [&](const size_t& value) {
          return value == plan_.input_count + (&value - computation.outputs.data());
        });
    if (is_one_op) return run_into(steps[0], plan_.outputs());
    if (!steps.empty() || guard != nullptr) {
      if (interpret(gpu_, plan_, computation, context_)) return;
      temporaries_.resize(plan_.input_count);
    }
    for (size_t i = 0; i < steps.size(); ++i) {
      run_into_temporaries(steps[i]);
      drop_temporaries(computation, i);
    }
    for (size_t i = 0; i < outputs.size(); ++i)
      run_into(copy_step({outputs[i], plan_.outputs()[i].value_dtype}),
               plan_.outputs().subspan(i, 1));
    if (guard != nullptr) search(*guard);
  }

 private:
  /// Only the interpreter searches, so it gets the value alone, in the dtype that is searched.
  void search(Guard guard) {
    run_into_temporaries(copy_step(guard.use));
    guard.use.value = 0;
    interpret(gpu_, plan_of(copy_step({values_.size() - 1, guard.use.dtype}), {}), {{}, {}, &guard},
              context_);
  }

  Plan plan_of(const Step& step, std::span<const PlanOperand> outputs) const {
    Plan plan;
    plan.sizes = plan_.sizes;
    plan.numel = plan_.numel;
    plan.input_count = step.inputs.size();
    for (const Use& use : step.inputs)
      plan.operands.emplace_back(values_[use.value]).value_dtype = use.dtype;
    for (const PlanOperand& output : outputs) plan.operands.push_back(output);
    return plan;
  }

  void run_into(const Step& step, std::span<const PlanOperand> outputs) const {
    run_step(plan_of(step, outputs), step, context_);
  }

  void run_into_temporaries(const Step& step) {
    for (const DType dtype : step.results) {
      PlanOperand& result = values_.emplace_back();
      result.data = static_cast<std::byte*>(
          temporaries_.emplace_back(gpu_.scratch(dtype, plan_.numel, context_)).mutable_data_ptr());
      result.dtype = result.value_dtype = dtype;
      result.is_on_cpu = false;
      int64_t stride = itemsize(dtype);
      for (const int64_t size : plan_.sizes)
        result.strides.push_back(std::exchange(stride, stride * size));
    }
    run_into(step, std::span(values_).last(step.results.size()));
  }

  void drop_temporaries(const Computation& computation, size_t step) {
    for (const Use& use : computation.steps[step].inputs) {
      if (!is_used_after(computation, step, use.value)) temporaries_[use.value] = Tensor();
    }
  }

  const Gpu& gpu_;
  const Plan& plan_;
  const Context& context_;
  PerOperand<PlanOperand> values_;
  std::vector<Tensor> temporaries_;
};

class GpuLaunch final : public Launch {
 public:
  GpuLaunch(const Gpu& gpu, const Plan& plan, const Computation& computation)
      : gpu_(gpu),
        plan_(plan),
        steps_(computation.steps.begin(), computation.steps.end()),
        outputs_(computation.outputs.begin(), computation.outputs.end()) {
    if (computation.guard != nullptr) guard_ = *computation.guard;
  }

  void run(std::byte* const* firsts, const Context& context) const override {
    Plan plan = plan_;
    for (PlanOperand& operand : plan.operands)
      operand.data = operand.is_scalar ? nullptr : firsts[&operand - plan.operands.data()];
    gpu_.run(plan, {steps_, outputs_, guard_ ? &*guard_ : nullptr}, context);
  }

 private:
  const Gpu& gpu_;
  Plan plan_;
  std::vector<Step> steps_;
  std::vector<size_t> outputs_;
  std::optional<Guard> guard_;
};

}  // namespace

Lowered::Lowered(const Step& step) {
  using Reading = Instruction::Reading;
  const OpId op = step.is_identity() ? OpId::copy : step.op->id;
  const size_t form = step.is_identity() ? 0 : step.form;
  const TypeRule& rule = step.op->forms[step.form].rule;
  const std::optional<DType> common = common_dtype(step);
  const DType dtype = step.is_identity() ? *common : general_dtype(common.value_or(DType::Int64));
  kernels = kKernels[static_cast<size_t>(op)](form);
  instruction = {op, static_cast<uint8_t>(form), dtype, Reading::Plain,
                 rounded_settings(step, dtype)};
  if (!common)
    instruction.reading = kSigned.contains(step.inputs[0].dtype) ? Reading::SignedWithUnsigned
                                                                 : Reading::UnsignedWithSigned;
  if (kernels.takes_halves && kHalves.contains(*common))
    instruction.reading = *common == DType::Float16 ? Reading::Float16 : Reading::BFloat16;
  for (size_t i = 0; i < step.inputs.size(); ++i)
    dtypes.push_back(rule.is_condition(i) ? DType::Bool : dtype);
  for (size_t i = 0; i < step.results.size(); ++i) dtypes.push_back(rule.result_dtype(dtype, i));
}

bool is_used_after(const Computation& computation, size_t step, size_t value) {
  for (const Step& later : computation.steps.subspan(step + 1)) {
    if (std::any_of(later.inputs.begin(), later.inputs.end(),
                    [=](const Use& use) { return use.value == value; }))
      return true;
  }
  return std::count(computation.outputs.begin(), computation.outputs.end(), value) != 0 ||
         (computation.guard != nullptr && computation.guard->use.value == value);
}

void Gpu::run(const Plan& plan, const Computation& computation, const Context& context) const {
  for (const Step& step : computation.steps) {
    if (!step.kernels.empty())
      detail::fail(ErrorCode::Device, step.op->name,
                   "the tensors are on {}, but a registered op runs only on the cpu", device_);
  }
  const OnDevice current(index());
  Stepper(*this, plan, context).run(computation);
}

std::unique_ptr<Launch> Gpu::prepare(const Plan& plan, const Computation& computation) const {
  return std::make_unique<GpuLaunch>(*this, plan, computation);
}

}  // namespace stridewise::cuda
