// Fused functions with reductions and views. The conformance suite has the random functions.
#include "support/checks.h"

namespace stridewise::test {
namespace {

using enum DType;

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

/// The shapes reach joined rows, folded columns, stacked blocks and long lines with gaps. The
/// elements are small integers, so that every order of adding gives the same bits.
TEST(FusedRows, TakeShortLinesInAnyDirection) {
  const auto function = [](const auto& x, const auto& y, const auto& weight, const auto& of_row) {
    const auto shifted = (x - amax(x + y, {.dim = 1, .keepdim = true})) * weight;
    return std::tuple(hypot(shifted, 0) + of_row * y, sum(shifted * y, {.dim = 1}),
                      argmin(x - y, {.dim = 1}), sum(gt(x, y), {.dim = 1}),
                      sum(x, {.dim = 1, .keepdim = true}) - of_row);
  };
  const auto fused = fuse(function);
  for (const Shape& shape :
       {Shape{700, 3, 1}, Shape{650, 7, 1}, Shape{90, 50, 1}, Shape{1, 1501, 3}, Shape{2, 333, 7},
        Shape{2, 130, 17}, Shape{1, 200, 32}, Shape{101, 2, 5}, Shape{37, 24, 16}, Shape{9, 70, 10},
        Shape{2, 9, 250}}) {
    const Tensor numbers = arange(shape[0] * shape[1] * shape[2]).view(shape);
    for (const DType dtype : {Float32, Float64, Int16}) {
      const Tensor x = astype(remainder(numbers * numbers, 97), dtype);
      const Tensor y = astype(remainder(numbers, 11), dtype);
      const Tensor weight = y[0].slice(1, 0, 1);
      const Tensor of_row = x.slice(1, 0, 1);
      const Tensor cropped = cat({x, y}, 2).slice(2, 0, shape[2]);
      // In these two, one kept dimension continues the other.
      const Tensor middle_first = x.movedim(1, 0).contiguous().movedim(0, 1);
      const Tensor permuted = x.permute({1, 2, 0}).contiguous().permute({2, 0, 1});
      const auto expected = function(x, y, weight, of_row);
      for (const bool is_reproducible : {true, false}) {
        set_reproducible(is_reproducible);
        for_each_target([&] {
          for (const Tensor& input : {x, cropped, middle_first, permuted})
            EXPECT_TRUE(are_identical(fused(input, y, weight, of_row), expected)) << input.spec();
        });
      }
    }
  }
}

/// A chain adds the columns that it computes in the order of the accumulator, whatever its groups.
TEST(FusedRows, SumComputedColumnsAsStoredOnes) {
  const auto product = fuse([](auto a, auto b) { return sum(a * b, {.dim = 0}); });
  const auto stored = fuse([](auto a) { return sum(a, {.dim = 0}) * 1; });
  for (const int64_t width : {64, 70, 111, 256, 300, 1024 + 5}) {
    for (const int64_t height : {1, 3, 19, 70}) {
      const Tensor x = tan(arange(height * width, Float32)).view({height, width}) * 1e9;
      write(x, width - 2, HUGE_VAL);
      for (const Tensor& y : {exp(x * 1e-9), x[0], x.slice(1, 0, 1)})
        for_each_target([&] {
          EXPECT_TRUE(are_identical(std::tuple(product(x, y)), std::tuple(stored(x * y))))
              << x.spec() << " with " << y.spec();
        });
    }
  }
}

/// A batch norm of small images stacks the strands of several channels. The elements are small
/// integers, so that every order of adding gives the same bits.
TEST(FusedRows, ReduceSmallImagesOverTheirBatch) {
  const auto function = [](const auto& x, const auto& weight, const auto& of_image) {
    const auto top = amax(x * of_image, {.dim = {0, 2}, .keepdim = true});
    return std::tuple((x - top) * weight, top, sum(x * x - top, {.dim = {0, 2}}),
                      sum(gt(x, weight), {.dim = {0, 2}}));
  };
  const auto fused = fuse(function);
  for (const Shape& shape : {Shape{16, 2, 2}, Shape{17, 131, 49}, Shape{40, 700, 4},
                             Shape{3000, 5, 63}, Shape{33, 3, 9}}) {
    const Tensor numbers = arange(shape[0] * shape[1] * shape[2]).view(shape);
    for (const DType dtype : {Float32, Float64, Int16}) {
      const Tensor x = astype(remainder(numbers * numbers, 29), dtype);
      const Tensor weight = x[1].slice(1, 0, 1);
      const Tensor of_image = x.slice(2, 1, 2);
      const auto expected = function(x, weight, of_image);
      for_each_target(
          [&] { EXPECT_TRUE(are_identical(fused(x, weight, of_image), expected)) << x.spec(); });
    }
  }
}

/// So many temporaries make the smallest tiles, which have fewer elements than a matrix has rows.
TEST(FusedRows, TakeWideMatricesInSmallTiles) {
  const auto function = [](const auto& x) {
    std::vector terms = {x + 0};
    for (int i = 1; i < 24; ++i) terms.push_back(hypot(x, i));
    for (size_t i = terms.size() - 1; i > 0; --i) terms[0] = fmax(terms[0], terms[i]);
    return amax(terms[0], {.dim = 1});
  };
  for (const int64_t width : {256, 257, 384}) {
    const Tensor x = arange(16 * width, Float64).view({8, 2, width});
    EXPECT_EQ(bytes_of(fuse(function)(x)), bytes_of(function(x))) << width;
  }
}

TEST(FusedStages, PromoteThePartsOfAJoinBeforeTheyCastThem) {
  const Tensor integers = tensor({2049, 70000}, Int32);
  const Tensor half = tensor({1.0}, Float16);
  const auto widened = fuse([](auto a, auto b) { return astype(cat({a, b}), Float32); });
  EXPECT_TRUE(holds(widened(integers, half), Float32, {2048.0, HUGE_VAL, 1.0}));
  const auto joined = fuse([](auto a, auto b) { return cat({a, b}); });
  EXPECT_TRUE(holds(joined(integers, half, {.out = empty({3}, Float32)}), Float32,
                    {2048.0, HUGE_VAL, 1.0}));
}

/// A plain copy keeps a stage of its own, and a stage has at most 16 outputs.
TEST(FusedStages, ComputeEqualPartsOfAJoinTogether) {
  const Tensor x = linspace(-2, 2, 3 * 700).view({3, 700});
  for (const int64_t dim : {0, 1}) {
    for (const int count : {2, 16, 20}) {
      const auto function = [=](const auto& a, const auto& b) {
        std::vector parts = {a * b, a};
        parts.push_back(parts[0]);
        for (int i = 2; i < count; ++i) parts.push_back(sin(a) + i);
        parts.push_back(exp(b));
        return cat(parts, dim);
      };
      const auto fused = fuse(function);
      EXPECT_EQ(bytes_of(fused(x, x * 3)), bytes_of(function(x, x * 3)));
      const std::string stages = to_string(fused.prepare({x, x}));
      EXPECT_EQ(stages.find("stage 3") != std::string::npos, count >= 16) << stages;
      EXPECT_EQ(stages.find("stage 4"), std::string::npos) << stages;
      // The same function must give up that schedule once its last part is smaller.
      const Tensor line = x.slice(dim, 0, 1);
      EXPECT_EQ(bytes_of(fused(x, line)), bytes_of(function(x, line)));
    }
  }
}

TEST(FusedStages, RepeatCheapStepsOnTheViewsOfTheirInputs) {
  const auto function = [](const auto& x, const auto& row, const auto& column) {
    const auto sums = astype(x, Float32) * column + row;
    const auto halves = sums.chunk(2, 1);
    return halves[0] * relu(halves[1]) - sums.transpose(0, 1).chunk(2, 0)[1].transpose(0, 1) +
           sums.slice(1, {}, {}, -2);
  };
  const auto fused = fuse(function);
  for (const int64_t width : {2, 6, 300}) {
    const Tensor x = astype(linspace(-3, 3, 5 * width), BFloat16).view({5, width});
    const Tensor row = linspace(1, 2, width);
    for (const Tensor& column : {linspace(-1, 1, 5).view({5, 1}), tensor(0.5)}) {
      EXPECT_EQ(bytes_of(fused(x, row, column)), bytes_of(function(x, row, column)));
      EXPECT_EQ(to_string(fused.prepare({x, row, column})).find("stage 2"), std::string::npos);
    }
  }
}

TEST(FusedStages, StoreAValueThatIsCostlyOrCheckedOrTrimmed) {
  const Tensor x = arange(1, 13).view({3, 4});
  const auto is_stored = [&](auto function) {
    return to_string(fuse(function).prepare({x})).find("stage 2") != std::string::npos;
  };
  EXPECT_FALSE(is_stored([](auto a) { return (a + a).select(1, 0) * 2; }));
  EXPECT_TRUE(is_stored([](auto a) { return erf(a + a).select(1, 0) * 2; }));
  EXPECT_TRUE(is_stored([](auto a) { return (a + a).slice(1, 1) - (a + a).slice(1, 0, -1); }));
  // The zero lies outside the view, and is refused all the same.
  const auto divided = fuse([](auto a, auto b) { return floor_divide(a, b).select(1, 0); });
  EXPECT_THROW(divided(x, x - 2), Error);
  EXPECT_NE(to_string(divided.prepare({x, x})).find("stage 3"), std::string::npos);
}

TEST(FusedStages, StoreACheapValueThatALaterStageBroadcasts) {
  const auto function = [](const auto& x, const auto& weights) {
    return x * (weights / sum(weights));
  };
  const Tensor x = arange(800, Float32).view({100, 8});
  EXPECT_EQ(bytes_of(fuse(function)(x, x[1])), bytes_of(function(x, x[1])));
  EXPECT_NE(to_string(fuse(function).prepare({x, x[1]})).find("stage 2: mul\n"), std::string::npos);
}

TEST(FusedStages, RepeatStepsOnViewsOfUnknownSizeAndKeepTheirStrides) {
  const auto function = [](const auto& x, const auto& row) {
    return (x + row).transpose(0, 1).unsqueeze(0) + x.transpose(0, 1);
  };
  const auto fused = fuse(function);
  const PreparedCall prepared =
      fused.prepare({TensorSpec(Float32, {unknown_size(9), 2}), TensorSpec(Float32, {2})});
  EXPECT_EQ(to_string(prepared).find("stage 2"), std::string::npos);
  const Tensor x = arange(18, Float32).view({9, 2});
  const Tensor result = zeros({9, 2});
  prepared.run({x.data_ptr(), x[1].data_ptr()}, {result.mutable_data_ptr()}, {.sizes = {2}});
  EXPECT_TRUE(holds(result.slice(0, 0, 3), Float32, {{2, 5}, {6, 9}, {0, 0}}));
  const auto widened = [](const auto& z) { return (z + 1).transpose(0, 1).unsqueeze(0) + z; };
  const Tensor column = ones({2, 1});
  EXPECT_EQ(fuse(widened)(column).strides(), widened(column).strides());
}

TEST(FusedStages, StoreNoCastBeforeAViewOrAfterAJoin) {
  const auto function = [](const auto& x) {
    const auto pairs = astype(x, Float32).reshape({2, -1, 2});
    const auto even = pairs.select(2, 0);
    const auto odd = pairs.select(2, 1);
    return astype(stack({even - odd * 0.3, odd + even * 0.3}, -1).flatten(1), BFloat16);
  };
  const auto fused = fuse(function);
  const Tensor x = astype(arange(24), BFloat16).view({2, 12});
  const Tensor expected = function(x);
  EXPECT_EQ(bytes_of(fused(x)), bytes_of(expected));
  EXPECT_EQ(to_string(fused.prepare({x})).find("stage 2"), std::string::npos);
  // A wider `out` still gets the rounded values.
  EXPECT_EQ(bytes_of(fused(x, {.out = empty({2, 12}, Float32)})),
            bytes_of(astype(expected, Float32)));
  EXPECT_EQ(bytes_of(fused(x, {.out = x})), bytes_of(expected));
}

}  // namespace
}  // namespace stridewise::test
