// Copies and fills. They need no kernel and no buffer: a mover takes each tile from one tensor to
// the other. Some have tiles of only a few dozen elements, so little may happen between two moves.
#include "copy_launch.h"

#include <hwy/cache_control.h>

#include "parallel.h"
#include "shuffle_launch.h"
#include "tile_choice.h"

namespace stridewise::cpu {
namespace {

/// A plan's output and its source, from the first tile on.
struct Grids {
  Grids(const Program& program, const Plan& plan, size_t row_loop, std::byte* const* tensors,
        const Uniform* uniforms) {
    const auto grid = [&](size_t index) {
      const PlanOperand& operand = plan.operands[index];
      return Grid{tensors[index] + operand.offset, operand.strides[0],
                  row_loop < plan.sizes.size() ? operand.strides[row_loop] : 0};
    };
    to = grid(plan.input_count);
    from = plan.input_count == 1 ? grid(0) : program.filler(uniforms);
  }

  Grid to;
  Grid from;
};

/// For a short copy or fill in one or two loops.
class OneMove final : public Launch {
 public:
  OneMove(const Program& program, const Plan& plan) : program_(program), plan_(plan) {}

  static bool suits(const Plan& plan) {
    // Contiguous rows need no tiles, until there are enough of them for threads or prefetching.
    return plan.sizes.size() <= 2 &&
           (plan.numel <= kAlignedFrom ||
            (has_contiguous_rows(plan) && bytes_moved(plan) <= 4 * kGrain));
  }

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& /*context*/) const override {
    const auto [to, from] = Grids(program_, plan_, 1, tensors, uniforms);
    if (to.data != from.data)
      program_.target.mover(program_.itemsizes[0])(to, from, plan_.sizes[0],
                                                   plan_.sizes.size() == 2 ? plan_.sizes[1] : 1);
  }

 private:
  const Program& program_;
  const Plan& plan_;
};

class TiledCopy final : public Launch {
 public:
  TiledCopy(const Program& program, const Plan& plan)
      : program_(program),
        plan_(plan),
        tiling_(choose_tiling(plan, program, true)),
        is_far_(tiling_.bytes > near_bytes()),
        mover_(program.target.mover(program.itemsizes[0])) {
    const auto add_others = [&](size_t begin, size_t end) {
      for (size_t loop = begin; loop < end; ++loop) {
        if (loop != tiling_.row_loop) cut(loop, 1);
      }
    };
    columns_ = cut(0, tiling_.columns);
    add_others(1, tiling_.first_late_loop);
    if (tiling_.row_loop < plan.sizes.size()) rows_ = cut(tiling_.row_loop, tiling_.rows);
    add_others(tiling_.first_late_loop, plan.sizes.size());
    // A sentinel, at which the carry in `move_tiles` stops after the very last tile.
    add_loop(2, {});
  }

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& context) const override {
    const Grids grids(program_, plan_, tiling_.row_loop, tensors, uniforms);
    if (grids.to.data == grids.from.data) return;
    for_ranges(context, tiles_, tiling_.work,
               [&](int64_t begin, int64_t end) { move_tiles(grids, begin, end); });
  }

 private:
  static constexpr size_t kMostLoops = kMaxDims + 1;

  /// A distance in bytes, in the output and in the source.
  struct Offsets {
    int64_t to = 0;
    int64_t from = 0;
  };

  /// A loop over at least two tiles.
  struct Loop {
    int64_t count;
    Offsets stride;
    /// From the last tile of the loops inside it to the first of its next step.
    Offsets step;
    /// From that last tile to the source that is worth prefetching.
    int64_t to_next;
  };

  /// The columns or the rows of the tiles. The last tile along that loop may have fewer.
  struct Side {
    int64_t at(const int64_t* steps_left) const { return steps_left[loop] != 0 ? usual : last; }

    /// Its place in `loops_`, or kMostLoops if one tile covers it.
    size_t loop = kMostLoops;
    int64_t usual = 1;
    int64_t last = 1;
  };

  int64_t source_stride(size_t loop) const {
    return plan_.input_count == 1 ? plan_.operands[0].strides[loop] : 0;
  }

  /// Cuts one of the plan's loops into tiles of that length.
  Side cut(size_t loop, int64_t length) {
    const int64_t count = (plan_.sizes[loop] - 1) / length + 1;
    const Side side = {count > 1 ? loops_.size() : kMostLoops, length,
                       plan_.sizes[loop] - (count - 1) * length};
    if (count == 1) return side;
    tiles_ *= count;
    add_loop(count, {length * plan_.outputs()[0].strides[loop], length * source_stride(loop)});
    // The tiles of an early loop share their cache lines, so they prefetch the next rows instead.
    if (loop != 0 && loop < tiling_.first_late_loop)
      loops_.back().to_next = tiling_.rows * source_stride(tiling_.row_loop);
    return side;
  }

  void add_loop(int64_t count, Offsets stride) {
    Offsets step = stride;
    for (const Loop& inner : loops_) {
      step.to -= (inner.count - 1) * inner.stride.to;
      step.from -= (inner.count - 1) * inner.stride.from;
    }
    loops_.push_back({count, stride, step, step.from});
  }

  void move_tiles(Grids grids, int64_t begin, int64_t end) const {
    auto& [to, from] = grids;
    // The extra entry stays 0, for a Side without a loop.
    std::array<int64_t, kMostLoops + 1> steps_left = {};
    for (int64_t rest = begin, *left = steps_left.data(); const Loop& loop : loops_) {
      const int64_t position = std::exchange(rest, rest / loop.count) % loop.count;
      *left++ = loop.count - 1 - position;
      to.data += position * loop.stride.to;
      from.data += position * loop.stride.from;
    }
    const Stores stores =
        tiling_.streams ? Stores::Streamed : (is_far_ ? Stores::Prefetched : Stores::Plain);
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t columns = columns_.at(steps_left.data());
      const int64_t rows = rows_.at(steps_left.data());
      size_t next = 0;
      for (; steps_left[next]-- == 0; ++next) steps_left[next] = loops_[next].count - 1;
      mover_(to, from, columns, rows, {stores, is_far_ ? loops_[next].to_next : 0});
      to.data += loops_[next].step.to;
      from.data += loops_[next].step.from;
    }
    if (tiling_.streams) hwy::FlushStream();
  }

  const Program& program_;
  const Plan& plan_;
  const Tiling tiling_;
  /// Whether the data is beyond the caches beside the core.
  const bool is_far_;
  const Mover mover_;
  /// Innermost first.
  detail::SmallVector<Loop, kMostLoops> loops_;
  Side columns_;
  Side rows_;
  int64_t tiles_ = 1;
};

}  // namespace

Launch* launch_copy(const Program& program, const Plan& plan, Launch::Memory& memory) {
  if (OneMove::suits(plan)) return CompiledStage::construct<OneMove>(memory, program, plan);
  if (suits_shuffle(plan)) return launch_shuffle(plan, memory);
  return CompiledStage::construct<TiledCopy>(memory, program, plan);
}

}  // namespace stridewise::cpu
