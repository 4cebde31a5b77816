#include "strands.h"

#include <numeric>

namespace stridewise::cpu {
namespace {

/// A block has lanes for all strands of a row. Any accumulator has room for so many.
constexpr int64_t kUsualStrands = 128;
/// A shorter strand does not pay for its own lanes.
constexpr int64_t kShortestStrand = 16;
/// Strands should give a tile at least the former, and need not give it more than the latter.
constexpr int64_t kSmallStrandTile = 512;
constexpr int64_t kLargeStrandTile = 4096;
/// Fewer strands would not make the tiles much larger.
constexpr int64_t kFewestStrands = 4;

int64_t row_length(const Plan& plan) {
  return std::reduce(plan.sizes.begin(), plan.sizes.begin() + plan.reduced_loops, int64_t{1},
                     std::multiplies());
}

int64_t longest_kept(const Plan& plan) {
  return *std::max_element(plan.sizes.begin() + plan.reduced_loops, plan.sizes.end());
}

/// Whether an operand's first kept loop carries on where this reduced one ends, as the next group's
/// channels follow a group's.
bool carries_on(const Plan& plan, const PlanOperand& operand, size_t loop) {
  return operand.strides[plan.reduced_loops] == plan.sizes[loop] * operand.strides[loop];
}

/// Whether the steps of this loop are worth making strands, in blocks of several rows.
bool pays_with_several_rows(const Plan& plan, size_t loop) {
  const int64_t strands = plan.sizes[loop];
  const int64_t rows = plan.sizes[plan.reduced_loops];
  // The blocks would be tiny, and a longer kept loop gives larger ones.
  const bool has_better_rows =
      loop != 0 && is_small_block(row_length(plan), rows, longest_kept(plan));
  // Strands keep the innermost loop along a tile, though a longer reduced loop would suit it
  // better.
  const bool has_tiny_tiles = loop > 1 && plan.sizes[0] < kShortestStrand / 2;
  return !has_tiny_tiles && strands <= kUsualStrands &&
         row_length(plan) >= kShortestStrand * strands && rows > 1 && !has_better_rows;
}

bool coalesces_with_kept_loop(const Plan& plan, size_t loop) {
  return pays_with_several_rows(plan, loop) &&
         std::all_of(plan.operands.begin(), plan.operands.end(),
                     [&](const PlanOperand& operand) { return carries_on(plan, operand, loop); });
}

/// Whether a short innermost loop would coalesce, but for operands that are the same along it. The
/// weights and the statistics of a batch norm on small images are such.
bool pays_to_stack(const Plan& plan) {
  // A chain is as quick along lines of so many.
  constexpr int64_t kLongLine = 64;
  const auto has_lines = [&](const PlanOperand& operand) {
    return operand.strides[0] == itemsize(operand.dtype) && carries_on(plan, operand, 0);
  };
  const auto suits = [&](const PlanOperand& operand) {
    return has_lines(operand) || operand.strides[0] == 0;
  };
  return plan.sizes[0] < kLongLine && pays_with_several_rows(plan, 0) &&
         std::any_of(plan.inputs().begin(), plan.inputs().end(), has_lines) &&
         std::all_of(plan.operands.begin(), plan.operands.end(), suits);
}

std::unique_ptr<const StrandPlan> coalesced_with_kept_loop(const Plan& plan, size_t loop) {
  const size_t first_kept = plan.reduced_loops;
  auto result = std::make_unique<StrandPlan>(StrandPlan{plan, {plan.sizes[loop]}});
  Plan& split = result->plan;
  split.sizes[first_kept] *= plan.sizes[loop];
  split.sizes.erase(loop);
  for (PlanOperand& operand : split.operands) {
    operand.strides[first_kept] = operand.strides[loop];
    operand.strides.erase(loop);
  }
  --split.reduced_loops;
  return result;
}

/// How many strands take a loop of so many steps, in rounds that are about equal.
int64_t strands_for(const Plan& plan, const Phases& phases, int64_t steps) {
  int64_t most = steps <= std::min(2 * kUsualStrands, phases.capacity()) ? steps : kUsualStrands;
  // The chunks of a long row need lanes too, or it could not be shared among threads.
  if (row_length(plan) > kLargestUncutBlock) {
    const int64_t for_large_tiles = std::max(kLargeStrandTile / plan.sizes[0], 2 * kFewestStrands);
    most = std::min({most, for_large_tiles, phases.capacity() / (kFirstChunkSet + 2)});
  }
  const int64_t rounds = (steps - 1) / most + 1;
  return (steps - 1) / rounds + 1;
}

/// Whether blocks of one row each, in so many strands, have far larger tiles than plain blocks.
bool pays_with_one_row_per_block(const Plan& plan, const Phases& phases, int64_t strands) {
  const int64_t length = row_length(plan);
  const int64_t width = plan.sizes[0];
  const int64_t plain_rows = std::clamp<int64_t>(kBlockElements / length, 1, longest_kept(plan));
  // A single phase pays for each tile only once, so it can do with smaller ones.
  const int64_t large_enough = phases.of_elements(Direction::Along, true).phases.size() > 1
                                   ? kLargeStrandTile
                                   : kSmallStrandTile;
  const auto lies_across = [&](const PlanOperand& operand) {
    return operand.densest_loop() >= plan.reduced_loops;
  };
  return length >= std::max(kSmallBlock, kShortestStrand * strands) &&
         width * plain_rows < large_enough && width * strands >= kSmallStrandTile &&
         strands >= kFewestStrands * plain_rows &&
         std::none_of(plan.operands.begin(), plan.operands.end(), lies_across);
}

/// The strands get a kept loop of their own. If `loop` is longer, they take it in several rounds,
/// which the outermost reduced loop counts.
std::unique_ptr<const StrandPlan> with_loop_of_strands(const Plan& plan, size_t loop,
                                                       int64_t strands, bool are_stacked) {
  const int64_t rounds = (plan.sizes[loop] - 1) / strands + 1;
  auto result = std::make_unique<StrandPlan>(
      StrandPlan{plan, {strands, rounds * strands - plan.sizes[loop], are_stacked}});
  const auto replace_loop = [&](Dims& dims, int64_t of_rounds, int64_t of_strands) {
    dims.erase(loop);
    dims.push_back(of_rounds);
    dims.push_back(of_strands);
    std::rotate(dims.begin() + plan.reduced_loops - 1, dims.end() - 2, dims.end());
  };
  replace_loop(result->plan.sizes, rounds, strands);
  for (PlanOperand& operand : result->plan.operands)
    replace_loop(operand.strides, operand.strides[loop] * strands, operand.strides[loop]);
  return result;
}

}  // namespace

std::unique_ptr<const StrandPlan> in_strands(const Plan& plan, const Phases& phases) {
  if (phases.is_in_order || plan.reduced_loops < 2 || plan.numel == 0) return nullptr;
  // The channels are the innermost reduced loop if they lie last, and else the outermost.
  for (const size_t loop : {size_t{0}, plan.reduced_loops - 1}) {
    if (coalesces_with_kept_loop(plan, loop)) return coalesced_with_kept_loop(plan, loop);
  }
  if (plan.sizes.size() >= kMaxDims) return nullptr;
  if (pays_to_stack(plan)) return with_loop_of_strands(plan, 0, plan.sizes[0], true);
  const size_t loop =
      std::max_element(plan.sizes.begin() + 1, plan.sizes.begin() + plan.reduced_loops) -
      plan.sizes.begin();
  const int64_t strands = strands_for(plan, phases, plan.sizes[loop]);
  return pays_with_one_row_per_block(plan, phases, strands)
             ? with_loop_of_strands(plan, loop, strands, false)
             : nullptr;
}

}  // namespace stridewise::cpu
