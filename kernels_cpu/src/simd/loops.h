// The two loops that every kernel is made from.
#pragma once

#include "memory.h"
#include "stridewise/cpu/element_loop.h"
#include "stridewise/ops/definition.h"
#include "stridewise/tile_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// A `T`, with the Settings at `state` if it takes any.
template <class T>
HWY_INLINE T with_settings(const void* state) {
  T object;
  if constexpr (requires { object.settings; })
    object.settings = *static_cast<const Settings*>(state);
  return object;
}

/// Calls `Function` on each element. The compiler vectorizes what it can.
template <class Function, class... Inputs>
[[gnu::flatten]] void scalar_loop(void* const* operands, int64_t count, const void* state) {
  ElementLoop<Function, Inputs...>::run(with_settings<Function>(state), operands, count);
}

/// Finishes a kernel's last elements by running it once more on whole vectors: over elements that
/// are done already, or else on padded copies. So the tail goes through the very instructions that
/// the body does, and stays inside the operands.
template <size_t kInputs, size_t... kItemsizes>
HWY_NOINLINE void run_tail(KernelFunction kernel, void* const* operands, const void* state,
                           int64_t done, int64_t count, int64_t whole) {
  // In every float format these bytes are a moderate value, which takes no rare path.
  constexpr int kPadding = 0x3F;
  constexpr size_t kSizes[] = {kItemsizes...};
  constexpr size_t kOperands = sizeof...(kItemsizes);
  HWY_ALIGN_MAX uint8_t padded[kOperands][kShortCopy];
  void* copies[kOperands];
  bool in_place = false;
  for (size_t i = 0; i < kOperands; ++i) {
    for (size_t output = kInputs; output < kOperands && i < kInputs; ++output)
      in_place |= operands[i] == operands[output];
  }
  if (done > 0 && !in_place) {
    for (size_t i = 0; i < kOperands; ++i)
      copies[i] = static_cast<uint8_t*>(operands[i]) + (count - whole) * kSizes[i];
    return kernel(copies, whole, state);
  }
  const auto rest = static_cast<size_t>(count - done);
  for (size_t i = 0; i < kOperands; ++i) copies[i] = padded[i];
  for (size_t i = 0; i < kInputs; ++i) {
    std::memset(padded[i], kPadding, kShortCopy);
    copy_short(padded[i], static_cast<uint8_t*>(operands[i]) + done * kSizes[i], rest * kSizes[i]);
  }
  kernel(copies, whole, state);
  for (size_t i = kInputs; i < kOperands; ++i) {
    copy_short(static_cast<uint8_t*>(operands[i]) + done * kSizes[i], padded[i], rest * kSizes[i]);
  }
}

template <class T>
struct Two {
  T first;
  T second;
};
template <class T>
Two(T, T) -> Two<T>;

/// Where two NaNs meet, the compiler's order of operands decides which one survives. That order can
/// differ between a loop's two vectors, so long formulas give the same NaN for all.
template <class V>
HWY_INLINE V with_one_nan(V x) {
  return IfThenElse(IsNaN(x), as<V>(ops::kNaN), x);
}

/// A kernel may offer a shortcut, `apply_usual`, which gives the same bits as `apply` in the lanes
/// where `is_usual` holds. One branch then serves both vectors, and their work can interleave.
template <class Tag, class... V>
HWY_INLINE auto apply_twice(const Tag& tag, Two<V>... inputs) {
  if constexpr (requires { apply_usual(tag, inputs.first...); }) {
    using Result = decltype(apply_usual(tag, inputs.first...));
    if (HWY_LIKELY(
            all<Result>(And(is_usual(tag, inputs.first...), is_usual(tag, inputs.second...))))) {
      return Two{apply_usual(tag, inputs.first...), apply_usual(tag, inputs.second...)};
    }
  }
  if constexpr (requires { Tag::kUnifiesNans; }) {
    return Two{with_one_nan(apply(tag, inputs.first...)),
               with_one_nan(apply(tag, inputs.second...))};
  } else {
    return Two{apply(tag, inputs.first...), apply(tag, inputs.second...)};
  }
}

/// Calls `apply(tag, inputs...)` on vectors of `Lane`. `Output` is an element, or a Both of two.
template <class Tag, class Lane, class Output, class... Inputs>
struct VectorLoop {
  static constexpr size_t kInputs = sizeof...(Inputs);
  static constexpr int64_t kVector = HWY_LANES(Lane) / (ComplexElement<Output> ? 2 : 1);
  /// Two vectors go at a time, so that each hides the other's latency.
  static constexpr int64_t kStep = 2 * kVector;

  static void run(void* const* operands, int64_t count, const void* state) {
    const int64_t whole = count & -kStep;
    run_whole(with_settings<Tag>(state), operands, whole, std::index_sequence_for<Inputs...>());
    if (whole == count) return;
    if constexpr (Element<Output>) {
      run_tail<kInputs, sizeof(Inputs)..., sizeof(Output)>(run, operands, state, whole, count,
                                                           kStep);
    } else {
      run_tail<kInputs, sizeof(Inputs)..., sizeof(Output::first), sizeof(Output::second)>(
          run, operands, state, whole, count, kStep);
    }
  }

  template <size_t... kIndex>
  static HWY_INLINE void run_whole(const Tag tag, void* const* operands, int64_t count,
                                   std::index_sequence<kIndex...> /*inputs*/) {
    const ScalableTag<Lane> d;
    const void* const inputs[] = {operands[kIndex]...};
    void* const outputs[] = {operands[kInputs], operands[Element<Output> ? kInputs : kInputs + 1]};
    for (int64_t i = 0; i < count; i += kStep) {
      const auto [first, second] = apply_twice(
          tag, Two{load(d, static_cast<const Inputs*>(inputs[kIndex]) + i),
                   load(d, static_cast<const Inputs*>(inputs[kIndex]) + i + kVector)}...);
      if constexpr (Element<Output>) {
        store_two(first, second, static_cast<Output*>(outputs[0]) + i);
      } else {
        store_two(first.first, second.first, static_cast<decltype(Output::first)*>(outputs[0]) + i);
        store_two(first.second, second.second,
                  static_cast<decltype(Output::second)*>(outputs[1]) + i);
      }
    }
  }

  template <class Result, class T>
  static HWY_INLINE void store_two(Result first, Result second, T* to) {
    const ScalableTag<Lane> d;
    if constexpr (std::is_same_v<T, bool>) {
      store_masks(d, first, second, to);
    } else {
      store(d, first, to);
      store(d, second, to + kVector);
    }
  }
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
