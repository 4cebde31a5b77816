#include "tiled_launch.h"

#include <hwy/cache_control.h>

#include "channels.h"
#include "parallel.h"
#include "scratch.h"
#include "stridewise/trace.h"
#include "tile_choice.h"
#include "tile_traffic.h"

namespace stridewise::cpu {
namespace {

using detail::whole_lines;

/// Room for those of a usual stage, so that running one allocates nothing.
constexpr size_t kUsualArguments = 16 * kMaxFusedCalls;
constexpr size_t kUsualTensors = kMaxFusedCalls + kMaxFusedInputs + kMaxFusedOutputs;

int64_t divide_up(int64_t count, int64_t size) {
  return count <= size ? 1 : (count + size - 1) / size;
}

/// The distance to the first start of a cache line at or after `address`.
int64_t bytes_to_cache_line(const std::byte* address) {
  return static_cast<int64_t>(-reinterpret_cast<uintptr_t>(address) % kAlignment);
}

void move_on(void** arrays, const int64_t* steps, size_t count, int64_t times) {
  for (size_t i = 0; i < count; ++i)
    arrays[i] = static_cast<std::byte*>(arrays[i]) + times * steps[i];
}

/// A program with its tiles. All that does not depend on addresses is settled when it is made.
class TiledLaunch final : public Launch {
 public:
  TiledLaunch(const Program& program, const Plan& plan, bool has_aligned_outputs = true);

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& context) const override {
    if (is_flat_ && is_one_tile_) return sweep(tensors, uniforms, 0, plan_.numel, plan_.numel);
    run_in_tiles(tensors, uniforms, context);
  }

 private:
  class Worker;

  /// Where the kernels find a tensor's tile.
  struct Placement {
    /// The size of an element if kernels use the tensor where it lies, and 0 if it has a buffer.
    int64_t step;
    /// From the tensor's address, or into the buffers.
    int64_t offset;
    int64_t row_stride;
  };

  /// The bytes of one row of a tensor's buffer, and of all of it.
  int64_t buffer_row_bytes(size_t index) const {
    return (tiling_.is_per_line(plan_, index) ? 1 : tiling_.columns) * program_.itemsizes[index];
  }
  int64_t buffer_size(size_t index) const {
    const int64_t rows = index < plan_.input_count ? tiling_.rows : tiling_.strip_rows();
    return whole_lines(placements_[index].row_stride * (rows - 1) + buffer_row_bytes(index));
  }
  std::byte* scratch_at(std::byte* buffers, int64_t offset) const {
    return buffers + tensor_bytes_ + offset * scratch_length_;
  }
  void spread_uniforms(std::byte* buffers, const Uniform* uniforms) const {
    for (const auto& [spread, uniform, offset, size] : program_.spreads)
      spread(scratch_at(buffers, offset), uniforms[uniform].bytes.data(), tile_length_ * size);
  }
  [[gnu::noinline]] void run_in_tiles(std::byte* const* tensors, const Uniform* uniforms,
                                      const Context& context) const;
  /// Runs the elements of a flat plan from `begin` to `end`. The first tile has `length` of them.
  [[gnu::noinline]] void sweep(std::byte* const* tensors, const Uniform* uniforms, int64_t begin,
                               int64_t end, int64_t length) const;

