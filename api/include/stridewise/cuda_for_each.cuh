// Runs the caller's own device code over a TensorIterator. Compile with nvcc's --extended-lambda.
#pragma once

#include "stridewise/cuda/general_kernel.cuh"
#include "stridewise/for_each.h"

namespace stridewise::cuda {

/// Checks the iterator against a kernel of these dtypes, and starts that on each of its jobs.
STRIDEWISE_API void for_each_job(const TensorIterator& iterator, std::span<const DType> dtypes,
                                 const Start& start);

template <class Signature, class Function>
struct EachElement;

template <class Result, class... Inputs, class Function>
struct EachElement<Result(Inputs...), Function> {
  static constexpr int kInputs = sizeof...(Inputs);
  static constexpr int kWidest = std::max({size_t{4}, sizeof(Result), sizeof(Inputs)...});
  static constexpr std::array kDTypes = {dtype_of<Inputs>..., dtype_of<Result>};

  template <int kBytes, size_t... kIndex>
  __device__ __forceinline__ Result at(const Batch<kBytes>* inputs, int place,
                                       std::index_sequence<kIndex...> /*inputs*/) const {
    return function(inputs[kIndex].at[place].template get<Inputs>()...);
  }

  template <int kBytes>
  __device__ __forceinline__ void operator()(const Walker<kBytes>& walker,
                                             const Batch<kBytes>* inputs,
                                             Batch<kBytes>* outputs) const {
#pragma unroll
    for (int i = 0; i < batch_length(kBytes); ++i) {
      if (walker.has(i))
        outputs[0].at[i] = Bits<kBytes>::of(at(inputs, i, std::index_sequence_for<Inputs...>()));
    }
  }

  Function function;
};

/// Calls a `__device__` lambda once per element, on the iterator's stream. The host cannot see such
/// a lambda's types, so `Signature` gives them, as in `float(float, float)`. They follow the rules
/// of the CPU's `for_each`. The iterator has one output.
template <class Signature, class Function>
void for_each(const TensorIterator& iterator, Function function) {
  using Each = EachElement<Signature, Function>;
  const Each each = {function};
  for_each_job(iterator, Each::kDTypes, [&](const Job& job, unsigned blocks, void* stream) {
    const auto kernel = job.bytes == Each::kWidest
                            ? general_kernel<Each::kWidest, Each::kInputs, 1, Each>
                            : general_kernel<16, Each::kInputs, 1, Each>;
    const void* arguments[] = {&job, &each};
    check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, kBlock,
                           const_cast<void**>(arguments), 0, static_cast<cudaStream_t>(stream)),
          "starting a kernel");
  });
}

}  // namespace stridewise::cuda
