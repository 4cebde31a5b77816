// Accumulators that only scans use.
#pragma once

#include "stridewise/ops/shifted_exponentials.h"

namespace stridewise::ops {

/// The position of the last NaN, or else of the last extreme. It counts its own elements, so
/// `merge` must take those that come next.
template <class T, bool kLargest>
struct LastPlace {
  static constexpr bool kNeedsOrder = true;

  STRIDEWISE_HOST_DEVICE void add(T x, int64_t /*position*/ = 0) {
    // Compilers would turn a conditional into a branch, and then not vectorize it.
    const int64_t kept = Place<T, kLargest>::beats(best, x) ? -1 : 0;
    position = (position & kept) | (count & ~kept);
    best = kept != 0 ? best : x;
    ++count;
  }
  STRIDEWISE_HOST_DEVICE void merge(const LastPlace& other, int64_t /*offset*/ = 0) {
    const bool wins = !Place<T, kLargest>::beats(best, other.best) & (other.count != 0);
    best = wins ? other.best : best;
    position = wins ? count + other.position : position;
    count += other.count;
  }
  STRIDEWISE_HOST_DEVICE int64_t value() const { return position; }
  void members(auto visit) { visit(best, position, count); }

  T best = weakest<T, kLargest>();
  int64_t position = 0;
  int64_t count = 0;
};

/// The sum of exponentials, as e^shift * (1 + others). The shift is one of the elements. Each
/// change of it rounds the sum, so it moves only to an element that is larger by more than 1/4.
template <class T>
struct RunningExponentials {
  static constexpr bool kIsCostly = true;

  STRIDEWISE_HOST_DEVICE void add(T x, int64_t /*position*/ = 0) { merge({x}); }
  STRIDEWISE_HOST_DEVICE void merge(const RunningExponentials& other, int64_t /*offset*/ = 0) {
    const bool moves = (other.shift - shift > 0.25) | std::isnan(other.shift);
    Compensated distance = {moves ? shift : other.shift};
    const double lower = 1 + (moves ? others.value() : other.others.value());
    shift = moves ? other.shift : shift;
    others = {moves ? other.others.sum : others.sum, moves ? other.others.error : others.error};
    distance.add(-shift);
    constexpr int kDegree = std::is_same_v<T, float> ? 9 : 13;
    const ExpParts factor = bounded_exp<kDegree>(distance.sum, distance.error);
    others.add(factor.scaled(lower));
    others.add(factor.scaled(lower * factor.excess));
  }
  STRIDEWISE_HOST_DEVICE double value() const {
    constexpr int kDegree = std::is_same_v<T, float> ? 11 : 21;
    return shifted_log1p<kDegree>(shift, others);
  }
  void members(auto visit) { visit(shift, others); }

  double shift = -kInfinity;
  Compensated others = {};
};

}  // namespace stridewise::ops
