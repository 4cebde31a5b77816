// Builds the CPU kernels of an op's definition (see ops/definition.h). If an overload such as
//
//   template <class V> V apply(Exact<ops::Add>, V a, V b);
//
// covers a dtype, that dtype gets a Highway kernel. The others get a loop over the scalar code.
#pragma once

#include "../target.h"
#include "complex_loop.h"
#include "mask_runs.h"
#include "packed_masks.h"
#include "stridewise/ops/arithmetic.h"
#include "tiny_inputs.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// Calls the definition's scalar code. The tag types below derive from it, so that vector code can
/// read the op's settings and fall back to scalar code.
template <class Definition>
struct ScalarCode {
  static constexpr int kCost = Definition::kCost;
  auto operator()(auto... inputs) const {
    if constexpr (requires { Definition::apply(inputs..., settings); }) {
      return Definition::apply(inputs..., settings);
    } else {
      return Definition::apply(inputs...);
    }
  }

  Settings settings;
};

/// Tags short vector code for float and double whose results match the scalar definition exactly.
/// It also serves the 16-bit floats, which are converted in registers.
template <class Definition>
struct Exact : ScalarCode<Definition> {};

/// Tags longer vector code for float and double that tracks its rounding errors
/// (double_double-inl.h). On targets without FMA, floats are computed as doubles. It is also the
/// tag of the complex formulas.
template <class Definition>
struct Compensated : ScalarCode<Definition> {
  static constexpr bool kIsLong = true;
  static constexpr bool kUnifiesNans = true;
};

/// Tags vector code that only some targets have, such as that with in-register lookup tables. It is
/// preferred to Widened and Compensated code. Its NaN results are not canonicalized, so it must
/// never combine two different NaNs (see `with_one_nan`).
template <class Definition>
struct Tuned : ScalarCode<Definition> {
  static constexpr bool kIsLong = true;
};

/// Tags vector code that computes floats as doubles, where that is simpler than compensating for
/// rounding errors.
template <class Definition>
struct Widened : ScalarCode<Definition> {
  static constexpr bool kIsLong = true;
  static constexpr bool kUnifiesNans = true;
};

/// An op that needs at most the sign specializes this, to work on the bits of either 16-bit float.
template <class Definition>
struct OnHalfBits {};

/// What OnHalfBits takes in place of each input.
template <class Input>
using BitsOf = uint16_t;

/// Tags vector code for integers, where compilers make poor code of the definition.
template <class Definition>
struct Integral : ScalarCode<Definition> {};

/// Tags code for interleaved complex values.
template <class Definition>
struct Interleaved : ScalarCode<Definition> {};

/// Recomputes with scalar code each element of type `T` that has a lane outside `usual`. The other
/// elements keep their values from `results`.
template <class T, class Code, class V, class... Inputs>
HWY_NOINLINE V redo_lanes(Code code, MaskOf<V> usual, V results, Inputs... inputs) {
  const DFromV<V> d;
  struct Elements {
    T at[HWY_MAX_BYTES / sizeof(T)];
  } values, flags, arguments[sizeof...(Inputs)];
  size_t next = 0;
  (store(d, inputs, arguments[next++].at), ...);
  store(d, results, values.at);
  store(d, IfThenZeroElse(usual, as<V>(1)), flags.at);
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    for (size_t i = 0; i < std::size(values.at); ++i) {
      if (convert<bool>(flags.at[i])) values.at[i] = code(arguments[kIndex].at[i]...);
    }
  }
  (std::index_sequence_for<Inputs...>());
  return load(d, static_cast<const T*>(values.at));
}

