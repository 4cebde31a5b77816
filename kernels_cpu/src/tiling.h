#pragma once

#include "program.h"

namespace stridewise::cpu {

/// The stack memory that one thread's tiles may take.
inline constexpr int64_t kTileMemory = int64_t{64} << 10;

/// The length from which a flat loop pays for aligning its tiles.
inline constexpr int64_t kAlignedFrom = 2048;

/// How a plan is cut into tiles. A tile's columns lie along the innermost loop.
struct Tiling {
  /// The loop that a tile's rows lie along. It is past the last loop if there is only one.
  size_t row_loop = 1;
  int64_t columns = 0;
  int64_t rows = 1;
  /// Whether the kernels see a tile as one array, rather than row by row.
  bool joined = false;
  /// All of it, as the threads count it.
  int64_t work = 0;

  int64_t row_count(const Plan& plan) const {
    return row_loop < plan.sizes.size() ? plan.sizes[row_loop] : 1;
  }
  int64_t row_stride(const PlanOperand& operand) const {
    return row_loop < operand.strides.size() ? operand.strides[row_loop] : 0;
  }

  /// Whether kernels can use an operand where it lies, with no load or store.
  bool is_direct(const PlanOperand& operand) const {
    const int64_t bytes = itemsize(operand.dtype);
    return !operand.is_scalar && operand.strides[0] == bytes &&
           (!joined || row_stride(operand) == columns * bytes);
  }
};

/// Whether a slot is an output that goes from its buffer past the cache.
inline bool is_streamed(const Plan& plan, const Program& program, size_t slot) {
  return program.streams && !program.stages.empty() && slot >= plan.input_count &&
         slot < plan.operands.size();
}

Tiling choose_tiling(const Plan& plan, const Program& program);

}  // namespace stridewise::cpu
