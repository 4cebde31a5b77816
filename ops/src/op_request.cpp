#include "stridewise/op_request.h"

namespace stridewise {

OpRequest::OpRequest(const Op& op, std::span<const Argument> arguments,
                     std::span<const TensorSpec* const> outs, const TypeOptions& types)
    : op_(op), lowering_(op.name, arguments, outs.front(), types) {
  double* next_setting = lowering_.settings.values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto* operand = std::get_if<Operand>(&arguments[i]);
    if (op.signature.parameters[i].is_setting()) {
      *next_setting++ = operand != nullptr ? operand->scalar().to<double>() : 0;
    } else if (operand != nullptr) {
      lowering_.inputs.push_back(i);
    }
  }
  if (op.signature.lower != nullptr) op.signature.lower(lowering_);
  for (const size_t index : lowering_.inputs) {
    inputs_.push_back(*std::get_if<Operand>(&arguments[index]));
    names_.push_back(op.signature.parameters[index].name);
  }
  for (const TensorSpec* out : outs) outputs_.push_back({out, lowering_.result});
}

Step OpRequest::step(const Inference& inference) const {
  Step step = {&op_, form(), settings(), op_.kernels};
  for (const DType dtype : inference.inputs) step.inputs.push_back({step.inputs.size(), dtype});
  for (const DType dtype : inference.results) step.results.push_back(dtype);
  return step;
}

}  // namespace stridewise
