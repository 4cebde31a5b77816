#include "stridewise/ops/selection.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

// Of equal values, only the zeros differ, and only in the sign bit.

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Maximum>, D, Vec<D> a, Vec<D> b) {
  return IfThenElse(IsNaN(a), a, IfThenElse(Eq(a, b), And(a, b), at_least(b, a)));
}

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Minimum>, D, Vec<D> a, Vec<D> b) {
  return IfThenElse(IsNaN(a), a, IfThenElse(Eq(a, b), Or(a, b), at_most(b, a)));
}

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Where>, D, Mask<D> condition, Vec<D> a, Vec<D> b) {
  return IfThenElse(condition, a, b);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_SELECTION_OPS(STRIDEWISE_DEFINE_KERNELS)
}
