// The range reduction and polynomials that sin, cos and tan share: x = n pi / 2 + r. Polynomials
// give sin r and cos r, and the low bits of n select the function and the sign.

/// An angle as n pi / 2 + r + lacking, where `lacking` is a small correction to r.
template <class V>
struct ReducedAngle {
  /// n + kRounder, which has the integer n in its low bits.
  V quarters;
  V r;
  V lacking;
};

/// Below this, three parts of pi / 2 are enough to compute the reduced angle to full precision.
template <class V>
inline constexpr double kLargestAngle = kIsSingle<V> ? 0x1p17 : 0x1p38;

template <class V>
STRIDEWISE_INLINE MaskOf<V> is_huge_angle(V x) {
  return AndNot(Abs(x) < kLargestAngle<V>, IsFinite(x));
}

/// Cody-Waite reduction, for an angle that is not huge. An infinite one gives NaN.
template <class V>
STRIDEWISE_INLINE ReducedAngle<V> reduce_by_half_pi(V angle) {
  constexpr auto kHalfPi = coefficients::kHalfPi<TFromV<V>>;
  const V quarters = mul_add(angle, 2 / std::numbers::pi, kRounder<V>);
  const V n = quarters - kRounder<V>;
  const DoubleDouble<V> second = product(n, as<V>(-kHalfPi[1]));
  const DoubleDouble<V> head = fast_two_sum(residual(angle, n, as<V>(kHalfPi[0])), second.hi);
  return {quarters, head.hi, mul_add(n, -kHalfPi[2], second.lo) + head.lo};
}

/// A count of quarter turns, modulo 4. Each term is cut into multiples of 2^-46, multiples of 2^-92
/// and a rest. The first two kinds add up exactly, and no term waits for another.
template <class V>
struct QuarterTurns {
  STRIDEWISE_INLINE void add(V term) {
    const V turn = term - Round(term * 0.25) * 4;
    const V high = (turn + kRounder<V> * 0x1p-46) - kRounder<V> * 0x1p-46;
    const V middle = ((turn - high) + kRounder<V> * 0x1p-92) - kRounder<V> * 0x1p-92;
    highs = highs + high;
    middles = middles + middle;
    add_rest((turn - high) - middle);
  }
  STRIDEWISE_INLINE void add_rest(V rest) { rests = rests + rest; }

  V highs;
  V middles;
  V rests;
};

/// Payne-Hanek reduction, for a huge positive double. It multiplies by just five digits of 2 / pi:
/// those before them give whole turns, and those after them less than 2^-130 of one.
template <class V>
STRIDEWISE_NOINLINE ReducedAngle<V> reduce_huge_angle(V angle) {
  const DFromV<V> d;
  const RebindToSigned<DFromV<V>> integers;
  const V first = at_least(Floor((unbiased(And(angle, Inf(d))) - 53.5) * (1.0 / 48)), 0);
  const auto index = And(BitCast(integers, first + kRounder<V>), Set(integers, 31));
  V scaled = angle * power_of_two(first * -48);
  QuarterTurns<V> turns = {as<V>(0), as<V>(0), as<V>(0)};
  for (int i = 0; i < 5; ++i) {
    scaled = scaled * 0x1p-48;
    const DoubleDouble<V> term = product(
        scaled, GatherIndex(d, coefficients::kTwoOverPiDigits<TFromV<V>>.values + i, index));
    // A term is below 2^(102 - 48 i), so the last parts are no more than rests.
    i < 4 ? turns.add(term.hi) : turns.add_rest(term.hi);
    i < 3 ? turns.add(term.lo) : turns.add_rest(term.lo);
  }
  const V whole = Round(turns.highs);
  const DoubleDouble<V> fraction = plus_small(sum(turns.highs - whole, turns.middles), turns.rests);
  const DoubleDouble<V> r = normalized(
      product(normalized(fraction), double_double_of<V>(coefficients::kHalfPi<TFromV<V>>)));
  return {whole + kRounder<V>, r.hi, r.lo};
}

