// How a chain reduces the floats of its registers into a lane for each line.
//
// Each line is first reduced to one vector. Those are then collapsed together, into a vector with a
// lane for each line, so that short lines pay little for it. A sum is a tree of doubles whose shape
// does not depend on how many lines are reduced at once.
//
// The lambdas capture by value. Behind a chain of references, GCC loses sight of the values and
// keeps them all in memory.
#pragma once

#include "../chain.h"
#include "highway.h"
#include "states.h"
#include "stridewise/ops/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// Combines kCount vectors from `vector_at(first)` on, in a balanced tree.
template <int kCount>
HWY_INLINE auto in_tree(int first, auto vector_at, auto combine) {
  if constexpr (kCount == 1) {
    return vector_at(first);
  } else {
    const auto low = in_tree<kCount / 2>(first, vector_at, combine);
    return computed_here(combine(low, in_tree<kCount / 2>(first + kCount / 2, vector_at, combine)));
  }
}

/// Gives a vector whose lane i, up to kLines, combines all lanes of `vector_of(first_line + i)`.
template <int kLines, class D>
HWY_INLINE Vec<D> collapsed(D d, int first_line, auto vector_of, auto combine) {
  if constexpr (kLines == 1) return across_lanes(d, vector_of(first_line), combine);
  constexpr int kSegment = kSegmentBytes / sizeof(TFromD<D>);
  const auto neighbours = [=](Vec<D> low, Vec<D> high) HWY_ATTR {
    return combine(every_second<0>(low, high), every_second<1>(low, high));
  };
  const auto segments_from = [=](int line) HWY_ATTR {
    Vec<D> all = in_tree<std::min(kLines, kSegment)>(line, vector_of, neighbours);
#pragma GCC unroll 4
    for (int done = kLines; done < kSegment; done *= 2) all = neighbours(all, all);
    return all;
  };
  const Vec<D> low = segments_from(first_line);
  if constexpr (kSegmentBytes == HWY_LANES(uint8_t)) return low;
  // On AVX2 each half has a partial result for each line, so the halves are combined last.
  const Vec<D> high = kLines > kSegment ? segments_from(first_line + kSegment) : low;
  return combine(ConcatLowerLower(d, high, low), ConcatUpperUpper(d, high, low));
}

/// Combines the first kCount lanes with as many elements of `results`.
template <int kCount, class T, class V>
HWY_INLINE void combine_into(T* results, V all, auto combine) {
  const FixedTag<T, kCount> few;
  HWY_ALIGN_MAX T lanes[HWY_LANES(T)];
  Store(all, DFromV<V>(), lanes);
  StoreU(combine(LoadU(few, results), Load(few, lanes)), few, results);
}

inline constexpr auto kItself = [](auto x, int /*line*/, int64_t /*column*/) HWY_ATTR { return x; };

using Doubles = Vec<ScalableTag<double>>;

/// So many long lines are collapsed together.
inline constexpr int kPendingLines = std::min<int>(4, HWY_LANES(double));

/// Where the lines of a group go.
struct Destination {
  template <class State, class Field>
  HWY_INLINE Field* field(int64_t place) const {
    return States<State>{lanes->from(line)}.template field<Field>(place);
  }

  const LaneSpan* lanes;
  int64_t line;
  /// The lane sums of the long lines that are not collapsed yet, which start as zeros. It is null
  /// if each group is collapsed at once, and then the members below do not matter.
  Doubles* pending;
  bool ends_line;
  /// A reference, so that only the last group of a line loads it.
  const int64_t& end_line;
};

/// Adds all lanes of `sums_of(line)` to each line's total, which is field kField of a State.
template <int kLines, class State, int kField = 0>
HWY_INLINE void add_lanes(Destination to, auto sums_of) {
  const ScalableTag<double> d;
  if (kLines == 1 && to.pending != nullptr) {
    const Doubles sums = sums_of(0);
    const int64_t place = to.line & (kPendingLines - 1);
    to.pending[place] += sums;
    if (HWY_LIKELY(!to.ends_line) || (place + 1 < kPendingLines && to.line + 1 < to.end_line))
      return;
    const auto taken = [=](int line) HWY_ATTR {
      // Not std::exchange, which is compiled for the baseline and returns a vector another way.
      const Doubles own = to.pending[line];
      to.pending[line] = Zero(d);
      return own;
    };
    const Doubles all = collapsed<kPendingLines>(d, 0, taken, kPlus);
    double* totals = to.field<State, double>(kField) - place;
    if (place + 1 == kPendingLines) return combine_into<kPendingLines>(totals, all, kPlus);
    HWY_ALIGN_MAX double lanes[HWY_LANES(double)];
    Store(all, d, lanes);
#pragma GCC unroll 4
    for (int line = 0; line + 1 < kPendingLines; ++line) {
      if (line <= place) totals[line] += lanes[line];
    }
  } else {
    constexpr int kAtOnce = std::min<int>(kLines, HWY_LANES(double));
    double* totals = to.field<State, double>(kField);
#pragma GCC unroll 4
    for (int line = 0; line < kLines; line += kAtOnce)
      combine_into<kAtOnce>(totals + line, collapsed<kAtOnce>(d, line, sums_of, kPlus), kPlus);
  }
}

