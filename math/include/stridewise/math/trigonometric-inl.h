// The trigonometric functions and their inverses. With FMA, sin and cos restrict the count of
// quarter turns to even or odd values, and need only one polynomial (`wide_sine`).

/// The sine of an angle, after `more` further quarter turns.
template <class V>
STRIDEWISE_INLINE V sine_of(const ReducedAngle<V>& x, double more) {
  const auto [sine, cosine] = reduced_sine_and_cosine(x);
  const V quarters = more != 0 ? x.quarters + more : x.quarters;
  return flip_sign(IfNegativeThenElse(bit_as_sign<0>(quarters), rounded(cosine), rounded(sine)),
                   bit_as_sign<1>(quarters));
}

/// sin(x - n pi / 2), for a reduced angle of up to about pi / 2 in magnitude. `rest` is x minus n
/// times the first part of pi / 2, and `lost` is its rounding error, if any. With FMA, one long
/// polynomial over this wider range is cheaper than evaluating both a sine and a cosine.
template <class V>
STRIDEWISE_INLINE V wide_sine(V n, V rest, auto... lost) {
  constexpr auto kHalfPi = coefficients::kHalfPi<TFromV<V>>;
  constexpr auto& kSeries = coefficients::kWideSin<TFromV<V>>;
  const V r = rest + n * -kHalfPi[1];
  const V lacking = (mul_add(n, -kHalfPi[2], mul_add(n, -kHalfPi[1], rest - r)) + ... + lost);

  // sin r = r (head + tail). The low parts are tiny, so rough derivatives suffice to propagate
  // them: -0.135 for that of sin(r) / r with respect to r^2, and 1 - 0.415 r^2 for cos r.
  const DoubleDouble<V> square = product(r, r);
  const DoubleDouble<V> head = product_plus(square.hi, as<V>(kSeries[0]), as<V>(1));
  const V tail = mul_add(square.hi * square.hi, horner<1>(square.hi, kSeries),
                         mul_add(square.lo, -0.135, head.lo));
  return MulAdd(r, head.hi, MulAdd(r, tail, lacking * mul_add(square.hi, -0.415, 1)));
}

// Each of these three has `moderate` for an angle that is not huge, and `of` for its sine and
// cosine.

struct Sine {
  template <class V>
  static STRIDEWISE_INLINE V moderate(V x) {
    if constexpr (!kHasFma) return flip_sign(sine_of(reduce_by_half_pi(Abs(x)), 0), x);
    const V halves = mul_add(Abs(x), std::numbers::inv_pi, kRounder<V>);
    const V n = mul_add(halves, 2, -2 * kRounder<V>);
    const V rest = mul_add(n, -coefficients::kHalfPi<TFromV<V>>[0], Abs(x));
    return flip_sign(wide_sine(n, rest), Xor(bit_as_sign<0>(halves), x));
  }

  template <class V>
  static STRIDEWISE_INLINE V of(const SineAndCosine<V>& both) {
    return both.sine.hi;
  }
};

struct Cosine {
  template <class V>
  static STRIDEWISE_INLINE V moderate(V x) {
    if constexpr (!kHasFma) return sine_of(reduce_by_half_pi(x), 1);
    constexpr auto kHalfPi = coefficients::kHalfPi<TFromV<V>>[0];
    const V halves = mul_add(x, std::numbers::inv_pi, 0.5) + kRounder<V>;
    const V n = mul_add(halves - kRounder<V>, 2, -1);
    const V rest = mul_add(n, -kHalfPi, x);
    // `rest` can be inexact only for |x| < 1. The third argument recovers its rounding error.
    return Xor(wide_sine(n, rest, x - mul_add(n, kHalfPi, rest)), bit_as_sign<0>(halves));
  }

  template <class V>
  static STRIDEWISE_INLINE V of(const SineAndCosine<V>& both) {
    return both.cosine.hi;
  }
};

