// Highway for the one target that this source is being compiled for, and all that differs between
// Highway's versions or between targets. STRIDEWISE_TARGET names the target's namespace.
//
// The compiler's own target stays the baseline. Only code between HWY_BEFORE_NAMESPACE and
// HWY_AFTER_NAMESPACE gets wider instructions, so none can leak into an inline function that
// other targets share.
#pragma once

#include <hwy/highway.h>

#include <cstring>
#include <utility>

#include "stridewise/element.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

// NOLINTNEXTLINE(google-build-using-namespace): this namespace is Highway code throughout.
using namespace hwy::HWY_NAMESPACE;

inline constexpr bool kHasFma = HWY_NATIVE_FMA != 0;

/// x * 2^n in one instruction, on the targets that have it.
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Vec512<float> scale_natively(Vec512<float> x, Vec512<float> n) {
  return Vec512<float>{_mm512_scalef_ps(x.raw, n.raw)};
}
HWY_INLINE Vec512<double> scale_natively(Vec512<double> x, Vec512<double> n) {
  return Vec512<double>{_mm512_scalef_pd(x.raw, n.raw)};
}
#else
void scale_natively() = delete;
#endif

/// Whether Min and Max give their second argument if either is NaN.
inline constexpr bool kMinTakesSecond = HWY_ARCH_X86;

/// Writes a byte of 0 or 1 per lane.
template <class D>
HWY_INLINE void store_mask([[maybe_unused]] D d, Mask<D> mask, bool* to) {
  const Rebind<uint8_t, D> bytes;
#if HWY_TARGET == HWY_AVX3
  const Vec<decltype(bytes)> flags{_mm_maskz_mov_epi8(mask.raw, _mm_set1_epi8(1))};
#else
  const auto flags =
      And(TruncateTo(bytes, BitCast(RebindToUnsigned<D>(), VecFromMask(d, mask))), Set(bytes, 1));
#endif
  StoreU(flags, bytes, reinterpret_cast<uint8_t*>(to));
}

/// Copies at most a vector's bytes, and touches no others.
HWY_INLINE void copy_short(void* to, const void* from, size_t bytes) {
#if HWY_TARGET == HWY_AVX3
  const __mmask64 mask = _bzhi_u64(~uint64_t{0}, bytes);
  _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
#else
  std::memcpy(to, from, bytes);
#endif
}

/// Fills a vector's worth of aligned memory with the first `bytes` at `from`, then zeros.
HWY_INLINE void copy_padded(void* to, const void* from, size_t bytes) {
#if HWY_TARGET == HWY_AVX3
  _mm512_store_si512(to, _mm512_maskz_loadu_epi8(_bzhi_u64(~uint64_t{0}, bytes), from));
#else
  std::memset(to, 0, HWY_MAX_BYTES);
  std::memcpy(to, from, bytes);
#endif
}

/// Whether Highway's float16 conversions are the hardware's. Its emulation truncates, and loses
/// infinity and NaN.
inline constexpr bool kConvertsFloat16 =
    HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_ARCH_ARM_A64;

/// Keeps the low half of 32-bit lanes whose high half is 0.
template <class D>
HWY_INLINE Vec<D> narrow_to_16_bits(D d, Vec<Rebind<uint32_t, D>> v) {
#if HWY_TARGET == HWY_AVX3
  (void)d;
  return Vec<D>{_mm512_cvtepi32_epi16(v.raw)};
#else
  return DemoteTo(d, BitCast(Rebind<int32_t, D>(), v));
#endif
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
