#include "stridewise/graph/placement.h"

#include <tuple>

namespace stridewise::graph {
namespace {

/// Storing a value and loading it again costs about so many additions per element.
constexpr int64_t kStoringCost = 3;

/// Rows that are too long to keep in the cache are computed from the inputs again after each
/// reduction. So that this stays linear, a barrier has at most so many reductions in sequence.
constexpr uint8_t kMostDepth = 4;

/// Whether two shapes differ at most in leading sizes of 1.
bool are_alike(const Shape& a, const Shape& b) {
  const auto first = [](const Shape& shape) {
    return std::find_if(shape.begin(), shape.end(), [](int64_t size) { return size != 1; });
  };
  return std::equal(first(a), a.end(), first(b), b.end());
}

/// The shapes that the values in a reduction's barrier may have.
struct RowShapes {
  RowShapes(const Node& reduction, const Shapes& shapes)
      : element(shapes.of_value(reduction.step.inputs[0].value)->shape()), row(element) {
    for (size_t dim = 0; dim < element.size(); ++dim)
      reduction.axes->dims[dim] ? void(row[dim] = 1) : dropped.push_back(element[dim]);
  }

  /// For a value with one element for each row.
  Level level_of(const Shape& shape) const {
    if (are_alike(shape, row)) return Level::Row;
    return shape == dropped ? Level::Dropped : Level::Whole;
  }

