#include "stridewise/ops/comparison.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <std::integral T>
struct KernelOwner<ops::SignbitOfNumber, T> : std::type_identity<ops::Signbit> {};

template <class V>
HWY_INLINE MaskOf<V> apply(Exact<ops::Eq>, V a, V b) {
  return Eq(a, b);
}

// Highway's Ne is false for NaN on some targets.
template <class V>
HWY_INLINE MaskOf<V> apply(Exact<ops::Ne>, V a, V b) {
  return Not(Eq(a, b));
}

template <class V>
HWY_INLINE MaskOf<V> apply(Exact<ops::Lt>, V a, V b) {
  return Lt(a, b);
}

template <class V>
HWY_INLINE MaskOf<V> apply(Exact<ops::Le>, V a, V b) {
  if constexpr (Vector<V>) {
    return Le(a, b);
  } else {
    return Not(Gt(a, b));  // Highway has no Le for integers.
  }
}

template <class V>
HWY_INLINE MaskOf<V> apply(Exact<ops::Gt>, V a, V b) {
  return Gt(a, b);
}

template <class V>
HWY_INLINE MaskOf<V> apply(Exact<ops::Ge>, V a, V b) {
  return apply(Exact<ops::Le>(), b, a);
}

// The rest are for floats alone.

template <Vector V>
HWY_INLINE MaskOf<V> apply(Exact<ops::IsFinite>, V x) {
  return Abs(x) < ops::kInfinity;
}

template <Vector V>
HWY_INLINE MaskOf<V> apply(Exact<ops::IsInf>, V x) {
  return equals(Abs(x), ops::kInfinity);
}

template <Vector V>
HWY_INLINE MaskOf<V> apply(Exact<ops::IsNan>, V x) {
  return IsNaN(x);
}

template <Vector V>
HWY_INLINE MaskOf<V> apply(Exact<ops::IsPosInf>, V x) {
  return equals(x, ops::kInfinity);
}

template <Vector V>
HWY_INLINE MaskOf<V> apply(Exact<ops::IsNegInf>, V x) {
  return equals(x, -ops::kInfinity);
}

template <Vector V>
HWY_INLINE MaskOf<V> apply(Exact<ops::Signbit>, V x) {
  return has_sign_bit(x);
}

template <Vector V>
HWY_INLINE MaskOf<V> apply(Exact<ops::IsClose> op, V a, V b) {
  const V distance = Abs(a - b);
  const MaskOf<V> near =
      And(IsFinite(distance), Le(distance, Abs(b * op.settings[0]) + op.settings[1]));
  const MaskOf<V> equal_nans = And(And(IsNaN(a), IsNaN(b)), as<V>(op.settings[2]) > 0);
  return Or(Or(Eq(a, b), near), equal_nans);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_COMPARISON_OPS(STRIDEWISE_DEFINE_KERNELS)
}
