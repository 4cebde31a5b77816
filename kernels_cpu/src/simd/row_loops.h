// The loops that add contiguous rows to their accumulators: `Accumulator::add_along`.
#pragma once

#include "../traffic.h"
#include "row_accumulators.h"
#include "states.h"
#include "stridewise/ops/comparison.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class State>
concept HasRowAccumulator = RowAccumulator<State>::kSideBySide >
0;

template <class Vectors, class T, size_t... kIndex>
HWY_INLINE void add_vectors(Vectors& vectors, const T* from,
                            std::index_sequence<kIndex...> /*vectors*/) {
  const ScalableTag<typename Vectors::Lane> d;
  vectors.add(load_widened(d, from + kIndex * Lanes(d))...);
}

/// Gives whole steps of a row to copies of an empty accumulator, side by side, and merges those
/// into it. Returns how many elements need no more work.
template <class Vectors, class T, size_t... kCopy>
HWY_INLINE int64_t add_side_by_side(Vectors& all, const T* row, int64_t length, Traffic* traffic,
                                    std::index_sequence<kCopy...> /*copies*/) {
  constexpr int64_t kTaken = Vectors::kAtOnce * HWY_LANES(typename Vectors::Lane);
  constexpr int64_t kStep = sizeof...(kCopy) * kTaken;
  constexpr int64_t kElementsPerTick = 128;
  const intptr_t distance = traffic != nullptr ? traffic->kernel_prefetcher.distance : 0;
  Vectors each[] = {(void(kCopy), all)...};
  int64_t i = 0;
  for (; i + kStep <= length; i += kStep) {
    prefetch_ahead<Cache::First>(row + i, kStep * sizeof(T), distance);
    (add_vectors(each[kCopy], row + i + kCopy * kTaken,
                 std::make_index_sequence<Vectors::kAtOnce>()),
     ...);
    if (i % kElementsPerTick != 0) continue;
    if (traffic != nullptr) traffic->tick();
    if constexpr (requires { all.is_settled(); }) {
      if (HWY_UNLIKELY(each[0].is_settled())) {
        i = length;
        break;
      }
    }
  }
  all = each[0];
  ((kCopy != 0 ? all.merge(each[kCopy]) : void()), ...);
  return i;
}

/// Gives all elements of a row to a RowAccumulator.
template <class State, class T>
HWY_INLINE RowAccumulator<State> accumulate_row(const State& state, const T* row, int64_t length,
                                                Traffic* traffic) {
  using Vectors = RowAccumulator<State>;
  const ScalableTag<typename Vectors::Lane> d;
  constexpr int64_t kLanes = HWY_LANES(typename Vectors::Lane);
  Vectors all(state);
  int64_t i = 0;
  if (length >= std::max(Vectors::kAtOnce, 2) * Vectors::kSideBySide * kLanes)
    i = add_side_by_side(all, row, length, traffic,
                         std::make_index_sequence<Vectors::kSideBySide>());
  if (traffic != nullptr && traffic->prefetches_short_lines) {
#pragma GCC unroll 1
    for (int64_t at = i; at < length; at += 64 / sizeof(T))
      traffic->kernel_prefetcher.step(1, row + at);
  }
  if constexpr (constexpr int64_t kTaken = Vectors::kAtOnce * kLanes; Vectors::kAtOnce > 2) {
    // The rest goes kAtOnce vectors at a time too, as far as it can.
    for (; i + kTaken <= length; i += kTaken)
      add_vectors(all, row + i, std::make_index_sequence<Vectors::kAtOnce>());
  }
  for (; i + kLanes <= length; i += kLanes) all.add(load_widened(d, row + i));
  if (i == length) return all;
  if (HWY_LIKELY(i != 0)) {
    // The last vector overlaps the one before it.
    all.add(IfThenElse(FirstN(d, i + kLanes - length), all.neutral(),
                       load_widened(d, row + length - kLanes)));
  } else {
    // The row is shorter than a vector. The remainder below only tells the compiler so.
    HWY_ALIGN_MAX uint8_t padded[kShortCopy];
    copy_padded(padded, reinterpret_cast<const uint8_t*>(row),
                static_cast<size_t>(length) % kLanes * sizeof(T), kPadding);
    all.add(IfThenElse(FirstN(d, length), load_widened(d, reinterpret_cast<const T*>(padded)),
                       all.neutral()));
  }
  return all;
}

