// The CUDA runtime, with every call checked.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <optional>

#include "stridewise/cuda/job.h"

namespace stridewise::cuda {

inline cudaStream_t stream_of(const Context& context) {
  return static_cast<cudaStream_t>(context.stream);
}

/// For a failure that cannot be reported. CUB would otherwise find it, and report it as its own.
inline void ignore(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
}

/// Makes a device the thread's current one, until it ends.
class OnDevice {
 public:
  explicit OnDevice(int index);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();

 private:
  /// The driver's context to go back to, which is null if the thread had none.
  std::optional<CUcontext> before_;
};

/// While any stream is being captured, CUDA refuses many calls on the other streams too, and spoils
/// the capture. This allows them, until it ends.
class OutsideCapture {
 public:
  OutsideCapture() { check(cudaThreadExchangeStreamCaptureMode(&mode_), "leaving a capture"); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { ignore(cudaThreadExchangeStreamCaptureMode(&mode_)); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// A graph that a stream is recording.
struct Capture {
  /// It is never 0, and no other capture of the process has it.
  unsigned long long id;
  cudaGraph_t graph;
};

std::optional<Capture> capture_of(cudaStream_t stream);

/// Makes later work on `waiting` wait for what is on `other` now. Both are the current device's.
void join_streams(cudaStream_t waiting, cudaStream_t other);

/// Lets a kernel's blocks have that much dynamic shared memory, if the device has it.
bool allow_shared_memory(const void* kernel, size_t bytes, int device);

struct Grid {
  int64_t blocks;
  uint32_t threads = kBlock;
  size_t shared_bytes = 0;
};

/// The arguments must have exactly the types of the kernel's parameters.
template <class... Arguments>
void launch(const void* kernel, const Grid& grid, void* stream, const Arguments&... arguments) {
  const void* pointers[] = {&arguments...};
  check(grid.blocks > INT32_MAX ? cudaErrorInvalidConfiguration
                                : cudaLaunchKernel(kernel, dim3(grid.blocks), dim3(grid.threads),
                                                   const_cast<void**>(pointers), grid.shared_bytes,
                                                   static_cast<cudaStream_t>(stream)),
        "starting a kernel");
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int64_t blocks, void* stream,
            const Arguments&... arguments) {
  launch<Parameters...>(reinterpret_cast<const void*>(kernel), {blocks}, stream, arguments...);
}

inline int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

}  // namespace stridewise::cuda
