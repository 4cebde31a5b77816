// Activations.

/// 1 / (1 + e^x), given `power` = 2^n and `offset` = 1 + 2^n. A Newton step refines the reciprocal.
template <class V>
STRIDEWISE_INLINE V over_one_plus_exp(const ExpArgument<V>& x, V power, DoubleDouble<V> offset) {
  const DoubleDouble<V> bottom =
      plus_small(exp_plus(x, power, offset.hi, coefficients::kExp<TFromV<V>>), offset.lo);
  const V guess = 1 / rounded(bottom);
  return mul_add(guess, NegMulAdd(guess, bottom.lo, residual(as<V>(1), guess, bottom.hi)), guess);
}

template <class V>
STRIDEWISE_INLINE V moderate_sigmoid(V x) {
  const ExpArgument<V> reduced = reduce_by_ln2(Neg(x));
  const V power = power_of_two(reduced.n);
  return over_one_plus_exp(reduced, power, {power + 1, as<V>(-0.0)});
}

/// 1 / (1 + e^x). If e^x is the larger term, both are divided by its power of two.
template <class V>
STRIDEWISE_INLINE Unscaled<V> over_one_plus_exp(const ExpArgument<V>& x) {
  // A smaller term would change nothing beside 1, and could make a product underflow.
  const V smaller = power_of_two(Neg(at_most(Abs(x.n), kFractionBits<V> + 12)));
  const V power = IfThenElse(x.n < 0, smaller, as<V>(1));
  return {over_one_plus_exp(x, power, fast_two_sum(as<V>(1), smaller)), at_most(Neg(x.n), 0)};
}

/// -x, clamped to where sigmoid(x) is neither 1 nor so small that any product with it vanishes.
template <class V>
STRIDEWISE_INLINE V bounded_for_sigmoid(V x) {
  return at_most(at_least(Neg(x), -64), 20 - kExpUnderflow<V>);
}

/// sigmoid(x) for any x.
template <class V>
STRIDEWISE_INLINE Unscaled<V> sigmoid_of(V x) {
  return over_one_plus_exp(reduce_by_ln2(bounded_for_sigmoid(x)));
}

template <class V>
STRIDEWISE_INLINE Unscaled<V> sigmoid_of(DoubleDouble<V> x) {
  const V bounded = bounded_for_sigmoid(x.hi);
  const auto [n, r, lacking] = reduce_by_ln2(bounded);
  return over_one_plus_exp<V>({n, r, lacking - IfThenElseZero(Eq(bounded, Neg(x.hi)), x.lo)});
}

/// x * factor, where the factor vanishes for very negative x. x is clamped from below, so that -inf
/// gives -0 and not NaN.
template <class V>
STRIDEWISE_INLINE V gated(V x, Unscaled<V> factor) {
  return times_power_of_two(at_least(x, -1024) * factor.value, factor.n);
}

template <class V>
STRIDEWISE_INLINE V sigmoid(V x) {
  const Unscaled<V> unscaled = sigmoid_of(x);
  return times_power_of_two(unscaled.value, unscaled.n);
}

template <class V>
STRIDEWISE_INLINE V silu(V x) {
  return gated(x, sigmoid_of(x));
}

/// Up to here, the normal distribution's tail is far from underflow.
inline constexpr double kGeluModerate = 12;

