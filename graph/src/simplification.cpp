#include "simplification.h"

namespace stridewise::graph {

void use_constant_exponent(Step& step, const Slot& exponent, DType compute) {
  if (exponent.value != kNoIndex || exponent.scalar != kNoIndex || !kFloats.contains(compute))
    return;
  step.settings.values[0] = operand_in(exponent.argument).scalar().to<double>();
  if (step.settings[0] != 2) return;
  step.op = &op_of(OpId::square);
  step.inputs.erase(1);
}

bool lies_in_input(const Graph& graph, size_t value) {
  const Value& own = graph.values[value];
  if (own.source != Value::Source::Node) return own.source == Value::Source::Input;
  const Node& node = graph.nodes[own.index];
  return node.kind == Node::Kind::View && lies_in_input(graph, node.step.inputs[0].value);
}

bool can_precede_cast(detail::ViewKind kind, int64_t added_dims) {
  using enum detail::ViewKind;
  // `view` may refuse the source's strides, `expand` would repeat the cast, and merging dimensions
  // may need a copy.
  if (kind == Reshape) return added_dims > 0;
  return kind != View && kind != Expand && kind != Flatten && kind != Contiguous;
}

}  // namespace stridewise::graph
