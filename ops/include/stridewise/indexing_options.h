// The keyword arguments of the indexing, joining and ranking ops. Those that only concern gradients
// have no effect.
#pragma once

#include "stridewise/composite_options.h"

namespace stridewise {

struct GatherOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_KEYWORD(3, bool, sparse_grad, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct EmbeddingOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(2, std::optional<int64_t>, padding_idx, std::nullopt);
  /// It must be absent, since PyTorch's would change `weight`.
  STRIDEWISE_PARAMETER(3, std::optional<NormOrder>, max_norm, std::nullopt);
  STRIDEWISE_PARAMETER(4, NormOrder, norm_type, 2.0);
  STRIDEWISE_PARAMETER(5, bool, scale_grad_by_freq, false);
  STRIDEWISE_PARAMETER(6, bool, sparse, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct EmbeddingBagOptions {
  ByName by_name = detail::unfolded(ByName());
  /// As in EmbeddingOptions.
  STRIDEWISE_PARAMETER(3, std::optional<NormOrder>, max_norm, std::nullopt);
  STRIDEWISE_PARAMETER(4, NormOrder, norm_type, 2.0);
  STRIDEWISE_PARAMETER(5, bool, scale_grad_by_freq, false);
  STRIDEWISE_PARAMETER(6, std::string_view, mode, "mean");
  STRIDEWISE_PARAMETER(7, bool, sparse, false);
  STRIDEWISE_PARAMETER(8, std::optional<Tensor>, per_sample_weights, std::nullopt);
  /// Whether the last offset is the end of the last bag, and begins no bag.
  STRIDEWISE_PARAMETER(9, bool, include_last_offset, false);
  /// This row is left out of every bag.
  STRIDEWISE_PARAMETER(10, std::optional<int64_t>, padding_idx, std::nullopt);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct RepeatInterleaveOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(2, OptionalDim, dim, std::nullopt);
  /// The sum of the repeats. With it, the result's size does not depend on data.
  STRIDEWISE_KEYWORD(3, std::optional<int64_t>, output_size, std::nullopt);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct ScatterOptions {
  ByName by_name = detail::unfolded(ByName());
  /// "add" or "multiply".
  STRIDEWISE_KEYWORD(4, std::optional<std::string_view>, reduce, std::nullopt);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct ScatterReduceOptions {
  ByName by_name = detail::unfolded(ByName());
  /// Whether the input's element takes part, where an index names it.
  STRIDEWISE_KEYWORD(5, bool, include_self, true);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct IndexPutOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(3, bool, accumulate, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct IndexAddOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_KEYWORD(4, Scalar, alpha, 1);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct SliceScatterOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(2, RequiredDim, dim, 0);
  STRIDEWISE_PARAMETER(3, std::optional<int64_t>, start, std::nullopt);
  STRIDEWISE_PARAMETER(4, std::optional<int64_t>, end, std::nullopt);
  STRIDEWISE_PARAMETER(5, int64_t, step, 1);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct BincountOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, std::optional<Tensor>, weights, std::nullopt);
  STRIDEWISE_PARAMETER(2, int64_t, minlength, 0);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct PadOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(2, std::string_view, mode, "constant");
  /// For the constant mode. The default is 0.
  STRIDEWISE_PARAMETER(3, std::optional<Scalar>, value, std::nullopt);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct DiffOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, int64_t, n, 1);
  STRIDEWISE_PARAMETER(2, RequiredDim, dim, -1);
  /// These two are joined with the input first.
  STRIDEWISE_PARAMETER(3, std::optional<Tensor>, prepend, std::nullopt);
  STRIDEWISE_PARAMETER(4, std::optional<Tensor>, append, std::nullopt);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct TopKOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(2, RequiredDim, dim, -1);
  STRIDEWISE_PARAMETER(3, bool, largest, true);
  /// The values are sorted either way.
  STRIDEWISE_PARAMETER(4, bool, sorted, true);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<2>)
};

struct KthValueOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(2, RequiredDim, dim, -1);
  STRIDEWISE_PARAMETER(3, bool, keepdim, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<2>)
};

/// For `cummax` and `cummin`.
struct RunningExtremeOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<2>)
};

struct SearchSortedOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_KEYWORD(2, bool, out_int32, false);
  /// Whether an element goes after those that equal it. A `side` of "right" says the same.
  STRIDEWISE_KEYWORD(3, bool, right, false);
  STRIDEWISE_KEYWORD(4, std::optional<std::string_view>, side, std::nullopt);
  /// The indices that sort each row of the sequence, if that is not sorted.
  STRIDEWISE_KEYWORD(5, std::optional<Tensor>, sorter, std::nullopt);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct BucketizeOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_KEYWORD(2, bool, out_int32, false);
  STRIDEWISE_KEYWORD(3, bool, right, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct IsInOptions {
  ByName by_name = detail::unfolded(ByName());
  /// It has no effect.
  STRIDEWISE_KEYWORD(2, bool, assume_unique, false);
  STRIDEWISE_KEYWORD(3, bool, invert, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

}  // namespace stridewise
