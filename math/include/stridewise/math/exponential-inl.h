// The exponentials, the logarithms, and the functions that are made of one.

template <class V>
STRIDEWISE_INLINE V exp(V x) {
  return exponential(reduce_by_ln2(at_most(at_least(x, kExpUnderflow<V>), kExpOverflow<V>)));
}

template <class V>
STRIDEWISE_INLINE V exp2(V x) {
  const V bounded = bounded_exponent(x);
  const V n = Round(bounded);
  return exponential(in_base_two(n, bounded - n));
}

template <class V>
STRIDEWISE_INLINE V rounded_moderate_expm1(V x) {
  return Or(rounded(moderate_expm1(x)), sign_bit(x));  // Restores the sign of -0.
}

/// For |x| >= kExpModerate, one of e^x and 1 is tiny beside the other, so nothing cancels. For
/// large x, the -1 is folded into the polynomial's low-order terms.
template <class V>
STRIDEWISE_INLINE V expm1(V x) {
  const MaskOf<V> is_moderate = Abs(x) < kExpModerate<V>;
  const V moderate = rounded_moderate_expm1(x);
  if (all<V>(is_moderate)) [[likely]]
    return moderate;
  const ExpArgument<V> reduced = reduce_by_ln2(at_most(at_least(x, -64), kExpOverflow<V>));
  const DoubleDouble<V> head = fast_two_sum(as<V>(1), reduced.r);
  const V tail = exp_tail(reduced, coefficients::kExp<TFromV<V>>) +
                 (head.lo - power_of_two(Neg(at_most(reduced.n, 100))));
  const V far =
      IfThenElse(x < 0, exponential(reduced) - 1, times_power_of_two(head.hi + tail, reduced.n));
  return IfThenElse(is_moderate, moderate, far);
}

/// log(1 + f) in another base b, where `of_e` holds the parts of log_b(e).
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> in_base(V f, const auto& of_e) {
  return product(fast_two_sum(f, log_tail(f, as<V>(-0.0))), double_double_of<V>(of_e));
}

struct Base2 {
  template <class V>
  static STRIDEWISE_INLINE V of(LogParts<V> x) {
    const DoubleDouble<V> fraction = in_base(x.f, coefficients::kLog2OfE<TFromV<V>>);
    return rounded(plus_small(fast_two_sum(x.k, fraction.hi), fraction.lo));
  }
};

struct Base10 {
  template <class V>
  static STRIDEWISE_INLINE V of(LogParts<V> x) {
    constexpr auto kOfTwo = coefficients::kShortLog10Of2<TFromV<V>>;
    const DoubleDouble<V> fraction = in_base(x.f, coefficients::kLog10OfE<TFromV<V>>);
    return rounded(plus_small(fast_two_sum(x.k * kOfTwo[0], fraction.hi),
                              mul_add(x.k, kOfTwo[1], fraction.lo)));
  }
};

template <class V>
STRIDEWISE_INLINE V log(V x) {
  return logarithm<BaseE>(x);
}

template <class V>
STRIDEWISE_INLINE V log2(V x) {
  return logarithm<Base2>(x);
}

template <class V>
STRIDEWISE_INLINE V log10(V x) {
  return logarithm<Base10>(x);
}

/// For a finite x above -1.
template <class V>
STRIDEWISE_INLINE V finite_log1p(V x) {
  return Or(BaseE::of(log1p_parts(x)), sign_bit(x));  // Restores the sign of -0.
}

template <class V>
STRIDEWISE_INLINE V log1p(V x) {
  return with_special_logs(x + 1, finite_log1p(x));
}

template <class V>
STRIDEWISE_INLINE V logaddexp(V a, V b) {
  const V larger = at_least(a, b);
  const DoubleDouble<V> gap =
      choose<V>(Eq(a, b), exactly(as<V>(0)), sum(at_most(b, a), Neg(larger)));
  return IfThenElse(IsNaN(gap.hi), gap.hi, larger + log1p_exp(reduce_by_ln2(gap)));
}

