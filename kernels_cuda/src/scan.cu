// CUB's device-wide scan adds floats in an order that varies between runs, so this builds on its
// block-wide one: first the total of each chunk, then the scan of each from those before it.
#include <cub/block/block_scan.cuh>

#include "reduction.cuh"

namespace stridewise::cuda {
namespace {

/// For many lines side by side, or short ones: a thread per line.
template <class State, class T>
__global__ __launch_bounds__(kBlock) void scan_lines_kernel(const __grid_constant__ Lines lines) {
  const int64_t line = int64_t{blockIdx.x} * kBlock + threadIdx.x;
  if (line >= lines.count) return;
  const ReductionLoop start = lines.kept.offsets(line);
  const ReductionLoop& along = lines.reduced.at[0];
  State state;
#pragma unroll 1
  for (int64_t i = 0; i < lines.length; ++i) {
    state.add(lines.read<T>(start.input_stride + i * along.input_stride));
    lines.write(start.output_stride + i * along.output_stride, state.value());
  }
}

template <class State, class T>
__global__ __launch_bounds__(kBlock) void scan_chunks_kernel(const __grid_constant__ Lines lines,
                                                             uint32_t chunks, int64_t chunk_length,
                                                             State* totals, bool writes) {
  using BlockScan = cub::BlockScan<State, kBlock, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename BlockScan::TempStorage storage;
  const auto joined = [](State first, const State& second) { return first.merge(second), first; };
  const uint32_t chunk = blockIdx.x % chunks;
  const ReductionLoop start = lines.kept.offsets(blockIdx.x / chunks);
  const ReductionLoop& along = lines.reduced.at[0];
  State before;
#pragma unroll 1
  for (uint32_t earlier = blockIdx.x - chunk; writes && earlier < blockIdx.x; ++earlier)
    before.merge(totals[earlier]);
#pragma unroll 1
  for (int64_t first = chunk * chunk_length;
       first < lines.length && first < (chunk + 1) * chunk_length; first += kBlock) {
    const int64_t i = first + threadIdx.x;
    State own;
    State all;
    if (i < lines.length) own.add(lines.read<T>(start.input_stride + i * along.input_stride));
    BlockScan(storage).InclusiveScan(own, own, joined, all);
    if (writes && i < lines.length)
      lines.write(start.output_stride + i * along.output_stride, joined(before, own).value());
    before.merge(all);
    __syncthreads();
  }
  if (!writes && threadIdx.x == 0) totals[blockIdx.x] = before;
}

template <class State, class T>
void scan_elements(const Gpu& gpu, const Lines& lines, const Context& context) {
  if (lines.length <= 64 || (lines.lie_side_by_side() && lines.count >= 4 * kBlock)) {
    return launch(scan_lines_kernel<State, T>, divide_up(lines.count, kBlock), context.stream,
                  lines);
  }
  const int64_t wanted =
      std::max<int64_t>(std::min(kBusyBlocks / 2 / lines.count, lines.length / (8 * kBlock)), 1);
  const int64_t chunk_length = divide_up(lines.length, wanted * kBlock) * kBlock;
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

}  // namespace stridewise::cuda
