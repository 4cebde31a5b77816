// What the complex functions are made of. A complex number is a vector of real parts and a vector
// of imaginary ones, in double. Special values follow C17's Annex G.

template <class V>
STRIDEWISE_INLINE Complex<V> choose(MaskOf<V> mask, Complex<V> yes, Complex<V> no) {
  return {IfThenElse(mask, yes.re, no.re), IfThenElse(mask, yes.im, no.im)};
}

template <class V>
STRIDEWISE_INLINE MaskOf<V> is_finite(Complex<V> z) {
  return And(IsFinite(z.re), IsFinite(z.im));
}

template <class V>
STRIDEWISE_INLINE MaskOf<V> is_infinite(Complex<V> z) {
  return Or(IsInf(z.re), IsInf(z.im));
}

template <class V>
STRIDEWISE_INLINE MaskOf<V> has_nan(Complex<V> z) {
  return Or(IsNaN(z.re), IsNaN(z.im));
}

template <class V>
STRIDEWISE_INLINE MaskOf<V> equals(Complex<V> z, Constant auto real) {
  return And(equals(z.re, real), equals(z.im, 0));
}

/// Functions that copy a part's sign begin with this, since machines differ in the sign of a NaN.
template <class V>
STRIDEWISE_INLINE Complex<V> with_one_nan(Complex<V> z) {
  return {with_one_nan(z.re), with_one_nan(z.im)};
}

template <class V>
STRIDEWISE_INLINE V larger_part(Complex<V> z) {
  return at_least(Abs(z.re), Abs(z.im));
}

template <class V>
STRIDEWISE_INLINE Complex<V> scaled_by(Complex<V> z, V factor) {
  return {z.re * factor, z.im * factor};
}

template <class V>
STRIDEWISE_INLINE Complex<DoubleDouble<V>> exactly(Complex<V> z) {
  return {exactly(z.re), exactly(z.im)};
}

/// For normalized parts.
template <class V>
STRIDEWISE_INLINE Complex<V> rounded(const Complex<DoubleDouble<V>>& z) {
  return {z.re.hi, z.im.hi};
}

template <class V>
STRIDEWISE_NOINLINE Complex<DoubleDouble<V>> product(const Complex<DoubleDouble<V>>& a,
                                                     const Complex<DoubleDouble<V>>& b) {
  return {renormalized(sum(product(a.re, b.re), negated(product(a.im, b.im)))),
          renormalized(sum(product(a.im, b.re), product(a.re, b.im)))};
}

/// |z|^2.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> norm_of(Complex<V> z) {
  return normalized(sum(product(z.re, z.re), product(z.im, z.im)));
}

/// A number as value * 2^shift, with the square of the value's magnitude.
template <class V>
struct Rescaled {
  STRIDEWISE_INLINE explicit Rescaled(Complex<V> z)
      : shift(shift_for_squaring(larger_part(z))),
        value(scaled_by(z, power_of_two(Neg(shift)))),
        norm(norm_of(value)) {}

  V shift;
  Complex<V> value;
  DoubleDouble<V> norm;
};

/// |z|^2 + offset, accurate even where the terms cancel.
template <class V>
STRIDEWISE_INLINE V norm_plus(Complex<V> z, V offset) {
  const DoubleDouble<V> xx = product(z.re, z.re);
  const DoubleDouble<V> yy = product(z.im, z.im);
  const DoubleDouble<V> first = sum(offset, xx.hi);
  const DoubleDouble<V> second = sum(first.hi, yy.hi);
  const DoubleDouble<V> errors = sum(xx.lo, yy.lo);
  return (((second.hi + first.lo) + errors.hi) + second.lo) + errors.lo;
}

/// For an infinite value, maps infinite parts to +-1 and the others to +-0. Otherwise replaces NaN
/// parts with 0.
template <class V>
STRIDEWISE_INLINE Complex<V> direction_of(Complex<V> z) {
  const Complex<V> numbers = {IfThenZeroElse(IsNaN(z.re), z.re), IfThenZeroElse(IsNaN(z.im), z.im)};
  return choose<V>(is_infinite(z),
                   Complex<V>{flip_sign(IfThenElseZero(IsInf(z.re), as<V>(1)), numbers.re),
                              flip_sign(IfThenElseZero(IsInf(z.im), as<V>(1)), numbers.im)},
                   numbers);
}

template <class V>
STRIDEWISE_INLINE Complex<V> textbook_product(Complex<V> a, Complex<V> b) {
  return {a.re * b.re - a.im * b.im, a.im * b.re + a.re * b.im};
}

/// a * b, with each part rounded once.
template <class V>
STRIDEWISE_NOINLINE Complex<V> multiply(Complex<V> a, Complex<V> b) {
  const Complex<V> accurate = rounded(product(exactly(a), exactly(b)));
  const Complex<V> plain = textbook_product(a, b);
  const Complex<V> infinity =
      scaled_by(textbook_product(direction_of(a), direction_of(b)), as<V>(HUGE_VAL));
  const MaskOf<V> lost_infinity = AndNot(is_infinite(plain), Or(is_infinite(a), is_infinite(b)));
  return choose<V>(is_finite(accurate), accurate, choose<V>(lost_infinity, infinity, plain));
}

