// The two loops from which elementwise kernels are built: `scalar_loop` and `VectorLoop`.
#pragma once

#include <algorithm>

#include "../target.h"
#include "memory.h"
#include "stridewise/cpu/element_loop.h"
#include "stridewise/ops/definition.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// Constructs a `T`, and gives it the op's settings from the KernelState at `state` if it takes
/// any.
template <class T>
HWY_INLINE T with_settings(const void* state) {
  if constexpr (std::is_default_constructible_v<T>) {
    T object;
    if constexpr (requires { object.settings; })
      object.settings = static_cast<const KernelState*>(state)->settings;
    return object;
  } else {
    return T(static_cast<const KernelState*>(state)->settings);
  }
}

HWY_INLINE Traffic* traffic_in(const void* state) {
  return state != nullptr ? static_cast<const KernelState*>(state)->traffic : nullptr;
}

HWY_INLINE Prefetcher prefetcher_in(const void* state) {
  return traffic_in(state) != nullptr ? traffic_in(state)->kernel_prefetcher : Prefetcher();
}

/// Calls `Function` on each element. The compiler vectorizes what it can.
template <class Function, class... Inputs>
[[gnu::flatten]] void scalar_loop(void* const* operands, int64_t count, const void* state) {
  using Loop = ElementLoop<Function, Inputs...>;
  constexpr size_t kSizes[] = {sizeof(Inputs)..., sizeof(typename Loop::Result)};
  constexpr int64_t kPiece =
      512 / std::max({sizeof(Inputs)..., sizeof(typename Loop::Result), size_t{2}});
  const auto function = with_settings<Function>(state);
  // There are thousands of these loops. To save code they prefetch only into the first cache, and
  // not at all on targets with 16-byte vectors. A shared function for it made them a fifth slower.
  const Prefetcher prefetcher = prefetcher_in(state);
  const bool in_pieces = HWY_MAX_BYTES >= 32 && Element<typename Loop::Result> && prefetcher &&
                         prefetcher.cache == Cache::First;
  void* arrays[Loop::kInputs + Loop::kOutputs];
  std::copy_n(operands, std::size(arrays), arrays);
  while (true) {
    const int64_t length = in_pieces ? std::min(count, kPiece) : count;
    Loop::run(function, arrays, length);
    if (!in_pieces) return;
#pragma GCC unroll 8
    for (size_t i = 0; i <= sizeof...(Inputs); ++i) {
      prefetch_ahead<Cache::First>(arrays[i], kPiece * kSizes[i], prefetcher.distance);
      arrays[i] = static_cast<std::byte*>(arrays[i]) + length * kSizes[i];
    }
    if ((count -= length) == 0) return;
  }
}

