#pragma once

#include "stridewise/ops/complex_hyperbolic.h"
#include "stridewise/ops/transcendental.h"

namespace stridewise::ops {

struct Sinh : Transcendental<Sinh> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::sinh(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::sinh(z); }
};

struct Cosh : Transcendental<Cosh> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::cosh(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::cosh(z); }
};

struct Tanh : Transcendental<Tanh> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::tanh(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::tanh(z); }
};

struct Asinh : Transcendental<Asinh> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::asinh(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::asinh(z); }
};

struct Acosh : Transcendental<Acosh> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::acosh(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::acosh(z); }
};

struct Atanh : Transcendental<Atanh> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) { return std::atanh(x); }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::atanh(z); }
};

}  // namespace stridewise::ops
