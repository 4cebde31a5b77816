// Reduces bags of a table's rows. The running values of a few vectors of columns stay in registers
// while a bag's rows go by.
#include "../target.h"
#include "memory.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {
namespace {

template <class T>
class Bag {
 public:
  using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;

  Bag(const Bags& bags, int64_t number, T* results, Cache cache)
      : bags_(bags),
        begin_(bags.offset(number)),
        end_(bags.offset(number + 1)),
        result_(results + number * bags.width),
        cache_(cache) {}

  void reduce() const {
    constexpr int64_t kLanes = HWY_LANES(Wide);
    if (bags_.column_stride != 1 || bags_.width < kLanes) {
      for (int64_t column = 0; column < bags_.width; column += kLanes)
        reduce_vectors<1, true>(column);
      return;
    }
    int64_t column = 0;
    for (; column + 4 * kLanes <= bags_.width; column += 4 * kLanes)
      reduce_vectors<4, false>(column);
    // The last vector may overlap the one before it.
    for (; column < bags_.width; column += kLanes)
      reduce_vectors<1, false>(std::min(column, bags_.width - kLanes));
  }

 private:
  static constexpr ScalableTag<Wide> kTag = {};
  using V = Vec<ScalableTag<Wide>>;

  /// With kIsRagged the columns have any stride, and may be fewer than a vector has.
  template <int64_t kVectors, bool kIsRagged>
  void reduce_vectors(int64_t column) const {
    constexpr int64_t kLanes = HWY_LANES(Wide);
    const int64_t lanes = std::min(kLanes, bags_.width - column);
    const T* table = static_cast<const T*>(bags_.table) + column * bags_.column_stride;
    const auto* factors = static_cast<const T*>(bags_.factors);
    const bool is_max = bags_.mode == Bags::Mode::Max;
    V running[kVectors];
#pragma GCC unroll 4
    for (V& each : running) each = Set(kTag, is_max ? -HUGE_VALF : 0);
    int64_t count = 0;
    for (int64_t i = begin_; i < end_; ++i) {
      prefetch(table, i, kVectors * kLanes);
      if (bags_.indices[i] == bags_.padding) continue;
      const T* row = table + bags_.indices[i] * bags_.row_stride;
      const V factor = Set(kTag, factors != nullptr ? convert<Wide>(factors[i]) : 1);
#pragma GCC unroll 4
      for (int64_t k = 0; k < kVectors; ++k) {
        const V v = kIsRagged ? load_ragged(row, lanes) : load(kTag, row + k * kLanes);
        running[k] = is_max ? larger(running[k], v) : Add(running[k], Mul(v, factor));
      }
      ++count;
    }
#pragma GCC unroll 4
    for (int64_t k = 0; k < kVectors; ++k) {
      V v = count != 0 ? running[k] : Zero(kTag);
      if (bags_.mode == Bags::Mode::Mean && count != 0)
        v = Div(v, Set(kTag, static_cast<Wide>(count)));
      kIsRagged&& lanes < kLanes ? store_first(kTag, v, result_ + column, lanes)
                                 : store(kTag, v, result_ + column + k * kLanes);
    }
  }

  /// As `maximum`: NaN wins, and +0 is above -0.
  static HWY_INLINE V larger(V a, V b) {
    return IfThenElse(Eq(a, b), And(a, b), IfThenElse(Or(Gt(a, b), IsNaN(a)), a, b));
  }

  HWY_INLINE V load_ragged(const T* row, int64_t lanes) const {
    if (bags_.column_stride == 1) return load_first(kTag, row, lanes);
    T own[HWY_LANES(Wide)] = {};
    for (int64_t lane = 0; lane < lanes; ++lane) own[lane] = row[lane * bags_.column_stride];
    return load(kTag, static_cast<const T*>(own));
  }

  /// Asks for the same columns of a later row, which may be in a later bag.
  HWY_INLINE void prefetch(const T* table, int64_t i, int64_t columns) const {
    constexpr int64_t kAhead = 16;
    const T* row =
        table + bags_.indices[std::min(i + kAhead, bags_.index_count - 1)] * bags_.row_stride;
    const int64_t bytes = columns * int64_t{sizeof(T)} + int64_t{kAlignment} / 2;
    cache_ == Cache::First ? prefetch_ahead<Cache::First>(row, bytes, 0)
                           : prefetch_ahead<Cache::Second>(row, bytes, 0);
  }

  const Bags bags_;
  const int64_t begin_;
  const int64_t end_;
  T* const result_;
  const Cache cache_;
};

void reduce_bags(const Bags& bags, int64_t begin, int64_t end, void* results, Cache cache) {
  visit_dtype(bags.dtype, [&]<class T>(T) {
    if constexpr (kFloats.contains(dtype_of<T>) && is_included(OpId::embedding_bag) &&
                  kIncludedDTypes.contains(dtype_of<T>)) {
      for (int64_t bag = begin; bag < end; ++bag)
        Bag<T>(bags, bag, static_cast<T*>(results), cache).reduce();
    }
  });
}

}  // namespace

extern constexpr BagKernel kBagKernel = reduce_bags;

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
