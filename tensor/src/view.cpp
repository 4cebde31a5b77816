#include "stridewise/detail/view.h"

#include <bitset>
#include <utility>

#include "strides.h"
#include "stridewise/detail/fail.h"

namespace stridewise::detail {
namespace {

/// A copy of a spec's shape and strides, which one of the members turns into those of a view.
class Viewer {
 public:
  explicit Viewer(const TensorSpec& source)
      : source_(source), shape_(source.shape()), strides_(source.strides()) {}

  Viewed result() const {
    const TensorSpec spec(source_.dtype(), shape_,
                          needs_copy_ ? contiguous_strides(shape_) : strides_, source_.device());
    return {spec, spec.numel() != 0 ? offset_ * itemsize(spec.dtype()) : 0, needs_copy_};
  }

  void slice(int64_t dim, int64_t start, int64_t end, int64_t step) {
    const size_t axis = existing_dim("slice", dim);
    if (step == 0) fail(ErrorCode::InvalidArgument, "slice", "step must not be 0");
    if (start == 0 && end == INT64_MAX && step == 1) return;
    const int64_t size = known_size("slice", axis);
    const int64_t lowest = step > 0 ? 0 : -1;
    const auto bound = [&](int64_t index) {
      return std::clamp(index < 0 ? index + size : index, lowest, size + lowest);
    };
    const int64_t first = bound(start);
    const int64_t distance = bound(end) - first;
    const bool any = step > 0 ? distance > 0 : distance < 0;
    offset_ += any ? first * strides_[axis] : 0;
    shape_[axis] = any ? (distance - (step > 0 ? 1 : -1)) / step + 1 : 0;
    strides_[axis] = product_or_one(strides_[axis], step);
  }

  void select(int64_t dim, int64_t index) {
    const size_t axis = existing_dim("select", dim);
    const int64_t size = known_size("select", axis);
    if (index < -size || index >= size) {
      fail(ErrorCode::Index, "select", "index {} is out of range for dimension {} of shape {}",
           index, dim, shape_);
    }
    offset_ = (index < 0 ? index + size : index) * strides_[axis];
    erase(axis);
  }

  void chunk(int64_t dim, int64_t chunks, int64_t index) {
    const int64_t size = known_size("chunk", existing_dim("chunk", dim));
    const int64_t length = size == 0 ? 0 : (size - 1) / chunks + 1;
    if (size != 0 && index * length >= size) {
      fail(ErrorCode::Shape, "chunk", "dimension {} of shape {} gives fewer than {} chunks", dim,
           shape_, chunks);
    }
    slice(dim, index * length, (index + 1) * length, 1);
  }

  void permute(const Dims& dims) {
    std::bitset<kMaxDims> seen;
    for (size_t i = 0; i < dims.size(); ++i) {
      const size_t axis = existing_dim("permute", dims[i]);
      seen.set(axis);
      shape_[i] = source_.shape()[axis];
      strides_[i] = source_.strides()[axis];
    }
    if (dims.size() != shape_.size() || seen.count() != dims.size()) {
      fail(ErrorCode::InvalidArgument, "permute",
           "dims is {}, but must name each dimension of shape {} once", dims, source_.shape());
    }
  }

  void transpose(int64_t dim0, int64_t dim1) {
    const size_t a = wrap_dim("transpose", dim0, source_.dim());
    const size_t b = wrap_dim("transpose", dim1, source_.dim());
    std::swap(shape_[a], shape_[b]);
    std::swap(strides_[a], strides_[b]);
  }

  void reverse_dims() {
    std::reverse(shape_.begin(), shape_.end());
    std::reverse(strides_.begin(), strides_.end());
  }

  void flip(const Dims& dims) {
    std::bitset<kMaxDims> seen;
    for (const int64_t dim : dims) {
      const size_t axis = wrap_dim("flip", dim, source_.dim());
      if (seen.test(axis)) {
        fail(ErrorCode::InvalidArgument, "flip", "dims is {}, but may name a dimension only once",
             dims);
      }
      seen.set(axis);
      if (!shape_.empty() && known_size("flip", axis) > 0) slice(dim, INT64_MAX, INT64_MIN, -1);
    }
  }

