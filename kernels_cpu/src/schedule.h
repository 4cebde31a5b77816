#pragma once

#include "tiling.h"

namespace stridewise::cpu {

/// Runs a plan that has elements, tile by tile: load, compute, store. All that does not depend on
/// addresses is settled when it is made. It refers to the plan.
class Schedule {
 public:
  Schedule(const Plan& plan, const Computation& computation)
      : Schedule(choose_target(plan, computation), plan, computation) {}

  /// As Launch::run.
  void run(std::byte* const* firsts, const Context& context) const {
    if (is_one_call_)
      return program_.stages[0](reinterpret_cast<void* const*>(firsts), plan_.numel);
    if (is_flat_ && is_one_tile_) return sweep(firsts, 0, plan_.numel, plan_.numel);
    run_in_tiles(firsts, context);
  }

 private:
  class Pass;

  /// An operand or a temporary. Strides are in bytes.
  struct Slot {
    /// Null if the slot needs no load or store.
    Mover mover = nullptr;
    /// For an output that is no input's memory, if it is written past the cache.
    Mover streamer = nullptr;
    int64_t column_stride = 0;
    int64_t row_stride = 0;
    /// Where the kernels find a tile: this far into the buffers, or if negative, in the operand.
    int64_t buffer = -1;
    int64_t itemsize = 0;
    int64_t tile_row_stride = 0;
  };

  Schedule(const Target& target, const Plan& plan, const Computation& computation);

  void add_slot(const Target& target, size_t index);
  bool is_flat() const;
  void run_in_tiles(std::byte* const* firsts, const Context& context) const;
  /// Runs the elements of a flat plan from `begin` to `end`. The first tile has `length` of them.
  [[gnu::noinline]] void sweep(std::byte* const* firsts, int64_t begin, int64_t end,
                               int64_t length) const;

  const Plan& plan_;
  Program program_;
  const Tiling tiling_;
  detail::SmallVector<Slot, 16> slots_;
  int64_t buffer_bytes_ = 0;
  bool is_one_tile_ = false;

  /// Whether the plan is one long array to the kernels: each operand is contiguous throughout, or
  /// an input that is the same in every tile.
  bool is_flat_ = false;
  /// Whether the operands are just what the one kernel takes, and too few for threads.
  bool is_one_call_ = false;
};

}  // namespace stridewise::cpu
