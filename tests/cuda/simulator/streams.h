// What the runtime's functions share: the current device, errors, and work that waits in streams.
#pragma once

#include <cuda_runtime_api.h>

#include <deque>
#include <functional>
#include <optional>
#include <vector>

using Work = std::function<void()>;

// The runtime's header gives these their names.
// NOLINTBEGIN(readability-identifier-naming)
struct CUstream_st {
  /// Runs the work that was among its first `count`.
  void finish(int64_t count);
  void finish() { finish(submitted); }

  int device = 0;
  std::deque<Work> waiting = {};
  int64_t submitted = 0;
  std::optional<std::vector<Work>> captured = {};
};
// NOLINTEND(readability-identifier-naming)

namespace simulator {

inline constexpr int kDevices = 2;

int& current_device();
CUstream_st& stream_of(cudaStream_t handle);
cudaError_t submit(cudaStream_t handle, Work work);

/// Runs the body of a runtime call, unless a failure is due or the device has a fault.
cudaError_t checked(const std::function<cudaError_t()>& body);

}  // namespace simulator
