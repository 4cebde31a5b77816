#include "recipes.h"

namespace stridewise::cpu {
namespace {

Recipe with_actions(DType dtype, std::initializer_list<Recipe::Action> actions) {
  Recipe recipe = {widen_half(dtype), {}};
  for (const Recipe::Action& action : actions) recipe.actions.push_back(action);
  return recipe;
}

std::optional<Recipe> recipe_of_logic(OpId op) {
  using enum ChainAction;
  switch (op) {
    case OpId::bitwise_and:
    case OpId::logical_and:
      return with_actions(DType::Bool, {{LoadCondition, 0}, {AndCondition, 1}});
    case OpId::bitwise_or:
    case OpId::logical_or: return with_actions(DType::Bool, {{LoadCondition, 0}, {OrCondition, 1}});
    case OpId::bitwise_not:
    case OpId::logical_not: return with_actions(DType::Bool, {{LoadCondition, 0}, {NotCondition}});
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Recipe> Recipe::of_step(const Step& step, std::span<const DType> dtypes) {
  const DType dtype = dtypes[step.op->id == OpId::where ? 1 : 0];
  if (dtype == DType::Bool) return recipe_of_logic(step.op->id);
  if (!kFloats.contains(dtype)) return std::nullopt;
  const auto from_first = [&](auto... actions) {
    Recipe recipe = with_actions(dtype, {{Link::Action::Load, 0}, actions...});
    recipe.step = &step;
    return recipe;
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
    case OpId::addcmul:
      return with_actions(dtype,
                          {{PassArgument, 2}, {PassArgument, 0}, {Load, 1}, {Mul, 3}, {MulAdd}});
    case OpId::lerp:
      return with_actions(dtype, {{PassArgument, 0}, {PassArgument, 1}, {Load, 2}, {Lerp}});
    case OpId::addcdiv: return with_actions(dtype, {{Load, 1}, {Mul, 3}, {Div, 2}, {Add, 0}});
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
    case OpId::leaky_relu: return from_first(Action{ScaleNegatives, Action::kSetting});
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
    case OpId::sigmoid: return from_first(Action{Sigmoid});
    case OpId::silu: return from_first(Action{Silu});
    default: return std::nullopt;
  }
}

std::optional<Recipe> Recipe::of_call(const Step& step, std::span<const DType> dtypes,
                                      Callee callee) {
  const DType dtype = dtypes[0];
  const auto is_alike = [=](DType each) { return each == dtype; };
  if (callee.function == nullptr || !kFloats.contains(dtype) || step.results.size() != 1 ||
      step.inputs.size() > Link::kMostArguments ||
      !std::all_of(dtypes.begin(), dtypes.end(), is_alike))
    return std::nullopt;
  if (step.op->forms[step.form].takes_halves && kHalves.contains(dtype)) return std::nullopt;
  Recipe recipe = with_actions(dtype, {});
  for (int i = 0; i < std::ssize(step.inputs); ++i)
    recipe.actions.push_back({Link::Action::PassArgument, i});
  recipe.actions.push_back({Link::Action::Call});
  recipe.step = &step;
  recipe.callee = callee;
  return recipe;
}

std::optional<Recipe> Recipe::of_cast(DType from, DType to) {
  if (from == DType::Bool && kFloats.contains(to))
    return with_actions(to, {{Link::Action::LoadCondition, 0}, {Link::Action::CastCondition}});
  if (kIntegers.contains(from) && itemsize(from) == 1 && widen_half(to) == DType::Float32)
    return with_actions(to, {{Link::Action::Load, 0}});
  if (!kFloats.contains(from) || widen_half(from) != widen_half(to)) return std::nullopt;
  return with_actions(from, {{Link::Action::Load, 0}});
}

std::optional<Recipe> Recipe::of_unifying(DType dtype) {
  if (!kFloats.contains(dtype)) return std::nullopt;
  return with_actions(dtype, {{Link::Action::Load, 0}, {Link::Action::UnifyNans}});
}

Recipe Recipe::of_reduction(Link::Action action) {
  return with_actions(DType::Float32, {{Link::Action::Load, 0}, {action, 1}});
}

}  // namespace stridewise::cpu
