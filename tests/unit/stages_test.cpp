// Fused functions with reductions and views, and chains in registers. The conformance suite has the
// random functions.
#include <cfenv>

#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

/// Whether two tuples of tensors have the same values. Any NaN is as good as another.
template <class... Tensors>
testing::AssertionResult are_identical(const std::tuple<Tensors...>& own,
                                       const std::tuple<Tensors...>& expected) {
  const auto as_array = [](const auto&... results) { return std::array{results...}; };
  const auto left = std::apply(as_array, own);
  const auto right = std::apply(as_array, expected);
  for (size_t result = 0; result < left.size(); ++result) {
    for (int64_t i = 0; i < right[result].numel(); ++i) {
      if (!identical(read(left[result], i), read(right[result], i)))
        return testing::AssertionFailure() << "result " << result << " differs at " << i;
    }
  }
  return testing::AssertionSuccess();
}

TEST(FusedRows, TakeEveryFormOfAReduction) {
  const Tensor x = tensor({{1.0, 5.0, 3.0}, {8.0, 2.0, 2.0}});
  const auto [centered, places, total] = fuse([](auto a) {
    return std::tuple(a - mean(a, {.dim = 1, .keepdim = true}), max(a, {.dim = 0}).indices,
                      sum(a * a, {.dtype = Float64}));
  })(x);
  EXPECT_TRUE(holds(centered, Float32, {{-2, 2, 0}, {4, -2, -2}}));
  EXPECT_TRUE(holds(places, Int64, {1, 0, 0}));
  EXPECT_TRUE(holds(total, Float64, 107));
}

TEST(FusedRows, AddFloatsInFloat64) {
  const auto total = fuse([](auto a) { return sum(a * 1, {.dim = -1}); });
  for (const int64_t width : {3, 17, 1001, 300001}) {
    const Tensor x = ones({5, width});
    fill_(x.select(1, 0), 0x1p30);
    fill_(x.select(1, -1), -0x1p30);
    for_each_target(
        [&] { EXPECT_EQ(bytes_of(total(x)), bytes_of(full({5}, width - 2, Float32))) << width; });
  }
}

/// The widths and heights reach every shape of a chain's groups, with and without an overlap.
TEST(FusedRows, SeeEachSpecialValueInEachPlace) {
  const auto reductions = [](const auto& a) {
    return std::tuple(sum(a, {.dim = 1}), sum(abs(a), {.dim = 1}), amax(a, {.dim = 1}),
                      amin(-a, {.dim = 1}), a - amin(a, {.dim = 1, .keepdim = true}));
  };
  const auto fused = fuse(reductions);
  const std::pair<double, double> ordinary_and_special[] = {
      {1, NAN},    {1, HUGE_VAL},         {-1, -HUGE_VAL}, {-0x1p124, HUGE_VAL},
      {-0.0, 0.0}, {0x1p-140, -0x1p-149}, {0x1p127, 0}};
  for (const int64_t width : {5, 16, 23, 48, 64, 70, 111, 256, 300}) {
    for (const auto& values : ordinary_and_special) {
      const double special = values.second;
      // Row i has the special value in place i, and three rows have none.
      const Tensor x = full({width + 3, width}, values.first, Float32);
      for (int64_t i = 0; i < width; ++i) write(x, i * width + i, special);
      const auto expected = reductions(x);
      for_each_target([&] {
        const Tensor in_place = copy(x);
        const Results all =
            fused.handle()({in_place}, {{fused.handle().schemas()[0].results[4], in_place}});
        const Value* next = all.begin();
        const auto check = [&](const Tensor& own, const Tensor& unfused) {
          for (int64_t i = 0; i < own.numel(); ++i)
            ASSERT_TRUE(identical(read(own, i), read(unfused, i))) << width << ", " << special;
        };
        std::apply([&](const auto&... unfused) { (check(next++->tensor(), unfused), ...); },
                   expected);
      });
    }
  }
}

