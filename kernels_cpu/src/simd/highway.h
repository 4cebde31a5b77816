// Wraps the differences between Highway versions and between targets.
#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "../target.h"
#include "stridewise/cpu/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

// Operations that only some targets have as a single instruction:
//
//   exponent_of(x)         floor(log2 |x|), also for subnormals, zeros and infinities
//   mantissa_of(x)         |x| / 2^exponent_of(x), in [1, 2), or NaN for a negative x
//   look_up(table, index)  the entries of a table of one or two vectors, at the low bits of `index`
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Vec512<float> exponent_of(Vec512<float> x) {
  return Vec512<float>{_mm512_getexp_ps(x.raw)};
}
HWY_INLINE Vec512<double> exponent_of(Vec512<double> x) {
  return Vec512<double>{_mm512_getexp_pd(x.raw)};
}
HWY_INLINE Vec512<float> mantissa_of(Vec512<float> x) {
  return Vec512<float>{_mm512_getmant_ps(x.raw, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_nan)};
}
HWY_INLINE Vec512<double> mantissa_of(Vec512<double> x) {
  return Vec512<double>{_mm512_getmant_pd(x.raw, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_nan)};
}
HWY_INLINE Vec512<float> look_up(const std::array<float, 32>& table, Vec512<uint32_t> index) {
  return Vec512<float>{
      _mm512_permutex2var_ps(_mm512_loadu_ps(&table[0]), index.raw, _mm512_loadu_ps(&table[16]))};
}
HWY_INLINE Vec512<double> look_up(const std::array<double, 16>& table, Vec512<uint64_t> index) {
  return Vec512<double>{
      _mm512_permutex2var_pd(_mm512_loadu_pd(&table[0]), index.raw, _mm512_loadu_pd(&table[8]))};
}
#else
void exponent_of() = delete;
void mantissa_of() = delete;
void look_up() = delete;
#endif
#if HWY_TARGET == HWY_AVX2
HWY_INLINE Vec256<float> look_up(const std::array<float, 8>& table, Vec256<uint32_t> index) {
  return Vec256<float>{_mm256_permutevar8x32_ps(_mm256_loadu_ps(table.data()), index.raw)};
}
#endif

template <class V>
concept HasShortTables = requires(std::array<TFromV<V>, 8> table,
                                  Vec<RebindToUnsigned<DFromV<V>>> index) {
  look_up(table, index);
};

/// The lanes of `among` in which neither vector is NaN.
template <class M, class V>
HWY_INLINE M where_ordered(M among, V a, V b) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (kIsSingle<V>) {
    return M{_mm512_mask_cmp_ps_mask(among.raw, a.raw, b.raw, _CMP_ORD_Q)};
  } else {
    return M{_mm512_mask_cmp_pd_mask(among.raw, a.raw, b.raw, _CMP_ORD_Q)};
  }
#elif HWY_TARGET == HWY_AVX2
  if constexpr (kIsSingle<V>) {
    return And(among, M{_mm256_cmp_ps(a.raw, b.raw, _CMP_ORD_Q)});
  } else {
    return And(among, M{_mm256_cmp_pd(a.raw, b.raw, _CMP_ORD_Q)});
  }
#else
  return And(among, And(Eq(a, a), Eq(b, b)));
#endif
}

/// `sum + addend` in the lanes of the mask, and `sum` or `sum + 0` in the others. They are doubles.
template <class M, class V>
HWY_INLINE V plus_where(M mask, V sum, V addend) {
#if HWY_TARGET == HWY_AVX3
  return V{_mm512_mask_add_pd(sum.raw, mask.raw, sum.raw, addend.raw)};
#else
  return sum + IfThenElseZero(mask, addend);
#endif
}

/// Adds kStep, which is 1 or -1, to the signed integer lanes of the mask.
template <int kStep, class M, class V>
HWY_INLINE V stepped_where(M mask, V x) {
#if HWY_TARGET == HWY_AVX3
  const auto step = Set(DFromV<V>(), kStep).raw;
  return V{sizeof(TFromV<V>) == 4 ? _mm512_mask_add_epi32(x.raw, mask.raw, x.raw, step)
                                  : _mm512_mask_add_epi64(x.raw, mask.raw, x.raw, step)};
#else
  const V minus_one = VecFromMask(DFromV<V>(), mask);
  return kStep > 0 ? Sub(x, minus_one) : Add(x, minus_one);
#endif
}

