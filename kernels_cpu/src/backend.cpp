#include "backend.h"

#include <numeric>

#include "elementwise_launch.h"
#include "indexed.h"
#include "lookup_launch.h"
#include "parallel.h"
#include "precast_launch.h"
#include "reduce.h"
#include "row_launch.h"
#include "stridewise/cpu/run.h"
#include "stridewise/detail/fail.h"
#include "tuning.h"

namespace stridewise::cpu {

const Backend& backend() {
  static constexpr CpuBackend kBackend;
  return kBackend;
}

Tensor CpuBackend::allocate(const TensorSpec& spec, const Context& context) const {
  return Tensor(spec, context.allocator);
}

void CpuBackend::transfer(const Tensor& to, const Tensor& from, const Context& /*context*/) const {
  std::memcpy(to.mutable_data_ptr(), from.data_ptr(), from.spec().end_offset());
}

std::unique_ptr<CompiledStage> CpuBackend::compile(const Computation& computation) const {
  if (computation.reduces()) return compile_reduction(computation);
  auto stage =
      with_precast(computation, computation.has_rows() ? compile_rows : compile_elementwise);
  return computation.lookups.empty() ? std::move(stage)
                                     : compile_lookups(computation, std::move(stage));
}

void CpuBackend::positions(int64_t* numbers, int64_t count, const Context& context) const {
  for_ranges(context, count, count,
             [=](int64_t begin, int64_t end) { std::iota(numbers + begin, numbers + end, begin); });
}

void CpuBackend::mark_range(bool* marks, int64_t count, int64_t begin, int64_t end,
                            const Context& /*context*/) const {
  std::fill(marks, marks + begin, false);
  std::fill(marks + begin, marks + end, true);
  std::fill(marks + end, marks + count, false);
}

void CpuBackend::check_indices(const IndexedLoops& loops, const Context& context) const {
  cpu::check_indices(loops, context);
}

void CpuBackend::scatter(const IndexedLoops& loops, Combine combine, const Context& context) const {
  cpu::scatter(loops, combine, context);
}

void CpuBackend::reduce_bags(const Bags& bags, void* results, const Context& context) const {
  if (!is_included(OpId::embedding_bag) || !kIncludedDTypes.contains(bags.dtype))
    refuse_excluded(OpId::embedding_bag, bags.dtype);
  for (int64_t bag = 0; bag < bags.offset_count; ++bag) {
    const int64_t offset = bags.offsets[bag];
    if (bag == 0 ? offset == 0 : offset >= bags.offsets[bag - 1] && offset <= bags.index_count)
      continue;
    detail::fail(ErrorCode::Index, "embedding_bag",
                 "offset {} is {}, but they must rise from 0 to at most {}", bag, offset,
                 bags.index_count);
  }
  const BagKernel kernel = active_target().reduce_bags;
  const Cache cache = usual_prefetcher().cache;
  for_ranges(context, bags.count, work_of(bags.index_count + bags.count, bags.width + 8),
             [&](int64_t begin, int64_t end) { kernel(bags, begin, end, results, cache); });
}

}  // namespace stridewise::cpu
