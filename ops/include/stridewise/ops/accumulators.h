// Accumulators: the running states of reductions, for host and device. Each starts empty and has
//
//   add(value, position)   takes one more element, at a higher position than the others;
//   merge(other, offset)   takes another's elements, whose positions it moves by `offset`;
//   members(visit)         hands over its fields, so that a back end can keep each in an array.
//
// They use selects instead of branches, so that compilers vectorize them.
#pragma once

#include "stridewise/ops/arithmetic.h"

namespace stridewise::ops {

/// A sum of bools or integers, which wraps.
template <class T>
struct Total {
  STRIDEWISE_HOST_DEVICE void add(int64_t x, int64_t /*position*/ = 0) { sum += wrapping(x); }
  STRIDEWISE_HOST_DEVICE void merge(const Total& other, int64_t /*offset*/ = 0) {
    sum += other.sum;
  }
  STRIDEWISE_HOST_DEVICE int64_t value() const { return static_cast<int64_t>(sum); }
  void members(auto visit) { visit(sum); }

  uint64_t sum = 0;
};

/// Floats are summed in double, which is accurate enough without compensation.
template <>
struct Total<float> {
  STRIDEWISE_HOST_DEVICE void add(float x, int64_t /*position*/ = 0) { sum += x; }
  STRIDEWISE_HOST_DEVICE void merge(const Total& other, int64_t /*offset*/ = 0) {
    sum += other.sum;
  }
  STRIDEWISE_HOST_DEVICE double value() const { return sum; }
  STRIDEWISE_HOST_DEVICE double mean(double count) const { return sum / count; }
  void members(auto visit) { visit(sum); }

  double sum = 0;
};

/// Compensated summation (Kahan-Babuska-Neumaier). Knuth's 2Sum recovers the exact rounding error
/// of each addition without a branch, and those errors are summed separately and added at the end.
/// The result is about as accurate as summing in twice the precision and rounding once.
struct Compensated {
  STRIDEWISE_HOST_DEVICE void add(double x) {
    const double rounded = sum + x;
    const double taken = rounded - sum;
    error += (sum - (rounded - taken)) + (x - taken);
    sum = rounded;
  }
  STRIDEWISE_HOST_DEVICE void merge(const Compensated& other) {
    add(other.sum);
    error += other.error;
  }
  STRIDEWISE_HOST_DEVICE double value() const { return sum + error; }
  void members(auto visit) { visit(sum, error); }

  double sum = 0;
  double error = 0;
};

/// A compensated sum of doubles. Huge terms have a sum of their own, scaled by 2^-64, so that
/// nothing overflows on the way to a result that is in range. The others are scaled by 2^64, since
/// the rounding errors of tiny terms would be subnormal, which makes many CPUs 20 times slower.
template <>
struct Total<double> {
  static constexpr double kHuge = 0x1p890;

  STRIDEWISE_HOST_DEVICE void add(double x, int64_t /*position*/ = 0) {
    const bool is_huge = std::fabs(x) >= kHuge;
    const double scaled = x * (is_huge ? 0x1p-64 : 0x1p64);
    ordinary.add(is_huge ? 0 : scaled);
    huge.add(is_huge ? scaled : 0);
  }
  /// Does half the work of `add`, for a term that is known not to be huge.
  STRIDEWISE_HOST_DEVICE void add_ordinary(double x) { ordinary.add(x * 0x1p64); }
  STRIDEWISE_HOST_DEVICE void merge(const Total& other, int64_t /*offset*/ = 0) {
    ordinary.merge(other.ordinary);
    huge.merge(other.huge);
  }
  STRIDEWISE_HOST_DEVICE double value() const { return mean(1); }
  STRIDEWISE_HOST_DEVICE bool has_huge() const { return huge.value() != 0; }
  /// The value, unless it `has_huge`.
  STRIDEWISE_HOST_DEVICE double ordinary_value() const { return ordinary.value() * 0x1p-64; }
  STRIDEWISE_HOST_DEVICE double mean(double count) const {
    Compensated all = huge;
    const double factor = has_huge() ? 0x1p-128 : 0;
    all.merge({ordinary.sum * factor, ordinary.error * factor});
    // The rounding error of an infinite sum is NaN.
    const double scaled = std::fabs(all.sum) < kInfinity ? all.value() : all.sum;
    return (has_huge() ? scaled : ordinary.value()) / count * (has_huge() ? 0x1p64 : 0x1p-64);
  }
  void members(auto visit) { visit(ordinary, huge); }

  Compensated ordinary;
  Compensated huge;
};

/// Whether an accumulator can add terms more quickly if none is huge.
template <class State, class T>
concept HasOrdinaryTerms = requires(State state, T x) {
  state.add_ordinary(x);
};

/// Whether so much work goes into an accumulator's `add` that unrolling it only takes registers.
template <class State>
concept IsCostly = State::kIsCostly;

/// Whether an accumulator must meet its elements, and merge its parts, in their order.
template <class State>
concept NeedsOrder = State::kNeedsOrder;

/// An accumulator for each part of complex elements.
template <class Part>
struct Parts {
  STRIDEWISE_HOST_DEVICE void add(auto z, int64_t /*position*/ = 0) {
    re.add(z.re);
    im.add(z.im);
  }
  STRIDEWISE_HOST_DEVICE void add_ordinary(Complex<double> z) requires
      HasOrdinaryTerms<Part, double> {
    re.add_ordinary(z.re);
    im.add_ordinary(z.im);
  }
  STRIDEWISE_HOST_DEVICE void merge(const Parts& other, int64_t /*offset*/ = 0) {
    re.merge(other.re);
    im.merge(other.im);
  }
  void members(auto visit) { visit(re, im); }

