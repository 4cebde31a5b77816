// The two loops that every kernel is made from.
#pragma once

#include "memory.h"
#include "stridewise/cpu/element_loop.h"
#include "stridewise/tile_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// Calls a stateless `Function` on each element. The compiler vectorizes what it can.
template <class Function, class... Inputs>
[[gnu::flatten]] void scalar_loop(void* const* operands, int64_t count, const void* /*state*/) {
  ElementLoop<Function, Inputs...>::run(Function(), operands, count);
}

/// Finishes a kernel's last elements by running it once more on whole vectors of padded copies. So
/// the tail goes through the very instructions that the body does, and stays inside the operands.
template <size_t... kItemsizes>
HWY_NOINLINE void run_tail(KernelFunction kernel, void* const* operands, int64_t done,
                           int64_t count, int64_t whole) {
  constexpr size_t kSizes[] = {kItemsizes...};
  constexpr size_t kOutput = sizeof...(kItemsizes) - 1;
  HWY_ALIGN_MAX uint8_t padded[kOutput + 1][HWY_MAX_BYTES];
  void* copies[kOutput + 1];
  const auto rest = static_cast<size_t>(count - done);
  for (size_t i = 0; i <= kOutput; ++i) {
    copies[i] = padded[i];
    if (i != kOutput)
      copy_padded(padded[i], static_cast<uint8_t*>(operands[i]) + done * kSizes[i],
                  rest * kSizes[i]);
  }
  kernel(copies, whole, nullptr);
  copy_short(static_cast<uint8_t*>(operands[kOutput]) + done * kSizes[kOutput], padded[kOutput],
             rest * kSizes[kOutput]);
}

/// Calls `apply(Tag(), d, inputs...)` on vectors of `Lane`.
template <class Tag, class Lane, class Output, class... Inputs>
struct VectorLoop {
  using D = ScalableTag<Lane>;
  static constexpr int64_t kStep = HWY_LANES(Lane) / (ComplexElement<Output> ? 2 : 1);

  static void run(void* const* operands, int64_t count, const void* /*state*/) {
    const int64_t whole = count & -kStep;
    run_whole(operands, whole, std::index_sequence_for<Inputs...>());
    if (whole != count)
      run_tail<sizeof(Inputs)..., sizeof(Output)>(run, operands, whole, count, kStep);
  }

  template <size_t... kIndex>
  static HWY_INLINE void run_whole(void* const* operands, int64_t count,
                                   std::index_sequence<kIndex...> /*inputs*/) {
    const D d;
    const void* const inputs[] = {operands[kIndex]...};
    auto* const output = static_cast<Output*>(operands[sizeof...(Inputs)]);
    for (int64_t i = 0; i < count; i += kStep) {
      store(d, apply(Tag(), d, load(d, static_cast<const Inputs*>(inputs[kIndex]) + i)...),
            output + i);
    }
  }
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
