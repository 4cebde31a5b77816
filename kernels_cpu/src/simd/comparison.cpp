#include "stridewise/ops/comparison.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class D>
HWY_INLINE Mask<D> apply(Exact<ops::Eq>, D, Vec<D> a, Vec<D> b) {
  return Eq(a, b);
}

// Highway's Ne is false for NaN on some targets.
template <class D>
HWY_INLINE Mask<D> apply(Exact<ops::Ne>, D, Vec<D> a, Vec<D> b) {
  return Not(Eq(a, b));
}

template <class D>
HWY_INLINE Mask<D> apply(Exact<ops::Lt>, D, Vec<D> a, Vec<D> b) {
  return Lt(a, b);
}

template <class D>
HWY_INLINE Mask<D> apply(Exact<ops::Le>, D, Vec<D> a, Vec<D> b) {
  return Le(a, b);
}

template <class D>
HWY_INLINE Mask<D> apply(Exact<ops::Gt>, D, Vec<D> a, Vec<D> b) {
  return Gt(a, b);
}

template <class D>
HWY_INLINE Mask<D> apply(Exact<ops::Ge>, D, Vec<D> a, Vec<D> b) {
  return Ge(a, b);
}

template <class D>
HWY_INLINE Mask<D> apply(Exact<ops::IsFinite>, D, Vec<D> x) {
  return IsFinite(x);
}

template <class D>
HWY_INLINE Mask<D> apply(Exact<ops::IsInf>, D, Vec<D> x) {
  return IsInf(x);
}

template <class D>
HWY_INLINE Mask<D> apply(Exact<ops::IsNan>, D, Vec<D> x) {
  return IsNaN(x);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_COMPARISON_OPS(STRIDEWISE_DEFINE_KERNELS)
}
