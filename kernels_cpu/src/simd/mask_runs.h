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

/// The shortest run that is worth a copy of its own.
inline constexpr int64_t kMaskRun = 128;

/// How many of the mask's first elements have the truth of its first. It looks at whole vectors,
/// so it may miss the last few, but none if the mask has only one truth.
HWY_INLINE int64_t run_length(const uint8_t* mask, int64_t count) {
  const ScalableTag<uint8_t> d;
  constexpr int64_t kLanes = HWY_LANES(uint8_t);
  const auto truths_at = [=](int64_t i) HWY_ATTR { return Min(LoadU(d, mask + i), Set(d, 1)); };
  const auto first = Set(d, mask[0] != 0 ? 1 : 0);
  int64_t i = 0;
  for (; i + kLanes < count; i += kLanes) {
    if (!AllTrue(d, Eq(truths_at(i), first))) return i;
  }
  return count >= kLanes && AllTrue(d, Eq(truths_at(count - kLanes), first)) ? count : i;
}

/// Copies the runs, and leaves what lies between them to `kernel`.
HWY_NOINLINE inline void choose_by_runs(KernelFunction kernel, const Choice& choice,
                                        void* const* operands, int64_t count, const void* state) {
  constexpr size_t kOutput = 3;
  // A stretch ends here at the latest, so that its mask is still in the cache for the kernel.
  constexpr int64_t kLongest = 32 * kMaskRun;
  const auto* mask = static_cast<const uint8_t*>(operands[choice.mask]);
  const Prefetcher prefetcher = prefetcher_in(state);
  const auto at = [&](size_t operand, int64_t i) {
    return static_cast<std::byte*>(operands[operand]) +
           i * (operand == choice.mask ? 1 : choice.itemsize);
  };
  for (int64_t begin = 0; begin < count;) {
    int64_t end = begin;
    int64_t run = 0;
    while (end < count && end - begin < kLongest &&
           (run = run_length(mask + end, std::min(count - end, kLongest))) < kMaskRun)
      end = std::min(end + kMaskRun, count);
    if (end > begin) {
      void* const arrays[] = {at(0, begin), at(1, begin), at(2, begin), at(kOutput, begin)};
      kernel(arrays, end - begin, state);
    }
    begin = end;
    if (run < kMaskRun) continue;
    const size_t chosen = mask[begin] != 0 ? choice.if_true : choice.if_false;
    if (operands[chosen] != operands[kOutput]) {
      prefetcher.step(run * choice.itemsize, at(chosen, begin));
      std::memcpy(at(kOutput, begin), at(chosen, begin), run * choice.itemsize);
    }
    begin += run;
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
