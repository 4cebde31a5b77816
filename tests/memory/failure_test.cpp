// Makes each allocation of a call fail in turn, alone and with all that follow it.
#include <stridewise/c_api.h>

#include <filesystem>

#include "memory/heap.h"
#include "support/checks.h"

namespace stridewise::test {
namespace {

/// Splits calls as three threads would, with no allocation of its own.
class InTurn final : public Executor {
 public:
  int concurrency() const override { return 3; }
  void run(int count, Task task) override {
    for (int index = 0; index < count; ++index) task(index);
  }
};

class Failures : public testing::Test {
 protected:
  void SetUp() override { set_default_executor(&executor_); }
  void TearDown() override { set_default_executor(nullptr); }

  /// `check` runs after each failure.
  static void fail_each_allocation(
      const std::function<void()>& call, const std::function<void()>& check = [] {}) {
    for (int i = 0; i < 40; ++i) call();  // Fills the thread's caches.
    int errors = 0;
    for (const int64_t length : {1, 1 << 30}) {
      bool was_reached = true;
      for (int64_t first = 0; was_reached; ++first) {
        const int64_t live = blocks_in_use();
        heap.first_failure = heap.requests + first;
        heap.last_failure = heap.first_failure + length - 1;
        const bool failed = runs_out_of_memory(call);
        heap.last_failure = -1;
        was_reached = heap.requests > heap.first_failure;
        ASSERT_EQ(blocks_in_use() - live, 0) << "blocks leak after allocation " << first;
        ASSERT_TRUE(was_reached || !failed);
        errors += failed ? 1 : 0;
        if (failed) check();
      }
    }
    EXPECT_GT(errors, 0);
  }

  /// The built-in allocator releases the freed blocks that it has kept when it runs out of memory.
  static int64_t blocks_in_use() {
    heap.first_failure = 0;
    heap.last_failure = INT64_MAX;
    const void* block = default_allocator().allocate(1);
    heap.last_failure = -1;
    EXPECT_EQ(block, nullptr);
    return heap.live;
  }

  static bool runs_out_of_memory(const std::function<void()>& call) {
    try {
      call();
      return false;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::OutOfMemory) throw;
      return true;
    } catch (const std::bad_alloc&) {
      return true;
    }
  }

  InTurn executor_;
  const Tensor x_ = arange(70'000, DType::Float32).view({2, -1});
};

TEST_F(Failures, InFactoriesViewsAndPrinting) {
  fail_each_allocation([] {
    to_string(tensor({{1, 2}, {3, 4}}).transposed().reshape({4}).flip({0}));
  });
  int owned = 0;
  fail_each_allocation(
      [&] {
        const Tensor borrowed =
            from_blob(&owned, {}, DType::Int32, {.deleter = [&](void*) { --owned; }});
        ++owned;
      },
      [&] { EXPECT_EQ(owned, 0); });
}

TEST_F(Failures, InEveryKindOfOp) {
  const Tensor small = arange(100);
  fail_each_allocation([&] { add_(small, small.slice(0, {}, {}, -1) * 0); });
  fail_each_allocation([&] { copy_(small, small.slice(0, {}, {}, -1)); });
  fail_each_allocation([&] { frexp(x_); });
  fail_each_allocation([&] { var(cumsum(x_, 1), {.dim = 0}); });
  fail_each_allocation([&] { sort(x_.view({-1}).slice(0, 0, 40'000)); });
  fail_each_allocation([&] { median(x_); });
  fail_each_allocation([&] { unique(small, {.return_inverse = true, .return_counts = true}); });
  fail_each_allocation([&] { masked_select(x_, x_ > 5); });
  fail_each_allocation([&] { nonzero_into(small, empty({9, 2}, DType::Int64).slice(1, 1)); });
}

TEST_F(Failures, InFusionPreparationAndCallsByName) {
  const auto fused = [] {
    return fuse([](auto x, auto y) { return floor_divide(x, y + 1) * 2.5; });
  };
  const Tensor small = arange(4);
  fail_each_allocation([&] { fused()(small, small); },
                       [&] {
                         EXPECT_TRUE(holds(fused()(small, 0), DType::Float32, {0, 2.5, 5, 7.5}));
                       });
  fail_each_allocation([&] { fused().prepare({small, small}); });
  fail_each_allocation([&] { find_op("sum").prepare({x_, 0}); });
  fail_each_allocation([&] { call("div", {x_, 3}, {{"rounding_mode", "floor"}}); });
}

TEST_F(Failures, InTheCInterface) {
  fail_each_allocation([] {
    sw_builder* builder = nullptr;
    sw_op* fused = nullptr;
    const sw_op* neg = nullptr;
    sw_value node = sw_node_value(0);
    sw_status status = sw_find_op("neg", &neg, nullptr);
    if (status == SW_OK) status = sw_fuse_begin(1, &builder, nullptr);
    if (status == SW_OK) status = sw_fuse_call(builder, neg, &node, 1, &node, 1, nullptr);
    if (status == SW_OK) status = sw_fuse_finish(builder, &node, 1, &fused, nullptr);
    sw_builder_free(builder);
    sw_fused_free(fused);
    if (status == SW_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
    ASSERT_EQ(status, SW_OK);
  });
}

TEST_F(Failures, InSavingKeepTheOldFileAndLeaveNoOther) {
  const std::string folder = testing::TempDir() + "stridewise-failures-" + std::to_string(getpid());
  const std::string path = folder + "/x.npy";
  std::filesystem::create_directories(folder);
  const Tensor old = arange(6).slice(0, 0, 6, 2);
  fail_each_allocation([&] { save_npy(path, old); },
                       [&] {
                         EXPECT_TRUE(holds(load_npy(path), DType::Int64, {0, 2, 4}));
                         EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}),
                                   1);
                       });
  fail_each_allocation([&] { load_npy(path); });
  std::filesystem::remove_all(folder);
}

TEST_F(Failures, AThrowingKernelLeaksNothing) {
  set_default_executor(nullptr);
  set_num_threads(2);
  const auto run = [&] {
    const TensorIterator iterator = TensorIteratorConfig().add_input(x_).add_output().build();
    for_each(
        iterator,
        [](float value) { return value < 60'000 ? value : throw std::domain_error("too large"); },
        8);
  };
  EXPECT_THROW(run(), std::domain_error);
  const int64_t live = heap.live;
  EXPECT_THROW(run(), std::domain_error);
  EXPECT_EQ(heap.live - live, 0);
}

}  // namespace
}  // namespace stridewise::test
