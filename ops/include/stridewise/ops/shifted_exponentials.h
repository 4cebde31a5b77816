// The accumulator of logsumexp. A first pass finds the largest element, and the second adds up
// exp(x - largest), which cannot overflow.
#pragma once

#include "stridewise/ops/accumulators.h"

namespace stridewise::ops {

template <int kCount>
inline constexpr double kFactorial = kCount* kFactorial<kCount - 1>;
template <>
inline constexpr double kFactorial<0> = 1;

/// 1/k! + z/(k+2)! + z^2/(k+4)! + ..., up to `kDegree`: every second term of exp's Taylor series.
template <int kFrom, int kDegree>
STRIDEWISE_HOST_DEVICE inline double taylor_terms(double z) {
  constexpr double kTerm = 1 / kFactorial<kFrom>;
  if constexpr (kFrom + 2 > kDegree) {
    return kTerm;
  } else {
    return kTerm + z * taylor_terms<kFrom + 2, kDegree>(z);
  }
}

/// `condition ? 0 : x`. Compilers turn that form into a branch around the work for x, which then
/// keeps them from vectorizing the loop.
STRIDEWISE_HOST_DEVICE inline double zero_if(bool condition, double x) {
  return detail::bit_cast<double>(detail::bit_cast<uint64_t>(x) & (condition ? 0 : ~uint64_t{0}));
}

/// ln(2) in two parts, of which the first is short enough for exact products.
inline constexpr double kLn2High = 0x1.62e42ffp-1;
inline constexpr double kLn2Low = -0x1.718432a1b0e26p-35;

/// The number (1 + excess) * power * 2^-64. The true power of two may be subnormal.
struct ExpParts {
  STRIDEWISE_HOST_DEVICE double scaled(double x) const { return x * power * 0x1p-64; }
  STRIDEWISE_HOST_DEVICE double value() const { return scaled(1 + excess); }

  double excess;
  double power;
};

/// exp(x + error), for x <= 1 and a tiny `error`. Unlike std::exp it has no branch, so compilers
/// vectorize it once it is inlined. It writes x as k ln(2) + r, and scales a Taylor polynomial of r
/// by 2^k.
template <int kDegree>
[[gnu::always_inline]] STRIDEWISE_HOST_DEVICE inline ExpParts bounded_exp(double x, double error) {
  // Adding this rounds to an integer, and leaves that integer in the low bits.
  constexpr double kRounder = 0x1.8p52;
  const bool vanishes = !(x > -746);
  x = zero_if(vanishes, x);
  const double rounded = x * (1 / (kLn2High + kLn2Low)) + kRounder;
  const double k = rounded - kRounder;
  const double r = (x - k * kLn2High) - (k * kLn2Low - zero_if(vanishes, error));
  const auto power = detail::bit_cast<double>((detail::bit_cast<uint64_t>(rounded) + 1087) << 52);
  const double z = r * r;
  return {r + z * (taylor_terms<2, kDegree>(z) + r * taylor_terms<3, kDegree>(z)),
          zero_if(vanishes, power)};
}

/// 1/k + z/(k+2) + z^2/(k+4) + ..., up to the term of 1/`kLast`: the tail of atanh's series.
template <int kFrom, int kLast>
STRIDEWISE_HOST_DEVICE double atanh_tail(double z) {
  if constexpr (kFrom == kLast) {
    return 1.0 / kFrom;
  } else {
    return 1.0 / kFrom + z * atanh_tail<kFrom + 2, kLast>(z);
  }
}

/// shift + log(1 + x) for a finite x >= 0. Like `bounded_exp`, it has no branch. It writes 1 + x as
/// 2^k m with m near 1, and log(m) as 2 atanh((m - 1) / (m + 1)).
template <int kDegree>
[[gnu::always_inline]] STRIDEWISE_HOST_DEVICE inline double shifted_log1p(double shift,
                                                                          const Compensated& x) {
  const uint64_t exponent = detail::bit_cast<uint64_t>((1 + x.sum) * 1.4142) >> 52;
  const auto scale = detail::bit_cast<double>((2046 - exponent) << 52);
  const double k =
      detail::bit_cast<double>(exponent | detail::bit_cast<uint64_t>(0x1p52)) - (0x1p52 + 1023);
  // This is m - 1, without the rounding of 1 + x. Twice the ratio is that less their product.
  const double excess = x.sum * scale + (scale - 1);
  const double ratio = excess / (excess + 2);
  const double tail = ratio * (2 * ratio * ratio * atanh_tail<3, kDegree>(ratio * ratio) - excess);
  // The large terms go first, since they may cancel.
  return ((shift + k * kLn2High) + excess) +
         (tail + (k * kLn2Low + x.error * scale / (1 + excess)));
}

template <class T>
struct ShiftedExponentials {
  using Survey = Extreme<T, true>;
  static constexpr bool kIsCostly = true;

  STRIDEWISE_HOST_DEVICE static ShiftedExponentials after(const Survey& survey, double count) {
    return {count == 0 ? -kInfinity : survey.value()};
  }
  STRIDEWISE_HOST_DEVICE ShiftedExponentials emptied() const { return {largest}; }
  STRIDEWISE_HOST_DEVICE void add(T x, int64_t /*position*/ = 0) {
    Compensated distance = {x};
    distance.add(-largest);
    const bool is_tie = x == largest;
    ties += zero_if(!is_tie, 1);
    if constexpr (std::is_same_v<T, float>) {
      others.sum += zero_if(is_tie, bounded_exp<9>(distance.sum, 0).value());
    } else {
      others.add(zero_if(is_tie, bounded_exp<13>(distance.sum, distance.error).value()));
    }
  }
  STRIDEWISE_HOST_DEVICE void merge(const ShiftedExponentials& other, int64_t /*offset*/ = 0) {
    ties += other.ties;
    others.merge(other.others);
  }
  STRIDEWISE_HOST_DEVICE double value() const {
    Compensated excess = {ties - 1};
    excess.merge(others);
    Compensated normalized = {excess.sum};
    normalized.add(excess.error);
    constexpr int kDegree = std::is_same_v<T, float> ? 11 : 21;
    return std::fabs(largest) < kInfinity ? shifted_log1p<kDegree>(largest, normalized) : largest;
  }
  void members(auto visit) { visit(largest, ties, others); }

  double largest = 0;
  /// The elements that equal the largest are counted apart, so that tiny terms are not lost in a
  /// sum with 1.
  double ties = 0;
  Compensated others = {};
};

}  // namespace stridewise::ops
