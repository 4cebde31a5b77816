// Transposes a grid whose source is contiguous along the rows, and whose destination along the
// columns.
//
// A square is as many columns and rows as a cache line has elements. It touches each of its lines
// once, so a stride that maps them all to one set of the cache does no harm. The squares are walked
// in patches, and each patch prefetches the next.
#pragma once

#include "highway.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class T>
HWY_INLINE T* element(Grid grid, int64_t column, int64_t row) {
  return reinterpret_cast<T*>(grid.at(column, row).data);
}

/// Most shuffles stay within a block of 16 bytes.
template <class T>
inline constexpr int64_t kPerBlock = 16 / sizeof(T);
template <class T>
inline constexpr int64_t kPerCacheLine = 64 / sizeof(T);

/// Transposes the first blocks of all vectors with each other, and likewise the other blocks, by
/// rounds of perfect shuffles. Stores the vectors in consecutive rows.
template <class V, class T = TFromV<V>>
HWY_INLINE void store_transposed(V (&v)[kPerBlock<T>], Grid to, bool streams) {
  const DFromV<V> d;
  constexpr int64_t kSide = kPerBlock<T>;
#pragma GCC unroll 4
  for (int64_t round = 1; round < kSide; round *= 2) {
    V shuffled[kSide];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSide / 2; ++i) {
      shuffled[2 * i] = InterleaveLower(d, v[i], v[i + kSide / 2]);
      shuffled[2 * i + 1] = InterleaveUpper(d, v[i], v[i + kSide / 2]);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i) v[i] = shuffled[i];
  }
  if (streams) {
    const Repartition<uint32_t, decltype(d)> words;
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i)
      Stream(BitCast(words, v[i]), words, element<uint32_t>(to, 0, i));
  } else {
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i) StoreU(v[i], d, element<T>(to, 0, i));
  }
}

/// Loads each block of a vector from a different source column.
template <class D, class T = TFromD<D>>
HWY_INLINE Vec<D> load_blocks(D d, Grid from, int64_t column) {
  if constexpr (MaxLanes(D()) == kPerBlock<T>) {
    return LoadU(d, element<T>(from, column, 0));
  } else {
    const hwy::HWY_NAMESPACE::Half<D> half;
    const auto lanes = static_cast<int64_t>(Lanes(half));
    return Combine(d, load_blocks(half, from, column + lanes), load_blocks(half, from, column));
  }
}

/// Transposes a vector of columns by a block of rows.
template <class D, class T = TFromD<D>>
HWY_INLINE void transpose_strip(D d, Grid to, Grid from, bool streams) {
  Vec<D> v[kPerBlock<T>];
#pragma GCC unroll 16
  for (int64_t i = 0; i < kPerBlock<T>; ++i) v[i] = load_blocks(d, from, i);
  store_transposed(v, to, streams);
}

template <class T>
HWY_INLINE void transpose_square(Grid to, Grid from, bool streams) {
  const ScalableTag<T> d;
  constexpr int64_t kSide = kPerBlock<T>;
#if HWY_TARGET == HWY_AVX3
  // Narrow elements have too many vectors for the registers, so unrolling would gain nothing.
  Vec<decltype(d)> strips[4][kSide];
  const auto load_four = [&](int64_t i) HWY_ATTR {
    const auto at = [=](int64_t block)
                        HWY_ATTR { return LoadU(d, element<T>(from, block * kSide + i, 0)); };
    const auto [first, second, third, fourth] = transposed_blocks(at(0), at(1), at(2), at(3));
    strips[0][i] = first;
    strips[1][i] = second;
    strips[2][i] = third;
    strips[3][i] = fourth;
  };
  repeat<kSide, (sizeof(T) >= 4)>(load_four);
  repeat<4, (sizeof(T) >= 4)>([&](int64_t strip) HWY_ATTR {
    store_transposed(strips[strip], to.at(0, strip * kSide), streams);
  });
#else
  for (int64_t row = 0; row < kPerCacheLine<T>; row += kSide) {
    for (int64_t column = 0; column < kPerCacheLine<T>; column += HWY_LANES(T))
      transpose_strip(d, to.at(column, row), from.at(column, row), streams);
  }
#endif
}

/// Brings `count` elements into the second cache. They may be outside any array.
template <class T>
HWY_INLINE void prefetch_run(const std::byte* origin, intptr_t offset, int64_t count) {
  for (int64_t i = 0; i < count; i += kPerCacheLine<T>)
    prefetch<Cache::Second>(origin, offset + i * sizeof(T));
}