/// The elements are small integers, so that every order of adding gives the same bits.
TEST(FusedRows, TakeGroupsOfChannelsThatLieLast) {
  const auto function = [](const auto& x, const auto& weight) {
    const auto shifted = x - amax(x, {.dim = {1, 3}, .keepdim = true});
    return shifted * weight + mean(shifted * shifted, {.dim = {1, 3}, .keepdim = true});
  };
  const auto fused = fuse(function);
  // Each is a batch, positions, groups and channels. The last has chunks, and several blocks.
  for (const Shape& shape : {Shape{2, 16, 3, 2}, Shape{3, 50, 7, 10}, Shape{1, 33, 2, 128},
                             Shape{2, 4, 5, 3}, Shape{1, 2500, 29, 5}}) {
    const Tensor numbers = arange(shape[0] * shape[1] * shape[2] * shape[3]).view(shape);
    for (const DType dtype : {Float32, Float64}) {
      const Tensor x =
          astype(remainder(numbers * numbers, 97) + remainder(numbers, shape[2] * shape[3]), dtype);
      const Tensor weight = arange(shape[2] * shape[3], dtype).view({shape[2], shape[3]});
      const auto expected = bytes_of(function(x, weight));
      for_each_target([&] { EXPECT_EQ(bytes_of(fused(x, weight)), expected) << x.spec(); });
    }
  }
}

TEST(FusedRows, TakeAWeightAndAMaskForEachChannel) {
  const auto function = [](const auto& x, const auto& weight, const auto& mask) {
    const auto scaled = where(mask, x * weight, 1) - amax(x, {.dim = {2, 3}, .keepdim = true});
    return floor(scaled) * weight - sum(scaled, {.dim = {2, 3}, .keepdim = true}) + weight;
  };
  const auto fused = fuse(function);
  // Each is a batch, groups, channels and positions. The last has chunks.
  for (const Shape& shape : {Shape{2, 3, 2, 16}, Shape{3, 7, 10, 50}, Shape{1, 2, 128, 33},
                             Shape{2, 5, 3, 4}, Shape{2, 1, 9, 300}, Shape{1, 2, 5, 60000}}) {
    const Tensor numbers = arange(shape[0] * shape[1] * shape[2] * shape[3]).view(shape);
    const Tensor channels = arange(shape[1] * shape[2]).view({shape[1], shape[2], 1});
    const Tensor mask = remainder(channels, 3) > 0;
    for (const DType dtype : {Float16, Float32, Float64}) {
      const Tensor x = astype(remainder(numbers * numbers, 97), widen_half(dtype));
      const Tensor weight = astype(remainder(channels, 7), dtype);
      // With the batch last, a tile's lines lie across the rows.
      const Tensor across = repeat(x, {8, 1, 1, 1}).movedim(0, 3).contiguous().movedim(3, 0);
      for (const Tensor& input : {x, shape[3] < 1000 ? across : x}) {
        const auto expected = bytes_of(function(input, weight, mask).contiguous());
        for_each_target([&] {
          EXPECT_EQ(bytes_of(fused(input, weight, mask).contiguous()), expected) << input.spec();
        });
      }
    }
  }
}

TEST(FusedRows, WriteAnOutputThatLiesAcrossThem) {
  const auto function = [](const auto& x) {
    return x * 2 - sum(x * 2, {.dim = 1, .keepdim = true});
  };
  const auto fused = fuse(function);
  for (const auto& [rows, width] : {std::pair{70, 100}, {37, 700}, {33, 9001}}) {
    const Tensor x = astype(remainder(arange(rows * width), 97), Float32).view({rows, width});
    const Tensor out = empty({width, rows}).transposed();
    fused.handle()({x}, {{"out", out}});
    EXPECT_EQ(bytes_of(out.contiguous()), bytes_of(function(x))) << width;
  }
}

TEST(FusedRows, NeedNoTemporaryForPairwiseDistances) {
  const auto distances =
      fuse([](auto a, auto b) { return sqrt(sum(square(a.unsqueeze(1) - b), {.dim = -1})); });
  const Tensor a = tensor({{0.0, 0.0}, {3.0, 4.0}});
  const Tensor b = tensor({{0.0, 4.0}, {3.0, 0.0}, {3.0, 4.0}});
  EXPECT_TRUE(holds(distances(a, b), Float32, {{4, 3, 5}, {3, 4, 0}}));
  EXPECT_EQ(to_string(distances.prepare({a, b})),
            "stage 1: sub, square, sum, sqrt\n  6 rows of 2, reads 40 bytes, writes 24 bytes");
}

TEST(FusedRows, FollowAnOutputThatIsLargerThanTheirInputs) {
  const auto function = [](const auto& a, const auto& b) { return sum(a * b - a, {.dim = 2}); };
  const Tensor a = arange(900, Float32).view({300, 1, 3});
  const Tensor b = arange(633, Float32).view({1, 211, 3});
  EXPECT_EQ(bytes_of(fuse(function)(a, b).contiguous()), bytes_of(function(a, b).contiguous()));
}

