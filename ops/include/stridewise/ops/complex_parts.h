#pragma once

#include <numbers>

#include "stridewise/ops/complex_arithmetic.h"

namespace stridewise::ops {

struct RealPart : Definition<1> {
  static constexpr TypeRule kRule = {.standard = kNumbers, .result = ResultClass::Real};
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static auto apply(T x) {
    if constexpr (ComplexElement<T>) {
      return x.re;
    } else {
      return x;
    }
  }
};

struct ImagPart : Definition<1> {
  static constexpr TypeRule kRule = {
      .standard = kComplexes, .not_in_torch = kAllDTypes - kComplexes, .result = ResultClass::Real};
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static auto apply(T x) {
    if constexpr (ComplexElement<T>) {
      return x.im;
    } else {
      return T{0};
    }
  }
};

struct Conj : Definition<1> {
  static constexpr TypeRule kRule = {.standard = kNumbers, .numpy_bools = BoolInputs::ToInt8};
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    if constexpr (ComplexElement<T>) return {x.re, -x.im};
    return x;
  }
};

struct Angle : Definition<1, 4> {
  static constexpr TypeRule kRule = {.dtypes = kInexact,
                                     .integers = IntegerInputs::ToFloat,
                                     .numpy_bools = BoolInputs::ToFloat64,
                                     .result = ResultClass::Real};
  static constexpr bool kHasComplexFormula = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(Complex<T> z) {
    return static_cast<T>(math::angle(math::to_lane(z)).raw);
  }

  template <FloatElement T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    return std::isnan(x) ? x : static_cast<T>(x < 0 ? std::numbers::pi : 0);
  }
};

struct FromParts : Definition<2> {
  static constexpr TypeRule kRule = {.dtypes = kFloats, .result = ResultClass::Complex};

  template <class T>
  STRIDEWISE_HOST_DEVICE static Complex<T> apply(T re, T im) {
    return {re, im};
  }
};

}  // namespace stridewise::ops
