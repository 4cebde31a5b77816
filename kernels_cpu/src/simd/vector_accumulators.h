// Hand-vectorized versions of some accumulators in ops/, which stay in registers over many rows of
// a tile. They give the same results, in few enough instructions to keep up with the L3 cache.
#pragma once

#include "row_accumulators.h"
#include "states.h"
#include "stridewise/ops/accumulators.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// One vector of `State` accumulators. The loop runs kVectors of them side by side. It calls
/// `begin` with the first row, `add` with every row and its number broadcast to all lanes, and
/// `end` to write back. Row number i has the position `position + i * step`.
template <class State>
struct VectorAccumulator {};

template <>
struct VectorAccumulator<ops::Total<float>> {
  using Lane = double;
  static constexpr int64_t kVectors = 8;
  /// Whether this beats the auto-vectorized loop even for a single vector and a few rows.
  static constexpr bool kAlwaysPays = false;
  /// Whether the result is the same for any number of lanes.
  static constexpr bool kIsExact = false;

  HWY_INLINE void begin(States<ops::Total<float>> states, const float* /*row*/) {
    sum = LoadU(ScalableTag<double>(), states.field<double>(0));
  }
  HWY_INLINE void add(const float* row, auto /*number*/) {
    sum = plus_converted(sum, load(ScalableTag<double>(), row));
  }
  HWY_INLINE void end(States<ops::Total<float>> states, int64_t /*position*/,
                      int64_t /*step*/) const {
    StoreU(sum, ScalableTag<double>(), states.field<double>(0));
  }

  Vec<ScalableTag<double>> sum;
};

/// Whether the state is only a sum of floats, kept as a double.
template <class State>
concept SumsFloats = std::is_same_v<State, ops::Total<float>> ||
    std::is_same_v<State, ops::TotalOfNumbers<float, false>>;

/// Adds each column of halves to its sum, in order.
template <SumsFloats State, class T>
[[gnu::flatten]] void add_half_columns(LaneSpan lanes, const Tile& tile, int64_t /*position*/,
                                       int64_t /*step*/) {
  constexpr int64_t kBand = 8;
  constexpr int64_t kLanes = HWY_LANES(float);
  static_assert(kLanes <= kLeastHalves);
  const ScalableTag<float> d;
  const ScalableTag<double> wide;
  const Rebind<float, decltype(wide)> half;
  auto* const sums = States<State>{lanes}.template field<double>(0);
  const int64_t stride = tile.row_stride;
  const int64_t last_column = tile.columns - kLanes;
  for (int64_t first = 0; first < tile.rows; first += kBand) {
    const int64_t end = std::min(first + kBand, tile.rows);
    const auto added = [&](int64_t column) HWY_ATTR {
      auto low = LoadU(wide, sums + column);
      auto high = LoadU(wide, sums + column + kLanes / 2);
#pragma GCC unroll 8
      for (int64_t row = first; row < end; ++row) {
        const T* from = reinterpret_cast<const T*>(tile.data + row * stride) + column;
        prefetch<Cache::Second>(from, kBand * stride);
        auto x = load(d, from);
        if constexpr (!std::is_same_v<State, ops::Total<float>>) x = IfThenElseZero(Eq(x, x), x);
        low = plus_converted(low, PromoteTo(wide, LowerHalf(half, x)));
        high = plus_converted(high, PromoteTo(wide, UpperHalf(half, x)));
      }
      return std::array{low, high};
    };
    const auto keep = [&](int64_t column, const auto& both) HWY_ATTR {
      StoreU(both[0], wide, sums + column);
      StoreU(both[1], wide, sums + column + kLanes / 2);
    };
    // The last vector may overlap the one before, so it starts from the old sums too.
    const auto last = added(last_column);
    for (int64_t column = 0; column < last_column; column += kLanes) keep(column, added(column));
    keep(last_column, last);
  }
}

template <bool kCounts>
struct VectorAccumulator<ops::TotalOfNumbers<float, kCounts>> {
  using State = ops::TotalOfNumbers<float, kCounts>;
  using Lane = double;
  using D = ScalableTag<double>;
  static constexpr int64_t kVectors = 4;
  static constexpr bool kAlwaysPays = true;
  static constexpr bool kIsExact = false;

