// The range reduction and polynomial that the exponential functions share.
//
// Cody-Waite reduction writes x = n ln 2 + r with an integer n and |r| <= ln(2) / 2, so that
// e^x = 2^n e^r and a short polynomial gives e^r. ln 2 is split into a high and a low part.
// Subtracting n times the high part is exact, and n times the low part is carried as a correction.

/// Arguments beyond those at which e^x overflows, and at which its power of two is below
/// kVanishingExponent.
template <class V>
inline constexpr double kExpOverflow = kIsSingle<V> ? 89 : 710;
template <class V>
inline constexpr double kExpUnderflow = kIsSingle<V> ? -112 : -754;

/// A reduced argument: x = n ln 2 + r + lacking, where n is an integer, |r| <= ln(2) / 2, and
/// `lacking` is a small correction to r.
template <class V>
struct ExpArgument {
  V n;
  V r;
  V lacking;
};

/// Requires |x| to be at most about twice the overflow threshold, so that r is exact.
template <class V>
STRIDEWISE_INLINE ExpArgument<V> reduce_by_ln2(V x) {
  constexpr auto kLn2 =
      kHasFma ? coefficients::kLn2<TFromV<V>> : coefficients::kShortLn2<TFromV<V>>;
  const V n = round_product(x, std::numbers::log2e);
  return {n, mul_add(n, -kLn2[0], x), n * -kLn2[1]};
}

/// Clamps x to a range that is safe to reduce. The lower limit is well below the underflow
/// threshold, so that e^x still rounds to 0 after a caller multiplies it by a large factor.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> bounded_for_exp(DoubleDouble<V> x) {
  const V bounded = at_most(at_least(x.hi, kExpUnderflow<V> - 20), kExpOverflow<V>);
  return {bounded, IfThenElseZero(Eq(bounded, x.hi), x.lo)};
}

template <class V>
STRIDEWISE_INLINE ExpArgument<V> reduce_by_ln2(DoubleDouble<V> x) {
  const DoubleDouble<V> bounded = bounded_for_exp(x);
  const auto [n, r, lacking] = reduce_by_ln2(bounded.hi);
  return {n, r, lacking + bounded.lo};
}

/// e^(r + lacking) - 1 - r, which is below 0.07. `series` is kExp or kExpm1.
template <class V>
STRIDEWISE_INLINE V exp_tail(const ExpArgument<V>& x, const auto& series) {
  const V square = x.r * x.r;
  const V p = polynomial(x.r, series);
  return mul_add(square, p, mul_add(x.lacking, mul_add(square, p, x.r), x.lacking));
}

/// e^x / 2^n.
template <class V>
STRIDEWISE_INLINE V exp_mantissa(const ExpArgument<V>& x) {
  return x.r + exp_tail(x, coefficients::kExp<TFromV<V>>) + 1;
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> exp_mantissa_double_double(const ExpArgument<V>& x) {
  return normalized(
      plus_small(fast_two_sum(as<V>(1), x.r), exp_tail(x, coefficients::kExp<TFromV<V>>)));
}

template <class V>
STRIDEWISE_INLINE V exponential(const ExpArgument<V>& x) {
  return times_power_of_two(exp_mantissa(x), x.n);
}

/// For |x| below this "moderate" limit, the reduction's n is small enough that 2^n + 1 and 2^n - 1
/// are exact.
template <class V>
inline constexpr double kExpModerate = kIsSingle<V> ? 16 : 36;

/// e^x + c, given 2^n and `offset`, which is 2^n + c. Not normalized.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> exp_plus(const ExpArgument<V>& x, V power, V offset,
                                           const auto& series) {
  const DoubleDouble<V> head = fast_two_sum(offset, power * x.r);
  return {head.hi, mul_add(power, exp_tail(x, series), head.lo)};
}

/// e^x - 1, accurate for |x| < kExpModerate.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> moderate_expm1(V x) {
  const ExpArgument<V> reduced = reduce_by_ln2(x);
  const V power = power_of_two(reduced.n);
  return exp_plus(reduced, power, power - 1, coefficients::kExpm1<TFromV<V>>);
}

/// Represents value * 2^n. The scaling is deferred so that a product with it underflows only if the
/// final result does.
template <class Value, class V = Value>
struct Unscaled {
  Value value;
  V n;
};

/// Keeps an exponent within the range that `times_power_of_two` takes.
template <class V>
STRIDEWISE_INLINE V bounded_exponent(V x) {
  return at_most(at_least(x, -1.5 * kExponentBias<V>), 1.5 * kExponentBias<V>);
}

/// The reduced argument of 2^(n + fraction), where |fraction| <= 1 / 2.
template <class V>
STRIDEWISE_INLINE ExpArgument<V> in_base_two(V n, auto fraction) {
  const DoubleDouble<V> r = product(fraction, double_double_of<V>(coefficients::kLn2<TFromV<V>>));
  return {n, r.hi, r.lo};
}
