#pragma once

#include "program.h"

namespace stridewise::cpu {

/// Runs a plan that has elements on the calling thread, tile by tile: load, compute, store.
void run_tiles(const Target& target, const Plan& plan, const Program& program);

}  // namespace stridewise::cpu
