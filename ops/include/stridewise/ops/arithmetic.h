#pragma once

#include "stridewise/ops/complex_arithmetic.h"

namespace stridewise::ops {

struct Add : Definition<2> {
  static constexpr TypeRule kRule = {.standard = kNumbers, .scalars = ScalarInputs::Wrap};
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (ComplexElement<T>) {
      return {a.re + b.re, a.im + b.im};
    } else if constexpr (std::is_same_v<T, bool>) {
      return a | b;
    } else if constexpr (std::integral<T>) {
      return static_cast<T>(wrapping(a) + wrapping(b));
    } else {
      return a + b;
    }
  }
};

struct Neg : Definition<1> {
  static constexpr TypeRule kRule = {.dtypes = kNumbers};
  static constexpr bool kIgnoresSign = true;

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
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    return Add::apply(a, Neg::apply(b));
  }
};

struct Mul : Definition<2> {
  static constexpr TypeRule kRule = {
      .standard = kNumbers, .scalars = ScalarInputs::Wrap, .float32_scalars = true};
  static constexpr bool kIgnoresSign = true;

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

/// x * factor. A real factor scales the two parts of a complex x separately, so that an infinite
/// part does not turn the other into NaN.
template <class T>
STRIDEWISE_HOST_DEVICE T scaled(T x, T factor) {
  if constexpr (ComplexElement<T>) {
    if (factor.im == 0) return {x.re * factor.re, x.im * factor.re};
  }
  return Mul::apply(x, factor);
}

/// `Combine` with its second input times `alpha`. The product is rounded before the sum.
template <class Combine>
struct WithAlpha : Definition<3> {
  static constexpr TypeRule kRule = Combine::kRule.with_role(2, Role::Factor);
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b, T alpha) {
    return Combine::apply(a, scaled(b, alpha));
  }
};

using AddScaled = WithAlpha<Add>;
using SubScaled = WithAlpha<Sub>;

/// Implements `astype`, `copy` and `fill`, whose work is all done by the input and output casts.
struct Identity : Definition<1> {
  static constexpr TypeRule kRule = {.dtypes = kStoredDTypes};
  static constexpr bool kIsIdentity = true;
  static constexpr bool kIgnoresSign = true;

  STRIDEWISE_HOST_DEVICE static auto apply(auto x) { return x; }
};

struct Positive : Identity {
  static constexpr TypeRule kRule = {.dtypes = kNumbers};
};

struct Square : Definition<1> {
  static constexpr TypeRule kRule = {
      .dtypes = kNumbers, .torch_bools = BoolInputs::ToInt64, .numpy_bools = BoolInputs::ToInt8};
  static constexpr bool kIgnoresSign = true;

  STRIDEWISE_HOST_DEVICE static auto apply(auto x) { return Mul::apply(x, x); }
};

struct Abs : Definition<1> {
  static constexpr TypeRule kRule = {
      .standard = kNumbers, .torch_bools = BoolInputs::Refuse, .result = ResultClass::Real};
  static constexpr bool kHasComplexFormula = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static auto apply(T x) {
    if constexpr (std::is_same_v<T, Complex<float>>) {
      const auto z = math::to_lane(x);
      return static_cast<float>(math::WidenedHypot::of(z.re, z.im).raw);
    } else if constexpr (ComplexElement<T>) {
      return math::hypot(math::to_lane(x.re), math::to_lane(x.im)).raw;
    } else if constexpr (std::integral<T>) {
      return is_negative(x) ? Neg::apply(x) : x;
    } else {
      return std::fabs(x);
    }
  }
};

struct Addcmul : Definition<4> {
  static constexpr TypeRule kRule = TypeRule{.dtypes = kNumbers}.with_role(3, Role::Coefficient);
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, T a, T b, T value) {
    if constexpr (FloatElement<T>) return std::fma(a * value, b, x);
    return Add::apply(x, Mul::apply(scaled(a, value), b));
  }
};

/// Works from the nearer end, so that weights of 0 and 1 give the ends exactly.
struct Lerp : Definition<3, 2> {
  static constexpr TypeRule kRule = TypeRule{.dtypes = kInexact}.with_role(2, Role::Weight);

  template <FloatElement T>
  STRIDEWISE_HOST_DEVICE static T apply(T start, T end, T weight) {
    const T scale =
        std::isinf(end - start) ? 2 : 1;  // The distance may overflow where the result does not.
    // With an infinite end, PyTorch's choice of the nearer one decides the result.
    const bool near_start =
        (std::isinf(start) || std::isinf(end) || std::isinf(weight) ? std::fabs(weight) : weight) <
        0.5F;
    return scale * std::fma(near_start ? weight : weight - 1, end / scale - start / scale,
                            (near_start ? start : end) / scale);
  }

  template <class T>
  STRIDEWISE_HOST_DEVICE static Complex<T> apply(Complex<T> start, Complex<T> end,
                                                 Complex<T> weight) {
    if (weight.im == 0)
      return {apply(start.re, end.re, weight.re), apply(start.im, end.im, weight.re)};
    return Add::apply(start, Mul::apply(Sub::apply(end, start), weight));
  }
};

}  // namespace stridewise::ops
