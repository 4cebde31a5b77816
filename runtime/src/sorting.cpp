// Sorting and selection. The back ends take contiguous tensors, with the axis last or first.
#include <cmath>

#include "recipe.h"

namespace stridewise::runtime {
namespace {

class SortOrSelect : Recipe {
 public:
  explicit SortOrSelect(const LibraryCall& call) : Recipe(call) {}

  void run() {
    switch (axes_.signature.method) {
      case Method::Sort: sort(); break;
      case Method::Median: median(); break;
      case Method::Unique: unique(); break;
      default: select();
    }
    deliver();
  }

 private:
  /// As `writable`, for a buffer whose entries past the count keep their values. New ones are zero.
  Tensor writable_buffer(size_t index, int64_t dim) {
    const bool is_new = !results_[index];
    const Tensor view = result(index).movedim(dim, 0);
    if (is_new) fill(view, 0);
    if (is_direct(index, view)) return view;
    return buffers_.emplace_back(allocate(call_.inferred[index].dtype(), view.shape()), view).first;
  }

  /// It never reads the count on the host, which would have to wait for a GPU.
  void deliver_buffers(const Tensor& count) const {
    for (const auto& [from, to] : buffers_) {
      Shape column = Shape::filled(to.shape().size(), 1);
      column[0] = to.size(0);
      const Tensor ones = fill(allocate(DType::Int64, column), 1);
      const Tensor numbers = apply(OpId::cumsum, {ones, Operand(0)});
      const Tensor is_found = apply(OpId::le, {numbers, count});
      apply(OpId::where, {is_found, from, to}, to, to.dtype());
    }
  }

  void sort() {
    const size_t last = results_.size() - 1;
    const Tensor indices = writable(last, with_dim_last(result(last)));
    const Tensor values = last == 0 ? Tensor() : writable(0, with_dim_last(result(0)));
    if (input_.numel() == 0) return;
    const Tensor elements = dense_values(with_dim_last(input_));
    if (rows_of(elements).length == 1) {
      fill(indices, 0);
      if (last != 0) copy(elements, values);
      return;
    }
    backend_.sort(rows_of(elements), axes_.descending, values.mutable_data_ptr(),
                  indices_of(indices), context_);
  }

  void median() {
    const Tensor values = writable(0, result(0));
    const Tensor indices = axes_.dim ? writable(1, result(1)) : Tensor();
    if (input_.numel() == 0) {
      if (!axes_.dim) fill(values, NAN);
      return;
    }
    const Tensor elements =
        axes_.dim ? dense_values(with_dim_last(input_)) : dense_values(input_).view({-1});
    backend_.median(rows_of(elements), axes_.op.id == OpId::nanmedian, values.mutable_data_ptr(),
                    static_cast<int64_t*>(indices.mutable_data_ptr()), context_);
  }

  void unique() {
    const auto dim = static_cast<int64_t>(axes_.dim.value_or(0));
    const Tensor elements = axes_.dim ? dense_values(input_.movedim(dim, 0))
                                      : dense_values(input_).view({input_.numel()});
    const int64_t count = elements.size(0);
    const auto find = [&](const Tensor& values, const Tensor& inverse, const Tensor& counts,
                          const Tensor& found) {
      const OpId op = axes_.op.id;
      backend_.unique({elements.data_ptr(), elements.dtype(), count,
                       elements.numel() / std::max<int64_t>(count, 1)},
                      op == OpId::unique_consecutive || op == OpId::unique_consecutive_into,
                      {values.mutable_data_ptr(), values.size(0), indices_of(found)},
                      inverse.numel() != 0 ? indices_of(inverse) : nullptr,
                      counts.numel() != 0 ? indices_of(counts) : nullptr, context_);
    };
    if (axes_.signature.has_capacity) {
      const Tensor found = writable(3, result(3));
      find(writable_buffer(0, dim), writable(1, result(1)), writable_buffer(2, 0), found);
      return deliver_buffers(found);
    }
    // A wrong `out` shows only after the work, so nothing goes to one before that.
    const Tensor values = allocate(elements.dtype(), elements.shape());
    const Tensor inverse = results_[1] ? temporary_for(1, *results_[1]) : result(1);
    const Tensor counts = allocate(DType::Int64, call_.inferred[2].shape().bounds());
    const Tensor found = allocate(DType::Int64, {});
    find(values, inverse, counts, found);
    const int64_t groups = fetch(found);
    trim(0, values.slice(0, 0, groups).movedim(0, dim), groups, count);
    trim(2, counts.slice(0, 0, groups), groups, count);
  }

  /// Makes a result of the front of a buffer. It keeps the buffer only if little of that is spare.
  void trim(size_t index, const Tensor& front, int64_t found, int64_t capacity) {
    const Shape shape = found_shape(index, found);
    if (!results_[index] && front.is_contiguous() && found >= capacity - capacity / 8) {
      results_[index] = front.view(shape);
      return;
    }
    deliveries_.emplace_back(front, result(index, shape));
  }

  void select() {
    const bool is_nonzero = axes_.signature.method == Method::Nonzero;
    Shape both = input_.shape();
    detail::broadcast_with(both, call_.inputs.back().shape());
    const Tensor mask = dense(is_nonzero ? input_ : call_.inputs[1].expand(both), DType::Bool);
    const Tensor elements = is_nonzero ? Tensor() : dense_values(input_.expand(both));
    const auto find = [&](const Tensor& buffer, const Tensor& found) {
      const Findings findings = {buffer.mutable_data_ptr(), buffer.size(0), indices_of(found)};
      is_nonzero ? backend_.nonzero(mask, findings, context_)
                 : backend_.masked_select(elements, mask, findings, context_);
    };
    if (axes_.signature.has_capacity) {
      const Tensor found = writable(1, result(1));
      find(writable_buffer(0, 0), found);
      return deliver_buffers(found);
    }
    const Tensor found = allocate(DType::Int64, {});
    find(Tensor(), found);
    find(writable(0, result(0, found_shape(0, fetch(found)))), found);
  }

  Deliveries buffers_;
};

}  // namespace

void sort_or_select(const LibraryCall& call) { SortOrSelect(call).run(); }

}  // namespace stridewise::runtime
