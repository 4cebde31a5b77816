// Seeded values and layouts.
#pragma once

#include <random>

#include "support/elements.h"

namespace stridewise::test {

/// Zeros, limits, halfway cases and the like, all exact in the dtype.
std::vector<Number> edge_values(DType dtype);

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  /// Both ends are included.
  int64_t integer(int64_t low, int64_t high);
  Real uniform(Real low, Real high);
  bool chance(double probability) { return uniform(0, 1) < probability; }
  DType dtype(DTypeSet among = kAllDTypes);

  /// A value of the dtype: of any magnitude, a moderate one, or a small whole number.
  Number value(DType dtype);
  /// A contiguous tensor of such values.
  Tensor tensor(const Shape& shape, DType dtype);

  /// Up to five dimensions, with sizes of 1, short ones, long ones, and now and then a 0.
  Shape shape(int64_t most_elements);
  /// A shape that broadcasts to this one.
  Shape broadcastable(const Shape& shape);
  /// Strides that never overlap: permuted, stepped, padded and reversed.
  Strides strides(const Shape& shape);

 private:
  Real real(DType dtype);

  std::mt19937_64 engine_;
};

}  // namespace stridewise::test
