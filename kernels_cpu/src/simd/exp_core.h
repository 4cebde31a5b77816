// The range reduction and series that the exponentials share.
#pragma once

#include "coefficients.h"
#include "polynomial.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// e^x = 2^n (1 + r + tail), where r is exact and the tail is below 0.07.
template <class D>
struct ExpParts {
  Vec<D> n;
  Vec<D> r;
  Vec<D> tail;
};

/// `series` is kExp or kExpm1. x must be within twice the range of finite results.
template <class D, class Coefficients>
HWY_INLINE ExpParts<D> exp_parts(D d, Vec<D> x, const Coefficients& series) {
  constexpr auto kLn2 = kHasFma ? coefficients::kLn2Full<TFromD<D>> : coefficients::kLn2<TFromD<D>>;
  const Vec<D> rounder = constant(d, kRounder<D>);
  const Vec<D> n = Sub(MulAdd(x, constant(d, std::numbers::log2e), rounder), rounder);
  const Vec<D> r = NegMulAdd(n, Set(d, kLn2[0]), x);
  const Vec<D> square = Mul(r, r);
  const Vec<D> p = polynomial(d, r, series);
  // What r lacks, n times the rest of ln 2, changes e^r by that much times e^r.
  const Vec<D> lacking = Mul(n, Set(d, -kLn2[1]));
  const Vec<D> correction = MulAdd(lacking, MulAdd(square, p, r), lacking);
  return {n, r, MulAdd(square, p, correction)};
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
