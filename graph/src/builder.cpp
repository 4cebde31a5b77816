// Builds graphs. Each call in a fused function gets the dtypes that it would get alone.
#include "composites.h"
#include "grouping.h"
#include "library_inference.h"
#include "lookups.h"
#include "simplification.h"
#include "stridewise/detail/fail.h"
#include "stridewise/detail/float_mode.h"
#include "stridewise/graph/graph.h"

namespace stridewise::graph {
namespace {

bool crosses_devices(const Request& request, const Inference& inference) {
  if (!request.transfers || request.inputs[0].is_scalar()) return false;
  const TensorSpec& input = request.inputs[0].spec();
  return input.device() != inference.device && (input.dim() > 0 || !input.device().is_cpu());
}

/// What a node that only gives elements has as its step.
Step copy_step() { return {&op_of(OpId::copy)}; }

class Builder final : public Composer {
 public:
  Builder(std::string_view name, Dispatch dispatch, bool is_reproducible = false)
      : graph_{.name = std::string(name),
               .is_reproducible = is_reproducible,
               .scalars = ScalarProgram(dispatch)} {}

  Graph for_op(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
               Specs outs) {
    const Signature& signature = op.signature.with_results(outs.size());
    std::vector<Slot> slots;
    for (const Argument& argument : arguments)
      slots.push_back(
          add_argument(argument, signature.parameter_at(slots.size(), arguments.size())));
    if (op.trace != nullptr) {
      graph_.is_fused = true;
      detail::check_options(op.name, types);
      const std::vector<Slot> values = add_trace(*op.trace, std::move(slots), types);
      for (size_t i = 0; i < outs.size(); ++i) {
        add_fused_output(values[op.trace->outputs[i]], outs[i],
                         i < op.trace->result_count ? op.signature.results[i] : "out", types);
      }
      return std::move(graph_);
    }
    // A reproducible reduction may become a stage with rows, which a single node cannot be.
    graph_.is_eager = !is_composed(op, signature, slots) &&
                      !(graph_.is_reproducible && signature.method == Method::Reduce);
    const std::vector<Slot> results = add_call(op, slots, types, outs);
    for (size_t i = 0; i < outs.size(); ++i) {
      graph_.is_eager ? add_output(results[i], outs[i], detail::output_name(outs.size(), i))
                      : add_fused_output(results[i], outs[i], signature.results[i], types);
    }
    return std::move(graph_);
  }

  Graph for_kernel(const TensorIterator& iterator, TileKernel kernel) {
    const Plan& plan = iterator.plan();
    kernel.dtypes = keep(std::vector(kernel.dtypes.begin(), kernel.dtypes.end()));
    Node node = {.step = {.kernels = {&keep(kernel), 1}, .uniform = graph_.scalars.add_uniform()},
                 .types = {.rules = iterator.rules()},
                 .device = plan.device};
    for (size_t i = 0; i < plan.input_count; ++i) {
      node.step.inputs.push_back({0, *dtype_for_parameter(plan.operands[i], kernel.dtypes[i])});
      connect(node, i, add_argument(iterator.input(i), {}), iterator.rule().role(i), true);
    }
    std::vector<TensorSpec> specs;
    for (const PlanOperand& output : plan.outputs()) {
      node.step.results.push_back(output.value_dtype);
      specs.emplace_back(output.value_dtype, iterator.shape(), plan.device);
    }
    const std::vector<Slot> results = add_node(std::move(node), specs);
    for (size_t i = 0; i < results.size(); ++i) {
      add_output(results[i], &iterator.output(i).spec(), detail::output_name(results.size(), i));
      graph_.outputs.back().is_new = plan.outputs()[i].is_new;
    }
    return std::move(graph_);
  }

 private:
  /// Returns a copy that lives as long as the graph.
  template <class T>
  const std::remove_cvref_t<T>& keep(T&& object) {
    const auto kept = std::make_shared<const std::remove_cvref_t<T>>(std::forward<T>(object));
    graph_.storage.push_front(kept);
    return *kept;
  }

