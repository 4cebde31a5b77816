// How a stage with rows walks its plan. A block is some rows that go through the phases together,
// and a tile is as much of a block as the kernels take at once.
//
// A tile has lines of neighbouring elements. Usually each line is a row, or part of a long one. If
// neighbouring rows are neighbours in memory, the lines lie across the rows instead. Each row is
// then a lane of the accumulators. Short lines would waste the vectors, so they are made longer:
//
// - Joining: a tile's lines are put end to end, through a buffer if need be, so that an elementwise
//   kernel takes them in one call.
// - Transposing: very short rows become lanes too. Either each operand is transposed, or the rows
//   are joined and only the values that are reduced are transposed.
// - Folding: an accumulator takes several lines as one, and merges their lanes afterwards.
// - Stacking: a block takes the rows of several small matrices. If a [1000, 4, 8] tensor is reduced
//   along its 4, a block has the 8 rows of each of some of the 1000. The strands of several rows
//   can be stacked too.
//
// A block that is too large for the cache is cut into chunks for the threads, as many as there are
// lanes for, and those are merged in order. All of this follows from the plan alone, so the bits do
// not depend on the threads.
#pragma once

#include "phases.h"

namespace stridewise::cpu {

/// The stack memory that a thread's buffers may take. More comes from the heap.
inline constexpr int64_t kRowMemory = int64_t{96} << 10;

/// A block of rows has about so many elements, which pay for the steps between its phases. It has
/// twice as many or more if the hardware brings them from the second cache by itself.
inline constexpr int64_t kBlockElements = 12288;
/// With fewer, those steps take much of the time.
inline constexpr int64_t kSmallBlock = 2048;
/// So many elements of a block stay in the second cache from phase to phase. It does not follow the
/// CPU, since the order of a sum follows from it.
inline constexpr int64_t kCachedElements = 128 << 10;
/// A block with more elements is cut into chunks.
inline constexpr int64_t kLargestUncutBlock = 2 * kCachedElements;

/// Whether so many rows make a small block, while a kept loop of `longest` rows has far more.
inline bool is_small_block(int64_t length, int64_t rows, int64_t longest) {
  return length * rows < kSmallBlock && longest >= 4 * rows;
}

/// The first of the operands that have the most elements.
const PlanOperand& largest_operand(const Plan& plan);

/// The kept loop along which an operand has its shortest stride that is not 0.
size_t densest_kept_loop(const Plan& plan, const PlanOperand& operand);

/// An accumulation has sets of a lane for each row of a block: the totals, and with chunks also the
/// current chunk and each finished one. A FixedOrder's lanes come after those.
inline constexpr int64_t kTotalSet = 0;
inline constexpr int64_t kCurrentSet = 1;
inline constexpr int64_t kFirstChunkSet = 2;
/// Stands for each row's totals over all of its strands. Without strands it means kTotalSet.
inline constexpr int64_t kWholeRowSet = -1;

/// strands.h explains these. A plan without them has a count of 1.
struct Strands {
  /// So many neighbouring rows of the plan are strands of one row of the computation.
  int64_t count = 1;
  /// So many of them have no elements in the last round.
  int64_t missing = 0;
  /// Whether a block stacks the strands of several rows, which lie along the next kept loop.
  bool are_stacked = false;
};

struct RowTiling {
  RowTiling(const Plan& plan, const Phases& phases, Strands given);

