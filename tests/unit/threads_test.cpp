#ifndef _WIN32
#include <sys/wait.h>
#endif

#include <cfenv>
#include <latch>

#include "support/checks.h"
#include "support/thread_executor.h"

namespace stridewise::test {
namespace {

constexpr int64_t kLarge = 1 << 20;

TEST(Threads, OnlyLargeCallsUseThem) {
  ThreadExecutor executor(4);
  neg(ones({1000}), {.context = {.executor = &executor}});
  EXPECT_EQ(executor.tasks(), 0);
  set_default_executor(&executor);
  neg(empty({kLarge}));
  set_default_executor(nullptr);
  EXPECT_EQ(executor.tasks(), 4);
}

TEST(Threads, ShareTheTargetOfAScatterOnlyIfItsRowsAreLong) {
  for (const int64_t width : {20, 128}) {
    ThreadExecutor executor(4);
    // Each of the 50 rows is named 100 times.
    const Tensor target = zeros({50, width});
    index_add_(target, 0, remainder(arange(5000) * 7, 50), ones({5000, width}),
               {.context = {.executor = &executor}});
    EXPECT_EQ(bytes_of(target), bytes_of(full({50, width}, 100.0)));
    EXPECT_EQ(executor.tasks(), width == 128 ? 4 : 0);
  }
}

TEST(Threads, WorkersRoundAsTheCallerDoesAndOnlyThen) {
  set_num_threads(2);
  const Tensor x = ones({kLarge});
  neg(x);  // Starts the workers in the usual mode.
  std::fesetround(FE_UPWARD);
  const Tensor upward = x + 0x1p-30;
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(bytes_of(upward), bytes_of(full({kLarge}, 1 + 0x1p-23)));
  std::array<int, 2> modes = {-1, -1};
  default_executor().run(
      2, {[](void* state, int index) { static_cast<int*>(state)[index] = std::fegetround(); },
          modes.data()});
  EXPECT_EQ(modes, (std::array{FE_TONEAREST, FE_TONEAREST}));
}

TEST(Threads, AKernelsExceptionReachesTheCaller) {
  ThreadExecutor executor(3);
  const TensorIterator iterator =
      TensorIteratorConfig().add_input(arange(kLarge)).context({.executor = &executor}).build();
  const auto kernel = [](int64_t value) {
    if (value == kLarge - 1) throw std::domain_error("the last one");
  };
  EXPECT_THROW(for_each(iterator, kernel), std::domain_error);
}

TEST(Threads, ManyCanCallAtOnce) {
  const Tensor x = arange(kLarge);
  std::array<int64_t, 4> last = {};
  std::vector<std::thread> callers;
  callers.reserve(last.size());
  for (int64_t i = 0; i < 4; ++i)
    callers.emplace_back([&, i] { last[i] = (x + i)[-1].item<int64_t>(); });
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(last, (std::array{kLarge - 1, kLarge, kLarge + 1, kLarge + 2}));
}

/// Runs tasks that each wait for all the others, so it returns only if each has a thread.
void meet(int threads) {
  std::latch arrived(threads);
  default_executor().run(threads, {[](void* state, int /*index*/) {
                                     static_cast<std::latch*>(state)->arrive_and_wait();
                                   },
                                   &arrived});
}

/// Only our pool is made to grow and shrink. LLVM's OpenMP leaks when it does, which ASan reports.
constexpr int team_of(int threads) { return STRIDEWISE_USES_OPENMP != 0 ? 2 : threads; }

TEST(Threads, TheBuiltInOnesRunAtOnceAlsoAfterAPause) {
  for (const int threads : {2, team_of(5), team_of(3)}) {
    set_num_threads(threads);
    ASSERT_EQ(default_executor().concurrency(), threads);
    meet(threads);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    meet(threads);
  }
}

TEST(Threads, TheBuiltInOnesRunEachTaskOnce) {
  set_num_threads(team_of(3));
  for (int round = 0; round < 2000; ++round) {
    std::vector<int> runs(round % 9);
    default_executor().run(
        round % 9,
        {[](void* state, int index) { ++static_cast<int*>(state)[index]; }, runs.data()});
    ASSERT_EQ(runs, std::vector<int>(round % 9, 1));
  }
}

#if !STRIDEWISE_USES_OPENMP && defined(__GLIBC__)
TEST(Threads, OneThatCannotStartIsReported) {
  pthread_attr_t usual;
  pthread_attr_t huge;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&huge);
  pthread_attr_setstacksize(&huge, size_t{1} << 60);
  const Tensor x = ones({4 * kLarge});

  set_num_threads(64);
  pthread_setattr_default_np(&huge);
  EXPECT_REFUSAL(exp(x, {.out = x}), OutOfMemory, "of 64 cannot start", "set_num_threads");
  pthread_setattr_default_np(&usual);

  set_num_threads(2);
  meet(2);
  EXPECT_EQ(sum(x).item<int64_t>(), 4 * kLarge);
}
#endif

#ifndef _WIN32
TEST(Threads, AForkedChildWorksAfterTheParentUsedThem) {
  set_num_threads(2);
  const Tensor x = ones({kLarge}) * 2;
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    if (STRIDEWISE_USES_OPENMP == 0) meet(2);
    _exit((x + x)[-1].item<int>());
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 4) << status;
}
#endif

TEST(Threads, BadSettingsAreRefused) {
  EXPECT_REFUSAL(set_num_threads(0), InvalidArgument, "0");
  EXPECT_REFUSAL(set_simd_target("mmx"), Device, "mmx", simd_targets().front());
}

}  // namespace
}  // namespace stridewise::test
