// The accumulator of the two-pass variance algorithm. The first pass, `Survey`, finds the mean.
// `after` starts the second pass from it, which sums the squared deviations. `emptied` returns an
// empty accumulator with the same mean.
#pragma once

#include "stridewise/ops/accumulators.h"

namespace stridewise::ops {

/// The power of two that brings a magnitude near 1.
STRIDEWISE_HOST_DEVICE inline double scale_for(double largest) {
  const auto exponent = detail::bit_cast<int64_t>(largest) >> 52;
  return detail::bit_cast<double>((exponent < 2046 ? 2046 - exponent : 1) << 52);
}

template <class T>
struct Deviations;

template <>
struct Deviations<float> {
  using Survey = Total<float>;

  STRIDEWISE_HOST_DEVICE static Deviations after(const Survey& survey, double count) {
    return {survey.mean(count)};
  }
  STRIDEWISE_HOST_DEVICE Deviations emptied() const { return {center}; }
  STRIDEWISE_HOST_DEVICE void add(float x, int64_t /*position*/ = 0) {
    squares += (x - center) * (x - center);
  }
  STRIDEWISE_HOST_DEVICE void merge(const Deviations& other, int64_t /*offset*/ = 0) {
    squares += other.squares;
  }
  STRIDEWISE_HOST_DEVICE double variance(double /*count*/, double divisor) const {
    return squares / divisor;
  }
  STRIDEWISE_HOST_DEVICE double deviation(double count, double divisor) const {
    return std::sqrt(variance(count, divisor));
  }
  void members(auto visit) { visit(center, squares); }

  double center = 0;
  double squares = 0;
};

/// The corrected two-pass algorithm: the plain sum of the deviations compensates for the rounding
/// error of the mean. Elements are scaled by a power of two that brings the largest near 1, so that
/// the squares neither overflow nor all underflow.
template <>
struct Deviations<double> {
  struct Survey {
    STRIDEWISE_HOST_DEVICE void add(double x, int64_t /*position*/ = 0) {
      total.add(x);
      largest = std::fabs(x) > largest ? std::fabs(x) : largest;
    }
    STRIDEWISE_HOST_DEVICE void add_ordinary(double x) {
      total.add_ordinary(x);
      largest = std::fabs(x) > largest ? std::fabs(x) : largest;
    }
    STRIDEWISE_HOST_DEVICE void merge(const Survey& other, int64_t /*offset*/ = 0) {
      total.merge(other.total);
      largest = other.largest > largest ? other.largest : largest;
    }
    void members(auto visit) { visit(total, largest); }

    Total<double> total;
    double largest = 0;
  };

  STRIDEWISE_HOST_DEVICE static Deviations after(const Survey& survey, double count) {
    const double scale = scale_for(survey.largest);
    return {survey.total.mean(count) * scale, scale};
  }
  STRIDEWISE_HOST_DEVICE Deviations emptied() const { return {center, scale}; }
  STRIDEWISE_HOST_DEVICE void add(double x, int64_t /*position*/ = 0) {
    const double distance = x * scale - center;
    distances += distance;
    squares.add(distance * distance);
  }
  STRIDEWISE_HOST_DEVICE void merge(const Deviations& other, int64_t /*offset*/ = 0) {
    distances += other.distances;
    squares.merge(other.squares);
  }
  STRIDEWISE_HOST_DEVICE double scaled_variance(double count, double divisor) const {
    const double sum = squares.value() - distances * distances / count;
    return (sum < 0 ? 0 : sum) / divisor;
  }
  STRIDEWISE_HOST_DEVICE double variance(double count, double divisor) const {
    return scaled_variance(count, divisor) / scale / scale;
  }
  STRIDEWISE_HOST_DEVICE double deviation(double count, double divisor) const {
    return std::sqrt(scaled_variance(count, divisor)) / scale;
  }
  void members(auto visit) { visit(center, scale, distances, squares); }

  double center = 0;
  double scale = 1;
  double distances = 0;
  Compensated squares = {};
};

template <class T>
struct Deviations<Complex<T>> : Parts<Deviations<T>> {
  using Part = Deviations<T>;
  using Survey = Parts<typename Part::Survey>;
  using Parts<Part>::re;
  using Parts<Part>::im;

  STRIDEWISE_HOST_DEVICE static Deviations after(const Survey& survey, double count) {
    return {{Part::after(survey.re, count), Part::after(survey.im, count)}};
  }
  STRIDEWISE_HOST_DEVICE Deviations emptied() const { return {{re.emptied(), im.emptied()}}; }
  STRIDEWISE_HOST_DEVICE double variance(double count, double divisor) const {
    return re.variance(count, divisor) + im.variance(count, divisor);
  }
  STRIDEWISE_HOST_DEVICE double deviation(double count, double divisor) const {
    const double a = re.deviation(count, divisor);
    const double b = im.deviation(count, divisor);
    return std::isnan(a + b) ? a + b : math::hypot(math::to_lane(a), math::to_lane(b)).raw;
  }
};

template <class State>
concept HasSurvey = requires(State state) {
  state.emptied();
};

/// An empty accumulator that can be merged into `state`.
template <class State>
STRIDEWISE_HOST_DEVICE State empty_like(const State& state) {
  if constexpr (HasSurvey<State>) {
    return state.emptied();
  } else {
    return {};
  }
}

}  // namespace stridewise::ops
