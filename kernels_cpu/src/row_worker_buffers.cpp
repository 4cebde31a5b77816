// Sets a RowWorker up: lays out its buffers, and settles which tensors go through them.
#include <hwy/cache_control.h>

#include "row_worker.h"
#include "tiling.h"

namespace stridewise::cpu {
namespace {

/// Each buffer starts on a cache line, and has a spare one for what a spread writes past its end.
int64_t room_for(int64_t bytes) { return detail::whole_lines(bytes) + int64_t{kAlignment}; }

}  // namespace

/// A chain can write past the cache only if each row is aligned to its vectors. Other rows go there
/// from a buffer, as one run. A buffer cuts the rows into tiles, which would change the order of a
/// sum in the same phase.
bool RowWorker::streams_from_buffer(const RowRun& run, size_t index) {
  const PlanOperand& operand = run.plan.operands[index];
  return run.traffic.streams && index >= run.plan.input_count && !run.tiling.is_across &&
         run.tiling.variant->phases.back().feeds.empty() &&
         run.tiling.is_dense(run.plan, operand) &&
         operand.strides[run.tiling.row_loop] % (16 * itemsize(operand.dtype)) != 0 &&
         !is_in_place(run.plan, run.tensors);
}

/// Calls `take(bytes)` for each of a worker's buffers, and `keep` with what that returns.
void RowWorker::lay_out(const RowRun& run, auto take, auto keep) {
  const auto& [phases, plan, tiling, traffic, own_links, tensors, uniforms, context] = run;
  const int64_t rows = tiling.block_rows;

  // With strands, the rows' totals and values are there twice: for each row, and for each strand.
  const int64_t copies = tiling.strands > 1 ? 2 : 1;
  keep(take((copies * std::ssize(phases.accumulations) / tiling.accumulations_per_lane_block + 1) *
            LaneBlock::kBytes));
  keep(take(rows * itemsize(DType::Complex128)));
  int64_t widest_feed = 0;
  for (const Accumulation& accumulation : phases.accumulations)
    widest_feed = std::max(widest_feed, itemsize(accumulation.input.dtype));
  keep(take(tiling.transposes_reduced_values() ? tiling.tile_size() * widest_feed : 0));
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
      own_traffic_{.prefetcher = run_.traffic.prefetcher,
                   .prefetches_short_lines = run_.traffic.prefetches_short_lines},
      traffic_(run_.traffic.prefetches ? &own_traffic_ : nullptr) {
  lay_out(
      run, [&](int64_t bytes) { return std::exchange(memory, memory + room_for(bytes)); },
      [&](std::byte* buffer) { buffers_.push_back(buffer); });
  std::byte* const* next = buffers_.data();
  lanes_ = *next++;
  outcomes_ = *next++;
  transposed_ = *next++;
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
      run_.traffic.streams && !is_in_place(plan_, run.tensors) && !buffers_an_output();
}

RowWorker::~RowWorker() {
  if (run_.traffic.streams) hwy::FlushStream();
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
          streams_from_buffer(run_, tensor.index),
          tiling_.has_one_row_stride(operand) ? std::nullopt
                                              : std::optional(operand.strides[tiling_.block_loop])};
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
  if (cursor.is_dense) return cursor.streams_from_buffer;
  if (!cursor.has_lines) return !tiling_.reads_per_line(plan_, phase, slot);
  if (tiling_.is_joined) return true;
  // Other kernels than chains take a call for each line. That beats copying long lines, unless
  // they are all the same, and so are copied just once.
  constexpr int64_t kLongLine = 128;
  const int64_t columns = tiling_.is_across ? tiling_.tile_rows : tiling_.tile_elements;
  const bool has_long_lines = cursor.kind == TensorKind::Operand && cursor.row_stride != 0 &&
                              cursor.element_stride != 0 && columns >= kLongLine;
  return phase.steps->program.takes_strides[slot] == 0 && !has_long_lines;
}

/// A phase without buffers, such as a single chain, can take any amount at once.
bool RowWorker::needs_tiles(const ElementPhases::Phase& phase) const {
  if (tiling_.is_joined) return true;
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
bool RowWorker::can_take_whole_rows(const ElementPhases::Phase& phase) const {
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
  if (can_take_whole_rows(phase)) return Walk::WholeRows;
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

}  // namespace stridewise::cpu