  HWY_INLINE void begin(States<State> states, const float* /*row*/) {
    sum = LoadU(D(), states.template field<double>(0));
    if constexpr (kCounts) count = LoadU(D(), states.template field<double>(1));
  }
  HWY_INLINE void add(const float* row, auto /*number*/) {
    const auto x = load(D(), row);
    const auto is_number = Eq(x, x);
    sum = plus_where(is_number, sum, x);
    if constexpr (kCounts) count = plus_where(is_number, count, as<Vec<D>>(1));
  }
  HWY_INLINE void end(States<State> states, int64_t /*position*/, int64_t /*step*/) const {
    StoreU(sum, D(), states.template field<double>(0));
    if constexpr (kCounts) StoreU(count, D(), states.template field<double>(1));
  }

  Vec<D> sum;
  Vec<D> count;
};

template <class State>
concept PrefersRegisters = VectorAccumulator<State>::kAlwaysPays;

template <class State>
concept SumsDoubles =
    std::is_same_v<State, ops::Total<double>> || std::is_same_v<State, ops::TotalOfNumbers<double>>;

/// The totals of one vector of columns, while it takes elements that are not huge.
template <SumsDoubles State>
struct OrdinaryTotals {
  using D = ScalableTag<double>;
  using V = Vec<D>;
  static constexpr bool kSkipsNans = std::is_same_v<State, ops::TotalOfNumbers<double>>;
  static constexpr int64_t kCountField = sizeof(ops::Total<double>) / sizeof(double);

  /// Takes the columns from `first` on. At the end of a row the vector begins before that column,
  /// and the lanes before it get a weight of 0.
  HWY_INLINE OrdinaryTotals(States<State> states, int64_t first, int64_t columns)
      : column(std::min<int64_t>(first, columns - HWY_LANES(double))),
        states{states.lanes.from(column)},
        weight(HWY_LIKELY(column == first) ? as<V>(1)
                                           : IfThenZeroElse(FirstN(D(), first - column), as<V>(1))),
        terms{LoadU(D(), field(0)), LoadU(D(), field(1))},
        count(kSkipsNans ? LoadU(D(), field(kCountField)) : as<V>(0)) {}

  HWY_INLINE void add(const std::byte* row) {
    V x = LoadU(D(), reinterpret_cast<const double*>(row) + column);
    if constexpr (kSkipsNans) {
      count = plus_where(Eq(x, x), count, weight);
      x = IfThenElseZero(Eq(x, x), x);
    }
    terms.add(x, weight * 0x1p64);
    largest = at_least(largest, Abs(x));
  }
  HWY_INLINE void store() const {
    StoreU(terms.sum, D(), field(0));
    StoreU(terms.error, D(), field(1));
    if constexpr (kSkipsNans) StoreU(count, D(), field(kCountField));
  }
  HWY_INLINE double* field(int64_t place) const { return states.template field<double>(place); }

  int64_t column;
  States<State> states;
  V weight;
  CompensatedLanes terms;
  V count;
  /// The largest magnitude that it has added, but for NaNs.
  V largest = as<V>(0);
};

/// Adds a few rows of doubles to their totals, from column `begin` on. It stops near a huge
/// element, and returns the first column that it has not added.
template <SumsDoubles State>
HWY_NOINLINE int64_t add_ordinary_doubles(States<State> states, const Tile& tile, int64_t begin) {
  constexpr int64_t kLanes = HWY_LANES(double);
  const auto [data, stride, columns, rows] = tile;
  if (columns - begin < kLanes) return begin;
  for (int64_t done = begin; done < columns; done += 2 * kLanes) {
    OrdinaryTotals first(states, done, columns);
    OrdinaryTotals second(states, done + kLanes, columns);
    for (int64_t row = 0; row < rows; ++row) {
      first.add(data + row * stride);
      second.add(data + row * stride);
    }
    if (!AllTrue(ScalableTag<double>(),
                 Max(first.largest, second.largest) < ops::Total<double>::kHuge))
      return done;
    // Where the two overlap, the first has the new totals.
    second.store();
    first.store();
  }
  return columns;
}

/// Finds float extremes with integer comparisons, which keep NaNs and order the zeros. Bit patterns
/// rise with the value for positive floats and fall for negative ones, so we track the signed
/// maximum and the unsigned maximum and minimum. The answer is one of the three. A NaN has larger
/// bits than any number of its sign, so it ends up in one of the maxima.
template <bool kLargest>
struct VectorAccumulator<ops::Extreme<float, kLargest>> {
  using State = ops::Extreme<float, kLargest>;
  using Lane = float;
  using Unsigned = ScalableTag<uint32_t>;
  using Signed = ScalableTag<int32_t>;
  /// More would not fit into 16 registers.
  static constexpr int64_t kVectors = HWY_MAX_BYTES >= 64 ? 4 : 2;
  static constexpr bool kAlwaysPays = false;
  static constexpr bool kIsExact = true;

