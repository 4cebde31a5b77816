// The points at which an op is tested, and how far a result is from the reference there.
#pragma once

#include "conformance/backend.h"

namespace stridewise::test {

/// Combinations of the dtype's edge values that are in the record's domain.
std::vector<Point> edge_points(const Record& record, DType dtype);

/// Points in the domain: of every magnitude, beside usual branch points, and the record's own.
std::vector<Point> random_points(const Record& record, DType dtype, Random& random, size_t count);

/// Every value of a half dtype, for an op with one input.
std::vector<Point> all_half_points(const Record& record, DType dtype);

/// A contiguous tensor per input.
std::vector<Value> to_inputs(const Record& record, DType dtype, std::span<const Point> points);

/// The error of one real value or complex part, in ULP of `magnitude`. It is infinite for a wrong
/// NaN or infinity, and if `signed_zero`, for a zero of the wrong sign.
Real part_error(Real actual, Real exact, Real magnitude, const FloatFormat& format,
                bool signed_zero = true);

/// Whether an error keeps a bound, as Record::within means it.
inline bool keeps(Real error, double bound) {
  return bound <= 0.5 ? error <= bound : error < bound;
}

/// The largest error so far, and where it is.
struct Worst {
  void merge(const Worst& other) {
    if (other.error > error) *this = other;
  }

  Real error = 0;
  std::string where;
};

/// Runs the points on each back end.
Worst measure(const Record& record, DType dtype, std::span<const Point> points,
              std::span<const Backend> backends);

}  // namespace stridewise::test
