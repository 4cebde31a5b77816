// Chooses the shape of an elementwise call's tiles, and the order in which they run.
#pragma once

#include "tiling.h"

namespace stridewise::cpu {

Tiling choose_tiling(const Plan& plan, const Program& program);

}  // namespace stridewise::cpu
