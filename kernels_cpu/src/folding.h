// Ways to give a tile to an accumulator in parts. The accumulator itself only adds columns to
// lanes.
#pragma once

#include <bit>

#include "prefetch.h"
#include "stridewise/cpu/reduction_kernels.h"

namespace stridewise::cpu {

/// How many folds give rows of `width` lanes the `busy_lanes` that an accumulator needs for its
/// full speed. It is a power of two, and leaves at least two of so many `rows` for each lane.
inline int64_t folds_for(int64_t width, int64_t rows, int64_t busy_lanes, int64_t capacity) {
  const auto is_busy = [busy_lanes](int64_t lanes) {
    return lanes >= 4 * busy_lanes || (lanes >= busy_lanes && lanes % 16 == 0);
  };
  int64_t folds = 1;
  while (width < busy_lanes && !is_busy(width * folds) && 2 * width * folds <= capacity &&
         4 * folds <= rows)
    folds *= 2;
  return folds;
}

/// Gives `add` each `folds` rows of a tile as one wide row, as reduction_tiling.h explains. If
/// there are several folds, the rows must have no gaps. The first row has the number `row`, and
/// each counts for `step` positions.
void add_folded(auto add, LaneSpan lanes, const Tile& tile, int64_t folds, int64_t row,
                int64_t step) {
  const int64_t folded = tile.rows & -folds;
  add(lanes,
      {tile.data, tile.row_stride * folds, tile.columns * folds,
       tile.rows >> std::countr_zero(static_cast<uint64_t>(folds))},
      row * step, folds * step);
  if (folded == tile.rows) return;
  add(lanes, {tile.data + folded * tile.row_stride, 0, tile.columns * (tile.rows - folded), 1},
      (row + folded) * step, 0);
}

/// Does what the accumulator's `quickest_add` does, for elements of `size` bytes. The columns after
/// the last whole vector would take scalar code. So if that does no harm, one more vector takes
/// them, which overlaps the one before.
void add_in_vectors(const Accumulator& accumulator, LaneSpan lanes, const Tile& tile, int64_t size,
                    int64_t position, int64_t step);

/// Adds each column of a narrow tile without gaps to its lane, by folding it into the spare lanes
/// first.
void add_in_folds(const Accumulator& accumulator, LaneSpan lanes, LaneSpan spare, const Tile& tile,
                  int64_t folds, int64_t position);

/// Adds each row of a tile to its lane in that way, for an accumulator without `add_along`.
void add_rows_in_folds(const Accumulator& accumulator, LaneSpan lanes, LaneSpan spare,
                       const Tile& tile, int64_t size, int64_t position);

/// Adds row r of a tile to run (position + r) mod `runs`, as a FixedOrder asks. Each run has a lane
/// for each column.
void add_round_robin(const Accumulator& accumulator, LaneSpan lanes, int64_t runs, const Tile& tile,
                     int64_t size, int64_t position);

/// Whether a tile of many rows needs no prefetching. A state of one number takes so little work
/// that the hardware prefetcher keeps up, unless several rows share a page.
bool hardware_keeps_up(const Accumulator& accumulator, const Tile& tile);

/// Does what the accumulator's `quickest_add` does, for a band of a few long rows that are not in
/// the cache. The hardware does not follow many rows that are each read in part. So this goes in
/// small pieces, and each prefetches.
void add_in_pieces(const Accumulator& accumulator, LaneSpan lanes, const Tile& band, int64_t size,
                   int64_t position, int64_t step, Prefetcher prefetcher);

/// The same for any number of rows. Each band prefetches the one below.
void add_prefetching(const Accumulator& accumulator, LaneSpan lanes, const Tile& tile, int64_t size,
                     int64_t position, int64_t step);

}  // namespace stridewise::cpu
