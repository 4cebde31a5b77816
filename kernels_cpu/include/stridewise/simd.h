// The choice of instruction set for the CPU kernels, and what they are tuned to.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "stridewise/config.h"

namespace stridewise {

/// The targets that this build has and this CPU runs, best first: some of "avx512", "avx2" and
/// "baseline" (SSE4.2) on x86-64, and "neon" on Arm.
STRIDEWISE_API std::vector<std::string_view> simd_targets();

/// The target in use: the best one, unless the environment variable STRIDEWISE_SIMD names another.
STRIDEWISE_API std::string_view simd_target();

/// Switches every thread's later calls to one of `simd_targets()`.
STRIDEWISE_API void set_simd_target(std::string_view name);

/// What the kernels know of the CPU. It decides when they prefetch, write past the caches or take
/// narrower vectors.
struct Tuning {
  bool operator==(const Tuning&) const = default;

  /// The bytes of a core's first and second data caches, and of the last one, which cores share.
  int64_t first_cache = int64_t{32} << 10;
  int64_t second_cache = int64_t{1} << 20;
  int64_t last_cache = int64_t{32} << 20;
  /// Whether one core writes a large output sooner past the caches than through them.
  bool streaming_pays = true;
  /// Whether 512-bit instructions lower the clock, so that a loop which only waits for its data is
  /// faster without them.
  bool wide_vectors_lower_clock = false;
  /// Whether the hardware prefetches rows well by itself. Kernels then prefetch less, and take more
  /// rows at a time.
  bool prefetcher_follows_rows = false;
  /// How many bytes ahead a long loop prefetches: about what arrives during the memory's latency.
  int32_t prefetch_distance = 2048;
  /// Whether a burst of misses in the first cache stalls the core. Loops then take turns between
  /// their arrays more often, and most prefetch into the second cache or not at all.
  bool bursts_stall = false;
};

/// The tuning in use: this CPU's, unless it has been set.
STRIDEWISE_API Tuning tuning();

/// Applies to every thread's later calls. Those that are already prepared may keep the old one.
/// Each size must be from 1 to 2^40, and the distance from 1 to 2^20.
STRIDEWISE_API void set_tuning(const Tuning& tuning);

}  // namespace stridewise
