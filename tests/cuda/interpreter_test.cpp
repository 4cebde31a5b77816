// Fused stages at the limits of the GPU's interpreter. The values are small whole numbers, so that
// sums are exact in any order and the CPU gives the same bits.
#include "cuda/on_gpu.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

Tensor small_numbers(const Shape& shape, DType dtype) {
  return astype(astype(Random(7).tensor(shape, Int8), Int32), dtype);
}

template <class Function, class... Tensors>
testing::AssertionResult matches_cpu(const Function& function, const Tensors&... inputs) {
  if (are_same(fuse(function)(inputs.to(kCuda)...), function(inputs...)))
    return testing::AssertionSuccess();
  return ((testing::AssertionFailure() << "it differs for") << ... << inputs.spec());
}

auto with_reductions_over(const Dims& dims) {
  return [=](const auto& x) {
    return x - amax(x, {.dim = dims, .keepdim = true}) + sum(x, {.dim = dims, .keepdim = true});
  };
}

TEST(Interpreter, TakesRowsOnEitherSideOfAWarpAndABlock) {
  for (const DType dtype : {BFloat16, Float32, Float64}) {
    for (const int64_t length : {2, 17, 20, 512, 516, 1283, 8192, 8194, 16383, 16384, 16388}) {
      const Tensor x = small_numbers({length < 1000 ? 19 : 2, length}, dtype);
      EXPECT_TRUE(matches_cpu(with_reductions_over({1}), x));
    }
  }
}

TEST(Interpreter, TakesRowsSideBySideAndOverSeveralLoops) {
  for (const DType dtype : {Float16, Int32}) {
    for (const int64_t length : {3, 40, 500, 1100, 4100}) {
      const Tensor x = small_numbers({length, length < 100 ? 300 : 9}, dtype);
      EXPECT_TRUE(matches_cpu(with_reductions_over({0}), x));
    }
    for (const Shape& shape : {Shape{3, 5, 7}, {6, 3, 8}, {35, 2, 4}, {2, 3, 132}}) {
      EXPECT_TRUE(matches_cpu(with_reductions_over({0, 2}), small_numbers(shape, dtype)));
    }
  }
}

TEST(Interpreter, FindsTheFirstPositionOfAnExtreme) {
  for (const DType dtype : {Float32, Int16, Float64}) {
    for (const Shape& shape : {Shape{5, 37}, {40, 64}, {3, 2000}, {700, 6}}) {
      for (const int64_t dim : {0, 1}) {
        EXPECT_TRUE(matches_cpu([=](const auto& x) { return argmax(x + x, {.dim = dim}); },
                                small_numbers(shape, dtype)));
      }
    }
  }
}

TEST(Interpreter, TakesMoreLiveValuesThanAWholeBlockHolds) {
  const auto all_live_at_once = [](const auto& x) {
    std::vector<std::decay_t<decltype(x)>> values = {x};
    for (int i = 0; i < 18; ++i) values.push_back(values.back() + 1);
    auto result = values.back();
    for (const auto& value : values) result = value - result;
    return result;
  };
  const Tensor x = small_numbers({70, 70}, Float32);
  EXPECT_TRUE(matches_cpu(all_live_at_once, x));
  // Tiles need all of a block's threads, so this stage is split.
  const auto with_transposed = [=](const auto& a) {
    return all_live_at_once(a + a.transpose(0, 1));
  };
  EXPECT_TRUE(matches_cpu(with_transposed, x));
}

TEST(Interpreter, GivesSecondResultsPerElementAndPerRow) {
  const auto exponents = [](const auto& x) {
    const auto [mantissa, exponent] = frexp(x);
    const auto [row_mantissa, row_exponent] = frexp(amax(x, {.dim = 1, .keepdim = true}));
    return mantissa * row_exponent + row_mantissa * exponent;
  };
  for (const DType dtype : {Float32, Float64})
    EXPECT_TRUE(matches_cpu(exponents, small_numbers({9, 50}, dtype)));
}

TEST(Interpreter, TakesNewScalarsAndSettingsInEachRun) {
  const auto fused = fuse([](const auto& x, const auto& factor, const auto& a, const auto& b) {
    const Traced once = call("leaky_relu", {x * factor, a})[0].traced();
    return call("leaky_relu", {once - x, b})[0].traced();
  });
  const Tensor x = small_numbers({9, 50}, Float32);
  // Numbers that are equal in the first run must not share a place.
  for (const double step : {0, 1, 2}) {
    const Tensor factor = full({}, 3 + step, {.dtype = Float32});
    const Tensor once = leaky_relu(x * factor, {.negative_slope = 3 - step});
    EXPECT_TRUE(are_same(fused(x.to(kCuda), factor, 3 - step, 3.0),
                         leaky_relu(once - x, {.negative_slope = 3})));
  }
}

TEST(Interpreter, KeepsTheSignOfANanThatItRounds) {
  for (const DType dtype : {Float16, BFloat16}) {
    const auto sign = [=](const auto& x) { return signbit(astype(astype(x, dtype), Float32)); };
    EXPECT_TRUE(matches_cpu(sign, tensor({NAN, -NAN, -1e-30F, 1e30F}, Float32)));
  }
}

}  // namespace
}  // namespace stridewise::test