  HWY_INLINE void begin(States<State> /*states*/, const float* row) {
    lowest = highest = bits_of(LoadU(ScalableTag<float>(), row));
    highest_signed = BitCast(Signed(), highest);
  }
  HWY_INLINE void add(const float* row, auto /*number*/) {
    const auto bits = bits_of(LoadU(ScalableTag<float>(), row));
    lowest = Min(lowest, bits);
    highest = Max(highest, bits);
    highest_signed = Max(highest_signed, BitCast(Signed(), bits));
  }
  HWY_INLINE void end(States<State> states, int64_t /*position*/, int64_t /*step*/) const {
    const ScalableTag<float> d;
    float found[3][HWY_LANES(float)];
    StoreU(BitCast(d, lowest), d, found[0]);
    StoreU(BitCast(d, highest), d, found[1]);
    StoreU(BitCast(d, highest_signed), d, found[2]);
    for (size_t lane = 0; lane < HWY_LANES(float); ++lane) {
      State state = states[lane];
      state.add(found[0][lane]);
      state.add(found[1][lane]);
      state.add(found[2][lane]);
      states.set(lane, state);
    }
  }

  Vec<Unsigned> lowest;
  Vec<Unsigned> highest;
  Vec<Signed> highest_signed;
};

/// `argmax` and `argmin`. Compilers do not vectorize the two conditional updates in `Place::add`.
template <class T, bool kLargest>
struct VectorAccumulator<ops::Place<T, kLargest>> {
  using State = ops::Place<T, kLargest>;
  using Lane = T;
  using Rows = ScalableTag<hwy::MakeSigned<T>>;
  static constexpr int64_t kVectors = 4;
  static constexpr bool kAlwaysPays = true;
  static constexpr bool kIsExact = true;

  HWY_INLINE void begin(States<State> states, const auto* /*row*/) {
    best = LoadU(ScalableTag<T>(), states.template field<T>(0));
    best_row = Set(Rows(), -1);
  }
  HWY_INLINE void add(const auto* row, Vec<Rows> number) {
    const auto x = load_widened(ScalableTag<T>(), row);
    auto wins = kLargest ? Gt(x, best) : Lt(x, best);
    if constexpr (FloatElement<T>)
      wins = AndNot(kLargest ? Le(x, best) : Ge(x, best), Eq(best, best));
    best = IfThenElse(wins, x, best);
    best_row = IfThenElse(RebindMask(Rows(), wins), number, best_row);
  }
  HWY_INLINE void end(States<State> states, int64_t position, int64_t step) const {
    if (AllTrue(Rows(), Eq(best_row, Set(Rows(), -1)))) return;
    StoreU(best, ScalableTag<T>(), states.template field<T>(0));
    std::array<TFromD<Rows>, HWY_LANES(T)> rows;
    StoreU(best_row, Rows(), rows.data());
    const ScalableTag<int64_t> wide;
    const ScalableTag<int32_t> narrow;
    auto* positions = states.template field<int64_t>(1);
    for (size_t lane = 0; lane < rows.size(); lane += Lanes(wide)) {
      const auto row = load_widened(wide, &rows[lane]);
      // A row's number and the step are both far below 2^31.
      const auto offset = MulEven(BitCast(narrow, row), Set(narrow, static_cast<int32_t>(step)));
      StoreU(IfThenElse(Lt(row, Zero(wide)), LoadU(wide, positions + lane),
                        Add(offset, Set(wide, position))),
             wide, positions + lane);
    }
  }

  Vec<ScalableTag<T>> best;
  Vec<Rows> best_row;
};

template <class State>
constexpr int64_t busy_lanes() {
  if constexpr (requires { requires VectorAccumulator<State>::kIsExact; })
    return VectorAccumulator<State>::kVectors * HWY_LANES(typename VectorAccumulator<State>::Lane);
  return kMostBusyLanes;
}

/// A band of rows must stay in the cache until its last columns are done. Rows that are not near
/// each other compete for the same cache sets, so their bands are shorter.
constexpr int64_t band_height(bool are_near) { return are_near ? 32 : 8; }