/// It is max(x, 0) less |x| times the normal distribution's tail. That tail is e^(-x^2 / 2), whose
/// exponent is a double-double, times a smooth factor. With kIsModerate, |x| must be below
/// kGeluModerate.
template <bool kIsModerate = false, class V>
STRIDEWISE_INLINE V gelu(V x) {
  // From here on the tail rounds to 0.
  constexpr double kEnd = kIsSingle<V> ? 14.85 : 39;
  const V size = kIsModerate ? Abs(x) : at_most(Abs(x), kEnd);
  const V u = size / mul_add(size, coefficients::kGeluSlope, 1);
  const V slope = horner(u - coefficients::kGeluCenter, coefficients::kGelu<TFromV<V>>);
  const V smooth = fused(slope, u, as<V>(0.5));
  const DoubleDouble<V> exponent = product(size * -0.5, size);
  const auto [n, rough, lacking] = reduce_by_ln2(exponent.hi);
  const V r = rough + (lacking + exponent.lo);
  const V mantissa =
      mul_add(smooth, mul_add(horner(r, coefficients::kExp<TFromV<V>>), r * r, r), smooth);
  const V factor = kIsModerate ? mantissa * power_of_two(n)
                               : times_power_of_two(IfThenElseZero(size < kEnd, mantissa), n);
  return NegMulAdd(u, factor, at_least(x, -0.0));
}

/// x * sigmoid(2 u), which avoids the cancellation in 1 + tanh(u). The sigmoid magnifies errors in
/// u, so that is a double-double.
template <class V>
STRIDEWISE_INLINE V gelu_tanh(V x) {
  const V bounded = at_most(at_least(x, -64), 64);
  const DoubleDouble<V> cubic =
      product(product(bounded, bounded), double_double_of<V>(coefficients::kGeluCubic<TFromV<V>>));
  const DoubleDouble<V> linear = double_double_of<V>(coefficients::kGeluLinear<TFromV<V>>);
  return gated(
      x, sigmoid_of(product(bounded, plus_small(sum(cubic.hi, linear.hi), cubic.lo + linear.lo))));
}

/// log(p / (1 - p)), where p is x clamped to the bounds. The quotient is a double-double, because
/// rounding it would destroy the relative accuracy of the result near p = 1/2.
template <class V>
STRIDEWISE_INLINE V logit(V x, V low = as<V>(-HUGE_VAL), V high = as<V>(HUGE_VAL)) {
  const V p = IfThenElse(x < low, low, at_most(x, high));
  const DoubleDouble<V> odds = normalized(quotient(exactly(p), fast_two_sum(as<V>(1), Neg(p))));
  const V lacking = odds.lo / odds.hi;
  const V usual = rounded(
      log_double_double(subnormal_log_parts(odds.hi), mul_add(lacking * -0.5, lacking, lacking)));
  const V at_ends = IfThenElse(equals(p, 0), as<V>(-HUGE_VAL),
                               IfThenElse(equals(p, 1), as<V>(HUGE_VAL), NaN(DFromV<V>())));
  return IfThenElse(And(p > 0, p < 1), usual, at_ends);
}

template <class V>
STRIDEWISE_INLINE V softplus(V x, V beta = as<V>(1), V threshold = as<V>(20)) {
  const DoubleDouble<V> z = product(x, beta);
  const V excess = log1p_exp(reduce_by_ln2<V>({Neg(Abs(z.hi)), Neg(flip_sign(z.lo, z.hi))}));
  return IfThenElse(Or(z.hi > threshold, IsNaN(z.hi)), IfThenElse(IsNaN(z.hi), z.hi, x),
                    IfThenElseZero(z.hi > 0, x) + excess / beta);
}

template <class V>
STRIDEWISE_INLINE V softsign(V x) {
  const V bounded = at_most(at_least(x, -0x1p60), 0x1p60);
  return bounded / (Abs(bounded) + 1);
}

template <class V>
STRIDEWISE_INLINE V hardsigmoid(V x) {
  return at_most(at_least(x + 3, 0), 6) * (1.0 / 6);
}

template <class V>
STRIDEWISE_INLINE V hardswish(V x) {
  return at_least(x, -3) * hardsigmoid(x);
}

/// factor * (e^x - 1), where `power` is the 2^n of x.
template <class V>
STRIDEWISE_INLINE V scaled_expm1(const ExpArgument<V>& x, V power, DoubleDouble<V> factor) {
  const DoubleDouble<V> offset = sum(power, as<V>(-1));
  const DoubleDouble<V> value =
      plus_small(exp_plus(x, power, offset.hi, coefficients::kExpm1<TFromV<V>>), offset.lo);
  return mul_add(factor.hi, value.hi, mul_add(factor.hi, value.lo, factor.lo * value.hi));
}

