// The accumulators of ops/ in vector registers, for the elements of one contiguous row.
//
// A RowAccumulator<State> starts empty, from the row's State, which may hold the result of a first
// pass. It has
//
//   Lane            the type that elements are loaded as;
//   neutral()       a vector of elements that change nothing;
//   add(x)          takes a vector of elements;
//   add(x, y, ...)  takes kAtOnce of them with less work;
//   merge(other)    takes another's elements;
//   finish(state)   adds its elements to the State. It returns false, and adds none, if some were
//                   beyond the range that it takes;
//   is_settled()    optionally, whether no further element could change what `finish` does.
#pragma once

#include "memory.h"
#include "stridewise/ops/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class State>
struct RowAccumulator {};

template <class T>
struct OfLanes {
  using Lane = T;
  using D = ScalableTag<T>;
  using V = Vec<D>;
  /// How many run side by side, to hide the latency of `add`.
  static constexpr int kSideBySide = 4;
  static constexpr int kAtOnce = 1;

  HWY_INLINE V neutral() const { return Zero(D()); }
};

template <class V>
HWY_INLINE auto sum_of_lanes(V x) {
  return GetLane(across_lanes(DFromV<V>(), x, kPlus));
}

/// More would not fit into the registers.
inline constexpr int kCompensatedSideBySide = HWY_MAX_BYTES >= 64 ? 4 : 2;

/// `ops::Compensated` in each lane.
struct CompensatedLanes {
  using V = Vec<ScalableTag<double>>;

  /// Adds x * scale, for a power of two or 0. Some additions are written as products, since many
  /// CPUs have separate units for those.
  HWY_INLINE void add(V x, V scale = as<V>(1)) {
    const V rounded = mul_add(x, scale, sum);
    const V taken = rounded - sum;
    error += mul_add(rounded - taken, -1, sum) + MulSub(x, scale, taken);
    sum = rounded;
  }
  HWY_INLINE void merge(const CompensatedLanes& other) {
    add(other.sum);
    error += other.error;
  }
  HWY_INLINE ops::Compensated total() const {
    CompensatedLanes all = *this;
    for_each_pairing(DFromV<V>(), [&](auto shuffle) HWY_ATTR {
      all.merge({shuffle(all.sum), shuffle(all.error)});
    });
    return {GetLane(all.sum), GetLane(all.error)};
  }

  V sum;
  V error;
};

HWY_INLINE CompensatedLanes no_terms() {
  return {Zero(ScalableTag<double>()), Zero(ScalableTag<double>())};
}

template <class T>
requires(sizeof(T) == 1) struct RowAccumulator<ops::Total<T>> : OfLanes<uint8_t> {
  HWY_INLINE explicit RowAccumulator(const ops::Total<T>& /*state*/)
      : sum(Zero(ScalableTag<uint64_t>())) {}
  HWY_INLINE void add(V x) { sum += SumsOf8(std::is_same_v<T, bool> ? Min(x, Set(D(), 1)) : x); }
  HWY_INLINE void merge(const RowAccumulator& other) { sum += other.sum; }
  HWY_INLINE bool finish(ops::Total<T>& state) const {
    state.merge({sum_of_lanes(sum)});
    return true;
  }

  Vec<ScalableTag<uint64_t>> sum;
};

/// For the states that only add up a term for each element.
template <class T>
struct SumOfTerms : OfLanes<T> {
  HWY_INLINE SumOfTerms() : sum(Zero(ScalableTag<T>())) {}
  HWY_INLINE void merge(const SumOfTerms& other) { sum += other.sum; }
  HWY_INLINE void keep(Mask<ScalableTag<T>> lanes) { sum = IfThenElseZero(lanes, sum); }

  Vec<ScalableTag<T>> sum;
};

template <class T>
requires(std::is_same_v<T, float> ||
         (std::integral<T> && sizeof(T) >= 4)) struct RowAccumulator<ops::Total<T>>
    : SumOfTerms<std::conditional_t<std::integral<T>, int64_t, double>> {
  static constexpr int kAtOnce = FloatElement<T> ? 2 : 1;

  HWY_INLINE explicit RowAccumulator(const ops::Total<T>& /*state*/) {}
  HWY_INLINE void add(auto x) { this->sum += x; }
  HWY_INLINE void add(auto x, auto y) {
    this->sum = plus_converted(this->sum, plus_converted(x, y));
  }
  HWY_INLINE bool finish(ops::Total<T>& state) const {
    state.sum += sum_of_lanes(this->sum);
    return true;
  }
};

