// Integers and bools need little Highway code: the compiler vectorizes their definitions.
#include "stridewise/ops/bitwise.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// Few targets can shift each narrow lane by a count of its own. This barrel shifter takes a shift
/// by a constant for each bit of the count.
template <std::derived_from<ops::LeftShift> Definition, class V, class T = TFromV<V>>
requires(sizeof(T) == 1 || (sizeof(T) == 2 && HWY_TARGET != HWY_AVX3)) HWY_INLINE V
    apply(Integral<Definition>, V x, V count) {
  constexpr bool kIsLeft = std::is_same_v<Definition, ops::LeftShift>;
  constexpr int kBits = 8 * sizeof(T);
  const DFromV<V> d;
  V beyond = Zero(d);
  if constexpr (!kIsLeft && std::is_signed_v<T>) beyond = BroadcastSignBit(x);
#pragma GCC unroll 4
  for (int bit = 1; bit < kBits; bit *= 2)
    x = IfThenElse(TestBit(count, Set(d, bit)),
                   kIsLeft ? ShiftLeftSame(x, bit) : ShiftRightSame(x, bit), x);
  return IfThenElse(Eq(AndNot(Set(d, kBits - 1), count), Zero(d)), x, beyond);
}

/// Only AVX-512 is as quick with a count for each wide lane.
template <std::derived_from<ops::LeftShift> Definition, IntegerElement T>
requires(sizeof(T) <= 2 || HWY_TARGET != HWY_AVX3) bool run_with_invariant(
    ScalarCode<Definition>, const T* values, T bits, T* results, int64_t count, const void* state) {
  if (ops::wrapping(bits) >= 8 * sizeof(T)) return false;
  const ScalableTag<T> d;
  constexpr int64_t kLanes = HWY_LANES(T);
  const Prefetcher prefetcher = prefetcher_in(state);
  int64_t i = 0;
#pragma GCC unroll 2
  for (; i + kLanes <= count; i += kLanes) {
    prefetcher.step(kLanes, values + i, results + i);
    const auto x = LoadU(d, values + i);
    StoreU(std::is_same_v<Definition, ops::LeftShift> ? ShiftLeftSame(x, bits)
                                                      : ShiftRightSame(x, bits),
           d, results + i);
  }
  for (; i < count; ++i) results[i] = Definition::apply(values[i], bits);
  return true;
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_BITWISE_OPS(STRIDEWISE_DEFINE_KERNELS)
}
