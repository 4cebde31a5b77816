// A Job describes the loops and operands of one elementwise kernel launch. Its indices and offsets
// have 32 bits, so a larger plan is split into several jobs.
#pragma once

#include <functional>

#include "stridewise/plan.h"

namespace stridewise::cuda {

inline constexpr int kBlock = 256;
inline constexpr size_t kMaxOperands = 12;

/// A general kernel handles any layout and dtype, and holds each value in 4, 8 or 16 bytes. Each
/// thread processes a batch of packs, usually kPacks, where a pack is 16 bytes of such values.
inline constexpr int kPackBytes = 16;
inline constexpr int kPacks = 2;
STRIDEWISE_HOST_DEVICE constexpr int batch_length(int bytes, int packs = kPacks) {
  return packs * kPackBytes / bytes;
}

inline constexpr int kTileRows = 32;
STRIDEWISE_HOST_DEVICE constexpr int tile_columns(int bytes, int packs = kPacks) {
  return kBlock * batch_length(bytes, packs) / kTileRows;
}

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

/// The unit of work, or item, that a job's loops count. For Vectors and Elements, one loop is split
/// into parts and a thread handles the same item in each part, so that its addresses are a constant
/// step apart.
enum class Walk : uint32_t {
  Vectors,   ///< Adjacent elements along the first loop, moved by one vector access.
  Elements,  ///< Single elements. Adjacent threads take adjacent ones.
  Tiles,     ///< Rectangles of the first two loops, which a block transposes in shared memory.
};

/// How a thread accesses an operand's elements.
enum class Reach : uint32_t {
  Constant,
  Packed,    ///< With vector loads and stores.
  Repeated,  ///< One element is broadcast to a whole vector.
  Single,
  Transposed,  ///< One element at a time, then transposed in shared memory.
};

/// The amount added to an offset for each item along each loop, modulo 2^32.
using Increments = uint32_t[kMaxDims];

/// One operand of a job: where it is, how to step through it, and its casts.
struct Access {
  std::byte* data;
  uint32_t constant[4];
  Reach reach;
  /// All four are in bytes. `step` separates one thread's successive accesses. For tiles, a block's
  /// threads are arranged in lines: `lane_stride` separates neighbours in a line, and `line_stride`
  /// separates lines.
  Increments strides;
  int32_t step;
  int32_t lane_stride;
  int32_t line_stride;
  uint32_t itemsize;
  /// The dtype in memory, the dtype that the value is rounded to on the way, the dtype that the
  /// kernel computes in, and whether any two of them differ.
  DType dtype;
  DType value_dtype;
  DType kernel_dtype;
  bool is_cast;
};

struct Job {
  Walk walk;
  /// The bytes per value in a general kernel: 4, 8 or 16.
  int bytes;
  int input_count;
  int output_count;
  int rank;
  uint32_t items;
  /// The number of items along each loop. Entries past `rank` are 1.
  Divisor sizes[kMaxDims];
  /// `cut` is 1 for the loop that is split into parts and 0 for the others. That loop has
  /// `cut_size` items in all, and `part` items per part, or fewer at its end.
  Increments cut;
  uint32_t cut_size;
  Divisor part;
  /// For tiles, the elements along the first two loops.
  int32_t columns;
  int32_t rows;
  /// The inputs, then the outputs.
  Access operands[kMaxOperands];
};

/// Starts a kernel on `stream`, with that many blocks of kBlock threads.
using Start = std::function<void(const Job& job, unsigned blocks, void* stream)>;

/// The bytes per value (4, 8 or 16) needed to hold every dtype of the plan and of the kernel.
STRIDEWISE_API int widest_size(const Plan& plan, std::span<const DType> kernel_dtypes);

/// Splits a plan into jobs for a general kernel, and launches each on the plan's device. The kernel
/// computes in `kernel_dtypes`, one per operand, with `bytes` bytes per value.
STRIDEWISE_API void start_jobs(const Plan& plan, std::span<const DType> kernel_dtypes, int bytes,
                               const Context& context, const Start& start);

/// Throws for a cudaError_t that is not cudaSuccess.
STRIDEWISE_API void check(int status, std::string_view action);

}  // namespace stridewise::cuda
