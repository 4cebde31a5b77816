// The runtime's functions for kernels, among them the private ones that nvcc 13's code calls.
#include <cstring>
#include <map>
#include <optional>
#include <utility>

#include "program.h"
#include "simulator.h"
#include "streams.h"

using simulator::checked;

namespace {

struct Kernel {
  const void* image;
  const char* name;
  std::optional<simulator::Program> program = {};
  /// The shared memory that a block may have.
  size_t shared_limit = 48 << 10;
};

std::map<const void*, Kernel>& kernels() {
  static auto& all = *new std::map<const void*, Kernel>;
  return all;
}

/// The image starts with its size, at byte 8.
std::string_view ptx_in(const void* image) {
  uint64_t size = 0;
  std::memcpy(&size, static_cast<const char*>(image) + 8, sizeof size);
  const std::string_view whole(static_cast<const char*>(image), size + 16);
  const size_t start = whole.find("\n.version ");
  if (start == std::string_view::npos) simulator::unknown("objects without plain PTX");
  return whole.substr(start, whole.find('\0', start) - start);
}

const simulator::Program& program_of(const void* function) {
  Kernel& kernel = kernels().at(function);
  if (!kernel.program) kernel.program = simulator::parse(ptx_in(kernel.image), kernel.name);
  return *kernel.program;
}

thread_local std::vector<cudaLaunchConfig_t> configurations;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared, cudaStream_t stream) {
  using simulator::Space;
  if (grid.y * grid.z * block.y * block.z != 1)
    simulator::unknown("launches with several dimensions");
  return checked([&] {
    const simulator::Program& program = program_of(function);
    const int device = simulator::current_device();
    std::vector<std::byte> parameters(program.sizes[static_cast<int>(Space::Parameter)]);
    const size_t shared_bytes = program.sizes[static_cast<int>(Space::Shared)] + shared;
    if (grid.x == 0 || grid.x > INT32_MAX || block.x == 0 || block.x > program.most_threads ||
        parameters.size() > 32764 || shared_bytes > kernels().at(function).shared_limit)
      return cudaErrorInvalidConfiguration;
    if (simulator::stream_of(stream).device != device) return cudaErrorInvalidResourceHandle;
    for (const simulator::Variable& parameter : program.functions[0].parameters)
      std::memcpy(&parameters[simulator::offset_of(parameter.address)], *arguments++,
                  parameter.size);
    ++simulator::state().launches;
    return simulator::submit(stream, [=, &program] {
      try {
        simulator::run(program, grid.x, block.x, shared_bytes, parameters, device);
      } catch (simulator::Fault& fault) {
        fault.what.append(" in ").append(kernels().at(function).name);
        throw;
      }
    });
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* with, const void* function,
                                void** arguments) {
  return cudaLaunchKernel(function, with->gridDim, with->blockDim, arguments,
                          with->dynamicSmemBytes, with->stream);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*function*/) {
  *attributes = {};
  attributes->ptxVersion = attributes->binaryVersion = 90;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute which, int value) {
  if (which != cudaFuncAttributeMaxDynamicSharedMemorySize)
    simulator::unknown("function attribute " + std::to_string(which));
  return checked([&] {
    const size_t total =
        program_of(function).sizes[static_cast<int>(simulator::Space::Shared)] + value;
    if (std::cmp_greater(total, simulator::state().most_shared_bytes)) return cudaErrorInvalidValue;
    return kernels().at(function).shared_limit = total, cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /*device*/) {
  const std::map<cudaDeviceAttr, int> values = {
      {cudaDevAttrMultiProcessorCount, 2},
      {cudaDevAttrMaxGridDimX, INT32_MAX},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, simulator::state().most_shared_bytes},
      {cudaDevAttrComputeCapabilityMajor, 9},
      {cudaDevAttrComputeCapabilityMinor, 0}};
  if (!values.contains(which)) simulator::unknown("device attribute " + std::to_string(which));
  return checked([&] { return *value = values.at(which), cudaSuccess; });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, const void* /*function*/, int /*threads*/, size_t /*shared*/, unsigned /*flags*/) {
  return checked([&] { return *blocks = 2, cudaSuccess; });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

/// The handle is the address of the wrapper, whose second word points to the image.
void** __cudaRegisterFatBinary(void* wrapper) { return static_cast<void**>(wrapper); }
void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}
void __cudaUnregisterFatBinary(void** /*handle*/) {}
char __cudaInitModule(void** /*handle*/) { return 0; }
void __cudaRegisterVar(void** /*handle*/, ...) {}

void __cudaRegisterFunction(void** handle, const char* function, char* /*symbol*/, const char* name,
                            ...) {
  kernels().try_emplace(function, Kernel{handle[1], name});
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  configurations.push_back({grid, block, shared, stream, nullptr, 0});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared,
                                       cudaStream_t* stream) {
  const cudaLaunchConfig_t last = configurations.back();
  configurations.pop_back();
  std::tie(*grid, *block, *shared, *stream) =
      std::tie(last.gridDim, last.blockDim, last.dynamicSmemBytes, last.stream);
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  return *kernel = function, cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
}
// NOLINTEND(bugprone-reserved-identifier)
