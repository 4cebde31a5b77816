// A chain of one step with a number, as in `x * 2`, has too little work in a group to hide the
// interpreter's jumps. Where it does not wait for the memory either, it runs as a plain loop.
#pragma once

#include "bound_links.h"
#include "chain_actions.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// `count` must be at least a vector. The last vector may overlap the others, so it is computed
/// first, in case the step is in place.
template <Action kAction, class T>
HWY_NOINLINE void combine_with_number(const T* from, T number, T* to, int64_t count) {
  const ScalableTag<T> d;
  constexpr int64_t kLanes = HWY_LANES(T);
  const auto result_at = [=](int64_t i) HWY_ATTR {
    return combined<kAction>(LoadU(d, from + i), Set(d, number));
  };
  const auto last = result_at(count - kLanes);
  int64_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
#pragma GCC unroll 4
    for (int64_t at = 0; at < 4 * kLanes; at += kLanes) StoreU(result_at(i + at), d, to + i + at);
  }
  for (; i + kLanes <= count; i += kLanes) StoreU(result_at(i), d, to + i);
  StoreU(last, d, to + count - kLanes);
}

/// Runs the links if they are such a step, and returns whether it did.
template <class T>
HWY_INLINE bool run_lone_step(const Link* links, const ChainTile& tile) {
  using Operand = Link::Operand;
  constexpr uint8_t kLoad = Link::code_of(Action::Load, Operand::Array);
  constexpr uint8_t kStore = Link::code_of(Action::Store, Operand::Array);
  if (tile.traffic != nullptr || tile.lines != 1 || tile.columns < int64_t{HWY_LANES(T)} ||
      links[0].code != kLoad || links[1].operand != Operand::Uniform || links[2].code != kStore ||
      links[3].action != Action::End)
    return false;
  const Link& step = links[1];
  const auto run = [&](auto loop) HWY_ATTR {
    loop(static_cast<const T*>(tile.arrays[links[0].index]),
         widened_element<T>(tile.uniforms[step.index].bytes.data(), step.dtype, 0),
         static_cast<T*>(tile.arrays[links[2].index]), tile.columns);
    return true;
  };
  switch (step.action) {
    case Action::Add: return run(combine_with_number<Action::Add, T>);
    case Action::Sub: return run(combine_with_number<Action::Sub, T>);
    case Action::Mul: return run(combine_with_number<Action::Mul, T>);
    default: return false;
  }
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
