// Moves tiles between a reduction's operands and its kernels, gathering and casting as needed.
#pragma once

#include "stridewise/reduction_plan.h"
#include "target.h"

namespace stridewise::cpu {

/// Owns its staging buffers, so each thread needs its own Transfer.
class Transfer {
 public:
  /// So many elements of any dtype go through the buffers at once.
  static constexpr int64_t kElements = 1024;
  /// From this length on, each row is cast where it lies, rather than gathered with the others.
  static constexpr int64_t kLongRow = 64;

  /// `element` is the dtype that the kernels read, and `outcome` the dtype that they write.
  Transfer(const Target& target, const ReductionPlan& plan, DType element, DType outcome);

  /// The most elements that `read` takes at once.
  static int64_t most_read(const ReductionPlan& plan, DType element) {
    return LaneBlock::kBytes /
           std::max({itemsize(plan.input_dtype), itemsize(plan.value_dtype), itemsize(element)});
  }

  /// Whether the input is too large for the caches beside the core.
  bool is_far() const { return static_cast<bool>(prefetcher_); }
  /// Whether `read` can return the source itself, in which case nothing limits it.
  bool is_direct(const Grid& source, int64_t columns, bool dense) const;
  /// Returns a tile of `element` values, valid until the next `read` or `write`. With `dense`,
  /// there is no gap between its rows.
  Tile read(const Grid& source, int64_t columns, int64_t rows, bool dense);

  /// The buffer in which a kernel leaves dense rows for `write`. It never aliases the tile that
  /// `read` returned.
  std::byte* outcomes() { return buffers_[1].bytes.data(); }
  void write(const Grid& destination, int64_t columns, int64_t rows);
  /// Calls `kernel(outcomes)` for a tile of results. The kernel writes a dense destination itself,
  /// unless that needs a cast or is the source.
  void compute(const Grid& destination, const Tile& source, auto kernel) {
    if (output_casts_[1] == nullptr && destination.data != source.data &&
        is_dense(destination, source.columns, source.rows))
      return kernel(destination.data);
    kernel(outcomes());
    write(destination, source.columns, source.rows);
  }

 private:
  /// Two casts, of which the first or both may be null.
  using Casts = std::array<KernelFunction, 2>;

  static Casts casts(const Target& target, DType from, DType via, DType to);
  /// Whether a kernel or a cast can write a destination itself.
  bool is_dense(const Grid& destination, int64_t columns, int64_t rows) const;

  std::array<LaneBlock, 2> buffers_;
  Casts input_casts_;
  Casts output_casts_;
  /// For the outputs, or null.
  KernelFunction unifier_;
  int64_t input_size_;
  int64_t element_size_;
  int64_t output_size_;
  /// How a cast prefetches the input.
  Prefetcher prefetcher_;
  /// The address of the last source that `read` has moved, or 0.
  intptr_t last_moved_ = 0;
  const Target& target_;
};

/// The input and output byte offsets of flat index `index` in a loop nest without loop `skipped`.
/// They are returned in the stride fields.
inline ReductionLoop offsets_at(const ReductionLoops& loops, size_t skipped, int64_t index) {
  ReductionLoop offsets = {};
  for (size_t i = 0; i < loops.size() && index != 0; ++i) {
    if (i == skipped) continue;
    offsets.input_stride += index % loops[i].size * loops[i].input_stride;
    offsets.output_stride += index % loops[i].size * loops[i].output_stride;
    index /= loops[i].size;
  }
  return offsets;
}

/// The index of the innermost loop that is long enough to vectorize, or else of the longest.
inline size_t first_long_loop(const ReductionLoops& loops) {
  constexpr int64_t kLong = 16;
  size_t chosen = 0;
  for (size_t i = 1; i < loops.size() && loops[chosen].size < kLong; ++i) {
    if (loops[i].size > loops[chosen].size) chosen = i;
  }
  return chosen;
}

}  // namespace stridewise::cpu
