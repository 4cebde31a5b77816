#include "stridewise/ops/special.h"

#include "kernels.h"
#include "piecewise.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Erf>, V x) {
  return Abs(x) < coefficients::kErfSplit;
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Erf>, V x) {
  return small_erf(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Erf>, V x) {
  return erf(x);
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Erf>, V x) {
  return saturating<4>(x, pieces::kErf<TFromV<V>>, kIsSingle<V> ? 0.0625 : 0.375,
                       kIsSingle<V> ? 15 : 5.999);
}

// Doubles would have to read their pieces from memory. That gains 10% at most, and loses the
// shortcut near 0.
template <HasShortTables V>
HWY_INLINE V apply(Tuned<ops::Erf>, V x) {
  const V a = at_most(Abs(x), 3.999);
  return flip_sign(piece_at(a, bits_of(ConvertTo(RebindToSigned<DFromV<V>>(), a + a)),
                            pieces::kFewErf<TFromV<V>>),
                   x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Erfc>, V x) {
  return erfc(x);
}

template <class V>
HWY_INLINE V apply(Widened<ops::Lgamma>, V x) {
  return WidenedLgamma::of(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Lgamma>, V x) {
  return lgamma(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Digamma>, V x) {
  return digamma(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_in_domain(Compensated<ops::Erfinv>, V x) {
  return Le(Abs(x), as<V>(1));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Erfinv>, V x) {
  return erfinv(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Erfcx>, V x) {
  return erfcx(x);
}

template <class V>
HWY_INLINE V apply(Widened<ops::Ndtr>, V x) {
  return WidenedNdtr::of(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Ndtr>, V x) {
  return ndtr(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_in_domain(Compensated<ops::Ndtri>, V x) {
  return And(Ge(x, as<V>(0)), Le(x, as<V>(1)));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Ndtri>, V x) {
  return ndtri(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::LogNdtr>, V x) {
  return log_ndtr(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Sinc>, V x) {
  return sinc(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::I0>, V x) {
  return Abs(x) < coefficients::kI0Split;
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::I0>, V x) {
  return moderate_i0(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::I0>, V x) {
  return i0(x);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_SPECIAL_OPS(STRIDEWISE_DEFINE_KERNELS)
}
