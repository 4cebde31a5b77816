// Which dtype a call computes in, and how it refuses.
#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

TEST(Strategy, DTypeCastsBeforeAndOutCastsAfter) {
  const Tensor x = tensor({2.3}, Float16);
  EXPECT_NEAR(expm1(x, {.dtype = Float32}).item<float>(), 8.98198, 5e-6);
  EXPECT_TRUE(holds(expm1(x, {.out = empty({1}, Float32)}), Float32, {8.984375}));
  EXPECT_TRUE(holds(expm1(x, {.out = empty({1}, Float64)}), Float64, {8.984375}));
  EXPECT_REFUSAL(expm1(x, {.dtype = Int32}), DType, "expm1", "float16", "int32");
  EXPECT_REFUSAL(expm1(x, {.out = empty({1}, Int32)}), DType, "expm1", "float16", "int32");
  EXPECT_REFUSAL(expm1(x, {.out = empty({1}), .strategy = Strategy::Check}), DType, "out",
                 "float32", "float16");

  const Tensor hundred = tensor({100}, Int8);
  EXPECT_TRUE(holds(add(hundred, hundred, {.out = empty({1}, Int32)}), Int32, {-56}));
  EXPECT_TRUE(holds(add(hundred, hundred, {.dtype = Int32}), Int32, {200}));
  EXPECT_TRUE(holds(lt(hundred, 100.5, {.dtype = Float32}), Bool, {true}));
  EXPECT_TRUE(holds(abs(tensor({-2.0}), {.dtype = Complex128}), Float64, {2}));
}

TEST(Strategy, CheckCastsNothing) {
  const Tensor x = ones({1}, Int8);
  EXPECT_TRUE(holds(add(x, 1, {.strategy = Strategy::Check}), Int8, {2}));
  EXPECT_REFUSAL(add(x, 1.5, {.strategy = Strategy::Check}), DType, "other", "float scalar",
                 "int8");
  EXPECT_REFUSAL(add(x, tensor(1), {.strategy = Strategy::Check}), DType, "other", "int64", "int8");
  EXPECT_REFUSAL(exp(x, {.strategy = Strategy::Check}), DType, "input", "int8", "float32");
  EXPECT_REFUSAL(add(x, x, {.dtype = Int8, .strategy = Strategy::Check}), DType, "dtype=int8");
}

TEST(Strategy, CastingGovernsDTypeAndOut) {
  const Tensor x = tensor({1.7});
  EXPECT_REFUSAL(add(x, x, {.dtype = Int32}), DType, "input", "float32", "int32", "same_kind");
  EXPECT_TRUE(holds(add(x, x, {.dtype = Int32, .casting = Casting::Unsafe}), Int32, {2}));
  EXPECT_TRUE(holds(add(x, x, {.out = empty({1}, Int32), .casting = Casting::Unsafe}), Int32, {3}));
  EXPECT_REFUSAL(add(x, x, {.out = empty({1}, Float16), .casting = Casting::Safe}), DType, "safe");
  EXPECT_REFUSAL(neg(ones({1}, Int8), {.out = empty({1}, UInt8), .rules = Rules::NumPy}), DType,
                 "numpy");
}

TEST(Strategy, ARefusalLeavesOutUntouched) {
  const Tensor out = full({3, 50000}, 7, Int32);
  const Tensor x = ones({3, 50000}, Int32);
  const Tensor divisor = copy(x);
  fill_(divisor[-1][-1], 0);
  EXPECT_REFUSAL(div(x, divisor, {.rounding_mode = "floor", .out = out}), DivisionByZero, "div",
                 "other", "0");
  EXPECT_REFUSAL(div(x, tensor(int64_t{1} << 32), {.rounding_mode = "trunc", .out = out}),
                 DivisionByZero, "int32");
  EXPECT_REFUSAL(div(x, x, {.rounding_mode = "up", .out = out}), InvalidArgument, "rounding_mode",
                 "up", "floor");
  EXPECT_REFUSAL(div(x, x, {.out = out}), DType, "out", "int32", "float32");
  EXPECT_REFUSAL(add(x, ones({2}, Int32), {.out = out}), Shape, "other", "[2]", "[3, 50000]");
  EXPECT_REFUSAL(add(x[0], 1, {.out = out}), Shape, "out", "[3, 50000]", "[50000]");
  EXPECT_REFUSAL(add(x, x, {.alpha = 0.5, .out = out}), DType, "alpha", "float", "int32");
  EXPECT_REFUSAL(sub(x, true, {.out = out}), DType, "sub", "other", "bool");
  EXPECT_REFUSAL(where(x, x, x, {.out = out}), DType, "condition", "int32", "bool");
  EXPECT_REFUSAL(fill_(out, int64_t{1} << 31), Overflow, "value", "2147483648", "int32");
  EXPECT_REFUSAL(add_(x, 1, {.out = out}), InvalidArgument, "add_", "out");
  EXPECT_EQ(bytes_of(out), bytes_of(full({3, 50000}, 7, Int32)));
}

