// Applies the scalar definitions of ops/ to the bits that registers hold.
#pragma once

#include "kernels.h"
#include "stridewise/cuda/general_kernel.cuh"
#include "stridewise/ops/all.h"

namespace stridewise::cuda {

template <class Definition, class... Inputs>
__device__ __noinline__ auto apply_apart(Inputs... inputs) {
  return Definition::apply(inputs...);
}

/// Applies a definition to one element. Expensive ones are called out of line, because inlining
/// them for every element would take minutes to compile.
template <class Definition, class... Inputs>
__device__ __forceinline__ auto apply(const Settings& settings, Inputs... inputs) {
  const auto call = [](auto... arguments) {
    if constexpr (Definition::kCost > 2 || ((ComplexElement<Inputs> || ...) &&
                                            !Definition::kMovesBits && !Definition::kIsIdentity)) {
      return apply_apart<Definition>(arguments...);
    } else {
      return Definition::apply(arguments...);
    }
  };
  if constexpr (requires { Definition::apply(inputs..., settings); }) {
    return call(inputs..., settings);
  } else {
    return call(inputs...);
  }
}

/// Adapts a definition that needs the 16-bit format itself, such as `nextafter`, to inputs that
/// were already widened to float.
template <class Definition, class Narrow>
struct OnHalves : Definition {
  __device__ static float apply(float a, float b) {
    return converted<float>(Definition::apply(converted<Narrow>(a), converted<Narrow>(b)));
  }
};

template <class Definition, size_t kIndex>
inline constexpr bool kIsCondition = Definition::kRule.is_condition(kIndex);

template <class Definition>
inline constexpr bool kIsExact = Definition::kRule.scalars == ScalarInputs::Exact;

template <class Definition>
inline constexpr bool kIsCheapOnFloats =
    Definition::kCost == 1 && Definition::kInputs <= 2 && !Definition::kRule.second_result;

/// The dtypes that a definition's inputs can have.
template <class Definition>
inline constexpr DTypeSet kInputDTypes =
    Definition::kRule.scalars == ScalarInputs::Truth ? DType::Bool : Definition::kRule.dtypes;

template <class Definition, class T>
inline constexpr bool kIsGeneralType = [] {
  DTypeSet general;
  for (const DType dtype : kInputDTypes<Definition>) general |= general_dtype(dtype);
  return general.contains(dtype_of<T>);
}();

/// A definition with the types that it reads its inputs as: `First` for the first and `Rest` for
/// the others, except that conditions are bool.
template <class Definition, class First, class Rest>
struct Typed {
  static constexpr int kInputs = Definition::kInputs;
  static constexpr bool kIsCheap = kIsCheapOnFloats<Definition> && FloatElement<Rest>;
  static constexpr bool kHasSecond = Definition::kRule.second_result.has_value();

  /// `input(i)` gives the bits of an input. It leaves `second` alone if it has only one result.
  template <int kBytes, class Input>
  __device__ __forceinline__ static void compute(const Settings& settings, Input input,
                                                 Bits<kBytes>& first, Bits<kBytes>& second) {
    const auto result = call(settings, input, std::make_index_sequence<kInputs>());
    if constexpr (requires { result.second; }) {
      first = Bits<kBytes>::of(result.first);
      second = Bits<kBytes>::of(result.second);
    } else if constexpr (sizeof result <= kBytes) {
      first = Bits<kBytes>::of(result);
    }
  }

 private:
  template <size_t kIndex>
  using InputType = std::conditional_t<kIsCondition<Definition, kIndex>, bool,
                                       std::conditional_t<kIndex == 0, First, Rest>>;

  template <class Input, size_t... kIndex>
  __device__ __forceinline__ static auto call(const Settings& settings, Input input,
                                              std::index_sequence<kIndex...> /*inputs*/) {
    return apply<Definition>(settings, input(kIndex).template get<InputType<kIndex>>()...);
  }
};

template <class Definition, int kBytes, bool kWithComplex, class Visit>
__device__ __forceinline__ void visit_types(const Instruction& instruction, Visit visit) {
  using Reading = Instruction::Reading;
  if constexpr (Definition::kTakesHalves) {
    if (instruction.reading == Reading::Float16)
      return visit(Typed<OnHalves<Definition, Half>, float, float>());
    if (instruction.reading == Reading::BFloat16)
      return visit(Typed<OnHalves<Definition, BFloat16>, float, float>());
  }
  if constexpr (kIsExact<Definition> && kBytes >= 8) {
    if (instruction.reading == Reading::SignedWithUnsigned)
      return visit(Typed<Definition, int64_t, uint64_t>());
    if (instruction.reading == Reading::UnsignedWithSigned)
      return visit(Typed<Definition, uint64_t, int64_t>());
  }
  visit_among<kBytes, float, int32_t, double, int64_t, bool, uint64_t, Complex<float>,
              Complex<double>>(instruction.dtype, [&]<class T>(T) {
    constexpr bool kIsWanted = kWithComplex || !ComplexElement<T>;
    constexpr bool kHasWork = !Definition::kIsIdentity || std::is_same_v<T, bool>;
    if constexpr (kIsGeneralType<Definition, T> && kIsWanted && kHasWork)
      visit(Typed<Definition, T, T>());
  });
}

/// The definitions of a catalogue row.
template <class... Definitions>
struct Forms {
  static constexpr int kInputs = std::max({Definitions::kInputs...});

  /// Calls `visit` with the instruction's Typed definition. A copy has one only for bools, whose
  /// true bytes must become 1.
  template <int kBytes, bool kWithComplex, class Visit>
  __device__ __forceinline__ static void dispatch(const Instruction& instruction, Visit visit) {
    int form = 0;
    ((sizeof...(Definitions) == 1 || instruction.form == form++
          ? visit_types<Definitions, kBytes, kWithComplex>(instruction, visit)
          : void()),
     ...);
  }
};

}  // namespace stridewise::cuda

/// A row's case in a switch over `instruction.op`. It expands in namespace `ops`, where the row's
/// definitions have their names.
#define STRIDEWISE_DISPATCH_ROW(name, signature, bound, aliases, summary, ...) \
  case OpId::name:                                                             \
    return cuda::Forms<__VA_ARGS__>::dispatch<kBytes, kWithComplex>(instruction, visit);
