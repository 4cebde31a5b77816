#include "tiling.h"

#include "parallel.h"

namespace stridewise::cpu {

int64_t bytes_moved(const Plan& plan) {
  int64_t bytes = 0;
  for (const PlanOperand& operand : plan.operands) {
    // A row that is the same throughout, as a bias is, mostly stays in the cache.
    const bool is_one_row =
        plan.sizes.size() > 1 &&
        std::all_of(operand.strides.begin() + 1, operand.strides.end(), std::logical_not());
    bytes += operand.strides[0] != 0 && !is_one_row ? itemsize(operand.dtype) : 0;
  }
  return work_of(plan.numel, bytes);
}

}  // namespace stridewise::cpu
