// Takes a block of rows through the phases of phases.h. row_worker_buffers.cpp sets a worker up,
// and row_worker_tiles.cpp runs one phase over the block's tiles.
#include "row_worker.h"

#include "parallel.h"

namespace stridewise::cpu {

void RowWorker::run_block(int64_t block, bool shares_chunks) {
  start_block(block);
  if (traffic_ != nullptr) prefetch_next_block();
  for (const size_t value : phases_.row_values) {
    if (value < plan_.input_count) move_rows(value, arrays_[value]);
  }
  for (size_t phase = 0; phase < variant_.phases.size(); ++phase) {
    run_row_program(phase);
    start_accumulations(phase);
    if (walks_[phase] == Walk::WholeRows) {
      run_whole_rows(phase);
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

/// The byte offset of an index that counts through the loops from `begin` to `end`, but for those
/// that a block or a tile lies along.
int64_t RowWorker::offset_at(size_t operand, size_t begin, size_t end, int64_t index) const {
  int64_t offset = 0;
  for (size_t loop = begin; loop < end && index != 0; ++loop) {
    if (loop == tiling_.element_loop || loop == tiling_.row_loop || loop == tiling_.block_loop)
      continue;
    offset += index % plan_.sizes[loop] * plan_.operands[operand].strides[loop];
    index /= plan_.sizes[loop];
  }
  return offset;
}

/// The byte offset of a block's first element in an operand.
int64_t RowWorker::offset_of(size_t operand, BlockPlace place) const {
  const PlanOperand& own = plan_.operands[operand];
  return own.offset + place.along * tiling_.indices_per_block * own.strides[tiling_.block_loop] +
         offset_at(operand, plan_.reduced_loops, plan_.sizes.size(), place.line);
}

void RowWorker::start_block(int64_t block) {
  block_ = block;
  const BlockPlace place = place_of_block(block, tiling_.blocks_in_line, tiling_.inner_lines);
  rows_ = std::min(tiling_.block_rows, plan_.sizes[tiling_.block_loop] * tiling_.rows_per_index -
                                           place.along * tiling_.block_rows);
  whole_rows_ = tiling_.strands > 1 ? rows_ / tiling_.strands : rows_;
  for (size_t i = 0; i < origins_.size(); ++i) origins_[i] = run_.tensors[i] + offset_of(i, place);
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
      cursor.origin = origins_[index] + offset_at(index, 0, plan_.reduced_loops, segment);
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
  if (run_.traffic.prefetched_operands.empty()) return;
  const BlockPlace place = place_of_block(block_ + 1, tiling_.blocks_in_line, tiling_.inner_lines);
  for (const size_t operand : run_.traffic.prefetched_operands) {
    if (operand >= plan_.input_count &&
        (traffic.writes_past_cache || streams_from_buffer(run_, operand)))
      continue;
    const uintptr_t next =
        reinterpret_cast<uintptr_t>(run_.tensors[operand]) + offset_of(operand, place);
    const int64_t bytes = tiling_.block_rows * plan_.operands[operand].strides[tiling_.row_loop];
    traffic.ranges[traffic.range_count++] = {next, next + bytes};
    total += bytes;
  }
  const size_t share = total / (std::exchange(traffic.ticks, 0) + 1);
  traffic.bytes_per_tick = std::min(share, run_.traffic.most_bytes_per_tick);
  if (!run_.traffic.chooses_prefetching) return;
  // The ticks suffice if they bring two thirds of the block. Those of cheap phases are too few.
  const bool ticks_suffice = 2 * share <= 3 * run_.traffic.most_bytes_per_tick;
  traffic.prefetcher = ticks_suffice ? Prefetcher() : run_.traffic.prefetcher;
  traffic.prefetches_short_lines = !ticks_suffice;
  if (!ticks_suffice) traffic.range_count = 0;
}

/// Loads an input that has an element for each row into its array, or stores such an output.
void RowWorker::move_rows(size_t operand, std::byte* array) const {
  const int64_t size = itemsize(plan_.operands[operand].dtype);
  const Dims& strides = plan_.operands[operand].strides;
  const int64_t columns =
      tiling_.is_stacked() ? tiling_.rows_per_index / tiling_.strands : whole_rows_;
  const Grid memory = {origins_[operand], strides[tiling_.row_loop], strides[tiling_.block_loop]};
  const Grid dense = {array, size, columns * size};
  const bool is_input = operand < plan_.input_count;
  phases_.target.mover(size)(is_input ? dense : memory, is_input ? memory : dense, columns,
                             tiling_.is_stacked() ? whole_rows_ / columns : 1);
}

void RowWorker::run_row_program(size_t phase) const {
  const PhaseProgram* steps = phases_.of_rows[phase].get();
  if (steps == nullptr) return;
  const Program& program = steps->program;
  const auto is_contiguous = [&](const PhaseProgram::Tensor& output) {
    return !tiling_.is_stacked() &&
           plan_.operands[output.index].strides[tiling_.row_loop] == itemsize(output.dtype);
  };
  const auto array_of = [&](const PhaseProgram::Tensor& tensor) {
    if (tensor.kind != TensorKind::Operand) return arrays_[tensor.index];
    return is_contiguous(tensor) ? origins_[tensor.index]
                                 : row_outputs_[tensor.index - plan_.input_count];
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
    if (tensor.kind == TensorKind::Operand && !is_contiguous(tensor))
      move_rows(tensor.index, array_of(tensor));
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

void RowWorker::run_whole_rows(size_t index) {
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

}  // namespace stridewise::cpu
