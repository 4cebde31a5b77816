// How each instruction of a program is written as the actions of a chain.
#pragma once

#include "chain.h"

namespace stridewise::cpu {

/// An instruction as the actions of a chain, from the first load up to its result.
struct Recipe {
  /// The recipe of a built-in step whose kernel takes arrays of `dtypes`, if it has actions of its
  /// own.
  static std::optional<Recipe> of_step(const Step& step, std::span<const DType> dtypes);
  /// The recipe that calls `callee`, which is the step's for float32 or float64, if a chain can.
  static std::optional<Recipe> of_call(const Step& step, std::span<const DType> dtypes,
                                       Callee callee);
  static std::optional<Recipe> of_cast(DType from, DType to);
  /// Its slots are the floats and the lanes.
  static Recipe of_reduction(Link::Action action);
  static std::optional<Recipe> of_unifying(DType dtype);

  Link::Action last_action() const { return actions[actions.size() - 1].action; }
  bool is_call() const { return callee.function != nullptr; }
  bool has_arguments() const { return actions[0].action == Link::Action::PassArgument; }
  /// Whether it is a copy, or a cast that loading and storing do. That from bools takes an action.
  bool is_cast() const { return last_action() == Link::Action::Load; }

  /// Each action, and which of the instruction's slots it takes.
  struct Action {
    static constexpr int kNoOperand = -1;
    /// The step's first setting, which has no slot.
    static constexpr int kSetting = -2;

    Link::Action action;
    int operand = kNoOperand;
  };

  /// Float32 or Float64. Logic on bools suits either, and has Bool until its chain is chosen.
  DType lane;
  detail::SmallVector<Action, 5> actions;
  /// For a call, or an action that takes a setting.
  const Step* step = nullptr;
  Callee callee = {};
};

}  // namespace stridewise::cpu
