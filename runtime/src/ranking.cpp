// `topk`, `kthvalue`, and the searches in sorted rows.
#include "picks.h"
#include "recipe.h"

namespace stridewise::runtime {
namespace {

/// The one of kSearchedDTypes that holds a dtype's values.
DType searched_dtype(DType dtype) {
  if (dtype == DType::UInt32) return DType::Int64;
  return kIntegral.contains(dtype) && itemsize(dtype) < 4 ? DType::Int32 : widen_half(dtype);
}

class RankOrSearch : Recipe {
 public:
  explicit RankOrSearch(const LibraryCall& call) : Recipe(call), dtype_(axes_.value_dtype) {}

  void run() {
    switch (axes_.op.id) {
      case OpId::searchsorted: search("input", "sorted_sequence"); break;
      case OpId::bucketize: search("input", "boundaries"); break;
      case OpId::isin: search("elements", "test_elements"); break;
      default: rank();
    }
    deliver();
  }

 private:
  void rank() {
    const bool is_top = axes_.op.id == OpId::topk;
    const Tensor values = writable(0, is_top ? with_dim_last(result(0)) : result(0));
    const Tensor indices = writable(1, is_top ? with_dim_last(result(1)) : result(1));
    if (values.numel() == 0) return;
    const Tensor elements = dense_values(with_dim_last(input_));
    const int64_t k = arguments_.integer("k");
    backend_.rank(rows_of(elements),
                  is_top ? Ranks{0, k, arguments_.flag("largest")} : Ranks{k - 1, 1, false},
                  values.mutable_data_ptr(), indices_of(indices), context_);
  }

  void search(std::string_view sought_name, std::string_view among_name) {
    const Operand& sought = arguments_.operand(sought_name);
    const Operand& among = arguments_.operand(among_name);
    // An integer should not cost a cast of the whole tensor that it is compared with.
    if (const Operand& number = sought.is_scalar() ? sought : among;
        number.is_scalar() && kIntegers.contains(dtype_) && kIntegers.contains(input_.dtype()) &&
        number.scalar().fits(input_.dtype()))
      dtype_ = input_.dtype();
    const bool is_member = axes_.op.id == OpId::isin;
    Tensor sorted = searchable(among);
    if (is_member) sorted = sorted_copy(sorted.view({sorted.numel()}));
    if (arguments_.has("sorter")) {
      const Tensor& sorter = arguments_.tensor("sorter");
      // `gather` would refuse a wrong index too, but in its own name.
      check_indices({axes_.op.name, graph::Indexing::Form::Elements, false, {sorted.dim() - 1}},
                    sorted.shape(), {&sorter, 1}, context_);
      sorted = dense(apply(OpId::gather, {sorted, Operand(-1), sorter}), sorted.dtype());
    }
    const Tensor& out = result(0);
    if (out.numel() == 0) return;
    const Tensor found =
        is_member || !arguments_.flag("out_int32")
            ? writable(0, out)
            : deliveries_.emplace_back(allocate(DType::Int64, out.shape()), out).first;
    const Tensor elements = searchable(sought);
    const bool is_right = arguments_.flag("right") || arguments_.word("side") == "right";
    backend_.search(rows_of(sorted), rows_of(sorted.dim() == 1 ? elements.view({-1}) : elements),
                    is_member ? Search::Member : (is_right ? Search::Right : Search::Left),
                    found.mutable_data_ptr(), context_);
    mend_wrapped(sought, found, is_member ? 0 : sorted.size(-1));
    if (arguments_.flag("invert")) apply(OpId::logical_not, {found}, found);
  }

  Tensor searchable(const Operand& operand) const {
    const DType searched = searched_dtype(dtype_);
    if (!operand.is_scalar() && operand.spec().dtype() == dtype_)
      return dense(*operand.tensor(), searched);
    if (!operand.is_scalar())
      return copy(operand, allocate(searched, operand.spec().shape()), dtype_);
    return copy(fill(allocate(operand.scalar().dtype(), {}), operand), allocate(searched, {}),
                dtype_);
  }

  Tensor sorted_copy(const Tensor& vector) const {
    if (vector.numel() < 2) return vector;
    Tensor sorted = allocate(vector.dtype(), vector.shape());
    backend_.sort(rows_of(vector), false, sorted.mutable_data_ptr(),
                  indices_of(allocate(DType::Int64, vector.shape())), context_);
    return sorted;
  }

  /// No dtype holds both uint64 and a signed one, so some integers have wrapped in their cast.
  /// Those lie before or after all that they are compared with.
  void mend_wrapped(const Operand& sought, const Tensor& found, int64_t after_all) const {
    const DType own = sought.type().dtype;
    const bool is_below = dtype_ == DType::UInt64 && kSigned.contains(own);
    const bool is_above = dtype_ == DType::Int64 && own == DType::UInt64;
    if ((!is_below && !is_above) || (sought.is_scalar() && sought.scalar().fits(dtype_))) return;
    const Operand answer = is_below ? 0 : after_all;
    if (sought.is_scalar()) return void(fill(found, answer));
    apply(OpId::masked_fill,
          {found,
           is_below ? apply(OpId::lt, {sought, Operand(0)})
                    : apply(OpId::gt, {sought, Operand(INT64_MAX)}),
           answer},
          found);
  }

  /// What the elements are compared as.
  DType dtype_;
};

}  // namespace

void rank_or_search(const LibraryCall& call) { RankOrSearch(call).run(); }

}  // namespace stridewise::runtime
