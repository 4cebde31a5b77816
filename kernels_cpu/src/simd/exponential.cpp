#include "stridewise/ops/exponential.h"

#include "kernels.h"
#include "short_formulas.h"
#include "tabled.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Exp>, V x) {
  return Abs(x) < (kIsSingle<V> ? 87 : 707);
}

/// The result is a normal number, so adding to its exponent bits scales it.
template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Exp>, V x) {
  const auto doublings = bits_of(mul_add(x, std::numbers::log2e, kRounder<V>));
  return from_bits<V>(bits_of(exp_mantissa(reduce_by_ln2(x))) +
                      ShiftLeft<kFractionBits<V>>(doublings));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Exp>, V x) {
  return exp(x);
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Exp>, V x) {
  return tabled_exp_of_any(x);
}

ShortExp short_formula(Tuned<ops::Exp>);
ShortLog short_formula(Tuned<ops::Log>);

template <class Tag>
using ShortFormula = decltype(short_formula(Tag()));

template <class Tag, HasShortFormulas V, class Formula = ShortFormula<Tag>>
HWY_INLINE MaskOf<V> is_usual(Tag, V x) {
  return RebindMask(DFromV<V>(), is_below_rare<Formula>(Formula::rarity(x)));
}

template <class Tag, HasShortFormulas V, class Formula = ShortFormula<Tag>>
HWY_INLINE V apply_usual(Tag, V x) {
  return Formula::of_usual(x);
}

template <class Tag, HasShortFormulas V, class Formula = ShortFormula<Tag>>
HWY_INLINE V apply(Tag, V x) {
  return Formula::of(x);
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Exp2>, V x) {
  const V bounded = bounded_exponent(x);
  const V stepped = bounded + kStepRounder<V>;
  return power_times_exp(stepped, (bounded - (stepped - kStepRounder<V>)) * std::numbers::ln2);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Exp2>, V x) {
  return exp2(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(Compensated<ops::Expm1>, V x) {
  return Abs(x) < kExpModerate<V>;
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Expm1>, V x) {
  return rounded_moderate_expm1(x);
}

template <class V>
HWY_INLINE V apply_saturated(Compensated<ops::Expm1>, V x) {
  return IfThenElse(x > 0, as<V>(HUGE_VAL), at_least(x, -1));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Expm1>, V x) {
  return expm1(x);
}

BaseE base_of(Compensated<ops::Log>);
Base2 base_of(Compensated<ops::Log2>);
Base10 base_of(Compensated<ops::Log10>);

template <class Tag>
using BaseOf = decltype(base_of(Tag()));

template <class Tag, class V, class = BaseOf<Tag>>
HWY_INLINE MaskOf<V> is_usual(Tag, V x) {
  return is_positive_normal(x);
}

template <class Tag, class V, class Base = BaseOf<Tag>>
HWY_INLINE V apply_usual(Tag, V x) {
  return Base::of(log_parts(x));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Log>, V x) {
  return log(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Log2>, V x) {
  return log2(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Log10>, V x) {
  return log10(x);
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Log>, V x) {
  return tabled_log<tables::Log<TFromV<V>>>(x);
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Log2>, V x) {
  return tabled_log<tables::Log2<TFromV<V>>>(x);
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Log10>, V x) {
  return tabled_log<tables::Log10<TFromV<V>>>(x);
}

template <class V>
HWY_INLINE MaskOf<V> is_usual(ScalarCode<ops::Log1p>, V x) {
  return And(x > -1, x < ops::kInfinity);
}

template <class V>
HWY_INLINE V apply_usual(Compensated<ops::Log1p>, V x) {
  return finite_log1p(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Log1p>, V x) {
  return log1p(x);
}

template <HasTables V>
HWY_INLINE V apply_usual(Tuned<ops::Log1p>, V x) {
  return Or(tabled_log1p(x), sign_bit(x));  // Restores the sign of -0.
}

template <HasTables V>
HWY_INLINE V apply(Tuned<ops::Log1p> op, V x) {
  return with_special_logs(x + 1, apply_usual(op, x));
}

template <class V>
HWY_INLINE V apply(Compensated<ops::LogAddExp>, V a, V b) {
  return logaddexp(a, b);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Xlogy>, V x, V y) {
  return xlogy(x, y);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Xlog1py>, V x, V y) {
  return xlog1py(x, y);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::LogAddExp2>, V a, V b) {
  return logaddexp2(a, b);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Entr>, V x) {
  return entr(x);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Ldexp>, V x, V y) {
  // Exponents are mostly whole, also where promotion has made them floats.
  if constexpr (Vector<V>) {
    if (all<V>(equals(y - Round(y), 0))) return ldexp_whole(x, y);
  }
  return ldexp(x, y);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::LdexpWhole>, V x, V n) {
  return ldexp_whole(x, n);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_EXPONENTIAL_OPS(STRIDEWISE_DEFINE_KERNELS)
}
