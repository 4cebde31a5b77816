// A computation as a graph of the interpreter's lines. Unlike steps, these have a node of their own
// for each load, cast and store.
#pragma once

#include "bytecode.h"
#include "elementwise.h"

namespace stridewise::cuda {

struct Dataflow {
  struct Node {
    enum class Kind : uint8_t {
      Line,
      Constant,      ///< The constant at `line.index`.
      SecondResult,  ///< Of the node before it, which is its input.
    };

    Kind kind = Kind::Line;
    /// It lacks its locations. Its dtype is the result's, except for a Round.
    Line line = {};
    /// Whether its result is one per row. A constant's counts as that.
    bool is_per_row = false;
    /// They come before it.
    detail::SmallVector<size_t, 4> inputs = detail::SmallVector<size_t, 4>();

    bool is(Line::Code code) const { return kind == Kind::Line && line.code == code; }
    DType dtype() const { return is(Line::Code::Round) ? DType::Float32 : line.dtype; }
  };

  /// Puts the constants and the settings into `bytecode`.
  Dataflow(const Run& run, Bytecode& bytecode);

  /// Some may lead to no Store or Search.
  std::vector<Node> nodes;
  /// The run's plan without its constants. Loads and stores name its operands.
  Plan tensors;
  /// Whether the interpreter can run it, so far as the nodes show.
  bool fits = true;
};

}  // namespace stridewise::cuda
