#include "memory/heap.h"
#include "support/checks.h"

namespace stridewise::test {
namespace {

template <class Call>
int64_t allocations_when_warm(Call call) {
  call();
  const int64_t before = heap.requests;
  call();
  return heap.requests - before;
}

TEST(Allocations, AreCounted) {
  const Tensor x = ones({16});
  EXPECT_GT(allocations_when_warm([&] { neg(x); }), 0);
}

TEST(Allocations, NoneInAWarmCallWithOut) {
  set_num_threads(2);
  for (const int64_t side : {4, 100, 700}) {
    for (const DType dtype : kReals - DType::UInt64) {
      const Tensor a = ones({side, side}, dtype);
      const Tensor b = ones({side, side}, DType::Int16);
      const Tensor mask = ones({side}, DType::Bool);
      const Tensor out = empty({side, side}, DType::Complex128);
      const int64_t count = allocations_when_warm([&] {
        add(a, a, {.out = a});
        add(a, b.transpose(0, 1), {.alpha = 2, .out = out});
        mul(a[0], b, {.out = out.transpose(0, 1)});
        div(a, b, {.rounding_mode = "floor", .out = out});
        expm1(a, {.dtype = DType::Float64, .out = out});
        where(mask, a, 2, {.out = out});
        copy(a, {.out = out});
        sum(a, {.dim = 0, .out = out[0]});
        var(a, {.dtype = DType::Float64, .out = out[0][0]});
        cumsum(a, 1, {.out = out});
        cumsum(out, 0, {.out = out});
        call("lt", {a, 2.5}, {{"out", out}, {"rules", "torch"}});
      });
      EXPECT_EQ(count, 0) << dtype << ", side " << side;
    }
  }
}

TEST(Allocations, NoneForANewSizeOrScalar) {
  const auto fused =
      fuse([](auto x, auto row, auto s) { return x * (1 - s) + exp(row) / pow(s, 2); });
  const Tensor x = ones({300, 8});
  const Tensor y = empty({300, 8});
  const Tensor integers = ones({300}, DType::Int32);
  const PreparedCall prepared =
      fused.prepare({TensorSpec(DType::Float32, {unknown_size(300), 8}), x[0], 0.5});
  const auto step = [&](int64_t size) {
    const Tensor from = x.slice(0, 0, size);
    const Tensor to = y.slice(0, 0, size);
    const double scalar = 1 / static_cast<double>(size);
    fused(from, x[0], scalar, {.out = to});
    prepared.run({x.data_ptr(), x.data_ptr()}, {y.mutable_data_ptr()},
                 {.scalars = {scalar}, .sizes = {size}});
    add(from, x[0], {.alpha = scalar, .out = to});
    softplus(from, {.beta = scalar, .out = to});
    floor_divide(integers.slice(0, 0, size), size * 1000, {.out = to.select(1, 0)});
    var(from, {.dim = 1, .correction = scalar, .out = to.select(1, 0)});
  };
  step(2);
  const int64_t before = heap.requests;
  for (int64_t size = 3; size <= 300; ++size) step(size);
  EXPECT_EQ(heap.requests - before, 0);
}

TEST(Allocations, NoneForANewCountOfSmallBlocks) {
  const Tensor x = ones({100, 4, 4, 2}).transpose(1, 2);
  const Tensor y = empty({100, 4, 4, 2});
  const auto step = [&](int64_t size) { copy(x.slice(0, 0, size), {.out = y.slice(0, 0, size)}); };
  step(2);
  const int64_t before = heap.requests;
  for (int64_t size = 3; size <= 100; ++size) step(size);
  EXPECT_EQ(heap.requests - before, 0);
}

TEST(Allocations, NoneForANewSizeOfAMaskThatIsBroadcast) {
  const Tensor x = ones({300, 128});
  const Tensor mask = ones({300, 1}, DType::Int64);
  const int64_t rows = unknown_size(300);
  const PreparedCall prepared = find_op("mul").prepare(
      {TensorSpec(DType::Float32, {rows, 128}), TensorSpec(DType::Int64, {rows, 1})});
  const auto step = [&](int64_t size) {
    prepared.run({x.data_ptr(), mask.data_ptr()}, {x.mutable_data_ptr()}, {.sizes = {size}});
  };
  step(2);
  const int64_t before = heap.requests;
  for (int64_t size = 3; size <= 300; ++size) step(size);
  EXPECT_EQ(heap.requests - before, 0);
}

TEST(Allocations, NoneForFusedWritesOfTwoShapes) {
  const auto writes = fuse([](auto w, auto t) { mul_(w, add_(t, 1)); });
  const auto returns = fuse([](auto w, auto t) { return std::pair(t + 1, w * t); });
  const Tensor w = ones({1000});
  const Tensor t = tensor(1.0);
  EXPECT_EQ(allocations_when_warm([&] { writes(w, t), returns(w, t, {.out = {t, w}}); }), 0);
}

TEST(Allocations, NoneInAPreparedCallOrAWarmFusedOne) {
  const auto chain = fuse([](auto x, auto y) {
    for (int i = 0; i < 60; ++i) x = remainder(x + i, y);
    return x;
  });
  const Tensor x = ones({300, 300}, DType::Int32);
  const Tensor y = ones({300}, DType::Int8);
  const PreparedCall prepared = chain.prepare({x, y});
  const PreparedCall sum = find_op("sum").prepare({x, 0}, {{"out", y}});
  set_num_threads(1);
  const int64_t before = heap.requests;
  prepared({x.data_ptr(), y.data_ptr()}, {x.mutable_data_ptr()});
  sum({x.data_ptr()}, {y.mutable_data_ptr()});
  EXPECT_EQ(heap.requests - before, 0);
  fill_(y, 1);
  EXPECT_EQ(allocations_when_warm([&] { chain(x, y, {.out = x}); }), 0);
}

TEST(Allocations, NoneForLongGatheredRowsOrManyStages) {
  set_num_threads(1);
  const auto gathered = fuse([](auto table, auto i) { return softmax(embedding(i, table), 1); });
  const auto scanned = fuse([](auto x) {
    auto total = x;
    for (int scan = 0; scan < 12; ++scan) total = cumsum(total, 0) + x;
    return total;
  });
  const Tensor table = ones({10, 30000});
  const Tensor indices = arange(10);
  const Tensor y = empty({10, 30000});
  EXPECT_EQ(allocations_when_warm([&] { gathered(table, indices, {.out = y}); }), 0);
  const Tensor row = zeros({100});
  const Tensor sums = empty({100});
  EXPECT_EQ(allocations_when_warm([&] { scanned(row, {.out = sums}); }), 0);
}

TEST(Allocations, NoneInFusedRows) {
  const auto distances =
      fuse([](auto a, auto b) { return sum(square(a.unsqueeze(1) - b), {.dim = -1}); });
  set_num_threads(1);
  for (const int64_t width : {3, 700, 50000}) {
    const Tensor x = ones({20, width});
    const Tensor y = empty({20, width});
    const Tensor pairs = empty({20, 20});
    const PreparedCall prepared = find_op("softmax").prepare({x, 1});
    const int64_t count = allocations_when_warm([&] {
      prepared({x.data_ptr()}, {y.mutable_data_ptr()});
      softmax(x, 0, {.out = y});
      layer_norm(x, {width}, x[0], x[1], {.out = y});
      distances(x, y, {.out = pairs});
    });
    EXPECT_EQ(count, 0) << width;
  }
}

}  // namespace
}  // namespace stridewise::test
