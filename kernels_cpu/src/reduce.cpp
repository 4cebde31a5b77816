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
#include "reduce.h"

#include "folding.h"
#include "parallel.h"
#include "reducing_chain.h"
#include "scan.h"
#include "transfer.h"
#include "tuning.h"

namespace stridewise::cpu {
namespace {

/// A reduction of fewer elements does not pay for collapsing its own lanes.
constexpr int64_t kShortReduction = 96;
constexpr int64_t kChunkElements = 64 << 10;
constexpr int64_t kMostChunks = 64;
/// Up to so many outputs, a short reduction is quickest with a kernel call for each.
constexpr int64_t kFewOutputs = 8;
/// From so many on, they are enough to be reduced side by side.
constexpr int64_t kManyOutputs = 32;

bool finds_extreme(OpId op) {
  return op == OpId::amax || op == OpId::amin || op == OpId::argmax || op == OpId::argmin;
}

/// Whether narrower vectors keep up too, with data that is beyond the second cache.
bool waits_for_data(const ReductionPlan& plan, OpId op) {
  return (op == OpId::sum || op == OpId::mean || finds_extreme(op)) &&
         plan.reduced[0].input_stride == sizeof(float) && plan.input_dtype == DType::Float32 &&
         plan.value_dtype == DType::Float32 &&
         plan.reduced[0].size > tuning().second_cache / int64_t{sizeof(float)};
}

class CompiledReduction final : public CompiledStage {
 public:
  explicit CompiledReduction(const Computation& computation)
      : step(computation.steps[0]), is_reproducible(computation.is_reproducible) {}

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override;

  const Step& step;
  const bool is_reproducible;
  const OpId op = step.op->id;
  const Target& target = active_target();
  const Target& full_clock_target = target_at_full_clock();
  const Reducer& reducer = target.reducer_of(step, is_reproducible).first;
  const Reducer& full_clock_reducer = full_clock_target.reducer_of(step, is_reproducible).first;
  /// The dtype that the kernels take.
  const DType element = target.reducer_of(step, is_reproducible).second;
};

class Reduction final : public Launch {
 public:
  Reduction(const CompiledReduction& compiled, const Plan& plan)
      : compiled_(compiled),
        plan_(plan),
        input_offset_(plan.operands[0].offset),
        output_offset_(plan.operands[1].offset),
        target_(waits_for_data(plan_, compiled.op) ? compiled.full_clock_target : compiled.target),
        reducer_(&target_ == &compiled.target ? compiled.reducer : compiled.full_clock_reducer) {
    plan_.is_reproducible = compiled.is_reproducible;
    if (reducer_.scanner != nullptr) return;
    for (const ReductionLoop& loop : plan_.reduced) rows_.push_back(loop);
    choose_columns();
    choose_folds();
    choose_short_kernel();
    if (along_) choose_prefetch_distance();
  }

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& context) const override {
    const std::byte* input = tensors[0] + input_offset_;
    std::byte* output = tensors[1] + output_offset_;
    if (short_kernel_ != nullptr)
      return short_kernel_(input, output, plan_.kept[0], plan_.reduced[0]);
    run_long(input, output, compiled_.step.settings_in(uniforms)[0], context);
  }

 private:
  /// What differs from run to run.
  struct Run {
    const Context& context;
    double correction;
    int64_t chunks;
  };

  [[gnu::noinline]] void run_long(const std::byte* input, std::byte* output, double correction,
                                  const Context& context) const {
    if (reducer_.scanner != nullptr) {
      return scan(target_, plan_, reducer_, compiled_.element, input, output, context);
    }
    const int64_t work = work_of(plan_.kept_count * std::max<int64_t>(plan_.reduced_count, 1), 1);
    const int64_t threads = thread_count(context, work);
    // An extreme is the same for any cut, so it needs only a chunk per thread.
    const Run run = {context, correction,
                     std::min(chunks_, finds_extreme(compiled_.op) ? threads : kMostChunks)};
    const int64_t lines = plan_.kept_count / line().size;
    int64_t length = block_;
    // Unfolded lanes are independent, so their number is free to suit the threads.
    if ((folds_ == 1 || !across_) && run.chunks < threads && lines < threads) {
      const int64_t share = (line().size * lines + threads - 1) / threads;
      length = std::min(length, across_ ? (share + 15) & -16 : share);
    }
    const int64_t blocks_in_line = (line().size + length - 1) / length;
    const int64_t blocks = lines * blocks_in_line;
    const bool by_chunks = run.chunks >= threads && blocks < 4 * threads;
    for_ranges(context, blocks, by_chunks ? 0 : work, [&](int64_t begin, int64_t end) {
      Workspace space = {.transfer = transfer()};
      for (int64_t block = begin; block < end; ++block) {
        const int64_t outer_line = block / inner_lines_ / blocks_in_line;
        const ReductionLoop offsets =
            offsets_at(plan_.kept, line_, outer_line * inner_lines_ + block % inner_lines_);
        const int64_t first = block / inner_lines_ % blocks_in_line * length;
        reduce_block(run, space, input + offsets.input_stride + first * line().input_stride,
                     output + offsets.output_stride + first * line().output_stride,
                     std::min(length, line().size - first));
      }
    });
  }