  void narrow(int64_t dim, int64_t start, int64_t length) {
    const int64_t size = known_size("narrow", existing_dim("narrow", dim));
    const int64_t first = start < 0 ? start + size : start;
    if (first < 0 || first > size || length < 0 || length > size - first) {
      fail(ErrorCode::Index, "narrow", "start {} and length {} do not fit dimension {} of shape {}",
           start, length, dim, shape_);
    }
    slice(dim, first, first + length, 1);
  }

  void require_size(int64_t dim, int64_t total) const {
    if (known_size("split", existing_dim("split", dim)) == total) return;
    fail(ErrorCode::Shape, "split",
         "the lengths add up to {}, which is not dimension {} of shape {}", total, dim, shape_);
  }

  void diagonal(int64_t offset, int64_t dim1, int64_t dim2) {
    const size_t down = existing_dim("diagonal", dim1);
    const size_t across = existing_dim("diagonal", dim2);
    if (down == across)
      fail(ErrorCode::InvalidArgument, "diagonal",
           "dim1 and dim2 are both dimension {}, but must differ", down);
    const int64_t rows = known_size("diagonal", down);
    const int64_t columns = known_size("diagonal", across);
    const int64_t first_row = -std::clamp<int64_t>(offset, -rows, 0);
    const int64_t first_column = std::clamp<int64_t>(offset, 0, columns);
    const int64_t length = std::min(rows - first_row, columns - first_column);
    if (length > 0 && source_.numel() > 0)
      offset_ = first_row * strides_[down] + first_column * strides_[across];
    // The strides of an empty tensor, and of a size of 1, may be any numbers.
    const auto stride =
        static_cast<int64_t>(static_cast<uint64_t>(strides_[down]) + strides_[across]);
    erase(std::max(down, across));
    erase(std::min(down, across));
    shape_.push_back(length);
    strides_.push_back(stride);
  }

  /// A matrix whose every diagonal repeats one element of a vector. The main diagonal has the
  /// middle one, and the vector must be long enough for the others.
  void toeplitz(int64_t rows, int64_t columns) {
    const int64_t stride = strides_[0];
    offset_ = shape_[0] / 2 * stride;
    shape_ = {rows, columns};
    strides_ = {-stride, stride};
  }

  void movedim(int64_t source, int64_t destination) {
    const size_t from = wrap_dim("movedim", source, source_.dim());
    const size_t to = wrap_dim("movedim", destination, source_.dim());
    if (from == to) return;
    erase(from);
    shape_.insert(to, source_.shape()[from]);
    strides_.insert(to, source_.strides()[from]);
  }

  void expand(const Shape& shape) {
    const auto refuse = [&] {
      fail(ErrorCode::Shape, "expand", "shape {} does not broadcast to {}", source_.shape(), shape);
    };
    if (shape.size() < shape_.size() || shape != shape.bounds()) refuse();
    const size_t added = shape.size() - shape_.size();
    shape_ = shape;
    strides_ = Strides::filled(shape.size(), 0);
    for (size_t i = added; i < shape.size(); ++i) {
      const int64_t size = source_.shape()[i - added];
      if (shape[i] == -1 || shape[i] == size) {
        shape_[i] = size;
        strides_[i] = source_.strides()[i - added];
      } else if (size != 1) {
        refuse();
      }
    }
  }

  void squeeze(const Dims& dim) {
    const size_t only = dim.empty() ? 0 : wrap_dim("squeeze", dim[0], source_.dim());
    for (size_t axis = shape_.size(); axis-- > 0;) {
      if ((dim.empty() || axis == only) && known_size("squeeze", axis) == 1) erase(axis);
    }
  }

