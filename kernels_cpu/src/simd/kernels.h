// Builds a definition's kernels. It gets Highway kernels for the dtypes that an overload
//
//   template <class D> Vec<D> apply(Exact<ops::Add>, D d, Vec<D> a, Vec<D> b);
//
// covers, and its scalar code in a loop for the others.
#pragma once

#include "../target.h"
#include "loops.h"
#include "stridewise/ops/definition.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// Tags code for floats and doubles that gives what the definition does. It also gets kernels
/// that convert halves in registers.
template <class Definition>
struct Exact {};

/// Tags an approximation for floats and doubles. Without FMA, floats go through the one for
/// doubles.
template <class Definition>
struct Approximate {};

/// Tags code for interleaved complex values.
template <class Definition>
struct Interleaved {};

template <class Definition>
struct ScalarCode {
  auto operator()(auto... inputs) const { return Definition::apply(inputs...); }
};

/// The definition's scalar code on each element of some vectors, for rare arguments.
template <class Definition, class T, class D, class... V>
HWY_NOINLINE Vec<D> by_definition(D d, V... inputs) {
  constexpr size_t kCount = HWY_MAX_BYTES / sizeof(T);
  T values[sizeof...(V) + 1][kCount];
  void* operands[sizeof...(V) + 1];
  size_t next = 0;
  ((store(d, inputs, values[next]), operands[next] = values[next], ++next), ...);
  operands[next] = values[next];
  scalar_loop<ScalarCode<Definition>, std::conditional_t<true, T, V>...>(operands, kCount, nullptr);
  return load(d, static_cast<const T*>(values[next]));
}

template <class Tag, class Lane, class... Inputs>
concept HasVectorCode = requires(ScalableTag<Lane> d, const Inputs*... inputs) {
  apply(Tag(), d, load(d, inputs)...);
};

template <class Definition, class T, size_t kIndex>
using InputOf = std::conditional_t<Definition::kRule.role(kIndex) == Role::Condition, bool, T>;

template <class Definition, DType kDType, size_t... kIndex>
constexpr KernelFunction choose_kernel(std::index_sequence<kIndex...> inputs) {
  using T = ElementOf<kDType>;
  using Output = ElementOf<Definition::kRule.result_dtype(kDType)>;
  using Lane = ElementOf<widen_half(to_real(kDType))>;
  if constexpr (!Definition::kRule.dtypes.contains(kDType)) {
    return nullptr;
  } else if constexpr (Definition::kMovesBits &&
                       (kHalves | kSigned | DType::Complex64).contains(kDType)) {
    return choose_kernel<Definition, integer_dtype(sizeof(T), false)>(inputs);
  } else if constexpr (std::integral<T>) {
    return scalar_loop<ScalarCode<Definition>, InputOf<Definition, T, kIndex>...>;
  } else {
    using Tag = std::conditional_t<ComplexElement<T>, Interleaved<Definition>, Exact<Definition>>;
    if constexpr (HasVectorCode<Tag, Lane, InputOf<Definition, T, kIndex>...>) {
      return VectorLoop<Tag, Lane, Output, InputOf<Definition, T, kIndex>...>::run;
    } else if constexpr (HalfElement<T>) {
      return nullptr;
    } else if constexpr (FloatElement<T> && HasVectorCode<Approximate<Definition>, Lane,
                                                          InputOf<Definition, T, kIndex>...>) {
      return VectorLoop<Approximate<Definition>, std::conditional_t<kHasFma, T, double>, Output,
                        InputOf<Definition, T, kIndex>...>::run;
    } else {
      return scalar_loop<ScalarCode<Definition>, InputOf<Definition, T, kIndex>...>;
    }
  }
}

template <class Definition, size_t... kDType>
constexpr KernelRow make_row(std::index_sequence<kDType...> /*dtypes*/) {
  KernelRow row = {};
  if constexpr (!Definition::kIsIdentity) {
    row = {choose_kernel<Definition, static_cast<DType>(kDType)>(
        std::make_index_sequence<Definition::kInputs>())...};
  }
  if constexpr (Definition::kRule.scalars == ScalarInputs::Exact) {
    row[kSignedWithUnsigned] = scalar_loop<ScalarCode<Definition>, int64_t, uint64_t>;
    row[kUnsignedWithSigned] = scalar_loop<ScalarCode<Definition>, uint64_t, int64_t>;
  }
  return row;
}

template <class... Definitions>
constexpr KernelRows<Definitions...> make_rows() {
  return {make_row<Definitions>(std::make_index_sequence<kDTypeCount>())...};
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

/// Defines the kernels of a catalogue row. It expands in namespace `ops`, where the row's
/// definitions have their names.
#define STRIDEWISE_DEFINE_KERNELS(name, signature, bound, aliases, summary, ...)           \
  namespace STRIDEWISE_TARGET {                                                            \
  extern constexpr auto name##_kernels = cpu::STRIDEWISE_TARGET::make_rows<__VA_ARGS__>(); \
  }
