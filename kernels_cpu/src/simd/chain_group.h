// How a chain takes a group of vectors through its links: where each operand comes from, and where
// results go.
#pragma once

#include "bound_links.h"
#include "chain_actions.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// A part of a tile that groups of one shape cover.
struct Region {
  int64_t first_line;
  int64_t end_line;
  int64_t first_column;
  int64_t end_column;
};

/// For a vector that begins at `column` of a narrow group, the lanes that lie before `edge`.
template <class D>
HWY_INLINE Mask<D> is_before(D d, int64_t column, int64_t edge) {
  static constexpr std::array<TFromD<D>, 16> kLanes = {0, 1, 2,  3,  4,  5,  6,  7,
                                                       8, 9, 10, 11, 12, 13, 14, 15};
  return Lt(LoadU(d, kLanes.data()), Set(d, static_cast<TFromD<D>>(edge - column)));
}

/// A bfloat16 has been rounded before it is stored. A float16 is rounded here.
template <class V, class Element>
HWY_INLINE void store_rounded(V value, Element* to) {
  if constexpr (std::is_same_v<Element, BFloat16>) {
    store_high_halves(bits_of(value), to);
  } else {
    store(DFromV<V>(), value, to);
  }
}

/// As `store_rounded`, but the elements before lane `first` keep their values.
template <class V, class Element>
HWY_INLINE void store_from_lane(int64_t first, V value, Element* to) {
  const DFromV<V> d;
  if constexpr (HWY_TARGET == HWY_AVX3) {
    // Loading the old elements would wait for the unaligned stores that have just written them.
    const Rebind<hwy::UnsignedFromSize<sizeof(Element)>, decltype(d)> bits;
    using Bits = TFromD<decltype(bits)>;
    HWY_ALIGN_MAX Element elements[MaxLanes(d)];
    store_rounded(value, elements);
    BlendedStore(Load(bits, reinterpret_cast<const Bits*>(elements)), Not(FirstN(bits, first)),
                 bits, reinterpret_cast<Bits*>(to));
  } else {
    store_rounded(IfThenElse(is_before(d, 0, first), load(d, to), value), to);
  }
}

/// The running value of kWidth vectors in each of kLines lines. With kIsPartial, it is less than
/// one vector.
template <class T, int kLines, int kWidth, bool kIsPartial>
struct Group {
  using V = Vec<ScalableTag<T>>;
  static constexpr int kVectors = kLines * kWidth;
  static constexpr int64_t kLanes = HWY_LANES(T);
  static constexpr int64_t kColumns = kWidth * kLanes;
  /// Whether it has the code to prefetch and to store past the cache. Smaller groups take only
  /// what is left of a tile.
  static constexpr bool kCarriesTraffic = kVectors >= 4;
  using Bound = BoundLink<T>;

  static constexpr bool lacks(Action action) {
    return !kIsSingle<V> && Link::is_float32_only(action);
  }

