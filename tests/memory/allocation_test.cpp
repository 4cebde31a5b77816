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
        call("lt", {a, 2.5}, {{"out", out}, {"rules", "torch"}});
      });
      EXPECT_EQ(count, 0) << dtype << ", side " << side;
    }
  }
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

}  // namespace
}  // namespace stridewise::test