  const Program& program_;
  const Plan& plan_;
  bool is_one_tile_ = false;
  /// Whether the plan is one long array to the kernels: each tensor is contiguous throughout, or an
  /// input that is the same in every tile.
  bool is_flat_ = false;
  /// Whether the data is beyond the caches beside the core, so that kernels get a Traffic.
  bool is_far_ = false;
  Prefetcher prefetcher_;
  bool avoids_bursts_ = false;
  /// Whether several tensors could be channels of one array.
  bool may_have_channels_ = false;
  const Tiling tiling_;
  /// The buffers of the tensors come first, and those of the uniforms and temporaries after them.
  int64_t tensor_bytes_ = 0;
  int64_t buffer_bytes_ = 0;
  /// The most elements that a kernel takes at once, and the room that it has for them.
  int64_t tile_length_ = 0;
  int64_t scratch_length_ = 0;
  detail::SmallVector<Placement, 2 * kMaxFusedInputs> placements_;
  /// The program's chain, if this launch reads some of its arrays per line.
  Program::Links own_links_;
  /// The launch to use when an output is not aligned, so that a chain cannot stream its rows.
  std::unique_ptr<const TiledLaunch> unaligned_launch_;
};

/// One thread's way through some tiles. They are counted along the columns, then through the
/// early loops, then along the rows, then through the other loops.
class TiledLaunch::Worker {
 public:
  /// The first tile of each row is `shift` columns short.
  static void run(const TiledLaunch& launch, std::byte* const* tensors, const Uniform* uniforms,
                  int64_t shift, int64_t begin, int64_t end) {
    with_scratch<kTileMemory>(launch.buffer_bytes_, [&](std::byte* buffers) {
      Worker(launch, tensors, uniforms, shift, buffers).run(begin, end);
    });
  }

 private:
  Worker(const TiledLaunch& launch, std::byte* const* tensors, const Uniform* uniforms,
         int64_t shift, std::byte* buffers)
      : launch_(launch),
        program_(launch.program_),
        plan_(launch.plan_),
        tiling_(launch.tiling_),
        uniforms_(uniforms),
        shift_(shift),
        operands_(plan_.operands.size()),
        arrays_(program_.arguments.size()),
        row_steps_(arrays_.size()) {
    for (size_t i = 0; i < operands_.size(); ++i) {
      const PlanOperand& operand = plan_.operands[i];
      const bool is_moved = launch.placements_[i].step == 0;
      // An output that is also an input is in the cache already.
      const bool streams = tiling_.streams && i >= plan_.input_count &&
                           std::find(tensors, tensors + i, tensors[i]) == tensors + i;
      operands_[i] = {
          {tensors[i] + operand.offset, operand.strides[0], tiling_.row_stride(operand)},
          is_moved ? buffers + launch.placements_[i].offset : nullptr,
          is_moved ? program_.target.mover(program_.itemsizes[i]) : Mover(),
          streams ? Stores::Streamed : (launch.is_far_ ? Stores::Prefetched : Stores::Plain),
          nullptr,
          0,
          0};
    }
    if (launch.may_have_channels_) join_channels(tensors, buffers);
    traffic_.writes_past_cache = tiling_.chains_stream && !is_in_place(plan_, tensors);
    launch.spread_uniforms(buffers, uniforms);
    for (size_t i = 0; i < arrays_.size(); ++i) {
      const auto [slot, offset] = program_.arguments[i];
      row_steps_[i] = slot < operands_.size() ? launch.placements_[slot].row_stride : 0;
      arrays_[i] = launch.scratch_at(buffers, offset);
      if (slot >= operands_.size()) continue;
      const bool holds_one_strip = slot >= plan_.input_count && launch.placements_[slot].step == 0;
      tensor_arrays_.push_back(
          {&arrays_[i], &operands_[slot], holds_one_strip ? 0 : row_steps_[i]});
    }
  }

  void run(int64_t begin, int64_t end) {
    const int64_t width = plan_.sizes[0];
    const int64_t height = tiling_.row_count(plan_);
    int64_t column = -shift_;
    int64_t row = 0;
    std::array<int64_t, kMaxDims> position;
    for (size_t loop = 1; loop < plan_.sizes.size(); ++loop) position[loop] = 0;
    if (begin > 0) {
      int64_t rest = begin;
      const auto take = [&rest](int64_t count) {
        return std::exchange(rest, rest / count) % count;
      };
      column += take(divide_up(width + shift_, tiling_.columns)) * tiling_.columns;
      const auto take_loops = [&](size_t first, size_t last) {
        for (size_t loop = first; loop < last; ++loop) {
          if (loop != tiling_.row_loop) step(loop, position[loop] = take(plan_.sizes[loop]));
        }
      };
      take_loops(1, tiling_.first_late_loop);
      row = take(divide_up(height, tiling_.rows)) * tiling_.rows;
      take_loops(tiling_.first_late_loop, plan_.sizes.size());
    }
    for (int64_t tile = begin;;) {
      const int64_t first = std::max<int64_t>(column, 0);
      column += tiling_.columns;
      run_tile({first, row, std::min(column, width) - first, std::min(tiling_.rows, height - row)});
      if (++tile == end) break;
      if (column < width) continue;
      column = -shift_;
      if (advance(position, 1, tiling_.first_late_loop) || (row += tiling_.rows) < height) continue;
      row = 0;
      advance(position, tiling_.first_late_loop, plan_.sizes.size());
    }
    if (tiling_.streams || tiling_.chains_stream) hwy::FlushStream();
  }

