// The range reduction and series that the logarithms share.
#pragma once

#include "coefficients.h"
#include "polynomial.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// A positive value as 2^k (1 + f), with 1 + f in [0.75, 1.5) and f exact.
template <class D>
struct LogParts {
  Vec<D> k;
  Vec<D> f;
};

/// k + bias for a positive normal x, in the exponent's bits.
template <class D>
HWY_INLINE auto biased_exponent(D d, Vec<D> x) {
  return And(Add(bits_of(x), Sub(bits_of(constant(d, 1)), bits_of(constant(d, 0.75)))),
             bits_of(Inf(d)));
}

template <class D>
HWY_INLINE Vec<D> unbiased(D d, Vec<RebindToUnsigned<D>> exponent) {
  const auto rounded =
      Or(ShiftRight<kFractionBits<D>>(exponent), bits_of(constant(d, kRounder<D>)));
  return Sub(BitCast(d, rounded), constant(d, kRounder<D> + kExponentBias<D>));
}

/// x / 2^k.
template <class D>
HWY_INLINE Vec<D> without_exponent(D d, Vec<D> x, Vec<RebindToUnsigned<D>> exponent) {
  return BitCast(d, Add(Sub(bits_of(x), exponent), bits_of(constant(d, 1))));
}

/// The parts of a positive normal x.
template <class D>
HWY_INLINE LogParts<D> log_parts(D d, Vec<D> x) {
  const auto exponent = biased_exponent(d, x);
  return {unbiased(d, exponent), Sub(without_exponent(d, x, exponent), constant(d, 1))};
}

/// The parts of 1 + x, without rounding that sum.
template <class D>
HWY_INLINE LogParts<D> log1p_parts(D d, Vec<D> x) {
  const Vec<D> one = constant(d, 1);
  const auto exponent = biased_exponent(d, Add(x, one));
  const Vec<D> k = unbiased(d, exponent);
  const Vec<D> scaled_one = power_of_two(d, Neg(Min(k, constant(d, 100))));
  return {k, Add(without_exponent(d, x, exponent), Sub(scaled_one, one))};
}

/// log(1 + f) - f + `addend`, where the addend is small. With s = f / (2 + f), the logarithm is
/// 2 atanh(s), and 2 s = f - f^2 / 2 + s f^2 / 2 keeps the error of s out of the large terms.
template <class D>
HWY_INLINE Vec<D> log_tail(D d, Vec<D> f, Vec<D> addend) {
  const Vec<D> s = Div(f, Add(f, constant(d, 2)));
  const Vec<D> square = Mul(s, s);
  const Vec<D> half = Mul(f, constant(d, 0.5));
  const Vec<D> series = Mul(square, polynomial(d, square, coefficients::kLog<TFromD<D>>));
  return NegMulAdd(half, f, MulAdd(s, MulAdd(half, f, series), addend));
}

template <class D>
HWY_INLINE Vec<D> natural_log(D d, LogParts<D> x) {
  constexpr auto kLn2 = coefficients::kLn2<TFromD<D>>;
  const Vec<D> head = MulAdd(x.k, Set(d, kLn2[0]), x.f);
  const Vec<D> lost = Add(MulSub(x.k, Set(d, kLn2[0]), head), x.f);
  return Add(head, log_tail(d, x.f, MulAdd(x.k, Set(d, kLn2[1]), lost)));
}

template <class D>
HWY_INLINE bool all_positive_normal(D d, Vec<D> x) {
  return AllTrue(d, And(Ge(x, Set(d, Limits<D>::min())), Lt(x, Inf(d))));
}

/// `usual`, with the logarithm of x where x is not positive and finite.
template <class D>
HWY_INLINE Vec<D> with_special_logs(D d, Vec<D> x, Vec<D> usual) {
  const Vec<D> special =
      IfThenElse(Eq(x, Zero(d)), Neg(Inf(d)), IfThenElse(Lt(x, Zero(d)), NaN(d), x));
  return IfThenElse(And(Gt(x, Zero(d)), Lt(x, Inf(d))), usual, special);
}

/// The parts of any positive finite x.
template <class D>
HWY_INLINE LogParts<D> subnormal_log_parts(D d, Vec<D> x) {
  const Mask<D> subnormal = Lt(x, Set(d, Limits<D>::min()));
  const LogParts<D> parts = log_parts(d, IfThenElse(subnormal, Mul(x, constant(d, 0x1p64)), x));
  return {Sub(parts.k, IfThenElseZero(subnormal, constant(d, 64))), parts.f};
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
