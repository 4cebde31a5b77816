// Complex exponentials, logarithms and powers.

/// e^x. Its mantissa and exponent stay apart, since it may overflow where e^x sin y does not.
template <class V>
STRIDEWISE_NOINLINE Unscaled<DoubleDouble<V>, V> unscaled_exp(DoubleDouble<V> x) {
  const V bounded = at_most(at_least(x.hi, -1500), 1500);
  const auto [n, r, lacking] = reduce_by_ln2(bounded);
  const V low = IfThenElseZero(Eq(bounded, x.hi), x.lo);
  return {exp_mantissa_double_double<V>({n, r, lacking + low}), n};
}

/// factor * x, for an x that is not negative. A factor of 0 stays as it is, even beside a NaN.
template <class V>
STRIDEWISE_NOINLINE V unscaled_product(DoubleDouble<V> factor,
                                       const Unscaled<DoubleDouble<V>, V>& x) {
  // This keeps the bits of a subnormal factor.
  const DoubleDouble<V> larger = product(scaled_by(factor, 0x1p64), x.value);
  return IfThenElse(equals(factor.hi, 0), factor.hi,
                    ldexp_whole(CopySign(rounded(larger), larger.hi), x.n - 64));
}

/// e^z, given the sine and the cosine of its imaginary part.
template <class V>
STRIDEWISE_NOINLINE Complex<V> exp_at(const Complex<DoubleDouble<V>>& z,
                                      const SineAndCosine<V>& turn) {
  const Unscaled<DoubleDouble<V>, V> size = unscaled_exp(z.re);
  const Complex<V> special =
      choose<V>(z.re.hi < 0, Complex<V>{as<V>(0), sign_bit(with_one_nan(z.im.hi))},
                Complex<V>{z.re.hi, NaN(DFromV<V>())});
  return choose<V>(
      AndNot(IsFinite(z.im.hi), IsInf(z.re.hi)), special,
      Complex<V>{unscaled_product(turn.cosine, size), unscaled_product(turn.sine, size)});
}

template <class V>
STRIDEWISE_INLINE Complex<V> exp(const Complex<DoubleDouble<V>>& z) {
  return exp_at(z, sine_and_cosine(z.im));
}

template <Vector V>
STRIDEWISE_INLINE Complex<V> exp(Complex<V> z) {
  return exp(exactly(z));
}

template <class V>
STRIDEWISE_NOINLINE Complex<V> exp2(Complex<V> z) {
  const DoubleDouble<V> ln2 = double_double_of<V>(coefficients::kLn2<TFromV<V>>);
  return exp(Complex<DoubleDouble<V>>{product(z.re, ln2), product(z.im, ln2)});
}

template <class V>
STRIDEWISE_INLINE Complex<V> ldexp(Complex<V> z, Complex<V> w) {
  return multiply(z, exp2(w));
}

/// e^z + offset, for an offset of 1 or -1. Where those nearly cancel, the real part is
/// expm1(x) cos y + (cos y + offset), and that last sum is sin^2 y / (offset - cos y).
template <class V>
STRIDEWISE_NOINLINE Complex<V> exp_plus(Complex<V> z, double offset) {
  const SineAndCosine<V> turn = sine_and_cosine(exactly(z.im));
  const Complex<V> power = exp_at(exactly(z), turn);
  const DoubleDouble<V> last =
      quotient(normalized(product(turn.sine, turn.sine)), sum(negated(turn.cosine), as<V>(offset)));
  const V near = rounded(sum(product(normalized(moderate_expm1(z.re)), turn.cosine), last));
  return {IfThenElse(And(Abs(z.re) < 1, power.re * offset < -0.5), near + 0, power.re + offset),
          power.im};
}

template <class V>
STRIDEWISE_INLINE Complex<V> expm1(Complex<V> z) {
  return exp_plus(z, -1);
}

/// Far below 0, 1 + e^z rounds to 1.
template <class V>
STRIDEWISE_NOINLINE Complex<V> sigmoid(Complex<V> z) {
  const Complex<V> usual = reciprocal(exp_plus<V>({Neg(z.re), Neg(z.im)}, 1));
  return none<V>(z.re < -40) ? usual : choose<V>(z.re < -40, exp(z), usual);
}

