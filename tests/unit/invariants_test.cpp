// Kernels take a shortcut where their second input is the same throughout.
#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

/// Every edge value and some random ones. Their count is no multiple of a vector's length.
Tensor many_values(DType dtype, Random& random) {
  const Tensor values = random.tensor({1061}, dtype);
  int64_t next = 0;
  for (const Number edge : edge_values(dtype)) write(values, next++, edge);
  return values;
}

Integer integer_at(const Tensor& tensor, int64_t index) {
  return static_cast<Integer>(read(tensor, index).real());
}

Tensor filled_like(const Tensor& like, Integer value) {
  const Tensor filled = empty(like.shape(), like.dtype());
  for (int64_t i = 0; i < like.numel(); ++i) write(filled, i, static_cast<Real>(value));
  return filled;
}

constexpr std::array kIntegerDTypes = {Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64};

TEST(Invariants, DivideIntegersExactly) {
  for_each_target([] {
    Random random(1);
    for (const DType dtype : kIntegerDTypes) {
      const Tensor x = many_values(dtype, random);
      const Integer most = max_of(dtype);
      for (const Integer divisor :
           std::initializer_list<Integer>{1, 2, 3, 7, 64, 100, most / 3, most / 2, most / 2 + 1,
                                          most / 2 + 2, most - 1, most}) {
        const Tensor y = filled_like(x, divisor);
        const Tensor floors = copy(x);
        floor_divide(floors, y, {.out = floors});
        const Tensor truncations = div(x, y, {.rounding_mode = "trunc"});
        const Tensor remainders = remainder(x, y);
        const Tensor rests = fmod(x, y);
        for (int64_t i = 0; i < x.numel(); ++i) {
          const Integer dividend = integer_at(x, i);
          const Integer floor = dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
          ASSERT_TRUE(integer_at(floors, i) == floor &&
                      integer_at(truncations, i) == dividend / divisor &&
                      integer_at(remainders, i) == dividend - floor * divisor &&
                      integer_at(rests, i) == dividend % divisor)
              << dtype << ' ' << describe(read(x, i)) << " by " << describe(read(y, i));
        }
      }
    }
  });
}

TEST(Invariants, RaiseAndShiftIntegersWithWrapping) {
  for_each_target([] {
    Random random(2);
    for (const DType dtype : kIntegerDTypes) {
      const Tensor x = many_values(dtype, random);
      for (const int count : {0, 1, 2, 3, 6, 7, 13}) {
        const Tensor powers = copy(x);
        pow(powers, count, {.out = powers});
        const Tensor left = bitwise_left_shift(x, count);
        const Tensor right = bitwise_right_shift(x, count);
        for (int64_t i = 0; i < x.numel(); ++i) {
          uint64_t power = 1;
          for (int step = 0; step < count; ++step) power *= static_cast<uint64_t>(integer_at(x, i));
          ASSERT_TRUE(integer_at(powers, i) == wrap(power, dtype) &&
                      integer_at(left, i) == wrap(integer_at(x, i) << count, dtype) &&
                      integer_at(right, i) == integer_at(x, i) >> count)
              << dtype << ' ' << describe(read(x, i)) << " and " << count;
        }
      }
    }
  });
}

TEST(Invariants, GiveCommonPowersTheBitsOfMixedOnesWithinAnUlp) {
  for_each_target([] {
    Random random(3);
    for (const DType dtype : {Float16, BFloat16, Float32, Float64}) {
      const FloatFormat format(dtype);
      const Tensor x = many_values(dtype, random);
      for (const double exponent : {0.0, 1.0, 2.0, 3.0, -1.0, -2.0, 0.5, -0.5}) {
        const Tensor powers = pow(x, exponent);
        // Each row has the exponent beside another one.
        const Tensor mixed = pow(x.unsqueeze(1), tensor({exponent, 1.7}, dtype)).select(1, 0);
        ASSERT_EQ(bytes_of(powers), bytes_of(mixed)) << dtype << " to " << exponent;
        for (int64_t i = 0; i < x.numel(); ++i) {
          const Real expected = std::pow(read(x, i).real(), Real{exponent});
          const Real actual = read(powers, i).real();
          ASSERT_TRUE(identical(actual, format.round(expected)) ||
                      (actual != format.round(expected) &&
                       std::abs(actual - expected) < format.ulp(expected)))
              << dtype << ' ' << describe(read(x, i)) << " to " << exponent << " is "
              << describe(actual);
        }
      }
    }
  });
}

TEST(Invariants, GiveCommonComplexPowersTheBitsOfMixedOnesWithinThreeUlp) {
  for_each_target([] {
    Random random(4);
    for (const DType dtype : {Complex64, Complex128}) {
      const FloatFormat format(to_real(dtype));
      const Tensor z = many_values(dtype, random);
      // Near these angles, a part of the square or of the cube cancels.
      for (int64_t i = 700; i < z.numel(); ++i) {
        const Real angle = static_cast<Real>(i) * std::numbers::pi / 12 + random.uniform(0, 1e-7);
        write(z, i, std::polar(random.uniform(0.5, 2), angle));
      }
      for (const double exponent : {0.0, 1.0, 2.0, 3.0, -1.0, -2.0, 0.5, -0.5}) {
        const Tensor powers = pow(z, exponent);
        const Tensor mixed = pow(z.unsqueeze(1), tensor({exponent, 1.7}, dtype)).select(1, 0);
        ASSERT_EQ(bytes_of(powers), bytes_of(mixed)) << dtype << " to " << exponent;
        for (int64_t i = 700; i < z.numel(); ++i) {
          Number expected = std::abs(exponent) < 1 ? std::sqrt(read(z, i)) : read(z, i);
          for (int more = 1; more < std::abs(exponent); ++more) expected *= read(z, i);
          if (exponent == 0) expected = 1;
          if (exponent < 0) expected = Real{1} / expected;
          const Number error = read(powers, i) - expected;
          ASSERT_LT(std::abs(error), 3 * format.ulp(std::abs(expected)))
              << dtype << ' ' << describe(read(z, i)) << " to " << exponent;
          // A square keeps its small real part. The reference for that has no cancellation.
          const Real x = read(z, i).real();
          const Real y = read(z, i).imag();
          const Real part = (x - y) * (x + y);
          ASSERT_TRUE(exponent != 2 ||
                      std::abs(read(powers, i).real() - part) < 3 * format.ulp(part))
              << dtype << ' ' << describe(read(z, i)) << " to " << exponent;
        }
      }
    }
  });
}

}  // namespace
}  // namespace stridewise::test
