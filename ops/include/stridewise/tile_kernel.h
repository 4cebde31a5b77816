#pragma once

#include <cstdint>
#include <span>

#include "stridewise/dtype.h"

namespace stridewise {

/// Computes `count` elements. `operands` has a contiguous array per input, then one per output.
/// An output may be the very same array as an input.
using KernelFunction = void (*)(void* const* operands, int64_t count, const void* state);

/// A contiguous loop that the CPU back end feeds tile by tile, from several threads at once.
struct TileKernel {
  KernelFunction function = nullptr;
  const void* state = nullptr;
  /// The dtype of each array that `function` gets.
  std::span<const DType> dtypes = {};
  /// The rough time per element, where an addition takes 1. Costlier kernels get threads sooner.
  int cost = 1;
};

}  // namespace stridewise
