// How a stage with rows prefetches its operands, and whether it writes past the cache. None of this
// changes a result.
#pragma once

#include "row_tiling.h"

namespace stridewise::cpu {

struct RowTraffic {
  RowTraffic(const Plan& plan, const RowTiling& tiling);

  /// Whether there is enough data to prefetch, and too much for all caches.
  bool prefetches = false;
  bool streams = false;
  /// How the kernels prefetch the rows that they work on.
  Prefetcher prefetcher;
  /// As in Traffic.
  bool prefetches_short_lines = false;
  /// Whether the accumulators that take tiles across the rows are called in pieces that prefetch.
  bool accumulators_prefetch = false;
  /// Whether each block is prefetched either during the one before or by its own kernels, as the
  /// worker finds better. Otherwise it gets both.
  bool chooses_prefetching = false;
  /// The limit of `Traffic::bytes_per_tick`.
  size_t most_bytes_per_tick = 0;
  /// The operands whose next block is prefetched during this one.
  detail::SmallVector<size_t, 4> prefetched_operands;
};

}  // namespace stridewise::cpu
