// The reductions of floats that have code of their own: a chain's action, or `logsumexp`'s kernels.
#pragma once

#include "../reducing_chain.h"
#include "highway.h"
#include "stridewise/ops/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class State>
inline constexpr Link::Action kAction = Link::Action::End;
template <>
inline constexpr auto kAction<ops::Total<float>> = Link::Action::AddToTotal;
template <>
inline constexpr auto kAction<ops::Squares<float>> = Link::Action::AddToSquares;
template <>
inline constexpr auto kAction<ops::Deviations<float>> = Link::Action::AddToDeviations;
template <>
inline constexpr auto kAction<ops::Extreme<float, true>> = Link::Action::KeepLargest;
template <>
inline constexpr auto kAction<ops::Extreme<float, false>> = Link::Action::KeepSmallest;

extern const ChainTable kChains;

void add_rows_to_exponentials(LaneSpan lanes, const Tile& tile, int64_t position, Traffic* traffic);
void add_double_rows_to_exponentials(LaneSpan lanes, const Tile& tile, int64_t position,
                                     Traffic* traffic);
void add_columns_to_exponentials(LaneSpan lanes, const Tile& tile, int64_t position, int64_t step);

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
