#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

void check_cast(const Tensor& input, DType to) {
  std::vector<Number> expected(input.numel());
  for (int64_t i = 0; i < input.numel(); ++i) expected[i] = cast(read(input, i), input.dtype(), to);
  for_each_target([&] {
    const Tensor result = astype(input, to);
    for (int64_t i = 0; i < input.numel(); ++i) {
      ASSERT_TRUE(identical(read(result, i), expected[i]))
          << input.dtype() << " " << describe(read(input, i)) << " became " << to << " "
          << describe(read(result, i));
    }
  });
}

/// Values of `from` on and beside the points where `to` rounds or saturates.
std::vector<Number> hard_values(Random& random, DType from, DType to) {
  std::vector<Number> targets = edge_values(to_real(to));
  for (int i = 0; i < 300; ++i) targets.push_back(random.value(to_real(to)));
  std::vector<Number> values;
  for (const Number target : targets) {
    const Real step = kInexact.contains(to) ? FloatFormat(to).ulp(target.real()) / 2 : 1;
    for (const Real point : {target.real() - step, target.real(), target.real() + step}) {
      const Real nudge = kInexact.contains(from) ? FloatFormat(from).ulp(point) : 1;
      for (const Real value : {point - nudge, point, point + nudge})
        values.push_back(cast(value, Float64, from));
    }
  }
  return values;
}

TEST(Cast, AllPairsRoundOnceSaturateOrWrap) {
  Random random(7);
  for (const DType from : kAllDTypes) {
    for (const DType to : kAllDTypes) {
      std::vector<Number> values = hard_values(random, from, to);
      for (const Number edge : edge_values(from)) values.push_back(edge);
      const Tensor input = random.tensor({std::ssize(values) + 1001}, from);
      for (size_t i = 0; i < values.size(); ++i) write(input, static_cast<int64_t>(i), values[i]);
      check_cast(input, to);
    }
  }
}

TEST(Cast, EveryHalfValueAndEveryPointBetween) {
  const Tensor bits = arange(65536, UInt16);
  for (const DType half : kHalves) {
    const Tensor all = from_blob(bits.data_ptr(), {65536}, half);
    for (const DType to : {Float32, Float64, Float16, BFloat16, Int32, UInt8, Bool})
      check_cast(all, to);
    for (const DType from : {Float32, Float64}) {
      const Tensor near = empty({65536, 3}, from);
      for (int64_t i = 0; i < near.numel(); ++i) {
        const Real value = read(all, i / 3).real();
        const Real tie = value + FloatFormat(half).ulp(value) / 2;
        write(near, i,
              FloatFormat(from).round(tie +
                                      static_cast<Real>(i % 3 - 1) * FloatFormat(from).ulp(tie)));
      }
      check_cast(near, half);
    }
  }
}

TEST(Cast, AnyNonzeroBoolByteIsTrue) {
  const Tensor bytes = copy(tensor({0, 1, 2, 255, 128}, UInt8).expand({41, 5}));
  const Tensor odd = from_blob(bytes.data_ptr(), {41, 5}, Bool);
  const Tensor plain = bytes != 0;
  for_each_target([&] {
    for (const DType to : kAllDTypes) {
      EXPECT_EQ(bytes_of(astype(odd, to)), bytes_of(astype(plain, to))) << to;
      EXPECT_EQ(bytes_of(where(odd, ones({5}, to), false)), bytes_of(astype(plain, to))) << to;
    }
    EXPECT_EQ(bytes_of(odd == plain), bytes_of(ones({41, 5}, Bool)));
    EXPECT_EQ(bytes_of(odd * odd), bytes_of(plain));
  });
}

}  // namespace
}  // namespace stridewise::test
