#include "row_traffic.h"

#include "parallel.h"
#include "tiling.h"
#include "tuning.h"

namespace stridewise::cpu {
namespace {

/// How the worker walks through the leading operand.
Jumps jumps_of(const Plan& plan, const RowTiling& tiling) {
  const PlanOperand& leader = tiling.leader(plan);
  if (!tiling.has_lines(leader)) return {};
  const int64_t size = itemsize(leader.dtype);
  if (tiling.is_across)
    return jumps_down_strip(tiling.tile_rows * size, leader.strides[tiling.element_loop]);
  const int64_t width = plan.sizes[tiling.element_loop];
  const int64_t row_stride = leader.strides[tiling.row_loop];
  // Rows may lie apart, as a batch norm's strands do with one in each image.
  if (row_stride > width * size && (tiling.strands > 1 || tiling.length == width))
    return {width * size, row_stride};
  // What follows a segment belongs to the next block. With many segments, it would be evicted
  // before that block starts.
  constexpr int64_t kManySegments = 32;
  const int64_t run = tiling.block_rows * row_stride;
  if (tiling.length >= kManySegments * width)
    return {run, leader.strides[tiling.element_loop == 0 ? 1 : 0]};
  // Blocks may lie apart, as the heads of each query do between the keys and the values.
  const size_t next_loop = tiling.row_loop + 1;
  if (tiling.length == width && tiling.blocks_in_line * tiling.inner_lines == 1 &&
      next_loop < plan.sizes.size())
    return {run, leader.strides[next_loop]};
  return {};
}

Prefetcher prefetcher_for_rows(const Plan& plan, const RowTiling& tiling, Jumps jumps) {
  if (jumps.mislead_prefetching()) {
    // What follows a short piece of a row lies in the same page, and the next block soon needs it.
    const bool has_short_pieces = !tiling.is_across && jumps.run <= kShortRowBytes &&
                                  tiling.whole_length > plan.sizes[tiling.element_loop];
    return has_short_pieces ? Prefetcher{jumps.run, Cache::Second}
                            : prefetcher_at(jumps.distance());
  }
  // With several phases, the one that loads a block does little else, so it is steady.
  const bool is_steady = !tiling.is_across && tiling.variant->phases.size() > 1;
  return shared_among(full_size_operands(plan),
                      is_steady ? prefetcher_of_steady_loop() : usual_prefetcher());
}

/// Whether an operand's part of a block is one range of addresses, with hardly any gaps.
bool is_one_range(const RowTiling& tiling, const PlanOperand& operand) {
  const int64_t row_bytes = tiling.length * itemsize(operand.dtype);
  const int64_t gap = operand.strides[tiling.row_loop] - row_bytes;
  return operand.strides[tiling.element_loop] != 0 && gap >= 0 && gap <= row_bytes / 16;
}

}  // namespace

RowTraffic::RowTraffic(const Plan& plan, const RowTiling& tiling)
    : most_bytes_per_tick(longest_tick()) {
  const int64_t bytes = bytes_moved(plan);
  const int64_t block_elements = work_of(tiling.length, tiling.block_rows);
  const bool is_followed = tuning().prefetcher_follows_rows && !tiling.is_across;
  // From so much data on, it pays to prefetch a whole block ahead.
  const bool is_far = bytes > (is_followed ? near_bytes() : uncached_bytes() / 3);
  // Rows take more work than a flat loop, so prefetching may pay even from the second cache.
  prefetches = is_followed ? is_far : bytes > tuning().second_cache / 2;
  streams = streams_at(bytes);
  const Jumps jumps = jumps_of(plan, tiling);
  prefetcher = prefetcher_for_rows(plan, tiling, jumps);
  // The hardware cannot follow a chain that takes turns between short lines.
  prefetches_short_lines = tiling.is_across || jumps.mislead_prefetching();
  constexpr int64_t kLowTile = 8;
  accumulators_prefetch =
      is_far && tiling.is_across && jumps.mislead_prefetching() && tiling.tile_elements <= kLowTile;
  if (!is_far || jumps.mislead_prefetching() || tiling.is_stacked()) return;
  // A single phase reads without a pause, and a large block with few. Neither needs prefetching of
  // whole blocks.
  const bool has_phases = tiling.variant->phases.size() > 1;
  const bool is_steady = is_followed && (!has_phases || tiling.has_large_blocks);
  prefetches_short_lines |= is_steady;
  if (!is_steady && block_elements <= kCachedElements / 2) {
    for (size_t i = 0; i < plan.operands.size(); ++i) {
      if (is_one_range(tiling, plan.operands[i]) &&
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
