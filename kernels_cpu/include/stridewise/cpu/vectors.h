// Includes Highway and the formulas of math/, for the single target that this source is being
// compiled for. STRIDEWISE_TARGET names the target's namespace.
//
// The compiler flags stay at the baseline instruction set. Only code between HWY_BEFORE_NAMESPACE
// and HWY_AFTER_NAMESPACE gets wider instructions, so none can leak into an inline function that
// other targets share.
#pragma once

// Highway's own assertions call into its library, which we do not link. Only an unoptimized build
// keeps any, in branches that cannot be taken.
#include <hwy/base.h>
#undef HWY_ABORT
#define HWY_ABORT(...) __builtin_trap()

#include <hwy/highway.h>

#include "stridewise/lane_kernel.h"
#include "stridewise/math/scalar.h"

#undef STRIDEWISE_INLINE
#define STRIDEWISE_INLINE HWY_INLINE

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

// NOLINTNEXTLINE(google-build-using-namespace): this namespace is Highway code throughout.
using namespace hwy::HWY_NAMESPACE;

inline constexpr auto kLaneTarget = HWY_TARGET == HWY_AVX3   ? LaneKernel::Target::Avx512
                                    : HWY_TARGET == HWY_AVX2 ? LaneKernel::Target::Avx2
                                                             : LaneKernel::Target::Baseline;

inline constexpr bool kHasFma = HWY_NATIVE_FMA != 0;

/// Whether Min and Max give their second argument if either is NaN.
inline constexpr bool kMinTakesSecond = HWY_ARCH_X86;

/// Whether the target can scale by a power of two and hold a table of two vectors in registers.
/// Only AVX-512 can.
template <class V>
concept HasTables = HWY_TARGET == HWY_AVX3 &&
                    sizeof(V::raw) == 64 && std::is_floating_point_v<TFromV<V>>;

/// x * 2^floor(n), for the vectors that have tables.
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Vec512<float> scale_natively(Vec512<float> x, Vec512<float> n) {
  return Vec512<float>{_mm512_scalef_ps(x.raw, n.raw)};
}
HWY_INLINE Vec512<double> scale_natively(Vec512<double> x, Vec512<double> n) {
  return Vec512<double>{_mm512_scalef_pd(x.raw, n.raw)};
}
/// The same, but 0 where n is below `lowest`. Those lanes are not computed, so they cannot
/// underflow, which is slow.
HWY_INLINE Vec512<float> scale_natively(Vec512<float> x, Vec512<float> n, Vec512<float> lowest) {
  return Vec512<float>{
      _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(n.raw, lowest.raw, _CMP_NLT_UQ), x.raw, n.raw)};
}
HWY_INLINE Vec512<double> scale_natively(Vec512<double> x, Vec512<double> n,
                                         Vec512<double> lowest) {
  return Vec512<double>{
      _mm512_maskz_scalef_pd(_mm512_cmp_pd_mask(n.raw, lowest.raw, _CMP_NLT_UQ), x.raw, n.raw)};
}
#else
void scale_natively() = delete;
#endif

/// `Formula::of` on doubles, rounded to the inputs' type.
template <class Formula, class V, class... Others>
HWY_INLINE V in_doubles(V x, Others... others) {
  if constexpr (std::is_same_v<TFromV<V>, double>) {
    return Formula::of(x, others...);
  } else {
    const ScalableTag<double> d;
    const Rebind<float, decltype(d)> half;
    const auto lower =
        Formula::of(PromoteTo(d, LowerHalf(half, x)), PromoteTo(d, LowerHalf(half, others))...);
    const auto upper =
        Formula::of(PromoteTo(d, UpperHalf(half, x)), PromoteTo(d, UpperHalf(half, others))...);
    return Combine(DFromV<V>(), DemoteTo(half, upper), DemoteTo(half, lower));
  }
}

#include "stridewise/math/formulas-inl.h"

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
