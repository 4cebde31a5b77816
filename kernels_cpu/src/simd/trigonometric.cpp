#include "stridewise/ops/trigonometric.h"

#include "kernels.h"
#include "piecewise.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Sin>, V x) {
  return Abs(x) < kLargestAngle<V>;
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Sin>, V x) {
  return Sine::moderate(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Sin>, V x) {
  return sin(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Cos>, V x) {
  return Abs(x) < kLargestAngle<V>;
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Cos>, V x) {
  return Cosine::moderate(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Cos>, V x) {
  return cos(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Tan>, V x) {
  return Abs(x) < kLargestAngle<V>;
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Tan>, V x) {
  return Tangent::moderate(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Tan>, V x) {
  return tan(x);
}

template <class V>
HWY_INLINE Complex<V> apply(Compensated<ops::Polar>, V abs, V angle) {
  return polar<double>(abs, angle);
}

template <class V>
HWY_INLINE Complex<V> apply(Widened<ops::Polar>, V abs, V angle) {
  return polar<float>(abs, angle);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Asin>, V x) {
  return asin(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Acos>, V x) {
  return acos(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Atan>, V x) {
  return atan(x);
}

/// For |x| > 1, the second half of the table approximates atan as a function of 1 / |x|. An
/// estimate of that, refined by Newton's method, would be up to 11% faster but less accurate.
template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Atan>, V x) {
  constexpr int kHalf = HWY_LANES(TFromV<V>);
  const V a = Abs(x);
  const V t = IfThenElse(a > 1, 1 / a, a);
  const V place = mul_add(t, kHalf - 1, kRounder<V>);
  return flip_sign(
      piece_at(t, bits_of(IfThenElse(a > 1, place + kHalf, place)), pieces::kAtan<TFromV<V>>), x);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Atan2>, V y, V x) {
  return are_moderate_sides(y, x);
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Atan2>, V y, V x) {
  return moderate_atan2(y, x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Atan2>, V y, V x) {
  return atan2(y, x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Deg2Rad>, V x) {
  return x * ops::Deg2Rad::kFactor;
}

template <class V>
HWY_INLINE V apply(Exact<ops::Rad2Deg>, V x) {
  return x * ops::Rad2Deg::kFactor;
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_TRIGONOMETRIC_OPS(STRIDEWISE_DEFINE_KERNELS)
}
