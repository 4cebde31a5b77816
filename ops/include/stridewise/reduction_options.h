// The keyword arguments of the ops that are not elementwise. Their `rules` must stay Torch.
#pragma once

#include "stridewise/options.h"

namespace stridewise {

/// The dimensions to reduce: `1`, `{0, 1}`, or `std::nullopt` for all. `{}` is none of them.
class DimList {
 public:
  static constexpr Parameter::Kind kKind = Parameter::Kind::Ints;

  DimList() = default;
  DimList(std::nullopt_t) : is_all_(true) {}
  DimList(std::integral auto dim) : dims_{static_cast<int64_t>(dim)} {}
  DimList(std::initializer_list<int64_t> dims) : dims_(dims) {}
  template <class Range>
  requires std::is_integral_v<typename Range::value_type> && requires(Range range) {
    range.begin();
  }
  DimList(const Range& dims) : dims_(dims) {}

  bool is_all() const { return is_all_; }
  const Dims& dims() const { return dims_; }

 private:
  Dims dims_;
  bool is_all_ = false;
};

/// One dimension, or `std::nullopt` for the flattened input. `{}` does not compile.
struct OptionalDim {
  static constexpr Parameter::Kind kKind = Parameter::Kind::Int;

  OptionalDim(std::nullopt_t) {}
  OptionalDim(std::integral auto dim) : index(static_cast<int64_t>(dim)) {}
  OptionalDim(std::optional<int64_t> dim) : index(dim) {}

  std::optional<int64_t> index;
};

/// A dimension that must be given.
struct RequiredDim {
  static constexpr Parameter::Kind kKind = Parameter::Kind::Int;

  RequiredDim(std::integral auto dim) : index(static_cast<int64_t>(dim)) {}

  int64_t index;
};

#define STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Out) \
  STRIDEWISE_OPTIONS_FROM_OUT(Out, Casting::SameKind, std::nullopt)

struct ReduceOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, DimList, dim, std::nullopt);
  /// Keeps the reduced dimensions, with size 1.
  STRIDEWISE_PARAMETER(2, bool, keepdim, false);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Reduce(P, name) P##_REDUCE(name, ReduceOptions)

/// For `any`, `all` and `count_nonzero`.
struct TestOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, DimList, dim, std::nullopt);
  STRIDEWISE_PARAMETER(2, bool, keepdim, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};
#define STRIDEWISE_SHAPE_Test(P, name) P##_REDUCE(name, TestOptions)

/// For `var` and `std`.
struct SpreadOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, DimList, dim, std::nullopt);
  STRIDEWISE_KEYWORD(2, double, correction, 1);
  STRIDEWISE_KEYWORD(3, bool, keepdim, false);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Spread(P, name) P##_REDUCE(name, SpreadOptions)

/// For `argmax` and `argmin`.
struct LocateOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, OptionalDim, dim, std::nullopt);
  STRIDEWISE_PARAMETER(2, bool, keepdim, false);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Locate(P, name) P##_REDUCE(name, LocateOptions)

/// For `cumsum` and `cumprod`.
struct ScanOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_REQUIRED(1, RequiredDim, dim);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

/// For the ops with one result and no keywords of their own, such as `nonzero`.
struct OutOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

template <class Out>
struct BasicSortOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, RequiredDim, dim, -1);
  STRIDEWISE_PARAMETER(2, bool, descending, false);
  /// The sort is stable either way.
  STRIDEWISE_PARAMETER(3, bool, stable, true);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Out)
};

using SortOptions = BasicSortOptions<Outs<2>>;
using ArgsortOptions = BasicSortOptions<std::optional<Tensor>>;

struct MedianOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_REQUIRED(1, RequiredDim, dim);
  STRIDEWISE_PARAMETER(2, bool, keepdim, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<2>)
};

struct UniqueOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(4, OptionalDim, dim, std::nullopt);
  /// The values are sorted either way.
  STRIDEWISE_PARAMETER(1, bool, sorted, true);
  STRIDEWISE_PARAMETER(2, bool, return_inverse, false);
  STRIDEWISE_PARAMETER(3, bool, return_counts, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<3>)
};

struct UniqueDimOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(2, bool, sorted, true);
  STRIDEWISE_PARAMETER(3, bool, return_inverse, false);
  STRIDEWISE_PARAMETER(4, bool, return_counts, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<3>)
};

struct UniqueConsecutiveOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(3, OptionalDim, dim, std::nullopt);
  STRIDEWISE_PARAMETER(1, bool, return_inverse, false);
  STRIDEWISE_PARAMETER(2, bool, return_counts, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<3>)
};

/// For `nonzero_into` and `masked_select_into`.
struct IntoOptions {
  ByName by_name = ByName();
  /// A 0-d tensor for the true count. Without one, it is allocated.
  std::optional<Tensor> count = std::nullopt;
  Context context = {};
};

struct UniqueIntoOptions {
  ByName by_name = ByName();
  OptionalDim dim = std::nullopt;
  /// These two are filled if they are given. `counts` has the capacity of the values.
  std::optional<Tensor> inverse_indices = std::nullopt;
  std::optional<Tensor> counts = std::nullopt;
  std::optional<Tensor> count = std::nullopt;
  Context context = {};
};

}  // namespace stridewise
