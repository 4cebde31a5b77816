// Runs one phase of a RowWorker over the tiles of its block.
#include "folding.h"
#include "row_worker.h"

namespace stridewise::cpu {

/// Calls `visit(accumulator, fixed, own, rows)` for the rows that have lanes of a FixedOrder side
/// by side. `fixed` has runs of so many lanes, and `own` has the rows' lanes in `set`.
void RowWorker::for_fixed_lanes(size_t phase, int64_t set, auto visit) const {
  const int64_t rows = tiling_.rows_are_columns() ? rows_ : 1;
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
          is_per_line ? 0 : stride * window.strands_per_row};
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
  const auto move = [&](const Grid& in_tensor, const Grid& in_buffer, int64_t columns,
                        int64_t lines) {
    phases_.target.mover(cursor.itemsize)(is_input ? in_buffer : in_tensor,
                                          is_input ? in_tensor : in_buffer, columns, lines);
  };
  if (!cursor.stack_stride) {
    move(memory, buffer, columns_in(window), lines_in(window));
    return dense;
  }
  // A stack has three loops, and a mover takes two. So it is called for each index of the shorter
  // outer loop.
  const int64_t height = tiling_.rows_per_index;
  const int64_t steps = window.rows / height;
  if (steps <= window.elements) {
    for (int64_t step = 0; step < steps; ++step)
      move({data + step * *cursor.stack_stride, memory.column_stride, memory.row_stride},
           buffer.at(step * height, 0), height, window.elements);
  } else {
    for (int64_t line = 0; line < window.elements; ++line)
      move({memory.at(0, line).data, memory.column_stride, *cursor.stack_stride},
           {buffer.at(0, line).data, cursor.itemsize, height * cursor.itemsize}, height, steps);
  }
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
              run_.own_links.empty() ? program.links.data() : run_.own_links[index].data());
  for (size_t slot = input_count; slot < program.tensor_count; ++slot) {
    if (is_buffered(phase, slot)) move_tile(cursors_[phase.tensors[slot]], window, false);
  }
}

/// Returns a tile as the accumulators take it. See `RowTiling::rows_are_columns`.
Tile RowWorker::tile_to_accumulate(Cursor& cursor, const Window& window) const {
  const bool needs_no_copy =
      tiling_.is_joined && tiling_.is_across ? cursor.is_dense : cursor.has_lines;
  const Lines lines = needs_no_copy ? lines_of(cursor, window) : move_tile(cursor, window, true);
  if (!tiling_.transposes_reduced_values())
    return {lines.first, lines.stride, columns_in(window), lines_in(window)};
  const int64_t size = cursor.itemsize;
  phases_.target.mover(size)({transposed_, size, window.rows * size},
                             {lines.first, lines.stride, size}, window.rows, window.elements);
  return {transposed_, window.rows * size, window.rows, window.elements};
}

void RowWorker::accumulate(const ElementPhases::Feed& feed, const Window& window, int64_t set) {
  Cursor& cursor = cursors_[feed.tensor];
  const Tile tile = tile_to_accumulate(cursor, window);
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
    if (tiling_.rows_are_columns())
      return add_round_robin(accumulator, fixed, runs, tile, size, position);
    for (int64_t row = 0; row < tile.rows; ++row)
      add_round_robin(accumulator, fixed.from(row * runs), runs,
                      {tile.data + row * tile.row_stride, size, 1, tile.columns}, size, position);
  } else if (tiling_.folds > 1 && tile.row_stride == tile.columns * cursor.itemsize) {
    add_in_folds(accumulator, lanes, lanes_of(phases_.accumulations.size()), tile, tiling_.folds,
                 position);
  } else if (tiling_.rows_are_columns()) {
    const bool prefetches = run_.traffic.accumulators_prefetch && feed.is_first_to_read;
    add_in_pieces(accumulator, lanes, tile, cursor.itemsize, position, 1,
                  prefetches ? own_traffic_.kernel_prefetcher : Prefetcher());
  } else if (accumulator.add_along != nullptr) {
    accumulator.add_along(lanes, tile, position, traffic_);
  } else {
    add_rows_in_folds(accumulator, lanes, lanes_of(phases_.accumulations.size()), tile,
                      cursor.itemsize, position);
  }
}

}  // namespace stridewise::cpu
