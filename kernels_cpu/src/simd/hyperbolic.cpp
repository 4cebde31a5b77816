#include "stridewise/ops/hyperbolic.h"

#include "kernels.h"
#include "piecewise.h"
#include "short_formulas.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Sinh>, V x) {
  return is_moderate_for_half_sum(x);
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Sinh>, V x) {
  return moderate_half_sum<-1>(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Sinh>, V x) {
  return sinh(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Cosh>, V x) {
  return is_moderate_for_half_sum(x);
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Cosh>, V x) {
  return moderate_half_sum<1>(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Cosh>, V x) {
  return cosh(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Tanh>, V x) {
  return tanh(x);
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Tanh>, V x) {
  return piecewise_tanh(x);
}

template <HasShortFormulas V>
HWY_INLINE V apply(Tuned<ops::Tanh>, V x) {
  return ShortTanh::of(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Asinh>, V x) {
  return asinh(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Acosh>, V x) {
  return acosh(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Atanh>, V x) {
  return atanh(x);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_HYPERBOLIC_OPS(STRIDEWISE_DEFINE_KERNELS)
}
