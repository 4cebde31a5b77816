// The arithmetic of a chain's actions. Each gives the bits of its op's own kernel, but for which
// NaN comes out.
#pragma once

#include "../chain.h"
#include "lerp.h"
#include "memory.h"
#include "piecewise.h"
#include "short_formulas.h"
#include "stridewise/detail/float_mode.h"
#include "tabled_sigmoid.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

using Action = Link::Action;

template <Action kAction, class V>
HWY_INLINE V combined(V x, V operand) {
  if constexpr (kAction == Action::Add) return x + operand;
  if constexpr (kAction == Action::Sub) return x - operand;
  if constexpr (kAction == Action::ReversedSub) return operand - x;
  if constexpr (kAction == Action::Mul) return x * operand;
  if constexpr (kAction == Action::Div) return x / operand;
  if constexpr (kAction == Action::ReversedDiv) return operand / x;
  if constexpr (kAction == Action::Maximum) return maximum(x, operand);
  if constexpr (kAction == Action::Minimum) return minimum(x, operand);
  if constexpr (kAction == Action::ScaleNegatives) return scale_negatives(x, operand);
  if constexpr (kAction == Action::Neg) return Neg(x);
  if constexpr (kAction == Action::Abs) return Abs(x);
  if constexpr (kAction == Action::Square) return x * x;
  if constexpr (kAction == Action::Sqrt) return Sqrt(x);
  if constexpr (kAction == Action::Reciprocal) return 1 / x;
  if constexpr (kAction == Action::Relu) return relu(x);
  if constexpr (kAction == Action::Relu6) return relu6(x);
  if constexpr (kAction == Action::Hardsigmoid) return hardsigmoid(x);
  if constexpr (kAction == Action::Hardswish) return hardswish(x);
  if constexpr (kAction == Action::Sign) return sign(x);
  if constexpr (kAction == Action::Round) return Round(x);
  if constexpr (kAction == Action::Floor) return Floor(x);
  if constexpr (kAction == Action::Ceil) return Ceil(x);
  if constexpr (kAction == Action::Trunc) return Trunc(x);
  if constexpr (kAction == Action::Cube && (HasTables<V> || HasShortFormulas<V>))
    return common_power<6>(x);
  if constexpr (kAction == Action::UnifyNans) return with_one_nan(x);
  if constexpr (HasTables<V>) {
    if constexpr (kAction == Action::Exp) return tabled_exp_of_any(x);
    if constexpr (kAction == Action::Log) return tabled_log<tables::Log<TFromV<V>>>(x);
    if constexpr (kAction == Action::Tanh) return piecewise_tanh(x);
    if constexpr (kAction == Action::Sigmoid) return TabledSigmoid<TFromV<V>>::sigmoid(x);
    if constexpr (kAction == Action::Silu) return TabledSigmoid<TFromV<V>>::silu(x);
  }
  if constexpr (HasShortFormulas<V> && kAction == Action::Tanh) return ShortTanh::of(x);
  if constexpr (kIsSingle<V>) {
    if constexpr (kAction == Action::RoundToFloat16) return rounded_to_float16(x);
    if constexpr (kAction == Action::RoundToBFloat16) return rounded_to_bfloat16<true>(x);
    if constexpr (kAction == Action::RoundResultToBFloat16) return rounded_to_bfloat16<false>(x);
  }
  return operand;
}

template <Action kAction, class V>
HWY_INLINE MaskOf<V> compared(V x, V operand) {
  if constexpr (kAction == Action::Less) return Lt(x, operand);
  if constexpr (kAction == Action::LessOrEqual) return Le(x, operand);
  if constexpr (kAction == Action::Greater) return Gt(x, operand);
  if constexpr (kAction == Action::GreaterOrEqual) return Ge(x, operand);
  // Highway's Ne is false for NaN on some targets.
  return kAction == Action::Equal ? Eq(x, operand) : Not(Eq(x, operand));
}

/// Takes the maximum or the minimum of all values with one number. Whether that is a NaN or a zero
/// is asked once, where `maximum` asks for each vector. Returns false for a number that it leaves
/// to `maximum` and `minimum`.
template <Action kAction, class V, int kVectors, class T>
HWY_INLINE bool clamp_by_number(V (&values)[kVectors], T bound) {
  constexpr bool kIsLower = kAction == Action::Maximum;
  // On a tie `at_least` and `at_most` keep the value, which is wrong if the bound is the zero that
  // should win.
  if (HWY_LIKELY(bound < 0 || bound > 0) || (bound == 0 && std::signbit(bound) == kIsLower)) {
#pragma GCC unroll 16
    for (V& x : values) x = computed_here(kIsLower ? at_least(x, bound) : at_most(x, bound));
    return true;
  }
  if (!kIsLower || bound != 0) return false;
#pragma GCC unroll 16
  for (V& x : values) x = computed_here(IfThenZeroElse(Le(x, as<V>(0)), x));
  return true;
}