  Slot add_value(Value::Source source, size_t index, const TensorSpec& spec) {
    graph_.values.push_back({source, index, spec.dtype(), spec.device()});
    return {Operand(spec), graph_.values.size() - 1};
  }

  Slot add_input(const TensorSpec& spec) {
    graph_.inputs.push_back(&keep(spec));
    return add_value(Value::Source::Input, graph_.inputs.size() - 1, *graph_.inputs.back());
  }

  Slot add_argument(const Argument& argument, const Parameter& parameter) {
    const size_t index = graph_.arguments.size();
    Slot slot = {argument};
    if (const auto* word = std::get_if<std::string_view>(&argument)) {
      slot.argument = std::string_view(keep(std::string(*word)));
    } else if (const auto* list = std::get_if<std::span<const int64_t>>(&argument)) {
      slot.argument = std::span<const int64_t>(keep(std::vector(list->begin(), list->end())));
    } else if (const auto* operand = std::get_if<Operand>(&argument);
               operand != nullptr && !operand->is_scalar()) {
      graph_.input_arguments.push_back(index);
      slot = add_input(operand->spec());
    } else if (operand != nullptr && !is_compiled_in(parameter, operand->scalar())) {
      slot.scalar = graph_.scalars.add_parameter(index, operand->scalar());
    }
    graph_.arguments.push_back(slot.argument);
    return slot;
  }

  /// Returns the node's results.
  std::vector<Slot> add_node(Node node, std::span<const TensorSpec> specs) {
    node.first_result = graph_.values.size();
    node.size_rules = std::exchange(size_rules_, {});
    graph_.has_views = graph_.has_views || node.kind == Node::Kind::View;
    graph_.is_elementwise = graph_.is_elementwise &&
                            (node.kind == Node::Kind::Map || node.kind == Node::Kind::Transfer);
    std::vector<Slot> results;
    for (const TensorSpec& spec : specs) {
      results.push_back(add_value(Value::Source::Node, graph_.nodes.size(), keep(spec)));
      if (node.axes) graph_.values.back().layout = results.size() - 1;
    }
    graph_.nodes.push_back(std::move(node));
    return results;
  }

  /// Gives the next node one of its inputs, and the value check that this needs. A scalar that
  /// passes needs none, since its guard notices if it changes. The caller's kernel has no guards,
  /// so it asks to `always_check`.
  void connect(Node& node, size_t input, const Slot& slot, Role role, bool always_check = false) {
    Use& use = node.step.inputs[input];
    std::optional<ValueCheck::Sought> sought =
        ValueCheck::needed(role, use.dtype, node.types.rules);
    use.value = slot.value;
    if (slot.value == kNoIndex) {
      const Scalar& scalar = std::get<Operand>(slot.argument).scalar();
      use.value = graph_.values.size();
      graph_.values.push_back({Value::Source::Uniform,
                               graph_.scalars.add_uniform(slot.scalar, scalar, use.dtype, role),
                               use.dtype, kCpu});
      if (sought && !always_check && !ScalarProgram::is_sought(*sought, scalar, use.dtype)) return;
    }
    if (!sought) return;
    const std::string_view op = node.step.op != nullptr ? node.step.op->name : graph_.name;
    graph_.checks.push_back({{*sought, use, std::string(op),
                              detail::input_name(node.input_names, input), node.types.rules},
                             graph_.nodes.size()});
  }

  static ScalarCall call_of(const Op& op, std::span<const Slot> slots, const TypeOptions& types) {
    ScalarCall call = {&op, types, {}, {}};
    for (const Slot& slot : slots) {
      call.arguments.push_back(slot.argument);
      call.scalars.push_back(slot.scalar);
    }
    return call;
  }

  /// Makes a predicate that has only one answer a fill, which does not read its input.
  void fill_if_constant(Node& node) {
    const Form& form = node.step.op->forms[node.step.form];
    Use& input = node.step.inputs[0];
    if (!form.constant_for.contains(input.dtype)) return;
    if (graph_.values[input.value].source != Value::Source::Uniform) node.like = input.value;
    node.step.op = &op_of(OpId::copy);
    input.dtype = DType::Bool;
    connect(node, 0, {Operand(form.constant_answer())}, Role::Value);
  }

