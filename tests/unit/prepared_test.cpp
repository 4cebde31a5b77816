#include "support/checks.h"
#include "support/thread_executor.h"

namespace stridewise::test {
namespace {

using enum DType;

TEST(Prepared, RunsOnNewAddressesFromManyThreads) {
  const TensorSpec reversed(Int32, {3}, {-1});
  const PreparedCall add = find_op("add").prepare({reversed, 0.5}, {{"alpha", 2}});
  ASSERT_EQ(add.results()[0], TensorSpec(Float32, {3}));
  std::array<std::array<float, 3>, 4> results = {};
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int32_t i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      const int32_t values[] = {i, 10, 20};
      for (int repeat = 0; repeat < 1000; ++repeat) add({&values[2]}, {results[i].data()});
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < 4; ++i) EXPECT_EQ(results[i], (std::array<float, 3>{21, 11, i + 1.0F}));
}

TEST(Prepared, RechecksAddressesAndDivisors) {
  std::array<int64_t, 8> x = {1, 2, 3, 4, 5, 6, 7, 0};
  const TensorSpec spec(Int64, {3}, {2});
  const PreparedCall divide = find_op("floor_divide").prepare({12, spec}, {{"out", spec}});
  EXPECT_REFUSAL(divide({&x[0]}, {&x[2]}), Overlap, "result 0 overlaps input 0");
  EXPECT_REFUSAL(divide({&x[3]}, {&x[0]}), DivisionByZero, "other");
  EXPECT_REFUSAL(divide({nullptr}, {&x[0]}), InvalidArgument, "input 0", "null");
  EXPECT_REFUSAL(divide({&x[0]}, {reinterpret_cast<char*>(&x) + 4}), InvalidArgument, "result 0",
                 "8 bytes");
  EXPECT_REFUSAL(divide({}, {&x[0]}), InvalidArgument, "0 inputs");
  divide({&x[0]}, {&x[0]});
  divide({&x[0]}, {&x[1]});
  EXPECT_EQ(x, (std::array<int64_t, 8>{12, 1, 4, 3, 2, 6, 7, 0}));
}

TEST(Prepared, TakesEveryKindOfOp) {
  const Tensor x = tensor({{3, 0}, {1, 2}});
  const Tensor sums = empty({2}, Int64);
  const PreparedCall sum = find_op("sum").prepare({x.spec()}, {{"dim", {0}}});
  sum({x.data_ptr()}, {sums.mutable_data_ptr()});
  EXPECT_TRUE(holds(sums, Int64, {4, 2}));
  EXPECT_REFUSAL(sum({x.data_ptr()}, {x.mutable_data_ptr()}), Overlap, "sum");
  EXPECT_REFUSAL(find_op("nonzero").prepare({x}), Shape, "<=4", "_into");
  int64_t count = 0;
  find_op("unique_into")
      .prepare({x}, {{"values", sums}})({x.data_ptr()},
                                        {sums.mutable_data_ptr(), nullptr, nullptr, &count});
  EXPECT_EQ(count, 4);
  EXPECT_TRUE(holds(sums, Int64, {0, 1}));
  const PreparedCall fused = fuse([sums](auto a, auto b) { return a * b + sums; }).prepare({x, 10});
  fused({x.data_ptr()}, {x.mutable_data_ptr()});
  EXPECT_TRUE(holds(x, Int64, {{30, 1}, {10, 21}}));
}

TEST(RememberedCalls, StillSeeAddressesScalarsAndOptions) {
  const Tensor x = arange(6);
  const Tensor front = x.slice(0, 0, 3);
  for (int repeat = 0; repeat < 2; ++repeat) {
    copy_(x, arange(6));
    neg(front, {.out = x.slice(0, 3)});
    neg(front, {.out = x.slice(0, 1, 4)});
    EXPECT_TRUE(holds(x, Int64, {0, 0, -1, -2, -1, -2}));
    EXPECT_REFUSAL(neg(front, {.out = x.slice(0, 3).as_read_only()}), ReadOnly, "neg");
    EXPECT_TRUE(holds(div(front, 2, {.rounding_mode = "floor"}), Int64, {0, 0, -1}));
    EXPECT_TRUE(holds(div(front, 2, {.rounding_mode = "trunc"}), Int64, {0, 0, 0}));
    EXPECT_TRUE(holds(remainder(5, x.slice(0, 3)), Int64, {-1, 0, -1}));
    EXPECT_REFUSAL(remainder(5, front), DivisionByZero, "other");
    for (int i = 0; i < 300; ++i) EXPECT_TRUE(holds(x[2] * i, Int64, -i));
    EXPECT_TRUE(holds(x[2] * -0.0, Float32, 0.0));
    EXPECT_TRUE(holds(x[2] * 0.0, Float32, -0.0));
  }
}

TEST(Executors, ACallFromInsideATaskStaysSerial) {
  ThreadExecutor outer(2);
  ThreadExecutor inner(2);
  const Tensor large = ones({1 << 18});
  const TensorIterator iterator =
      TensorIteratorConfig().add_input(arange(1 << 18)).context({.executor = &outer}).build();
  for_each(iterator, [&](int64_t index) {
    if (index == 0) neg(large, {.context = {.executor = &inner}});
  });
  EXPECT_EQ(std::pair(outer.tasks(), inner.tasks()), std::pair(2, 0));
}

}  // namespace
}  // namespace stridewise::test