  const Shape& element;
  Shape row;
  Shape dropped;
};

/// The node that gives a value, or kNoIndex.
size_t node_of(const Graph& graph, size_t value) {
  return graph.values[value].source == Value::Source::Node ? graph.values[value].index : kNoIndex;
}

bool has_equal_inputs(const Node& node, const Shapes& shapes) {
  const Shape& first = shapes.of_value(node.step.inputs[0].value)->shape();
  return std::all_of(node.step.inputs.begin(), node.step.inputs.end(),
                     [&](const Use& use) { return shapes.of_value(use.value)->shape() == first; });
}

}  // namespace

Placement::Placement(const Graph& graph, const Shapes& shapes) : nodes(graph.nodes.size()) {
  if (!graph.is_elementwise) place_nodes(graph, shapes);
  choose_stored_values(graph, shapes);
  place_outputs(graph, shapes);
  if (graph.outputs.size() > 1) order_outputs(graph, shapes);
  if (graph.checks.size() > 1 && graph.nodes.size() > 1) group_checks(graph, shapes);
}

void Placement::place_nodes(const Graph& graph, const Shapes& shapes) {
  const auto position_of_value = [&](size_t value) {
    return node_of(graph, value) != kNoIndex ? nodes[node_of(graph, value)].position : 0;
  };
  auto check = graph.checks.begin();
  for (size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    uint32_t position = 0;
    for (const Use& use : node.step.inputs)
      position = std::max(position, position_of_value(use.value));
    // A checked value must be complete before the node that uses it begins.
    for (; check != graph.checks.end() && check->node == index; ++check)
      position = std::max(position, gap_from(position_of_value(check->check.use.value)));
    uint8_t depth = 0;
    for (const Use& use : node.step.inputs) {
      if (is_barrier(position) && position_of_value(use.value) == position)
        depth = std::max(depth, nodes[node_of(graph, use.value)].depth);
    }
    if (node.axes) {
      nodes[index] =
          place_barrier(graph, shapes, index, depth < kMostDepth ? position : gap_from(position));
      nodes[index].depth = nodes[index].position == position ? depth + 1 : 1;
      nodes[index].has_equal_parts = node.is_join() && has_equal_inputs(node, shapes);
      continue;
    }
    const Level level = is_barrier(position) && node.kind != Node::Kind::Lookup
                            ? level_in_barrier(graph, shapes, index, position)
                            : Level::Whole;
    nodes[index] = level != Level::Whole
                       ? OfNode{.position = position, .level = level, .depth = depth}
                       : OfNode{gap_from(position), level,
                                node.kind == Node::Kind::View && shapes.needs_copy(index)};
  }
}

/// Joins the first barrier from `earliest` on that has the same rows, or else adds one.
Placement::OfNode Placement::place_barrier(const Graph& graph, const Shapes& shapes, size_t index,
                                           uint32_t earliest) {
  const Node& node = graph.nodes[index];
  const size_t input = node.step.inputs[0].value;
  const auto has_same_rows = [&](uint32_t position) {
    const Node& first = graph.nodes[barriers[position / 2]];
    // A value that has dropped the barrier's dimensions does not lie along its rows, whatever its
    // shape is.
    return node.is_reduction() && first.is_reduction() && first.device == node.device &&
           first.axes->dims == node.axes->dims &&
           shapes.of_value(first.step.inputs[0].value)->shape() ==
               shapes.of_value(input)->shape() &&
           (position != earliest || nodes[node_of(graph, input)].level != Level::Dropped);
  };
  uint32_t position = barrier_from(earliest);
  while (position / 2 < barriers.size() && !has_same_rows(position)) position += 2;
  if (position / 2 == barriers.size()) barriers.push_back(index);
  return {position, node.is_reduction()
                        ? RowShapes(node, shapes).level_of(shapes.of_node(index).shape())
                        : Level::Whole};
}

/// The level of a Map or a View node with an input in that barrier, or Whole if it cannot join it.
Level Placement::level_in_barrier(const Graph& graph, const Shapes& shapes, size_t index,
                                  uint32_t position) const {
  const Node& node = graph.nodes[index];
  const Node& first = graph.nodes[barriers[position / 2]];
  if (!first.is_reduction() || first.device != node.device) return Level::Whole;
  const auto reads = [&](Level level) {
    return std::any_of(node.step.inputs.begin(), node.step.inputs.end(), [&](const Use& use) {
      const size_t source = node_of(graph, use.value);
      return source != kNoIndex && nodes[source].position == position &&
             nodes[source].level == level;
    });
  };
  const RowShapes rows(first, shapes);
  const Shape& shape = shapes.of_node(index).shape();
  const Level if_element = are_alike(shape, rows.element) ? Level::Element : Level::Whole;
  if (node.kind == Node::Kind::View) {
    if (!node.view->keeps_order()) return Level::Whole;
    return reads(Level::Element) ? if_element : rows.level_of(shape);
  }
  if (reads(Level::Dropped)) {
    const bool fits = shape == rows.dropped && !reads(Level::Row) && !reads(Level::Element);
    return fits ? Level::Dropped : Level::Whole;
  }
  return !reads(Level::Element) && are_alike(shape, rows.row) ? Level::Row : if_element;
}

void Placement::choose_stored_values(const Graph& graph, const Shapes& shapes) {
  // For a node with all that it is computed from: the cost per element, and the longest chain.
  struct Effort {
    int64_t cost;
    size_t steps;
  };
  detail::SmallVector<Effort, kUsualNodes> efforts(nodes.size());
  int64_t workspace = 0;
  // Storing pays if the value is read far more often than it has elements, and the workspace has
  // room for it.
  const auto reserve_if_storing_pays = [&](size_t node, int64_t reads) {
    const int64_t numel = shapes.of_node(node).numel();
    const int64_t cost = efforts[node].cost;
    if (numel >= reads || numel > kMaxWorkspace ||
        reads - numel < (kStoringCost * numel + cost - 1) / cost)
      return false;
    int64_t bytes = workspace;
    for (const DType result : graph.nodes[node].step.results)
      bytes += detail::whole_lines(numel * itemsize(result));
    if (bytes <= kMaxWorkspace) workspace = bytes;
    return bytes <= kMaxWorkspace;
  };
  for (size_t index = 0; index < nodes.size(); ++index) {
    const Node& reader = graph.nodes[index];
    const Step& step = reader.step;
    const int64_t reads =
        (reader.axes ? *shapes.of_value(step.inputs[0].value) : shapes.of_node(index)).numel();
    Effort effort = {step.op->forms[step.form].cost, 1};
    for (const Use& use : step.inputs) {
      const size_t node = node_of(graph, use.value);
      if (node == kNoIndex || graph.nodes[node].kind != Node::Kind::Map ||
          nodes[node].level > Level::Element)
        continue;
      // A GPU has arithmetic to spare, and pays for each launch.
      if (nodes[node].level == Level::Whole && !nodes[node].is_hoisted)
        nodes[node].is_hoisted = efforts[node].steps >= kMaxFusedCalls ||
                                 (reader.device.is_cpu() && reserve_if_storing_pays(node, reads));
      // A later stage that broadcasts a cheap value would compute each element many times.
      if (nodes[node].is_cheap && reader.device.is_cpu() && reserve_if_storing_pays(node, reads))
        nodes[node].is_cheap = false;
      if (nodes[node].is_hoisted) continue;
      effort = {effort.cost + efforts[node].cost, std::max(effort.steps, efforts[node].steps + 1)};
    }
    efforts[index] = {std::min<int64_t>(effort.cost, 1 << 20), effort.steps};
    nodes[index].is_cheap = nodes[index].level == Level::Element &&
                            reader.kind == Node::Kind::Map && effort.cost <= kStoringCost;
  }
}

/// The value that this one only reshapes, or else itself.
size_t Placement::before_reshapes(const Graph& graph, size_t value) const {
  const size_t node = node_of(graph, value);
  const bool reshapes = node != kNoIndex && graph.nodes[node].kind == Node::Kind::View &&
                        nodes[node].level == Level::Whole && graph.nodes[node].view->keeps_order();
  return reshapes ? before_reshapes(graph, graph.nodes[node].step.inputs[0].value) : value;
}

/// The earliest value that can be written to an output in place of its own. The parts of a join
/// can be cast on their way there.
size_t Placement::source_of(const Graph& graph, const Graph::Output& output) const {
  const size_t source = before_reshapes(graph, output.value);
  const size_t cast = node_of(graph, source);
  if (cast == kNoIndex || !graph.nodes[cast].is_cast() ||
      graph.values[source].dtype != output.spec.dtype())
    return source;
  const size_t uncast = before_reshapes(graph, graph.nodes[cast].step.inputs[0].value);
  return node_of(graph, uncast) != kNoIndex && graph.nodes[node_of(graph, uncast)].is_join()
             ? uncast
             : source;
}

void Placement::place_outputs(const Graph& graph, const Shapes& shapes) {
  for (size_t i = 0; i < graph.outputs.size(); ++i) outputs[i].value = graph.outputs[i].value;
  if (graph.is_elementwise) return;
  uint32_t checked_by = 0;
  for (const Check& check : graph.checks) checked_by = std::max(checked_by, position_of(check));
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (graph.nodes[node].checks_values()) checked_by = std::max(checked_by, nodes[node].position);
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    OfOutput& output = outputs[i];
    const size_t source = source_of(graph, graph.outputs[i]);
    size_t node = node_of(graph, source);
    if (source != output.value && node != kNoIndex &&
        detail::reshaped(shapes.outs[i] != nullptr ? *shapes.outs[i] : shapes.new_result(i),
                         shapes.of_value(source)->shape()))
      output.value = source;

    node = node_of(graph, output.value);
    const auto can_write = [&](uint32_t position) {
      const Node& first = graph.nodes[barriers[position / 2]];
      if (position < checked_by || first.device != graph.outputs[i].spec.device()) return false;
      return position == nodes[node].position ||
             (first.is_reduction() && graph.nodes[node].kind == Node::Kind::Map &&
              nodes[node].level == Level::Whole &&
              shapes.of_value(first.step.inputs[0].value)->shape() == shapes.of_node(node).shape());
    };
    for (uint32_t position = barrier_from(nodes[node].position); position / 2 < barriers.size();
         position += 2) {
      if (can_write(position)) output.position = position;
    }
  }
}

