#include "simplification.h"

namespace stridewise::graph {
namespace {

bool has_value_check(const Graph& graph, size_t node) {
  const auto first = std::partition_point(graph.checks.begin(), graph.checks.end(),
                                          [=](const Check& check) { return check.node < node; });
  return first != graph.checks.end() && first->node == node;
}

/// Whether it is a slice that drops a few elements at the ends. A stencil takes several of those,
/// which would each compute nearly all of the value again.
bool only_trims(const detail::View& view) {
  constexpr int64_t kFew = 8;
  if (view.kind != detail::ViewKind::Slice || view.keeps_order()) return false;
  const int64_t start = view.numbers[1];
  const int64_t end = view.numbers[2];
  return start >= 0 && start <= kFew && ((end < 0 && end >= -kFew) || end == INT64_MAX) &&
         view.numbers[3] == 1;
}

/// The steps that compute a value from the graph's inputs. Views may overlap and each repeats these
/// steps, so they must be few and cheap.
struct Recomputation {
  static constexpr int kMostNodes = 8;
  static constexpr int kMostCost = 4;

  /// Returns false if the value needs too many steps, or any that is not plainly elementwise.
  bool try_add(size_t value) {
    const Value& own = graph.values[value];
    if (own.source == Value::Source::Uniform) return true;
    if (own.device != device) return false;
    if (lies_in_input(graph, value)) return true;
    const Node& node = graph.nodes[own.index];
    const Step& step = node.step;
    if (node.kind != Node::Kind::Map || !step.kernels.empty() || step.results.size() != 1 ||
        !node.outs.empty() || has_value_check(graph, own.index))
      return false;
    cost += step.is_identity() ? 0 : step.op->forms[step.form].cost;
    return ++nodes <= kMostNodes && cost <= kMostCost &&
           std::all_of(step.inputs.begin(), step.inputs.end(),
                       [&](const Use& use) { return try_add(use.value); });
  }

  const Graph& graph;
  Device device;
  int nodes = 0;
  int cost = 0;
};

}  // namespace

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

bool should_view_inputs(const Graph& graph, const Node& view, int64_t added_dims) {
  using enum detail::ViewKind;
  const size_t source = view.step.inputs[0].value;
  Recomputation steps = {graph, view.device};
  if (lies_in_input(graph, source) || !steps.try_add(source)) return false;
  // A reshape may have to copy each input, so it goes only before casts, which have a single one.
  // Merging dimensions makes that too likely. `view` may refuse the inputs' strides, and `expand`
  // would repeat the steps.
  const detail::ViewKind kind = view.view->kind;
  if (kind == Reshape || kind == Groups) return steps.cost == 0 && added_dims > 0;
  if (only_trims(*view.view)) return steps.cost == 0;
  return kind != View && kind != Expand && kind != Flatten && kind != Contiguous &&
         kind != Toeplitz;
}

}  // namespace stridewise::graph