/// The prefetch distance in bytes from the current row, and the amount added to it after each row.
struct Prefetch {
  int64_t distance;
  int64_t change = 0;
};

/// Accumulates a tile that is exactly kVectors vectors wide.
template <int64_t kVectors, class T, class State>
HWY_INLINE void accumulate_rows(States<State> states, const Tile& tile, Prefetch ahead,
                                int64_t position, int64_t step) {
  using Lane = typename VectorAccumulator<State>::Lane;
  constexpr int64_t kLanes = HWY_LANES(Lane);
  const ScalableTag<hwy::MakeSigned<Lane>> numbers;
  VectorAccumulator<State> accumulators[kVectors];
#pragma GCC unroll 8
  for (int64_t i = 0; i < kVectors; ++i)
    accumulators[i].begin({states.lanes.from(i * kLanes)},
                          reinterpret_cast<const T*>(tile.data) + i * kLanes);
  auto number = Zero(numbers);
  const std::byte* row = tile.data;
  for (int64_t left = tile.rows; left > 0;
       --left, row += tile.row_stride, ahead.distance += ahead.change) {
    prefetch_ahead<Cache::First>(row, kVectors * kLanes * sizeof(T), ahead.distance);
#pragma GCC unroll 8
    for (int64_t i = 0; i < kVectors; ++i)
      accumulators[i].add(reinterpret_cast<const T*>(row) + i * kLanes, number);
    number = Add(number, Set(numbers, 1));
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < kVectors; ++i)
    accumulators[i].end({states.lanes.from(i * kLanes)}, position, step);
}

/// Accumulates the columns that make up whole groups of kVectors vectors, and returns how many.
template <int64_t kVectors, class T, class State>
HWY_INLINE int64_t accumulate_groups(States<State> states, const Tile& tile, int64_t position,
                                     int64_t step) {
  constexpr int64_t kWidth = kVectors * HWY_LANES(typename VectorAccumulator<State>::Lane);
  const int64_t columns = tile.columns & -kWidth;
  constexpr auto kBytes = static_cast<int64_t>(kWidth * sizeof(T));
  const int64_t stride = tile.row_stride;
  const bool is_near = std::abs(stride) <= kShortRowBytes;
  const int64_t most_rows = is_near && tile.columns == kWidth ? 1 << 16 : band_height(is_near);
  for (int64_t row = 0; row < tile.rows && columns > 0; row += most_rows) {
    for (int64_t at = 0; at < columns * int64_t{sizeof(T)}; at += kBytes) {
      // With several groups, each prefetches one part of the next band, so that together they
      // request it in address order.
      const Prefetch ahead = !is_near ? Prefetch{kShortRowBytes}
                             : tile.columns == kWidth
                                 ? Prefetch{2048 / kBytes * stride}
                                 : Prefetch{most_rows * (stride + at) - at, kBytes - stride};
      accumulate_rows<kVectors, T, State>(
          {states.lanes.from(at / int64_t{sizeof(T)})},
          {tile.data + row * stride + at, stride, kWidth, std::min(most_rows, tile.rows - row)},
          ahead, position + row * step, step);
    }
  }
  return columns;
}

/// Accumulates a tile's leading columns with a VectorAccumulator, and returns how many. Returns 0
/// if there is none for `State`, or if it would be slower.
template <class T, class State>
HWY_INLINE int64_t accumulate_in_registers(States<State> states, const Tile& tile, int64_t position,
                                           int64_t step) {
  if constexpr (!requires { VectorAccumulator<State>::kVectors; }) {
    return 0;
  } else if constexpr (PrefersRegisters<State>) {
    const int64_t done =
        accumulate_groups<VectorAccumulator<State>::kVectors, T>(states, tile, position, step);
    const Tile rest = {tile.data + done * sizeof(T), tile.row_stride, tile.columns - done,
                       tile.rows};
    return done + accumulate_groups<1, T, State>({states.lanes.from(done)}, rest, position, step);
  } else {
    // For AVX2, the compiler's loop takes a shuffle more to convert each vector of floats.
    constexpr bool kPaysInLongRows = HWY_TARGET == HWY_AVX2 && SumsFloats<State>;
    if (tile.rows < 16 || (!kPaysInLongRows && std::abs(tile.row_stride) > kShortRowBytes))
      return 0;
    return accumulate_groups<VectorAccumulator<State>::kVectors, T>(states, tile, position, step);
  }
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
