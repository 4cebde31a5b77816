// The way of every op call: its row, the iterator's two halves, then the back end.
#include "execute.h"

#include "devices.h"
#include "fused_call.h"
#include "stridewise/detail/fail.h"
#include "stridewise/functions.h"

namespace stridewise::detail {
namespace {

/// A copy to another device first brings the elements there.
void copy_across(const Operand& input, const TypeOptions& types, const Context& context,
                 const Tensor& out) {
  check_outputs("copy", std::array{&out});
  const Tensor source(input.spec(), const_cast<void*>(input.data()), nullptr, true);
  const Tensor moved = bring(source, out.device(), types.dtype ? nullptr : &out, context);
  if (moved.data_ptr() == out.data_ptr()) return;
  copy(moved, {.dtype = types.dtype, .out = out, .casting = Casting::Unsafe, .context = context});
}

}  // namespace

void plan_and_run(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
                  const Context& context, Outputs results, const CallKey& key) {
  const OpRequest lowered(op, arguments, specs_of(results), types);
  const Request request = lowered.request();
  const Inference inference = infer(request);
  if (crosses_devices(request, inference))
    return copy_across(request.inputs[0], types, context, *results[0]);

  PerOperand<const Tensor*> outputs;
  for (std::optional<Tensor>& result : results) {
    if (!result) result = allocate(inference.new_output(outputs.size()), context);
    outputs.push_back(&*result);
  }
  const Plan plan = make_plan(request, inference, outputs);
  const bool is_guarded =
      run_guards(op.name, request.input_names, request.rule, types.rules, plan, context);
  const Step step = lowered.step(inference);
  const PerOperand<size_t> values = results_of(step);
  const Computation computation = {{&step, 1}, values};
  if (is_guarded || !remember_and_run(key, lowered, plan, computation, outputs, context))
    run_plan(plan, computation, context);
}

bool crosses_devices(const Request& request, const Inference& inference) {
  if (!request.transfers || request.inputs[0].is_scalar()) return false;
  const TensorSpec& input = request.inputs[0].spec();
  return input.device() != inference.device && (input.dim() > 0 || !input.device().is_cpu());
}

std::optional<Guard> guard_of(std::string_view op, std::span<const std::string_view> input_names,
                              const TypeRule& rule, Rules rules, size_t input, Use use) {
  const std::optional<Guard::Sought> sought = Guard::needed(rule.role(input), use.dtype, rules);
  if (!sought) return std::nullopt;
  return Guard{*sought, use, op, input_name(input_names, input), rules};
}

bool run_guards(std::string_view op, std::span<const std::string_view> input_names,
                const TypeRule& rule, Rules rules, const Plan& plan, const Context& context) {
  bool reads_tensor = false;
  for (size_t i = 0; i < plan.input_count; ++i) {
    const std::optional<Guard> guard =
        guard_of(op, input_names, rule, rules, i, {0, plan.operands[i].value_dtype});
    if (!guard) continue;
    Plan search = plan.only_input(i);
    search.operands[0].must_copy = false;
    run_plan(search, {{}, {}, &*guard}, context);
    reads_tensor = reads_tensor || !plan.operands[i].is_scalar;
  }
  return reads_tensor;
}

PerOperand<size_t> results_of(const Step& step) {
  PerOperand<size_t> values;
  for (size_t i = 0; i < step.results.size(); ++i) values.push_back(step.inputs.size() + i);
  return values;
}

void run_op(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
            const Context& context, Outputs results) {
  if (op.is_elementwise()) {
    run_elementwise(op, arguments, types, context, results, cpu::target_key());
  } else if (op.trace != nullptr) {
    run_fused(op, arguments, types, context, results);
  } else {
    run_outlined(Outline(op, arguments, specs_of(results), types), context, results);
  }
}

std::vector<TensorSpec> infer_op(const Op& op, std::span<const Argument> arguments,
                                 const TypeOptions& types,
                                 std::span<const TensorSpec* const> outs) {
  if (op.trace != nullptr) return infer_fused(op, arguments, types, outs);
  std::vector<TensorSpec> specs;
  const auto list = [&](auto new_result) {
    for (const TensorSpec* out : outs)
      specs.push_back(out != nullptr ? *out : new_result(specs.size()));
  };
  if (op.is_elementwise()) {
    const Inference inference = infer(OpRequest(op, arguments, outs, types).request());
    list([&](size_t index) { return inference.new_output(index); });
  } else {
    const Outline outline(op, arguments, outs, types);
    list([&](size_t index) { return outline.results[index]; });
  }
  return specs;
}

bool test_scalar(OpId id, const Scalar& value) {
  Complex<double> element = {};
  value.store(value.dtype(), &element);
  bool result = false;
  std::optional<Tensor> out = from_blob(&result, {}, DType::Bool);
  const Tensor input = from_blob(&element, {}, value.dtype());
  const Argument argument = input;
  run_op(op_of(id), {&argument, 1}, {}, {}, {&out, 1});
  return result;
}

}  // namespace stridewise::detail
