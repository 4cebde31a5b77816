#include "library_inference.h"
#include "stridewise/detail/fail.h"

namespace stridewise::graph {
namespace {

using detail::fail;

/// No tensor has a size this large, and a few of them add up without overflow.
constexpr int64_t kBeyondSizes = int64_t{1} << 60;

int64_t known_size(std::string_view op, const Shape& shape, size_t dim) {
  if (!is_unknown_size(shape[dim])) return shape[dim];
  fail(ErrorCode::Shape, op, "dimension {} of shape {} must have a known size", dim, shape);
}

/// A size times a count. Refuses a product that is unknown or too large.
int64_t repeated_size(std::string_view op, const Shape& shape, size_t dim, int64_t count) {
  if (count == 1) return shape[dim];
  int64_t size = 0;
  if (__builtin_mul_overflow(known_size(op, shape, dim), count, &size))
    fail(ErrorCode::Shape, op, "{} times dimension {} of shape {} exceeds the limit of 2^60 bytes",
         count, dim, shape);
  return size;
}

/// A size that only the limit on tensors bounds, beside `others` elements in the other dimensions.
int64_t unbounded_size(int64_t others) {
  return unknown_size(
      std::min((int64_t{1} << kBoundBits) - 1, (kBeyondSizes >> 5) / std::max<int64_t>(others, 1)));
}

Shape at_least_1d(const Shape& shape) { return shape.empty() ? Shape{1} : shape; }

class LibraryShapes {
 public:
  LibraryShapes(const Op& op, DType dtype, const NamedArguments& arguments, const TensorSpec& first,
                ResultSpecs& results)
      : op_(op.name),
        id_(op.id),
        dtype_(dtype),
        arguments_(arguments),
        input_(first),
        results_(results) {}

  void infer() {
    switch (id_) {
      case OpId::index: return add(dtype_, masked_shape());
      case OpId::embedding_bag: return add(dtype_, embedding_bag());
      case OpId::one_hot: return one_hot();
      case OpId::repeat_interleave: return repeat_interleave();
      case OpId::bincount: return bincount();
      case OpId::cat:
      case OpId::stack: return join();
      case OpId::pad: return pad();
      case OpId::repeat:
      case OpId::tile: return add(dtype_, repeated());
      case OpId::topk:
      case OpId::kthvalue: return rank();
      case OpId::searchsorted:
      case OpId::bucketize: return search();
      case OpId::isin: return add(DType::Bool, shape_of("elements"));
      case OpId::masked_scatter: return add(dtype_, masked_scatter());
      case OpId::roll: return roll();
      case OpId::index_put: check_index_put(); break;
      case OpId::index_add:
      case OpId::index_copy:
      case OpId::index_fill: check_slices(); break;
      case OpId::select_scatter:
      case OpId::slice_scatter: check_view_scatter(); break;
      default: check_scatter();
    }
    add(dtype_, input_.shape());
    // In PyTorch these change a clone of the input, which keeps the order of its dimensions.
    const bool clones = id_ == OpId::index_put || id_ == OpId::index_fill ||
                        id_ == OpId::select_scatter || id_ == OpId::slice_scatter;
    if (clones && input_.is_dense() && !input_.is_contiguous() && !input_.has_unknown_size())
      results_[0] = {dtype_, input_.shape(), input_.strides(), input_.device()};
  }

 private:
  void add(DType dtype, const Shape& shape) {
    results_.emplace_back(dtype, shape, input_.device());
  }

  static bool is_channels_last(const TensorSpec& spec) {
    return spec.dim() == 4 && !spec.is_contiguous() && detail::is_channels_last(spec);
  }

  void add_with_layout(const Shape& shape, bool has_channels_last) {
    add(dtype_, shape);
    if (has_channels_last)
      results_[0] = {dtype_, shape, detail::channels_last_strides(shape), input_.device()};
  }

  // As in PyTorch, these two keep an input channels-last, but for a circular pad and a flat roll.
  void pad() {
    const Shape shape = padded();
    add_with_layout(shape, is_channels_last(input_) && arguments_.word("mode") != "circular");
  }
  void roll() {
    check_roll();
    add_with_layout(input_.shape(),
                    is_channels_last(input_) && !arguments_.integers("dims").empty());
  }

