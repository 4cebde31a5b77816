#include "stridewise/ops/division.h"

#include "complex_product.h"
#include "invariant_divisor.h"
#include "kernels.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <std::unsigned_integral T>
struct KernelOwner<ops::FloorDivide, T> : std::type_identity<ops::TruncDivide> {};
template <std::unsigned_integral T>
struct KernelOwner<ops::Remainder, T> : std::type_identity<ops::Fmod> {};

template <class V>
HWY_INLINE V apply(Exact<ops::Div>, V a, V b) {
  return a / b;
}

template <class V>
HWY_INLINE V apply(Exact<ops::Reciprocal>, V x) {
  return 1 / x;
}

/// The textbook quotient of interleaved floats, in doubles, as `ops::complex::divide` has it.
struct WidenedQuotient {
  template <class V>
  static HWY_INLINE V of(V a, V b) {
    const DFromV<V> d;
    const V crossed = Reverse2(d, a) * DupOdd(b);
    return (a * DupEven(b) + OddEven(Neg(crossed), crossed)) / (b * b + Reverse2(d, b * b));
  }
};

template <Vector V>
requires kIsSingle<V> HWY_INLINE V apply(Interleaved<ops::Div> op, V a, V b) {
  const V quotient = in_doubles<WidenedQuotient>(a, b);
  return where_usual(op, Abs(quotient) < HUGE_VAL, quotient, a, b);
}

/// As `ops::complex::sum_of_products`.
template <class V>
HWY_INLINE V sum_of_products(V a, V b, V c, V d) {
  const V product = c * d;
  const V error = MulSub(c, d, product);
  const V sum = MulAdd(a, b, product);
  return IfThenElse(equals(error, 0), sum, sum + error);
}

/// As `ops::complex::is_moderate`.
template <class V>
HWY_INLINE MaskOf<V> is_moderate_part(V x) {
  return Or(equals(x, 0), And(Abs(x) > 0x1p-400, Abs(x) < 0x1p400));
}

template <Vector V>
requires(!kIsSingle<V> && kHasFma) HWY_INLINE V apply(Interleaved<ops::Div> op, V a, V b) {
  const V re = DupEven(b);
  const V im = DupOdd(b);
  const V swapped = Reverse2(DFromV<V>(), a);
  const MaskOf<V> is_real = equals(im, 0);
  const V quotient =
      IfThenElse(is_real, a, sum_of_products(a, re, OddEven(Neg(swapped), swapped), im)) /
      IfThenElse(is_real, re, sum_of_products(re, re, im, im));
  const MaskOf<V> are_moderate = And(is_moderate_part(a), is_moderate_part(b));
  return where_usual(op, And(are_moderate, Abs(quotient) < HUGE_VAL), quotient, a, b);
}

template <class V>
concept DividesComplex = Vector<V> &&(kIsSingle<V> || kHasFma);

template <DividesComplex V>
HWY_INLINE V apply(Interleaved<ops::Reciprocal>, V z) {
  return apply(Interleaved<ops::Div>(), OddEven(as<V>(0), as<V>(1)), z);
}

template <DividesComplex V>
HWY_INLINE V apply(Interleaved<ops::Addcdiv>, V x, V a, V b, V value) {
  return with_one_nan(x + apply(Interleaved<ops::Div>(), scaled(a, value), b));
}

template <class V>
HWY_INLINE V apply(Exact<ops::Addcdiv>, V x, V a, V b, V value) {
  return with_one_nan(x + a * value / b);
}

template <class V>
HWY_INLINE V apply(Exact<ops::TruncDivide>, V a, V b) {
  return Trunc(a / b);
}

template <class V>
HWY_INLINE V apply(Exact<ops::FloorDivide> op, V a, V b) {
  const V ratio = a / b;
  const V whole = Floor(ratio);
  const MaskOf<V> usual = And(Abs(whole) < 2 / Limits<V>::epsilon(), IsFinite(b));
  // The remainder is not exact without FMA. It matters only when the rounded quotient is an
  // integer, so those lanes fall back to scalar code.
  if constexpr (!kHasFma) return where_usual(op, AndNot(Eq(ratio, whole), usual), whole, a, b);
  const V rest = NegMulAdd(whole, b, a);
  if (HWY_LIKELY(all<V>(usual))) return IfThenElse(flip_sign(rest, b) < 0, whole - 1, whole);
  const MaskOf<V> carried = And(flip_sign(IfThenElse(IsInf(b), a, rest), b) < 0,
                                Abs(whole) <= as<V>(2 / Limits<V>::epsilon()));
  return IfThenElse(AndNot(equals(b, 0), IsInf(a)), as<V>(ops::kNaN),
                    IfThenElse(carried, whole - 1, whole));
}

