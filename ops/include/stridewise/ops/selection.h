#pragma once

#include "stridewise/ops/definition.h"

namespace stridewise::ops {

struct Maximum : Definition<2> {
  static constexpr TypeRule kRule = {.dtypes = kReals | DType::Bool, .standard = kReals};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (FloatElement<T>) {
      if (std::isnan(a) || (a == b && std::signbit(b))) return a;
    }
    return a > b ? a : b;
  }
};

struct Minimum : Maximum {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (FloatElement<T>) {
      if (std::isnan(a) || (a == b && std::signbit(a))) return a;
    }
    return a < b ? a : b;
  }
};

struct Where : Definition<3> {
  static constexpr TypeRule kRule = {.roles = {Role::Condition}};
  static constexpr bool kMovesBits = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(bool condition, T a, T b) {
    return condition ? a : b;
  }
};

/// The casts around it are all that `astype`, `copy` and `fill` need.
struct Identity : Definition<1> {
  static constexpr TypeRule kRule = {};
  static constexpr bool kIsIdentity = true;

  STRIDEWISE_HOST_DEVICE static auto apply(auto x) { return x; }
};

}  // namespace stridewise::ops