/// The sum of a row's infinities and NaNs, which is 0 if it has none.
template <bool kSkipsNans>
HWY_NOINLINE double sum_of_specials(const double* row, int64_t length) {
  using V = Vec<ScalableTag<double>>;
  const auto special = [](V x) HWY_ATTR {
    return kSkipsNans ? IfThenElseZero(equals(Abs(x), HUGE_VAL), x)
                      : IfThenZeroElse(Abs(x) < HUGE_VAL, x);
  };
  const auto at = [=](int64_t i) HWY_ATTR { return special(LoadU(DFromV<V>(), row + i)); };
  constexpr int64_t kLanes = HWY_LANES(double);
  V sum = as<V>(0);
  int64_t i = 0;
  for (; i + 4 * kLanes <= length; i += 4 * kLanes) {
    sum += (at(i) + at(i + kLanes)) + (at(i + 2 * kLanes) + at(i + 3 * kLanes));
    if (!none<V>(IsNaN(sum))) return ops::kNaN;
  }
  for (; i + kLanes <= length; i += kLanes) sum += at(i);
  if (i != length) sum += special(load_first(DFromV<V>(), row + i, length - i));
  return sum_of_lanes(sum);
}

/// Adds a row with the accumulator's own code, which takes any value, in a few lanes side by side.
template <class State, class T>
[[gnu::flatten]] HWY_NOINLINE State with_any_row(State state, const T* row, int64_t length) {
  constexpr int64_t kFolds = 16;
  LaneBlock block;
  const States<State> lanes = {block};
  for (int64_t i = 0; i < kFolds; ++i) lanes.set(i, State());
  for (int64_t first = 0; first < length; first += kFolds) {
    const int64_t count = std::min(kFolds, length - first);
    STRIDEWISE_EACH_LANE
    for (int64_t i = 0; i < count; ++i) {
      State lane = lanes[i];
      lane.add(row[first + i]);
      lanes.set(i, lane);
    }
  }
  for (int64_t i = 0; i < kFolds; ++i) state.merge(lanes[i]);
  return state;
}

/// Adds a row that its RowAccumulator did not take. Beside an infinity or a NaN, the other elements
/// make no difference.
template <class State>
HWY_NOINLINE State with_rare_row(State state, const double* row, int64_t length) {
  constexpr bool kSkipsNans = requires { RowAccumulator<State>::kSkipsNans; };
  const double special = sum_of_specials<kSkipsNans>(row, length);
  if (special == 0) return with_any_row(state, row, length);
  if (std::isnan(special)) {
    // Their sum is NaN, even for an accumulator that would skip a NaN itself.
    state.add(HUGE_VAL);
    state.add(-HUGE_VAL);
  } else {
    state.add(special);
  }
  return state;
}

template <HasRowAccumulator State, class T>
HWY_INLINE void add_row(State& state, const T* row, int64_t length, int64_t /*position*/,
                        Traffic* traffic) {
  [[maybe_unused]] const bool is_done = accumulate_row(state, row, length, traffic).finish(state);
  if constexpr (ops::HasOrdinaryTerms<State, T>) {
    if (HWY_UNLIKELY(!is_done)) state = with_rare_row(state, row, length);
  }
}

/// The parts of complex elements alternate, so each is in every second lane.
template <class T>
HWY_INLINE void add_row(ops::Total<Complex<T>>& state, const Complex<T>* row, int64_t length,
                        int64_t /*position*/, Traffic* traffic) {
  using V = Vec<ScalableTag<double>>;
  auto re = accumulate_row(state.re, reinterpret_cast<const T*>(row), 2 * length, traffic);
  auto im = re;
  const MaskOf<V> is_real = equals(OddEven(as<V>(1), as<V>(0)), 0);
  re.keep(is_real);
  im.keep(Not(is_real));
  ops::Total<Complex<T>> next = state;
  state = re.finish(next.re) && im.finish(next.im) ? next : with_any_row(state, row, length);
}