template <>
struct RowAccumulator<ops::Squares<float>> : SumOfTerms<double> {
  static constexpr int kSideBySide = 8;

  HWY_INLINE explicit RowAccumulator(const ops::Squares<float>& /*state*/) {}
  HWY_INLINE void add(V x) { sum = MulAdd(x, x, sum); }
  HWY_INLINE bool finish(ops::Squares<float>& state) const {
    state.sum += sum_of_lanes(sum);
    return true;
  }
};

/// It does not test each element for being huge. Those that matter leave the sum huge, or NaN.
template <>
struct RowAccumulator<ops::Total<double>> : OfLanes<double> {
  static constexpr int kSideBySide = kCompensatedSideBySide;

  HWY_INLINE explicit RowAccumulator(const ops::Total<double>& /*state*/) : terms(no_terms()) {}
  HWY_INLINE void add(V x) { terms.add(x, as<V>(0x1p64)); }
  HWY_INLINE void merge(const RowAccumulator& other) { terms.merge(other.terms); }
  HWY_INLINE bool is_settled() const { return !all<V>(Abs(terms.sum) < HUGE_VAL); }
  HWY_INLINE void keep(MaskOf<V> lanes) {
    terms = {IfThenElseZero(lanes, terms.sum), IfThenElseZero(lanes, terms.error)};
  }
  HWY_INLINE bool finish(ops::Total<double>& state) const {
    const ops::Compensated total = terms.total();
    if (!(std::fabs(total.sum) + std::fabs(total.error) < ops::Total<double>::kHuge * 0x1p64))
      return false;
    state.ordinary.merge(total);
    return true;
  }

  CompensatedLanes terms;
};

template <FloatElement T, bool kCounts>
struct RowAccumulator<ops::TotalOfNumbers<T, kCounts>> : OfLanes<double> {
  using State = ops::TotalOfNumbers<T, kCounts>;
  static constexpr int kSideBySide = std::is_same_v<T, float> ? 4 : kCompensatedSideBySide;
  static constexpr bool kSkipsNans = true;

  HWY_INLINE explicit RowAccumulator(const State& state) : total(state.total), count(Zero(D())) {}
  HWY_INLINE V neutral() const { return as<V>(NAN); }
  HWY_INLINE void add(V x) {
    const MaskOf<V> is_number = Eq(x, x);
    if constexpr (std::is_same_v<T, float>) {
      total.sum = plus_where(is_number, total.sum, x);
    } else {
      total.add(IfThenElseZero(is_number, x));
    }
    if constexpr (kCounts) count = plus_where(is_number, count, as<V>(1));
  }
  HWY_INLINE void merge(const RowAccumulator& other) {
    total.merge(other.total);
    count += other.count;
  }
  HWY_INLINE bool is_settled() const requires std::is_same_v<T, double> {
    return total.is_settled();
  }
  HWY_INLINE bool finish(State& state) const {
    if (!total.finish(state.total)) return false;
    if constexpr (kCounts) state.count += sum_of_lanes(count);
    return true;
  }

  RowAccumulator<ops::Total<T>> total;
  V count;
};

template <>
struct RowAccumulator<ops::Squares<double>::Survey> : OfLanes<double> {
  HWY_INLINE explicit RowAccumulator(const ops::Squares<double>::Survey& /*state*/)
      : largest(Zero(D())) {}
  HWY_INLINE void add(V x) { largest = at_least(largest, Abs(x)); }
  HWY_INLINE void merge(const RowAccumulator& other) { largest = Max(largest, other.largest); }
  HWY_INLINE double largest_of_lanes() const { return GetLane(MaxOfLanes(D(), largest)); }
  HWY_INLINE bool finish(ops::Squares<double>::Survey& state) const {
    state.merge({largest_of_lanes()});
    return true;
  }

  V largest;
};

/// The scaled squares are below 16. Each sum starts from twice that, so that it is always the
/// larger term, and two FMAs give it and its rounding error.
template <>
struct RowAccumulator<ops::Squares<double>> : OfLanes<double> {
  static constexpr double kStart = 32;

  HWY_INLINE explicit RowAccumulator(const ops::Squares<double>& state)
      : scale(as<V>(state.scale)), squares{as<V>(kStart), as<V>(0)} {}
  HWY_INLINE void add(V x) {
    const DoubleDouble<V> next = product_plus(x * scale, x * scale, squares.sum);
    squares = {next.hi, squares.error + next.lo};
  }
  HWY_INLINE void merge(const RowAccumulator& other) { squares.merge(other.own_squares()); }
  HWY_INLINE bool finish(ops::Squares<double>& state) const {
    state.squares.merge(own_squares().total());
    return true;
  }
  HWY_INLINE CompensatedLanes own_squares() const { return {squares.sum - kStart, squares.error}; }