/// The same for an x that is not positive.
template <class V>
STRIDEWISE_INLINE V scaled_expm1(V x, DoubleDouble<V> factor) {
  const ExpArgument<V> reduced = reduce_by_ln2(at_least(x, -64));
  return scaled_expm1(reduced, power_of_two(reduced.n), factor);
}

template <class V>
STRIDEWISE_INLINE V elu(V x, V alpha = as<V>(1)) {
  return IfThenElse(x < 0, scaled_expm1(x, exactly(alpha)), x);
}

template <class V>
STRIDEWISE_INLINE V selu(V x) {
  return IfThenElse(x < 0,
                    scaled_expm1(x, double_double_of<V>(coefficients::kSeluDepth<TFromV<V>>)),
                    x * coefficients::kSeluScale<TFromV<V>>[0]);
}

/// A negative alpha makes the exponent positive. Where that is large, the 1 is negligible, and most
/// of the power is applied last.
template <class V>
STRIDEWISE_INLINE V celu(V x, V alpha = as<V>(1)) {
  const V z = x / alpha;
  const V bounded = at_most(at_least(z, -64), kExpOverflow<V> * 1.5);
  ExpArgument<V> reduced = reduce_by_ln2(bounded);
  reduced.lacking =
      reduced.lacking + IfThenElseZero(Eq(bounded, z), residual(x, z, alpha) * (1 / alpha));
  const V early = at_most(reduced.n, 64);
  const V below = times_power_of_two(scaled_expm1(reduced, power_of_two(early), exactly(alpha)),
                                     reduced.n - early);
  return IfThenElse(And(x<0, Abs(z)> kEpsilon<V> / 4), below, x);
}

/// With e = e^x, tanh(log(1 + e)) = e (e + 2) / (e (e + 2) + 2). The first factor e stays unscaled.
template <class V>
STRIDEWISE_INLINE V mish(V x) {
  const V bounded = at_most(at_least(x, kExpUnderflow<V> - 20), 22);
  const ExpArgument<V> reduced = reduce_by_ln2(bounded);
  const DoubleDouble<V> mantissa = exp_mantissa_double_double(reduced);
  const V power = power_of_two(at_least(reduced.n, -64));
  const DoubleDouble<V> top =
      product(mantissa, sum(DoubleDouble<V>{mantissa.hi * power, mantissa.lo * power}, as<V>(2)));
  const DoubleDouble<V> ratio =
      quotient(top, sum(DoubleDouble<V>{top.hi * power, top.lo * power}, as<V>(2)));
  const V result = times_power_of_two(mul_add(bounded, ratio.hi, bounded * ratio.lo), reduced.n);
  return IfThenElse(x > 22, x, Or(result, sign_bit(x)));  // Restores the sign of -0.
}

template <class V>
STRIDEWISE_INLINE V logsigmoid(V x) {
  const V excess = log1p_exp(reduce_by_ln2(at_least(Neg(Abs(x)), kExpUnderflow<V>)));
  return IfThenElse(x > 0, Neg(excess), x - excess);
}

/// Above 1 it is (x - 1) + 2 / (e^(2 x) + 1), in which nothing cancels.
template <class V>
STRIDEWISE_INLINE V tanhshrink(V x) {
  const V a = Abs(x);
  const DoubleDouble<V> square = product(a, a);
  const DoubleDouble<V> ratio =
      product(square, polynomial(square, coefficients::kTanhshrink<TFromV<V>>,
                                 coefficients::kTanhshrinkLows<TFromV<V>>));
  const V near = mul_add(a, ratio.hi, a * ratio.lo);
  const V far = (a - 1) + 2 / (exponential(reduce_by_ln2(at_most(a + a, 64))) + 1);
  return flip_sign(IfThenElse(a < 1, near, far), x);
}
