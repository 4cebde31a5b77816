// The interpreter of chain.h.
//
// It takes a group of vectors through all links at a time. A group is one stretch of a long line,
// or a piece of each of several short lines, so that either kind fills the registers.
#include "../target.h"
#include "chain_group.h"
#include "lone_step.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {
namespace {

// The interpreter is threaded code: each step ends in its own jump to the next, which CPUs predict
// and take far sooner than a switch's one jump. All steps are in one function, so that the values
// stay in registers. These lists have a STEP for each code of `Link::code_of`, in order.
#define STRIDEWISE_WITHOUT_OPERAND(STEP, action) \
  STEP(action##Itself, template apply_unary<Action::action>())
#define STRIDEWISE_REDUCING(STEP, action) \
  STEP(action##Itself, template reduce<Action::action>(*link))
#define STRIDEWISE_WITH_ARRAYS(STEP, action)                                          \
  STEP(action##Array, template take_array<Action::action, T>(*link))                  \
  STEP(action##Float16, template take_array<Action::action, stridewise::Half>(*link)) \
  STEP(action##BFloat16, template take_array<Action::action, BFloat16>(*link))
#define STRIDEWISE_WITH_NUMBERS(STEP, action) \
  STRIDEWISE_WITHOUT_ARRAYS(STEP, action)     \
  STEP(action##PerLine, template take_per_line<Action::action>(*link))
#define STRIDEWISE_WITH_OPERAND(STEP, action) \
  STRIDEWISE_WITH_ARRAYS(STEP, action) STRIDEWISE_WITH_NUMBERS(STEP, action)
#define STRIDEWISE_WITHOUT_ARRAYS(STEP, action)                   \
  STEP(action##Local, template take_local<Action::action>(*link)) \
  STEP(action##Uniform, template take_uniform<Action::action>(*link))
#define STRIDEWISE_WITH_BOOLS(STEP, action) \
  STEP(action##Local, template take_bools<Action::action>(link->data))
// clang-format off
#define STRIDEWISE_STEPS(STEP) \
  STRIDEWISE_WITH_ARRAYS(STEP, Load) \
  STEP(LoadUInt8, template take_array<Action::Load, uint8_t>(*link)) \
  STEP(LoadInt8, template take_array<Action::Load, int8_t>(*link)) \
  STRIDEWISE_WITH_NUMBERS(STEP, Load) \
  STRIDEWISE_WITH_OPERAND(STEP, Add) \
  STRIDEWISE_WITH_OPERAND(STEP, Sub) \
  STRIDEWISE_WITH_OPERAND(STEP, ReversedSub) \
  STRIDEWISE_WITH_OPERAND(STEP, Mul) \
  STRIDEWISE_WITH_OPERAND(STEP, Div) \
  STRIDEWISE_WITH_OPERAND(STEP, ReversedDiv) \
  STRIDEWISE_WITH_OPERAND(STEP, Maximum) \
  STRIDEWISE_WITH_OPERAND(STEP, Minimum) \
  STRIDEWISE_WITH_OPERAND(STEP, ScaleNegatives) \
  STRIDEWISE_WITH_ARRAYS(STEP, Store) \
  STEP(StoreLocal, template take_local<Action::Store>(*link)) \
  STRIDEWISE_WITHOUT_ARRAYS(STEP, Less) \
  STRIDEWISE_WITHOUT_ARRAYS(STEP, LessOrEqual) \
  STRIDEWISE_WITHOUT_ARRAYS(STEP, Greater) \
  STRIDEWISE_WITHOUT_ARRAYS(STEP, GreaterOrEqual) \
  STRIDEWISE_WITHOUT_ARRAYS(STEP, Equal) \
  STRIDEWISE_WITHOUT_ARRAYS(STEP, NotEqual) \
  STEP(LoadConditionArray, load_condition(*link)) \
  STRIDEWISE_WITH_BOOLS(STEP, LoadCondition) \
  STEP(LoadConditionPerLine, load_condition_per_line(*link)) \
  STEP(StoreConditionArray, store_condition(*link)) \
  STRIDEWISE_WITH_BOOLS(STEP, StoreCondition) \
  STRIDEWISE_WITH_BOOLS(STEP, AndCondition) \
  STRIDEWISE_WITH_BOOLS(STEP, OrCondition) \
  STRIDEWISE_WITHOUT_ARRAYS(STEP, Select) \
  STRIDEWISE_WITHOUT_ARRAYS(STEP, ReversedSelect) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Neg) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Abs) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Square) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Sqrt) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Reciprocal) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Relu) \
  STEP(CastConditionItself, cast_condition()) \
  STEP(NotConditionItself, template take_bools<Action::NotCondition>(condition)) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, UnifyNans) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, RoundToFloat16) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, RoundToBFloat16) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, RoundResultToBFloat16) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Relu6) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Hardsigmoid) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Hardswish) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Sign) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Round) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Floor) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Ceil) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Trunc) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Cube) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Exp) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Log) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Tanh) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Sigmoid) \
  STRIDEWISE_WITHOUT_OPERAND(STEP, Silu) \
  STEP(MulAddArguments, multiply_and_add(*link)) \
  STEP(LerpArguments, interpolate(*link, chain.locals[Link::kResultLocal])) \
  STEP(CallKernel, call_kernel(*link, chain.locals[Link::kResultLocal])) \
  STRIDEWISE_REDUCING(STEP, AddToTotal) \
  STRIDEWISE_REDUCING(STEP, AddMagnitudesToTotal) \
  STRIDEWISE_REDUCING(STEP, AddSquaresToTotal) \
  STRIDEWISE_REDUCING(STEP, AddToSquares) \
  STRIDEWISE_REDUCING(STEP, AddToDeviations) \
  STRIDEWISE_REDUCING(STEP, KeepLargest) \
  STRIDEWISE_REDUCING(STEP, KeepSmallest) \
  STEP(AddColumnsToTotalsItself, add_to_column_totals(*link))
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are labels and calls.
#define STRIDEWISE_OFFSET(label, ...) \
  static_cast<int>(static_cast<char*>(&&label) - static_cast<char*>(&&End)),