  void unsqueeze(int64_t dim) {
    const size_t axis = wrap_dim("unsqueeze", dim, source_.dim() + 1);
    strides_.insert(
        axis, axis < shape_.size() ? product_or_one(size_bound(shape_[axis]), strides_[axis]) : 1);
    shape_.insert(axis, 1);
  }

  /// Gives the dimensions from `begin` up to `end` other sizes, of which one may be -1.
  void reshape(std::string_view caller, size_t begin, size_t end, const Shape& wanted) {
    for (size_t axis = begin; axis < end; ++axis) known_size(caller, axis);
    const TensorSpec part(source_.dtype(), Shape(shape_.begin() + begin, shape_.begin() + end),
                          Strides(strides_.begin() + begin, strides_.begin() + end));
    const Shape sizes = complete_shape(caller, part, wanted);
    const std::optional<TensorSpec> found = reshaped(part, sizes);
    needs_copy_ = !found;
    for (size_t axis = end; axis-- > begin;) erase(axis);
    for (size_t i = 0; i < sizes.size(); ++i) {
      shape_.insert(begin + i, sizes[i]);
      strides_.insert(begin + i, found ? found->strides()[i] : 0);
    }
  }

  void view(const Shape& shape) {
    reshape("view", 0, shape_.size(), shape);
    if (!needs_copy_) return;
    fail(ErrorCode::Shape, "view", "no strides give {} the shape {}; reshape copies where needed",
         source_, shape);
  }

  void flatten(int64_t start_dim, int64_t end_dim) {
    const size_t first = wrap_dim("flatten", start_dim, source_.dim());
    const size_t last = wrap_dim("flatten", end_dim, source_.dim());
    if (first > last) {
      fail(ErrorCode::InvalidArgument, "flatten", "start_dim is {}, which comes after end_dim {}",
           start_dim, end_dim);
    }
    reshape("flatten", first, std::min(last + 1, shape_.size()), {-1});
  }

  void unflatten(int64_t dim, const Shape& sizes) {
    const size_t axis = existing_dim("unflatten", dim);
    reshape("unflatten", axis, axis + 1, sizes);
  }

  void split_into_groups(int64_t dim, int64_t count) {
    const int64_t size = known_size("group_norm", existing_dim("group_norm", dim));
    unflatten(dim, size == 1 ? Shape{1, 1} : Shape{count, size / count});
  }

  void contiguous() { needs_copy_ = !source_.is_contiguous(); }

 private:
  size_t existing_dim(std::string_view caller, int64_t dim) const {
    if (shape_.empty()) fail(ErrorCode::Index, caller, "a 0-d tensor has no dimension {}", dim);
    return wrap_dim(caller, dim, source_.dim());
  }

  int64_t known_size(std::string_view caller, size_t axis) const {
    if (is_unknown_size(shape_[axis])) {
      fail(ErrorCode::Shape, caller, "dimension {} of shape {} must have a known size", axis,
           source_.shape());
    }
    return shape_[axis];
  }

  void erase(size_t axis) {
    shape_.erase(axis);
    strides_.erase(axis);
  }

  /// Replaces a size of -1, and checks that the shape has the spec's number of elements.
  static Shape complete_shape(std::string_view caller, const TensorSpec& spec,
                              const Shape& wanted) {
    Shape shape = wanted;
    int64_t* unknown = std::find(shape.begin(), shape.end(), -1);
    if (unknown != shape.end()) *unknown = 1;
    if (std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; })) {
      fail(ErrorCode::Shape, caller, "shape {} may have one size of -1, and no other negative one",
           wanted);
    }
    const int64_t known = TensorSpec(spec.dtype(), shape).numel();
    if (unknown == shape.end() ? known != spec.numel() : known == 0 || spec.numel() % known != 0) {
      fail(ErrorCode::Shape, caller, "shape {} does not match the {} elements of shape {}", wanted,
           spec.numel(), spec.shape());
    }
    if (unknown != shape.end()) *unknown = spec.numel() / known;
    return shape;
  }

