// Gives a trace's calls their dtypes and shapes, each by the inference that it has alone, and cuts
// them into passes: one per guard, then one per shape among the outputs.
#include <deque>

#include "fused_call.h"
#include "stridewise/detail/fail.h"
#include "stridewise/trace.h"

namespace stridewise::detail {
namespace {

constexpr size_t kNone = SIZE_MAX;

/// A value: one of the call's tensors, a result of a step, or a scalar.
struct Node {
  TensorSpec spec = {};
  size_t tensor = kNone;
  size_t step = kNone;
  std::optional<Scalar> scalar = std::nullopt;
  /// What a scalar that a step uses is to that step.
  DType dtype = DType::Bool;
  Role role = Role::Value;

  Operand operand() const { return scalar ? Operand(*scalar) : Operand(spec); }
};

class Planner {
 public:
  Planner(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
          std::span<const TensorSpec* const> outs)
      : op_(op), types_(types), outs_(outs) {
    check_options(op.name, types);
    const Trace& trace = *op.trace;
    for (const Argument& argument : arguments) {
      const auto& input = std::get<Operand>(argument);
      traced_.push_back(input.is_scalar() ? add({.scalar = input.scalar()})
                                          : add_tensor(input.spec()));
    }
    for (const Trace::Call& call : trace.calls) {
      if (call.op != nullptr) add_call(call);
      if (call.op == nullptr) traced_.push_back(add_tensor(trace.captures[call.capture].spec()));
    }
    input_count_ = specs_.size();
    for (const size_t value : trace.outputs) add_output(value);
  }

  std::vector<TensorSpec> results() const {
    return {specs_.begin() + static_cast<ptrdiff_t>(input_count_), specs_.end()};
  }

  Passes passes() const {
    Passes passes;
    for (const Guard& guard : guards_) add_pass(passes, {}, &guard);
    size_t shapes = 0;
    std::vector<bool> done(outputs_.size());
    for (size_t first = 0; first < outputs_.size(); ++first) {
      if (done[first]) continue;
      std::vector<size_t> group;
      for (size_t i = first; i < outputs_.size(); ++i) {
        if (result(i).shape() != result(first).shape() ||
            result(i).device() != result(first).device())
          continue;
        group.push_back(i);
        done[i] = true;
      }
      add_pass(passes, group, nullptr);
      ++shapes;
    }
    // A later pass would read what an earlier one has written in place.
    passes.set_tensors(specs_, input_count_, shapes == 1);
    return passes;
  }

 private:
  const TensorSpec& result(size_t index) const { return specs_[input_count_ + index]; }

  size_t add(const Node& node) {
    nodes_.push_back(node);
    return nodes_.size() - 1;
  }

  size_t add_tensor(const TensorSpec& spec) {
    specs_.push_back(spec);
    return add({.spec = spec, .tensor = specs_.size() - 1});
  }

  PerOperand<Argument> arguments_of(const Trace::Call& call) const {
    PerOperand<Argument> arguments;
    for (const Trace::Slot& slot : call.arguments) {
      const Parameter& parameter = call.op->signature.parameters[arguments.size()];
      Argument& argument = arguments.emplace_back();
      if (const auto* scalar = std::get_if<Scalar>(&slot)) argument = Operand(*scalar);
      if (const auto* dtype = std::get_if<DType>(&slot)) argument = *dtype;
      if (const auto* text = std::get_if<std::string>(&slot)) argument = std::string_view(*text);
      if (const auto* traced = std::get_if<Trace::Node>(&slot)) {
        const Node& node = nodes_[traced_[traced->value]];
        if (!node.scalar && parameter.kind > Parameter::Kind::TensorOrScalar) {
          fail(ErrorCode::Signature, call.op->name, "{} is a tensor, but must be a scalar",
               parameter.name);
        }
        argument = node.operand();
      }
    }
    return arguments;
  }

  /// Scalars stay scalars, in the precision that the language gives them.
  bool fold_scalars(const Trace::Call& call, std::span<const Argument> arguments) {
    const auto is_typed = [](const Argument& argument) {
      const auto* operand = std::get_if<Operand>(&argument);
      return operand != nullptr ? !operand->is_scalar() : std::holds_alternative<DType>(argument);
    };
    if (call.types.dtype || std::any_of(arguments.begin(), arguments.end(), is_typed)) return false;
    std::vector<std::optional<Tensor>> results(call.op->signature.results.size());
    run_op(*call.op, arguments, {.rules = Rules::NumPy}, {}, results);
    for (const std::optional<Tensor>& value : results)
      traced_.push_back(add({.scalar = value->item()}));
    return true;
  }

  void add_call(const Trace::Call& call) {
    const PerOperand<Argument> arguments = arguments_of(call);
    if (!fold_scalars(call, arguments)) add_step(call, arguments);
  }

  void add_step(const Trace::Call& call, std::span<const Argument> arguments) {
    TypeOptions types = call.types;
    if (types_.strategy != Strategy::Promote) types.strategy = types_.strategy;
    if (types_.rules != Rules::Torch) types.rules = types_.rules;
    const std::vector<const TensorSpec*> no_outs(call.op->signature.results.size());
    const OpRequest lowered(*call.op, arguments, no_outs, types);
    const Request request = lowered.request();
    const Inference inference = infer(request);
    Step step = lowered.step(inference);
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      Use& use = step.inputs[i];
      use.value =
          request.inputs[i].is_scalar()
              ? add({.scalar = request.inputs[i].scalar(),
                     .dtype = use.dtype,
                     .role = request.rule.role(i)})
              : traced_[std::get<Trace::Node>(call.arguments[lowered.parameter_of(i)]).value];
      const std::optional<Guard> guard =
          guard_of(call.op->name, request.input_names, request.rule, types.rules, i, use);
      if (guard && inference.new_output(0).numel() != 0) guards_.push_back(*guard);
    }
    for (size_t i = 0; i < step.results.size(); ++i)
      traced_.push_back(add({.spec = inference.new_output(i), .step = steps_.size()}));
    steps_.push_back(std::move(step));
  }

