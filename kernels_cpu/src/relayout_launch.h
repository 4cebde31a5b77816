#pragma once

#include "stridewise/backend.h"

namespace stridewise::cpu {

/// Wraps a stage with rows, so that it first copies the inputs whose layout its tiles could not
/// reconcile with the output's. With `in_order`, the reduced loops keep their order.
std::unique_ptr<CompiledStage> with_relayout(std::unique_ptr<CompiledStage> rows, bool in_order);

}  // namespace stridewise::cpu
