// A computation as a graph of the interpreter's lines. Unlike steps, these have a node of their own
// for each load, cast and store.
#pragma once

#include "bytecode.h"
#include "elementwise.h"

namespace stridewise::cuda {

/// Where a run finds what the lines refer to by their index.
struct Bindings {
  /// An operand of the run's plan, which is cast to `via` and then to `to`.
  struct Constant {
    bool operator==(const Constant&) const = default;

    size_t operand;
    DType via;
    DType to;
  };

  /// The operands of the run's plan that are loaded, and then those that are stored.
  std::vector<size_t> tensors;
  std::vector<Constant> constants;
  /// For each of the bytecode's settings, a step that has them.
  std::vector<size_t> steps;
};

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

  /// `plan` only tells which input tensors go by value, and the dtypes of the outputs. So it need
  /// not have the uniforms.
  Dataflow(const Computation& computation, const Plan& plan);

  /// Some may lead to no Store or Search.
  std::vector<Node> nodes;
  Bindings bindings;
  /// Whether the interpreter can run it, so far as the nodes show.
  bool fits = true;
};

}  // namespace stridewise::cuda
