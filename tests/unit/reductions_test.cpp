#include <numeric>

#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

TEST(Reductions, TakeOneDimSeveralAllOrNone) {
  const Tensor x = tensor({{1, 2}, {3, 4}}, Int8);
  EXPECT_TRUE(holds(sum(x), Int64, 10));
  EXPECT_TRUE(holds(sum(x, {.dim = 0}), Int64, {4, 6}));
  EXPECT_TRUE(holds(sum(x, {.dim = {0, -1}, .keepdim = true}).view({1}), Int64, {10}));
  EXPECT_TRUE(holds(sum(x, {.dim = std::vector{1}}), Int64, {3, 7}));
  EXPECT_TRUE(holds(sum(x, {.dim = {}}), Int64, {{1, 2}, {3, 4}}));
  EXPECT_TRUE(holds(call("amax", {x}, {{"dim", {1}}})[0].tensor(), Int8, {2, 4}));
  EXPECT_TRUE(holds(cumprod(x, {.dim = 1}), Int64, {{1, 2}, {3, 12}}));
  EXPECT_REFUSAL(sum(x, {.dim = {1, -1}}), InvalidArgument, "sum", "twice");
  EXPECT_REFUSAL(argmax(x, {.dim = 2}), Index, "argmax", "-2 to 1");
  EXPECT_REFUSAL(sum(x, {.rules = Rules::NumPy}), InvalidArgument, "numpy");
}

TEST(Reductions, FindPosition0AlongADimOfSize1) {
  for (const DType dtype : {UInt8, Float16, Float64}) {
    const Tensor x = Random(1).tensor({70, 1, 300}, dtype).slice(2, 1);
    const Tensor out = full({299, 70}, 7, {.dtype = Int64}).transpose(0, 1);
    EXPECT_EQ(count_nonzero(argmax(x, {.dim = 1})).item<int>(), 0) << dtype;
    EXPECT_EQ(count_nonzero(argmin(x, {.dim = 1, .out = out})).item<int>(), 0) << dtype;
  }
}

TEST(Reductions, FollowDTypeAndOut) {
  const Tensor x = tensor({1.7, 1.7});
  EXPECT_TRUE(holds(sum(x, {.dtype = Int32}), Int32, 2));
  EXPECT_TRUE(holds(sum(x, {.dtype = Int32, .out = empty({})}), Float32, 2));
  EXPECT_TRUE(holds(sum(tensor({0x1p24, 1.0}), {.out = empty({}, Float64)}), Float64, 0x1p24 + 1));
  EXPECT_TRUE(holds(mean(tensor({2049, -2048}), {.dtype = Float16}), Float16, 0));
  EXPECT_REFUSAL(sum(x, {.out = empty({}, Int32)}), DType, "int32", "float32");
  EXPECT_REFUSAL(sum(x > 0, {.out = empty({}, Bool)}), DType, "bool", "int64");
  EXPECT_REFUSAL(sum(x, {.dtype = Int32, .casting = Casting::Safe}), DType, "safe");
  EXPECT_REFUSAL(sum(tensor({1}, Int8), {.strategy = Strategy::Check}), DType, "Check");
  EXPECT_REFUSAL(mean(tensor({1})), DType, "int64", "pass dtype=");
  EXPECT_REFUSAL(sum(x, {.out = empty({1})}), Shape, "[1]", "[]");
  EXPECT_REFUSAL(sum(x, {.out = empty({}).as_read_only()}), ReadOnly, "sum");
}

TEST(Reductions, NeitherCancelNorOverflowFalsely) {
  for_each_target([] {
    EXPECT_TRUE(holds(mean(full({3}, 3e38)), Float32, 3e38));
    EXPECT_TRUE(holds(mean(full({256}, 0x1p1023, Float64)), Float64, 0x1p1023));
    EXPECT_TRUE(holds(sum(tensor({1e308, 1e308, -1e308}, Float64)), Float64, 1e308));
    EXPECT_TRUE(holds(sum(tensor({1e20, 1.0, -1e20}, Float64)), Float64, 1));
    EXPECT_TRUE(holds(var(tensor({0x1p52, 0x1p52 + 1}, Float64)), Float64, 0.5));
    for (const double size : {0x1p1000, 0x1p-1060})
      EXPECT_TRUE(holds(std(tensor({size, -size}, Float64), {.correction = 0}), Float64, size));
    EXPECT_TRUE(
        holds(cumprod(tensor({2.0, 0.5}).expand({5000, 2}).reshape({-1}), 0)[-1], Float32, 1));
  });
}

