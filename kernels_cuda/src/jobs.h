#pragma once

#include "stridewise/cuda/job.h"

namespace stridewise::cuda {

/// Whether an operand goes to the kernel by value: a scalar, or one element in the CPU's memory.
inline bool is_constant(const PlanOperand& operand) {
  return operand.is_scalar || operand.is_on_cpu;
}

/// Writes a constant's value, cast to `via` and then to `to`, into 16 bytes.
void write_constant(const PlanOperand& operand, DType via, DType to, void* bytes);

/// A kernel that walks only vectors. It gets the jobs that it can take.
struct VectorKernel {
  /// The elements of a vector, and the vectors of a thread.
  int lanes;
  int unrolling;
  std::span<const DType> dtypes;
  Start start;
};

/// `start_jobs`, on the current device.
void start_jobs(const Plan& plan, std::span<const DType> kernel_dtypes, void* stream,
                const Start& start, const VectorKernel* vectors);

}  // namespace stridewise::cuda
