// The ops that give their input with some elements changed. Each refuses all that it will before it
// writes an `out`.
#include "picks.h"
#include "stepwise.h"
#include "stridewise/detail/fail.h"

namespace stridewise::runtime {
namespace {

class Scatterer : IndexingRecipe {
 public:
  explicit Scatterer(const LibraryCall& call)
      : IndexingRecipe(call),
        dtype_(axes_.value_dtype),
        combine_(combination()),
        wide_(combine_ == Combine::Replace ? dtype_ : widen_half(dtype_)),
        has_out_(results_[0].has_value()),
        out_(result(0)) {}

  void run() {
    switch (axes_.op.id) {
      case OpId::index_put: return put();
      case OpId::index_add:
      case OpId::index_copy:
      case OpId::index_fill: return write_slices();
      case OpId::masked_scatter: return write_masked();
      case OpId::select_scatter:
      case OpId::slice_scatter: return write_view();
      default: return write_elements();
    }
  }

 private:
  using Form = graph::Indexing::Form;

  Combine combination() const {
    const std::string_view reduce = arguments_.word("reduce");
    if (reduce == "multiply" || reduce == "prod") return Combine::Multiply;
    if (reduce == "amax" || reduce == "amin")
      return reduce == "amax" ? Combine::Maximum : Combine::Minimum;
    const bool adds = !reduce.empty() || arguments_.flag("accumulate") ||
                      axes_.op.id == OpId::scatter_add || axes_.op.id == OpId::index_add;
    return adds ? Combine::Add : Combine::Replace;
  }

  static Tensor at_least_1d(const Tensor& tensor) {
    return tensor.dim() == 0 ? tensor.view({1}) : tensor;
  }

  void write_elements() {
    const Tensor index = at_least_1d(arguments_.tensor("index"));
    if (index.numel() == 0) return copy_input(out_);
    Tensor src =
        arguments_.operand("src").is_scalar() ? Tensor() : at_least_1d(arguments_.tensor("src"));
    for (int64_t dim = 0; dim < src.dim() && src.numel() != 0; ++dim)
      src = src.slice(dim, 0, index.size(dim));
    write(at_least_1d(make_target()), along_dim(Form::Elements, false, index),
          cast(src.numel() != 0 ? src : arguments_.operand("src")));
  }

  void write_slices() {
    const bool fills = axes_.op.id == OpId::index_fill;
    Tensor values = cast(arguments_.operand(fills ? "value" : "source"));
    if (arguments_.has("alpha") &&
        arguments_.operand("alpha").scalar().to<Complex<double>>() != Complex<double>{1, 0})
      values = apply(OpId::mul, {values, arguments_["alpha"]}, {}, wide_);
    write(at_least_1d(make_target()),
          along_dim(Form::Slices, fills, at_least_1d(arguments_.tensor("index"))), values);
  }

  void put() {
    Tensor values = cast(arguments_.operand("values"));
    const std::span<const Argument> list = arguments_.list();
    if (list.size() == 1 && graph::is_mask(list[0]) && values.numel() == 1 &&
        combine_ == Combine::Replace && !kFloat8s.contains(dtype_) && !picks_long_rows(list[0])) {
      Tensor mask = *graph::operand_in(list[0]).tensor();
      while (mask.dim() < input_.dim()) mask = mask.unsqueeze(-1);
      apply(OpId::where, {mask, values.view({}), input_}, out_);
      return;
    }
    Tensor view = make_target();
    const Picks picks = picks_of(list, view);
    const Shape picked = picks.shape(view.spec());
    while (values.shape().size() > picked.size()) values = values[0];
    if (Shape both = picked; !detail::broadcast_with(both, values.shape()) || both != picked) {
      detail::fail(ErrorCode::Shape, axes_.op.name,
                   "values has shape {}, which does not broadcast to {}", values.shape(), picked);
    }
    write(view, picks, values);
  }

  /// Whether a mask picks so many elements with each of its own that, in place, it is quicker to
  /// find those than to pass over all. A GPU would have to be waited for.
  bool picks_long_rows(const Argument& mask) const {
    constexpr int64_t kLongRow = 64;
    return is_input(out_) && out_.device().is_cpu() && out_.stride(-1) == 1 &&
           out_.numel() / kLongRow >= graph::operand_in(mask).spec().numel();
  }

  void write_masked() {
    Tensor view = at_least_1d(make_target());
    const Tensor mask = arguments_.tensor("mask").expand(view.shape());
    const Picks picks = picks_of(std::array{Argument(mask)}, view);
    const int64_t count = picks.indices[0].numel();
    const Tensor& source = arguments_.tensor("source");
    if (count > source.numel()) {
      detail::fail(ErrorCode::Shape, axes_.op.name,
                   "mask has {} true elements, but source of shape {} has fewer", count,
                   source.shape());
    }
    write(view, picks,
          cast(dense(source, source.dtype()).view({source.numel()}).slice(0, 0, count)));
  }

  void write_view() {
    const Tensor view =
        out_.restrided(detail::view_of(out_.spec(), graph::scattered_view(arguments_, dim())));
    if (view.numel() != out_.numel()) copy_input(out_);
    copy(arguments_.tensor("src"), view, dtype_);
  }

  // What the ops above share.

  Picks along_dim(Form form, bool wraps, const Tensor& index) const {
    Picks picks = {{axes_.op.name, form, wraps, {dim()}}, {}};
    picks.indices.push_back(index);
    return picks;
  }