  struct Workspace {
    Transfer transfer;
    /// Left as they are found, which `= {}` would not do.
    struct Blocks {
      Blocks() {}  // NOLINT(modernize-use-equals-default)
      LaneBlock lanes;
      LaneBlock totals;
    } blocks = Blocks();
  };

  /// Some outputs that are reduced side by side.
  struct Group {
    const Run& run;
    const Accumulator& accumulator;
    const std::byte* input;
    int64_t outputs;
    LaneSpan totals;
  };

  const ReductionLoop& line() const { return plan_.kept[line_]; }
  Transfer transfer() const { return {target_, plan_, compiled_.element, reducer_.outcome}; }
  int64_t capacity() const { return std::min(reducer_.accumulator->capacity, Transfer::kElements); }

  /// A tile that is cast should still have several rows, since those share a pass over the lanes.
  /// One that is transposed should have whole rows, or else whole cache lines of them.
  int64_t most_columns() const {
    constexpr int64_t kCastRows = 8;
    constexpr int64_t kTransposedRows = 64;
    const int64_t room = Transfer::most_read(plan_, compiled_.element);
    if (std::abs(rows_[0].input_stride) < std::abs(line().input_stride))
      return std::min(capacity(),
                      room / std::clamp<int64_t>(rows_[0].size, 1, kTransposedRows) & -16);
    return plan_.input_dtype == compiled_.element ? capacity()
                                                  : std::min(capacity(), room / kCastRows);
  }

  bool has_row_kernel() const {
    return reducer_.accumulator->add_along != nullptr && rows_[0].size >= kLeastAlong &&
           (reducer_.survey == nullptr || reducer_.survey->add_along != nullptr);
  }

  /// Whether a short reduction is quickest with `add_along`. Its rows may take every second to
  /// fourth element, which movers gather with vector code, unless other outputs' elements lie in
  /// between.
  bool suits_row_kernel(bool rows_are_outer) const {
    const int64_t most_step = (rows_are_outer ? 1 : 4) * itemsize(plan_.input_dtype);
    return has_row_kernel() && rows_[0].input_stride > 0 && rows_[0].input_stride <= most_step &&
           (rows_[0].size >= reducer_.accumulator->shortest_along ||
            plan_.kept_count < kManyOutputs);
  }

  /// Whether the elements of the innermost outputs interleave without gaps, as the coordinates of
  /// points do, and are enough to fill vectors when they are folded.
  bool suits_folds() const {
    const ReductionLoop& kept = plan_.kept[0];
    return kept.input_stride == itemsize(plan_.input_dtype) &&
           rows_[0].input_stride == kept.size * kept.input_stride && rows_[0].size >= kLeastAlong &&
           rows_[0].size * kept.size >= kShortReduction;
  }

  void choose_columns() {
    const int64_t kept_stride = plan_.kept[0].input_stride;
    const bool rows_are_outer = kept_stride != 0 && kept_stride < std::abs(rows_[0].input_stride);
    const bool is_short = plan_.reduced_count < kShortReduction &&
                          !suits_row_kernel(rows_are_outer) && !suits_folds();
    line_ = is_short || !rows_are_outer ? first_long_loop(plan_.kept) : 0;
    for (size_t loop = 0; loop < line_; ++loop) inner_lines_ *= plan_.kept[loop].size;
    across_ = is_short ? line().size >= 4 : rows_are_outer;
    // An output with many short rows would take a kernel call for each. They are better added as a
    // tile.
    constexpr int64_t kLongestRow = 256;
    constexpr int64_t kManyRows = 256;
    const bool has_many_rows = rows_[0].size <= std::min(kLongestRow, capacity() / 2) &&
                               plan_.reduced_count >= kManyRows * rows_[0].size;
    along_ = !across_ && has_row_kernel() && !has_many_rows;
    if (across_) {
      std::swap(rows_[0], rows_[first_long_loop(rows_)]);
    } else if (!along_ && rows_.size() > 1 && rows_[0].size <= capacity() / 2) {
      inner_ = rows_[0];
      rows_.erase(0);
    }
  }

