// Functions of floats as 32 short polynomials, on the targets that hold a table in registers.
#pragma once

#include "pair.h"
#include "pieces.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class V>
concept HasPieces = kIsSingle<V> && requires(V x) {
  look_up(pieces::kTanh[0], bits_of(x));
};

/// The function is value + r slope.
template <class V>
struct Piece {
  V value;
  V r;
  V slope;
};

template <class V, size_t kRows>
HWY_INLINE Piece<V> piece_at(V x, auto index,
                             const std::array<std::array<float, 32>, kRows>& table) {
  const V r = x - look_up(table[0], index);
  V slope = look_up(table.back(), index);
#pragma GCC unroll 8
  for (size_t row = kRows - 2; row >= 2; --row)
    slope = MulAdd(slope, r, look_up(table[row], index));
  return {look_up(table[1], index), r, slope};
}

/// An odd function that is 1 from 16 on.
template <class V>
HWY_INLINE V saturating(V x, const auto& table) {
  const V a = at_most(Abs(x), 15);
  const auto [value, r, slope] = piece_at(a, ShiftRight<21>(bits_of(at_least(a, 0x1p-4))), table);
  return flip_sign(MulAdd(r, slope, IfThenElse(equals(value, 0), r, value)), x);
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