  V scale;
  CompensatedLanes squares;
};

template <>
struct RowAccumulator<ops::Deviations<double>::Survey> : OfLanes<double> {
  static constexpr int kSideBySide = kCompensatedSideBySide;

  HWY_INLINE explicit RowAccumulator(const ops::Deviations<double>::Survey& state)
      : total(state.total), magnitudes({}) {}
  HWY_INLINE void add(V x) {
    total.add(x);
    magnitudes.add(x);
  }
  HWY_INLINE void merge(const RowAccumulator& other) {
    total.merge(other.total);
    magnitudes.merge(other.magnitudes);
  }
  HWY_INLINE bool is_settled() const { return total.is_settled(); }
  HWY_INLINE bool finish(ops::Deviations<double>::Survey& state) const {
    if (!total.finish(state.total)) return false;
    state.largest = std::max(state.largest, magnitudes.largest_of_lanes());
    return true;
  }

  RowAccumulator<ops::Total<double>> total;
  RowAccumulator<ops::Squares<double>::Survey> magnitudes;
};

template <>
struct RowAccumulator<ops::Deviations<float>> : SumOfTerms<double> {
  HWY_INLINE explicit RowAccumulator(const ops::Deviations<float>& state)
      : center(as<V>(state.center)) {}
  HWY_INLINE V neutral() const { return center; }
  HWY_INLINE void add(V x) { sum = MulAdd(x - center, x - center, sum); }
  HWY_INLINE bool finish(ops::Deviations<float>& state) const {
    state.squares += sum_of_lanes(sum);
    return true;
  }

  V center;
};

template <>
struct RowAccumulator<ops::Deviations<double>> : SumOfTerms<double> {
  static constexpr int kSideBySide = kCompensatedSideBySide;

  HWY_INLINE explicit RowAccumulator(const ops::Deviations<double>& state)
      : center(as<V>(state.center)), scale(as<V>(state.scale)), squares(no_terms()) {}
  /// The center came from scaling a double, so this gives it back exactly.
  HWY_INLINE V neutral() const { return center / scale; }
  HWY_INLINE void add(V x) {
    const V distance = MulSub(x, scale, center);
    sum += distance;
    squares.add(distance * distance);
  }
  HWY_INLINE void merge(const RowAccumulator& other) {
    sum += other.sum;
    squares.merge(other.squares);
  }
  HWY_INLINE bool finish(ops::Deviations<double>& state) const {
    state.merge({.distances = sum_of_lanes(sum), .squares = squares.total()});
    return true;
  }

  V center;
  V scale;
  CompensatedLanes squares;
};

/// The steps of `ops::Product` in each lane. A product of floats needs no `error`.
template <FloatElement T>
struct RowAccumulator<ops::Product<T>> : OfLanes<double> {
  static constexpr bool kIsCompensated = std::is_same_v<T, double>;
  static constexpr int kSideBySide = kIsCompensated ? 2 : 4;
  static constexpr int kAtOnce = ops::kFactorsAtOnce;
  using Exponents = ScalableTag<int64_t>;

  HWY_INLINE explicit RowAccumulator(const ops::Product<T>& /*state*/)
      : mantissa(neutral()), error(Zero(D())), exponent(Zero(Exponents())) {}
  HWY_INLINE V neutral() const { return as<V>(1); }
  HWY_INLINE void add(std::same_as<V> auto... x) {
    if constexpr (kIsCompensated) {
      (multiply_by(x * take_exponent(x)), ...);
    } else {
      multiply_by((x * ...));
    }
    const V factor = take_exponent(mantissa);
    mantissa *= factor;
    if constexpr (kIsCompensated) error *= factor;
  }
  /// It need not normalize, since only a few mantissas near 1 are ever merged.
  HWY_INLINE void merge(const RowAccumulator& other) {
    const V more_error = mantissa * other.error;
    multiply_by(other.mantissa);
    error += more_error;
    exponent += other.exponent;
  }
  HWY_INLINE bool finish(ops::Product<T>& state) const {
    RowAccumulator all = *this;
    for_each_pairing(D(), [&](auto shuffle) HWY_ATTR {
      RowAccumulator other = all;
      other.mantissa = shuffle(all.mantissa);
      other.error = shuffle(all.error);
      other.exponent = BitCast(Exponents(), shuffle(BitCast(D(), all.exponent)));
      all.merge(other);
    });
    ops::Product<T> total;
    total.mantissa = GetLane(all.mantissa);
    if constexpr (kIsCompensated) total.error = GetLane(all.error);
    total.exponent.value = GetLane(all.exponent);
    state.merge(total);
    return true;
  }

