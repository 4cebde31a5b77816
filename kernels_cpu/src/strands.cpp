#include "strands.h"

#include <numeric>

namespace stridewise::cpu {
namespace {

/// A block has lanes for all strands of a row. Any accumulator has room for twice so many.
constexpr int64_t kMostStrands = 128;
/// Only so many elements pay for a strand's own lanes.
constexpr int64_t kShortestStrand = 16;

int64_t row_length(const Plan& plan) {
  return std::reduce(plan.sizes.begin(), plan.sizes.begin() + plan.reduced_loops, int64_t{1},
                     std::multiplies());
}

int64_t longest_kept(const Plan& plan) {
  return *std::max_element(plan.sizes.begin() + plan.reduced_loops, plan.sizes.end());
}

/// Whether the first kept loop carries on where this reduced one ends, as the next group's channels
/// follow a group's. A block can then have the strands of several rows.
bool merges_with_rows(const Plan& plan, size_t loop) {
  const size_t first_kept = plan.reduced_loops;
  const int64_t strands = plan.sizes[loop];
  const int64_t rows = plan.sizes[first_kept];
  const auto carries_on = [&](const PlanOperand& operand) {
    return operand.strides[first_kept] == strands * operand.strides[loop];
  };
  const bool has_better_rows =
      loop != 0 && is_small_block(row_length(plan), rows, longest_kept(plan));
  return strands <= kMostStrands && row_length(plan) >= kShortestStrand * strands && rows > 1 &&
         !has_better_rows && std::all_of(plan.operands.begin(), plan.operands.end(), carries_on);
}

std::unique_ptr<const StrandPlan> merged_with_rows(const Plan& plan, size_t loop) {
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

/// Whether blocks of one row each, in so many strands, have far larger tiles than plain blocks.
bool pays_in_single_rows(const Plan& plan, const Phases& phases, int64_t strands) {
  constexpr int64_t kSmallTile = 512;
  const int64_t length = row_length(plan);
  const int64_t width = plan.sizes[0];
  const int64_t plain_rows = std::clamp<int64_t>(kBlockElements / length, 1, longest_kept(plan));
  // A single phase pays for each tile only once, so it can do with smaller ones.
  const int64_t enough =
      phases.of_elements(false, true).phases.size() > 1 ? 8 * kSmallTile : kSmallTile;
  const auto lies_across = [&](const PlanOperand& operand) {
    return operand.densest_loop() >= plan.reduced_loops;
  };
  return length >= std::max(kSmallBlock, kShortestStrand * strands) &&
         width * plain_rows < enough && width * strands >= kSmallTile &&
         strands >= 4 * plain_rows &&
         std::none_of(plan.operands.begin(), plan.operands.end(), lies_across);
}

/// The strands get a kept loop of their own. If `loop` is longer, they take it in several rounds,
/// which the outermost reduced loop counts.
std::unique_ptr<const StrandPlan> in_single_rows(const Plan& plan, size_t loop, int64_t strands) {
  const int64_t rounds = (plan.sizes[loop] - 1) / strands + 1;
  auto result = std::make_unique<StrandPlan>(
      StrandPlan{plan, {strands, rounds * strands - plan.sizes[loop]}});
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
    if (merges_with_rows(plan, loop)) return merged_with_rows(plan, loop);
  }
  if (plan.sizes.size() >= kMaxDims) return nullptr;
  const size_t loop =
      std::max_element(plan.sizes.begin() + 1, plan.sizes.begin() + plan.reduced_loops) -
      plan.sizes.begin();
  // The rounds are about equal.
  const int64_t steps = plan.sizes[loop];
  const int64_t rounds = steps <= 2 * kMostStrands ? 1 : (steps - 1) / kMostStrands + 1;
  const int64_t strands = (steps - 1) / rounds + 1;
  return pays_in_single_rows(plan, phases, strands) ? in_single_rows(plan, loop, strands) : nullptr;
}

}  // namespace stridewise::cpu
