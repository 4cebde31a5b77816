// The way of every op call: its row, the iterator's two halves, then the back end.
#include "execute.h"

#include "stridewise/cpu/run.h"
#include "stridewise/detail/fail.h"
#include "stridewise/functions.h"
#include "stridewise/op_request.h"

namespace stridewise::detail {
namespace {

const Op& op_of(OpId id) { return all_ops()[static_cast<size_t>(id)]; }

}  // namespace

void check_values(std::string_view name, std::span<const std::string_view> input_names,
                  const TypeRule& rule, Rules rules, const Plan& plan, const Context& context) {
  for (size_t i = 0; i < plan.input_count; ++i) {
    const DType dtype = plan.operands[i].value_dtype;
    if (rule.role(i) == Role::Divisor && kIntegral.contains(dtype) &&
        cpu::contains(plan, i, cpu::Sought::Zero, context)) {
      fail(ErrorCode::DivisionByZero, name, "{} holds a 0 as {}, but an integer divisor must not",
           input_name(input_names, i), dtype);
    }
    const bool unsigned_only = (rule.role(i) == Role::Exponent && rules != Rules::Torch) ||
                               (rule.role(i) == Role::ShiftCount && rules == Rules::ArrayApi);
    if (unsigned_only && kSigned.contains(dtype) &&
        cpu::contains(plan, i, cpu::Sought::Negative, context)) {
      fail(ErrorCode::InvalidArgument, name,
           "{} holds a negative {}, but under the {} rules it must not", input_name(input_names, i),
           dtype, stridewise::name(rules));
    }
  }
}

void run_op(OpId id, std::span<const Argument> arguments, const TypeOptions& types,
            const Context& context, std::span<std::optional<Tensor>> results) {
  const Op& op = op_of(id);
  PerOperand<const TensorSpec*> outs;
  for (const std::optional<Tensor>& out : results) outs.push_back(out ? &out->spec() : nullptr);
  if (!op.is_elementwise())
    return run_outlined(Outline(op, arguments, outs, types), context, results);
  const OpRequest lowered(op, arguments, outs, types);
  const Request request = lowered.request();
  const Inference inference = infer(request);

  PerOperand<const Tensor*> outputs;
  for (std::optional<Tensor>& result : results) {
    if (!result) result.emplace(inference.new_output(outputs.size()), context.allocator);
    outputs.push_back(&*result);
  }
  const Plan plan = make_plan(request, inference, outputs);
  check_values(op.name, request.input_names, request.rule, types.rules, plan, context);
  cpu::run(plan, op, lowered.form(), lowered.settings(), context);
}

bool test_scalar(OpId id, const Scalar& value) {
  Complex<double> element = {};
  value.store(value.dtype(), &element);
  bool result = false;
  Options options = {.out = from_blob(&result, {}, DType::Bool)};
  call(id, options, from_blob(&element, {}, value.dtype()));
  return result;
}

void refuse_out_in_place(OpId id) {
  fail(ErrorCode::InvalidArgument, std::string(op_of(id).name) + "_",
       "out is given, but the in-place form writes to its first argument");
}

}  // namespace stridewise::detail
