// The runtime's functions for memory. All of the host's counts as pageable.
#include <cstring>

#include "memory.h"
#include "streams.h"

using simulator::checked;
using simulator::current_device;
using simulator::submit;

namespace {

uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
std::byte* bytes_at(const void* pointer, size_t size, int device) {
  return simulator::global_bytes(address_of(pointer), size, device);
}

cudaError_t reserve(void** pointer, size_t size, int device) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the host never follows it.
  *pointer = reinterpret_cast<void*>(simulator::reserve(size, device));
  return *pointer == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct CUmemPoolHandle_st {
  int device;
};

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  static CUmemPoolHandle_st pools[simulator::kDevices] = {{0}, {1}};
  return checked([&] { return *pool = &pools[properties->location.id], cudaSuccess; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*which*/,
                                    void* /*value*/) {
  return checked([] { return cudaSuccess; });
}

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return checked([&] {
    const cudaError_t status = reserve(pointer, size, current_device());
    if (status == cudaSuccess) simulator::set_live(address_of(*pointer), true);
    return status;
  });
}

cudaError_t cudaFree(void* pointer) {
  const cudaError_t status = cudaDeviceSynchronize();
  if (status == cudaSuccess) simulator::release(address_of(pointer));
  return status;
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return checked([&] {
    const cudaError_t status = reserve(pointer, size, pool->device);
    return status != cudaSuccess ? status : submit(stream, [address = address_of(*pointer)] {
      simulator::set_live(address, true);
    });
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  // A graph's memory comes back each time that the graph runs.
  return submit(stream, [address = address_of(pointer),
                         is_kept = simulator::stream_of(stream).captured.has_value()] {
    is_kept ? simulator::set_live(address, false) : simulator::release(address);
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return checked([&] {
    return submit(stream, [=, device = current_device()] {
      std::memset(bytes_at(to, size, device), value, size);
    });
  });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t size, cudaStream_t stream) {
  return checked([&] {
    return submit(stream, [=] {
      std::memcpy(bytes_at(to, size, to_device), bytes_at(from, size, from_device), size);
    });
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const int device = current_device();
  if (kind == cudaMemcpyDeviceToDevice)
    return cudaMemcpyPeerAsync(to, device, from, device, size, stream);
  return checked([&] {
    if (kind == cudaMemcpyDeviceToHost)
      return submit(stream, [=] { std::memcpy(to, bytes_at(from, size, device), size); });
    if (kind != cudaMemcpyHostToDevice) simulator::unknown("this kind of copy");
    const auto* first = static_cast<const std::byte*>(from);
    return submit(stream, [=, staged = std::vector(first, first + size)] {
      std::memcpy(bytes_at(to, size, device), staged.data(), size);
    });
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
