#pragma once

#include "stridewise/ops/complex_exponential.h"
#include "stridewise/ops/transcendental.h"

namespace stridewise::ops {

struct Sigmoid : Transcendental<Sigmoid> {
  STRIDEWISE_HOST_DEVICE static auto of_real(auto x) {
    const auto small = std::exp(-std::fabs(x));
    return (x < 0 ? small : 1) / (1 + small);
  }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) { return complex::sigmoid(z); }
};

struct Silu : Transcendental<Silu> {
  static constexpr TypeRule kRule = {.dtypes = kInexact};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T of_real(T x) {
    return x == -kInfinity ? T{-0.0} : x * Sigmoid::of_real(x);
  }
  STRIDEWISE_HOST_DEVICE static auto of_complex(complex::Z z) {
    return complex::multiply(z, complex::sigmoid(z));
  }
};

struct Gelu : Definition<1, 8> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    if (x == -kInfinity) return T{-0.0};
    return x * (std::erfc(x * static_cast<T>(-std::numbers::sqrt2 / 2)) / 2);
  }
};

/// `gelu` with approximate="tanh", as x * sigmoid(2 u), which does not cancel as 1 + tanh(u) does.
struct GeluTanh : Definition<1, 8> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    const auto scale = static_cast<T>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    if (x == -kInfinity) return T{-0.0};
    return x * Sigmoid::of_real(scale * x * (1 + static_cast<T>(0.044715) * x * x));
  }
};

/// The settings are the bounds that the input is clamped to first.
struct Logit : Definition<1, 8> {
  static constexpr TypeRule kRule = kRealFloatingRule;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& bounds) {
    const auto p = static_cast<T>(x < bounds[0] ? bounds[0] : (x > bounds[1] ? bounds[1] : x));
    return p < 0.25F ? std::log(p / (1 - p)) : 2 * std::atanh(2 * p - 1);
  }
};

/// The settings are beta and threshold.
struct Softplus : Definition<1, 8> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    const auto beta = static_cast<T>(settings[0]);
    const T z = x * beta;
    return z > settings[1] ? x : (z > 0 ? x : 0) + std::log1p(std::exp(-std::fabs(z))) / beta;
  }
};

}  // namespace stridewise::ops