/// For a grid of at least one square. The last squares overlap the others.
template <class T>
HWY_INLINE void transpose_squares(Grid to, Grid from, int64_t columns, int64_t rows,
                                  MoveHints hints) {
  constexpr int64_t kSide = kPerCacheLine<T>;
  constexpr int64_t kPatchColumns = std::max<int64_t>(64, 2 * kSide);
  constexpr int64_t kPatchRows = (64 << 10) / sizeof(T) / kPatchColumns;
  // A strip of bytes leaves more lines unfinished than a CPU has buffers to combine writes in.
  const bool streams =
      hints.stores == Stores::Streamed && (sizeof(T) > 1 || HWY_MAX_BYTES == 64) &&
      (reinterpret_cast<uintptr_t>(to.data) | to.row_stride | columns * sizeof(T)) % 64 == 0;
  for (int64_t top = 0; top < rows; top += kPatchRows) {
    const int64_t height = std::min(kPatchRows, rows - top);
    for (int64_t left = 0; left < columns; left += kPatchColumns) {
      const int64_t right = std::min(left + kPatchColumns, columns);
      // The offset of the next patch's first source column that is not prefetched yet.
      intptr_t ahead = right < columns       ? right * from.column_stride + top * from.row_stride
                       : top + height < rows ? (top + height) * from.row_stride
                                             : hints.to_next;
      // Each square prefetches as many elements as it moves.
      int64_t owed = 0;
      for (int64_t row = top; row < top + height; row += kSide) {
        for (int64_t column = left; column < right; column += kSide) {
          for (owed += hints.to_next != 0 ? kSide * kSide : 0; owed >= height; owed -= height)
            prefetch_run<T>(from.data, std::exchange(ahead, ahead + from.column_stride), height);
          const int64_t x = std::min(column, columns - kSide);
          const int64_t y = std::min(row, rows - kSide);
          for (int64_t i = 0; i < kSide && hints.stores != Stores::Plain && !streams; ++i)
            prefetch<Cache::Second>(to.at(x, y + i).data, kPatchColumns * sizeof(T));
          transpose_square<T>(to.at(x, y), from.at(x, y), streams);
        }
      }
    }
  }
}

/// For a grid that is too narrow or too low for a square. It goes along the long side, in stretches
/// that stay in the first cache. Returns false if not even a strip of `d` fits.
template <class D, class T = TFromD<D>>
HWY_INLINE bool transpose_strips(D d, Grid to, Grid from, int64_t columns, int64_t rows) {
  constexpr auto kWidth = static_cast<int64_t>(MaxLanes(D()));
  constexpr int64_t kStretch = 128;
  if (columns < kWidth || rows < kPerBlock<T>) return false;
  struct Side {
    int64_t last;
    int64_t step;
    int64_t to_stride;
    int64_t from_stride;
  };
  Side along = {columns - kWidth, kWidth, to.column_stride, from.column_stride};
  Side across = {rows - kPerBlock<T>, kPerBlock<T>, to.row_stride, from.row_stride};
  if (rows > columns) std::swap(along, across);
  for (int64_t begin = 0; begin < along.last + along.step; begin += kStretch) {
    const int64_t end = std::min(begin + kStretch, along.last + along.step);
    for (int64_t j = 0; j < across.last + across.step; j += across.step) {
      std::byte* const target = to.data + std::min(j, across.last) * across.to_stride;
      std::byte* const source = from.data + std::min(j, across.last) * across.from_stride;
      for (int64_t i = begin; i < end; i += along.step) {
        const int64_t at = std::min(i, along.last);
        transpose_strip(d, {target + at * along.to_stride, to.column_stride, to.row_stride},
                        {source + at * along.from_stride, from.column_stride, from.row_stride},
                        false);
      }
    }
  }
  return true;
}

/// Returns false if the grid is too narrow or too low for vectors.
template <class T>
[[gnu::flatten]] HWY_NOINLINE bool transpose(Grid to, Grid from, int64_t columns, int64_t rows,
                                             MoveHints hints) {
  // Stating the known strides lets the compiler use them.
  to.column_stride = from.row_stride = sizeof(T);
  if (columns >= kPerCacheLine<T> && rows >= kPerCacheLine<T>) {
    transpose_squares<T>(to, from, columns, rows, hints);
    return true;
  }
  return (HWY_MAX_BYTES == 64 && sizeof(T) >= 4 &&
          transpose_strips(ScalableTag<T>(), to, from, columns, rows)) ||
         (HWY_MAX_BYTES > 16 &&
          transpose_strips(CappedTag<T, 2 * kPerBlock<T>>(), to, from, columns, rows)) ||
         transpose_strips(FixedTag<T, kPerBlock<T>>(), to, from, columns, rows);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
