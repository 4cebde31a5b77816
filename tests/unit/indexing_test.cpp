// What the conformance suite's random calls do not reach: the C++ functions, refusals and limits.
#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

constexpr DType kInt = DType::Int64;
constexpr DType kFloat = DType::Float32;

TEST(Indexing, EachFunctionReachesItsOp) {
  const Tensor x = tensor({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}});
  const Tensor i = tensor({1, 0});
  const Tensor column = tensor({{2}, {0}});
  EXPECT_TRUE(holds(gather(x, 1, column), kFloat, {{3}, {4}}));
  EXPECT_TRUE(holds(take_along_dim(x, tensor({-1})), kFloat, {6}));
  EXPECT_TRUE(holds(index_select(x, 1, i), kFloat, {{2, 1}, {5, 4}}));
  EXPECT_TRUE(holds(stridewise::index(x, {i, i}), kFloat, {5, 1}));
  EXPECT_TRUE(holds(stridewise::index(x, {x > 4}), kFloat, {5, 6}));
  EXPECT_TRUE(holds(embedding(tensor({1}), x), kFloat, {{4, 5, 6}}));
  EXPECT_TRUE(
      holds(embedding_bag(i, x, tensor({0, 2}), {.mode = "sum"}), kFloat, {{5, 7, 9}, {0, 0, 0}}));
  EXPECT_TRUE(holds(embedding_bag(i.unsqueeze(0), x), kFloat, {{2.5, 3.5, 4.5}}));
  EXPECT_TRUE(holds(one_hot(i), kInt, {{0, 1}, {1, 0}}));
  EXPECT_TRUE(holds(repeat_interleave(i, 2), kInt, {1, 1, 0, 0}));
  EXPECT_TRUE(holds(scatter(x, 1, column, 9), kFloat, {{1, 2, 9}, {9, 5, 6}}));
  EXPECT_TRUE(holds(scatter_add(x, 1, column, x), kFloat, {{1, 2, 4}, {8, 5, 6}}));
  EXPECT_TRUE(holds(scatter_reduce(x, 1, column, x, "amin"), kFloat, {{1, 2, 1}, {4, 5, 6}}));
  EXPECT_TRUE(holds(index_put(x, {std::nullopt, i}, 0), kFloat, {{0, 0, 3}, {0, 0, 6}}));
  EXPECT_TRUE(holds(index_add(x, 0, i, x, {.alpha = -1}), kFloat, {{-3, -3, -3}, {3, 3, 3}}));
  EXPECT_TRUE(holds(index_copy(x, 0, i, x), kFloat, {{4, 5, 6}, {1, 2, 3}}));
  EXPECT_TRUE(holds(index_fill_(copy(x), 1, i, 7), kFloat, {{7, 7, 3}, {7, 7, 6}}));
  EXPECT_TRUE(holds(masked_scatter(x, x > 4, x), kFloat, {{1, 2, 3}, {4, 1, 2}}));
  EXPECT_TRUE(holds(select_scatter(x, i, 1, -1), kFloat, {{1, 2, 1}, {4, 5, 0}}));
  EXPECT_TRUE(holds(slice_scatter(i, tensor({8}), {.start = 1}), kInt, {1, 8}));
  EXPECT_TRUE(holds(bincount(i, {.minlength = 3}), kInt, {1, 1, 0}));
  EXPECT_TRUE(holds(cat({i, x[0]}), kFloat, {1, 0, 1, 2, 3}));
  EXPECT_TRUE(holds(stack({i, i}, 1), kInt, {{1, 1}, {0, 0}}));
  EXPECT_TRUE(holds(pad(i, {1, -1}, {.value = 5}), kInt, {5, 1}));
  EXPECT_TRUE(holds(repeat(i, {1, 2}), kInt, {{1, 0, 1, 0}}));
  EXPECT_TRUE(holds(tile(i, {2}), kInt, {1, 0, 1, 0}));
  EXPECT_TRUE(holds(roll(x, 1), kFloat, {{6, 1, 2}, {3, 4, 5}}));
  EXPECT_TRUE(holds(tril(x), kFloat, {{1, 0, 0}, {4, 5, 0}}));
  EXPECT_TRUE(holds(triu_(copy(x), 1), kFloat, {{0, 2, 3}, {0, 0, 6}}));
  EXPECT_TRUE(holds(diff(x, {.dim = 0}), kFloat, {{3, 3, 3}}));
  EXPECT_TRUE(holds(topk(x, 2).indices, kInt, {{2, 1}, {2, 1}}));
  EXPECT_TRUE(holds(kthvalue(x, 2).values, kFloat, {2, 5}));
  EXPECT_TRUE(holds(cummax(i, 0).indices, kInt, {0, 0}));
  EXPECT_TRUE(holds(cummin(i, 0).values, kInt, {1, 0}));
  EXPECT_TRUE(holds(searchsorted(x[0], 2, {.right = true}), kInt, 2));
  EXPECT_TRUE(holds(bucketize(i, x[0]), kInt, {0, 0}));
  EXPECT_TRUE(holds(isin(i, x), DType::Bool, {true, false}));
}