  /// `outs` has a spec or null for each result. They can decide dtypes, and are checked.
  std::vector<Slot> add_call(const Op& op, std::span<const Slot> slots, const TypeOptions& types,
                             Specs outs) override {
    if (op.is_elementwise()) return add_map(op, slots, types, outs);
    const Signature& signature = op.signature.with_results(outs.size());
    if (signature.method == Method::View) return {add_view_before_steps(op, slots)};
    if (!is_composed(op, signature, slots))
      return add_axis_op(op, slots, types, outs, {"", false}, std::nullopt);
    return is_indexing(op.id) || is_joining(op.id) || is_ranking(op.id)
               ? compose_lookup(*this, op, slots, types)
               : compose(*this, op, signature, slots, types);
  }

  /// A composite op is a Library node instead where its data decides what it does.
  bool is_composed(const Op& op, const Signature& signature, std::span<const Slot> slots) const {
    if (signature.method != Method::Composite) return false;
    if (op.id == OpId::repeat_interleave) return slots[1].is_given() && slots[1].value == kNoIndex;
    if (!finds_sizes(op, call_of(op, slots, {}).arguments)) return true;
    if (op.id != OpId::index || !graph_.is_fused) return false;
    detail::fail(
        ErrorCode::InvalidArgument, op.name,
        "in a fused function it takes no mask; pass the columns of nonzero, or call masked_select");
  }

  Slot add_lookup(const Indexing& indexing, std::span<const Slot> slots) override {
    const TensorSpec& source = slots[0].spec();
    Node node = {.kind = Node::Kind::Lookup,
                 .step = copy_step(),
                 .device = source.device(),
                 .indexing = &keep(indexing)};
    PerOperand<const TensorSpec*> specs;
    for (const Slot& slot : slots) {
      node.step.inputs.push_back({slot.value, slot.spec().dtype()});
      specs.push_back(&slot.spec());
    }
    node.step.results.push_back(source.dtype());
    const TensorSpec spec = indexing.picked_spec(source, Specs(specs).subspan(1));
    return add_copy(add_node(std::move(node), {&spec, 1})[0], {});
  }

  Slot add_positions(const Positions& positions, const Slot& beside) override {
    const bool is_mask = std::holds_alternative<DiagonalMask>(positions);
    const TensorSpec spec(is_mask ? DType::Bool : DType::Int64, shape_of(positions, &beside.spec()),
                          beside.spec().device());
    Node node = {.kind = Node::Kind::Positions,
                 .step = copy_step(),
                 .device = spec.device(),
                 .like = is_mask ? beside.value : kNoIndex,
                 .positions = positions};
    node.step.results.push_back(spec.dtype());
    return add_node(std::move(node), {&spec, 1})[0];
  }

  Slot add_toeplitz(const Slot& diagonals, const Slot& like) override {
    const std::span sizes(like.spec().shape().end() - 2, 2);
    const Slot matrix =
        add_view(detail::view_op(detail::ViewKind::Toeplitz), std::array{diagonals, Slot{sizes}});
    graph_.nodes[graph_.values[matrix.value].index].like = like.value;
    return matrix;
  }

  Slot add_view(const Op& op, std::span<const Slot> slots) {
    const detail::View& view = keep(detail::view_in(op, call_of(op, slots, {}).arguments));
    return add_view_node(view, slots[0].value, detail::view_of(slots[0].spec(), view).spec);
  }

  /// The view must last as long as the graph.
  Slot add_view_node(const detail::View& view, size_t source, const TensorSpec& spec) {
    Node node = {.kind = Node::Kind::View,
                 .step = {&detail::view_op(view.kind)},
                 .device = spec.device(),
                 .view = &view,
                 .rank = spec.dim()};
    node.step.inputs.push_back({source, spec.dtype()});
    node.step.results.push_back(spec.dtype());
    return add_node(std::move(node), {&spec, 1})[0];
  }

