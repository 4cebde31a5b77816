#include "../target.h"
#include "loops.h"
#include "stridewise/ops/sort_key.h"
#include "vqsort.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {
namespace {

template <class Key>
void sort(Key* keys, int64_t count) {
  constexpr int64_t kFew = 8;
  if (count > kFew) return vqsort(keys, static_cast<size_t>(count));
  // An insertion sort without branches on the keys.
  for (int64_t next = 1; next < count; ++next) {
    Key moving = keys[next];
    for (int64_t i = next; i > 0; --i) {
      const Key before = keys[i - 1];
      keys[i] = before < moving ? moving : before;
      moving = before < moving ? before : moving;
    }
    keys[0] = moving;
  }
}

/// A key's rank is the number of those that belong before it, which takes no branch to count.
template <class Key>
void find_places(std::span<Column<Key>> columns, const Column<Key>& first_ranks, int64_t wanted,
                 Column<Key>* ranks) {
  // Most targets compare only signed lanes.
  using Signed = std::make_signed_t<Key>;
  const ScalableTag<Signed> d;
  using V = Vec<decltype(d)>;
  constexpr int64_t kVectors = 4;
  constexpr int64_t kLanes = HWY_LANES(Key);
  const int64_t length = std::ssize(columns);
  // Flipping the top bit keeps the order.
  for (Column<Key>& column : columns) {
    for (Key& key : column) key ^= ~(~Key{0} >> 1);
  }
  for (int64_t row = 0; row < kRankedRows; row += kVectors * kLanes) {
    const auto at = [=](const Column<Key>& column, int64_t vector) {
      return reinterpret_cast<Signed*>(const_cast<Key*>(&column[row + vector * kLanes]));
    };
    V own[kVectors];
    V found[kVectors];
    const auto each = [](auto body) HWY_ATTR { repeat<kVectors, true>(body); };
    for (int64_t i = 0; i < length; ++i) {
      // It starts as if all earlier keys belonged before it, as the equal ones do.
      each([&](int64_t v) HWY_ATTR {
        own[v] = Load(d, at(columns[i], v));
        found[v] = Set(d, static_cast<Signed>(i));
      });
      for (int64_t j = 0; j < i; ++j)
        each([&](int64_t v) HWY_ATTR {
          found[v] = stepped_where<-1>(Lt(own[v], Load(d, at(columns[j], v))), found[v]);
        });
      for (int64_t j = i + 1; j < length; ++j)
        each([&](int64_t v) HWY_ATTR {
          found[v] = stepped_where<1>(Gt(own[v], Load(d, at(columns[j], v))), found[v]);
        });
      each([&](int64_t v) HWY_ATTR {
        Store(Sub(found[v], LoadU(d, at(first_ranks, v))), d, at(ranks[i], v));
      });
    }
    for (int64_t rank = 0; rank < wanted; ++rank) {
      const V sought = Set(d, static_cast<Signed>(rank));
      each([&](int64_t v) HWY_ATTR { found[v] = Zero(d); });
      for (int64_t i = 1; i < length; ++i)
        each([&](int64_t v) HWY_ATTR {
          found[v] = IfThenElse(Eq(sought, Load(d, at(ranks[i], v))),
                                Set(d, static_cast<Signed>(i)), found[v]);
        });
      each([&](int64_t v) HWY_ATTR { Store(found[v], d, at(columns[rank], v)); });
    }
  }
}

/// Writes a whole vector, with the chosen lanes first. Returns their number.
template <class D>
HWY_INLINE int64_t store_chosen(D d, Vec<D> v, Mask<D> chosen, TFromD<D>* to) {
  StoreU(Compress(v, chosen), d, to);
  return static_cast<int64_t>(CountTrue(d, chosen));
}

template <class Key>
Census extract(const Key* keys, int64_t count, KeyRange<Key> range, Key* to, int64_t room) {
  const ScalableTag<Key> d;
  constexpr int64_t kLanes = HWY_LANES(Key);
  const auto [low, high] = range;
  int64_t below = 0;
  int64_t inside = 0;
  int64_t i = 0;
  for (; i + kLanes <= count && inside + kLanes <= room; i += kLanes) {
    const auto v = LoadU(d, keys + i);
    const auto is_below = Lt(v, Set(d, low));
    below += static_cast<int64_t>(CountTrue(d, is_below));
    inside += store_chosen(d, v, Not(Or(is_below, Gt(v, Set(d, high)))), to + inside);
  }
  for (; i < count && inside < room; ++i) {
    to[inside] = keys[i];
    below += keys[i] < low ? 1 : 0;
    inside += keys[i] - low <= high - low ? 1 : 0;
  }
  for (constexpr int64_t kPiece = 1 << 30; i < count; i += kPiece) {
    Key more_below = 0;
    Key more_inside = 0;
    for (int64_t j = i; j < std::min(i + kPiece, count); ++j) {
      more_below += keys[j] < low ? 1 : 0;
      more_inside += keys[j] - low <= high - low ? 1 : 0;
    }
    below += static_cast<int64_t>(more_below);
    inside += static_cast<int64_t>(more_inside);
  }
  return {below, inside};
}

template <class Key>
KeyRange<Key> span(const Key* keys, int64_t count) {
  Key low = ~Key{0};
  Key high = 0;
  for (int64_t i = 0; i < count; ++i) {
    low = keys[i] < low ? keys[i] : low;
    high = keys[i] > high ? keys[i] : high;
  }
  return {low, high};
}

template <class Key>
void fold_minima(const Key* keys, int64_t count, int64_t width, Key* minima) {
  const ScalableTag<Key> d;
  constexpr int64_t kLanes = HWY_LANES(Key);
  std::copy_n(keys, width, minima);
  // Four rounds go together, since each pass waits for the stores of the one before.
  const int64_t last = (count / width - 1) * width;
  for (int64_t first = width; first <= last; first += 4 * width) {
    const auto round = [=](int64_t number) {
      return keys + std::min(first + number * width, last);
    };
    for (int64_t i = 0; i < width; i += kLanes) {
      const auto least = Min(Min(LoadU(d, round(0) + i), LoadU(d, round(1) + i)),
                             Min(LoadU(d, round(2) + i), LoadU(d, round(3) + i)));
      StoreU(Min(least, LoadU(d, minima + i)), d, minima + i);
    }
  }
}

template <class Key>
int64_t find_candidates(const Key* keys, int64_t count, Key bound, int64_t wanted, int64_t room,
                        Key* found_keys, Key* places) {
  const ScalableTag<Key> d;
  constexpr int64_t kLanes = HWY_LANES(Key);
  // Skipping the stretches that have none pays only if the branch is predictable.
  const bool are_rare = count > 64 * wanted;
  bool takes_ties = true;
  int64_t found = 0;
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    const auto first = LoadU(d, keys + i);
    const auto second = LoadU(d, keys + i + kLanes);
    const auto limit = Set(d, bound);
    if (are_rare && AllTrue(d, Gt(Min(first, second), limit))) continue;
    const auto keep = [&](auto some, int64_t place) HWY_ATTR {
      const auto is_candidate = Not(Gt(some, limit));
      store_chosen(d, Add(Iota(d, 0), Set(d, static_cast<Key>(place))), is_candidate,
                   places + found);
      found += store_chosen(d, some, is_candidate, found_keys + found);
    };
    keep(first, i);
    keep(second, i + kLanes);
    if (found > room) return found;
    // From here on, a key that equals the bound comes after enough others.
    if (takes_ties && found >= wanted) {
      if (bound-- == 0) return found;
      takes_ties = false;
    }
  }
  for (; i < count; ++i) {
    found_keys[found] = keys[i];
    places[found] = static_cast<Key>(i);
    found += keys[i] <= bound ? 1 : 0;
  }
  return found;
}

