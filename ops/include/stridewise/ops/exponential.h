#pragma once

#include "stridewise/ops/complex_exponential.h"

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

struct Exp : Transcendental<Exp> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::exp(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::exp(z); }
};

struct Expm1 : Transcendental<Expm1> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::expm1(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::expm1(z); }
};

struct Log : Transcendental<Log> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::log(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::log(z); }
};

struct Log1p : Transcendental<Log1p> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::log1p(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::log1p(z); }
};

struct Sqrt : Transcendental<Sqrt, 2> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::sqrt(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::sqrt(z); }
};

}  // namespace stridewise::ops
