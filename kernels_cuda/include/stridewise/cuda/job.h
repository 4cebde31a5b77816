// What an elementwise kernel is told of its memory. Indices and offsets have 32 bits, so larger
// plans go in several jobs.
#pragma once

#include <functional>

#include "stridewise/plan.h"

namespace stridewise::cuda {

inline constexpr int kBlock = 256;
/// The elements that each thread of a general kernel takes.
inline constexpr int kQuad = 4;
inline constexpr int kTileSide = 32;
inline constexpr size_t kMaxOperands = 12;

/// Divides numbers below 2^31 by a multiplication and a shift (Granlund and Montgomery).
struct Divisor {
  Divisor() = default;
  explicit Divisor(uint32_t size)
      : size(size),
        shift(std::bit_width(size - 1)),
        multiplier((uint64_t{1} << 32) * ((uint64_t{1} << shift) - size) / size + 1) {}

  STRIDEWISE_HOST_DEVICE uint32_t quotient(uint32_t index) const {
    return (static_cast<uint32_t>(uint64_t{index} * multiplier >> 32) + index) >> shift;
  }

  uint32_t size;
  uint32_t shift;
  uint32_t multiplier;
};

/// What the items are that a job's loops count.
enum class Walk : uint8_t {
  Vectors,   ///< Neighbours along the first loop, which a thread moves at once.
  Elements,  ///< A warp's threads take neighbours.
  Tiles,     ///< Squares of the first two loops, which a block transposes in shared memory.
};

struct Access {
  /// Null for a constant.
  std::byte* data;
  uint32_t constant[4];
  /// In bytes per item, and modulo 2^32.
  uint32_t strides[kMaxDims];
  /// In bytes per element of a tile.
  int32_t column_stride;
  int32_t row_stride;
  /// The dtypes in memory, of the value, and in the kernel.
  DType dtype;
  DType value_dtype;
  DType kernel_dtype;
  uint8_t itemsize;
  bool is_transposed;
};

struct Job {
  Walk walk;
  uint8_t input_count;
  uint8_t output_count;
  int rank;
  uint32_t items;
  /// The elements along the first two loops.
  uint32_t columns;
  uint32_t rows;
  Divisor sizes[kMaxDims];
  /// The inputs, then the outputs.
  Access operands[kMaxOperands];
};

/// 4, 8 or 16: the kBytes that a job needs.
inline int widest_size(const Job& job) {
  int64_t bytes = 4;
  for (const Access& access : std::span(job.operands, job.input_count + job.output_count))
    bytes = std::max({bytes, itemsize(access.dtype), itemsize(access.value_dtype),
                      itemsize(access.kernel_dtype)});
  return static_cast<int>(bytes);
}

/// Starts a kernel on `stream`, with that many blocks of kBlock threads.
using Start = std::function<void(const Job& job, unsigned blocks, void* stream)>;

/// Cuts a plan into jobs for a general kernel, and starts each on the plan's device. The kernel
/// takes these dtypes.
STRIDEWISE_API void start_jobs(const Plan& plan, std::span<const DType> kernel_dtypes,
                               const Context& context, const Start& start);

/// Throws for a cudaError_t that is not cudaSuccess.
STRIDEWISE_API void check(int status, std::string_view action);

}  // namespace stridewise::cuda
