// Elements as the 32-bit words that registers hold, and the casts between them.
#pragma once

#include <cuda_runtime.h>

#include "stridewise/dtype.h"

namespace stridewise::cuda {

/// Like `convert`, but with hardware instructions for the 16-bit floats. Those drop a NaN's sign
/// and payload, which kKeepsNans restores.
template <class To, bool kKeepsNans = true, class From>
__device__ __forceinline__ To converted(From value) {
  if constexpr (std::is_same_v<From, Half> && std::is_same_v<To, float>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits()));
    const int32_t nan = static_cast<int16_t>(value.bits()) * (1 << 13) | 0x7FC00000;
    return !kKeepsNans || wide == wide ? wide : __int_as_float(nan);
  } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, Half>) {
    const uint32_t bits = __float_as_uint(value);
    uint16_t narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(value));
    const uint32_t nan = (bits >> 16 & 0xFE00) | (bits >> 13 & 0x1FF);
    return Half::from_bits(!kKeepsNans || value == value ? narrow : nan);
#if __CUDA_ARCH__ >= 800
  } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, BFloat16> && !kKeepsNans) {
    uint16_t narrow;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow) : "f"(value));
    return BFloat16::from_bits(narrow);
#endif
  } else {
    return convert<To>(value);
  }
}

/// kBytes of packed elements. Indices must be compile-time constants after unrolling, or the array
/// moves from registers to local memory.
template <int kBytes>
struct Bits {
  static constexpr int kWords = (kBytes + 3) / 4;

  template <class T>
  __device__ __forceinline__ T get(int index = 0) const {
    if constexpr (ComplexElement<T>) {
      return {get<typename T::value_type>(2 * index), get<typename T::value_type>(2 * index + 1)};
    } else if constexpr (sizeof(T) == 8) {
      return detail::bit_cast<T>(words[2 * index] | uint64_t{words[2 * index + 1]} << 32);
    } else {
      constexpr int kInWord = 4 / sizeof(T);
      const auto bits =
          static_cast<std::conditional_t<sizeof(T) == 4, uint32_t,
                                         std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>>(
              words[index / kInWord] >> (index % kInWord * 8 * sizeof(T)));
      if constexpr (std::is_same_v<T, bool>) {
        return bits != 0;
      } else if constexpr (ShortFloatElement<T>) {
        return T::from_bits(bits);
      } else {
        return detail::bit_cast<T>(bits);
      }
    }
  }

  /// Sets one element. Its bits must be 0 beforehand, because narrow elements are ORed in.
  template <class T>
  __device__ __forceinline__ void set(int index, T value) {
    if constexpr (ComplexElement<T>) {
      set(2 * index, value.re);
      set(2 * index + 1, value.im);
    } else if constexpr (sizeof(T) == 8) {
      words[2 * index] = static_cast<uint32_t>(detail::bit_cast<uint64_t>(value));
      words[2 * index + 1] = detail::bit_cast<uint64_t>(value) >> 32;
    } else if constexpr (sizeof(T) == 4) {
      words[index] = detail::bit_cast<uint32_t>(value);
    } else if constexpr (ShortFloatElement<T>) {
      set(index, value.bits());
    } else {
      constexpr int kInWord = 4 / sizeof(T);
      words[index / kInWord] |= (static_cast<uint32_t>(value) & ((1U << 8 * sizeof(T)) - 1))
                                << (index % kInWord * 8 * sizeof(T));
    }
  }

  template <class T>
  __device__ __forceinline__ static Bits of(T value) {
    Bits bits = {};
    bits.set(0, value);
    return bits;
  }

  /// Loads the first kSize bytes, kPiece bytes at a time. `from` must be aligned to kPiece.
  template <int kSize, int kPiece = (kSize < 16 ? kSize : 16)>
  __device__ __forceinline__ void load(const std::byte* from) {
    __builtin_assume(__isGlobal(from));
#pragma unroll
    for (int at = 0; at < kSize; at += kPiece) {
      uint32_t* to = words + at / 4;
      if constexpr (kPiece == 16) {
        const uint4 piece = *reinterpret_cast<const uint4*>(from + at);
        to[0] = piece.x, to[1] = piece.y, to[2] = piece.z, to[3] = piece.w;
      } else if constexpr (kPiece == 8) {
        const uint2 piece = *reinterpret_cast<const uint2*>(from + at);
        to[0] = piece.x, to[1] = piece.y;
      } else {
        to[0] = *reinterpret_cast<const Unsigned<kPiece>*>(from + at);
      }
    }
  }