/// The same for the magnitude of a float, in a double. Its products with the short parts of 2 / pi
/// are exact. So is each sum of them that a later one could cancel.
template <class V>
STRIDEWISE_INLINE ReducedAngle<V> reduce_float_angle(V angle) {
  constexpr auto kParts = coefficients::kTwoOverPiParts<TFromV<V>>;
  constexpr int kShortParts = 6;
  V quarters = as<V>(kRounder<V>);
  V fraction = as<V>(0);
  for (int i = 0; i < kShortParts; ++i) {
    const V term = angle * kParts[i];
    const V sum = fraction + mul_add(Round(term * 0.25), -4, term);
    quarters = quarters + Round(sum);
    fraction = sum - Round(sum);
  }
  return {quarters, (fraction + angle * kParts[kShortParts]) * (std::numbers::pi / 2), as<V>(0)};
}

/// Bit `kBit` of the integer in the low bits of `count`, as a sign bit.
template <int kBit, class V>
STRIDEWISE_INLINE V bit_as_sign(V count) {
  return from_bits<V>(ShiftLeft<8 * sizeof(TFromV<V>) - 1 - kBit>(bits_of(count)));
}

template <class V>
struct SineAndCosine {
  DoubleDouble<V> sine;
  DoubleDouble<V> cosine;
};

/// Those of r + lacking. Neither is normalized.
template <class V>
STRIDEWISE_INLINE SineAndCosine<V> reduced_sine_and_cosine(const ReducedAngle<V>& x) {
  const V square = x.r * x.r;
  const DoubleDouble<V> parabola = product_plus(x.r * -0.5, x.r, as<V>(1));
  const V sine_tail = mul_add(square * x.r, polynomial(square, coefficients::kSin<TFromV<V>>),
                              x.lacking * parabola.hi);
  const V cosine_tail = mul_add(square * square, polynomial(square, coefficients::kCos<TFromV<V>>),
                                NegMulAdd(x.lacking, x.r, parabola.lo));
  return {{x.r, sine_tail}, {parabola.hi, cosine_tail}};
}

/// The normalized sine and cosine of an angle, from its reduced magnitude and its sign.
template <class V>
STRIDEWISE_INLINE SineAndCosine<V> in_quadrant(const ReducedAngle<V>& x, V sign) {
  const auto [sine, cosine] = reduced_sine_and_cosine(x);
  const MaskOf<V> is_odd = has_sign_bit(bit_as_sign<0>(x.quarters));
  return {
      flip_sign(normalized(choose<V>(is_odd, cosine, sine)), Xor(bit_as_sign<1>(x.quarters), sign)),
      flip_sign(normalized(choose<V>(is_odd, sine, cosine)), bit_as_sign<1>(x.quarters + 1))};
}

/// For the magnitude of any double.
template <class V>
STRIDEWISE_INLINE ReducedAngle<V> reduce_any_angle(V size) {
  const ReducedAngle<V> x = reduce_by_half_pi(size);
  const MaskOf<V> is_huge = is_huge_angle(size);
  if (none<V>(is_huge)) [[likely]]
    return x;
  const ReducedAngle<V> huge = reduce_huge_angle(IfThenElse(is_huge, size, as<V>(0x1p40)));
  return {IfThenElse(is_huge, huge.quarters, x.quarters), IfThenElse(is_huge, huge.r, x.r),
          IfThenElse(is_huge, huge.lacking, x.lacking)};
}

/// The normalized sine and cosine of any double. The low part of an angle is ignored from 2^-10 on.
template <class V>
STRIDEWISE_NOINLINE SineAndCosine<V> sine_and_cosine(DoubleDouble<V> angle) {
  const ReducedAngle<V> x = reduce_any_angle(Abs(angle.hi));
  const V low = IfThenElseZero(Abs(angle.lo) < 0x1p-10, flip_sign(angle.lo, angle.hi));
  const DoubleDouble<V> r = sum(x.r, x.lacking + low);
  return in_quadrant<V>({x.quarters, r.hi, r.lo}, angle.hi);
}
