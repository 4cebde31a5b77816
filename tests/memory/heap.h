// Every allocation of the process, which heap.cpp sees by standing in front of glibc's malloc.
#pragma once

#include <atomic>
#include <cstdint>

namespace stridewise::test {

struct Heap {
  /// Those that were asked for, and those that are not yet freed.
  std::atomic<int64_t> requests = 0;
  std::atomic<int64_t> live = 0;
  /// The requests from the first to the second of these fail.
  std::atomic<int64_t> first_failure = 0;
  std::atomic<int64_t> last_failure = -1;
};

inline constinit Heap heap;

}  // namespace stridewise::test
