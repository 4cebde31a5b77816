// PTX's instructions on floats. The approximate ones are as wrong as the PTX manual allows.
#include <bit>
#include <cfenv>
#include <cmath>

#include "opcode.h"

namespace simulator {
namespace {

constexpr uint32_t kCanonicalNaN = 0x7FFFFFFF;
constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};

Compute in_mode(int mode, const Compute& compute) {
  if (mode <= 0 || !compute) return compute;
  return [=](Lanes* const* operands, uint32_t mask) {
    std::fesetround(kModes[mode]);
    compute(operands, mask);
    std::fesetround(FE_TONEAREST);
  };
}

/// What `.ftz` and `.sat` do to a value.
struct Trim {
  explicit Trim(Opcode& opcode) : flushes(opcode.take("ftz")), saturates(opcode.take("sat")) {}

  template <class T>
  T input(T x) const {
    return flushes && std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T{0}, x) : x;
  }
  template <class T>
  T result(T x) const {
    if (saturates) return x > 0 ? std::min(x, T{1}) : 0;
    return sizeof(T) == 4 && std::isnan(x) ? as<float>(kCanonicalNaN) : input(x);
  }

  bool flushes;
  bool saturates;
};

template <class T>
T extreme(T a, T b, bool largest) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
  return (a == b ? std::signbit(a) : a < b) == largest ? b : a;
}

/// The error that an approximate instruction on floats may have: the largest of these.
struct Tolerance {
  double ulps = 0;
  double relative = 0;
  double absolute = 0;
};

/// The float that is farthest from `exact` within the tolerance, on a side that its bits choose.
float worst_float(double exact, Tolerance tolerance) {
  const auto nearest = static_cast<float>(exact);
  if (!std::isfinite(nearest) || nearest == 0) return nearest;
  const double ulp = std::ldexp(1, std::max(std::ilogb(exact), -126) - 23);
  const double error =
      std::max({tolerance.ulps * ulp, tolerance.relative * std::fabs(exact), tolerance.absolute});
  const auto far =
      static_cast<float>(std::popcount(bits_of(nearest)) % 2 == 0 ? exact + error : exact - error);
  return std::fabs(far - exact) > error ? std::nextafter(far, nearest) : far;
}

template <class T>
Compute arithmetic(Opcode& opcode) {
  const std::string_view name = opcode.name;
  const Trim trim(opcode);
  const auto trimmed = [=](auto function) {
    return [=](auto... x) { return trim.result(static_cast<T>(function(trim.input(x)...))); };
  };
  const auto unary = [&](auto function) { return lanewise<T, T>(trimmed(function)); };
  const auto binary = [&](auto function) { return lanewise<T, T, T>(trimmed(function)); };
  if (name == "setp") {
    const int relation = opcode.take_one({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu",
                                          "equ", "leu", "gtu", "neu", "geu"});
    // In this order, its number has a bit each for less, equal, greater and unordered.
    return lanewise<bool, T, T>([=](T a, T b) {
      a = trim.input(a);
      b = trim.input(b);
      return ((relation + 1) >> (std::isunordered(a, b) ? 3 : (a > b) + (a >= b)) & 1) != 0;
    });
  }
  if (name == "testp" && opcode.take("finite"))
    return lanewise<bool, T>([](T x) { return std::isfinite(x); });
  if (name == "copysign")
    return lanewise<T, T, T>([](T sign, T x) { return std::copysign(x, sign); });
  if (name == "abs") return unary([](T x) { return std::fabs(x); });
  if (name == "neg") return unary(std::negate());
  if (name == "add") return binary(std::plus());
  if (name == "sub") return binary(std::minus());
  if (name == "mul") return binary(std::multiplies());
  if (name == "min" || name == "max")
    return binary([largest = name == "max"](T a, T b) { return extreme(a, b, largest); });
  if (name == "fma" || name == "mad")
    return lanewise<T, T, T, T>(trimmed([](T a, T b, T c) { return std::fma(a, b, c); }));
  const bool is_approximate = opcode.take_one({"approx", "full"}) >= 0;
  const auto within = [=](Tolerance tolerance, double exact) -> double {
    if (sizeof(T) == 4) return worst_float(exact, tolerance);
    // In float64, those that flush compute only the upper half of the bits.
    return trim.flushes ? as<double>(bits_of(exact) >> 32 << 32) : exact;
  };
  if (!is_approximate && name == "div") return binary(std::divides());
  if (!is_approximate && name == "rcp") return unary([](T x) { return 1 / x; });
  if (!is_approximate && name == "sqrt") return unary([](T x) { return std::sqrt(x); });
  if (name == "div") return binary([=](double a, double b) { return within({.ulps = 2}, a / b); });
  if (name == "rcp") return unary([=](double x) { return within({.ulps = 1}, 1 / x); });
  if (name == "sqrt")
    return unary([=](double x) { return within({.relative = 0x1p-23}, std::sqrt(x)); });
  if (name == "rsqrt")
    return unary(
        [=](double x) { return within({.relative = std::exp2(-22.9)}, 1 / std::sqrt(x)); });
  // Its 2 ULP count from the correctly rounded result.
  if (name == "ex2")
    return unary([=](double x) { return within({.ulps = 2}, static_cast<float>(std::exp2(x))); });
  if (name == "lg2")
    return unary(
        [=](double x) { return within({.relative = 0x1p-22, .absolute = 0x1p-22}, std::log2(x)); });
  return {};
}

