// Loads and stores between arrays of elements and vectors.
#pragma once

#include "highway.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class D, FloatElement T>
HWY_INLINE Vec<D> load(D d, const T* from) {
  if constexpr (std::is_same_v<T, TFromD<D>>) {
    return LoadU(d, from);
  } else {
    return PromoteTo(d, LoadU(Rebind<T, D>(), from));
  }
}

template <class D, FloatElement T>
HWY_INLINE void store(D d, Vec<D> v, T* to) {
  if constexpr (std::is_same_v<T, TFromD<D>>) {
    StoreU(v, d, to);
  } else {
    const Rebind<T, D> narrow;
    StoreU(DemoteTo(narrow, v), narrow, to);
  }
}

template <class D>
requires IntegerElement<TFromD<D>> HWY_INLINE Vec<D> load(D d, const TFromD<D>* from) {
  return LoadU(d, from);
}

template <class D>
requires IntegerElement<TFromD<D>> HWY_INLINE void store(D d, Vec<D> v, TFromD<D>* to) {
  StoreU(v, d, to);
}

/// Loads numbers into lanes of the same kind that are at least as wide.
template <class D, class T>
HWY_INLINE Vec<D> load_widened(D d, const T* from) {
  if constexpr (sizeof(T) == sizeof(TFromD<D>)) {
    return LoadU(d, reinterpret_cast<const TFromD<D>*>(from));
  } else {
    return PromoteTo(d, LoadU(Rebind<T, D>(), from));
  }
}

template <class D, IntegerElement T>
requires(sizeof(T) == 1 && std::is_same_v<TFromD<D>, float>) HWY_INLINE Vec<D> load(D d,
                                                                                    const T* from) {
  return ConvertTo(d, load_widened(RebindToSigned<D>(), from));
}

/// Stores as int32. The lanes must hold integer values.
template <class D>
HWY_INLINE void store(D /*d*/, Vec<D> v, int32_t* to) {
  const Rebind<int32_t, D> integers;
  if constexpr (kIsSingle<Vec<D>>) {
    StoreU(ConvertTo(integers, v), integers, to);
  } else {
    StoreU(DemoteTo(integers, v), integers, to);
  }
}

/// Complex elements stay interleaved: real parts in even lanes, imaginary parts in odd ones.
template <class D, class T>
HWY_INLINE Vec<D> load(D d, const Complex<T>* from) {
  return load(d, reinterpret_cast<const T*>(from));
}

template <class D, class T>
HWY_INLINE void store(D d, Vec<D> v, Complex<T>* to) {
  store(d, v, reinterpret_cast<T*>(to));
}

template <class D>
HWY_INLINE Mask<D> load(D d, const bool* from) {
  const auto bytes = LoadU(Rebind<uint8_t, D>(), reinterpret_cast<const uint8_t*>(from));
  const auto words = PromoteTo(Rebind<int32_t, D>(), bytes);
  if constexpr (kIsSingle<Vec<D>>) {
    return RebindMask(d, Gt(words, Zero(RebindToSigned<D>())));
  } else {
    const RebindToSigned<D> wide;
    return RebindMask(d, Gt(PromoteTo(wide, words), Zero(wide)));
  }
}

template <class D>
HWY_INLINE void store(D d, Mask<D> mask, bool* to) {
  const Rebind<uint8_t, D> bytes;
  int32_t words[MaxLanes(D())];
  store(d, IfThenElseZero(mask, Set(d, 1)), words);
  StoreU(DemoteTo(bytes, LoadU(Rebind<int32_t, D>(), words)), bytes,
         reinterpret_cast<uint8_t*>(to));
}

template <class D, HalfElement T>
HWY_INLINE auto load_half_bits(D /*d*/, const T* from) {
  return PromoteTo(RebindToUnsigned<D>(),
                   LoadU(Rebind<uint16_t, D>(), reinterpret_cast<const uint16_t*>(from)));
}

template <class D, HalfElement T>
HWY_INLINE void store_half_bits(D /*d*/, Vec<RebindToUnsigned<D>> bits, T* to) {
  const Rebind<uint16_t, D> narrow;
  StoreU(narrow_to_16_bits(narrow, bits), narrow, reinterpret_cast<uint16_t*>(to));
}

template <class D>
HWY_INLINE Vec<D> load(D d, const BFloat16* from) {
  return BitCast(d,
                 load_high_halves(RebindToUnsigned<D>(), reinterpret_cast<const uint16_t*>(from)));
}

/// Bits whose upper half is the nearest bfloat16. Without kAnyNan, a NaN must be quiet and have a
/// lower half of 0.
template <bool kAnyNan, class V>
HWY_INLINE auto bfloat16_bits(V v) {
  const RebindToUnsigned<DFromV<V>> du;
  const auto bits = bits_of(v);
  // Add half a unit, except to a tie whose kept part is even. The mask has the last kept bit, and
  // those below the half.
  const auto rounded = add_where_any(bits, 0x17FFF, 0x8000);
  if constexpr (!kAnyNan) return rounded;
  return IfThenElse(RebindMask(du, IsNaN(v)), Or(bits, Set(du, 0x400000)), rounded);
}

