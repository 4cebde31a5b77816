// The CUDA runtime, with every call checked.
#pragma once

#include <cuda_runtime_api.h>

#include "stridewise/cuda/job.h"

namespace stridewise::cuda {

inline cudaStream_t stream_of(const Context& context) {
  return static_cast<cudaStream_t>(context.stream);
}

/// Makes a device the thread's current one, until it ends.
class OnDevice {
 public:
  explicit OnDevice(int index) {
    check(cudaGetDevice(&before_), "finding the current device");
    if (before_ != index) check(cudaSetDevice(index), "choosing the device");
    changed_ = before_ != index;
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() {
    if (changed_)
      cudaSetDevice(before_);  // A failure is one that stays, and the next call meets it.
  }

 private:
  int before_ = 0;
  bool changed_ = false;
};

/// The arguments must have exactly the types of the kernel's parameters.
template <class... Arguments>
void launch(const void* kernel, int64_t blocks, void* stream, const Arguments&... arguments) {
  const void* pointers[] = {&arguments...};
  check(blocks > INT32_MAX
            ? cudaErrorInvalidConfiguration
            : cudaLaunchKernel(kernel, dim3(blocks), dim3(kBlock), const_cast<void**>(pointers), 0,
                               static_cast<cudaStream_t>(stream)),
        "starting a kernel");
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int64_t blocks, void* stream,
            const Arguments&... arguments) {
  launch<Parameters...>(reinterpret_cast<const void*>(kernel), blocks, stream, arguments...);
}

inline int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

}  // namespace stridewise::cuda
