#include "stridewise/ops/division.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Div>, D, Vec<D> a, Vec<D> b) {
  return Div(a, b);
}

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::TruncDivide>, D, Vec<D> a, Vec<D> b) {
  return Trunc(Div(a, b));
}

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::FloorDivide>, D d, Vec<D> a, Vec<D> b) {
  const Vec<D> quotient = Div(a, b);
  const Vec<D> whole = Floor(quotient);
  const Mask<D> usual = And(Lt(Abs(whole), constant(d, 2 / Limits<D>::epsilon())), IsFinite(b));
  // Without FMA the remainder is not exact, but only a whole quotient needs it.
  if (HWY_UNLIKELY(!AllTrue(d, kHasFma ? usual : AndNot(Eq(quotient, whole), usual)))) {
    return by_definition<ops::FloorDivide, TFromD<D>>(d, a, b);
  }
  if constexpr (!kHasFma) return whole;
  const Vec<D> remainder = NegMulAdd(whole, b, a);
  const Mask<D> carried = Lt(Xor(remainder, And(b, SignBit(d))), Zero(d));
  return IfThenElse(carried, Sub(whole, constant(d, 1)), whole);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_DIVISION_OPS(STRIDEWISE_DEFINE_KERNELS)
}
