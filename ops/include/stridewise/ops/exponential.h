#pragma once

#include "stridewise/ops/transcendental.h"

namespace stridewise::ops {

struct Exp : Transcendental<Exp> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::exp(x); }
};

struct Exp2 : Transcendental<Exp2> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::exp2(x); }
};

struct Expm1 : Transcendental<Expm1> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::expm1(x); }
};

struct Log : Transcendental<Log> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::log(x); }
};

struct Log2 : Transcendental<Log2> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::log2(x); }
};

struct Log10 : Transcendental<Log10> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::log10(x); }
};

struct Log1p : Transcendental<Log1p> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::log1p(x); }
};

struct LogAddExp : Formula<LogAddExp, 2, 8> {
  static constexpr TypeRule kRule = {.dtypes = kInexact,
                                     .standard = kFloats,
                                     .not_in_numpy = kComplexes,
                                     .integers = IntegerInputs::ToFloat};

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto a, auto b) { return math::logaddexp(a, b); }
};

struct Xlogy : Formula<Xlogy, 2, 4> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x, auto y) { return math::xlogy(x, y); }
};

struct Xlog1py : Formula<Xlog1py, 2, 8> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x, auto y) { return math::xlog1py(x, y); }
};

struct LogAddExp2 : Formula<LogAddExp2, 2, 16> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto a, auto b) { return math::logaddexp2(a, b); }
};

struct Entr : Formula<Entr, 1, 8> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::entr(x); }
};

struct Ldexp : Formula<Ldexp, 2, 8> {
  static constexpr TypeRule kRule = {.dtypes = kInexact, .integers = IntegerInputs::ToFloat};

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x, auto y) { return math::ldexp(x, y); }
};

/// `ldexp` of a float by an integer.
struct LdexpWhole : Formula<LdexpWhole, 2, 3> {
  static constexpr TypeRule kRule = {.dtypes = kFloats, .roles = {Role::Value, Role::Unpromoted}};

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x, auto n) { return math::ldexp_whole(x, n); }
};

}  // namespace stridewise::ops
