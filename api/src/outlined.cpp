// Arranges the memory of the ops that are not elementwise as the back ends take it.
#include <cmath>

#include "devices.h"
#include "execute.h"
#include "stridewise/overlap.h"
#include "stridewise/reductions.h"

namespace stridewise::detail {
namespace {

/// A view with dimension `from` moved to place `to`.
Tensor moved(Tensor tensor, int64_t from, int64_t to) {
  for (; from < to; ++from) tensor = tensor.transpose(from, from + 1);
  for (; from > to; --from) tensor = tensor.transpose(from, from - 1);
  return tensor;
}

int64_t* indices_of(const Tensor& tensor) { return tensor.data<int64_t>(); }

class OutlinedCall {
 public:
  OutlinedCall(const Outline& outline, const Context& context,
               std::span<std::optional<Tensor>> results)
      : outline_(outline),
        context_(context),
        results_(results),
        backend_(backend_of(outline.results[0].device())),
        input_(borrow("input")) {}

  void run() {
    PerOperand<const Tensor*> outs;
    for (const std::optional<Tensor>& out : results_) {
      if (out) outs.push_back(&*out);
    }
    check_outputs(outline_.op.name, outs);
    switch (outline_.signature.method) {
      case Method::Sort: sort(); break;
      case Method::Median: median(); break;
      case Method::Unique: unique(); break;
      case Method::Nonzero:
      case Method::MaskedSelect: select(); break;
      default: reduce();
    }
    for (const auto& [from, to] : staged_) deliver(from, to);
  }

 private:
  Tensor borrow(std::string_view name) const {
    const Operand& operand = outline_.tensor(name);
    return {operand.spec(), const_cast<void*>(operand.data()), nullptr, true};
  }

  Tensor allocate(DType dtype, const Shape& shape) const {
    return backend_.allocate(TensorSpec(dtype, shape, input_.device()), context_);
  }
  int64_t fetch(const Tensor& count) const { return count.to(kCpu, context_).item<int64_t>(); }
  void deliver(const Tensor& from, const Tensor& to) const {
    copy(from, {.out = to, .context = context_});
  }

  /// A contiguous tensor of that dtype, which is a copy only where it must be.
  Tensor dense(const Tensor& tensor, DType dtype) const {
    if (tensor.is_contiguous() && tensor.dtype() == dtype) return tensor;
    return copy(tensor, {.out = allocate(dtype, tensor.shape()), .context = context_});
  }

  /// The same for elements that are handed on, among which a true bool must be 1.
  Tensor dense_values(const Tensor& tensor) const {
    if (tensor.dtype() != DType::Bool) return dense(tensor, tensor.dtype());
    return copy(tensor, {.out = allocate(DType::Bool, tensor.shape()), .context = context_});
  }

  const Tensor& result(size_t index) {
    const TensorSpec& spec = outline_.results[index];
    if (!results_[index]) results_[index] = allocate(spec.dtype(), spec.shape());
    return *results_[index];
  }

  /// The shape of a result once the data has given its unknown size. An `out` must have it.
  Shape found_shape(size_t index, int64_t found) const {
    Shape shape = outline_.results[index].shape();
    std::replace_if(shape.begin(), shape.end(), is_unknown_size, found);
    if (results_[index])
      check_out_layout(outline_.op.name, outline_.signature.results[index], results_[index]->spec(),
                       shape);
    return shape;
  }

  bool overlaps_inputs(const Tensor& out) const {
    const auto overlaps = [&](std::string_view name) {
      const auto* operand = std::get_if<Operand>(&outline_.argument(name));
      return operand != nullptr &&
             may_overlap(out.spec(), out.data_ptr(), operand->spec(), operand->data());
    };
    return overlaps("input") || overlaps("mask");
  }

  /// Whether a back end can write a view of result `index` where it lies.
  bool is_direct(size_t index, const Tensor& view) const {
    return view.is_contiguous() && view.dtype() == outline_.results[index].dtype() &&
           !overlaps_inputs(view);
  }

  /// That view, or a stand-in that is copied to it in the end.
  Tensor stage(size_t index, const Tensor& view) {
    return is_direct(index, view) ? view : stand_in(index, view);
  }

  Tensor stand_in(size_t index, const Tensor& view) {
    return staged_.emplace_back(allocate(outline_.results[index].dtype(), view.shape()), view)
        .first;
  }

  /// The same for a buffer whose entries past the count keep their values. New ones are zero.
  Tensor stage_buffer(size_t index, int64_t dim) {
    const bool is_new = !results_[index];
    const Tensor view = moved(result(index), dim, 0);
    if (is_new) fill_(view, 0, {.context = context_});
    if (is_direct(index, view)) return view;
    return buffers_.emplace_back(allocate(outline_.results[index].dtype(), view.shape()), view)
        .first;
  }

  /// It never reads the count on the host, which would have to wait for a GPU.
  void deliver_buffers(const Tensor& count) const {
    for (const auto& [from, to] : buffers_) {
      Shape column = Shape::filled(to.shape().size(), 1);
      column[0] = to.size(0);
      const Tensor numbers = fill_(allocate(DType::Int64, column), 1, {.context = context_});
      const Tensor is_found =
          le(cumsum_(numbers, 0, {.context = context_}), count, {.context = context_});
      where(is_found, from, to,
            {.dtype = to.dtype(), .out = to, .casting = Casting::Unsafe, .context = context_});
    }
  }

  void reduce() {
    const Tensor& out = result(0);
    if (out.numel() == 0) return;
    const bool in_order =
        outline_.signature.method == Method::Scan ||
        outline_.op.forms.front().reduction.result == ReductionRule::Result::Index;
    backend_.reduce(make_reduction_plan(input_, outline_.dims, in_order, outline_.value_dtype,
                                        outline_.results[0].dtype(),
                                        overlaps_inputs(out) ? stand_in(0, out) : out),
                    outline_.op.id, outline_.number("correction"), context_);
  }

