// Complex exponentials, logarithms and roots, in double, with C17 Annex G's special values.
#pragma once

#include "stridewise/ops/complex_arithmetic.h"

namespace stridewise::ops::complex {

inline constexpr double kLn2 = 0.693147180559945309417;

/// The exact sum of two doubles.
struct Sum {
  double high;
  double low;
};

STRIDEWISE_HOST_DEVICE inline Sum two_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

/// x^2 + y^2 + offset, accurate even where the terms cancel.
STRIDEWISE_HOST_DEVICE inline double norm_plus(Z z, double offset) {
  const double xx = z.re * z.re;
  const double yy = z.im * z.im;
  const Sum first = two_sum(offset, xx);
  const Sum second = two_sum(first.high, yy);
  const Sum errors = two_sum(std::fma(z.re, z.re, -xx), std::fma(z.im, z.im, -yy));
  return (((second.high + first.low) + errors.high) + second.low) + errors.low;
}

/// e^x * factor * 2^shift, even where e^x alone overflows.
STRIDEWISE_HOST_DEVICE inline double exp_times(double x, double factor, int shift = 0) {
  if (!(x > 709))
    return shift == 0 ? std::exp(x) * factor : std::ldexp(std::exp(x), shift) * factor;
  // This multiple of ln 2 happens to be very nearly a double.
  constexpr int kDoublings = 1799;
  constexpr double kTheirLog = 0x1.37be319ba0da4p+10;
  const Scaled scaled = split_exponent(factor);
  return std::ldexp(std::exp(x - kTheirLog) * scaled.fraction,
                    scaled.exponent + kDoublings + shift);
}

STRIDEWISE_HOST_DEVICE inline Z exp(Z z) {
  if (z.im == 0) return {std::exp(z.re), z.im};
  if (std::isinf(z.re) && !std::isfinite(z.im)) {
    return z.re < 0 ? Z{0, std::isnan(z.im) ? 0 : std::copysign(0.0, z.im)} : Z{kInfinity, kNaN};
  }
  return {exp_times(z.re, std::cos(z.im)), exp_times(z.re, std::sin(z.im))};
}

STRIDEWISE_HOST_DEVICE inline Z expm1(Z z) {
  if (z.im == 0) return {std::expm1(z.re) + 0.0, z.im};
  const Z power = exp(z);
  if (!(power.re > 0.5 && power.re < 2 && std::fabs(z.re) < 1)) return {power.re - 1, power.im};
  const double half_sine = std::sin(z.im / 2);
  return {sum_of_products(std::expm1(z.re), std::cos(z.im), -2 * half_sine, half_sine), power.im};
}

/// log |z|.
STRIDEWISE_HOST_DEVICE inline double log_magnitude(Z z) {
  const double magnitude = std::hypot(z.re, z.im);
  if (magnitude > 0.7 && magnitude < 2) return std::log1p(norm_plus(z, -1)) / 2;
  if (magnitude > 0x1p1020) return std::log(std::hypot(z.re / 4, z.im / 4)) + 2 * kLn2;
  if (magnitude < 0x1p-1000) return std::log(std::hypot(z.re * 0x1p64, z.im * 0x1p64)) - 64 * kLn2;
  return std::log(magnitude);
}

STRIDEWISE_HOST_DEVICE inline Z log(Z z) { return {log_magnitude(z), std::atan2(z.im, z.re)}; }

STRIDEWISE_HOST_DEVICE inline Z log1p(Z z) {
  if (z.im == 0 && z.re >= -1) return {std::log1p(z.re), z.im};
  const Z sum = {1 + z.re, z.im};
  const double norm = sum.re * sum.re + sum.im * sum.im;
  if (!(norm > 0.5 && norm < 4)) return log(sum);
  return {std::log1p(norm_plus(z, 2 * z.re)) / 2, std::atan2(sum.im, sum.re)};
}

STRIDEWISE_HOST_DEVICE inline Z sqrt(Z z) {
  if (std::isinf(z.im)) return {kInfinity, z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const double size = std::fmax(std::fabs(z.re), std::fabs(z.im));
  const double scale = size > 0x1p1020 ? 0.5 : (size < 0x1p-1000 ? 0x1p64 : 1);
  const double x = std::fabs(z.re) * (scale * scale);
  const double large = std::sqrt((x + std::hypot(x, z.im * (scale * scale))) / 2) / scale;
  const double small = std::fabs(z.im) / (2 * large);
  return z.re >= 0 ? Z{large, std::copysign(small, z.im)} : Z{small, std::copysign(large, z.im)};
}

}  // namespace stridewise::ops::complex
