#include "row_launch.h"

#include <numeric>

#include "parallel.h"
#include "row_worker.h"

namespace stridewise::cpu {
namespace {

/// In a channels-last group norm, a row is a few neighbouring channels at every position, and the
/// next row's channels follow at once. Such a plan is better off with each channel as a strand: a
/// row of its own, whose accumulators are merged with those of the row's other strands. This gives
/// the plan of the strands, or null for any other layout.
std::unique_ptr<Plan> in_strands(const Plan& plan, const Phases& phases) {
  constexpr int64_t kMostStrands = 128;
  // Each strand repeats its row's own steps, which only so many elements pay for.
  constexpr int64_t kLeastLength = 16;
  const size_t first_kept = plan.reduced_loops;
  const int64_t strands = plan.sizes[0];
  if (phases.is_in_order || first_kept < 2 || plan.numel == 0 || strands > kMostStrands ||
      plan.sizes[first_kept] == 1 ||
      std::reduce(plan.sizes.begin() + 1, plan.sizes.begin() + first_kept, int64_t{1},
                  std::multiplies()) < kLeastLength)
    return nullptr;
  for (const PlanOperand& operand : plan.operands) {
    if (operand.strides[first_kept] != strands * operand.strides[0]) return nullptr;
  }
  auto split = std::make_unique<Plan>(plan);
  split->sizes[first_kept] *= strands;
  split->sizes.erase(0);
  for (PlanOperand& operand : split->operands) {
    operand.strides[first_kept] = operand.strides[0];
    operand.strides.erase(0);
  }
  --split->reduced_loops;
  return split;
}

class RowLaunch final : public Launch {
 public:
  RowLaunch(const Phases& phases, const Plan& plan)
      : phases_(phases),
        strand_plan_(in_strands(plan, phases)),
        plan_(strand_plan_ ? *strand_plan_ : plan),
        tiling_(plan_, phases, strand_plan_ ? plan.sizes[0] : 1) {}

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& context) const override {
    const RowRun run = {phases_, plan_, tiling_, tensors, uniforms, context};
    const int64_t blocks =
        tiling_.row_count / plan_.sizes[tiling_.row_loop] * tiling_.blocks_in_line;
    const int64_t work = work_of(std::max(plan_.numel, tiling_.row_count), phases_.cost);
    const bool shares_chunks =
        tiling_.chunks > 1 && blocks < int64_t{4} * thread_count(context, work);
    for_ranges(context, blocks, shares_chunks ? 0 : work, [&](int64_t begin, int64_t end) {
      RowWorker::with_worker(run, [&](RowWorker& worker) {
        for (int64_t block = begin; block < end; ++block) worker.run_block(block, shares_chunks);
      });
    });
  }

 private:
  const Phases& phases_;
  const std::unique_ptr<Plan> strand_plan_;
  const Plan& plan_;
  const RowTiling tiling_;
};

class CompiledRows final : public CompiledStage {
 public:
  explicit CompiledRows(const Computation& computation) : phases_(active_target(), computation) {}

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override {
    return construct<RowLaunch>(memory, phases_, plan);
  }

 private:
  const Phases phases_;
};

}  // namespace

std::unique_ptr<CompiledStage> compile_rows(const Computation& computation) {
  return std::make_unique<CompiledRows>(computation);
}

}  // namespace stridewise::cpu
