// The CPU back end. Each of its sources defines some of the members.
#pragma once

#include "stridewise/backend.h"
#include "target.h"

namespace stridewise::cpu {

class CpuBackend final : public Backend {
 public:
  Tensor allocate(const TensorSpec& spec, const Context& context) const override;
  void transfer(const Tensor& to, const Tensor& from, const Context& context) const override;
  void synchronize(const Context& /*context*/) const override {}
  void wait_for(void* /*other*/, const Context& /*context*/) const override {}
  void wait_for_device() const override {}
  void keep_for_graph(const Tensor& /*tensor*/, const Context& /*context*/) const override {}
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
};

}  // namespace stridewise::cpu
