#include "support/checks.h"

namespace stridewise::test {
namespace {

using enum DType;

TEST(Unique, CountsRunsThatCrossAnyPosition) {
  const Tensor x = floor_divide(arange(5000), 700);
  const UniqueResult found = unique_consecutive(x, {.return_inverse = true, .return_counts = true});
  EXPECT_TRUE(holds(found.values, Int64, {0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(holds(found.counts, Int64, {700, 700, 700, 700, 700, 700, 700, 100}));
  EXPECT_EQ(bytes_of(found.inverse_indices), bytes_of(x));
}

TEST(Unique, KeepsEachNanOfARunAndTheFirstZero) {
  for_each_target([] {
    for (const DType dtype : {Float32, Float64}) {
      const Tensor runs = tile(tensor({-0.0, 0.0, 1.0, 1.0, NAN, NAN, 2.0}, dtype), {1000});
      EXPECT_EQ(bytes_of(unique_consecutive(runs).values),
                bytes_of(tile(tensor({-0.0, 1.0, NAN, NAN, 2.0}, dtype), {1000})));
    }
  });
}

TEST(Unique, HasThreeResultsWhateverTheFlags) {
  const Tensor x = tensor({{3, 1, 3}, {0, 5, 0}});
  const UniqueResult found = unique(x, {.dim = 1, .return_inverse = true});
  EXPECT_TRUE(holds(found.values, Int64, {{1, 3}, {5, 0}}));
  EXPECT_TRUE(holds(found.inverse_indices, Int64, {1, 0, 1}));
  EXPECT_EQ(found.counts.shape(), Shape{0});
  EXPECT_EQ(call("_unique", {x}).size(), 3U);
  EXPECT_TRUE(
      holds(call("_unique_dim", {x, 1}, {{"return_counts", true}})[2].tensor(), Int64, {1, 2}));
  EXPECT_EQ(unique_dim(empty({0, 3}), 1).values.shape(), (Shape{0, 1}));
}

TEST(Selection, RefusesAnOutOfAnotherSizeAndWritesNothing) {
  const Tensor x = tensor({4, 0, 4});
  const Tensor out = full({3}, 9);
  EXPECT_REFUSAL(masked_select(x, x > 0, {.out = out}), Shape, "[3]", "[2]");
  EXPECT_REFUSAL(unique(x, {.return_inverse = true, .out = {empty({1}, Int64), out}}), Shape,
                 "values", "[2]");
  EXPECT_REFUSAL(masked_select(x, x), DType, "mask", "bool");
  EXPECT_TRUE(holds(out, Int64, {9, 9, 9}));
}

TEST(Selection, FillsAFixedCapacityAndReportsTheTrueCount) {
  const Tensor x = tensor({4, 0, 7, 4});
  const Tensor buffer = full({5}, 9.0);
  EXPECT_TRUE(holds(masked_select_into(x, x > 0, buffer), Int64, 3));
  EXPECT_TRUE(holds(buffer, Float32, {4, 7, 4, 9, 9}));
  const Tensor rows = empty({2, 1}, Int64);
  EXPECT_TRUE(holds(nonzero_into(x, rows, {.count = empty({}, Int32)}), Int32, 3));
  EXPECT_TRUE(holds(rows.view({2}), Int64, {0, 2}));
  const Tensor counts = empty({2}, Int64);
  EXPECT_TRUE(holds(unique_into(x, empty({2}, Int64), {.counts = counts}), Int64, 3));
  EXPECT_TRUE(holds(counts, Int64, {1, 2}));
  EXPECT_TRUE(holds(call("unique_into", {x})[0].tensor(), Int64, {0, 4, 7, 0}));
}

TEST(UnknownSizes, AreBoundedAndFlowThroughLaterOps) {
  const auto infer = [](std::string_view op, std::initializer_list<Value> arguments) {
    return find_op(op).infer(arguments)[0];
  };
  const TensorSpec input(Float32, {1, 6});
  const TensorSpec found = infer("nonzero", {input});
  EXPECT_EQ(to_string(found.shape()), "[<=6, 2]");
  EXPECT_EQ(size_bound(found.shape()[0]), 6);
  EXPECT_EQ(found.end_offset(), 96);
  EXPECT_EQ(infer("add", {found, found}), found);
  EXPECT_EQ(infer("div", {TensorSpec(Int8, {1, 1}), found}), TensorSpec(Float32, found.shape()));
  EXPECT_EQ(infer("sum", {found, 1}).shape(), Shape{found.shape()[0]});
  EXPECT_EQ(infer("amax", {found, 0}).shape(), Shape{2});
  EXPECT_EQ(to_string(infer("unique", {found})), "int64[<=12]");
  EXPECT_EQ(to_string(infer("nonzero", {TensorSpec(Bool, {})})), "int64[<=1, 0]");
  EXPECT_EQ(to_string(infer("nonzero", {TensorSpec(Bool, {0})})), "int64[0, 1]");
  EXPECT_REFUSAL(infer("add", {found, infer("nonzero", {input})}), Shape, "[<=6, 2]",
                 "depends on data");
  EXPECT_REFUSAL(infer("add", {found, TensorSpec(Int8, {6, 2})}), Shape, "depends on data");
  EXPECT_REFUSAL(Tensor(found), Shape, "unknown");
}

}  // namespace
}  // namespace stridewise::test
