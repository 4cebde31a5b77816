#pragma once

#include <memory>

#include "dataflow.h"

namespace stridewise::cuda {

/// A computation as the interpreter's bytecode. It serves any addresses and scalars.
class Program {
 public:
  /// Returns null if the computation has complex values or a registered op, does not fit the
  /// bytecode, or has rows too long for a block. `plan` is as for a Dataflow.
  static std::unique_ptr<const Program> compile(const Computation& computation, const Plan& plan);

  /// Starts the interpreter. Returns false, with nothing started, if with these strides and
  /// addresses the work does not fit a block's threads, shared memory or offsets.
  bool start(const Run& run) const;

 private:
  /// With the run's constants, settings and alarm.
  Bytecode bytecode_for(const Run& run) const;
  /// The run's plan without its constants.
  Plan tensors_of(const Run& run) const;

  Bytecode bytecode_ = {};
  Bindings bindings_;
  /// The size of each value in a batch, which is 4 or 8.
  int value_bytes_ = 0;
};

/// Compiles and starts a computation, and returns whether both could be done.
bool interpret(const Run& run);

}  // namespace stridewise::cuda
