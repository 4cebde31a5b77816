// CUB's device-wide scan adds floats in an order that varies between runs, so this is a
// deterministic reduce-then-scan on top of its block-wide scan. One launch computes each chunk's
// total, and a second scans each chunk starting from the totals before it. A chunk is a contiguous
// part of a line, which one block handles. Short lines, and many lines side by side in memory, get
// one thread each instead. So do all lines in reproducible mode.
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_scan.cuh>

#include "reduction.cuh"

namespace stridewise::cuda {
namespace {

/// The number of elements that a thread loads together and then accumulates sequentially.
template <class T>
constexpr int kRun = sizeof(T) <= 8 ? 8 : 2;

/// For many lines side by side, or short ones: a thread per line.
template <class State, class T>
__global__ __launch_bounds__(kBlock) void scan_lines_kernel(const __grid_constant__ Lines lines) {
  const int64_t line = int64_t{blockIdx.x} * kBlock + threadIdx.x;
  if (line >= lines.count) return;
  const ReductionLoop start = lines.kept.offsets(line);
  const ReductionLoop& along = lines.reduced.at[0];
  State state;
#pragma unroll 1
  for (int64_t first = 0; first < lines.length; first += kRun<T>) {
    T values[kRun<T>];
    lines.read(values, start.input_stride + first * along.input_stride, along.input_stride,
               lines.length - first);
#pragma unroll
    for (int i = 0; i < kRun<T>; ++i) {
      if (first + i >= lines.length) break;
      state.add(values[i]);
      lines.write(start.output_stride + (first + i) * along.output_stride, state.value());
    }
  }
}

/// The part of a line that one block scans. Loads and stores use CUB's striped arrangement, so that
/// they coalesce.
template <class State, class T>
class Chunk {
 public:
  static constexpr int kTile = kBlock * kRun<T>;

  __device__ __forceinline__ Chunk(const Lines& lines, uint32_t chunks, int64_t length)
      : lines_(lines),
        start_(lines.kept.offsets(blockIdx.x / chunks)),
        place_(blockIdx.x % chunks),
        begin_(place_ * length),
        end_(begin_ + length < lines.length ? begin_ + length : lines.length) {}

  /// Only a line's last chunk has a partial tile, and nothing reads that chunk's total.
  __device__ __forceinline__ State total() const {
    State own;
    if constexpr (ops::NeedsOrder<State>) {
#pragma unroll 1
      for (int64_t first = begin_; first < end_; first += kTile) {
        T values[kRun<T>] = {};
        State run = read_run(values, first);
        own.merge(scan_threads(run));
      }
      return own;
    } else {
#pragma unroll 1
      for (int64_t first = begin_; first < end_; first += kTile) {
        T values[kRun<T>];
        read(values, first);
#pragma unroll
        for (int i = 0; i < kRun<T>; ++i) {
          if (first + threadIdx.x + i * kBlock < end_) own.add(values[i]);
        }
      }
      return scan_threads(own);
    }
  }

  __device__ __forceinline__ void scan(const State* totals) const {
    State earlier;
    const uint32_t share = (place_ + kBlock - 1) / kBlock;
#pragma unroll 1
    for (uint32_t i = threadIdx.x * share; i < (threadIdx.x + 1) * share && i < place_; ++i)
      earlier.merge(totals[blockIdx.x - place_ + i]);
    State before = scan_threads(earlier);
#pragma unroll 1
    for (int64_t first = begin_; first < end_; first += kTile)
      before.merge(scan_tile(first, before));
  }

 private:
  using Outcome = decltype(State().value());
  using BlockScan = cub::BlockScan<State, kBlock, cub::BLOCK_SCAN_WARP_SCANS>;
  using Gather = cub::BlockExchange<T, kBlock, kRun<T>>;
  using Scatter = cub::BlockExchange<Outcome, kBlock, kRun<T>>;

  /// An exclusive scan of `own` across the block's threads. Returns the block's total.
  __device__ __forceinline__ static State scan_threads(State& own) {
    __shared__ typename BlockScan::TempStorage storage;
    const auto joined = [](State first, const State& second) { return first.merge(second), first; };
    State all;
    __syncthreads();
    BlockScan(storage).ExclusiveScan(own, own, State(), joined, all);
    return all;
  }

