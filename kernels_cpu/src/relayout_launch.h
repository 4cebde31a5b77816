#pragma once

#include "relayout_choice.h"
#include "stridewise/backend.h"

namespace stridewise::cpu {

/// Wraps a stage with rows, so that it first copies the inputs whose layout would spoil its
/// tiles.
std::unique_ptr<CompiledStage> with_relayout(std::unique_ptr<CompiledStage> rows,
                                             RelayoutLimits limits);

}  // namespace stridewise::cpu
