#pragma once

#include "stridewise/ops/complex_arithmetic.h"

namespace stridewise::ops {

// The comparisons also take int64 with uint64, which have no common type.

struct Eq : Definition<2> {
  static constexpr TypeRule kRule = {.result = ResultClass::Bool, .scalars = ScalarInputs::Exact};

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

struct IsNan : IsFinite {
  STRIDEWISE_HOST_DEVICE static bool apply(auto x) { return !Eq::apply(x, x); }
};

}  // namespace stridewise::ops