template <class V>
STRIDEWISE_INLINE Complex<V> silu(Complex<V> z) {
  return multiply(z, sigmoid(z));
}

/// log |z|, normalized and as precise as a power needs it.
template <class V>
STRIDEWISE_NOINLINE DoubleDouble<V> log_of_magnitude(Complex<V> z) {
  const Rescaled<V> scaled(z);
  const auto [k, high] = log_parts(scaled.norm.hi);
  const DoubleDouble<V> f = sum(high, scaled.norm.lo * power_of_two(Neg(k)));
  const DoubleDouble<V> s = quotient(f, plus_small(fast_two_sum(as<V>(2), f.hi), f.lo));
  const DoubleDouble<V> log = scaled_by(log_for_power(mul_add(scaled.shift, 2, k), s), 0.5);
  return {IfThenElse(is_infinite(z), as<V>(HUGE_VAL), with_special_logs(scaled.norm.hi, log.hi)),
          log.lo};
}

template <class V>
STRIDEWISE_INLINE Complex<V> log(Complex<V> z) {
  return {log_of_magnitude(z).hi, angle(z)};
}

template <class V>
STRIDEWISE_NOINLINE Complex<V> log_in_base(Complex<V> z, DoubleDouble<V> of_e) {
  const Complex<V> natural = log(z);
  return {rounded_product(natural.re, of_e), rounded_product(natural.im, of_e)};
}

template <class V>
STRIDEWISE_INLINE Complex<V> log2(Complex<V> z) {
  return log_in_base(z, double_double_of<V>(coefficients::kLog2OfE<TFromV<V>>));
}

template <class V>
STRIDEWISE_INLINE Complex<V> log10(Complex<V> z) {
  return log_in_base(z, double_double_of<V>(coefficients::kLog10OfE<TFromV<V>>));
}

/// Where |1 + z| is near 1, its square less 1 comes from z itself.
template <class V>
STRIDEWISE_NOINLINE Complex<V> log1p(Complex<V> z) {
  const Complex<V> moved = {z.re + 1, z.im};
  const V excess = norm_plus(z, z.re + z.re);
  const MaskOf<V> is_near = And(excess > -0.5, excess < 100);
  V re = IfThenElse(equals(z, 0), z.re, finite_log1p(excess) * 0.5);
  if (!all<V>(is_near)) re = IfThenElse(is_near, re, log_of_magnitude(moved).hi);
  return {re, angle(moved)};
}

template <class V>
STRIDEWISE_NOINLINE Complex<V> logaddexp(Complex<V> a, Complex<V> b) {
  const Complex<V> larger = choose<V>(a.re < b.re, b, a);
  const Complex<V> smaller = choose<V>(a.re < b.re, a, b);
  const Complex<V> gap = {smaller.re - larger.re, smaller.im - larger.im};
  const Complex<V> rest = choose<V>(gap.re < -1, log1p(exp(gap)), log(exp_plus(gap, 1)));
  Complex<V> result = choose<V>(equals(smaller.re, -HUGE_VAL), larger,
                                Complex<V>{larger.re + rest.re, larger.im + rest.im});
  if (const MaskOf<V> are_infinite = equals(smaller.re, HUGE_VAL); !none<V>(are_infinite)) {
    const Complex<V> first = exp(a);
    const Complex<V> second = exp(b);
    result = choose<V>(are_infinite, log(Complex<V>{first.re + second.re, first.im + second.im}),
                       result);
  }
  const V nan = NaN(DFromV<V>());
  return choose<V>(Or(has_nan(a), has_nan(b)), Complex<V>{nan, nan}, result);
}

/// The angle of a finite z, as precise as a power needs it.
template <class V>
STRIDEWISE_INLINE DoubleDouble<V> angle_for_power(Complex<V> z) {
  const Complex<V> scaled = Rescaled<V>(z).value;
  const auto [eighths, t] = octant_of(Abs(scaled.im), scaled.re);
  const DoubleDouble<V> rest =
      product(t, polynomial(product(t, t), coefficients::kDoubleDoubleAtan<TFromV<V>>,
                            coefficients::kDoubleDoubleAtanLows<TFromV<V>>));
  const DoubleDouble<V> whole =
      product(eighths * 0.5, double_double_of<V>(coefficients::kHalfPi<TFromV<V>>));
  return flip_sign(normalized(sum(whole, rest)), z.im);
}

