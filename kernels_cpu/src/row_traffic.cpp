#include "row_traffic.h"

#include "parallel.h"
#include "tiling.h"
#include "tuning.h"

namespace stridewise::cpu {
namespace {

/// A strip of a wide matrix is walked down its lines, so what comes next lies some lines below and
/// not beside it. Chains take up to four lines at a time.
Prefetcher prefetcher_across(const Plan& plan, const RowTiling& tiling) {
  const PlanOperand& leader = tiling.leader(plan);
  const int64_t line_bytes = tiling.tile_rows * itemsize(leader.dtype);
  const int64_t stride = leader.strides[tiling.element_loop];
  if (!tiling.has_lines(leader) || stride <= line_bytes + 64) return usual_prefetcher();
  const int64_t groups = (tuning().prefetch_distance - 1) / (4 * line_bytes) + 1;
  return prefetcher_at(groups * 4 * stride);
}

Prefetcher prefetcher_for_rows(const Plan& plan, const RowTiling& tiling) {
  if (tiling.is_across) return prefetcher_across(plan, tiling);
  // With several phases, the one that loads a block does little else, so it is steady.
  Prefetcher prefetcher =
      tiling.variant->phases.size() > 1 ? prefetcher_of_steady_loop() : usual_prefetcher();
  const PlanOperand& leader = tiling.leader(plan);
  const int64_t row_bytes = plan.sizes[tiling.element_loop] * itemsize(leader.dtype);
  prefetcher.distance =
      distance_over_gaps(row_bytes, leader.strides[tiling.row_loop]).value_or(prefetcher.distance);
  return prefetcher;
}

/// Whether an operand's part of a block is one `Traffic::Range`.
bool is_one_range(const Plan& plan, const RowTiling& tiling, const PlanOperand& operand) {
  const int64_t row_bytes = tiling.length * itemsize(operand.dtype);
  const int64_t row_stride = operand.strides[tiling.row_loop];
  // A tick may run past the end of a row, so gaps need long rows.
  const bool has_long_rows = !tiling.is_across && tiling.has_lines(operand) &&
                             tiling.length == plan.sizes[tiling.element_loop] &&
                             row_bytes >= 1024 && row_stride > row_bytes;
  return operand.strides[tiling.element_loop] != 0 && (row_stride == row_bytes || has_long_rows);
}

}  // namespace

RowTraffic::RowTraffic(const Plan& plan, const RowTiling& tiling)
    : prefetcher(prefetcher_for_rows(plan, tiling)), most_bytes_per_tick(longest_tick()) {
  const int64_t bytes = bytes_moved(plan);
  const int64_t block_elements = work_of(tiling.length, tiling.block_rows);
  const bool is_followed = tuning().prefetcher_follows_rows && !tiling.is_across;
  // From so much data on, it pays to prefetch a whole block ahead.
  const bool is_far = bytes > (is_followed ? near_bytes() : uncached_bytes() / 3);
  // Rows take more work than a flat loop, so prefetching may pay even from the second cache.
  prefetches = is_followed ? is_far : bytes > tuning().second_cache / 2;
  streams = streams_at(bytes);
  // The hardware cannot follow a chain that takes turns between short lines.
  prefetches_short_lines = tiling.is_across;
  if (!is_far || tiling.is_stacked()) return;
  // A single phase reads without a pause, and a large block with few. Neither needs prefetching of
  // whole blocks.
  const bool has_phases = tiling.variant->phases.size() > 1;
  const bool is_steady = is_followed && (!has_phases || tiling.has_large_blocks);
  prefetches_short_lines |= is_steady;
  if (!is_steady && block_elements <= kCachedElements / 2) {
    for (size_t i = 0; i < plan.operands.size(); ++i) {
      if (is_one_range(plan, tiling, plan.operands[i]) &&
          prefetched_operands.size() < Traffic().ranges.size())
        prefetched_operands.push_back(i);
    }
  }
  chooses_prefetching = prefetcher && is_followed && !prefetched_operands.empty() &&
                        block_elements <= 2 * kBlockElements;
  // A chain takes several short rows at a time, and so comes to each place sooner.
  constexpr int64_t kLongRow = 1024;
  if (((is_steady && has_phases) || chooses_prefetching) && tiling.length < kLongRow)
    prefetcher.distance *= 2;
}

}  // namespace stridewise::cpu
