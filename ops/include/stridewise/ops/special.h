#pragma once

#include "stridewise/ops/transcendental.h"

namespace stridewise::ops {

struct Erf : Formula<Erf, 1, 4> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::erf(x); }
};

struct Erfc : Formula<Erfc, 1, 16> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::erfc(x); }
};

struct Lgamma : Formula<Lgamma, 1, 32> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::lgamma(x); }
};

struct Digamma : Formula<Digamma, 1, 24> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::digamma(x); }
};

struct Erfinv : Formula<Erfinv, 1, 32> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::erfinv(x); }
};

struct Erfcx : Formula<Erfcx, 1, 16> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::erfcx(x); }
};

struct Ndtr : Formula<Ndtr, 1, 16> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::ndtr(x); }
};

struct Ndtri : Formula<Ndtri, 1, 32> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::ndtri(x); }
};

struct LogNdtr : Formula<LogNdtr, 1, 24> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::log_ndtr(x); }
};

struct I0 : Formula<I0, 1, 16> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::i0(x); }
};

struct Sinc : Formula<Sinc, 1, 8> {
  static constexpr TypeRule kRule = kFloatingRule;
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::sinc(x); }
};

}  // namespace stridewise::ops
