#include "stridewise/graph/shapes.h"

namespace stridewise::graph {
namespace {

constexpr TypeRule kAnyRule;

/// Whether a spec has the very strides of a new row-major tensor, even where a size is 1.
bool is_row_major(const TensorSpec* spec) {
  int64_t stride = 1;
  for (size_t dim = spec->shape().size(); dim-- > 0; stride *= spec->shape()[dim]) {
    if (spec->strides()[dim] != stride || spec->shape()[dim] <= 0) return false;
  }
  return true;
}

bool broadcasts_to(const Shape& shape, const Shape& target) {
  if (shape.size() > target.size()) return false;
  const int64_t* size = target.end() - shape.size();
  return std::all_of(shape.begin(), shape.end(),
                     [&](int64_t own) { return own == *size++ || own == 1; });
}

/// The strides that repeat a spec over a shape that it broadcasts to. Unlike `expand`, it takes
/// unknown sizes.
Strides broadcast_strides(const TensorSpec& spec, const Shape& shape) {
  Strides strides = Strides::filled(shape.size(), 0);
  const size_t added = shape.size() - spec.shape().size();
  for (size_t dim = added; dim < shape.size(); ++dim) {
    if (spec.shape()[dim - added] != 1) strides[dim] = spec.strides()[dim - added];
  }
  return strides;
}

}  // namespace

Shapes::Shapes(const Graph& graph, Specs tensors)
    : tensors(tensors),
      inputs(tensors.first(graph.inputs.size())),
      outs(tensors.subspan(inputs.size())),
      graph_(graph),
      layouts_(graph.nodes.size()) {
  if (graph.is_eager && !graph.is_elementwise) {
    graph.nodes[0].axes->infer_shapes(inputs, outs, axis_results_);
    layouts_[0] = axis_results_.data();
    return;
  }
  // The layouts point into this, so it must not grow later.
  inferred_.reserve(graph.nodes.size());
  if (graph.is_elementwise) {
    // Only new results need strides, and those of row-major inputs are row-major.
    const bool may_share = std::find(outs.begin(), outs.end(), nullptr) == outs.end() ||
                           std::all_of(inputs.begin(), inputs.end(), is_row_major);
    const TensorSpec** layout = layouts_.data();
    for (const Node& node : graph.nodes) *layout++ = layout_of_map(node, may_share);
  } else {
    infer_any_nodes();
  }
  for (size_t i = 0; i < outs.size() && has_graph_ranks_; ++i) {
    const Shape& shape = of_value(graph.outputs[i].value)->shape();
    if (outs[i] != nullptr && (!outs[i]->is_contiguous() || outs[i]->shape() != shape))
      detail::check_out_layout(graph.name, graph.outputs[i].name, *outs[i], shape);
  }
}

void Shapes::infer_any_nodes() {
  size_t layouts = 0;
  for (const Node& node : graph_.nodes) layouts += node.axes ? node.step.results.size() : 1;
  inferred_.reserve(layouts);
  const auto is_plain = [&](size_t value) {
    return value == kNoIndex || of_value(value) == nullptr || is_row_major(of_value(value));
  };
  for (size_t index = 0; index < graph_.nodes.size() && has_graph_ranks_; ++index) {
    const Node& node = graph_.nodes[index];
    for (const SizeRule& rule : node.size_rules) {
      check_size(rule, *of_value(rule.value),
                 rule.channels_of != kNoIndex ? of_value(rule.channels_of)->shape()[1] : rule.size);
    }
    views_.emplace_back();
    if (node.kind != Node::Kind::Map) {
      layouts_[index] = node.axes                       ? layouts_of_axis_op(node)
                        : node.kind == Node::Kind::View ? layout_of_view(index)
                                                        : layout_of_lookup(node);
      continue;
    }
    if (node.replaces_view && of_value(node.like)->is_dense()) {
      layouts_[index] = of_value(node.like);
      continue;
    }
    const bool may_share = node.like_out == kNoIndex && node.broadcast_with == kNoIndex &&
                           is_plain(node.like) &&
                           std::all_of(node.outs.begin(), node.outs.end(), is_plain) &&
                           std::all_of(node.step.inputs.begin(), node.step.inputs.end(),
                                       [&](const Use& use) { return is_plain(use.value); });
    layouts_[index] = layout_of_map(node, may_share);
  }
}

inline const TensorSpec* Shapes::layout_of_map(const Node& node, bool may_share) {
  const TensorSpec* like = node.like != kNoIndex ? of_value(node.like) : nullptr;
  if (node.like_out != kNoIndex) like = outs[node.like_out];
  const TensorSpec* shared = may_share ? shared_layout(node, like) : nullptr;
  const TensorSpec* layout = shared != nullptr ? shared : &infer_layout(node, like);
  return node.outs.empty() ? layout : &layout_of_write(node, layout->shape(), may_share);
}

const TensorSpec* Shapes::layouts_of_axis_op(const Node& node) {
  std::array<const TensorSpec*, 4> targets = {};
  for (size_t i = 0; i < node.outs.size(); ++i)
    targets[i] = node.outs[i] != kNoIndex ? of_value(node.outs[i]) : nullptr;
  AxisInference::Results results;
  node.axes->infer_shapes(tensors_of(node), std::span(targets).first(node.step.results.size()),
                          results);
  for (const TensorSpec& result : results) inferred_.push_back(result);
  return inferred_.end() - results.size();
}

PerOperand<const TensorSpec*> Shapes::tensors_of(const Node& node) const {
  PerOperand<const TensorSpec*> specs;
  for (const Use& use : node.step.inputs) {
    if (of_value(use.value) != nullptr) specs.push_back(of_value(use.value));
  }
  return specs;
}

/// It takes a Positions node too.
const TensorSpec* Shapes::layout_of_lookup(const Node& node) {
  if (node.kind == Node::Kind::Lookup) {
    const auto specs = tensors_of(node);
    const TensorSpec picked = node.indexing->picked_spec(*specs[0], Specs(specs).subspan(1));
    return &inferred_.emplace_back(node.step.results[0], picked.shape(), picked.strides(),
                                   node.device);
  }
  const Shape shape =
      shape_of(node.positions, node.like != kNoIndex ? of_value(node.like) : nullptr);
  return &inferred_.emplace_back(node.step.results[0], shape, node.device);
}

const TensorSpec* Shapes::layout_of_view(size_t index) {
  const Node& node = graph_.nodes[index];
  const TensorSpec& source = *of_value(node.step.inputs[0].value);
  detail::View view = *node.view;
  if (node.like != kNoIndex) {
    const Shape& like = of_value(node.like)->shape();
    if (view.kind == detail::ViewKind::Expand)
      return &inferred_.emplace_back(node.step.results[0], like, broadcast_strides(source, like),
                                     node.device);
    view.numbers = Dims(like.end() - 2, like.end());
  }
  const detail::Viewed viewed =
      detail::view_of({node.step.results[0], source.shape(), source.strides(), node.device}, view);
  views_[index] = {viewed.offset / itemsize(viewed.spec.dtype()), viewed.needs_copy};
  has_graph_ranks_ = viewed.spec.dim() == node.rank;
  return &inferred_.emplace_back(viewed.spec);
}

TensorSpec Shapes::new_result(size_t output) const {
  if (!axis_results_.empty()) return axis_results_[output];
  const Value& value = graph_.values[graph_.outputs[output].value];
  const TensorSpec& layout = *of_value(graph_.outputs[output].value);
  if (graph_.has_views && !layout.is_dense()) {
    const Operand view(layout);
    const TensorSpec copy = detail::infer_layout(
        {.name = graph_.name, .rule = kAnyRule, .inputs = {&view, 1}, .outputs = {}});
    return {value.dtype, copy.shape(), copy.strides(), value.device};
  }
  if (layout.dtype() == value.dtype && layout.device() == value.device) return layout;
  return {value.dtype, layout.shape(), layout.strides(), value.device};
}

/// The input that all of a node's inputs broadcast to, if there is one.
const TensorSpec* Shapes::shared_layout(const Node& node, const TensorSpec* like) const {
  const TensorSpec* widest = like;
  for (const Use& use : node.step.inputs) {
    const TensorSpec* spec = of_value(use.value);
    if (spec == nullptr || spec == widest ||
        (widest != nullptr && broadcasts_to(spec->shape(), widest->shape())))
      continue;
    if (like != nullptr || (widest != nullptr && !broadcasts_to(widest->shape(), spec->shape())))
      return nullptr;
    widest = spec;
  }
  return widest;
}

const TensorSpec& Shapes::layout_of_write(const Node& node, const Shape& shape, bool may_share) {
  for (const size_t out : node.outs) {
    if (of_value(out)->shape() != shape)
      detail::check_out_layout(node.step.op->name, "out", *of_value(out), shape);
  }
  const TensorSpec* out = of_value(node.outs[0]);
  if (may_share) return *out;
  inferred_.erase(inferred_.size() - 1);
  return infer_layout(node, out);
}

const TensorSpec& Shapes::infer_layout(const Node& node, const TensorSpec* like) {
  PerOperand<Operand> operands;
  for (const Use& use : node.step.inputs) {
    const TensorSpec* spec = of_value(use.value);
    operands.push_back(spec != nullptr ? Operand(*spec) : Operand(0));
  }
  if (node.broadcast_with != kNoIndex) {
    Shape both = operands[0].spec().shape();
    const TensorSpec& other = *of_value(node.broadcast_with);
    if (!detail::broadcast_with(both, other.shape()))
      detail::refuse_shapes(graph_.name, "one input", operands[0].spec(), "the other", other);
    operands.emplace_back(other);
  }
  const Op* op = node.step.op;
  return inferred_.emplace_back(
      detail::infer_layout({.name = op != nullptr ? op->name : graph_.name,
                            .input_names = node.input_names,
                            .rule = op != nullptr ? op->forms[node.step.form].rule : kAnyRule,
                            .inputs = operands,
                            .outputs = {},
                            .like = like}));
}

}  // namespace stridewise::graph
