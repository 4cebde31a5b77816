#include "chain_choice.h"

namespace stridewise::cpu {
namespace {

/// Whether it does more than a cast.
bool computes(const std::optional<Recipe>& recipe) {
  return recipe && recipe->actions.size() > 1 &&
         recipe->last_action() != Link::Action::CastCondition;
}

bool compares(const std::optional<Recipe>& recipe) {
  return recipe && Link::compares(recipe->last_action());
}

bool reads_condition(const std::optional<Recipe>& recipe) {
  return recipe && recipe->actions[0].action == Link::Action::LoadCondition;
}

bool is_conditional(const std::optional<Recipe>& recipe) {
  return compares(recipe) || reads_condition(recipe);
}

/// Comparisons, selections and casts of bools alone are quicker in their own kernels. So they join
/// a chain only beside other ops, and a comparison only if its bools are read only as a condition.
void choose_conditionals(Recipes& recipes, const SlotsOf& slots_of,
                         std::span<const SlotInfo> slots) {
  std::vector<int> other_uses(slots.size());
  for (size_t index = 0; index < recipes.size(); ++index) {
    if (reads_condition(recipes[index])) continue;
    for (const uint32_t slot : slots_of(index)) ++other_uses[slot];
  }
  for (size_t index = 0; index < recipes.size(); ++index) {
    if (!compares(recipes[index])) continue;
    // The comparison itself is one use.
    const uint32_t bools = slots_of(index).back();
    if (slots[bools].is_tensor || other_uses[bools] > 1) recipes[index].reset();
  }
  for (size_t begin = 0, end = 0; begin < recipes.size(); begin = end) {
    end = end_of_run(recipes, begin);
    const std::span run(&recipes[begin], end - begin);
    const auto is_other_op = [](const auto& each) {
      return computes(each) && !is_conditional(each);
    };
    if (std::none_of(run.begin(), run.end(), is_other_op))
      std::replace_if(run.begin(), run.end(), is_conditional, std::optional<Recipe>());
  }
}

/// A chain spares the stores between steps, and the spreading of a uniform. At the end of a longer
/// program, it can also write the output past the cache. Casts alone are quicker in their own
/// kernels. `first` has the slots of instruction `begin`.
bool gains_from_chain(const Recipes& recipes, size_t begin, size_t end,
                      std::span<const uint32_t> first, std::span<const SlotInfo> slots) {
  if (end > 1 && end == recipes.size()) return true;
  // A lone op on two tensors also gets one, for calls where an input is the same along each row.
  if (recipes.size() == 1 && first.size() == 3 && recipes[0]->actions.size() == 2 &&
      first[0] != first[1])
    return true;
  const auto is_uniform = [&](uint32_t slot) { return slots[slot].uniform != kNoIndex; };
  return std::any_of(&recipes[begin], recipes.data() + end, computes) &&
         (end - begin > 1 || std::any_of(first.begin(), first.end(), is_uniform));
}

}  // namespace

size_t end_of_run(const Recipes& recipes, size_t begin) {
  size_t end = begin + 1;
  while (end < recipes.size() && recipes[begin] && recipes[end] &&
         recipes[end]->lane == recipes[begin]->lane)
    ++end;
  return end;
}

void choose_chained(Recipes& recipes, const SlotsOf& slots_of, std::span<const SlotInfo> slots,
                    bool has_rows) {
  choose_conditionals(recipes, slots_of, slots);
  // With rows, any chain also spares closing the gaps between them.
  if (has_rows) return;
  for (size_t begin = 0, end = 0; begin < recipes.size(); begin = end) {
    end = end_of_run(recipes, begin);
    if (recipes[begin] && !gains_from_chain(recipes, begin, end, slots_of(begin), slots))
      std::fill(&recipes[begin], recipes.data() + end, std::nullopt);
  }
}

}  // namespace stridewise::cpu
