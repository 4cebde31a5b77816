// Runs a reduction that is a stage of its own, over the tiles of reduction_tiling.h.
#include "reduce.h"

#include "block_order.h"
#include "folding.h"
#include "parallel.h"
#include "reducing_chain.h"
#include "reduction_tiling.h"
#include "scan.h"
#include "transfer.h"
#include "tuning.h"

namespace stridewise::cpu {
namespace {

constexpr int64_t kMostChunks = 64;
/// Up to so many outputs, a short reduction is quickest with a kernel call for each.
constexpr int64_t kFewOutputs = 8;

bool finds_position(OpId op) { return op == OpId::argmax || op == OpId::argmin; }
bool finds_extreme(OpId op) { return op == OpId::amax || op == OpId::amin || finds_position(op); }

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
    order_kept_loops(plan_);
    tiling_ = choose_tiling(plan_, reducer_, compiled.element, finds_position(compiled.op));
    choose_short_kernel();
    if (tiling_.is_along) choose_prefetcher();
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
                     std::min(tiling_.chunks, finds_extreme(compiled_.op) ? threads : kMostChunks)};
    if (tiling_.block_lines > 1) return run_several_lines(run, input, output, work);
    const int64_t lines = plan_.kept_count / line().size;
    int64_t length = tiling_.block;
    // Unfolded lanes are independent, so their number is free to suit the threads.
    if ((tiling_.folds == 1 || !tiling_.is_across) && run.chunks < threads && lines < threads) {
      const int64_t share = (line().size * lines + threads - 1) / threads;
      length = std::min(length, tiling_.is_across ? (share + 15) & -16 : share);
    }
    const int64_t blocks_in_line = (line().size + length - 1) / length;
    const int64_t blocks = lines * blocks_in_line;
    const bool by_chunks = run.chunks >= threads && blocks < 4 * threads;
    for_ranges(context, blocks, by_chunks ? 0 : work, [&](int64_t begin, int64_t end) {
      Workspace space = {.transfer = transfer()};
      for (int64_t block = begin; block < end; ++block) {
        const BlockPlace place = place_of_block(block, blocks_in_line, tiling_.inner_lines);
        const ReductionLoop offsets = offsets_at(plan_.kept, tiling_.line, place.line);
        const int64_t first = place.along * length;
        reduce_block(run, space, input + offsets.input_stride + first * line().input_stride,
                     output + offsets.output_stride + first * line().output_stride,
                     std::min(length, line().size - first));
      }
    });
  }

  /// A block has several lines, which are neighbours along the second kept loop.
  void run_several_lines(const Run& run, const std::byte* input, std::byte* output,
                         int64_t work) const {
    const int64_t height = plan_.kept[1].size;
    const int64_t bands_per_matrix = (height - 1) / tiling_.block_lines + 1;
    const int64_t blocks_per_band = (line().size - 1) / tiling_.block + 1;
    const int64_t bands = plan_.kept_count / line().size / height * bands_per_matrix;
    for_ranges(run.context, bands * blocks_per_band, work, [&](int64_t begin, int64_t end) {
      Workspace space = {.transfer = transfer()};
      for (int64_t block = begin; block < end; ++block) {
        const int64_t band = block / blocks_per_band;
        const int64_t column = block % blocks_per_band * tiling_.block;
        const int64_t first = band % bands_per_matrix * tiling_.block_lines;
        const ReductionLoop offsets =
            offsets_at(plan_.kept, 0, band / bands_per_matrix * height + first);
        reduce_block(run, space, input + offsets.input_stride + column * line().input_stride,
                     output + offsets.output_stride + column * line().output_stride,
                     std::min(tiling_.block, line().size - column),
                     std::min(tiling_.block_lines, height - first));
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

  const ReductionLoop& line() const { return plan_.kept[tiling_.line]; }
  Transfer transfer() const { return {target_, plan_, compiled_.element, reducer_.outcome}; }

  /// The way of `add_along`: through a block's outputs, then the passes of their rows, and then on
  /// to the next line of outputs.
  Jumps jumps_along() const {
    const int64_t row_bytes = tiling_.rows[0].size * itemsize(plan_.input_dtype);
    const int64_t outputs = tiling_.chunks == 1 ? std::min(tiling_.block, line().size) : 1;
    if (outputs > 1 && line().input_stride != row_bytes) return {row_bytes, line().input_stride};
    if (tiling_.rows.size() > 1) return {outputs * row_bytes, tiling_.rows[1].input_stride};
    if (outputs == line().size && plan_.kept.size() > 1)
      return {outputs * row_bytes, plan_.kept[1].input_stride};
    return {row_bytes, line().input_stride};
  }

  void choose_prefetcher() {
    prefetcher_ =
        widens_in_chain(*reducer_.accumulator) ? usual_prefetcher() : prefetcher_of_steady_loop();
    if (const Jumps jumps = jumps_along(); jumps.mislead_prefetching())
      prefetcher_.distance = jumps.distance();
  }

  void choose_short_kernel() {
    const bool is_plain =
        plan_.input_dtype == compiled_.element && plan_.value_dtype == compiled_.element &&
        plan_.result_dtype == reducer_.short_result && plan_.output_dtype == reducer_.short_result;
    if (is_plain && plan_.kept.size() == 1 && plan_.reduced.size() == 1 &&
        plan_.kept_count <= kFewOutputs &&
        plan_.reduced_count < (tiling_.is_along ? kShortLine : kLeastAlong))
      short_kernel_ = reducer_.short_kernel;
  }

  /// Reduces `columns` outputs of each of `lines` lines.
  void reduce_block(const Run& run, Workspace& space, const std::byte* input, std::byte* output,
                    int64_t columns, int64_t lines = 1) const {
    LaneBlock& totals = space.blocks.totals;
    const auto elements = static_cast<double>(plan_.reduced_count);
    const int64_t outputs = columns * lines;
    const ReductionLoop to_next_line = lines > 1 ? plan_.kept[1] : ReductionLoop();
    const auto run_pass = [&](const Accumulator& accumulator) {
      if (tiling_.lines == ReductionTiling::Lines::Gathered)
        return add_gathered_lines(space.transfer, {run, accumulator, input, outputs, totals},
                                  lines);
      if (tiling_.lines == ReductionTiling::Lines::Joined)
        return reduce_group(space, {run, accumulator, input, outputs, totals});
      if (tiling_.is_across || (tiling_.is_along && run.chunks == 1)) {
        for (int64_t i = 0; i < lines; ++i)
          reduce_group(space, {run,
                               accumulator,
                               input + i * to_next_line.input_stride,
                               columns,
                               {totals, i * columns}});
        return;
      }
      for (int64_t i = 0; i < outputs; ++i)
        reduce_group(space, {run, accumulator, input + i * line().input_stride, 1, {totals, i}});
    };
    // `compute` takes only the sizes from this, and the address that the output may share.
    const Tile block = {input, 0, columns, lines};
    const Grid results = {output, line().output_stride, to_next_line.output_stride};
    if (plan_.reduced_count == 1 && finds_position(compiled_.op)) {
      return space.transfer.compute(results, block, [&](void* positions) {
        std::memset(positions, 0, outputs * sizeof(int64_t));
      });
    }
    if (reducer_.survey != nullptr) {
      reducer_.survey->reset(totals, outputs);
      run_pass(*reducer_.survey);
      reducer_.after_survey(space.blocks.lanes, totals, outputs, elements);
      reducer_.accumulator->start(totals, space.blocks.lanes, outputs, 1);
    } else {
      reducer_.accumulator->reset(totals, outputs);
    }
    run_pass(*reducer_.accumulator);
    space.transfer.compute(results, block, [&](void* outcomes) {
      reducer_.finish(totals, outputs, elements, run.correction, outcomes);
    });
  }

  void add_gathered_lines(Transfer& transfer, const Group& group, int64_t lines) const {
    for (int64_t row = 0; row < plan_.reduced_count; ++row) {
      const std::byte* first = group.input + offsets_at(tiling_.rows, kNoIndex, row).input_stride;
      const Grid source = {const_cast<std::byte*>(first), line().input_stride,
                           plan_.kept[1].input_stride};
      const Tile tile = transfer.read(source, line().size, lines, true);
      add_in_vectors(group.accumulator, group.totals, {tile.data, 0, group.outputs, 1},
                     itemsize(compiled_.element), row, 1);
    }
  }

  void reduce_group(Workspace& space, const Group& group) const {
    if (plan_.reduced_count == 0) return;
    if (group.run.chunks > 1) return reduce_in_chunks(space, group);
    if (tiling_.folds * tiling_.inner.size == 1)
      return add_chunk(space.transfer, group, 0, group.totals);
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
    group.accumulator.start(space.blocks.lanes, group.totals, group.outputs,
                            tiling_.folds * tiling_.inner.size);
    add_chunk(space.transfer, group, chunk, space.blocks.lanes);
    group.accumulator.collapse(space.blocks.lanes, group.outputs,
                               tiling_.folds * tiling_.inner.size);
  }

  void add_chunk(Transfer& transfer, const Group& group, int64_t chunk, LaneSpan lanes) const {
    if (tiling_.is_along) return add_along(transfer, group, chunk, lanes);
    const ReductionLoop& loop = tiling_.rows[0];
    const int64_t width = group.outputs * tiling_.inner.size;
    const int64_t all_rows =
        tiling_.inner.size == 1 ? plan_.reduced_count : plan_.reduced_count / tiling_.inner.size;
    const int64_t end = chunk_begin(all_rows, group.run.chunks, chunk + 1);
    Grid source = {const_cast<std::byte*>(group.input),
                   tiling_.is_across ? line().input_stride : tiling_.inner.input_stride,
                   loop.input_stride};
    const bool is_direct = transfer.is_direct(source, width, tiling_.folds > 1);
    const Accumulator::Add add_halves = half_kernel(group.accumulator, source, width);
    const int64_t most_rows =
        is_direct || add_halves != nullptr ? loop.size : most_read_ / width & -tiling_.folds;
    for (int64_t row = chunk_begin(all_rows, group.run.chunks, chunk); row < end;) {
      const int64_t pass = row < loop.size ? 0 : row / loop.size;
      const int64_t first = row - pass * loop.size;
      const int64_t rows = std::min({end - row, loop.size - first, most_rows});
      source.data =
          const_cast<std::byte*>(group.input) + offsets_at(tiling_.rows, 0, pass).input_stride;
      const Grid part = source.at(0, first);
      if (add_halves != nullptr) {
        add_folded(add_halves, lanes, {part.data, part.row_stride, width, rows}, tiling_.folds, row,
                   tiling_.inner.size);
      } else {
        const auto add = [&](LaneSpan to, const Tile& tile, int64_t position, int64_t step) {
          if (is_direct && add_strip_in_chain(group.accumulator, to, tile)) return;
          const bool prefetches = is_direct && needs_prefetching(group.accumulator, tile);
          (prefetches ? add_prefetching : add_in_vectors)(
              group.accumulator, to, tile, itemsize(compiled_.element), position, step);
        };
        add_folded(add, lanes, transfer.read(part, width, rows, tiling_.folds > 1), tiling_.folds,
                   row, tiling_.inner.size);
      }
      row += rows;
    }
  }

  /// A chain prefetches down a strip of a wide matrix, so it sums floats that come from the memory
  /// sooner than the kernel does, and in the same order. Returns false for any other tile.
  bool add_strip_in_chain(const Accumulator& accumulator, LaneSpan lanes, const Tile& tile) const {
    constexpr int64_t kLongLine = 256;
    const Jumps jumps = jumps_down_strip(tile.columns * int64_t{sizeof(float)}, tile.row_stride);
    if (accumulator.action != Link::Action::AddToTotal || input_bytes_ <= uncached_bytes_ ||
        tile.columns < kLongLine || !jumps.mislead_prefetching() ||
        target_.chains.of_floats.run == nullptr)
      return false;
    const Prefetcher prefetcher = prefetcher_at(jumps.distance());
    Traffic traffic = {
        .prefetcher = prefetcher, .kernel_prefetcher = prefetcher, .prefetches_short_lines = true};
    reduce_in_chain(target_.chains, Link::Action::AddColumnsToTotals, lanes, tile, DType::Float32,
                    &traffic);
    return true;
  }

  bool needs_prefetching(const Accumulator& accumulator, const Tile& tile) const {
    // A few long rows are left again and again, while each block of outputs is finished.
    constexpr int64_t kFewRows = 16;
    if (plan_.reduced_count <= kFewRows && line().size > 4 * tiling_.block)
      return input_bytes_ > uncached_bytes_ / 2;
    return input_bytes_ > uncached_bytes_ && !hardware_keeps_up(accumulator, tile);
  }

  /// The kernel that adds the source's halves where they lie, or null.
  Accumulator::Add half_kernel(const Accumulator& accumulator, const Grid& source,
                               int64_t width) const {
    const int64_t size = itemsize(plan_.input_dtype);
    if (!kHalves.contains(plan_.input_dtype) ||
        !holds_values(plan_.value_dtype, plan_.input_dtype) || source.column_stride != size ||
        (tiling_.folds > 1 && source.row_stride != width * size) || width < kLeastHalves)
      return nullptr;
    return plan_.input_dtype == DType::Float16 ? accumulator.add_float16 : accumulator.add_bfloat16;
  }

  /// Whether a chain takes the rows. It widens halves as it loads them, which spares a cast.
  bool widens_in_chain(const Accumulator& accumulator) const {
    return target_.chains.has_wide_groups && Link::reduces(accumulator.action) &&
           kHalves.contains(plan_.input_dtype) &&
           holds_values(plan_.value_dtype, plan_.input_dtype) &&
           tiling_.rows[0].input_stride == itemsize(plan_.input_dtype) &&
           target_.chains.of_floats.run != nullptr;
  }

  /// The same with a row of the tile for each output.
  void add_along(Transfer& transfer, const Group& group, int64_t chunk, LaneSpan lanes) const {
    const ReductionLoop& loop = tiling_.rows[0];
    const int64_t end = chunk_begin(plan_.reduced_count, group.run.chunks, chunk + 1);
    Grid source = {nullptr, loop.input_stride, line().input_stride};
    const bool is_chained = widens_in_chain(group.accumulator);
    const bool is_direct = is_chained || transfer.is_direct(source, loop.size, false);
    const int64_t room = is_direct ? INT64_MAX : most_read_;
    const Prefetcher prefetcher = is_direct ? prefetcher_ : Prefetcher();
    Traffic traffic = {.prefetcher = prefetcher,
                       .kernel_prefetcher = prefetcher,
                       .prefetches_short_lines = is_direct && transfer.is_far()};
    for (int64_t at = chunk_begin(plan_.reduced_count, group.run.chunks, chunk); at < end;) {
      const int64_t pass = at < loop.size ? 0 : at / loop.size;
      const int64_t first = at - pass * loop.size;
      const int64_t columns = std::min({end - at, loop.size - first, room});
      source.data =
          const_cast<std::byte*>(group.input) + offsets_at(tiling_.rows, 0, pass).input_stride;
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
    return share_begin(rows, chunks, chunk) & -tiling_.folds;
  }

  ShortKernel short_kernel_ = nullptr;
  const CompiledReduction& compiled_;
  ReductionPlan plan_;
  const int64_t input_offset_;
  const int64_t output_offset_;
  const Target& target_;
  const Reducer& reducer_;
  ReductionTiling tiling_;
  /// For `add_along`.
  Prefetcher prefetcher_;
  const int64_t most_read_ = Transfer::most_read(plan_, compiled_.element);
  const int64_t input_bytes_ =
      work_of(plan_.kept_count * plan_.reduced_count, itemsize(plan_.input_dtype));
  /// From so large an input on, much of it must come from the memory.
  const int64_t uncached_bytes_ = uncached_bytes() / 3;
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
