// A vector of one lane, with those of Highway's operations that the formulas use. Its mask is a
// bool.
#pragma once

#include <cmath>
#include <utility>

#include "stridewise/element.h"

#define STRIDEWISE_INLINE STRIDEWISE_HOST_DEVICE inline
/// For a long formula that others share, so that there is just one copy of its code.
#define STRIDEWISE_NOINLINE STRIDEWISE_HOST_DEVICE __attribute__((noinline))

namespace stridewise::math {

inline constexpr bool kHasFma = true;
inline constexpr bool kMinTakesSecond = false;
template <class V>
concept HasTables = false;

template <class T>
struct Lane {
  friend STRIDEWISE_INLINE Lane operator+(Lane a, Lane b) { return {a.raw + b.raw}; }
  friend STRIDEWISE_INLINE Lane operator-(Lane a, Lane b) { return {a.raw - b.raw}; }
  friend STRIDEWISE_INLINE Lane operator*(Lane a, Lane b) { return {a.raw * b.raw}; }
  friend STRIDEWISE_INLINE Lane operator/(Lane a, Lane b) { return {a.raw / b.raw}; }
  friend STRIDEWISE_INLINE bool operator<(Lane a, Lane b) { return a.raw < b.raw; }
  friend STRIDEWISE_INLINE bool operator>(Lane a, Lane b) { return a.raw > b.raw; }
  friend STRIDEWISE_INLINE bool operator<=(Lane a, Lane b) { return a.raw <= b.raw; }
  friend STRIDEWISE_INLINE bool operator>=(Lane a, Lane b) { return a.raw >= b.raw; }
  friend STRIDEWISE_INLINE bool operator==(Lane a, Lane b) { return a.raw == b.raw; }

