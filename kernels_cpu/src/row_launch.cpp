#include "row_launch.h"

#include "parallel.h"
#include "relayout_launch.h"
#include "row_worker.h"
#include "strands.h"

namespace stridewise::cpu {
namespace {

/// As `RowRun::own_links`.
std::vector<Program::Links> own_links_of(const Plan& plan, const RowTiling& tiling) {
  const auto& phases = tiling.variant->phases;
  bool is_needed = false;
  for (const ElementPhases::Phase& phase : phases) {
    for (size_t slot = 0; slot < phase.tensors.size(); ++slot)
      is_needed |= tiling.reads_per_line(plan, phase, slot);
  }
  std::vector<Program::Links> links(is_needed ? phases.size() : 0);
  for (size_t i = 0; i < links.size(); ++i) {
    if (phases[i].steps)
      links[i] = phases[i].steps->program.links_per_line(
          [&](size_t slot) { return tiling.reads_per_line(plan, phases[i], slot); });
  }
  return links;
}

class RowLaunch final : public Launch {
 public:
  RowLaunch(const Phases& phases, const Plan& plan)
      : phases_(phases),
        strand_plan_(in_strands(plan, phases)),
        plan_(strand_plan_ ? strand_plan_->plan : plan),
        tiling_(plan_, phases, strand_plan_ ? strand_plan_->strands : Strands()),
        traffic_(plan_, tiling_),
        own_links_(own_links_of(plan_, tiling_)) {}

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& context) const override {
    const RowRun run = {phases_, plan_, tiling_, traffic_, own_links_, tensors, uniforms, context};
    const int64_t blocks = tiling_.blocks;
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
  const std::unique_ptr<const StrandPlan> strand_plan_;
  const Plan& plan_;
  const RowTiling tiling_;
  const RowTraffic traffic_;
  const std::vector<Program::Links> own_links_;
};

class CompiledRows final : public CompiledStage {
 public:
  explicit CompiledRows(const Computation& computation) : phases_(active_target(), computation) {}

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override {
    return construct<RowLaunch>(memory, phases_, plan);
  }
  bool is_in_order() const { return phases_.is_in_order; }

 private:
  const Phases phases_;
};

}  // namespace

std::unique_ptr<CompiledStage> compile_rows(const Computation& computation) {
  auto rows = std::make_unique<CompiledRows>(computation);
  // A stage with lookups is planned again in each run, which must stay cheap.
  const RelayoutLimits limits = {rows->is_in_order(), computation.lookups.empty()};
  return with_relayout(std::move(rows), limits);
}

}  // namespace stridewise::cpu
