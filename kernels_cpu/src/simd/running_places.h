// `ops::LastPlace` along a contiguous row, a vector at a time.
#pragma once

#include "memory.h"
#include "stridewise/ops/running.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// The lanes in which `x` does not replace an earlier `best`.
template <bool kLargest, class V>
HWY_INLINE MaskOf<V> loses(V x, V best) {
  const MaskOf<V> is_weaker = kLargest ? Lt(x, best) : Gt(x, best);
  if constexpr (FloatElement<TFromV<V>>) return Or(is_weaker, AndNot(IsNaN(x), IsNaN(best)));
  return is_weaker;
}

/// For lane i, the index of the last extreme in lanes 0 to i, or -1 if the earlier `best` still
/// wins. It is a Hillis-Steele scan: each round doubles the number of lanes that a lane has seen.
template <bool kLargest, class V>
HWY_INLINE auto winning_lanes(V x, V best) {
  const DFromV<V> d;
  const RebindToSigned<decltype(d)> di;
  constexpr int kLanes = HWY_LANES(TFromV<V>);
  const auto own = Iota(di, 0);
  auto winners = own;
#pragma GCC unroll 4
  for (int distance = 1; distance < kLanes; distance *= 2) {
    const auto earlier_lanes = Max(Sub(own, Set(di, distance)), Zero(di));
    const V earlier = TableLookupLanes(x, IndicesFromVec(d, earlier_lanes));
    const MaskOf<V> is_beaten = loses<kLargest>(x, earlier);
    x = IfThenElse(is_beaten, earlier, x);
    winners = IfThenElse(RebindMask(di, is_beaten),
                         TableLookupLanes(winners, IndicesFromVec(di, earlier_lanes)), winners);
  }
  return IfThenElse(RebindMask(di, loses<kLargest>(x, best)), Set(di, -1), winners);
}

/// Scans a row up to its last whole vector, and returns how many elements that took.
template <class T, bool kLargest>
HWY_INLINE int64_t scan_vectors(ops::LastPlace<T, kLargest>& state, const T* row, int64_t length,
                                int64_t* positions) {
  const ScalableTag<T> d;
  const ScalableTag<int64_t> wide;
  constexpr int64_t kLanes = HWY_LANES(T);
  int64_t i = 0;
  if constexpr (std::integral<T>) {
    // Early in a line the extreme changes so often that the branch below is mispredicted.
    constexpr int64_t kEarly = 64;
    for (; i < length && state.count < kEarly; ++i) {
      state.add(row[i]);
      positions[i] = state.position;
    }
  }
  for (; i + kLanes <= length; i += kLanes, state.count += kLanes) {
    const auto x = LoadU(d, row + i);
    const auto best = Set(d, state.best);
    if (AllTrue(d, loses<kLargest>(x, best))) {
      for (int64_t lane = 0; lane < kLanes; lane += HWY_LANES(int64_t))
        StoreU(Set(wide, state.position), wide, positions + i + lane);
      continue;
    }
    HWY_ALIGN_MAX hwy::MakeSigned<T> winners[kLanes];
    Store(winning_lanes<kLargest>(x, best), RebindToSigned<decltype(d)>(), winners);
    for (int64_t lane = 0; lane < kLanes; lane += HWY_LANES(int64_t)) {
      const auto winner = load_widened(wide, winners + lane);
      StoreU(IfThenElse(Lt(winner, Zero(wide)), Set(wide, state.position),
                        Add(winner, Set(wide, state.count))),
             wide, positions + i + lane);
    }
    state.best = row[i + winners[kLanes - 1]];
    state.position = state.count + winners[kLanes - 1];
  }
  return i;
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