  size_t dim() const { return detail::wrap_dim(op_, arguments_.integer("dim"), input_.dim()); }
  /// A number has none.
  Shape shape_of(std::string_view name) const {
    return arguments_.operand(name).is_scalar() ? Shape() : arguments_.spec(name).shape();
  }

  void require_shape(std::string_view name, const Shape& shape) const {
    if (shape_of(name) == shape) return;
    fail(ErrorCode::Shape, op_, "{} has shape {}, but must have shape {}", name, shape_of(name),
         shape);
  }

  void require_word(std::string_view name, std::initializer_list<std::string_view> words) const {
    if (!arguments_.has(name) || std::count(words.begin(), words.end(), arguments_.word(name)) != 0)
      return;
    std::string choices;
    for (const std::string_view word : words)
      choices += detail::formatted(R"({}"{}")", choices.empty() ? "" : ", ", word);
    fail(ErrorCode::InvalidArgument, op_, R"({} is "{}", but must be one of {})", name,
         arguments_.word(name), choices);
  }

  const TensorSpec& indices(std::string_view name) const {
    check_index_dtype(op_, name, arguments_.spec(name).dtype());
    return arguments_.spec(name);
  }

  /// The shape of `input[indices]`. A mask stands for vectors of an unknown length, which broadcast
  /// with the other indices. So beside an index of shape [2, 5], that length can only be 5 or 1.
  Shape masked_shape() const {
    const Indexing indexing = indexing_by_list(op_, input_, arguments_.list());
    const TensorSpec one(DType::Int64, {1});
    PerOperand<const TensorSpec*> specs;
    std::optional<int64_t> most;
    for (const Argument& item : arguments_.list()) {
      const auto* operand = std::get_if<Operand>(&item);
      if (operand != nullptr) specs.push_back(is_mask(item) ? &one : &operand->spec());
      if (is_mask(item)) most = std::max(most.value_or(0), operand->spec().numel());
    }
    Shape shape = indexing.picked_shape(input_, specs);
    if (!most) return shape;
    const size_t index_rank = shape.size() - (input_.shape().size() - indexing.dims.size());
    int64_t& last = shape[indexing.first_picked_dim() + index_rank - 1];
    if (last == 1) last = unknown_size(*most);
    return shape;
  }

  Shape embedding_bag() const {
    check_table(op_, arguments_);
    require_word("mode", {"sum", "mean", "max"});
    if (indices("input").dim() != (arguments_.has("offsets") ? 1 : 2)) {
      fail(ErrorCode::Shape, op_,
           "input has shape {}, but must be a vector with offsets, or a matrix without them",
           input_.shape());
    }
    if (arguments_.has("per_sample_weights")) {
      require_shape("per_sample_weights", input_.shape());
      if (arguments_.word("mode") != "sum")
        fail(ErrorCode::InvalidArgument, op_,
             R"(per_sample_weights is given, but mode is not "sum")");
    }
    const int64_t width = arguments_.spec("weight").shape()[1];
    if (!arguments_.has("offsets")) return {input_.shape()[0], width};
    const Shape& offsets = indices("offsets").shape();
    const bool has_end = arguments_.flag("include_last_offset");
    if (offsets.size() != 1 || (has_end && known_size(op_, offsets, 0) == 0))
      fail(ErrorCode::Shape, op_, "offsets has shape {}, but must be a vector{}", offsets,
           has_end ? " with a last offset" : "");
    return {offsets[0] - (has_end ? 1 : 0), width};
  }

  void one_hot() {
    if (input_.numel() == 0)
      fail(ErrorCode::InvalidArgument, op_, "input is empty, so num_classes must be given");
    Shape shape = input_.shape();
    shape.push_back(unbounded_size(input_.numel()));
    add(DType::Int64, shape);
  }

  /// Without `repeats`, the input is the repeats of its own positions.
  void repeat_interleave() {
    const std::string_view name = arguments_.has("repeats") ? "repeats" : "input";
    const TensorSpec& repeats = indices(name);
    check_vector(op_, name, repeats);
    Shape shape = arguments_.has("dim") ? at_least_1d(input_.shape()) : Shape{input_.numel()};
    if (repeats.numel() != 1 && repeats.numel() != size_bound(shape[dim()])) {
      fail(ErrorCode::Shape, op_, "repeats has shape {}, but must have one element or {}",
           repeats.shape(), size_bound(shape[dim()]));
    }
    shape[dim()] = 1;
    if (arguments_.integer("output_size") < 0)
      fail(ErrorCode::InvalidArgument, op_, "output_size is {}, but must not be negative",
           arguments_.integer("output_size"));
    shape[dim()] = arguments_.has("output_size")
                       ? arguments_.integer("output_size")
                       : unbounded_size(TensorSpec(dtype_, shape).numel());
    add(dtype_, shape);
  }

