// The C++ function of every op that is not elementwise. catalogue.h says what each computes.
#pragma once

#include "stridewise/functions.h"
#include "stridewise/reduction_options.h"

namespace stridewise {

/// What `sort` gives, and `median` along a dimension.
struct IndexedValues {
  Tensor values;
  Tensor indices;
};

/// A result that was not asked for has shape [0].
struct UniqueResult {
  Tensor values;
  /// Which of the values each element or slice of the input is.
  Tensor inverse_indices;
  Tensor counts;
};

namespace detail {

inline Argument to_argument(const DimList& list) {
  return list.is_all() ? Argument() : std::span(list.dims().begin(), list.dims().end());
}
inline Argument to_argument(const OptionalDim& dim) { return argument(dim.index); }
inline Argument to_argument(const RequiredDim& dim) { return argument(dim.index); }

/// Runs an op of a fixed capacity, and returns its count.
template <size_t kCount, class... Values>
Tensor call_into(OpId id, Outs<kCount> outs, const Context& context, const Values&... values) {
  const Argument arguments[] = {argument(values)...};
  run_op(id, arguments, {}, context, outs);
  return *std::move(outs.back());
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

#define STRIDEWISE_OVER_DIMS(name, OpOptions, ...)                                    \
  inline Tensor name(const Tensor& input, OpOptions options = {}) {                   \
    return detail::call(OpId::name, options, input, detail::to_argument(options.dim), \
                        __VA_ARGS__);                                                 \
  }

#define STRIDEWISE_FUNCTION_Reduce(name) STRIDEWISE_OVER_DIMS(name, ReduceOptions, options.keepdim)
#define STRIDEWISE_FUNCTION_Test(name) STRIDEWISE_OVER_DIMS(name, TestOptions, options.keepdim)
#define STRIDEWISE_FUNCTION_Locate(name) STRIDEWISE_OVER_DIMS(name, LocateOptions, options.keepdim)
#define STRIDEWISE_FUNCTION_Spread(name) \
  STRIDEWISE_OVER_DIMS(name, SpreadOptions, options.correction, options.keepdim)
#define STRIDEWISE_FUNCTION_Argsort(name) \
  STRIDEWISE_OVER_DIMS(name, ArgsortOptions, options.descending, options.stable)

#define STRIDEWISE_FUNCTION_Scan(name)                                                \
  inline Tensor name(const Tensor& input, ScanOptions options) {                      \
    return detail::call(OpId::name, options, input, options.dim.index);               \
  }                                                                                   \
  inline Tensor name(const Tensor& input, RequiredDim dim, Options options = {}) {    \
    return detail::call(OpId::name, options, input, dim.index);                       \
  }                                                                                   \
  inline Tensor name##_(const Tensor& input, RequiredDim dim, Options options = {}) { \
    return detail::call_in_place(OpId::name, options, input, dim.index);              \
  }

#define STRIDEWISE_FUNCTION_Sort(name)                                                    \
  inline IndexedValues name(const Tensor& input, SortOptions options = {}) {              \
    return detail::call_for<IndexedValues>(OpId::name, options, input, options.dim.index, \
                                           options.descending, options.stable);           \
  }

#define STRIDEWISE_FUNCTION_Nonzero(name)                            \
  inline Tensor name(const Tensor& input, OutOptions options = {}) { \
    return detail::call(OpId::name, options, input);                 \
  }

#define STRIDEWISE_FUNCTION_Median(name)                                                  \
  STRIDEWISE_FUNCTION_Nonzero(name) inline IndexedValues name(const Tensor& input,        \
                                                              MedianOptions options) {    \
    return detail::call_for<IndexedValues>(OpId::name, options, input, options.dim.index, \
                                           options.keepdim);                              \
  }

#define STRIDEWISE_FUNCTION_Unique(name)                                                 \
  inline UniqueResult name(const Tensor& input, UniqueOptions options = {}) {            \
    return detail::call_for<UniqueResult>(OpId::name, options, input, options.sorted,    \
                                          options.return_inverse, options.return_counts, \
                                          options.dim.index);                            \
  }

#define STRIDEWISE_FUNCTION_UniqueDim(name)                                                   \
  inline UniqueResult name(const Tensor& input, int64_t dim, UniqueDimOptions options = {}) { \
    return detail::call_for<UniqueResult>(OpId::name, options, input, dim, options.sorted,    \
                                          options.return_inverse, options.return_counts);     \
  }

#define STRIDEWISE_FUNCTION_UniqueRuns(name)                                                  \
  inline UniqueResult name(const Tensor& input, UniqueConsecutiveOptions options = {}) {      \
    return detail::call_for<UniqueResult>(OpId::name, options, input, options.return_inverse, \
                                          options.return_counts, options.dim.index);          \
  }

#define STRIDEWISE_FUNCTION_Masked(name)                                                 \
  inline Tensor name(const Tensor& input, const Tensor& mask, OutOptions options = {}) { \
    return detail::call(OpId::name, options, input, mask);                               \
  }

// These fill the front of a buffer, and return the true count, which may exceed its size.

#define STRIDEWISE_FUNCTION_UniqueInto(name)                                                      \
  inline Tensor name(const Tensor& input, const Tensor& values,                                   \
                     const UniqueIntoOptions& options = {}) {                                     \
    return detail::call_into<4>(OpId::name,                                                       \
                                {values, options.inverse_indices, options.counts, options.count}, \
                                options.context, input, options.inverse_indices.has_value(),      \
                                options.counts.has_value(), options.dim.index);                   \
  }

#define STRIDEWISE_FUNCTION_NonzeroInto(name)                                                  \
  inline Tensor name(const Tensor& input, const Tensor& indices,                               \
                     const IntoOptions& options = {}) {                                        \
    return detail::call_into<2>(OpId::name, {indices, options.count}, options.context, input); \
  }

#define STRIDEWISE_FUNCTION_MaskedInto(name)                                                 \
  inline Tensor name(const Tensor& input, const Tensor& mask, const Tensor& values,          \
                     const IntoOptions& options = {}) {                                      \
    return detail::call_into<2>(OpId::name, {values, options.count}, options.context, input, \
                                mask);                                                       \
  }

STRIDEWISE_REDUCTION_OPS(STRIDEWISE_FUNCTION)
STRIDEWISE_PICKING_OPS(STRIDEWISE_FUNCTION)

// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stridewise
