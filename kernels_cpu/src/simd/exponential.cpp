#include "stridewise/ops/exponential.h"

#include "kernels.h"
#include "log_core.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
HWY_INLINE V apply(Careful<ops::Exp>, V x) {
  return exponential(reduce_by_ln2(at_most(at_least(x, kExpUnderflow<V>), kExpOverflow<V>)));
}

template <class V>
HWY_INLINE V apply(Careful<ops::Exp2>, V x) {
  constexpr double kFar = 1.5 * kExponentBias<V>;
  const V bounded = at_most(at_least(x, -kFar), kFar);
  const V n = Round(bounded);
  const Pair<V> r = product(bounded - n, pair_of<V>(coefficients::kLn2<TFromV<V>>));
  return exponential<V>({n, r.hi, r.lo});
}

template <class V>
HWY_INLINE V apply(Careful<ops::Expm1>, V x) {
  // Below this, the result is -1.
  constexpr double kSaturation = -(Limits<V>::digits + 1) * std::numbers::ln2;
  const ExpArgument<V> reduced = reduce_by_ln2(at_most(at_least(x, kSaturation), kExpOverflow<V>));
  const Pair<V> mantissa = expm1_mantissa(reduced, power_of_two(Neg(at_most(reduced.n, 100))));
  return Or(times_power_of_two(rounded(mantissa), reduced.n),
            sign_bit(x));  // Only -0 lacks its sign.
}

template <class V>
HWY_INLINE V apply(Careful<ops::Log>, V x) {
  return logarithm<BaseE>(x);
}

/// k of_two + log(1 + f) of_e, given the logarithms of 2 and e in some base.
template <class V>
HWY_INLINE V in_base(LogParts<V> x, Pair<V> of_two, Pair<V> of_e) {
  const Pair<V> natural = ordered_sum(x.f, log_tail(x.f, as<V>(-0.0)));
  const Pair<V> fraction = product(natural, of_e);
  const Pair<V> head = ordered_sum(x.k * of_two.hi, fraction.hi);
  return head.hi + (mul_add(x.k, of_two.lo, fraction.lo) + head.lo);
}

struct Base2 {
  template <class V>
  static HWY_INLINE V of(LogParts<V> x) {
    return in_base(x, exactly(as<V>(1)), pair_of<V>(coefficients::kLog2OfE<TFromV<V>>));
  }
};

struct Base10 {
  template <class V>
  static HWY_INLINE V of(LogParts<V> x) {
    return in_base(x, pair_of<V>(coefficients::kShortLog10Of2<TFromV<V>>),
                   pair_of<V>(coefficients::kLog10OfE<TFromV<V>>));
  }
};

template <class V>
HWY_INLINE V apply(Careful<ops::Log2>, V x) {
  return logarithm<Base2>(x);
}

template <class V>
HWY_INLINE V apply(Careful<ops::Log10>, V x) {
  return logarithm<Base10>(x);
}

template <class V>
HWY_INLINE V apply(Careful<ops::Log1p>, V x) {
  const V usual = Or(BaseE::of(log1p_parts(x)), sign_bit(x));  // Only -0 lacks its sign.
  return HWY_LIKELY(all_positive_normal(x + 1)) ? usual : with_special_logs(x + 1, usual);
}

template <class V>
HWY_INLINE V apply(Careful<ops::LogAddExp>, V a, V b) {
  const V larger = at_least(a, b);
  const Pair<V> gap = choose<V>(Eq(a, b), exactly(as<V>(0)), sum(at_most(b, a), Neg(larger)));
  return IfThenElse(IsNaN(gap.hi), gap.hi, larger + log1p_exp(reduce_by_ln2(gap)));
}

template <class V>
HWY_INLINE V apply(Careful<ops::Xlogy>, V x, V y) {
  const V plain = x * logarithm<BaseE>(y);
  return IfThenZeroElse(AndNot(IsNaN(y), equals(x, 0)), plain);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_EXPONENTIAL_OPS(STRIDEWISE_DEFINE_KERNELS)
}