/// Adds `addend` to the 32-bit lanes that have any of the bits of `tested`. That must not have bit
/// 31, which AVX2's code would take for a sign.
template <class V>
HWY_INLINE V add_where_any(V x, uint32_t tested, uint32_t addend) {
  const DFromV<V> d;
#if HWY_TARGET == HWY_AVX3
  if constexpr (sizeof(x.raw) == 64) {
    const __mmask16 has_any = _mm512_test_epi32_mask(x.raw, Set(d, tested).raw);
    return V{_mm512_mask_add_epi32(x.raw, has_any, x.raw, Set(d, addend).raw)};
  }
#elif HWY_TARGET == HWY_AVX2
  if constexpr (sizeof(x.raw) == 32)
    return Add(x, V{_mm256_sign_epi32(Set(d, addend).raw, And(x, Set(d, tested)).raw)});
#endif
  return Add(x, IfThenZeroElse(Eq(And(x, Set(d, tested)), Zero(d)), Set(d, addend)));
}

/// Writes a byte of 0 or 1 per lane of two masks. On AVX2, `packing_loop` is quicker for long runs.
template <class D>
HWY_INLINE void store_masks([[maybe_unused]] D d, Mask<D> first, Mask<D> second, bool* to) {
  auto* flags = reinterpret_cast<uint8_t*>(to);
#if HWY_TARGET == HWY_AVX2
  // Packing works within halves of a vector, so a shuffle then puts the bytes in order.
  const __m256i words = _mm256_packs_epi32(BitCast(Full256<int32_t>(), VecFromMask(d, first)).raw,
                                           BitCast(Full256<int32_t>(), VecFromMask(d, second)).raw);
  const __m128i bytes =
      _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  const __m128i order = sizeof(TFromD<D>) == 4
                            ? _mm_setr_epi8(0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15)
                            : _mm_setr_epi8(0, 2, 8, 10, 4, 6, 12, 14, 0, 0, 0, 0, 0, 0, 0, 0);
  const __m128i ones = _mm_abs_epi8(_mm_shuffle_epi8(bytes, order));
  std::memcpy(flags, &ones, 2 * MaxLanes(D()));
#elif HWY_TARGET == HWY_AVX3
  if constexpr (sizeof(TFromD<D>) == 4) {
    const __m256i ones =
        _mm256_maskz_mov_epi8(_mm512_kunpackw(second.raw, first.raw), _mm256_set1_epi8(1));
    std::memcpy(flags, &ones, sizeof ones);
  } else {
    const __m128i ones =
        _mm_maskz_mov_epi8(_mm512_kunpackb(second.raw, first.raw), _mm_set1_epi8(1));
    std::memcpy(flags, &ones, sizeof ones);
  }
#else
  const Rebind<uint8_t, D> bytes;
  for (const Mask<D> mask : {first, second}) {
    StoreU(
        And(TruncateTo(bytes, BitCast(RebindToUnsigned<D>(), VecFromMask(d, mask))), Set(bytes, 1)),
        bytes, flags);
    flags += Lanes(d);
  }
#endif
}

/// Calls `step(shuffle)` for each level of a balanced tree over 32-bit or 64-bit lanes. If each
/// step combines a vector with its shuffle, every lane ends with the combination of all. A reversal
/// pairs two runs of lanes that are already alike, and most reversals stay within 128 bits, which
/// is quick.
template <class D>
HWY_INLINE void for_each_pairing(D d, auto step) {
  constexpr size_t kLanes = HWY_LANES(TFromD<D>);
  if constexpr (kLanes > 2) step([=](Vec<D> x) HWY_ATTR { return Reverse2(d, x); });
  if constexpr (kLanes > 4) step([=](Vec<D> x) HWY_ATTR { return Reverse4(d, x); });
  if constexpr (kLanes > 8) step([=](Vec<D> x) HWY_ATTR { return Reverse8(d, x); });
  step([=](Vec<D> x) HWY_ATTR { return ConcatLowerUpper(d, x, x); });
}

