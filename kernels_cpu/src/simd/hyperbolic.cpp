#include "stridewise/ops/hyperbolic.h"

#include "kernels.h"
#include "log_core.h"
#include "piecewise.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// (e^a + kSign e^-a) / 2. With a = n ln 2 + r and t = kSign 2^-2n, that is 2^(n - 1) times
/// (1 + t) cosh r + (1 - t) sinh r, which needs no division and overflows only if the result does.
template <int kSign, class V>
HWY_INLINE V half_sum_of_exponentials(V a) {
  const auto [n, r, lacking] = reduce_by_ln2(at_most(a, kExpOverflow<V> + 1));
  const V square = r * r;
  const V even = square * polynomial(square, coefficients::kCosh<TFromV<V>>);
  const V odd = square * r * polynomial(square, coefficients::kSinh<TFromV<V>>);
  const V cosh_tail = mul_add(lacking, r + odd, even);
  const V sinh_tail = mul_add(lacking, even, lacking) + odd;
  // Once t is too small for 1 + t to hold, it goes into the tail as a whole.
  const V t = power_of_two(at_most(n, 50) * -2) * kSign;
  const V held = IfThenElseZero(n < 8, t);
  const Pair<V> head = product_plus(1 - held, r, held + 1);
  const V small = mul_add(t, cosh_tail - sinh_tail, mul_add(t - held, 1 - r, head.lo));
  return times_power_of_two(head.hi + (cosh_tail + (sinh_tail + small)), n - 1);
}

template <class V>
HWY_INLINE V apply(Careful<ops::Sinh>, V x) {
  return flip_sign(half_sum_of_exponentials<-1>(Abs(x)), x);
}

template <class V>
HWY_INLINE V apply(Careful<ops::Cosh>, V x) {
  return half_sum_of_exponentials<1>(Abs(x));
}

/// m / (m + 2) for m = e^2a - 1. Beyond the moderate values, the error of m cancels.
template <class V>
HWY_INLINE V apply(Careful<ops::Tanh>, V x) {
  const Pair<V> top = normalized(moderate_expm1(at_most(Abs(x + x), 40)));
  return flip_sign(rounded(quotient(top, plus_small(sum(top.hi, as<V>(2)), top.lo))), x);
}

template <HasPieces V>
HWY_INLINE V apply(Careful<ops::Tanh>, V x) {
  return saturating(x, pieces::kTanh);
}

/// Below this, x^2 is lost beside 1. Above its reciprocal, 1 is lost beside x^2.
template <class V>
constexpr double kTiny = kIsSingle<V> ? 0x1p-12 : 0x1p-27;

/// log(a + sqrt(a^2 + offset)).
template <class V>
HWY_INLINE V log_of_root_sum(V a, double offset) {
  const Pair<V> square = product(a, a);
  const Pair<V> root =
      square_root(normalized(plus_small(sum(square.hi, as<V>(offset)), square.lo)));
  const MaskOf<V> huge = a > 1 / kTiny<V>;
  const Pair<V> total = choose<V>(huge, exactly(a), plus_small(sum(a, root.hi), root.lo));
  return IfThenElse(IsFinite(a), log_of(total, IfThenElseZero(huge, as<V>(1))), a);
}

template <class V>
HWY_INLINE V apply(Careful<ops::Asinh>, V x) {
  return IfThenElse(Abs(x) < kTiny<V>, x, flip_sign(log_of_root_sum(Abs(x), 1), x));
}

template <class V>
HWY_INLINE V apply(Careful<ops::Acosh>, V x) {
  return IfThenElse(x < 1, NaN(DFromV<V>()), log_of_root_sum(x, -1));
}

template <class V>
HWY_INLINE V apply(Careful<ops::Atanh>, V x) {
  const V a = Abs(x);
  const V usual = log_of(quotient(ordered_sum(as<V>(1), a), ordered_sum(as<V>(1), Neg(a)))) * 0.5;
  const V special = IfThenElse(equals(a, 1), as<V>(ops::kInfinity), NaN(DFromV<V>()));
  return IfThenElse(a < kTiny<V>, x, flip_sign(IfThenElse(a < 1, usual, special), x));
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_HYPERBOLIC_OPS(STRIDEWISE_DEFINE_KERNELS)
}
