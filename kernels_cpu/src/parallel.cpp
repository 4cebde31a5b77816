#include "parallel.h"

#include <atomic>
#include <cfenv>
#include <exception>

#include "pipeline.h"
#include "stridewise/threads.h"

namespace stridewise::cpu {
namespace {

/// Keeps a call from inside a kernel serial, whatever the executor.
thread_local bool in_task = false;

class ParallelCall {
 public:
  ParallelCall(const Target& target, const Plan& plan, const Program& program, Split split)
      : target_(target), plan_(plan), program_(program), split_(split) {}

  void run(Executor& executor) {
    std::fegetenv(&callers_mode_);
    executor.run(split_.count(), {run_range, this});
    if (error_) std::rethrow_exception(error_);
  }

 private:
  static void run_range(void* state, int index) {
    ParallelCall& call = *static_cast<ParallelCall*>(state);
    std::fenv_t own_mode;
    std::fegetenv(&own_mode);
    std::fesetenv(&call.callers_mode_);
    const bool was_in_task = std::exchange(in_task, true);
    try {
      run_tiles(call.target_, call.plan_.range(call.split_, index), call.program_);
    } catch (...) {
      if (!call.failed_.exchange(true)) call.error_ = std::current_exception();
    }
    in_task = was_in_task;
    std::fesetenv(&own_mode);
  }

  const Target& target_;
  const Plan& plan_;
  const Program& program_;
  const Split split_;
  std::fenv_t callers_mode_ = {};
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

}  // namespace

void run_parallel(const Target& target, const Plan& plan, const Program& program,
                  const Context& context) {
  if (is_worth_threads(plan.numel, program.cost) && !in_task) {
    Executor& executor = context.executor != nullptr ? *context.executor : default_executor();
    const int64_t grains = plan.numel / std::max<int64_t>(kGrain / program.cost, 1);
    const Split split =
        plan.split(static_cast<int>(std::min<int64_t>(grains, executor.concurrency())));
    if (split.count() > 1) return ParallelCall(target, plan, program, split).run(executor);
  }
  run_tiles(target, plan, program);
}

}  // namespace stridewise::cpu
