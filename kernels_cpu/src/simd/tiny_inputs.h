// Keeps tiny inputs away from long formulas. Their powers would be subnormal, and many CPUs take
// far longer over each such product. Testing every vector would slow down ordinary inputs, so only
// the first vector of each piece is tested. The bits are the same either way.
#pragma once

#include "../target.h"
#include "highway.h"
#include "stridewise/detail/float_mode.h"
#include "stridewise/ops/definition.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class T>
inline constexpr T kTinyInput = sizeof(T) == 4 ? 0x1p-30F : 0x1p-100;

/// Without FMA, a formula may round half of a subnormal the other way.
constexpr bool has_tiny_shortcut(ops::NearZero near_zero) {
  return near_zero != ops::NearZero::Other && (kHasFma || near_zero != ops::NearZero::Half);
}

/// Runs `kernel`, which has one input. It gets 0 in place of the tiny inputs that are found.
template <class T, ops::NearZero kNearZero>
HWY_NOINLINE void run_without_tiny_inputs(KernelFunction kernel, void* const* operands,
                                          int64_t count, const void* state) {
  constexpr int64_t kPiece = 8192 / sizeof(T);
  const ScalableTag<T> d;
  const auto is_tiny = [](T x) { return std::fabs(x) < kTinyInput<T>; };
  for (int64_t first = 0; first < count; first += kPiece) {
    const int64_t length = std::min(kPiece, count - first);
    T* from = static_cast<T*>(operands[0]) + first;
    T* to = static_cast<T*>(operands[1]) + first;
    const auto sample = length >= int64_t{HWY_LANES(T)} ? Abs(LoadU(d, from)) : Zero(d);
    // With flush-to-zero nothing is slow, and a copy of an input would escape the flushing.
    if (HWY_LIKELY(AllFalse(d, And(sample > 0, sample < kTinyInput<T>))) ||
        (detail::FloatMode::current() & detail::FloatMode::kFlushing) != 0) {
      kernel(std::array<void*, 2>{from, to}.data(), length, state);
      continue;
    }
    HWY_ALIGN_MAX T values[kPiece];
    for (int64_t i = 0; i < length; ++i) values[i] = is_tiny(from[i]) ? 0 : from[i];
    kernel(std::array<void*, 2>{values, values}.data(), length, state);
    for (int64_t i = 0; i < length; ++i) {
      const T x = from[i];
      const T result = values[i];
      const T near_zero = kNearZero == ops::NearZero::Half ? x / 2 : x;
      to[i] = kNearZero != ops::NearZero::Constant && is_tiny(x) ? near_zero : result;
    }
  }
}

template <KernelFunction kKernel, class T, ops::NearZero kNearZero>
void without_tiny_inputs(void* const* operands, int64_t count, const void* state) {
  constexpr int64_t kLeastCount = 64;
  if (count < kLeastCount) return kKernel(operands, count, state);
  run_without_tiny_inputs<T, kNearZero>(kKernel, operands, count, state);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
