// What a kind of device provides. api/ has checked every call, and arranged its memory.
#pragma once

#include <memory>

#include "stridewise/computation.h"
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

/// A plan and its computation, ready to run on any addresses, from several threads at once.
class Launch {
 public:
  virtual ~Launch() = default;

  /// Takes the first element that the loops visit of each operand. That of a scalar is ignored.
  virtual void run(std::byte* const* firsts, const Context& context) const = 0;
};

/// An output is the very same view as an input or apart from it. Without a plan, it is contiguous
/// and apart.
class Backend {
 public:
  /// The elements are not initialized.
  virtual Tensor allocate(const TensorSpec& spec, const Context& context) const = 0;
  /// Copies a dense tensor between this device's memory and another's. It has ended if `to` is on
  /// the CPU.
  virtual void transfer(const Tensor& to, const Tensor& from, const Context& context) const = 0;

  /// As `synchronize` and `wait_for_stream` in stridewise/cuda.h.
  virtual void synchronize(const Context& context) const = 0;
  virtual void wait_for(void* other, const Context& context) const = 0;

  /// These two take a plan that has elements.
  virtual void run(const Plan& plan, const Computation& computation,
                   const Context& context) const = 0;
  virtual std::unique_ptr<Launch> prepare(const Plan& plan,
                                          const Computation& computation) const = 0;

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
