#include "rows.h"

#include "row_loops.h"
#include "tabled.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

namespace {

using Floats = Vec<ScalableTag<float>>;

constexpr int64_t kFloatLanes = HWY_LANES(float);

/// The fields of an `ops::ShiftedExponentials`, for floats. Their sum needs no error.
struct ExponentialFields {
  explicit ExponentialFields(States<ops::ShiftedExponentials<float>> states)
      : largest(states.field<double>(0)),
        ties(states.field<double>(1)),
        sums(states.field<double>(2)) {}

  const double* largest;
  double* ties;
  double* sums;
};

/// The terms are 2^kDoublings times too large, so that none that matters is subnormal.
constexpr int kDoublings = 80;
constexpr double kScale = 0x1p80;

/// e^(x - y) * kScale, without the error that rounding the difference would bring.
template <class V>
HWY_INLINE V exp_of_difference(V x, V y) {
  const V rounded = x - y;
  const V taken = rounded - x;
  // A tiny difference of doubles is made just large enough for its square not to be subnormal,
  // which would be slow.
  const DoubleDouble<V> difference = {kIsSingle<V> ? rounded : rounded - 0x1p-200,
                                      (x - (rounded - taken)) - (y + taken)};
  const MaskOf<V> vanishes = rounded < kExpUnderflow<V> - 20;
  if constexpr (HasTables<V>) {
    return IfThenZeroElse(vanishes, tabled_exp<kDoublings>(bounded_for_exp(difference)));
  } else {
    // A term that vanishes would be subnormal on the way, which is slow.
    const auto [n, r, lacking] = reduce_by_ln2(IfThenZeroElse(vanishes, difference.hi));
    return IfThenZeroElse(vanishes, exponential<V>({n + kDoublings, r, lacking + difference.lo}));
  }
}

}  // namespace

template <>
struct RowAccumulator<ops::ShiftedExponentials<double>> : OfLanes<double> {
  static constexpr int kSideBySide = 2;

  HWY_INLINE explicit RowAccumulator(const ops::ShiftedExponentials<double>& state)
      : largest(as<V>(state.largest)), ties(Zero(D())), others(no_terms()) {}
  HWY_INLINE V neutral() const { return as<V>(-HUGE_VAL); }
  HWY_INLINE void add(V x) {
    const MaskOf<V> is_tie = Eq(x, largest);
    ties = plus_where(is_tie, ties, as<V>(1));
    others.add(IfThenZeroElse(is_tie, exp_of_difference(x, largest)));
  }
  HWY_INLINE void merge(const RowAccumulator& other) {
    ties += other.ties;
    others.merge(other.others);
  }
  HWY_INLINE bool finish(ops::ShiftedExponentials<double>& state) const {
    const ops::Compensated total = others.total();
    state.merge({.ties = sum_of_lanes(ties), .others = {total.sum / kScale, total.error / kScale}});
    return true;
  }

  V largest;
  V ties;
  CompensatedLanes others;
};

void add_double_rows_to_exponentials(LaneSpan lanes, const Tile& tile, int64_t position,
                                     Traffic* traffic) {
  add_along<ops::ShiftedExponentials<double>, double>(lanes, tile, position, traffic);
}