/// Gives each lane the combination of all.
template <class D>
HWY_INLINE Vec<D> across_lanes(D d, Vec<D> x, auto combine) {
  for_each_pairing(d, [&](auto shuffle) HWY_ATTR { x = combine(x, shuffle(x)); });
  return x;
}

/// AVX2 shuffles quickly only within each half of a vector.
inline constexpr int kSegmentBytes = HWY_TARGET == HWY_AVX2 ? 16 : HWY_LANES(uint8_t);

/// In each segment, every second lane of `low` from kFirst on, and then the same lanes of `high`.
template <int kFirst, class V>
HWY_INLINE V every_second(V low, V high) {
  const DFromV<V> d;
#if HWY_TARGET == HWY_AVX2
  if constexpr (sizeof(TFromV<V>) == 8) {
    return kFirst == 0 ? InterleaveLower(d, low, high) : InterleaveUpper(d, low, high);
  } else {
    const Full256<float> floats;
    return BitCast(
        d, Vec256<float>{_mm256_shuffle_ps(BitCast(floats, low).raw, BitCast(floats, high).raw,
                                           kFirst == 0 ? 0x88 : 0xDD)});
  }
#else
  return kFirst == 0 ? ConcatEven(d, high, low) : ConcatOdd(d, high, low);
#endif
}

#if HWY_TARGET == HWY_AVX3
/// Transposes four vectors as a square of 16-byte blocks.
template <class V>
HWY_INLINE std::array<V, 4> transposed_blocks(V a, V b, V c, V d) {
  const auto even = [](V x, V y) HWY_ATTR { return V{_mm512_shuffle_i64x2(x.raw, y.raw, 0x88)}; };
  const auto odd = [](V x, V y) HWY_ATTR { return V{_mm512_shuffle_i64x2(x.raw, y.raw, 0xDD)}; };
  return {even(even(a, b), even(c, d)), even(odd(a, b), odd(c, d)), odd(even(a, b), even(c, d)),
          odd(odd(a, b), odd(c, d))};
}
#endif

/// Calls `body(i)` for each i below kCount.
template <int64_t kCount, bool kUnrolls>
HWY_INLINE void repeat(auto body) {
  if constexpr (kUnrolls) {
#pragma GCC unroll 16
    for (int64_t i = 0; i < kCount; ++i) body(i);
  } else {
#pragma GCC unroll 1
    for (int64_t i = 0; i < kCount; ++i) body(i);
  }
}

// These ops are also actions of a chain.

template <class V>
HWY_INLINE V relu(V x) {
  return IfThenZeroElse(x < 0, x);
}

template <class V>
HWY_INLINE V relu6(V x) {
  return at_most(at_least(x, 0), 6);
}

template <class V>
HWY_INLINE V scale_negatives(V x, V slope) {
  return IfThenElse(x > 0, x, x * slope);
}

/// 1 or -1, but +0 for either zero and NaN for a NaN.
template <class V>
HWY_INLINE V sign(V x) {
  return IfThenElse(Abs(x) > 0, CopySignToAbs(as<V>(1), x), Abs(x));
}

inline constexpr auto kPlus = [](auto a, auto b) HWY_ATTR { return Add(a, b); };

/// a + b, in a loop that converts floats to doubles. On x86 it is an FMA, since AMD's CPUs convert
/// in the units that add.
template <class V>
HWY_INLINE V plus_converted(V a, V b) {
  return HWY_ARCH_X86 && kHasFma ? mul_add(b, 1, a) : a + b;
}
template <class V>
HWY_INLINE V minus_converted(V a, V b) {
  return HWY_ARCH_X86 && kHasFma ? mul_add(b, -1, a) : a - b;
}

inline constexpr size_t kShortCopy = size_t{2} * HWY_MAX_BYTES;

/// Copies at most kShortCopy bytes, and touches no others.
template <size_t kPiece = HWY_MAX_BYTES>
HWY_INLINE void copy_short(uint8_t* to, const uint8_t* from, size_t bytes) {
  if (bytes >= kPiece) {
    std::memcpy(to, from, kPiece);
    std::memcpy(to + bytes - kPiece, from + bytes - kPiece, kPiece);
  } else if constexpr (kPiece > 1) {
    copy_short<kPiece / 2>(to, from, bytes);
  }
}