template <class V>
STRIDEWISE_INLINE V xlogy(V x, V y) {
  return IfThenZeroElse(AndNot(IsNaN(y), equals(x, 0)), x * log(y));
}

template <class V>
STRIDEWISE_INLINE V entr(V x) {
  const V special = IfThenElse(x < 0, as<V>(-HUGE_VAL), IfThenZeroElse(equals(x, 0), Neg(x)));
  // Adding 0 turns the -0 at x = 1 into +0.
  return IfThenElse(And(x > 0, x < HUGE_VAL), rounded_product(Neg(x), precise_log(x)) + 0, special);
}

template <class V>
STRIDEWISE_INLINE V xlog1py(V x, V y) {
  const DoubleDouble<V> log = precise_log1p(exactly(y));
  const V result = rounded_product(x, {with_special_logs(y + 1, log.hi), log.lo});
  return IfThenZeroElse(AndNot(IsNaN(y), equals(x, 0)), result);
}

/// larger + log2(1 + 2^gap). Far below 0 the logarithm is proportional to 2^gap, so most of that
/// power is applied last, where it can underflow without harm.
template <class V>
STRIDEWISE_INLINE V logaddexp2(V a, V b) {
  const V larger = at_least(a, b);
  const DoubleDouble<V> gap =
      choose<V>(Eq(a, b), exactly(as<V>(0)), sum(at_most(b, a), Neg(larger)));
  // From here down, 2^gap is far below the smallest subnormal.
  constexpr int kVanishing = -(kExponentBias<V> + kFractionBits<V> + 4);
  const V bounded = at_least(gap.hi, kVanishing);
  const V n = Round(bounded);
  const DoubleDouble<V> mantissa = exp_mantissa_double_double(
      in_base_two(n, DoubleDouble<V>{bounded - n, IfThenElseZero(Eq(bounded, gap.hi), gap.lo)}));
  const V early = at_least(n, -kFractionBits<V> - 10);
  const V power = power_of_two(early);
  const DoubleDouble<V> excess =
      normalized(product(precise_log1p<V>({mantissa.hi * power, mantissa.lo * power}),
                         double_double_of<V>(coefficients::kLog2OfE<TFromV<V>>)));
  const V late = IfThenElseZero(n > kVanishing, power_of_two(n - early));
  const V result = rounded(sum(scaled_by(excess, late), larger));
  return IfThenElse(IsNaN(gap.hi), gap.hi,
                    IfThenElse(AndNot(Eq(a, b), IsFinite(larger)), result, larger + 1));
}

/// x * mantissa * 2^n for any x and any finite whole n. The exponent of x joins n first, so that
/// only the last step can overflow or underflow.
template <class V>
STRIDEWISE_INLINE V times_unscaled(V x, DoubleDouble<V> mantissa, V n) {
  const LogParts<V> parts = subnormal_log_parts(Abs(x));
  const V own = parts.f + 1;
  const V result =
      times_power_of_two(fused(own, mantissa.hi, own * mantissa.lo), bounded_exponent(parts.k + n));
  return IfThenElse(AndNot(equals(x, 0), IsFinite(x)), flip_sign(result, x), x);
}

/// x * 2^n for a finite whole n.
template <class V>
STRIDEWISE_INLINE V ldexp_whole(V x, V n) {
  if constexpr (HasTables<V>) return scale_natively(x, n);
  return times_unscaled(x, exactly(as<V>(1)), n);
}

/// x * 2^y.
template <class V>
STRIDEWISE_INLINE V ldexp(V x, V y) {
  const V n = Round(y);
  const V usual = times_unscaled(x, exp_mantissa_double_double(in_base_two(n, y - n)), n);
  return IfThenElse(IsFinite(y), usual, x * IfThenZeroElse(y < 0, y));
}
