// Formulas for floats on the targets that have FMA but no tables. They let more rounding errors
// through than those of math/ do, and sweeps over all floats show that they stay within 1 ULP.
//
// A formula may have a quicker way, `of_usual`, with the same bits as `of` for usual inputs. Those
// are the ones whose `rarity` is below `kRare`, so one test of the largest covers a whole group.
#pragma once

#include "highway.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
concept HasShortFormulas = (kHasFma && std::is_same_v<TFromV<V>, float> && !HasTables<V>);

template <class Formula, class Integers>
HWY_INLINE MaskOf<Integers> is_below_rare(Integers rarity) {
  return rarity < Set(DFromV<Integers>(), Formula::kRare);
}

/// e^r for |r| <= ln(2) / 2.
template <class V>
HWY_INLINE V exp_near_zero(V r) {
  return mul_add(mul_add(horner(r, coefficients::kExp<float>), r, 1), r, 1);
}

struct ShortExp {
  /// Below this magnitude, the result is a normal number.
  static constexpr auto kRare = std::bit_cast<int32_t>(87.0F);

  template <class V>
  static HWY_INLINE auto rarity(V x) {
    return BitCast(RebindToSigned<DFromV<V>>(), Abs(x));
  }

  template <class V>
  static HWY_INLINE V of_usual(V x) {
    const V rounded = mul_add(x, std::numbers::log2e, kRounder<V>);
    return from_bits<V>(bits_of(mantissa(x, rounded - kRounder<V>)) +
                        ShiftLeft<kFractionBits<V>>(bits_of(rounded)));
  }

  template <class V>
  static HWY_INLINE V of(V x) {
    const V bounded = at_most(at_least(x, kExpUnderflow<V>), kExpOverflow<V>);
    const V n = round_product(bounded, std::numbers::log2e);
    return times_power_of_two(mantissa(bounded, n), n);
  }

  /// e^x / 2^n.
  template <class V>
  static HWY_INLINE V mantissa(V x, V n) {
    constexpr auto kLn2 = coefficients::kLn2<float>;
    return exp_near_zero(mul_add(n, -kLn2[1], mul_add(n, -kLn2[0], x)));
  }
};

struct ShortLog {
  static constexpr auto kLeastNormal = std::bit_cast<int32_t>(std::numeric_limits<float>::min());
  static constexpr int32_t kRare = INT32_MIN + std::bit_cast<int32_t>(HUGE_VALF) - kLeastNormal;

  /// The addition wraps, so that the positive normal numbers come first.
  template <class V>
  static HWY_INLINE auto rarity(V x) {
    const auto bits = bits_of(x);
    return BitCast(RebindToSigned<DFromV<V>>(),
                   bits + Set(DFromV<decltype(bits)>(), INT32_MAX - kLeastNormal + 1));
  }

  /// log(2^doublings x). With x = 2^k (1 + f), that is (k + doublings) ln 2 + log(1 + f).
  template <class V>
  static HWY_INLINE V of_usual(V x, V doublings = as<V>(-0.0)) {
    const RebindToSigned<DFromV<V>> integers;
    constexpr int32_t kUnit = 1 << kFractionBits<V>;
    const auto k_in_place =
        And(BitCast(integers, bits_of(x) - bits_of(as<V>(std::numbers::sqrt2 / 2))),
            Set(integers, -kUnit));
    const V f = from_bits<V>(bits_of(x) - bits_of(k_in_place)) - 1;
    return mul_add(ConvertTo(DFromV<V>(), k_in_place) + doublings * kUnit,
                   std::numbers::ln2 / kUnit,
                   mul_add(f * f, horner(f, coefficients::kLog1p<float>), f));
  }

  template <class V>
  static HWY_INLINE V of(V x) {
    const MaskOf<V> is_subnormal = x < kSmallestNormal<V>;
    return with_special_logs(x, of_usual(IfThenElse(is_subnormal, x * 0x1p64, x),
                                         IfThenElseZero(is_subnormal, as<V>(-64))));
  }
};

/// An odd polynomial up to 1. From there on, tanh is 1 - 2 / (e^(2 x) + 1), whose quotient
/// is so small that its errors hardly count.
struct ShortTanh {
  template <class V>
  static HWY_INLINE V of(V x) {
    const V a = at_most(Abs(x), 10);
    constexpr double kBiasedRounder = kRounder<V> + kExponentBias<V>;
    const V rounded = mul_add(a, 2 * std::numbers::log2e, kBiasedRounder);
    const V power = from_bits<V>(ShiftLeft<kFractionBits<V>>(bits_of(rounded)));
    const V mantissa = exp_near_zero(mul_add(rounded - kBiasedRounder, -std::numbers::ln2, a + a));
    const V far = 1 - 2 / mul_add(mantissa, power, 1);
    const V square = a * a;
    const V near = mul_add(square * a, horner(square, coefficients::kTanh<float>), a);
    return Or(IfThenElse(a > 1, far, near), sign_bit(x));
  }
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
