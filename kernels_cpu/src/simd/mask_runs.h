// Masks often have long runs of one value, as a causal or a padding mask has. There an op that
// chooses between two inputs only copies one, and need not read the other.
#pragma once

#include "loops.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// The indices of a choosing op's three inputs, and the size of its elements.
struct Choice {
  size_t mask;
  size_t if_true;
  size_t if_false;
  int64_t itemsize;
};

inline constexpr int64_t kMaskRun = 128;

/// The input that kMaskRun elements of the mask all choose. If they differ, it is the mask itself.
HWY_INLINE size_t chosen_by(const uint8_t* mask, const Choice& choice) {
  const ScalableTag<uint8_t> d;
  auto lowest = LoadU(d, mask);
  auto highest = lowest;
#pragma GCC unroll 8
  for (int64_t i = HWY_LANES(uint8_t); i < kMaskRun; i += HWY_LANES(uint8_t)) {
    lowest = Min(lowest, LoadU(d, mask + i));
    highest = Max(highest, LoadU(d, mask + i));
  }
  if (AllTrue(d, Eq(highest, Zero(d)))) return choice.if_false;
  return AllFalse(d, Eq(lowest, Zero(d))) ? choice.if_true : choice.mask;
}

/// Copies the runs, and leaves what lies between them to `kernel`.
HWY_NOINLINE inline void choose_by_runs(KernelFunction kernel, const Choice& choice,
                                        void* const* operands, int64_t count, const void* state) {
  constexpr size_t kOutput = 3;
  // A stretch ends here at the latest, so that its mask is still in the cache for the kernel.
  constexpr int64_t kLongest = 32 * kMaskRun;
  const auto* mask = static_cast<const uint8_t*>(operands[choice.mask]);
  const Prefetcher prefetcher = prefetcher_in(state);
  const auto chosen_at = [&](int64_t i) HWY_ATTR {
    return chosen_by(mask + std::min(i, count - kMaskRun), choice);
  };
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    const size_t chosen = chosen_at(begin);
    do {
      end = std::min(end + kMaskRun, count);
    } while (end < count && end - begin < kLongest && chosen_at(end) == chosen);
    void* arrays[kOutput + 1];
    for (size_t i = 0; i <= kOutput; ++i)
      arrays[i] =
          static_cast<std::byte*>(operands[i]) + begin * (i == choice.mask ? 1 : choice.itemsize);
    if (chosen == choice.mask) {
      kernel(arrays, end - begin, state);
    } else if (arrays[chosen] != arrays[kOutput]) {
      const int64_t bytes = (end - begin) * choice.itemsize;
      prefetcher.step(bytes, static_cast<std::byte*>(arrays[chosen]));
      std::memcpy(arrays[kOutput], arrays[chosen], bytes);
    }
  }
}

/// For `where` if kMask is 0, and for `masked_fill` if it is 1.
template <KernelFunction kKernel, size_t kMask, int64_t kItemsize>
void with_mask_runs(void* const* operands, int64_t count, const void* state) {
  static constexpr Choice kChoice = {kMask, kMask + 1, (kMask + 2) % 3, kItemsize};
  if (count < 2 * kMaskRun) return kKernel(operands, count, state);
  choose_by_runs(kKernel, kChoice, operands, count, state);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
