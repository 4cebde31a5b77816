// The keyword arguments of the ops that are not elementwise. Their `rules` must stay Torch.
#pragma once

#include "stridewise/options.h"

namespace stridewise {

/// The dimensions to reduce: `1`, `{0, 1}`, or `std::nullopt` for all. `{}` is none of them.
class DimList {
 public:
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
  OptionalDim(std::nullopt_t) {}
  OptionalDim(std::integral auto dim) : index(static_cast<int64_t>(dim)) {}
  OptionalDim(std::optional<int64_t> dim) : index(dim) {}

  std::optional<int64_t> index;
};

/// A dimension that must be given.
struct RequiredDim {
  RequiredDim(std::integral auto dim) : index(static_cast<int64_t>(dim)) {}

  int64_t index;
};

#define STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Out) \
  STRIDEWISE_OPTIONS_FROM_OUT(Out, Casting::SameKind, std::nullopt)

struct ReduceOptions {
  ByName by_name = ByName();
  DimList dim = std::nullopt;
  /// Keeps the reduced dimensions, with size 1.
  bool keepdim = false;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

/// For `any`, `all` and `count_nonzero`.
struct TestOptions {
  ByName by_name = ByName();
  DimList dim = std::nullopt;
  bool keepdim = false;
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

/// For `var` and `std`.
struct SpreadOptions {
  ByName by_name = ByName();
  DimList dim = std::nullopt;
  double correction = 1;
  bool keepdim = false;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

/// For `argmax` and `argmin`.
struct LocateOptions {
  ByName by_name = ByName();
  OptionalDim dim = std::nullopt;
  bool keepdim = false;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

/// For `cumsum` and `cumprod`.
struct ScanOptions {
  ByName by_name = ByName();
  RequiredDim dim;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

/// For the ops with one result and no keywords of their own, such as `nonzero`.
struct OutOptions {
  ByName by_name = ByName();
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

template <class Out>
struct BasicSortOptions {
  ByName by_name = ByName();
  RequiredDim dim = -1;
  bool descending = false;
  /// The sort is stable either way.
  bool stable = true;
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Out)
};

using SortOptions = BasicSortOptions<Outs<2>>;
using ArgsortOptions = BasicSortOptions<std::optional<Tensor>>;

struct MedianOptions {
  ByName by_name = ByName();
  RequiredDim dim;
  bool keepdim = false;
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<2>)
};

struct UniqueOptions {
  ByName by_name = ByName();
  OptionalDim dim = std::nullopt;
  /// The values are sorted either way.
  bool sorted = true;
  bool return_inverse = false;
  bool return_counts = false;
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<3>)
};

struct UniqueDimOptions {
  ByName by_name = ByName();
  bool sorted = true;
  bool return_inverse = false;
  bool return_counts = false;
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<3>)
};

struct UniqueConsecutiveOptions {
  ByName by_name = ByName();
  OptionalDim dim = std::nullopt;
  bool return_inverse = false;
  bool return_counts = false;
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
