#include "chaining.h"

#include <map>

namespace stridewise::cpu {
namespace {

using Action = Link::Action;

/// The action that gives the same with its two operands swapped. ScaleNegatives has none.
Action reversed(Action action) {
  using enum ChainAction;
  for (const auto& [one, other] : {std::pair{Sub, ReversedSub},
                                   {Div, ReversedDiv},
                                   {Less, Greater},
                                   {LessOrEqual, GreaterOrEqual},
                                   {Select, ReversedSelect}}) {
    if (action == one || action == other) return action == one ? other : one;
  }
  return action;
}

bool stores(Action action) { return action == Action::Store || action == Action::StoreCondition; }

bool gives_magnitude(Action action) {
  return action == Action::Square || action == Action::Abs || action == Action::Exp ||
         action == Action::Sigmoid;
}

}  // namespace

void ChainWriter::add(const Recipe& recipe, std::span<const uint32_t> slots) {
  const uint32_t result = slots.back();
  std::vector<Entry> entries;
  for (const auto [action, operand] : recipe.actions) {
    const bool needs_recipe = operand == Recipe::Action::kSetting || action == Action::Call;
    (action == Action::PassArgument ? entries_ : entries)
        .push_back(
            {action, operand >= 0 ? slots[operand] : kNoSlot, needs_recipe ? &recipe : nullptr});
  }
  const Action last = recipe.last_action();
  if (entries[0].action == Action::LoadCondition) {
    const uint32_t condition = condition_slot();
    if (Link::is_logic(last) && entries[1].slot == condition && condition != kNoSlot)
      std::swap(entries[0].slot, entries[1].slot);
    if (entries[0].slot != condition) entries_.push_back(entries[0]);
    entries.erase(entries.begin());
  }
  if (entries[0].action == Action::Load) {
    add_on_floats(std::move(entries));
  } else {
    entries_.push_back(entries[0]);
  }
  if (Link::compares(last) || Link::is_logic(last))
    return entries_.push_back({Action::StoreCondition, result});
  // What is selected or copied needs no rounding, and nor do 0 and 1.
  const bool copies_halves = recipe.is_cast() && kHalves.contains(slots_[result].dtype) &&
                             slots_[slots[0]].dtype == slots_[result].dtype;
  if (Link::selects(last) || copies_halves || last == Action::CastCondition)
    return entries_.push_back({Action::Store, result});
  if (recipe.is_cast() ? magnitudes_.contains(slots[0]) : gives_magnitude(entries_.back().action))
    magnitudes_.insert(result);
  const auto is_bfloat16 = [&](uint32_t slot) { return slots_[slot].dtype == DType::BFloat16; };
  add_rounding(slots_[result].dtype, entries_.back().recipe == nullptr &&
                                         std::all_of(slots.begin(), slots.end(), is_bfloat16));
  entries_.push_back({Action::Store, result});
}

void ChainWriter::add_on_floats(std::vector<Entry> entries) {
  const uint32_t running = running_slot();
  if (entries.size() > 1 && entries[1].action == Action::Mul &&
      entries[1].slot == entries[0].slot) {
    entries[1] = {Action::Square};
  } else if (entries.size() > 1 && entries[1].slot == running && running != kNoSlot &&
             entries[1].action != Action::ScaleNegatives) {
    std::swap(entries[0].slot, entries[1].slot);
    entries[1].action = reversed(entries[1].action);
  }
  entries_.insert(entries_.end(), entries.begin() + (entries[0].slot == running ? 1 : 0),
                  entries.end());
}

void ChainWriter::add_rounding(DType dtype, bool is_of_bfloat16s) {
  if (dtype == DType::Float16) entries_.push_back({Action::RoundToFloat16});
  if (dtype == DType::BFloat16)
    entries_.push_back({is_of_bfloat16s ? Action::RoundResultToBFloat16 : Action::RoundToBFloat16});
}

void ChainWriter::add_reduction(Action action, uint32_t slot, uint32_t lanes, bool is_last_use) {
  const size_t count = entries_.size();
  if (action == Action::AddToTotal && is_last_use && count > 2 && entries_.back().holds(slot) &&
      entries_[count - 2].action == Action::Square) {
    // Nothing else reads the squares, so the reduction computes them. Their operand then stays in
    // the registers.
    entries_.resize(count - 2);
    action = Action::AddSquaresToTotal;
    slot = running_slot();
    if (entries_.back().action == Action::Load) entries_.pop_back();
  } else if (action == Action::AddToTotal && magnitudes_.contains(slot)) {
    action = Action::AddMagnitudesToTotal;
  }
  // A reduction keeps the running value, so it goes wherever its slot is in the registers anyway.
  const auto holder = std::find_if(entries_.rbegin(), entries_.rend(),
                                   [=](const Entry& entry) { return entry.holds(slot); });
  if (holder != entries_.rend()) {
    entries_.insert(holder.base(), {action, lanes});
  } else {
    entries_.insert(entries_.end(), {{Action::Load, slot}, {action, lanes}});
  }
}

uint32_t ChainWriter::last_slot_of(bool (*is_sought)(Action)) const {
  const auto last = std::find_if(entries_.rbegin(), entries_.rend(),
                                 [=](const Entry& entry) { return is_sought(entry.action); });
  return last != entries_.rend() ? last->slot : kNoSlot;
}

uint32_t ChainWriter::running_slot() const {
  // An argument may have gone through the running value on its way.
  if (!entries_.empty() && entries_.back().action == Action::PassArgument) return kNoSlot;
  return last_slot_of(
      [](Action action) { return action == Action::Load || action == Action::Store; });
}

uint32_t ChainWriter::condition_slot() const {
  return last_slot_of([](Action action) {
    return action == Action::LoadCondition || action == Action::StoreCondition;
  });
}

/// Turns entries into links, by giving each slot a local or an array.
class ChainWriter::Linker {
 public:
  Linker(const ChainWriter& chain, const std::function<bool(uint32_t)>& is_read_later,
         std::vector<Link>& links, std::vector<uint32_t>& arrays)
      : slots_(chain.slots_),
        entries_(chain.entries_),
        is_read_later_(is_read_later),
        links_(links),
        arrays_(arrays),
        first_array_(std::ssize(arrays)) {
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (!stores(entries_[i].action)) last_reads_[entries_[i].slot] = i;
    }
    locals_.fill(kNoSlot);
  }