TEST(Indexing, ARefusalNamesTheIndexAndTheSize) {
  const Tensor x = zeros({3, 4});
  EXPECT_REFUSAL(index_select(x, 1, tensor({0, 17})), Index, "index_select", "17", "4");
  EXPECT_REFUSAL(stridewise::index(x, {tensor({0}), tensor({-5})}), Index, "-5", "4");
  EXPECT_REFUSAL(index_select(zeros({3, 0}), 0, tensor({3})), Index, "3");
  EXPECT_REFUSAL(gather(x, 0, tensor({{0.0}})), DType, "int32 or int64");
  EXPECT_REFUSAL(embedding_bag(tensor({0, 1}), x, tensor({0, 3})), Index, "offset 1 is 3");
  EXPECT_REFUSAL(masked_scatter(x, x == 0, zeros({11})), Shape, "12 true");
  EXPECT_REFUSAL(bincount(tensor({2, -1})), Index, "-1");
  EXPECT_REFUSAL(bincount(astype(tensor({2, -3}), DType::Int8)), Index, "-3");
  EXPECT_REFUSAL(bincount(tensor({-1}).view(DType::UInt64)), Shape, "18446744073709551615",
                 "too large");
  EXPECT_REFUSAL(repeat_interleave(x[0], tensor({1, 1, 1, 2}), {.output_size = 4}), Shape,
                 "add up to 5");
  EXPECT_REFUSAL(cat({x, zeros({3, 5})}), Shape, "tensor 1", "[3, 5]");
  EXPECT_REFUSAL(pad(x, {4, 0}, {.mode = "reflect"}), Shape, "reflect");
  EXPECT_REFUSAL(topk(x, 5), Index, "k is 5");
}

TEST(Indexing, AFusedFunctionRefusesAnIndexThatItWouldNotRead) {
  const auto first_row =
      fuse([](const Traced& table, const Traced& index) { return embedding(index, table)[0] + 1; });
  const Tensor out = zeros({4});
  EXPECT_REFUSAL(first_row(zeros({3, 4}), tensor({0, 3}), {.out = out}), Index, "embedding", "3");
  EXPECT_TRUE(holds(out, kFloat, {0, 0, 0, 0}));
}

TEST(Indexing, InputsAreReadBeforeAnOverlappingOutIsWritten) {
  const Tensor x = tensor({2, 0, 1});
  EXPECT_TRUE(holds(gather(x, 0, x, {.out = x}), kInt, {1, 2, 0}));
  EXPECT_TRUE(holds(index_add_(x, 0, x, x), kInt, {1, 3, 2}));
  EXPECT_TRUE(holds(roll(x, 1, 0, {.out = x}), kInt, {2, 1, 3}));
  EXPECT_TRUE(holds(cat({x.slice(0, 1), x.slice(0, 0, 1)}, 0, {.out = x}), kInt, {1, 3, 2}));
  const auto rotate = fuse([](const Traced& v) { return cat({-v.slice(0, 1), v.slice(0, 0, 1)}); });
  EXPECT_TRUE(holds(rotate(x, {.out = x}), kInt, {-3, -2, 1}));
}

