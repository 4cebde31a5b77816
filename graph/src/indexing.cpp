#include "stridewise/graph/indexing.h"

#include "stridewise/detail/fail.h"
#include "stridewise/inference.h"

namespace stridewise::graph {
namespace {

using detail::fail;

Shape slices_shape(const Indexing& indexing, const TensorSpec& source, Specs indices) {
  Shape common;
  for (const TensorSpec* index : indices) {
    if (!detail::broadcast_with(common, index->shape()))
      detail::refuse_shapes(indexing.op, "an index", *index, "the first", *indices[0]);
  }
  Shape shape = source.shape();
  for (size_t i = indexing.dims.size(); i-- > 0;) shape.erase(indexing.dims[i]);
  for (size_t i = 0; i < common.size(); ++i)
    shape.insert(indexing.first_picked_dim() + i, common[i]);
  return shape;
}

}  // namespace

Shape Indexing::picked_shape(const TensorSpec& source, Specs indices) const {
  if (form == Form::Slices) return slices_shape(*this, source, indices);
  Shape shape = indices[0]->shape();
  if (shape.size() != source.shape().size()) {
    fail(ErrorCode::Shape, op,
         "the index has shape {}, but needs as many dimensions as input of shape {}", shape,
         source.shape());
  }
  const bool broadcasts = form == Form::BroadcastElements;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    const int64_t size = source.shape()[dim];
    if (static_cast<int64_t>(dim) == dims[0]) continue;
    if (broadcasts && shape[dim] == 1) shape[dim] = size;
    const bool fits =
        broadcasts ? size == 1 : size_bound(shape[dim]) <= size || indices[0]->numel() == 0;
    if (fits || shape[dim] == size) continue;
    fail(ErrorCode::Shape, op,
         "the index has shape {}, but must {} input of shape {}, except along dimension {}",
         indices[0]->shape(), broadcasts ? "broadcast with" : "not be larger than", source.shape(),
         dims[0]);
  }
  return shape;
}

TensorSpec Indexing::picked_spec(const TensorSpec& source, Specs indices) const {
  TensorSpec plain(source.dtype(), picked_shape(source, indices), source.device());
  if (!keeps_order || source.is_contiguous() || plain.has_unknown_size() || plain.numel() == 0)
    return plain;
  // The order is that of an elementwise op on the aligned source and indices.
  PerOperand<TensorSpec> aligned;
  aligned.push_back(aligned_source(source, plain.shape()));
  for (const TensorSpec* index : indices)
    aligned.push_back(aligned_index(*index, source.dim(), plain.shape()));
  PerOperand<Operand> operands;
  for (const TensorSpec& spec : aligned) operands.emplace_back(spec);
  const TensorSpec layout =
      detail::infer_layout({.name = op, .rule = {}, .inputs = operands, .outputs = {}});
  return {source.dtype(), plain.shape(), layout.strides(), source.device()};
}

TensorSpec Indexing::aligned_source(const TensorSpec& source, const Shape& picked) const {
  Strides strides;
  for (int64_t dim = 0; dim < source.dim(); ++dim) {
    if (std::count(dims.begin(), dims.end(), dim) == 0)
      strides.push_back(moving_stride(source, dim));
  }
  while (strides.size() < picked.size()) strides.insert(first_picked_dim(), 0);
  return {source.dtype(), picked, strides, source.device()};
}

TensorSpec Indexing::aligned_index(const TensorSpec& index, int64_t source_rank,
                                   const Shape& picked) const {
  const size_t after = form == Form::Slices ? source_rank - dims.size() - first_picked_dim() : 0;
  Strides strides = Strides::filled(picked.size(), 0);
  for (size_t dim = 0; dim < index.shape().size(); ++dim)
    strides[picked.size() - after - index.shape().size() + dim] = moving_stride(index, dim);
  return {index.dtype(), picked, strides, index.device()};
}

void check_index_dtype(std::string_view op, std::string_view name, DType dtype) {
  if (dtype != DType::Int32 && dtype != DType::Int64)
    fail(ErrorCode::DType, op, "{} is {}, but must be int32 or int64", name, dtype);
}

bool is_mask(const Argument& item) {
  const auto* operand = std::get_if<Operand>(&item);
  return operand != nullptr && operand->type().dtype == DType::Bool;
}

Indexing indexing_by_list(std::string_view op, const TensorSpec& source,
                          std::span<const Argument> list) {
  Indexing indexing = {
      .op = op, .form = Indexing::Form::Slices, .wraps = true, .keeps_order = true};
  int64_t dim = 0;
  for (const Argument& item : list) {
    const auto* operand = std::get_if<Operand>(&item);
    const int64_t count = is_mask(item) ? operand->spec().dim() : 1;
    if (count == 0) fail(ErrorCode::Index, op, "a mask is 0-d, but needs a dimension");
    if (dim + count > source.dim())
      fail(ErrorCode::Index, op, "there are too many indices for shape {}", source.shape());
    if (is_mask(item)) {
      const Shape& mask = operand->spec().shape();
      if (!std::equal(mask.begin(), mask.end(), source.shape().begin() + dim)) {
        fail(ErrorCode::Index, op,
             "a mask has shape {}, which is not that of {} from dimension {} on", mask,
             source.shape(), dim);
      }
    } else if (operand != nullptr) {
      check_index_dtype(op, "an index that is no mask", operand->spec().dtype());
    }
    for (const int64_t end = dim + count; dim < end; ++dim) {
      if (operand != nullptr) indexing.dims.push_back(dim);
    }
  }
  if (indexing.dims.empty()) fail(ErrorCode::Index, op, "indices has no tensor, but needs one");
  return indexing;
}

detail::View scattered_view(const NamedArguments& arguments, int64_t dim) {
  if (arguments.has("index")) return {detail::ViewKind::Select, {dim, arguments.integer("index")}};
  return detail::View::slice(dim, arguments.optional_integer("start"),
                             arguments.optional_integer("end"), arguments.integer("step"));
}

bool finds_sizes(const Op& op, std::span<const Argument> arguments) {
  const auto* second = arguments.size() > 1 ? std::get_if<Operand>(&arguments[1]) : nullptr;
  switch (op.id) {
    case OpId::bincount: return true;
    case OpId::index: return std::any_of(arguments.begin() + 1, arguments.end(), is_mask);
    case OpId::one_hot: return second->scalar().to<double>() == -1;
    case OpId::repeat_interleave:
      return (second == nullptr || !second->is_scalar()) &&
             !NamedArguments(op.signature, arguments).has("output_size");
    default:
      return op.signature.method >= Method::Unique && op.signature.method <= Method::MaskedSelect;
  }
}

}  // namespace stridewise::graph