  void bincount() {
    if (input_.dim() != 1)
      fail(ErrorCode::Shape, op_, "input has shape {}, but must be a vector", input_.shape());
    if (arguments_.integer("minlength") < 0)
      fail(ErrorCode::InvalidArgument, op_, "minlength is {}, but must not be negative",
           arguments_.integer("minlength"));
    if (!arguments_.has("weights")) return add(DType::Int64, {unbounded_size(1)});
    require_shape("weights", input_.shape());
    const DType weights = arguments_.spec("weights").dtype();
    if (kComplexes.contains(weights))
      fail(ErrorCode::DType, op_, "weights is {}, but must be real", weights);
    add(weights == DType::Float32 ? weights : DType::Float64, {unbounded_size(1)});
  }

  void check_scatter() const {
    if (id_ == OpId::scatter) require_word("reduce", {"add", "multiply"});
    if (id_ == OpId::scatter_reduce)
      require_word("reduce", {"sum", "prod", "mean", "amax", "amin"});
    const std::string_view reduce = arguments_.word("reduce");
    if ((kComplexes.contains(dtype_) && reduce.starts_with("am")) ||
        (dtype_ == DType::Bool && reduce == "mean"))
      fail(ErrorCode::DType, op_, R"(input is {}, which has no "{}")", dtype_, reduce);
    const Indexing indexing = {op_, Indexing::Form::Elements, false, {static_cast<int64_t>(dim())}};
    // As in PyTorch, an empty index may have any shape.
    if (indices("index").numel() == 0) return;
    const TensorSpec index(DType::Int64, at_least_1d(shape_of("index")));
    indexing.picked_shape({dtype_, at_least_1d(input_.shape())}, std::array{&index});
    if (arguments_.operand("src").is_scalar()) return;
    const Shape src = at_least_1d(shape_of("src"));
    const auto fits = [](int64_t size, int64_t room) {
      return size == room || size_bound(size) <= room;
    };
    if (!std::equal(index.shape().begin(), index.shape().end(), src.begin(), src.end(), fits))
      fail(ErrorCode::Shape, op_,
           "index has shape {}, but must have the rank of src of shape {}, and no larger size",
           shape_of("index"), shape_of("src"));
  }

  void check_index_put() const {
    Shape picked = masked_shape();
    Shape values = shape_of("values");
    while (values.size() > picked.size() && values[0] == 1) values.erase(0);
    // The run checks a size that a mask decides.
    const auto fits = [](int64_t own, int64_t size) {
      return own == 1 || own == size || is_unknown_size(size);
    };
    if (values.size() > picked.size() ||
        !std::equal(values.begin(), values.end(), picked.end() - values.size(), fits))
      fail(ErrorCode::Shape, op_, "values has shape {}, which does not broadcast to {}",
           shape_of("values"), picked);
  }

  /// For index_add, index_copy and index_fill.
  void check_slices() const {
    check_vector(op_, "index", indices("index"));
    Shape slices = at_least_1d(input_.shape());
    slices[dim()] = at_least_1d(shape_of("index"))[0];
    if (id_ == OpId::index_fill) return require_shape("value", {});
    if (at_least_1d(shape_of("source")) != slices) require_shape("source", slices);
  }

  Shape masked_scatter() const {
    Shape shape = input_.shape();
    if (!detail::broadcast_with(shape, shape_of("mask")))
      detail::refuse_shapes(op_, "mask", arguments_.spec("mask"), "input", input_);
    return shape;
  }

  void check_view_scatter() const {
    if (input_.dim() == 0) fail(ErrorCode::Index, op_, "input is 0-d, but needs a dimension");
    require_shape("src",
                  detail::view_of(input_, scattered_view(arguments_, static_cast<int64_t>(dim())))
                      .spec.shape());
  }

