// The program that the interpreter kernel runs, for a fused stage of real values.
//
// Each thread works on a batch of elements, which is four packs of 16 bytes, and keeps values in
// slots in shared memory. It also has one batch in registers. A cheap line of the program takes its
// first input from there and leaves its result there, so a chain of those needs no slot. The other
// lines go from slots to slots, since they need the registers for their own work.
//
// In a stage with reductions, some values are one per row. Consecutive lines that compute those
// form a section. Only leaders run it: thread r of a block leads the block's row r, whether or not
// its own batch is part of that row.
#pragma once

#include "kernels.h"

namespace stridewise::cuda {

inline constexpr int kInterpreterPacks = 4;
inline constexpr uint32_t kMostInterpreterThreads = 1024;

/// Where a line finds an input or keeps a result.
struct Location {
  enum class Kind : uint8_t {
    Registers,
    Batch,     ///< A slot of each thread's own, of kInterpreterPacks packs.
    Row,       ///< A slot of each row's own, of one pack that repeats the value.
    Constant,  ///< Likewise, but one for the whole block.
  };

  Kind kind;
  uint8_t slot;
};

struct alignas(4) Line {
  enum class Code : uint8_t {
    Apply,    ///< Applies the instruction, with the settings at `index`.
    Cast,     ///< Casts from the instruction's dtype to `dtype`.
    Round,    ///< Rounds floats to the 16-bit format `dtype`, and leaves them floats.
    Load,     ///< Reads the job's operand at `index`.
    Store,    ///< Writes that operand.
    Search,   ///< Looks for the integers of `dtype` that an op refuses, such as a divisor of 0.
    Reduce,   ///< Reduces each row by the instruction, to a `dtype`. A Section must follow.
    Section,  ///< The next `index` lines are per row. The block then waits for their results.
  };

  Code code;
  bool uses_registers;
  uint8_t index;
  Instruction instruction;
  Location inputs[4];
  Location results[2];
  /// Whether each result has 8 bytes.
  bool is_wide[2];
  DType dtype;
};

struct Bytecode {
  static constexpr size_t kLines = 160;
  static constexpr size_t kConstants = 128;
  static constexpr size_t kSettings = 16;

  uint32_t line_count;
  uint32_t constant_count;
  /// How many slots each thread and each row have.
  uint32_t batch_slots;
  uint32_t row_slots;
  bool has_rows;
  /// A Search sets `*alarm` to 1 if it finds a zero (with `seeks_zero`) or a negative value.
  uint32_t* alarm;
  bool seeks_zero;
  Line lines[kLines];
  /// Half a pack each. A value of up to 4 bytes is there twice.
  uint64_t constants[kConstants];
  Settings settings[kSettings];
};

/// How a block divides its threads and its shared memory. In a job without reductions, each item
/// counts as a row.
struct BlockLayout {
  /// Any real accumulator fits.
  static constexpr uint32_t kStateBytes = 48;

  /// The rows of the job and of a block.
  uint32_t job_rows;
  uint32_t rows;
  /// The items of a row (see Walk). Each thread takes one, and any further threads are idle.
  uint32_t items;
  /// Whether adjacent threads take adjacent rows, and not adjacent items of a row.
  bool side_by_side;
  /// Splits a thread's number into its row and its item. It is `rows` if those are side by side,
  /// and else the threads of a row.
  Divisor inner_count;
  /// A row's threads are `row_lanes` lanes in each of `row_warps` warps.
  uint32_t row_lanes;
  uint32_t row_warps;

  /// The elements of a row.
  double length;
  /// For argmax and argmin. `Item::offset(positions)` is the index in its row of a thread's first
  /// element, and each of the thread's vectors or elements is `position_step` past the one before.
  Increments positions;
  uint32_t position_step;

  /// Where the parts of shared memory start, in packs. The constants come first. The scratch is for
  /// a transposed tile or for accumulators.
  uint32_t rows_start;
  uint32_t batches_start;
  uint32_t scratch_start;
  /// The packs from one thread's slots to the next one's. It is odd, to avoid bank conflicts.
  uint32_t batch_pitch;
};

/// The interpreter kernels for batches of 4-byte and of 8-byte values. Values that are one per row
/// may have 8 bytes in both. The parameters are a Job, a BlockLayout and a Bytecode.
const void* narrow_interpreter();
const void* wide_interpreter();

}  // namespace stridewise::cuda
