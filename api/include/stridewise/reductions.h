// Reductions, scans, sorting and selection. docs/reductions.md has their rules, and says what the
// bounds are relative to.
//
// An op that ends in `_into` fills the front of a buffer, and returns the true count, which may
// exceed its size. traced_reductions.h has the others for Traced values.
//
// Generated from catalogue.h by `./dev generate`.
#pragma once

#include "stridewise/functions.h"
#include "stridewise/reduction_options.h"

namespace stridewise {

/// The sum. Bools and integers add up in int64. Its error is at most 1 ULP, as the manual counts
/// it.
STRIDEWISE_API Tensor sum(const Tensor& input, ReduceOptions options = {});

/// sum without the NaNs. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor nansum(const Tensor& input, ReduceOptions options = {});

/// The mean, which is NaN for no elements. Its error is at most 2 ULP, as the manual counts it.
STRIDEWISE_API Tensor mean(const Tensor& input, ReduceOptions options = {});

/// mean without the NaNs. Its error is at most 2 ULP, as the manual counts it.
STRIDEWISE_API Tensor nanmean(const Tensor& input, ReduceOptions options = {});

/// The product. Bools and integers multiply in int64. Its error is at most 1 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor prod(const Tensor& input, ReduceOptions options = {});

/// The sum of squared distances from the mean, over the count less correction. Its error is at most
/// 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor var(const Tensor& input, SpreadOptions options = {});

/// The square root of var. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor std(const Tensor& input, SpreadOptions options = {});

/// log(sum(exp(input))), without overflow. It is -inf for no elements. Its error is at most 4 ULP,
/// as the manual counts it.
STRIDEWISE_API Tensor logsumexp(const Tensor& input, ReduceOptions options = {});

/// sqrt(sum(input^2)), without overflow or underflow. Its error is at most 4 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor euclidean_norm(const Tensor& input, ReduceOptions options = {});

/// The root mean square, without overflow or underflow. It is NaN for no elements. Its error is at
/// most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor rms(const Tensor& input, ReduceOptions options = {});

/// The largest value. NaN propagates, and -0 is below +0.
STRIDEWISE_API Tensor amax(const Tensor& input, ReduceOptions options = {});

/// The smallest value. NaN propagates, and -0 is below +0.
STRIDEWISE_API Tensor amin(const Tensor& input, ReduceOptions options = {});

/// The index of the first NaN, or else of the first largest value.
STRIDEWISE_API Tensor argmax(const Tensor& input, LocateOptions options = {});

/// The index of the first NaN, or else of the first smallest value.
STRIDEWISE_API Tensor argmin(const Tensor& input, LocateOptions options = {});

/// Whether some element is nonzero. It is uint8 for a uint8 input.
STRIDEWISE_API Tensor any(const Tensor& input, TestOptions options = {});

/// Whether every element is nonzero. It is uint8 for a uint8 input.
STRIDEWISE_API Tensor all(const Tensor& input, TestOptions options = {});

/// How many elements are nonzero.
STRIDEWISE_API Tensor count_nonzero(const Tensor& input, TestOptions options = {});

/// The running sum. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor cumsum(const Tensor& input, ScanOptions options);
/// The running sum. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor cumsum(const Tensor& input, RequiredDim dim, Options options = {});
/// `cumsum` in place: it writes to its first argument.
STRIDEWISE_API Tensor cumsum_(const Tensor& input, RequiredDim dim, Options options = {});

/// The running product. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor cumprod(const Tensor& input, ScanOptions options);
/// The running product. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor cumprod(const Tensor& input, RequiredDim dim, Options options = {});
/// `cumprod` in place: it writes to its first argument.
STRIDEWISE_API Tensor cumprod_(const Tensor& input, RequiredDim dim, Options options = {});

/// The running logsumexp. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor logcumsumexp(const Tensor& input, ScanOptions options);
/// The running logsumexp. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor logcumsumexp(const Tensor& input, RequiredDim dim, Options options = {});
/// `logcumsumexp` in place: it writes to its first argument.
STRIDEWISE_API Tensor logcumsumexp_(const Tensor& input, RequiredDim dim, Options options = {});

/// The index of the last NaN so far, or else of the last largest value.
STRIDEWISE_API Tensor cumargmax(const Tensor& input, ScanOptions options);
/// The index of the last NaN so far, or else of the last largest value.
STRIDEWISE_API Tensor cumargmax(const Tensor& input, RequiredDim dim, Options options = {});
/// `cumargmax` in place: it writes to its first argument.
STRIDEWISE_API Tensor cumargmax_(const Tensor& input, RequiredDim dim, Options options = {});

/// The index of the last NaN so far, or else of the last smallest value.
STRIDEWISE_API Tensor cumargmin(const Tensor& input, ScanOptions options);
/// The index of the last NaN so far, or else of the last smallest value.
STRIDEWISE_API Tensor cumargmin(const Tensor& input, RequiredDim dim, Options options = {});
/// `cumargmin` in place: it writes to its first argument.
STRIDEWISE_API Tensor cumargmin_(const Tensor& input, RequiredDim dim, Options options = {});

/// The values in order, and where they were. It is stable, and NaN is the largest.
STRIDEWISE_API IndexedValues sort(const Tensor& input, SortOptions options = {});

/// The indices of sort.
STRIDEWISE_API Tensor argsort(const Tensor& input, ArgsortOptions options = {});

/// The lower middle value, or the first NaN. Along a dim, its index too.
STRIDEWISE_API Tensor median(const Tensor& input, OutOptions options = {});
/// The lower middle value, or the first NaN. Along a dim, its index too.
STRIDEWISE_API IndexedValues median(const Tensor& input, MedianOptions options);

/// median without the NaNs.
STRIDEWISE_API Tensor nanmedian(const Tensor& input, OutOptions options = {});
/// median without the NaNs.
STRIDEWISE_API IndexedValues nanmedian(const Tensor& input, MedianOptions options);

/// The distinct values or slices, sorted. Each NaN is distinct.
STRIDEWISE_API UniqueResult unique(const Tensor& input, UniqueOptions options = {});

/// unique along a dim.
STRIDEWISE_API UniqueResult unique_dim(const Tensor& input, int64_t dim,
                                       UniqueDimOptions options = {});

/// The first of each run of equal values or slices.
STRIDEWISE_API UniqueResult unique_consecutive(const Tensor& input,
                                               UniqueConsecutiveOptions options = {});

/// As many of unique's results as the outs hold, and the true count.
STRIDEWISE_API Tensor unique_into(const Tensor& input, const Tensor& values,
                                  const UniqueIntoOptions& options = {});

/// As many of unique_consecutive's results as the outs hold, and the true count.
STRIDEWISE_API Tensor unique_consecutive_into(const Tensor& input, const Tensor& values,
                                              const UniqueIntoOptions& options = {});

/// A row of indices for each nonzero element, in row-major order.
STRIDEWISE_API Tensor nonzero(const Tensor& input, OutOptions options = {});

/// As many of nonzero's rows as the out holds, and the true count.
STRIDEWISE_API Tensor nonzero_into(const Tensor& input, const Tensor& indices,
                                   const IntoOptions& options = {});

/// The elements where mask holds, after the two are broadcast, in row-major order.
STRIDEWISE_API Tensor masked_select(const Tensor& input, const Tensor& mask,
                                    OutOptions options = {});

/// As many of masked_select's elements as the out holds, and the true count.
STRIDEWISE_API Tensor masked_select_into(const Tensor& input, const Tensor& mask,
                                         const Tensor& values, const IntoOptions& options = {});

}  // namespace stridewise
