// The ops that are copies between views: `cat`, `stack`, `pad`, `roll`, `repeat` and `tile`.
#include "recipe.h"
#include "stridewise/detail/fail.h"

namespace stridewise::runtime {
namespace {

/// A stretch of a result's dimension, and where its elements come from.
struct Segment {
  int64_t length;
  int64_t from;
  /// 1, -1 for a reflection, or 0 for a repetition.
  int64_t step;
  bool is_constant = false;
};

/// Those of one dimension, in order.
using Segments = std::array<Segment, 3>;

/// The margins are `before` and `after`. A negative one crops.
Segments padded(std::string_view mode, int64_t size, int64_t before, int64_t after) {
  const int64_t begin = -before;
  const int64_t end = size + after;
  // These are numbered as the input's elements are, so that the left margin's are negative.
  const int64_t middle = std::clamp<int64_t>(0, begin, end);
  const int64_t right = std::clamp(size, begin, end);
  Segments segments = {
      {{middle - begin, 0, 0}, {right - middle, middle, 1}, {end - right, size - 1, 0}}};
  if (mode == "reflect") {
    segments[0] = {segments[0].length, -begin, -1};
    segments[2] = {segments[2].length, 2 * (size - 1) - right, -1};
  } else if (mode == "circular") {
    segments[0] = {segments[0].length, right + begin, 1};
    segments[2] = {segments[2].length, middle, 1};
  }
  segments[0].is_constant = segments[2].is_constant = mode == "constant";
  return segments;
}

class Joiner : Recipe {
 public:
  explicit Joiner(const LibraryCall& call) : Recipe(call), out_(result(0)) {}

  void run() {
    if (axes_.op.id == OpId::pad) return pad();
    if (out_.numel() == 0) return;
    if (call_.node.is_join()) return join_parts();
    axes_.op.id == OpId::roll ? roll() : repeat();
  }

 private:
  void join_parts() const {
    const auto dim = static_cast<int64_t>(
        detail::wrap_dim(axes_.op.name, arguments_.integer("dim"), out_.dim()));
    if (!interleaves(dim)) return concatenate(out_, dim);
    // Each part would be written an element at a time, but a transposition has vector code.
    const Tensor planes = allocate(out_.dtype(), out_.movedim(dim, 0).shape()).movedim(0, dim);
    concatenate(planes, dim);
    copy(planes, out_);
  }

  /// Whether a CPU joins many single elements of a few parts, as it does channels into pixels.
  bool interleaves(int64_t dim) const {
    // The temporary must pay for its calls, and not take much of the memory.
    constexpr int64_t kLeastElements = 2048;
    constexpr int64_t kMostElements = 16 << 20;
    const int64_t parts = std::ssize(call_.inputs);
    const int64_t size = itemsize(out_.dtype());
    return out_.device().is_cpu() && out_.stride(dim) == 1 && out_.size(dim) == parts &&
           parts > 1 && out_.numel() >= kLeastElements && out_.numel() <= kMostElements &&
           size <= 4 && (parts <= 4 || parts * size >= 16);
  }

  void concatenate(const Tensor& whole, int64_t dim) const {
    int64_t start = 0;
    for (const Tensor& part : call_.inputs) {
      if (part.numel() == 0) continue;
      const bool stacks = axes_.op.id == OpId::stack;
      const int64_t first = std::exchange(start, start + (stacks ? 1 : part.size(dim)));
      copy(part, stacks ? whole.select(dim, first) : whole.slice(dim, first, start),
           axes_.value_dtype);
    }
  }

