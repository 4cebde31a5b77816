// The steps of `ops::Lerp` on vectors, which its kernel and the chains share.
#pragma once

#include "highway.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
HWY_INLINE V lerp_from_nearer_end(MaskOf<V> is_start, V start, V end, V weight) {
  return mul_add(IfThenElse(is_start, weight, weight - 1), end - start,
                 IfThenElse(is_start, start, end));
}

/// It is right unless `end - start` is infinite.
template <class V>
HWY_INLINE V usual_lerp(V start, V end, V weight) {
  return lerp_from_nearer_end(weight < 0.5, start, end, weight);
}

/// Where the distance overflows, it interpolates between the halved ends and doubles the result.
template <class V>
HWY_INLINE V lerp_of_any(V start, V end, V weight) {
  const V usual = usual_lerp(start, end, weight);
  const MaskOf<V> overflows = equals(Abs(end - start), HUGE_VAL);
  if (HWY_LIKELY(none<V>(overflows))) return usual;
  const MaskOf<V> has_infinite_end = equals(Abs(end * 0.5 - start * 0.5), HUGE_VAL);
  const V half = lerp_from_nearer_end(IfThenElse(has_infinite_end, Abs(weight), weight) < 0.5,
                                      start * 0.5, end * 0.5, weight);
  return IfThenElse(overflows, half + half, usual);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