  __device__ __forceinline__ void read(T (&values)[kRun<T>], int64_t first) const {
    const int64_t stride = lines_.reduced.at[0].input_stride;
    lines_.read(values, start_.input_stride + (first + threadIdx.x) * stride, kBlock * stride,
                (end_ - first - threadIdx.x + kBlock - 1) / kBlock);
  }

  /// Gives each thread adjacent elements of a tile, and returns their total.
  __device__ __forceinline__ State read_run(T (&values)[kRun<T>], int64_t first) const {
    __shared__ typename Gather::TempStorage gathering;
    read(values, first);
    Gather(gathering).StripedToBlocked(values, values);
    State own;
#pragma unroll
    for (const T value : values) own.add(value);
    return own;
  }

  /// Scans one tile starting from `running`, and returns the tile's total. Padding past the end
  /// affects only results that are never written.
  __device__ __forceinline__ State scan_tile(int64_t first, State running) const {
    __shared__ typename Scatter::TempStorage scattering;
    T values[kRun<T>] = {};
    State own = read_run(values, first);
    const State all = scan_threads(own);
    running.merge(own);
    Outcome outcomes[kRun<T>];
#pragma unroll
    for (int i = 0; i < kRun<T>; ++i) running.add(values[i]), outcomes[i] = running.value();
    Scatter(scattering).BlockedToStriped(outcomes, outcomes);
#pragma unroll
    for (int i = 0; i < kRun<T>; ++i) {
      const int64_t place = first + threadIdx.x + i * kBlock;
      if (place < end_)
        lines_.write(start_.output_stride + place * lines_.reduced.at[0].output_stride,
                     outcomes[i]);
    }
    return all;
  }

  const Lines& lines_;
  ReductionLoop start_;
  uint32_t place_;
  int64_t begin_;
  int64_t end_;
};

template <class State, class T>
__global__ __launch_bounds__(kBlock) void scan_chunks_kernel(const __grid_constant__ Lines lines,
                                                             uint32_t chunks, int64_t chunk_length,
                                                             State* totals, bool writes) {
  const Chunk<State, T> chunk(lines, chunks, chunk_length);
  if (writes) return chunk.scan(totals);
  const State total = chunk.total();
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

template <class State, class T>
void scan_elements(const Gpu& gpu, const Lines& lines, const Context& context) {
  if (lines.length <= 64 || lines.is_reproducible ||
      (lines.lie_side_by_side() && lines.count >= 4 * kBlock)) {
    return launch(scan_lines_kernel<State, T>, divide_up(lines.count, kBlock), context.stream,
                  lines);
  }
  constexpr int64_t kTile = Chunk<State, T>::kTile;
  const int64_t wanted =
      std::max<int64_t>(std::min(kBusyBlocks / lines.count, lines.length / (4 * kTile)), 1);
  const int64_t chunk_length = divide_up(lines.length, wanted * kTile) * kTile;
  const int64_t chunks = divide_up(lines.length, chunk_length);
  const States<State> totals(gpu, chunks > 1 ? lines.count * chunks : 0, context);
  for (const bool writes : {false, true}) {
    if (writes || chunks > 1)
      launch(scan_chunks_kernel<State, T>, lines.count * chunks, context.stream, lines, chunks,
             chunk_length, totals.data(), writes);
  }
}

}  // namespace

template <class Definition>
void scan(const Gpu& gpu, const Lines& lines, const Context& context) {
  with_element<Definition>(lines.value_dtype, [&]<class T>(T) {
    scan_elements<typename Definition::template State<T>, T>(gpu, lines, context);
  });
}

template void scan<ops::CumSum>(const Gpu&, const Lines&, const Context&);
template void scan<ops::CumProd>(const Gpu&, const Lines&, const Context&);
template void scan<ops::LogCumSumExp>(const Gpu&, const Lines&, const Context&);
template void scan<ops::CumArgmax>(const Gpu&, const Lines&, const Context&);
template void scan<ops::CumArgmin>(const Gpu&, const Lines&, const Context&);

}  // namespace stridewise::cuda
