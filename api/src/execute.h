#pragma once

#include <vector>

#include "stridewise/op_request.h"
#include "stridewise/outline.h"
#include "stridewise/plan.h"

namespace stridewise::detail {

using Outputs = std::span<std::optional<Tensor>>;

inline PerOperand<const TensorSpec*> specs_of(Outputs results) {
  PerOperand<const TensorSpec*> outs;
  for (const std::optional<Tensor>& out : results) outs.push_back(out ? &out->spec() : nullptr);
  return outs;
}

/// Runs any op, allocating the results that are not given.
void run_op(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
            const Context& context, Outputs results);

/// The same for one that is not elementwise.
void run_outlined(const Outline& outline, const Context& context, Outputs results);

/// What `run_op` would give, with `outs` as the results that are given.
std::vector<TensorSpec> infer_op(const Op& op, std::span<const Argument> arguments,
                                 const TypeOptions& types, std::span<const TensorSpec* const> outs);

/// Whether a copy is one between devices, which no plan can express.
bool crosses_devices(const Request& request, const Inference& inference);

/// The search that an input of a call needs before anything is written, if it needs one.
std::optional<Guard> guard_of(std::string_view op, std::span<const std::string_view> input_names,
                              const TypeRule& rule, Rules rules, size_t input, Use use);

/// Runs those of a plan's inputs. Returns whether any looked at a tensor.
bool run_guards(std::string_view op, std::span<const std::string_view> input_names,
                const TypeRule& rule, Rules rules, const Plan& plan, const Context& context);

/// The values that are the results of a single step.
PerOperand<size_t> results_of(const Step& step);

}  // namespace stridewise::detail
