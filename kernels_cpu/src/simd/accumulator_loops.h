// The kernels of an Accumulator, as loops over lanes, which the compiler vectorizes.
#pragma once

#include "row_loops.h"
#include "rows.h"
#include "tile_elements.h"
#include "vector_accumulators.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// Hardware prefetchers cope badly with column-wise reads of several short rows.
HWY_INLINE void prefetch_short_rows(const Tile& band) {
  if (band.row_stride > 0 && band.row_stride <= kShortRowBytes)
    prefetch_ahead<Cache::Second>(band.data, band.rows * band.row_stride);
}

template <class State>
concept ExactState = State::kIsExact;

/// A chain collapses the lanes of several rows together, which is most of the work in short ones.
template <class State>
void keep_extremes_along(LaneSpan lanes, const Tile& tile, int64_t position, Traffic* traffic) {
  constexpr int64_t kLanes = HWY_LANES(float);
  if (tile.columns >= kLanes && tile.columns <= 8 * kLanes && tile.rows >= kLanes)
    return reduce_in_chain(kChains, kAction<State>, lanes, tile, DType::Float32, traffic);
  add_along<State, float>(lanes, tile, position, traffic);
}

template <class State, class T>
constexpr decltype(Accumulator::add_along) along_kernel() {
  constexpr bool kIsExtreme =
      kAction<State> == Link::Action::KeepLargest || kAction<State> == Link::Action::KeepSmallest;
  if constexpr (kIsExtreme && kIncludedDTypes.contains(DType::Float32))
    return keep_extremes_along<State>;
  if constexpr (AddsRows<State, T>) return add_along<State, T>;
  if constexpr (std::is_same_v<State, ops::ShiftedExponentials<float>>)
    return add_rows_to_exponentials;
  if constexpr (std::is_same_v<State, ops::ShiftedExponentials<double>>)
    return add_double_rows_to_exponentials;
  return nullptr;
}

template <class State, class T>
constexpr Accumulator::Add kernel_for_halves() {
  if constexpr (SumsFloats<State>) return add_half_columns<State, T>;
  return nullptr;
}

/// Some accumulators have much to do at the end of each row: they search it for a position, or
/// merge lanes that are many or costly.
template <class State, class T>
constexpr int64_t shortest_along() {
  if (requires(State state) { state.position; })
    return std::integral<T> && sizeof(T) == 8 ? 48 : 96;
  if (std::is_same_v<State, ops::ShiftedExponentials<double>>) return 40;
  // Bools mostly come from a cast, and transposing the wider input costs more than it saves.
  if (sizeof(T) == 1 && !std::is_same_v<T, bool>) return 40;
  if (ops::DefersNormalizing<State>) return 64;
  constexpr bool kIsCompensated = std::is_same_v<T, double> && !ExactState<State>;
  return std::max<int64_t>(kIsCompensated ? 4 * HWY_LANES(double) : 0, kLeastAlong);
}

template <class State>
inline constexpr int64_t kIdempotentLanes = 0;
/// An extreme of wider elements is as quick without the overlap. Finding a position never is.
template <class T, bool kLargest>
requires(sizeof(T) <= 2 ||
         (std::is_same_v<T, float> && HWY_MAX_BYTES == 64)) inline constexpr int64_t
    kIdempotentLanes<ops::Extreme<T, kLargest>> = HWY_MAX_BYTES / sizeof(T);
template <class T, bool kLargest>
inline constexpr int64_t kIdempotentLanes<ops::Place<T, kLargest>> = HWY_MAX_BYTES / sizeof(T);

/// The kernels that take no elements.
template <class State>
struct LaneLoops {
  using Array = States<State>;

  [[gnu::flatten]] static void reset(LaneSpan lanes, int64_t count) {
    STRIDEWISE_EACH_LANE
    for (int64_t i = 0; i < count; ++i) Array{lanes}.set(i, State());
  }

  [[gnu::flatten]] static void start(LaneSpan lanes, LaneSpan like, int64_t count,
                                     int64_t repeats) {
    if constexpr (!ops::HasSurvey<State>) return reset(lanes, count * repeats);
    if (count == 1) {
      const State empty = ops::empty_like(Array{like}[0]);
      STRIDEWISE_EACH_LANE
      for (int64_t i = 0; i < repeats; ++i) Array{lanes}.set(i, empty);
      return;
    }
    for (; repeats > 0; --repeats, lanes.first += count) {
      STRIDEWISE_EACH_LANE
      for (int64_t i = 0; i < count; ++i) Array{lanes}.set(i, ops::empty_like(Array{like}[i]));
    }
  }

  [[gnu::flatten]] static HWY_NOINLINE void merge_moved(Array states, Array others, int64_t count,
                                                        int64_t offset) {
    STRIDEWISE_EACH_LANE
    for (int64_t i = 0; i < count; ++i) {
      State state = states[i];
      state.merge(others[i], offset);
      states.set(i, state);
    }
  }

  static void merge(LaneSpan lanes, LaneSpan others, int64_t count) {
    merge_moved({lanes}, {others}, count, 0);
  }

  static void collapse(LaneSpan lanes, int64_t count, int64_t repeats) {
    while (repeats > 1) {
      const int64_t half = (repeats + 1) / 2;
      merge_moved({lanes}, {lanes.from(half * count)}, (repeats - half) * count, half);
      repeats = half;
    }
  }
};

template <class State, class T>
struct Loops {
  using Array = States<State>;

