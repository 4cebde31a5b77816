// Copies between strided memory and tiles, with vector code for the common layouts.
#include "../target.h"
#include "narrow_rows.h"
#include "transposes.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {
namespace {

template <size_t kSize>
HWY_INLINE void move_row_by_row(Grid to, Grid from, int64_t columns, int64_t rows) {
  for (int64_t row = 0; row < rows; ++row) {
    std::byte* target = to.at(0, row).data;
    const std::byte* source = from.at(0, row).data;
#pragma GCC unroll 4
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(target + column * to.column_stride, source + column * from.column_stride, kSize);
    }
  }
}

/// Any layout, an element at a time. It goes down the columns if they are few, or if their stride
/// aliases in the cache, in bands that stay in the first cache. So does a transposition, in bands
/// that use whole cache lines.
template <size_t kSize>
HWY_NOINLINE void move_elements(const Grid& to, const Grid& from, int64_t columns, int64_t rows) {
  const bool rows_alias = aliases_in_cache(to.row_stride) || aliases_in_cache(from.row_stride);
  const bool columns_alias =
      aliases_in_cache(to.column_stride) || aliases_in_cache(from.column_stride);
  const bool is_narrow = columns < 8 && columns < rows;
  const bool transposes =
      kSize == 16 && rows >= 8 && (from.row_stride == kSize || to.row_stride == kSize);
  const bool avoids_aliasing = columns_alias && !rows_alias && rows >= 4;
  if (!is_narrow && !transposes && !avoids_aliasing)
    return move_row_by_row<kSize>(to, from, columns, rows);
  const int64_t band = rows_alias || (transposes && !is_narrow) ? 8 : 64;
  for (int64_t row = 0; row < rows; row += band)
    move_row_by_row<kSize>(to.at(0, row).transposed(), from.at(0, row).transposed(),
                           std::min(band, rows - row), columns);
}

/// Copies each contiguous row of kPiece to 2 * kPiece bytes as its first and its last piece, which
/// may overlap.
template <size_t kPiece>
HWY_NOINLINE void move_in_pieces(const Grid to, const Grid from, int64_t bytes, int64_t rows) {
  const int64_t last = bytes - int64_t{kPiece};
#pragma GCC unroll 4
  for (int64_t row = 0; row < rows; ++row) {
    std::memcpy(to.at(0, row).data, from.at(0, row).data, kPiece);
    if (last != 0) std::memcpy(to.at(0, row).data + last, from.at(0, row).data + last, kPiece);
  }
}

/// A small tile prefetches all of the next, which then arrives while this one is computed.
HWY_INLINE intptr_t distance_to_prefetch(MoveHints hints) {
  constexpr intptr_t kLargeTile = 32 << 10;
  return hints.to_next > kPrefetchDistance && hints.to_next <= kLargeTile ? hints.to_next
                                                                          : kPrefetchDistance;
}

/// Calls `Pattern::move` for each vector along `length`. The last vector overlaps the previous one.
/// Uses narrower vectors for a short length, and returns false if it is under 16 bytes.
template <class Pattern, class T, size_t kLanes = HWY_LANES(T)>
HWY_INLINE bool sweep(Grid to, Grid from, int64_t length, int64_t repeats, Pattern pattern = {}) {
  constexpr auto kStep = static_cast<int64_t>(kLanes);
  if (length < kStep) {
    if constexpr (kLanes * sizeof(T) > 16)
      return sweep<Pattern, T, kLanes / 2>(to, from, length, repeats, pattern);
    return false;
  }
  const FixedTag<T, kLanes> d;
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    for (int64_t i = 0; i < length - kStep; i += kStep) pattern.move(d, to, from, i, repeat);
    pattern.move(d, to, from, length - kStep, repeat);
  }
  return true;
}

struct Contiguous {
  template <class D, class T = TFromD<D>>
  static HWY_INLINE void move(D d, Grid to, Grid from, int64_t column, int64_t row) {
    StoreU(LoadU(d, element<T>(from, 0, row) + column), d, element<T>(to, 0, row) + column);
  }
};

template <class D, class T = TFromD<D>>
HWY_INLINE Vec<D> splat(D d, const T* from) {
  T value;
  std::memcpy(&value, static_cast<const void*>(from), sizeof value);
  return Set(d, value);
}

