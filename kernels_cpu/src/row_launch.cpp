#include "row_launch.h"

#include <numeric>

#include "parallel.h"
#include "relayout_launch.h"
#include "row_worker.h"

namespace stridewise::cpu {
namespace {

/// In a group norm, a row is a few channels at every position, and the next row's channels follow
/// at once. Such a plan is better off with each channel as a strand: a row of its own, whose
/// accumulators are merged with those of the row's other strands. This tells whether a reduced loop
/// counts such channels.
bool has_strands(const Plan& plan, size_t loop) {
  constexpr int64_t kMostStrands = 128;
  // Each strand has lanes of its own, which only so many elements pay for.
  constexpr int64_t kLeastLength = 16;
  const size_t first_kept = plan.reduced_loops;
  const int64_t strands = plan.sizes[loop];
  const int64_t length = std::reduce(plan.sizes.begin(), plan.sizes.begin() + first_kept,
                                     int64_t{1}, std::multiplies());
  const auto goes_on = [&](const PlanOperand& operand) {
    return operand.strides[first_kept] == strands * operand.strides[loop];
  };
  return strands <= kMostStrands && length >= kLeastLength * strands &&
         plan.sizes[first_kept] > 1 &&
         std::all_of(plan.operands.begin(), plan.operands.end(), goes_on);
}

/// The loop of the strands: the innermost reduced one if the channels lie last, and else the
/// outermost.
std::optional<size_t> strand_loop(const Plan& plan, const Phases& phases) {
  if (phases.is_in_order || plan.reduced_loops < 2 || plan.numel == 0) return std::nullopt;
  for (const size_t loop : {size_t{0}, plan.reduced_loops - 1}) {
    if (has_strands(plan, loop)) return loop;
  }
  return std::nullopt;
}

/// The plan whose rows are the strands.
std::unique_ptr<Plan> in_strands(const Plan& plan, size_t loop) {
  const size_t first_kept = plan.reduced_loops;
  auto split = std::make_unique<Plan>(plan);
  split->sizes[first_kept] *= plan.sizes[loop];
  split->sizes.erase(loop);
  for (PlanOperand& operand : split->operands) {
    operand.strides[first_kept] = operand.strides[loop];
    operand.strides.erase(loop);
  }
  --split->reduced_loops;
  return split;
}

/// As `RowRun::own_links`.
std::vector<std::vector<Link>> own_links_of(const Plan& plan, const RowTiling& tiling) {
  const auto& phases = tiling.variant->phases;
  bool is_needed = false;
  for (const ElementPhases::Phase& phase : phases) {
    for (size_t slot = 0; slot < phase.tensors.size(); ++slot)
      is_needed |= tiling.reads_per_line(plan, phase, slot);
  }
  std::vector<std::vector<Link>> links(is_needed ? phases.size() : 0);
  for (size_t i = 0; i < links.size(); ++i) {
    if (phases[i].steps)
      links[i] = phases[i].steps->program.links_per_line(
          [&](size_t slot) { return tiling.reads_per_line(plan, phases[i], slot); });
  }
  return links;
}

class RowLaunch final : public Launch {
 public:
  RowLaunch(const Phases& phases, const Plan& plan, std::optional<size_t> strand_loop)
      : phases_(phases),
        strand_plan_(strand_loop ? in_strands(plan, *strand_loop) : nullptr),
        plan_(strand_plan_ ? *strand_plan_ : plan),
        tiling_(plan_, phases, strand_loop ? plan.sizes[*strand_loop] : 1),
        own_links_(own_links_of(plan_, tiling_)) {}

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& context) const override {
    const RowRun run = {phases_, plan_, tiling_, own_links_, tensors, uniforms, context};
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
  const std::vector<std::vector<Link>> own_links_;
};

class CompiledRows final : public CompiledStage {
 public:
  explicit CompiledRows(const Computation& computation) : phases_(active_target(), computation) {}

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override {
    return construct<RowLaunch>(memory, phases_, plan, strand_loop(plan, phases_));
  }
  bool is_in_order() const { return phases_.is_in_order; }

 private:
  const Phases phases_;
};

}  // namespace

std::unique_ptr<CompiledStage> compile_rows(const Computation& computation) {
  auto rows = std::make_unique<CompiledRows>(computation);
  const bool in_order = rows->is_in_order();
  return with_relayout(std::move(rows), in_order);
}

}  // namespace stridewise::cpu