  /// A block has all strands of its rows.
  int64_t strands;
  /// If the last round lacks some strands: its position in a strand, and how many it has.
  int64_t last_round_begin = INT64_MAX;
  int64_t strands_in_last_round = 0;
  /// The elements of a row of the computation.
  int64_t whole_length = 0;
  /// The reduced loop that a tile's elements lie along, and the kept loop of a block's rows.
  size_t element_loop = 0;
  size_t row_loop;
  /// The kept loop along which blocks follow each other. Unless they are stacked, it is the row
  /// loop.
  size_t block_loop;
  /// The rows for each index of the block loop: the row loop's size if it is stacked, and else 1.
  int64_t rows_per_index = 1;
  /// The elements of each row, and the number of rows. A strand counts as a row.
  int64_t length = 1;
  int64_t row_count = 1;
  /// Whether a tile's lines lie across the rows.
  bool is_across = false;
  /// Whether they are so short that the kernels take a tile as one array. Any tensor that does not
  /// lie so, such as a row's value, goes through a buffer.
  bool is_joined = false;
  /// So many lines across the rows reach the accumulators as one.
  int64_t folds = 1;
  int64_t block_rows = 1;
  /// How many indices of the block loop one block covers.
  int64_t indices_per_block = 1;
  /// Whether a block has several rows, and far more than kBlockElements so that the hardware can
  /// follow it.
  bool has_large_blocks = false;
  /// Along the block loop, and in all.
  int64_t blocks_in_line = 1;
  int64_t blocks = 1;
  /// How many lines of rows the kept loops inside the block loop count. Their blocks interleave in
  /// memory, so they run one after another.
  int64_t inner_lines = 1;
  /// A tile's rows, and the elements of each.
  int64_t tile_rows = 1;
  int64_t tile_elements = 1;
  /// The tiles that cover one row.
  int64_t tiles = 0;
  int64_t chunks = 1;
  /// How many finished chunks are held before they are merged.
  int64_t held_chunks = 1;
  /// The lanes that each row has in a FixedOrder, or else 0.
  int64_t fixed_lanes = 0;
  /// The lanes that each accumulation needs, and how many accumulations fit a LaneBlock.
  int64_t lanes = 0;
  int64_t accumulations_per_lane_block = 1;
  const ElementPhases* variant = nullptr;

  int64_t first_fixed_set() const { return chunks > 1 ? kFirstChunkSet + held_chunks : 1; }

  /// The position in a row of a chunk's first element.
  int64_t chunk_begin(const Plan& plan, int64_t chunk) const;

  bool is_stacked() const { return block_loop != row_loop; }
  /// Whether the accumulators take a tile with a column for each row. If not, each line is a row,
  /// which a chain can reduce.
  bool rows_are_columns() const { return is_across || is_joined; }
  bool transposes_reduced_values() const { return !is_across && is_joined; }

  /// The operand whose layout the tiles follow.
  const PlanOperand& leader(const Plan& plan) const;

  int64_t tile_size() const { return tile_elements * tile_rows; }
  /// Whether one stride leads from each row of a block to the next.
  bool has_one_row_stride(const PlanOperand& operand) const {
    return operand.strides[block_loop] == rows_per_index * operand.strides[row_loop];
  }
  /// Whether the lines of an operand's tiles are contiguous, so that chains and accumulators can
  /// use them where they lie.
  bool has_lines(const PlanOperand& operand) const {
    return has_one_row_stride(operand) &&
           operand.strides[is_across ? row_loop : element_loop] == itemsize(operand.dtype);
  }
  /// Whether they also follow each other without gaps, as the other kernels need.
  bool is_dense(const Plan& plan, const PlanOperand& operand) const;
  /// Whether the input in a slot has one element for each line of a tile, and the phase's chains
  /// read that where it lies. A weight for each channel is such an input.
  bool reads_per_line(const Plan& plan, const ElementPhases::Phase& phase, size_t slot) const;

 private:
  bool has_gaps(const Plan& plan, const PlanOperand& operand) const;
  void stack_along(const Plan& plan, size_t loop, bool joins);
  void choose_stack(const Plan& plan, const Phases& phases);
  void choose_loops(const Plan& plan, const Phases& phases);
  void choose_lines(const Plan& plan, const Phases& phases);
  int64_t most_rows(const Phases& phases) const;
  void choose_sizes(const Plan& plan, const Phases& phases);
  void count_blocks(const Plan& plan);
  Direction direction() const;
  void choose_chunks(const Plan& plan, const Phases& phases);
};

}  // namespace stridewise::cpu