  Tensor with_dim_last(const Tensor& tensor) const {
    return moved(tensor, static_cast<int64_t>(outline_.dim.value_or(0)),
                 std::max<int64_t>(tensor.dim() - 1, 0));
  }

  /// The rows along the last dimension of a tensor that has elements.
  static Rows rows_of(const Tensor& tensor) {
    const int64_t length = tensor.dim() == 0 ? 1 : tensor.size(-1);
    return {tensor.data_ptr(), tensor.dtype(), tensor.numel() / length, length};
  }

  void sort() {
    const size_t last = results_.size() - 1;
    const Tensor indices = stage(last, with_dim_last(result(last)));
    const Tensor values = last == 0 ? Tensor() : stage(0, with_dim_last(result(0)));
    if (input_.numel() == 0) return;
    const Tensor elements = dense_values(with_dim_last(input_));
    backend_.sort(rows_of(elements), outline_.flag("descending"), values.mutable_data_ptr(),
                  indices_of(indices), context_);
  }

  void median() {
    const Tensor values = stage(0, result(0));
    const Tensor indices = outline_.dim ? stage(1, result(1)) : Tensor();
    if (input_.numel() == 0) {
      if (!outline_.dim) fill_(values, NAN, {.context = context_});
      return;
    }
    const Tensor elements =
        outline_.dim ? dense_values(with_dim_last(input_)) : dense_values(input_).view({-1});
    backend_.median(rows_of(elements), outline_.op.id == OpId::nanmedian, values.mutable_data_ptr(),
                    static_cast<int64_t*>(indices.mutable_data_ptr()), context_);
  }

  void unique() {
    const auto dim = static_cast<int64_t>(outline_.dim.value_or(0));
    const Tensor elements = outline_.dim ? dense_values(moved(input_, dim, 0))
                                         : dense_values(input_).view({input_.numel()});
    const int64_t count = elements.size(0);
    const auto find = [&](const Tensor& values, const Tensor& inverse, const Tensor& counts,
                          const Tensor& found) {
      const OpId op = outline_.op.id;
      backend_.unique({elements.data_ptr(), elements.dtype(), count,
                       elements.numel() / std::max<int64_t>(count, 1)},
                      op == OpId::unique_consecutive || op == OpId::unique_consecutive_into,
                      {values.mutable_data_ptr(), values.size(0), indices_of(found)},
                      inverse.numel() != 0 ? indices_of(inverse) : nullptr,
                      counts.numel() != 0 ? indices_of(counts) : nullptr, context_);
    };
    if (outline_.signature.has_capacity) {
      const Tensor found = stage(3, result(3));
      find(stage_buffer(0, dim), stage(1, result(1)), stage_buffer(2, 0), found);
      return deliver_buffers(found);
    }
    // A wrong `out` shows only after the work, so nothing goes to one before that.
    const Tensor values = allocate(elements.dtype(), elements.shape());
    const Tensor inverse = results_[1] ? stand_in(1, *results_[1]) : result(1);
    const Tensor counts = allocate(DType::Int64, outline_.results[2].shape().bounds());
    const Tensor found = allocate(DType::Int64, {});
    find(values, inverse, counts, found);
    const int64_t groups = fetch(found);
    trim(0, moved(values.slice(0, 0, groups), 0, dim), groups, count);
    trim(2, counts.slice(0, 0, groups), groups, count);
  }

  /// Makes a result of the front of a buffer. It keeps the buffer only if little of that is spare.
  void trim(size_t index, const Tensor& front, int64_t found, int64_t capacity) {
    const Shape shape = found_shape(index, found);
    if (!results_[index] && front.is_contiguous() && found >= capacity - capacity / 8) {
      results_[index] = front.view(shape);
      return;
    }
    if (!results_[index]) results_[index] = allocate(front.dtype(), shape);
    staged_.emplace_back(front, *results_[index]);
  }

  void select() {
    const bool is_nonzero = outline_.signature.method == Method::Nonzero;
    const Tensor mask =
        dense(is_nonzero ? input_ : borrow("mask").expand(outline_.shape), DType::Bool);
    const Tensor elements = is_nonzero ? Tensor() : dense_values(input_.expand(outline_.shape));
    const auto find = [&](const Tensor& buffer, const Tensor& found) {
      const Findings findings = {buffer.mutable_data_ptr(), buffer.size(0), indices_of(found)};
      is_nonzero ? backend_.nonzero(mask, findings, context_)
                 : backend_.masked_select(elements, mask, findings, context_);
    };
    if (outline_.signature.has_capacity) {
      const Tensor found = stage(1, result(1));
      find(stage_buffer(0, 0), found);
      return deliver_buffers(found);
    }
    const Tensor found = allocate(DType::Int64, {});
    find(Tensor(), found);
    const Shape shape = found_shape(0, fetch(found));
    if (!results_[0]) results_[0] = allocate(outline_.results[0].dtype(), shape);
    find(stage(0, *results_[0]), found);
  }

  /// Stand-ins, and the views that they are for.
  using Staged = SmallVector<std::pair<Tensor, Tensor>, 4>;

  const Outline& outline_;
  const Context& context_;
  std::span<std::optional<Tensor>> results_;
  const Backend& backend_;
  const Tensor input_;
  Staged staged_;
  Staged buffers_;
};

}  // namespace

void run_outlined(const Outline& outline, const Context& context,
                  std::span<std::optional<Tensor>> results) {
  OutlinedCall(outline, context, results).run();
}

}  // namespace stridewise::detail
