// The layout of a new output. It is PyTorch's, down to the strides of dimensions of size 1.
#include <numeric>

#include "steps.h"
#include "stridewise/inference.h"

namespace stridewise::detail {
namespace {

using Specs = PerOperand<const TensorSpec*>;

/// Dense strides with the dimensions in `order`, fastest first.
Strides dense_strides(const Shape& shape, const Dims& order) {
  Strides strides = shape;
  int64_t stride = 1;
  for (const int64_t dim : order) {
    strides[dim] = stride;
    stride *= std::max<int64_t>(size_bound(shape[dim]), 1);
  }
  return strides;
}

/// The layout that inputs of one shape agree on, if they do.
std::optional<Strides> shared_layout(const Specs& specs, const Shape& shape) {
  const auto all = [&](auto holds) {
    return std::all_of(specs.begin(), specs.end(),
                       [&](const TensorSpec* spec) { return holds(*spec); });
  };
  if (!all([&](const TensorSpec& spec) { return spec.shape() == shape; })) return std::nullopt;
  if (all(std::mem_fn(&TensorSpec::is_contiguous))) return contiguous_strides(shape);
  if (all(is_channels_last)) return channels_last_strides(shape);
  const Strides& first = specs[0]->strides();
  if (specs[0]->is_dense() &&
      all([&](const TensorSpec& spec) { return spec.strides() == first; })) {
    return first;
  }
  return std::nullopt;
}

enum class Vote { Keep, Swap, Undecided };

/// Asks the inputs in turn whether dimension `faster` should stay faster than `slower`.
Vote vote(const Specs& specs, const Shape& shape, size_t faster, size_t slower) {
  for (const TensorSpec* spec : specs) {
    const auto magnitude = [&](size_t dim) {
      const auto stride = static_cast<uint64_t>(broadcast_stride(*spec, shape, dim));
      return std::min(stride, -stride);
    };
    const uint64_t fast = magnitude(faster);
    const uint64_t slow = magnitude(slower);
    if (fast == 0 || slow == 0) continue;
    if (fast != slow) return fast < slow ? Vote::Keep : Vote::Swap;
    if (size_bound(shape[faster]) > size_bound(shape[slower])) return Vote::Swap;
  }
  return Vote::Undecided;
}

/// An insertion sort from row-major order that steps over undecided pairs.
Dims voted_order(const Specs& specs, const Shape& shape) {
  Dims order = shape;
  std::iota(std::make_reverse_iterator(order.end()), std::make_reverse_iterator(order.begin()), 0);
  for (size_t next = 1; next < order.size(); ++next) {
    size_t moving = next;
    for (size_t other = next; other-- > 0;) {
      const Vote outcome = vote(specs, shape, order[other], order[moving]);
      if (outcome == Vote::Keep) break;
      if (outcome == Vote::Swap) std::swap(order[other], order[std::exchange(moving, other)]);
    }
  }
  return order;
}

}  // namespace

Strides channels_last_strides(const Shape& shape) { return dense_strides(shape, {1, 3, 2, 0}); }

bool is_channels_last(const TensorSpec& spec) {
  if (spec.dim() != 4) return false;
  const Strides expected = channels_last_strides(spec.shape());
  for (size_t dim = 0; dim < 4; ++dim) {
    if (spec.shape()[dim] != 1 && spec.strides()[dim] != expected[dim]) return false;
  }
  return true;
}

Strides output_strides(const Request& request, const Shape& shape) {
  if (shape.size() <= 1) return Strides::filled(shape.size(), 1);
  Specs specs;
  bool has_scalar = false;
  if (request.like != nullptr) specs.push_back(request.like);
  for (size_t i = 0; i < request.inputs.size() && request.like == nullptr; ++i) {
    const Operand& input = request.inputs[i];
    if (!input.is_scalar()) specs.push_back(&input.spec());
    has_scalar = has_scalar || (input.is_scalar() && request.rule.is_promoted(i));
  }
  if (!has_scalar) {
    if (const std::optional<Strides> shared = shared_layout(specs, shape)) return *shared;
  }
  return dense_strides(shape, voted_order(specs, shape));
}

}  // namespace stridewise::detail