/// Larger outputs go first. A stage reads only inputs that broadcast to its shape, so an input that
/// an output replaces in place is then never read afterwards.
void Placement::order_outputs(const Graph& graph, const Shapes& shapes) {
  // Sorted by more elements, more dimensions, a GPU before the CPU, and the first output that is
  // alike.
  std::array<std::tuple<int64_t, int64_t, bool, size_t>, kMaxFusedOutputs> ranks;
  const std::span used(ranks.data(), graph.outputs.size());
  for (size_t i = 0; i < used.size(); ++i) {
    const TensorSpec& spec = *shapes.of_value(outputs[i].value);
    const Device device = graph.outputs[i].spec.device();
    size_t first = 0;
    while (graph.outputs[first].spec.device() != device ||
           shapes.of_value(outputs[first].value)->shape() != spec.shape())
      ++first;
    ranks[i] = {-spec.numel(), -spec.dim(), device.is_cpu(), first};
  }
  for (size_t i = 0; i < used.size(); ++i)
    outputs[i].order =
        std::count_if(used.begin(), used.end(), [&](const auto& rank) { return rank < ranks[i]; });
}

/// A stage per check would compute a chain of divisions again for each divisor. A shared stage may
/// divide by a value that is not checked yet, which only the built-in kernels are known to survive.
void Placement::group_checks(const Graph& graph, const Shapes& shapes) {
  // On a GPU, a shared stage costs launches of its own for each step.
  constexpr size_t kFewOnGpu = 4;
  const auto is_built_in = [](const Node& node) { return node.step.kernels.empty(); };
  if (!std::all_of(graph.nodes.begin(), graph.nodes.end(), is_built_in)) return;
  const size_t count = std::min(graph.checks.size(), check_distances.size());
  const auto can_share = [&](const Check& a, const Check& b) {
    const size_t own = a.check.use.value;
    const size_t other = b.check.use.value;
    return shapes.of_value(own) != nullptr && shapes.of_value(other) != nullptr &&
           position_of(a) == position_of(b) &&
           graph.values[own].device == graph.values[other].device &&
           (graph.values[own].device.is_cpu() || count > kFewOnGpu) &&
           shapes.of_value(own)->shape() == shapes.of_value(other)->shape() &&
           shapes.of_node(a.node).shape() == shapes.of_node(b.node).shape();
  };
  for (size_t i = 0; i < count; ++i) {
    size_t last = count - 1;
    while (last > i && !can_share(graph.checks[i], graph.checks[last])) --last;
    check_distances[i] = last - i;
  }
}

}  // namespace stridewise::graph