template <class Key>
int64_t drop_repeats(Key* keys, int64_t count) {
  const ScalableTag<Key> d;
  constexpr int64_t kLanes = HWY_LANES(Key);
  int64_t kept = 0;
  int64_t i = 0;
  for (; i + kLanes < count; i += kLanes) {
    const auto v = LoadU(d, keys + i);
    kept += store_chosen(d, v, Not(Eq(v, LoadU(d, keys + i + 1))), keys + kept);
  }
  for (; i < count; ++i) {
    keys[kept] = keys[i];
    kept += i + 1 == count || keys[i] != keys[i + 1] ? 1 : 0;
  }
  return kept;
}

template <class Key>
void mark_starts(const Key* keys, int64_t count, std::optional<Key> nan, uint8_t* marks) {
  const ScalableTag<Key> d;
  constexpr int64_t kLanes = HWY_LANES(Key);
  const auto has_nan = FirstN(d, nan ? kLanes : 0);
  const auto nans = Set(d, nan.value_or(0));
  const auto starts_at = [=](int64_t i) HWY_ATTR {
    const auto v = LoadU(d, keys + i);
    return Or(Not(Eq(v, LoadU(d, keys + i - 1))), And(has_nan, Eq(v, nans)));
  };
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes)
    store_masks(d, starts_at(i), starts_at(i + kLanes), reinterpret_cast<bool*>(marks + i));
  for (; i < count; ++i) marks[i] = keys[i] != keys[i - 1] || keys[i] == nan;
}

template <class Word>
int64_t compress(const Word* words, const uint8_t* mask, int64_t count, Word* to) {
  const ScalableTag<Word> d;
  const RebindToFloat<decltype(d)> floats;
  constexpr int64_t kLanes = HWY_LANES(Word);
  int64_t found = 0;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const auto chosen = RebindMask(d, load(floats, reinterpret_cast<const bool*>(mask + i)));
    prefetch<Cache::First>(words + i, kPrefetchDistance);
    prefetch<Cache::First>(to + found, kPrefetchDistance);
    found += store_chosen(d, LoadU(d, words + i), chosen, to + found);
  }
  for (; i < count; ++i) {
    to[found] = words[i];
    found += mask[i] != 0 ? 1 : 0;
  }
  return found;
}

