#include "chain_choice.h"

namespace stridewise::cpu {
namespace {

/// The end of the instructions from `begin` on that could be in one chain, however long.
size_t end_of_run(const Recipes& recipes, size_t begin) {
  size_t end = begin + 1;
  while (end < recipes.size() && recipes[begin] && recipes[end] &&
         recipes[end]->lane == recipes[begin]->lane)
    ++end;
  return end;
}

using Run = std::span<std::optional<Recipe>>;

void for_each_run(Recipes& recipes, void (*choose)(Run)) {
  for (size_t begin = 0, end = 0; begin < recipes.size(); begin = end) {
    end = end_of_run(recipes, begin);
    choose({&recipes[begin], end - begin});
  }
}

/// Whether it does more than a cast.
bool computes(const std::optional<Recipe>& recipe) {
  return recipe && !recipe->is_cast() && recipe->last_action() != Link::Action::CastCondition;
}

bool is_call(const std::optional<Recipe>& recipe) { return recipe && recipe->is_call(); }

bool sets_condition(const std::optional<Recipe>& recipe) {
  return recipe && (Link::compares(recipe->last_action()) || Link::is_logic(recipe->last_action()));
}

bool reads_condition(const std::optional<Recipe>& recipe) {
  return recipe && recipe->actions[0].action == Link::Action::LoadCondition;
}

bool is_conditional(const std::optional<Recipe>& recipe) {
  return sets_condition(recipe) || reads_condition(recipe);
}

/// Chains are slow to store bools. So an instruction that makes some stays in a chain only if they
/// are read as a condition alone. Logic joins the chain of the instruction after it.
void choose_makers_of_bools(Recipes& recipes, const SlotsOf& slots_of,
                            std::span<const SlotInfo> slots) {
  std::vector<bool> has_other_use(slots.size());
  for (size_t index = recipes.size(); index-- > 0;) {
    std::optional<Recipe>& recipe = recipes[index];
    const uint32_t result = slots_of(index).back();
    if (sets_condition(recipe) && (slots[result].is_tensor || has_other_use[result]))
      recipe.reset();
    if (recipe && recipe->lane == DType::Bool) {
      if (index + 1 < recipes.size() && recipes[index + 1]) {
        recipe->lane = recipes[index + 1]->lane;
      } else {
        recipe.reset();
      }
    }
    if (reads_condition(recipe)) continue;
    for (const uint32_t slot : slots_of(index)) has_other_use[slot] = true;
  }
}

/// Comparisons, logic, selections and casts of bools alone are quicker in their own kernels. So
/// they join a chain only beside other ops.
void choose_conditionals(Run run) {
  const auto is_other_op = [](const auto& recipe) {
    return computes(recipe) && !is_conditional(recipe);
  };
  if (std::none_of(run.begin(), run.end(), is_other_op))
    std::replace_if(run.begin(), run.end(), is_conditional, std::optional<Recipe>());
}

/// A call costs more than its kernel's pass over a tile. So it pays only between two instructions
/// that have actions, in a run with some arithmetic. Two calls in a row both keep their passes.
void choose_calls(Run run) {
  const bool has_arithmetic = std::any_of(run.begin(), run.end(), [](const auto& recipe) {
    return computes(recipe) && !is_call(recipe);
  });
  for (size_t i = 0; i < run.size(); ++i) {
    const bool is_between = i > 0 && i + 1 < run.size() && run[i - 1] && !is_call(run[i + 1]);
    if (is_call(run[i]) && !(has_arithmetic && is_between)) run[i].reset();
  }
}

/// A chain spares the stores between steps, and the spreading of a uniform. At the end of a longer
/// program, it can also write the output past the cache. Casts alone are quicker in their own
/// kernels. `first` has the slots of instruction `begin`.
bool gains_from_chain(const Recipes& recipes, size_t begin, size_t end,
                      std::span<const uint32_t> first, std::span<const SlotInfo> slots) {
  if (end > 1 && end == recipes.size()) return true;
  // A lone op's own kernel takes its arguments without a copy.
  if (end - begin == 1 && recipes[begin]->has_arguments()) return false;
  // A lone op on two tensors also gets one, for calls where an input is the same along each row.
  if (recipes.size() == 1 && first.size() == 3 && recipes[0]->actions.size() == 2 &&
      first[0] != first[1])
    return true;
  const auto is_uniform = [&](uint32_t slot) { return slots[slot].uniform != kNoIndex; };
  return std::any_of(&recipes[begin], recipes.data() + end, computes) &&
         (end - begin > 1 || std::any_of(first.begin(), first.end(), is_uniform));
}

}  // namespace

size_t end_of_chain(const Recipes& recipes, size_t begin) {
  const size_t last = end_of_run(recipes, begin);
  size_t end = begin;
  for (size_t count = 0; end < last; ++end) {
    count += recipes[end] && recipes[end]->has_arguments() ? 2 : 1;
    if (count > Link::kMostInstructions) break;
  }
  return end;
}

void choose_chained(Recipes& recipes, const SlotsOf& slots_of, std::span<const SlotInfo> slots,
                    bool has_rows) {
  // With rows, a call would also compute the unused lanes at the end of each line.
  if (has_rows) std::replace_if(recipes.begin(), recipes.end(), is_call, std::optional<Recipe>());
  choose_makers_of_bools(recipes, slots_of, slots);
  for_each_run(recipes, choose_calls);
  for_each_run(recipes, choose_conditionals);
  // With rows, any chain also spares closing the gaps between them.
  if (has_rows) return;
  for (size_t begin = 0, end = 0; begin < recipes.size(); begin = end) {
    end = end_of_run(recipes, begin);
    if (recipes[begin] && !gains_from_chain(recipes, begin, end, slots_of(begin), slots))
      std::fill(&recipes[begin], recipes.data() + end, std::nullopt);
  }
}

}  // namespace stridewise::cpu