  void link_all() {
    for (size_t i = 0; i < entries_.size(); ++i) {
      const auto [action, slot, recipe] = entries_[i];
      if (action == Action::PassArgument) {
        pass_argument(i, slot);
      } else if (Link::takes_arguments(action)) {
        link_with_arguments(action, recipe);
      } else if (recipe != nullptr) {
        links_.emplace_back(action, Operand::Uniform).step = recipe->step;
      } else if (slot == kNoSlot) {
        links_.emplace_back(action);
      } else {
        link_with_slot(i, action, slot);
      }
    }
    links_.emplace_back(Action::End);
  }

 private:
  using Operand = Link::Operand;

  /// The local that holds `sought`, if any. After entry `index` it holds `slot`, or is free.
  std::optional<uint32_t> use_local(size_t index, uint32_t sought, uint32_t slot) {
    const auto local = std::find(locals_.begin(), locals_.end(), sought);
    if (local == locals_.end()) return std::nullopt;
    *local = last_reads_[slot] == index ? kNoSlot : slot;
    return local - locals_.begin();
  }

  void link_with_slot(size_t index, Action action, uint32_t slot) {
    const SlotInfo& info = slots_[slot];
    const bool dies_here = stores(action) && !info.is_tensor && !is_read_later_(slot);
    if (dies_here && !last_reads_.contains(slot)) return;
    if (info.uniform != kNoIndex && Link::takes(action, Operand::Uniform)) {
      links_.emplace_back(action, Operand::Uniform, info.uniform).dtype = info.dtype;
    } else if (const std::optional local = use_local(index, dies_here ? kNoSlot : slot, slot)) {
      links_.emplace_back(action, Operand::Local, *local);
    } else if (Link::is_conditional(action) || Link::is_logic(action)) {
      link_through_spare(action, slot);
    } else {
      // A store rounds to float16 by itself, which is enough unless the chain goes on from there.
      const bool is_replaced_next =
          index + 1 == entries_.size() || entries_[index + 1].action == Action::Load;
      if (action == Action::Store && is_replaced_next &&
          entries_[index - 1].action == Action::RoundToFloat16)
        links_.pop_back();
      link_array(action, slot);
    }
  }

