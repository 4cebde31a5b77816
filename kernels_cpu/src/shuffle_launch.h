#pragma once

#include "stridewise/backend.h"

namespace stridewise::cpu {

/// Takes the plan of a plain copy or fill. Returns whether it is a copy whose inner loops are too
/// short for tiles.
bool suits_shuffle(const Plan& plan);

/// The launch refers to the plan.
Launch* launch_shuffle(const Plan& plan, Launch::Memory& memory);

}  // namespace stridewise::cpu