  void add_output(size_t value) {
    if (nodes_[traced_[value]].step == kNone) {
      const Trace::Call copy = {&op_of(OpId::copy), {Trace::Node{value}}};
      add_step(copy, arguments_of(copy));
      value = traced_.size() - 1;
    }
    const TensorSpec& natural = nodes_[traced_[value]].spec;
    const TensorSpec* out = outs_[outputs_.size()];
    if (out != nullptr) {
      const std::string_view name = op_.signature.results[outputs_.size()];
      std::optional device = out->device();
      if (natural.dim() > 0 || !natural.device().is_cpu())
        join_device(op_.name, device, natural.device());
      check_out_dtype(op_.name, name, out->dtype(), natural.dtype(), types_);
      check_out_layout(op_.name, name, *out, natural.shape());
    }
    specs_.push_back(out != nullptr ? *out : natural);
    outputs_.push_back(traced_[value]);
  }

  /// Which nodes some others are made from, themselves included. A step is needed whole.
  std::vector<bool> ancestors(std::span<const size_t> roots) const {
    std::vector<bool> needed(nodes_.size());
    for (const size_t root : roots) needed[root] = true;
    for (size_t node = nodes_.size(); node-- > 0;) {
      const size_t step = nodes_[node].step;
      if (!needed[node] || step == kNone) continue;
      for (const Use& use : steps_[step].inputs) needed[use.value] = true;
      for (size_t other = 0; other < nodes_.size(); ++other)
        needed[other] = needed[other] || nodes_[other].step == step;
    }
    return needed;
  }

  /// Computes some of the outputs, or else what a guard searches.
  void add_pass(Passes& passes, std::span<const size_t> group, const Guard* guard) const {
    std::vector<size_t> roots;
    for (const size_t output : group) roots.push_back(outputs_[output]);
    if (guard != nullptr) roots.push_back(guard->use.value);
    const std::vector<bool> needed = ancestors(roots);
    const Node& root = nodes_[roots[0]];

    Inference inference;
    inference.shape = root.scalar ? Shape() : root.spec.shape();
    inference.device = guard != nullptr ? root.spec.device() : result(group[0]).device();
    inference.flat = false;
    std::vector<size_t> numbers(nodes_.size());
    std::vector<Operand> inputs;
    std::vector<Role> roles;
    std::vector<size_t> tensors;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const Node& node = nodes_[i];
      if (!needed[i] || node.step != kNone) continue;
      numbers[i] = inputs.size();
      inputs.push_back(node.operand());
      roles.push_back(node.role);
      tensors.push_back(node.scalar ? Passes::kScalar : node.tensor);
      inference.inputs.push_back(node.scalar ? node.dtype : node.spec.dtype());
    }
    std::vector<Step> steps;
    for (size_t i = 0, next = inputs.size(); i < nodes_.size(); ++i) {
      if (!needed[i] || nodes_[i].step == kNone) continue;
      numbers[i] = next++;
      if (nodes_[i - 1].step == nodes_[i].step) continue;
      for (Use& use : steps.emplace_back(steps_[nodes_[i].step]).inputs)
        use.value = numbers[use.value];
    }
    std::vector<OutputRequest> outputs;
    std::vector<const TensorSpec*> specs;
    for (const size_t output : group) {
      outputs.push_back({outs_[output]});
      specs.push_back(&result(output));
      tensors.push_back(input_count_ + output);
      inference.results.push_back(nodes_[outputs_[output]].spec.dtype());
    }
    for (size_t& value : roots) value = numbers[value];
    std::optional<Guard> renumbered;
    if (guard != nullptr) renumbered.emplace(*guard).use.value = roots[0];
    const TypeRule any_rule;
    passes.add(
        plan_loops({.name = op_.name, .rule = any_rule, .inputs = inputs, .outputs = outputs},
                   inference, specs, roles),
        {steps, std::span(roots).first(group.size()), renumbered ? &*renumbered : nullptr},
        tensors);
  }

  const Op& op_;
  const TypeOptions types_;
  std::span<const TensorSpec* const> outs_;

  /// Operands refer to these, so they must not move.
  std::deque<Node> nodes_;
  /// The node of each of the trace's values.
  std::vector<size_t> traced_;
  std::vector<Step> steps_;
  std::vector<Guard> guards_;
  std::vector<size_t> outputs_;
  /// The input tensors, then the results.
  std::vector<TensorSpec> specs_;
  size_t input_count_ = 0;
};

}  // namespace

std::vector<TensorSpec> infer_fused(const Op& op, std::span<const Argument> arguments,
                                    const TypeOptions& types,
                                    std::span<const TensorSpec* const> outs) {
  return Planner(op, arguments, types, outs).results();
}

Passes plan_fused(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
                  std::span<const TensorSpec* const> outs) {
  return Planner(op, arguments, types, outs).passes();
}

}  // namespace stridewise::detail
