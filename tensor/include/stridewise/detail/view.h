// Views as data. They work on specs, so a fused function can take them before there are elements.
#pragma once

#include <optional>
#include <vector>

#include "stridewise/tensor_spec.h"

namespace stridewise::detail {

/// Each is the member of Tensor with that name. The comments list the numbers that it takes.
enum class ViewKind : uint8_t {
  Slice,       ///< dim, start, end, step
  Select,      ///< dim, index
  Chunk,       ///< dim, the number of chunks, which one
  Permute,     ///< dims
  Transpose,   ///< dim0, dim1
  Transposed,  ///< None.
  Flip,        ///< dims. The member then copies this view.
  Narrow,      ///< dim, start, length, and the size that the dimension must have, if it must
  Diagonal,    ///< offset, dim1, dim2
  Toeplitz,    ///< rows, columns. Tensor has none: see `Viewer::toeplitz`.
  MoveDim,     ///< source, destination
  Expand,      ///< shape
  Squeeze,     ///< dim, or none
  Unsqueeze,   ///< dim
  View,        ///< shape
  Reshape,     ///< shape
  Flatten,     ///< start_dim, end_dim
  Unflatten,   ///< dim, then the sizes
  Contiguous,  ///< None.
  Groups,      ///< dim, count. It is no member: it unflattens, but a size of 1 becomes two of 1.
};

struct View {
  /// Absent bounds become numbers that no size reaches.
  static View slice(int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
                    int64_t step) {
    return {ViewKind::Slice,
            {dim, start.value_or(step > 0 ? 0 : INT64_MAX),
             end.value_or(step > 0 ? INT64_MAX : INT64_MIN), step}};
  }
  static View unflatten(int64_t dim, Dims sizes) {
    sizes.insert(0, dim);
    return {ViewKind::Unflatten, sizes};
  }

  /// Whether it has all the elements, in the same row-major order, whatever the sizes are.
  bool keeps_order() const {
    return kind >= ViewKind::Squeeze ||
           (kind == ViewKind::Slice && numbers == slice(numbers[0], {}, {}, 1).numbers);
  }

  ViewKind kind = ViewKind::Contiguous;
  Dims numbers = {};
};

struct Viewed {
  TensorSpec spec;
  /// In bytes, from the source's first element to the view's.
  int64_t offset = 0;
  /// Set if no strides give this view. `spec` is then that of a row-major copy of the source.
  bool needs_copy = false;
};

/// Refuses a view that does not suit the spec, or whose shape would depend on an unknown size.
Viewed view_of(const TensorSpec& source, const View& view);

/// The same elements in row-major order under another shape, if strides can express that.
std::optional<TensorSpec> reshaped(const TensorSpec& source, const Shape& shape);

/// The views that cut a dimension into pieces of these lengths.
std::vector<View> split_views(const std::vector<int64_t>& lengths, int64_t dim);

/// Refuses a number of chunks below 1.
void check_chunks(int64_t chunks);

}  // namespace stridewise::detail