/// For a line, gives the lane sums of `term(doubles, line, column)` over its kWidth vectors, or of
/// the terms' squares.
template <int kWidth, bool kSquares = false>
HWY_INLINE auto sums_of_terms(auto vector_at, auto term) {
  return [=](int line) HWY_ATTR {
    const ScalableTag<double> d;
    const Rebind<float, decltype(d)> half;
    const auto pair_at = [=](int i) HWY_ATTR {
      const auto value = vector_at(line * kWidth + i);
      const Doubles low = term(PromoteTo(d, LowerHalf(half, value)), line, 2 * i * MaxLanes(d));
      const Doubles high =
          term(PromoteTo(d, UpperHalf(half, value)), line, (2 * i + 1) * MaxLanes(d));
      return kSquares ? MulAdd(high, high, low * low) : plus_converted(low, high);
    };
    return in_tree<kWidth>(0, pair_at, kPlus);
  };
}

/// A float's exponent and fraction, shifted left by 29, are those of a double that is exactly
/// 1 / kShiftedScale times as large. Shifting takes less work than converting does, but it makes an
/// infinity or a NaN a finite number, 2^128 or more when scaled back.
inline constexpr double kShiftedScale = 0x1p896;

/// For a line, gives the lane sums of its kWidth vectors as such doubles. Bits is int64_t if the
/// floats may be negative, and otherwise uint64_t.
template <int kWidth, class Bits>
HWY_INLINE auto shifted_sums(auto vector_at) {
  const auto pair_at = [=](int i) HWY_ATTR {
    const ScalableTag<double> d;
    const ScalableTag<Bits> wide;
    const RepartitionToNarrow<decltype(wide)> narrow;
    // An arithmetic shift leaves three more sign bits above the exponent. This mask clears those
    // and the low 29 bits.
    const auto wanted = Set(wide, static_cast<Bits>(0x8FFFFFFFE0000000));
    const auto value = vector_at(i);
    const auto even = MulEven(BitCast(narrow, value), Set(narrow, 1 << 29));
    const auto odd = And(ShiftRight<3>(BitCast(wide, value)), wanted);
    return BitCast(d, std::is_signed_v<Bits> ? And(even, wanted) : even) + BitCast(d, odd);
  };
  return [=](int line) HWY_ATTR { return in_tree<kWidth>(line * kWidth, pair_at, kPlus); };
}

/// Adds floats of either sign to their lines' totals. Shifting them takes a test for infinities and
/// NaNs, which pays only in AVX-512's widest groups.
template <int kLines, int kWidth>
HWY_INLINE void add_signed(Destination to, auto vector_at) {
  const auto converted = sums_of_terms<kWidth>(vector_at, kItself);
  add_lanes<kLines, ops::Total<float>>(to, [=](int line) HWY_ATTR {
    if constexpr (HWY_TARGET == HWY_AVX3 && kWidth == 16) {
      const auto rough = in_tree<kWidth>(line * kWidth, vector_at, kPlus);
      if (HWY_LIKELY(AllTrue(DFromV<decltype(rough)>(), IsFinite(rough))))
        return shifted_sums<kWidth, int64_t>(vector_at)(line) * kShiftedScale;
    }
    return converted(line);
  });
}

/// The same for floats that are not negative. An infinity or a NaN then shows in the shifted sum,
/// and its line is converted after all.
template <int kLines, int kWidth, int kFirstLine = 0>
HWY_INLINE void add_magnitudes(Destination to, auto vector_at) {
  const ScalableTag<double> d;
  constexpr int kAtOnce = std::min<int>(kLines, HWY_LANES(double));
  const auto shifted = shifted_sums<kWidth, uint64_t>(vector_at);
  const auto converted = sums_of_terms<kWidth>(vector_at, kItself);
  if constexpr (kLines == 1) {
    const Doubles sums = shifted(0);
    add_lanes<1, ops::Total<float>>(to, [=](int) HWY_ATTR {
      return HWY_LIKELY(AllTrue(d, sums < 0x1p128 / kShiftedScale)) ? sums * kShiftedScale
                                                                    : converted(0);
    });
  } else {
    Doubles sums = collapsed<kAtOnce>(d, kFirstLine, shifted, kPlus) * kShiftedScale;
    if (HWY_UNLIKELY(!AllTrue(d, sums < 0x1p128)))
      sums = IfThenElse(sums < 0x1p128, sums, collapsed<kAtOnce>(d, kFirstLine, converted, kPlus));
    combine_into<kAtOnce>(to.field<ops::Total<float>, double>(0) + kFirstLine, sums, kPlus);
    if constexpr (kFirstLine + kAtOnce < kLines)
      add_magnitudes<kLines, kWidth, kFirstLine + kAtOnce>(to, vector_at);
  }
}

