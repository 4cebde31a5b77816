#include "stridewise/ops/rounding.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <OneOf<ops::Floor, ops::Ceil, ops::Trunc, ops::Round> Definition, std::integral T>
struct KernelOwner<Definition, T> : std::type_identity<ops::Identity> {};
template <class T>
struct KernelOwner<ops::Sign, T> : std::type_identity<ops::Sgn> {};

template <class V>
HWY_INLINE V apply(Exact<ops::Floor>, V x) {
  return Floor(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Ceil>, V x) {
  return Ceil(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Trunc>, V x) {
  return Trunc(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Round>, V x) {
  return Round(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::RoundDecimals> op, V x) {
  const V scale = as<V>(op.settings[1]);
  const bool coarse = op.settings[0] < 0;
  const V whole = Round(coarse ? x / scale : x * scale);
  const V result = IfThenElse(equals(whole, 0), whole, coarse ? whole * scale : whole / scale);
  return IfThenElse(Abs(whole) < 2 / Limits<V>::epsilon(), result, x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Frac>, V x) {
  return x - Trunc(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Sgn>, V x) {
  return sign(x);
}

template <class V>
HWY_INLINE Complex<V> apply(Compensated<ops::Sgn>, Complex<V> z) {
  return sgn(z);
}

template <class V>
HWY_INLINE V apply(Exact<ops::CopySign>, V magnitude, V sign) {
  return CopySign(magnitude, sign);
}

template <>
struct OnHalfBits<ops::CopySign> {
  uint16_t operator()(uint16_t magnitude, uint16_t sign) const {
    return (magnitude & 0x7FFF) | (sign & 0x8000);
  }
};

template <class V>
HWY_INLINE V apply(Exact<ops::NextAfter>, V from, V to) {
  const auto one = bits_of(as<V>(Limits<V>::denorm_min()));
  const V start = IfThenElse(equals(from, 0), sign_bit(to), from);
  const MaskOf<V> outwards = flip_sign(to, start) > Abs(start);
  const V next =
      IfThenElse(outwards, from_bits<V>(bits_of(start) + one), from_bits<V>(bits_of(start) - one));
  return IfThenElse(Or(from<to, from> to), next, IfThenElse(IsNaN(from), from, to));
}

template <class V>
HWY_INLINE ops::Both<V, V> apply(Exact<ops::Frexp>, V x) {
  const MaskOf<V> splits = And(Abs(x) > 0, IsFinite(x));
  const auto where_it_splits = [=](V mantissa, V exponent) HWY_ATTR {
    return ops::Both<V, V>{IfThenElse(splits, mantissa, x), IfThenElseZero(splits, exponent)};
  };
  if constexpr (HasTables<V>) {
    return where_it_splits(Or(mantissa_of(Abs(x)) * 0.5, sign_bit(x)), exponent_of(x) + 1);
  } else {
    const V exponent_bits = Inf(DFromV<V>());
    const MaskOf<V> subnormal = Abs(x) < Limits<V>::min();
    const V normal = IfThenElse(subnormal, x * 0x1p64, x);
    return where_it_splits(
        Or(AndNot(exponent_bits, normal), as<V>(0.5)),
        unbiased(And(normal, exponent_bits)) + IfThenElse(subnormal, as<V>(1 - 64), as<V>(1)));
  }
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_ROUNDING_OPS(STRIDEWISE_DEFINE_KERNELS)
}
