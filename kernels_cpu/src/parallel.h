// Splits work among a context's threads, which compute in the caller's floating-point mode.
#pragma once

#include <algorithm>
#include <cstdint>

#include "stridewise/context.h"

namespace stridewise::cpu {

/// The least work that pays for a thread, where adding a float in the cache is 1.
/// docs/performance.md has the measurement.
inline constexpr int64_t kGrain = int64_t{32} << 10;

/// Saturates, since an expanded tensor can have nearly 2^60 elements.
inline int64_t work_of(int64_t elements, int64_t cost) {
  return std::min(elements, int64_t{1} << 40) * std::min<int64_t>(cost, 1 << 20);
}

/// How many threads that much work should get. Inside a task, one.
int thread_count(const Context& context, int64_t work);

/// Runs tasks that may throw. The first exception is thrown again here.
void run_tasks(const Context& context, int count, Executor::Task task);

/// Calls `body(part)` for each of `parts`, all at once.
template <class Body>
void for_parts(const Context& context, int parts, Body body) {
  if (parts == 1) return body(0);
  run_tasks(context, parts,
            {[](void* state, int part) { (*static_cast<Body*>(state))(part); }, &body});
}

/// Where one of `parts` even shares of `count` items begins.
inline int64_t share_begin(int64_t count, int64_t parts, int64_t part) {
  return count / parts * part + std::min(part, count % parts);
}

/// Calls `body(begin, end)` on ranges that cover `count` items, which take `work` in all.
template <class Body>
void for_ranges(const Context& context, int64_t count, int64_t work, Body body) {
  const int parts = count < 2 || work < 2 * kGrain
                        ? 1
                        : static_cast<int>(std::min<int64_t>(count, thread_count(context, work)));
  if (parts == 1) return body(int64_t{0}, count);
  for_parts(context, parts, [&](int part) {
    body(share_begin(count, parts, part), share_begin(count, parts, part + 1));
  });
}

}  // namespace stridewise::cpu
