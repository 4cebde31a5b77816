// Runs a stage: by one op's own kernel, by the interpreter, or in segments.
#include "program.h"
#include "stepper.h"
#include "stridewise/detail/fail.h"

namespace stridewise::cuda {
namespace {

bool is_one_step(const Computation& all) {
  if (all.has_rows() || all.steps.size() != 1 || all.outputs.size() != all.steps[0].results.size())
    return false;
  for (size_t i = 0; i < all.outputs.size(); ++i) {
    if (all.outputs[i].value != all.first_result() + i) return false;
  }
  return true;
}

/// Null for a computation that has a kernel of its own, or only copies, or must run in segments.
std::unique_ptr<const Program> program_for(const Computation& all, const Plan& plan) {
  if (all.reduces() || is_one_step(all) || (all.steps.empty() && all.checks.empty()))
    return nullptr;
  return Program::compile(all, plan);
}

/// Kernels are chosen at each launch, since the choice depends on how the addresses are aligned.
class GpuStage final : public CompiledStage {
 public:
  GpuStage(const Gpu& gpu, const Computation& computation) : gpu_(gpu), computation_(computation) {
    for (const Step& step : computation.steps) {
      if (step.op != nullptr && step.op->id == kOwnOp &&
          (step.op->lanes == nullptr || step.op->lanes->on_gpu == nullptr))
        detail::fail(ErrorCode::Device, step.op->name,
                     "the tensors are on cuda:{}, but this registered op runs only on the cpu",
                     gpu.index());
    }
  }

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override {
    return construct<GpuLaunch>(memory, *this, plan);
  }

 private:
  struct GpuLaunch final : Launch {
    GpuLaunch(const GpuStage& stage, const Plan& plan)
        : stage(stage), plan(plan), program(program_for(stage.computation_, plan)) {}

    void run(std::byte* const* tensors, const Uniform* uniforms,
             const Context& context) const override {
      stage.gpu_.keep_for_graph({tensors, plan.operands.size()}, context);
      stage.computation_.reduces() ? stage.reduce(plan, tensors, uniforms, context)
                                   : stage.map(plan, program.get(), tensors, uniforms, context);
      for (size_t i = plan.input_count;
           stage.computation_.is_reproducible && i < plan.operands.size(); ++i) {
        PlanOperand output = plan.operands[i];
        output.data = tensors[i] + output.offset;
        stage.gpu_.unify_nans(plan, output,
                              stage.computation_.is_output_per_row(i - plan.input_count), context);
      }
    }

    const GpuStage& stage;
    const Plan& plan;
    const std::unique_ptr<const Program> program;
  };

  void reduce(const Plan& loops, std::byte* const* tensors, const Uniform* uniforms,
              const Context& context) const {
    const Step& step = computation_.steps[0];
    ReductionPlan plan(loops);
    plan.input = tensors[0] + loops.operands[0].offset;
    plan.output = tensors[1] + loops.operands[1].offset;
    plan.is_reproducible = computation_.is_reproducible;
    gpu_.reduce(plan, *step.op, step.settings_in(uniforms)[0], context);
  }

  void map(const Plan& loops, const Program* program, std::byte* const* tensors,
           const Uniform* uniforms, const Context& context) const {
    Plan plan = loops;
    plan.input_count = computation_.first_result();
    plan.operands.clear();
    const auto add_tensor = [&](size_t i) {
      plan.operands.emplace_back(loops.operands[i]).data = tensors[i] + loops.operands[i].offset;
    };
    const OnDevice current(gpu_.index());
    PerOperand<Tensor> gathered;
    for (size_t i = 0; i < computation_.inputs.size(); ++i) {
      add_tensor(i);
      if (!is_looked_up(computation_, i) || loops.numel == 0) continue;
      IndexedLoops lookup(loops, computation_, i, tensors);
      if (only_looks_up(computation_)) {
        lookup.direct = {tensors[loops.input_count] + loops.outputs()[0].offset,
                         loops.outputs()[0].strides};
        return gpu_.gather(lookup, context);
      }
      const Tensor& memory =
          gathered.emplace_back(gpu_.scratch(DType::UInt8, lookup.direct_bytes(), context));
      plan.operands[i].data = lookup.direct.data =
          static_cast<std::byte*>(memory.mutable_data_ptr());
      plan.operands[i].strides = lookup.direct.strides;
      gpu_.gather(lookup, context);
    }
    for (const auto& [uniform, dtype] : computation_.uniforms) {
      plan.operands.push_back({.is_scalar = true,
                               .dtype = dtype,
                               .value_dtype = dtype,
                               .constant = uniforms[uniform].as<std::array<std::byte, 16>>(),
                               .strides = Dims::filled(plan.sizes.size(), 0)});
    }
    for (size_t i = loops.input_count; i < loops.operands.size(); ++i) add_tensor(i);
    const Run run = {gpu_, plan, computation_, uniforms, context};
    if (is_one_step(computation_)) return run_one_step(run);
    if (program == nullptr || !program->start(run)) run_in_segments(run);
  }

  const Gpu& gpu_;
  const Computation& computation_;
};

}  // namespace

std::unique_ptr<CompiledStage> Gpu::compile(const Computation& computation) const {
  return std::make_unique<GpuStage>(*this, computation);
}

}  // namespace stridewise::cuda