  /// A view of a computed value ends a stage. So where that value takes only a few cheap steps,
  /// they are repeated on that view of their inputs. `plain` is then never read, and only gives the
  /// layout.
  Slot add_view_before_steps(const Op& op, std::span<const Slot> slots) {
    const Slot plain = add_view(op, slots);
    if (!should_view_inputs(graph_, graph_.nodes.back(),
                            plain.spec().dim() - slots[0].spec().dim()))
      return plain;
    std::map<size_t, size_t> viewed;
    return {plain.argument, repeat_on_view(slots[0].value, slots[0], plain, viewed)};
  }

  /// Returns `value`, broadcast to the shape of `whole` and viewed as `plain` views that. `value`
  /// is `whole` or leads to it. `viewed` caches the results.
  size_t repeat_on_view(size_t value, const Slot& whole, const Slot& plain,
                        std::map<size_t, size_t>& viewed) {
    const auto [source, index, dtype, device, layout] = graph_.values[value];
    if (source == Value::Source::Uniform) return value;
    if (viewed.contains(value)) return viewed[value];
    const TensorSpec spec(dtype, plain.spec().shape(), device);
    if (lies_in_input(graph_, value)) {
      const size_t broadcast = add_view_node(keep(detail::View{detail::ViewKind::Expand}), value,
                                             {dtype, whole.spec().shape(), device})
                                   .value;
      graph_.nodes.back().like = whole.value;
      const detail::View& view = *graph_.nodes[graph_.values[plain.value].index].view;
      return viewed[value] = add_view_node(view, broadcast, spec).value;
    }
    const Node& original = graph_.nodes[index];
    Node node = {.step = original.step,
                 .types = original.types,
                 .device = device,
                 .like = plain.value,
                 .replaces_view = true,
                 .input_names = original.input_names};
    for (Use& use : node.step.inputs) use.value = repeat_on_view(use.value, whole, plain, viewed);
    return viewed[value] = add_node(std::move(node), {&spec, 1})[0].value;
  }

  Slot add_reduction(const Op& op, std::span<const Slot> slots, const AxisInference::Within& within,
                     std::optional<DType> result) override {
    return add_axis_op(op, slots, {}, std::array<const TensorSpec*, 1>(), within, result)[0];
  }

  Slot add_broadcast(const Slot& slot, const Slot& other, DType dtype) override {
    Shape shape = slot.spec().shape();
    if (!detail::broadcast_with(shape, other.spec().shape()))
      detail::refuse_shapes(graph_.name, "one input", slot.spec(), "the other", other.spec());
    Slot copy = add_copy(slot, {.dtype = dtype, .casting = Casting::Unsafe});
    graph_.nodes.back().broadcast_with = other.value;
    copy.argument = Operand(keep(TensorSpec(dtype, shape, slot.spec().device())));
    return copy;
  }

  Slot add_scalar_step(const Op& op, std::span<const Slot> slots) override {
    return scalar_slot(graph_.scalars.add_step(call_of(op, slots, {})));
  }

  Slot add_split(const Slot& slot, Groups groups) override { return grouping_.split(slot, groups); }
  Slot add_merge(const Slot& slot, Groups groups) override { return grouping_.merge(slot, groups); }

  void add_size_rule(const SizeRule& rule) override { size_rules_.push_back(rule); }

  Slot scalar_slot(size_t scalar) const {
    return {Operand(graph_.scalars.values().scalars[scalar]), kNoIndex, scalar};
  }