  /// The reverse of `load`. The intrinsics keep the compiler from splitting a store among the
  /// branches that computed its value.
  template <int kSize, int kPiece = (kSize < 16 ? kSize : 16)>
  __device__ __forceinline__ void store(std::byte* to) const {
#pragma unroll
    for (int at = 0; at < kSize; at += kPiece) {
      const uint32_t* from = words + at / 4;
      if constexpr (kPiece == 16) {
        __stwb(reinterpret_cast<uint4*>(to + at), make_uint4(from[0], from[1], from[2], from[3]));
      } else if constexpr (kPiece == 8) {
        __stwb(reinterpret_cast<uint2*>(to + at), make_uint2(from[0], from[1]));
      } else {
        __stwb(reinterpret_cast<Unsigned<kPiece>*>(to + at),
               static_cast<Unsigned<kPiece>>(from[0]));
      }
    }
  }

  template <int kSize>
  using Unsigned =
      std::conditional_t<kSize == 4, uint32_t, std::conditional_t<kSize == 2, uint16_t, uint8_t>>;

  uint32_t words[kWords];
};

template <int kValue>
using Constant = std::integral_constant<int, kValue>;

/// Calls `visit` with a zero of the type in `Types` that matches `dtype`, and returns whether one
/// did. Types wider than kBytes are skipped.
template <int kBytes, class... Types, class Visit>
__device__ __forceinline__ bool visit_among(DType dtype, Visit visit) {
  const auto attempt = [&]<class T>(T zero) {
    if constexpr (sizeof(T) <= kBytes) {
      if (dtype == dtype_of<T>) return visit(zero), true;
    }
    return false;
  };
  return (attempt(Types{}) || ...);
}

template <int kBytes, class Visit>
__device__ __forceinline__ void visit_any(DType dtype, Visit visit) {
  visit_among<kBytes, bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
              uint64_t, Half, BFloat16, float, double, Complex<float>, Complex<double>>(dtype,
                                                                                        visit);
}

/// The same for the float8 dtypes too.
template <int kBytes, class Visit>
__device__ __forceinline__ void visit_stored(DType dtype, Visit visit) {
  if (!visit_among<kBytes, Float8E4M3FN, Float8E5M2, Float8E4M3FNUZ, Float8E5M2FNUZ>(dtype, visit))
    visit_any<kBytes>(dtype, visit);
}

/// Calls `visit` with an element's size and its alignment, as Constants.
template <int kBytes, class Visit>
__device__ __forceinline__ void visit_size(DType dtype, int itemsize, Visit visit) {
  if (itemsize == 4) return visit(Constant<4>(), Constant<4>());
  if (itemsize == 2) return visit(Constant<2>(), Constant<2>());
  if constexpr (kBytes >= 8) {
    if (itemsize == 8)
      return dtype == DType::Complex64 ? visit(Constant<8>(), Constant<4>())
                                       : visit(Constant<8>(), Constant<8>());
  }
  if constexpr (kBytes >= 16) {
    if (itemsize == 16) return visit(Constant<16>(), Constant<8>());
  }
  visit(Constant<1>(), Constant<1>());
}

/// Casts one element between any two dtypes, through a 64-bit integer or a complex double.
template <int kBytes>
__device__ __noinline__ Bits<kBytes> cast(Bits<kBytes> element, DType from, DType to) {
  uint64_t integer = 0;
  Complex<double> inexact = {};
  bool is_inexact = false;
  visit_stored<kBytes>(from, [&]<class T>(T) {
    if constexpr (std::integral<T>) {
      integer = convert<uint64_t>(element.template get<T>());
    } else {
      inexact = convert<Complex<double>>(element.template get<T>());
      is_inexact = true;
    }
  });
  visit_stored<kBytes>(to, [&]<class T>(T) {
    element = Bits<kBytes>::of(is_inexact ? convert<T>(inexact)
                                          : (from == DType::UInt64
                                                 ? convert<T>(integer)
                                                 : convert<T>(static_cast<int64_t>(integer))));
  });
  return element;
}

}  // namespace stridewise::cuda