  /// The part of a plan that is being worked on.
  struct Window {
    int64_t column;
    int64_t row;
    int64_t columns;
    int64_t rows;
  };

  struct Cursor {
    /// The tensor's elements at the other loops' position.
    Grid grid;
    /// Where the kernels find it.
    std::byte* tile;
    /// Its function is null if the tensor needs no load or store.
    Mover mover;
    Stores stores;
    /// What an input's buffer holds, so that a repeated row or element is loaded once.
    const std::byte* loaded_from;
    int64_t loaded_columns;
    int64_t loaded_rows;
    /// As `Channel::count`.
    int64_t channels = 1;
    /// The bytes from one channel's buffer to the next.
    int64_t channel_stride = 0;
  };

  /// One of `arrays_` that is a tensor's tile. It moves by `row_step` for each row before a strip.
  struct TensorArray {
    void** array;
    const Cursor* cursor;
    int64_t row_step;
  };

  /// A mover needs the buffers of an array's channels evenly spaced, so this lays all out again.
  void join_channels(std::byte* const* tensors, std::byte* buffers) {
    detail::SmallVector<Channel, kUsualTensors> buffered;
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (launch_.placements_[i].step == 0) buffered.push_back({i});
    }
    group_channels(plan_, tiling_, tensors, {buffered.data(), buffered.size()});
    for (const auto [i, count] : buffered) {
      operands_[i].channels = count;
      operands_[i].channel_stride = launch_.buffer_size(i);
      operands_[i].tile = std::exchange(buffers, buffers + operands_[i].channel_stride);
    }
  }

  void step(size_t loop, int64_t steps) {
    for (size_t i = 0; i < operands_.size(); ++i)
      operands_[i].grid.data += steps * plan_.operands[i].strides[loop];
  }

  /// Counts on in the loops from `first` to before `last`. Returns false if they all start again.
  bool advance(std::array<int64_t, kMaxDims>& position, size_t first, size_t last) {
    for (size_t loop = first; loop < last; ++loop) {
      if (loop == tiling_.row_loop) continue;
      if (++position[loop] < plan_.sizes[loop]) {
        step(loop, 1);
        return true;
      }
      step(loop, 1 - std::exchange(position[loop], 0));
    }
    return false;
  }

  Grid memory(size_t index, const Window& window) const {
    return operands_[index].grid.at(window.column, window.row);
  }

  Grid buffer(size_t index) const {
    return {operands_[index].tile, program_.itemsizes[index],
            launch_.placements_[index].row_stride};
  }

  /// The bytes from a tensor's tile to its next one, or 0 if that is not worth prefetching.
  intptr_t to_next_tile(size_t index, const Window& window) const {
    if (!launch_.is_far_) return 0;
    const Grid& grid = operands_[index].grid;
    if (window.column + window.columns < plan_.sizes[0]) return window.columns * grid.column_stride;
    const intptr_t to_row_start = -window.column * grid.column_stride;
    if (window.row + window.rows < tiling_.row_count(plan_))
      return to_row_start + window.rows * grid.row_stride;
    const size_t outer = tiling_.row_loop == 1 ? 2 : 1;
    return to_row_start - window.row * grid.row_stride +
           (outer < plan_.sizes.size() ? plan_.operands[index].strides[outer] : 0);
  }

