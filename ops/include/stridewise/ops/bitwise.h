#pragma once

#include "stridewise/ops/definition.h"

namespace stridewise::ops {

template <size_t kInputCount>
struct Bitwise : Definition<kInputCount> {
  static constexpr TypeRule kRule = {.dtypes = kIntegral, .scalars = ScalarInputs::Wrap};
  static constexpr bool kIgnoresSign = true;
};

struct BitwiseAnd : Bitwise<2> {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    return static_cast<T>(a & b);
  }
};

struct BitwiseOr : Bitwise<2> {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    return static_cast<T>(a | b);
  }
};

struct BitwiseXor : Bitwise<2> {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    return static_cast<T>(a ^ b);
  }
};

struct BitwiseNot : Bitwise<1> {
  STRIDEWISE_HOST_DEVICE static bool apply(bool x) { return !x; }

  template <IntegerElement T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    return static_cast<T>(~x);
  }
};

/// A bitwise definition on the inputs' truth values.
template <class OnBools>
struct Logical : OnBools {
  static constexpr TypeRule kRule = {
      .standard = DType::Bool, .result = ResultClass::Bool, .scalars = ScalarInputs::Truth};
};

/// A count that is negative, or at least the type's width in bits, shifts every bit out.
struct LeftShift : Definition<2> {
  static constexpr TypeRule kRule = {.dtypes = kIntegers,
                                     .numpy_bools = BoolInputs::ToInt8,
                                     .scalars = ScalarInputs::Wrap,
                                     .roles = {Role::Value, Role::ShiftCount}};
  static constexpr bool kIgnoresSign = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, T count) {
    return static_cast<T>(wrapping(count) < 8 * sizeof(T) ? wrapping(x) << wrapping(count) : 0);
  }
};

struct RightShift : LeftShift {
  static constexpr bool kIgnoresSign = false;
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, T count) {
    return static_cast<T>(wrapping(count) < 8 * sizeof(T) ? x >> wrapping(count)
                                                          : (is_negative(x) ? -1 : 0));
  }
};

}  // namespace stridewise::ops