  std::vector<Slot> add_map(const Op& op, std::span<const Slot> slots, const TypeOptions& types,
                            Specs outs) {
    const ScalarCall call = call_of(op, slots, types);
    const OpRequest lowered(op, call.arguments, outs, types);
    const Request request = lowered.request();
    const Inference inference = infer(request);
    Node node = {crosses_devices(request, inference) ? Node::Kind::Transfer : Node::Kind::Map,
                 lowered.step(inference), types, inference.device};
    if (request.like != nullptr && request.transfers) {
      node.like_out = 0;
    } else if (request.like != nullptr) {
      node.like = slots[0].value;
    }
    for (size_t i = 0; i < request.inputs.size(); ++i) {
      node.input_names.push_back(request.input_names[i]);
      connect(node, i, slots[lowered.parameter_of(i)], request.rule.role(i));
    }
    graph_.scalars.add_guards(call, lowered, inference);
    graph_.scalars.add_settings(call, node.step,
                                widen_half(to_real(inference.compute)) == DType::Float32);
    if (graph_.is_reproducible && (op.id == OpId::signbit || op.id == OpId::copysign))
      node.step.form = 1;
    if (op.id == OpId::pow) use_constant_exponent(node.step, slots[1], inference.compute);
    fill_if_constant(node);
    // With an `out` for each result, inference gives no strides, and none are needed.
    std::vector<TensorSpec> specs;
    specs.reserve(outs.size());
    for (size_t i = 0; i < outs.size(); ++i) {
      specs.push_back(outs[i] == nullptr
                          ? inference.new_output(i)
                          : TensorSpec(inference.results[i], inference.shape, inference.device));
    }
    return add_node(std::move(node), specs);
  }

  std::vector<Slot> add_axis_op(const Op& op, std::span<const Slot> slots, const TypeOptions& types,
                                Specs outs, const AxisInference::Within& within,
                                std::optional<DType> result) {
    const ScalarCall& call = keep(call_of(op, slots, types));
    auto owned = std::make_unique<const AxisInference>(op, call.arguments, outs, types, within);
    const AxisInference* axes = owned.get();
    AxisInference::Results specs = axes->results;
    if (result) specs[0] = TensorSpec(*result, specs[0].shape(), specs[0].device());
    Node node = {axes->signature.method <= Method::Scan ? Node::Kind::Reduce : Node::Kind::Library,
                 {&op},
                 types,
                 specs[0].device()};
    for (const Slot& slot : slots) {
      if (slot.value != kNoIndex) node.step.inputs.push_back({slot.value, axes->value_dtype});
    }
    node.axes = std::move(owned);
    if (axes->signature.method >= Method::Library) connect_library(node, slots);
    // A stage with rows casts each reduced value just once, to the dtype of its kernel.
    if (!graph_.is_eager && axes->signature.method == Method::Reduce &&
        slots[0].spec().dtype() != axes->value_dtype) {
      node.step.inputs[0].value =
          add_copy(slots[0], {.dtype = axes->value_dtype, .casting = Casting::Unsafe}).value;
    }
    node.step.settings.values[0] = axes->arguments.number("correction");
    for (const TensorSpec& spec : specs) node.step.results.push_back(spec.dtype());
    if (node.kind == Node::Kind::Reduce) graph_.scalars.add_settings(call, node.step, false);
    return add_node(std::move(node), specs);
  }

  /// Gives a Library node its numbers, after its tensors. The parts of a join are cast, since their
  /// own stages write them.
  void connect_library(Node& node, std::span<const Slot> slots) {
    const AxisInference& axes = *node.axes;
    for (size_t i = 0; i < slots.size(); ++i) {
      const auto* operand = std::get_if<Operand>(&slots[i].argument);
      if (operand == nullptr) continue;
      if (!operand->is_scalar()) {
        if (node.is_join() && !graph_.is_eager && operand->spec().dtype() != axes.value_dtype)
          node.step.inputs[i].value =
              add_copy(slots[i], {.dtype = axes.value_dtype, .casting = Casting::Unsafe}).value;
      } else if (!axes.signature.parameter_at(i, slots.size()).is_static()) {
        node.step.inputs.push_back({0, operand->scalar().dtype()});
        connect(node, node.step.inputs.size() - 1, slots[i], Role::Value);
      }
    }
  }

  /// Returns all of the trace's values. It gets the first ones, which are the inputs.
  std::vector<Slot> add_trace(const Trace& trace, std::vector<Slot> values,
                              const TypeOptions& types) {
    for (const Trace::Call& call : trace.calls) {
      if (call.op == nullptr) {
        values.push_back(add_input(trace.captures[call.capture].spec()));
        continue;
      }
      const std::vector<Slot> slots = slots_of(call, values);
      if (!call.outs.empty()) {
        add_write(trace, call, slots, inherit(types, call.types), values);
        continue;
      }
      const size_t count = call.result_count;
      if (!call.op->is_elementwise() ||
          !is_step_on_scalars(call_of(*call.op, slots, {}).arguments, call.types)) {
        for (const Slot& result : add_step(*call.op, slots, inherit(types, call.types), count))
          values.push_back(result);
        continue;
      }
      const size_t first = graph_.scalars.add_step(call_of(*call.op, slots, call.types));
      for (size_t i = 0; i < count; ++i) values.push_back(scalar_slot(first + i));
    }
    return values;
  }