  /// Moves a tile between a tensor and its buffer, along with those of the tensor's other channels.
  void move(size_t index, const Grid& to, const Grid& from, int64_t columns, int64_t rows,
            MoveHints hints) const {
    const Cursor& cursor = operands_[index];
    if (cursor.channels == 1) return cursor.mover(to, from, columns, rows, hints);
    if (to.row_stride == columns * to.column_stride &&
        from.row_stride == columns * from.column_stride)
      columns *= std::exchange(rows, 1);
    // The mover takes one row at a time, as a grid with a row for each channel. Of the two grids,
    // only the buffer has contiguous columns.
    const auto channels_of = [&](const Grid& grid, int64_t row) {
      const int64_t size = program_.itemsizes[index];
      return Grid{grid.at(0, row).data, grid.column_stride,
                  grid.column_stride == size ? cursor.channel_stride : size};
    };
    for (int64_t row = 0; row < rows; ++row)
      cursor.mover(channels_of(to, row), channels_of(from, row), columns, cursor.channels, hints);
  }

  void load(size_t index, const Window& window) {
    Cursor& cursor = operands_[index];
    const Grid source = memory(index, window);
    const int64_t rows = launch_.placements_[index].row_stride == 0 ? 1 : window.rows;
    const int64_t columns = tiling_.is_per_line(plan_, index) ? 1 : window.columns;
    if (source.data == cursor.loaded_from && columns <= cursor.loaded_columns &&
        rows <= cursor.loaded_rows)
      return;
    move(index, buffer(index), source, columns, rows, {.to_next = to_next_tile(index, window)});
    cursor.loaded_from = source.data;
    cursor.loaded_columns = columns;
    cursor.loaded_rows = rows;
  }

  /// Inlined into the walk over the tiles, its loop over short rows takes a tenth longer.
  [[gnu::noinline]] void compute(int64_t columns, int64_t rows) {
    Traffic* traffic = launch_.is_far_ ? &traffic_ : nullptr;
    const ChainTile tile = {arrays_.data(), row_steps_.data(), columns, rows, uniforms_, traffic};
    if (tiling_.reads_per_line)
      return program_.instructions[0].chain(launch_.own_links_.data(), tile);
    // A single op's own kernel beats its chain only on rows that pay for a call each, and it
    // cannot stream.
    constexpr int64_t kLongRow = 256;
    if (rows > 1 && program_.is_one_chain &&
        (program_.instructions[0].function == nullptr || columns < kLongRow ||
         traffic_.writes_past_cache))
      return program_.run(tile, program_.links.data());
    while (true) {
      program_.run(arrays_.data(), columns, uniforms_, traffic);
      if (--rows == 0) return;
      move_on(arrays_.data(), row_steps_.data(), arrays_.size(), 1);
    }
  }

  /// Computes and stores some rows of a tile whose inputs are loaded. They begin with its row
  /// `first`.
  void run_strip(const Window& window, int64_t first) {
    for (const auto [array, cursor, row_step] : tensor_arrays_)
      *array = cursor->tile + first * row_step;
    tiling_.joined ? compute(window.columns * window.rows, 1)
                   : compute(window.columns, window.rows);
    for (size_t i = plan_.input_count; i < operands_.size(); ++i) {
      const Cursor& cursor = operands_[i];
      if (cursor.mover.function == nullptr || cursor.channels == 0) continue;
      move(i, memory(i, window), buffer(i), window.columns, window.rows, {cursor.stores});
    }
  }

