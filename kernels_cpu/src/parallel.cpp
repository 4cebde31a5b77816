#include "parallel.h"

#include <atomic>
#include <cfenv>
#include <exception>
#include <utility>

#include "stridewise/threads.h"

namespace stridewise::cpu {
namespace {

/// Keeps a call from inside a kernel serial, whatever the executor.
thread_local bool in_task = false;

Executor& executor_of(const Context& context) {
  return context.executor != nullptr ? *context.executor : default_executor();
}

struct ParallelCall {
  static void run(void* state, int index) {
    ParallelCall& call = *static_cast<ParallelCall*>(state);
    std::fenv_t own_mode;
    std::fegetenv(&own_mode);
    std::fesetenv(&call.callers_mode);
    const bool was_in_task = std::exchange(in_task, true);
    try {
      call.task(index);
    } catch (...) {
      if (!call.failed.exchange(true)) call.error = std::current_exception();
    }
    in_task = was_in_task;
    std::fesetenv(&own_mode);
  }

  Executor::Task task;
  std::fenv_t callers_mode = {};
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;
};

}  // namespace

int thread_count(const Context& context, int64_t work) {
  if (work < 2 * kGrain || in_task) return 1;
  return static_cast<int>(
      std::clamp<int64_t>(executor_of(context).concurrency(), 1, work / kGrain));
}

void run_tasks(const Context& context, int count, Executor::Task task) {
  ParallelCall call = {task};
  std::fegetenv(&call.callers_mode);
  executor_of(context).run(count, {ParallelCall::run, &call});
  if (call.error) std::rethrow_exception(call.error);
}

}  // namespace stridewise::cpu
