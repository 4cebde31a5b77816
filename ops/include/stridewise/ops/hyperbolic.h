#pragma once

#include "stridewise/ops/transcendental.h"

namespace stridewise::ops {

struct Sinh : Transcendental<Sinh> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::sinh(x); }
};

struct Cosh : Transcendental<Cosh> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::cosh(x); }
};

struct Tanh : Transcendental<Tanh> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::tanh(x); }
};

struct Asinh : Transcendental<Asinh> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::asinh(x); }
};

struct Acosh : Transcendental<Acosh> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::acosh(x); }
};

struct Atanh : Transcendental<Atanh> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::atanh(x); }
};

}  // namespace stridewise::ops
