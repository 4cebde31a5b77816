// The ops that rank elements and search for them. Each takes tensors or Traced values.
// docs/indexing.md has their rules.
#pragma once

#include "stridewise/detail/invoke.h"

namespace stridewise {

/// The k largest or smallest values in order, and where they were. It is stable, and NaN is the
/// largest.
template <TensorOrTraced Input>
IndexedResultFor<Input> topk(const Input& input, int64_t k, const TopKOptions& options = {}) {
  return detail::invoke(OpId::topk, options, input, k);
}

/// The k-th smallest value, counting from 1, and where it was.
template <TensorOrTraced Input>
IndexedResultFor<Input> kthvalue(const Input& input, int64_t k,
                                 const KthValueOptions& options = {}) {
  return detail::invoke(OpId::kthvalue, options, input, k);
}

/// The values at cumargmax, and those indices.
template <TensorOrTraced Input>
IndexedResultFor<Input> cummax(const Input& input, int64_t dim,
                               const RunningExtremeOptions& options = {}) {
  return detail::invoke(OpId::cummax, options, input, dim);
}

/// The values at cumargmin, and those indices.
template <TensorOrTraced Input>
IndexedResultFor<Input> cummin(const Input& input, int64_t dim,
                               const RunningExtremeOptions& options = {}) {
  return detail::invoke(OpId::cummin, options, input, dim);
}

/// Where each element of input would go in the rows of sorted_sequence.
template <TensorOrTraced SortedSequence, AnyOperand Input>
ResultFor<SortedSequence, Input> searchsorted(const SortedSequence& sorted_sequence,
                                              const Input& input,
                                              const SearchSortedOptions& options = {}) {
  return detail::invoke(OpId::searchsorted, options, sorted_sequence, input);
}

/// searchsorted in a vector of boundaries.
template <AnyOperand Input, TensorOrTraced Boundaries>
ResultFor<Input, Boundaries> bucketize(const Input& input, const Boundaries& boundaries,
                                       const BucketizeOptions& options = {}) {
  return detail::invoke(OpId::bucketize, options, input, boundaries);
}

/// Whether each element equals one of test_elements.
template <AnyOperand Elements, AnyOperand TestElements>
ResultFor<Elements, TestElements> isin(const Elements& elements, const TestElements& test_elements,
                                       const IsInOptions& options = {}) {
  return detail::invoke(OpId::isin, options, elements, test_elements);
}

}  // namespace stridewise
