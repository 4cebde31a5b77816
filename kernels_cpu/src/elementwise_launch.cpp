#include "elementwise_launch.h"

#include "copy_launch.h"
#include "parallel.h"
#include "tiled_launch.h"
#include "tiling.h"

namespace stridewise::cpu {
namespace {

/// For short, contiguous tensors that are just what a program's one kernel takes.
class OneCall final : public Launch {
 public:
  OneCall(const Program& program, const Plan& plan)
      : instruction_(program.instructions[0]), count_(plan.numel) {}

  static bool suits(const Program& program, const Plan& plan) {
    const auto is_plain = [](const PlanOperand& operand) {
      return operand.strides[0] == itemsize(operand.dtype) && operand.offset == 0;
    };
    return program.is_one_kernel && plan.sizes.size() == 1 && plan.numel <= kAlignedFrom &&
           plan.numel * program.cost < 2 * kGrain &&
           std::all_of(plan.operands.begin(), plan.operands.end(), is_plain);
  }

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& /*context*/) const override {
    instruction_.run(reinterpret_cast<void* const*>(tensors), count_, uniforms, nullptr);
  }

 private:
  const Program::Instruction& instruction_;
  const int64_t count_;
};

/// A sum or a product without casts only waits for its data, once that is beyond the first cache.
bool only_waits_for_data(const Computation& computation) {
  if (computation.steps.size() != 1 || !computation.steps[0].kernels.empty()) return false;
  const OpId op = computation.steps[0].op->id;
  DTypeSet dtypes = computation.steps[0].results[0];
  for (const DType dtype : computation.inputs) dtypes |= dtype;
  for (const Use& output : computation.outputs) dtypes |= output.dtype;
  return (op == OpId::add || op == OpId::sub || op == OpId::mul) && !dtypes.has_several() &&
         dtypes.intersects({DType::Int32, DType::Float32, DType::Float64});
}

class CompiledElementwise final : public CompiledStage {
 public:
  explicit CompiledElementwise(const Computation& computation)
      : program_(active_target(), computation) {
    if (&target_at_full_clock() != &program_.target && only_waits_for_data(computation))
      at_full_clock_.emplace(target_at_full_clock(), computation);
  }

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override {
    if (program_.is_plain_copy) return launch_copy(program_, plan, memory);
    if (OneCall::suits(program_, plan)) return construct<OneCall>(memory, program_, plan);
    const bool waits = at_full_clock_ && bytes_moved(plan) > tuning().first_cache;
    return launch_in_tiles(waits ? *at_full_clock_ : program_, plan, memory);
  }

 private:
  const Program program_;
  std::optional<Program> at_full_clock_;
};

}  // namespace

std::unique_ptr<CompiledStage> compile_elementwise(const Computation& computation) {
  return std::make_unique<CompiledElementwise>(computation);
}

}  // namespace stridewise::cpu