  HWY_INLINE void multiply_by(V x) {
    const DoubleDouble<V> exact = product(mantissa, x);
    mantissa = exact.hi;
    if constexpr (kIsCompensated) error = MulAdd(error, x, exact.lo);
  }
  /// As `ops::Exponent::take`.
  HWY_INLINE V take_exponent(V x) {
    const auto power = bits_of(Min(And(x, Inf(D())), as<V>(0x1p1022)));
    exponent += BitCast(Exponents(), ShiftRight<kFractionBits<V>>(power)) -
                Set(Exponents(), kExponentBias<V>);
    return from_bits<V>(bits_of(as<V>(0x1p1023)) - power);
  }

  V mantissa;
  V error;
  Vec<Exponents> exponent;
};

template <std::integral T, bool kLargest>
struct RowAccumulator<ops::Extreme<T, kLargest>>
    : OfLanes<typename ops::Extreme<T, kLargest>::Key> {
  using Key = typename ops::Extreme<T, kLargest>::Key;
  using V = Vec<ScalableTag<Key>>;

  HWY_INLINE explicit RowAccumulator(const ops::Extreme<T, kLargest>& /*state*/)
      : best(neutral()) {}
  HWY_INLINE V neutral() const { return Set(DFromV<V>(), ops::weakest<Key, kLargest>()); }
  HWY_INLINE void add(V x) { best = kLargest ? Max(best, x) : Min(best, x); }
  HWY_INLINE void merge(const RowAccumulator& other) { add(other.best); }
  HWY_INLINE bool is_settled() const requires std::is_same_v<T, bool> {
    const MaskOf<V> is_false = Eq(best, Zero(DFromV<V>()));
    return kLargest ? !all<V>(is_false) : !none<V>(is_false);
  }
  HWY_INLINE bool finish(ops::Extreme<T, kLargest>& state) const {
    HWY_ALIGN_MAX Key keys[HWY_LANES(Key)];
    Store(best, DFromV<V>(), keys);
    ops::Extreme<Key, kLargest> all;
    for (const Key key : keys) all.take(key);
    state.add(static_cast<T>(all.best));
    return true;
  }

  V best;
};

/// Max and Min may drop a NaN or the sign of a zero, so both are tracked beside them. The largest
/// element is negative only if all are, and the smallest if any is.
template <FloatElement T, bool kLargest>
struct RowAccumulator<ops::Extreme<T, kLargest>> : OfLanes<T> {
  using V = Vec<ScalableTag<T>>;
  static constexpr int kSideBySide = 2;
  static constexpr int kAtOnce = 2;

  HWY_INLINE explicit RowAccumulator(const ops::Extreme<T, kLargest>& /*state*/)
      : best(neutral()), signs(best), are_numbers(Eq(best, best)) {}
  HWY_INLINE V neutral() const { return as<V>(ops::weakest<T, kLargest>()); }
  HWY_INLINE void add(V x) { take(x, x, And(are_numbers, Eq(x, x))); }
  HWY_INLINE void add(V x, V y) {
    take(kLargest ? Max(x, y) : Min(x, y), kLargest ? And(x, y) : Or(x, y),
         where_ordered(are_numbers, x, y));
  }
  HWY_INLINE void merge(const RowAccumulator& other) {
    take(other.best, other.signs, And(are_numbers, other.are_numbers));
  }
  HWY_INLINE bool is_settled() const { return !all<V>(are_numbers); }
  HWY_INLINE void take(V x, V sign, MaskOf<V> are_all_numbers) {
    best = kLargest ? Max(best, x) : Min(best, x);
    signs = kLargest ? And(signs, sign) : Or(signs, sign);
    are_numbers = are_all_numbers;
  }
  HWY_INLINE bool finish(ops::Extreme<T, kLargest>& state) const {
    if (is_settled()) {
      state.add(T{NAN});
      return true;
    }
    const V extreme = across_lanes(
        DFromV<V>(), best, [](V a, V b) HWY_ATTR { return kLargest ? Max(a, b) : Min(a, b); });
    const bool is_negative = kLargest ? all<V>(has_sign_bit(signs)) : !none<V>(has_sign_bit(signs));
    state.add(std::copysign(GetLane(extreme), is_negative ? T{-1} : T{1}));
    return true;
  }

  V best;
  V signs;
  MaskOf<V> are_numbers;
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
