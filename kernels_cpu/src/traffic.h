// How the kernels of a tile keep the memory busy while they compute.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace stridewise::cpu {

/// The shortest prefetch distance, in bytes, that hides the memory's latency. The loops that get no
/// Traffic use it in place of the tuned one.
inline constexpr int32_t kPrefetchDistance = 2048;

/// Rows with at most this stride share cache lines and pages enough to be prefetched as one run.
inline constexpr int64_t kShortRowBytes = 512;

/// Prefetches `data + offset`. The address may be outside the array, where pointer arithmetic would
/// be undefined, so it is computed as an integer. A locality of 2 leaves it in the second cache.
template <int kLocality = 3>
[[gnu::always_inline]] inline void prefetch(const void* data, intptr_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(data) + offset), 0,
                     kLocality);
}

/// Each thread has one. Kernels get none if their data is in the cache anyway.
struct Traffic {
  /// Addresses that are needed soon, but that the current kernels do not touch.
  struct Range {
    uintptr_t begin;
    uintptr_t end;
    /// If there are gaps, `end` is that of the current row, and so many more rows follow.
    int64_t more_rows = 0;
    intptr_t gap = 0;
    intptr_t stride = 0;
  };

  /// Prefetches the next few lines of the ranges into the second cache. Kernels call it about every
  /// 50 cycles, since a longer burst would stall the core until most of its lines had arrived.
  [[gnu::always_inline]] void tick() {
    ++ticks;
    if (range_count == 0) return;
    Range& range = ranges[range_count - 1];
    uintptr_t next = range.begin;
    for (const uintptr_t end = next + bytes_per_tick; next < end; next += 128) {
      // NOLINTBEGIN(performance-no-int-to-ptr): the address may be outside any array.
      __builtin_prefetch(reinterpret_cast<const void*>(next), 0, 2);
      __builtin_prefetch(reinterpret_cast<const void*>(next + 64), 0, 2);
      // NOLINTEND(performance-no-int-to-ptr)
    }
    range.begin = next;
    if (next < range.end) return;
    range.begin = range.end + range.gap;
    range.end += range.stride;
    if (--range.more_rows < 0) --range_count;
  }

  /// How many bytes ahead of its loads and stores a kernel prefetches a tensor.
  intptr_t distance = 0;
  /// The same for the kernel that is running, or 0 if it touches only buffers.
  intptr_t kernel_distance = 0;
  /// Whether kernels also prefetch in short lines, and `add_along` at the ends of long ones.
  bool prefetches_short_lines = false;
  /// Whether a chain should write outputs past the cache.
  bool writes_past_cache = false;
  /// How much a tick prefetches, and how many there have been since the ranges were set.
  size_t bytes_per_tick = 0;
  size_t ticks = 0;
  size_t range_count = 0;
  std::array<Range, 4> ranges = {};
};

}  // namespace stridewise::cpu