struct Tangent {
  template <class V>
  static STRIDEWISE_INLINE V moderate(V x) {
    const ReducedAngle<V> reduced = reduce_by_half_pi(Abs(x));
    const SineAndCosine<V> both = reduced_sine_and_cosine(reduced);
    const DoubleDouble<V> sine = normalized(both.sine);
    const DoubleDouble<V> cosine = normalized(both.cosine);
    const V odd = bit_as_sign<0>(reduced.quarters);
    const DoubleDouble<V> ratio = quotient(choose<V>(has_sign_bit(odd), cosine, sine),
                                           choose<V>(has_sign_bit(odd), sine, cosine));
    return flip_sign(rounded(ratio), Xor(odd, x));
  }

  template <class V>
  static STRIDEWISE_INLINE V of(const SineAndCosine<V>& both) {
    return rounded(quotient(both.sine, both.cosine));
  }
};

/// The function of floats that are huge, in doubles. Most of those are moderate for a double.
template <class Function>
struct WidenedPeriodic {
  template <class V>
  static STRIDEWISE_INLINE V of(V x) {
    const MaskOf<V> is_huge = is_huge_angle(x);
    const V moderate = all<V>(is_huge) ? x : Function::moderate(x);
    if (none<V>(is_huge)) return moderate;
    return IfThenElse(is_huge, Function::of(in_quadrant(reduce_float_angle(Abs(x)), x)), moderate);
  }
};

template <class Function, class V>
STRIDEWISE_NOINLINE V of_huge_angle(V x) {
  if constexpr (kIsSingle<V>) {
    return in_doubles<WidenedPeriodic<Function>>(x);
  } else {
    return Function::of(sine_and_cosine(exactly(x)));
  }
}

template <class Function, class V>
STRIDEWISE_INLINE V periodic(V x) {
  const V moderate = Function::moderate(x);
  const MaskOf<V> is_huge = is_huge_angle(x);
  if (none<V>(is_huge)) [[likely]]
    return moderate;
  return IfThenElse(is_huge, of_huge_angle<Function>(x), moderate);
}

template <class V>
STRIDEWISE_INLINE V sin(V x) {
  return periodic<Sine>(x);
}

template <class V>
STRIDEWISE_INLINE V cos(V x) {
  return periodic<Cosine>(x);
}

template <class V>
STRIDEWISE_INLINE V tan(V x) {
  return periodic<Tangent>(x);
}

/// eighths * pi / 4 + x, for an integer `eighths`. The first term must be 0 or larger than |x|.
template <class V>
STRIDEWISE_INLINE V plus_eighths(V eighths, DoubleDouble<V> x) {
  constexpr auto kQuarterPi = coefficients::kShortQuarterPi<TFromV<V>>;
  const DoubleDouble<V> head = fast_two_sum(eighths * kQuarterPi[0], x.hi);
  return head.hi + (mul_add(eighths, kQuarterPi[1], head.lo) + x.lo);
}

/// asin(a) for a <= 1/2. In the `far` lanes, where a > 1/2, it gives acos(a) instead, as
/// 2 asin(sqrt((1 - a) / 2)).
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> nearer_arc(V a, MaskOf<V> far) {
  const V square = IfThenElse(far, mul_add(a, -0.5, 0.5), a * a);
  const DoubleDouble<V> sine = choose<V>(far, square_root(exactly(square)), exactly(a));
  const V tail = mul_add(sine.hi * square, polynomial(square, coefficients::kAsin<TFromV<V>>),
                         mul_add(sine.lo * 0.5, square, sine.lo));
  const V scale = IfThenElse(far, as<V>(2), as<V>(1));
  return {sine.hi * scale, tail * scale};
}

template <class V>
STRIDEWISE_INLINE V asin(V x) {
  const MaskOf<V> far = Abs(x) > 0.5;
  const DoubleDouble<V> arc = nearer_arc(Abs(x), far);
  return flip_sign(IfThenElse(far, plus_eighths(as<V>(2), negated(arc)), rounded(arc)), x);
}

template <class V>
STRIDEWISE_INLINE V acos(V x) {
  const MaskOf<V> far = Abs(x) > 0.5;
  return plus_eighths(IfThenElse(far, IfThenElseZero(x < 0, as<V>(4)), as<V>(2)),
                      flip_sign(nearer_arc(Abs(x), far), IfThenElse(far, x, Neg(x))));
}