TEST(Reductions, FindALoneExtremeAnywhereInALongLine) {
  struct Case {
    float others, lone, largest, smallest;
  };
  for_each_target([] {
    for (const auto [others, lone, largest, smallest] : {Case{1, 2, 2, 1},
                                                         {-1, -2, -1, -2},
                                                         {-2, -1, -1, -2},
                                                         {2, 1, 2, 1},
                                                         {-1, 1, 1, -1},
                                                         {-0.0F, 0, 0, -0.0F},
                                                         {0, -0.0F, 0, -0.0F},
                                                         {INFINITY, NAN, NAN, NAN},
                                                         {-INFINITY, -NAN, NAN, NAN},
                                                         {1, -NAN, NAN, NAN},
                                                         {-1, NAN, NAN, NAN}}) {
      for (int64_t place = 0; place < 8300; place += 73) {
        const Tensor x = full({8300}, others, DType::Float32);
        x.data<float>()[place] = lone;
        ASSERT_TRUE(identical(read(amax(x), 0), largest)) << lone;
        ASSERT_TRUE(identical(read(amin(x), 0), smallest)) << lone;
        const int64_t first_other = place == 0 && lone != others ? 1 : 0;
        ASSERT_EQ(argmax(x).item<int64_t>(), lone <= others ? first_other : place);
        ASSERT_EQ(argmin(x).item<int64_t>(), lone >= others ? first_other : place);
      }
    }
  });
}

TEST(Reductions, CountEachElementOfARowOnceWhateverItsLength) {
  for_each_target([] {
    for (const DType dtype : {UInt8, Int8, Int16, UInt16, Int32, UInt32, Int64, BFloat16, Float32,
                              Float64, Complex64, Complex128}) {
      for (int64_t length = 1; length < 300; length += 1 + length / 40) {
        // Row i is all 1, but for a 3 at position i.
        const Tensor x = astype(eq(arange(length).unsqueeze(1), arange(length)) * 2 + 1, dtype);
        SCOPED_TRACE(testing::Message() << dtype << " rows of " << length);
        const Tensor totals = sum(x, {.dim = 1});
        ASSERT_EQ(bytes_of(totals), bytes_of(astype(full({length}, length + 2), totals.dtype())));
        ASSERT_EQ(bytes_of(sum(x, {.dim = 0})), bytes_of(totals));
        ASSERT_EQ(bytes_of(nansum(x, {.dim = 0})), bytes_of(totals));
        if (kComplexes.contains(dtype)) continue;
        ASSERT_EQ(bytes_of(argmax(x, {.dim = 0})), bytes_of(arange(length)));
        ASSERT_EQ(bytes_of(amax(x, {.dim = 1})), bytes_of(full({length}, 3, dtype)));
        ASSERT_EQ(bytes_of(argmax(x, {.dim = 1})), bytes_of(arange(length)));
        ASSERT_EQ(bytes_of(count_nonzero(x > 1, {.dim = 1})), bytes_of(ones({length}, Int64)));
        ASSERT_TRUE(all(any(x > 1, {.dim = 1})).item<bool>());
        ASSERT_FALSE(any(all(x < 3, {.dim = 1})).item<bool>());
      }
    }
  });
}

TEST(Reductions, NansumSkipsTheNansInColumnsOfAnyFloat) {
  for_each_target([] {
    for (const DType dtype : {Float16, BFloat16, Float32, Float64}) {
      for (const int64_t width : {5, 16, 37, 200}) {
        // Column i has NaN in its first i % 20 rows, and 1 in the others.
        const Tensor skipped = remainder(arange(width), 20);
        const Tensor x =
            masked_fill(ones({19, width}, dtype), lt(arange(19).unsqueeze(1), skipped), NAN);
        EXPECT_EQ(bytes_of(nansum(x, {.dim = 0})), bytes_of(astype(19 - skipped, dtype)))
            << dtype << ' ' << width;
      }
    }
  });
}

