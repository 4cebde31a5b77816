// Joins runs of a program's cheap instructions into chains.
#pragma once

#include <functional>
#include <set>

#include "chain.h"

namespace stridewise::cpu {

/// A cheap instruction as the actions of a chain, from the first load up to its result.
struct Recipe {
  /// The recipe of a built-in step whose kernel takes arrays of `dtypes`, if it has one.
  static std::optional<Recipe> of_step(const Step& step, std::span<const DType> dtypes);
  static std::optional<Recipe> of_cast(DType from, DType to);
  /// Its slots are the floats and the lanes.
  static Recipe of_reduction(Link::Action action);
  static std::optional<Recipe> of_unifying(DType dtype);

  Link::Action last_action() const { return actions[actions.size() - 1].action; }

  /// Float32 or Float64.
  DType lane;
  /// Each action, and which of the instruction's slots it takes, if it takes one.
  struct Action {
    Link::Action action;
    int operand = -1;
  };
  detail::SmallVector<Action, 3> actions;
};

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

  /// `slots` are the instruction's inputs, and then its result.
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
  };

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