  void choose_folds() {
    const int64_t count = std::max<int64_t>(plan_.reduced_count, 1);
    if (line().size > 1)
      block_ = std::min(
          line().size,
          across_ ? most_columns() : std::clamp<int64_t>(kChunkElements / count, 1, capacity()));
    const int64_t outputs = across_ ? block_ : 1;
    const int64_t width = outputs * inner_.size;
    const int64_t busy = reducer_.accumulator->busy_lanes;
    const auto is_busy = [busy](int64_t lanes) {
      return lanes >= 4 * busy || (lanes >= busy && lanes % 16 == 0);
    };
    while (!along_ && count >= kLeastAlong && width < busy && !is_busy(width * folds_) &&
           2 * width * folds_ <= capacity() && 4 * folds_ <= rows_[0].size)
      folds_ *= 2;
    if (work_of(count, outputs) >= kChunkElements)
      chunks_ =
          std::max<int64_t>(std::min(count / (kChunkElements / outputs), capacity() / outputs), 1);
  }

  void choose_prefetch_distance() {
    const int64_t row_bytes = rows_[0].size * itemsize(plan_.input_dtype);
    const int64_t stride = rows_.size() > 1 ? rows_[1].input_stride : line().input_stride;
    prefetch_distance_ = distance_over_gaps(row_bytes, stride).value_or(prefetch_distance_);
  }

  void choose_short_kernel() {
    const bool is_plain =
        plan_.input_dtype == compiled_.element && plan_.value_dtype == compiled_.element &&
        plan_.result_dtype == reducer_.short_result && plan_.output_dtype == reducer_.short_result;
    if (is_plain && plan_.kept.size() == 1 && plan_.reduced.size() == 1 &&
        plan_.kept_count <= kFewOutputs &&
        plan_.reduced_count < (along_ ? kShortLine : kLeastAlong))
      short_kernel_ = reducer_.short_kernel;
  }

  void reduce_block(const Run& run, Workspace& space, const std::byte* input, std::byte* output,
                    int64_t outputs) const {
    LaneBlock& totals = space.blocks.totals;
    const auto elements = static_cast<double>(plan_.reduced_count);
    const auto run_pass = [&](const Accumulator& accumulator) {
      if (across_ || (along_ && run.chunks == 1))
        return reduce_group(space, {run, accumulator, input, outputs, totals});
      for (int64_t i = 0; i < outputs; ++i)
        reduce_group(space, {run, accumulator, input + i * line().input_stride, 1, {totals, i}});
    };
    if (reducer_.survey != nullptr) {
      reducer_.survey->reset(totals, outputs);
      run_pass(*reducer_.survey);
      reducer_.after_survey(space.blocks.lanes, totals, outputs, elements);
      reducer_.accumulator->start(totals, space.blocks.lanes, outputs, 1);
    } else {
      reducer_.accumulator->reset(totals, outputs);
    }
    run_pass(*reducer_.accumulator);
    reducer_.finish(totals, outputs, elements, run.correction, space.transfer.outcomes());
    space.transfer.write({output, line().output_stride, 0}, outputs, 1);
  }

  void reduce_group(Workspace& space, const Group& group) const {
    if (plan_.reduced_count == 0) return;
    if (group.run.chunks > 1) return reduce_in_chunks(space, group);
    if (folds_ * inner_.size == 1) return add_chunk(space.transfer, group, 0, group.totals);
    reduce_chunk(space, group, 0);
    group.accumulator.merge(group.totals, space.blocks.lanes, group.outputs);
  }

  [[gnu::noinline]] void reduce_in_chunks(Workspace& callers, const Group& group) const {
    const Accumulator& accumulator = group.accumulator;
    LaneBlock partials;
    accumulator.start(partials, group.totals, group.outputs, group.run.chunks);
    for_ranges(group.run.context, group.run.chunks, work_of(plan_.reduced_count * group.outputs, 1),
               [&](int64_t begin, int64_t end) {
                 const auto reduce_range = [&](Workspace& space) {
                   for (int64_t chunk = begin; chunk < end; ++chunk) {
                     reduce_chunk(space, group, chunk);
                     accumulator.merge({partials, chunk * group.outputs}, space.blocks.lanes,
                                       group.outputs);
                   }
                 };
                 begin == 0 ? reduce_range(callers) : with_new_workspace(reduce_range);
               });
    for (int64_t chunk = 0; chunk < group.run.chunks; ++chunk)
      accumulator.merge(group.totals, {partials, chunk * group.outputs}, group.outputs);
  }