/// The exponentials are floats, each within an ULP, and their sum is a double.
void add_rows_to_exponentials(LaneSpan lanes, const Tile& tile, int64_t /*position*/,
                              Traffic* traffic) {
  constexpr int64_t kPiece = 2048;
  const ScalableTag<float> d;
  const ExponentialFields fields({lanes});
  HWY_ALIGN_MAX float powers[kPiece + kFloatLanes];
  const int64_t columns = std::min(tile.columns, kPiece);
  double* const sums = fields.sums;
  for (int64_t row = 0; row < tile.rows; ++row) sums[row] *= kScale;
  for (int64_t column = 0; column < tile.columns; column += columns) {
    const int64_t length = std::min(columns, tile.columns - column);
    for (int64_t first = 0, rows = kPiece / length; first < tile.rows; first += rows) {
      rows = std::min(rows, tile.rows - first);
      for (int64_t row = first; row < first + rows; ++row) {
        const float* from =
            reinterpret_cast<const float*>(tile.data + row * tile.row_stride) + column;
        const auto largest = as<Floats>(fields.largest[row]);
        size_t ties = 0;
#pragma GCC unroll 2
        for (int64_t i = 0; i < length; i += kFloatLanes) {
          if (traffic != nullptr && i % 128 == 0) traffic->tick();
          if (traffic != nullptr) traffic->kernel_prefetcher.step(kFloatLanes, from + i);
          const bool is_whole = i + kFloatLanes <= length;
          const Floats x = is_whole ? LoadU(d, from + i) : load_first(d, from + i, length - i);
          const auto is_tie =
              is_whole ? Eq(x, largest) : And(Eq(x, largest), FirstN(d, length - i));
          ties += CountTrue(d, is_tie);
          StoreU(IfThenZeroElse(is_tie, exp_of_difference(x, largest)), d,
                 powers + (row - first) * length + i);
        }
        fields.ties[row] += static_cast<double>(ties);
      }
      reduce_in_chain(
          kChains, Link::Action::AddToTotal, {reinterpret_cast<std::byte*>(sums), first},
          {reinterpret_cast<std::byte*>(powers), length * int64_t{sizeof(float)}, length, rows},
          DType::Float32, nullptr);
    }
  }
  for (int64_t row = 0; row < tile.rows; ++row) sums[row] /= kScale;
}

/// The same terms. Each column's are added in order, so that the bits do not depend on the tiles.
void add_columns_to_exponentials(LaneSpan lanes, const Tile& tile, int64_t /*position*/,
                                 int64_t /*step*/) {
  // So many rows stay in the cache until their last columns are done.
  constexpr int64_t kBand = 16;
  constexpr int64_t kHalf = kFloatLanes / 2;
  const ScalableTag<float> d;
  const ScalableTag<double> wide;
  const Rebind<float, decltype(wide)> half;
  const ExponentialFields fields({lanes});
  for (int64_t first = 0; first < tile.rows; first += kBand) {
    const int64_t end = std::min(first + kBand, tile.rows);
    for (int64_t column = 0; column < tile.columns; column += kFloatLanes) {
      const int64_t count = std::min(kFloatLanes, tile.columns - column);
      HWY_ALIGN_MAX float floats[kFloatLanes] = {};
      HWY_ALIGN_MAX double sums[kFloatLanes] = {};
      for (int64_t i = 0; i < count; ++i) {
        floats[i] = static_cast<float>(fields.largest[column + i]);
        sums[i] = fields.sums[column + i] * kScale;
      }
      const Floats largest = Load(d, floats);
      Floats ties = Zero(d);
      auto low = Load(wide, sums);
      auto high = Load(wide, sums + kHalf);
      for (int64_t row = first; row < end; ++row) {
        const float* from =
            reinterpret_cast<const float*>(tile.data + row * tile.row_stride) + column;
        prefetch<Cache::First>(from, kBand * tile.row_stride);
        const Floats x = count == kFloatLanes ? LoadU(d, from) : load_first(d, from, count);
        const auto is_tie = Eq(x, largest);
        const Floats terms = IfThenZeroElse(is_tie, exp_of_difference(x, largest));
        ties += IfThenElseZero(is_tie, Set(d, 1));
        low += PromoteTo(wide, LowerHalf(half, terms));
        high += PromoteTo(wide, UpperHalf(half, terms));
      }
      Store(ties, d, floats);
      Store(low, wide, sums);
      Store(high, wide, sums + kHalf);
      for (int64_t i = 0; i < count; ++i) {
        fields.ties[column + i] += floats[i];
        fields.sums[column + i] = sums[i] / kScale;
      }
    }
  }
}

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
