// What the loops of reductions and of scans both do with the elements of a tile.
#pragma once

#include "highway.h"
#include "states.h"
#include "stridewise/ops/accumulators.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class T>
HWY_INLINE T element(const std::byte* row, int64_t column) {
  return load_element(reinterpret_cast<const T*>(row), column);
}

template <class T>
inline constexpr int64_t kDoubles = ComplexElement<T> ? 2 : 1;

/// Whether `count` doubles in each of some rows are all below the size that `add_ordinary` takes.
/// Very short rows are not worth the test.
HWY_NOINLINE inline bool are_ordinary(const std::byte* data, int64_t stride, int64_t count,
                                      int64_t rows) {
  const ScalableTag<double> d;
  constexpr int64_t kLanes = HWY_LANES(double);
  if (stride == count * int64_t{sizeof(double)}) count *= std::exchange(rows, 1);
  if (count < kLanes) return false;
  const auto limit = Set(d, ops::Total<double>::kHuge);
  auto is_huge = FirstN(d, 0);
  for (; rows > 0; --rows, data += stride) {
    const auto take = [&](int64_t i) HWY_ATTR {
      is_huge = Or(is_huge, Ge(Abs(LoadU(d, reinterpret_cast<const double*>(data) + i)), limit));
    };
#pragma GCC unroll 4
    for (int64_t i = 0; i + kLanes < count; i += kLanes) take(i);
    take(count - kLanes);
  }
  return AllFalse(d, is_huge);
}

/// Whether `add_ordinary` can take a tile into the first `lanes` states: none of them has anything
/// huge, and nor has the tile.
template <class T, class State>
HWY_INLINE bool is_ordinary(States<State> states, int64_t lanes, const Tile& tile) {
  if constexpr (requires { State().has_huge(); }) {
    int64_t huge = 0;
    for (int64_t i = 0; i < lanes; ++i) huge += states[i].has_huge() ? 1 : 0;
    if (huge != 0) return false;
  }
  return are_ordinary(tile.data, tile.row_stride, tile.columns * kDoubles<T>, tile.rows);
}

template <class State>
concept HasParts = std::derived_from<State, ops::Parts<decltype(State::re)>>;

/// Calls `body(parts, reals)` with a lane for each part, and with the tile's complex elements as
/// twice as many real ones. That lets the kernels for real elements do the work.
template <class Part>
HWY_NOINLINE void on_parts(LaneSpan lanes, const Tile& tile, auto body) {
  LaneBlock block;
  const States<Part> parts = {block};
  const States<ops::Parts<Part>> states = {lanes};
  STRIDEWISE_EACH_LANE
  for (int64_t i = 0; i < tile.columns; ++i) {
    parts.set(2 * i, states[i].re);
    parts.set(2 * i + 1, states[i].im);
  }
  body(block, Tile{tile.data, tile.row_stride, 2 * tile.columns, tile.rows});
  STRIDEWISE_EACH_LANE
  for (int64_t i = 0; i < tile.columns; ++i) states.set(i, {parts[2 * i], parts[2 * i + 1]});
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