/// An angle as eighths * pi / 4 + atan(tangent), with a tangent of at most 1/2.
template <class V>
struct Octant {
  V eighths;
  DoubleDouble<V> tangent;
};

/// The octant of atan2(rise, run), for rise >= 0 and magnitudes far from overflow and underflow.
/// The tangent's numerator is exact.
template <class V>
STRIDEWISE_INLINE Octant<V> octant_of(V rise, V run) {
  const V width = Abs(run);
  const MaskOf<V> flat = rise + rise <= width;
  const MaskOf<V> steep = rise > width + width;
  const V top = IfThenElse(flat, rise, IfThenZeroElse(steep, rise) - width);
  const V longer = at_least(Max(rise, width), kSmallestNormal<V>);
  const DoubleDouble<V> bottom =
      fast_two_sum(longer, IfThenZeroElse(Or(flat, steep), Min(rise, width)));
  const V eighths = IfThenZeroElse(flat, IfThenElse(steep, as<V>(2), as<V>(1)));
  return {IfThenElse(has_sign_bit(run), 4 - eighths, eighths),
          quotient(exactly(flip_sign(top, run)), bottom)};
}

template <class V>
STRIDEWISE_INLINE V angle_of(V rise, V run) {
  const auto [eighths, t] = octant_of(rise, run);
  const V square = t.hi * t.hi;
  const V tail = mul_add(t.hi * square, polynomial(square, coefficients::kAtan<TFromV<V>>),
                         t.lo * mul_add(square, -0.8, 1));
  return plus_eighths(eighths, {t.hi, tail});
}

template <class V>
STRIDEWISE_INLINE V atan(V x) {
  return flip_sign(angle_of(at_most(Abs(x), 0x1p60), as<V>(1)), x);
}

template <class V>
inline constexpr double kLongestSide = kIsSingle<V> ? 0x1p48 : 0x1p400;

/// Whether `angle_of` takes both as they are.
template <class V>
STRIDEWISE_INLINE MaskOf<V> are_moderate_sides(V y, V x) {
  return And(Or(equals(y, 0), And(Abs(y) > 1 / kLongestSide<V>, Abs(y) < kLongestSide<V>)),
             Or(equals(x, 0), And(Abs(x) > 1 / kLongestSide<V>, Abs(x) < kLongestSide<V>)));
}

template <class V>
STRIDEWISE_INLINE V moderate_atan2(V y, V x) {
  return flip_sign(angle_of(Abs(y), x), y);
}

/// Scales the sides into range. An angle that could then underflow equals its tangent.
template <class V>
STRIDEWISE_NOINLINE V atan2_of_any(V y, V x) {
  constexpr double kScale = kIsSingle<V> ? 0x1p96 : 0x1p700;
  const V longer = at_least(Abs(y), Abs(x));
  const V factor = IfThenElse(longer > kLongestSide<V>, as<V>(1 / kScale),
                              IfThenElse(longer < 1 / kLongestSide<V>, as<V>(kScale), as<V>(1)));
  const MaskOf<V> is_infinite = IsInf(longer);
  const V rise = IfThenElse(is_infinite, IfThenElseZero(IsInf(y), as<V>(1)), Abs(y) * factor);
  const V width = IfThenElse(is_infinite, IfThenElseZero(IsInf(x), as<V>(1)), Abs(x) * factor);
  const MaskOf<V> is_tiny = And(x > 0, Abs(y) < x * kEpsilon<V>);
  const V angle = IfThenElse(is_tiny, Abs(y) / x, angle_of(rise, flip_sign(width, x)));
  return IfThenElse(Or(IsNaN(y), IsNaN(x)), NaN(DFromV<V>()), flip_sign(angle, y));
}

template <class V>
STRIDEWISE_INLINE V atan2(V y, V x) {
  const MaskOf<V> are_moderate = are_moderate_sides(y, x);
  if (none<V>(are_moderate)) return atan2_of_any(y, x);
  const V moderate = moderate_atan2(y, x);
  if (all<V>(are_moderate)) [[likely]]
    return moderate;
  return IfThenElse(are_moderate, moderate, atan2_of_any(y, x));
}
