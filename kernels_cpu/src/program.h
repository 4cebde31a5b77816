#pragma once

#include "stridewise/plan.h"
#include "target.h"

namespace stridewise::cpu {

/// The kernels that each tile goes through between its load and its store, casts included. They
/// pass values in slots: first one per operand of the plan, then the temporaries.
struct Program {
  struct Step {
    KernelFunction function;
    const void* state;
    /// Where its slots start in `arguments`.
    size_t first_argument;
  };

  /// Empty for a copy within one dtype, which needs only the move.
  PerOperand<Step> steps;
  detail::SmallVector<size_t, 24> arguments;
  /// The element size of each slot.
  detail::SmallVector<int64_t, 16> itemsizes;
  int cost = 1;
  /// Whether outputs are written past the cache.
  bool streams = false;
};

/// The kernel, with the casts that connect it to the plan's operands.
Program kernel_program(const Target& target, const Plan& plan, const TileKernel& kernel);

/// The casts from the plan's one input to its one output.
Program copy_program(const Target& target, const Plan& plan);

}  // namespace stridewise::cpu
