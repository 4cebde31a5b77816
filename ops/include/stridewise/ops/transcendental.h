#pragma once

#include "stridewise/ops/complex_arithmetic.h"

namespace stridewise::ops {

/// A function of floats and complex values. `Self` gives `of_real` for both float types, and
/// `of_complex` in double, which complex64 rounds once.
template <class Self, int kRelativeCost = 4>
struct Transcendental : Definition<1, kRelativeCost> {
  static constexpr TypeRule kRule = kFloatingRule;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    if constexpr (ComplexElement<T>) {
      return convert<T>(Self::of_complex(convert<complex::Z>(x)));
    } else {
      return Self::of_real(x);
    }
  }
};

}  // namespace stridewise::ops