  void pad() {
    const std::string_view mode = arguments_.word("mode");
    if (arguments_.has("value") && mode != "constant" && arguments_.number("value") != 0)
      detail::fail(ErrorCode::InvalidArgument, "pad", R"(value is given, but mode is "{}")", mode);
    if (mode == "constant")
      value_ = fill(allocate(input_.dtype(), {}),
                    arguments_.has("value") ? arguments_.operand("value") : Operand(0));
    const Dims margins = arguments_.integers("pad");
    for (size_t pair = 0; pair < margins.size() / 2; ++pair) {
      const int64_t dim = input_.dim() - 1 - static_cast<int64_t>(pair);
      cuts_.emplace_back(dim,
                         padded(mode, input_.size(dim), margins[2 * pair], margins[2 * pair + 1]));
    }
    // Margins beside short rows share their cache lines, so one fill of everything is quicker.
    constexpr int64_t kShortRowBytes = 128;
    is_filled_ = mode == "constant" && !cuts_.empty() && out_.numel() != 0 &&
                 out_.stride(-1) == 1 && out_.size(-1) > input_.size(-1) &&
                 out_.size(-1) * itemsize(out_.dtype()) <= kShortRowBytes;
    if (is_filled_) copy(value_, out_);
    copy_segments(input_, out_, cuts_.size());
  }

  void roll() {
    const Dims shifts = arguments_.integers("shifts");
    const Dims dims = arguments_.integers("dims");
    const bool is_flat = dims.empty() || input_.dim() == 0;
    const Tensor from = is_flat ? dense(input_, input_.dtype()).view({-1}) : input_;
    Dims totals = Dims::filled(from.shape().size(), 0);
    for (size_t i = 0; i < shifts.size(); ++i) {
      const size_t dim = is_flat ? 0 : detail::wrap_dim("roll", dims[i], from.dim());
      const int64_t size = from.shape()[dim];
      totals[dim] = (totals[dim] + shifts[i] % size + size) % size;
    }
    for (int64_t dim = from.dim(); dim-- > 0;) {
      const int64_t rest = from.size(dim) - totals[dim];
      if (totals[dim] != 0)
        cuts_.emplace_back(dim, Segments{{{totals[dim], rest, 1}, {rest, 0, 1}}});
    }
    copy_segments(from, is_flat ? writable(0, out_).view({-1}) : out_, cuts_.size());
    deliver();
  }

  /// Copies each combination of the segments of the first `count` cuts.
  void copy_segments(const Tensor& from, const Tensor& to, size_t count) const {
    if (to.numel() == 0) return;
    if (count == 0) return void(copy(from, to));
    const auto& [dim, segments] = cuts_[count - 1];
    int64_t start = 0;
    for (const auto [length, first, step, is_constant] : segments) {
      if (length == 0) continue;
      const Tensor part = to.narrow(dim, std::exchange(start, start + length), length);
      if (is_constant) {
        if (!is_filled_) copy(value_, part);
      } else if (step < 0) {
        copy_segments(from.narrow(dim, first + 1 - length, length).slice(dim, {}, {}, -1), part,
                      count - 1);
      } else {
        copy_segments(from.narrow(dim, first, step == 0 ? 1 : length), part, count - 1);
      }
    }
  }

  void repeat() const {
    Tensor from = input_;
    while (from.dim() < out_.dim()) from = from.unsqueeze(0);
    repeat_from(from, out_, out_.dim() - 1);
  }

  /// Splits each dimension into its copies and the input's elements, so that one broadcast does
  /// all. The dimensions after `dim` are split already.
  void repeat_from(const Tensor& from, const Tensor& to, int64_t dim) const {
    if (dim < 0) return void(copy(from, to));
    const int64_t size = from.size(dim);
    const int64_t copies = to.size(dim) / size;
    if (copies == 1 || size == 1) return repeat_from(from, to, dim - 1);
    if (to.shape().size() < kMaxDims)
      return repeat_from(from.unsqueeze(dim), to.unflatten(dim, {copies, size}), dim - 1);
    for (int64_t i = 0; i < copies; ++i) repeat_from(from, to.narrow(dim, i * size, size), dim - 1);
  }

  const Tensor& out_;
  /// The dimensions that are made of segments, from the last to the first.
  detail::SmallVector<std::pair<int64_t, Segments>, 4> cuts_;
  Tensor value_;
  /// Whether all of the result has that value already.
  bool is_filled_ = false;
};

}  // namespace

void join(const LibraryCall& call) { Joiner(call).run(); }

}  // namespace stridewise::runtime