/// Keeps `results` in the `usual` lanes and falls back to scalar code in the others. The choice is
/// made per element, so a result never depends on its neighbours in the vector.
template <template <class> class Tag, class Definition, class V>
HWY_INLINE V where_usual(const Tag<Definition>& tag, MaskOf<V> usual, V results, auto... inputs) {
  if (HWY_LIKELY(all<V>(usual))) return results;
  constexpr bool kComplex = std::is_same_v<Tag<Definition>, Interleaved<Definition>>;
  using T = std::conditional_t<kComplex, Complex<TFromV<V>>, TFromV<V>>;
  return redo_lanes<T>(tag, usual, results, inputs...);
}

template <class Tag, class Lane, class... Inputs>
concept HasVectorCode = requires(ScalableTag<Lane> d, const Inputs*... inputs) {
  apply(Tag(), load(d, inputs)...);
};

template <class Tag, class... Inputs>
concept HasIntegerCode = (IntegerElement<Inputs> && ...) &&
                         requires(Vec<ScalableTag<Inputs>>... inputs) {
  apply(Tag(), inputs...);
};

template <class Tag, class... Inputs>
concept HasComplexCode = requires(Planar<Inputs>... inputs) {
  apply(Tag(), inputs...);
};

/// With kIsReproducible, the loop gives the bits of the scalar code. Tuned code does not, and nor
/// does a long formula without FMA.
template <bool kIsReproducible, class Definition, class T, class... Inputs>
constexpr KernelFunction choose_loop() {
  constexpr TypeRule kRule = Definition::kRule;
  using First = ElementOf<kRule.result_dtype(dtype_of<T>)>;
  using Second = ElementOf<kRule.result_dtype(dtype_of<T>, 1)>;
  using Output =
      std::conditional_t<kRule.second_result.has_value(), ops::Both<First, Second>, First>;
  using Lane = ElementOf<widen_half(to_real(dtype_of<T>))>;
  using Short = std::conditional_t<ComplexElement<T>, Interleaved<Definition>, Exact<Definition>>;
  if constexpr (requires { typename Definition::template WithSettings<T>; }) {
    return scalar_loop<typename Definition::template WithSettings<T>, Inputs...>;
  } else if constexpr (HasIntegerCode<Integral<Definition>, Inputs...>) {
    return VectorLoop<Integral<Definition>, T, Output, Inputs...>::run;
  } else if constexpr (std::integral<T> || (HalfElement<T> && Definition::kTakesHalves)) {
    return scalar_loop<ScalarCode<Definition>, Inputs...>;
  } else if constexpr (HalfElement<T> &&
                       std::is_invocable_v<OnHalfBits<Definition>, BitsOf<Inputs>...>) {
    return scalar_loop<OnHalfBits<Definition>, BitsOf<Inputs>...>;
  } else if constexpr (HasVectorCode<Short, Lane, Inputs...>) {
    return VectorLoop<Short, Lane, Output, Inputs...>::run;
  } else if constexpr (HalfElement<T>) {
    return nullptr;
  } else if constexpr (kIsReproducible && !kHasFma) {
    return scalar_loop<ScalarCode<Definition>, Inputs...>;
  } else if constexpr (Definition::kHasComplexFormula &&
                       (ComplexElement<T> || ComplexElement<Output>)) {
    constexpr bool kIsWidened =
        (std::is_same_v<Output, float> ||
         std::is_same_v<T, float>)&&HasComplexCode<Widened<Definition>, Inputs...>;
    return ComplexLoop<Output, Inputs...>::template run<
        std::conditional_t<kIsWidened, Widened<Definition>, Compensated<Definition>>>;
  } else if constexpr (!kIsReproducible && FloatElement<T> &&
                       HasVectorCode<Tuned<Definition>, Lane, Inputs...>) {
    return VectorLoop<Tuned<Definition>, T, Output, Inputs...>::run;
  } else if constexpr (std::is_same_v<T, float> &&
                       HasVectorCode<Widened<Definition>, double, Inputs...>) {
    return VectorLoop<Widened<Definition>, double, Output, Inputs...>::run;
  } else if constexpr (FloatElement<T> && HasVectorCode<Compensated<Definition>, Lane, Inputs...>) {
    return VectorLoop<Compensated<Definition>, std::conditional_t<kHasFma, T, double>, Output,
                      Inputs...>::run;
  } else {
    return scalar_loop<ScalarCode<Definition>, Inputs...>;
  }
}

