// A block accumulates a chunk of some lines and merges its threads in a tree. A second launch
// merges the chunks. No step uses atomics, so the bits are the same in every run.
#include "reduction.cuh"

namespace stridewise::cuda {
namespace {

/// How a launch's threads share `count` lines. Both sides of a block are powers of two.
struct Shares {
  Shares(int64_t count, int64_t length, bool side_by_side, int64_t most_chunks)
      : count(count), length(length), side_by_side(side_by_side) {
    constexpr int64_t kPerThread = 16;
    const auto fit = [](int64_t wanted, int64_t most) {
      return static_cast<int>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(wanted, 1, most)));
    };
    height = fit(length / (side_by_side ? kPerThread : 4),
                 side_by_side ? kBlock / fit(count, 32) : kBlock);
    groups = divide_up(count, kBlock / height);
    chunks = std::clamp<int64_t>(std::min(kBusyBlocks / groups, length / (height * kPerThread)), 1,
                                 most_chunks);
  }

  int64_t count;
  int64_t length;
  bool side_by_side;
  /// The threads of a line in one block, and the blocks that cover all lines once.
  int height;
  int64_t groups;
  int64_t chunks;
};

template <class State, class T>
struct Elements {
  __device__ __forceinline__ State take(int64_t line, int64_t first, int64_t step) const {
    State state;
    if constexpr (ops::HasSurvey<State>)
      state = State::after(static_cast<const typename State::Survey*>(surveys)[line],
                           static_cast<double>(lines.length));
    const int64_t start = lines.kept.offsets(line).input_stride;
    if (lines.reduced.count == 1 && lines.input_dtype == dtype_of<T> &&
        lines.value_dtype == dtype_of<T>) {
#pragma unroll 8
      for (int64_t i = first; i < lines.length; i += step)
        state.add(load_element(reinterpret_cast<const T*>(lines.input + start +
                                                          i * lines.reduced.at[0].input_stride)),
                  i);
      return state;
    }
#pragma unroll 1
    for (int64_t i = first; i < lines.length; i += step)
      state.add(lines.read<T>(start + lines.reduced.offsets(i).input_stride), i);
    return state;
  }

  Lines lines;
  const void* surveys;
};

template <class State>
struct Chunks {
  __device__ __forceinline__ State take(int64_t line, int64_t first, int64_t step) const {
    State state = ops::empty_like(partials[line * count]);
#pragma unroll 1
    for (int64_t i = first; i < count; i += step) state.merge(partials[line * count + i]);
    return state;
  }

  const State* partials;
  int64_t count;
};

template <class State, class Source>
__global__ __launch_bounds__(kBlock) void accumulate_kernel(const __grid_constant__ Source source,
                                                            const Shares shares, State* partials) {
  __shared__ __align__(8) std::byte memory[kBlock * sizeof(State)];
  State* own = reinterpret_cast<State*>(memory) + threadIdx.x;
  const int width = kBlock / shares.height;
  const int place = shares.side_by_side ? threadIdx.x / width : threadIdx.x % shares.height;
  const auto groups = static_cast<uint32_t>(shares.groups);
  const int64_t line = int64_t{blockIdx.x % groups} * width +
                       (shares.side_by_side ? threadIdx.x % width : threadIdx.x / shares.height);
  const int64_t chunk = blockIdx.x / groups;
  State state;
  if (line < shares.count)
    state = source.take(line, chunk * shares.height + place, shares.chunks * shares.height);
#pragma unroll 1
  for (int half = shares.height / 2; half > 0; half /= 2) {
    if (place >= half && place < 2 * half) *own = state;
    __syncthreads();
    if (place < half) state.merge(own[half * (shares.side_by_side ? width : 1)]);
  }
  if (place == 0 && line < shares.count) partials[line * shares.chunks + chunk] = state;
}

/// An accumulator per line.
template <class State, class T>
States<State> accumulate(const Gpu& gpu, const Lines& lines, const void* surveys,
                         const Context& context) {
  const Shares shares(lines.count, lines.length, lines.lie_side_by_side(), kBusyBlocks);
  States<State> partials(gpu, lines.count * shares.chunks, context);
  launch(accumulate_kernel<State, Elements<State, T>>, shares.groups * shares.chunks,
         context.stream, Elements<State, T>{lines, surveys}, shares, partials.data());
  if (shares.chunks == 1) return partials;
  const Shares again(lines.count, shares.chunks, false, 1);
  States<State> totals(gpu, lines.count, context);
  launch(accumulate_kernel<State, Chunks<State>>, again.groups, context.stream,
         Chunks<State>{partials.data(), shares.chunks}, again, totals.data());
  return totals;
}

template <class Definition, class State>
__global__ __launch_bounds__(kBlock) void finish_kernel(const __grid_constant__ Lines lines,
                                                        const State* totals, double correction) {
  const int64_t line = int64_t{blockIdx.x} * kBlock + threadIdx.x;
  if (line < lines.count)
    lines.write(lines.kept.offsets(line).output_stride,
                Definition::finish(totals[line], static_cast<double>(lines.length), correction));
}

template <class Definition, class T>
void reduce_elements(const Gpu& gpu, const Lines& lines, double correction,
                     const Context& context) {
  using State = typename Definition::template State<T>;
  Tensor surveys;
  if constexpr (ops::HasSurvey<State>)
    surveys = accumulate<typename State::Survey, T>(gpu, lines, nullptr, context).memory;
  const States<State> totals = accumulate<State, T>(gpu, lines, surveys.data_ptr(), context);
  launch(finish_kernel<Definition, State>, divide_up(lines.count, kBlock), context.stream, lines,
         totals.data(), correction);
}

template <class Definition>
void run_definition(const Gpu& gpu, const Lines& lines, double correction, const Context& context) {
  if constexpr (Definition::kIsScan) {
    scan<Definition>(gpu, lines, context);
  } else {
    with_element<Definition>(lines.value_dtype, [&]<class T>(T) {
      reduce_elements<Definition, T>(gpu, lines, correction, context);
    });
  }
}

}  // namespace

void Gpu::reduce(const ReductionPlan& plan, OpId op, double correction,
                 const Context& context) const {
#define STRIDEWISE_RUNNER(name, signature, bound, aliases, summary, Definition) \
  run_definition<ops::Definition>,
  static constexpr std::array kRunners = {STRIDEWISE_REDUCTION_OPS(STRIDEWISE_RUNNER)};
  const OnDevice current(index());
  kRunners[static_cast<size_t>(op) - kElementwiseOpCount](*this, Lines(plan), correction, context);
}

}  // namespace stridewise::cuda
