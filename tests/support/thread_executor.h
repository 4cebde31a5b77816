#pragma once

#include <stridewise/context.h>

#include <thread>
#include <vector>

namespace stridewise::test {

/// Starts a thread per task, whatever the machine has, and counts the tasks.
class ThreadExecutor final : public Executor {
 public:
  explicit ThreadExecutor(int threads) : threads_(threads) {}

  int concurrency() const override { return threads_; }
  void run(int count, Task task) override {
    tasks_ += count;
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int index = 0; index < count; ++index) threads.emplace_back(task, index);
    for (std::thread& thread : threads) thread.join();
  }

  int tasks() const { return tasks_; }

 private:
  int threads_;
  int tasks_ = 0;
};

}  // namespace stridewise::test
