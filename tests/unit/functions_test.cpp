// The C++ side of each signature, and the rules that single ops have.
#include "support/checks.h"

namespace stridewise::test {
namespace {

using enum DType;

TEST(Functions, ClampTakesBoundsByPositionOrByName) {
  const Tensor x = tensor({1, 5, 200}, UInt8);
  EXPECT_TRUE(holds(clamp(x, 2, 100), UInt8, {2, 5, 100}));
  EXPECT_TRUE(holds(clamp(x, std::nullopt, 4.5), Float32, {1, 4.5, 4.5}));
  EXPECT_TRUE(holds(clamp(x, {.min = tensor({3, 3, 300}, Int16)}), Int16, {3, 5, 300}));
  EXPECT_TRUE(holds(clamp(x, -129, 1000), UInt8, {1, 5, 200}));
  EXPECT_TRUE(holds(clamp(tensor({INT64_MAX}), {.max = UINT64_MAX}), Int64, {INT64_MAX}));
  EXPECT_TRUE(holds(clamp(x, {.rules = Rules::NumPy}), UInt8, {1, 5, 200}));
  EXPECT_REFUSAL(clamp(x, {.min = 256}), Overflow, "min", "256", "uint8");
  EXPECT_REFUSAL(clamp(x, {.max = -1}), Overflow, "max", "-1", "uint8");
  EXPECT_REFUSAL(clamp(x), InvalidArgument, "min", "max");
  clamp_(x, 9, 3);
  EXPECT_TRUE(holds(x, UInt8, {3, 3, 3}));
}

TEST(Functions, NegativeIntegerExponents) {
  const Tensor x = tensor({1, -1, 2});
  EXPECT_TRUE(holds(pow(x, tensor(-3)), Int64, {1, -1, 0}));
  EXPECT_TRUE(holds(pow(2, x), Int64, {2, 0, 4}));
  EXPECT_TRUE(holds(pow(x, -1.0), Float32, {1, -1, 0.5}));
  EXPECT_REFUSAL(pow(x, -1), InvalidArgument, "exponent", "-1");
  EXPECT_REFUSAL(pow(x, x, {.rules = Rules::NumPy}), InvalidArgument, "exponent", "negative");
}

TEST(Functions, LogicalOpsTakeTruthBeforeAnyCast) {
  EXPECT_TRUE(holds(logical_and(tensor({1}, Int8), tensor(256)), Bool, {true}));
  EXPECT_TRUE(holds(logical_and(ones({1}, Float16), 1e-30), Bool, {true}));
  EXPECT_TRUE(holds(logical_xor(ones({1}, UInt64), zeros({1}, Int8)), Bool, {true}));
}

TEST(Functions, MaskedFillKeepsTheInputsDType) {
  const Tensor x = tensor({1, 2}, Int8);
  const Tensor mask = tensor({{true, false}, {false, true}});
  EXPECT_TRUE(holds(masked_fill(x, mask, 7.9), Int8, {{7, 2}, {1, 7}}));
  EXPECT_REFUSAL(masked_fill(x, mask, 128), Overflow, "value", "128", "int8");
  EXPECT_REFUSAL(masked_fill_(x, ones({2}, UInt8), 0), DType, "mask", "uint8", "bool");
}

TEST(Functions, FrexpHasTwoOutputs) {
  const Tensor x = tensor({8.0, -0.75}, Float16);
  const auto [mantissa, exponent] = frexp(x);
  EXPECT_TRUE(holds(mantissa, Float16, {0.5, -0.75}));
  EXPECT_TRUE(holds(exponent, Int32, {4, 0}));
  const Tensor wide = empty({2}, Int64);
  frexp(x, {.out = {x, wide}});
  EXPECT_TRUE(holds(wide, Int64, {4, 0}));
  EXPECT_REFUSAL(frexp(x, {.out = {x, x}}), Overlap, "output 1");
}

TEST(Functions, TakeTheirOwnKeywords) {
  const Tensor x = tensor({0.25, 30.0});
  EXPECT_TRUE(holds(addcmul(x, x, 2, {.value = -1}), Float32, {-0.25, -30}));
  EXPECT_TRUE(holds(addcdiv(1, x, 2, {.value = 4}), Float32, {1.5, 61}));
  EXPECT_TRUE(holds(lerp(tensor({0, 10}), 20, 0.5), Float32, {10, 15}));
  EXPECT_TRUE(holds(round(x, {.decimals = 1}), Float32, {0.2, 30}));
  EXPECT_TRUE(holds(round(x, {.decimals = 400}), Float32, {0.25, 30}));
  EXPECT_TRUE(holds(round(x, {.decimals = -400}), Float32, {0, 0}));
  EXPECT_TRUE(holds(softplus(x, {.beta = 8, .threshold = 1}), Float32, {0.25, 30}));
  EXPECT_TRUE(holds(logit(x, {.eps = 0.5}), Float32, {0, 0}));
  EXPECT_TRUE(holds(gelu(x, {.approximate = "tanh"})[1], Float32, 30));
  EXPECT_TRUE(holds(nan_to_num(x / tensor({0.0, NAN}), {.nan = 1, .posinf = 2}), Float32, {2, 1}));
  EXPECT_TRUE(holds(isclose(x, 1, {.rtol = 0, .atol = 1}), Bool, {true, false}));
  EXPECT_TRUE(holds(imag(conj(complex(x, 3))), Float32, {-3, -3}));
  EXPECT_REFUSAL(gelu(x, {.approximate = "fast"}), InvalidArgument, "approximate", "fast");
  EXPECT_REFUSAL(isclose(x, x, {.rtol = -1}), InvalidArgument, "rtol");
  EXPECT_REFUSAL(addcdiv(x, 1, 2), DType, "tensor1", "tensor2");
  EXPECT_REFUSAL(call("round", {x}, {{"decimals", 1.5}}), Signature,
                 "decimals is 1.5, but must be int");
}

TEST(Functions, WhichOfTwoNansSurvivesDoesNotDependOnTheLength) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    const Tensor a = full({20001}, NAN, dtype);
    const Tensor b = neg(a);
    for (const std::string_view op : {"add", "sub", "mul"}) {
      const Tensor first = call(op, {a.slice(0, 0, 1), b.slice(0, 0, 1)})[0].tensor();
      EXPECT_EQ(bytes_of(call(op, {a, b})[0].tensor()),
                bytes_of(first.expand({20001}).contiguous()))
          << op << ' ' << dtype;
    }
  }
}

