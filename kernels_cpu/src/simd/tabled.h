// Table-driven exp and log (Tang's method), for targets that can hold a table in registers. A table
// of 32 floats or 16 doubles narrows the reduced argument, which shortens the polynomial.
//
// exp: x = n ln 2 + r, where n is a multiple of 1 / 32 or 1 / 16. The table gives 2 to the power of
// n's fraction, a polynomial gives e^r, and n's integer part goes into the exponent.
//
// log: x = 2^k m with m in [1, 2). The leading bits of m select a table entry c near 1 / m. Then
// log x = k ln 2 - log c + log(1 + r), where r = m c - 1 is exact.
#pragma once

#include "highway.h"
#include "tables.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
inline constexpr int kIndexBits = kIsSingle<V> ? 5 : 4;

/// Adding this rounds a small value to a multiple of 2^-kIndexBits, the table's step, and leaves
/// the table index in the low bits.
template <class V>
inline constexpr double kStepRounder = kRounder<V> / (1 << kIndexBits<V>);

/// The small g with 2^n e^r = 2^floor(n) kPowers[index] (1 + g). `stepped` is n + kStepRounder, and
/// |r| is at most half a step times ln 2.
template <class V>
HWY_INLINE V growth_of(V stepped, V r) {
  return mul_add(mul_add(horner(r, tables::kExp<TFromV<V>>), r, 1), r,
                 look_up(tables::kPowerErrors<TFromV<V>>, bits_of(stepped)));
}

/// 2^n e^r, for the same arguments.
template <class V>
HWY_INLINE V power_times_exp(V stepped, V r) {
  const V power = look_up(tables::kPowers<TFromV<V>>, bits_of(stepped));
  return scale_natively(MulAdd(power, growth_of(stepped, r), power), stepped - kStepRounder<V>,
                        as<V>(kVanishingExponent<V>));
}

/// e^x * 2^kDoublings. x must be normalized, and at most about twice the overflow threshold.
template <int kDoublings = 0, class V>
HWY_INLINE V tabled_exp(DoubleDouble<V> x) {
  constexpr auto kLn2 = coefficients::kLn2<TFromV<V>>;
  const V stepped = mul_add(x.hi, std::numbers::log2e, kStepRounder<V>);
  const V n = stepped - kStepRounder<V>;
  return power_times_exp(kDoublings != 0 ? stepped + kDoublings : stepped,
                         mul_add(n, -kLn2[1], mul_add(n, -kLn2[0], x.hi)) + x.lo);
}

template <class V>
HWY_INLINE V tabled_exp_of_any(V x) {
  return tabled_exp<0, V>({at_most(x, kExpOverflow<V>), as<V>(-0.0)});
}

template <class V>
HWY_INLINE auto log_index(V normal) {
  return ShiftRight<kFractionBits<V> - kIndexBits<V>>(bits_of(normal));
}

/// The logarithm of 2^k / kReciprocals[index], as a double-double that is not normalized. The high
/// part is computed without rounding.
template <class Base, class V>
HWY_INLINE DoubleDouble<V> log_of_entry(V k, auto index) {
  // The last entry of each table is the logarithm of 2. Its low part is not negative, so an
  // infinite k gives infinities of the same sign in both parts, and their sum is not NaN.
  const V tail = look_up(Base::kTails, index);
  return {mul_add(k, Base::kHeads.back(), look_up(Base::kHeads, index)),
          Base::kTails.back() == 0 ? tail : mul_add(k, Base::kTails.back(), tail)};
}

/// log x = entry + log(1 + r), where `entry` comes from a table and r is small.
template <class V>
struct LogSplit {
  DoubleDouble<V> entry;
  V r;
};

/// Splits the logarithm of any x. r is exact.
template <class Base, class V>
HWY_INLINE LogSplit<V> split_log(V x) {
  const V mantissa = mantissa_of(x);
  const auto index = log_index(mantissa);
  return {log_of_entry<Base>(exponent_of(x), index),
          mul_add(mantissa, look_up(tables::kReciprocals<TFromV<V>>, index), -1)};
}

/// The logarithm minus its two largest terms: `entry.hi` and the leading term in r.
template <class Base, class V>
HWY_INLINE V small_terms(LogSplit<V> x) {
  const V series = mul_add(horner<1>(x.r, Base::kSeries), x.r, Base::kSeriesLows[0]);
  return MulAdd(series, x.r, x.entry.lo);
}

template <class Base, class V>
HWY_INLINE V tabled_log(V x) {
  const LogSplit<V> split = split_log<Base>(x);
  return split.entry.hi + mul_add(split.r, Base::kSeries[0], small_terms<Base>(split));
}

/// log(1 + x) for finite x > -1. r is computed from x itself, because 1 + x would round.
template <class V>
HWY_INLINE V tabled_log1p(V x) {
  // Choose the entry from slightly less than 1 + x. r is not exact here, and switching entries a
  // little late keeps r, and so its rounding error, small compared with the result.
  constexpr double kNearlyOne = 1 - 0.55 / (1 << 2 * kIndexBits<V>);
  const V near_sum = mul_add(x, kNearlyOne, kNearlyOne);
  const V k = exponent_of(near_sum);
  const auto index = log_index(near_sum);
  const V reciprocal = look_up(tables::kReciprocals<TFromV<V>>, index);
  const V scale = power_of_two(Neg(k));
  const LogSplit<V> split = {log_of_entry<tables::Log<TFromV<V>>>(k, index),
                             MulAdd(x * scale, reciprocal, mul_add(scale, reciprocal, -1))};
  return rounded(plus_small(fast_two_sum(split.entry.hi, split.r),
                            small_terms<tables::Log<TFromV<V>>>(split)));
}

/// log(1 + r) - r, with the extra precision that `pow` needs.
template <class V>
HWY_INLINE DoubleDouble<V> log1p_excess(V r) {
  constexpr auto& kCubic = tables::kLogCubic<TFromV<V>>;
  const V rest = mul_add(horner<1>(r, kCubic), r, tables::kLogCubicLows<TFromV<V>>[0]);
  const DoubleDouble<V> square = product(r, r);
  if constexpr (kIsSingle<V>) {
    return {square.hi * -0.5, mul_add(square.hi * r, rest + kCubic[0], square.lo * -0.5)};
  } else {
    const DoubleDouble<V> factor = product_plus(r, as<V>(kCubic[0]), as<V>(-0.5));
    return product(square, DoubleDouble<V>{factor.hi, MulAdd(r, rest, factor.lo)});
  }
}

/// log x for a positive finite x, as a normalized double-double with about ten extra bits.
template <class V>
HWY_INLINE DoubleDouble<V> tabled_log_double_double(V x) {
  const auto [entry, r] = split_log<tables::Log<TFromV<V>>>(x);
  const DoubleDouble<V> excess = log1p_excess(r);
  const DoubleDouble<V> fraction = fast_two_sum(r, excess.hi);
  return normalized(
      plus_small(fast_two_sum(entry.hi, fraction.hi), (fraction.lo + entry.lo) + excess.lo));
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
