// A loop for predicates on wide elements, where most of the work is turning masks into bytes.
// Compilers pack one level at a time, each with a shuffle across the halves of an AVX2 vector.
// Packing 32 results together needs only one such shuffle.
#pragma once

#include "loops.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class Tag, class T, class... Inputs>
concept GivesMask = requires(Vec<ScalableTag<Inputs>>... x) {
  { apply(Tag(), x...) } -> std::same_as<Mask<ScalableTag<T>>>;
};

/// Each of the `Inputs` must be T.
template <class Tag, class T, class... Inputs>
concept PacksMasks = (HWY_TARGET == HWY_AVX2 && std::is_arithmetic_v<T> && sizeof(T) >= 4 &&
                      GivesMask<Tag, T, Inputs...>);

#if HWY_TARGET == HWY_AVX2
/// Narrows kCount masks, from `mask_at(first)` on, into one vector. Each half of that has the
/// lanes from the same half of each mask.
template <int kCount>
HWY_INLINE __m256i packed(auto mask_at, int first = 0) {
  if constexpr (kCount == 1) {
    return computed_here(BitCast(Full256<uint8_t>(), mask_at(first))).raw;
  } else {
    // The loads should go in the order of their addresses, which the CPU's prefetcher follows.
    const __m256i low = packed<kCount / 2>(mask_at, first);
    const __m256i high = packed<kCount / 2>(mask_at, first + kCount / 2);
    // A mask's lane is all ones or all zeros, so saturating its 16-bit words keeps it so.
    return _mm256_packs_epi16(low, high);
  }
}

/// Writes a byte of 0 or 1 for each of the 32 lanes that `mask_at(0)`, `mask_at(1)`, ... have.
template <size_t kLaneBytes>
HWY_INLINE void store_32_truths(auto mask_at, bool* to) {
  __m256i bytes = packed<kLaneBytes>(mask_at);
  if constexpr (kLaneBytes == 4) {
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  } else {
    bytes = _mm256_permute4x64_epi64(bytes, 0xD8);
    const __m128i order = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    bytes = _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order));
  }
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_abs_epi8(bytes));
}
#else
template <size_t kLaneBytes>
void store_32_truths(auto mask_at, bool* to) = delete;
#endif

/// `kRest` is the kernel for the last elements.
template <class Tag, KernelFunction kRest, class T, size_t... kIndex>
void packing_loop(void* const* operands, int64_t count, const void* state) {
  constexpr int64_t kStep = 32;
  if (count < kStep) return kRest(operands, count, state);
  const ScalableTag<T> d;
  const auto tag = with_settings<Tag>(state);
  const Prefetcher prefetcher = prefetcher_in(state);
  const T* const inputs[] = {static_cast<const T*>(operands[kIndex])...};
  auto* const output = static_cast<bool*>(operands[sizeof...(kIndex)]);
  int64_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    prefetcher.step(kStep, inputs[kIndex] + i...);
    store_32_truths<sizeof(T)>(
        [&](int vector) HWY_ATTR {
          return VecFromMask(d, apply(tag, LoadU(d, inputs[kIndex] + i + vector * Lanes(d))...));
        },
        output + i);
  }
  void* const rest[] = {const_cast<T*>(inputs[kIndex] + i)..., output + i};
  if (i != count) kRest(rest, count - i, state);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
