// Chooses the shape of an elementwise call's tiles, and the order in which they run.
#pragma once

#include "tiling.h"

namespace stridewise::cpu {

/// `has_aligned_outputs` says that each output will begin on a cache line.
Tiling choose_tiling(const Plan& plan, const Program& program, bool has_aligned_outputs);

}  // namespace stridewise::cpu
