// One GPU's back end. Each of the sources defines some of the members.
#pragma once

#include <atomic>

#include "memory.h"
#include "runtime.h"
#include "stridewise/backend.h"
#include "stridewise/reduction_plan.h"

namespace stridewise::cuda {

/// What a kernel can find wrong with the values that it reads.
enum class Alarm : uint8_t { Zero, Negative, Index };

class Gpu final : public Backend {
 public:
  explicit Gpu(int index);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() = default;

  Tensor allocate(const TensorSpec& spec, const Context& context) const override;
  void transfer(const Tensor& to, const Tensor& from, const Context& context) const override;
  void synchronize(const Context& context) const override;
  void wait_for(void* other, const Context& context) const override;
  void wait_for_device() const override;
  void keep_for_graph(const Tensor& tensor, const Context& context) const override;
  void keep_for_graph(std::span<std::byte* const> addresses, const Context& context) const;
  std::unique_ptr<CompiledStage> compile(const Computation& computation) const override;
  void sort(const Rows& rows, bool descending, void* values, int64_t* indices,
            const Context& context) const override;
  void median(const Rows& rows, bool skips_nan, void* values, int64_t* indices,
              const Context& context) const override;
  void rank(const Rows& rows, const Ranks& ranks, void* values, int64_t* indices,
            const Context& context) const override;
  void search(const Rows& sorted, const Rows& elements, Search search, void* results,
              const Context& context) const override;
  void unique(const Rows& rows, bool consecutive, const Findings& findings, int64_t* inverse,
              int64_t* counts, const Context& context) const override;
  void nonzero(const Tensor& mask, const Findings& findings, const Context& context) const override;
  void masked_select(const Tensor& input, const Tensor& mask, const Findings& findings,
                     const Context& context) const override;
  void positions(int64_t* numbers, int64_t count, const Context& context) const override;
  void mark_range(bool* marks, int64_t count, int64_t begin, int64_t end,
                  const Context& context) const override;
  void check_indices(const IndexedLoops& loops, const Context& context) const override;
  void scatter(const IndexedLoops& loops, Combine combine, const Context& context) const override;
  void reduce_bags(const Bags& bags, void* results, const Context& context) const override;

  /// Runs a reduction or a scan whose output has elements.
  void reduce(const ReductionPlan& plan, const Op& op, double correction,
              const Context& context) const;

  /// Makes each NaN in one of a plan's operands the canonical one. With `is_per_row`, the
  /// operand lacks the reduced loops.
  void unify_nans(const Plan& plan, const PlanOperand& operand, bool is_per_row,
                  const Context& context) const;

  /// Copies each element from its place in `indexed` to `direct`. A wrong index gives 0.
  void gather(IndexedLoops loops, const Context& context) const;

  int index() const { return device_.index; }
  /// Working memory, which may be dropped as soon as the work that uses it has been started.
  Tensor scratch(DType dtype, int64_t count, const Context& context) const {
    return allocate(TensorSpec(dtype, {count}, device_), context);
  }
  /// The word that a kernel sets when it finds that. The next wait reports it.
  uint32_t* alarm(Alarm cause) const;

 private:
  void refuse_capture(const Context& context) const;

  Device device_;
  mutable Memory memory_;
  uint32_t* alarms_ = nullptr;
  mutable std::atomic<bool> has_checked_ = false;
};

}  // namespace stridewise::cuda
