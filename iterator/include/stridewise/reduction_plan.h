// The loops of a reduction or a scan.
#pragma once

#include <bitset>

#include "stridewise/detail/small_vector.h"
#include "stridewise/tensor.h"

namespace stridewise {

/// Some dimensions of a tensor.
using DimSet = std::bitset<kMaxDims>;

/// A loop over the input and the output, with strides in bytes.
struct ReductionLoop {
  int64_t size;
  int64_t input_stride;
  int64_t output_stride;
};

/// Innermost first.
using ReductionLoops = detail::SmallVector<ReductionLoop, kMaxDims>;

struct ReductionPlan {
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  /// An element goes from the input's dtype to `value_dtype`, and is accumulated. The outcome is
  /// rounded to `result_dtype`, then cast to the output's.
  DType input_dtype = DType::Bool;
  DType value_dtype = DType::Bool;
  DType result_dtype = DType::Bool;
  DType output_dtype = DType::Bool;
  /// Each has at least one loop.
  ReductionLoops kept;
  ReductionLoops reduced;
  /// The products of their sizes.
  int64_t kept_count = 1;
  int64_t reduced_count = 1;
};

/// Orders and merges the loops. `output` has the input's dimensions, those in `dims` with size 1
/// or not at all, or for a scan in full. With `in_order`, those are visited in row-major order.
STRIDEWISE_API ReductionPlan make_reduction_plan(const Tensor& input, DimSet dims, bool in_order,
                                                 DType value_dtype, DType result_dtype,
                                                 const Tensor& output);

}  // namespace stridewise
