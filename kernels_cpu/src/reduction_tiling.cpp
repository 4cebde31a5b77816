#include "reduction_tiling.h"

#include "folding.h"
#include "parallel.h"
#include "prefetch.h"
#include "transfer.h"

namespace stridewise::cpu {
namespace {

/// A reduction of fewer elements does not pay for collapsing its own lanes.
constexpr int64_t kShortReduction = 96;
constexpr int64_t kChunkElements = 64 << 10;
/// From so many outputs on, they are enough to be reduced side by side.
constexpr int64_t kManyOutputs = 32;
/// The lines of a patch. So many float32 outputs fill a cache line.
constexpr int64_t kPatchLines = 16;
/// Beside a longer reduction, writing the outputs is little of the work.
constexpr int64_t kLongestPatched = 16;

/// Whether a line has more outputs than the cache holds at their stride.
bool evicts_outputs(const ReductionLoop& line) {
  return line.size >= kPatchLines && aliases_in_cache(line.output_stride);
}

class ReductionTiler {
 public:
  ReductionTiler(const ReductionPlan& plan, const Reducer& reducer, DType element,
                 bool keeps_loop_order)
      : plan_(plan), reducer_(reducer), element_(element), keeps_loop_order_(keeps_loop_order) {
    tiling.rows = plan.reduced;
    // Joined lines are cast together, which is quicker than a cast for each line of a patch.
    if (suits_patches() && (plan_.input_dtype == element_ || !suits_joined_lines())) {
      choose_patches();
    } else if (suits_joined_lines()) {
      join_lines();
    } else {
      choose_columns();
      choose_folds();
      if (suits_gathered_lines()) {
        gather_lines();
      } else {
        choose_block_lines();
      }
    }
  }

  ReductionTiling tiling;

 private:
  const ReductionLoop& line() const { return plan_.kept[tiling.line]; }
  const ReductionLoop& rows() const { return tiling.rows[0]; }
  int64_t capacity() const { return std::min(reducer_.accumulator->capacity, Transfer::kElements); }

  /// A tile that is cast should still have several rows, since those share a pass over the lanes.
  /// One that is transposed should have whole rows, or else whole cache lines of them.
  int64_t most_columns() const {
    constexpr int64_t kCastRows = 8;
    constexpr int64_t kTransposedRows = 64;
    const int64_t room = Transfer::most_read(plan_, element_);
    if (std::abs(rows().input_stride) < std::abs(line().input_stride))
      return std::min(capacity(),
                      room / std::clamp<int64_t>(rows().size, 1, kTransposedRows) & -16);
    return plan_.input_dtype == element_ ? capacity() : std::min(capacity(), room / kCastRows);
  }

  bool has_row_kernel() const {
    return reducer_.accumulator->add_along != nullptr && rows().size >= kLeastAlong &&
           (reducer_.survey == nullptr || reducer_.survey->add_along != nullptr);
  }

  /// Whether a short reduction is quickest with `add_along`. Its rows may take every second to
  /// fourth element, which movers gather with vector code, unless other outputs' elements lie in
  /// between.
  bool suits_row_kernel(bool rows_are_outer) const {
    const int64_t most_step = (rows_are_outer ? 1 : 4) * itemsize(plan_.input_dtype);
    return has_row_kernel() && rows().input_stride > 0 && rows().input_stride <= most_step &&
           (rows().size >= reducer_.accumulator->shortest_along || plan_.kept_count < kManyOutputs);
  }

  /// Whether the elements of the innermost outputs interleave without gaps, as the coordinates of
  /// points do, and are enough to fill vectors when they are folded.
  bool suits_folds() const {
    const ReductionLoop& kept = plan_.kept[0];
    return kept.input_stride == itemsize(plan_.input_dtype) &&
           rows().input_stride == kept.size * kept.input_stride && rows().size >= kLeastAlong &&
           rows().size * kept.size >= kShortReduction;
  }