/// Each layout of [batch, length, width] takes another way through the tiles.
TEST(Reductions, TakeAShortMiddleDimensionInAnyLayout) {
  const auto check = [](const Tensor& x) {
    SCOPED_TRACE(testing::Message() << x.shape() << " with strides " << x.strides());
    const Tensor dense = x.contiguous();
    const int64_t length = x.size(1);
    const int64_t width = x.size(2);
    std::vector<double> sums(x.size(0) * width);
    std::vector<double> largest(sums.size(), -1);
    std::vector<int64_t> places(sums.size());
    for (int64_t i = 0; i < dense.numel(); ++i) {
      const int64_t output = i / (length * width) * width + i % width;
      const double value = dense.data<float>()[i];
      sums[output] += value;
      if (value > largest[output]) places[output] = i / width % length;
      largest[output] = std::max(largest[output], value);
    }
    const auto found = [&](const Tensor& result) {
      const Tensor doubles = astype(result, Float64).contiguous();
      return std::vector(doubles.data<double>(), doubles.data<double>() + doubles.numel());
    };
    const auto [values, indices] = max(x, {.dim = 1});
    EXPECT_EQ(found(sum(x, {.dim = 1})), sums);
    EXPECT_EQ(found(values), largest);
    for (const Tensor& result : {indices, argmax(x, {.dim = 1})})
      EXPECT_EQ(found(result), std::vector<double>(places.begin(), places.end()));
  };
  const auto numbers = [](const Shape& shape) {
    return astype(Random(3).tensor(shape, UInt8), Float32);
  };
  for_each_target([&] {
    for (const int64_t length : {3, 17, 50, 95}) {
      for (const int64_t width : {1, 3, 8, 33}) {
        check(numbers({530, length, width}));
        check(numbers({530, length, width + 2}).slice(2, 0, width));
        check(numbers({width, 530, length}).permute({1, 2, 0}));
        check(numbers({length, 530, width}).permute({1, 0, 2}));
        check(numbers({530, width, 2 * length}).slice(2, 0, {}, 2).transpose(1, 2));
        check(numbers({530, width, length}).permute({1, 2, 0}));
      }
    }
  });
}

/// The lines of outputs are short and have gaps, and the two reduced dimensions do not merge.
TEST(Reductions, TakeShortLinesWithGapsAsTheirCopies) {
  const auto reductions = [](const Tensor& x) {
    const Tensor floats = x.dtype() == Int16 ? astype(x, Float32) : x;
    return std::tuple(sum(x, {.dim = {0, 2}}), any(x, {.dim = {0, 2}}), argmin(x, {.dim = 2}),
                      prod(x, {.dim = 0}), var(floats, {.dim = 0, .correction = 0}));
  };
  for (const DType dtype : {Int16, BFloat16, Float32, Float64}) {
    for (const int64_t width : {3, 12, 20}) {
      const Tensor all = astype(remainder(Random(4).tensor({2, 401, 3, 24}, UInt8), 3), dtype);
      const Tensor x = all.slice(3, 0, width);
      // In this order, the outputs' long dimension lies innermost.
      const Tensor same = x.transpose(1, 3).contiguous().transpose(1, 3);
      for_each_target(
          [&] { EXPECT_TRUE(are_identical(reductions(x), reductions(same))) << x.spec(); });
    }
  }
}

TEST(Reductions, SumColumnsOfHalvesAsThoseOfFloats) {
  for_each_target([] {
    for (const DType dtype : {Float16, BFloat16}) {
      for (const int64_t width : {15, 16, 21, 100, 1031}) {
        const Tensor x = astype(sin(arange(77 * width)) * 1000, dtype).view({77, width});
        EXPECT_EQ(bytes_of(sum(x, {.dim = 0, .dtype = Float32})),
                  bytes_of(sum(astype(x, Float32), {.dim = 0})))
            << width;
      }
    }
  });
}

TEST(Reductions, TakeManyShortRowsForEachOutput) {
  for_each_target([] {
    for (const int64_t width : {16, 49, 256}) {
      const Tensor x = ones({300, 2, width}, Float64);
      x.data<double>()[(277 * 2 + 1) * width + 13] = 5;
      EXPECT_TRUE(holds(sum(x, {.dim = {0, 2}}), Float64, {300 * width, 300 * width + 4}));
      EXPECT_TRUE(holds(amax(astype(x, Float16), {.dim = {0, 2}}), Float16, {1, 5}));
      EXPECT_TRUE(holds(argmax(x.select(1, 1)), Int64, 277 * width + 13));
    }
  });
}