  void run_tile(const Window& window) {
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i].mover.function == nullptr) {
        operands_[i].tile = memory(i, window).data;
      } else if (i < plan_.input_count && operands_[i].channels != 0) {
        load(i, window);
      }
    }
    const int64_t strip = tiling_.strip_rows();
    for (int64_t first = 0; first < window.rows; first += strip)
      run_strip(
          {window.column, window.row + first, window.columns, std::min(strip, window.rows - first)},
          first);
  }

  const TiledLaunch& launch_;
  const Program& program_;
  const Plan& plan_;
  const Tiling& tiling_;
  const Uniform* const uniforms_;
  const int64_t shift_;
  Traffic traffic_ = {.prefetcher = launch_.prefetcher_,
                      .prefetches_short_lines = true,
                      .avoids_bursts = launch_.avoids_bursts_};
  detail::SmallVector<Cursor, kUsualTensors> operands_;
  detail::SmallVector<void*, kUsualArguments> arrays_;
  detail::SmallVector<int64_t, kUsualArguments> row_steps_;
  detail::SmallVector<TensorArray, kUsualArguments> tensor_arrays_;
};

TiledLaunch::TiledLaunch(const Program& program, const Plan& plan, bool has_aligned_outputs)
    : program_(program), plan_(plan), tiling_(choose_tiling(plan, program, has_aligned_outputs)) {
  const size_t loops = plan.sizes.size();
  if (tiling_.chains_stream && loops > 1)
    unaligned_launch_ = std::make_unique<TiledLaunch>(program, plan, false);
  is_one_tile_ = plan.numel == tiling_.columns * tiling_.rows &&
                 (tiling_.joined || tiling_.rows == 1) && plan.numel <= kAlignedFrom;
  is_flat_ = loops <= (tiling_.joined ? 2 : 1);
  int channels = 0;
  for (size_t i = 0; i < program.tensor_count; ++i) {
    const PlanOperand& operand = plan.operands[i];
    if (tiling_.is_direct(plan, i)) {
      placements_.push_back({program.itemsizes[i], operand.offset, tiling_.row_stride(operand)});
      continue;
    }
    // Row by row, one row of buffer serves an operand that is the same in all rows.
    const bool has_rows =
        tiling_.joined || tiling_.is_per_line(plan, i) || tiling_.row_stride(operand) != 0;
    placements_.push_back({0, tensor_bytes_, has_rows ? buffer_row_bytes(i) : 0});
    tensor_bytes_ += buffer_size(i);
    channels += could_be_channel(plan, tiling_, i) ? 1 : 0;
    is_flat_ =
        is_flat_ && i < plan.input_count && (is_one_tile_ || operand.strides[loops - 1] == 0);
  }
  may_have_channels_ = channels > 1;
  if (tiling_.reads_per_line)
    own_links_ =
        program.links_per_line([&](size_t slot) { return tiling_.is_per_line(plan, slot); });
  tile_length_ = tiling_.columns * (tiling_.joined ? tiling_.rows : 1);
  // If there is room, each slot starts on a cache line. One more line takes what a spread writes
  // past its end.
  const auto total_for = [&](int64_t length) {
    return tensor_bytes_ + whole_lines(length * program.scratch_bytes + kAlignment - 1);
  };
  scratch_length_ = total_for(whole_lines(tile_length_)) <= kTileMemory ? whole_lines(tile_length_)
                                                                        : tile_length_;
  buffer_bytes_ = total_for(scratch_length_);
  is_flat_ =
      is_flat_ && buffer_bytes_ <= kTileMemory && program.arguments.size() <= kUsualArguments;
  is_far_ = !is_one_tile_ && tiling_.bytes > near_bytes();
  if (!is_far_) return;
  prefetcher_ = prefetcher_of(program, plan, tiling_);
  avoids_bursts_ = tuning().bursts_stall;
}

