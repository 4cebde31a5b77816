#pragma once

#include "stridewise/ops/arithmetic.h"

namespace stridewise::ops {

// The comparisons also take int64 with uint64, which have no common type.

struct Eq : Definition<2> {
  static constexpr TypeRule kRule = {.result = ResultClass::Bool, .scalars = ScalarInputs::Exact};
  static constexpr bool kIgnoresSign = true;

  template <class A, class B>
  STRIDEWISE_HOST_DEVICE static bool apply(A a, B b) {
    if constexpr (std::is_same_v<A, B>) {
      return a == b;
    } else {
      return is_negative(a) == is_negative(b) && wrapping(a) == wrapping(b);
    }
  }
};

struct Ne : Eq {
  STRIDEWISE_HOST_DEVICE static bool apply(auto a, auto b) { return !Eq::apply(a, b); }
};

struct Lt : Definition<2> {
  static constexpr TypeRule kRule = {.dtypes = kReals | DType::Bool,
                                     .standard = kReals,
                                     .result = ResultClass::Bool,
                                     .scalars = ScalarInputs::Exact};

  template <class A, class B>
  STRIDEWISE_HOST_DEVICE static bool apply(A a, B b) {
    if constexpr (std::is_same_v<A, B>) {
      return a < b;
    } else {
      return is_negative(a) || (!is_negative(b) && wrapping(a) < wrapping(b));
    }
  }
};

struct Le : Lt {
  template <class A, class B>
  STRIDEWISE_HOST_DEVICE static bool apply(A a, B b) {
    if constexpr (std::is_same_v<A, B>) {
      return a <= b;
    } else {
      return !Lt::apply(b, a);
    }
  }
};

struct Gt : Lt {
  STRIDEWISE_HOST_DEVICE static bool apply(auto a, auto b) { return Lt::apply(b, a); }
};

struct Ge : Lt {
  STRIDEWISE_HOST_DEVICE static bool apply(auto a, auto b) { return Le::apply(b, a); }
};

struct IsFinite : Definition<1> {
  static constexpr TypeRule kRule = {.standard = kNumbers, .result = ResultClass::Bool};
  static constexpr bool kIgnoresSign = true;
  static constexpr DTypeSet kConstantFor = kIntegral;

  template <class T>
  STRIDEWISE_HOST_DEVICE static bool apply(T x) {
    if constexpr (ComplexElement<T>) return complex::is_finite(x);
    if constexpr (FloatElement<T>) return std::isfinite(x);
    return true;
  }
};

struct IsInf : IsFinite {
  template <class T>
  STRIDEWISE_HOST_DEVICE static bool apply(T x) {
    if constexpr (ComplexElement<T>) return complex::is_infinite(x);
    if constexpr (FloatElement<T>) return std::isinf(x);
    return false;
  }
};

struct IsNan : IsInf {
  STRIDEWISE_HOST_DEVICE static bool apply(auto x) { return !Eq::apply(x, x); }
};

struct IsReal : Definition<1> {
  static constexpr TypeRule kRule = {.result = ResultClass::Bool};
  static constexpr bool kIgnoresSign = true;
  static constexpr DTypeSet kConstantFor = kAllDTypes - kComplexes;

  template <class T>
  STRIDEWISE_HOST_DEVICE static bool apply(T x) {
    if constexpr (ComplexElement<T>) return x.im == 0;
    return true;
  }
};

struct Signbit : Definition<1> {
  static constexpr TypeRule kRule = {
      .dtypes = kReals | DType::Bool, .standard = kFloats, .result = ResultClass::Bool};

  template <class T>
  STRIDEWISE_HOST_DEVICE static bool apply(T x) {
    if constexpr (FloatElement<T>) return std::signbit(x);
    return is_negative(x);
  }
};

/// For reproducible mode, in which a NaN has no sign.
struct SignbitOfNumber : Signbit {
  STRIDEWISE_HOST_DEVICE static bool apply(auto x) { return Signbit::apply(x) && !IsNan::apply(x); }
};

struct IsPosInf : Signbit {
  static constexpr DTypeSet kConstantFor = kIntegral;

  STRIDEWISE_HOST_DEVICE static bool apply(auto x) { return IsInf::apply(x) && !is_negative(x); }
};

struct IsNegInf : Signbit {
  static constexpr DTypeSet kConstantFor = kIntegral;

  STRIDEWISE_HOST_DEVICE static bool apply(auto x) { return IsInf::apply(x) && is_negative(x); }
};

/// The settings are rtol, atol and equal_nan.
struct IsClose : Definition<2, 2> {
  static constexpr TypeRule kRule = {.result = ResultClass::Bool};

  template <class T>
  STRIDEWISE_HOST_DEVICE static bool apply(T a, T b, const Settings& settings) {
    if constexpr (std::integral<T>) {
      // The difference of narrow integers is exact in double, where compilers vectorize it.
      const double distance =
          sizeof(T) < 8 ? std::fabs(static_cast<double>(a) - static_cast<double>(b))
                        : static_cast<double>(wrapping(a < b ? b : a) - wrapping(a < b ? a : b));
      return (distance == 0) |
             (distance <= settings[1] + std::fabs(settings[0] * static_cast<double>(b)));
    } else {
      if (a == b || (settings[2] != 0 && IsNan::apply(a) && IsNan::apply(b))) return true;
      if constexpr (ComplexElement<T>) {
        // Most pairs are so far apart that rough bounds on the magnitudes decide.
        const double least = 0.5 * std::fabs(a.re - b.re) + 0.5 * std::fabs(a.im - b.im);
        const double most = double{std::fabs(b.re)} + std::fabs(b.im);
        if (least > 2 * (settings[1] + settings[0] * most)) return false;
      }
      const auto distance = Abs::apply(Sub::apply(a, b));
      using Real = decltype(distance);
      return std::isfinite(distance) &&
             distance <=
                 static_cast<Real>(settings[1]) + Abs::apply(scaled(b, convert<T>(settings[0])));
    }
  }
};

}  // namespace stridewise::ops
