// Chains keep their values in registers, and must give the bits of the ops' own kernels.
#include <cfenv>

#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

/// A whole group takes a function's short way, or rounds to bfloat16 quickly, only if all its
/// values allow.
TEST(Chains, GiveTheOpsBitsBesideAnyRareValue) {
  const auto functions = [](const auto& a) {
    return std::tuple{exp(a * 1),     log(a * 1),  tanh(a * 1),
                      sigmoid(a * 1), silu(a * 1), astype(a * 1, BFloat16)};
  };
  const auto fused = fuse(functions);
  const double full_nan = std::bit_cast<float>(0x7FFFFFFFU);
  for (const double rare : {full_nan, HUGE_VAL, -HUGE_VAL, -0.0, 0x1p-140, -100.0, 88.5}) {
    const Tensor x = linspace(0.01, 5, 10000);
    for (int64_t i = 0; i < x.numel(); i += 131) write(x, i, rare);
    for_each_target([&] { EXPECT_TRUE(are_identical(fused(x), functions(x))) << rare; });
  }
}

TEST(Chains, TakeInputsThatAreTheSameAlongEachRow) {
  const auto function = [](const auto& x, const auto& of_row, const auto& of_sheet) {
    return (of_row - x) / of_sheet * of_row + x / of_row;
  };
  const auto fused = fuse(function);
  for (const DType dtype : {BFloat16, Float16, Float32, Float64}) {
    for (const auto& [rows, width] : {std::pair{260, 256}, {37, 49}, {21, 343}, {2, 40'001}}) {
      const Tensor x = astype(sin(arange(3 * rows * width).view({3, rows, width})), dtype);
      const Tensor of_row = astype(exp(x), dtype).slice(2, 1, 2);
      const Tensor of_sheet = tensor({3, 5, -7}, dtype).view({3, 1, 1});
      const auto in_full = [&](const Tensor& each) { return copy(each.expand(x.shape())); };
      const auto expected = bytes_of(function(x, in_full(of_row), in_full(of_sheet)));
      EXPECT_EQ(bytes_of(function(x, of_row, of_sheet)), expected) << x.spec();
      for_each_target(
          [&] { EXPECT_EQ(bytes_of(fused(x, of_row, of_sheet)), expected) << x.spec(); });
    }
  }
}

/// Each operand is in turn a number, an array, a row's own value and the result of a step.
TEST(Chains, CompareAndSelectAsTheOpsDo) {
  const auto function = [](const auto& x, const auto& y, const auto& mask, const auto& of_row) {
    const auto twice = x * 2;
    const auto is_less = lt(twice, y);
    const auto first = where(le(x, 1), twice, y);
    const auto second = where(is_less, first, of_row);
    const auto third = masked_fill(where(ge(second, twice), -3, second), mask, -HUGE_VAL);
    return std::tuple(where(eq(third, of_row), x, third), ne(third * 1, y), gt(1, first),
                      where(gt(of_row, 0), third, first) + 1);
  };
  const auto fused = fuse(function);
  const Tensor few = tensor({-1.0, -0.0, 0.0, 0.5, 1.0, 2.0, HUGE_VAL, std::nan("")});
  for (const DType dtype : {BFloat16, Float16, Float32, Float64}) {
    for (const int64_t width : {1, 5, 16, 23, 70, 111, 300}) {
      const auto pick = [&](int64_t step, int64_t period) {
        const Tensor places = remainder(floor_divide(arange(19 * (width + 1)) * 3, step), period);
        return astype(index_select(few, 0, places), dtype).view({19, width + 1}).slice(1, 0, width);
      };
      const Tensor x = pick(1, 8);
      const Tensor y = pick(2, 7);
      const Tensor of_row = pick(5, 8).slice(1, 0, 1);
      for (const Tensor& mask : {gt(pick(7, 5), 0), gt(of_row, 0), tensor({false})}) {
        const auto expected = function(x, y, mask, of_row);
        for_each_target([&] {
          const auto own = fused(x, y, mask, of_row);
          EXPECT_TRUE(are_identical(own, expected)) << x.spec();
        });
      }
    }
  }
}

TEST(Chains, SelectInPlaceAndByRow) {
  const auto function = [](const auto& x, const auto& mask, const auto& of_row) {
    return where(mask, where(gt(x, of_row), x * 2, x), of_row);
  };
  const auto fused = fuse(function);
  for (const int64_t width : {23, 100, 300}) {
    const Tensor numbers = arange(21 * width).view({21, width});
    const Tensor x = astype(remainder(numbers * numbers, 13), Float32);
    const Tensor of_row = arange(21, Float32).view({21, 1});
    for (const Tensor& mask : {ne(remainder(of_row, 3), 1), ne(remainder(numbers, 7), 1)}) {
      const auto expected = bytes_of(function(x, mask, of_row));
      for_each_target([&] {
        const Tensor in_place = empty({21, width + 5}).slice(1, 0, width);
        copy(x, {.out = in_place});
        fused(in_place, mask, of_row, {.out = in_place});
        EXPECT_EQ(bytes_of(in_place.contiguous()), expected) << width;
      });
    }
  }
}

TEST(Chains, CarryValuesPastTheirLongest) {
  const auto counted = fuse([](auto a) {
    const auto step = a * 2;
    auto total = a + step;
    for (int i = 1; i < 100; ++i) total = total + step;
    return total;
  });
  for_each_target([&] {
    EXPECT_EQ(bytes_of(counted(full({1000}, 3, Float32))), bytes_of(full({1000}, 603, Float32)));
  });
}

/// Whether the op makes a tensor like `x` of two such, or else with `is_unary` of one.
bool keeps_spec(const OpHandle& op, const Tensor& x, bool is_unary) {
  try {
    const auto specs = is_unary ? op.infer({x}) : op.infer({x, x});
    return op.op().is_elementwise() && specs.size() == 1 && specs[0].dtype() == x.dtype();
  } catch (const Error&) {
    return false;
  }
}

TEST(Chains, GiveTheBitsOfEveryOpOnFloats) {
  for (const DType dtype : {BFloat16, Float16, Float32, Float64}) {
    const Tensor x = astype(linspace(-4, 4, 700), dtype);
    int64_t place = 0;
    for (const double rare : {std::nan(""), HUGE_VAL, -HUGE_VAL, 0.0, -0.0, 0x1p-140, 0x1p50})
      write(x, place += 61, rare);
    int checked = 0;
    for (const OpHandle& op : list_ops()) {
      const bool is_unary = keeps_spec(op, x, true);
      if (!is_unary && !keeps_spec(op, x, false)) continue;
      const auto function = [&]<class T>(const T& a) {
        const T b = a * 0.5;
        const Results results = is_unary ? op({b}) : op({b, 1 - a});
        return std::tuple(*results[0].get_if<T>() * 2);
      };
      const auto fused = fuse(function);
      for_each_target(
          [&] { EXPECT_TRUE(are_identical(fused(x), function(x))) << op.name() << ' ' << dtype; });
      ++checked;
    }
    EXPECT_GT(checked, 80);
  }
}

TEST(Chains, StoreHalvesThatTheyAlsoUse) {
  const auto function = [](const auto& a, const auto& b) {
    const auto total = a + b;
    return std::tuple(total, total * 3, copy(a));
  };
  const auto fused = fuse(function);
  for (const DType dtype : {BFloat16, Float16}) {
    const Tensor x = astype(linspace(-4, 4, 700), dtype);
    // It is a signaling NaN in both dtypes, and a copy keeps its bits.
    const uint16_t signaling = dtype == Float16 ? 0x7C01 : 0x7F81;
    std::memcpy(address_of(x, 5), &signaling, sizeof signaling);
    for_each_target([&] {
      const auto results = fused(x, x * 0.37);
      EXPECT_TRUE(are_identical(results, function(x, x * 0.37)));
      EXPECT_EQ(bytes_of(std::get<2>(results)), bytes_of(x));
    });
  }
}

TEST(Chains, PassManyArguments) {
  const auto function = [](const auto& a) {
    auto total = a * 2;
    for (int i = 0; i < 40; ++i) total = lerp(a, total, a) * 0.25 + lerp(a, a, a) * 0.5;
    for (int i = 0; i < 40; ++i) total = addcmul(a, total, a, {.value = 0.125});
    for (int i = 0; i < 40; ++i) total = sin(total) + a;
    return total;
  };
  const Tensor x = linspace(-3, 3, 1000);
  for_each_target([&] { EXPECT_EQ(bytes_of(fuse(function)(x)), bytes_of(function(x))); });
}

TEST(Chains, GiveTheBitsOfTheCheapOps) {
  const auto function = [](const auto& x, const auto& slope) {
    const auto y = x * 1;
    return std::tuple(relu6(y), hardsigmoid(y), hardswish(y), sign(y), ceil(y), trunc(y), pow(y, 3),
                      leaky_relu(y, {.negative_slope = 0.3}), parametric_relu(y, slope),
                      parametric_relu(slope, y - 1));
  };
  const auto fused = fuse(function);
  for (const DType dtype : {BFloat16, Float16, Float32, Float64}) {
    for (const int64_t width : {5, 70, 300}) {
      const Tensor x = astype(linspace(-7, 7, 19 * width), dtype).view({19, width});
      int64_t place = 0;
      for (const double rare :
           {std::nan(""), HUGE_VAL, -HUGE_VAL, 0.0, -0.0, -0x1p-140, 0x1p50, -3.0})
        write(x, place += 11, rare);
      for (const Tensor& slope : {x.slice(1, 0, 1), x[3], x[3][0]})
        for_each_target(
            [&] { EXPECT_TRUE(are_identical(fused(x, slope), function(x, slope))) << x.spec(); });
    }
  }
}

/// An argument is in turn the running value, an array, a row's own value and a number. More values
/// live at once than a chain has locals.
TEST(Chains, CallTheKernelsOfOtherOps) {
  const auto function = [](const auto& x, const auto& other) {
    const auto y = x * 2;
    const auto gate = softsign(y) * x;
    const auto wave = sin(gate + 1) - other;
    const auto bounded = hardtanh(wave * 3, {.min_val = -2, .max_val = 1.7}) + y;
    const auto mixed = lerp(other, bounded * 0.5, 0.3) - gate;
    const auto root = pow(abs(mixed), 0.5) + 1;
    const auto length = (hypot(root, root) + 1) * nextafter(root, other) + 1;
    const auto leaky = leaky_relu(copysign(length * 1, other), {.negative_slope = 0.3});
    const auto ratio = addcdiv(leaky, leaky, root, {.value = 0.7}) + 1;
    return std::tuple(erf(ratio * 0.1) * (y + gate + wave + bounded + mixed + root + length), wave);
  };
  const auto fused = fuse(function);
  for (const DType dtype : {BFloat16, Float16, Float32, Float64}) {
    for (const int64_t width : {1, 5, 16, 23, 70, 111, 300}) {
      const Tensor all = astype(linspace(-7, 7, 19 * (width + 1)), dtype).view({19, width + 1});
      int64_t place = 0;
      for (const double rare : {std::nan(""), HUGE_VAL, -0.0, 0x1p-140, 0x1p50})
        write(all, place += 7, rare);
      const Tensor x = all.slice(1, 0, width);
      for (const Tensor& other : {flip(x, {0}), x.slice(1, 0, 1), x[18][0]}) {
        for_each_target([&] {
          EXPECT_TRUE(are_identical(fused(x, other), function(x, other)))
              << x.spec() << " with " << other.spec();
        });
      }
    }
  }
}

/// Each argument is in turn the running value, an array, a row's own value and a number. Some
/// distances overflow, and the first sum shows whether its product was rounded.
TEST(Chains, InterpolateAndAddProductsAsTheOpsDo) {
  const auto function = [](const auto& x, const auto& other, const auto& weight) {
    const auto y = x * 1;
    const auto error = addcmul(-(y * y), y, x);
    const auto mixed = lerp(other, y, weight);
    return std::tuple(error, mixed, lerp(mixed, -y, 0.7) * 2,
                      addcmul(other, weight, lerp(y, y, y), {.value = 0.3}) + error);
  };
  const auto fused = fuse(function);
  for (const auto& [dtype, largest] :
       {std::pair{BFloat16, 3e38}, {Float16, 6e4}, {Float32, 3e38}, {Float64, 1.7e308}}) {
    for (const int64_t width : {1, 5, 16, 23, 70, 300}) {
      const Tensor all = astype(linspace(-7, 7, 19 * (width + 1)), dtype).view({19, width + 1});
      int64_t place = 0;
      for (const double rare : {std::nan(""), HUGE_VAL, -0.0, 0x1p-140, largest, -largest})
        write(all, place += 6, rare);
      const Tensor x = all.slice(1, 0, width);
      for (const Tensor& other : {neg(x), x.slice(1, 0, 1), x[18][0]}) {
        for (const Tensor& weight : {flip(x, {0}) / 4, x[18][0] / 32}) {
          for_each_target([&] {
            EXPECT_TRUE(are_identical(fused(x, other, weight), function(x, other, weight)))
                << x.spec() << " with " << other.spec() << " and " << weight.spec();
          });
        }
      }
    }
  }
}

TEST(Chains, CombineConditionsAsTheOpsDo) {
  const auto function = [](const auto& x, const auto& mask) {
    const auto y = x * 2;
    const auto is_inside = bitwise_and(gt(y, -9), lt(x, 5));
    const auto first = where(logical_or(is_inside, mask), y, x) + 1;
    const auto second = where(logical_and(mask, logical_not(is_inside)), first, 7) * 3;
    const auto is_kept = bitwise_or(bitwise_not(mask), eq(first, 1));
    const auto is_seen = logical_and(ne(second, 21), is_kept);
    return std::tuple(second * bitwise_and(is_kept, is_kept) + is_inside, is_seen);
  };
  const auto fused = fuse(function);
  for (const DType dtype : {BFloat16, Float32, Float64}) {
    for (const int64_t width : {1, 5, 23, 70, 300}) {
      const Tensor numbers = remainder(arange(19 * width), 23).view({19, width});
      const Tensor x = astype(masked_fill(numbers - 11.0, eq(numbers, 0), std::nan("")), dtype);
      const Tensor full = astype(remainder(numbers, 3) * 100, UInt8).view(Bool);
      for (const Tensor& mask : {full, full.slice(1, 0, 1), tensor({true})})
        for_each_target(
            [&] { EXPECT_TRUE(are_identical(fused(x, mask), function(x, mask))) << x.spec(); });
    }
  }
}

/// The integers are in turn an array, a row's own value and a single one.
TEST(Chains, LoadEightBitIntegers) {
  const auto function = [](const auto& x, const auto& zero, const auto& scale) {
    const auto wide = astype(x, Float32);
    return std::tuple((wide - zero) * scale, astype(x, BFloat16) * 3, sum(wide * wide, {.dim = 1}));
  };
  const auto fused = fuse(function);
  for (const DType dtype : {UInt8, Int8}) {
    for (const int64_t width : {5, 23, 70, 300}) {
      const Tensor x = astype(arange(19 * width) * 37, dtype).view({19, width});
      const Tensor scale = linspace(0.1, 3, 19).unsqueeze(1);
      for (const Tensor& zero : {flip(x, {1}), x.slice(1, 0, 1), x[3][1]})
        for_each_target([&] {
          EXPECT_TRUE(are_identical(fused(x, zero, scale), function(x, zero, scale))) << x.spec();
          const auto alone = fuse([](auto a, auto b, auto c) { return (a * c - b) * c; });
          EXPECT_EQ(bytes_of(alone(x, zero, scale)), bytes_of((x * scale - zero) * scale));
        });
    }
  }
}

TEST(Chains, TakeAConditionOfEightBitIntegers) {
  const auto function = [](const auto& mask, const auto& x) { return where(mask, x * 2, x + 10); };
  const Tensor x = arange(300, Float32).view({3, 100});
  const Tensor mask = astype(remainder(x, 3), UInt8);
  for (const Tensor& own : {mask, mask.slice(1, 0, 1)})
    for_each_target(
        [&] { EXPECT_EQ(bytes_of(fuse(function)(own, x)), bytes_of(function(own, x))); });
}

TEST(Chains, RoundAndCastConditionsAsTheOpsDo) {
  const auto function = [](const auto& x, const auto& mask, const auto& of_row) {
    const auto is_large = gt(x, 1);
    return std::tuple(round(x * 0.5) - floor(x * 0.25), x * mask + 1, is_large * (x - 2) + mask,
                      (x + 1) * of_row, where(is_large, x * 3, x) * is_large);
  };
  const auto fused = fuse(function);
  for (const DType dtype : {BFloat16, Float16, Float32, Float64}) {
    for (const int64_t width : {1, 5, 23, 70, 300}) {
      const Tensor numbers = remainder(arange(19 * width), 23).view({19, width});
      const Tensor x = astype(masked_fill(numbers - 11.0, eq(numbers, 0), HUGE_VAL), dtype);
      // Any byte but 0 is true.
      const Tensor mask = astype(remainder(numbers, 3) * 100, UInt8).view(Bool);
      const auto expected = function(x, mask, mask.slice(1, 0, 1));
      for_each_target([&] {
        EXPECT_TRUE(are_identical(fused(x, mask, mask.slice(1, 0, 1)), expected)) << x.spec();
      });
    }
  }
}

/// A chain divides by a number through its reciprocal, which must not change a bit.
template <class T>
void check_division_by_numbers() {
  const auto quotient = fuse([](auto a, auto b) { return -(a / b); });
  using Limits = std::numeric_limits<T>;
  const T all_ones = std::nextafter(T{2}, T{0});
  Random random(1);
  std::vector<T> dividends(4096);
  for (T& value : dividends) value = static_cast<T>(random.uniform(-4, 4));
  const T rare[] = {0, -T{0}, all_ones, Limits::max(), Limits::denorm_min(), Limits::infinity()};
  for (size_t i = 0; i < std::size(rare); ++i) dividends[300 * i] = rare[i];
  std::vector<T> divisors = {all_ones, 3, -7, 0, Limits::min(), Limits::max(), all_ones * 0x1p29F};
  while (divisors.size() < 200) divisors.push_back(static_cast<T>(random.uniform(0.5, 300)));
  const Tensor x = from_blob(dividends.data(), {std::ssize(dividends)}, dtype_of<T>);
  for (const volatile T divisor : divisors) {
    const Tensor y = quotient(x, static_cast<T>(divisor));
    for (int64_t i = 0; i < x.numel(); ++i)
      ASSERT_TRUE(identical(read(y, i), -(dividends[i] / divisor))) << i << " by " << divisor;
  }
}

TEST(Chains, DivideByANumberExactly) {
  for (const int rounding : {FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(rounding);
    for_each_target(check_division_by_numbers<float>);
    for_each_target(check_division_by_numbers<double>);
  }
}

}  // namespace
}  // namespace stridewise::test
