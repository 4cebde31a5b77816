// How the tiles of an elementwise call meet the memory: whether their results are written past the
// caches, and how their kernels prefetch.
#pragma once

#include "tiling.h"

namespace stridewise::cpu {

/// Sets `streams` and `chains_stream`. The tiling needs only its `bytes` and `only_moves` so far.
void choose_streaming(const Plan& plan, const Program& program, bool transposes,
                      bool has_aligned_outputs, Tiling& tiling);

/// For a call whose data is beyond the caches beside the core.
Prefetcher prefetcher_of(const Program& program, const Plan& plan, const Tiling& tiling);

}  // namespace stridewise::cpu
