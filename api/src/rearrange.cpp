// The members of Tensor that can copy.
#include "stridewise/cuda.h"
#include "stridewise/detail/fail.h"
#include "stridewise/functions.h"
#include "stridewise/tensor_iterator.h"

namespace stridewise {

Scalar Tensor::item() const {
  if (numel() != 1) {
    detail::fail(ErrorCode::Shape, "item", "the tensor has shape {}, but must have one element",
                 shape());
  }
  if (device().is_cpu()) return Scalar::load(dtype(), data_);
  wait_for_device(device());
  return Scalar::load(dtype(), to(kCpu).data_);
}

Scalar Tensor::item_fitting(DType dtype) const {
  const Scalar value = item();
  if (!value.fits(dtype))
    detail::fail(ErrorCode::Overflow, "item", "the value {} does not fit {}", value, dtype);
  return value;
}

void Tensor::assign(const Tensor& source, const Context& context) const {
  Tensor trimmed = source;
  while (trimmed.dim() > dim() && trimmed.size(0) == 1) trimmed = trimmed[0];
  copy(trimmed, {.out = *this, .context = context});
}

void Tensor::assign(const Scalar& value, const Context& context) const {
  fill_(*this, value, {.context = context});
}

Tensor Tensor::to(Device device, const Context& context) const {
  if (device == this->device()) return *this;
  const TensorSpec moved(dtype(), shape(),
                         spec_.is_dense() ? strides() : contiguous_strides(shape()), device);
  return copy(*this, {.out = detail::allocate(moved, context), .context = context});
}

Tensor Tensor::contiguous(const Context& context) const {
  if (is_contiguous()) return *this;
  return copy(*this, {.out = detail::allocate(TensorSpec(dtype(), shape(), device()), context),
                      .context = context});
}

Tensor Tensor::viewed(const detail::View& view, const Context& context) const {
  const detail::Viewed viewed = detail::view_of(spec_, view);
  return (viewed.needs_copy ? contiguous(context) : *this).restrided(viewed);
}

Tensor Tensor::reshape(const Shape& shape, const Context& context) const {
  return viewed({detail::ViewKind::Reshape, shape}, context);
}

Tensor Tensor::flatten(int64_t start_dim, int64_t end_dim, const Context& context) const {
  return viewed({detail::ViewKind::Flatten, {start_dim, end_dim}}, context);
}

Tensor Tensor::flip(const Dims& dims, const Context& context) const {
  return copy(without_copy({detail::ViewKind::Flip, dims}), {.context = context});
}

}  // namespace stridewise