struct Repeated {
  template <class D, class T = TFromD<D>>
  static HWY_INLINE void move(D d, Grid to, Grid from, int64_t column, int64_t row) {
    StoreU(splat(d, element<T>(from, 0, row)), d, element<T>(to, 0, row) + column);
  }
};

struct Reversed {
  template <class D, class T = TFromD<D>>
  static HWY_INLINE void move(D d, Grid to, Grid from, int64_t column, int64_t row) {
    const Vec<D> v = LoadU(d, element<T>(from, 0, row) - column - (Lanes(d) - 1));
    if constexpr (sizeof(T) == 1) {
      const Repartition<uint16_t, D> pairs;
      const auto swapped = Reverse(pairs, BitCast(pairs, v));
      StoreU(BitCast(d, Or(ShiftLeft<8>(swapped), ShiftRight<8>(swapped))), d,
             element<T>(to, 0, row) + column);
    } else {
      StoreU(Reverse(d, v), d, element<T>(to, 0, row) + column);
    }
  }
};

/// Reads groups of kWays elements, and writes the first kKept of each to a row of their own.
template <int64_t kWays, int64_t kKept>
struct Deinterleaved {
  template <class D, class T = TFromD<D>>
  HWY_INLINE void move(D d, Grid to, Grid from, int64_t column, int64_t row) const {
    const T* source = element<T>(from, 0, row) + column * kWays;
    prefetch_ahead<Cache::Second>(source, kWays * sizeof(Vec<D>), prefetch_distance);
    Vec<D> v[kWays];
    if constexpr (kWays == 2) LoadInterleaved2(d, source, v[0], v[1]);
    if constexpr (kWays == 3) LoadInterleaved3(d, source, v[0], v[1], v[2]);
    if constexpr (kWays == 4) LoadInterleaved4(d, source, v[0], v[1], v[2], v[3]);
#pragma GCC unroll 4
    for (int64_t i = 0; i < kKept; ++i) StoreU(v[i], d, element<T>(to, 0, row + i) + column);
  }

  intptr_t prefetch_distance = kPrefetchDistance;
};

/// Interleaves kWays contiguous source columns into densely packed rows.
template <int64_t kWays>
struct Interleaved {
  template <class D, class T = TFromD<D>>
  static HWY_INLINE void move(D d, Grid to, Grid from, int64_t row, int64_t /*repeat*/) {
    T* target = element<T>(to, 0, 0) + row * kWays;
    Vec<D> v[kWays];
#pragma GCC unroll 4
    for (int64_t i = 0; i < kWays; ++i) {
      prefetch<Cache::Second>(element<T>(from, i, 0) + row, kPrefetchDistance);
      v[i] = LoadU(d, element<T>(from, i, 0) + row);
    }
    if constexpr (kWays == 2) StoreInterleaved2(v[0], v[1], d, target);
    if constexpr (kWays == 3) StoreInterleaved3(v[0], v[1], v[2], d, target);
    if constexpr (kWays == 4) StoreInterleaved4(v[0], v[1], v[2], v[3], d, target);
  }
};

/// Writes every second element, and does not touch those between. It needs masked stores.
struct Spaced {
  template <class D, class T = TFromD<D>>
  static HWY_INLINE void move(D d, Grid to, Grid from, int64_t column, int64_t row) {
    const Rebind<hwy::MakeWide<T>, D> wide;
    const Repartition<T, decltype(wide)> twice;
    const auto widened = PromoteTo(wide, LoadU(d, element<T>(from, 0, row) + column));
    BlendedStore(BitCast(twice, widened), Eq(And(Iota(twice, 0), Set(twice, 1)), Zero(twice)),
                 twice, element<T>(to, 0, row) + 2 * column);
  }
};

