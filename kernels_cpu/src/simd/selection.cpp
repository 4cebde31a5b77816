#include "stridewise/ops/selection.h"

#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <std::integral T>
struct KernelOwner<ops::NanToNum, T> : std::type_identity<ops::Identity> {};
template <std::unsigned_integral T>
struct KernelOwner<ops::Relu, T> : std::type_identity<ops::Identity> {};
template <class T>
struct KernelOwner<ops::ClampMin, T> : std::type_identity<ops::Maximum> {};
template <class T>
struct KernelOwner<ops::ClampMax, T> : std::type_identity<ops::Minimum> {};
template <std::integral T>
struct KernelOwner<ops::Fmax, T> : std::type_identity<ops::Maximum> {};
template <std::integral T>
struct KernelOwner<ops::Fmin, T> : std::type_identity<ops::Minimum> {};

template <class V>
HWY_INLINE V apply(Exact<ops::Maximum>, V a, V b) {
  return maximum(a, b);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Minimum>, V a, V b) {
  return minimum(a, b);
}

/// AVX2 has to compare and select for these. GCC would load each operand twice for that, unless
/// `computed_here` keeps it in a register.
template <class V>
concept LacksExtremes = HWY_TARGET == HWY_AVX2&& std::same_as<TFromV<V>, int64_t>;

template <LacksExtremes V>
HWY_INLINE V apply(Integral<ops::Maximum>, V a, V b) {
  return Max(computed_here(a), computed_here(b));
}

template <LacksExtremes V>
HWY_INLINE V apply(Integral<ops::Minimum>, V a, V b) {
  return Min(computed_here(a), computed_here(b));
}

template <LacksExtremes V>
HWY_INLINE V apply(Integral<ops::Clamp>, V x, V min, V max) {
  return Min(Max(computed_here(x), computed_here(min)), computed_here(max));
}

// As `maximum` and `minimum`, but a NaN gives way to the other operand.

template <class V>
HWY_INLINE V apply(Exact<ops::Fmax>, V a, V b) {
  return IfThenElse(IsNaN(a), b, IfThenElse(Eq(a, b), And(a, b), at_least(a, b)));
}

template <class V>
HWY_INLINE V apply(Exact<ops::Fmin>, V a, V b) {
  return IfThenElse(IsNaN(a), b, IfThenElse(Eq(a, b), Or(a, b), at_most(a, b)));
}

template <class V>
HWY_INLINE V apply(Exact<ops::Relu>, V x) {
  return relu(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Clamp>, V x, V min, V max) {
  return apply(Exact<ops::Minimum>(), apply(Exact<ops::Maximum>(), x, min), max);
}

template <class V>
HWY_INLINE V apply(Exact<ops::LeakyRelu> op, V x) {
  return scale_negatives(x, as<V>(op.settings[0]));
}

template <class V>
HWY_INLINE V apply(Exact<ops::ParametricRelu>, V x, V slope) {
  return scale_negatives(x, slope);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Hardtanh> op, V x) {
  return at_most(at_least(x, op.settings[0]), op.settings[1]);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Relu6>, V x) {
  return relu6(x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Threshold> op, V x) {
  return IfThenElse(Le(x, as<V>(op.settings[0])), as<V>(op.settings[1]), x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Hardshrink> op, V x) {
  return IfThenZeroElse(Le(Abs(x), as<V>(op.settings[0])), x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Softshrink> op, V x) {
  const V lambd = as<V>(op.settings[0]);
  return flip_sign(IfThenZeroElse(Le(Abs(x), lambd), Abs(x) - lambd), x);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Heaviside>, V x, V at_zero) {
  return IfThenElse(equals(x, 0), at_zero, IfThenElse(x > 0, as<V>(1), IfThenZeroElse(x < 0, x)));
}

template <class V>
HWY_INLINE V apply(Exact<ops::NanToNum> op, V x) {
  const V for_infinity = IfThenElse(x > 0, as<V>(op.settings[1]), as<V>(op.settings[2]));
  return IfThenElse(IsFinite(x), x, IfThenElse(IsNaN(x), as<V>(op.settings[0]), for_infinity));
}

template <class V>
HWY_INLINE V apply(Interleaved<ops::NanToNum> op, V z) {
  return apply(Exact<ops::NanToNum>{{op.settings}}, z);
}

template <class V>
HWY_INLINE V apply(Exact<ops::Where>, MaskOf<V> condition, V a, V b) {
  return IfThenElse(condition, a, b);
}

template <class V>
HWY_INLINE V apply(Exact<ops::MaskedFill>, V x, MaskOf<V> mask, V value) {
  return IfThenElse(mask, value, x);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_SELECTION_OPS(STRIDEWISE_DEFINE_KERNELS)
}
