// Runs the phases of phases.h over the blocks and tiles of row_tiling.h.
#include "row_worker.h"

#include <hwy/cache_control.h>

#include "block_order.h"
#include "folding.h"
#include "parallel.h"
#include "tiling.h"

namespace stridewise::cpu {
namespace {

using TensorKind = PhaseProgram::Tensor::Kind;

/// Each buffer starts on a cache line, and has a spare one for what a spread writes past its end.
int64_t room_for(int64_t bytes) { return detail::whole_lines(bytes) + int64_t{kAlignment}; }

/// A chain can write past the cache only if each row is aligned to its vectors. Other rows go there
/// from a buffer, as one run. A buffer cuts the rows into tiles, which would change the order of a
/// sum in the same phase.
bool streams_from_buffer(const RowRun& run, size_t index) {
  const PlanOperand& operand = run.plan.operands[index];
  return run.tiling.streams && index >= run.plan.input_count && !run.tiling.is_across &&
         run.tiling.variant->phases.back().feeds.empty() &&
         run.tiling.is_dense(run.plan, operand) &&
         operand.strides[run.tiling.row_loop] % (16 * itemsize(operand.dtype)) != 0 &&
         !is_in_place(run.plan, run.tensors);
}

}  // namespace

/// Calls `take(bytes)` for each of a worker's buffers, and `keep` with what that returns.
void RowWorker::lay_out(const RowRun& run, auto take, auto keep) {
  const auto& [phases, plan, tiling, own_links, tensors, uniforms, context] = run;
  const int64_t rows = tiling.block_rows;

  // With strands, the rows' totals and values are there twice: for each row, and for each strand.
  const int64_t copies = tiling.strands > 1 ? 2 : 1;
  keep(take((copies * std::ssize(phases.accumulations) / tiling.accumulations_per_lane_block + 1) *
            LaneBlock::kBytes));
  keep(take(rows * itemsize(DType::Complex128)));
  for (const size_t value : phases.row_values)
    keep(take(copies * detail::whole_lines(rows * itemsize(phases.values[value].dtype))));
  for (const PhaseProgram::Tensor& tensor : tiling.variant->tensors) {
    const bool needs_none =
        tensor.kind == TensorKind::Lanes ||
        (tensor.kind == TensorKind::Operand && tiling.is_dense(plan, plan.operands[tensor.index]) &&
         !streams_from_buffer(run, tensor.index));
    const int64_t count =
        tensor.kind == TensorKind::Kept ? tiling.length * rows : tiling.tile_size();
    keep(take(needs_none ? 0 : count * itemsize(tensor.dtype)));
  }
  for (const ElementPhases::Phase& phase : tiling.variant->phases)
    keep(take(phase.steps
                  ? detail::whole_lines(tiling.tile_size()) * phase.steps->program.scratch_bytes
                  : 0));
  for (const auto& steps : phases.of_rows)
    keep(take(steps ? detail::whole_lines(rows) * steps->program.scratch_bytes : 0));
  for (const PlanOperand& output : plan.outputs()) keep(take(rows * itemsize(output.dtype)));
}

int64_t RowWorker::bytes_for(const RowRun& run) {
  int64_t total = 0;
  lay_out(run, room_for, [&](int64_t bytes) { total += bytes; });
  return total;
}

RowWorker::RowWorker(const RowRun& run, std::byte* memory)
    : run_(run),
      phases_(run.phases),
      plan_(run.plan),
      tiling_(run.tiling),
      variant_(*run.tiling.variant),
      arrays_(phases_.values.size()),
      origins_(plan_.operands.size()),
      own_traffic_{.prefetcher = tiling_.prefetcher,
                   .prefetches_short_lines = tiling_.prefetches_short_lines},
      traffic_(tiling_.prefetches ? &own_traffic_ : nullptr) {
  lay_out(
      run, [&](int64_t bytes) { return std::exchange(memory, memory + room_for(bytes)); },
      [&](std::byte* buffer) { buffers_.push_back(buffer); });
  std::byte* const* next = buffers_.data();
  lanes_ = *next++;
  outcomes_ = *next++;
  for (const size_t value : phases_.row_values) arrays_[value] = *next++;
  for (const PhaseProgram::Tensor& tensor : variant_.tensors)
    cursors_.push_back(cursor_for(tensor, *next++));
  for (const ElementPhases::Phase& phase : variant_.phases) walks_.push_back(walk_for(phase));
  element_scratch_ = next;
  row_scratch_ = element_scratch_ + variant_.phases.size();
  row_outputs_ = row_scratch_ + phases_.of_rows.size();
  for (size_t phase = 0; phase < phases_.of_rows.size(); ++phase) {
    if (phases_.of_rows[phase])
      spread(phases_.of_rows[phase]->program, row_scratch_[phase], tiling_.block_rows);
    if (phase < variant_.phases.size() && variant_.phases[phase].steps)
      spread(variant_.phases[phase].steps->program, element_scratch_[phase], tiling_.tile_size());
  }
  own_traffic_.writes_past_cache =
      tiling_.streams && !is_in_place(plan_, run.tensors) && !buffers_an_output();
}

RowWorker::~RowWorker() {
  if (tiling_.streams) hwy::FlushStream();
}

RowWorker::Cursor RowWorker::cursor_for(const PhaseProgram::Tensor& tensor,
                                        std::byte* buffer) const {
  const int64_t size = itemsize(tensor.dtype);
  if (tensor.kind == TensorKind::RowValue)
    return {tensor.kind, nullptr, size, 0, size, true, false, buffer};
  if (tensor.kind != TensorKind::Operand)
    return {tensor.kind, buffer, 0, 0, size, true, true, buffer};
  const PlanOperand& operand = plan_.operands[tensor.index];
  return {tensor.kind,
          nullptr,
          operand.strides[tiling_.row_loop],
          operand.strides[tiling_.element_loop],
          size,
          tiling_.has_lines(operand),
          tiling_.is_dense(plan_, operand),
          buffer,
          streams_from_buffer(run_, tensor.index)};
}

/// Fills the slots of a program's uniforms.
void RowWorker::spread(const Program& program, std::byte* scratch, int64_t count) const {
  for (const auto& [function, uniform, offset, size] : program.spreads)
    function(scratch + offset * detail::whole_lines(count), run_.uniforms[uniform].bytes.data(),
             count * size);
}

/// Whether one of the tensors of a phase's program goes through its buffer.
bool RowWorker::is_buffered(const ElementPhases::Phase& phase, size_t slot) const {
  const Cursor& cursor = cursors_[phase.tensors[slot]];
  if (!cursor.has_lines && tiling_.reads_per_line(plan_, phase, slot)) return false;
  return cursor.streams_from_buffer ||
         (!cursor.is_dense && !(cursor.has_lines && phase.steps->program.takes_strides[slot] != 0));
}

/// A phase without buffers, such as a single chain, can take any amount at once.
bool RowWorker::needs_tiles(const ElementPhases::Phase& phase) const {
  const auto is_in_place = [&](const auto& feed) { return cursors_[feed.tensor].has_lines; };
  if (!phase.steps)
    return !phases_.has_fixed_order ||
           !std::all_of(phase.feeds.begin(), phase.feeds.end(), is_in_place);
  if (phase.steps->program.scratch_bytes != 0) return true;
  for (size_t slot = 0; slot < phase.tensors.size(); ++slot) {
    if (phase.steps->program.takes_strides[slot] == 0 || is_buffered(phase, slot)) return true;
  }
  return std::any_of(phase.feeds.begin(), phase.feeds.end(),
                     [](const auto& feed) { return feed.kind != TensorKind::Lanes; });
}

/// Whether a phase that reduces can take all strands of a row as one line. They must follow each
/// other in all of its tensors.
bool RowWorker::can_join_strands(const ElementPhases::Phase& phase) const {
  const int64_t width = plan_.sizes[tiling_.element_loop];
  const auto has_no_gaps = [&](size_t tensor) {
    const Cursor& cursor = cursors_[tensor];
    if (cursor.kind != TensorKind::Operand) return cursor.kind == TensorKind::Lanes;
    const Dims& strides = plan_.operands[variant_.tensors[tensor].index].strides;
    const bool rounds_follow =
        plan_.reduced_loops == 2 && strides[1] == tiling_.strands * cursor.row_stride;
    return cursor.has_lines && cursor.row_stride == width * cursor.itemsize &&
           (tiling_.length == width || rounds_follow);
  };
  return tiling_.strands > 1 && !tiling_.is_across && tiling_.chunks == 1 && !phase.feeds.empty() &&
         (!phase.steps || !needs_tiles(phase)) &&
         std::all_of(phase.tensors.begin(), phase.tensors.end(), has_no_gaps) &&
         std::all_of(phase.feeds.begin(), phase.feeds.end(),
                     [&](const auto& feed) { return has_no_gaps(feed.tensor); });
}

RowWorker::Walk RowWorker::walk_for(const ElementPhases::Phase& phase) const {
  if (can_join_strands(phase)) return Walk::JoinedStrands;
  return needs_tiles(phase) ? Walk::Tiles : Walk::AllAtOnce;
}

bool RowWorker::buffers_an_output() const {
  const ElementPhases::Phase& last = variant_.phases.back();
  for (size_t slot = last.steps ? last.steps->part.inputs.size() : 0; slot < last.tensors.size();
       ++slot) {
    if (is_buffered(last, slot)) return true;
  }
  return false;
}

void RowWorker::run_block(int64_t block, bool shares_chunks) {
  start_block(block);
  if (traffic_ != nullptr) prefetch_next_block();
  for (const size_t value : phases_.row_values) {
    if (value < plan_.input_count) move_rows(value, arrays_[value]);
  }
  for (size_t phase = 0; phase < variant_.phases.size(); ++phase) {
    run_row_program(phase);
    start_accumulations(phase);
    if (walks_[phase] == Walk::JoinedStrands) {
      run_joined_strands(phase);
    } else {
      if (tiling_.strands > 1) start_strands(phase);
      tiling_.chunks == 1 ? run_tiles(phase, 0, tiling_.length, kTotalSet)
                          : run_chunks(phase, shares_chunks);
      if (tiling_.strands > 1) merge_strands(phase);
    }
    finish_accumulations(phase);
  }
  run_row_program(variant_.phases.size());
}

/// The byte offset of an index that counts through the loops from `begin` to `end` but one.
int64_t RowWorker::offset_at(size_t operand, size_t begin, size_t end, size_t skipped,
                             int64_t index) const {
  int64_t offset = 0;
  for (size_t loop = begin; loop < end && index != 0; ++loop) {
    if (loop == skipped) continue;
    offset += index % plan_.sizes[loop] * plan_.operands[operand].strides[loop];
    index /= plan_.sizes[loop];
  }
  return offset;
}

void RowWorker::start_block(int64_t block) {
  block_ = block;
  const auto [line, along] = place_of_block(block, tiling_.blocks_in_line, tiling_.inner_lines);
  const int64_t first = along * tiling_.block_rows;
  rows_ = std::min(tiling_.block_rows, plan_.sizes[tiling_.row_loop] - first);
  whole_rows_ = tiling_.strands > 1 ? rows_ / tiling_.strands : rows_;
  for (size_t i = 0; i < origins_.size(); ++i) {
    const PlanOperand& operand = plan_.operands[i];
    origins_[i] = run_.tensors[i] + operand.offset + first * operand.strides[tiling_.row_loop] +
                  offset_at(i, plan_.reduced_loops, plan_.sizes.size(), tiling_.row_loop, line);
  }
  for (size_t i = 0; i < cursors_.size(); ++i) {
    if (variant_.tensors[i].kind != TensorKind::RowValue) continue;
    cursors_[i].origin = arrays_[variant_.tensors[i].index];
    if (tiling_.strands > 1)
      cursors_[i].origin += detail::whole_lines(tiling_.block_rows * cursors_[i].itemsize);
    cursors_[i].loaded_from = nullptr;
  }
  start_segment(0);
}

void RowWorker::start_segment(int64_t segment) {
  const int64_t width = plan_.sizes[tiling_.element_loop];
  segment_ = segment;
  segment_rows_ =
      segment * width < tiling_.last_round_begin ? rows_ : tiling_.strands_in_last_round;
  for (size_t i = 0; i < cursors_.size(); ++i) {
    Cursor& cursor = cursors_[i];
    const size_t index = variant_.tensors[i].index;
    if (cursor.kind == TensorKind::Operand)
      cursor.origin =
          origins_[index] + offset_at(index, 0, plan_.reduced_loops, tiling_.element_loop, segment);
    if (cursor.kind != TensorKind::Kept) continue;
    // Each segment keeps a dense matrix, whose rows are the lines of the tiles.
    cursor.origin = cursor.buffer + segment * width * rows_ * cursor.itemsize;
    cursor.row_stride = (tiling_.is_across ? 1 : width) * cursor.itemsize;
    cursor.element_stride = (tiling_.is_across ? segment_rows_ : 1) * cursor.itemsize;
  }
}

/// Spreads the prefetches over as many ticks as the last block had.
void RowWorker::prefetch_next_block() {
  Traffic& traffic = own_traffic_;
  size_t total = 0;
  traffic.range_count = 0;
  for (const size_t operand : tiling_.prefetched_operands) {
    if (operand >= plan_.input_count &&
        (traffic.writes_past_cache || streams_from_buffer(run_, operand)))
      continue;
    const int64_t stride = plan_.operands[operand].strides[tiling_.row_loop];
    const int64_t row_bytes = tiling_.length * itemsize(plan_.operands[operand].dtype);
    const int64_t bytes = tiling_.block_rows * row_bytes;
    const uintptr_t next =
        reinterpret_cast<uintptr_t>(origins_[operand]) + tiling_.block_rows * stride;
    traffic.ranges[traffic.range_count++] =
        stride == row_bytes ? Traffic::Range{next, next + bytes}
                            : Traffic::Range{next, next + row_bytes, tiling_.block_rows - 1,
                                             stride - row_bytes, stride};
    total += bytes;
  }
  const size_t share = total / (std::exchange(traffic.ticks, 0) + 1);
  traffic.bytes_per_tick = std::min(share, tiling_.most_bytes_per_tick);
  if (!tiling_.chooses_prefetching) return;
  // The ticks suffice if they bring two thirds of the block. Those of cheap phases are too few.
  const bool ticks_suffice = 2 * share <= 3 * tiling_.most_bytes_per_tick;
  traffic.prefetcher = ticks_suffice ? Prefetcher() : tiling_.prefetcher;
  traffic.prefetches_short_lines = !ticks_suffice;
  if (!ticks_suffice) traffic.range_count = 0;
}

/// Loads an input that has an element for each row into its array, or stores such an output.
void RowWorker::move_rows(size_t operand, std::byte* array) const {
  const int64_t size = itemsize(plan_.operands[operand].dtype);
  const Grid memory = {origins_[operand], plan_.operands[operand].strides[tiling_.row_loop], 0};
  const Grid dense = {array, size, 0};
  const bool is_input = operand < plan_.input_count;
  phases_.target.mover(size)(is_input ? dense : memory, is_input ? memory : dense, whole_rows_, 1);
}

void RowWorker::run_row_program(size_t phase) const {
  const PhaseProgram* steps = phases_.of_rows[phase].get();
  if (steps == nullptr) return;
  const Program& program = steps->program;
  const auto array_of = [&](const PhaseProgram::Tensor& tensor) {
    return tensor.kind == TensorKind::Operand ? row_outputs_[tensor.index - plan_.input_count]
                                              : arrays_[tensor.index];
  };
  detail::SmallVector<void*, 256> arrays(program.arguments.size());
  void** next = arrays.data();
  for (const auto [slot, offset] : program.arguments) {
    *next++ = slot < program.tensor_count
                  ? array_of(steps->tensors[slot])
                  : row_scratch_[phase] + offset * detail::whole_lines(tiling_.block_rows);
  }
  program.run(arrays.data(), whole_rows_, run_.uniforms, nullptr);
  for (const PhaseProgram::Tensor& tensor : steps->tensors) {
    if (tensor.kind == TensorKind::Operand) move_rows(tensor.index, array_of(tensor));
  }
}

/// The index after the last accumulation gives some spare lanes. With strands, the totals of the
/// whole rows lie after those.
LaneSpan RowWorker::lanes_of(size_t accumulation, int64_t set) const {
  if (set == kWholeRowSet)
    return lanes_of(tiling_.strands > 1 ? phases_.accumulations.size() + 1 + accumulation
                                        : accumulation);
  const auto index = static_cast<int64_t>(accumulation);
  const int64_t fitting = tiling_.accumulations_per_lane_block;
  const int64_t lane_block = index < fitting ? 0 : index / fitting;
  const int64_t first = (index - lane_block * fitting) * tiling_.lanes;
  return {lanes_ + lane_block * LaneBlock::kBytes + first * int64_t{sizeof(double)},
          set * tiling_.block_rows};
}

void RowWorker::start_accumulations(size_t phase) const {
  for (const ElementPhases::Feed& feed : variant_.phases[phase].feeds) {
    const Accumulation& own = phases_.accumulations[feed.accumulation];
    const LaneSpan lanes = lanes_of(feed.accumulation, kWholeRowSet);
    own.reducer != nullptr
        ? own.reducer->after_survey(lanes, lanes_of(own.survey, kWholeRowSet), whole_rows_,
                                    static_cast<double>(tiling_.whole_length))
        : own.accumulator->reset(lanes, whole_rows_);
  }
}

/// Gives each strand its row's values, and empty lanes that start from its row's.
void RowWorker::start_strands(size_t phase) const {
  const int64_t strands = tiling_.strands;
  for (const size_t tensor : variant_.phases[phase].tensors) {
    if (cursors_[tensor].kind != TensorKind::RowValue) continue;
    const int64_t size = cursors_[tensor].itemsize;
    phases_.target.mover(size)({cursors_[tensor].origin, size, strands * size},
                               {arrays_[variant_.tensors[tensor].index], 0, size}, strands,
                               whole_rows_);
  }
  for (const ElementPhases::Feed& feed : variant_.phases[phase].feeds) {
    const Accumulator& accumulator = *phases_.accumulations[feed.accumulation].accumulator;
    const LaneSpan own = lanes_of(feed.accumulation);
    const LaneSpan totals = lanes_of(feed.accumulation, kWholeRowSet);
    for (int64_t row = 0; row < whole_rows_; ++row)
      accumulator.start(own.from(row * strands), totals.from(row), 1, strands);
  }
}

void RowWorker::merge_strands(size_t phase) const {
  for (const ElementPhases::Feed& feed : variant_.phases[phase].feeds) {
    const Accumulator& accumulator = *phases_.accumulations[feed.accumulation].accumulator;
    const LaneSpan own = lanes_of(feed.accumulation);
    const LaneSpan totals = lanes_of(feed.accumulation, kWholeRowSet);
    for (int64_t row = 0; row < whole_rows_; ++row) {
      accumulator.collapse(own.from(row * tiling_.strands), 1, tiling_.strands);
      accumulator.merge(totals.from(row), own.from(row * tiling_.strands), 1);
    }
  }
}

void RowWorker::run_joined_strands(size_t index) {
  const ElementPhases::Phase& phase = variant_.phases[index];
  if (segment_ != 0) start_segment(0);
  const Window all = {0, whole_rows_, 0, tiling_.whole_length, tiling_.strands};
  for (const ElementPhases::Feed& feed : phase.feeds) {
    if (feed.kind == TensorKind::Operand) accumulate(feed, all, kWholeRowSet);
  }
  if (phase.steps) run_steps(index, all, kWholeRowSet);
}

void RowWorker::finish_accumulations(size_t phase) const {
  for (const auto& [step, reducer, accumulation, value, cast] : phases_.outcomes) {
    if (phases_.accumulations[accumulation].phase != phase) continue;
    void* const arrays[] = {cast != nullptr ? outcomes_ : arrays_[value], arrays_[value]};
    reducer->finish(lanes_of(accumulation, kWholeRowSet), whole_rows_,
                    static_cast<double>(tiling_.whole_length), step->settings_in(run_.uniforms)[0],
                    arrays[0]);
    if (cast != nullptr) cast(arrays, whole_rows_, nullptr);
  }
}

void RowWorker::run_chunks(size_t phase, bool is_shared) {
  const auto for_each_feed = [&](auto visit) {
    for (const ElementPhases::Feed& feed : variant_.phases[phase].feeds)
      visit(*phases_.accumulations[feed.accumulation].accumulator, feed.accumulation);
  };
  int64_t first = 0;
  const auto run_some = [&](RowWorker& worker, int64_t begin, int64_t end) {
    for (int64_t held = begin; held < end; ++held) {
      for_each_feed([&](const Accumulator& accumulator, size_t i) {
        accumulator.start(worker.lanes_of(i, kCurrentSet), lanes_of(i), rows_, 1);
        accumulator.start(lanes_of(i, kFirstChunkSet + held), lanes_of(i), rows_, 1);
      });
      worker.run_tiles(phase, tiling_.chunk_begin(plan_, first + held),
                       tiling_.chunk_begin(plan_, first + held + 1), kCurrentSet);
      for_each_feed([&](const Accumulator& accumulator, size_t i) {
        accumulator.merge(lanes_of(i, kFirstChunkSet + held), worker.lanes_of(i, kCurrentSet),
                          rows_);
      });
    }
  };
  for (; first < tiling_.chunks; first += tiling_.held_chunks) {
    const int64_t count = std::min(tiling_.held_chunks, tiling_.chunks - first);
    const int64_t elements =
        tiling_.chunk_begin(plan_, first + count) - tiling_.chunk_begin(plan_, first);
    for_ranges(run_.context, count, is_shared ? work_of(elements, rows_) : 0,
               [&](int64_t begin, int64_t end) {
                 if (begin == 0) return run_some(*this, begin, end);
                 with_worker(run_, [&](RowWorker& helper) {
                   for (const size_t value : phases_.row_values)
                     helper.arrays_[value] = arrays_[value];
                   helper.start_block(block_);
                   run_some(helper, begin, end);
                 });
               });
    for (int64_t held = 0; held < count; ++held) {
      for_each_feed([&](const Accumulator& accumulator, size_t i) {
        accumulator.merge(lanes_of(i), lanes_of(i, kFirstChunkSet + held), rows_);
      });
    }
  }
}

/// Calls `visit(accumulator, fixed, own, rows)` for the rows that have lanes of a FixedOrder side
/// by side. `fixed` has runs of so many lanes, and `own` has the rows' lanes in `set`.
void RowWorker::for_fixed_lanes(size_t phase, int64_t set, auto visit) const {
  const int64_t rows = tiling_.is_across ? rows_ : 1;
  for (const ElementPhases::Feed& feed : variant_.phases[phase].feeds) {
    if (!phases_.keeps_fixed_order(feed.accumulation)) continue;
    const Accumulator& accumulator = *phases_.accumulations[feed.accumulation].accumulator;
    const LaneSpan fixed = lanes_of(feed.accumulation, tiling_.first_fixed_set());
    const LaneSpan own = lanes_of(feed.accumulation, set);
    for (int64_t row = 0; row < rows_; row += rows)
      visit(accumulator, fixed.from(row * tiling_.fixed_lanes), own.from(row), rows);
  }
}

/// Runs the elements from `begin` to `end` of each row, into that set of lanes.
void RowWorker::run_tiles(size_t index, int64_t begin, int64_t end, int64_t set) {
  const int64_t runs = tiling_.fixed_lanes;
  if (runs <= 1) return walk_tiles(index, begin, end, set);
  for_fixed_lanes(index, set,
                  [=](const Accumulator& accumulator, LaneSpan fixed, LaneSpan own, int64_t rows) {
                    accumulator.start(fixed, own, rows, runs);
                  });
  walk_tiles(index, begin, end, set);
  for_fixed_lanes(index, set,
                  [=](const Accumulator& accumulator, LaneSpan fixed, LaneSpan own, int64_t rows) {
                    accumulator.collapse(fixed, rows, runs);
                    accumulator.merge(own, fixed, rows);
                  });
}

void RowWorker::walk_tiles(size_t index, int64_t begin, int64_t end, int64_t set) {
  const ElementPhases::Phase& phase = variant_.phases[index];
  const int64_t width = plan_.sizes[tiling_.element_loop];
  int64_t segment = begin != 0 ? begin / width : 0;
  int64_t element = begin - segment * width;
  while (begin < end) {
    if (segment != segment_) start_segment(segment);
    Window all = {0, segment_rows_, element, std::min(end - begin, width - element)};
    if (walks_[index] == Walk::Tiles) all.elements = std::min(all.elements, tiling_.tile_elements);
    begin += all.elements;
    // What lies in memory already is accumulated for all rows at once. That comes first for an
    // input, since an output may replace it.
    const auto feed_all = [&](TensorKind kind) {
      for (const ElementPhases::Feed& feed : phase.feeds) {
        if (feed.kind == kind && cursors_[feed.tensor].has_lines) accumulate(feed, all, set);
      }
    };
    feed_all(TensorKind::Operand);
    for (Window window = all; window.row < all.rows; window.row += window.rows) {
      if (walks_[index] == Walk::Tiles)
        window.rows = std::min(tiling_.tile_rows, all.rows - window.row);
      for (const ElementPhases::Feed& feed : phase.feeds) {
        if (!cursors_[feed.tensor].has_lines) accumulate(feed, window, set);
      }
      if (phase.steps) run_steps(index, window, set);
      for (const ElementPhases::Feed& feed : phase.feeds) {
        if (feed.kind == TensorKind::Reduced) accumulate(feed, window, set);
      }
    }
    feed_all(TensorKind::Kept);
    if ((element += all.elements) < width) continue;
    element = 0;
    ++segment;
  }
}

RowWorker::Lines RowWorker::lines_of(const Cursor& cursor, const Window& window) const {
  if (cursor.kind == TensorKind::Reduced)
    return {cursor.buffer, columns_in(window) * cursor.itemsize};
  const int64_t stride = tiling_.is_across ? cursor.element_stride : cursor.row_stride;
  const bool is_per_line = cursor.kind == TensorKind::RowValue || !cursor.has_lines;
  return {cursor.origin + window.row * cursor.row_stride + window.element * cursor.element_stride,
          is_per_line ? 0 : stride * window.joined_strands};
}

/// Loads a tile into the cursor's buffer, without gaps between its lines, or stores it from there.
RowWorker::Lines RowWorker::move_tile(Cursor& cursor, const Window& window, bool is_input) const {
  std::byte* data =
      cursor.origin + window.row * cursor.row_stride + window.element * cursor.element_stride;
  const Lines dense = {cursor.buffer, columns_in(window) * cursor.itemsize};
  // A narrower tile has another distance between its lines.
  const bool fits =
      tiling_.is_across
          ? window.rows == cursor.loaded_rows && window.elements <= cursor.loaded_elements
          : window.elements == cursor.loaded_elements && window.rows <= cursor.loaded_rows;
  if (is_input && fits && data == cursor.loaded_from) return dense;
  cursor.loaded_from = data;
  cursor.loaded_elements = window.elements;
  cursor.loaded_rows = window.rows;
  if (cursor.streams_from_buffer) {
    phases_.target.mover(cursor.itemsize)({data, cursor.itemsize, 0},
                                          {dense.first, cursor.itemsize, 0},
                                          window.rows * window.elements, 1, {Stores::Streamed});
    return dense;
  }
  const Grid along = {data, cursor.element_stride, cursor.row_stride};
  const Grid memory = tiling_.is_across ? along.transposed() : along;
  const Grid buffer = {dense.first, cursor.itemsize, dense.stride};
  phases_.target.mover(cursor.itemsize)(is_input ? buffer : memory, is_input ? memory : buffer,
                                        columns_in(window), lines_in(window));
  return dense;
}

void RowWorker::run_steps(size_t index, const Window& window, int64_t set) {
  const ElementPhases::Phase& phase = variant_.phases[index];
  const Program& program = phase.steps->program;
  const size_t input_count = phase.steps->part.inputs.size();
  const size_t count = program.arguments.size();
  const int64_t columns = columns_in(window);
  const int64_t capacity = detail::whole_lines(tiling_.tile_size());
  detail::SmallVector<void*, 256> arrays(count);
  detail::SmallVector<int64_t, 256> strides(count);
  for (size_t i = 0; i < count; ++i) {
    const auto [slot, offset] = program.arguments[i];
    Lines lines = {element_scratch_[index] + offset * capacity, columns * program.itemsizes[slot]};
    if (slot < program.tensor_count) {
      Cursor& cursor = cursors_[phase.tensors[slot]];
      if (cursor.kind == TensorKind::Lanes) {
        cursor.lanes = lanes_of(phase.steps->tensors[slot].index, set).from(window.row);
        lines = {reinterpret_cast<std::byte*>(&cursor.lanes), 0};
      } else if (!is_buffered(phase, slot)) {
        lines = lines_of(cursor, window);
      } else {
        lines.first = slot < input_count ? move_tile(cursor, window, true).first : cursor.buffer;
      }
    }
    arrays[i] = lines.first;
    strides[i] = lines.stride;
  }
  program.run({arrays.data(), strides.data(), columns, lines_in(window), run_.uniforms, traffic_},
              (run_.own_links.empty() ? program.links : run_.own_links[index]).data());
  for (size_t slot = input_count; slot < program.tensor_count; ++slot) {
    if (is_buffered(phase, slot)) move_tile(cursors_[phase.tensors[slot]], window, false);
  }
}

void RowWorker::accumulate(const ElementPhases::Feed& feed, const Window& window, int64_t set) {
  Cursor& cursor = cursors_[feed.tensor];
  const Lines lines = cursor.has_lines ? lines_of(cursor, window) : move_tile(cursor, window, true);
  const Tile tile = {lines.first, lines.stride, columns_in(window), lines_in(window)};
  const bool is_in_memory = feed.kind == TensorKind::Operand && cursor.has_lines;
  const Accumulator& accumulator = *phases_.accumulations[feed.accumulation].accumulator;
  const LaneSpan lanes = lanes_of(feed.accumulation, set).from(window.row);
  const int64_t position = segment_ * plan_.sizes[tiling_.element_loop] + window.element;
  own_traffic_.kernel_prefetcher = is_in_memory ? own_traffic_.prefetcher : Prefetcher();
  if (phases_.keeps_fixed_order(feed.accumulation)) {
    const int64_t runs = tiling_.fixed_lanes;
    const int64_t size = cursor.itemsize;
    const LaneSpan fixed =
        runs > 1 ? lanes_of(feed.accumulation, tiling_.first_fixed_set()).from(window.row * runs)
                 : lanes;
    if (tiling_.is_across) return add_round_robin(accumulator, fixed, runs, tile, size, position);
    for (int64_t row = 0; row < tile.rows; ++row)
      add_round_robin(accumulator, fixed.from(row * runs), runs,
                      {tile.data + row * tile.row_stride, size, 1, tile.columns}, size, position);
  } else if (tiling_.is_across) {
    accumulator.quickest_add()(lanes, tile, position, 1);
  } else if (accumulator.add_along != nullptr) {
    accumulator.add_along(lanes, tile, position, traffic_);
  } else {
    add_by_folding(accumulator, lanes, lanes_of(phases_.accumulations.size()), tile,
                   cursor.itemsize, position);
  }
}

}  // namespace stridewise::cpu
