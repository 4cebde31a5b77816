#pragma once

#include "stridewise/tile_kernel.h"

namespace stridewise::detail {

/// Refuses a caller's kernel that is incomplete, or has other numbers of operands.
void check_kernel(std::string_view op, const TileKernel& kernel, size_t inputs, size_t outputs);

}  // namespace stridewise::detail