/// The truncated quotient can be one too large after rounding. The exact remainder is then
/// negative, and adding |b| corrects it.
template <class V>
HWY_INLINE V apply(Compensated<ops::Fmod>, V a, V b) {
  const V whole = Trunc(Abs(a / b));
  const V rest = residual(Abs(a), whole, Abs(b));
  const MaskOf<V> usual =
      And(whole < (kHasFma ? 2 / Limits<V>::epsilon() : 0x1p26), IsFinite(rest));
  const V result = CopySign(IfThenElse(rest < 0, rest + Abs(b), rest), a);
  if (HWY_LIKELY(all<V>(usual))) return result;
  // Only huge quotients need scalar code. For the other rare values, `rest` is NaN.
  const MaskOf<V> is_defined = And(IsFinite(a), Abs(b) > 0);
  return where_usual(Compensated<ops::Fmod>(), Or(Or(usual, IsInf(b)), Not(is_defined)),
                     IfThenElse(And(is_defined, IsInf(b)), a, result), a, b);
}

template <class V>
HWY_INLINE V apply(Compensated<ops::Remainder>, V a, V b) {
  const V rest = apply(Compensated<ops::Fmod>(), a, b);
  return CopySign(IfThenElse(flip_sign(rest, b) < 0, rest + b, rest), b);
}

/// Divides integers by a divisor of at least 2, and gives the quotients, or with kGivesRest what
/// they leave. Bytes are widened, since no target multiplies them.
template <class T, bool kFloors, bool kGivesRest>
HWY_NOINLINE bool divide_by_invariant(const T* dividends, T divisor, T* results, int64_t count) {
  if (divisor < 2) return false;
  using Lane = std::conditional_t<sizeof(T) == 1, int16_t, T>;
  const ScalableTag<Lane> d;
  const Rebind<T, decltype(d)> elements;
  const RebindToUnsigned<decltype(d)> du;
  const InvariantDivisor<std::make_unsigned_t<Lane>> invariant(divisor);
  const auto results_at = [=](int64_t i) HWY_ATTR {
    const auto dividend = BitCast(du, load_widened(d, dividends + i));
    auto sign = Zero(du);
    if constexpr (std::is_signed_v<T>) sign = BitCast(du, BroadcastSignBit(BitCast(d, dividend)));
    // For a negative dividend, ~(~dividend / divisor) is the floor of the quotient. To truncate,
    // both complements become negations: `carry` is then -1, and subtracting it adds the missing 1.
    const auto carry = kFloors ? Zero(du) : sign;
    auto result = Xor(invariant.divide(Xor(dividend, sign) - carry), sign) - carry;
    if constexpr (kGivesRest) result = dividend - result * Set(du, divisor);
    if constexpr (sizeof(T) == 1) {
      return DemoteTo(elements, BitCast(d, result));
    } else {
      return BitCast(d, result);
    }
  };
  // The last vector overlaps the one before it. The call may be in place, so it is computed first.
  constexpr int64_t kLanes = HWY_LANES(Lane);
  static_assert(kLanes <= kLeastInvariantCount);
  const auto last = results_at(count - kLanes);
  for (int64_t i = 0; i < count - kLanes; i += kLanes) StoreU(results_at(i), elements, results + i);
  StoreU(last, elements, results + count - kLanes);
  return true;
}

template <class Definition, IntegerElement T>
requires(Definition::kRule.roles[1] ==
         Role::Divisor) bool run_with_invariant(ScalarCode<Definition>, const T* dividends,
                                                T divisor, T* results, int64_t count,
                                                const void* /*state*/) {
  constexpr bool kFloors = std::is_unsigned_v<T> || std::is_same_v<Definition, ops::FloorDivide> ||
                           std::is_same_v<Definition, ops::Remainder>;
  return divide_by_invariant<T, kFloors, std::derived_from<Definition, ops::Fmod>>(
      dividends, divisor, results, count);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();

namespace stridewise::ops {
STRIDEWISE_DIVISION_OPS(STRIDEWISE_DEFINE_KERNELS)
}
