// Defines the kernels for one family of ops in the catalogue, named by STRIDEWISE_FAMILY. It is
// included once per family. A family's ops share their general kernels, because the code for loads
// and casts is far longer than most definitions.
#include "vector_kernel.cuh"

// Each family gets a namespace named after its macro. That is function-like, so it does not expand
// here.
namespace stridewise::ops::STRIDEWISE_FAMILY {
namespace {

struct Family : cuda::Call {
  template <int kBytes>
  __device__ __forceinline__ void operator()(const cuda::Walker<kBytes>& /*walker*/,
                                             const cuda::Batch<kBytes>* inputs,
                                             cuda::Batch<kBytes>* outputs) const {
    constexpr bool kWithComplex = true;
    if (instruction.op == OpId::copy) outputs[0] = inputs[0];
    const auto visit = [&]<class Typed>(Typed) {
#pragma unroll
      for (int i = 0; i < cuda::batch_length(kBytes); ++i)
        Typed::compute(
            settings, [&](size_t input) { return inputs[input].at[i]; }, outputs[0].at[i],
            outputs[Typed::kHasSecond ? 1 : 0].at[i]);
    };
    switch (instruction.op) {
      STRIDEWISE_FAMILY(STRIDEWISE_DISPATCH_ROW)
      default: break;
    }
  }
};

#define STRIDEWISE_INPUTS(name, signature, bound, aliases, summary, ...) \
  cuda::Forms<__VA_ARGS__>::kInputs,
#define STRIDEWISE_OUTPUTS(name, signature, bound, aliases, summary, First, ...) \
  First::kRule.second_result ? 2 : 1,
constexpr int kInputs = std::max({STRIDEWISE_FAMILY(STRIDEWISE_INPUTS)});
constexpr int kOutputs = std::max({STRIDEWISE_FAMILY(STRIDEWISE_OUTPUTS)});

template <int kBytes>
const void* general() {
  return reinterpret_cast<const void*>(cuda::general_kernel<kBytes, kInputs, kOutputs, Family>);
}

template <class Definition, DType kDType, size_t... kIndex>
const void* vectors(std::index_sequence<kIndex...> /*inputs*/) {
  if constexpr (cuda::kInputDTypes<Definition>.contains(kDType) &&
                (!Definition::kIsIdentity || std::is_same_v<Definition, Identity>)) {
    return reinterpret_cast<const void*>(
        cuda::vector_kernel<Definition, ElementOf<kDType>, kIndex...>);
  } else {
    return nullptr;
  }
}

template <class Definition, size_t... kDType>
cuda::Kernels kernels_of(std::index_sequence<kDType...> /*dtypes*/) {
  return {{general<4>(), general<8>(), general<16>()},
          {vectors<Definition, static_cast<DType>(kDType)>(
              std::make_index_sequence<Definition::kInputs>())...},
          Definition::kTakesHalves,
          cuda::kIsCheapOnFloats<Definition>};
}

template <class... Definitions>
cuda::Kernels kernels_of_form(size_t form) {
  return std::array{kernels_of<Definitions>(std::make_index_sequence<kDTypeCount>())...}[form];
}

#define STRIDEWISE_NAME_KERNELS(name, signature, bound, aliases, summary, ...) \
  constexpr auto name##_kernels = kernels_of_form<__VA_ARGS__>;
STRIDEWISE_FAMILY(STRIDEWISE_NAME_KERNELS)

}  // namespace
}  // namespace stridewise::ops::STRIDEWISE_FAMILY

namespace stridewise::cuda {

#define STRIDEWISE_DEFINE_KERNELS(name, ...) \
  Kernels name##_kernels(size_t form) { return ops::STRIDEWISE_FAMILY::name##_kernels(form); }
STRIDEWISE_FAMILY(STRIDEWISE_DEFINE_KERNELS)

}  // namespace stridewise::cuda

#undef STRIDEWISE_FAMILY
