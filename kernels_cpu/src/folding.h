// Ways to give a tile to an accumulator in parts. The accumulator itself only adds columns to
// lanes.
#pragma once

#include "stridewise/cpu/reduction_kernels.h"

namespace stridewise::cpu {

/// Adds each row of a tile to its lane, for an accumulator without `add_along`. It folds the row
/// into the spare lanes first, as reduction_tiling.h explains.
void add_by_folding(const Accumulator& accumulator, LaneSpan lanes, LaneSpan spare,
                    const Tile& tile, int64_t size, int64_t position);

/// Adds row r of a tile to run (position + r) mod `runs`, as a FixedOrder asks. Each run has a lane
/// for each column.
void add_round_robin(const Accumulator& accumulator, LaneSpan lanes, int64_t runs, const Tile& tile,
                     int64_t size, int64_t position);

/// Whether a tile of many rows needs no prefetching. A state of one number takes so little work
/// that the hardware prefetcher keeps up, unless several rows share a page.
bool hardware_keeps_up(const Accumulator& accumulator, const Tile& tile);

/// Does what the accumulator's `quickest_add` does, for a tile that is not in the cache. The
/// hardware does not follow many long rows that are each read in part. So this goes in small
/// pieces, and each prefetches the one below.
void add_prefetching(const Accumulator& accumulator, LaneSpan lanes, const Tile& tile, int64_t size,
                     int64_t position, int64_t step);

}  // namespace stridewise::cpu
