// The accumulators of products. One of floats keeps its binary exponent in an integer of its own,
// so that no partial product overflows or vanishes, in whichever order the factors come.
#pragma once

#include "stridewise/ops/arithmetic.h"

namespace stridewise::ops {

/// A product of integers, which wraps.
template <class T>
struct Product {
  STRIDEWISE_HOST_DEVICE void add(T x, int64_t /*position*/ = 0) {
    product = Mul::apply(product, x);
  }
  STRIDEWISE_HOST_DEVICE void merge(const Product& other, int64_t /*offset*/ = 0) {
    add(other.product);
  }
  STRIDEWISE_HOST_DEVICE T value() const { return product; }
  void members(auto visit) { visit(product); }

  T product = 1;
};

/// The power of two that has been taken out of a product.
struct Exponent {
  /// Takes over the exponent of `x`, and returns the factor that takes it out of `x`. That leaves a
  /// finite magnitude between 2^-51 and 4, and does not change a zero, an infinity or a NaN.
  STRIDEWISE_HOST_DEVICE double take(double x) {
    const auto power =
        detail::bit_cast<double>(detail::bit_cast<uint64_t>(x) & uint64_t{2047} << 52);
    const auto taken = detail::bit_cast<uint64_t>(power < 0x1p1022 ? power : 0x1p1022);
    value += static_cast<int64_t>(taken >> 52) - 1023;
    return detail::bit_cast<double>(detail::bit_cast<uint64_t>(0x1p1023) - taken);
  }
  /// `x` times the power, in two steps, since one double cannot reach both ends of the range.
  STRIDEWISE_HOST_DEVICE double scale(double x) const {
    const int64_t all = value < -2000 ? -2000 : (value > 2000 ? 2000 : value);
    const auto half = static_cast<int64_t>(static_cast<uint64_t>(all + 2000) / 2) - 1000;
    return x * power_of_two(half) * power_of_two(all - half);
  }
  STRIDEWISE_HOST_DEVICE static double power_of_two(int64_t exponent) {
    return detail::bit_cast<double>((exponent + 1023) << 52);
  }
  void members(auto visit) { visit(value); }

  int64_t value = 0;
};

/// The `add` of a real product is `multiply` and then `normalize`. So many factors may share one
/// call of the second, since they cannot take a double out of range.
inline constexpr int kFactorsAtOnce = 4;

template <class State>
concept DefersNormalizing = requires(State state) {
  state.normalize();
};

/// Floats are multiplied in double, which is accurate enough without compensation.
template <>
struct Product<float> {
  STRIDEWISE_HOST_DEVICE void multiply(double x) { mantissa *= x; }
  STRIDEWISE_HOST_DEVICE void normalize() { mantissa *= exponent.take(mantissa); }

  STRIDEWISE_HOST_DEVICE void add(double x, int64_t /*position*/ = 0) {
    multiply(x);
    normalize();
  }
  STRIDEWISE_HOST_DEVICE void merge(const Product& other, int64_t /*offset*/ = 0) {
    add(other.mantissa);
    exponent.value += other.exponent.value;
  }
  STRIDEWISE_HOST_DEVICE double value() const { return exponent.scale(mantissa); }
  void members(auto visit) { visit(mantissa, exponent); }

  double mantissa = 1;
  Exponent exponent;
};

/// A compensated product: an FMA gives the exact rounding error of each multiplication, and those
/// errors are carried beside the mantissa.
template <>
struct Product<double> {
  STRIDEWISE_HOST_DEVICE void multiply(double x) { multiply_by(x * exponent.take(x), -0.0); }
  STRIDEWISE_HOST_DEVICE void normalize() {
    const double factor = exponent.take(mantissa);
    mantissa *= factor;
    error *= factor;
  }

  STRIDEWISE_HOST_DEVICE void add(double x, int64_t /*position*/ = 0) {
    multiply(x);
    normalize();
  }
  STRIDEWISE_HOST_DEVICE void merge(const Product& other, int64_t /*offset*/ = 0) {
    multiply_by(other.mantissa, mantissa * other.error);
    normalize();
    exponent.value += other.exponent.value;
  }
  STRIDEWISE_HOST_DEVICE double value() const {
    // The error means nothing beside a zero, whose sign it could change, or an infinity.
    const bool is_ordinary = (mantissa != 0) & (std::fabs(mantissa) < kInfinity);
    return exponent.scale(is_ordinary ? mantissa + error : mantissa);
  }
  void members(auto visit) { visit(mantissa, error, exponent); }

  STRIDEWISE_HOST_DEVICE void multiply_by(double x, double more_error) {
    const double rounded = mantissa * x;
    error = std::fma(error, x, std::fma(mantissa, x, -rounded) + more_error);
    mantissa = rounded;
  }

  double mantissa = 1;
  double error = 0;
  Exponent exponent;
};

/// Both parts share the exponent of the larger one.
template <>
struct Product<Complex<double>> {
  using Z = Complex<double>;

  STRIDEWISE_HOST_DEVICE void add(Z z, int64_t /*position*/ = 0) {
    mantissa = normalized(Mul::apply(mantissa, normalized(z)));
  }
  /// Has no branch. Neither the factor nor the product so far may be infinite.
  STRIDEWISE_HOST_DEVICE void add_ordinary(Z z) {
    mantissa = normalized(complex::plain_product(mantissa, normalized(z)));
  }
  STRIDEWISE_HOST_DEVICE bool has_huge() const {
    return (std::fabs(mantissa.re) == kInfinity) | (std::fabs(mantissa.im) == kInfinity);
  }
  STRIDEWISE_HOST_DEVICE Z ordinary_value() const { return value(); }
  STRIDEWISE_HOST_DEVICE void merge(const Product& other, int64_t /*offset*/ = 0) {
    // A product with 1 + 0i could change a zero's sign or make a NaN, but an empty one must do
    // nothing.
    const bool is_one = mantissa == Z{1, 0};
    const bool is_trivial = is_one || other.mantissa == Z{1, 0};
    is_trivial ? void(mantissa = is_one ? other.mantissa : mantissa) : add(other.mantissa);
    exponent.value += other.exponent.value;
  }
  STRIDEWISE_HOST_DEVICE Z value() const {
    return {exponent.scale(mantissa.re), exponent.scale(mantissa.im)};
  }
  void members(auto visit) { visit(mantissa, exponent); }

  STRIDEWISE_HOST_DEVICE Z normalized(Z z) {
    const double larger = std::fabs(z.re) > std::fabs(z.im) ? z.re : z.im;
    const double factor = exponent.take(larger);
    return {z.re * factor, z.im * factor};
  }

  Z mantissa = {1, 0};
  Exponent exponent;
};

}  // namespace stridewise::ops
