// Integers and bools need little Highway code: the compiler vectorizes their definitions.
#include "stridewise/ops/bitwise.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// Few targets can shift each narrow lane by a count of its own.
template <std::derived_from<ops::LeftShift> Definition, IntegerElement T>
requires(sizeof(T) <= 2) bool run_with_invariant(ScalarCode<Definition>, const T* values, T bits,
                                                 T* results, int64_t count) {
  if (ops::wrapping(bits) >= 8 * sizeof(T)) return false;
  const ScalableTag<T> d;
  constexpr int64_t kLanes = HWY_LANES(T);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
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
