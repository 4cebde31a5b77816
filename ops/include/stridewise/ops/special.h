#pragma once

#include "stridewise/ops/definition.h"

namespace stridewise::ops {

struct Erf : Definition<1, 4> {
  static constexpr TypeRule kRule = kRealFloatingRule;

  STRIDEWISE_HOST_DEVICE static auto apply(auto x) { return std::erf(x); }
};

struct Erfc : Definition<1, 16> {
  static constexpr TypeRule kRule = kRealFloatingRule;

  STRIDEWISE_HOST_DEVICE static auto apply(auto x) { return std::erfc(x); }
};

struct Lgamma : Definition<1, 64> {
  static constexpr TypeRule kRule = kRealFloatingRule;

  template <class T>
  STRIDEWISE_HOST_DEVICE static T apply(T x) {
#ifdef __CUDA_ARCH__
    return std::lgamma(x);
#else
    int sign = 0;  // std::lgamma would write it to a global, from every thread.
    return static_cast<T>(::lgamma_r(x, &sign));
#endif
  }
};

}  // namespace stridewise::ops
