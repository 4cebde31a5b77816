// The kernel for operands that need no cast, and whose rows are contiguous or one repeated element.
// It moves 16 bytes at a time.
#pragma once

#include "apply.cuh"

namespace stridewise::cuda {

/// Halves compute in float, unless they are only copied.
template <class Definition, class T>
using Computed = std::conditional_t<HalfElement<T> && !Definition::kIsIdentity, float, T>;

/// A constant comes as a `Value` already.
template <class T, class Value, int kLanes>
struct InputVector {
  __device__ __forceinline__ void load(const Job& job, const Access& access, uint32_t item) {
    bits = {};
    if (access.data == nullptr) return;
    const std::byte* from = address_of(job, access, item);
    if (access.strides[0] != 0) return bits.template load<kLanes * sizeof(T)>(from);
    bits.template load<sizeof(T), ComplexElement<T> ? sizeof(T) / 2 : sizeof(T)>(from);
  }

  __device__ __forceinline__ Value at(const Access& access, int lane) const {
    const Bits<16> constant = {
        {access.constant[0], access.constant[1], access.constant[2], access.constant[3]}};
    const Value repeated =
        access.data == nullptr ? constant.get<Value>() : converted<Value>(bits.template get<T>());
    return access.strides[0] != 0 ? converted<Value>(bits.template get<T>(lane)) : repeated;
  }

  Bits<kLanes * sizeof(T)> bits;
};

template <class Definition, class T, size_t kIndex>
using InputVectorOf =
    std::conditional_t<kIsCondition<Definition, kIndex>, InputVector<bool, bool, 16 / sizeof(T)>,
                       InputVector<T, Computed<Definition, T>, 16 / sizeof(T)>>;

template <class Definition, class T, size_t kOutput>
using ResultOf = ElementOf<Definition::kRule.result_dtype(dtype_of<T>, kOutput)>;

template <class Definition, class T, size_t... kIndex>
struct VectorLoop {
  static constexpr int kLanes = 16 / sizeof(T);
  static constexpr int kUnrolling = unrolling_for(sizeof...(kIndex));
  using First = ResultOf<Definition, T, 0>;
  using Second = ResultOf<Definition, T, 1>;
  using Applied = std::conditional_t<HalfElement<T> && Definition::kTakesHalves,
                                     OnHalves<Definition, T>, Definition>;

  template <size_t kInput>
  struct Input : InputVectorOf<Definition, T, kInput> {};
  struct Inputs : Input<kIndex>... {};

  __device__ __forceinline__ static void run(const Job& job, const Settings& settings) {
    const uint32_t first = blockIdx.x * kBlock * kUnrolling + threadIdx.x;
    Inputs inputs[kUnrolling] = {};
#pragma unroll
    for (int i = 0; i < kUnrolling; ++i) {
      if (first + i * kBlock < job.items)
        (static_cast<Input<kIndex>&>(inputs[i]).load(job, job.operands[kIndex], first + i * kBlock),
         ...);
    }
#pragma unroll
    for (int i = 0; i < kUnrolling; ++i) {
      if (first + i * kBlock < job.items) compute(job, settings, inputs[i], first + i * kBlock);
    }
  }

  __device__ __forceinline__ static void compute(const Job& job, const Settings& settings,
                                                 const Inputs& inputs, uint32_t item) {
    Bits<kLanes * sizeof(First)> firsts = {};
    Bits<kLanes * sizeof(Second)> seconds = {};
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      const auto result = apply<Applied>(
          settings, static_cast<const Input<kIndex>&>(inputs).at(job.operands[kIndex], lane)...);
      if constexpr (requires { result.second; }) {
        firsts.set(lane, converted<First>(result.first));
        seconds.set(lane, result.second);
      } else {
        firsts.set(lane, converted<First>(result));
      }
    }
    const Access* outputs = job.operands + sizeof...(kIndex);
    firsts.template store<kLanes * sizeof(First)>(address_of(job, outputs[0], item));
    if constexpr (!std::is_same_v<First, Second>)
      seconds.template store<kLanes * sizeof(Second)>(address_of(job, outputs[1], item));
  }
};

template <class Definition, class T, size_t... kIndex>
__global__ __launch_bounds__(kBlock) void vector_kernel(const __grid_constant__ Job job,
                                                        const __grid_constant__ Settings settings) {
  VectorLoop<Definition, T, kIndex...>::run(job, settings);
}

}  // namespace stridewise::cuda
