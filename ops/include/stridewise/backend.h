// What a kind of device provides. api/ has checked every call, and arranged its memory.
#pragma once

#include "stridewise/op.h"
#include "stridewise/plan.h"
#include "stridewise/reduction_plan.h"

namespace stridewise {

/// Rows of real or bool elements, one after another without gaps.
struct Rows {
  const void* data;
  DType dtype;
  int64_t count;
  int64_t length;
};

/// Receives as many findings as it has room for, and the number of them all.
struct Findings {
  void* values;
  int64_t capacity;
  int64_t* count;
};

/// Outputs are contiguous and overlap no input, unless a plan says otherwise.
class Backend {
 public:
  /// Runs a reduction or a scan whose output has elements.
  virtual void reduce(const ReductionPlan& plan, OpId op, double correction,
                      const Context& context) const = 0;

  /// Sorts each row stably. `values` may be null.
  virtual void sort(const Rows& rows, bool descending, void* values, int64_t* indices,
                    const Context& context) const = 0;
  /// Finds the median of each row, and its index if `indices` is not null.
  virtual void median(const Rows& rows, bool skips_nan, void* values, int64_t* indices,
                      const Context& context) const = 0;
  /// Finds the distinct rows in sorted order, or with `consecutive` the runs of equal ones.
  /// `inverse` has an entry per row, and `counts` the findings' capacity. Either may be null.
  virtual void unique(const Rows& rows, bool consecutive, const Findings& findings,
                      int64_t* inverse, int64_t* counts, const Context& context) const = 0;

  /// Finds the indices of a contiguous mask's true elements.
  virtual void nonzero(const Tensor& mask, const Findings& findings,
                       const Context& context) const = 0;
  /// Finds the elements of a contiguous input at those places.
  virtual void masked_select(const Tensor& input, const Tensor& mask, const Findings& findings,
                             const Context& context) const = 0;

 protected:
  ~Backend() = default;
};

}  // namespace stridewise
