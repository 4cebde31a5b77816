// Polynomial evaluation.
#pragma once

#include "highway.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// c[kFirst] + c[kFirst + 2] x + c[kFirst + 4] x^2 + ...
template <size_t kFirst, class D, class Coefficients>
HWY_INLINE Vec<D> every_second_term(D d, Vec<D> x, const Coefficients& c) {
  if constexpr (kFirst + 2 >= std::tuple_size_v<Coefficients>) {
    return Set(d, c[kFirst]);
  } else {
    return MulAdd(every_second_term<kFirst + 2>(d, x, c), x, Set(d, c[kFirst]));
  }
}

/// c[0] + c[1] x + c[2] x^2 + ..., as two chains that run side by side. The largest term is added
/// last, so that it is rounded once.
template <class D, class Coefficients>
HWY_INLINE Vec<D> polynomial(D d, Vec<D> x, const Coefficients& c) {
  const Vec<D> square = Mul(x, x);
  const Vec<D> rest =
      MulAdd(every_second_term<2>(d, square, c), x, every_second_term<1>(d, square, c));
  return MulAdd(rest, x, Set(d, c[0]));
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
