// The relatives of the error function: the normal distribution and the inverses.

/// erfcx(a) = e^(a^2) erfc(a), for an a >= 0 that is far from overflow. It is 1 / (1 + 2 a) times a
/// function that stays between 1 and 1.3, and is a polynomial in (a - c) / (a + c).
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> scaled_erfc(DoubleDouble<V> a) {
  const V center = as<V>(coefficients::kErfcCenter);
  const DoubleDouble<V> slow =
      polynomial(normalized(quotient(sum(a, Neg(center)), sum(a, center))),
                 coefficients::kErfcx<TFromV<V>>, coefficients::kErfcxLows<TFromV<V>>);
  return normalized(
      quotient(normalized(slow), sum(DoubleDouble<V>{a.hi + a.hi, a.lo + a.lo}, as<V>(1))));
}

/// Far above 0 it is proportional to 1 / x, so x is scaled into range. Below 0 it is
/// 2 e^(x^2) - erfcx(-x).
template <class V>
STRIDEWISE_INLINE V erfcx(V x) {
  const V scale = IfThenElse(x > 1 / kSmallestNormal<V> * 0x1p-20, as<V>(0x1p-40), as<V>(1));
  const DoubleDouble<V> positive = scaled_erfc(exactly(Abs(x) * scale));
  const ExpArgument<V> reduced = reduce_by_ln2(product(x, x));
  const V shrink = power_of_two(Neg(at_most(reduced.n, 100)) - 1);
  const DoubleDouble<V> mantissa = sum(exp_mantissa_double_double(reduced),
                                       negated<V>({positive.hi * shrink, positive.lo * shrink}));
  const V negative = times_power_of_two(rounded(mantissa), reduced.n + 1);
  return IfThenElse(x < 0, IfThenElse(x < -30, as<V>(HUGE_VAL), negative),
                    IfThenZeroElse(equals(x, HUGE_VAL), positive.hi * scale));
}

/// The probability that a standard normal value is above |x|, and what it is made of.
template <class V>
struct NormalTail {
  STRIDEWISE_INLINE V rounded_tail() const { return times_power_of_two(tail.value.hi, tail.n); }
  /// It is too large where the tail is below 2^-90, which makes no difference beside 1.
  STRIDEWISE_INLINE DoubleDouble<V> negated_tail() const {
    const V power = Neg(power_of_two(at_least(tail.n, -90)));
    return {tail.value.hi * power, tail.value.lo * power};
  }

  /// erfcx(|x| / sqrt(2)).
  DoubleDouble<V> scaled;
  Unscaled<DoubleDouble<V>, V> tail;
};

template <class V>
STRIDEWISE_INLINE NormalTail<V> normal_tail(V x) {
  const V size = at_most(Abs(x), 0x1p60);
  const DoubleDouble<V> scaled =
      scaled_erfc(product(size, double_double_of<V>(coefficients::kSqrtHalf<TFromV<V>>)));
  const ExpArgument<V> reduced = reduce_by_ln2(product(size * -0.5, size));
  // The tail vanishes long before this bound, which keeps the product of ordinary size.
  return {scaled,
          {normalized(product(choose<V>(size > 64, exactly(as<V>(0)), scaled),
                              exp_mantissa_double_double(reduced))),
           reduced.n - 1}};
}

/// With s = |x|, c = kNdtrCenter and w = 1 / (s + c), the tail is e^(-s^2 / 2) w P(1 - 2 c w).
/// Plain doubles are precise enough for floats.
struct WidenedNdtr {
  template <class V>
  static STRIDEWISE_INLINE V of(V x) {
    const V size = at_most(Abs(x), coefficients::kNdtrEnd<float>);
    const V w = 1 / (size + coefficients::kNdtrCenter);
    const V smooth = horner(mul_add(w, -2 * coefficients::kNdtrCenter, 1),
                            coefficients::kWidenedNdtr<TFromV<V>>);
    const V square = size * size;
    const V n = round_product(square, -std::numbers::log2e / 2);
    const V r = MulSub(square, as<V>(-std::numbers::log2e / 2), n);
    const V tail = w * smooth * horner(r, coefficients::kWidenedExp2<TFromV<V>>) * power_of_two(n);
    return IfThenElse(x < 0, IfThenZeroElse(tail < 0x1p-151, tail), 1 - tail);
  }
};

