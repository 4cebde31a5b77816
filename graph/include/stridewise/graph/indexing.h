#pragma once

#include "stridewise/computation.h"
#include "stridewise/graph/named_arguments.h"

namespace stridewise::graph {

/// The specs of a call's input tensors, or of its `out` tensors with null for each new result.
using Specs = std::span<const TensorSpec* const>;

using ResultSpecs = detail::SmallVector<TensorSpec, 4>;

/// How tensors of indices pick the elements of a source, to read or to write them. The picked
/// elements have a shape, and each tensor can be aligned to that: it gets that very shape, with a
/// stride of 0 where it does not move.
struct Indexing {
  enum class Form : uint8_t {
    /// As `source[:, i, j]`. The indices' broadcast shape replaces their dimensions. It comes first
    /// if those are not adjacent.
    Slices,
    /// As `gather`. One index has the source's rank, and gives the shape.
    Elements,
    /// As `take_along_dim`, which also broadcasts the other dimensions.
    BroadcastElements,
  };

  /// Refuses indices that do not suit the source.
  Shape picked_shape(const TensorSpec& source, Specs indices) const;
  /// That of a new tensor of the picked elements.
  TensorSpec picked_spec(const TensorSpec& source, Specs indices) const;
  TensorSpec aligned_source(const TensorSpec& source, const Shape& picked) const;
  TensorSpec aligned_index(const TensorSpec& index, int64_t source_rank, const Shape& picked) const;
  /// For Slices: the picked dimension at which the indices' shape begins.
  size_t first_picked_dim() const {
    return dims.back() - dims[0] + 1 == std::ssize(dims) ? dims[0] : 0;
  }

  IndexRule rule(size_t index) const { return {wraps, op, dims[index]}; }

  std::string_view op;
  Form form;
  /// As in IndexRule.
  bool wraps;
  /// The source's dimension that each index goes into, in rising order.
  Dims dims = {};
  /// False for indices that the op has made itself.
  bool is_checked = true;
  /// Whether a new result has its dimensions in the source's order, as that of PyTorch's
  /// `source[i]` has. Otherwise it is contiguous.
  bool keeps_order = false;
};

/// A stride that is 0 where it does not matter, so that a size of 1 may be broadcast.
inline int64_t moving_stride(const TensorSpec& spec, size_t dim) {
  return spec.shape()[dim] != 1 && spec.numel() != 0 ? spec.strides()[dim] : 0;
}

/// Refuses a tensor of indices that is not int32 or int64.
void check_index_dtype(std::string_view op, std::string_view name, DType dtype);

/// The indexing of `source[list]`. An item is a tensor of indices, none, or a mask, which stands
/// for one index for each of its dimensions. Refuses a list that does not suit the source.
Indexing indexing_by_list(std::string_view op, const TensorSpec& source,
                          std::span<const Argument> list);

bool is_mask(const Argument& item);

/// The view that `select_scatter` or `slice_scatter` writes.
detail::View scattered_view(const NamedArguments& arguments, int64_t dim);

/// Whether the size of a call's result depends on its data. Such a call is one Library node.
bool finds_sizes(const Op& op, std::span<const Argument> arguments);

}  // namespace stridewise::graph
