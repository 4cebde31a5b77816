// The definitions of the ops that are not elementwise. A reduction or scan gives its accumulator,
// `State<T>`, for each dtype in `kKernels`, and a `finish` that turns the accumulator into the
// result. Other dtypes are widened to one in `kKernels`.
#pragma once

#include "stridewise/ops/deviations.h"
#include "stridewise/ops/products.h"
#include "stridewise/ops/running.h"
#include "stridewise/ops/shifted_exponentials.h"
#include "stridewise/ops/squares.h"
#include "stridewise/reduction_rule.h"

namespace stridewise::ops {

using Outcome = ReductionRule::Result;

struct Reduction : Definition<1> {
  static constexpr TypeRule kRule = {};
  static constexpr bool kIsScan = false;

  /// `count` is the number of elements.
  STRIDEWISE_HOST_DEVICE static auto finish(const auto& state, double /*count*/,
                                            double /*correction*/) {
    return state.value();
  }
};

inline constexpr DTypeSet kWideInexact = {DType::Float32, DType::Float64, DType::Complex128};
inline constexpr DTypeSet kWideNumbers = kWideInexact | DType::Int64;

struct Sum : Reduction {
  static constexpr ReductionRule kReduction = {.result = Outcome::Total, .out_sets_dtype = true};
  static constexpr DTypeSet kKernels =
      kWideNumbers | DTypeSet{DType::Bool, DType::UInt8, DType::Int32, DType::Complex64};
  template <class T>
  using State = Total<T>;
};

struct NanSum : Sum {
  static constexpr DTypeSet kKernels = kWideNumbers;
  /// Counting costs little beside a compensated sum, so doubles and complex values share the
  /// code of `nanmean`.
  template <class T>
  using State =
      std::conditional_t<std::integral<T>, Total<T>, TotalOfNumbers<T, !std::is_same_v<T, float>>>;
};

struct Mean : Sum {
  static constexpr TypeRule kRule = {.dtypes = kInexact};
  static constexpr DTypeSet kKernels = Sum::kKernels & kInexact;

  STRIDEWISE_HOST_DEVICE static auto finish(const auto& state, double count,
                                            double /*correction*/) {
    return state.mean(count);
  }
};

struct NanMean : NanSum {
  static constexpr TypeRule kRule = Mean::kRule;
  static constexpr DTypeSet kKernels = kWideInexact;
  template <class T>
  using State = TotalOfNumbers<T>;

  STRIDEWISE_HOST_DEVICE static auto finish(const auto& state, double /*count*/,
                                            double /*correction*/) {
    return state.total.mean(state.count);
  }
};

struct Prod : Sum {
  static constexpr DTypeSet kKernels = kWideNumbers;
  template <class T>
  using State = Product<T>;
};

struct Var : Reduction {
  static constexpr TypeRule kRule = Mean::kRule;
  static constexpr ReductionRule kReduction = {.result = Outcome::Real};
  static constexpr DTypeSet kKernels = Mean::kKernels;
  template <class T>
  using State = Deviations<T>;

  STRIDEWISE_HOST_DEVICE static double divisor(double count, double correction) {
    // With conditionals, GCC leaves branches in the loop over the outputs, and does not vectorize
    // it.
    const uint64_t kept = count < correction ? 0 : ~uint64_t{0};
    const uint64_t nan = count == 0 ? detail::bit_cast<uint64_t>(kNaN) : 0;
    return detail::bit_cast<double>((detail::bit_cast<uint64_t>(count - correction) & kept) | nan);
  }
  STRIDEWISE_HOST_DEVICE static double finish(const auto& state, double count, double correction) {
    return state.variance(count, divisor(count, correction));
  }
};

struct Std : Var {
  STRIDEWISE_HOST_DEVICE static double finish(const auto& state, double count, double correction) {
    return state.deviation(count, divisor(count, correction));
  }
};

struct LogSumExp : Reduction {
  static constexpr TypeRule kRule = kRealFloatingRule;
  static constexpr ReductionRule kReduction = {};
  static constexpr DTypeSet kKernels = {DType::Float32, DType::Float64};
  template <class T>
  using State = ShiftedExponentials<T>;
};

struct EuclideanNorm : Reduction {
  static constexpr TypeRule kRule = {.dtypes = kFloats};
  static constexpr ReductionRule kReduction = {};
  static constexpr DTypeSet kKernels = {DType::Float32, DType::Float64};
  template <class T>
  using State = Squares<T>;