template <class V, int kVectors>
HWY_INLINE bool has_infinite_distance(const V (&starts)[kVectors], const V (&ends)[kVectors]) {
  V longest = as<V>(0);
#pragma GCC unroll 4
  for (int i = 0; i < kVectors; ++i) longest = at_least(longest, Abs(ends[i] - starts[i]));
  return !all<V>(longest < HUGE_VAL);
}

template <class V>
HWY_NOINLINE void lerp_in_place_of_weights(const V* starts, const V* ends, V* weights, int count) {
  for (int i = 0; i < count; ++i) weights[i] = lerp_of_any(starts[i], ends[i], weights[i]);
}

/// Whether all values are 0 or far from the limits of their dtype.
template <class V, size_t kCount>
HWY_INLINE bool are_moderate(std::span<V, kCount> values) {
  // So they are if the top two bits of each exponent differ, which is quick to see.
  const RebindToUnsigned<DFromV<V>> du;
  auto differing = Not(Zero(du));
#pragma GCC unroll 16
  for (const V& value : values)
    differing =
        computed_here(And(differing, Xor(bits_of(value), Add(bits_of(value), bits_of(value)))));
  if (HWY_LIKELY(AllTrue(du, TestBit(differing, bits_of(as<V>(2)))))) return true;
  // Doubling drops the sign. Taking 1 off then makes a zero the largest, so that it passes.
  auto highest = Zero(du);
  auto lowest = Not(highest);
#pragma GCC unroll 16
  for (const V& value : values) {
    const auto size = ShiftLeft<1>(bits_of(value));
    highest = Max(highest, size);
    lowest = Min(lowest, Sub(size, Set(du, 1)));
  }
  const auto size_of = [](double x) HWY_ATTR { return ShiftLeft<1>(bits_of(as<V>(x))); };
  return AllTrue(du, And(Lt(highest, size_of(0x1p96)), Gt(lowest, size_of(0x1p-78))));
}

/// Division by an invariant (Brisebarre, Muller and Raina, 2004). The product with the rounded
/// reciprocal, corrected once by its remainder, is the correctly rounded quotient. That needs
/// rounding to nearest, and no overflow or underflow, so this returns false where it is unsure.
/// Each of the kCount divisors serves an equal share of the vectors. `rounds_to_nearest` is set
/// once that mode has been seen.
template <int kCount, class V, int kVectors, class T>
HWY_INLINE bool divide_by_products(V (&values)[kVectors], const T* divisors,
                                   bool& rounds_to_nearest) {
  // Of 8 vectors of floats, the divider takes half meanwhile.
  constexpr int kMultiplied = kIsSingle<V> && kVectors == 8 ? kVectors / 2 : kVectors;
  const CappedTag<T, kCount> few;
  T reciprocals[kCount];
#pragma GCC unroll 8
  for (int i = 0; i < kCount; i += HWY_LANES(T)) {
    const auto some = LoadU(few, divisors + i);
    if (!AllTrue(few, And(Gt(some, Set(few, 0x1p-30)), Lt(some, Set(few, 0x1p30))))) return false;
    StoreU(Div(Set(few, 1), some), few, reciprocals + i);
  }
  // Reading the mode takes as long as several links do on AMD's CPUs.
  if (!rounds_to_nearest) rounds_to_nearest = detail::FloatMode::is_usual();
  if (!rounds_to_nearest || !are_moderate(std::span(values).template first<kMultiplied>()))
    return false;
  keep_in_memory(reciprocals);
#pragma GCC unroll 16
  for (int i = kMultiplied; i < kVectors; ++i)
    values[i] = computed_here(values[i] / as<V>(divisors[i * kCount / kVectors]));
#pragma GCC unroll 16
  for (int i = 0; i < kMultiplied; ++i) {
    const V reciprocal = as<V>(reciprocals[i * kCount / kVectors]);
    const V quotient = values[i] * reciprocal;
    // In this form, -0 stays -0.
    const V remainder = MulSub(quotient, as<V>(divisors[i * kCount / kVectors]), values[i]);
    values[i] = computed_here(NegMulAdd(remainder, reciprocal, quotient));
  }
  return true;
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
