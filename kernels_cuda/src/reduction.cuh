// What the kernels of reductions and scans share.
#pragma once

#include "gpu.h"
#include "stridewise/cuda/bits.cuh"
#include "stridewise/ops/reductions.h"

namespace stridewise::cuda {

struct Loops {
  explicit Loops(const ReductionLoops& loops) : count(static_cast<int>(loops.size())) {
    std::copy(loops.begin(), loops.end(), at);
  }

  __device__ __forceinline__ ReductionLoop offsets(int64_t index) const {
    ReductionLoop found = {};
#pragma unroll 1
    for (int loop = 0; loop + 1 < count; ++loop) {
      const int64_t rest = static_cast<uint64_t>(index) / at[loop].size;
      found.input_stride += (index - rest * at[loop].size) * at[loop].input_stride;
      found.output_stride += (index - rest * at[loop].size) * at[loop].output_stride;
      index = rest;
    }
    return {0, found.input_stride + index * at[count - 1].input_stride,
            found.output_stride + index * at[count - 1].output_stride};
  }

  int count;
  ReductionLoop at[kMaxDims] = {};
};

/// A ReductionPlan as kernels take it.
struct Lines {
  explicit Lines(const ReductionPlan& plan)
      : input(plan.input),
        output(plan.output),
        input_dtype(plan.input_dtype),
        value_dtype(plan.value_dtype),
        result_dtype(plan.result_dtype),
        output_dtype(plan.output_dtype),
        input_size(itemsize(input_dtype)),
        output_size(itemsize(output_dtype)),
        count(plan.kept_count),
        length(plan.reduced_count),
        kept(plan.kept),
        reduced(plan.reduced) {}

  /// Whether neighbouring lines are closer in memory than a line's elements.
  bool lie_side_by_side() const {
    return count > 1 && kept.at[0].input_stride < std::abs(reduced.at[0].input_stride);
  }

  template <class T>
  __device__ __forceinline__ T read(int64_t offset) const {
    Bits<16> bits = {};
    if (input_dtype == dtype_of<T> && value_dtype == input_dtype) {
      bits.load<sizeof(T), ComplexElement<T> ? sizeof(T) / 2 : sizeof(T)>(input + offset);
      return bits.get<T>();
    }
    visit_size<16>(input_dtype, input_size, [&](auto size, auto alignment) {
      bits.load<size.value, alignment.value>(input + offset);
    });
    if constexpr (std::is_same_v<T, float>) {
      if (input_dtype == DType::Float16 && value_dtype != DType::BFloat16)
        return converted<float>(bits.get<Half>());
      if (input_dtype == DType::BFloat16 && value_dtype != DType::Float16)
        return bits.get<BFloat16>();
    }
    if (input_dtype != value_dtype) bits = cast(bits, input_dtype, value_dtype);
    return (value_dtype == dtype_of<T> ? bits : cast(bits, value_dtype, dtype_of<T>))
        .template get<T>();
  }

  template <class T>
  __device__ __forceinline__ void write(int64_t offset, T outcome) const {
    auto bits = Bits<16>::of(outcome);
    if (std::is_same_v<T, double> && result_dtype == DType::Float32) {
      bits = Bits<16>::of(convert<float>(outcome));
    } else if (result_dtype != dtype_of<T>) {
      bits = cast(bits, dtype_of<T>, result_dtype);
    }
    if (result_dtype != output_dtype) bits = cast(bits, result_dtype, output_dtype);
    visit_size<16>(output_dtype, output_size, [&](auto size, auto alignment) {
      bits.store<size.value, alignment.value>(output + offset);
    });
  }

  const std::byte* input;
  std::byte* output;
  DType input_dtype;
  DType value_dtype;
  DType result_dtype;
  DType output_dtype;
  int input_size;
  int output_size;
  int64_t count;
  int64_t length;
  Loops kept;
  Loops reduced;
};

/// Enough blocks to fill a large GPU. It is no property of the device, so that the order of the
/// additions is the same on all.
inline constexpr int64_t kBusyBlocks = 2048;

/// Working memory for some accumulators.
template <class State>
struct States {
  States(const Gpu& gpu, int64_t count, const Context& context)
      : memory(gpu.scratch(DType::UInt8, count * sizeof(State), context)) {}

  State* data() const { return static_cast<State*>(memory.mutable_data_ptr()); }

  Tensor memory;
};

/// Calls `run` with a zero of the type in which a definition accumulates values of this dtype.
template <class Definition, class Run>
void with_element(DType value_dtype, Run run) {
  visit_dtype(kernel_dtype(Definition::kKernels, value_dtype), [&]<class T>(T zero) {
    if constexpr (Definition::kKernels.contains(dtype_of<T>)) run(zero);
  });
}

template <class Definition>
void scan(const Gpu& gpu, const Lines& lines, const Context& context);

}  // namespace stridewise::cuda
