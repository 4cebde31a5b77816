// The order of summation. A reduction adds the rows of a tile into lanes: one accumulator per
// column, side by side, so that a vector instruction serves several.
//
// - If the outputs are neighbours in memory, or each has few elements, the columns are outputs.
//   Otherwise each output is reduced alone, and most accumulators have a kernel of their own for
//   that, `add_along`.
// - If that gives too few columns to fill the vectors, rows are folded: with 8 folds, row r goes to
//   lane r mod 8. In the end the lanes are collapsed, by merging the upper half into the lower
//   until one is left.
// - A long reduction is cut into chunks for the threads, and those are merged in order.
//
// All three choices follow from the plan alone, so the bits do not depend on the threads.
//
// A line is the outputs along one kept loop. A block has several lines if they are short, or if the
// output has another order than the input, so that it is transposed with vectors. Long ones then go
// in patches: a part of each.
#pragma once

#include "stridewise/cpu/reduction_kernels.h"
#include "stridewise/reduction_plan.h"

namespace stridewise::cpu {

struct ReductionTiling {
  /// How the several lines of a block reach the accumulator.
  enum class Lines : uint8_t {
    Apart,     ///< Each has tiles of its own.
    Joined,    ///< They follow one another in the input, and so make one row of a tile.
    Gathered,  ///< They are copied into one row, once for each element of the reduction.
  };

  /// The kept loop along which blocks of outputs lie, and their length.
  size_t line = 0;
  int64_t block = 1;
  /// If the lines are the innermost kept loop, a block may have so many. They are whole if they are
  /// short, and in parts if the output lies across them.
  int64_t block_lines = 1;
  Lines lines = Lines::Apart;
  /// How many lines the kept loops inside that one count. Their blocks share cache lines, so they
  /// run one after another.
  int64_t inner_lines = 1;
  /// Whether the columns are a block's outputs. If not, they are `inner`, a short reduced loop.
  bool is_across = false;
  ReductionLoop inner = {1, 0, 0};
  /// Whether each output goes through `add_along` instead.
  bool is_along = false;
  /// The other reduced loops. A tile's rows lie along the first.
  ReductionLoops rows;
  /// A power of two.
  int64_t folds = 1;
  /// As many as are worth making. A run may take fewer.
  int64_t chunks = 1;
};

/// Blocks span only the first two kept loops. If a line's outputs would evict each other from the
/// cache, this makes that line the first and the output's innermost loop the second. A block then
/// writes whole cache lines.
void order_kept_loops(ReductionPlan& plan);

/// `element` is the dtype that the reducer's kernels take. `keeps_loop_order` says that the reducer
/// finds a position, so that an output's loops must keep their order.
ReductionTiling choose_tiling(const ReductionPlan& plan, const Reducer& reducer, DType element,
                              bool keeps_loop_order);

}  // namespace stridewise::cpu
