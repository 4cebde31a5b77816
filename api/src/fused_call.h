// Calls of a fused function. The op has a trace, and the arguments are its inputs.
#pragma once

#include "execute.h"
#include "passes.h"

namespace stridewise::detail {

std::vector<TensorSpec> infer_fused(const Op& op, std::span<const Argument> arguments,
                                    const TypeOptions& types,
                                    std::span<const TensorSpec* const> outs);

/// The input tensors of the passes are those among the arguments, then the trace's captures.
Passes plan_fused(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
                  std::span<const TensorSpec* const> outs);

void run_fused(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
               const Context& context, Outputs results);

}  // namespace stridewise::detail
