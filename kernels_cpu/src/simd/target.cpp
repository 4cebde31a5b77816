// Gathers the tables of one target.
#include "../target.h"

#include "highway.h"
#include "stridewise/ops/all.h"

namespace stridewise::ops::STRIDEWISE_TARGET {
#define STRIDEWISE_DECLARE_KERNELS(name, signature, bound, aliases, summary, ...) \
  extern const cpu::KernelRows<__VA_ARGS__> name##_kernels;
STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_DECLARE_KERNELS)
}  // namespace stridewise::ops::STRIDEWISE_TARGET

namespace stridewise::cpu::STRIDEWISE_TARGET {

extern const CastTable kCasts;
extern const CastTable::value_type kUnifiers;
extern const MoverTable kMovers;
extern const SpreaderTable kSpreaders;
extern const ChainTable kChains;
extern const ReducerRow kReducers[];
extern const SortAndSelectKernels kSortAndSelect;
extern const BagKernel kBagKernel;

#define STRIDEWISE_LIST_KERNELS(name, ...) ops::STRIDEWISE_TARGET::name##_kernels.data(),
constexpr const KernelRow* kKernels[] = {STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_LIST_KERNELS)};

extern constexpr Target kTarget = {kKernels,   kCasts,      kUnifiers, kMovers,
                                   kSpreaders, kChains,     kReducers, kSortAndSelect,
                                   kBagKernel, kLaneTarget, kHasFma};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
