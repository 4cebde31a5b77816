#pragma once

#include "stridewise/ops/transcendental.h"

namespace stridewise::ops {

struct Sigmoid : Transcendental<Sigmoid> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::sigmoid(x); }
};

struct Silu : Transcendental<Silu> {
  static constexpr TypeRule kRule = {.dtypes = kInexact};
  static constexpr NearZero kNearZero = NearZero::Half;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::silu(x); }
};

struct Gelu : Formula<Gelu, 1, 8> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};
  static constexpr NearZero kNearZero = NearZero::Half;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::gelu(x); }
};

/// `gelu` with approximate="tanh".
struct GeluTanh : Formula<GeluTanh, 1, 8> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::gelu_tanh(x); }
};

/// The settings are the bounds that the input is clamped to first.
struct Logit : Definition<1, 8> {
  static constexpr TypeRule kRule = kRealFloatingRule;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    return math::logit<math::Lane<T>>({x}, {static_cast<T>(settings[0])},
                                      {static_cast<T>(settings[1])})
        .raw;
  }
};

/// The settings are beta and threshold.
struct Softplus : Definition<1, 8> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    return math::softplus<math::Lane<T>>({x}, {static_cast<T>(settings[0])},
                                         {static_cast<T>(settings[1])})
        .raw;
  }
};

/// The setting is alpha.
struct Elu : Definition<1, 4> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    return math::elu<math::Lane<T>>({x}, {static_cast<T>(settings[0])}).raw;
  }
};

struct Celu : Elu {
  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x, const Settings& settings) {
    return math::celu<math::Lane<T>>({x}, {static_cast<T>(settings[0])}).raw;
  }
};

struct Selu : Formula<Selu, 1, 4> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::selu(x); }
};

struct Mish : Formula<Mish, 1, 8> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::mish(x); }
};

struct LogSigmoid : Formula<LogSigmoid, 1, 8> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::logsigmoid(x); }
};

struct Tanhshrink : Formula<Tanhshrink, 1, 8> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::tanhshrink(x); }
};

struct Softsign : Formula<Softsign, 1, 2> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::softsign(x); }
};

struct Hardsigmoid : Formula<Hardsigmoid, 1, 2> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::hardsigmoid(x); }
};

struct Hardswish : Formula<Hardswish, 1, 2> {
  static constexpr TypeRule kRule = {.dtypes = kFloats};

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::hardswish(x); }
};

}  // namespace stridewise::ops
