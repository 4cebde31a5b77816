// Tensor's views and rearrangements as free functions.
#pragma once

#include "stridewise/tensor.h"

namespace stridewise {

inline Tensor slice(const Tensor& input, int64_t dim, std::optional<int64_t> start = {},
                    std::optional<int64_t> end = {}, int64_t step = 1) {
  return input.slice(dim, start, end, step);
}
inline Tensor select(const Tensor& input, int64_t dim, int64_t index) {
  return input.select(dim, index);
}
inline Tensor permute(const Tensor& input, const Dims& dims) { return input.permute(dims); }
inline Tensor transpose(const Tensor& input, int64_t dim0, int64_t dim1) {
  return input.transpose(dim0, dim1);
}
inline Tensor expand(const Tensor& input, const Shape& shape) { return input.expand(shape); }
inline Tensor squeeze(const Tensor& input, std::optional<int64_t> dim = {}) {
  return input.squeeze(dim);
}
inline Tensor unsqueeze(const Tensor& input, int64_t dim) { return input.unsqueeze(dim); }
inline Tensor reshape(const Tensor& input, const Shape& shape) { return input.reshape(shape); }
inline Tensor contiguous(const Tensor& input) { return input.contiguous(); }
inline Tensor flip(const Tensor& input, const Dims& dims) { return input.flip(dims); }

}  // namespace stridewise