TEST(Indexing, IndicesThatAreAResultAreReadFromThere) {
  EXPECT_EQ(to_string(find_op("cummax").prepare({TensorSpec(kFloat, {2, 50}), 1})),
            "stage 1: cumargmax\n  2 rows of 50, reads 400 bytes, writes 800 bytes\n"
            "stage 2: cummax, cast\n  100 elements, reads 1200 bytes, writes 400 bytes");
  const auto twice = fuse([](const Traced& x) {
    const auto [values, indices] = cummax(x, 0);
    return std::array{indices, values, indices};
  });
  const auto [indices, values, again] = twice(tensor({5, 3, 7, 4}));
  EXPECT_TRUE(holds(indices, kInt, {0, 0, 2, 2}));
  EXPECT_TRUE(holds(values, kInt, {5, 5, 7, 7}));
  EXPECT_TRUE(holds(again, kInt, {0, 0, 2, 2}));
}

TEST(Indexing, AnOrderMayBeAResultAnIndexAndAView) {
  const auto ordered = fuse([](const Traced& x) {
    const Traced order = argsort(x);
    return std::array{order, gather(x, 0, order), order, order.slice(0, 1)};
  });
  const auto [order, values, again, rest] = ordered(tensor({5, 3, 4}));
  EXPECT_TRUE(holds(order, kInt, {1, 2, 0}));
  EXPECT_TRUE(holds(values, kInt, {3, 4, 5}));
  EXPECT_TRUE(holds(again, kInt, {1, 2, 0}));
  EXPECT_TRUE(holds(rest, kInt, {2, 0}));
}

TEST(Indexing, RunningIndicesMayGoToAnyLayoutOrReplaceTheInput) {
  const Tensor x = tensor({5, 3, 7, 4});
  const Tensor values = zeros({4}, kInt);
  for (const Tensor& indices : {zeros({8}, kInt).slice(0, {}, {}, -2), x}) {
    cummax(x, 0, {.out = {values, indices}});
    EXPECT_TRUE(holds(indices, kInt, {0, 0, 2, 2}));
    EXPECT_TRUE(holds(values, kInt, {5, 5, 7, 7}));
    fill_(values, 0);
  }
}

TEST(Indexing, MovesShortRowsOfEveryLengthAndNoByteBesideThem) {
  const Tensor order = tensor({2, 0, 1});
  for (int64_t length = 1; length <= 70; ++length) {
    const Tensor rows = astype(arange(3 * length), DType::UInt8).view({3, length});
    const Tensor gathered = full({3, length + 2}, 255, DType::UInt8);
    const Tensor scattered = copy(gathered);
    index_select(rows, 0, order, {.out = gathered.narrow(1, 1, length)});
    index_copy_(scattered.narrow(1, 1, length), 0, order, rows);
    std::vector<uint8_t> expected_gathered(3 * (length + 2), 255);
    std::vector<uint8_t> expected_scattered = expected_gathered;
    for (int64_t row = 0; row < 3; ++row) {
      const int64_t picked = (row + 2) % 3;
      for (int64_t i = 0; i < length; ++i) {
        expected_gathered[row * (length + 2) + 1 + i] = static_cast<uint8_t>(picked * length + i);
        expected_scattered[picked * (length + 2) + 1 + i] = static_cast<uint8_t>(row * length + i);
      }
    }
    ASSERT_EQ(bytes_of(gathered), expected_gathered) << length;
    ASSERT_EQ(bytes_of(scattered), expected_scattered) << length;
  }
}

