#pragma once

#include "stridewise/cuda/job.h"

namespace stridewise::cuda {

/// Whether an operand goes to the kernel by value: a scalar, or one element in the CPU's memory.
inline bool is_constant(const PlanOperand& operand) {
  return operand.is_scalar || operand.is_on_cpu;
}

/// Writes a constant's value, cast to `via` and then to `to`, into 16 bytes.
void write_constant(const PlanOperand& operand, DType via, DType to, void* bytes);

/// A kernel, as far as its jobs depend on it.
struct Taker {
  std::span<const DType> dtypes;
  /// The elements of a vector, and the vectors of a thread.
  int lanes;
  int vectors;
  const Start& start;
};

/// `start_jobs`, on the current device. `special` may be a kernel that walks only vectors, which
/// then gets the jobs that it can take.
void start_jobs(const Plan& plan, const Taker& general, const Taker* special, void* stream);

}  // namespace stridewise::cuda