TEST(FusedRows, JoinACompositeOpWithItsNeighbours) {
  const auto block = fuse([](auto x, auto residual, auto weight) {
    const auto sum = x + residual;
    return std::pair(sum, relu(rms_norm(sum, {4}, weight, {.eps = 0})));
  });
  const Tensor x = tensor({{1.0, -3.0, 1.0, 1.0}});
  const Tensor weight = tensor({1.0, 2.0, 3.0, 4.0});
  EXPECT_TRUE(holds(std::get<1>(block(x, 1, weight)), Float32, {{1, 0, 3, 4}}));
  EXPECT_EQ(to_string(block.prepare({x, x, weight})).find("stage 2"), std::string::npos);
}

TEST(FusedStages, SplitWhatIsNotOneLoopNest) {
  const auto ranked = fuse([](auto a) {
    const auto halves = a.chunk(2, 1);
    const auto sums = cumsum(sort(halves[0] * halves[1]).values, 0);
    return (sums - amin(sums, {.dim = 0}) - amax(sums, {.dim = 1, .keepdim = true}))
        .transpose(0, 1)
        .reshape({-1});
  });
  EXPECT_TRUE(holds(ranked(tensor({{3, 1, 2, 2}, {1, 5, 1, 1}})), Int64, {-6, -10, -6, -6}));
  EXPECT_REFUSAL(ranked(ones({2, 1})), Shape, "chunk");
}

/// Long rows are collapsed several at a time, and the last few apart.
TEST(FusedRows, SumEachRowAloneWhateverTheirNumber) {
  const auto sums =
      fuse([](auto a) { return std::pair(sum(a * -1, {.dim = 1}), sum(a * a, {.dim = 1})); });
  for (const int64_t width : {16, 27, 64, 128, 256, 777}) {
    for (int64_t height = 1; height <= 11; ++height) {
      const Tensor numbers = arange(1, height + 1, 1, Float32);
      const Tensor x = copy(numbers.unsqueeze(1).expand({height, width}));
      for_each_target([&] {
        const auto [plain, squares] = sums(x);
        for (int64_t i = 1; i <= height; ++i) {
          ASSERT_TRUE(identical(read(plain, i - 1), static_cast<double>(-i * width)));
          ASSERT_TRUE(identical(read(squares, i - 1), static_cast<double>(i * i * width)));
        }
      });
    }
  }
}

/// A whole group takes a function's short way, or rounds to bfloat16 quickly, only if all its
/// values allow.
TEST(Chains, GiveTheOpsBitsBesideAnyRareValue) {
  const auto functions = [](const auto& a) {
    return std::tuple{exp(a * 1), log(a * 1), tanh(a * 1), astype(a * 1, BFloat16)};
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

TEST(FusedRows, ReduceWhatTheySelect) {
  const auto function = [](const auto& x, const auto& mask) {
    const auto largest = amax(masked_fill(x, mask, -HUGE_VAL), {.dim = 1, .keepdim = true});
    const auto is_largest = eq(x, largest);
    return std::tuple(is_largest, sum(where(is_largest, x * 2, largest), {.dim = 1}),
                      where(gt(largest, 9), x, x - largest));
  };
  const auto fused = fuse(function);
  for (const int64_t width : {3, 16, 23, 70, 111, 300, 9001}) {
    const Tensor numbers = arange(37 * width).view({37, width});
    const Tensor x = astype(remainder(numbers * numbers, 13), Float32);
    const Tensor mask = eq(remainder(arange(width), 3), 1);
    const auto expected = function(x, mask);
    for_each_target([&] { EXPECT_TRUE(are_identical(fused(x, mask), expected)) << width; });
  }
}

/// A sum of squares and a reduction of a value that was loaded earlier each move within the chain.
TEST(FusedRows, SumSquaresAsTheyAreRounded) {
  const auto function = [](const auto& x, const auto& y) {
    const auto kept = y * y;
    return std::tuple(sum(x * y, {.dim = 1}), sum(x * x, {.dim = 1}), sum(kept, {.dim = 1}), kept,
                      sum(square(x - y), {.dim = 1}), amax(x, {.dim = 1}));
  };
  const auto fused = fuse(function);
  for (const int64_t width : {5, 16, 70, 256, 300}) {
    // These squares are rounded, subnormal, zero and infinite.
    for (const double value : {1 + 0x1.8p-12, 0x1.02p-70, 0x1p-80, 0x1p64}) {
      const Tensor x = full({18, width}, value, Float32);
      const Tensor y = x * -3;
      const auto expected = function(x, y);
      for_each_target(
          [&] { EXPECT_TRUE(are_identical(fused(x, y), expected)) << width << ", " << value; });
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