template <class Word>
void match(const Word* words, int64_t count, std::span<const Word> others, bool* matches) {
  const ScalableTag<Word> d;
  constexpr int64_t kLanes = HWY_LANES(Word);
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    const Vec<decltype(d)> first = LoadU(d, words + i);
    const Vec<decltype(d)> second = LoadU(d, words + i + kLanes);
    auto in_first = FirstN(d, 0);
    auto in_second = in_first;
    for (const Word other : others) {
      in_first = Or(in_first, Eq(first, Set(d, other)));
      in_second = Or(in_second, Eq(second, Set(d, other)));
    }
    const Rebind<uint8_t, decltype(d)> bytes;
    StoreU(TruncateTo(bytes, IfThenElseZero(in_first, Set(d, 1))), bytes,
           reinterpret_cast<uint8_t*>(matches + i));
    StoreU(TruncateTo(bytes, IfThenElseZero(in_second, Set(d, 1))), bytes,
           reinterpret_cast<uint8_t*>(matches + i + kLanes));
  }
  for (; i < count; ++i)
    matches[i] = std::find(others.begin(), others.end(), words[i]) != others.end();
}

template <class Key>
constexpr KeyKernels<Key> kKeyKernels = {sort<Key>,
                                         find_places<Key>,
                                         std::min<int64_t>(16 + 4 * HWY_LANES(Key), 64),
                                         extract<Key>,
                                         span<Key>,
                                         fold_minima<Key>,
                                         find_candidates<Key>,
                                         compress<Key>,
                                         drop_repeats<Key>,
                                         mark_starts<Key>,
                                         match<Key>};

template <class T>
struct Encode {
  auto operator()(T value) const { return ops::SortKey<T>::of(value); }
};

template <class T>
struct Decode {
  T operator()(auto key) const { return ops::SortKey<T>::value_of(key); }
};

template <class T>
constexpr KeyCodec make_codec() {
  if constexpr (ComplexElement<T>) {
    return {};
  } else {
    using Keys = ops::SortKey<T>;
    return {scalar_loop<Encode<T>, T>, scalar_loop<Decode<T>, typename Keys::Key>, Keys::kLast,
            Keys::kSign};
  }
}

template <size_t... kDType>
constexpr std::array<KeyCodec, kDTypeCount> make_codecs(std::index_sequence<kDType...> /*dtypes*/) {
  return {make_codec<ElementOf<static_cast<DType>(kDType)>>()...};
}

[[maybe_unused]] int64_t count_true(const uint8_t* mask, int64_t count) {
  const ScalableTag<uint8_t> d;
  constexpr int64_t kLanes = HWY_LANES(uint8_t);
  int64_t zeros = 0;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    zeros += static_cast<int64_t>(CountTrue(d, Eq(LoadU(d, mask + i), Zero(d))));
  for (; i < count; ++i) zeros += mask[i] == 0 ? 1 : 0;
  return count - zeros;
}

[[maybe_unused]] int64_t find_true(const uint8_t* mask, int64_t count, int32_t* places) {
  const ScalableTag<int32_t> d;
  const ScalableTag<uint8_t> bytes;
  constexpr int32_t kLanes = HWY_LANES(int32_t);
  int64_t found = 0;
  int32_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    if (AllTrue(bytes, Eq(LoadU(bytes, mask + i), Zero(bytes)))) continue;
#pragma GCC unroll 4
    for (int32_t part = 0; part < 4; ++part) {
      const int32_t at = i + part * kLanes;
      const auto flags = PromoteTo(d, LoadU(Rebind<uint8_t, decltype(d)>(), mask + at));
      found += store_chosen(d, Add(Iota(d, 0), Set(d, at)), Gt(flags, Zero(d)), places + found);
    }
  }
  for (; i < count; ++i) {
    places[found] = i;
    found += mask[i] != 0 ? 1 : 0;
  }
  return found;
}

[[maybe_unused]] void widen(const int32_t* places, int64_t count, int64_t first, int64_t* to) {
  const ScalableTag<int64_t> d;
  constexpr int64_t kLanes = HWY_LANES(int64_t);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    prefetch<Cache::First>(to + i, kPrefetchDistance);
    StoreU(Add(PromoteTo(d, LoadU(Rebind<int32_t, decltype(d)>(), places + i)), Set(d, first)), d,
           to + i);
  }
  for (; i < count; ++i) to[i] = first + places[i];
}

template <class... Keys>
constexpr SortAndSelectKernels make_sort_and_select() {
  if constexpr (kHasSortAndSelect) {
    return {{kKeyKernels<Keys>...},
            make_codecs(std::make_index_sequence<kDTypeCount>()),
            count_true,
            find_true,
            widen};
  } else {
    return {};
  }
}

}  // namespace

extern constexpr SortAndSelectKernels kSortAndSelect = make_sort_and_select<uint32_t, uint64_t>();

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
