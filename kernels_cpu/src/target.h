// What each instruction set provides. The sources in simd/ are compiled once for each.
#pragma once

#include <array>

#include "chain.h"
#include "prefetch.h"
#include "selective_build.h"
#include "sort_and_select_kernels.h"
#include "stridewise/bags.h"
#include "stridewise/computation.h"
#include "stridewise/cpu/reduction_kernels.h"
#include "stridewise/settings.h"
#include "stridewise/tile_kernel.h"

namespace stridewise::cpu {

/// What the built-in kernels get as their `state` argument. Casts also accept null.
struct KernelState {
  Settings settings;
  Traffic* traffic = nullptr;
  /// Whether the second input is known to be the same throughout.
  bool has_uniform_second = false;
};

/// The kernels of one definition: one per dtype, the two for 64-bit integers of mixed sign, and
/// four for reproducible mode. A half dtype without a kernel uses float32's.
using KernelRow = std::array<KernelFunction, kDTypeCount + 6>;
inline constexpr size_t kSignedWithUnsigned = kDTypeCount;
inline constexpr size_t kUnsignedWithSigned = kDTypeCount + 1;

/// Where a row has a dtype's kernel for reproducible mode. Only those from float32 on have their
/// own.
constexpr size_t reproducible_index(DType dtype) {
  static_assert(index_of(DType::Float32) + 4 == kDTypeCount);
  return index_of(dtype) + (index_of(dtype) >= index_of(DType::Float32) ? 6 : 0);
}

/// The kernels of an op: a row per definition.
template <class... Definitions>
using KernelRows = std::array<KernelRow, sizeof...(Definitions)>;

/// Indexed by the source's dtype, then the destination's.
using CastTable = std::array<std::array<KernelFunction, kStoredDTypeCount>, kStoredDTypeCount>;

/// Elements in rows and columns, with strides in bytes.
struct Grid {
  std::byte* data;
  int64_t column_stride;
  int64_t row_stride;

  Grid at(int64_t column, int64_t row) const {
    return {data + column * column_stride + row * row_stride, column_stride, row_stride};
  }
  Grid transposed() const { return {data, row_stride, column_stride}; }
};

/// How a mover writes. The last two are for rows that are contiguous, and not in the cache.
enum class Stores : uint8_t {
  Plain,
  /// A transposition prefetches the rows that it writes.
  Prefetched,
  /// Non-temporal stores bypass the cache, where they can fill whole cache lines.
  Streamed,
};

struct MoveHints {
  Stores stores = Stores::Plain;
  /// If it is not 0, the mover may prefetch the next source. The next call's source begins so many
  /// bytes after this one's.
  intptr_t to_next = 0;
};

/// Copies elements of one size between two grids that do not overlap.
struct Mover {
  void operator()(const Grid& to, const Grid& from, int64_t columns, int64_t rows,
                  MoveHints hints = {}) const {
    function(to, from, columns, rows, hints);
  }

  /// The grids go by reference: copying one would load it in wider pieces than it was just stored
  /// in, which stalls store forwarding.
  void (*function)(const Grid& to, const Grid& from, int64_t columns, int64_t rows,
                   MoveHints hints);
};
/// For elements of 1, 2, 4, 8 and 16 bytes.
using MoverTable = std::array<Mover, 5>;

/// Fills `bytes` of an aligned buffer, rounded up to whole cache lines, with copies of one element.
using Spreader = void (*)(std::byte* to, const std::byte* element, int64_t bytes);
using SpreaderTable = std::array<Spreader, 5>;

/// Reduces the bags from `begin` to `end`, whose indices and offsets are valid. It prefetches the
/// table into `cache`.
using BagKernel = void (*)(const Bags& bags, int64_t begin, int64_t end, void* results,
                           Cache cache);

struct Target {
  /// Indexed by OpId, then by form.
  const KernelRow* const* kernels;
  const CastTable& casts;
  /// Copies that make every NaN the canonical one. They are null for a dtype with at most one NaN.
  const CastTable::value_type& unifiers;
  const MoverTable& movers;
  const SpreaderTable& spreaders;
  const ChainTable& chains;
  /// In the order of the catalogue's reductions.
  const ReducerRow* reducers;
  const SortAndSelectKernels& sort_and_select;
  const BagKernel& reduce_bags;
  LaneKernel::Target id;
  bool has_fma;

  const LaneKernel::OnCpu& code_of(const LaneKernel& kernel, bool is_reproducible) const {
    const LaneKernel::OnCpu* own = kernel.on_cpu[static_cast<size_t>(id)];
    return own != nullptr && (has_fma || !is_reproducible) ? *own : *kernel.on_cpu[0];
  }

  /// The kernels of a reduction or a scan, and the dtype that they take.
  std::pair<const Reducer&, DType> reducer_of(const Step& step, bool is_reproducible) const;

  KernelFunction cast(DType from, DType to) const {
    const KernelFunction function = casts[index_of(from)][index_of(to)];
    if (function == nullptr) refuse_excluded_cast(from, to);
    return function;
  }
  Spreader spreader(int64_t itemsize) const {
    return spreaders[std::countr_zero(static_cast<uint64_t>(itemsize))];
  }
  Mover mover(int64_t itemsize) const {
    return movers[std::countr_zero(static_cast<uint64_t>(itemsize))];
  }
};

/// The target that `simd_target()` names.
const Target& active_target();

/// The active target, or one with narrower vectors if this CPU lowers its clock for the active
/// one's.
const Target& target_at_full_clock();

/// The active target's kernels for sorting and selection.
inline const SortAndSelectKernels& active_sort_and_select() {
  if (!kHasSortAndSelect) refuse_excluded_sort_and_select();
  return active_target().sort_and_select;
}

}  // namespace stridewise::cpu