TEST(Reductions, TakeSeveralTinyInnerLoopsAsTheirCopies) {
  const Tensor numbers = remainder(arange(30 * 43 * 5 * 7) * 37, 1009).view({30, 43, 5, 7});
  for (const DType dtype : {Int32, Float32, Float64}) {
    const Tensor x = astype(numbers, dtype).slice(2, 0, 3).slice(3, 0, 6, 2);
    const Tensor dense = x.contiguous();
    for_each_target([&] {
      EXPECT_EQ(bytes_of(sum(x)), bytes_of(sum(dense))) << dtype;
      EXPECT_EQ(bytes_of(argmax(x)), bytes_of(argmax(dense))) << dtype;
      EXPECT_EQ(bytes_of(sum(x, {.dim = {1, 2, 3}})), bytes_of(sum(dense, {.dim = {1, 2, 3}})));
    });
  }
}

TEST(Reductions, FindThePlacesOfTheLimitsOfEveryIntegerDType) {
  for_each_target([] {
    for (const DType dtype : kIntegers) {
      const Tensor x = ones({70, 70}, dtype);
      for (int64_t i = 0; i < 70; ++i) {
        write(x, 70 * i + i, static_cast<Real>(max_of(dtype)));
        write(x, 70 * i + 69 - i, static_cast<Real>(min_of(dtype)));
      }
      for (const int64_t dim : {0, 1}) {
        EXPECT_EQ(bytes_of(argmax(x, {.dim = dim})), bytes_of(arange(70))) << dtype;
        EXPECT_EQ(bytes_of(argmin(x, {.dim = dim})), bytes_of(69 - arange(70))) << dtype;
      }
    }
  });
}

TEST(Reductions, KeepOtherColumnsApartFromOneWithAHugeOrSpecialTerm) {
  for_each_target([] {
    for (const double rare : {1e300, -HUGE_VAL, double{NAN}}) {
      for (int64_t column = 0; column < 267; column += 7) {
        const Tensor x = ones({11, 267}, Float64);
        write(x, 267 * 9 + column, rare);
        const Tensor totals = sum(x, {.dim = 0});
        for (int64_t i = 0; i < 267; ++i)
          ASSERT_TRUE(identical(read(totals, i), i == column ? rare : 11))
              << rare << " in " << column;
      }
    }
  });
}

TEST(Reductions, SumLongRowsAndColumnsWithHugeAndSpecialTerms) {
  struct Case {
    double first, second, sum, nansum;
  };
  for_each_target([] {
    for (const auto [first, second, total, of_numbers] : {Case{1e308, -1e308, 98, 98},
                                                          {0x1p900, -0x1p900, 98, 98},
                                                          {1e308, 1e308, INFINITY, INFINITY},
                                                          {1e308, -INFINITY, -INFINITY, -INFINITY},
                                                          {INFINITY, -INFINITY, NAN, NAN},
                                                          {NAN, INFINITY, NAN, INFINITY},
                                                          {NAN, 1e300, NAN, 1e300},
                                                          {NAN, 2, NAN, 100}}) {
      const Tensor rows = ones({20, 100}, Float64);
      fill(rows.select(1, 13), first, {.out = rows.select(1, 13)});
      fill(rows.select(1, 99), second, {.out = rows.select(1, 99)});
      for (const Tensor& x : {rows, rows.transpose(0, 1).contiguous().transpose(0, 1)}) {
        EXPECT_TRUE(identical(read(sum(x, {.dim = 1}), 19), total)) << first << ' ' << second;
        EXPECT_TRUE(identical(read(nansum(x, {.dim = 1}), 0), of_numbers))
            << first << ' ' << second;
      }
    }
  });
}

TEST(Reductions, KeepAComplexProductInfiniteInEveryLane) {
  for_each_target([] {
    const Tensor z = empty({9, 40}, Complex128);
    for (int64_t i = 0; i < z.numel(); ++i)
      write(z, i, i < 40 ? Number(INFINITY, INFINITY) : Number(0, 1));
    EXPECT_TRUE(all(isinf(prod(z, {.dim = 0}))).item<bool>());
    EXPECT_TRUE(all(isinf(cumprod(z, 0))).item<bool>());
  });
}

TEST(Reductions, LogsumexpKeepsTermsBelowTheSmallestFloat) {
  for_each_target([] {
    for (const float other : {-95.0F, -104.5F, -INFINITY}) {
      const Tensor x = full({1001}, other, Float32);
      x.data<float>()[7] = 0;
      const Real expected = 1000 * std::exp(Real{other});
      EXPECT_LE(std::abs(read(logsumexp(x), 0).real() - expected),
                FloatFormat(Float32).ulp(expected))
          << other;
    }
  });
}