  /// New elements, rounded to the input's dtype, in the one that they are combined in.
  Tensor cast(const Operand& values) const {
    if (values.is_scalar()) return dense(constant(dtype_, values.scalar()), wide_);
    const Tensor& tensor = *values.tensor();
    if (tensor.dtype() == wide_ && wide_ == dtype_ && dtype_ != DType::Bool &&
        tensor.device() == input_.device())
      return tensor;
    return copy(tensor, allocate(wide_, tensor.shape()), dtype_);
  }

  /// Chooses where the elements are combined: in the result, or else in a new temporary.
  const Tensor& make_target() {
    target_ = out_.dtype() == wide_ && wide_ == dtype_ ? out_ : allocate(wide_, out_.shape());
    return target_;
  }

  bool is_input(const Tensor& tensor) const { return is_same_view(tensor, input_); }
  void copy_input(const Tensor& to) const {
    if (!is_input(to)) copy(input_, to);
  }

  /// `view` is all of the target, in the shape that the picks are for.
  void write(const Tensor& view, const Picks& picks, Tensor values) const {
    const TensorSpec picked(DType::Bool, picks.shape(view.spec()));
    const int64_t count = picked.numel();
    if (has_out_ || count == 0)
      check_indices(picks.indexing, view.shape(), picks.indices, context_);
    if (values.numel() == 1 && picks.indexing.form == Form::Slices && count > 0)
      values = as_run(values, view, picks.indexing, picked);
    const bool averages = arguments_.word("reduce") == "mean";
    if (wide_ != dtype_ && is_input(out_) && !averages && count < view.numel() / 4) {
      // Only the few halves that change go through float32.
      if (const auto spec = detail::reshaped(out_.spec(), view.shape())) {
        const Tensor halves = out_.restrided({*spec});
        scatter_into(view, picks, dense(gathered(halves, picks), wide_), Combine::Replace);
        combine(view, picks, values);
        return scatter_into(halves, picks, dense(gathered(view, picks), dtype_), Combine::Replace);
      }
    }
    copy_input(target_);
    combine(view, picks, values);
    if (averages) average(view, picks);
    if (out_.dtype() != wide_ || wide_ != dtype_) {
      copy(target_, out_, dtype_);
    } else if (unifies_nans(out_)) {
      count < view.numel() / 4 ? scatter_into(view, picks, gathered(view, picks), Combine::Replace)
                               : void(copy(out_, out_));
    }
  }

  /// Contiguous runs of one value are written faster from a whole run of it. This gives one that
  /// broadcasts to the picked elements, if the target has such runs.
  Tensor as_run(const Tensor& value, const Tensor& view, const graph::Indexing& indexing,
                const TensorSpec& picked) const {
    for (int64_t dim = 0; dim < view.dim(); ++dim) {
      const bool is_after = dim > indexing.dims.back();
      const bool is_before = dim < static_cast<int64_t>(indexing.first_picked_dim());
      if (view.stride(dim) != 1 || view.size(dim) == 1 || (!is_after && !is_before)) continue;
      Shape run = Shape::filled((is_after ? view.dim() : picked.dim()) - dim, 1);
      run[0] = view.size(dim);
      if (picked.numel() > run[0]) return dense(value.view({}).expand(run), wide_);
    }
    return value;
  }

  bool includes_self() const {
    return !arguments_.has("include_self") || arguments_.flag("include_self");
  }

  void combine(const Tensor& view, const Picks& picks, const Tensor& values) const {
    // An extreme can start from any of its own elements.
    if (!includes_self())
      scatter_into(view, picks,
                   combine_ == Combine::Maximum || combine_ == Combine::Minimum
                       ? values
                       : constant(wide_, combine_ == Combine::Add ? 0 : 1),
                   Combine::Replace);
    scatter_into(view, picks, values, combine_);
  }

  /// As in PyTorch, the mean of integers is rounded down.
  void average(const Tensor& sums, Picks picks) const {
    const DType dtype = dtype_ == DType::UInt64 ? dtype_ : DType::Int64;
    // An index that is expanded over a whole dimension gives the same counts all along that.
    Shape shape = sums.shape();
    Tensor& index = picks.indices[0];
    for (int64_t other = 0; other < sums.dim(); ++other) {
      if (other == dim() || index.stride(other) != 0 || index.size(other) != shape[other]) continue;
      shape[other] = 1;
      index = index.narrow(other, 0, 1);
    }
    const Tensor counts = fill(allocate(dtype, shape), 1);
    if (!includes_self()) scatter_into(counts, picks, constant(dtype, 0), Combine::Replace);
    scatter_into(counts, picks, constant(dtype, 1), Combine::Add);
    const auto divide = [&](const Tensor& part) {
      apply(kIntegers.contains(dtype_) ? OpId::floor_divide : OpId::div, {part, counts}, part);
    };
    // A complex division would make a NaN of the other part of an infinity.
    if (kComplexes.contains(dtype_)) divide(sums.view_imag());
    divide(kComplexes.contains(dtype_) ? sums.view_real() : sums);
  }

  const DType dtype_;
  const Combine combine_;
  /// The dtype that elements are combined in.
  const DType wide_;
  const bool has_out_;
  const Tensor& out_;
  Tensor target_;
};

}  // namespace

void scatter(const LibraryCall& call) { Scatterer(call).run(); }

}  // namespace stridewise::runtime