/// Handles the elements that do not fill a step of `whole` elements by calling the kernel once
/// more. That step overlaps elements that are already done, or runs on padded copies if the call is
/// in place or too short. Either way the tail runs the same instructions as the body and touches no
/// memory outside the operands.
template <size_t kInputs, size_t... kItemsizes>
HWY_NOINLINE void run_tail(KernelFunction kernel, void* const* operands, const void* state,
                           int64_t done, int64_t count, int64_t whole) {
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
    copy_padded(padded[i], static_cast<uint8_t*>(operands[i]) + done * kSizes[i], rest * kSizes[i],
                kPadding);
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

template <class Tag>
HWY_INLINE auto apply_once(const Tag& tag, auto... inputs) {
  if constexpr (requires { Tag::kUnifiesNans; }) {
    return with_one_nan(apply(tag, inputs...));
  } else {
    return apply(tag, inputs...);
  }
}

template <class Tag>
concept LongCode = Tag::kIsLong;

template <class Tag>
HWY_NOINLINE auto apply_apart(const Tag& tag, auto... inputs) {
  return apply_once(tag, inputs...);
}

/// Applies the op to two vectors. An op may provide a fast path, `apply_usual`, which must give the
/// same bits as `apply` in lanes where `is_usual` holds. One branch covers both vectors, so that
/// their instructions can interleave. A caller that has tried it already turns kTriesFastPath off.
/// With kIsApart, the other path is a call, which saves code.
template <bool kTriesFastPath, bool kIsApart, class Tag, class... V>
HWY_INLINE auto apply_twice(const Tag& tag, Two<V>... inputs) {
  if constexpr (kTriesFastPath && requires { apply_usual(tag, inputs.first...); }) {
    using Result = decltype(apply_usual(tag, inputs.first...));
    if (HWY_LIKELY(
            all<Result>(And(is_usual(tag, inputs.first...), is_usual(tag, inputs.second...))))) {
      return Two{apply_usual(tag, inputs.first...), apply_usual(tag, inputs.second...)};
    }
  }
  if constexpr (kIsApart) {
    return Two{apply_apart(tag, inputs.first...), apply_apart(tag, inputs.second...)};
  } else {
    return Two{apply_once(tag, inputs.first...), apply_once(tag, inputs.second...)};
  }
}

/// From here on, e^-x rounds to 0 even after it is multiplied by x.
template <class V>
inline constexpr double kSaturated = 20 - kExpUnderflow<V>;

/// Calls `apply(tag, inputs...)` on vectors of `Lane`. `Output` is an element, or a Both of two.
template <class Tag, class Lane, class Output, class... Inputs>
struct VectorLoop {
  static constexpr size_t kInputs = sizeof...(Inputs);
  static constexpr int64_t kVector = HWY_LANES(Lane) / (ComplexElement<Output> ? 2 : 1);
  /// Two vectors go at a time, so that each hides the other's latency.
  static constexpr int64_t kStep = 2 * kVector;

  /// Whether the last two vectors may overlap. Not for bool results, whose two masks are written by
  /// one store.
  static constexpr bool kOverlaps = !std::is_same_v<Output, bool>;

  /// Long formulas need four vectors in flight to hide their latency. Targets with 16-byte vectors
  /// skip this to save code size.
  static constexpr bool kGoesByFours = HWY_MAX_BYTES >= 32 && FloatElement<Output> && LongCode<Tag>;
  static constexpr bool kHasFastPath = requires(ScalableTag<Lane> d, const Inputs*... from) {
    is_usual(Tag(), load(d, from)...);
  };
  /// While the fast path keeps failing, it is tried less and less often, down to once in so many
  /// elements.
  static constexpr int64_t kLongestPause = 16 * kStep;
  /// Whether the steps of two vectors call the formula. They then take only the last elements, or
  /// run on an old CPU.
  static constexpr bool kIsApart = (kGoesByFours && !kHasFastPath) || (LongCode<Tag> && !kHasFma);

  /// Whether the formula is so cheap that loop overhead matters.
  static constexpr bool kIsShort = !LongCode<Tag> && !ComplexElement<Output>;

  static void run(void* const* operands, int64_t count, const void* state) {
    if constexpr (kIsShort && FloatElement<Output> && HWY_MAX_BYTES >= 32) {
      if (count >= 4 * kStep &&
          reinterpret_cast<uintptr_t>(operands[kInputs]) % HWY_MAX_BYTES != 0 &&
          run_realigned(operands, count, state, std::index_sequence_for<Inputs...>()))
        return;
    }
    const int64_t whole = kOverlaps && (count & kVector) != 0 ? count : count & -kStep;
    run_whole(with_settings<Tag>(state), operands, whole, traffic_in(state),
              std::index_sequence_for<Inputs...>());
    if (whole == count) return;
    if constexpr (Element<Output>) {
      run_tail<kInputs, sizeof(Inputs)..., sizeof(Output)>(run, operands, state, whole, count,
                                                           kStep);
    } else {
      run_tail<kInputs, sizeof(Inputs)..., sizeof(Output::first), sizeof(Output::second)>(
          run, operands, state, whole, count, kStep);
    }
  }

  /// Aligns the stores, because those that straddle cache lines are slow. Only the first and last
  /// steps are unaligned, and they overlap their neighbours. That would be wrong in place, so in
  /// that case this does nothing and returns false.
  template <size_t... kIndex>
  static HWY_NOINLINE bool run_realigned(void* const* operands, int64_t count, const void* state,
                                         std::index_sequence<kIndex...> /*inputs*/) {
    const void* const inputs[] = {operands[kIndex]...};
    void* const output = operands[kInputs];
    if (((inputs[kIndex] == output) || ...)) return false;
    const auto tag = with_settings<Tag>(state);
    const Prefetcher prefetcher = prefetcher_in(state);
    const auto run_at = [&](int64_t i) HWY_ATTR {
      run_two(tag, &output, i, kVector, static_cast<const Inputs*>(inputs[kIndex]) + i...);
    };
    const auto behind =
        static_cast<int64_t>(reinterpret_cast<uintptr_t>(output) / sizeof(Output) % kVector);
    run_at(0);
    for (int64_t i = kStep - behind; i < count - kStep; i += kStep) {
      prefetcher.step(kStep, static_cast<const Inputs*>(inputs[kIndex]) + i...,
                      static_cast<Output*>(output) + i);
      run_at(i);
    }
    run_at(count - kStep);
    return true;
  }

  template <size_t... kIndex>
  static HWY_INLINE void run_whole(const Tag tag, void* const* operands, int64_t count,
                                   Traffic* traffic, std::index_sequence<kIndex...> /*inputs*/) {
    const Prefetcher prefetcher = traffic != nullptr ? traffic->kernel_prefetcher : Prefetcher();
    if (traffic != nullptr && traffic->bytes_per_tick == 0) traffic = nullptr;
    const void* const inputs[] = {operands[kIndex]...};
    void* const outputs[] = {operands[kInputs], operands[Element<Output> ? kInputs : kInputs + 1]};
    int64_t i = 0;
    if constexpr (kIsShort) {
      for (const int64_t end = prefetcher ? 0 : count & -kStep; i < end; i += kStep)
        run_two(tag, outputs, i, kVector, static_cast<const Inputs*>(inputs[kIndex]) + i...);
    }
    for (int64_t next_try = 0, pause = kStep; i < count; i += kStep) {
      if constexpr (kGoesByFours) {
        if (i >= next_try) {
          const int64_t begin = i;
          while (i + 2 * kStep <= count &&
                 run_four(tag, prefetcher, static_cast<Output*>(outputs[0]) + i,
                          static_cast<const Inputs*>(inputs[kIndex]) + i...)) {
            i += 2 * kStep;
            if (traffic != nullptr && (i & 2 * kStep) == 0) traffic->tick();
          }
          if (i == count) break;
          pause = i == begin ? std::min(2 * pause, kLongestPause) : kStep;
          next_try = i + pause;
        }
      }
      if constexpr (Element<Output>) {
        prefetcher.step(kStep, static_cast<const Inputs*>(inputs[kIndex]) + i...,
                        static_cast<Output*>(outputs[0]) + i);
      }
      const int64_t gap = kOverlaps ? std::min(kVector, count - kVector - i) : kVector;
      run_two(tag, outputs, i, gap, static_cast<const Inputs*>(inputs[kIndex]) + i...);
    }
  }

  /// Computes two vectors, the second `gap` elements after the first, and stores them from output
  /// index `i`.
  static HWY_INLINE void run_two(const Tag& tag, void* const* outputs, int64_t i, int64_t gap,
                                 const Inputs*... from) {
    const ScalableTag<Lane> d;
    const auto [first, second] =
        apply_twice<!kGoesByFours, kIsApart>(tag, Two{load(d, from), load(d, from + gap)}...);
    if constexpr (Element<Output>) {
      store_two(first, second, static_cast<Output*>(outputs[0]) + i, gap);
    } else {
      store_two(first.first, second.first, static_cast<decltype(Output::first)*>(outputs[0]) + i,
                gap);
      store_two(first.second, second.second, static_cast<decltype(Output::second)*>(outputs[1]) + i,
                gap);
    }
  }

  /// Computes four vectors. Returns false without writing if the op has a fast path and some lane
  /// needs the long one.
  static HWY_INLINE bool run_four(const Tag& tag, Prefetcher prefetcher, Output* to,
                                  const Inputs*... from) {
    prefetcher.step(2 * kStep, from..., to);
    const ScalableTag<Lane> d;
    using V = Vec<decltype(d)>;
    V results[4];
    if constexpr (requires { apply_usual(tag, load(d, from)...); }) {
      MaskOf<V> usual = is_usual(tag, load(d, from)...);
#pragma GCC unroll 4
      for (int64_t i = 1; i < 4; ++i)
        usual = And(usual, is_usual(tag, load(d, from + i * kVector)...));
      if (HWY_UNLIKELY(!all<V>(usual))) return run_saturated(tag, to, from...);
#pragma GCC unroll 4
      for (int64_t i = 0; i < 4; ++i) results[i] = apply_usual(tag, load(d, from + i * kVector)...);
    } else if (are_outside_domain(tag, from...)) {
#pragma GCC unroll 4
      for (V& result : results) result = with_one_nan(NaN(d));
    } else {
#pragma GCC unroll 4
      for (int64_t i = 0; i < 4; ++i) results[i] = apply_once(tag, load(d, from + i * kVector)...);
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; ++i) store(d, results[i], to + i * kVector);
    return true;
  }

  /// A function may provide `apply_saturated`, for a NaN and for magnitudes from kSaturated on, as
  /// a masked score has. This computes four vectors if the fast path takes all other lanes, and
  /// returns whether it did.
  static HWY_INLINE bool run_saturated([[maybe_unused]] const Tag& tag, [[maybe_unused]] Output* to,
                                       [[maybe_unused]] const Inputs*... from) {
    const ScalableTag<Lane> d;
    using V = Vec<decltype(d)>;
    if constexpr (requires { apply_saturated(tag, load(d, from)...); }) {
      MaskOf<V> is_between = FirstN(d, 0);
#pragma GCC unroll 4
      for (int64_t i = 0; i < 4; ++i) {
        const V x = load(d, from + i * kVector...);
        is_between = Or(is_between, AndNot(is_usual(tag, x), Abs(x) < kSaturated<V>));
      }
      if (!none<V>(is_between)) return false;
#pragma GCC unroll 4
      for (int64_t i = 0; i < 4; ++i) {
        const V x = load(d, from + i * kVector...);
        const MaskOf<V> usual = is_usual(tag, x);
        store(d,
              IfThenElse(usual, apply_usual(tag, IfThenElseZero(usual, x)),
                         with_one_nan(apply_saturated(tag, x))),
              to + i * kVector);
      }
      return true;
    } else {
      return false;
    }
  }

  /// An op with a very long formula may provide `is_in_domain`, which fails only where the result
  /// is NaN. One branch covers four vectors, since one for each would keep them from interleaving.
  static HWY_INLINE bool are_outside_domain(const Tag& tag,
                                            [[maybe_unused]] const Inputs*... from) {
    const ScalableTag<Lane> d;
    if constexpr (requires { is_in_domain(tag, load(d, from)...); }) {
      auto is_inside = is_in_domain(tag, load(d, from)...);
#pragma GCC unroll 4
      for (int64_t i = 1; i < 4; ++i)
        is_inside = Or(is_inside, is_in_domain(tag, load(d, from + i * kVector)...));
      return AllFalse(d, is_inside);
    } else {
      return false;
    }
  }

  template <class Result, class T>
  static HWY_INLINE void store_two(Result first, Result second, T* to,
                                   [[maybe_unused]] int64_t gap) {
    const ScalableTag<Lane> d;
    if constexpr (std::is_same_v<T, bool>) {
      store_masks(d, first, second, to);
    } else {
      store(d, first, to);
      store(d, second, to + gap);
    }
  }
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
