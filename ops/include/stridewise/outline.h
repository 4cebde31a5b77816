#pragma once

#include "stridewise/op.h"
#include "stridewise/reduction_plan.h"

namespace stridewise {

/// All that is known without data of a call that is not elementwise. Making one throws every
/// refusal that does not depend on data or addresses. It refers to its arguments.
class STRIDEWISE_API Outline {
 public:
  /// `outs` has a spec or null for each result, and its size picks the overload.
  Outline(const Op& op, std::span<const Argument> arguments,
          std::span<const TensorSpec* const> outs, const TypeOptions& types);

  // The op's own arguments, by name. One that it lacks is absent, false or 0.
  const Argument& argument(std::string_view name) const;
  const Operand& tensor(std::string_view name) const { return std::get<Operand>(argument(name)); }
  double number(std::string_view name) const;
  bool flag(std::string_view name) const { return number(name) != 0; }

  const Op& op;
  const Signature& signature;
  /// The dimensions that the op works along. None of a 0-d input is among them.
  DimSet dims;
  /// The last one that `dim` names, if it names any.
  std::optional<size_t> dim;
  /// What the input's elements are cast to.
  DType value_dtype = DType::Bool;
  /// The input's shape, after any broadcast.
  Shape shape;
  /// As new tensors would hold them.
  detail::SmallVector<TensorSpec, 4> results;

 private:
  const TensorSpec& input() const { return tensor("input").spec(); }
  const ReductionRule& rule() const { return op.forms.front().reduction; }

  void read_dims();
  void check_computes_in(DType dtype) const;
  DType reduced_dtype();
  Shape reduced_shape() const;
  void add_result(DType dtype, const Shape& sizes);
  int64_t found_size(int64_t bound, size_t found_dim) const;
  void outline_median();
  void outline_unique();
  void outline_masked_select();
  void check_outs() const;

  std::span<const Argument> arguments_;
  std::span<const TensorSpec* const> outs_;
  TypeOptions types_;
};

}  // namespace stridewise