TEST(Reductions, LogsumexpTakesSpecialValuesInRowsOfDoubles) {
  struct Case {
    double own, others;
  };
  for_each_target([] {
    for (const auto [own, others] : {Case{0, -740},
                                     {0, -3},
                                     {2, 2},
                                     {1e-310, -1e-310},
                                     {0, -HUGE_VAL},
                                     {-HUGE_VAL, 1},
                                     {HUGE_VAL, 1},
                                     {NAN, 1}}) {
      for (const int64_t length : {41, 1001}) {
        const Tensor x = full({length}, others, Float64);
        x.data<double>()[length - 2] = own;
        const Real largest = std::max(own, others);
        const Real rest = own >= others ? (length - 1) * std::exp(others - largest)
                                        : length - 2 + std::exp(own - largest);
        const Real expected = own < HUGE_VAL ? largest + std::log1p(rest) : own;
        const Real found = read(logsumexp(x), 0).real();
        EXPECT_TRUE(identical(found, expected) ||
                    std::abs(found - expected) <= 2 * FloatFormat(Float64).ulp(expected))
            << own << " among " << length << " of " << others;
      }
    }
  });
}

/// The columns are special in turn, and the sizes leave parts of a vector and of a band of rows.
TEST(Reductions, LogsumexpTakesEachColumnAlone) {
  constexpr int64_t kRows = 37;
  constexpr int64_t kColumns = 43;
  const Tensor x = full({kRows, kColumns}, -100, Float32);
  const double specials[] = {0, -100, 3.5, NAN, HUGE_VAL, -HUGE_VAL, -99};
  for (int64_t i = 0; i < kColumns; ++i) write(x, i % kRows * kColumns + i, specials[i % 7]);
  for_each_target([&] {
    const Tensor found = logsumexp(x, {.dim = 0});
    for (int64_t i = 0; i < kColumns; ++i) {
      const Real own = specials[i % 7];
      const Real expected = own == -HUGE_VAL ? std::log(Real{kRows - 1}) - 100
                                             : own + std::log1p((kRows - 1) * std::exp(-100 - own));
      if (std::isfinite(expected)) {
        EXPECT_LE(std::abs(read(found, i).real() - expected), FloatFormat(Float32).ulp(expected))
            << i;
      } else {
        EXPECT_TRUE(identical(read(found, i), expected)) << i;
      }
    }
  });
}

TEST(Reductions, ReadTheirInputFirst) {
  const Tensor x = tensor({{1, 2}, {3, 4}});
  sum(x, {.dim = 0, .out = x[0]});
  EXPECT_TRUE(holds(x, Int64, {{4, 6}, {3, 4}}));
  EXPECT_TRUE(holds(cumsum_(x, 0), Int64, {{4, 6}, {7, 10}}));
  const Tensor y = tensor({2, 0, 1});
  EXPECT_TRUE(holds(sort(y, {.out = {y}}).indices, Int64, {1, 2, 0}));
  EXPECT_TRUE(holds(masked_select(y, y >= 0, {.out = y.slice(0, {}, {}, -1)}), Int64, {0, 1, 2}));
  EXPECT_REFUSAL(sort(y, {.out = {y, y}}), Overlap, "sort");
}

TEST(Reductions, TakeAnyNonzeroByteAsTrue) {
  const uint8_t bytes[] = {2, 0, 255, 1};
  const Tensor x = from_blob(bytes, {4}, Bool);
  EXPECT_TRUE(holds(sum(x), Int64, 3));
  EXPECT_TRUE(holds(amax(x), Bool, true));
  EXPECT_TRUE(holds(unique(x, {.return_inverse = true}).values, Bool, {false, true}));
  EXPECT_TRUE(holds(masked_select(x, x), Bool, {true, true, true}));
  EXPECT_TRUE(holds(nonzero(x).view({3}), Int64, {0, 2, 3}));
}

TEST(Reductions, OfAnyStateTakeAPermutedInput) {
  for (const DType dtype : {BFloat16, Float64, Complex64, Complex128}) {
    for (const Shape& shape : {Shape{4, 21, 40}, Shape{4, 9, 300}, Shape{32, 30, 3}}) {
      const Tensor x = astype(arange(shape[0] * shape[1] * shape[2]) % 3, dtype).view(shape);
      for (const std::string_view op : {"sum", "nansum", "nanmean", "prod", "any", "var"}) {
        // These sums are exact, so their order makes no difference.
        const auto of = [&](const Tensor& input) {
          return call(op, {input}, {{"dim", 0}})[0].tensor();
        };
        EXPECT_EQ(bytes_of(of(x.permute({0, 2, 1}))), bytes_of(of(x).transposed()))
            << op << ' ' << x.spec();
      }
    }
  }
}

