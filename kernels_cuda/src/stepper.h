#pragma once

#include "elementwise.h"

namespace stridewise::cuda {

/// Runs any computation, in as many kernels as it takes.
void run_in_segments(const Run& run);

}  // namespace stridewise::cuda
