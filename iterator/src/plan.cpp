#include "stridewise/plan.h"

#include "steps.h"
#include "stridewise/detail/fail.h"
#include "stridewise/overlap.h"

namespace stridewise {
namespace {

using detail::broadcast_stride;

bool must_copy(const Operand& input, std::span<const Tensor* const> outputs) {
  for (const Tensor* out : outputs) {
    if ((input.data() != out->data_ptr() || !detail::has_same_steps(input.spec(), out->spec())) &&
        may_overlap(input.spec(), input.data(), out->spec(), out->data_ptr())) {
      return true;
    }
  }
  return false;
}

/// Starts with one flat loop, or with a loop per dimension that has several elements.
void add_loops(Plan& plan, const Inference& inference) {
  plan.numel = 1;
  for (const int64_t size : inference.shape) plan.numel *= size;
  if (inference.flat || plan.numel <= 1) {
    plan.sizes.push_back(plan.numel);
    return;
  }
  for (size_t dim = inference.shape.size(); dim-- > 0;) {
    if (inference.shape[dim] > 1) plan.sizes.push_back(inference.shape[dim]);
  }
}

PlanOperand& add_tensor(Plan& plan, const Inference& inference, const TensorSpec& spec,
                        DType value_dtype) {
  PlanOperand& operand = plan.operands.emplace_back();
  operand.is_on_cpu = spec.device().is_cpu();
  operand.dtype = spec.dtype();
  operand.value_dtype = value_dtype;
  const int64_t bytes = itemsize(spec.dtype());
  if (inference.flat || plan.numel <= 1) {
    operand.strides.push_back(spec.numel() == plan.numel ? bytes : 0);
    return operand;
  }
  for (size_t dim = inference.shape.size(); dim-- > 0;) {
    if (inference.shape[dim] > 1) {
      operand.strides.push_back(broadcast_stride(spec, inference.shape, dim) * bytes);
    }
  }
  return operand;
}

void add_scalar(Plan& plan, const Scalar& scalar, DType dtype, Role role) {
  PlanOperand& operand = plan.operands.emplace_back();
  operand.is_scalar = true;
  operand.dtype = operand.value_dtype = dtype;
  for (size_t loop = 0; loop < plan.sizes.size(); ++loop) operand.strides.push_back(0);
  // Unlike an integer, a float saturates.
  const bool saturates =
      (role == Role::LowerBound || role == Role::UpperBound) && !scalar.fits(dtype);
  (saturates ? Scalar(scalar.to<double>()) : scalar).store(dtype, operand.constant.data());
}

/// Makes the loops walk the leading operand forwards, from its smallest stride to its largest.
void reorder(Plan& plan) {
  const Dims& lead = plan.operands[plan.outputs().empty() ? 0 : plan.input_count].strides;
  for (size_t next = 0; next < plan.sizes.size(); ++next) {
    if (lead[next] < 0) {
      for (PlanOperand& operand : plan.operands) {
        operand.advance(operand.strides[next] * (plan.sizes[next] - 1));
        operand.strides[next] = -operand.strides[next];
      }
    }
    for (size_t loop = next; loop > 0 && lead[loop] < lead[loop - 1]; --loop) {
      std::swap(plan.sizes[loop], plan.sizes[loop - 1]);
      for (PlanOperand& operand : plan.operands)
        std::swap(operand.strides[loop], operand.strides[loop - 1]);
    }
  }
}

void erase_loop(Plan& plan, size_t loop) {
  plan.sizes.erase(loop);
  for (PlanOperand& operand : plan.operands) operand.strides.erase(loop);
}

/// Merges each loop into the one inside it where every operand just carries on.
void coalesce(Plan& plan) {
  for (size_t loop = plan.sizes.size(); loop-- > 1;) {
    const auto carries_on = [&](const PlanOperand& operand) {
      return operand.strides[loop] == operand.strides[loop - 1] * plan.sizes[loop - 1];
    };
    if (!std::all_of(plan.operands.begin(), plan.operands.end(), carries_on)) continue;
    plan.sizes[loop - 1] *= plan.sizes[loop];
    erase_loop(plan, loop);
  }
}

void simplify(Plan& plan) {
  if (plan.operands.empty()) return;
  reorder(plan);
  coalesce(plan);
}

}  // namespace

void detail::check_outputs(std::string_view op, std::span<const Tensor* const> outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]->is_read_only()) {
      fail(ErrorCode::ReadOnly, op, "{} is read-only, but must be writable",
           output_name(outputs.size(), i));
    }
    for (size_t j = 0; j < i; ++j) {
      if (may_overlap(outputs[i]->spec(), outputs[i]->data_ptr(), outputs[j]->spec(),
                      outputs[j]->data_ptr())) {
        fail(ErrorCode::Overlap, op, "{} overlaps {}, but each needs its own memory",
             output_name(outputs.size(), i), output_name(outputs.size(), j));
      }
    }
  }
}

