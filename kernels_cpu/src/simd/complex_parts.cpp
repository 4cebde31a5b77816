#include "stridewise/ops/complex_parts.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <OneOf<ops::RealPart, ops::Conj> Definition, std::integral T>
struct KernelOwner<Definition, T> : std::type_identity<ops::Identity> {};

template <class V>
HWY_INLINE V apply(Exact<ops::RealPart>, V x) {
  return x;
}

template <class V>
HWY_INLINE V apply(Exact<ops::Conj>, V x) {
  return x;
}

template <>
struct OnHalfBits<ops::RealPart> {
  uint16_t operator()(uint16_t x) const { return x; }
};

template <>
struct OnHalfBits<ops::Conj> : OnHalfBits<ops::RealPart> {};

template <class V>
HWY_INLINE V apply(Exact<ops::Angle>, V x) {
  return IfThenElse(IsNaN(x), x, IfThenElseZero(x < 0, as<V>(std::numbers::pi)));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Angle>, Complex<V> z) {
  return angle(z);
}

template <class V>
HWY_INLINE V apply(Interleaved<ops::Conj>, V z) {
  return OddEven(Neg(z), z);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_COMPLEX_PARTS_OPS(STRIDEWISE_DEFINE_KERNELS)
}