/// Handles interleaving and deinterleaving of kWays channels, and reading every kWays-th element.
/// Returns false for other layouts.
template <class T, int64_t kWays>
HWY_INLINE bool move_groups(Grid to, Grid from, int64_t columns, int64_t rows, MoveHints hints) {
  constexpr int64_t kSize = sizeof(T);
  if (columns == kWays && to.row_stride == kWays * kSize && from.row_stride == kSize) {
    return sweep<Interleaved<kWays>, T>(to, from, rows, 1);
  }
  if (from.column_stride != kWays * kSize) return false;
  if (rows == kWays && from.row_stride == kSize) {
    return sweep<Deinterleaved<kWays, kWays>, T>(to, from, columns, 1);
  }
  // Copy the last column separately: a vector load would read past it, possibly out of bounds.
  if (!sweep<Deinterleaved<kWays, 1>, T>(to, from, columns - 1, rows,
                                         {distance_to_prefetch(hints)}))
    return false;
  move_elements<kSize>(to.at(columns - 1, 0), from.at(columns - 1, 0), 1, rows);
  return true;
}

/// Returns false for a layout that has no vector code.
template <class T>
HWY_INLINE bool move_vectors(Grid to, Grid from, int64_t columns, int64_t rows, MoveHints hints) {
  constexpr int64_t kSize = sizeof(T);
  if ((to.column_stride != kSize || columns == 1) && to.row_stride == kSize && rows > 1) {
    to = to.transposed();
    from = from.transposed();
    std::swap(columns, rows);
  }
  if constexpr (HWY_TARGET == HWY_AVX3 && kSize <= 4) {
    if (to.column_stride == 2 * kSize && from.column_stride == kSize)
      return sweep<Spaced, T, HWY_LANES(T) / 2>(to, from, columns, rows);
  }
  if (to.column_stride != kSize) return false;
  if (from.column_stride == 0 && from.row_stride == 0 && to.row_stride == columns * kSize) {
    columns *= std::exchange(rows, 1);
  }
  if (from.column_stride == kSize) return sweep<Contiguous, T>(to, from, columns, rows);
  if (from.column_stride == -kSize) return sweep<Reversed, T>(to, from, columns, rows);
  if (from.column_stride == 0 && columns > 4) return sweep<Repeated, T>(to, from, columns, rows);
  // A quarter turn of an image is a transposition whose rows are taken from the last to the first.
  if (from.row_stride == -kSize) {
    to = {to.at(0, rows - 1).data, kSize, -to.row_stride};
    from = {from.at(0, rows - 1).data, from.column_stride, kSize};
  }
  return move_groups<T, 2>(to, from, columns, rows, hints) ||
         move_groups<T, 3>(to, from, columns, rows, hints) ||
         move_groups<T, 4>(to, from, columns, rows, hints) ||
         (from.row_stride == kSize && transpose<T>(to, from, columns, rows, hints));
}

template <size_t kSize>
void spread(std::byte* to, const std::byte* element, int64_t bytes) {
  using T = hwy::UnsignedFromSize<HWY_MIN(kSize, 8)>;
  const ScalableTag<T> d;
  const auto* from = reinterpret_cast<const T*>(element);
  const auto copies =
      kSize <= 8 ? splat(d, from) : OddEven(splat(d, from + (kSize > 8 ? 1 : 0)), splat(d, from));
  for (int64_t line = 0; line < bytes; line += 64) {
#pragma GCC unroll 4
    for (int64_t at = line; at < line + 64; at += HWY_MAX_BYTES)
      StoreU(copies, d, reinterpret_cast<T*>(to + at));
  }
}

/// Writes whole cache lines with non-temporal stores, and the row's ends with ordinary ones.
void stream_row(std::byte* to, const std::byte* from, size_t bytes) {
  constexpr size_t kLine = 64;
  const ScalableTag<uint32_t> d;
  size_t done = std::min(-reinterpret_cast<uintptr_t>(to) % kLine, bytes);
  if (done != 0) std::memcpy(to, from, done);
  for (; done + kLine <= bytes; done += kLine) {
    for (size_t at = done; at < done + kLine; at += HWY_MAX_BYTES) {
      Stream(BitCast(d, LoadU(ScalableTag<uint8_t>(), reinterpret_cast<const uint8_t*>(from + at))),
             d, reinterpret_cast<uint32_t*>(to + at));
    }
  }
  if (done != bytes) std::memcpy(to + done, from + done, bytes - done);
}

