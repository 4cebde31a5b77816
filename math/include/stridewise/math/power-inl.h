// Roots and powers.

template <class V>
STRIDEWISE_INLINE V sqrt(V x) {
  return Sqrt(x);
}

/// 1 / sqrt(x) rounds twice, so one Newton step refines it.
template <class V>
STRIDEWISE_INLINE V rsqrt(V x) {
  const V guess = 1 / Sqrt(x);
  const DoubleDouble<V> root = product(x, guess);
  const V error = NegMulAdd(root.lo, guess, residual(as<V>(1), root.hi, guess));
  return IfThenElse(IsNaN(error), guess, mul_add(guess * 0.5, error, guess));
}

/// The exponent to take out of a double, so that its square and that square's rounding error are
/// normal numbers. It is 0 for most.
template <class V>
STRIDEWISE_INLINE V shift_for_squaring(V size) {
  return IfThenElse(size > 0x1p400, as<V>(600), IfThenElseZero(size < 0x1p-400, as<V>(-600)));
}

/// hypot is infinite if either argument is, even when the other is NaN.
template <class V>
STRIDEWISE_INLINE V with_infinite_sides(V a, V b, V length) {
  return IfThenElse(Or(IsInf(a), IsInf(b)), as<V>(HUGE_VAL), length);
}

/// The hypot of floats, in doubles.
struct WidenedHypot {
  template <class V>
  static STRIDEWISE_INLINE V of(V a, V b) {
    return with_infinite_sides(a, b, Sqrt(mul_add(a, a, b * b)));
  }
};

template <class V>
STRIDEWISE_INLINE V hypot(V a, V b) {
  if constexpr (kIsSingle<V>) {
    return in_doubles<WidenedHypot>(a, b);
  } else {
    const V longer = at_least(Abs(a), Abs(b));
    const V shift = shift_for_squaring(longer);
    const V x = longer * power_of_two(Neg(shift));
    const V y = at_most(Abs(b), Abs(a)) * power_of_two(Neg(shift));
    const DoubleDouble<V> xx = product(x, x);
    const DoubleDouble<V> yy = product(y, y);
    const V length = rounded(square_root(plus_small(fast_two_sum(xx.hi, yy.hi), xx.lo + yy.lo)));
    return with_infinite_sides(a, b, length * power_of_two(shift));
  }
}

// `Method::positive<kAnySize>(x, y)` gives x^y for a finite x > 0. A subnormal x needs `kAnySize`.

/// C's rules for a base that is not positive and normal, or an exponent that is not finite.
template <class Method, class V>
STRIDEWISE_INLINE V unusual_power(V x, V y) {
  const V size = Abs(x);
  const MaskOf<V> at_limit = Or(Or(equals(size, 0), IsInf(x)), IsInf(y));
  const V limit = IfThenElseZero(Not(Xor(size > 1, y > 0)), as<V>(HUGE_VAL));
  // A tiny exponent gives 1 as 0 does, but its products could be subnormal, which is slow.
  const V exponent = IfThenZeroElse(Abs(y) < 0x1p-100, y);
  V result = IfThenElse(at_limit, limit, Method::template positive<true>(size, exponent));
  const MaskOf<V> whole = Eq(Trunc(y), y);
  const MaskOf<V> odd = AndNot(Eq(Trunc(exponent * 0.5), exponent * 0.5), whole);
  result = Or(IfThenElse(equals(size, 1), size, result), IfThenElseZero(odd, sign_bit(x)));
  const MaskOf<V> undefined = Or(Or(IsNaN(x), IsNaN(y)), AndNot(Or(whole, at_limit), x < 0));
  return IfThenElse(Or(equals(x, 1), equals(y, 0)), as<V>(1),
                    IfThenElse(undefined, NaN(DFromV<V>()), result));
}

/// x^3 or x^-2, as `common_power` gives them where they are finite.
template <int kHalves, class V>
STRIDEWISE_INLINE V finite_common_power(V x) {
  static_assert(kHalves == 6 || kHalves == -4);
  if constexpr (kHalves == 6) {
    const DoubleDouble<V> square = product(x, x);
    return MulAdd(square.hi, x, square.lo * x);
  } else {
    const V inverse = 1 / x;
    const V error = residual(as<V>(1), inverse, x);
    return MulAdd(inverse, inverse, inverse * inverse * (error + error));
  }
}