#define STRIDEWISE_JUMP goto * link->step;
#define STRIDEWISE_STEP(label, ...) \
  label:                            \
  group.__VA_ARGS__;                \
  ++link;                           \
  STRIDEWISE_JUMP
// NOLINTEND(bugprone-macro-parentheses)

// Taking a label's address is an extension of GCC and Clang.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"

template <class T, int kLines, int kWidth, bool kIsPartial = false>
[[gnu::flatten]] HWY_NOINLINE void run_region(BoundChain<T>& chain, const Region& region) {
  static const int kOffsets[] = {STRIDEWISE_STEPS(STRIDEWISE_OFFSET) 0};
  static_assert(std::size(kOffsets) == Link(Action::End).code + 1);
  for (BoundLink<T>& link : std::span(chain.links, chain.end))
    link.step = static_cast<char*>(&&End) + kOffsets[link.code];

  MaskOf<Vec<ScalableTag<T>>> condition[kLines * kWidth];
  Group<T, kLines, kWidth, kIsPartial> group = {{}, condition, chain.tile, region};
  group.move_to(region.first_column);
  const BoundLink<T>* link = chain.links;
  STRIDEWISE_JUMP
  STRIDEWISE_STEPS(STRIDEWISE_STEP)
End:
  if (!group.advance(chain)) return;
  link = chain.links;
  STRIDEWISE_JUMP
}

#pragma GCC diagnostic pop

/// Runs some columns of all lines, in groups that are kWidth vectors wide.
template <class T, int kWidth>
HWY_INLINE void run_columns(BoundChain<T>& chain, int64_t begin, int64_t end) {
  if (begin == end) return;
  const ChainTile& tile = chain.tile;
  // Few CPUs have only SSE4, so that target does without the code for several lines.
  constexpr int kLines = HWY_TARGET == HWY_SSE4 ? 1 : kGroup / kWidth;
  int64_t grouped = tile.lines & -kLines;
  if (grouped != 0) run_region<T, kLines, kWidth>(chain, {0, grouped, begin, end});
  // One vector at a time is several times slower, so the commonest dtype has a step in between.
  if constexpr (kLines == 16 && std::is_same_v<T, float>) {
    if (const int64_t fours = tile.lines & -4; fours != grouped)
      run_region<T, 4, kWidth>(chain, {std::exchange(grouped, fours), fours, begin, end});
  }
  if (grouped != tile.lines) run_region<T, 1, kWidth>(chain, {grouped, tile.lines, begin, end});
  chain.stop_prefetching();
}

template <class T>
void run_chain(const Link* links, const ChainTile& tile) {
  constexpr int64_t kLanes = HWY_LANES(T);
  if (run_lone_step<T>(links, tile)) return;
  BoundChain<T> chain(links, tile);
  if (tile.columns < kLanes)
    return run_region<T, 1, 1, true>(chain, {0, tile.lines, 0, tile.columns});
  const int64_t wide = chain.prefers_four_lines() ? 0 : tile.columns & -(kGroup * kLanes);
  if (kGroup == 16 && wide != 0 && chain.prefers_narrow_groups()) {
    run_region<T, 1, 4>(chain, {0, tile.lines, 0, wide});
    chain.stop_prefetching();
  } else {
    run_columns<T, kGroup>(chain, 0, wide);
  }
  // The choice of groups must not depend on the lines, or the bits of a sum would.
  const int64_t by_fours = tile.columns & -(4 * kLanes);
  if (by_fours != 0 && tile.columns - by_fours > 2 * kLanes)
    return run_columns<T, 4>(chain, wide, tile.columns);
  run_columns<T, 4>(chain, wide, by_fours);
  if constexpr (HWY_TARGET == HWY_AVX2 && std::is_same_v<T, float>) {
    // Rows of 16 floats are common, and a group should take each of them whole.
    if (tile.columns >= 2 * kLanes && tile.columns - by_fours > kLanes)
      return run_columns<T, 2>(chain, by_fours, tile.columns);
  }
  run_columns<T, 1>(chain, by_fours, tile.columns);
}

template <class T>
constexpr ChainTable::Interpreter interpreter_of() {
  using V = Vec<ScalableTag<T>>;
  ChainTable::Interpreter interpreter = {nullptr, Action::Load};
  if constexpr (kIncludedDTypes.contains(dtype_of<T>)) interpreter.run = run_chain<T>;
  if (HasShortFormulas<V>) interpreter.last_formula = Action::Tanh;
  if (HasTables<V>) interpreter.last_formula = Action::Silu;
  return interpreter;
}

}  // namespace

extern constexpr ChainTable kChains = {interpreter_of<float>(), interpreter_of<double>(),
                                       kGroup == 16, kHasFma};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
