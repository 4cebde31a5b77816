#include "pipeline.h"

#include <hwy/cache_control.h>

#include "tiling.h"

namespace stridewise::cpu {
namespace {

struct alignas(kAlignment) CacheLine {
  std::array<std::byte, kAlignment> bytes;
};

/// The part of a plan that is being worked on.
struct Window {
  int64_t column;
  int64_t row;
  int64_t columns;
  int64_t rows;
};

/// An operand or a temporary.
struct Slot {
  /// The operand's elements at the outer loops' position.
  Grid memory = {};
  /// Where the kernels find the tile: in `memory` if the operand is direct, or in a buffer.
  Grid tile = {};
  /// Null if the slot needs no load or store.
  Mover mover = nullptr;
  /// What an input's buffer holds, so that a scalar or a repeated row is loaded once.
  const std::byte* loaded_from = nullptr;
  int64_t loaded_columns = 0;
  int64_t loaded_rows = 0;
};

class Pipeline {
 public:
  Pipeline(const Target& target, const Plan& plan, const Program& program)
      : plan_(plan),
        program_(program),
        tiling_(choose_tiling(plan, program)),
        pointers_(program.arguments.size()) {
    size_t lines = 0;
    for (size_t i = 0; i < program.itemsizes.size(); ++i) lines += add_slot(target, i);
    buffers_.reserve(lines);
    CacheLine* next = buffers_.data();
    for (size_t i = 0; i < slots_.size(); ++i) {
      if (!is_buffered(i)) continue;
      slots_[i].tile.data = next->bytes.data();
      next += buffer_lines(slots_[i]);
    }
  }

  void run() {
    Dims position = Dims::filled(plan_.sizes.size(), 0);
    const int64_t width = plan_.sizes[0];
    const int64_t height = tiling_.row_count(plan_);
    do {
      for (int64_t row = 0; row < height; row += tiling_.rows) {
        for (int64_t column = 0; column < width; column += tiling_.columns) {
          run_tile({column, row, std::min(tiling_.columns, width - column),
                    std::min(tiling_.rows, height - row)});
        }
      }
    } while (advance(position));
  }

 private:
  bool is_buffered(size_t slot) const {
    return !program_.steps.empty() &&
           (slot >= plan_.operands.size() || slots_[slot].mover != nullptr);
  }

  size_t buffer_lines(const Slot& slot) const {
    const int64_t bytes =
        slot.tile.row_stride * (tiling_.rows - 1) + slot.tile.column_stride * tiling_.columns;
    return (static_cast<size_t>(bytes) + kAlignment - 1) / kAlignment;
  }

  /// Returns the cache lines of buffer that the slot needs.
  size_t add_slot(const Target& target, size_t index) {
    Slot& slot = slots_.emplace_back();
    const int64_t bytes = program_.itemsizes[index];
    // Row by row, one row of buffer serves a temporary, or an operand that is the same in all rows.
    bool has_rows = tiling_.joined;
    if (index < plan_.operands.size()) {
      const PlanOperand& operand = plan_.operands[index];
      slot.memory = {const_cast<std::byte*>(operand.first()), operand.strides[0],
                     tiling_.row_stride(operand)};
      const bool streams = is_streamed(plan_, program_, index);
      slot.tile.row_stride = slot.memory.row_stride;
      if (tiling_.is_direct(operand) && !program_.steps.empty() && !streams) return 0;
      slot.mover = target.mover(bytes, streams);
      has_rows = has_rows || slot.memory.row_stride != 0;
    }
    slot.tile = {nullptr, bytes, has_rows ? tiling_.columns * bytes : 0};
    return is_buffered(index) ? buffer_lines(slot) : 0;
  }

  /// Steps the loops that tiles do not cover, and returns false after their last position.
  bool advance(Dims& position) {
    for (size_t loop = 1; loop < position.size(); ++loop) {
      if (loop == tiling_.row_loop) continue;
      const bool wraps = ++position[loop] == plan_.sizes[loop];
      if (wraps) position[loop] = 0;
      const int64_t steps = wraps ? 1 - plan_.sizes[loop] : 1;
      for (size_t i = 0; i < plan_.operands.size(); ++i) {
        slots_[i].memory.data += steps * plan_.operands[i].strides[loop];
      }
      if (!wraps) return true;
    }
    return false;
  }

  static void load(Slot& slot, const Window& tile) {
    const Grid source = slot.memory.at(tile.column, tile.row);
    const int64_t rows = slot.tile.row_stride == 0 ? 1 : tile.rows;
    if (source.data == slot.loaded_from && tile.columns <= slot.loaded_columns &&
        rows <= slot.loaded_rows) {
      return;
    }
    slot.mover(slot.tile, source, tile.columns, rows);
    slot.loaded_from = source.data;
    slot.loaded_columns = tile.columns;
    slot.loaded_rows = rows;
  }

  void compute(int64_t row, int64_t count) {
    for (size_t i = 0; i < pointers_.size(); ++i) {
      pointers_[i] = slots_[program_.arguments[i]].tile.at(0, row).data;
    }
    for (const Program::Step& step : program_.steps) {
      step.function(&pointers_[step.first_argument], count, step.state);
    }
  }

  void run_tile(const Window& tile) {
    if (program_.steps.empty()) {
      slots_[0].mover(slots_[1].memory.at(tile.column, tile.row),
                      slots_[0].memory.at(tile.column, tile.row), tile.columns, tile.rows);
      return;
    }
    for (size_t i = 0; i < plan_.operands.size(); ++i) {
      Slot& slot = slots_[i];
      if (slot.mover == nullptr) {
        slot.tile.data = slot.memory.at(tile.column, tile.row).data;
      } else if (i < plan_.input_count) {
        load(slot, tile);
      }
    }
    if (tiling_.joined) {
      compute(0, tile.columns * tile.rows);
    } else {
      for (int64_t row = 0; row < tile.rows; ++row) compute(row, tile.columns);
    }
    for (size_t i = plan_.input_count; i < plan_.operands.size(); ++i) {
      const Slot& slot = slots_[i];
      if (slot.mover == nullptr) continue;
      slot.mover(slot.memory.at(tile.column, tile.row), slot.tile, tile.columns, tile.rows);
    }
  }

  const Plan& plan_;
  const Program& program_;
  const Tiling tiling_;
  detail::SmallVector<Slot, 16> slots_;
  detail::SmallVector<void*, 24> pointers_;
  detail::SmallVector<CacheLine, kTileMemory / kAlignment> buffers_;
};

}  // namespace

void run_tiles(const Target& target, const Plan& plan, const Program& program) {
  Pipeline(target, plan, program).run();
  if (program.streams) hwy::FlushStream();
}

}  // namespace stridewise::cpu