/// x^(kHalves / 2), for the exponents that programs use most. Each takes a few instructions.
template <int kHalves, class V>
STRIDEWISE_INLINE V common_power(V x) {
  if constexpr (kHalves == 4) {
    return x * x;
  } else if constexpr (kHalves == -2) {
    return 1 / x;
  } else if constexpr (kHalves == 1 || kHalves == -1) {
    // C's pow takes -0 and -inf for positive, where a square root does not.
    const V base = IfThenElse(equals(x, -HUGE_VAL), as<V>(HUGE_VAL), x + 0);
    return kHalves == 1 ? Sqrt(base) : rsqrt(base);
  } else {
    const V refined = finite_common_power<kHalves>(x);
    return IfThenElse(Abs(refined) < HUGE_VAL, refined,
                      kHalves == 6 ? x * x * x : (1 / x) * (1 / x));
  }
}

/// Twice each exponent that `common_power` takes. Two of its formulas need FMA.
using CommonHalves = std::conditional_t<kHasFma, std::integer_sequence<int, 4, -2, 1, -1, 6, -4>,
                                        std::integer_sequence<int, 4, -2, 1, -1>>;

/// Whether y is half of one of CommonHalves. Taking its magnitude saves two comparisons.
template <class V>
STRIDEWISE_INLINE MaskOf<V> is_common_exponent(V y) {
  const MaskOf<V> is_square = equals(kHasFma ? Abs(y) : y, 2);
  const MaskOf<V> is_root_or_inverse = Or(equals(Abs(y), 0.5), equals(y, -1));
  return Or(kHasFma ? Or(is_square, equals(y, 3)) : is_square, is_root_or_inverse);
}

// These two are defined with the complex functions.
template <int kHalves, class V>
STRIDEWISE_INLINE Complex<V> common_power(Complex<V> z);
template <class V>
STRIDEWISE_INLINE Complex<V> choose(MaskOf<V> mask, Complex<V> yes, Complex<V> no);

/// `others`, but `common_power` in the `common` lanes. The base is real or complex.
template <class Base, class V, int... kHalves>
STRIDEWISE_NOINLINE Base with_common_powers(Base x, V y, MaskOf<V> common, Base others,
                                            std::integer_sequence<int, kHalves...> /*all*/) {
  ((others = none<V>(equals(y, kHalves * 0.5)) ? others
                                               : choose<V>(And(common, equals(y, kHalves * 0.5)),
                                                           common_power<kHalves>(x), others)),
   ...);
  return others;
}

/// `Method::of(x, y)` must give any power.
template <class Method, class V>
STRIDEWISE_INLINE V power_by(V x, V y) {
  const MaskOf<V> is_common = is_common_exponent(y);
  const V others = all<V>(is_common) ? x : Method::of(x, y);
  return none<V>(is_common) ? others : with_common_powers(x, y, is_common, others, CommonHalves());
}

/// The power of floats, in doubles.
struct WidenedPower {
  template <bool kAnySize, class V>
  static STRIDEWISE_INLINE V positive(V x, V y) {
    const auto [k, f] = log_parts(x);  // Every float is a normal double.
    const V s = f / (f + 2);
    const V exponent = y * mul_add(s, polynomial(s * s, coefficients::kWidenedLog2<double>), k);
    const V bounded = at_most(at_least(exponent, -200), 200);
    const V n = Round(bounded);
    return polynomial(bounded - n, coefficients::kWidenedExp2<double>) * power_of_two(n);
  }

  template <class V>
  static STRIDEWISE_INLINE V of(V x, V y) {
    return unusual_power<WidenedPower>(x, y);
  }
};

/// The power of doubles, as e^(y log x).
struct DoubleDoublePower {
  template <bool kAnySize, class V>
  static STRIDEWISE_INLINE V positive(V x, V y) {
    const auto [k, f] = kAnySize ? subnormal_log_parts(x) : log_parts(x);
    const DoubleDouble<V> s = quotient(exactly(f), fast_two_sum(as<V>(2), f));
    const ExpArgument<V> reduced = reduce_by_ln2(product(y, log_for_power(k, s)));
    return times_power_of_two(exp_mantissa_double_double(reduced).hi, reduced.n);
  }
};

/// The method for each type of lane.
struct PortablePower {
  struct WidenedPositive {
    template <class V>
    static STRIDEWISE_INLINE V of(V x, V y) {
      return WidenedPower::positive<false>(x, y);
    }
  };

  /// For a positive normal x and a finite y.
  template <class V>
  static STRIDEWISE_INLINE V usual(V x, V y) {
    if constexpr (kIsSingle<V>) {
      return in_doubles<WidenedPositive>(x, y);
    } else {
      return DoubleDoublePower::positive<false>(x, y);
    }
  }

  template <class V>
  static STRIDEWISE_INLINE V of(V x, V y) {
    if constexpr (kIsSingle<V>) {
      return in_doubles<WidenedPower>(x, y);
    } else {
      return unusual_power<DoubleDoublePower>(x, y);
    }
  }
};

template <class V>
STRIDEWISE_INLINE V pow(V x, V y) {
  return power_by<PortablePower>(x, y);
}
