// Software prefetching: asking for cache lines before they are loaded or stored.
#pragma once

#include <cstdint>

namespace stridewise::cpu {

/// The shortest prefetch distance, in bytes, that hides the memory's latency. The loops that get no
/// Prefetcher use it in place of the tuned one.
inline constexpr int32_t kPrefetchDistance = 2048;

/// Rows with at most this stride share cache lines and pages enough to be prefetched as one run.
inline constexpr int64_t kShortRowBytes = 512;

/// Whether rows with this stride all compete for a few sets of the first cache, which then holds
/// only a few of them.
constexpr bool aliases_in_cache(int64_t stride) { return stride != 0 && stride % 1024 == 0; }

/// Where a prefetch brings its line. The second cache can wait for more lines at a time.
enum class Cache : uint8_t { First, Second };

/// Prefetches `data + offset`. The address may be outside the array, where pointer arithmetic would
/// be undefined, so it is computed as an integer. GCC drops a call of a function that only
/// prefetches, so all such functions are inlined.
template <Cache kInto>
[[gnu::always_inline]] inline void prefetch(const void* data, intptr_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(data) + offset), 0,
                     kInto == Cache::First ? 3 : 2);
}

/// Prefetches `bytes` bytes starting at `data + distance`.
template <Cache kInto>
[[gnu::always_inline]] inline void prefetch_ahead(const void* data, intptr_t bytes,
                                                  intptr_t distance = kPrefetchDistance) {
#pragma GCC unroll 8
  for (intptr_t line = 0; line < bytes; line += 64) prefetch<kInto>(data, distance + line);
}

/// How a loop that runs forwards prefetches its arrays.
struct Prefetcher {
  explicit operator bool() const { return distance != 0; }

  /// The loop calls it as it takes `count` elements from each of the arrays.
  template <class... T>
  [[gnu::always_inline]] void step(int64_t count, const T*... arrays) const {
    if (distance == 0) return;
    if (cache == Cache::First) {
      (prefetch_ahead<Cache::First>(arrays, count * sizeof(T), distance), ...);
    } else {
      (prefetch_ahead<Cache::Second>(arrays, count * sizeof(T), distance), ...);
    }
  }

  /// A step in each of kLines lines that are `stride` bytes apart. The distance must not be 0.
  template <int kLines, class T>
  [[gnu::always_inline]] void step_in_lines(int64_t count, const T* first, int64_t stride) const {
    const auto bytes = static_cast<intptr_t>(count * sizeof(T));
    if (cache == Cache::First) {
#pragma GCC unroll 4
      for (int i = 0; i < kLines; ++i)
        prefetch_ahead<Cache::First>(first, bytes, distance + i * stride);
    } else {
#pragma GCC unroll 4
      for (int i = 0; i < kLines; ++i)
        prefetch_ahead<Cache::Second>(first, bytes, distance + i * stride);
    }
  }

  /// In bytes, or 0 for a loop that does not prefetch.
  intptr_t distance = 0;
  Cache cache = Cache::First;
};

}  // namespace stridewise::cpu
