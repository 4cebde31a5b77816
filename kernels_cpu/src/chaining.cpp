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

Recipe with_actions(DType dtype, std::initializer_list<Recipe::Action> actions) {
  Recipe recipe = {widen_half(dtype), {}};
  for (const Recipe::Action& action : actions) recipe.actions.push_back(action);
  return recipe;
}

}  // namespace

std::optional<Recipe> Recipe::of_step(const Step& step, std::span<const DType> dtypes) {
  const DType dtype = dtypes[step.op->id == OpId::where ? 1 : 0];
  if (!kFloats.contains(dtype)) return std::nullopt;
  const auto from_first = [&](auto... actions) {
    return with_actions(dtype, {{Link::Action::Load, 0}, actions...});
  };
  using enum ChainAction;
  const bool is_plain = step.form == 0;
  switch (step.op->id) {
    case OpId::add:
      return is_plain ? from_first(Action{Add, 1})
                      : with_actions(dtype, {{Load, 1}, {Mul, 2}, {Add, 0}});
    case OpId::sub:
    case OpId::rsub:
      return is_plain ? from_first(Action{Sub, 1})
                      : with_actions(dtype, {{Load, 1}, {Mul, 2}, {ReversedSub, 0}});
    case OpId::mul: return from_first(Action{Mul, 1});
    case OpId::div: return is_plain ? std::optional(from_first(Action{Div, 1})) : std::nullopt;
    case OpId::clamp_min:
    case OpId::maximum: return from_first(Action{Maximum, 1});
    case OpId::clamp_max:
    case OpId::minimum: return from_first(Action{Minimum, 1});
    case OpId::clamp:
      if (step.inputs.size() != 2)
        return is_plain ? std::optional(from_first(Action{Maximum, 1}, Action{Minimum, 2}))
                        : std::nullopt;
      return from_first(Action{step.form == 1 ? Maximum : Minimum, 1});
    case OpId::lt: return from_first(Action{Less, 1});
    case OpId::le: return from_first(Action{LessOrEqual, 1});
    case OpId::gt: return from_first(Action{Greater, 1});
    case OpId::ge: return from_first(Action{GreaterOrEqual, 1});
    case OpId::eq: return from_first(Action{Equal, 1});
    case OpId::ne: return from_first(Action{NotEqual, 1});
    case OpId::where: return with_actions(dtype, {{LoadCondition, 0}, {Load, 1}, {Select, 2}});
    case OpId::masked_fill:
      return with_actions(dtype, {{LoadCondition, 1}, {Load, 0}, {ReversedSelect, 2}});
    case OpId::neg: return from_first(Action{Neg});
    case OpId::abs: return from_first(Action{Abs});
    case OpId::square: return from_first(Action{Square});
    case OpId::sqrt: return from_first(Action{Sqrt});
    case OpId::reciprocal: return from_first(Action{Reciprocal});
    case OpId::relu: return from_first(Action{Relu});
    case OpId::parametric_relu: return from_first(Action{ScaleNegatives, 1});
    case OpId::relu6: return from_first(Action{Relu6});
    case OpId::hardsigmoid: return from_first(Action{Hardsigmoid});
    case OpId::hardswish: return from_first(Action{Hardswish});
    case OpId::sgn:
    case OpId::sign: return from_first(Action{Sign});
    case OpId::round: return is_plain ? std::optional(from_first(Action{Round})) : std::nullopt;
    case OpId::floor: return from_first(Action{Floor});
    case OpId::ceil: return from_first(Action{Ceil});
    case OpId::trunc: return from_first(Action{Trunc});
    case OpId::pow:
      return step.settings[0] == 3 ? std::optional(from_first(Action{Cube})) : std::nullopt;
    case OpId::exp: return from_first(Action{Exp});
    case OpId::log: return from_first(Action{Log});
    case OpId::tanh: return from_first(Action{Tanh});
    default: return std::nullopt;
  }
}

std::optional<Recipe> Recipe::of_cast(DType from, DType to) {
  if (from == DType::Bool && kFloats.contains(to))
    return with_actions(to, {{Link::Action::LoadCondition, 0}, {Link::Action::CastCondition}});
  if (kIntegers.contains(from) && itemsize(from) == 1 && widen_half(to) == DType::Float32)
    return with_actions(to, {{Link::Action::Load, 0}});
  // A plain copy of halves keeps even the bits of a signaling NaN.
  if (!kFloats.contains(from) || widen_half(from) != widen_half(to) ||
      (from == to && kHalves.contains(to)))
    return std::nullopt;
  return with_actions(from, {{Link::Action::Load, 0}});
}

std::optional<Recipe> Recipe::of_unifying(DType dtype) {
  if (!kFloats.contains(dtype)) return std::nullopt;
  return with_actions(dtype, {{Link::Action::Load, 0}, {Link::Action::UnifyNans}});
}

Recipe Recipe::of_reduction(Link::Action action) {
  return with_actions(DType::Float32, {{Link::Action::Load, 0}, {action, 1}});
}

