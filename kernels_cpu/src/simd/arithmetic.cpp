#include "stridewise/ops/arithmetic.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Add>, D, Vec<D> a, Vec<D> b) {
  return Add(a, b);
}

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Sub>, D, Vec<D> a, Vec<D> b) {
  return Sub(a, b);
}

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Mul>, D, Vec<D> a, Vec<D> b) {
  return Mul(a, b);
}

template <class Combine, class D>
HWY_INLINE Vec<D> apply(Exact<ops::WithAlpha<Combine>>, D d, Vec<D> a, Vec<D> b, Vec<D> alpha) {
  return apply(Exact<Combine>(), d, a, Mul(b, alpha));
}

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Neg>, D, Vec<D> x) {
  return Neg(x);
}

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Abs>, D, Vec<D> x) {
  return Abs(x);
}

template <class D>
HWY_INLINE Vec<D> apply(Interleaved<ops::Mul>, D d, Vec<D> a, Vec<D> b) {
  const Vec<D> straight = Mul(a, DupEven(b));
  const Vec<D> crossed = Mul(Reverse2(d, a), DupEven(Reverse2(d, b)));
  const Vec<D> product = OddEven(Add(straight, crossed), Sub(straight, crossed));
  if (HWY_LIKELY(AllTrue(d, IsFinite(product)))) return product;
  return by_definition<ops::Mul, Complex<TFromD<D>>>(d, a, b);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_ARITHMETIC_OPS(STRIDEWISE_DEFINE_KERNELS)
}