  template <bool kAreOrdinary = false, int64_t... kRow>
  static HWY_INLINE void add_rows(Array states, const std::byte* data, int64_t stride,
                                  int64_t columns, int64_t position, int64_t step,
                                  std::integer_sequence<int64_t, kRow...> /*rows*/) {
    STRIDEWISE_EACH_LANE
    for (int64_t i = 0; i < columns; ++i) {
      State state = states[i];
      if constexpr (std::is_same_v<State, ops::Total<T>> && sizeof(T) == 1) {
        state.add(static_cast<uint16_t>((element<T>(data + kRow * stride, i) + ...)));
      } else if constexpr (kAreOrdinary) {
        (state.add_ordinary(element<T>(data + kRow * stride, i)), ...);
      } else if constexpr (ops::DefersNormalizing<State>) {
        static_assert(sizeof...(kRow) <= ops::kFactorsAtOnce);
        (state.multiply(element<T>(data + kRow * stride, i)), ...);
        state.normalize();
      } else {
        (state.add(element<T>(data + kRow * stride, i), position + kRow * step), ...);
      }
      states.set(i, state);
    }
  }

  /// Inlined beside the general loop, GCC forgets that the lanes are independent.
  template <int64_t kRows>
  [[gnu::flatten]] static HWY_NOINLINE void add_ordinary_rows(Array states, const std::byte* data,
                                                              int64_t stride, int64_t columns) {
    add_rows<true>(states, data, stride, columns, 0, 0,
                   std::make_integer_sequence<int64_t, kRows>());
  }

  /// So many rows go at a time, so that the lanes are read and written less often.
  static constexpr int64_t rows_at_once() {
    if (ops::DefersNormalizing<State>) return ops::kFactorsAtOnce;
    // Other code does most of the work for these, so they are not worth unrolling.
    if (PrefersRegisters<State> || SumsDoubles<State>) return 1;
    if (ComplexElement<T> || ops::NeedsOrder<State>) return 1;
    return ops::IsCostly<State> ? 2 : 8;
  }

  [[gnu::flatten]] static void add(LaneSpan lanes, const Tile& tile, int64_t position,
                                   int64_t step) {
    if constexpr (HasParts<State>) {
      using Part = decltype(State::re);
      on_parts<Part>(lanes, tile, [](LaneSpan parts, const Tile& reals) {
        Loops<Part, decltype(T::re)>::kAccumulator.add(parts, reals, 0, 0);
      });
    } else if constexpr (SumsDoubles<State>) {
      add_doubles(lanes, tile);
    } else {
      add_from(accumulate_in_registers<T>(Array{lanes}, tile, position, step), lanes, tile,
               position, step);
    }
  }

  /// Goes band by band. Where a band has a huge element, a few columns take the general loop.
  static HWY_INLINE void add_doubles(LaneSpan lanes, const Tile& tile) {
    constexpr int64_t kRareColumns = 64;
    const int64_t height = band_height(std::abs(tile.row_stride) <= 2 * kShortRowBytes);
    for (int64_t row = 0; row < tile.rows; row += height) {
      const Tile band = {tile.data + row * tile.row_stride, tile.row_stride, tile.columns,
                         std::min(height, tile.rows - row)};
      prefetch_short_rows(band);
      for (int64_t first = 0; first < band.columns; first += kRareColumns) {
        first = add_ordinary_doubles(Array{lanes}, band, first);
        const int64_t end = std::min(first + kRareColumns, band.columns);
        add_from(first, lanes, {band.data, band.row_stride, end, band.rows}, 0, 0);
      }
    }
  }

  /// Adds the tile's columns from `first` on.
  static HWY_INLINE void add_from(int64_t first, LaneSpan lanes, const Tile& tile, int64_t position,
                                  int64_t step) {
    constexpr int64_t kRows = rows_at_once();
    if (first == tile.columns) return;
    const Array states = {lanes.from(first)};
    const auto [data, stride, columns, rows] =
        Tile{tile.data + first * sizeof(T), tile.row_stride, tile.columns - first, tile.rows};
    int64_t row = 0;
    for (; row + kRows <= rows; row += kRows) {
      const std::byte* band = data + row * stride;
      prefetch_short_rows({band, stride, columns, kRows});
      if constexpr (ops::HasOrdinaryTerms<State, T> && !SumsDoubles<State>) {
        if (is_ordinary<T>(states, columns, {band, stride, columns, kRows})) {
          add_ordinary_rows<kRows>(states, band, stride, columns);
          continue;
        }
      }
      add_rows(states, band, stride, columns, position + row * step, step,
               std::make_integer_sequence<int64_t, kRows>());
    }
    for (; kRows > 1 && row < rows; ++row) {
      add_rows(states, data + row * stride, stride, columns, position + row * step, step,
               std::make_integer_sequence<int64_t, 1>());
    }
  }

  static constexpr Accumulator kAccumulator = {
      Array::kCapacity,
      busy_lanes<State>(),
      LaneLoops<State>::reset,
      LaneLoops<State>::start,
      add,
      LaneLoops<State>::merge,
      LaneLoops<State>::collapse,
      kAction<State>,
      along_kernel<State, T>(),
      shortest_along<State, T>(),
      std::integral<T> || ExactState<State>,
      std::is_same_v<State, ops::ShiftedExponentials<float>> ? add_columns_to_exponentials
                                                             : nullptr,
      kernel_for_halves<State, stridewise::Half>(),
      kernel_for_halves<State, BFloat16>(),
      kIdempotentLanes<State>};
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
