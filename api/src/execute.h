#pragma once

#include <vector>

#include "call_cache.h"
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

/// Plans an elementwise call, runs it, and remembers it if it can.
void plan_and_run(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
                  const Context& context, Outputs results, const CallKey& key);

/// `run_op` for an elementwise op. `target` is `cpu::target_key()`, which is best taken before the
/// arguments are made: the compiler forgets what it knows of them at any call.
[[gnu::always_inline]] inline void run_elementwise(const Op& op,
                                                   std::span<const Argument> arguments,
                                                   const TypeOptions& types, const Context& context,
                                                   Outputs results, uint64_t target) {
  const CallKey key(reinterpret_cast<uintptr_t>(&op), target, arguments, types, results);
  if (!run_remembered(key, arguments, results, context))
    plan_and_run(op, arguments, types, context, results, key);
}

/// Runs a predicate on a plain number.
bool test_scalar(OpId id, const Scalar& value);

/// `run_op` for one that is not elementwise.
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
