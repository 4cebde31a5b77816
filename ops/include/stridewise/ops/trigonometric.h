#pragma once

#include "stridewise/ops/transcendental.h"

namespace stridewise::ops {

struct Sin : Transcendental<Sin> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::sin(x); }
};

struct Cos : Transcendental<Cos> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::cos(x); }
};

struct Tan : Transcendental<Tan> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::tan(x); }
};

struct Asin : Transcendental<Asin> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::asin(x); }
};

struct Acos : Transcendental<Acos> {
  static constexpr NearZero kNearZero = NearZero::Constant;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::acos(x); }
};

struct Atan : Transcendental<Atan> {
  static constexpr NearZero kNearZero = NearZero::Identity;

  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto x) { return math::atan(x); }
};

struct Atan2 : Formula<Atan2, 2, 4> {
  STRIDEWISE_HOST_DEVICE static auto of_lanes(auto y, auto x) { return math::atan2(y, x); }
};

struct Deg2Rad : Definition<1> {
  static constexpr TypeRule kRule = kRealFloatingRule;
  static constexpr double kFactor = 0.017453292519943295769;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    return x * static_cast<T>(kFactor);
  }
};

struct Rad2Deg : Deg2Rad {
  static constexpr double kFactor = 57.295779513082320877;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
    return x * static_cast<T>(kFactor);
  }
};

struct Polar : Definition<2, 8> {
  static constexpr TypeRule kRule = {.dtypes = kFloats, .result = ResultClass::Complex};
  static constexpr bool kHasComplexFormula = true;

  template <class T>
  STRIDEWISE_HOST_DEVICE static Complex<T> apply(T abs, T angle) {
    return convert<Complex<T>>(math::from_lane(math::polar<T, math::Lane<double>>({abs}, {angle})));
  }
};

}  // namespace stridewise::ops