  /// Whether the output lies across the input's long lines, and writing it is much of the work.
  bool suits_patches() const {
    if (plan_.kept.size() < 2 || plan_.reduced_count > kLongestPatched ||
        plan_.kept[1].output_stride != itemsize(plan_.output_dtype) || plan_.kept[1].size < 4)
      return false;
    return plan_.kept[0].input_stride == itemsize(plan_.input_dtype)
               ? plan_.kept[0].size > 2 * capacity() / kPatchLines
               : evicts_outputs(plan_.kept[0]);
  }

  /// A block has a part of several lines, so that it is transposed with vectors.
  void choose_patches() {
    tiling.is_across = true;
    tiling.block_lines = std::min({plan_.kept[1].size, kPatchLines, capacity() / 16});
    tiling.block = std::min({line().size, most_columns(), capacity() / tiling.block_lines & -16});
  }

  /// Whether the two innermost kept loops are contiguous in the input, and are two only because the
  /// output has another order. A reduction of channels-last images over the batch is like that.
  bool suits_joined_lines() const {
    if (plan_.kept.size() < 2) return false;
    const ReductionLoop& inner = plan_.kept[0];
    const ReductionLoop& outer = plan_.kept[1];
    return inner.input_stride == itemsize(plan_.input_dtype) &&
           outer.input_stride == inner.size * inner.input_stride &&
           2 * inner.size <= most_columns() && inner.size * outer.size >= 2 * kManyOutputs;
  }

  void join_lines() {
    tiling.is_across = true;
    tiling.lines = ReductionTiling::Lines::Joined;
    tiling.block = line().size;
    // Whole vectors of lines suit the transposition into the output.
    const int64_t lines = most_columns() / tiling.block;
    tiling.block_lines = std::min(lines < 16 ? lines : lines & -16, plan_.kept[1].size);
    choose_chunks(tiling.block * tiling.block_lines);
    std::swap(tiling.rows[0], tiling.rows[first_long_loop(tiling.rows)]);
  }

  void choose_columns() {
    const int64_t kept_stride = plan_.kept[0].input_stride;
    const bool rows_are_outer = kept_stride != 0 && kept_stride < std::abs(rows().input_stride);
    const bool is_short = plan_.reduced_count < kShortReduction &&
                          !suits_row_kernel(rows_are_outer) && !suits_folds();
    tiling.line = is_short || !rows_are_outer ? first_long_loop(plan_.kept) : 0;
    for (size_t loop = 0; loop < tiling.line; ++loop) tiling.inner_lines *= plan_.kept[loop].size;
    tiling.is_across = is_short ? line().size >= 4 : rows_are_outer;
    // An output with many short rows would take a kernel call for each. They are better added as a
    // tile.
    constexpr int64_t kLongestRow = 256;
    constexpr int64_t kManyRows = 256;
    const bool has_many_rows = rows().size <= std::min(kLongestRow, capacity() / 2) &&
                               plan_.reduced_count >= kManyRows * rows().size;
    tiling.is_along = !tiling.is_across && has_row_kernel() && !has_many_rows;
    if (tiling.is_across) {
      std::swap(tiling.rows[0], tiling.rows[first_long_loop(tiling.rows)]);
    } else if (!tiling.is_along && tiling.rows.size() > 1 && rows().size <= capacity() / 2) {
      tiling.inner = rows();
      tiling.rows.erase(0);
      if (!keeps_loop_order_) std::swap(tiling.rows[0], tiling.rows[first_long_loop(tiling.rows)]);
    }
  }

  void choose_folds() {
    const int64_t count = std::max<int64_t>(plan_.reduced_count, 1);
    if (line().size > 1)
      tiling.block =
          std::min(line().size, tiling.is_across
                                    ? most_columns()
                                    : std::clamp<int64_t>(kChunkElements / count, 1, capacity()));
    const int64_t outputs = tiling.is_across ? tiling.block : 1;
    const int64_t width = outputs * tiling.inner.size;
    // Rows of whole vectors need more elements to pay for collapsing their folds.
    const int64_t least_count = width % 16 == 0 ? 2 * kLeastAlong : kLeastAlong;
    // Wide rows gain little from folds, so each fold must have many of them.
    const int64_t foldable_rows = width > 32 ? rows().size / 8 : rows().size;
    if (!tiling.is_along && count >= least_count)
      tiling.folds = folds_for(width, foldable_rows, reducer_.accumulator->busy_lanes, capacity());
    choose_chunks(outputs);
  }

