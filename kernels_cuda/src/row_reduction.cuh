// The interpreter's reductions. Each thread accumulates its batch, the threads of a warp merge by
// shuffles, and the row's leader merges the warps.
#pragma once

#include "slots.cuh"
#include "stridewise/ops/reductions.h"

namespace stridewise::cuda {

template <class State>
__device__ __forceinline__ State shuffled_down(State state, uint32_t distance) {
  Bits<sizeof(State)> bits = {};
  memcpy(&bits, &state, sizeof state);
#pragma unroll
  for (uint32_t& word : bits.words) word = __shfl_down_sync(UINT32_MAX, word, distance);
  memcpy(&state, &bits, sizeof state);
  return state;
}

/// Casts a row's value. Most such casts are between float and double, which skip the general way.
/// `visit_cast` would inline some thirty other pairs with them.
__device__ __forceinline__ Bits<8> cast_scalar(Bits<8> value, DType from, DType to) {
  if (from == DType::Float64 && to == DType::Float32)
    return Bits<8>::of(convert<float>(value.get<double>()));
  if (from == DType::Float32 && to == DType::Float64)
    return Bits<8>::of(convert<double>(value.get<float>()));
  return cast(value, from, to);
}

/// Reduces the rows of a block. All of its threads must take part.
template <int kBytes>
struct RowReduction {
  /// What a reduction gives a leader.
  struct Outcome {
    Bits<8> bits;
    DType dtype;
  };

  __device__ __forceinline__ void run() const {
    Outcome outcome = {};
#define STRIDEWISE_REDUCE_ROW(name, signature, bound, aliases, summary, Definition) \
  case OpId::name: run_definition<ops::Definition>(outcome); break;
    switch (line.instruction.op) {
      STRIDEWISE_REDUCTION_OPS(STRIDEWISE_REDUCE_ROW)
      default: break;
    }
    if (!is_leader()) return;
    Slots(layout, bytecode, threadIdx.x)
        .keep(line, 0,
              outcome.dtype == line.dtype ? outcome.bits
                                          : cast_scalar(outcome.bits, outcome.dtype, line.dtype));
  }

  template <class Definition>
  __device__ __forceinline__ void run_definition(Outcome& outcome) const {
    visit_among<kBytes, float, double, bool, int32_t, int64_t, int8_t, int16_t, uint8_t, uint16_t,
                uint32_t, uint64_t>(line.instruction.dtype, [&]<class T>(T) {
      if constexpr (kReduces<Definition, T>) run_typed<Definition, T>(outcome);
    });
  }

  template <class Definition, class T>
  static constexpr bool kReduces =
      !Definition::kIsScan && Definition::kKernels.contains(dtype_of<T>);

  template <class Definition, class T>
  __device__ __forceinline__ void run_typed(Outcome& outcome) const {
    using State = typename Definition::template State<T>;
    State state;
    if constexpr (ops::HasSurvey<State>) {
      const auto survey = merged(accumulated<T>(typename State::Survey()));
      State* starts = scratch<State>(layout.rows * layout.row_warps);
      if (is_leader()) starts[threadIdx.x] = State::after(survey, layout.length);
      __syncthreads();
      state = starts[Seat(layout).row];
    }
    state = merged(accumulated<T>(state));
    if (!is_leader()) return;
    auto result = Definition::finish(state, layout.length, bytecode.settings[line.index][0]);
    outcome = {Bits<8>::of(result), dtype_of<decltype(result)>};
  }

  /// Adds the thread's elements. Only floats are worth the code for a pack at a time.
  template <class T, class State>
  __device__ __forceinline__ State accumulated(State state) const {
    constexpr int kLanes = kPackBytes / kBytes;
    const uint32_t lane_step = job.walk == Walk::Vectors ? 1 : layout.position_step;
    const uint32_t pack_step = layout.position_step * (job.walk == Walk::Vectors ? 1 : kLanes);
    const auto add = [&](Bits<kBytes> x, int pack, int lane) {
      state.add(x.template get<T>(), first_position + pack * pack_step + lane * lane_step);
    };
    int done = 0;
    if constexpr (std::is_same_v<T, float> && !ops::IsCostly<State>) {
#pragma unroll
      for (int pack = 0; pack < kInterpreterPacks && done + kLanes <= count;
           ++pack, done += kLanes) {
        const auto group = input[pack].template get<kBytes>();
#pragma unroll
        for (int lane = 0; lane < kLanes; ++lane) add(group.at[lane], pack, lane);
      }
    }
#pragma unroll 1
    for (uint32_t i = done; i < count; ++i)
      add(reinterpret_cast<const Bits<kBytes>*>(&input[i / kLanes])[i % kLanes], i / kLanes,
          i % kLanes);
    return state;
  }

  /// Only leaders get a result, which is their row's.
  template <class State>
  __device__ __forceinline__ State merged(State state) const {
    const uint32_t spacing = layout.side_by_side ? layout.rows : 1;
#pragma unroll 1
    for (uint32_t half = layout.row_lanes / 2; half > 0; half /= 2)
      state.merge(shuffled_down(state, half * spacing));
    const Seat seat(layout);
    State* partials = scratch<State>(0);
    if ((seat.item & (layout.row_lanes - 1)) == 0)
      partials[(seat.item >> (__ffs(layout.row_lanes) - 1)) * layout.rows + seat.row] = state;
    __syncthreads();
    if (!is_leader()) return state;
    state = partials[threadIdx.x];
#pragma unroll 1
    for (uint32_t warp = 1; warp < layout.row_warps; ++warp)
      state.merge(partials[warp * layout.rows + threadIdx.x]);
    return state;
  }

  /// The scratch memory, past the room for `skipped` accumulators of any kind.
  template <class State>
  __device__ __forceinline__ State* scratch(uint32_t skipped) const {
    static_assert(sizeof(State) <= BlockLayout::kStateBytes);
    return reinterpret_cast<State*>(shared_packs() + layout.scratch_start +
                                    skipped * (BlockLayout::kStateBytes / kPackBytes));
  }

  __device__ __forceinline__ bool is_leader() const { return threadIdx.x < layout.rows; }

  const Job& job;
  const BlockLayout& layout;
  const Bytecode& bytecode;
  const Line& line;
  /// The thread's elements, how many they are, and the position of the first in its row.
  Slots::View input;
  int count;
  uint32_t first_position;
};

}  // namespace stridewise::cuda