  [[gnu::noinline]] void with_new_workspace(const auto& body) const {
    Workspace space = {.transfer = transfer()};
    body(space);
  }

  /// Leaves a lane per output.
  void reduce_chunk(Workspace& space, const Group& group, int64_t chunk) const {
    group.accumulator.start(space.blocks.lanes, group.totals, group.outputs, folds_ * inner_.size);
    add_chunk(space.transfer, group, chunk, space.blocks.lanes);
    group.accumulator.collapse(space.blocks.lanes, group.outputs, folds_ * inner_.size);
  }

  void add_chunk(Transfer& transfer, const Group& group, int64_t chunk, LaneSpan lanes) const {
    if (along_) return add_along(transfer, group, chunk, lanes);
    const ReductionLoop& loop = rows_[0];
    const int64_t width = group.outputs * inner_.size;
    const int64_t all_rows =
        inner_.size == 1 ? plan_.reduced_count : plan_.reduced_count / inner_.size;
    const int64_t end = chunk_begin(all_rows, group.run.chunks, chunk + 1);
    Grid source = {const_cast<std::byte*>(group.input),
                   across_ ? line().input_stride : inner_.input_stride, loop.input_stride};
    const bool is_direct = transfer.is_direct(source, width, folds_ > 1);
    const Accumulator::Add add_halves = half_kernel(group.accumulator, source, width);
    const int64_t most_rows = is_direct || add_halves != nullptr
                                  ? loop.size
                                  : Transfer::most_read(plan_, compiled_.element) / width & -folds_;
    for (int64_t row = chunk_begin(all_rows, group.run.chunks, chunk); row < end;) {
      const int64_t pass = row < loop.size ? 0 : row / loop.size;
      const int64_t first = row - pass * loop.size;
      const int64_t rows = std::min({end - row, loop.size - first, most_rows});
      source.data = const_cast<std::byte*>(group.input) + offsets_at(rows_, 0, pass).input_stride;
      const Grid part = source.at(0, first);
      if (add_halves != nullptr) {
        add_folded(add_halves, lanes, {part.data, part.row_stride, width, rows}, row);
      } else {
        const auto add = [&](LaneSpan to, const Tile& tile, int64_t position, int64_t step) {
          if (!is_direct || !is_uncached_)
            return group.accumulator.quickest_add()(to, tile, position, step);
          add_prefetching(group.accumulator, to, tile, itemsize(compiled_.element), position, step);
        };
        add_folded(add, lanes, transfer.read(part, width, rows, folds_ > 1), row);
      }
      row += rows;
    }
  }

  /// The kernel that adds the source's halves where they lie, or null.
  Accumulator::Add half_kernel(const Accumulator& accumulator, const Grid& source,
                               int64_t width) const {
    const int64_t size = itemsize(plan_.input_dtype);
    if (!kHalves.contains(plan_.input_dtype) ||
        !holds_values(plan_.value_dtype, plan_.input_dtype) || source.column_stride != size ||
        (folds_ > 1 && source.row_stride != width * size) || width < kLeastHalves)
      return nullptr;
    return plan_.input_dtype == DType::Float16 ? accumulator.add_float16 : accumulator.add_bfloat16;
  }

  /// Whether a chain takes the rows. It widens halves as it loads them, which spares a cast.
  bool widens_in_chain(const Accumulator& accumulator) const {
    return target_.chains.has_wide_groups && Link::reduces(accumulator.action) &&
           kHalves.contains(plan_.input_dtype) &&
           holds_values(plan_.value_dtype, plan_.input_dtype) &&
           rows_[0].input_stride == itemsize(plan_.input_dtype) &&
           target_.chains.of_floats.run != nullptr;
  }

