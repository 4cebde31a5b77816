// Operators and helpers that let vector code be written like scalar code: `x * 0.5 < 1`.

template <class V>
concept Vector = sizeof(V::raw) != 0 && std::is_floating_point_v<TFromV<V>>;
template <class T>
concept Constant = std::is_arithmetic_v<T>;

template <class V>
using MaskOf = Mask<DFromV<V>>;
template <class V>
using Limits = std::numeric_limits<TFromV<V>>;
// Device code cannot call the functions of std::numeric_limits, so these two hold their results.
template <class V>
inline constexpr TFromV<V> kSmallestNormal = Limits<V>::min();
template <class V>
inline constexpr TFromV<V> kEpsilon = Limits<V>::epsilon();
template <class V>
inline constexpr int kFractionBits = Limits<V>::digits - 1;
template <class V>
inline constexpr int kExponentBias = Limits<V>::max_exponent - 1;
template <class V>
inline constexpr bool kIsSingle = sizeof(TFromV<V>) == 4;

/// Broadcasts a constant to every lane, or passes a vector through.
template <class V>
STRIDEWISE_INLINE V as(V v) {
  return v;
}
template <class V>
STRIDEWISE_INLINE V as(Constant auto value) {
  return Set(DFromV<V>(), static_cast<TFromV<V>>(value));
}

template <Vector V>
STRIDEWISE_INLINE V operator+(V a, Constant auto b) {
  return a + as<V>(b);
}
template <Vector V>
STRIDEWISE_INLINE V operator-(V a, Constant auto b) {
  return a - as<V>(b);
}
template <Vector V>
STRIDEWISE_INLINE V operator-(Constant auto a, V b) {
  return as<V>(a) - b;
}
template <Vector V>
STRIDEWISE_INLINE V operator*(V a, Constant auto b) {
  return a * as<V>(b);
}
template <Vector V>
STRIDEWISE_INLINE V operator/(Constant auto a, V b) {
  return as<V>(a) / b;
}
template <Vector V>
STRIDEWISE_INLINE MaskOf<V> operator<(V a, Constant auto b) {
  return a < as<V>(b);
}
template <Vector V>
STRIDEWISE_INLINE MaskOf<V> operator>(V a, Constant auto b) {
  return a > as<V>(b);
}
template <class V>
STRIDEWISE_INLINE MaskOf<V> equals(V a, Constant auto b) {
  return Eq(a, as<V>(b));
}

/// a * b + c, rounded once on the targets that have FMA.
template <class V>
STRIDEWISE_INLINE V mul_add(V a, auto b, auto c) {
  return MulAdd(a, as<V>(b), as<V>(c));
}

/// Min and Max that give `x` if it is NaN.
template <class V>
STRIDEWISE_INLINE V at_most(V x, auto limit) {
  if constexpr (kMinTakesSecond) return Min(as<V>(limit), x);
  return IfThenElse(x > limit, as<V>(limit), x);
}
template <class V>
STRIDEWISE_INLINE V at_least(V x, auto limit) {
  if constexpr (kMinTakesSecond) return Max(as<V>(limit), x);
  return IfThenElse(x < limit, as<V>(limit), x);
}

// The ops of these names. Values that compare equal have the same bits, except for -0 and +0. So on
// a tie, And of the bits gives the maximum and Or gives the minimum.

template <class V>
STRIDEWISE_INLINE V maximum(V a, V b) {
  return IfThenElse(IsNaN(a), a, IfThenElse(Eq(a, b), And(a, b), at_least(b, a)));
}
template <class V>
STRIDEWISE_INLINE V minimum(V a, V b) {
  return IfThenElse(IsNaN(a), a, IfThenElse(Eq(a, b), Or(a, b), at_most(b, a)));
}

/// Replaces every NaN with the canonical one. When both operands of an instruction are NaN, the
/// compiler's operand order decides which payload survives. That order can differ between unrolled
/// copies of a formula, which would make a result depend on its position in the array.
template <class V>
STRIDEWISE_INLINE V with_one_nan(V x) {
  return IfThenElse(IsNaN(x), as<V>(NAN), x);
}

template <class V>
STRIDEWISE_INLINE bool all(MaskOf<V> mask) {
  return AllTrue(DFromV<V>(), mask);
}
template <class V>
STRIDEWISE_INLINE bool none(MaskOf<V> mask) {
  return AllFalse(DFromV<V>(), mask);
}

template <class V>
STRIDEWISE_INLINE auto bits_of(V v) {
  return BitCast(RebindToUnsigned<DFromV<V>>(), v);
}
template <class V>
STRIDEWISE_INLINE V from_bits(auto bits) {
  return BitCast(DFromV<V>(), bits);
}

template <class V>
STRIDEWISE_INLINE V sign_bit(V x) {
  return And(x, as<V>(-0.0));
}
/// x, negated where `sign` has its sign bit.
template <class V>
STRIDEWISE_INLINE V flip_sign(V x, V sign) {
  return Xor(x, sign_bit(sign));
}
template <class V>
STRIDEWISE_INLINE MaskOf<V> has_sign_bit(V x) {
  const RebindToSigned<DFromV<V>> integers;
  return RebindMask(DFromV<V>(), BitCast(integers, x) < Zero(integers));
}

/// Adding this rounds a small value to an integer, which lands in the low bits.
template <class V>
inline constexpr double kRounder = 1.5 * static_cast<double>(uint64_t{1} << kFractionBits<V>);

/// The whole number nearest to x * factor, which must be small.
template <class V>
STRIDEWISE_INLINE V round_product(V x, double factor) {
  return mul_add(x, factor, kRounder<V>) - kRounder<V>;
}

/// 2^n for a whole n that gives a normal number.
template <class V>
STRIDEWISE_INLINE V power_of_two(V n) {
  if constexpr (HasTables<V>) return scale_natively(as<V>(1), n);
  return from_bits<V>(ShiftLeft<kFractionBits<V>>(bits_of(n + (kRounder<V> + kExponentBias<V>))));
}

/// Below this n, x * 2^n rounds to 0 for any x under 2^11.
template <class V>
inline constexpr double kVanishingExponent = -(kExponentBias<V> + kFractionBits<V> + 11);

/// x * 2^n, for an x of ordinary size and an integer n of up to twice the exponent range. Without a
/// scaling instruction it multiplies by two powers of two, since 2^n may not be representable.
template <class V>
STRIDEWISE_INLINE V times_power_of_two(V x, V n) {
  // A product that underflows is slow on most CPUs, even if it gives 0.
  x = IfThenElse(n < kVanishingExponent<V>, sign_bit(x), x);
  if constexpr (HasTables<V>) {
    return scale_natively(x, n);
  } else {
    const auto both = bits_of(n + (kRounder<V> + 2 * kExponentBias<V>));
    const auto first = ShiftLeft<kFractionBits<V>>(ShiftRight<1>(both));
    return x * from_bits<V>(first) * from_bits<V>(ShiftLeft<kFractionBits<V>>(both) - first);
  }
}

/// The unbiased exponent, as a float, of a value in which only exponent bits are set.
template <class V>
STRIDEWISE_INLINE V unbiased(V exponent_bits) {
  const V rounded =
      Or(from_bits<V>(ShiftRight<kFractionBits<V>>(bits_of(exponent_bits))), as<V>(kRounder<V>));
  return rounded - (kRounder<V> + kExponentBias<V>);
}
