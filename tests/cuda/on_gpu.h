// What the tests of the CUDA back end share.
#pragma once

#include <cuda_runtime_api.h>

#include "support/checks.h"
#include "support/elements.h"

namespace stridewise::test {

/// Each test program defines this. The simulator is slow, so it gets fewer trials.
extern const bool kIsSimulated;

/// A context whose stream does not wait for the default one.
inline Context new_stream() {
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  return {.stream = stream};
}

inline Tensor on_gpu(const NestedList& values, DType dtype) {
  return tensor(values, dtype).to(kCuda);
}

inline bool are_same(const Tensor& on_device, const Tensor& expected) {
  const Tensor actual = on_device.to(kCpu);
  return actual.shape() == expected.shape() && bytes_of(actual) == bytes_of(expected);
}

}  // namespace stridewise::test
