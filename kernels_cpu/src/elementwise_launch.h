#pragma once

#include "stridewise/backend.h"

namespace stridewise::cpu {

/// Its launches are one call of a kernel or a mover for short plans, and otherwise go tile by tile.
std::unique_ptr<CompiledStage> compile_elementwise(const Computation& computation);

}  // namespace stridewise::cpu