TEST(Functions, ReduceTheHugeAngleThatIsNearestToAMultipleOfHalfPi) {
  for_each_target([] {
    // The cosine is from arithmetic with 1500 bits.
    const Tensor x = full({9}, std::ldexp(6381956970095103.0, 797), Float64);
    EXPECT_EQ(bytes_of(sin(x)), bytes_of(ones({9}, Float64)));
    EXPECT_EQ(bytes_of(cos(x)), bytes_of(full({9}, -0x1.14ae72e6ba22fp-61, Float64)));
  });
}

TEST(Functions, HaveOptionsThatCanBeInitializedAtCompileTime) {
  static constinit AlphaOptions options = {.strategy = Strategy::Check};
  EXPECT_REFUSAL(add(ones({2}, Float32), ones({2}, Int32), options), DType, "Check");
}

TEST(Functions, IntegerOperators) {
  const Tensor x = tensor({-7, 12});
  EXPECT_TRUE(holds(x % 5, Int64, {3, 2}));
  EXPECT_TRUE(holds((~x & 15) | (+x ^ x), Int64, {6, 3}));
  x <<= 2;
  EXPECT_TRUE(holds(x >> 3, Int64, {-4, 6}));
}

TEST(Functions, NoIntegerIsBelowAThresholdThatIsNanOrUnderItsRange) {
  const Tensor x = tensor({-128, -1, 0, 3}, DType::Int8);
  for (const double limit : {double{NAN}, -129.0, -128.5})
    EXPECT_TRUE(holds(threshold(x, limit, 7), DType::Int8, {-128, -1, 0, 3})) << limit;
  EXPECT_TRUE(holds(threshold(x, -128, 7), DType::Int8, {7, -1, 0, 3}));
}

}  // namespace
}  // namespace stridewise::test