/// 1 / z, where |z|^2 and its rounding error are normal numbers.
template <class V>
STRIDEWISE_INLINE Complex<V> moderate_reciprocal(Complex<V> z) {
  const DoubleDouble<V> factor = reciprocal_of(norm_of(z));
  return {CopySign(rounded(product(z.re, factor)), z.re),
          CopySign(rounded(product(z.im, factor)), Neg(z.im))};
}

template <class V>
STRIDEWISE_NOINLINE Complex<V> reciprocal(Complex<V> z) {
  const V scale = power_of_two(Neg(shift_for_squaring(larger_part(z))));
  const Complex<V> usual = scaled_by(moderate_reciprocal(scaled_by(z, scale)), scale);
  const Complex<V> towards = direction_of(z);
  return choose<V>(is_infinite(z), Complex<V>{sign_bit(towards.re), sign_bit(Neg(towards.im))},
                   choose<V>(equals(z, 0), Complex<V>{1 / z.re, NaN(DFromV<V>())}, usual));
}

/// z / |z|, or 0 for 0.
template <class V>
STRIDEWISE_INLINE Complex<V> sgn(Complex<V> z) {
  const Rescaled<V> scaled(z);
  const V length = rounded(square_root(scaled.norm));
  const Complex<V> unit = choose<V>(is_infinite(z), direction_of(z),
                                    Complex<V>{scaled.value.re / length, scaled.value.im / length});
  const V nan = NaN(DFromV<V>());
  return choose<V>(Or(has_nan(z), And(IsInf(z.re), IsInf(z.im))), Complex<V>{nan, nan},
                   choose<V>(equals(z, 0), Complex<V>{as<V>(0), as<V>(0)}, unit));
}

template <class V>
STRIDEWISE_NOINLINE V angle(Complex<V> z) {
  return atan2(z.im, z.re);
}

/// For parts of type `T`, which are computed in doubles. Floats then need no low parts.
template <class T, class V>
STRIDEWISE_INLINE Complex<V> polar(V abs, V angle) {
  const auto [sine, cosine] = in_quadrant(reduce_any_angle(Abs(angle)), angle);
  if constexpr (std::is_same_v<T, float>) return {abs * cosine.hi, abs * sine.hi};
  return {rounded_product(abs, cosine), rounded_product(abs, sine)};
}

/// The square root of a finite re + i im, with im not negative.
template <class V>
STRIDEWISE_NOINLINE Complex<DoubleDouble<V>> upper_root(DoubleDouble<V> re, V im) {
  const V shift = shift_for_squaring(at_least(Abs(re.hi), im));
  const V factor = power_of_two(Neg(shift));
  const DoubleDouble<V> x = scaled_by(flip_sign(re, re.hi), factor);
  const V y = im * factor;
  const DoubleDouble<V> length = square_root(normalized(sum(product(x, x), product(y, y))));
  const DoubleDouble<V> root = normalized(square_root(scaled_by(normalized(sum(length, x)), 0.5)));
  // The smaller part is im over twice the larger. Scaling im all the way down could lose it.
  const V partial_shift = at_most(shift, 100);
  const DoubleDouble<V> ratio =
      normalized(quotient(exactly(im * power_of_two(Neg(partial_shift))), scaled_by(root, 2)));
  const DoubleDouble<V> small = choose<V>(
      equals(im, 0), exactly(im), scaled_by(ratio, power_of_two(partial_shift - shift * 0.5)));
  const DoubleDouble<V> large = scaled_by(root, power_of_two(shift * 0.5));
  return {choose<V>(re.hi < 0, small, large), choose<V>(re.hi < 0, large, small)};
}

template <class V>
STRIDEWISE_NOINLINE Complex<V> sqrt(Complex<V> any) {
  const Complex<V> z = with_one_nan(any);
  const V infinity = as<V>(HUGE_VAL);
  const V vanishing = Abs(z.im) * 0;
  Complex<V> root = rounded(upper_root(exactly(z.re), Abs(z.im)));
  root = choose<V>(IsNaN(z.re), Complex<V>{z.re, z.re}, root);
  root = choose<V>(
      IsInf(z.re),
      choose<V>(z.re < 0, Complex<V>{vanishing, infinity}, Complex<V>{infinity, vanishing}), root);
  return choose<V>(IsInf(z.im), Complex<V>{infinity, z.im},
                   Complex<V>{root.re, CopySign(root.im, z.im)});
}

template <class V>
STRIDEWISE_INLINE Complex<V> rsqrt(Complex<V> z) {
  return reciprocal(sqrt(z));
}
