// Stores accumulators as a structure of arrays. This header is compiled for the baseline target,
// like the accumulators' member functions, because GCC would not otherwise inline its lambdas into
// them.
#pragma once

#include <algorithm>

#include "stridewise/cpu/reduction_kernels.h"

// Two spans of lanes are either the same or disjoint, so no iteration depends on another.
#if defined(__clang__)
#define STRIDEWISE_EACH_LANE _Pragma("clang loop vectorize(assume_safety)")
#else
#define STRIDEWISE_EACH_LANE _Pragma("GCC ivdep")
#endif

namespace stridewise::cpu {

template <class State, class Visit>
[[gnu::always_inline]] inline void for_each_field(State& state, Visit visit) {
  if constexpr (std::is_arithmetic_v<State>) {
    visit(state);
  } else if constexpr (ComplexElement<State>) {
    visit(state.re);
    visit(state.im);
  } else {
    state.members([&](auto&... members) { (for_each_field(members, visit), ...); });
  }
}

/// A view of a LaneSpan as an array of `State`, with each field in its own array.
template <class State>
struct States {
  static constexpr int64_t kField = 8;
  static constexpr int64_t kCapacity =
      LaneBlock::kBytes / std::bit_ceil(std::max<size_t>(sizeof(State), kField));

  template <class Visit>
  [[gnu::always_inline]] void with_fields(State& state, int64_t lane, Visit visit) const {
    std::byte* array = lanes.block;
    for_each_field(state, [&]<class Field>(Field& field) {
      visit(field, reinterpret_cast<Field*>(array)[lanes.first + lane]);
      array += kCapacity * kField;
    });
  }
  [[gnu::always_inline]] State operator[](int64_t lane) const {
    State state;
    with_fields(state, lane, [](auto& field, auto stored) { field = stored; });
    return state;
  }
  [[gnu::always_inline]] void set(int64_t lane, State state) const {
    with_fields(state, lane, [](auto field, auto& stored) { stored = field; });
  }

  /// The array for field number `place`, in the order that `members` visits them.
  template <class Field>
  [[gnu::always_inline]] Field* field(int64_t place) const {
    return reinterpret_cast<Field*>(lanes.block + place * kCapacity * kField) + lanes.first;
  }

  LaneSpan lanes;
};

}  // namespace stridewise::cpu