template <int64_t kSize>
HWY_NOINLINE void stream(const Grid& to, const Grid& from, int64_t columns, int64_t rows) {
  if (to.row_stride == columns * kSize && from.row_stride == to.row_stride)
    columns *= std::exchange(rows, 1);
  for (int64_t row = 0; row < rows; ++row)
    stream_row(to.at(0, row).data, from.at(0, row).data, static_cast<size_t>(columns * kSize));
}

/// Gives long rows to memcpy or memset, and returns whether it did. Those are slow to start, but
/// can write whole cache lines without reading them first.
template <size_t kSize>
HWY_INLINE bool move_long_rows(const Grid& to, const Grid& from, int64_t columns, int64_t rows) {
  constexpr int64_t kLongRow = 4096;
  // glibc's memcpy spares the reading only above this length.
  constexpr int64_t kLongAlignedBytes = 2112;
  const bool rows_are_aligned =
      (reinterpret_cast<uintptr_t>(to.data) | static_cast<uintptr_t>(to.row_stride)) % kAlignment ==
      0;
  if (to.column_stride != kSize ||
      columns < (rows_are_aligned ? kLongAlignedBytes / int64_t{kSize} + 1 : kLongRow))
    return false;
  const size_t bytes = columns * kSize;
  if (from.column_stride == kSize) {
    for (int64_t row = 0; row < rows; ++row)
      std::memcpy(to.at(0, row).data, from.at(0, row).data, bytes);
    return true;
  }
  // memset takes one element whose bytes are all equal.
  if (from.column_stride != 0 || from.row_stride != 0 ||
      std::memcmp(from.data, from.data + 1, kSize - 1) != 0)
    return false;
  for (int64_t row = 0; row < rows; ++row)
    std::memset(to.at(0, row).data, static_cast<int>(*from.data), bytes);
  return true;
}

/// Rows of up to 32 bytes that are contiguous on both sides.
HWY_INLINE void move_short_rows(const Grid& to, const Grid& from, int64_t bytes, int64_t rows) {
  static constexpr std::array kByPiece = {move_in_pieces<2>, move_in_pieces<4>, move_in_pieces<8>,
                                          move_in_pieces<16>, move_in_pieces<16>};
  kByPiece[std::bit_width(static_cast<uint64_t>(bytes)) - 2](to, from, bytes, rows);
}

/// Moves narrow rows with shuffles where that pays, and returns whether it did.
template <size_t kSize>
HWY_INLINE bool move_narrow_rows(const Grid& to, const Grid& from, int64_t columns, int64_t rows,
                                 MoveHints hints) {
  constexpr int64_t kFewestElements = 512;
  if (columns == 1 || columns * int64_t{kSize} > HWY_MAX_BYTES || columns * rows < kFewestElements)
    return false;
  const int64_t done = shuffle_rows<NarrowRowsTag<kSize>>(to, from, kSize, columns, rows,
                                                          distance_to_prefetch(hints));
  if (done != 0) move_elements<kSize>(to.at(0, done), from.at(0, done), columns, rows - done);
  return done != 0;
}

/// Transposes a long grid of narrow elements whose short side does not fill a block of 16 bytes.
/// That side is padded to a block in two buffers. Returns false for any other grid.
template <class T>
HWY_NOINLINE bool transpose_padded(const Grid& to, const Grid& from, int64_t columns,
                                   int64_t rows) {
  constexpr int64_t kSize = sizeof(T);
  constexpr int64_t kSide = kPerBlock<T>;
  constexpr int64_t kStretch = 256;
  constexpr int64_t kLeastLength = 64;
  const auto [width, length] = std::pair(std::min(columns, rows), std::max(columns, rows));
  if (to.column_stride != kSize || from.row_stride != kSize || width < 4 || width >= kSide ||
      length < kLeastLength)
    return false;
  HWY_ALIGN_MAX std::byte run_memory[kSide * kStretch * kSize];
  HWY_ALIGN_MAX std::byte block_memory[kStretch * kSide * kSize];
  // A stretch as a few long runs, and transposed, as many blocks.
  const Grid runs = {run_memory, kSize, kStretch * kSize};
  const Grid blocks = {block_memory, kSize, kSide * kSize};
  for (int64_t done = 0; done < length; done += kStretch) {
    // The last stretch may overlap the one before, so that it is long enough for vectors.
    const int64_t first = std::min(done, length - kLeastLength);
    const int64_t count = std::min(kStretch, length - first);
    if (columns < rows) {
      sweep<Contiguous, T>(runs, from.at(0, first).transposed(), count, width);
      transpose<T>(blocks, runs.transposed(), kSide, count, {});
      move_short_rows(to.at(0, first), blocks, width * kSize, count);
    } else {
      move_short_rows(blocks, from.at(first, 0).transposed(), width * kSize, count);
      transpose<T>(runs, blocks.transposed(), count, kSide, {});
      sweep<Contiguous, T>(to.at(first, 0), runs, count, width);
    }
  }
  return true;
}

