#include "stridewise/reduction_plan.h"

namespace stridewise {
namespace {

/// Makes the loops walk the input forwards, from its smallest stride to its largest. Those that
/// repeat it go last.
void reorder(ReductionLoops& loops, ReductionPlan& plan) {
  const auto rank = [](const ReductionLoop& loop) {
    return static_cast<uint64_t>(loop.input_stride) - 1;
  };
  for (size_t next = 0; next < loops.size(); ++next) {
    ReductionLoop& loop = loops[next];
    if (loop.input_stride < 0) {
      plan.input += loop.input_stride * (loop.size - 1);
      plan.output += loop.output_stride * (loop.size - 1);
      loop = {loop.size, -loop.input_stride, -loop.output_stride};
    }
    for (size_t i = next; i > 0 && rank(loops[i]) < rank(loops[i - 1]); --i)
      std::swap(loops[i], loops[i - 1]);
  }
}

void coalesce(ReductionLoops& loops) {
  for (size_t i = loops.size(); i-- > 1;) {
    ReductionLoop& inner = loops[i - 1];
    if (loops[i].input_stride != inner.input_stride * inner.size ||
        loops[i].output_stride != inner.output_stride * inner.size)
      continue;
    inner.size *= loops[i].size;
    loops.erase(i);
  }
  if (loops.empty()) loops.push_back({1, 0, 0});
}

}  // namespace

ReductionPlan make_reduction_plan(const Tensor& input, DimSet dims, bool in_order,
                                  DType value_dtype, DType result_dtype, const Tensor& output) {
  ReductionPlan plan;
  plan.input = static_cast<const std::byte*>(input.data_ptr());
  plan.output = static_cast<std::byte*>(output.mutable_data_ptr());
  plan.input_dtype = input.dtype();
  plan.value_dtype = value_dtype;
  plan.result_dtype = result_dtype;
  plan.output_dtype = output.dtype();

  size_t output_dim = output.shape().size();
  for (size_t dim = input.shape().size(); dim-- > 0;) {
    const int64_t size = input.shape()[dim];
    const bool in_output = !dims[dim] || output.dim() == input.dim();
    if (in_output) --output_dim;
    (dims[dim] ? plan.reduced_count : plan.kept_count) *= size;
    if (size == 1) continue;
    const bool moves_output =
        in_output && output.shape()[output_dim] == size && output.numel() != 0;
    (dims[dim] ? plan.reduced : plan.kept)
        .push_back({size, input.numel() != 0 ? input.strides()[dim] * itemsize(input.dtype()) : 0,
                    moves_output ? output.strides()[output_dim] * itemsize(output.dtype()) : 0});
  }
  reorder(plan.kept, plan);
  if (!in_order) reorder(plan.reduced, plan);
  coalesce(plan.kept);
  coalesce(plan.reduced);
  return plan;
}

}  // namespace stridewise