/// The same formula in double-double arithmetic.
template <class V>
STRIDEWISE_INLINE V ndtr_of_double(V x) {
  // Below the lower bound the result is 1 / 2, and the square could underflow.
  const V size = at_most(at_least(Abs(x), 0x1p-64), coefficients::kNdtrEnd<double>);
  const DoubleDouble<V> w = reciprocal_of(sum(size, as<V>(coefficients::kNdtrCenter)));
  const DoubleDouble<V> step = scaled_by(w, -2 * coefficients::kNdtrCenter);
  const DoubleDouble<V> smooth =
      polynomial(normalized(plus_small(fast_two_sum(as<V>(1), step.hi), step.lo)),
                 coefficients::kNdtr<TFromV<V>>, coefficients::kNdtrLows<TFromV<V>>);
  const DoubleDouble<V> exponent = product(size * -0.5, size);
  ExpArgument<V> reduced = reduce_by_ln2(exponent.hi);
  reduced.lacking = reduced.lacking + exponent.lo;
  const DoubleDouble<V> tail = product(product(w, smooth), exp_mantissa_double_double(reduced));
  // A smaller power would change nothing beside 1.
  const DoubleDouble<V> negated_tail = scaled_by(tail, Neg(power_of_two(at_least(reduced.n, -90))));
  return IfThenElse(x < 0, times_power_of_two(rounded(tail), IfThenElseZero(x < 0, reduced.n)),
                    rounded(plus_small(fast_two_sum(as<V>(1), negated_tail.hi), negated_tail.lo)));
}

template <class V>
STRIDEWISE_INLINE V ndtr(V x) {
  if constexpr (kIsSingle<V>) {
    return in_doubles<WidenedNdtr>(x);
  } else {
    return ndtr_of_double(x);
  }
}

/// Below 0 it is log(erfcx / 2) - x^2 / 2, and above it log1p(-tail). One logarithm serves both.
template <class V>
STRIDEWISE_INLINE V log_ndtr(V x) {
  const NormalTail<V> normal = normal_tail(x);
  const DoubleDouble<V> tail = normal.negated_tail();
  const MaskOf<V> is_below = x < 0;
  const LogParts<V> below = log_parts(normal.scaled.hi);
  const LogParts<V> above = log1p_parts(tail.hi);
  const DoubleDouble<V> log =
      precise_log(IfThenElse(is_below, below.k - 1, above.k),
                  choose<V>(is_below, exactly(below.f), precise_fraction(tail, above)));
  const DoubleDouble<V> exponent = product(x * -0.5, x);
  const V lower = rounded(plus_small(sum(exponent, log), normal.scaled.lo / normal.scaled.hi));
  return IfThenElse(is_below, IfThenElse(IsFinite(lower), lower, exponent.hi),
                    IfThenElse(normal.tail.n < -70, Neg(normal.rounded_tail()), log.hi));
}

/// erfinv(y) / y, for |y| <= 1 / 2.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> erfinv_ratio(V y) {
  return polynomial(product(y, y), coefficients::kErfinv<TFromV<V>>,
                    coefficients::kErfinvLows<TFromV<V>>);
}

/// The a with erfc(a) = q, for 0 < q <= 1 / 2. A polynomial in sqrt(-log q) gives half of its
/// digits, and a Newton step on log(erfcx a) - a^2 = log q gives the rest.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> inverse_erfc(V q) {
  const DoubleDouble<V> log = precise_log(q);
  const V t = Sqrt(Neg(log.hi));
  const V guess =
      t * polynomial((t - coefficients::kErfcinvCenter) / (t + coefficients::kErfcinvCenter),
                     coefficients::kErfcinvGuess<TFromV<V>>);
  const DoubleDouble<V> scaled = scaled_erfc(exactly(guess));
  const V excess = rounded(sum(precise_log(scaled), negated(sum(product(guess, guess), log))));
  return {guess, excess * scaled.hi * (0.5 / std::numbers::inv_sqrtpi)};
}

/// `usual` where q is positive, infinity where it is 0, and NaN elsewhere.
template <class V>
STRIDEWISE_INLINE V with_poles(V q, V usual) {
  return IfThenElse(q > 0, usual, IfThenElse(equals(q, 0), as<V>(HUGE_VAL), NaN(DFromV<V>())));
}

template <class V>
STRIDEWISE_INLINE V erfinv(V y) {
  const V q = 1 - Abs(y);
  return IfThenElse(Abs(y) < 0.5, rounded_product(y, normalized(erfinv_ratio(y))),
                    flip_sign(with_poles(q, rounded(inverse_erfc(q))), y));
}

/// sqrt(2) erfinv(2 p - 1), from the nearer end, where that difference is exact.
template <class V>
STRIDEWISE_INLINE V ndtri(V p) {
  const V y = mul_add(p, 2, -1);
  const V q = IfThenElse(y < 0, p, 1 - p) * 2;
  const DoubleDouble<V> a = choose<V>(q > 0.5, product(Abs(y), erfinv_ratio(y)), inverse_erfc(q));
  const DoubleDouble<V> root = double_double_of<V>(coefficients::kSqrtHalf<TFromV<V>>);
  return flip_sign(with_poles(q, rounded(product(normalized(a), root)) * 2), y);
}
