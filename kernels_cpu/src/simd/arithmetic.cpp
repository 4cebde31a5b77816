#include "stridewise/ops/arithmetic.h"

#include "complex_product.h"
#include "kernels.h"
#include "lerp.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <std::unsigned_integral T>
struct KernelOwner<ops::Abs, T> : std::type_identity<ops::Identity> {};

template <class V>
HWY_INLINE V apply(Exact<ops::Add>, V a, V b) {
  return a + b;
}

template <class V>
HWY_INLINE V apply(Exact<ops::Sub>, V a, V b) {
  return a - b;
}

template <class V>
HWY_INLINE V apply(Exact<ops::Mul>, V a, V b) {
  return a * b;
}

template <class Combine, class V>
HWY_INLINE V apply(Exact<ops::WithAlpha<Combine>>, V a, V b, V alpha) {
  return apply(Exact<Combine>(), a, b * alpha);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Neg>, V x) {
  return Neg(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Abs>, V x) {
  return Abs(x);
}

template <>
struct OnHalfBits<ops::Neg> {
  uint16_t operator()(uint16_t x) const { return x ^ 0x8000; }
};

template <>
struct OnHalfBits<ops::Abs> {
  uint16_t operator()(uint16_t x) const { return x & 0x7FFF; }
};

template <class V>
HWY_INLINE V apply(Widened<ops::Abs>, Complex<V> z) {
  return WidenedHypot::of(z.re, z.im);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Abs>, Complex<V> z) {
  return hypot(z.re, z.im);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Square>, V x) {
  return x * x;
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Addcmul>, V x, V a, V b, V value) {
  return mul_add(a * value, b, x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Lerp> op, V start, V end, V weight) {
  if constexpr (kHasFma) return lerp_of_any(start, end, weight);
  const V result = usual_lerp(start, end, weight);
  return where_usual(op, IsFinite(result), result, start, end, weight);
}

template <Vector V>
requires kHasFma HWY_INLINE V apply(Exact<ops::Lerp>, V start, V end, V weight) {
  return with_one_nan(apply(Compensated<ops::Lerp>(), start, end, weight));
}

template <class V>
HWY_INLINE V apply(Interleaved<ops::Add>, V a, V b) {
  return a + b;
}

template <class V>
HWY_INLINE V apply(Interleaved<ops::Sub>, V a, V b) {
  return a - b;
}

template <class V>
HWY_INLINE V apply(Interleaved<ops::Addcmul>, V x, V a, V b, V value) {
  return with_one_nan(x + apply(Interleaved<ops::Mul>(), scaled(a, value), b));
}

template <class V>
requires kHasFma HWY_INLINE V apply(Interleaved<ops::Lerp>, V start, V end, V weight) {
  const MaskOf<V> is_real = equals(DupOdd(weight), 0);
  V result = start;
  if (!none<V>(is_real)) result = apply(Compensated<ops::Lerp>(), start, end, DupEven(weight));
  if (!all<V>(is_real))
    result =
        IfThenElse(is_real, result, start + apply(Interleaved<ops::Mul>(), end - start, weight));
  return with_one_nan(result);
}

template <class V>
HWY_INLINE V apply_usual(Interleaved<ops::Square>, V z) {
  return apply_usual(Interleaved<ops::Mul>(), z, z);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Interleaved<ops::Square>, V z) {
  return is_usual(Interleaved<ops::Mul>(), z, z);
}

template <class V>
HWY_INLINE V apply(Interleaved<ops::Square>, V z) {
  return apply(Interleaved<ops::Mul>(), z, z);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_ARITHMETIC_OPS(STRIDEWISE_DEFINE_KERNELS)
}
