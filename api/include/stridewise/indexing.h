// The ops that read and write by index. Each takes tensors or Traced values.
// docs/indexing.md has their rules.
#pragma once

#include "stridewise/detail/invoke.h"

namespace stridewise {

/// One item for each leading dimension: indices, a mask, or `std::nullopt` for all of it.
using IndexList = std::vector<std::optional<Tensor>>;
using TracedIndexList = std::vector<std::optional<Traced>>;

// Reading.

/// The elements whose positions along dim are in index.
template <TensorOrTraced Input, TensorOrTraced Index>
ResultFor<Input, Index> gather(const Input& input, int64_t dim, const Index& index,
                               const GatherOptions& options = {}) {
  return detail::invoke(OpId::gather, options, input, dim, index);
}

/// gather with broadcasting. Without a dim, it indexes the flattened input.
template <TensorOrTraced Input, TensorOrTraced Indices>
ResultFor<Input, Indices> take_along_dim(const Input& input, const Indices& indices,
                                         OptionalDim dim = std::nullopt,
                                         const OutOptions& options = {}) {
  return detail::invoke(OpId::take_along_dim, options, input, indices, dim);
}

/// The slices along dim that a vector of indices names.
template <TensorOrTraced Input, TensorOrTraced Index>
ResultFor<Input, Index> index_select(const Input& input, int64_t dim, const Index& index,
                                     const OutOptions& options = {}) {
  return detail::invoke(OpId::index_select, options, input, dim, index);
}

/// input[indices], with a tensor of indices, a mask or none for each leading dimension.
template <TensorOrTraced Input>
ResultFor<Input> index(const Input& input, const IndexList& indices,
                       const OutOptions& options = {}) {
  return detail::invoke(OpId::index, options, input, indices);
}
/// input[indices], with a tensor of indices, a mask or none for each leading dimension.
template <TensorOrTraced Input>
Traced index(const Input& input, const TracedIndexList& indices, const OutOptions& options = {}) {
  return detail::invoke(OpId::index, options, input, indices);
}

/// The rows of weight that input names.
template <TensorOrTraced Input, TensorOrTraced Weight>
ResultFor<Input, Weight> embedding(const Input& input, const Weight& weight,
                                   const EmbeddingOptions& options = {}) {
  return detail::invoke(OpId::embedding, options, input, weight);
}

/// The "sum", "mean" or "max" of each bag of rows of weight that input names.
/// Bag i begins at `input[offsets[i]]`.
template <TensorOrTraced Input, TensorOrTraced Weight, TensorOrTraced Offsets>
ResultFor<Input, Weight, Offsets> embedding_bag(const Input& input, const Weight& weight,
                                                const Offsets& offsets,
                                                const EmbeddingBagOptions& options = {}) {
  return detail::invoke(OpId::embedding_bag, options, input, weight, offsets);
}

/// The "sum", "mean" or "max" of each bag of rows of weight that input names.
/// Each row of `input` is a bag.
template <TensorOrTraced Input, TensorOrTraced Weight>
ResultFor<Input, Weight> embedding_bag(const Input& input, const Weight& weight,
                                       const EmbeddingBagOptions& options = {}) {
  return detail::invoke(OpId::embedding_bag, options, input, weight, Value());
}

/// A new last dimension with a 1 at each index, and 0 elsewhere.
/// With -1 there is a class for each index up to the largest.
template <TensorOrTraced Input>
ResultFor<Input> one_hot(const Input& input, int64_t num_classes = -1,
                         const OutOptions& options = {}) {
  return detail::invoke(OpId::one_hot, options, input, num_classes);
}

/// Each slice along dim, as many times in a row as repeats says.
template <TensorOrTraced Input, AnyOperand Repeats>
ResultFor<Input, Repeats> repeat_interleave(const Input& input, const Repeats& repeats,
                                            const RepeatInterleaveOptions& options = {}) {
  return detail::invoke(OpId::repeat_interleave, options, input, repeats);
}

// Writing. The forms with a trailing underscore change `input`, and take time only for what they
// change.

/// input with src at the positions along dim that are in index.
template <TensorOrTraced Input, TensorOrTraced Index, AnyOperand Src>
ResultFor<Input, Index, Src> scatter(const Input& input, int64_t dim, const Index& index,
                                     const Src& src, const ScatterOptions& options = {}) {
  return detail::invoke(OpId::scatter, options, input, dim, index, src);
}
/// `scatter` in place: it writes to its first argument.
template <TensorOrTraced Input, TensorOrTraced Index, AnyOperand Src>
ResultFor<Input, Index, Src> scatter_(const Input& input, int64_t dim, const Index& index,
                                      const Src& src, const ScatterOptions& options = {}) {
  return detail::invoke_in_place(OpId::scatter, options, input, dim, index, src);
}

/// scatter that adds.
template <TensorOrTraced Input, TensorOrTraced Index, TensorOrTraced Src>
ResultFor<Input, Index, Src> scatter_add(const Input& input, int64_t dim, const Index& index,
                                         const Src& src, const OutOptions& options = {}) {
  return detail::invoke(OpId::scatter_add, options, input, dim, index, src);
}
/// `scatter_add` in place: it writes to its first argument.
template <TensorOrTraced Input, TensorOrTraced Index, TensorOrTraced Src>
ResultFor<Input, Index, Src> scatter_add_(const Input& input, int64_t dim, const Index& index,
                                          const Src& src, const OutOptions& options = {}) {
  return detail::invoke_in_place(OpId::scatter_add, options, input, dim, index, src);
}

/// scatter that takes the "sum", "prod", "mean", "amax" or "amin".
template <TensorOrTraced Input, TensorOrTraced Index, TensorOrTraced Src>
ResultFor<Input, Index, Src> scatter_reduce(const Input& input, int64_t dim, const Index& index,
                                            const Src& src, std::string_view reduce,
                                            const ScatterReduceOptions& options = {}) {
  return detail::invoke(OpId::scatter_reduce, options, input, dim, index, src, reduce);
}
/// `scatter_reduce` in place: it writes to its first argument.
template <TensorOrTraced Input, TensorOrTraced Index, TensorOrTraced Src>
ResultFor<Input, Index, Src> scatter_reduce_(const Input& input, int64_t dim, const Index& index,
                                             const Src& src, std::string_view reduce,
                                             const ScatterReduceOptions& options = {}) {
  return detail::invoke_in_place(OpId::scatter_reduce, options, input, dim, index, src, reduce);
}

/// input after input[indices] = values, or += with accumulate.
template <TensorOrTraced Input, AnyOperand Values>
ResultFor<Input, Values> index_put(const Input& input, const IndexList& indices,
                                   const Values& values, const IndexPutOptions& options = {}) {
  return detail::invoke(OpId::index_put, options, input, indices, values);
}
/// `index_put` in place: it writes to its first argument.
template <TensorOrTraced Input, AnyOperand Values>
ResultFor<Input, Values> index_put_(const Input& input, const IndexList& indices,
                                    const Values& values, const IndexPutOptions& options = {}) {
  return detail::invoke_in_place(OpId::index_put, options, input, indices, values);
}
/// input after input[indices] = values, or += with accumulate.
template <TensorOrTraced Input, AnyOperand Values>
Traced index_put(const Input& input, const TracedIndexList& indices, const Values& values,
                 const IndexPutOptions& options = {}) {
  return detail::invoke(OpId::index_put, options, input, indices, values);
}
/// `index_put` in place: it writes to its first argument.
template <TensorOrTraced Input, AnyOperand Values>
Traced index_put_(const Input& input, const TracedIndexList& indices, const Values& values,
                  const IndexPutOptions& options = {}) {
  return detail::invoke_in_place(OpId::index_put, options, input, indices, values);
}

/// input with alpha * source added to the slices along dim that index names.
template <TensorOrTraced Input, TensorOrTraced Index, TensorOrTraced Source>
ResultFor<Input, Index, Source> index_add(const Input& input, int64_t dim, const Index& index,
                                          const Source& source,
                                          const IndexAddOptions& options = {}) {
  return detail::invoke(OpId::index_add, options, input, dim, index, source);
}
/// `index_add` in place: it writes to its first argument.
template <TensorOrTraced Input, TensorOrTraced Index, TensorOrTraced Source>
ResultFor<Input, Index, Source> index_add_(const Input& input, int64_t dim, const Index& index,
                                           const Source& source,
                                           const IndexAddOptions& options = {}) {
  return detail::invoke_in_place(OpId::index_add, options, input, dim, index, source);
}

/// input with source in the slices along dim that index names.
template <TensorOrTraced Input, TensorOrTraced Index, TensorOrTraced Source>
ResultFor<Input, Index, Source> index_copy(const Input& input, int64_t dim, const Index& index,
                                           const Source& source, const OutOptions& options = {}) {
  return detail::invoke(OpId::index_copy, options, input, dim, index, source);
}
/// `index_copy` in place: it writes to its first argument.
template <TensorOrTraced Input, TensorOrTraced Index, TensorOrTraced Source>
ResultFor<Input, Index, Source> index_copy_(const Input& input, int64_t dim, const Index& index,
                                            const Source& source, const OutOptions& options = {}) {
  return detail::invoke_in_place(OpId::index_copy, options, input, dim, index, source);
}

/// input with value in the slices along dim that index names.
template <TensorOrTraced Input, TensorOrTraced Index, AnyOperand Value>
ResultFor<Input, Index, Value> index_fill(const Input& input, int64_t dim, const Index& index,
                                          const Value& value, const OutOptions& options = {}) {
  return detail::invoke(OpId::index_fill, options, input, dim, index, value);
}
/// `index_fill` in place: it writes to its first argument.
template <TensorOrTraced Input, TensorOrTraced Index, AnyOperand Value>
ResultFor<Input, Index, Value> index_fill_(const Input& input, int64_t dim, const Index& index,
                                           const Value& value, const OutOptions& options = {}) {
  return detail::invoke_in_place(OpId::index_fill, options, input, dim, index, value);
}

/// input with the first elements of source where mask holds, in row-major order.
template <TensorOrTraced Input, TensorOrTraced Mask, TensorOrTraced Source>
ResultFor<Input, Mask, Source> masked_scatter(const Input& input, const Mask& mask,
                                              const Source& source,
                                              const OutOptions& options = {}) {
  return detail::invoke(OpId::masked_scatter, options, input, mask, source);
}
/// `masked_scatter` in place: it writes to its first argument.
template <TensorOrTraced Input, TensorOrTraced Mask, TensorOrTraced Source>
ResultFor<Input, Mask, Source> masked_scatter_(const Input& input, const Mask& mask,
                                               const Source& source,
                                               const OutOptions& options = {}) {
  return detail::invoke_in_place(OpId::masked_scatter, options, input, mask, source);
}

/// input with src in the view that select gives.
template <TensorOrTraced Input, TensorOrTraced Src>
ResultFor<Input, Src> select_scatter(const Input& input, const Src& src, int64_t dim, int64_t index,
                                     const OutOptions& options = {}) {
  return detail::invoke(OpId::select_scatter, options, input, src, dim, index);
}

/// input with src in the view that slice gives.
template <TensorOrTraced Input, TensorOrTraced Src>
ResultFor<Input, Src> slice_scatter(const Input& input, const Src& src,
                                    const SliceScatterOptions& options = {}) {
  return detail::invoke(OpId::slice_scatter, options, input, src);
}

/// How often each integer from 0 on occurs, or the sum of its weights.
template <TensorOrTraced Input>
ResultFor<Input> bincount(const Input& input, const BincountOptions& options = {}) {
  return detail::invoke(OpId::bincount, options, input);
}

}  // namespace stridewise
