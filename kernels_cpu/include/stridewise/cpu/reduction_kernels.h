// The kernels of reductions and scans. They work on lanes: independent accumulators stored as a
// structure of arrays, so that one vector instruction updates several.
#pragma once

#include <array>

#include "stridewise/reduction_plan.h"

namespace stridewise::cpu {

enum class ChainAction : uint8_t;
struct Traffic;

/// Storage for an array of lanes.
struct alignas(64) LaneBlock {
  static constexpr int64_t kBytes = 16 << 10;

  std::array<std::byte, kBytes> bytes;
};

/// The lanes of a block from `first` on.
struct LaneSpan {
  LaneSpan(LaneBlock& memory, int64_t first = 0) : block(memory.bytes.data()), first(first) {}
  LaneSpan(std::byte* memory, int64_t first) : block(memory), first(first) {}

  LaneSpan from(int64_t lane) const {
    LaneSpan rest = *this;
    rest.first += lane;
    return rest;
  }

  std::byte* block;
  int64_t first;
};

/// Rows of contiguous elements. Their stride is in bytes.
struct Tile {
  const std::byte* data;
  int64_t row_stride;
  int64_t columns;
  int64_t rows;
};

struct Accumulator {
  using Add = void (*)(LaneSpan lanes, const Tile& tile, int64_t position, int64_t step);

  /// The number of lanes that fit in a LaneBlock.
  int64_t capacity;
  /// The number of lanes needed to hide the latency of `add`. If the number affects rounding, it is
  /// the same on all targets.
  int64_t busy_lanes;
  void (*reset)(LaneSpan lanes, int64_t count);
  /// Initializes `repeats` runs of `count` empty lanes that can be merged into those of `like`.
  void (*start)(LaneSpan lanes, LaneSpan like, int64_t count, int64_t repeats);
  /// Adds column i of the tile to lane i. Row r has the index `position + r * step` along the
  /// reduction, which `argmax` and `argmin` record.
  Add add;
  void (*merge)(LaneSpan lanes, LaneSpan others, int64_t count);
  /// Merges `repeats` runs of `count` lanes into the first run. Positions in run j are offset by j.
  void (*collapse)(LaneSpan lanes, int64_t count, int64_t repeats);
  /// Some accumulators can add row i of a tile to lane i: by an action of a chain, or by a kernel.
  /// Otherwise the action is not one that reduces, and the kernel is null. `position` is the index
  /// of the first column.
  ChainAction action = {};
  void (*add_along)(LaneSpan lanes, const Tile& tile, int64_t position, Traffic* traffic) = nullptr;
  /// If there are many rows, those shorter than this are quicker with `add`, although that takes a
  /// transposition.
  int64_t shortest_along = 0;
  /// Whether its result is the same for any order of the elements.
  bool is_exact = false;
  /// If it is not null, this does the work of `add` in less time, but with bits that depend on the
  /// target.
  Add add_tuned = nullptr;
  /// If they are not null, these do the same as `add` for a tile of halves, which then needs no
  /// cast. It must have at least kLeastHalves columns.
  Add add_float16 = nullptr;
  Add add_bfloat16 = nullptr;
  /// If adding an element twice does no harm, as for a maximum: the lanes of a vector. Otherwise 0.
  int64_t idempotent_lanes = 0;

  Add quickest_add() const { return add_tuned != nullptr ? add_tuned : add; }
};

struct Scanner {
  /// Adds column i of the tile to lane i, and writes every running result, in dense rows.
  void (*across)(LaneSpan lanes, const Tile& tile, void* outcomes);
  /// Scans along each row instead. Row i continues from lane i's state.
  void (*along)(LaneSpan lanes, const Tile& tile, void* outcomes);
  /// An exclusive scan over lanes. Each lane holds the total of one stretch of a line, and is
  /// replaced by `earlier` + `running` + the lanes before it. All the totals are added to
  /// `running`.
  void (*to_prefixes)(LaneSpan lanes, int64_t count, LaneSpan earlier, LaneSpan running);
  /// Whether `across` is slow unless it has a whole vector of lines.
  bool needs_many_lines = false;
};

/// No built-in accumulator has more `busy_lanes`.
inline constexpr int64_t kMostBusyLanes = 64;
/// The floats in the widest vector.
inline constexpr int64_t kLeastHalves = 16;
/// From this length on, a line pays for `add_along`.
inline constexpr int64_t kLeastAlong = 16;
/// Below this length, a line is not worth setting up tiles and lanes for.
inline constexpr int64_t kShortLine = 64;

/// Reduces lines below kShortLine in a single call. It adds their elements one by one, or from
/// kLeastAlong on with `add_along`, which the accumulator must then have.
using ShortKernel = void (*)(const std::byte* input, std::byte* output, const ReductionLoop& kept,
                             const ReductionLoop& reduced);

/// An op's kernels for one dtype.
struct Reducer {
  const Accumulator* accumulator = nullptr;
  DType outcome = DType::Bool;
  void (*finish)(LaneSpan lanes, int64_t count, double elements, double correction,
                 void* outcomes) = nullptr;
  /// For two-pass reductions such as `var`: the first pass's accumulator, and the function that
  /// initializes the second pass's lanes from its results.
  const Accumulator* survey = nullptr;
  void (*after_survey)(LaneSpan lanes, LaneSpan surveys, int64_t count, double elements) = nullptr;
  const Scanner* scanner = nullptr;
  /// It may be null, and writes `short_result`.
  ShortKernel short_kernel = nullptr;
  DType short_result = DType::Bool;
};

struct ReducerRow {
  DTypeSet dtypes;
  std::array<Reducer, kDTypeCount> reducers;
};

}  // namespace stridewise::cpu
