// The loop for the complex formulas of math/, which take a vector for each part, in double. Those
// are long, so all ops share this code and call theirs through a pointer.
#pragma once

#include "loops.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

using Doubles = Vec<ScalableTag<double>>;

/// What a formula gets for elements of type `T`.
template <class T>
using Planar = std::conditional_t<ComplexElement<T>, Complex<Doubles>, Doubles>;

/// Without kInOrder these two permute the lanes, in the same way, which takes fewer shuffles.
template <bool kInOrder, class T>
HWY_INLINE Planar<T> load_planar(const T* from) {
  const ScalableTag<double> d;
  if constexpr (ComplexElement<T>) {
    const Doubles low = load(d, from);
    const Doubles high = load(d, from + Lanes(d) / 2);
    if constexpr (kInOrder) return {ConcatEven(d, high, low), ConcatOdd(d, high, low)};
    return {InterleaveLower(d, low, high), InterleaveUpper(d, low, high)};
  } else {
    return load(d, from);
  }
}

template <bool kInOrder, class T>
HWY_INLINE void store_planar(Planar<T> value, T* to) {
  const ScalableTag<double> d;
  if constexpr (!ComplexElement<T>) {
    store(d, value, to);
  } else if constexpr (kInOrder) {
    HWY_ALIGN_MAX double parts[2 * HWY_LANES(double)];
    StoreInterleaved2(value.re, value.im, d, parts);
    store(d, Load(d, parts), to);
    store(d, Load(d, parts + Lanes(d)), to + Lanes(d) / 2);
  } else {
    store(d, InterleaveLower(d, value.re, value.im), to);
    store(d, InterleaveUpper(d, value.re, value.im), to + Lanes(d) / 2);
  }
}

template <class Output, class... Inputs>
struct ComplexLoop {
  using Formula = Planar<Output> (*)(const Planar<Inputs>&... inputs);

  template <class Tag>
  static Planar<Output> formula_of(const Planar<Inputs>&... inputs) {
    return apply(Tag(), inputs...);
  }

  /// For a formula so short that a call would show: one of real inputs, or a cheap op's.
  template <class Tag>
  struct Inlined {
    HWY_INLINE Planar<Output> operator()(Planar<Inputs>... inputs) const {
      return apply(Tag(), inputs...);
    }
  };

  template <class Tag>
  static void run(void* const* operands, int64_t count, const void* /*state*/) {
    if constexpr ((ComplexElement<Inputs> || ...) && Tag::kCost > 1) {
      const Formula formula = formula_of<Tag>;
      run_formula<Formula>(operands, count, &formula);
    } else {
      const Inlined<Tag> inlined;
      run_formula<Inlined<Tag>>(operands, count, &inlined);
    }
  }

  /// `formula` points to a Callable.
  template <class Callable>
  static HWY_NOINLINE void run_formula(void* const* operands, int64_t count, const void* formula) {
    constexpr int64_t kStep = HWY_LANES(double);
    const int64_t whole = count & -kStep;
    run_whole(*static_cast<const Callable*>(formula), operands, whole,
              std::index_sequence_for<Inputs...>());
    if (whole != count)
      run_tail<sizeof...(Inputs), sizeof(Inputs)..., sizeof(Output)>(
          run_formula<Callable>, operands, formula, whole, count, kStep);
  }

  template <size_t... kIndex>
  static HWY_INLINE void run_whole(auto formula, void* const* operands, int64_t count,
                                   std::index_sequence<kIndex...> /*inputs*/) {
    constexpr bool kInOrder = !(ComplexElement<Output> && ... && ComplexElement<Inputs>);
    const void* const inputs[] = {operands[kIndex]...};
    auto* const output = static_cast<Output*>(operands[sizeof...(Inputs)]);
    for (int64_t i = 0; i < count; i += HWY_LANES(double)) {
      store_planar<kInOrder>(with_one_nan(formula(load_planar<kInOrder>(
                                 static_cast<const Inputs*>(inputs[kIndex]) + i)...)),
                             output + i);
    }
  }
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
