// The ops that join, pad and move elements. Each takes tensors or Traced values.
// docs/indexing.md has their rules.
#pragma once

#include "stridewise/detail/invoke.h"

namespace stridewise {

/// The tensors one after another along dim.
inline Tensor cat(const std::vector<Tensor>& tensors, int64_t dim = 0,
                  const Options& options = {}) {
  return detail::invoke(OpId::cat, options, tensors, dim);
}
/// The tensors one after another along dim.
inline Traced cat(const std::vector<Traced>& tensors, int64_t dim = 0,
                  const Options& options = {}) {
  return detail::invoke(OpId::cat, options, tensors, dim);
}

/// The tensors along a new dimension.
inline Tensor stack(const std::vector<Tensor>& tensors, int64_t dim = 0,
                    const Options& options = {}) {
  return detail::invoke(OpId::stack, options, tensors, dim);
}
/// The tensors along a new dimension.
inline Traced stack(const std::vector<Traced>& tensors, int64_t dim = 0,
                    const Options& options = {}) {
  return detail::invoke(OpId::stack, options, tensors, dim);
}

/// input with margins that are "constant", "reflect", "replicate" or "circular". A negative one
/// crops. `pad` has the margins before and after the last dimension, then those of the one before,
/// and so on.
template <TensorOrTraced Input>
ResultFor<Input> pad(const Input& input, const Dims& pad, const PadOptions& options = {}) {
  return detail::invoke(OpId::pad, options, input, pad);
}

/// Copies of input, so many along each dimension.
template <TensorOrTraced Input>
ResultFor<Input> repeat(const Input& input, const Dims& repeats, const OutOptions& options = {}) {
  return detail::invoke(OpId::repeat, options, input, repeats);
}

/// repeat, where missing leading counts are 1.
template <TensorOrTraced Input>
ResultFor<Input> tile(const Input& input, const Dims& dims, const OutOptions& options = {}) {
  return detail::invoke(OpId::tile, options, input, dims);
}

/// input shifted along dims, with what falls off one end at the other.
/// Without `dims`, it rolls the elements in row-major order.
template <TensorOrTraced Input>
ResultFor<Input> roll(const Input& input, const DimList& shifts, const DimList& dims = std::nullopt,
                      const OutOptions& options = {}) {
  return detail::invoke(OpId::roll, options, input, shifts.dims(), dims);
}

/// input with 0 above a diagonal of its last two dimensions.
template <TensorOrTraced Input>
ResultFor<Input> tril(const Input& input, int64_t diagonal = 0, const OutOptions& options = {}) {
  return detail::invoke(OpId::tril, options, input, diagonal);
}
/// `tril` in place: it writes to its first argument.
template <TensorOrTraced Input>
ResultFor<Input> tril_(const Input& input, int64_t diagonal = 0, const OutOptions& options = {}) {
  return detail::invoke_in_place(OpId::tril, options, input, diagonal);
}

/// input with 0 below a diagonal of its last two dimensions.
template <TensorOrTraced Input>
ResultFor<Input> triu(const Input& input, int64_t diagonal = 0, const OutOptions& options = {}) {
  return detail::invoke(OpId::triu, options, input, diagonal);
}
/// `triu` in place: it writes to its first argument.
template <TensorOrTraced Input>
ResultFor<Input> triu_(const Input& input, int64_t diagonal = 0, const OutOptions& options = {}) {
  return detail::invoke_in_place(OpId::triu, options, input, diagonal);
}

/// Each element less the one before it along dim, n times over. On bools, xor.
template <TensorOrTraced Input>
ResultFor<Input> diff(const Input& input, const DiffOptions& options = {}) {
  return detail::invoke(OpId::diff, options, input);
}

}  // namespace stridewise