  template <Action kAction>
  HWY_INLINE void apply_unary() {
    if constexpr (lacks(kAction)) return;
    if constexpr (HasShortFormulas<V> && kAction == Action::Exp) return apply_formula<ShortExp>();
    if constexpr (HasShortFormulas<V> && kAction == Action::Log) return apply_formula<ShortLog>();
    if constexpr (kIsSingle<V> && kAction == Action::RoundToBFloat16 && kVectors > 1) {
      if (HWY_LIKELY(has_no_nan())) return apply_unary<Action::RoundResultToBFloat16>();
    }
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) {
      if (Link::needs_formula(kAction) && i % 8 == 4) tick();
      values[i] = computed_here(combined<kAction>(values[i], values[i]));
    }
  }

  HWY_INLINE bool has_no_nan() const {
    MaskOf<V> is_number = Eq(values[0], values[0]);
#pragma GCC unroll 8
    for (int i = 0; i < kVectors; i += 2)
      is_number = where_ordered(is_number, values[i], values[i + 1]);
    return all<V>(is_number);
  }

  template <class Formula>
  HWY_INLINE void apply_formula() {
    auto rarity = Formula::rarity(values[0]);
#pragma GCC unroll 16
    for (int i = 1; i < kVectors; ++i) rarity = Max(rarity, Formula::rarity(values[i]));
    tick();
    if (HWY_LIKELY(all<decltype(rarity)>(is_below_rare<Formula>(rarity)))) {
#pragma GCC unroll 16
      for (V& value : values) value = computed_here(Formula::of_usual(value));
    } else {
#pragma GCC unroll 16
      for (V& value : values) value = computed_here(Formula::of(value));
    }
  }

  /// Applies a comparison or a selection, with `operand_at(i)` for vector i.
  template <Action kAction>
  HWY_INLINE void apply_conditional(auto operand_at) {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) {
      if constexpr (kAction == Action::Select) {
        values[i] = computed_here(IfThenElse(condition[i], values[i], operand_at(i)));
      } else if constexpr (kAction == Action::ReversedSelect) {
        values[i] = computed_here(IfThenElse(condition[i], operand_at(i), values[i]));
      } else {
        condition[i] = compared<kAction>(values[i], operand_at(i));
      }
    }
    keep_in_memory(condition);
  }

  template <Action kAction>
  HWY_INLINE void take_local(const Bound& link) {
    if constexpr (lacks(kAction)) return;
    V* local = static_cast<V*>(link.data);
    if constexpr (Link::is_conditional(kAction)) {
      apply_conditional<kAction>([=](int i) HWY_ATTR { return local[i]; });
    } else {
#pragma GCC unroll 16
      for (int i = 0; i < kVectors; ++i) {
        if constexpr (kAction == Action::Store) {
          local[i] = values[i];
        } else {
          values[i] = combined<kAction>(values[i], local[i]);
        }
      }
    }
  }

  template <Action kAction>
  HWY_INLINE void take_uniform(const Bound& link) {
    if constexpr (lacks(kAction)) return;
    if constexpr (Link::is_conditional(kAction)) {
      apply_conditional<kAction>([number = link.uniform](int) HWY_ATTR { return as<V>(number); });
    } else {
      take_numbers<kAction, 1>(&link.uniform);
    }
  }

  template <Action kAction>
  HWY_INLINE void take_per_line(const Bound& link) {
    if constexpr (lacks(kAction)) return;
    const T* numbers = static_cast<const T*>(link.data) + line;
    T widened[kLines];
    if (kIsSingle<V> && HWY_UNLIKELY(link.dtype != dtype_of<T>)) {
#pragma GCC unroll 1
      for (int i = 0; i < kLines; ++i)
        widened[i] = widened_element<T>(link.data, link.dtype, line + i);
      // Otherwise Clang 14 copies the rest of the step into each branch, and loses its result
      // there.
      keep_in_memory(widened);
      numbers = widened;
    }
    take_numbers<kAction, kLines>(numbers);
  }

  /// Each of the kCount numbers serves an equal share of the vectors.
  template <Action kAction, int kCount>
  HWY_INLINE void take_numbers(const T* numbers) {
    if constexpr (kAction == Action::Div && kHasFma && kVectors > 1) {
      if (divide_by_products<kCount>(values, numbers, rounds_to_nearest)) return;
    }
    if constexpr ((kAction == Action::Maximum || kAction == Action::Minimum) && kCount == 1 &&
                  kVectors >= 8) {
      if (clamp_by_number<kAction>(values, *numbers)) return;
    }
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i)
      values[i] =
          computed_here(combined<kAction>(values[i], as<V>(numbers[i * kCount / kVectors])));
  }

  /// Where the group begins in a link's array.
  template <class Element>
  HWY_INLINE Element* first_in(const Bound& link) const {
    return reinterpret_cast<Element*>(static_cast<std::byte*>(link.data) + line * link.stride) +
           column;
  }

  HWY_INLINE bool may_prefetch() const {
    return kCarriesTraffic && (kLines == 1 || traffic->prefetches_short_lines);
  }

  HWY_INLINE bool prefetches(const Bound& link) const { return link.prefetches && may_prefetch(); }

  /// Calls `visit(value, address, column)` for each vector, where `column` counts in the group.
  template <class Element>
  HWY_INLINE void for_each_vector(Element* first, int64_t stride, auto visit) {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) {
      if (i != 0 && i % kWidth == 0)
        first = reinterpret_cast<Element*>(reinterpret_cast<std::byte*>(first) + stride);
      visit(values[i], first + i % kWidth * kLanes, i % kWidth * kLanes);
    }
  }

  /// Packs each two vectors into one of bfloat16s, and stores that.
  HWY_INLINE void store_pairs(BFloat16* first, int64_t stride) {
    for_each_vector(first, stride, [](V& value, BFloat16* address, int64_t place) HWY_ATTR {
      const ScalableTag<uint16_t> d;
      if (place % (2 * kLanes) == 0)
        StoreU(ConcatOdd(d, BitCast(d, (&value)[1]), BitCast(d, value)), d,
               reinterpret_cast<uint16_t*>(address));
    });
  }

  template <Action kAction, class Element>
  HWY_INLINE void take_array(const Bound& link) {
    if constexpr (lacks(kAction)) return;
    if constexpr (std::is_same_v<Element, T> || kIsSingle<V>) {
      const int64_t stride = link.stride;
      auto* first = first_in<Element>(link);
      if constexpr (kAction == Action::Store && !kIsPartial) {
        if (kCarriesTraffic && HWY_UNLIKELY(link.streams) && !has_overlap() &&
            stream(first, stride))
          return;
      }
      if (HWY_UNLIKELY(prefetches(link))) {
        if constexpr (kAction != Action::Store && std::is_same_v<Element, T>) {
          if (traffic->prefetcher.cache == Cache::First)
            return take_while_prefetching<kAction>(first, stride, traffic->prefetcher.distance);
        }
        traffic->prefetcher.step_in_lines<kLines>(kColumns, first, stride);
      }
      if constexpr (kAction == Action::Store && !kIsPartial) {
        if (has_overlap()) return store_overlapping(first, stride);
      }
      if constexpr (kAction == Action::Store && kWidth > 1 && std::is_same_v<Element, BFloat16>)
        return store_pairs(first, stride);
      for_each_vector(first, stride, [&](V& value, Element* address, int64_t) HWY_ATTR {
        const ScalableTag<T> d;
        if constexpr (kAction != Action::Store) {
          value = combined<kAction>(
              value, kIsPartial ? load_first(d, address, tile.columns) : load(d, address));
        } else if constexpr (kIsPartial) {
          store_first(d, value, address, tile.columns);
        } else {
          store_rounded(value, address);
        }
      });
    }
  }

  /// Interleaves the prefetches with the loads. Issuing all at once costs a tenth of the bandwidth.
  template <Action kAction>
  HWY_INLINE void take_while_prefetching(T* first, int64_t stride, intptr_t distance) {
    for_each_vector(first, stride, [=](V& value, const T* address, int64_t place) HWY_ATTR {
      if (place * sizeof(T) % 64 == 0) prefetch<Cache::First>(address, distance);
      value = computed_here(combined<kAction>(value, LoadU(ScalableTag<T>(), address)));
    });
  }

  template <class Element>
  HWY_INLINE void store_overlapping(Element* first, int64_t stride) {
    for_each_vector(first, stride, [&](V& value, Element* address, int64_t place) HWY_ATTR {
      if (kWidth > 1 && place + kLanes <= overlap) return;
      if (kWidth > 1 && place >= overlap) return store_rounded(value, address);
      store_from_lane(overlap - place, value, address);
    });
  }

  /// Stores past the cache if that writes whole cache lines. Returns whether it did.
  template <class Element>
  HWY_INLINE bool stream(Element* first, int64_t stride) {
    constexpr int64_t kBytes = kLanes * sizeof(Element);
    if constexpr (kBytes < 16) {
      return false;
    } else {
      if ((reinterpret_cast<uintptr_t>(first) | (kLines > 1 ? stride : 0)) % kBytes != 0 ||
          (kWidth * kBytes < 64 && stride != kWidth * kBytes))
        return false;
      tick();
      for_each_vector(first, stride, [](V& value, Element* address, int64_t) HWY_ATTR {
        const FixedTag<uint32_t, kBytes / 4> words;
        HWY_ALIGN_MAX Element elements[kLanes];
        store_rounded(value, elements);
        Stream(Load(words, reinterpret_cast<const uint32_t*>(elements)), words,
               reinterpret_cast<uint32_t*>(address));
      });
      return true;
    }
  }

  HWY_INLINE void load_condition(const Bound& link) {
    const ScalableTag<T> d;
    bool* first = first_in<bool>(link);
    if (HWY_UNLIKELY(prefetches(link)))
      traffic->prefetcher.step_in_lines<kLines>(kColumns, first, link.stride);
    MaskOf<V>* next = condition;
    for_each_vector(first, link.stride, [&](V&, const bool* address, int64_t) HWY_ATTR {
      *next++ = kIsPartial ? load_first(d, address, tile.columns) : load(d, address);
    });
    keep_in_memory(condition);
  }

  /// For NotCondition, `local` is the condition itself.
  template <Action kAction>
  HWY_INLINE void take_bools(void* local) {
    auto* bools = static_cast<MaskOf<V>*>(local);
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) {
      if constexpr (kAction == Action::StoreCondition) bools[i] = condition[i];
      if constexpr (kAction == Action::LoadCondition) condition[i] = bools[i];
      if constexpr (kAction == Action::AndCondition) condition[i] = And(condition[i], bools[i]);
      if constexpr (kAction == Action::OrCondition) condition[i] = Or(condition[i], bools[i]);
      if constexpr (kAction == Action::NotCondition) condition[i] = Not(bools[i]);
    }
    keep_in_memory(condition);
  }

  using Local = V[kVectors];

  static HWY_INLINE Local& argument(const Bound& link, int which) {
    return *reinterpret_cast<Local*>(static_cast<std::byte*>(link.data) + which * link.stride);
  }

  HWY_INLINE void multiply_and_add(const Bound& link) {
    if constexpr (!kHasFma) return;
    const Local& factors = argument(link, 0);
    const Local& terms = argument(link, 1);
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i)
      values[i] = computed_here(MulAdd(values[i], factors[i], terms[i]));
  }

  HWY_INLINE void interpolate(const Bound& link, V* spare) {
    if constexpr (!kHasFma) return;
    Local& starts = argument(link, 0);
    Local& ends = argument(link, 1);
    if (HWY_UNLIKELY(has_infinite_distance(starts, ends))) {
#pragma GCC unroll 16
      for (int i = 0; i < kVectors; ++i) spare[i] = values[i];
      lerp_in_place_of_weights(starts, ends, spare, kVectors);
#pragma GCC unroll 16
      for (int i = 0; i < kVectors; ++i) values[i] = spare[i];
      return;
    }
    keep_in_memory(starts);
    keep_in_memory(ends);
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i)
      values[i] = computed_here(usual_lerp(starts[i], ends[i], values[i]));
  }

  HWY_INLINE void call_kernel(const Bound& link, const V* result) {
    const BoundCall& call = *static_cast<const BoundCall*>(link.data);
    call.kernel(call.operands, kVectors * kLanes, &call.state);
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) values[i] = result[i];
  }

  HWY_INLINE void cast_condition() {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) values[i] = IfThenElseZero(condition[i], as<V>(1));
  }

  HWY_INLINE void load_condition_per_line(const Bound& link) {
    const auto* bytes = static_cast<const uint8_t*>(link.data) + line;
#pragma GCC unroll 1
    for (int i = 0; i < kVectors; ++i) condition[i] = as<V>(bytes[i / kWidth]) > 0;
  }

  /// Runs only if the condition is needed after the chain's end, or no local is free.
  HWY_INLINE void store_condition(const Bound& link) {
    const ScalableTag<T> d;
    if constexpr (kIsPartial)
      return store_first(d, condition[0], first_in<bool>(link), tile.columns);
#pragma GCC unroll 1
    for (int i = 0; i < kVectors; ++i) {
      const int64_t place = i % kWidth * kLanes;
      bool* address = first_in<bool>(link) + i / kWidth * link.stride + place;
      MaskOf<V> bools = condition[i];
      if (has_overlap()) {
        const MaskOf<V> is_done = is_before(d, place, overlap);
        bools = Or(And(is_done, load(d, address)), AndNot(is_done, bools));
      }
      store(d, bools, address);
    }
  }

  /// Puts `otherwise` in the lanes that lie past the line's end, or that an earlier group has
  /// reduced. `place` is the vector's first column in the group.
  template <class Lanes>
  static HWY_INLINE Lanes counted_or(Lanes x, int64_t place, double otherwise, int64_t edge) {
    if constexpr (kWidth == kGroup) return x;
    const auto is_early = is_before(DFromV<Lanes>(), place, edge);
    return IfThenElse(kIsPartial ? is_early : Not(is_early), x, as<Lanes>(otherwise));
  }

  /// The column in the group where the lanes that count end, or else begin.
  HWY_INLINE int64_t edge() const { return kIsPartial ? tile.columns : overlap; }

  HWY_INLINE void fill_uncounted(double neutral) {
    if (!kIsPartial && !has_overlap()) return;
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i)
      values[i] = counted_or(values[i], i % kWidth * kLanes, neutral, edge());
  }

  HWY_INLINE void add_to_column_totals(const Bound& link) {
    if constexpr (kIsSingle<V>) {
      fill_uncounted(0);
      tick();
      add_columns<kLines, kWidth>(link.lanes->from(column), values);
    }
  }

  template <Action kAction>
  HWY_INLINE void reduce(const Bound& link) {
    if constexpr (kIsSingle<V>) {
      fill_uncounted(neutral_for(kAction));
      if (kAction != Action::KeepLargest && kAction != Action::KeepSmallest) tick();
      // `add_lanes` picks a pending sum by the line's number, so such a region must begin with line
      // 0.
      Doubles* pending = kWidth == kGroup ? static_cast<Doubles*>(link.data) : nullptr;
      if (kWidth == kGroup && pending == nullptr) __builtin_unreachable();  // Spares its test.
      reduce_lines<kAction, kLines, kWidth>(
          {link.lanes, line, pending, column + kColumns >= end_column, region.end_line}, values,
          [edge = edge()](Doubles x, int64_t place, double otherwise)
              HWY_ATTR { return counted_or(x, place, otherwise, edge); });
    }
  }

  /// Only the slow actions tick, which paces the prefetches.
  HWY_INLINE void tick() const {
    if (kVectors == kGroup && traffic != nullptr) traffic->tick();
  }

  HWY_INLINE bool has_overlap() const { return kWidth != kGroup && overlap != 0; }

  /// A group that would pass the end of its line moves back. The widest groups always fit exactly.
  HWY_INLINE void move_to(int64_t next) {
    overlap =
        kWidth == kGroup || kIsPartial ? 0 : std::max<int64_t>(next + kColumns - end_column, 0);
    column = next - overlap;
  }

  /// Moves on to the region's next group, and returns whether there is one.
  HWY_INLINE bool advance(const BoundChain<T>& chain) {
    if (HWY_LIKELY(column + kColumns < end_column)) {
      move_to(column + kColumns);
      return true;
    }
    if (HWY_UNLIKELY(chain.prefetching_count != 0) && end_column < tile.columns && may_prefetch())
      chain.template prefetch_rest<kLines>(line, end_column, kColumns);
    move_to(region.first_column);
    return (line += kLines) < region.end_line;
  }

  V values[kVectors];
  /// It lies in memory, since the registers have no room for it.
  MaskOf<V> (&condition)[kVectors];
  const ChainTile& tile;
  const Region& region;
  Traffic* traffic = tile.traffic;
  int64_t end_column = region.end_column;
  int64_t line = region.first_line;
  int64_t column = 0;
  /// The group begins with so many columns that are done. They are computed again, but neither
  /// stored nor reduced.
  int64_t overlap = 0;
  bool rounds_to_nearest = false;
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
