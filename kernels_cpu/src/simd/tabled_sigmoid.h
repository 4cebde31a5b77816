// sigmoid and silu for the targets with tables, in one formula for all values.
//
// 1 + e^-x is kept as two parts, and a Newton step against those corrects its reciprocal. Both
// terms are scaled down first, so that e^-x stays finite until the result rounds to 0.
#pragma once

#include "tabled.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class T>
struct TabledSigmoid {
  static constexpr bool kIsFloat = std::is_same_v<T, float>;
  static constexpr T kScale = kIsFloat ? 0x1p-40 : 0x1p-100;
  /// From here on sigmoid rounds to 1.
  static constexpr T kHighest = kIsFloat ? 20 : 40;
  /// Below this, even x * sigmoid(x) rounds to 0.
  static constexpr T kLowest = kIsFloat ? -110 : -755;

  alignas(64) static constexpr auto kScaledPowers = [] {
    auto powers = tables::kPowers<T>;
    for (T& power : powers) power *= kScale;
    return powers;
  }();

  /// An estimate has 14 bits, which a Newton step makes enough only for a float.
  template <class V>
  static HWY_INLINE V rough_reciprocal(V x) {
    if constexpr (kIsFloat) return ApproximateReciprocal(x);
    return 1 / x;
  }

  /// sigmoid(x) / kScale, for x from kLowest on.
  template <class V>
  static HWY_INLINE V scaled_sigmoid(V x) {
    constexpr auto kLn2 = coefficients::kLn2<T>;
    const V bounded = at_most(x, kHighest);
    const V stepped = mul_add(bounded, -std::numbers::log2e, kStepRounder<V>);
    const V n = stepped - kStepRounder<V>;
    const V growth = growth_of(stepped, mul_add(n, -kLn2[1], MulSub(n, as<V>(-kLn2[0]), bounded)));
    const V power = scale_natively(look_up(kScaledPowers, bits_of(stepped)), n);
    const V sum = power + kScale;
    const V lost = at_most(power, kScale) - (sum - at_least(power, kScale));
    const V guess = rough_reciprocal(MulAdd(power, growth, sum));
    const V error = NegMulAdd(guess, MulAdd(power, growth, lost), NegMulAdd(guess, sum, as<V>(1)));
    return MulAdd(guess, error, guess);
  }

  template <class V>
  static HWY_INLINE V sigmoid(V x) {
    return IfThenZeroElse(x < kLowest, scaled_sigmoid(x) * kScale);
  }

  /// The smaller factor comes first, so that no product overflows. Only the last may underflow.
  template <class V>
  static HWY_INLINE V silu(V x) {
    return IfThenElse(x < kLowest, as<V>(-0.0),
                      scaled_sigmoid(x) * at_most(x, kScale) * at_least(x, kScale));
  }
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
