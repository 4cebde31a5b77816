#pragma once

#include "stridewise/cuda/job.h"

namespace stridewise::cuda {

/// Whether an operand goes to the kernel by value: a scalar, or one element in the CPU's memory.
inline bool is_constant(const PlanOperand& operand) {
  return operand.is_scalar || operand.is_on_cpu;
}

/// Writes a constant's value, cast to `via` and then to `to`, into 16 bytes.
void write_constant(const PlanOperand& operand, DType via, DType to, void* bytes);

/// For each loop, the bytes between an operand's first and last element along it.
Dims reaches_of(const PlanOperand& operand, const Plan& plan);

/// What job planning needs to know about a kernel: its operand dtypes, how much each thread
/// handles, and how to launch it.
struct Taker {
  std::span<const DType> dtypes;
  /// The elements per vector, and the vectors per thread.
  int lanes;
  int vectors;
  const Start& start;
};

/// Like the public `start_jobs`, but on the current device. `special` is an optional kernel that
/// supports only Walk::Vectors, and is preferred for the jobs whose layout allows it. If the
/// plan has reduced loops, each job has whole rows, whose offsets must be below 2^30.
void start_jobs(const Plan& plan, const Taker& general, const Taker* special, void* stream);

}  // namespace stridewise::cuda
