#include "runtime.h"

#include <cudaTypedefs.h>

#include <memory>

#include "stridewise/detail/fail.h"

namespace stridewise::cuda {
namespace {

/// The runtime finds the driver's functions, so that the library loads without a driver.
template <class Function>
Function driver_function(const char* name) {
  constexpr unsigned kVersion = 12000;
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, kVersion, cudaEnableDefault),
        "asking for a function of the driver");
  if (function == nullptr) detail::fail(ErrorCode::Device, "cuda", "the driver lacks {}", name);
  return reinterpret_cast<Function>(function);
}

struct DriverFunctions {
  PFN_cuCtxGetCurrent_v4000 get_context =
      driver_function<PFN_cuCtxGetCurrent_v4000>("cuCtxGetCurrent");
  PFN_cuCtxSetCurrent_v4000 set_context =
      driver_function<PFN_cuCtxSetCurrent_v4000>("cuCtxSetCurrent");
};

const DriverFunctions& driver() {
  static const DriverFunctions functions;
  return functions;
}

}  // namespace

void check(int status, std::string_view action) {
  const auto error = static_cast<cudaError_t>(status);
  if (error == cudaSuccess) return;
  ignore(error);
  detail::fail(error == cudaErrorMemoryAllocation ? ErrorCode::OutOfMemory : ErrorCode::Device,
               "cuda", "{} failed with error {}: {}", action, status, cudaGetErrorString(error));
}

// A thread without a context counts as being on device 0. Going back there with cudaSetDevice would
// create one, which takes time and memory on a device that the program may never use.
OnDevice::OnDevice(int index) {
  int current = 0;
  check(cudaGetDevice(&current), "finding the current device");
  if (current == index) return;
  driver().get_context(&before_.emplace());
  check(cudaSetDevice(index), "choosing the device");
}

OnDevice::~OnDevice() {  // NOLINT(bugprone-exception-escape): the constructor has found the driver.
  if (before_) driver().set_context(*before_);
}

bool allow_shared_memory(const void* kernel, size_t bytes, int device) {
  constexpr std::string_view kAction = "asking for shared memory";
  constexpr size_t kAlwaysAllowed = 48 << 10;
  if (bytes <= kAlwaysAllowed) return true;
  int most = 0;
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device), kAction);
  // Always the most, so that one thread cannot lower it under another's launch.
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most), kAction);
  return bytes <= static_cast<size_t>(most);
}

std::optional<Capture> capture_of(cudaStream_t stream) {
  // The default stream cannot be captured.
  if (stream == nullptr || stream == cudaStreamLegacy) return std::nullopt;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  Capture capture = {};
  check(cudaStreamGetCaptureInfo(stream, &status, &capture.id, &capture.graph),
        "asking for the stream's state");
  if (status == cudaStreamCaptureStatusInvalidated)
    check(cudaErrorStreamCaptureInvalidated, "joining a capture");
  return status == cudaStreamCaptureStatusActive ? std::optional(capture) : std::nullopt;
}

void join_streams(cudaStream_t waiting, cudaStream_t other) {
  constexpr std::string_view kAction = "joining two streams";
  const auto resolved = [](cudaStream_t stream) {
    return stream != nullptr ? stream : cudaStreamLegacy;
  };
  if (resolved(waiting) == resolved(other)) return;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), kAction);
  const std::shared_ptr<CUevent_st> owned(event,
                                          [](cudaEvent_t made) { ignore(cudaEventDestroy(made)); });
  check(cudaEventRecord(event, other), kAction);
  check(cudaStreamWaitEvent(waiting, event, 0), kAction);
}

}  // namespace stridewise::cuda