  /// `outputs` are reduced side by side.
  void choose_chunks(int64_t outputs) {
    const int64_t count = std::max<int64_t>(plan_.reduced_count, 1);
    if (work_of(count, outputs) >= kChunkElements)
      tiling.chunks =
          std::max<int64_t>(std::min(count / (kChunkElements / outputs), capacity() / outputs), 1);
  }

  /// Whether it is quicker to copy short lines end to end. That spares a kernel call for each of
  /// them, or else gathering single elements along a longer loop.
  bool suits_gathered_lines() const {
    // The fewest elements that pay for a kernel call.
    constexpr int64_t kSmallTile = 256;
    // Each call comes back to all lines, and with more bytes in each they leave the first cache.
    constexpr int64_t kMostGatheredBytes = 1536;
    // The lines of a pooling take every second or third element.
    constexpr int64_t kLongestStep = 3;
    const ReductionLoop& inner = plan_.kept[0];
    if (!tiling.is_across || tiling.chunks > 1 || plan_.kept.size() < 2 || inner.size < 3 ||
        inner.input_stride <= 0 ||
        inner.input_stride > kLongestStep * itemsize(plan_.input_dtype) ||
        (plan_.input_dtype != element_ && inner.size >= Transfer::kLongRow))
      return false;
    if (tiling.line != 0) return inner.size * gathered_lines() >= kSmallTile;
    // Lines apart take a call each, and gathered ones a call for each element of the reduction.
    // Gathering must at least halve the calls.
    const int64_t count = std::max<int64_t>(plan_.reduced_count, 1);
    return inner.size * count <= kSmallTile && gathered_lines() >= 2 * count &&
           inner.size * count * inner.input_stride <= kMostGatheredBytes;
  }

  int64_t gathered_lines() const {
    return std::min(capacity() / plan_.kept[0].size, plan_.kept[1].size);
  }

  void gather_lines() {
    tiling = {.block = plan_.kept[0].size,
              .block_lines = gathered_lines(),
              .lines = ReductionTiling::Lines::Gathered,
              .is_across = true,
              .rows = plan_.reduced};
  }

  /// Short lines share the calls that start, finish and write a block.
  void choose_block_lines() {
    constexpr int64_t kBlockElements = 8 << 10;
    if (!tiling.is_across || tiling.line != 0 || plan_.kept.size() < 2 ||
        tiling.block != line().size)
      return;
    const int64_t outputs =
        std::min(capacity(), kBlockElements / std::max<int64_t>(plan_.reduced_count, 1));
    tiling.block_lines = std::max<int64_t>(std::min(outputs / tiling.block, plan_.kept[1].size), 1);
  }

  const ReductionPlan& plan_;
  const Reducer& reducer_;
  const DType element_;
  const bool keeps_loop_order_;
};

}  // namespace

void order_kept_loops(ReductionPlan& plan) {
  auto* const line = plan.kept.begin() + first_long_loop(plan.kept);
  const auto is_innermost = [&](const ReductionLoop& loop) {
    return loop.output_stride == itemsize(plan.output_dtype) && loop.size >= 4;
  };
  if (plan.reduced_count > kLongestPatched || !evicts_outputs(*line) ||
      std::none_of(line + 1, plan.kept.end(), is_innermost))
    return;
  std::rotate(plan.kept.begin(), line, line + 1);
  auto* const innermost = std::find_if(plan.kept.begin() + 1, plan.kept.end(), is_innermost);
  std::rotate(plan.kept.begin() + 1, innermost, innermost + 1);
}

ReductionTiling choose_tiling(const ReductionPlan& plan, const Reducer& reducer, DType element,
                              bool keeps_loop_order) {
  return ReductionTiler(plan, reducer, element, keeps_loop_order).tiling;
}

}  // namespace stridewise::cpu
