#pragma once

#include "stridewise/graph/graph.h"

namespace stridewise::graph {

/// Shape inference: the shape of each of a graph's values, for tensors of any sizes and strides
/// that have the graph's dtypes, ranks and devices. It throws the refusals that depend on shapes.
/// It allocates nothing for up to kUsualNodes, and refers to its arguments.
class Shapes {
 public:
  /// `tensors` has the inputs, and then the outs.
  Shapes(const Graph& graph, Specs tensors);
  Shapes(const Shapes&) = delete;
  Shapes& operator=(const Shapes&) = delete;

  /// A spec with the shape of a node's results. Its dtype and device mean nothing. Unless the graph
  /// `is_elementwise`, it has the strides that the results have in an eager call.
  const TensorSpec& of_node(size_t node) const { return *layouts_[node]; }
  /// Likewise for a value. A uniform has none.
  const TensorSpec* of_value(size_t value) const {
    const Value& found = graph_.values[value];
    if (found.source == Value::Source::Uniform) return nullptr;
    return found.source == Value::Source::Input ? inputs[found.index]
                                                : layouts_[found.index] + found.layout;
  }
  /// For a View node: how many elements past its source's first it begins, and whether it is one
  /// of a row-major copy of its source.
  int64_t offset_of(size_t node) const { return views_[node].offset; }
  bool needs_copy(size_t node) const { return views_[node].needs_copy; }
  /// False if a `squeeze` gives another rank than the graph was built for. Nothing else may be
  /// asked then.
  bool has_graph_ranks() const { return has_graph_ranks_; }
  /// The spec that an output has as a new tensor.
  TensorSpec new_result(size_t output) const;

  const Specs tensors;
  const Specs inputs;
  const Specs outs;

 private:
  struct ViewPlace {
    int64_t offset = 0;
    bool needs_copy = false;
  };

  void infer_any_nodes();
  const TensorSpec* layout_of_map(const Node& node, bool may_share);
  const TensorSpec* layouts_of_axis_op(const Node& node);
  PerOperand<const TensorSpec*> tensors_of(const Node& node) const;
  const TensorSpec* layout_of_lookup(const Node& node);
  const TensorSpec* layout_of_view(size_t index);
  const TensorSpec* shared_layout(const Node& node, const TensorSpec* like) const;
  const TensorSpec& infer_layout(const Node& node, const TensorSpec* like);
  const TensorSpec& layout_of_write(const Node& node, const Shape& shape, bool may_share);

  const Graph& graph_;
  /// Most nodes have the shape of one of their inputs, and just point to its spec.
  detail::SmallVector<const TensorSpec*, kUsualNodes> layouts_;
  detail::SmallVector<ViewPlace, kUsualNodes> views_;
  bool has_graph_ranks_ = true;
  AxisInference::Results axis_results_;
  detail::SmallVector<TensorSpec, kUsualNodes> inferred_;
};

}  // namespace stridewise::graph