template <bool kAnyNan, class V>
HWY_INLINE V rounded_to_bfloat16(V v) {
  return from_bits<V>(
      And(bfloat16_bits<kAnyNan>(v), Set(RebindToUnsigned<DFromV<V>>(), 0xFFFF0000)));
}

template <class D>
HWY_INLINE void store(D /*d*/, Vec<D> v, BFloat16* to) {
  store_high_halves(bfloat16_bits<true>(v), to);
}

template <class D>
HWY_INLINE Vec<D> load(D d, const Half* from) {
  if constexpr (kConvertsFloat16) {
    return PromoteTo(
        d, LoadU(Rebind<hwy::float16_t, D>(), reinterpret_cast<const hwy::float16_t*>(from)));
  } else {
    const RebindToSigned<D> di;
    const auto bits = BitCast(di, load_half_bits(d, from));
    const auto magnitude = And(bits, Set(di, 0x7FFF));
    const auto subnormal = BitCast(di, Mul(ConvertTo(d, magnitude), Set(d, 0x1p-24F)));
    const auto rebias =
        IfThenElse(Lt(magnitude, Set(di, 0x7C00)), Set(di, 0x38000000), Set(di, 0x70000000));
    const auto quiet = IfThenElseZero(Gt(magnitude, Set(di, 0x7C00)), Set(di, 0x400000));
    const auto normal = Or(Add(ShiftLeft<13>(magnitude), rebias), quiet);
    const auto sign = ShiftLeft<16>(Xor(bits, magnitude));
    return BitCast(d, Or(sign, IfThenElse(Lt(magnitude, Set(di, 0x400)), subnormal, normal)));
  }
}

template <class D>
HWY_INLINE void store(D d, Vec<D> v, Half* to) {
  if constexpr (kConvertsFloat16) {
    const Rebind<hwy::float16_t, D> narrow;
    StoreU(DemoteTo(narrow, v), narrow, reinterpret_cast<hwy::float16_t*>(to));
  } else {
    const RebindToUnsigned<D> du;
    const auto magnitude = Abs(v);
    const auto bits = bits_of(at_most(magnitude, 65536));
    const auto odd = And(ShiftRight<13>(bits), Set(du, 1));
    const auto normal = ShiftRight<13>(Add(Sub(bits, Set(du, 0x38000000 - 0xFFF)), odd));
    const auto subnormal =
        bits_of(ConvertTo(RebindToSigned<D>(), Round(Mul(magnitude, Set(d, 0x1p24F)))));
    const auto nan = Or(And(ShiftRight<13>(bits), Set(du, 0x3FF)), Set(du, 0x7E00));
    const auto finite =
        IfThenElse(RebindMask(du, Lt(magnitude, Set(d, 0x1p-14F))), subnormal, normal);
    const auto sign = And(ShiftRight<16>(bits_of(v)), Set(du, 0x8000));
    store_half_bits(d, Or(sign, IfThenElse(RebindMask(du, IsNaN(v)), nan, finite)), to);
  }
}

template <class V>
HWY_INLINE V rounded_to_float16(V v) {
  Half halves[HWY_LANES(float)];
  store(DFromV<V>(), v, halves);
  return load(DFromV<V>(), static_cast<const Half*>(halves));
}

/// These two touch only `count` elements, which are fewer than a vector has. The other lanes of a
/// load hold an ordinary number.
template <class D, class T>
HWY_INLINE auto load_first(D d, const T* from, int64_t count) {
  // Without masks for bytes, the copy below stalls the load that follows it. Some CPUs may fault on
  // the lanes that a mask leaves out, so the whole vector must lie in one page.
  if constexpr (HWY_TARGET == HWY_AVX2 && std::is_same_v<T, TFromD<D>> && FloatElement<T>) {
    constexpr uintptr_t kPage = 4096;
    if (HWY_LIKELY(reinterpret_cast<uintptr_t>(from) % kPage <= kPage - HWY_MAX_BYTES)) {
      const auto mask = FirstN(d, count);
      return IfThenElse(mask, MaskedLoad(mask, d, from),
                        BitCast(d, Set(Repartition<uint8_t, D>(), kPadding)));
    }
  }
  HWY_ALIGN_MAX uint8_t padded[kShortCopy];
  copy_padded(padded, reinterpret_cast<const uint8_t*>(from),
              static_cast<size_t>(count) % MaxLanes(D()) * sizeof(T), kPadding);
  return load(d, reinterpret_cast<const T*>(padded));
}

template <class D, class T>
HWY_INLINE void store_first(D d, auto v, T* to, int64_t count) {
  HWY_ALIGN_MAX uint8_t padded[kShortCopy] = {};
  store(d, v, reinterpret_cast<T*>(padded));
  copy_from_padded(reinterpret_cast<uint8_t*>(to), padded,
                   static_cast<size_t>(count) % MaxLanes(D()) * sizeof(T));
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
