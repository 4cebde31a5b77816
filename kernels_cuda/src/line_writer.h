// Orders the nodes of a dataflow graph as lines, and gives slots to the results that need them.
#pragma once

#include "dataflow.h"

namespace stridewise::cuda {

/// Writes the lines of `bytecode`. Returns the bytes of each value in a batch, or nothing if the
/// lines are too many.
std::optional<int> write_lines(const Dataflow& dataflow, Bytecode& bytecode);

}  // namespace stridewise::cuda