TEST(Indexing, OneHotTellsApartClassesThatAgreeInTheirLowBits) {
  for (const int64_t count : {INT16_MAX, INT16_MAX + 1, 70000})
    EXPECT_TRUE(holds(nonzero(one_hot(tensor({count - 1}), count)), kInt, {{0, count - 1}}));
}

TEST(Copy, RearrangesSmallBlocksInAnyLayout) {
  Random random(5);
  for (int trial = 0; trial < 150; ++trial) {
    const DType dtype = std::array{DType::Int16, kFloat, kInt, DType::Complex128}[trial % 4];
    Shape shape = {random.integer(2, 20)};
    for (int64_t dims = random.integer(2, 4); dims > 0; --dims)
      shape.push_back(random.integer(2, 6));
    Tensor x = astype(arange(2 * TensorSpec(dtype, shape).numel()), dtype);
    shape[1] *= 2;
    x = x.view(shape).slice(1, {}, {}, random.chance(0.5) ? 2 : -2);
    x = x.transpose(1, random.integer(2, x.dim() - 1));
    if (random.chance(0.3)) x = x.narrow(-2, 0, 1).expand(x.shape());
    // The output has gaps between its blocks, which must stay as they are.
    Shape both = x.shape();
    both[0] *= 2;
    const Tensor whole = full(both, -1, dtype);
    copy(x, {.out = whole.slice(0, 0, {}, 2)});
    const Tensor result = whole.slice(0, 0, {}, 2);
    const Tensor gaps = whole.slice(0, 1, {}, 2);
    for (int64_t i = 0; i < x.numel(); ++i)
      ASSERT_TRUE(read(result, i) == read(x, i) && read(gaps, i) == Number(-1)) << x.spec();
  }
}

TEST(Indexing, GathersAndJoinsTakeEveryOrderOfLoopsThatAlias) {
  for (const DType dtype : {UInt8, Float32, Int64}) {
    const Tensor dense =
        astype(remainder(arange(19 * 256 * 36) * 37, 251), dtype).view({19, 256, 3, 12});
    Dims order = {0, 1, 2, 3};
    do {
      const Tensor x = laid_out(dense, order);
      const int64_t dim = order[2];
      const Tensor picks = remainder(arange(21) * 5, dense.shape()[dim]);
      EXPECT_EQ(bytes_of(index_select(x, dim, picks)), bytes_of(index_select(dense, dim, picks)))
          << x.spec();
      EXPECT_EQ(bytes_of(cat({x, dense}, dim)), bytes_of(cat({dense, dense}, dim))) << x.spec();
    } while (std::next_permutation(order.begin(), order.end()));
  }
}

TEST(Joining, InterleavesLongParts) {
  for (const int64_t count : {2, 3, 4, 5, 16}) {
    std::vector<Tensor> parts;
    parts.reserve(count);
    for (int64_t i = 0; i < count; ++i) parts.push_back(arange(1100).view({2, -1}) * count + i);
    const Tensor expected = astype(arange(1100 * count), DType::Int16);
    EXPECT_EQ(bytes_of(stack(parts, -1, {.dtype = DType::Int16})), bytes_of(expected)) << count;
    for (Tensor& part : parts) part = part.unsqueeze(-1);
    EXPECT_EQ(bytes_of(cat(parts, -1, {.dtype = DType::Int16})), bytes_of(expected)) << count;
  }
}

TEST(Joining, ATriangleTakesAnyDiagonal) {
  for (const Shape& shape : {Shape{1, 1}, Shape{2, 5}, Shape{5, 2}}) {
    for (const int64_t diagonal :
         std::array<int64_t, 10>{INT64_MIN, -5, -4, -1, 0, 1, 3, 4, 5, INT64_MAX}) {
      const Tensor lower = tril(ones(shape), diagonal);
      const Tensor upper = triu(ones(shape), diagonal);
      for (int64_t i = 0; i < lower.numel(); ++i) {
        const int64_t own = i % shape[1] - i / shape[1];
        EXPECT_EQ(read(lower, i).real(), own <= diagonal ? 1 : 0) << shape << ' ' << diagonal;
        EXPECT_EQ(read(upper, i).real(), own >= diagonal ? 1 : 0) << shape << ' ' << diagonal;
      }
    }
  }
}