  /// Adds a call of a trace that has no `out`.
  std::vector<Slot> add_step(const Op& op, std::span<const Slot> slots, const TypeOptions& types,
                             size_t result_count) {
    const size_t checks = graph_.checks.size();
    std::vector<Slot> results =
        add_call(op, slots, types, std::vector<const TensorSpec*>(result_count));
    if (op.is_elementwise() && result_count == 1 && graph_.checks.size() == checks &&
        graph_.nodes.back().kind == Node::Kind::Map) {
      results[0] = grouping_.after_step(op, slots, types, results[0]);
    }
    return results;
  }

  /// Adds a call with an `out`, and appends its results to the trace's values.
  void add_write(const Trace& trace, const Trace::Call& call, std::span<const Slot> slots,
                 const TypeOptions& types, std::vector<Slot>& values) {
    std::vector<const TensorSpec*> specs;
    std::vector<size_t> targets;
    for (const size_t out : call.outs) {
      if (out != Trace::kNoOut && values[out].value == kNoIndex)
        refuse_write_to_scalar(call.op->name);
      specs.push_back(out != Trace::kNoOut ? &values[out].spec() : nullptr);
      targets.push_back(out != Trace::kNoOut ? values[out].value : kNoIndex);
    }
    std::vector<Slot> results = add_call(*call.op, slots, types, specs);
    const bool is_composite = call.op->signature.method == Method::Composite;
    if (!is_composite) aim_last_node(call.op->name, targets);
    for (size_t i = 0; i < results.size(); ++i) {
      if (specs[i] != nullptr && (is_composite || specs[i]->dtype() != results[i].spec().dtype())) {
        if (is_composite)
          check_out(call.op->name, call.signature().results[i], *specs[i], results[i], types);
        results[i] = add_copy(results[i], {.dtype = specs[i]->dtype(), .casting = Casting::Unsafe});
        if (is_composite) aim_last_node(call.op->name, {targets[i]});
      }
      if (trace.write_of(call.outs[i]) != nullptr) values[call.outs[i]] = results[i];
      values.push_back(results[i]);
    }
  }

  void aim_last_node(std::string_view op, std::vector<size_t> targets) {
    Node& node = graph_.nodes.back();
    if (node.kind == Node::Kind::Transfer)
      detail::fail(ErrorCode::Device, op, "a fused function cannot change devices");
    if (!node.axes) std::erase(targets, kNoIndex);
    if (std::exchange(node.like_out, kNoIndex) != kNoIndex) node.like = targets[0];
    node.outs = std::move(targets);
  }

  static void check_out(std::string_view op, std::string_view name, const TensorSpec& out,
                        const Slot& slot, const TypeOptions& types) {
    const TensorSpec& result = slot.spec();
    std::optional device = out.device();
    if (result.dim() > 0 || !result.device().is_cpu())
      detail::join_device(op, device, result.device());
    detail::check_out_dtype(op, name, out.dtype(), result.dtype(), types);
    detail::check_out_layout(op, name, out, result.shape());
  }

  Slot add_copy(const Slot& slot, const TypeOptions& types, const TensorSpec* out = nullptr) {
    return add_map(op_of(OpId::copy), {&slot, 1}, types, {&out, 1})[0];
  }

