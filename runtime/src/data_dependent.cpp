// The indexing ops whose loops depend on data: on a mask, on offsets, on counts or on the largest
// index.
#include "picks.h"
#include "stridewise/detail/fail.h"

namespace stridewise::runtime {
namespace {

using detail::fail;

class DataDependent : IndexingRecipe {
 public:
  explicit DataDependent(const LibraryCall& call) : IndexingRecipe(call), op_(axes_.op.name) {}

  void run() {
    switch (axes_.op.id) {
      case OpId::index: index(); break;
      case OpId::embedding_bag: embedding_bag(); break;
      case OpId::one_hot: one_hot(); break;
      case OpId::repeat_interleave: repeat_interleave(); break;
      default: bincount();
    }
    deliver();
  }

 private:
  void index() {
    const std::span<const Argument> list = arguments_.list();
    if (list.size() == 1 && graph::operand_in(list[0]).spec().dim() == input_.dim() &&
        !kFloat8s.contains(input_.dtype())) {
      results_[0] = apply(OpId::masked_select, {input_, list[0]}, results_[0]);
      return;
    }
    Tensor source = input_;
    const Picks picks = picks_of(list, source);
    // With a mask, inference promises a contiguous result.
    if (!results_[0]) results_[0] = allocate(source.dtype(), picks.shape(source.spec()));
    gathered(source, picks, results_[0]);
  }

  void embedding_bag() {
    const Tensor& table = arguments_.tensor("weight");
    const Tensor indices = dense(input_, DType::Int64);
    check_indices({op_, graph::Indexing::Form::Slices, false, {0}}, table.shape(), {&indices, 1},
                  context_);
    const auto dense_if_given = [&](std::string_view name, DType dtype) {
      return arguments_.has(name) ? dense(arguments_.tensor(name), dtype) : Tensor();
    };
    const Tensor offsets = dense_if_given("offsets", DType::Int64);
    const Tensor factors = dense_if_given("per_sample_weights", table.dtype());
    const Tensor sums = writable(0, result(0));
    if (sums.size(0) == 0) return;
    const std::string_view mode = arguments_.word("mode");
    const int64_t padding = arguments_.integer("padding_idx");
    backend_.reduce_bags(
        {.mode = mode == "sum" ? Bags::Mode::Sum
                               : (mode == "mean" ? Bags::Mode::Mean : Bags::Mode::Max),
         .dtype = table.dtype(),
         .table = table.data_ptr(),
         .rows = table.size(0),
         .width = table.size(1),
         .row_stride = table.stride(0),
         .column_stride = table.stride(1),
         .padding =
             arguments_.has("padding_idx") ? padding + (padding < 0 ? table.size(0) : 0) : -1,
         .indices = indices.data<const int64_t>(),
         .index_count = indices.numel(),
         .factors = factors.data_ptr(),
         .offsets = static_cast<const int64_t*>(offsets.data_ptr()),
         .offset_count = offsets.numel(),
         .count = sums.size(0)},
        sums.mutable_data_ptr(), context_);
  }

  /// The largest of some integers, or -1 if there are none. It refuses one that is negative,
  /// or too large for a size.
  int64_t largest_of(const Tensor& numbers, std::string_view name) const {
    if (numbers.numel() == 0) return -1;
    // Without their signs, negative numbers are the largest.
    const Tensor bits = numbers.view(integer_dtype(itemsize(numbers.dtype()), false));
    const int64_t largest =
        fetch(dense(apply(OpId::amax, {bits}).view(numbers.dtype()), DType::Int64));
    if (largest < 0 && kSigned.contains(numbers.dtype()))
      fail(ErrorCode::Index, op_, "{} holds {}, but must not be negative", name, largest);
    if (largest < 0 || largest >= INT64_MAX / 2 / numbers.numel())
      fail(ErrorCode::Shape, op_, "{} holds {}, which is too large for a size", name,
           static_cast<uint64_t>(largest));
    return largest;
  }

  void one_hot() {
    const Tensor classes = dense(input_, DType::Int64);
    results_[0] =
        apply(OpId::one_hot, {classes, Operand(largest_of(classes, "input") + 1)}, results_[0]);
  }

  static Picks places(std::string_view op, const Tensor& index) {
    Picks picks = {{op, graph::Indexing::Form::Slices, false, {0}}, {}};
    picks.indices.push_back(index);
    return picks;
  }

  void repeat_interleave() {
    const bool has_source = arguments_.has("repeats");
    const Tensor source = arguments_.has("dim") && input_.dim() > 0
                              ? input_
                              : dense(input_, input_.dtype()).view({input_.numel()});
    const std::string_view name = has_source ? "repeats" : "input";
    const Tensor repeats =
        dense(arguments_.tensor(name), DType::Int64).expand({source.size(dim())});
    const Tensor ends = apply(OpId::cumsum, {repeats, Operand(0)});
    int64_t total = arguments_.integer("output_size");
    // A GPU is not waited for if the size is given. It reports a negative count or a wrong size as
    // a wrong index.
    if (input_.device().is_cpu() || !arguments_.has("output_size") || repeats.numel() == 0) {
      const int64_t sum = largest_of(repeats, name) >= 0 ? fetch(ends[-1]) : 0;
      if (arguments_.has("output_size") && sum != total)
        fail(ErrorCode::Shape, op_, "output_size is {}, but the repeats add up to {}", total, sum);
      total = sum;
    } else {
      const Tensor excess = apply(OpId::sub, {ends[-1], Operand(total)});
      check_indices({op_, graph::Indexing::Form::Slices, false, {0, 1}}, {total + 1, 1},
                    std::array{repeats, excess}, context_);
    }
    // A position's index is the number of runs that have ended by then.
    const Tensor index = fill(allocate(DType::Int64, {total + 1}), 0);
    scatter_into(index, places(op_, ends), constant(DType::Int64, 1), Combine::Add);
    const Tensor ended = index.slice(0, 0, total);
    apply(OpId::cumsum, {ended, Operand(0)}, ended);
    if (has_source) {
      results_[0] = apply(OpId::index_select, {source, Operand(dim()), ended}, results_[0]);
    } else {
      copy(ended, result(0, {total}), input_.dtype());
    }
  }

  void bincount() {
    const int64_t length =
        std::max(largest_of(input_, "input") + 1, arguments_.integer("minlength"));
    const Tensor bins = dense(
        input_, itemsize(input_.dtype()) < 8 && length <= INT32_MAX ? DType::Int32 : DType::Int64);
    const Tensor totals = fill(writable(0, result(0, {length})), 0);
    scatter_into(totals, places(op_, bins),
                 arguments_.has("weights") ? dense(arguments_.tensor("weights"), totals.dtype())
                                           : constant(DType::Int64, 1),
                 Combine::Add);
  }

  const std::string_view op_;
};

}  // namespace

void index_by_data(const LibraryCall& call) { DataDependent(call).run(); }

}  // namespace stridewise::runtime