bool detail::has_same_steps(const TensorSpec& input, const TensorSpec& out) {
  if (itemsize(input.dtype()) != itemsize(out.dtype()) || input.dim() > out.dim()) return false;
  for (size_t dim = 0; dim < out.shape().size(); ++dim) {
    if (out.shape()[dim] > 1 && broadcast_stride(input, out.shape(), dim) != out.strides()[dim])
      return false;
  }
  return true;
}

Plan detail::plan_loops(const Request& request, const Inference& inference,
                        std::span<const TensorSpec* const> outputs, std::span<const Role> roles) {
  Plan plan;
  plan.input_count = request.inputs.size();
  plan.device = inference.device;
  add_loops(plan, inference);
  for (size_t i = 0; i < request.inputs.size(); ++i) {
    const Operand& input = request.inputs[i];
    if (input.is_scalar()) {
      add_scalar(plan, input.scalar(), inference.inputs[i],
                 roles.empty() ? request.rule.role(i) : roles[i]);
    } else {
      add_tensor(plan, inference, input.spec(), inference.inputs[i]);
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    add_tensor(plan, inference, *outputs[i], inference.results[i]).is_new =
        request.outputs[i].out == nullptr;
  }
  if (!inference.flat) simplify(plan);
  return plan;
}

Plan make_plan(const Request& request, const Inference& inference,
               std::span<const Tensor* const> outputs) {
  detail::check_outputs(request.name, outputs);
  PerOperand<const TensorSpec*> specs;
  for (const Tensor* output : outputs) specs.push_back(&output->spec());
  Plan plan = detail::plan_loops(request, inference, specs);
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    PlanOperand& operand = plan.operands[i];
    if (operand.is_scalar) continue;
    const bool is_input = i < plan.input_count;
    const void* data =
        is_input ? request.inputs[i].data() : outputs[i - plan.input_count]->data_ptr();
    operand.data = static_cast<std::byte*>(const_cast<void*>(data)) + operand.offset;
    operand.must_copy = is_input && must_copy(request.inputs[i], outputs);
  }
  return plan;
}

size_t PlanOperand::densest_loop() const {
  size_t densest = 0;
  for (size_t loop = 1; loop < strides.size(); ++loop) {
    if (strides[loop] != 0 && std::abs(strides[loop]) < std::abs(strides[densest])) densest = loop;
  }
  return densest;
}

Split Plan::split(int parts) const {
  // Ranges of the innermost loop are whole cache lines, so that threads share none.
  constexpr int64_t kInnerMultiple = 64;
  parts = std::max(parts, 1);
  Split best;
  double best_share = 2;
  for (size_t loop = sizes.size(); loop-- > 0;) {
    const int64_t size = std::max<int64_t>(sizes[loop], 1);
    const int64_t multiple = loop == 0 ? kInnerMultiple : 1;
    const int64_t length = std::min(((size - 1) / (parts * multiple) + 1) * multiple, size);
    const double share = static_cast<double>(length) / static_cast<double>(size);
    if (share < best_share) {
      best = {loop, sizes[loop], length};
      best_share = share;
    }
    if (share * parts < 1.1) break;
  }
  return best;
}

Plan Plan::range(const Split& split, int index) const {
  Plan part = *this;
  const int64_t begin = index * split.length;
  part.sizes[split.loop] = std::min(split.length, split.size - begin);
  part.numel = numel / split.size * part.sizes[split.loop];
  for (PlanOperand& operand : part.operands) operand.advance(begin * operand.strides[split.loop]);
  return part;
}

Plan Plan::only_input(size_t index) const {
  Plan alone;
  alone.sizes = sizes;
  alone.numel = numel;
  alone.input_count = 1;
  alone.device = operands[index].is_on_cpu ? kCpu : device;
  const Dims& strides = alone.operands.emplace_back(operands[index]).strides;
  for (size_t loop = sizes.size(); loop-- > 0 && numel != 0;) {
    if (strides[loop] != 0) continue;
    alone.numel /= std::exchange(alone.sizes[loop], 1);
    if (alone.sizes.size() > 1) erase_loop(alone, loop);
  }
  simplify(alone);
  return alone;
}

std::string to_string(const Plan& plan) {
  std::string text = detail::formatted("loops {}", to_string(plan.sizes));
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    const PlanOperand& operand = plan.operands[i];
    const bool input = i < plan.input_count;
    const DType from = input ? operand.dtype : operand.value_dtype;
    const DType to = input ? operand.value_dtype : operand.dtype;
    text += detail::formatted("\n{} {}: {}", input ? "input" : "output",
                              input ? i : i - plan.input_count, name(from));
    if (from != to) text += detail::formatted(" to {}", name(to));
    text += operand.is_scalar
                ? ", the scalar " + to_string(Scalar::load(from, operand.first()), from)
                : ", byte strides " + to_string(operand.strides);
    if (operand.must_copy) text += ", copied first";
  }
  return text;
}

}  // namespace stridewise