/// An op with two inputs may have a quicker way for a second one that is the same throughout, as a
/// scalar is. It must give the bits of the op's own kernel, or else write nothing and return false.
template <class Definition, class T>
concept TakesInvariant = requires(const T* first, T second, T* output) {
  run_with_invariant(ScalarCode<Definition>(), first, second, output, int64_t(), nullptr);
};

inline constexpr int64_t kLeastInvariantCount = 32;

template <class Definition, class T, KernelFunction kGeneral>
void try_invariant(void* const* operands, int64_t count, const void* state) {
  const auto* second = static_cast<const T*>(operands[1]);
  if (count < kLeastInvariantCount ||
      (!static_cast<const KernelState*>(state)->has_uniform_second &&
       std::memcmp(second, second + 1, (count - 1) * sizeof(T)) != 0) ||
      !run_with_invariant(ScalarCode<Definition>(), static_cast<const T*>(operands[0]), *second,
                          static_cast<T*>(operands[2]), count, state))
    kGeneral(operands, count, state);
}

extern const CastTable kCasts;

/// Runs the float32 kernel of an op with two inputs on halves.
template <class T, KernelFunction kOfFloats>
void on_widened_halves(void* const* operands, int64_t count, const void* state) {
  constexpr int64_t kPiece = 512;
  const KernelFunction widen = kCasts[index_of(dtype_of<T>)][index_of(DType::Float32)];
  const KernelFunction narrow = kCasts[index_of(DType::Float32)][index_of(dtype_of<T>)];
  HWY_ALIGN_MAX float floats[3][kPiece];
  for (int64_t first = 0; first < count; first += kPiece) {
    const int64_t length = std::min(kPiece, count - first);
    const auto at = [&](size_t operand) { return static_cast<T*>(operands[operand]) + first; };
    widen(std::array<void*, 2>{at(0), floats[0]}.data(), length, state);
    widen(std::array<void*, 2>{at(1), floats[1]}.data(), length, state);
    kOfFloats(std::array<void*, 3>{floats[0], floats[1], floats[2]}.data(), length, state);
    narrow(std::array<void*, 2>{floats[2], at(2)}.data(), length, state);
  }
}

/// The definition whose kernel serves `Definition` for elements of type T. An op specializes this
/// where it only repeats another, as `floor` of integers repeats a copy, which saves code.
template <class Definition, class T>
struct KernelOwner : std::type_identity<Definition> {};

template <class T, class... Candidates>
concept OneOf = (std::same_as<T, Candidates> || ...);

/// The dtype whose kernel gives the right bits for `dtype`, so that several share one.
template <class Definition>
constexpr DType kernel_dtype_of(DType dtype) {
  const int64_t size = itemsize(dtype);
  // Selecting floats keeps all of their bits, and Highway's loads allow the alignment of a
  // complex64.
  if (Definition::kMovesBits && (size == 4 || size == 8))
    return size == 4 ? DType::Float32 : DType::Float64;
  const bool is_bits = Definition::kMovesBits ? (kHalves | kSigned).contains(dtype)
                                              : Definition::kIgnoresSign && kSigned.contains(dtype);
  return is_bits ? integer_dtype(size, false) : dtype;
}

