#pragma once

#include "stridewise/ops/complex_arithmetic.h"

namespace stridewise::ops {

struct Rounding : Definition<1> {
  static constexpr TypeRule kRule = {
      .dtypes = kReals | DType::Bool, .standard = kReals, .torch_bools = BoolInputs::Refuse};
  static constexpr bool kIgnoresSign = true;
};

struct Floor : Rounding {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    if constexpr (FloatElement<T>) return std::floor(x);
    return x;
  }
};

struct Ceil : Rounding {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    if constexpr (FloatElement<T>) return std::ceil(x);
    return x;
  }
};

struct Trunc : Rounding {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    if constexpr (FloatElement<T>) return std::trunc(x);
    return x;
  }
};

/// Ties go to even.
struct Round : Definition<1> {
  static constexpr TypeRule kRule = {
      .dtypes = kNumbers, .not_in_torch = kComplexes, .numpy_bools = BoolInputs::ToFloat16};
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    if constexpr (ComplexElement<T>) return {apply(x.re), apply(x.im)};
    if constexpr (FloatElement<T>) return std::nearbyint(x);
    return x;
  }
};

/// The settings are `decimals`, and 10 to the power of its magnitude.
struct RoundDecimals : Definition<1, 2> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    const auto scale = static_cast<T>(settings[1]);
    const T whole = Round::apply(settings[0] < 0 ? x / scale : x * scale);
    if (!(std::fabs(whole) < (sizeof(T) == 4 ? 0x1p24 : 0x1p53))) return x;
    return whole == 0 ? whole : (settings[0] < 0 ? whole * scale : whole / scale);
  }
};

struct Frac : Definition<1> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  STRIDEWISE_HOST_DEVICE static auto apply(auto x) { return x - std::trunc(x); }
};

struct Sgn : Definition<1> {
  static constexpr TypeRule kRule = {.standard = kNumbers, .numpy_bools = BoolInputs::Refuse};
  static constexpr bool kHasComplexFormula = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    if constexpr (ComplexElement<T>) {
      return convert<T>(complex::unit(convert<complex::Z>(x)));
    } else {
      if constexpr (FloatElement<T>) {
        if (std::isnan(x)) return x;
      }
      return static_cast<T>(is_negative(x) ? -1 : (x != 0 ? 1 : 0));
    }
  }
};

struct Sign : Sgn {
  static constexpr TypeRule kRule = {
      .standard = kNumbers, .not_in_torch = kComplexes, .numpy_bools = BoolInputs::Refuse};
};

struct CopySign : Definition<2> {
  static constexpr TypeRule kRule = kRealFloatingRule;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T magnitude, T sign) {
    return std::copysign(magnitude, sign);
  }
};

/// For reproducible mode, in which a NaN has no sign.
struct CopySignOfNumber : CopySign {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T magnitude, T sign) {
    return std::copysign(magnitude, std::isnan(sign) ? T{0} : sign);
  }
};

struct NextAfter : Definition<2> {
  static constexpr TypeRule kRule = kRealFloatingRule;
  static constexpr bool kTakesHalves = true;

  template <FloatElement T>
  STRIDEWISE_HOST_DEVICE static T apply(T from, T to) {
    return std::nextafter(from, to);
  }

  template <HalfElement T>
  STRIDEWISE_HOST_DEVICE static T apply(T from, T to) {
    if (std::isnan(static_cast<float>(from))) return from;
    if (!(from < to || from > to)) return to;
    if (from == 0) return T::from_bits((to.bits() & 0x8000) | 1);
    return T::from_bits(from.bits() + ((from < to) == (from > 0) ? 1 : -1));
  }
};

struct Frexp : Definition<1> {
  static constexpr TypeRule kRule = {
      .dtypes = kFloats, .integers = IntegerInputs::ToNumPyFloat, .second_result = DType::Int32};

  template <class T>
  STRIDEWISE_HOST_DEVICE static Both<T, int32_t> apply(T x) {
    int exponent = 0;
    const T mantissa = std::frexp(x, &exponent);
    return {mantissa, std::isfinite(x) ? exponent : 0};
  }
};

}  // namespace stridewise::ops
