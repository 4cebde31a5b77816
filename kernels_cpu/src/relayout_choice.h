// A tile of a stage with rows spans one reduced loop and one kept loop. In two cases no such tile
// is good, and some inputs are better copied into another layout first:
//
// - An input is dense along one reduced loop and the output along another, or the same with two
//   kept loops. The tile misses one of the two, so that operand would go an element at a time.
// - The innermost loops are short, and only a broadcast input keeps them from coalescing, as the
//   mask does in `(points * mask[..., None]).sum((1, 2))`. That input is expanded: its copy repeats
//   it along those loops.
#pragma once

#include "stridewise/plan.h"

namespace stridewise::cpu {

struct Relayout {
  struct Copy {
    size_t input;
    /// The loops along which the copy has an element for each step, even if the input has just one.
    DimSet expanded = {};
  };

  PerOperand<Copy> copies;
  /// The operand whose order of loops the copies take.
  size_t model;
  /// The copies are made for so many steps of the outermost loop at a time, which is a slice.
  int64_t slice_length;
};

struct RelayoutLimits {
  /// Whether the reduced loops must keep their order.
  bool keeps_order;
  /// Whether a broadcast input may be expanded.
  bool may_expand;
};

/// Returns nothing if no copy pays.
std::optional<Relayout> choose_relayout(const Plan& plan, RelayoutLimits limits);

}  // namespace stridewise::cpu
