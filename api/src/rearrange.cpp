// The members of Tensor that can copy.
#include <bitset>

#include "stridewise/detail/fail.h"
#include "stridewise/functions.h"

namespace stridewise {

Tensor Tensor::contiguous() const {
  if (is_contiguous()) return *this;
  return copy(*this, {.out = Tensor(TensorSpec(dtype(), shape(), device()))});
}

Tensor Tensor::reshape(const Shape& shape) const {
  if (std::optional<Tensor> view = try_view("reshape", shape)) return *std::move(view);
  return contiguous().view(shape);
}

Tensor Tensor::flip(const Dims& dims) const {
  std::bitset<kMaxDims> seen;
  Tensor reversed = *this;
  for (const int64_t dim : dims) {
    const size_t axis = detail::wrap_dim("flip", dim, this->dim());
    if (seen.test(axis)) {
      detail::fail(ErrorCode::InvalidArgument, "flip",
                   "dims is {}, but may name a dimension only once", dims);
    }
    seen.set(axis);
    if (this->dim() > 0) reversed = reversed.slice(dim, {}, {}, -1);
  }
  return copy(reversed);
}

}  // namespace stridewise