  std::vector<Slot> slots_of(const Trace::Call& call, std::span<const Slot> values) {
    std::vector<Slot> slots;
    const auto to_slot = [&]<class T>(const T& held) -> Slot {
      if constexpr (std::same_as<T, Trace::Node>) {
        return values[held.value];
      } else if constexpr (std::same_as<T, std::string>) {
        return {std::string_view(keep(held))};
      } else if constexpr (std::same_as<T, Dims>) {
        return {std::span<const int64_t>(keep(held))};
      } else {
        return {held};
      }
    };
    for (const Trace::Slot& held : call.arguments) {
      const Parameter& parameter =
          call.signature().parameter_at(slots.size(), call.arguments.size());
      const Slot& slot = slots.emplace_back(std::visit(to_slot, held));
      if (const auto* operand = std::get_if<Operand>(&slot.argument))
        check_kind(*call.op, parameter, *operand);
    }
    return slots;
  }

  void add_fused_output(Slot slot, const TensorSpec* out, std::string_view name,
                        const TypeOptions& types) {
    if (slot.value == kNoIndex && out != nullptr) {
      slot = add_copy(slot, fill_options(*out, types), out);
      graph_.nodes.back().like_out = graph_.outputs.size();
    } else if (slot.value == kNoIndex || graph_.values[slot.value].source != Value::Source::Node) {
      slot = add_copy(slot, inherit(types, {}));
    }
    if (out != nullptr) check_out(graph_.name, name, *out, slot, types);
    add_output(slot, out, std::string(name));
  }

  void add_output(const Slot& slot, const TensorSpec* out, std::string name) {
    graph_.outputs.push_back({slot.value, out != nullptr ? *out : slot.spec(), std::move(name)});
  }

  Graph graph_;
  Grouping grouping_{*this};
  /// Those for the next node.
  std::vector<SizeRule> size_rules_;
};

}  // namespace

void check_kind(const Op& op, const Parameter& parameter, const Operand& operand) {
  if (!operand.is_scalar() && parameter.kind > Parameter::Kind::TensorOrScalar)
    detail::fail(ErrorCode::Signature, op.name, "{} is a tensor, but must be a scalar",
                 parameter.name);
  if (parameter.kind == Parameter::Kind::Float && kComplexes.contains(operand.scalar().dtype()))
    detail::fail(ErrorCode::Signature, op.name, "{} is {}, but must be float", parameter.name,
                 operand.scalar());
  if (operand.is_scalar() && parameter.kind == Parameter::Kind::Tensor && !op.is_elementwise())
    detail::fail(ErrorCode::Signature, op.name, "{} is a scalar, but must be a tensor",
                 parameter.name);
}

void check_size(const SizeRule& rule, const TensorSpec& spec, int64_t size) {
  const int64_t own = spec.shape()[rule.dim];
  if (rule.is_divisor ? own >= 0 && own % size == 0 : own == size || (rule.broadcasts && own == 1))
    return;
  detail::fail(ErrorCode::Shape, rule.op, "{} has shape {}, but dimension {} must be {}{}",
               rule.name, spec.shape(), rule.dim,
               rule.is_divisor ? "a multiple of " : (rule.broadcasts && size != 1 ? "1 or " : ""),
               size_bound(size));
}

Shape shape_of(const Positions& positions, const TensorSpec* matrix) {
  if (const auto* range = std::get_if<Range>(&positions)) return {range->size};
  const Shape sizes = matrix->shape().bounds();
  const auto [shorter, longer] = std::minmax(sizes.end()[-2], sizes.end()[-1]);
  // The main diagonal is in the middle. An empty matrix needs no other.
  return {shorter == 0 ? 1 : 2 * longer - 1};
}

void refuse_write_to_scalar(std::string_view op) {
  detail::fail(ErrorCode::Signature, op, "out is a scalar, but must be a tensor");
}

Graph build(const Op& op, std::span<const Argument> arguments, const TypeOptions& types, Specs outs,
            Dispatch dispatch, bool is_reproducible) {
  // The graph outlasts the caller's mode, and holds constants that it has converted.
  const detail::FloatModeScope default_mode;
  return Builder(op.name, dispatch, is_reproducible).for_op(op, arguments, types, outs);
}

Graph build(const TensorIterator& iterator, const TileKernel& kernel) {
  const detail::FloatModeScope default_mode;
  return Builder(iterator.name(), nullptr).for_kernel(iterator, kernel);
}

}  // namespace stridewise::graph
