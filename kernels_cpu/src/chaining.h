// Joins runs of a program's instructions into chains.
#pragma once

#include <functional>
#include <set>

#include "recipes.h"

namespace stridewise::cpu {

/// What chaining needs to know of a program's slots.
struct SlotInfo {
  DType dtype;
  /// For a uniform, its index among the call's.
  size_t uniform = kNoIndex;
  /// Whether it is an input or an output, and whether that lies in the caller's memory.
  bool is_tensor = false;
  bool is_in_memory = false;
  /// Whether its array has one element for each line of a tile.
  bool is_per_line = false;
};

/// Builds one chain, instruction by instruction.
class ChainWriter {
 public:
  explicit ChainWriter(std::span<const SlotInfo> slots) : slots_(slots) {}

  /// `slots` are the instruction's inputs, and then its result. The recipe must last until
  /// `finish`.
  void add(const Recipe& recipe, std::span<const uint32_t> slots);
  /// `is_last_use` tells that nothing needs the slot afterwards.
  void add_reduction(Link::Action action, uint32_t slot, uint32_t lanes, bool is_last_use);
  bool is_empty() const { return entries_.empty(); }
  /// Drops the stores that nothing reads, and appends the links, and the slots of their arrays.
  /// `is_read_later(slot)` is for the instructions after the chain.
  void finish(const std::function<bool(uint32_t)>& is_read_later, std::vector<Link>& links,
              std::vector<uint32_t>& arrays) const;

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  struct Entry {
    /// Whether the registers have that slot's value after it.
    bool holds(uint32_t sought) const {
      return slot == sought && (action == Link::Action::Load || action == Link::Action::Store);
    }

    Link::Action action;
    uint32_t slot = kNoSlot;
    /// For an action that takes a setting, and for a call.
    const Recipe* recipe = nullptr;
  };

  class Linker;

  void add_on_floats(std::vector<Entry> entries);
  void add_rounding(DType dtype, bool is_of_bfloat16s);

  /// The slots whose values the running value and the condition have after the entries so far.
  uint32_t running_slot() const;
  uint32_t condition_slot() const;
  uint32_t last_slot_of(bool (*is_sought)(Link::Action)) const;

  std::span<const SlotInfo> slots_;
  std::vector<Entry> entries_;
  /// The slots whose values are NaN or have no sign bit.
  std::set<uint32_t> magnitudes_;
};

}  // namespace stridewise::cpu
