#include "stridewise/ops/exponential.h"

#include "exp_core.h"
#include "kernels.h"
#include "log_core.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// Just past where e^x overflows.
template <class D>
constexpr double kExpOverflow = kIsSingle<D> ? 89 : 710;

template <class D>
HWY_INLINE Vec<D> apply(Approximate<ops::Exp>, D d, Vec<D> x) {
  x = at_most(at_least(x, constant(d, kIsSingle<D> ? -105 : -746)), constant(d, kExpOverflow<D>));
  const auto [n, r, tail] = exp_parts(d, x, coefficients::kExp<TFromD<D>>);
  return times_power_of_two(d, Add(constant(d, 1), Add(r, tail)), n);
}

/// 2^n ((1 - 2^-n) + r + tail), keeping what the first two additions round away.
template <class D>
HWY_INLINE Vec<D> apply(Approximate<ops::Expm1>, D d, Vec<D> x) {
  const Vec<D> bounded = at_most(at_least(x, constant(d, -40)), constant(d, kExpOverflow<D>));
  const auto [n, r, tail] = exp_parts(d, bounded, coefficients::kExpm1<TFromD<D>>);
  const Vec<D> one = constant(d, 1);
  const Vec<D> scaled_one = power_of_two(d, Neg(Min(n, constant(d, 100))));
  const Vec<D> offset = Sub(one, scaled_one);
  const Vec<D> head = Add(offset, r);
  const Vec<D> lost = Add(Sub(Sub(one, offset), scaled_one), Add(Sub(offset, head), r));
  const Vec<D> result = times_power_of_two(d, Add(head, Add(tail, lost)), n);
  return OrAnd(result, x, SignBit(d));  // Only -0 lacks its sign.
}

template <class D>
HWY_INLINE Vec<D> apply(Approximate<ops::Log>, D d, Vec<D> x) {
  if (HWY_LIKELY(all_positive_normal(d, x))) return natural_log(d, log_parts(d, x));
  return with_special_logs(d, x, natural_log(d, subnormal_log_parts(d, x)));
}

template <class D>
HWY_INLINE Vec<D> apply(Approximate<ops::Log1p>, D d, Vec<D> x) {
  const Vec<D> sum = Add(x, constant(d, 1));
  const Vec<D> usual = OrAnd(natural_log(d, log1p_parts(d, x)), x, SignBit(d));  // For -0.
  return HWY_LIKELY(all_positive_normal(d, sum)) ? usual : with_special_logs(d, sum, usual);
}

template <class D>
HWY_INLINE Vec<D> apply(Exact<ops::Sqrt>, D, Vec<D> x) {
  return Sqrt(x);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_EXPONENTIAL_OPS(STRIDEWISE_DEFINE_KERNELS)
}
