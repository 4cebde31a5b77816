// Reduces bags of a table's rows. The running values of a few vectors of columns stay in registers
// while a bag's rows go by.
#include "../target.h"
#include "../tuning.h"
#include "memory.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {
namespace {

template <class T>
using BagLane = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// Takes kVectors vectors of columns at a time. A vector that would pass the end of the row moves
/// back, and overlaps the one before it. If kVectors is 1, the columns may instead have any stride,
/// and be fewer than the lanes.
template <class T, int64_t kVectors>
class BagReducer {
 public:
  [[gnu::flatten]] static HWY_NOINLINE void run(const Bags& bags, int64_t begin, int64_t end,
                                                T* results, Cache cache) {
    const BagReducer reducer(bags, cache);
    int64_t first = bags.offset(begin);
    for (int64_t bag = begin; bag < end; ++bag) {
      const int64_t next = reducer.bags_.offset(bag + 1);
      for (int64_t column = 0; column < reducer.bags_.width; column += kVectors * kLanes)
        reducer.reduce(first, next, column, results + bag * reducer.bags_.width + column);
      first = next;
    }
  }

 private:
  using Wide = BagLane<T>;
  using V = Vec<ScalableTag<Wide>>;
  static constexpr ScalableTag<Wide> kTag = {};
  static constexpr int64_t kLanes = HWY_LANES(Wide);
  static constexpr bool kIsRagged = kVectors == 1;

  HWY_INLINE BagReducer(const Bags& bags, Cache cache) : bags_(bags), cache_(cache) {
    const int64_t row_bytes = std::max<int64_t>(bags.width * int64_t{sizeof(T)}, 1);
    // About so many bytes should be on their way. A small table is soon in the cache anyway.
    constexpr int64_t kBytesAhead = 8192;
    constexpr int64_t kFewestRows = 16;
    constexpr int64_t kMostRows = 64;
    if (bags.rows > tuning().second_cache / row_bytes)
      rows_ahead_ = std::clamp(kBytesAhead / row_bytes, kFewestRows, kMostRows);
  }

  /// Reduces the columns from `column` on, of the rows that indices `begin` to `end` name.
  HWY_INLINE void reduce(int64_t begin, int64_t end, int64_t column, T* result) const {
    const int64_t columns = std::min(kVectors * kLanes, bags_.width - column);
    const auto place_of = [=](int64_t k) { return std::min(k * kLanes, columns - kLanes); };
    const T* table = static_cast<const T*>(bags_.table) + column * bags_.column_stride;
    const auto* factors = static_cast<const T*>(bags_.factors);
    const bool is_max = bags_.mode == Bags::Mode::Max;
    V running[kVectors];
#pragma GCC unroll 4
    for (V& each : running) each = Set(kTag, is_max ? -HUGE_VALF : 0);
    int64_t count = 0;
    const auto take_rows = [&](auto combine) HWY_ATTR {
      for (int64_t i = begin; i < end; ++i) {
        if (rows_ahead_ != 0) prefetch_later_row(table, i, columns);
        if (bags_.indices[i] == bags_.padding) continue;
        const T* row = table + bags_.indices[i] * bags_.row_stride;
#pragma GCC unroll 4
        for (int64_t k = 0; k < kVectors; ++k) {
          const V x = kIsRagged ? load_ragged(row, columns) : load(kTag, row + place_of(k));
          running[k] = combine(running[k], x, i);
        }
        ++count;
      }
    };
    if (is_max) {
      take_rows([](V best, V x, int64_t) HWY_ATTR { return maximum(best, x); });
    } else if (factors != nullptr) {
      take_rows([=](V sum, V x, int64_t i)
                    HWY_ATTR { return sum + x * Set(kTag, convert<Wide>(factors[i])); });
    } else {
      take_rows([](V sum, V x, int64_t) HWY_ATTR { return sum + x; });
    }
#pragma GCC unroll 4
    for (int64_t k = 0; k < kVectors; ++k) {
      V v = count != 0 ? running[k] : Zero(kTag);
      if (bags_.mode == Bags::Mode::Mean && count != 0)
        v = Div(v, Set(kTag, static_cast<Wide>(count)));
      if (kIsRagged && columns < kLanes) return store_first(kTag, v, result, columns);
      store(kTag, v, result + place_of(k));
    }
  }

  HWY_INLINE V load_ragged(const T* row, int64_t lanes) const {
    if (bags_.column_stride == 1) return load_first(kTag, row, lanes);
    T own[HWY_LANES(Wide)] = {};
    for (int64_t lane = 0; lane < lanes; ++lane) own[lane] = row[lane * bags_.column_stride];
    return load(kTag, static_cast<const T*>(own));
  }

  /// Asks for just the cache lines of the same columns in a later row, which may be in a later bag.
  HWY_INLINE void prefetch_later_row(const T* table, int64_t i, int64_t columns) const {
    const T* row =
        table + bags_.indices[std::min(i + rows_ahead_, bags_.index_count - 1)] * bags_.row_stride;
    const auto skipped = static_cast<intptr_t>(reinterpret_cast<uintptr_t>(row) % kAlignment);
#pragma GCC unroll 1
    for (intptr_t at = -skipped; at < columns * intptr_t{sizeof(T)}; at += kAlignment)
      cache_ == Cache::First ? prefetch<Cache::First>(row, at) : prefetch<Cache::Second>(row, at);
  }

  /// A copy, which the stores of the results cannot alias.
  const Bags bags_;
  const Cache cache_;
  /// How many indices ahead it prefetches, or 0.
  int64_t rows_ahead_ = 0;
};

void reduce_bags(const Bags& bags, int64_t begin, int64_t end, void* results, Cache cache) {
  if (begin == end) return;
  visit_dtype(bags.dtype, [&]<class T>(T) {
    if constexpr (kFloats.contains(dtype_of<T>) && is_included(OpId::embedding_bag) &&
                  kIncludedDTypes.contains(dtype_of<T>)) {
      constexpr int64_t kLanes = HWY_LANES(BagLane<T>);
      const auto run = bags.column_stride != 1 || bags.width < kLanes ? BagReducer<T, 1>::run
                       : bags.width <= 2 * kLanes                     ? BagReducer<T, 2>::run
                                                                      : BagReducer<T, 4>::run;
      run(bags, begin, end, static_cast<T*>(results), cache);
    }
  });
}

}  // namespace

extern constexpr BagKernel kBagKernel = reduce_bags;

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