  STRIDEWISE_HOST_DEVICE static double finish(const auto& state, double /*count*/,
                                              double /*correction*/) {
    return state.root(1);
  }
};

struct RootMeanSquare : EuclideanNorm {
  STRIDEWISE_HOST_DEVICE static double finish(const auto& state, double count,
                                              double /*correction*/) {
    return state.root(count);
  }
};

template <bool kLargest>
struct Extremum : Reduction {
  static constexpr TypeRule kRule = {.dtypes = kReals | DType::Bool};
  static constexpr ReductionRule kReduction = {.needs_elements = true};
  static constexpr DTypeSet kKernels = kIntegral | DTypeSet{DType::Float32, DType::Float64};
  template <class T>
  using State = Extreme<T, kLargest>;
};

using Amax = Extremum<true>;
using Amin = Extremum<false>;

template <bool kLargest>
struct ArgExtremum : Reduction {
  static constexpr TypeRule kRule = {.dtypes = kReals};
  static constexpr ReductionRule kReduction = {.result = Outcome::Index, .needs_elements = true};
  static constexpr DTypeSet kKernels = kIntegers | DTypeSet{DType::Float32, DType::Float64};
  template <class T>
  using State = Place<std::conditional_t<(sizeof(T) < 4), int32_t, T>, kLargest>;
};

using Argmax = ArgExtremum<true>;
using Argmin = ArgExtremum<false>;

template <bool kLargest>
struct Quantifier : Extremum<kLargest> {
  static constexpr TypeRule kRule = {};
  static constexpr ReductionRule kReduction = {.result = Outcome::Truth};
  static constexpr DTypeSet kKernels = DType::Bool;
};

using Any = Quantifier<true>;
using All = Quantifier<false>;

struct CountNonzero : Sum {
  static constexpr ReductionRule kReduction = {.result = Outcome::Count};
  static constexpr DTypeSet kKernels = DType::Bool;
};

struct CumSum : Sum {
  static constexpr DTypeSet kKernels = kWideNumbers;
  static constexpr bool kIsScan = true;
};

struct CumProd : Prod {
  static constexpr bool kIsScan = true;
};

struct LogCumSumExp : LogSumExp {
  static constexpr bool kIsScan = true;
  template <class T>
  using State = RunningExponentials<T>;
};

template <bool kLargest>
struct CumArgExtremum : ArgExtremum<kLargest> {
  static constexpr TypeRule kRule = {.dtypes = kReals | DType::Bool};
  static constexpr ReductionRule kReduction = {.result = Outcome::Index};
  static constexpr DTypeSet kKernels = {DType::Int32, DType::Int64, DType::UInt64, DType::Float32,
                                        DType::Float64};
  static constexpr bool kIsScan = true;
  template <class T>
  using State = LastPlace<T, kLargest>;
};

using CumArgmax = CumArgExtremum<true>;
using CumArgmin = CumArgExtremum<false>;

// The sorting and selection ops. They only copy or index elements, so their definitions hold type
// rules and no accumulator.

struct Selected : Reduction {
  static constexpr ReductionRule kReduction = {};
};

struct Ordered : Selected {
  static constexpr TypeRule kRule = {.dtypes = kReals | DType::Bool};
};

struct Moved : Selected {
  static constexpr TypeRule kRule = {.dtypes = kStoredDTypes};
};

struct Counted : Selected {
  static constexpr TypeRule kRule = {.dtypes = kIntegers};
};

struct Middle : Reduction {
  static constexpr TypeRule kRule = {.dtypes = kReals};
  static constexpr ReductionRule kReduction = {.needs_elements = true};
};

// The composite ops have only the dtypes of their input here.

struct OfFloats : Selected {
  static constexpr TypeRule kRule = {.dtypes = kFloats};
};

struct OfInexact : Selected {
  static constexpr TypeRule kRule = {.dtypes = kInexact};
};

}  // namespace stridewise::ops
