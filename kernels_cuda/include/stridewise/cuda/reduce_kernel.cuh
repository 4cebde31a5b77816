// Reductions. A line is the set of elements that reduce to one output. Each block accumulates one
// chunk of several lines, then merges its threads' results with a tree reduction. If lines have
// several chunks, a second launch merges those. No step uses atomics, so results are deterministic.
//
// A chunk is one block's share of a line. Lines get several only if they are long and too few to
// fill the GPU. Chunks are interleaved, not contiguous: each thread strides over the whole line.
// In reproducible mode they are contiguous, and the threads are the lanes of a FixedOrder.
// Two-pass ops, such as variance, run all of this once for their Survey and once for the result.
#pragma once

#include "stridewise/cuda/job.h"
#include "stridewise/cuda/lines.cuh"
#include "stridewise/ops/deviations.h"
#include "stridewise/reproducible.h"

namespace stridewise::cuda {

/// How `count` lines are divided among blocks and threads. A block handles kBlock / height lines
/// with `height` threads each. Both numbers are powers of two. With `side_by_side`, adjacent
/// threads take adjacent lines, so that their loads coalesce.
struct Shares {
  int64_t count;
  bool side_by_side;
  int height;
  /// The blocks needed to cover all lines once, and the chunks per line.
  int64_t groups;
  int64_t chunks;
};

/// Accumulates packs `first`, `first + step`, ... of a line, and returns the elements per pack.
/// Strided or misaligned data is gathered into the same packs, so that the order of accumulation
/// does not depend on alignment.
template <class T, class Stored, class State>
__device__ __forceinline__ int add_packs(State& state, const std::byte* line, int64_t stride,
                                         int64_t length, int64_t first, int64_t step) {
  constexpr int kLanes = kPackBytes / sizeof(Stored);
  constexpr bool kIsCrowded = sizeof(Stored) == 1 || sizeof(State) > 24;
  constexpr int kInFlight = ops::IsCostly<State> ? 1 : (kIsCrowded ? 2 : 4);
  const bool has_vectors =
      stride == sizeof(Stored) && reinterpret_cast<uintptr_t>(line) % kPackBytes == 0;
  const int64_t count = length / kLanes;
#pragma unroll 1
  for (; first < count; first += kInFlight * step) {
    Bits<kPackBytes> packs[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * step >= count) break;
      const std::byte* from = line + (first + i * step) * kLanes * stride;
      if (has_vectors) {
        packs[i].template load<kPackBytes>(from);
        continue;
      }
#pragma unroll
      for (int lane = 0; lane < kLanes; ++lane, from += stride)
        packs[i].set(lane, load_element(reinterpret_cast<const Stored*>(from)));
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * step >= count) break;
#pragma unroll
      for (int lane = 0; lane < kLanes; ++lane)
        state.add(converted<T, false>(packs[i].template get<Stored>(lane)),
                  (first + i * step) * kLanes + lane);
    }
  }
  return kLanes;
}

/// The arguments of one launch. It reads either input elements or an earlier launch's partial
/// results (`earlier`), and writes either final results or partial ones (`chunks`).
struct ReductionJob {
  template <class State, class T>
  __device__ __forceinline__ State take_elements(int64_t line, int64_t chunk, int64_t place) const {
    int64_t first = chunk * (lines.is_reproducible ? FixedOrder::kChunk : shares.height) + place;
    const int64_t step = (lines.is_reproducible ? 1 : shares.chunks) * shares.height;
    const int64_t end = lines.is_reproducible && chunk + 1 < shares.chunks
                            ? (chunk + 1) * FixedOrder::kChunk
                            : lines.length;
    State state;
    if constexpr (ops::HasSurvey<State>)
      state = State::after(static_cast<const typename State::Survey*>(surveys)[line],
                           static_cast<double>(lines.length));
    const int64_t start = lines.kept.offsets(line).input_stride;
    if (lines.reduced.count == 1 && !lines.is_reproducible) {
      lines.visit_stored<T>([&]<class Stored>(Stored) {
        const int64_t stride = lines.reduced.at[0].input_stride;
        const int lanes =
            add_packs<T, Stored>(state, lines.input + start, stride, lines.length, first, step);
        const int64_t rest = lines.length & -lanes;
#pragma unroll 1
        for (int64_t i = rest; first == 0 && i < lines.length; ++i)
          state.add(converted<T, false>(load_element(
                        reinterpret_cast<const Stored*>(lines.input + start + i * stride))),
                    i);
        first = lines.length;
      });
    }
#pragma unroll 1
    for (int64_t i = first; i < end; i += step)
      state.add(lines.read<T>(start + lines.reduced.offsets(i).input_stride), i);
    return state;
  }

  template <class State>
  __device__ __forceinline__ State take_chunks(int64_t line, int64_t place) const {
    const State* own = static_cast<const State*>(earlier) + line * earlier_chunks;
    State state = ops::empty_like(*own);
#pragma unroll 4
    for (int64_t i = place; i < earlier_chunks; i += shares.height) state.merge(own[i]);
    return state;
  }

  Lines lines;
  Shares shares;
  const void* surveys;
  double correction;
  const void* earlier = nullptr;
  int64_t earlier_chunks = 0;
  void* chunks = nullptr;
};

/// `Definition` is void for the first pass of a two-pass reduction, which only stores its
/// accumulators.
template <class Definition, class State, class T>
__global__ __launch_bounds__(kBlock) void reduce_kernel(
    const __grid_constant__ ReductionJob arguments) {
  __shared__ __align__(8) std::byte memory[kBlock * sizeof(State)];
  State* own = reinterpret_cast<State*>(memory) + threadIdx.x;
  const Shares& shares = arguments.shares;
  const uint32_t height = shares.height;
  const uint32_t width = kBlock / height;
  const uint32_t place = shares.side_by_side ? threadIdx.x / width : threadIdx.x % height;
  const auto groups = static_cast<uint32_t>(shares.groups);
  const int64_t line = int64_t{blockIdx.x % groups} * width +
                       (shares.side_by_side ? threadIdx.x % width : threadIdx.x / height);
  const int64_t chunk = blockIdx.x / groups;
  State state;
  if (line < shares.count) {
    state = arguments.earlier != nullptr ? arguments.take_chunks<State>(line, place)
                                         : arguments.take_elements<State, T>(line, chunk, place);
  }
#pragma unroll 1
  for (uint32_t half = height / 2; half > 0; half /= 2) {
    if (place >= half && place < 2 * half) *own = state;
    __syncthreads();
    if (place < half) state.merge(own[half * (shares.side_by_side ? width : 1)]);
  }
  if (place != 0 || line >= shares.count) return;
  if (arguments.chunks != nullptr) {
    static_cast<State*>(arguments.chunks)[line * shares.chunks + chunk] = state;
  } else if constexpr (!std::is_void_v<Definition>) {
    const Lines& lines = arguments.lines;
    lines.write(lines.kept.offsets(line).output_stride,
                Definition::finish(state, static_cast<double>(lines.length), arguments.correction));
  }
}

}  // namespace stridewise::cuda
