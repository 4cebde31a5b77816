// The interpreter of chain.h. Each action gives the bits of its op's own kernel, but for which NaN
// comes out.
//
// It takes a group of vectors through all links at a time. A group is one stretch of a long line,
// or a piece of each of several short lines, so that either kind fills the registers.
#include "../chain.h"

#include "../target.h"
#include "line_reductions.h"
#include "memory.h"
#include "normal_exp.h"
#include "piecewise.h"
#include "stridewise/detail/float_mode.h"
#include "tabled.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {
namespace {

using Action = Link::Action;
using Operand = Link::Operand;

/// The vectors of a full group, which are half of the target's registers.
constexpr int kGroup = HWY_MAX_BYTES >= 64 ? 16 : 8;

/// Only a sum whose link has an index below this keeps PartialSums. Others collapse each group.
constexpr uint32_t kPartialSums = 32;

/// Without tables, the exponential of floats is still short enough for a chain if there is FMA.
template <class V>
constexpr bool kHasPlainExp = kHasFma&& kIsSingle<V> && !HasTables<V>;

/// A part of a tile that whole groups cover.
struct Region {
  int64_t first_line;
  int64_t end_line;
  int64_t first_column;
  int64_t end_column;
  /// The last group of a line may begin with so many columns that are done. They are computed
  /// again, but not stored.
  int64_t overlap = 0;
};

template <Action kAction, class V>
HWY_INLINE V combined(V x, V operand) {
  if constexpr (kAction == Action::Add) return x + operand;
  if constexpr (kAction == Action::Sub) return x - operand;
  if constexpr (kAction == Action::ReversedSub) return operand - x;
  if constexpr (kAction == Action::Mul) return x * operand;
  if constexpr (kAction == Action::Div) return x / operand;
  if constexpr (kAction == Action::ReversedDiv) return operand / x;
  if constexpr (kAction == Action::Maximum) return maximum(x, operand);
  if constexpr (kAction == Action::Minimum) return minimum(x, operand);
  if constexpr (kAction == Action::Neg) return Neg(x);
  if constexpr (kAction == Action::Abs) return Abs(x);
  if constexpr (kAction == Action::Square) return x * x;
  if constexpr (kAction == Action::Sqrt) return Sqrt(x);
  if constexpr (kAction == Action::Reciprocal) return 1 / x;
  if constexpr (kAction == Action::Relu) return IfThenZeroElse(x < 0, x);
  if constexpr (kAction == Action::UnifyNans) return with_one_nan(x);
  if constexpr (HasTables<V>) {
    if constexpr (kAction == Action::Exp) return tabled_exp_of_any(x);
    if constexpr (kAction == Action::Log) return tabled_log<tables::Log<TFromV<V>>>(x);
    if constexpr (kAction == Action::Tanh) return piecewise_tanh(x);
  }
  if constexpr (kIsSingle<V>) {
    if constexpr (kAction == Action::RoundToFloat16) return rounded_to_float16(x);
    if constexpr (kAction == Action::RoundToBFloat16) return rounded_to_bfloat16<true>(x);
    if constexpr (kAction == Action::RoundResultToBFloat16) return rounded_to_bfloat16<false>(x);
  }
  return operand;
}

/// For a vector that begins at `column` of a narrow group, the lanes that lie before `edge`.
template <class D>
HWY_INLINE Mask<D> is_before(D d, int64_t column, int64_t edge) {
  static constexpr std::array<TFromD<D>, 16> kLanes = {0, 1, 2,  3,  4,  5,  6,  7,
                                                       8, 9, 10, 11, 12, 13, 14, 15};
  return Lt(LoadU(d, kLanes.data()), Set(d, static_cast<TFromD<D>>(edge - column)));
}

/// A half has been rounded before it is stored.
template <class V, class Element>
HWY_INLINE void store_rounded(V value, Element* to) {
  if constexpr (std::is_same_v<Element, BFloat16>) {
    store_high_halves(bits_of(value), to);
  } else {
    store(DFromV<V>(), value, to);
  }
}

/// The running value of kWidth vectors in each of kLines lines. With kIsPartial, it is less than
/// one vector.
template <class T, int kLines, int kWidth, bool kIsPartial>
struct Group {
  using V = Vec<ScalableTag<T>>;
  static constexpr int kVectors = kLines * kWidth;
  static constexpr int64_t kLanes = HWY_LANES(T);