  const TensorSpec& source_;
  Shape shape_;
  Strides strides_;
  int64_t offset_ = 0;
  bool needs_copy_ = false;
};

}  // namespace

Viewed view_of(const TensorSpec& source, const View& view) {
  const Dims& numbers = view.numbers;
  Viewer viewer(source);
  switch (view.kind) {
    case ViewKind::Slice: viewer.slice(numbers[0], numbers[1], numbers[2], numbers[3]); break;
    case ViewKind::Select: viewer.select(numbers[0], numbers[1]); break;
    case ViewKind::Chunk: viewer.chunk(numbers[0], numbers[1], numbers[2]); break;
    case ViewKind::Permute: viewer.permute(numbers); break;
    case ViewKind::Transpose: viewer.transpose(numbers[0], numbers[1]); break;
    case ViewKind::Transposed: viewer.reverse_dims(); break;
    case ViewKind::Flip: viewer.flip(numbers); break;
    case ViewKind::Narrow:
      if (numbers.size() == 4) viewer.require_size(numbers[0], numbers[3]);
      viewer.narrow(numbers[0], numbers[1], numbers[2]);
      break;
    case ViewKind::Diagonal: viewer.diagonal(numbers[0], numbers[1], numbers[2]); break;
    case ViewKind::Toeplitz: viewer.toeplitz(numbers[0], numbers[1]); break;
    case ViewKind::MoveDim: viewer.movedim(numbers[0], numbers[1]); break;
    case ViewKind::Expand: viewer.expand(numbers); break;
    case ViewKind::Squeeze: viewer.squeeze(numbers); break;
    case ViewKind::Unsqueeze: viewer.unsqueeze(numbers[0]); break;
    case ViewKind::View: viewer.view(numbers); break;
    case ViewKind::Reshape: viewer.reshape("reshape", 0, source.shape().size(), numbers); break;
    case ViewKind::Flatten: viewer.flatten(numbers[0], numbers[1]); break;
    case ViewKind::Unflatten:
      viewer.unflatten(numbers[0], Shape(numbers.begin() + 1, numbers.end()));
      break;
    case ViewKind::Contiguous: viewer.contiguous(); break;
    case ViewKind::Groups: viewer.split_into_groups(numbers[0], numbers[1]); break;
  }
  return viewer.result();
}

std::vector<View> split_views(const std::vector<int64_t>& lengths, int64_t dim) {
  int64_t total = 0;
  for (const int64_t length : lengths) {
    if (length < 0 || __builtin_add_overflow(total, length, &total))
      fail(ErrorCode::Shape, "split", "a length is {}, but must be from 0 to the dimension's size",
           length);
  }
  std::vector<View> views;
  views.reserve(lengths.size());
  int64_t start = 0;
  for (const int64_t length : lengths)
    views.push_back({ViewKind::Narrow, {dim, std::exchange(start, start + length), length, total}});
  return views;
}

std::optional<TensorSpec> reshaped(const TensorSpec& source, const Shape& shape) {
  Strides strides = contiguous_strides(shape);
  if (!source.is_contiguous() && source.has_unknown_size()) return std::nullopt;
  // From the last dimension on, each new one takes its elements from a run of evenly spaced ones.
  int64_t run = 1;
  int64_t stride = 1;
  size_t unused = source.shape().size();
  for (size_t i = shape.size(); i-- > 0 && !source.is_contiguous();) {
    while (run % shape[i] != 0) {
      --unused;
      if (source.shape()[unused] == 1) continue;
      if (run == 1) stride = source.strides()[unused];
      if (source.strides()[unused] != run * stride) return std::nullopt;
      run *= source.shape()[unused];
    }
    strides[i] = stride;
    stride *= shape[i];
    run /= shape[i];
  }
  return TensorSpec(source.dtype(), shape, strides, source.device());
}

}  // namespace stridewise::detail