  /// As in PyTorch, `cat` skips an empty vector beside tensors of any rank, and the result is
  /// channels-last if all of them are.
  void join() {
    const bool stacks = id_ == OpId::stack;
    const TensorSpec* first = &input_;
    for (const Argument& part : arguments_.list()) {
      if (!stacks && first->shape() == Shape{0}) first = &std::get<Operand>(part).spec();
    }
    if (!stacks && first->shape() == Shape{0}) return add(dtype_, {0});
    Shape shape = first->shape();
    const size_t along =
        detail::wrap_dim(op_, arguments_.integer("dim"), first->dim() + (stacks ? 1 : 0));
    int64_t total = 0;
    bool has_channels_last = !stacks;
    for (const Argument& part : arguments_.list()) {
      const TensorSpec& spec = std::get<Operand>(part).spec();
      if (!stacks && spec.dim() == 0)
        fail(ErrorCode::Shape, op_, "a tensor is 0-d, which only stack takes");
      if (!stacks && spec.shape() == Shape{0}) continue;
      if (!stacks && spec.dim() == first->dim()) {
        shape[along] = known_size(op_, spec.shape(), along);
        total = std::min(total + shape[along], kBeyondSizes);
      }
      if (spec.shape() != shape) {
        fail(ErrorCode::Shape, op_, "tensor {} has shape {}, which does not match {}{}",
             &part - arguments_.list().data(), spec.shape(), first->shape(),
             stacks ? "" : detail::formatted(" beside dimension {}", along));
      }
      has_channels_last = has_channels_last && is_channels_last(spec);
    }
    stacks ? shape.insert(along, std::ssize(arguments_.list())) : void(shape[along] = total);
    add_with_layout(shape, has_channels_last);
  }

  /// The margins come in pairs, from the last dimension on.
  Shape padded() const {
    require_word("mode", {"constant", "reflect", "replicate", "circular"});
    const std::string_view mode = arguments_.word("mode");
    const Dims margins = arguments_.integers("pad");
    Shape shape = input_.shape();
    if (margins.size() % 2 != 0 || margins.size() > 2 * shape.size())
      fail(ErrorCode::InvalidArgument, op_,
           "pad is {}, but must have a pair for each of some last dimensions of {}", margins,
           shape);
    for (size_t pair = 0; pair < margins.size() / 2; ++pair) {
      const size_t dim = shape.size() - 1 - pair;
      const auto [least, most] = std::minmax({margins[2 * pair], margins[2 * pair + 1]});
      if (least == 0 && most == 0) continue;
      const int64_t size = known_size(op_, shape, dim);
      const int64_t widest =
          mode == "reflect"
              ? size - 1
              : (mode == "circular" || (mode == "replicate" && size == 0) ? size : kBeyondSizes);
      if (most > std::max<int64_t>(widest, 0) || least < -size || size + least + most < 0 ||
          (mode == "circular" && most > 0 && most > size + std::min<int64_t>(least, 0))) {
        fail(ErrorCode::Shape, op_,
             R"(pad is {}, which is too much for dimension {} of shape {} in mode "{}")", margins,
             dim, input_.shape(), mode);
      }
      shape[dim] += least + most;
    }
    return shape;
  }

  Shape repeated() const {
    Dims counts = arguments_.integers(id_ == OpId::tile ? "dims" : "repeats");
    Shape shape = input_.shape();
    if ((id_ == OpId::repeat && counts.size() < shape.size()) ||
        std::any_of(counts.begin(), counts.end(), [](int64_t count) { return count < 0; }))
      fail(ErrorCode::InvalidArgument, op_,
           "the counts are {}, but each dimension of shape {} needs one from 0 on", counts, shape);
    while (counts.size() < shape.size()) counts.insert(0, 1);
    while (shape.size() < counts.size()) shape.insert(0, 1);
    for (size_t dim = 0; dim < shape.size(); ++dim)
      shape[dim] = repeated_size(op_, shape, dim, counts[dim]);
    return shape;
  }

  void check_roll() const {
    const Dims shifts = arguments_.integers("shifts");
    const Dims dims = arguments_.integers("dims");
    if (shifts.size() != std::max<size_t>(dims.size(), 1))
      fail(ErrorCode::InvalidArgument, op_,
           "shifts is {} and dims is {}, but each dimension needs one shift", shifts, dims);
    for (const int64_t dim : dims) detail::wrap_dim(op_, dim, input_.dim());
  }

