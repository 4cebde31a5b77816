// A definition is an op's type rule and its code for one element, for host and device alike:
//
//   struct Neg : Definition<1> {
//     static constexpr TypeRule kRule = {.dtypes = kNumbers};
//     template <class T>
//     STRIDEWISE_HOST_DEVICE static T apply(T x) { ... }
//   };
//
// `apply` gets each dtype of the rule except the halves, which compute in float. It may take
// Settings after its inputs, and return a Both for two outputs.
#pragma once

#include <cmath>
#include <type_traits>

#include "stridewise/settings.h"
#include "stridewise/type_rule.h"

namespace stridewise::ops {

/// What a function of one float gives for a tiny x: x itself, x / 2, or its value at 0.
enum class NearZero : uint8_t { Other, Identity, Half, Constant };

template <size_t kInputCount, int kRelativeCost = 1>
struct Definition {
  static constexpr size_t kInputs = kInputCount;
  /// The rough time per element, where an addition takes 1.
  static constexpr int kCost = kRelativeCost;
  /// Whether `apply` only selects an input by a mask, so that dtypes of equal size can share a
  /// kernel. The input for true must come right after the mask, as in `where` and `masked_fill`.
  static constexpr bool kMovesBits = false;
  /// Whether signed and unsigned integers give the same bits, so that they can share a kernel.
  static constexpr bool kIgnoresSign = false;
  /// Whether `apply` returns its input, so that back ends need only their casts.
  static constexpr bool kIsIdentity = false;
  /// Whether `apply` gets float16 and bfloat16 without widening to float, because its result
  /// depends on their format, as `nextafter`'s does.
  static constexpr bool kTakesHalves = false;
  /// Whether its complex inputs or results go through a formula of math/, which has vector code.
  static constexpr bool kHasComplexFormula = false;
  /// The dtypes for which a predicate has only one answer, so that its input need not be read.
  static constexpr DTypeSet kConstantFor = {};
  /// Lets back ends spare its formula the tiny inputs, which many CPUs are slow to multiply.
  static constexpr NearZero kNearZero = NearZero::Other;
};

template <class First, class Second>
struct Both {
  First first;
  Second second;
};

inline constexpr double kInfinity = __builtin_huge_val();
inline constexpr double kNaN = __builtin_nan("");

/// Converts an integer to an unsigned type that C++ does not promote to int, so that arithmetic on
/// it wraps instead of overflowing.
template <std::integral T>
STRIDEWISE_HOST_DEVICE constexpr auto wrapping(T value) {
  return static_cast<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>(value);
}

template <class T>
STRIDEWISE_HOST_DEVICE constexpr bool is_negative(T value) {
  if constexpr (std::is_unsigned_v<T>) {
    return false;
  } else {
    return value < 0;
  }
}

}  // namespace stridewise::ops
