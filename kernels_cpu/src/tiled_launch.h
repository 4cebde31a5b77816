#pragma once

#include "program.h"
#include "stridewise/backend.h"

namespace stridewise::cpu {

/// Makes a launch in `memory` that runs the program tile by tile: load, compute, store.
Launch* launch_in_tiles(const Program& program, const Plan& plan, Launch::Memory& memory);

}  // namespace stridewise::cpu
