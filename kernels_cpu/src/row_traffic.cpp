#include "row_traffic.h"

#include "parallel.h"
#include "tiling.h"
#include "tuning.h"

namespace stridewise::cpu {
namespace {

/// A walk that reads `run` bytes, and then jumps to `stride` bytes after their start.
struct Jumps {
  int64_t run;
  int64_t stride;
};

/// How a block jumps through a tensor whose gaps belong to other blocks, if it does. Prefetching
/// straight ahead would bring those blocks, which may leave the cache before their turn.
std::optional<Jumps> jumps_of(const Plan& plan, const RowTiling& tiling) {
  constexpr int64_t kManySegments = 32;
  constexpr int64_t kLongRun = 32 << 10;
  const PlanOperand& leader = tiling.leader(plan);
  const int64_t size = itemsize(leader.dtype);
  const int64_t width = plan.sizes[tiling.element_loop];
  const int64_t row_stride = leader.strides[tiling.row_loop];
  Jumps jumps = {};
  if (tiling.is_across) {
    // A strip of a wide matrix, of which a chain takes four lines at a time.
    jumps = {4 * tiling.tile_rows * size, 4 * leader.strides[tiling.element_loop]};
  } else if (tiling.strands > 1 && row_stride > 2 * width * size) {
    // A channel of a batch norm, with a strand in each image.
    jumps = {width * size, row_stride};
  } else if (tiling.length >= kManySegments * width) {
    // Some channels, with a segment in each image.
    jumps = {tiling.block_rows * row_stride, leader.strides[tiling.element_loop == 0 ? 1 : 0]};
  }
  const bool has_gaps = jumps.run > 0 && jumps.stride > jumps.run + 256;
  return tiling.has_lines(leader) && has_gaps && (tiling.is_across || jumps.run < kLongRun)
             ? std::optional(jumps)
             : std::nullopt;
}

Prefetcher prefetcher_for_jumps(const RowTiling& tiling, Jumps jumps) {
  // The next block soon needs what follows a short run, and it lies in the same page.
  if (!tiling.is_across && jumps.run <= kShortRowBytes) return {jumps.run, Cache::Second};
  return prefetcher_at(((tuning().prefetch_distance - 1) / jumps.run + 1) * jumps.stride);
}

Prefetcher prefetcher_for_rows(const Plan& plan, const RowTiling& tiling) {
  if (tiling.is_across) return usual_prefetcher();
  // With several phases, the one that loads a block does little else, so it is steady.
  Prefetcher prefetcher =
      tiling.variant->phases.size() > 1 ? prefetcher_of_steady_loop() : usual_prefetcher();
  const PlanOperand& leader = tiling.leader(plan);
  const int64_t row_bytes = plan.sizes[tiling.element_loop] * itemsize(leader.dtype);
  prefetcher.distance =
      distance_over_gaps(row_bytes, leader.strides[tiling.row_loop]).value_or(prefetcher.distance);
  return prefetcher;
}

/// An operand's part of a block, if that is one run, or a long one for each row.
std::optional<RowTraffic::Runs> runs_of(const Plan& plan, const RowTiling& tiling, size_t index) {
  const PlanOperand& operand = plan.operands[index];
  if (operand.strides[tiling.element_loop] == 0) return std::nullopt;
  const int64_t row_bytes = tiling.length * itemsize(operand.dtype);
  const int64_t row_stride = operand.strides[tiling.row_loop];
  if (row_stride == row_bytes) return {{index, tiling.block_rows * row_bytes, 1, 0}};
  // A tick may run past the end of a row, so gaps need long rows.
  const bool has_long_rows = !tiling.is_across && tiling.has_lines(operand) &&
                             tiling.length == plan.sizes[tiling.element_loop] &&
                             row_bytes >= 1024 && row_stride > row_bytes;
  if (has_long_rows) return {{index, row_bytes, tiling.block_rows, row_stride}};
  return std::nullopt;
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
  const std::optional<Jumps> jumps = jumps_of(plan, tiling);
  prefetcher = jumps ? prefetcher_for_jumps(tiling, *jumps) : prefetcher_for_rows(plan, tiling);
  // The hardware cannot follow a chain that takes turns between short lines.
  prefetches_short_lines = tiling.is_across || jumps;
  if (!is_far || jumps || tiling.is_stacked()) return;
  // A single phase reads without a pause, and a large block with few. Neither needs prefetching of
  // whole blocks.
  const bool has_phases = tiling.variant->phases.size() > 1;
  const bool is_steady = is_followed && (!has_phases || tiling.has_large_blocks);
  prefetches_short_lines |= is_steady;
  if (!is_steady && block_elements <= kCachedElements / 2) {
    for (size_t i = 0; i < plan.operands.size(); ++i) {
      const std::optional runs = runs_of(plan, tiling, i);
      if (runs && prefetched_operands.size() < Traffic().ranges.size())
        prefetched_operands.push_back(*runs);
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
