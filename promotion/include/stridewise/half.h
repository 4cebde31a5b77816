#pragma once

#include <cstdint>
#include <type_traits>

#include "stridewise/config.h"

namespace stridewise {
namespace detail {

/// std::bit_cast, which device code cannot call.
template <class To, class From>
STRIDEWISE_HOST_DEVICE constexpr To bit_cast(From value) {
  return __builtin_bit_cast(To, value);
}

/// If an integer is too large for a float of kDigits, this folds the low bits that the float would
/// drop into the bit above them. The result converts exactly, and rounds to a much narrower format
/// as the integer itself does.
template <int kDigits, class T>
STRIDEWISE_HOST_DEVICE constexpr T with_sticky_bit(T value) {
  using Bits = std::make_unsigned_t<T>;
  constexpr Bits kDropped = ~Bits{0} >> kDigits;
  const auto bits = static_cast<Bits>(value);
  const bool fits =
      (std::is_signed_v<T> ? bits + (Bits{1} << (kDigits - 1)) : bits) >> kDigits == 0;
  return static_cast<T>(fits ? bits : (bits | ((bits & kDropped) + kDropped)) & ~kDropped);
}

/// Truncates to float and sets the last bit if anything was lost. Rounding that result to a
/// narrower format gives what rounding `value` directly would.
template <class T>
STRIDEWISE_HOST_DEVICE constexpr float round_to_odd(T value) {
  if constexpr (std::is_same_v<T, float> || sizeof(T) <= 2) {
    return static_cast<float>(value);
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    return round_to_odd(static_cast<double>(with_sticky_bit<53>(value)));
  } else {
    using Wide = std::conditional_t<std::is_integral_v<T>, double, T>;
    const auto wide = static_cast<Wide>(value);
    const auto nearest = static_cast<float>(wide);
    const Wide excess = wide < 0 ? wide - nearest : nearest - wide;
    const uint32_t truncated = bit_cast<uint32_t>(nearest) - (excess > 0 ? 1 : 0);
    return bit_cast<float>(truncated | (excess > 0 || excess < 0 ? 1 : 0));
  }
}

struct Binary16 {
  using Bits = uint16_t;

  STRIDEWISE_HOST_DEVICE static constexpr uint16_t encode(uint32_t single) {
    const uint32_t sign = (single >> 16) & 0x8000;
    const uint32_t magnitude = single & 0x7FFFFFFF;
    if (magnitude > 0x7F800000) return sign | 0x7E00 | ((magnitude >> 13) & 0x3FF);
    if (magnitude >= 0x47800000) return sign | 0x7C00;
    if (magnitude < 0x33000000) return sign;
    const bool normal = magnitude >= 0x38800000;
    const uint32_t digits = normal ? magnitude - 0x38000000 : (magnitude & 0x7FFFFF) | 0x800000;
    const uint32_t shift = normal ? 13 : 126 - (magnitude >> 23);
    return sign | ((digits + (1U << (shift - 1)) - 1 + ((digits >> shift) & 1)) >> shift);
  }

  STRIDEWISE_HOST_DEVICE static constexpr uint32_t decode(uint32_t half) {
    const uint32_t sign = (half & 0x8000) << 16;
    const uint32_t magnitude = half & 0x7FFF;
    if (magnitude > 0x7C00) return sign | 0x7FC00000 | (magnitude << 13);
    if (magnitude == 0x7C00) return sign | 0x7F800000;
    if (magnitude >= 0x400) return sign | ((magnitude << 13) + 0x38000000);
    return sign | bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  }
};

struct Brain16 {
  using Bits = uint16_t;

  STRIDEWISE_HOST_DEVICE static constexpr uint16_t encode(uint32_t single) {
    if ((single & 0x7FFFFFFF) > 0x7F800000) return (single >> 16) | 0x40;
    return (single + 0x7FFF + ((single >> 16) & 1)) >> 16;
  }

  STRIDEWISE_HOST_DEVICE static constexpr uint32_t decode(uint32_t half) { return half << 16; }
};

/// A float of 8 or 16 bits, for storage. Arithmetic goes through its conversion to float.
template <class Format>
class ShortFloat {
 public:
  using Bits = typename Format::Bits;

  ShortFloat() = default;

  /// Rounds once, to nearest even.
  template <class T>
  requires std::is_arithmetic_v<T> STRIDEWISE_HOST_DEVICE explicit constexpr ShortFloat(T value)
      : bits_(Format::encode(bit_cast<uint32_t>(round_to_odd(value)))) {}

  STRIDEWISE_HOST_DEVICE static constexpr ShortFloat from_bits(Bits bits) {
    return bit_cast<ShortFloat>(bits);
  }

  STRIDEWISE_HOST_DEVICE constexpr Bits bits() const { return bits_; }
  STRIDEWISE_HOST_DEVICE constexpr operator float() const {
    return bit_cast<float>(Format::decode(bits_));
  }

 private:
  Bits bits_;
};

}  // namespace detail

/// The elements of float16 and bfloat16 tensors.
using Half = detail::ShortFloat<detail::Binary16>;
using BFloat16 = detail::ShortFloat<detail::Brain16>;

}  // namespace stridewise