void ChainWriter::add(const Recipe& recipe, std::span<const uint32_t> slots) {
  std::vector<Entry> entries;
  for (const auto [action, operand] : recipe.actions)
    entries.push_back({action, operand >= 0 ? slots[operand] : kNoSlot});
  if (entries[0].action == Action::LoadCondition) {
    if (entries[0].slot != condition_slot()) entries_.push_back(entries[0]);
    entries.erase(entries.begin());
  }
  if (entries[0].action == Action::CastCondition)
    return void(entries_.insert(entries_.end(), {entries[0], {Action::Store, slots.back()}}));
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
  const Action last = entries.back().action;
  if (Link::compares(last)) return entries_.push_back({Action::StoreCondition, slots.back()});
  // What is selected needs no rounding.
  if (Link::selects(last)) return entries_.push_back({Action::Store, slots.back()});
  if (last == Action::Square || last == Action::Abs || last == Action::Exp ||
      (last == Action::Load && magnitudes_.contains(slots[0])))
    magnitudes_.insert(slots.back());
  const DType result = slots_[slots.back()].dtype;
  const bool is_all_bfloat16 = std::all_of(slots.begin(), slots.end(), [&](uint32_t slot) {
    return slots_[slot].dtype == DType::BFloat16;
  });
  if (result == DType::Float16) entries_.push_back({Action::RoundToFloat16});
  if (result == DType::BFloat16)
    entries_.push_back({is_all_bfloat16 ? Action::RoundResultToBFloat16 : Action::RoundToBFloat16});
  entries_.push_back({Action::Store, slots.back()});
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
  return last_slot_of(
      [](Action action) { return action == Action::Load || action == Action::Store; });
}

uint32_t ChainWriter::condition_slot() const {
  return last_slot_of([](Action action) {
    return action == Action::LoadCondition || action == Action::StoreCondition;
  });
}

void ChainWriter::finish(const std::function<bool(uint32_t)>& is_read_later,
                         std::vector<Link>& links, std::vector<uint32_t>& arrays) const {
  std::map<uint32_t, size_t> last_reads;
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (!stores(entries_[i].action)) last_reads[entries_[i].slot] = i;
  }
  [[maybe_unused]] const size_t first_link = links.size();
  const auto first_array = std::ssize(arrays);
  const auto link_array = [&](Action action, uint32_t slot) {
    const SlotInfo& info = slots_[slot];
    // A condition may be 8-bit integers, which it takes as bools.
    const DType element = action == Action::LoadCondition ? DType::Bool : info.dtype;
    const Link::Operand kind = info.is_per_line ? Link::Operand::PerLine : array_of(element);
    Link& link = links.emplace_back(action, Link::reduces(action) ? Link::Operand::Lanes : kind,
                                    std::ssize(arrays) - first_array);
    link.dtype = info.dtype;
    link.prefetches =
        info.is_in_memory && std::count(arrays.begin() + first_array, arrays.end(), slot) == 0;
    link.is_final = info.is_in_memory && !last_reads.contains(slot) && !is_read_later(slot);
    arrays.push_back(slot);
  };
  // The slot that each local holds.
  std::vector<uint32_t> locals(Link::kLocals, kNoSlot);
  for (size_t i = 0; i < entries_.size(); ++i) {
    const auto [action, slot] = entries_[i];
    if (slot == kNoSlot) {
      links.emplace_back(action);
      continue;
    }
    const SlotInfo& info = slots_[slot];
    const bool dies_here = stores(action) && !info.is_tensor && !is_read_later(slot);
    if (dies_here && !last_reads.contains(slot)) continue;
    const auto local = std::find(locals.begin(), locals.end(), dies_here ? kNoSlot : slot);
    if (info.uniform != kNoIndex && Link::takes(action, Link::Operand::Uniform)) {
      links.emplace_back(action, Link::Operand::Uniform, info.uniform).dtype = info.dtype;
    } else if (local != locals.end() && Link::takes(action, Link::Operand::Local)) {
      links.emplace_back(action, Link::Operand::Local, local - locals.begin());
      *local = last_reads[slot] == i ? kNoSlot : slot;
    } else if (Link::is_conditional(action)) {
      // These take no array. So the running value goes to the spare local, the array is loaded, and
      // the action is reversed.
      links.emplace_back(Action::Store, Link::Operand::Local, Link::kSpareLocal);
      link_array(Action::Load, slot);
      links.emplace_back(reversed(action), Link::Operand::Local, Link::kSpareLocal);
      if (Link::compares(action))
        links.emplace_back(Action::Load, Link::Operand::Local, Link::kSpareLocal);
    } else {
      // A store rounds to float16 by itself, which is enough unless the chain goes on from there.
      const bool is_replaced_next =
          i + 1 == entries_.size() || entries_[i + 1].action == Action::Load;
      if (action == Action::Store && is_replaced_next &&
          entries_[i - 1].action == Action::RoundToFloat16)
        links.pop_back();
      link_array(action, slot);
    }
  }
  links.emplace_back(Action::End);
  assert(links.size() - first_link <= Link::kMostLinks);
}

}  // namespace stridewise::cpu