  T raw;
};

/// Names a type of lane, as Highway's tags do.
template <class T>
struct Tag {
  using Unsigned = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
};

template <class V>
using TFromV = decltype(V::raw);
template <class V>
using DFromV = Tag<TFromV<V>>;
template <class D>
using Mask = bool;
template <class D>
using RebindToUnsigned = Tag<typename D::Unsigned>;
template <class D>
using RebindToSigned = Tag<std::make_signed_t<typename D::Unsigned>>;

template <class T>
STRIDEWISE_INLINE auto raw_bits(Lane<T> x) {
  return detail::bit_cast<typename Tag<T>::Unsigned>(x.raw);
}

// clang-format off
template <class T> STRIDEWISE_INLINE Lane<T> Set(Tag<T>, std::type_identity_t<T> x) { return {x}; }
template <class T> STRIDEWISE_INLINE Lane<T> Zero(Tag<T>) { return {0}; }
template <class T> STRIDEWISE_INLINE Lane<T> Inf(Tag<T>) { return {static_cast<T>(HUGE_VAL)}; }
template <class T> STRIDEWISE_INLINE Lane<T> NaN(Tag<T>) { return {static_cast<T>(NAN)}; }
template <class T, class From> STRIDEWISE_INLINE Lane<T> BitCast(Tag<T>, Lane<From> x) { return {detail::bit_cast<T>(x.raw)}; }

template <class T> STRIDEWISE_INLINE Lane<T> And(Lane<T> a, Lane<T> b) { return {detail::bit_cast<T>(raw_bits(a) & raw_bits(b))}; }
template <class T> STRIDEWISE_INLINE Lane<T> Or(Lane<T> a, Lane<T> b) { return {detail::bit_cast<T>(raw_bits(a) | raw_bits(b))}; }
template <class T> STRIDEWISE_INLINE Lane<T> Xor(Lane<T> a, Lane<T> b) { return {detail::bit_cast<T>(raw_bits(a) ^ raw_bits(b))}; }
template <class T> STRIDEWISE_INLINE Lane<T> Not(Lane<T> x) { return {detail::bit_cast<T>(~raw_bits(x))}; }
template <int kBits, class T> STRIDEWISE_INLINE Lane<T> ShiftLeft(Lane<T> x) { return {x.raw << kBits}; }
template <int kBits, class T> STRIDEWISE_INLINE Lane<T> ShiftRight(Lane<T> x) { return {x.raw >> kBits}; }

template <class T> STRIDEWISE_INLINE Lane<T> Neg(Lane<T> x) { return {-x.raw}; }
template <class T> STRIDEWISE_INLINE Lane<T> Abs(Lane<T> x) { return {std::fabs(x.raw)}; }
template <class T> STRIDEWISE_INLINE Lane<T> Sqrt(Lane<T> x) { return {std::sqrt(x.raw)}; }
template <class T> STRIDEWISE_INLINE Lane<T> Round(Lane<T> x) { return {std::rint(x.raw)}; }
template <class T> STRIDEWISE_INLINE Lane<T> Floor(Lane<T> x) { return {std::floor(x.raw)}; }
template <class T> STRIDEWISE_INLINE Lane<T> Ceil(Lane<T> x) { return {std::ceil(x.raw)}; }
template <class T> STRIDEWISE_INLINE Lane<T> Trunc(Lane<T> x) { return {std::trunc(x.raw)}; }
template <class T> STRIDEWISE_INLINE Lane<T> Min(Lane<T> a, Lane<T> b) { return a < b ? a : b; }
template <class T> STRIDEWISE_INLINE Lane<T> Max(Lane<T> a, Lane<T> b) { return a > b ? a : b; }
template <class T> STRIDEWISE_INLINE Lane<T> CopySign(Lane<T> x, Lane<T> sign) { return {std::copysign(x.raw, sign.raw)}; }
template <class T> STRIDEWISE_INLINE Lane<T> GatherIndex(Tag<T>, const T* table, Lane<int64_t> index) { return {table[index.raw]}; }
template <class T> STRIDEWISE_INLINE Lane<T> MulAdd(Lane<T> a, Lane<T> b, Lane<T> c) { return {std::fma(a.raw, b.raw, c.raw)}; }
template <class T> STRIDEWISE_INLINE Lane<T> MulSub(Lane<T> a, Lane<T> b, Lane<T> c) { return MulAdd(a, b, Neg(c)); }
template <class T> STRIDEWISE_INLINE Lane<T> NegMulAdd(Lane<T> a, Lane<T> b, Lane<T> c) { return MulAdd(Neg(a), b, c); }

template <class T> STRIDEWISE_INLINE bool Eq(Lane<T> a, Lane<T> b) { return a.raw == b.raw; }
template <class T> STRIDEWISE_INLINE bool IsNaN(Lane<T> x) { return std::isnan(x.raw); }
template <class T> STRIDEWISE_INLINE bool IsFinite(Lane<T> x) { return std::isfinite(x.raw); }
template <class T> STRIDEWISE_INLINE bool IsInf(Lane<T> x) { return std::isinf(x.raw); }
template <class T> STRIDEWISE_INLINE bool AllTrue(Tag<T>, bool mask) { return mask; }
template <class T> STRIDEWISE_INLINE bool AllFalse(Tag<T>, bool mask) { return !mask; }
template <class T> STRIDEWISE_INLINE bool RebindMask(Tag<T>, bool mask) { return mask; }
STRIDEWISE_INLINE bool Not(bool mask) { return !mask; }
STRIDEWISE_INLINE bool Xor(bool a, bool b) { return a != b; }
STRIDEWISE_INLINE bool And(bool a, bool b) { return a && b; }
STRIDEWISE_INLINE bool Or(bool a, bool b) { return a || b; }
STRIDEWISE_INLINE bool AndNot(bool a, bool b) { return !a && b; }
template <class T> STRIDEWISE_INLINE Lane<T> IfThenElse(bool mask, Lane<T> a, Lane<T> b) { return {mask ? a.raw : b.raw}; }
template <class T> STRIDEWISE_INLINE Lane<T> IfThenElseZero(bool mask, Lane<T> a) { return {mask ? a.raw : 0}; }
template <class T> STRIDEWISE_INLINE Lane<T> IfThenZeroElse(bool mask, Lane<T> b) { return {mask ? 0 : b.raw}; }
template <class T> STRIDEWISE_INLINE Lane<T> IfNegativeThenElse(Lane<T> sign, Lane<T> a, Lane<T> b) { return std::signbit(sign.raw) ? a : b; }
// clang-format on

/// `Formula::of` on doubles, rounded to the inputs' type.
template <class Formula, class T, class... Others>
STRIDEWISE_INLINE Lane<T> in_doubles(Lane<T> x, Others... others) {
  return {static_cast<T>(Formula::of(Lane<double>{x.raw}, Lane<double>{others.raw}...).raw)};
}

// These turn elements into what the formulas take, and their results back. Complex formulas compute
// in double.

template <FloatElement T>
STRIDEWISE_INLINE Lane<T> to_lane(T x) {
  return {x};
}

template <class T>
STRIDEWISE_INLINE Complex<Lane<double>> to_lane(Complex<T> z) {
  return {{z.re}, {z.im}};
}

template <class T>
STRIDEWISE_INLINE T from_lane(Lane<T> x) {
  return x.raw;
}

STRIDEWISE_INLINE Complex<double> from_lane(Complex<Lane<double>> z) {
  return {z.re.raw, z.im.raw};
}

}  // namespace stridewise::math