TEST(Reductions, WriteOutputsInAnotherOrderThanTheInputHasThem) {
  for_each_target([] {
    for (const DType dtype : {Int32, Float16, Float32, Float64}) {
      // The third is long enough to be cut into chunks, and the last has lines that go in parts.
      for (const Shape& shape :
           {Shape{5, 300, 10}, Shape{40, 37, 3}, Shape{1500, 33, 3}, Shape{3, 21, 700}}) {
        const int64_t outputs = shape[1] * shape[2];
        const Tensor x = astype(arange(shape[0] * outputs) * 7 % 11, dtype).view(shape);
        const Tensor sums = sum(x.permute({0, 2, 1}), {.dim = 0, .dtype = Float64});
        const Tensor places = argmax(x.permute({0, 2, 1}), {.dim = 0});
        for (int64_t i = 0; i < outputs; ++i) {
          std::vector<int64_t> line(shape[0]);
          for (int64_t row = 0; row < shape[0]; ++row) line[row] = (row * outputs + i) * 7 % 11;
          const int64_t output = i % shape[2] * shape[1] + i / shape[2];
          ASSERT_EQ(read(sums, output).real(),
                    std::accumulate(line.begin(), line.end(), int64_t{0}))
              << x.spec();
          ASSERT_EQ(read(places, output).real(),
                    std::max_element(line.begin(), line.end()) - line.begin())
              << x.spec();
        }
      }
    }
  });
}

TEST(Reductions, TakeEveryOrderOfLoopsWhoseOutputsAlias) {
  const Tensor numbers = remainder(arange(70 * 3 * 5 * 256) * 37, 101).view({70, 3, 5, 256});
  for (const DType dtype : {UInt8, BFloat16, Float64}) {
    Dims order = {0, 1, 2, 3};
    do {
      const Tensor dense = astype(numbers, dtype);
      const Tensor x = laid_out(dense, order);
      EXPECT_EQ(bytes_of(sum(x, {.dim = 1})), bytes_of(sum(dense, {.dim = 1}))) << x.spec();
      EXPECT_EQ(bytes_of(argmax(x, {.dim = 2})), bytes_of(argmax(dense, {.dim = 2}))) << x.spec();
    } while (std::next_permutation(order.begin(), order.end()));
  }
}

TEST(Scans, TakeEveryOrderOfSizesThatArePowersOfTwoAsDoFusedRows) {
  const Tensor numbers = astype(remainder(arange(1 << 15) * 37, 101), Float32).view({32, 8, 64, 2});
  Dims order = {0, 1, 2, 3};
  do {
    const Tensor x = numbers.permute(order);
    const Tensor dense = x.contiguous();
    const Tensor out = empty(x.shape());
    for (int64_t dim = 0; dim < 4; ++dim) {
      EXPECT_EQ(bytes_of(cumsum(x, dim).contiguous()), bytes_of(cumsum(dense, dim))) << x.spec();
      const auto shift = [=](const auto& y) { return y - sum(y, {.dim = dim, .keepdim = true}); };
      fuse(shift).handle()({x}, {{"out", out}});
      EXPECT_EQ(bytes_of(out), bytes_of(shift(dense))) << x.spec() << ' ' << dim;
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(Scans, KeepASmallComplexTermBetweenLargeOnesThatCancel) {
  EXPECT_TRUE(
      holds(cumsum(tensor({1e30, 1.0, -1e30}, Complex64), 0), Complex64, {1e30, 1e30, 1.0}));
}

TEST(Scans, LogCumSumExpKeepsItsBoundWhereItsTermsCancel) {
  const Tensor steps = arange(20000, DType::Float64);
  const Tensor pairs = stack({-0.2 - steps * 3e-5, sin(steps) * 0.1 - 0.1}, 1);
  const Tensor sums = logcumsumexp(pairs, 1);
  for (int64_t i = 1; i < pairs.numel(); i += 2) {
    const Real last = read(pairs, i).real();
    const Real exact = std::log(std::exp(read(pairs, i - 1).real()) + std::exp(last));
    ASSERT_LE(std::fabs(read(sums, i).real() - exact),
              4 * FloatFormat(DType::Float64).ulp(std::max(exact, -last)))
        << i;
  }
}

}  // namespace
}  // namespace stridewise::test