TEST(Indexing, TwoIndicesPickAndAddAcrossManyRowsInAnyLayout) {
  Random random(6);
  for (const int64_t count : {5, 256, 600}) {
    for (const bool is_transposed : {false, true}) {
      const Tensor numbers = arange(7 * 3 * 9);
      const Tensor x =
          is_transposed ? numbers.view({9, 7, 3}).permute({1, 2, 0}) : numbers.view({7, 3, 9});
      const Tensor i = arange(count) * random.integer(1, 6) % 7;
      const Tensor j = arange(count) % 3;
      const Tensor picked = index(x, {i, j});
      const Tensor sums = index_put(x, {i, j}, picked, {.accumulate = true});
      std::vector<int64_t> uses(21, 1);
      for (int64_t row = 0; row < count; ++row) {
        const int64_t place = i[row].item<int64_t>() * 3 + row % 3;
        ++uses[place];
        ASSERT_EQ(bytes_of(picked[row]), bytes_of(x[place / 3][place % 3]));
      }
      for (int64_t k = 0; k < x.numel(); ++k)
        ASSERT_EQ(read(sums, k).real(), read(x, k).real() * uses[k / 9]);
    }
  }
}

TEST(Indexing, TheLastOfRepeatedIndicesWinsInAnyLayoutOfTheTarget) {
  const Tensor picks = tensor({2, 0, 2, 3, 0});
  std::array<int64_t, 3> order = {0, 1, 2};
  do {
    for (int64_t dim = 0; dim < 3; ++dim) {
      const auto target = [&] {
        return zeros({6, 6, 6}, kInt).permute({order[0], order[1], order[2]});
      };
      const Tensor rows = arange(5 * 36).view({5, 6, 6});
      const Tensor copied = index_copy_(target(), dim, picks, rows.movedim(0, dim));
      const Tensor filled = index_fill(target(), dim, picks, 9);
      for (const auto& [place, row] : {std::pair{0, 4}, {1, -1}, {2, 2}, {3, 3}, {5, -1}}) {
        EXPECT_EQ(bytes_of(copied.select(dim, place)), bytes_of(row < 0 ? rows[0] * 0 : rows[row]));
        EXPECT_EQ(bytes_of(filled.select(dim, place)), bytes_of(full({6, 6}, row < 0 ? 0 : 9)));
      }
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(Indexing, AMaskGivesAContiguousResultAsInferenceSays) {
  const Tensor x = arange(24).view({2, 3, 4}).permute({2, 1, 0});
  const Tensor picked = index(x, {tensor({true, false, false, true}), tensor({2, 0})});
  EXPECT_TRUE(holds(picked, kInt, {{8, 20}, {3, 15}}));
  EXPECT_TRUE(picked.is_contiguous());
  EXPECT_TRUE(index(x, {tensor({true, false, true, true})}).is_contiguous());
}

TEST(Indexing, AMaskFillsLongRowsInPlace) {
  const Tensor x = ones({3, 2, 40}, kInt);
  index_put_(x, {tensor({true, false, true})}, tensor(5));
  EXPECT_TRUE(holds(sum(x, {.dim = 2}), kInt, {{200, 200}, {40, 40}, {200, 200}}));
}

TEST(Indexing, AMeanCountsAnExpandedIndexInEachColumnThatItCovers) {
  const Tensor src = tensor({{2, 4, 6}, {4, 8, 12}, {9, 9, 9}}, kFloat);
  const Tensor rows = tensor({{1}, {1}, {0}});
  EXPECT_TRUE(holds(scatter_reduce(zeros({2, 3}), 0, rows.expand({3, 3}), src, "mean"), kFloat,
                    {{4.5, 4.5, 4.5}, {2, 4, 6}}));
  EXPECT_TRUE(holds(scatter_reduce(full({2, 3}, 3.0), 0, rows.expand({3, 2}), src, "mean"), kFloat,
                    {{6, 6, 3}, {3, 5, 3}}));
}

TEST(Joining, APreparedTriangleTakesAnySizeUpToItsBound) {
  const PreparedCall lower = find_op("tril").prepare({TensorSpec(kInt, {unknown_size(5), 3}), -1});
  const Tensor x = ones({5, 3}, kInt);
  for (const int64_t rows : {0, 1, 2, 5}) {
    const Tensor out = full({5, 3}, 9, kInt);
    lower.run({x.data_ptr()}, {out.mutable_data_ptr()}, {.sizes = {rows}});
    for (int64_t i = 0; i < out.numel(); ++i)
      EXPECT_EQ(read(out, i), Number(i / 3 >= rows ? 9 : (i % 3 < i / 3 ? 1 : 0))) << rows;
  }
}

TEST(Joining, AFusedFunctionComputesEachPartInItsPlace) {
  const auto rotary = fuse([](const Traced& x, const Traced& cos, const Traced& sin) {
    const std::vector<Traced> halves = x.chunk(2, -1);
    return cat({halves[0] * cos - halves[1] * sin, halves[1] * cos + halves[0] * sin}, -1);
  });
  const TensorSpec half(kFloat, {10, 4});
  EXPECT_EQ(
      to_string(rotary.handle().prepare({TensorSpec(kFloat, {10, 8}), half, half})),
      "stage 1: mul, mul, sub, mul, mul, add\n  40 elements, reads 640 bytes, writes 320 bytes");
}

TEST(Joining, TakesLongListsAndManyDimensions) {
  const Tensor numbers = arange(5000);
  EXPECT_EQ(bytes_of(stack(numbers.unbind())), bytes_of(numbers));
  const Tensor repeated =
      repeat(numbers.slice(0, 0, 512).view(Shape::filled(9, 2)), Dims::filled(9, 2));
  EXPECT_EQ(sum(repeated).item<int64_t>(), 512 * 511 / 2 * 512);
  EXPECT_EQ(read(repeated, repeated.numel() - 2), Number(510));
}

TEST(Factories, LinspaceEyeAndTheLikeForms) {
  EXPECT_TRUE(holds(linspace(-1, 1, 5), kFloat, {-1, -0.5, 0, 0.5, 1}));
  EXPECT_TRUE(holds(linspace(3, 9, 1), kFloat, {3}));
  for (const DType dtype : {DType::Int16, kFloat, DType::Float64, DType::Complex64}) {
    const Tensor spaced = linspace(-5000, 5000, 10001, {.dtype = dtype});
    const Tensor counted = arange(-5000.0, 5001, {.dtype = dtype});
    for (int64_t i = 0; i < spaced.numel(); ++i)
      ASSERT_TRUE(read(spaced, i) == Number(i - 5000) && read(counted, i) == Number(i - 5000)) << i;
  }
  EXPECT_TRUE(holds(linspace(-1e308, 1e308, 3, {.dtype = DType::Float64}), DType::Float64,
                    {-1e308, 0, 1e308}));
  EXPECT_REFUSAL(linspace(0, 300, 2, {.dtype = DType::UInt8}), Overflow, "300");
  EXPECT_TRUE(holds(eye(2, 3), kFloat, {{1, 0, 0}, {0, 1, 0}}));
  const Tensor like = full_like(zeros({2, 6}).slice(1, {}, {}, 2).transposed(), 7, {.dtype = kInt});
  EXPECT_TRUE(holds(like, kInt, {{7, 7}, {7, 7}, {7, 7}}));
  EXPECT_EQ(like.strides(), (Strides{1, 3}));
}

}  // namespace
}  // namespace stridewise::test
