// How the kernels of a tile keep the memory busy while they compute.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "prefetch.h"

namespace stridewise::cpu {

/// Each thread has one. Kernels get none if their data is in the cache anyway.
struct Traffic {
  /// Addresses that are needed soon, but that the current kernels do not touch.
  struct Range {
    uintptr_t begin;
    uintptr_t end;
  };

  /// Prefetches the next few lines of the ranges into the second cache. Kernels call it about every
  /// 50 cycles, since a longer burst would stall the core until most of its lines had arrived.
  [[gnu::always_inline]] void tick() {
    ++ticks;
    if (range_count == 0) return;
    Range& range = ranges[range_count - 1];
    uintptr_t next = range.begin;
    for (const uintptr_t end = next + bytes_per_tick; next < end; next += 128)
      prefetch_ahead<Cache::Second>(nullptr, 128, static_cast<intptr_t>(next));
    range.begin = next;
    if (next >= range.end) --range_count;
  }

  /// For the tensors that the kernels load and store.
  Prefetcher prefetcher = {};
  /// That for the kernel that is running, or none if it touches only buffers.
  Prefetcher kernel_prefetcher = {};
  /// Whether kernels also prefetch in short lines, and `add_along` at the ends of long ones.
  bool prefetches_short_lines = false;
  /// Whether a chain should write outputs past the cache.
  bool writes_past_cache = false;
  /// Whether a chain should take only a few vectors of each array at a time.
  bool avoids_bursts = false;
  /// How much a tick prefetches, and how many there have been since the ranges were set.
  size_t bytes_per_tick = 0;
  size_t ticks = 0;
  size_t range_count = 0;
  std::array<Range, 4> ranges = {};
};

}  // namespace stridewise::cpu
