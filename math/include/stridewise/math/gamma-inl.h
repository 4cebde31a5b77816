// The logarithm of the gamma function, which is computed in doubles, and its derivative.

/// For x >= -1/2. Up to 7.5, the recurrence gamma(x + 1) = x gamma(x) leads to a polynomial around
/// 2. Above that it takes Stirling's formula. One logarithm serves both.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> lgamma_above_poles(V x) {
  const MaskOf<V> is_far = x > 7.5;
  const V n = Round(x);
  DoubleDouble<V> factors = choose<V>(n < 1, product(Abs(x), sum(as<V>(1), x)),
                                      exactly(IfThenElse(Or(n < 2, is_far), x, as<V>(1))));
  for (int step = 1; step <= 6; ++step)
    factors = product(IfThenElse(AndNot(is_far, n > step + 1), x - step, as<V>(1)), factors);
  const DoubleDouble<V> log = plus_small(precise_log(factors.hi), factors.lo / factors.hi);
  const DoubleDouble<V> around_two =
      product(x - n, polynomial(exactly(x - n), coefficients::kLgamma<TFromV<V>>,
                                coefficients::kLgammaLows<TFromV<V>>));
  const V w = 1 / x;
  const V excess = mul_add(w, polynomial(w * w, coefficients::kStirling<TFromV<V>>),
                           coefficients::kStirlingOffset<TFromV<V>>[0]);
  return sum(
      choose<V>(is_far, product(fast_two_sum(x, as<V>(-0.5)), sum(log, as<V>(-1))), around_two),
      choose<V>(is_far, exactly(excess), choose<V>(n < 2, negated(log), log)));
}

/// Between the poles from -2 on, lgamma has zeros, where the terms of the reflection formula
/// cancel. This computes 1 / gamma to 100 bits, as a product, and takes one logarithm at the end.
template <class V>
STRIDEWISE_NOINLINE V lgamma_near_zeros(V x) {
  DoubleDouble<V> value =
      polynomial(exactly(x - Round(x)), coefficients::kReciprocalGamma<TFromV<V>>,
                 coefficients::kReciprocalGammaLows<TFromV<V>>);
  for (V step = as<V>(0); !none<V>(step <= Neg(Round(x))); step = step + 1)
    value = choose<V>(step <= Neg(Round(x)), product(x + step, normalized(value)), value);
  return Neg(precise_log1p(renormalized(sum(flip_sign(value, value.hi), as<V>(-1)))).hi);
}

/// Below -1/2 it takes the reflection gamma(x) gamma(-x) = -pi / (x sin(pi x)).
template <class V>
STRIDEWISE_INLINE V lgamma_of_double(V x) {
  const MaskOf<V> is_reflected = x < -0.5;
  const DoubleDouble<V> above = lgamma_above_poles(IfThenElse(is_reflected, Neg(x), x));
  V result = IfThenElse(IsFinite(above.hi), rounded(above), above.hi);
  const V r = Abs(x - Round(x));
  if (!none<V>(is_reflected)) {
    const DoubleDouble<V> sine =
        product(product(Abs(x), r), polynomial(product(r, r), coefficients::kSinc<TFromV<V>>,
                                               coefficients::kSincLows<TFromV<V>>));
    result =
        IfThenElse(is_reflected, Neg(rounded(sum(above, precise_log(normalized(sine))))), result);
    // Only doubles between -24 and -2 come so near a zero that they need more precision.
    const MaskOf<V> cancels = And(Abs(x + 13) < 11, Abs(result) < 4);
    if (!none<V>(cancels))
      result = IfThenElse(cancels, lgamma_near_zeros(IfThenElse(cancels, x, as<V>(-2.25))), result);
  }
  return IfThenElse(Or(IsInf(x), AndNot(x > 0, equals(r, 0))), as<V>(HUGE_VAL), result);
}

/// The same steps for floats. Plain doubles are precise enough for those, even near the zeros.
struct WidenedLgamma {
  template <class V>
  static STRIDEWISE_INLINE V of(V x) {
    const MaskOf<V> is_reflected = x < -0.5;
    const V a = IfThenElse(is_reflected, Neg(x), x);
    const MaskOf<V> is_far = a > 7.5;
    const V n = Round(a);
    V factors = IfThenElse(n < 1, Abs(a) * (a + 1), IfThenElse(Or(n < 2, is_far), a, as<V>(1)));
    for (int step = 1; step <= 6; ++step)
      factors = factors * IfThenElse(AndNot(is_far, n > step + 1), a - step, as<V>(1));
    const V log = BaseE::of(log_parts(factors));
    const V w = 1 / a;
    const V excess = mul_add(w, polynomial(w * w, coefficients::kStirling<TFromV<V>>),
                             coefficients::kStirlingOffset<TFromV<V>>[0]);
    V result = IfThenElse(is_far, mul_add(a - 0.5, log - 1, excess),
                          mul_add(a - n, polynomial(a - n, coefficients::kLgamma<TFromV<V>>),
                                  IfThenElse(n < 2, Neg(log), log)));
    const V r = Abs(a - n);
    if (!none<V>(is_reflected)) {
      const V sine = a * r * polynomial(r * r, coefficients::kSinc<TFromV<V>>);
      result = IfThenElse(is_reflected, Neg(result + BaseE::of(log_parts(sine))), result);
    }
    return IfThenElse(Or(IsInf(x), AndNot(x > 0, equals(r, 0))), as<V>(HUGE_VAL), result);
  }
};

template <class V>
STRIDEWISE_INLINE V lgamma(V x) {
  if constexpr (kIsSingle<V>) {
    return in_doubles<WidenedLgamma>(x);
  } else {
    return lgamma_of_double(x);
  }
}

/// The recurrence digamma(x) = digamma(x + 1) - 1 / x, taken twice, leads to y >= 2, where a
/// logarithm and a small polynomial remain.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> digamma_of_positive(DoubleDouble<V> x) {
  const DoubleDouble<V> y = sum(x, as<V>(2));
  const DoubleDouble<V> w = reciprocal_of(y);
  const V z = w.hi * w.hi;
  const DoubleDouble<V> excess =
      plus_small(fast_two_sum(w.hi * 0.5, z * polynomial(z, coefficients::kDigamma<TFromV<V>>)),
                 w.lo * mul_add(w.hi, 1.0 / 6, 0.5));
  const DoubleDouble<V> steps = sum(reciprocal_of(x), reciprocal_of(sum(x, as<V>(1))));
  return sum(precise_log(y), negated(sum(steps, excess)));
}

/// Below 0 it takes the reflection digamma(x) = digamma(1 - x) - pi cot(pi x).
template <class V>
STRIDEWISE_INLINE V digamma(V x) {
  const MaskOf<V> is_reflected = x < 0;
  const DoubleDouble<V> positive =
      digamma_of_positive(choose<V>(is_reflected, sum(as<V>(1), Neg(x)), exactly(x)));
  const V r = x - Round(x);
  const DoubleDouble<V> cotangent = quotient(
      polynomial(product(r, r), coefficients::kCot<TFromV<V>>, coefficients::kCotLows<TFromV<V>>),
      exactly(r));
  const V reflected =
      IfThenElse(equals(r, 0), NaN(DFromV<V>()), rounded(sum(positive, negated(cotangent))));
  const V usual =
      IfThenElse(is_reflected, reflected, IfThenElse(IsFinite(x), rounded(positive), x));
  return IfThenElse(Abs(x) < kEpsilon<V> / 1024, -1 / x, usual);
}
