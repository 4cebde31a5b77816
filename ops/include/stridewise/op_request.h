#pragma once

#include "stridewise/computation.h"

namespace stridewise {

/// An op with its arguments, as a Request for the iterator. It refers to the arguments' tensors.
class STRIDEWISE_API OpRequest {
 public:
  /// `arguments` has a value of the right kind for each of the op's own parameters. `outs` has a
  /// spec or null for each result.
  OpRequest(const Op& op, std::span<const Argument> arguments,
            std::span<const TensorSpec* const> outs, const TypeOptions& types);
  OpRequest(const OpRequest&) = delete;
  OpRequest& operator=(const OpRequest&) = delete;

  /// Which of the op's forms the arguments chose.
  size_t form() const { return lowering_.form; }
  const Settings& settings() const { return lowering_.settings; }

  Request request() const {
    return {op_.name, names_,          op_.forms[form()].rule, inputs_,
            outputs_, lowering_.types, lowering_.like,         lowering_.transfers};
  }

  /// The parameter that an input of the request comes from.
  size_t parameter_of(size_t input) const { return lowering_.inputs[input]; }
  /// The call as a step whose inputs are the values from 0 on.
  Step step(const Inference& inference) const;

 private:
  const Op& op_;
  Lowering lowering_;
  PerOperand<Operand> inputs_;
  PerOperand<std::string_view> names_;
  PerOperand<OutputRequest> outputs_;
};

}  // namespace stridewise