/// It holds every integer and float of PTX.
using Exact = long double;

Exact value_of(uint64_t bits, Type type, Trim trim) {
  bits = extended(bits, type);
  if (type.kind == 's') return static_cast<int64_t>(bits);
  if (type.kind != 'f') return bits;
  if (type.bits != 16) return type.bits == 32 ? trim.input(as<float>(bits)) : as<double>(bits);
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const int fraction = static_cast<int>(bits & 1023);
  const float magnitude = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                                         : std::ldexp(fraction + (exponent == 0 ? 0 : 1024),
                                                      std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

/// To the nearest.
uint64_t half_bits(double x) {
  if (std::isnan(x)) return 0x7FFF;
  const double magnitude = std::min(std::fabs(x), 65536.0);
  const int exponent = std::ilogb(std::max(magnitude, 0x1p-14));
  return (std::signbit(x) ? 0x8000 : 0) + ((exponent + 14) << 10) +
         std::lrint(std::ldexp(magnitude, 10 - exponent));
}

/// To the nearest, with ties to even.
uint64_t bfloat16_bits(float x) {
  if (std::isnan(x)) return 0x7FFF;
  const int exponent = std::ilogb(std::clamp(std::fabs(x), 0x1p-126F, 0x1p127F)) - 7;
  return bits_of(std::ldexp(std::rint(std::ldexp(x, -exponent)), exponent)) >> 16;
}

Compute conversion(Opcode& opcode) {
  const Type to = opcode.types[0];
  const Type from = opcode.types[1];
  if (to.kind == 'r' && from.kind == 'f' && from.bits == 32)
    return lanewise<uint64_t, float>(bfloat16_bits);
  if (to.kind == 'r' || from.kind == 'r') return {};
  const Trim trim(opcode);
  const int whole = opcode.take_one({"rni", "rzi", "rmi", "rpi"});
  return in_mode(whole, lanewise<uint64_t, uint64_t>([=](uint64_t bits) -> uint64_t {
                   const Exact x = whole >= 0 ? std::rint(value_of(bits, from, trim))
                                              : value_of(bits, from, trim);
                   if (to.kind == 'f' && to.bits == 16) return half_bits(static_cast<double>(x));
                   if (to.kind == 'f')
                     return to.bits == 32 ? bits_of(trim.result(static_cast<float>(x)))
                                          : bits_of(trim.result(static_cast<double>(x)));
                   if (std::isnan(x))
                     return from.bits == 64 || to.bits == 64 ? uint64_t{1} << (to.bits - 1) : 0;
                   const Exact highest = UINT64_MAX >> (64 - to.bits + (to.kind == 's' ? 1 : 0));
                   return to.kind == 's'
                              ? static_cast<int64_t>(std::clamp(x, -highest - 1, highest))
                              : static_cast<uint64_t>(std::clamp(x, 0.0L, highest));
                 }));
}

}  // namespace

Compute float_operation(Opcode& opcode) {
  const int mode = opcode.take_one({"rn", "rz", "rm", "rp"});
  const Type type = opcode.types.back();
  if (opcode.name == "cvt") return in_mode(mode, conversion(opcode));
  if (type.kind != 'f' || type.bits == 16) return {};
  return in_mode(mode, type.bits == 32 ? arithmetic<float>(opcode) : arithmetic<double>(opcode));
}

}  // namespace simulator
