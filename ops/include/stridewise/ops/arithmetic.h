#pragma once

#include "stridewise/ops/complex_arithmetic.h"

namespace stridewise::ops {

struct Add : Definition<2> {
  static constexpr TypeRule kRule = {.standard = kNumbers, .scalars = ScalarInputs::Wrap};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (ComplexElement<T>) {
      return {a.re + b.re, a.im + b.im};
    } else if constexpr (std::integral<T>) {
      return static_cast<T>(wrapping(a) + wrapping(b));
    } else {
      return a + b;
    }
  }
};

struct Neg : Definition<1> {
  static constexpr TypeRule kRule = {.dtypes = kNumbers};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    if constexpr (ComplexElement<T>) {
      return {-x.re, -x.im};
    } else if constexpr (std::integral<T>) {
      return static_cast<T>(0U - wrapping(x));
    } else {
      return -x;
    }
  }
};

struct Sub : Definition<2> {
  static constexpr TypeRule kRule = {
      .dtypes = kNumbers, .torch_bools = BoolInputs::RefuseAny, .scalars = ScalarInputs::Wrap};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    return Add::apply(a, Neg::apply(b));
  }
};

struct Mul : Definition<2> {
  static constexpr TypeRule kRule = {
      .standard = kNumbers, .scalars = ScalarInputs::Wrap, .float32_scalars = true};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (ComplexElement<T>) {
      return complex::multiply(a, b);
    } else if constexpr (std::integral<T>) {
      return static_cast<T>(wrapping(a) * wrapping(b));
    } else {
      return a * b;
    }
  }
};

/// `Combine` with its second input times `alpha`. The product is rounded before the sum.
template <class Combine>
struct WithAlpha : Definition<3> {
  static constexpr TypeRule kRule = Combine::kRule.with_role(2, Role::Factor);

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b, T alpha) {
    if constexpr (ComplexElement<T>) {
      // A real factor scales each part, so that an infinite one leaves the other alone.
      if (alpha.im == 0) return Combine::apply(a, T{b.re * alpha.re, b.im * alpha.re});
    }
    return Combine::apply(a, Mul::apply(b, alpha));
  }
};

using AddScaled = WithAlpha<Add>;
using SubScaled = WithAlpha<Sub>;

struct Abs : Definition<1> {
  static constexpr TypeRule kRule = {
      .standard = kNumbers, .torch_bools = BoolInputs::Refuse, .result = ResultClass::Real};

  template <class T>
  STRIDEWISE_HOST_DEVICE static auto apply(T x) {
    if constexpr (std::is_same_v<T, Complex<float>>) {
      const auto z = convert<complex::Z>(x);
      const double norm = z.re * z.re + z.im * z.im;
      return static_cast<float>(complex::is_infinite(x) ? complex::kInfinity : std::sqrt(norm));
    } else if constexpr (ComplexElement<T>) {
      return std::hypot(x.re, x.im);
    } else if constexpr (std::integral<T>) {
      return is_negative(x) ? Neg::apply(x) : x;
    } else {
      return std::fabs(x);
    }
  }
};

}  // namespace stridewise::ops