  template <Action kAction>
  HWY_INLINE void apply_unary() {
    if constexpr (kAction == Action::Exp && kHasPlainExp<V>) return apply_plain_exp();
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) {
      if (Link::is_transcendental(kAction) && i % 8 == 4) tick();
      values[i] = computed_here(combined<kAction>(values[i], values[i]));
    }
  }

  HWY_INLINE void apply_plain_exp() {
    MaskOf<V> is_usual = has_normal_exp(values[0]);
#pragma GCC unroll 16
    for (int i = 1; i < kVectors; ++i) is_usual = And(is_usual, has_normal_exp(values[i]));
    tick();
    if (HWY_LIKELY(all<V>(is_usual))) {
#pragma GCC unroll 16
      for (V& value : values) value = computed_here(normal_exp(value));
    } else {
#pragma GCC unroll 16
      for (V& value : values) value = computed_here(exp(value));
    }
  }

  template <Action kAction>
  HWY_INLINE void take_local(const Link& link) {
    V* local = locals + link.index * kVectors;
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) {
      if constexpr (kAction == Action::Store) {
        local[i] = values[i];
      } else {
        values[i] = combined<kAction>(values[i], local[i]);
      }
    }
  }

  template <Action kAction>
  HWY_INLINE void take_uniform(const Link& link) {
    take_numbers<kAction, 1>(tile.uniforms[link.index].bytes.data(), link.dtype, 0);
  }

  template <Action kAction>
  HWY_INLINE void take_per_line(const Link& link) {
    take_numbers<kAction, kLines>(tile.arrays[link.index], link.dtype, line);
  }

  /// Takes kCount neighbours in an array. Each serves an equal share of the vectors.
  template <Action kAction, int kCount>
  HWY_INLINE void take_numbers(const void* array, DType dtype, int64_t first) {
    const T* numbers = static_cast<const T*>(array) + first;
    T widened[kCount];
    if (kIsSingle<V> && HWY_UNLIKELY(dtype != dtype_of<T>)) {
      widen(static_cast<const uint16_t*>(array) + first, dtype, widened);
      numbers = widened;
    }
    if constexpr (kAction == Action::Div && kHasFma && kVectors > 1) {
      if (divide_by_products<kCount>(numbers)) return;
    }
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i)
      values[i] =
          computed_here(combined<kAction>(values[i], as<V>(numbers[i * kCount / kVectors])));
  }

  template <int kCount>
  static HWY_INLINE void widen(const uint16_t* halves, DType dtype, T (&to)[kCount]) {
#pragma GCC unroll 1
    for (int i = 0; i < kCount; ++i) {
      to[i] = dtype == DType::Float16 ? convert<float>(std::bit_cast<stridewise::Half>(halves[i]))
                                      : convert<float>(std::bit_cast<BFloat16>(halves[i]));
    }
  }

  /// Whether all values are 0 or far from the limits of their dtype.
  HWY_INLINE bool are_moderate() const {
    // So they are if the top two bits of each exponent differ, which is quick to see.
    const RebindToUnsigned<ScalableTag<T>> du;
    auto differing = Not(Zero(du));
#pragma GCC unroll 16
    for (const V& value : values)
      differing =
          computed_here(And(differing, Xor(bits_of(value), Add(bits_of(value), bits_of(value)))));
    if (HWY_LIKELY(AllTrue(du, TestBit(differing, bits_of(as<V>(2)))))) return true;
    // Doubling drops the sign. Taking 1 off then makes a zero the largest, so that it passes.
    auto highest = Zero(du);
    auto lowest = Not(highest);
#pragma GCC unroll 16
    for (const V& value : values) {
      const auto size = ShiftLeft<1>(bits_of(value));
      highest = Max(highest, size);
      lowest = Min(lowest, Sub(size, Set(du, 1)));
    }
    const auto size_of = [](double x) HWY_ATTR { return ShiftLeft<1>(bits_of(as<V>(x))); };
    return AllTrue(du, And(Lt(highest, size_of(0x1p96)), Gt(lowest, size_of(0x1p-78))));
  }

  /// Division by an invariant (Brisebarre, Muller and Raina, 2004). The product with the rounded
  /// reciprocal, corrected once by its remainder, is the correctly rounded quotient. That needs
  /// rounding to nearest, and no overflow or underflow, so this returns false where it is unsure.
  template <int kCount>
  HWY_INLINE bool divide_by_products(const T* divisors) {
    const CappedTag<T, kCount> few;
    T reciprocals[kCount];
#pragma GCC unroll 8
    for (int i = 0; i < kCount; i += kLanes) {
      const auto some = LoadU(few, divisors + i);
      if (!AllTrue(few, And(Gt(some, Set(few, 0x1p-30)), Lt(some, Set(few, 0x1p30))))) return false;
      StoreU(Div(Set(few, 1), some), few, reciprocals + i);
    }
    // Reading the mode takes as long as several links do on AMD's CPUs.
    if (!rounds_to_nearest) rounds_to_nearest = detail::FloatMode::is_usual();
    if (!rounds_to_nearest || !are_moderate()) return false;
    keep_in_memory(reciprocals);
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) {
      const V reciprocal = as<V>(reciprocals[i * kCount / kVectors]);
      const V quotient = values[i] * reciprocal;
      // In this form, -0 stays -0.
      const V remainder = MulSub(quotient, as<V>(divisors[i * kCount / kVectors]), values[i]);
      values[i] = computed_here(NegMulAdd(remainder, reciprocal, quotient));
    }
    return true;
  }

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

  template <Action kAction, class Element>
  HWY_INLINE void take_array(const Link& link) {
    if constexpr (std::is_same_v<Element, T> || kIsSingle<V>) {
      const int64_t stride = strides[link.index];
      Element* first = reinterpret_cast<Element*>(static_cast<std::byte*>(tile.arrays[link.index]) +
                                                  line * stride) +
                       column;
      if constexpr (kAction == Action::Store && !kIsPartial) {
        if (overlap() != 0) return store_overlapping(first, stride);
        if (kVectors == kGroup && link.is_final && stream(first, stride)) return;
      }
      if (kWidth == kGroup && distance != 0 && link.prefetches) {
#pragma GCC unroll 16
        for (size_t byte = 0; byte < kWidth * kLanes * sizeof(Element); byte += 64)
          prefetch(first, distance + static_cast<intptr_t>(byte));
      }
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

  template <class Element>
  HWY_INLINE void store_overlapping(Element* first, int64_t stride) {
    const int64_t overlap = region.overlap;
    for_each_vector(first, stride, [&](V& value, Element* address, int64_t place) HWY_ATTR {
      const ScalableTag<T> d;
      if (kWidth > 1 && place + kLanes <= overlap) return;
      if (kWidth > 1 && place >= overlap) return store_rounded(value, address);
      store_rounded(IfThenElse(is_before(d, place, overlap), load(d, address), value), address);
    });
  }

  /// Stores past the cache if that is wanted and writes whole cache lines. Returns whether it did.
  template <class Element>
  HWY_INLINE bool stream(Element* first, int64_t stride) {
    constexpr int64_t kBytes = kLanes * sizeof(Element);
    if constexpr (kBytes < 16) {
      return false;
    } else {
      if (tile.traffic == nullptr || !tile.traffic->writes_past_cache ||
          (reinterpret_cast<uintptr_t>(first) | (kLines > 1 ? stride : 0)) % kBytes != 0 ||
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

  template <Action kAction>
  HWY_INLINE void reduce(const Link& link) {
    if constexpr (kIsSingle<V>) {
      const auto is_counted = [edge = kIsPartial ? tile.columns : overlap()](
                                  auto d, int64_t place) HWY_ATTR {
        return kIsPartial ? is_before(d, place, edge) : Not(is_before(d, place, edge));
      };
      if (kIsPartial || overlap() != 0) {
#pragma GCC unroll 16
        for (int i = 0; i < kVectors; ++i)
          values[i] = IfThenElse(is_counted(DFromV<V>(), i % kWidth * kLanes), values[i],
                                 as<V>(neutral_for(kAction)));
      }
      if (kAction < Action::KeepLargest) tick();
      const LaneSpan lanes = static_cast<const LaneSpan*>(tile.arrays[link.index])->from(line);
      reduce_lines<kAction, kLines, kWidth>(lanes, partial_sums_of(link), values, is_counted);
    }
  }

  HWY_INLINE PartialSums partial_sums_of(const Link& link) const {
    if (kWidth != kGroup || link.index >= kPartialSums) return {partial_sums, true, true};
    return {partial_sums + link.index, column == region.first_column,
            column + kWidth * kLanes >= region.end_column};
  }

  /// Only the slow actions tick, which paces the prefetches.
  HWY_INLINE void tick() const {
    if (kVectors == kGroup && tile.traffic != nullptr) tile.traffic->tick();
  }

  HWY_INLINE int64_t overlap() const { return kWidth == kGroup ? 0 : region.overlap; }

  /// Moves on to the region's next group, and returns whether there is one.
  HWY_INLINE bool advance() {
    if ((column += kWidth * kLanes) < region.end_column) return true;
    column = region.first_column;
    return (line += kLines) < region.end_line;
  }

  V values[kVectors];
  const ChainTile& tile;
  const Region& region;
  const int64_t* strides;
  V* locals;
  Doubles* partial_sums;
  intptr_t distance;
  int64_t line = region.first_line;
  int64_t column = region.first_column;
  bool rounds_to_nearest = false;
};

// The interpreter is threaded code: each step ends in its own jump to the next, which CPUs predict
// and take far sooner than a switch's one jump. All steps are in one function, so that the values
// stay in registers. These lists have a STEP or a GAP for each code of `Link::code_of`, in order.
#define STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, action) \
  STEP(action##Itself, apply_unary<Action::action>()) GAP() GAP() GAP() GAP() GAP()
#define STRIDEWISE_REDUCING(STEP, GAP, action) \
  STEP(action##Itself, reduce<Action::action>(*link)) GAP() GAP() GAP() GAP() GAP()
#define STRIDEWISE_WITH_MEMORY(STEP, action)                                 \
  STEP(action##Array, take_array<Action::action, T>(*link))                  \
  STEP(action##Float16, take_array<Action::action, stridewise::Half>(*link)) \
  STEP(action##BFloat16, take_array<Action::action, BFloat16>(*link))        \
  STEP(action##Local, take_local<Action::action>(*link))
#define STRIDEWISE_WITH_OPERAND(STEP, action)                \
  STRIDEWISE_WITH_MEMORY(STEP, action)                       \
  STEP(action##Uniform, take_uniform<Action::action>(*link)) \
  STEP(action##PerLine, take_per_line<Action::action>(*link))
// clang-format off
#define STRIDEWISE_STEPS(STEP, GAP) \
  STRIDEWISE_WITH_OPERAND(STEP, Load) \
  STRIDEWISE_WITH_OPERAND(STEP, Add) \
  STRIDEWISE_WITH_OPERAND(STEP, Sub) \
  STRIDEWISE_WITH_OPERAND(STEP, ReversedSub) \
  STRIDEWISE_WITH_OPERAND(STEP, Mul) \
  STRIDEWISE_WITH_OPERAND(STEP, Div) \
  STRIDEWISE_WITH_OPERAND(STEP, ReversedDiv) \
  STRIDEWISE_WITH_OPERAND(STEP, Maximum) \
  STRIDEWISE_WITH_OPERAND(STEP, Minimum) \
  STRIDEWISE_WITH_MEMORY(STEP, Store) GAP() GAP() \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, Neg) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, Abs) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, Square) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, Sqrt) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, Reciprocal) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, Relu) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, UnifyNans) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, RoundToFloat16) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, RoundToBFloat16) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, RoundResultToBFloat16) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, Exp) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, Log) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, GAP, Tanh) \
  STRIDEWISE_REDUCING(STEP, GAP, AddToTotal) \
  STRIDEWISE_REDUCING(STEP, GAP, AddMagnitudesToTotal) \
  STRIDEWISE_REDUCING(STEP, GAP, AddToSquares) \
  STRIDEWISE_REDUCING(STEP, GAP, AddToDeviations) \
  STRIDEWISE_REDUCING(STEP, GAP, KeepLargest) \
  STRIDEWISE_REDUCING(STEP, GAP, KeepSmallest)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are labels and calls.
