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

/// Finishes a kernel's last elements by running it once more on whole vectors of padded copies. So
/// the tail goes through the very instructions that the body does, and stays inside the operands.
template <size_t kInputs, size_t... kItemsizes>
HWY_NOINLINE void run_tail(KernelFunction kernel, void* const* operands, const void* state,
                           int64_t done, int64_t count, int64_t whole) {
  constexpr size_t kSizes[] = {kItemsizes...};
  constexpr size_t kOperands = sizeof...(kItemsizes);
  HWY_ALIGN_MAX uint8_t padded[kOperands][HWY_MAX_BYTES];
  void* copies[kOperands];
  const auto rest = static_cast<size_t>(count - done);
  for (size_t i = 0; i < kOperands; ++i) copies[i] = padded[i];
  for (size_t i = 0; i < kInputs; ++i) {
    copy_padded(padded[i], static_cast<uint8_t*>(operands[i]) + done * kSizes[i], rest * kSizes[i]);
  }
  kernel(copies, whole, state);
  for (size_t i = kInputs; i < kOperands; ++i) {
    copy_short(static_cast<uint8_t*>(operands[i]) + done * kSizes[i], padded[i], rest * kSizes[i]);
  }
}

/// Calls `apply(tag, inputs...)` on vectors of `Lane`. `Output` is an element, or a Both of two.
template <class Tag, class Lane, class Output, class... Inputs>
struct VectorLoop {
  static constexpr size_t kInputs = sizeof...(Inputs);
  static constexpr int64_t kStep = HWY_LANES(Lane) / (ComplexElement<Output> ? 2 : 1);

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
      const auto result = apply(tag, load(d, static_cast<const Inputs*>(inputs[kIndex]) + i)...);
      if constexpr (Element<Output>) {
        store(d, result, static_cast<Output*>(outputs[0]) + i);
      } else {
        store(d, result.first, static_cast<decltype(Output::first)*>(outputs[0]) + i);
        store(d, result.second, static_cast<decltype(Output::second)*>(outputs[1]) + i);
      }
    }
  }
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