void TiledLaunch::sweep(std::byte* const* tensors, const Uniform* uniforms, int64_t begin,
                        int64_t end, int64_t length) const {
  alignas(kAlignment) std::array<std::byte, kTileMemory> buffers;
  spread_uniforms(buffers.data(), uniforms);
  const Placement* placements = placements_.data();
  for (size_t i = 0, inputs = tensor_bytes_ != 0 ? plan_.input_count : 0; i < inputs; ++i) {
    if (placements[i].step != 0) continue;
    const PlanOperand& operand = plan_.operands[i];
    const int64_t size = program_.itemsizes[i];
    program_.target.mover(size)(
        {&buffers[placements[i].offset], size, placements[i].row_stride},
        {tensors[i] + operand.offset, operand.strides[0], tiling_.row_stride(operand)},
        tiling_.columns, tiling_.rows);
  }
  std::array<void*, kUsualArguments> arrays;
  void** next = arrays.data();
  const size_t tensor_count = program_.tensor_count;
  for (const auto [slot, offset] : program_.arguments) {
    if (slot >= tensor_count) {
      *next++ = scratch_at(buffers.data(), offset);
    } else {
      const int64_t step = placements[slot].step;
      *next++ =
          (step != 0 ? tensors[slot] + begin * step : buffers.data()) + placements[slot].offset;
    }
  }
  if (is_one_tile_) return program_.run(arrays.data(), length, uniforms, nullptr);
  Traffic own = {.prefetcher = prefetcher_,
                 .writes_past_cache = tiling_.chains_stream && !is_in_place(plan_, tensors),
                 .avoids_bursts = avoids_bursts_};
  Traffic* traffic = is_far_ ? &own : nullptr;
  program_.run(arrays.data(), length, uniforms, traffic);
  std::array<int64_t, kUsualArguments> steps;
  const size_t count = program_.arguments.size();
  for (size_t i = 0; i < count; ++i) {
    const size_t slot = program_.arguments[i].slot;
    steps[i] = slot < tensor_count ? placements[slot].step : 0;
  }
  // A single kernel without buffers has tiles only for the threads to share.
  const bool takes_all =
      program_.instructions.size() == 1 && program_.scratch_bytes + tensor_bytes_ == 0;
  while ((begin += length) < end) {
    move_on(arrays.data(), steps.data(), count, length);
    length = takes_all ? end - begin : std::min(tiling_.columns * tiling_.rows, end - begin);
    program_.run(arrays.data(), length, uniforms, traffic);
  }
  if (own.writes_past_cache) hwy::FlushStream();
}

void TiledLaunch::run_in_tiles(std::byte* const* tensors, const Uniform* uniforms,
                               const Context& context) const {
  for (size_t i = plan_.input_count; unaligned_launch_ && i < plan_.operands.size(); ++i) {
    if (bytes_to_cache_line(tensors[i] + plan_.operands[i].offset) != 0)
      return unaligned_launch_->run_in_tiles(tensors, uniforms, context);
  }
  // Vectors that straddle cache lines are slow, so a long flat loop's tiles start on the output's.
  int64_t shift = 0;
  if (plan_.sizes.size() == 1 && plan_.numel > kAlignedFrom && !plan_.outputs().empty()) {
    const size_t output = plan_.input_count;
    const int64_t size = program_.itemsizes[output];
    const int64_t gap = bytes_to_cache_line(tensors[output] + plan_.operands[output].offset);
    if (gap >= size && gap / size < tiling_.columns) shift = tiling_.columns - gap / size;
  }
  int64_t tiles = divide_up(plan_.sizes[0] + shift, tiling_.columns) *
                  divide_up(tiling_.row_count(plan_), tiling_.rows);
  for (size_t loop = 1; loop < plan_.sizes.size(); ++loop)
    tiles *= loop == tiling_.row_loop ? 1 : plan_.sizes[loop];
  for_ranges(context, tiles, tiling_.work, [&](int64_t begin, int64_t end) {
    if (!is_flat_) return Worker::run(*this, tensors, uniforms, shift, begin, end);
    const auto start_of = [&](int64_t tile) {
      return std::clamp<int64_t>(tile * tiling_.columns * tiling_.rows - shift, 0, plan_.numel);
    };
    sweep(tensors, uniforms, start_of(begin), start_of(end), start_of(begin + 1) - start_of(begin));
  });
}

}  // namespace

Launch* launch_in_tiles(const Program& program, const Plan& plan, Launch::Memory& memory) {
  return CompiledStage::construct<TiledLaunch>(memory, program, plan);
}

}  // namespace stridewise::cpu