  /// For an action that takes no array. What it works on goes to a spare local, the array is loaded
  /// in its place, and the action is reversed.
  void link_through_spare(Action action, uint32_t slot) {
    const bool is_logic = Link::is_logic(action);
    links_.emplace_back(is_logic ? Action::StoreCondition : Action::Store, Operand::Local,
                        Link::kFirstSpare);
    link_array(is_logic ? Action::LoadCondition : Action::Load, slot);
    links_.emplace_back(reversed(action), Operand::Local, Link::kFirstSpare);
    if (Link::compares(action))
      links_.emplace_back(Action::Load, Operand::Local, Link::kFirstSpare);
  }

  /// An argument that is in no local is copied to a spare one.
  void pass_argument(size_t index, uint32_t slot) {
    const std::optional local = use_local(index, slot, slot);
    const uint32_t chosen = local.value_or(Link::kFirstSpare + argument_count_);
    arguments_[argument_count_++] = chosen;
    if (local) return;
    link_with_slot(index, Action::Load, slot);
    links_.emplace_back(Action::Store, Operand::Local, chosen);
  }

  /// `call` is null for MulAdd and Lerp.
  void link_with_arguments(Action action, const Recipe* call) {
    Link& link =
        links_.emplace_back(action, call != nullptr ? Operand::Kernel : Operand::Arguments);
    link.arguments = arguments_;
    argument_count_ = 0;
    if (call == nullptr) return;
    link.step = call->step;
    link.callee = call->callee;
  }

  void link_array(Action action, uint32_t slot) {
    const SlotInfo& info = slots_[slot];
    // A condition may be 8-bit integers, which it takes as bools.
    const DType element = action == Action::LoadCondition ? DType::Bool : info.dtype;
    const Operand kind = info.is_per_line ? Operand::PerLine : array_of(element);
    Link& link = links_.emplace_back(action, Link::reduces(action) ? Operand::Lanes : kind,
                                     std::ssize(arrays_) - first_array_);
    link.dtype = info.dtype;
    link.prefetches =
        info.is_in_memory && std::count(arrays_.begin() + first_array_, arrays_.end(), slot) == 0;
    link.is_final = info.is_in_memory && !last_reads_.contains(slot) && !is_read_later_(slot);
    arrays_.push_back(slot);
  }

  const std::span<const SlotInfo> slots_;
  const std::vector<Entry>& entries_;
  const std::function<bool(uint32_t)>& is_read_later_;
  std::vector<Link>& links_;
  std::vector<uint32_t>& arrays_;
  const ptrdiff_t first_array_;
  /// For each slot, the last entry that reads it.
  std::map<uint32_t, size_t> last_reads_;
  /// The slot that each local holds.
  std::array<uint32_t, Link::kLocals> locals_;
  /// The locals that have been passed to the next action.
  decltype(Link::arguments) arguments_ = {};
  uint32_t argument_count_ = 0;
};

void ChainWriter::finish(const std::function<bool(uint32_t)>& is_read_later,
                         std::vector<Link>& links, std::vector<uint32_t>& arrays) const {
  [[maybe_unused]] const size_t first_link = links.size();
  Linker(*this, is_read_later, links, arrays).link_all();
  assert(links.size() - first_link <= Link::kMostLinks);
}

}  // namespace stridewise::cpu