  Part re;
  Part im;
};

template <class T>
struct Total<Complex<T>> : Parts<Total<T>> {
  STRIDEWISE_HOST_DEVICE Complex<double> value() const {
    return {this->re.value(), this->im.value()};
  }
  STRIDEWISE_HOST_DEVICE bool has_huge() const {
    return this->re.has_huge() || this->im.has_huge();
  }
  STRIDEWISE_HOST_DEVICE Complex<double> ordinary_value() const {
    return {this->re.ordinary_value(), this->im.ordinary_value()};
  }
  STRIDEWISE_HOST_DEVICE Complex<double> mean(double count) const {
    return {this->re.mean(count), this->im.mean(count)};
  }
};

/// The sum of the elements that are not NaN. With kCounts it also counts them, for their mean.
template <class T, bool kCounts = true>
struct TotalOfNumbers {
  STRIDEWISE_HOST_DEVICE void add(T x, int64_t /*position*/ = 0) { total.add(take_number(x)); }
  STRIDEWISE_HOST_DEVICE void add_ordinary(T x) requires HasOrdinaryTerms<Total<T>, T> {
    total.add_ordinary(take_number(x));
  }
  /// Returns the term for the total, which is 0 for a NaN. With kCounts, it counts any other.
  STRIDEWISE_HOST_DEVICE T take_number(T x) {
    const bool is_number = x == x;  // NOLINT(misc-redundant-expression)
    if constexpr (kCounts) count += is_number ? 1 : 0;
    return is_number ? x : T{};
  }
  STRIDEWISE_HOST_DEVICE void merge(const TotalOfNumbers& other, int64_t /*offset*/ = 0) {
    total.merge(other.total);
    if constexpr (kCounts) count += other.count;
  }
  STRIDEWISE_HOST_DEVICE auto value() const { return total.value(); }
  void members(auto visit) {
    if constexpr (kCounts) {
      visit(total, count);
    } else {
      visit(total);
    }
  }

  Total<T> total;
  /// It stays 0 without kCounts.
  double count = 0;
};

/// The identity element of max (if kLargest) or min: the type's lowest or highest value.
template <class T, bool kLargest>
STRIDEWISE_HOST_DEVICE constexpr T weakest() {
  return convert<T>(kLargest ? -kInfinity : kInfinity);
}

/// The largest or the smallest element. Floats are compared as integer keys with the same order,
/// which puts -0 below +0. NaN gets the key that beats all others, so it propagates.
template <class T, bool kLargest>
struct Extreme {
  static constexpr bool kIsExact = true;
  using Key =
      ElementOf<FloatElement<T> || sizeof(T) == 1 ? integer_dtype(sizeof(T), std::is_signed_v<T>)
                                                  : dtype_of<T>>;

  /// Flips the magnitude bits of a negative float, so that signed integer order matches float
  /// order. It is its own inverse.
  STRIDEWISE_HOST_DEVICE static Key reflect(Key bits) {
    return bits ^ ((bits >> (8 * sizeof(Key) - 1)) & weakest<Key, false>());
  }
  STRIDEWISE_HOST_DEVICE void take(Key key) {
    best = (kLargest ? key > best : key < best) ? key : best;
  }
  STRIDEWISE_HOST_DEVICE void add(T x, int64_t /*position*/ = 0) {
    if constexpr (FloatElement<T>) {
      take(std::isnan(x) ? weakest<Key, !kLargest>() : reflect(detail::bit_cast<Key>(x)));
    } else {
      take(x);
    }
  }
  STRIDEWISE_HOST_DEVICE void merge(const Extreme& other, int64_t /*offset*/ = 0) {
    take(other.best);
  }
  STRIDEWISE_HOST_DEVICE T value() const {
    if constexpr (FloatElement<T>) {
      return best == weakest<Key, !kLargest>() ? static_cast<T>(kNaN)
                                               : detail::bit_cast<T>(reflect(best));
    } else {
      return static_cast<T>(best);
    }
  }
  void members(auto visit) { visit(best); }

  Key best = weakest<Key, kLargest>();
};

/// The state of `argmax` and `argmin`: the position of the first NaN, or else of the first extreme.
template <class T, bool kLargest>
struct Place {
  static constexpr bool kIsExact = true;
  STRIDEWISE_HOST_DEVICE static bool beats(T a, T b) {
    return !(kLargest ? a <= b : a >= b) & (b == b);  // NOLINT(misc-redundant-expression)
  }
  STRIDEWISE_HOST_DEVICE void take_if(bool wins, T x, int64_t at) {
    best = wins ? x : best;
    position = wins ? at : position;
  }
  STRIDEWISE_HOST_DEVICE void add(T x, int64_t at) { take_if(beats(x, best), x, at); }
  STRIDEWISE_HOST_DEVICE void merge(const Place& other, int64_t offset = 0) {
    const int64_t at = other.position + offset;
    const bool is_better = beats(other.best, best);
    const bool is_worse = beats(best, other.best);
    take_if(is_better | (!is_worse & (at < position)), other.best, at);
  }
  STRIDEWISE_HOST_DEVICE int64_t value() const { return position; }
  void members(auto visit) { visit(best, position); }

  T best = weakest<T, kLargest>();
  int64_t position = 0;
};

}  // namespace stridewise::ops
