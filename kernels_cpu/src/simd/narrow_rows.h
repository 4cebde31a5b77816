// Moves rows that are so narrow that a vector holds several, such as the first three of an image's
// four channels, or its colours in reverse. One shuffle then moves all of those
// rows, and its indices are the same for each step.
#pragma once

#include <cstring>

#include "../target.h"
#include "highway.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// The bytes from a row's lowest address to past its highest.
HWY_INLINE int64_t span_of(const Grid& grid, int64_t itemsize, int64_t columns) {
  return std::abs(grid.column_stride) * (columns - 1) + itemsize;
}

/// Moves the first rows of a grid, and returns how many. It leaves the last few, or all if a vector
/// of D has room for too few. An element is one or more of D's lanes.
template <class D, class Lane = TFromD<D>>
HWY_NOINLINE int64_t shuffle_rows(const Grid& to, const Grid& from, int64_t itemsize,
                                  int64_t columns, int64_t rows, intptr_t prefetch_distance) {
  const D d;
  constexpr int64_t kLane = sizeof(Lane);
  constexpr int64_t kVector = sizeof(Vec<D>);
  constexpr int64_t kFewestSteps = 16;
  const int64_t to_span = span_of(to, itemsize, columns);
  const int64_t from_span = span_of(from, itemsize, columns);
  // A plain store may write past its rows, since the next one overwrites that. Gaps need a mask.
  const bool is_dense = to_span == columns * itemsize && to.row_stride == to_span;
  if (to.column_stride <= 0 || to.row_stride < to_span || from.row_stride < 0 ||
      to_span > kVector || from_span > kVector || (!is_dense && HWY_TARGET != HWY_AVX3))
    return 0;
  int64_t rows_per_step = (kVector - to_span) / to.row_stride + 1;
  if (from.row_stride != 0)
    rows_per_step = std::min(rows_per_step, (kVector - from_span) / from.row_stride + 1);
  // A step costs as much as two rows that need no shuffle, or three single elements.
  const bool is_contiguous = to.column_stride == itemsize && from.column_stride == itemsize;
  const bool pays = is_contiguous ? rows_per_step > 2 : rows_per_step * columns > 3;
  if (!pays || rows < kFewestSteps * rows_per_step) return 0;

  const int64_t lowest = std::min<int64_t>(from.column_stride * (columns - 1), 0);
  HWY_ALIGN_MAX Lane places[kVector / kLane];
  constexpr Lane kGap = 0x80;
  Store(Set(d, kGap), d, places);
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t byte = 0; byte < itemsize; byte += kLane) {
      Lane* const first = places + (column * to.column_stride + byte) / kLane;
      const int64_t place = (column * from.column_stride + byte - lowest) / kLane;
      for (int64_t row = 0; row < rows_per_step; ++row)
        first[row * (to.row_stride / kLane)] =
            static_cast<Lane>(place + row * (from.row_stride / kLane));
    }
  }
  const Vec<D> indices = And(Load(d, places), Set(d, kGap - 1));
  const Mask<D> is_element = Ne(Load(d, places), Set(d, kGap));

  const int64_t to_step = rows_per_step * to.row_stride;
  const int64_t from_step = rows_per_step * from.row_stride;
  const int64_t steps = ((rows - 1) * to.row_stride + to_span - kVector) / to_step + 1;
  std::byte* target = to.data;
  const std::byte* source = from.data + lowest;
  int64_t bytes_left = (rows - 1) * from.row_stride + from_span;
  std::byte padded[2 * kVector] = {};
  for (int64_t step = 0; step < steps; ++step) {
    if (HWY_UNLIKELY(bytes_left < kVector)) {
      // A load must not pass the end of the source.
      source = static_cast<const std::byte*>(std::memcpy(padded, source, bytes_left));
      bytes_left = INT64_MAX;
    }
    prefetch<Cache::Second>(source, prefetch_distance);
    Vec<D> moved = LoadU(d, reinterpret_cast<const Lane*>(source));
    if constexpr (kLane == 1) {
      moved = TableLookupBytes(moved, indices);
    } else {
      moved = TableLookupLanes(moved, IndicesFromVec(d, indices));
    }
    if (HWY_TARGET == HWY_AVX3 && !is_dense) {
      BlendedStore(moved, is_element, d, reinterpret_cast<Lane*>(target));
    } else {
      StoreU(moved, d, reinterpret_cast<Lane*>(target));
    }
    target += to_step;
    source += from_step;
    bytes_left -= from_step;
  }
  return steps * rows_per_step;
}

/// Shuffles of bytes work only within 16 of them, so wider elements go by words.
template <size_t kSize>
using NarrowRowsTag = std::conditional_t<(kSize < 4) || HWY_MAX_BYTES == 16, FixedTag<uint8_t, 16>,
                                         ScalableTag<uint32_t>>;

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
