// The runtime's functions for devices, errors, streams, events and graphs.
#include "streams.h"

#include <utility>

#include "memory.h"
#include "simulator.h"

using simulator::checked;
using simulator::current_device;
using simulator::state;
using simulator::stream_of;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct CUevent_st {
  CUstream_st* stream = nullptr;
  int64_t count = 0;
};

struct CUgraph_st {
  std::vector<Work> work;
};

struct CUgraphExec_st : CUgraph_st {};

namespace {

thread_local cudaError_t last_error = cudaSuccess;

/// They are never destroyed, since events and tensors may outlive them.
std::deque<CUstream_st>& streams() {
  static auto& all = *new std::deque<CUstream_st>{{.device = 0}, {.device = 1}};
  return all;
}

}  // namespace

void CUstream_st::finish(int64_t count) {
  while (submitted - std::ssize(waiting) < count) {
    const Work work = std::move(waiting.front());
    waiting.pop_front();
    try {
      if (state().fault.empty()) work();
    } catch (const simulator::Fault& fault) {
      state().fault = fault.what;
    }
  }
}

int& simulator::current_device() {
  thread_local int device = 0;
  return device;
}

CUstream_st& simulator::stream_of(cudaStream_t handle) {
  return handle == nullptr || handle == cudaStreamLegacy ? streams()[current_device()] : *handle;
}

cudaError_t simulator::submit(cudaStream_t handle, Work work) {
  CUstream_st& stream = stream_of(handle);
  if (stream.captured) {
    stream.captured->push_back(std::move(work));
  } else {
    stream.waiting.push_back(std::move(work));
    ++stream.submitted;
  }
  return cudaSuccess;
}

cudaError_t simulator::checked(const std::function<cudaError_t()>& body) {
  const bool is_due = state().calls_until_failure > 0 && --state().calls_until_failure == 0;
  cudaError_t status = is_due ? cudaErrorUnknown : cudaSuccess;
  if (!is_due && state().fault.empty()) status = body();
  if (!state().fault.empty()) status = cudaErrorIllegalAddress;
  if (status != cudaSuccess) last_error = status;
  return status;
}

cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorIllegalAddress ? state().fault.c_str() : "a simulated failure";
}

cudaError_t cudaGetDeviceCount(int* count) {
  return checked([&] { return *count = simulator::kDevices, cudaSuccess; });
}

cudaError_t cudaGetDevice(int* device) {
  return checked([&] { return *device = current_device(), cudaSuccess; });
}

cudaError_t cudaSetDevice(int device) {
  return checked([&] {
    return device < 0 || device >= simulator::kDevices ? cudaErrorInvalidDevice
                                                       : (current_device() = device, cudaSuccess);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  if (flags != cudaStreamNonBlocking) simulator::unknown("streams that wait for the default one");
  return checked([&] {
    return *stream = &streams().emplace_back(CUstream_st{.device = current_device()}), cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return checked([&] { return stream->finish(), cudaSuccess; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return checked([&] {
    ++state().host_waits;
    return stream_of(stream).captured ? cudaErrorStreamCaptureUnsupported
                                      : (stream_of(stream).finish(), cudaSuccess);
  });
}

cudaError_t cudaDeviceSynchronize() {
  return checked([] {
    ++state().host_waits;
    for (CUstream_st& stream : streams()) {
      if (stream.device == current_device()) stream.finish();
    }
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return checked([&] { return *event = new CUevent_st, cudaSuccess; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return checked([&] {
    return *event = {&stream_of(stream), stream_of(stream).submitted}, cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return checked([&] {
    return simulator::submit(stream,
                             [recorded = *event] { recorded.stream->finish(recorded.count); });
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* /*mode*/) {
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return checked([&] {
    return *status = stream_of(stream).captured ? cudaStreamCaptureStatusActive
                                                : cudaStreamCaptureStatusNone,
           cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return checked([&] {
    return stream == nullptr ? cudaErrorStreamCaptureUnsupported
                             : (stream->captured.emplace(), cudaSuccess);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return checked([&] {
    return *graph = new CUgraph_st{std::exchange(stream->captured, {}).value()}, cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return checked([&] { return *made = new CUgraphExec_st{*graph}, cudaSuccess; });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return checked([&] {
    for (const Work& work : graph->work) simulator::submit(stream, work);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return delete graph, cudaSuccess; }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return delete graph, cudaSuccess; }
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
