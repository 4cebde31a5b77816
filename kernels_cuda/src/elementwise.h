#pragma once

#include "gpu.h"
#include "kernels.h"

namespace stridewise::cuda {

/// How a general kernel applies a step.
struct Lowered {
  explicit Lowered(const Step& step);

  Kernels kernels;
  Instruction instruction;
  /// Those that it takes, then those that it gives.
  PerOperand<DType> dtypes;
};

/// One run of a computation. The plan has the addresses, and a scalar input for each uniform.
struct Run {
  /// With the settings of this run.
  Step step(size_t index) const {
    Step current = computation.steps[index];
    current.settings = current.settings_in(uniforms);
    return current;
  }

  const Gpu& gpu;
  const Plan& plan;
  const Computation& computation;
  const Uniform* uniforms;
  const Context& context;
};

/// A cast of a value.
Step copy_step(Use input);

/// Starts an op's own kernel. The plan's operands are the step's inputs and results.
void start_step(const Plan& plan, const Step& step, const Context& context);

/// Runs a computation that is just one step, whose results are the outputs.
void run_one_step(const Run& run);

}  // namespace stridewise::cuda
