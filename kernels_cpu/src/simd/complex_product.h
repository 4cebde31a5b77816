// Products of interleaved complex values, which several ops are made of.
#pragma once

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
HWY_INLINE V apply_usual(Interleaved<ops::Mul>, V a, V b) {
  const V straight = a * DupEven(b);
  const V crossed = Reverse2(DFromV<V>(), a) * DupOdd(b);
  return straight + Xor(crossed, OddEven(as<V>(0), as<V>(-0.0)));
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Interleaved<ops::Mul> op, V a, V b) {
  return Abs(apply_usual(op, a, b)) < HUGE_VAL;
}

template <class V>
HWY_INLINE V apply(Interleaved<ops::Mul> op, V a, V b) {
  return where_usual(op, is_usual(op, a, b), apply_usual(op, a, b), a, b);
}

/// As `ops::scaled`.
template <class V>
HWY_INLINE V scaled(V z, V factor) {
  const MaskOf<V> is_real = equals(DupOdd(factor), 0);
  const V by_real = z * DupEven(factor);
  if (HWY_LIKELY(all<V>(is_real))) return by_real;
  return IfThenElse(is_real, by_real, apply(Interleaved<ops::Mul>(), z, factor));
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
