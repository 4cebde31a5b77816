// The thresholds and the ways of prefetching that follow from the CPU's Tuning.
#pragma once

#include <algorithm>

#include "prefetch.h"
#include "stridewise/simd.h"

namespace stridewise::cpu {

/// So much data may be in the caches beside the core. More is worth prefetching. With less, a cheap
/// kernel waits for the second cache whether it prefetches or not.
inline int64_t near_bytes() { return 3 * tuning().second_cache; }

/// So much stays in no cache from one call to the next. A server's last cache is shared by many
/// cores, so one core counts on only a part of it.
inline int64_t uncached_bytes() {
  constexpr int64_t kLargestShare = int64_t{32} << 20;
  return std::min(tuning().last_cache, kLargestShare) * 3 / 2;
}

/// Whether to write the outputs of a call that moves so many bytes past the caches.
inline bool streams_at(int64_t bytes) {
  return bytes >= uncached_bytes() && tuning().streaming_pays;
}

/// A prefetcher into the cache that suits this CPU.
inline Prefetcher prefetcher_at(intptr_t distance) {
  return {distance, tuning().bursts_stall ? Cache::Second : Cache::First};
}

inline Prefetcher usual_prefetcher() { return prefetcher_at(tuning().prefetch_distance); }

/// Whether the CPU takes a burst of prefetches for a whole page without stalling, as Zen 5 does.
inline bool prefetches_far_ahead() {
  return !tuning().bursts_stall && tuning().prefetch_distance >= 2 * kPrefetchDistance;
}

/// Long distances in many arrays at once crowd the first cache. So with four arrays or more, the
/// distances add up to twice the given one.
inline Prefetcher shared_among(int64_t arrays, Prefetcher prefetcher) {
  constexpr intptr_t kShortest = kPrefetchDistance / 2;
  if (arrays >= 4 && prefetches_far_ahead())
    prefetcher.distance = std::max<intptr_t>((2 * prefetcher.distance / arrays) & -64, kShortest);
  return prefetcher;
}

/// For a loop that loads continuously and in address order. Where bursts stall, the hardware
/// prefetcher serves such a loop best on its own.
inline Prefetcher prefetcher_of_steady_loop() {
  return prefetcher_at(tuning().bursts_stall ? 0 : tuning().prefetch_distance);
}

/// The most bytes that one `Traffic::tick` prefetches. Where steady loops do not prefetch, the
/// ticks must bring a whole block of rows by themselves, even if its phases are cheap and tick
/// seldom.
inline size_t longest_tick() { return prefetcher_of_steady_loop() ? 512 : 2048; }

/// A walk that reads `run` bytes, and then jumps to `stride` bytes after their start.
struct Jumps {
  /// Whether prefetching straight ahead would mostly bring what the walk leaves out.
  bool mislead_prefetching() const {
    constexpr int64_t kLongRun = 32 << 10;
    return run > 0 && run < kLongRun && stride > run + 64;
  }

  /// The usual prefetch distance, counted along the walk and rounded up to whole strides.
  intptr_t distance() const { return ((tuning().prefetch_distance - 1) / run + 1) * stride; }

  int64_t run = 0;
  int64_t stride = 0;
};

/// The walk down a strip of a wider matrix. Chains take four of its lines at a time.
inline Jumps jumps_down_strip(int64_t line_bytes, int64_t stride) {
  return {4 * line_bytes, 4 * stride};
}

}  // namespace stridewise::cpu
