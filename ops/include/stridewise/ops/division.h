#pragma once

#include "stridewise/ops/arithmetic.h"

namespace stridewise::ops {

struct Div : Definition<2, 2> {
  static constexpr TypeRule kRule = {
      .dtypes = kInexact, .integers = IntegerInputs::ToQuotient, .float32_scalars = true};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (ComplexElement<T>) {
      return complex::divide(a, b);
    } else {
      return a / b;
    }
  }
};

struct Reciprocal : Definition<1, 2> {
  static constexpr TypeRule kRule = {.dtypes = kInexact, .integers = IntegerInputs::ToQuotient};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    return Div::apply(convert<T>(1), x);
  }
};

struct Addcdiv : Definition<4, 2> {
  static constexpr TypeRule kRule = TypeRule{.dtypes = kInexact}.with_role(3, Role::Coefficient);

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, T a, T b, T value) {
    return Add::apply(x, Div::apply(scaled(a, value), b));
  }
};

inline constexpr TypeRule kWholeDivisionRule = {.dtypes = kReals,
                                                .numpy_bools = BoolInputs::ToInt8,
                                                .float32_scalars = true,
                                                .roles = {Role::Value, Role::Divisor}};

struct TruncDivide : Definition<2, 4> {
  static constexpr TypeRule kRule = kWholeDivisionRule;

  template <FloatElement T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    return std::trunc(a / b);
  }

  /// MIN / -1 wraps. Division by 0 gives 0, for back ends that cannot report it as an error.
  template <IntegerElement T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    const bool trivial = b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1));
    const T divisor = trivial ? 1 : b;
    // Floating-point division vectorizes, and truncates to the right integer when the significand
    // is wider than T.
    using Float = std::conditional_t<(sizeof(T) < 4), float, double>;
    using Wide = std::conditional_t<sizeof(T) == 8, T, Float>;
    const auto quotient = static_cast<T>(static_cast<Wide>(a) / static_cast<Wide>(divisor));
    return trivial ? Mul::apply(quotient, b) : quotient;
  }
};

struct FloorDivide : Definition<2, 4> {
  static constexpr TypeRule kRule = kWholeDivisionRule;

  /// The floor of the exact quotient, not of the rounded one: 1 // 0.1 is 9.
  template <FloatElement T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    const T whole = std::floor(a / b);
    if (b == 0) return whole;
    if (std::isinf(a)) return static_cast<T>(kNaN);
    // `whole` is wrong only if a / b rounded up to an integer. The remainder's sign shows that.
    const T remainder = std::isinf(b) ? a : std::fma(-whole, b, a);
    const bool carried = remainder != 0 && (remainder < 0) != (b < 0);
    constexpr T kLastConsecutive = sizeof(T) == 4 ? 0x1p24 : 0x1p53;
    return carried && std::fabs(whole) <= kLastConsecutive ? whole - 1 : whole;
  }

  template <IntegerElement T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    const T quotient = TruncDivide::apply(a, b);
    const T remainder = Sub::apply(a, Mul::apply(quotient, b));
    // A branch on the remainder would often be mispredicted.
    const bool rounded_up =
        (b != 0) & (remainder != 0) & (is_negative(remainder) != is_negative(b));
    return Sub::apply(quotient, static_cast<T>(rounded_up));
  }
};

struct Fmod : Definition<2, 4> {
  static constexpr TypeRule kRule = {
      .dtypes = kReals, .numpy_bools = BoolInputs::ToInt8, .roles = {Role::Value, Role::Divisor}};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (FloatElement<T>) {
      return std::fmod(a, b);
    } else {
      return b == 0 ? b : Sub::apply(a, Mul::apply(TruncDivide::apply(a, b), b));
    }
  }
};

struct Remainder : Fmod {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    const T rest = Fmod::apply(a, b);
    if constexpr (FloatElement<T>) {
      if (rest == 0) return std::copysign(rest, b);
    }
    const bool has_other_sign = (rest != 0) & (is_negative(rest) != is_negative(b));
    if constexpr (FloatElement<T>) return has_other_sign ? rest + b : rest;
    return Add::apply(rest, Mul::apply(b, static_cast<T>(has_other_sign)));
  }
};

struct Gcd : Definition<2, 32> {
  static constexpr TypeRule kRule = {.dtypes = kIntegers};

  template <class T>
  STRIDEWISE_HOST_DEVICE static auto magnitude(T x) {
    return is_negative(x) ? 0U - wrapping(x) : wrapping(x);
  }

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    auto larger = magnitude(a);
    for (auto smaller = magnitude(b); smaller != 0;) {
      const auto rest = larger % smaller;
      larger = smaller;
      smaller = rest;
    }
    return static_cast<T>(larger);
  }
};

struct Lcm : Gcd {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    const auto common = Gcd::apply(magnitude(a), magnitude(b));
    return static_cast<T>(common == 0 ? 0 : magnitude(a) / common * magnitude(b));
  }
};

}  // namespace stridewise::ops