template <class Definition, DType kDType, bool kIsReproducible = false, size_t... kIndex>
constexpr KernelFunction choose_kernel([[maybe_unused]] std::index_sequence<kIndex...> inputs) {
  using Owner = typename KernelOwner<Definition, ElementOf<kDType>>::type;
  constexpr TypeRule kRule = Definition::kRule;
  if constexpr (!(kRule.dtypes & kIncludedDTypes).contains(kDType) ||
                Definition::kConstantFor.contains(kDType) ||
                (kRule.scalars == ScalarInputs::Truth && kDType != DType::Bool)) {
    return nullptr;
  } else if constexpr (!std::is_same_v<Owner, Definition>) {
    return choose_kernel<Owner, kDType, kIsReproducible>(inputs);
  } else {
    using T = ElementOf<kernel_dtype_of<Definition>(kDType)>;
    constexpr KernelFunction kLoop =
        choose_loop<kIsReproducible, Definition, T,
                    std::conditional_t<kRule.is_condition(kIndex), bool, T>...>();
    if constexpr (TakesInvariant<Definition, T> && HalfElement<T>) {
      return try_invariant<Definition, T,
                           on_widened_halves<T, choose_kernel<Definition, DType::Float32>(
                                                    std::index_sequence<kIndex...>())>>;
    } else if constexpr (TakesInvariant<Definition, T> &&
                         (std::integral<T> || kHasFma || !kIsReproducible)) {
      return try_invariant<Definition, T, kLoop>;
    } else if constexpr (kRule.result == ResultClass::Bool &&
                         PacksMasks<Exact<Definition>, T, decltype(void(kIndex), T())...>) {
      return packing_loop<Exact<Definition>, kLoop, T, kIndex...>;
    } else if constexpr (FloatElement<T> && has_tiny_shortcut(Definition::kNearZero)) {
      return without_tiny_inputs<kLoop, T, Definition::kNearZero>;
    } else if constexpr (Definition::kMovesBits && sizeof(T) >= 2) {
      constexpr size_t kMask = kRule.is_condition(0) ? 0 : 1;
      return with_mask_runs<kLoop, kMask, sizeof(T)>;
    } else {
      return kLoop;
    }
  }
}

template <class Definition, size_t... kDType>
constexpr KernelRow make_row(std::index_sequence<kDType...> /*dtypes*/) {
  KernelRow row = {};
  if constexpr (!Definition::kIsIdentity) {
    row = {choose_kernel<Definition, static_cast<DType>(kDType)>(
        std::make_index_sequence<Definition::kInputs>())...};
    constexpr auto kInputs = std::make_index_sequence<Definition::kInputs>();
    row[reproducible_index(DType::Float32)] =
        choose_kernel<Definition, DType::Float32, true>(kInputs);
    row[reproducible_index(DType::Float64)] =
        choose_kernel<Definition, DType::Float64, true>(kInputs);
    row[reproducible_index(DType::Complex64)] =
        choose_kernel<Definition, DType::Complex64, true>(kInputs);
    row[reproducible_index(DType::Complex128)] =
        choose_kernel<Definition, DType::Complex128, true>(kInputs);
  }
  if constexpr (Definition::kRule.scalars == ScalarInputs::Exact &&
                kIncludedDTypes.contains(DType::UInt64)) {
    row[kSignedWithUnsigned] = scalar_loop<ScalarCode<Definition>, int64_t, uint64_t>;
    row[kUnsignedWithSigned] = scalar_loop<ScalarCode<Definition>, uint64_t, int64_t>;
  }
  return row;
}

template <OpId kOp, class... Definitions>
constexpr KernelRows<Definitions...> make_rows() {
  if constexpr (is_included(kOp)) {
    return {make_row<Definitions>(std::make_index_sequence<kDTypeCount>())...};
  } else {
    return {};
  }
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

/// Defines the kernels of a catalogue row. It expands in namespace `ops`, where the row's
/// definitions have their names.
#define STRIDEWISE_DEFINE_KERNELS(name, signature, bound, aliases, summary, ...) \
  namespace STRIDEWISE_TARGET {                                                  \
  extern constexpr auto name##_kernels =                                         \
      cpu::STRIDEWISE_TARGET::make_rows<OpId::name, __VA_ARGS__>();              \
  }
