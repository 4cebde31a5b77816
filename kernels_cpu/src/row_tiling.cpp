#include "row_tiling.h"

#include <numeric>

#include "folding.h"
#include "parallel.h"
#include "stridewise/reproducible.h"
#include "tiling.h"

namespace stridewise::cpu {
namespace {

constexpr int64_t kSmallestTile = 256;
constexpr int64_t kLargestTile = 4096;
/// So many elements pay for a round of kernel calls.
constexpr int64_t kLongRun = 192;
constexpr int64_t kMostKeptBytes = 1 << 20;
constexpr int64_t kLeastChunkElements = 64 << 10;
constexpr int64_t kMostRowChunks = 64;
/// An accumulator without vector code along a row folds each, which pays from this length on.
constexpr int64_t kFoldedRow = 96;
/// The most elements of a matrix that is copied into a stack. A larger one pays for its own block.
constexpr int64_t kLargestStacked = 768;
/// A mover transposes up to so many rows with a few shuffles, which beats copying short lines.
constexpr int64_t kFewRows = 4;
/// The lanes of the widest vector.
constexpr int64_t kVector = 16;

size_t longest_loop(const Plan& plan, size_t begin, size_t end) {
  return std::max_element(plan.sizes.begin() + begin, plan.sizes.begin() + end) -
         plan.sizes.begin();
}

/// The operand whose layout the tiles follow: the first that is broadcast along neither loop, or
/// else not along `a`.
const PlanOperand& leader_of(const Plan& plan, size_t a, size_t b) {
  const auto moves = [&](const PlanOperand& operand) {
    return (operand.strides[a] != 0 ? 2 : 0) + (operand.strides[b] != 0 ? 1 : 0);
  };
  return *std::max_element(plan.operands.begin(), plan.operands.end(),
                           [&](const auto& x, const auto& y) { return moves(x) < moves(y); });
}

bool lies_across(const PlanOperand& operand, size_t element_loop, size_t row_loop) {
  const int64_t row_stride = std::abs(operand.strides[row_loop]);
  return row_stride != 0 && row_stride < std::abs(operand.strides[element_loop]);
}

/// The kept loop along which the largest operand is densest. That is usually the first, but in
/// pairwise distances the output is larger than the inputs whose order the loops follow.
size_t leading_kept_loop(const Plan& plan) {
  return densest_kept_loop(plan, largest_operand(plan));
}

/// The first kept loop that fills a vector, and along which the input is denser than along its
/// rows.
std::optional<size_t> loop_to_go_across(const Plan& plan, size_t element_loop) {
  for (size_t loop = plan.reduced_loops; loop < plan.sizes.size(); ++loop) {
    if (plan.sizes[loop] >= kVector &&
        lies_across(leader_of(plan, element_loop, loop), element_loop, loop))
      return loop;
  }
  return std::nullopt;
}

int64_t elements_per_tile(const ElementPhases& variant) {
  const int64_t fitting =
      (kRowMemory - 2 * LaneBlock::kBytes) / std::max<int64_t>(variant.tile_bytes, 1);
  return std::clamp<int64_t>(fitting & -kSmallestTile, kSmallestTile, kLargestTile);
}

int64_t elements_per_block(const Plan& plan, const ElementPhases& variant, int64_t length) {
  // The tuning must not decide whether values are kept, since the order of a sum follows that.
  const int64_t most =
      std::min(kMostKeptBytes / std::max<int64_t>(variant.kept_bytes, 1), kCachedElements);
  if (!tuning().prefetcher_follows_rows || most < 2 * kBlockElements) return kBlockElements;
  // The hardware takes a while to follow each phase's arrays, so blocks are as large as leaves
  // enough for the threads. With several phases, that gains only on long rows. A costly phase,
  // which keeps its values, is better used to prefetch a small block from the memory.
  constexpr int64_t kFewestBlocks = 32;
  constexpr int64_t kLongRow = 512;
  const bool hides_memory = variant.kept_bytes > 0 && bytes_moved(plan) > uncached_bytes();
  const bool is_large =
      variant.phases.size() == 1 || (prefetches_far_ahead() && length >= kLongRow && !hides_memory);
  return std::clamp(is_large ? plan.numel / kFewestBlocks : 0, 2 * kBlockElements, most);
}

/// Rows below this length are quicker as lanes of the accumulators than one after another.
int64_t shortest_along(const Phases& phases) {
  if (phases.has_fixed_order) return FixedOrder::kLongRow;
  int64_t shortest = kVector;
  for (const Accumulation& accumulation : phases.accumulations) {
    const Accumulator& accumulator = *accumulation.accumulator;
    const bool folds = !Link::reduces(accumulator.action) && accumulator.add_along == nullptr;
    shortest = std::max(shortest, folds ? kFoldedRow : accumulator.shortest_along);
  }
  return shortest;
}

/// Whether to join `lines` lines, each of which lies across `rows` rows. Chains are slow on short
/// lines that end in part of a vector.
bool pays_to_join_lines(int64_t rows, int64_t lines, bool has_gaps) {
  if (rows <= kFewRows) return rows > 1 && rows * lines >= kSmallBlock && !has_gaps;
  return rows < (has_gaps ? kVector : 4 * kVector) && rows % kVector != 0;
}

/// The time per element to transpose rows of so many, where repeating a row's value takes 1. Movers
/// have vector code for up to 4 elements, and from 16 bytes on.
int64_t transposition_cost(DType dtype, int64_t width) {
  const int64_t size = itemsize(dtype);
  if (width <= kFewRows) return size <= 4 ? 1 : 2;
  return width * size < 16 ? 5 : (size <= 4 ? 2 : 4);
}

/// Short rows must be transposed on their way into the lanes. Returns whether it is less work to do
/// so just for the values that are reduced, than for each operand.
bool pays_to_join_rows(const Plan& plan, const Phases& phases, size_t element_loop,
                       size_t row_loop) {
  const int64_t width = plan.sizes[element_loop];
  int64_t across = 0;
  int64_t joined = 0;
  for (const Accumulation& accumulation : phases.accumulations)
    joined += transposition_cost(accumulation.input.dtype, width);
  for (const PhaseProgram::Tensor& tensor :
       phases.of_elements(Direction::AcrossByKernels, true).tensors) {
    if (tensor.kind == PhaseProgram::Tensor::Kind::RowValue) ++joined;
    if (tensor.kind != PhaseProgram::Tensor::Kind::Operand) continue;
    const Dims& strides = plan.operands[tensor.index].strides;
    const int64_t size = itemsize(tensor.dtype);
    if (strides[row_loop] == 0) continue;
    if (strides[row_loop] != size) across += transposition_cost(tensor.dtype, width);
    if (strides[element_loop] != size) {
      joined += transposition_cost(tensor.dtype, width);
    } else if (strides[row_loop] != width * size) {
      ++joined;
    }
  }
  return joined < across;
}

}  // namespace

const PlanOperand& largest_operand(const Plan& plan) {
  const auto elements = [&](const PlanOperand& operand) {
    int64_t count = 1;
    for (size_t loop = 0; loop < plan.sizes.size(); ++loop)
      count *= operand.strides[loop] != 0 ? plan.sizes[loop] : 1;
    return count;
  };
  const auto is_smaller = [&](const auto& a, const auto& b) { return elements(a) < elements(b); };
  return *std::max_element(plan.operands.begin(), plan.operands.end(), is_smaller);
}

size_t densest_kept_loop(const Plan& plan, const PlanOperand& operand) {
  const Dims& strides = operand.strides;
  const auto is_denser = [](int64_t a, int64_t b) {
    return a != 0 && (b == 0 || std::abs(a) < std::abs(b));
  };
  return std::min_element(strides.begin() + plan.reduced_loops, strides.end(), is_denser) -
         strides.begin();
}

RowTiling::RowTiling(const Plan& plan, const Phases& phases, Strands given)
    : strands(given.count), row_loop(strands > 1 ? plan.reduced_loops : leading_kept_loop(plan)) {
  for (size_t loop = 0; loop < plan.sizes.size(); ++loop)
    (loop < plan.reduced_loops ? length : row_count) *= plan.sizes[loop];
  whole_length = length * strands;
  if (given.missing != 0) {
    const int64_t round_length = length / plan.sizes[plan.reduced_loops - 1];
    last_round_begin = length - round_length;
    strands_in_last_round = strands - given.missing;
    whole_length -= given.missing * round_length;
  }
  if (phases.has_fixed_order) fixed_lanes = FixedOrder(length).lanes;
  block_loop = row_loop;
  if (given.are_stacked) stack_along(plan, row_loop + 1, false);
  if (strands == 1) choose_stack(plan, phases);
  if (strands == 1 && !is_stacked()) choose_loops(plan, phases);
  if (!is_stacked()) choose_lines(plan, phases);
  choose_sizes(plan, phases);
  count_blocks(plan);
  choose_chunks(plan, phases);
}

const PlanOperand& RowTiling::leader(const Plan& plan) const {
  return leader_of(plan, element_loop, row_loop);
}

/// Whether an operand's lines across the rows lie apart.
bool RowTiling::has_gaps(const Plan& plan, const PlanOperand& operand) const {
  return operand.strides[element_loop] != plan.sizes[row_loop] * operand.strides[row_loop];
}

void RowTiling::stack_along(const Plan& plan, size_t loop, bool joins) {
  block_loop = loop;
  rows_per_index = plan.sizes[row_loop];
  is_across = true;
  is_joined = joins;
}

/// Stacks short lines across the rows in two cases: if the input continues them along another kept
/// loop, and if they belong to a batch of small matrices. Only the second takes a copy.
void RowTiling::choose_stack(const Plan& plan, const Phases& phases) {
  const int64_t height = plan.sizes[row_loop];
  const PlanOperand& leader = this->leader(plan);
  const int64_t size = itemsize(leader.dtype);
  if (plan.numel == 0 || height == 1 || height > kSmallestTile || 2 * height > most_rows(phases) ||
      leader.strides[row_loop] != size || !lies_across(leader, element_loop, row_loop))
    return;
  for (size_t loop = plan.reduced_loops; loop < plan.sizes.size(); ++loop) {
    if (leader.strides[loop] == height * size && height < kLongRun &&
        height * plan.sizes[loop] >= 4 * kVector)
      return stack_along(plan, loop, false);
  }
  const bool is_small = height > kFewRows
                            ? height * length <= kLargestStacked
                            : height * length <= 4 * kVector && !has_gaps(plan, leader);
  if (!is_small) return;
  // The first loop that fills a tile is the densest. Failing that, the longest is best.
  const int64_t most_steps = kLargestTile / (height * length);
  // A stack must have over two matrices, and fill a vector.
  int64_t best = std::max<int64_t>(2, (kVector - 1) / height);
  for (size_t loop = plan.reduced_loops; loop < plan.sizes.size(); ++loop) {
    const int64_t steps = std::min(plan.sizes[loop], most_steps);
    if (loop == row_loop || steps <= best) continue;
    stack_along(plan, loop, true);
    best = steps;
  }
}

/// The innermost reduced and kept loops suit the memory best, but may make tiles too small.
void RowTiling::choose_loops(const Plan& plan, const Phases& phases) {
  const size_t longest = longest_loop(plan, plan.reduced_loops, plan.sizes.size());
  if (plan.sizes[element_loop] * plan.sizes[row_loop] < kLongRun) {
    // A tile that lies along neither innermost loop is gathered an element at a time. So only one
    // of its loops is exchanged for the longest, if that is enough.
    constexpr int64_t kNearlyOneVector = kVector - 2;
    const size_t longest_reduced =
        phases.is_in_order ? 0 : longest_loop(plan, 0, plan.reduced_loops);
    const int64_t elements = plan.sizes[longest_reduced];
    const int64_t rows = plan.sizes[row_loop];
    const bool keeps_rows = row_loop == longest || elements >= kLongRun ||
                            (rows >= kNearlyOneVector && elements * rows >= kLongRun);
    const bool has_lines = leader(plan).densest_loop() == 0 && plan.sizes[0] > kFewRows;
    if (keeps_rows || !has_lines) element_loop = longest_reduced;
    if (!keeps_rows) row_loop = longest;
  }
  const int64_t width = plan.sizes[element_loop];
  // Short rows are transposed into lanes, which is slower if the rows lie apart. So they take the
  // longest loop only to avoid a tiny block. These limits were fitted to pairwise distances.
  const bool is_tiny_block =
      plan.sizes[row_loop] < 4 * kVector && length * plan.sizes[row_loop] <= kSmallBlock / 3;
  if ((width >= kVector || is_tiny_block) &&
      is_small_block(length, plan.sizes[row_loop], plan.sizes[longest]) &&
      !lies_across(leader(plan), element_loop, row_loop))
    row_loop = longest;
  // Short lines are joined, which beats gathering single elements unless they are very short.
  const int64_t height = plan.sizes[row_loop];
  if (height < kVector && (height < 6 || width * height < 2 * kSmallestTile))
    row_loop = loop_to_go_across(plan, element_loop).value_or(row_loop);
  block_loop = row_loop;
}

void RowTiling::choose_lines(const Plan& plan, const Phases& phases) {
  const int64_t width = plan.sizes[element_loop];
  const int64_t height = plan.sizes[row_loop];
  const PlanOperand& leader = this->leader(plan);
  if (lies_across(leader, element_loop, row_loop)) {
    is_joined = strands == 1 && pays_to_join_lines(height, width, has_gaps(plan, leader));
    is_across = is_joined || height >= kVector;
  } else if (height >= kVector && width < shortest_along(phases)) {
    is_joined =
        strands == 1 && width > 1 && pays_to_join_rows(plan, phases, element_loop, row_loop);
    is_across = !is_joined;
  }
}

/// As many as the accumulators have lanes for.
int64_t RowTiling::most_rows(const Phases& phases) const {
  const int64_t capacity = phases.capacity();
  return fixed_lanes > 1 ? in_whole_groups(capacity / (kFirstChunkSet + 1 + fixed_lanes))
                         : capacity;
}

void RowTiling::choose_sizes(const Plan& plan, const Phases& phases) {
  const int64_t width = std::max<int64_t>(plan.sizes[element_loop], 1);
  const int64_t height = plan.sizes[block_loop] * rows_per_index;
  // A block has a multiple of so many rows.
  const int64_t unit = std::max(strands, rows_per_index);
  const auto is_across_tile = [&](const PlanOperand& operand) {
    return lies_across(operand, element_loop, row_loop);
  };
  const bool is_transposed = is_across_tile(leader(plan));
  // If any operand is transposed, a tile needs enough rows to use its cache lines whole. They
  // include all strands of their rows, so that no block has fewer, whatever the tuning.
  const int64_t least_rows = std::any_of(plan.operands.begin(), plan.operands.end(), is_across_tile)
                                 ? (2 * kVector + strands - 1) / strands * strands
                                 : 1;
  const int64_t capacity = phases.capacity();
  // The direction follows from the sizes, so those leave room for the one with more buffers.
  const int64_t tile = elements_per_tile(
      phases.of_elements(rows_are_columns() ? Direction::AcrossByKernels : Direction::Along, true));
  const int64_t work = std::max<int64_t>(length, 1);
  if (is_stacked() && is_joined) {
    block_rows = tile / width;
  } else if (rows_are_columns()) {
    // With several phases, a strip of rows should stay in the cache between them. Strands are
    // better off with long lines if that strip would be narrow.
    const bool has_strips =
        phases.of_elements(Direction::AcrossByKernels, true).phases.size() > 1 &&
        (strands == 1 || kCachedElements / work >= 16 * kVector);
    const int64_t strip = has_strips ? std::max(kCachedElements / work, 8 * kVector) : tile;
    // Short rows are transposed on their way into a tile, which is quickest if it has them whole.
    // So is any operand that lies along its rows, of which a tile should have whole cache lines.
    const auto lies_along = [&](const PlanOperand& operand) {
      return lies_across(operand, row_loop, element_loop);
    };
    const int64_t least_elements =
        width >= 4 * kVector && std::any_of(plan.operands.begin(), plan.operands.end(), lies_along)
            ? 2 * kVector
            : 4;
    block_rows = std::max({tile / width, is_transposed ? std::min(strip, tile / least_elements) : 0,
                           kVector}) &
                 -kVector;
  } else {
    const int64_t elements =
        elements_per_block(plan, phases.of_elements(Direction::Along, true), length);
    block_rows = is_transposed ? height : std::max(least_rows, in_whole_groups(elements / work));
    has_large_blocks =
        elements > 2 * kBlockElements &&
        std::min(block_rows, height) > std::max<int64_t>(2 * kBlockElements / work, 1);
  }
  block_rows = std::clamp(block_rows, unit, std::min(height, most_rows(phases))) / unit * unit;
  if (const int64_t whole = std::lcm(unit, kVector);
      is_across && whole < block_rows && block_rows < height)
    block_rows -= block_rows % whole;
  tile_rows = rows_are_columns() || is_transposed
                  ? block_rows
                  : std::min(std::max(in_whole_groups(tile / width), least_rows), block_rows);
  tile_elements = std::min(width, tile / tile_rows);
  if (is_across && is_joined && tile_elements < width)
    tile_elements = in_whole_groups(tile_elements);
  // The accumulators share their folds, so those suit the one that needs the most lanes.
  if (is_across && strands == 1 && tile_elements >= 4 * kVector)
    folds = folds_for(tile_rows, tile_elements / 2, kMostBusyLanes, capacity);
}

void RowTiling::count_blocks(const Plan& plan) {
  const int64_t width = std::max<int64_t>(plan.sizes[element_loop], 1);
  const int64_t rows_in_line = plan.sizes[block_loop] * rows_per_index;
  indices_per_block = block_rows / rows_per_index;
  blocks_in_line = (rows_in_line - 1) / block_rows + 1;
  blocks = row_count / rows_in_line * blocks_in_line;
  for (size_t loop = plan.reduced_loops; loop < block_loop; ++loop)
    inner_lines *= loop != row_loop ? plan.sizes[loop] : 1;
  tiles = length / width * ((width - 1) / tile_elements + 1);
}

Direction RowTiling::direction() const {
  if (!rows_are_columns()) return Direction::Along;
  // A chain adds whole vectors, so the lanes must have room for one.
  return is_joined || folds > 1 || block_rows < kVector ? Direction::AcrossByKernels
                                                        : Direction::Across;
}

void RowTiling::choose_chunks(const Plan& plan, const Phases& phases) {
  const int64_t width = plan.sizes[element_loop];
  const int64_t capacity = phases.capacity();
  const int64_t block_elements = work_of(length, block_rows);
  const int64_t most_chunks =
      std::min(kMostRowChunks, capacity / block_rows - kFirstChunkSet - fixed_lanes);
  if (phases.has_fixed_order) {
    chunks = FixedOrder(length).chunks;
  } else if (block_elements > kLargestUncutBlock) {
    chunks = std::max<int64_t>(std::min(block_elements / kLeastChunkElements, most_chunks), 1);
  }
  held_chunks = std::min(chunks, most_chunks);

  // Kept values lie row after row, so a tile with parts of several rows would have gaps.
  const bool cuts_rows = !is_across && tile_rows > 1 && tile_elements < width;
  const bool keeps =
      chunks == 1 && !cuts_rows &&
      work_of(block_elements, phases.of_elements(direction(), true).kept_bytes) <= kMostKeptBytes;
  variant = &phases.of_elements(direction(), keeps);
  const int64_t sets = std::max(first_fixed_set() + (fixed_lanes > 1 ? fixed_lanes : 0), folds);
  lanes = std::max((block_rows * sets + 7) & -8, kShortLine);
  accumulations_per_lane_block = capacity / lanes;
}

int64_t RowTiling::chunk_begin(const Plan& plan, int64_t chunk) const {
  if (fixed_lanes != 0) return std::min(chunk * FixedOrder::kChunk, length);
  const int64_t width = plan.sizes[element_loop];
  const int64_t tiles_in_segment = (width - 1) / tile_elements + 1;
  const int64_t tile = share_begin(tiles, chunks, chunk);
  return tile / tiles_in_segment * width + tile % tiles_in_segment * tile_elements;
}

bool RowTiling::reads_per_line(const Plan& plan, const ElementPhases::Phase& phase,
                               size_t slot) const {
  if (is_joined || slot >= phase.steps->part.inputs.size() ||
      phase.steps->program.takes_strides[slot] == 0)
    return false;
  const PhaseProgram::Tensor& tensor = phase.steps->tensors[slot];
  if (tensor.kind != PhaseProgram::Tensor::Kind::Operand) return false;
  const Dims& strides = plan.operands[tensor.index].strides;
  return has_one_row_stride(plan.operands[tensor.index]) &&
         strides[is_across ? row_loop : element_loop] == 0 &&
         strides[is_across ? element_loop : row_loop] == itemsize(tensor.dtype);
}

bool RowTiling::is_dense(const Plan& plan, const PlanOperand& operand) const {
  const int64_t size = itemsize(operand.dtype);
  const size_t inner = is_across ? row_loop : element_loop;
  const size_t outer = is_across ? element_loop : row_loop;
  const int64_t columns = is_across ? tile_rows : tile_elements;
  const bool has_one_line = (is_across ? tile_elements : tile_rows) == 1;
  const bool has_whole_lines =
      columns == plan.sizes[inner] && !(is_across && strands_in_last_round != 0);
  return has_lines(operand) &&
         (has_one_line || (has_whole_lines && operand.strides[outer] == columns * size));
}

}  // namespace stridewise::cpu
