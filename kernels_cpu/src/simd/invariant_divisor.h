// Division of unsigned integers by a divisor that is known beforehand, with a multiplication and
// shifts (Granlund and Montgomery, 1994).
#pragma once

#include <bit>

#include "highway.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// The upper half of the product of each pair of unsigned lanes.
template <class V>
HWY_INLINE V high_product(V a, V b) {
  const DFromV<V> d;
  const Repartition<uint32_t, decltype(d)> words;
  const Repartition<uint64_t, decltype(d)> pairs;
  const auto low = [=](auto x) HWY_ATTR { return BitCast(words, x); };
  const auto high = [=](auto x)
                        HWY_ATTR { return BitCast(words, ShiftRight<32>(BitCast(pairs, x))); };
  if constexpr (sizeof(TFromV<V>) == 2) {
    return MulHigh(a, b);
  } else if constexpr (sizeof(TFromV<V>) == 4) {
    return OddEven(low(MulEven(high(a), high(b))), high(MulEven(a, b)));
  } else {
    const V first = MulEven(high(a), low(b)) + ShiftRight<32>(MulEven(low(a), low(b)));
    const V second = MulEven(low(a), high(b)) + And(first, Set(d, UINT32_MAX));
    return MulEven(high(a), high(b)) + ShiftRight<32>(first) + ShiftRight<32>(second);
  }
}

template <class Bits>
class InvariantDivisor {
 public:
  using V = Vec<ScalableTag<Bits>>;

  /// `divisor` must be at least 2. Its reciprocal is scaled to one bit more than `Bits` has, and
  /// rounded up. The top bit of that is always set, and is left out.
  HWY_INLINE explicit InvariantDivisor(Bits divisor)
      : shift_(static_cast<int>(std::bit_width(static_cast<Bits>(divisor - 1))) - 1),
        reciprocal_(static_cast<Bits>(
            (((Wide{2} << shift_) - divisor) << 8 * sizeof(Bits)) / divisor + 1)) {}

  HWY_INLINE V divide(V dividend) const {
    const V high = high_product(dividend, Set(DFromV<V>(), reciprocal_));
    // This halves dividend + high without overflow.
    return ShiftRightSame(ShiftRight<1>(dividend - high) + high, shift_);
  }

 private:
  using Wide = std::conditional_t<sizeof(Bits) == 8, __uint128_t, uint64_t>;

  int shift_;
  Bits reciprocal_;
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