#define STRIDEWISE_OFFSET(label, ...) \
  static_cast<int>(static_cast<char*>(&&label) - static_cast<char*>(&&End)),
#define STRIDEWISE_NO_OFFSET() 0,
#define STRIDEWISE_NO_STEP()
#define STRIDEWISE_JUMP goto*(static_cast<char*>(&&End) + kOffsets[link->code]);
#define STRIDEWISE_STEP(label, ...) \
  label:                            \
  group.template __VA_ARGS__;       \
  ++link;                           \
  STRIDEWISE_JUMP
// NOLINTEND(bugprone-macro-parentheses)

// Taking a label's address is an extension of GCC and Clang.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"

template <class T, int kLines, int kWidth, bool kIsPartial = false>
[[gnu::flatten]] HWY_NOINLINE void run_region(const Link* links, const ChainTile& tile,
                                              const Region& region) {
  static const int kOffsets[] = {STRIDEWISE_STEPS(STRIDEWISE_OFFSET, STRIDEWISE_NO_OFFSET) 0};
  static_assert(std::size(kOffsets) == Link::code_of(Action::End) + 1);

  Vec<ScalableTag<T>> locals[Link::kLocals * kLines * kWidth];
  Doubles partial_sums[kWidth == kGroup ? kPartialSums : 1];
  // The strides of a single line are only multiplied by 0, so any readable numbers will do.
  const auto* strides =
      tile.strides != nullptr ? tile.strides : reinterpret_cast<const int64_t*>(tile.arrays);
  Group<T, kLines, kWidth, kIsPartial> group = {
      {},
      tile,
      region,
      strides,
      locals,
      partial_sums,
      tile.traffic != nullptr ? tile.traffic->distance : 0};
  const Link* link = links;
  STRIDEWISE_JUMP
  STRIDEWISE_STEPS(STRIDEWISE_STEP, STRIDEWISE_NO_STEP)
End:
  if (!group.advance()) return;
  link = links;
  STRIDEWISE_JUMP
}

