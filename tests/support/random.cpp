#include "support/random.h"

#include <cmath>
#include <numeric>

namespace stridewise::test {
namespace {

std::vector<Real> edge_reals(DType dtype, bool all) {
  const FloatFormat format(dtype);
  const Real epsilon = format.ulp(1);
  std::vector<Real> magnitudes = {0, format.ulp(0), 0.5, 1, 3, format.max, INFINITY};
  if (all) {
    const Real normal = std::ldexp(Real{1}, format.min_exponent);
    magnitudes.insert(magnitudes.end(),
                      {normal - format.ulp(0), normal, epsilon, 0.5L - epsilon / 4, 1 - epsilon / 2,
                       1 + epsilon, 1.5, 2, 2.5, format.round(0.1L), format.round(std::numbers::pi),
                       1 / epsilon - 0.5L, 1 / epsilon + 1, 2 / epsilon,
                       format.round(std::sqrt(format.max)), format.round(std::log(format.max))});
  }
  std::vector<Real> values = {NAN};
  for (const Real magnitude : magnitudes) values.insert(values.end(), {magnitude, -magnitude});
  return values;
}

}  // namespace

std::vector<Number> edge_values(DType dtype) {
  std::vector<Number> values;
  if (kIntegral.contains(dtype)) {
    const Integer bits = Integer{8} * itemsize(dtype);
    for (const Integer value : std::initializer_list<Integer>{
             0, 1, 2, 3, 7, -1, -2, -7, bits - 1, bits, min_of(dtype), min_of(dtype) + 1,
             max_of(dtype) / 2, max_of(dtype) / 2 + 1, max_of(dtype) - 1, max_of(dtype)}) {
      values.emplace_back(static_cast<Real>(wrap(value, dtype)));
    }
    return values;
  }
  const bool is_real = kFloats.contains(dtype);
  for (const Real re : edge_reals(dtype, is_real)) {
    for (const Real im : is_real ? std::vector<Real>{0} : edge_reals(dtype, false))
      values.emplace_back(re, im);
  }
  return values;
}

int64_t Random::integer(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
}

Real Random::uniform(Real low, Real high) { return low + (high - low) * 0x1p-64L * engine_(); }

DType Random::dtype(DTypeSet among) {
  while (true) {
    const auto dtype = static_cast<DType>(integer(0, kDTypeCount - 1));
    if (among.contains(dtype)) return dtype;
  }
}

Real Random::real(DType dtype) {
  const FloatFormat format(dtype);
  const int64_t kind = integer(0, 7);
  if (kind == 0) return static_cast<Real>(integer(-20, 20)) / 2;
  const int64_t exponent =
      kind < 3 ? integer(format.min_exponent - format.digits, format.max_exponent) : integer(-6, 6);
  return std::min(format.round(std::ldexp(uniform(1, 2), static_cast<int>(exponent))), format.max) *
         (chance(0.5) ? 1 : -1);
}

Number Random::value(DType dtype) {
  if (dtype == DType::Bool) return static_cast<Real>(integer(0, 1));
  if (kIntegers.contains(dtype)) {
    const Integer bits =
        chance(0.3) ? integer(-10, 10) : static_cast<int64_t>(engine_()) >> integer(0, 56);
    return static_cast<Real>(wrap(bits, dtype));
  }
  const Real re = real(dtype);
  return {re, kComplexes.contains(dtype) ? real(dtype) : 0};
}

Tensor Random::tensor(const Shape& shape, DType dtype) {
  Tensor result{TensorSpec(dtype, shape)};
  for (int64_t i = 0; i < result.numel(); ++i) write(result, i, value(dtype));
  return result;
}

Shape Random::shape(int64_t most_elements) {
  Shape shape;
  for (int64_t rank = integer(0, 5); rank > 0; --rank) {
    const int64_t longest = chance(0.5) ? 4 : (chance(0.7) ? 70 : 1500);
    const int64_t size = chance(0.02) ? 0 : integer(1, std::min(longest, most_elements));
    shape.insert(integer(0, std::ssize(shape)), size);
    most_elements /= std::max<int64_t>(size, 1);
  }
  return shape;
}

Shape Random::broadcastable(const Shape& shape) {
  if (chance(0.5)) return shape;
  Shape smaller(shape.begin() + (chance(0.5) ? integer(0, std::ssize(shape)) : 0), shape.end());
  for (int64_t& size : smaller) size = chance(0.3) ? 1 : size;
  return smaller;
}

Strides Random::strides(const Shape& shape) {
  Dims order = shape;
  std::iota(order.begin(), order.end(), 0);
  std::reverse(order.begin(), order.end());
  if (chance(0.5)) std::shuffle(order.begin(), order.end(), engine_);
  Strides strides = shape;
  int64_t stride = 1;
  for (const int64_t dim : order) {
    if (chance(0.12)) stride = chance(0.5) ? stride * integer(2, 5) : stride + integer(1, 3);
    strides[dim] = chance(0.12) ? -stride : stride;
    if (shape[dim] == 1 && chance(0.3)) strides[dim] = integer(-9, 9);
    stride *= std::max<int64_t>(shape[dim], 1);
  }
  return strides;
}

}  // namespace stridewise::test