/// Repeated, this byte is an ordinary value in every float format, so padding takes no slow path.
inline constexpr int kPadding = 0x3F;

/// Like `copy_short`, but fills the rest of the kShortCopy bytes at `to` with `padding`. It writes
/// whole vectors where it can, because loading a vector from smaller stores defeats store
/// forwarding.
HWY_INLINE void copy_padded(uint8_t* to, const uint8_t* from, size_t bytes, int padding) {
#if HWY_TARGET == HWY_AVX3
  const __m512i filler = _mm512_set1_epi8(static_cast<char>(padding));
  _mm512_storeu_si512(to, _mm512_mask_loadu_epi8(filler, _bzhi_u64(~0ULL, bytes), from));
  _mm512_storeu_si512(
      to + 64, bytes > 64 ? _mm512_mask_loadu_epi8(filler, _bzhi_u64(~0ULL, bytes - 64), from + 64)
                          : filler);
#else
  std::memset(to, padding, kShortCopy);
  copy_short(to, from, bytes);
#endif
}

/// Like `copy_short`, for at most one vector from a buffer of kShortCopy bytes.
HWY_INLINE void copy_from_padded(uint8_t* to, const uint8_t* from, size_t bytes) {
#if HWY_TARGET == HWY_AVX3
  _mm512_mask_storeu_epi8(to, _bzhi_u64(~0ULL, bytes), _mm512_loadu_si512(from));
#else
  copy_short(to, from, bytes);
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

/// Loads 16-bit elements into the high halves of 32-bit lanes. One shuffle takes the place of a
/// widening and a shift.
template <class D>
HWY_INLINE Vec<D> load_high_halves(D d, const uint16_t* from) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (MaxLanes(D()) == 16) {
    const __m512i halves = _mm512_castsi256_si512(LoadU(Rebind<uint16_t, D>(), from).raw);
    const __m512i order =
        _mm512_set_epi32(0xF0000, 0xE0000, 0xD0000, 0xC0000, 0xB0000, 0xA0000, 0x90000, 0x80000,
                         0x70000, 0x60000, 0x50000, 0x40000, 0x30000, 0x20000, 0x10000, 0);
    return Vec<D>{_mm512_maskz_permutexvar_epi16(0xAAAAAAAA, order, halves)};
  }
#elif HWY_TARGET == HWY_AVX2
  if constexpr (MaxLanes(D()) == 8) {
    const __m256i order = _mm256_set_epi16(0xF0E, -1, 0xD0C, -1, 0xB0A, -1, 0x908, -1, 0x706, -1,
                                           0x504, -1, 0x302, -1, 0x100, -1);
    return Vec<D>{_mm256_shuffle_epi8(LoadDup128(Repartition<uint16_t, D>(), from).raw, order)};
  }
#endif
  return ShiftLeft<16>(PromoteTo(d, LoadU(Rebind<uint16_t, D>(), from)));
}

/// Stores the high half of each 32-bit lane.
template <class V>
HWY_INLINE void store_high_halves(V bits, void* to) {
  const Rebind<uint16_t, DFromV<V>> narrow;
#if HWY_TARGET == HWY_AVX3
  const __m512i order = _mm512_set_epi64(0, 0, 0, 0, 0x1F001D001B0019, 0x17001500130011,
                                         0x0F000D000B0009, 0x07000500030001);
  const __m512i halves = _mm512_permutexvar_epi16(order, bits.raw);
  StoreU(Vec256<uint16_t>{_mm512_castsi512_si256(halves)}, narrow, static_cast<uint16_t*>(to));
#else
  StoreU(narrow_to_16_bits(narrow, ShiftRight<16>(bits)), narrow, static_cast<uint16_t*>(to));
#endif
}

/// GCC may put off a vector's last steps until the first steps of all others are done, and then
/// runs out of registers. This keeps it from doing so.
template <class V>
HWY_INLINE V computed_here(V v) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  asm volatile("" : "+v"(v.raw));
#endif
  return v;
}

/// Makes the compiler read an array from memory again. It would otherwise pick the elements out of
/// the vector that was stored there, which takes the shuffle unit.
HWY_INLINE void keep_in_memory(auto& array) { asm("" : "+m"(array)); }

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
