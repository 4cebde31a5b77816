// Moves tiles between a reduction's memory and its kernels, with the casts on the way.
#pragma once

#include "stridewise/reduction_plan.h"
#include "target.h"

namespace stridewise::cpu {

/// The buffers are its own, so each thread needs one.
class Transfer {
 public:
  /// The most elements that go through the buffers at once.
  static constexpr int64_t kElements = 1024;

  /// The kernels take `element` and give `outcome`.
  Transfer(const Target& target, const ReductionPlan& plan, DType element, DType outcome);

  /// Whether `read` needs no buffer, and so has no limit.
  bool is_direct(const Grid& source, int64_t columns, bool dense) const;
  /// With `dense`, the rows follow each other without a gap. It lasts until the next call.
  Tile read(const Grid& source, int64_t columns, int64_t rows, bool dense);

  /// Where a kernel puts the dense rows that `write` takes. It is never what `read` gave.
  std::byte* outcomes() { return buffers_[1].bytes.data(); }
  void write(const Grid& destination, int64_t columns, int64_t rows);

 private:
  /// Two casts, of which the first or both may be null.
  using Casts = std::array<KernelFunction, 2>;

  static Casts casts(const Target& target, DType from, DType via, DType to);

  std::array<LaneBlock, 2> buffers_;
  Casts input_casts_;
  Casts output_casts_;
  int64_t input_size_;
  int64_t element_size_;

  int64_t output_size_;
  const Target& target_;
};

/// The offsets of position `index` among some loops, leaving out loop `skipped`.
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

/// The innermost loop that fills a vector, or else the longest one.
inline size_t first_long_loop(const ReductionLoops& loops) {
  constexpr int64_t kLong = 16;
  size_t chosen = 0;
  for (size_t i = 1; i < loops.size() && loops[chosen].size < kLong; ++i) {
    if (loops[i].size > loops[chosen].size) chosen = i;
  }
  return chosen;
}

}  // namespace stridewise::cpu