  /// The same with a row of the tile for each output.
  void add_along(Transfer& transfer, const Group& group, int64_t chunk, LaneSpan lanes) const {
    const ReductionLoop& loop = rows_[0];
    const int64_t end = chunk_begin(plan_.reduced_count, group.run.chunks, chunk + 1);
    Grid source = {nullptr, loop.input_stride, line().input_stride};
    const bool is_chained = widens_in_chain(group.accumulator);
    const bool is_direct = is_chained || transfer.is_direct(source, loop.size, false);
    const int64_t room = is_direct ? INT64_MAX : Transfer::most_read(plan_, compiled_.element);
    const intptr_t distance = is_direct ? prefetch_distance_ : 0;
    Traffic traffic = {.distance = distance,
                       .kernel_distance = distance,
                       .prefetches_short_lines = is_direct && transfer.is_far()};
    for (int64_t at = chunk_begin(plan_.reduced_count, group.run.chunks, chunk); at < end;) {
      const int64_t pass = at < loop.size ? 0 : at / loop.size;
      const int64_t first = at - pass * loop.size;
      const int64_t columns = std::min({end - at, loop.size - first, room});
      source.data = const_cast<std::byte*>(group.input) + offsets_at(rows_, 0, pass).input_stride;
      for (int64_t output = 0, rows = 0; output < group.outputs; output += rows) {
        rows = std::min(group.outputs - output, room / columns);
        const Grid part = source.at(first, output);
        if (is_chained) {
          reduce_in_chain(target_.chains, group.accumulator.action, lanes.from(output),
                          {part.data, part.row_stride, columns, rows}, plan_.input_dtype, &traffic);
        } else {
          group.accumulator.add_along(lanes.from(output), transfer.read(part, columns, rows, false),
                                      at, &traffic);
        }
      }
      at += columns;
    }
  }

  /// Chunks begin at a multiple of the folds, which keeps the vectors aligned.
  int64_t chunk_begin(int64_t rows, int64_t chunks, int64_t chunk) const {
    if (chunk == 0 || chunk == chunks) return chunk == 0 ? 0 : rows;
    return share_begin(rows, chunks, chunk) & -folds_;
  }

  void add_folded(auto add, LaneSpan lanes, const Tile& tile, int64_t row) const {
    const int64_t step = inner_.size;
    const int64_t folded = tile.rows & -folds_;
    add(lanes,
        {tile.data, tile.row_stride * folds_, tile.columns * folds_,
         tile.rows >> std::countr_zero(static_cast<uint64_t>(folds_))},
        row * step, folds_ * step);
    if (folded == tile.rows) return;
    add(lanes, {tile.data + folded * tile.row_stride, 0, tile.columns * (tile.rows - folded), 1},
        (row + folded) * step, 0);
  }

  ShortKernel short_kernel_ = nullptr;
  const CompiledReduction& compiled_;
  ReductionPlan plan_;
  const int64_t input_offset_;
  const int64_t output_offset_;
  const Target& target_;
  const Reducer& reducer_;
  int32_t prefetch_distance_ = tuning().prefetch_distance;
  /// Whether much of the input must come from the memory.
  const bool is_uncached_ = work_of(plan_.kept_count * plan_.reduced_count,
                                    itemsize(plan_.input_dtype)) > uncached_bytes() / 3;

  /// The kept loop along which blocks of outputs lie, and their length.
  size_t line_ = 0;
  int64_t block_ = 1;
  /// How many lines the kept loops inside that one count. Their blocks share cache lines, so they
  /// run one after another.
  int64_t inner_lines_ = 1;
  /// Whether the columns are a block's outputs. If not, they are `inner_`, a short reduced loop.
  bool across_ = false;
  ReductionLoop inner_ = {1, 0, 0};
  /// Whether each output goes through `add_along` instead.
  bool along_ = false;
  /// The other reduced loops. A tile's rows lie along the first.
  ReductionLoops rows_;
  /// A power of two.
  int64_t folds_ = 1;
  /// As many as are worth making. A run may take fewer.
  int64_t chunks_ = 1;
};

Launch* CompiledReduction::launch_for(const Plan& plan, Launch::Memory& memory) const {
  return construct<Reduction>(memory, *this, plan);
}

}  // namespace

std::pair<const Reducer&, DType> Target::reducer_of(const Step& step, bool is_reproducible) const {
  const DType dtype = step.inputs[0].dtype;
  if (const LaneKernel* lanes = step.op->lanes)
    return {*code_of(*lanes, is_reproducible).reducers[dtype == DType::Float64 ? 1 : 0],
            widen_half(dtype)};
  if (!is_included(step.op->id) || !kMovedDTypes.contains(dtype))
    refuse_excluded(step.op->id, dtype);
  const ReducerRow& row = reducers[static_cast<size_t>(step.op->id) - kElementwiseOpCount];
  const DType element = kernel_dtype(row.dtypes, dtype);
  return {row.reducers[index_of(element)], element};
}

std::unique_ptr<CompiledStage> compile_reduction(const Computation& computation) {
  return std::make_unique<CompiledReduction>(computation);
}

}  // namespace stridewise::cpu
