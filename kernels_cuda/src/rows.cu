// Runs a stage with reductions in a single kernel, where a row fits the threads of a block. Each
// thread keeps its share of the row in the interpreter's slots from the load to the store, so a
// reduction is just one more instruction: the row's threads merge their accumulators in a tree, and
// all of them get the result.
#include "interpreter.cuh"
#include "reduction.cuh"

namespace stridewise::cuda {
namespace {

constexpr int kMostElements = RowJob::kDepth * batch_length(4);

/// A thread's elements of a row, which are at `place`, `place + threads` and so on.
struct Share {
  Bits<8> elements[kMostElements];
  int count;
  uint32_t place;
  uint32_t threads;
  double length;
};

/// Gives each thread of a row the merger of all their states.
template <class State>
__device__ __forceinline__ State merged(State state, const Share& share, std::byte* memory) {
  static_assert(sizeof(State) <= RowJob::kStateBytes);
  State* own = reinterpret_cast<State*>(memory) + threadIdx.x;
#pragma unroll 1
  for (uint32_t half = share.threads / 2; half > 0; half /= 2) {
    if (share.place >= half && share.place < 2 * half) *own = state;
    __syncthreads();
    if (share.place < half) state.merge(own[half]);
  }
  if (share.place == 0) *own = state;
  __syncthreads();
  state = *(own - share.place);
  __syncthreads();
  return state;
}

template <class T, class State>
__device__ __forceinline__ State accumulated(State state, const Share& share, std::byte* memory) {
#pragma unroll 1
  for (int i = 0; i < share.count; ++i)
    state.add(share.elements[i].get<T>(), int64_t{i} * share.threads + share.place);
  return merged(state, share, memory);
}

template <class Definition, class T>
constexpr bool kReduces = !Definition::kIsScan && Definition::kKernels.contains(dtype_of<T>);

template <class Definition>
__device__ __forceinline__ Bits<8> reduce_with(const Line& line, const Share& share,
                                               std::byte* memory) {
  Bits<8> result = {};
  visit_any<8>(line.instruction.dtype, [&]<class T>(T) {
    if constexpr (kReduces<Definition, T>) {
      using State = typename Definition::template State<T>;
      State empty;
      if constexpr (ops::HasSurvey<State>)
        empty = State::after(accumulated<T>(typename State::Survey(), share, memory), share.length);
      const auto outcome = Definition::finish(accumulated<T>(empty, share, memory), share.length,
                                              line.instruction.settings[0]);
      result = cast(Bits<8>::of(outcome), dtype_of<std::remove_const_t<decltype(outcome)>>,
                    line.results[0].via);
    }
  });
  return result;
}

/// All threads of the block must call it.
__device__ __forceinline__ Bits<8> reduce_row(const Line& line, const Share& share) {
  __shared__ __align__(8) std::byte memory[kBlock * RowJob::kStateBytes];
#define STRIDEWISE_REDUCE_ROW(name, signature, bound, aliases, summary, Definition) \
  case OpId::name: return reduce_with<ops::Definition>(line, share, memory);
  switch (line.instruction.op) {
    STRIDEWISE_REDUCTION_OPS(STRIDEWISE_REDUCE_ROW)
    default: return {};
  }
}

template <int kTo, int kFrom>
__device__ __forceinline__ Bits<kTo> resized(Bits<kFrom> bits) {
  Bits<kTo> result = {};
#pragma unroll
  for (int i = 0; i < (kTo < kFrom ? kTo : kFrom) / 4; ++i) result.words[i] = bits.words[i];
  return result;
}

/// The byte offset of an index that counts through some of the loops.
__device__ __forceinline__ int64_t offset_at(const RowJob& job, const RowJob::Operand& operand,
                                             int begin, int end, uint32_t index) {
  int64_t offset = 0;
#pragma unroll 1
  for (int loop = begin; loop + 1 < end; ++loop) {
    const uint32_t rest = job.sizes[loop].quotient(index);
    offset += (index - rest * job.sizes[loop].size) * operand.strides[loop];
    index = rest;
  }
  return offset + index * operand.strides[end - 1];
}

template <int kBytes>
__global__ __launch_bounds__(kBlock, kInterpreterBlocks) void row_kernel(
    const __grid_constant__ RowJob job, const __grid_constant__ RowBytecode bytecode) {
  constexpr int kLength = batch_length(kBytes);
  const uint32_t row = blockIdx.x * (kBlock / job.threads) + threadIdx.x / job.threads;
  Share share;
  share.place = threadIdx.x % job.threads;
  share.threads = job.threads;
  share.length = job.length;
  // A thread without a row still takes part in each reduction, since those wait for the block.
  share.count = row < job.rows ? (job.length + job.threads - 1 - share.place) / job.threads : 0;
  const auto for_each_element = [&](const RowJob::Operand& operand, int count, auto visit) {
    std::byte* first = operand.data + offset_at(job, operand, job.reduced_loops, job.rank,
                                                row < job.rows ? row : 0);
#pragma unroll 1
    for (int i = 0; i < count; ++i)
      visit(i,
            first + offset_at(job, operand, 0, job.reduced_loops, i * job.threads + share.place));
  };

  Batch<kBytes> slots[RowJob::kDepth][kSlots];
#pragma unroll 1
  for (int input = 0; input < job.input_count; ++input) {
    const RowJob::Operand& operand = job.operands[input];
    const auto load = [&](const std::byte* address) {
      Bits<kBytes> bits = {};
      visit_size<kBytes>(operand.dtype, operand.itemsize, [&](auto bytes, auto alignment) {
        bits.template load<bytes.value, alignment.value>(address);
      });
      return bits;
    };
    Bits<kBytes> filler = {};
    if (operand.is_per_row && row < job.rows)
      for_each_element(operand, 1, [&](int, const std::byte* address) { filler = load(address); });
    for (int depth = 0; depth < job.depth; ++depth) slots[depth][input] = repeated(filler);
    for_each_element(operand, operand.is_per_row ? 0 : share.count,
                     [&](int i, const std::byte* address) {
                       slots[i / kLength][input].at[i % kLength] = load(address);
                     });
  }

#pragma unroll 1
  for (size_t number = 0; number < bytecode.line_count; ++number) {
    const Line& line = bytecode.lines[number];
    if (line.reduces) {
      for (int depth = 0; depth < job.depth; ++depth) {
        const Batch<kBytes> batch = read(bytecode, slots[depth], line.inputs[0]);
#pragma unroll
        for (int i = 0; i < kLength; ++i)
          share.elements[depth * kLength + i] = resized<8>(batch.at[i]);
      }
      slots[0][line.results[0].slot] = repeated(resized<kBytes>(reduce_row(line, share)));
    }
#pragma unroll 1
    for (int depth = 0; depth < (line.is_per_row ? 1 : job.depth) && !line.reduces; ++depth)
      run_line(bytecode, line, slots[depth]);
    for (int depth = 1; depth < job.depth && line.is_per_row; ++depth) {
      for (int i = 0; i < line.result_count; ++i)
        slots[depth][line.results[i].slot] = slots[0][line.results[i].slot];
    }
  }

#pragma unroll 1
  for (int output = 0; output < job.output_count && row < job.rows; ++output) {
    const RowJob::Operand& operand = job.operands[job.input_count + output];
    for_each_element(
        operand, operand.is_per_row ? (share.place == 0 ? 1 : 0) : share.count,
        [&](int i, std::byte* address) {
          Bits<kBytes> bits = slots[i / kLength][bytecode.outputs[output]].at[i % kLength];
          if (operand.value_dtype != operand.dtype || operand.dtype == DType::Bool)
            bits = cast(bits, operand.value_dtype, operand.dtype);
          visit_size<kBytes>(operand.dtype, operand.itemsize, [&](auto bytes, auto alignment) {
            bits.template store<bytes.value, alignment.value>(address);
          });
        });
  }
}

}  // namespace

const void* row_interpreter(int bytes) {
  return reinterpret_cast<const void*>(bytes == 4 ? row_kernel<4> : row_kernel<8>);
}

}  // namespace stridewise::cuda
