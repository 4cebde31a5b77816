#include "stridewise/inference.h"

#include "steps.h"
#include "stridewise/detail/fail.h"
#include "stridewise/overlap.h"

namespace stridewise {
namespace {

using detail::fail;
using detail::input_name;
using detail::output_name;

/// Grows `shape` to its broadcast with `other`, or returns false if there is none.
bool broadcast_with(Shape& shape, const Shape& other) {
  while (shape.size() < other.size()) shape.insert(0, 1);
  const size_t missing = shape.size() - other.size();
  for (size_t i = 0; i < other.size(); ++i) {
    int64_t& size = shape[missing + i];
    if (size == 1) size = other[i];
    if (size != other[i] && other[i] != 1) return false;
  }
  return true;
}

/// Names the earlier input that input `index` clashes with.
[[noreturn]] void refuse_broadcast(const Request& request, size_t index) {
  const Shape& shape = request.inputs[index].spec().shape();
  for (size_t i = 0; i < index && request.like == nullptr; ++i) {
    if (request.inputs[i].is_scalar()) continue;
    Shape earlier = request.inputs[i].spec().shape();
    if (broadcast_with(earlier, shape)) continue;
    fail(ErrorCode::Shape, request.name, "{} has shape {}, which does not broadcast with {} of {}",
         input_name(request, index), shape, request.inputs[i].spec().shape(),
         input_name(request, i));
  }
  fail(ErrorCode::Shape, request.name, "{} has shape {}, which does not broadcast to {}",
       input_name(request, index), shape,
       request.like != nullptr ? request.like->shape() : Shape());
}

void broadcast(const Request& request, Inference& inference) {
  Shape& shape = inference.shape;
  const TensorSpec* first = request.like;
  if (first != nullptr) {
    shape = first->shape();
    inference.flat = first->is_contiguous();
  }
  for (size_t i = 0; i < request.inputs.size(); ++i) {
    const Operand& input = request.inputs[i];
    if (input.is_scalar() || input.spec().dim() == 0) continue;
    const TensorSpec& spec = input.spec();
    inference.flat = inference.flat && spec.is_contiguous();
    if (first == nullptr) {
      first = &spec;
      shape = spec.shape();
    } else if (spec.shape() != shape) {
      inference.flat = false;
      if (!broadcast_with(shape, spec.shape()) ||
          (request.like != nullptr && shape != request.like->shape())) {
        refuse_broadcast(request, i);
      }
    }
  }
}

void check_out_layout(const Request& request, size_t index, const Shape& shape) {
  const TensorSpec& out = *request.outputs[index].out;
  if (out.shape() != shape) {
    fail(ErrorCode::Shape, request.name, "{} has shape {}, but the result has shape {}",
         output_name(request, index), out.shape(), shape);
  }
  if (!out.is_contiguous() && overlaps_itself(out)) {
    fail(ErrorCode::Overlap, request.name,
         "{} is {}, which overlaps itself, but each element needs its own memory",
         output_name(request, index), out);
  }
}

}  // namespace

Inference infer(const Request& request) {
  Inference inference;
  detail::infer_dtypes(request, inference);
  broadcast(request, inference);
  // Broadcasting can make more elements than any tensor may have.
  if (!inference.flat) static_cast<void>(TensorSpec(DType::Bool, inference.shape));

  bool allocates = false;
  for (size_t i = 0; i < request.outputs.size(); ++i) {
    const TensorSpec* out = request.outputs[i].out;
    allocates = allocates || out == nullptr;
    if (out == nullptr) continue;
    check_out_layout(request, i, inference.shape);
    inference.flat = inference.flat && out->is_contiguous();
  }
  if (allocates) inference.strides = detail::output_strides(request, inference.shape);
  return inference;
}

std::string detail::input_name(std::span<const std::string_view> names, size_t index) {
  return index < names.size() ? std::string(names[index]) : "input " + std::to_string(index);
}

std::string detail::output_name(const Request& request, size_t index) {
  return request.outputs.size() == 1 ? "out" : "output " + std::to_string(index);
}

}  // namespace stridewise
