#pragma once

#include "stridewise/ops/comparison.h"

namespace stridewise::ops {

/// Whether `x` is -0 and `other` is a zero too. As one test of the bits, it makes a branch that is
/// seldom taken, even among many ties and zeros.
template <FloatElement T>
STRIDEWISE_HOST_DEVICE bool is_lower_zero(T x, T other) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr Bits kSign = ~(~Bits{0} >> 1);
  return ((detail::bit_cast<Bits>(x) ^ kSign) | detail::bit_cast<Bits>(other) << 1) == 0;
}

struct Maximum : Definition<2> {
  static constexpr TypeRule kRule = {.dtypes = kReals | DType::Bool, .standard = kReals};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (FloatElement<T>) {
      if (std::isnan(a) || is_lower_zero(b, a)) return a;
    }
    if constexpr (std::is_same_v<T, bool>) return a | b;
    return a > b ? a : b;
  }
};

struct Minimum : Maximum {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (FloatElement<T>) {
      if (std::isnan(a) || is_lower_zero(a, b)) return a;
    }
    if constexpr (std::is_same_v<T, bool>) return a & b;
    return a < b ? a : b;
  }
};

struct Fmax : Maximum {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    return Maximum::apply(IsNan::apply(a) ? b : a, IsNan::apply(b) ? a : b);
  }
};

struct Fmin : Maximum {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    return Minimum::apply(IsNan::apply(a) ? b : a, IsNan::apply(b) ? a : b);
  }
};

struct Relu : Definition<1> {
  static constexpr TypeRule kRule = {.dtypes = kReals};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    return is_negative(x) ? 0 : x;
  }
};

/// The setting is the slope below 0.
struct LeakyRelu : Definition<1> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    return x > 0 ? x : x * static_cast<T>(settings[0]);
  }
};

struct ParametricRelu : Definition<2> {
  static constexpr TypeRule kRule = LeakyRelu::kRule;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, T slope) {
    return x > 0 ? x : x * slope;
  }
};

struct ClampMin : Maximum {
  static constexpr TypeRule kRule = Maximum::kRule.with_role(1, Role::LowerBound);
};

struct ClampMax : Minimum {
  static constexpr TypeRule kRule = Minimum::kRule.with_role(1, Role::UpperBound);
};

struct Clamp : Definition<3> {
  static constexpr TypeRule kRule = ClampMin::kRule.with_role(2, Role::UpperBound);

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, T min, T max) {
    return Minimum::apply(Maximum::apply(x, min), max);
  }
};

/// The settings are the bounds.
struct Hardtanh : Relu {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    const T low = convert<T>(settings[0]);
    const T high = convert<T>(settings[1]);
    return x < low ? low : (x > high ? high : x);
  }
};

struct Relu6 : Relu {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    return x > 6 ? 6 : Relu::apply(x);
  }
};

/// The settings are the threshold and the value.
struct Threshold : Relu {
  /// The op on integers, with its settings converted once.
  template <IntegerElement T>
  struct WithSettings {
    STRIDEWISE_HOST_DEVICE explicit WithSettings(const Settings& settings)
        : last(convert<T>(-kInfinity)), value(last) {
      // No integer is at or below a NaN or a threshold under the range. The lowest one is then
      // replaced by itself.
      if (!(settings[0] >= convert<double>(last))) return;
      last = convert<T>(std::floor(settings[0]));
      value = convert<T>(settings[1]);
    }
    STRIDEWISE_HOST_DEVICE T operator()(T x) const { return x <= last ? value : x; }

    T last;
    T value;
  };

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    if constexpr (FloatElement<T>) {
      return x <= convert<T>(settings[0]) ? convert<T>(settings[1]) : x;
    } else {
      return WithSettings<T>(settings)(x);
    }
  }
};

/// The setting of these two is lambd.
struct Hardshrink : LeakyRelu {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    return std::fabs(x) <= static_cast<T>(settings[0]) ? 0 : x;
  }
};

struct Softshrink : LeakyRelu {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    const auto lambd = static_cast<T>(settings[0]);
    return std::copysign(std::fabs(x) <= lambd ? 0 : std::fabs(x) - lambd, x);
  }
};

struct Heaviside : Definition<2> {
  static constexpr TypeRule kRule = {.dtypes = kReals | DType::Bool,
                                     .integers = IntegerInputs::ToNumPyFloat};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, T at_zero) {
    if constexpr (std::is_same_v<T, bool>) return x | at_zero;
    return x == T{0} ? at_zero : (IsNan::apply(x) ? x : static_cast<T>(!is_negative(x)));
  }
};

/// `astype` to a float8 dtype, for a `saturate` that is not that dtype's own way. The settings are
/// a limit, and the magnitude that values beyond it get.
struct Overflow : LeakyRelu {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    return std::fabs(x) > static_cast<T>(settings[0])
               ? std::copysign(static_cast<T>(settings[1]), x)
               : x;
  }
};

/// The settings are what NaN, infinity and its negative become.
struct NanToNum : Definition<1> {
  static constexpr TypeRule kRule = {};
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    if constexpr (ComplexElement<T>) {
      return {apply(x.re, settings), apply(x.im, settings)};
    } else if constexpr (FloatElement<T>) {
      return std::isfinite(x) ? x : static_cast<T>(settings[std::isnan(x) ? 0 : (x > 0 ? 1 : 2)]);
    } else {
      return x;
    }
  }
};

struct MaskedFill : Definition<3> {
  static constexpr TypeRule kRule = {.dtypes = kStoredDTypes,
                                     .roles = {Role::Value, Role::Mask, Role::Filling}};
  static constexpr bool kMovesBits = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, bool mask, T value) {
    if constexpr (std::is_same_v<T, bool>) return (mask & value) | (!mask & x);
    return mask ? value : x;
  }
};

struct Where : Definition<3> {
  static constexpr TypeRule kRule = {.dtypes = kStoredDTypes, .roles = {Role::Condition}};
  static constexpr bool kMovesBits = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(bool condition, T a, T b) {
    if constexpr (std::is_same_v<T, bool>) return (condition & a) | (!condition & b);
    return condition ? a : b;
  }
};

/// `clamp` without a bound.
struct ClampNeither : Identity {
  static constexpr TypeRule kRule = Maximum::kRule;
};

}  // namespace stridewise::ops
