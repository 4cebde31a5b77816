// Double-double arithmetic: a number is kept as the unevaluated sum of two floats or two doubles,
// which roughly doubles its precision. Math functions use it for the few steps where one rounding
// would cost too much accuracy.
//
// It is built on error-free transformations, which return a rounded result together with its
// rounding error: Fast2Sum and 2Sum for addition, and FMA or Dekker's product for multiplication.

/// The value hi + lo. It is normalized if |lo| is at most half an ULP of hi. Most operations here
/// leave their result unnormalized, to save instructions.
template <class V>
struct DoubleDouble {
  V hi;
  V lo;
};

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> exactly(V x) {
  return {x, as<V>(0)};
}
template <class V>
STRIDEWISE_INLINE V rounded(DoubleDouble<V> x) {
  return x.hi + x.lo;
}
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> negated(DoubleDouble<V> x) {
  return {Neg(x.hi), Neg(x.lo)};
}
/// For a factor that is a power of two.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> scaled_by(DoubleDouble<V> x, auto factor) {
  return {x.hi * factor, x.lo * factor};
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> flip_sign(DoubleDouble<V> x, V sign) {
  return {flip_sign(x.hi, sign), flip_sign(x.lo, sign)};
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> plus_small(DoubleDouble<V> x, V small) {
  return {x.hi, x.lo + small};
}
template <class V>
STRIDEWISE_INLINE V choose(MaskOf<V> mask, V yes, V no) {
  return IfThenElse(mask, yes, no);
}
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> choose(MaskOf<V> mask, DoubleDouble<V> yes, DoubleDouble<V> no) {
  return {IfThenElse(mask, yes.hi, no.hi), IfThenElse(mask, yes.lo, no.lo)};
}

/// Fast2Sum (Dekker): a + b and its exact rounding error, in three operations. Requires |a| >= |b|,
/// or more generally that a is a multiple of b's ULP, which includes a = 0.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> fast_two_sum(V a, V b) {
  const V sum = a + b;
  return {sum, (a - sum) + b};
}

/// 2Sum (Knuth): a + b and its exact rounding error, in six operations, for any magnitudes.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> sum(V a, V b) {
  const V total = a + b;
  const V b_part = total - a;
  return {total, (a - (total - b_part)) + (b - b_part)};
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> sum(DoubleDouble<V> a, V b) {
  return plus_small(sum(a.hi, b), a.lo);
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> sum(DoubleDouble<V> a, DoubleDouble<V> b) {
  return plus_small(sum(a, b.hi), b.lo);
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> normalized(DoubleDouble<V> x) {
  return fast_two_sum(x.hi, x.lo);
}

/// `normalized` for a sum whose high parts may have cancelled.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> renormalized(DoubleDouble<V> x) {
  return sum(x.hi, x.lo);
}

/// Splits x into the high and low halves of its significand, for Dekker's product. Products of such
/// halves are exact, except that the product of two low halves may round.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> halves(V x) {
  const auto high_bits = ShiftLeft<(Limits<V>::digits + 1) / 2>(Not(bits_of(as<V>(0))));
  const V high = And(x, from_bits<V>(high_bits));
  return {high, x - high};
}

/// c - a * b without rounding the product first. a * b must be near c.
template <class V>
STRIDEWISE_INLINE V residual(V c, V a, V b) {
  if constexpr (kHasFma) return NegMulAdd(a, b, c);
  const DoubleDouble<V> x = halves(a);
  const DoubleDouble<V> y = halves(b);
  const V product = a * b;
  return (c - product) - ((((x.hi * y.hi - product) + x.hi * y.lo) + x.lo * y.hi) + x.lo * y.lo);
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> product(V a, V b) {
  const V high = a * b;
  return {high, kHasFma ? MulSub(a, b, high) : Neg(residual(high, a, b))};
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> product(V a, DoubleDouble<V> b) {
  const DoubleDouble<V> head = product(a, b.hi);
  return {head.hi, mul_add(a, b.lo, head.lo)};
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> product(DoubleDouble<V> a, DoubleDouble<V> b) {
  const DoubleDouble<V> head = product(a.hi, b);
  return {head.hi, mul_add(a.lo, b.hi, head.lo)};
}

/// a * b + c as a double-double. Requires c = 0 or |a * b| <= |c| / 2.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> product_plus(V a, V b, V c) {
  if constexpr (kHasFma) {
    const V high = MulAdd(a, b, c);
    return {high, MulAdd(a, b, c - high)};
  }
  const DoubleDouble<V> term = product(a, b);
  return plus_small(fast_two_sum(c, term.hi), term.lo);
}

/// a * b + c by FMA, or by an emulation that is nearly as accurate on targets without it.
template <class V>
STRIDEWISE_INLINE V fused(V a, V b, V c) {
  if constexpr (kHasFma) return MulAdd(a, b, c);
  const DoubleDouble<V> term = product(a, b);
  // Near the subnormal range the product's error term underflows and is unreliable, so drop it.
  const V lost = IfThenElseZero(Abs(term.hi) > 64 * kSmallestNormal<V>, term.lo);
  return rounded(plus_small(sum(c, term.hi), lost));
}

/// a * b rounded once, for a normalized b and any `a`. A tiny product is computed at a larger
/// scale, where its low part does not underflow.
template <class V>
STRIDEWISE_INLINE V rounded_product(V a, DoubleDouble<V> b) {
  const V plain = a * b.hi;
  const MaskOf<V> is_tiny = Abs(plain) < kSmallestNormal<V> * 0x1p10;
  const V scaled = IfThenElse(is_tiny, a * 0x1p70, a);
  const V result = fused(scaled, b.hi, scaled * b.lo);
  return IfThenElse(AndNot(equals(plain, 0), IsFinite(result)),
                    IfThenElse(is_tiny, result * 0x1p-70, result), plain);
}

/// top / bottom. Both must be normalized, and 1 / bottom must be a normal number.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> quotient(DoubleDouble<V> top, DoubleDouble<V> bottom) {
  const V reciprocal = 1 / bottom.hi;
  const V high = top.hi * reciprocal;
  return {high,
          (residual(top.hi, high, bottom.hi) + NegMulAdd(high, bottom.lo, top.lo)) * reciprocal};
}

template <class V>
STRIDEWISE_INLINE DoubleDouble<V> reciprocal_of(DoubleDouble<V> x) {
  const V high = 1 / x.hi;
  return {high, NegMulAdd(high, x.lo, residual(as<V>(1), high, x.hi)) * high};
}

/// sqrt(x), refined by one Newton step. x must be normalized, and either 0 or far from underflow.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> square_root(DoubleDouble<V> x) {
  const V root = Sqrt(x.hi);
  return {root, (residual(x.hi, root, root) + x.lo) / at_least(root + root, kSmallestNormal<V>)};
}

/// A double-double from the first two terms of a multi-part constant in coefficients.h.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> double_double_of(const auto& parts) {
  return {as<V>(parts[0]), as<V>(parts[1])};
}