TEST(Scalars, WrapOrAreRefusedByTheOp) {
  const Tensor x = tensor({1}, UInt8);
  EXPECT_TRUE(holds(x + 300, UInt8, {45}));
  EXPECT_TRUE(holds(div(x * 150, 300), Float32, {0.5}));
  EXPECT_TRUE(holds(tensor({1}, UInt64) + (uint64_t{1} << 63), UInt64, {(uint64_t{1} << 63) + 1}));
  EXPECT_TRUE(holds(maximum(x, tensor(300)), UInt8, {44}));
  EXPECT_REFUSAL(maximum(x, 300), Overflow, "other", "300", "uint8");
  EXPECT_REFUSAL(add(x, 300, {.rules = Rules::NumPy}), Overflow, "300", "uint8");
  EXPECT_REFUSAL(div(ones({1}, Int16), 32768, {.rounding_mode = "floor"}), Overflow, "32768",
                 "int16");
}

TEST(Scalars, OnlyMulAndDivHoldThemInFloat32) {
  const Tensor x = tensor({0.5}, Float16);
  EXPECT_TRUE(holds(x * 1e5, Float16, {50000}));
  EXPECT_TRUE(holds(tensor(1e5) * x, Float16, {50000}));
  EXPECT_TRUE(holds(1e5 / (x * 8), Float16, {25000}));
  EXPECT_TRUE(holds(mul(x, 1e5, {.rules = Rules::NumPy}), Float16, {INFINITY}));
  EXPECT_TRUE(holds(mul(x, 1e5, {.dtype = Float16}), Float16, {INFINITY}));
  EXPECT_TRUE(holds(tensor({-60000}, Float16) + 70000.0, Float16, {INFINITY}));
}

/// Row i differs from 0 only in place i, so a result that lands in another place shows.
TEST(Comparisons, PutEachResultInItsPlace) {
  const Tensor expected = eye(77, 77, {.dtype = DType::Bool});
  for (const DType dtype :
       {DType::Int32, DType::UInt32, DType::Int64, DType::UInt64, DType::Float32, DType::Float64}) {
    const Tensor x = astype(expected, dtype);
    for_each_target([&] {
      for (const Tensor& found :
           {x == 1, x != 0, x > 0, x >= 1, 0 < x, 1 <= x, astype(x, DType::Bool)})
        EXPECT_EQ(bytes_of(found), bytes_of(expected)) << name(dtype);
    });
  }
}

TEST(Comparisons, IntegersCompareExactlyWhateverTheirTypes) {
  for (const DType left : kIntegral) {
    const std::vector<Number> values = edge_values(left);
    const Tensor a = empty({std::ssize(values)}, left);
    for (int64_t i = 0; i < a.numel(); ++i) write(a, i, values[i]);
    for (const DType right : kIntegral) {
      for (const Number value : edge_values(right)) {
        const Tensor b = empty({}, right);
        write(b, 0, value);
        const Tensor vector = b.expand(a.shape());
        for (const Operand& other : {Operand(b), Operand(vector), Operand(b.item())}) {
          const std::array results = {lt(a, other), eq(other, a), le(other, a)};
          for (int64_t i = 0; i < a.numel(); ++i) {
            const Real x = values[i].real();
            const std::array expected = {x < value.real(), x == value.real(), value.real() <= x};
            for (size_t op = 0; op < 3; ++op) {
              ASSERT_EQ(results[op][i].item<bool>(), expected[op])
                  << a[i] << " with " << b << ", op " << op;
            }
          }
        }
      }
    }
  }
}

TEST(Functions, TestPlainNumbers) {
  static_assert(std::is_same_v<decltype(isfinite(1.5)), bool>);
  static_assert(std::is_same_v<decltype(isfinite(tensor(1.5))), Tensor>);
  static_assert(!std::is_convertible_v<Tensor, Scalar> && !std::is_constructible_v<bool, Tensor>);
  EXPECT_TRUE(isfinite(1e300) && isfinite(3) && isinf(-INFINITY) && isnan(NAN));
  EXPECT_FALSE(isfinite(std::complex<double>(0, INFINITY)) || isinf(1e300) || isnan(true));
}

TEST(Functions, OperatorsAndInPlaceForms) {
  const Tensor x = tensor({1, 2, 4});
  EXPECT_TRUE(holds(-(10 - x * 2) / 4, Float32, {-2, -1.5, -0.5}));
  EXPECT_TRUE(holds((x < 2) + (4 <= x), Bool, {true, false, true}));
  EXPECT_TRUE(holds((x > 1) * (x != 4) * (x >= x) * (x == x), Bool, {false, true, false}));
  EXPECT_EQ(sub_(x, x, {.alpha = 3}).data_ptr(), x.data_ptr());
  x *= 2;
  EXPECT_TRUE(holds(x, Int64, {-4, -8, -16}));
  EXPECT_REFUSAL(x /= 2, DType, "int64", "float32");
  EXPECT_TRUE(holds(copy_(x, tensor(2.9)), Int64, {2, 2, 2}));
  EXPECT_TRUE(holds(fill(x, 5), Int64, {5, 5, 5}));
  EXPECT_TRUE(holds(x, Int64, {2, 2, 2}));
}

}  // namespace
}  // namespace stridewise::test