/// The index of the first element for which `is_sought` holds. There must be one, and the row must
/// fill a vector.
template <class T>
HWY_INLINE int64_t find_first_where(const T* row, int64_t length, auto is_sought) {
  const ScalableTag<T> d;
  constexpr int64_t kLanes = HWY_LANES(T);
  const auto matches = [=](int64_t i) HWY_ATTR { return is_sought(LoadU(d, row + i)); };
  int64_t i = 0;
  while (i + 4 * kLanes <= length &&
         AllFalse(d, Or(Or(matches(i), matches(i + kLanes)),
                        Or(matches(i + 2 * kLanes), matches(i + 3 * kLanes)))))
    i += 4 * kLanes;
  // The last four vectors are searched from the end, without a branch that could be mispredicted.
  int64_t found = 0;
#pragma GCC unroll 4
  for (int64_t vector = 3; vector >= 0; --vector) {
    const int64_t first = std::min(i + vector * kLanes, length - kLanes);
    uint8_t bytes[8] = {};
    StoreMaskBits(d, matches(first), bytes);
    const auto bits = std::bit_cast<uint64_t>(bytes);
    found = bits != 0 ? first + std::countr_zero(bits) : found;
  }
  return found;
}

/// The index of the first element that equals `sought`, or that is NaN if that is.
template <class T>
HWY_INLINE int64_t find_first(const T* row, int64_t length, T sought) {
  using V = Vec<ScalableTag<T>>;
  if (length < int64_t{HWY_LANES(T)})
    return std::find_if(row, row + length,
                        [=](T x) { return x == sought || ops::IsNan::apply(x); }) -
           row;
  if constexpr (FloatElement<T>) {
    if (std::isnan(sought))
      return find_first_where(row, length, [](V x) HWY_ATTR { return IsNaN(x); });
  }
  return find_first_where(row, length,
                          [=](V x) HWY_ATTR { return Eq(x, Set(DFromV<V>(), sought)); });
}

/// `argmax` and `argmin` take the extreme of each piece of a row, and then search only the piece
/// that had the best. Nothing beats a NaN, so the first one ends the work.
template <class Best, class T, bool kLargest>
HWY_INLINE void add_row(ops::Place<Best, kLargest>& state, const T* row, int64_t length,
                        int64_t position, Traffic* traffic) {
  constexpr int64_t kPiece = 4096 / sizeof(T);
  int64_t best_piece = -1;
  for (int64_t first = 0; first < length && !ops::IsNan::apply(state.best); first += kPiece) {
    ops::Extreme<T, kLargest> extreme;
    add_row(extreme, row + first, std::min(kPiece, length - first), 0, traffic);
    if (!state.beats(extreme.value(), state.best)) continue;
    state.best = extreme.value();  // NOLINT(bugprone-signed-char-misuse): an int8 is a number.
    best_piece = first;
  }
  if (best_piece >= 0)
    state.position = position + best_piece +
                     find_first(row + best_piece, std::min(kPiece, length - best_piece),
                                static_cast<T>(state.best));
}

template <class State, class T>
concept AddsRows = requires(State state, const T* row) {
  add_row(state, row, 0, 0, nullptr);
};

template <class State, class T>
[[gnu::flatten]] HWY_NOINLINE void add_along(LaneSpan lanes, const Tile& tile, int64_t position,
                                             Traffic* traffic) {
  const auto [data, stride, columns, rows] = tile;
  for (int64_t row = 0; row < rows; ++row) {
    State state = States<State>{lanes}[row];
    add_row(state, reinterpret_cast<const T*>(data + row * stride), columns, position, traffic);
    States<State>{lanes}.set(row, state);
  }
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