/// `move_vectors` for complex128, which fits no lane.
HWY_INLINE bool move_pairs(const Grid& to, const Grid& from, int64_t columns, int64_t rows) {
  constexpr int64_t kSize = 16;
  constexpr int64_t kLine = 64 / kSize;
  if (to.column_stride != kSize) return false;
  if (from.column_stride == kSize) return sweep<Contiguous, uint64_t>(to, from, 2 * columns, rows);
  if (from.column_stride != 0 || columns < kLine) return false;
  for (int64_t row = 0; row < rows; ++row) {
    spread<kSize>(to.at(0, row).data, from.at(0, row).data, (columns & -kLine) * kSize);
    spread<kSize>(to.at(columns - kLine, row).data, from.at(0, row).data, 64);
  }
  return true;
}

/// Whether the destination is a dense tile that takes many copies of one short row.
template <int64_t kSize>
HWY_INLINE bool repeats_short_row(const Grid& to, const Grid& from, int64_t columns, int64_t rows) {
  constexpr int64_t kFewestRows = 64;
  constexpr int64_t kMostBytes = 64 << 10;
  const int64_t bytes = columns * kSize;
  return from.row_stride == 0 && from.column_stride != 0 && to.column_stride == kSize &&
         to.row_stride == bytes && bytes < 64 && rows >= kFewestRows && rows * bytes <= kMostBytes;
}

template <size_t kSize>
void move(const Grid& to, const Grid& from, int64_t columns, int64_t rows, MoveHints hints) {
  if (hints.stores == Stores::Streamed && from.column_stride == kSize)
    return stream<kSize>(to, from, columns, rows);
  if (move_long_rows<kSize>(to, from, columns, rows)) return;
  const int64_t bytes = columns * int64_t{kSize};
  if (repeats_short_row<kSize>(to, from, columns, rows)) {
    constexpr int64_t kFirstRows = 16;
    move<kSize>(to, from, columns, kFirstRows, {});
    for (int64_t done = kFirstRows; done < rows; done *= 2)
      std::memcpy(to.at(0, done).data, to.data, std::min(done, rows - done) * bytes);
    return;
  }
  // Other vector code is quicker at repeating an element, and at reversing longer rows.
  const bool repeats_element = from.column_stride == 0 && (columns > 4 || from.row_stride == kSize);
  const bool reverses_long_rows = from.column_stride == -int64_t{kSize} && bytes > 16;
  if (!repeats_element && !reverses_long_rows &&
      move_narrow_rows<kSize>(to, from, columns, rows, hints))
    return;
  if (bytes <= 32 && columns > 1 && to.column_stride == kSize && from.column_stride == kSize)
    return move_short_rows(to, from, bytes, rows);
  if constexpr (kSize <= 8) {
    if (move_vectors<hwy::UnsignedFromSize<kSize>>(to.at(0, 0), from.at(0, 0), columns, rows,
                                                   hints))
      return;
  } else if (move_pairs(to, from, columns, rows)) {
    return;
  }
  if constexpr (kSize <= 2) {
    using T = hwy::UnsignedFromSize<kSize>;
    if (transpose_padded<T>(to, from, columns, rows) ||
        transpose_padded<T>(to.transposed(), from.transposed(), rows, columns))
      return;
  }
  move_elements<kSize>(to, from, columns, rows);
}

}  // namespace

extern constexpr SpreaderTable kSpreaders = {spread<1>, spread<2>, spread<4>, spread<8>,
                                             spread<16>};
extern constexpr MoverTable kMovers = {{{move<1>}, {move<2>}, {move<4>}, {move<8>}, {move<16>}}};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