/// e^(w log z).
template <class V>
STRIDEWISE_INLINE Complex<V> general_power(Complex<V> z, Complex<V> w) {
  Complex<DoubleDouble<V>> exponent =
      product(exactly(w), Complex<DoubleDouble<V>>{log_of_magnitude(z), angle_for_power(z)});
  if (const MaskOf<V> is_usual = is_finite(rounded(exponent)); !all<V>(is_usual)) {
    const Complex<V> special = multiply(w, log(z));
    exponent = {choose<V>(is_usual, exponent.re, exactly(special.re)),
                choose<V>(is_usual, exponent.im, exactly(special.im))};
  }
  return exp(exponent);
}

/// By repeated squaring, for a whole count from 0 on.
template <class V>
STRIDEWISE_INLINE Complex<V> whole_power(Complex<V> z, V count) {
  Complex<DoubleDouble<V>> base = exactly(z);
  Complex<DoubleDouble<V>> power = exactly(Complex<V>{as<V>(1), as<V>(0)});
  while (true) {
    const V half = Floor(count * 0.5);
    if (const MaskOf<V> is_odd = count > half + half; !none<V>(is_odd)) {
      const Complex<DoubleDouble<V>> more = product(power, base);
      power = {choose<V>(is_odd, more.re, power.re), choose<V>(is_odd, more.im, power.im)};
    }
    if (none<V>(half > 0)) return rounded(power);
    count = half;
    base = product(base, base);
  }
}

/// Small whole exponents multiply, so that i^2 is exactly -1.
template <class V>
STRIDEWISE_NOINLINE Complex<V> any_power(Complex<V> z, Complex<V> w) {
  MaskOf<V> is_whole = And(And(equals(w.im, 0), Abs(w.re) < 65), Eq(Trunc(w.re), w.re));
  Complex<V> result = whole_power(z, IfThenElseZero(is_whole, Abs(w.re)));
  is_whole = And(And(is_whole, is_finite(result)), larger_part(result) > 0x1p-900);
  if (!none<V>(And(is_whole, w.re < 0))) result = choose<V>(w.re < 0, reciprocal(result), result);
  if (!all<V>(is_whole)) result = choose<V>(is_whole, result, general_power(z, w));
  result = choose<V>(And(equals(z, 0), w.re > 0), Complex<V>{as<V>(0), as<V>(0)}, result);
  return choose<V>(equals(w, 1), z, result);
}

/// Whether the fourth power of |z| and its rounding error are normal numbers.
template <class V>
STRIDEWISE_INLINE MaskOf<V> is_moderate_base(Complex<V> z) {
  const V size = Abs(z.re) + Abs(z.im);
  return And(size > 0x1p-200, size < 0x1p200);
}

/// z^(kHalves / 2) for a moderate base. Where the squares of the parts cancel, their rounding
/// errors are put back.
template <int kHalves, class V>
STRIDEWISE_INLINE Complex<V> common_power(Complex<V> z) {
  if constexpr (kHalves < 0) {
    return moderate_reciprocal(common_power<-kHalves>(z));
  } else if constexpr (kHalves <= 2) {
    return kHalves == 1 ? sqrt(z) : z;
  } else {
    const DoubleDouble<V> xx = product(z.re, z.re);
    const DoubleDouble<V> yy = product(z.im, z.im);
    if constexpr (kHalves == 4) return {(xx.hi - yy.hi) + (xx.lo - yy.lo), (z.re + z.re) * z.im};
    // The cube is x (x^2 - 3 y^2) + i y (3 x^2 - y^2).
    return {z.re * (mul_add(yy.hi, -3, xx.hi) + mul_add(yy.lo, -3, xx.lo)),
            z.im * (MulSub(xx.hi, as<V>(3), yy.hi) + MulSub(xx.lo, as<V>(3), yy.lo))};
  }
}

template <class V>
STRIDEWISE_NOINLINE Complex<V> pow(Complex<V> z, Complex<V> w) {
  const MaskOf<V> is_common =
      And(And(equals(w.im, 0), is_common_exponent(w.re)), is_moderate_base(z));
  return with_common_powers(z, w.re, is_common, all<V>(is_common) ? z : any_power(z, w),
                            CommonHalves());
}