/// The integers that `ops::Extreme` compares.
template <bool kLargest, class V>
HWY_INLINE auto keys_of(V x) {
  const RebindToSigned<DFromV<V>> d;
  const auto bits = BitCast(d, x);
  return IfThenElse(RebindMask(d, IsNaN(x)), Set(d, kLargest ? INT32_MAX : INT32_MIN),
                    Xor(bits, And(ShiftRight<31>(bits), Set(d, INT32_MAX))));
}

template <bool kLargest, int kLines, int kWidth, int kFirstLine = 0, class V>
HWY_INLINE void keep_extremes(int32_t* bests, const V* values) {
  const DFromV<V> d;
  constexpr int kAtOnce = std::min<int>(kLines, HWY_LANES(float));
  const auto better = [](auto a, auto b) HWY_ATTR { return kLargest ? Max(a, b) : Min(a, b); };
  const auto best_of = [=](auto convert) HWY_ATTR {
    const auto at = [=](int i) HWY_ATTR { return convert(values[i]); };
    const auto of_line = [=](int line)
                             HWY_ATTR { return in_tree<kWidth>(line * kWidth, at, better); };
    return collapsed<kAtOnce>(DFromV<decltype(at(0))>(), kFirstLine, of_line, better);
  };
  // Comparing the floats themselves is less work, but may miss a NaN or the sign of a zero.
  const V plain = best_of([](V x) HWY_ATTR { return x; });
  MaskOf<V> is_right = Ne(plain, Zero(d));
#pragma GCC unroll 8
  for (int i = kFirstLine * kWidth; i < (kFirstLine + kAtOnce) * kWidth; i += 2)
    is_right = where_ordered(is_right, values[i], values[kAtOnce * kWidth > 1 ? i + 1 : i]);
  combine_into<kAtOnce>(bests + kFirstLine,
                        HWY_LIKELY(all<V>(is_right))
                            ? keys_of<kLargest>(plain)
                            : best_of([](V x) HWY_ATTR { return keys_of<kLargest>(x); }),
                        better);
  if constexpr (kFirstLine + kAtOnce < kLines)
    keep_extremes<kLargest, kLines, kWidth, kFirstLine + kAtOnce>(bests, values);
}

/// Runs one of the reducing actions. The values that do not count must be `neutral_for` it, and
/// `counted_or(x, column, number)` must give x with that number in their lanes.
template <Link::Action kAction, int kLines, int kWidth, class V>
HWY_INLINE void reduce_lines(Destination to, const V* values, auto counted_or) {
  using enum ChainAction;
  const auto value_at = [=](int i) HWY_ATTR { return values[i]; };
  if constexpr (kAction == AddToTotal) {
    add_signed<kLines, kWidth>(to, value_at);
  } else if constexpr (kAction == AddMagnitudesToTotal) {
    add_magnitudes<kLines, kWidth>(to, value_at);
  } else if constexpr (kAction == AddSquaresToTotal) {
    add_magnitudes<kLines, kWidth>(to, [=](int i) HWY_ATTR { return values[i] * values[i]; });
  } else if constexpr (kAction == AddToSquares) {
    add_lanes<kLines, ops::Squares<float>>(to, sums_of_terms<kWidth, true>(value_at, kItself));
  } else if constexpr (kAction == AddToDeviations) {
    const double* centers = to.field<ops::Deviations<float>, double>(0);
    const auto deviation = [=](Doubles x, int line, int64_t column) HWY_ATTR {
      return counted_or(minus_converted(x, as<Doubles>(centers[line])), column, 0);
    };
    add_lanes<kLines, ops::Deviations<float>, 1>(to,
                                                 sums_of_terms<kWidth, true>(value_at, deviation));
  } else {
    static_assert(kAction == KeepLargest || kAction == KeepSmallest);
    constexpr bool kLargest = kAction == KeepLargest;
    keep_extremes<kLargest, kLines, kWidth>(to.field<ops::Extreme<float, kLargest>, int32_t>(0),
                                            values);
  }
}

/// Adds each column of a group to its lane of `ops::Total`.
template <int kLines, int kWidth, class V>
HWY_INLINE void add_columns(LaneSpan lanes, const V* values) {
  const ScalableTag<double> d;
  const Rebind<float, decltype(d)> half;
  auto* totals = States<ops::Total<float>>{lanes}.field<double>(0);
#pragma GCC unroll 16
  for (int i = 0; i < kWidth; ++i, totals += 2 * MaxLanes(d)) {
    Doubles low = LoadU(d, totals);
    Doubles high = LoadU(d, totals + MaxLanes(d));
#pragma GCC unroll 16
    for (int line = 0; line < kLines; ++line) {
      const V value = values[line * kWidth + i];
      low = plus_converted(low, PromoteTo(d, LowerHalf(half, value)));
      high = plus_converted(high, PromoteTo(d, UpperHalf(half, value)));
    }
    StoreU(low, d, totals);
    StoreU(high, d, totals + MaxLanes(d));
  }
}

constexpr double neutral_for(Link::Action action) {
  if (action == Link::Action::KeepLargest) return -HUGE_VAL;
  return action == Link::Action::KeepSmallest ? HUGE_VAL : 0;
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
