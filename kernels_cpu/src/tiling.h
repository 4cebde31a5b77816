// Tiling. A tile is a rectangle of a plan's elements that is small enough for all of its buffers to
// stay in the first cache while each kernel of the program runs over it. Its columns lie along the
// innermost loop, and its rows along one other loop.
//
// - An operand that is contiguous along the columns is used where it lies. Any other is moved into
//   a buffer first, or out of one afterwards.
// - Short rows are joined into one array, so that a kernel is called once per tile and not per row.
//   A chain can instead take several rows with gaps between them where they lie.
// - If an operand is denser along another loop, the rows lie along that loop. A tile then uses
//   whole cache lines of both kinds of operand, and the move transposes it. If the data comes from
//   the memory, such a tile is as large as the second cache allows.
// - A copy needs no kernel and no buffer. The mover goes from one tensor to the other.
#pragma once

#include "program.h"
#include "stridewise/plan.h"
#include "tuning.h"

namespace stridewise::cpu {

/// The stack memory that one thread's tiles may take. Larger ones use a ThreadScratch.
inline constexpr int64_t kTileMemory = int64_t{64} << 10;

/// Rows shorter than this do not pay for a kernel call each.
inline constexpr int64_t kShortRow = 32;

/// A chain is quickest on lines that have a multiple of so many elements.
inline constexpr int64_t kChainLineUnit = 64;

/// The length from which a flat loop pays for aligning its tiles.
inline constexpr int64_t kAlignedFrom = 2048;

/// Chains and accumulators take 4 or 16 lines at a time.
inline int64_t in_whole_groups(int64_t rows) {
  return rows & -(rows >= 16 ? 16 : (rows >= 4 ? 4 : 1));
}

/// About how many bytes a plan reads and writes.
int64_t bytes_moved(const Plan& plan);

/// How many operands are not broadcast along any loop.
inline int64_t full_size_operands(const Plan& plan) {
  return std::count_if(plan.operands.begin(), plan.operands.end(), [](const PlanOperand& operand) {
    return std::count(operand.strides.begin(), operand.strides.end(), 0) == 0;
  });
}

inline bool has_contiguous_rows(const Plan& plan) {
  return std::all_of(plan.operands.begin(), plan.operands.end(), [](const PlanOperand& operand) {
    return operand.strides[0] == itemsize(operand.dtype);
  });
}

/// Whether an output begins where an input does, and so is in the cache when it is written.
inline bool is_in_place(const Plan& plan, std::byte* const* tensors) {
  std::byte* const* outputs = tensors + plan.input_count;
  return std::find_first_of(tensors, outputs, outputs, tensors + plan.operands.size()) != outputs;
}

struct Tiling {
  /// The loop that a tile's rows lie along. It is past the last loop if there is only one.
  size_t row_loop = 1;
  /// The loops from 1 to before this one are early: they are run through before the next rows.
  /// Their tiles interleave in memory, as in a batch of 3 by 3 matrices.
  size_t first_late_loop = 1;
  int64_t columns = 0;
  int64_t rows = 1;
  /// If it is not 0, a tile is computed and stored in strips of so many rows. Reads and writes then
  /// overlap, and an output's buffer is small.
  int64_t strip = 0;
  /// Whether the kernels see a tile as one array, rather than row by row.
  bool joined = false;
  /// Whether the program is one chain that takes a single element for each row from the inputs that
  /// are the same along the rows, as a bias per channel is.
  bool reads_per_line = false;
  /// Whether a mover does all the work, and no kernel runs.
  bool only_moves = false;
  /// Whether movers write the outputs past the cache.
  bool streams = false;
  /// Whether chains write them there instead.
  bool chains_stream = false;
  /// As `bytes_moved`.
  int64_t bytes = 0;
  /// All of it, as the threads count it.
  int64_t work = 0;

  int64_t strip_rows() const { return strip != 0 ? strip : rows; }
  int64_t row_count(const Plan& plan) const {
    return row_loop < plan.sizes.size() ? plan.sizes[row_loop] : 1;
  }
  int64_t row_stride(const PlanOperand& operand) const {
    return row_loop < operand.strides.size() ? operand.strides[row_loop] : 0;
  }

  /// Joined rows repeat each input that is the same in all of them, as a weight is, over a whole
  /// tile. Several such buffers crowd the other operands out of the first cache.
  bool repeats_several_rows(const Plan& plan) const {
    const auto is_repeated = [&](const PlanOperand& input) { return row_stride(input) == 0; };
    return std::count_if(plan.inputs().begin(), plan.inputs().end(), is_repeated) > 1;
  }

  bool is_per_line(const Plan& plan, size_t index) const {
    return reads_per_line && index < plan.input_count && plan.operands[index].strides[0] == 0;
  }

  /// Whether kernels can use an operand where it lies, with no load or store.
  bool is_direct(const Plan& plan, size_t index) const {
    const PlanOperand& operand = plan.operands[index];
    const int64_t size = itemsize(operand.dtype);
    return operand.strides[0] == size && (!joined || row_stride(operand) == columns * size) &&
           (!streams || index < plan.input_count);
  }
};

}  // namespace stridewise::cpu
