// What an elementwise kernel is told of its memory. Indices and offsets have 32 bits, so larger
// plans go in several jobs.
#pragma once

#include <functional>

#include "stridewise/plan.h"

namespace stridewise::cuda {

inline constexpr int kBlock = 256;
inline constexpr size_t kMaxOperands = 12;

/// A general kernel holds values of 4, 8 or 16 bytes. Each thread takes a batch of two packs.
inline constexpr int kPackBytes = 16;
inline constexpr int kPacks = 2;
STRIDEWISE_HOST_DEVICE constexpr int batch_length(int bytes) { return kPacks * kPackBytes / bytes; }

inline constexpr int kTileRows = 32;
STRIDEWISE_HOST_DEVICE constexpr int tile_columns(int bytes) {
  return kBlock * batch_length(bytes) / kTileRows;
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

/// What the items are that a job's loops count. For the first two, one loop is cut into parts, and
/// a thread takes the same item of each. So a fixed step leads from one of its addresses to the
/// next.
enum class Walk : uint32_t {
  Vectors,   ///< Neighbours along the first loop, which a thread moves at once.
  Elements,  ///< A warp's threads take neighbours.
  Tiles,     ///< Rectangles of the first two loops, which a block transposes in shared memory.
};

/// How an operand's elements reach a thread.
enum class Reach : uint32_t {
  Constant,
  Packed,    ///< As vectors.
  Repeated,  ///< One element stands for a vector.
  Single,
  Transposed,  ///< Singly, and then through shared memory.
};

/// What each loop adds per item, modulo 2^32.
using Increments = uint32_t[kMaxDims];

struct Access {
  std::byte* data;
  uint32_t constant[4];
  Reach reach;
  /// These are in bytes. The last two lead along and across the lines in which a block's threads
  /// cover a tile.
  Increments strides;
  int32_t step;
  int32_t lane_stride;
  int32_t line_stride;
  uint32_t itemsize;
  /// The dtypes in memory, of the value, and in the kernel, and whether any two differ.
  DType dtype;
  DType value_dtype;
  DType kernel_dtype;
  bool is_cast;
};

struct Job {
  Walk walk;
  /// The size of a general kernel's values.
  int bytes;
  int input_count;
  int output_count;
  int rank;
  uint32_t items;
  /// Those past the rank are 1.
  Divisor sizes[kMaxDims];
  /// The loop that is cut has a 1 here, `cut_size` items in all, and `part` in each but the last.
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

/// 4, 8 or 16: the size of the values that hold a plan's dtypes and its kernel's.
STRIDEWISE_API int widest_size(const Plan& plan, std::span<const DType> kernel_dtypes);

/// Cuts a plan into jobs for a general kernel, and starts each on the plan's device. The kernel
/// takes these dtypes, in values of so many bytes.
STRIDEWISE_API void start_jobs(const Plan& plan, std::span<const DType> kernel_dtypes, int bytes,
                               const Context& context, const Start& start);

/// Throws for a cudaError_t that is not cudaSuccess.
STRIDEWISE_API void check(int status, std::string_view action);

}  // namespace stridewise::cuda