  void rank() {
    const int64_t k = arguments_.integer("k");
    const int64_t least = id_ == OpId::topk ? 0 : 1;
    const int64_t size = size_bound(at_least_1d(input_.shape())[dim()]);
    if (k < least || k > size)
      fail(ErrorCode::Index, op_, "k is {}, but must be from {} to {}, the size of dimension {}", k,
           least, size, dim());
    if (input_.dim() == 0 && k == 0) return add_with_indices({0});
    Shape shape = input_.shape();
    if (!shape.empty()) shape[dim()] = id_ == OpId::topk ? k : 1;
    if (!shape.empty() && id_ == OpId::kthvalue && !arguments_.flag("keepdim")) shape.erase(dim());
    add_with_indices(shape);
  }

  void add_with_indices(const Shape& shape) {
    add(dtype_, shape);
    add(DType::Int64, shape);
  }

  void search() {
    const std::string_view name = id_ == OpId::bucketize ? "boundaries" : "sorted_sequence";
    const Shape sorted = shape_of(name);
    const Shape shape = shape_of("input");
    require_word("side", {"left", "right"});
    if (arguments_.flag("right") && arguments_.word("side") == "left")
      fail(ErrorCode::InvalidArgument, op_, R"(side is "left", but right is true)");
    const bool has_rows = id_ == OpId::searchsorted && sorted.size() > 1 &&
                          shape.size() == sorted.size() &&
                          std::equal(sorted.begin(), sorted.end() - 1, shape.begin());
    if (sorted.size() != 1 && !has_rows) {
      fail(ErrorCode::Shape, op_, "{} has shape {}, but must be a vector{}", name, sorted,
           id_ == OpId::bucketize
               ? ""
               : detail::formatted(", or have a row for each row of input of shape {}", shape));
    }
    if (arguments_.has("sorter")) {
      indices("sorter");
      require_shape("sorter", sorted);
    }
    const bool is_narrow = arguments_.flag("out_int32");
    if (is_narrow && size_bound(sorted.back()) > INT32_MAX)
      fail(ErrorCode::Overflow, op_, "{} has shape {}, whose indices do not fit int32", name,
           sorted);
    add(is_narrow ? DType::Int32 : DType::Int64, shape);
  }

  const std::string_view op_;
  const OpId id_;
  const DType dtype_;
  const NamedArguments& arguments_;
  /// The first tensor.
  const TensorSpec& input_;
  ResultSpecs& results_;
};

}  // namespace

void infer_library(const Op& op, DType dtype, std::span<const Argument> arguments, Specs inputs,
                   ResultSpecs& results) {
  PerOperand<Argument> current;
  PerOperand<TensorSpec> specs;
  specs.reserve(inputs.size());
  for (const Argument& argument : arguments) {
    const auto* operand = std::get_if<Operand>(&argument);
    if (operand == nullptr || operand->is_scalar()) {
      current.push_back(argument);
      continue;
    }
    // Of the spec of a computed value, only the layout counts.
    const TensorSpec& layout = *inputs[specs.size()];
    current.emplace_back(Operand(specs.emplace_back(operand->spec().dtype(), layout.shape(),
                                                    layout.strides(), operand->spec().device())));
  }
  LibraryShapes(op, dtype, {op.signature, current}, specs[0], results).infer();
}

void check_vector(std::string_view op, std::string_view name, const TensorSpec& spec) {
  if (spec.dim() > 1)
    fail(ErrorCode::Shape, op, "{} has shape {}, but must be a vector", name, spec.shape());
}

void check_table(std::string_view op, const NamedArguments& arguments) {
  const Shape& shape = arguments.spec("weight").shape();
  if (shape.size() != 2)
    fail(ErrorCode::Shape, op, "weight has shape {}, but must be a matrix", shape);
  if (arguments.has("max_norm"))
    fail(ErrorCode::InvalidArgument, op,
         "max_norm is given, but it would change weight, which is not offered");
  const int64_t padding = arguments.integer("padding_idx");
  if (arguments.has("padding_idx") &&
      (padding < -size_bound(shape[0]) || padding >= size_bound(shape[0])))
    fail(ErrorCode::Index, op, "padding_idx is {}, which is no row of weight of shape {}", padding,
         shape);
}

}  // namespace stridewise::graph
