#include "stridewise/tensor_iterator.h"

#include "stridewise/detail/fail.h"

namespace stridewise {

using detail::fail;

TensorIteratorConfig& TensorIteratorConfig::add_input(const Tensor& tensor) {
  inputs_.emplace_back(tensor);
  return *this;
}

TensorIteratorConfig& TensorIteratorConfig::add_input(const Scalar& scalar) {
  inputs_.emplace_back(scalar);
  return *this;
}

TensorIteratorConfig& TensorIteratorConfig::add_output(const std::optional<Tensor>& out,
                                                       std::optional<DType> result) {
  if (result && !is_valid(*result)) {
    fail(ErrorCode::InvalidArgument, name_, "{} is not a dtype", index_of(*result));
  }
  outputs_.push_back({out, result});
  return *this;
}

TensorIterator::TensorIterator(const TensorIteratorConfig& config, Allocate allocate)
    : name_(config.name_),
      rule_(config.rule_),
      rules_(config.types_.rules),
      context_(config.context_),
      inputs_(config.inputs_) {
  PerOperand<Operand> inputs;
  for (const auto& input : inputs_) {
    if (rule_.is_factor(inputs.size()) && std::holds_alternative<Tensor>(input)) {
      fail(ErrorCode::InvalidArgument, name_, "input {} is a tensor, but a factor must be a scalar",
           inputs.size());
    }
    std::visit([&](const auto& value) { inputs.emplace_back(value); }, input);
  }
  PerOperand<OutputRequest> outputs;
  for (const auto& [out, result] : config.outputs_) {
    outputs.push_back({out ? &out->spec() : nullptr, result});
  }
  const Request request = {
      .name = name_, .rule = rule_, .inputs = inputs, .outputs = outputs, .types = config.types_};
  inference_ = infer(request);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<Tensor>& out = config.outputs_[i].out;
    outputs_.push_back(out ? *out : allocate(inference_.new_output(i), context_));
  }
  PerOperand<const Tensor*> targets;
  for (const Tensor& output : outputs_) targets.push_back(&output);
  plan_ = make_plan(request, inference_, targets);
}

const Tensor& TensorIterator::output(size_t index) const {
  if (index >= outputs_.size()) {
    fail(ErrorCode::Index, name_, "output {} was asked for, but there are {}", index,
         outputs_.size());
  }
  return outputs_[index];
}

}  // namespace stridewise