#pragma GCC diagnostic pop

/// Runs some columns of all lines, in groups that are kWidth vectors wide.
template <class T, int kWidth>
HWY_INLINE void run_columns(const Link* links, const ChainTile& tile, int64_t begin, int64_t end,
                            int64_t overlap = 0) {
  if (begin == end) return;
  const int64_t grouped = tile.lines & -(kGroup / kWidth);
  if (grouped != 0)
    run_region<T, kGroup / kWidth, kWidth>(links, tile, {0, grouped, begin, end, overlap});
  if (grouped != tile.lines)
    run_region<T, 1, kWidth>(links, tile, {grouped, tile.lines, begin, end, overlap});
}

/// Runs the columns from `done` on. The last group overlaps the one before it.
template <class T, int kWidth>
HWY_INLINE void run_rest(const Link* links, const ChainTile& tile, int64_t done) {
  constexpr int64_t kColumns = kWidth * HWY_LANES(T);
  const int64_t whole = tile.columns & -kColumns;
  run_columns<T, kWidth>(links, tile, done, whole);
  if (whole != tile.columns)
    run_columns<T, kWidth>(links, tile, tile.columns - kColumns, tile.columns,
                           whole + kColumns - tile.columns);
}

template <class T>
void run_chain(const Link* links, const ChainTile& tile) {
  constexpr int64_t kLanes = HWY_LANES(T);
  if (tile.columns < kLanes)
    return run_region<T, 1, 1, true>(links, tile, {0, tile.lines, 0, tile.columns});
  const int64_t wide = tile.columns & -(kGroup * kLanes);
  run_columns<T, kGroup>(links, tile, 0, wide);
  // The choice of groups must not depend on the lines, or the bits of a sum would.
  const int64_t by_fours = tile.columns & -(4 * kLanes);
  if (by_fours != 0 && tile.columns - by_fours > 2 * kLanes)
    return run_rest<T, 4>(links, tile, wide);
  run_columns<T, 4>(links, tile, wide, by_fours);
  run_rest<T, 1>(links, tile, by_fours);
}

template <class T>
constexpr ChainKernel included_chain() {
  if constexpr (kIncludedDTypes.contains(dtype_of<T>)) return run_chain<T>;
  return nullptr;
}

}  // namespace

extern constexpr ChainTable kChains = {included_chain<float>(), included_chain<double>(),
                                       HasTables<Vec<ScalableTag<float>>>,
                                       kHasPlainExp<Vec<ScalableTag<float>>>, kGroup == 16};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
