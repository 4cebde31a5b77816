// A chain is a run of float steps that keeps its running value in vector registers. One kernel
// interprets it, with so many vectors at a time that choosing each action costs little. Beside the
// running value it has a condition: a bool for each element, which comparisons set.
#pragma once

#include <bit>
#include <cassert>

#include "stridewise/computation.h"
#include "traffic.h"

namespace stridewise::cpu {

/// What a link does.
enum class ChainAction : uint8_t {
  // Loads, arithmetic and stores. In the reversed ones, the operand is on the left.
  Load,
  Add,
  Sub,
  ReversedSub,
  Mul,
  Div,
  ReversedDiv,
  Maximum,
  Minimum,
  /// Multiplies by the operand where the running value is not positive, as a leaky ReLU does.
  ScaleNegatives,
  Store,
  // These compare the running value with a local or a uniform, set the condition, and keep the
  // value.
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Equal,
  NotEqual,
  // These take bools, and keep the running value.
  LoadCondition,
  StoreCondition,
  AndCondition,
  OrCondition,
  // These take a local or a uniform. It replaces the running value where the condition is false, or
  // in the reversed one, true.
  Select,
  ReversedSelect,
  // These take no operand.
  Neg,
  Abs,
  Square,
  Sqrt,
  Reciprocal,
  Relu,
  /// Makes the running value 1 where the condition is true, and 0 elsewhere.
  CastCondition,
  NotCondition,
  /// Makes every NaN the canonical one.
  UnifyNans,
  RoundToFloat16,
  RoundToBFloat16,
  /// Quicker, for the result of an op on bfloat16s. A NaN among those has no low bits to round.
  RoundResultToBFloat16,
  // To save code, float64 chains lack these, ScaleNegatives, Sigmoid and Silu.
  Relu6,
  Hardsigmoid,
  Hardswish,
  Sign,
  Round,
  Floor,
  Ceil,
  Trunc,
  // Only some targets have formulas that are short enough for these. ChainTable says which.
  Cube,
  Exp,
  Log,
  Tanh,
  Sigmoid,
  Silu,
  /// Names an argument of the MulAdd, Lerp or Call that follows. Arguments are read from locals, so
  /// this becomes a Load and a Store, or no link at all if a local already holds the value.
  PassArgument,
  // These take two arguments, a and b, and only targets with FMA have them.
  /// value * a + b, rounded once.
  MulAdd,
  /// `lerp` from a to b, with the running value as the weight.
  Lerp,
  /// Runs an op's own kernel on its arguments, and makes the result the running value. That passes
  /// through the memory, but unlike a pass over a whole tile it overlaps with the chain's loads.
  Call,
  // These reduce each line of floats into its lane of an accumulator, and keep the running value.
  AddToTotal,
  /// The same with less work, for values that are not negative.
  AddMagnitudesToTotal,
  /// Rounds each square to a float first, as a step that squares does. AddToSquares does not.
  AddSquaresToTotal,
  AddToSquares,
  AddToDeviations,
  KeepLargest,
  KeepSmallest,
  /// Unlike those, it has a lane for each column. It adds line after line, as the accumulator's own
  /// kernel does.
  AddColumnsToTotals,
  End,
};

enum class ChainOperand : uint8_t {
  /// An array of the chain's own dtype, or of bools.
  Array,
  // An array of halves.
  Float16,
  BFloat16,
  // An array of 8-bit integers, which only float32 chains load.
  UInt8,
  Int8,
  /// A value that only this chain uses, and so needs no array.
  Local,
  Uniform,
  /// An array with one element for each line of the tile.
  PerLine,
  /// The LaneSpan that a reduction adds to.
  Lanes,
  /// Two locals.
  Arguments,
  /// A kernel and its arguments.
  Kernel,
  None,
};

constexpr ChainOperand array_of(DType dtype) {
  switch (dtype) {
    case DType::Float16: return ChainOperand::Float16;
    case DType::BFloat16: return ChainOperand::BFloat16;
    case DType::UInt8: return ChainOperand::UInt8;
    case DType::Int8: return ChainOperand::Int8;
    default: return ChainOperand::Array;
  }
}

/// The kinds of operand that an action takes, with a bit for each. Every pair of the two needs its
/// own code in the interpreter, so only the commonest actions take all.
constexpr uint32_t operands_of(ChainAction action) {
  using enum ChainAction;
  using enum ChainOperand;
  constexpr auto kBits = [](auto... kinds) { return ((1U << static_cast<int>(kinds)) | ...); };
  constexpr uint32_t kFloatOperands =
      kBits(Array, Float16, BFloat16, Local, ChainOperand::Uniform, PerLine);
  if (action < Store) return action == Load ? kFloatOperands | kBits(UInt8, Int8) : kFloatOperands;
  if (action == Store) return kBits(Array, Float16, BFloat16, Local);
  if (action == LoadCondition) return kBits(Array, Local, PerLine);
  if (action == StoreCondition) return kBits(Array, Local);
  if (action == AndCondition || action == OrCondition) return kBits(Local);
  if (action == PassArgument) return 0;
  if (action == MulAdd || action == Lerp) return kBits(Arguments);
  if (action == Call) return kBits(Kernel);
  if (action <= ReversedSelect) return kBits(Local, ChainOperand::Uniform);
  return action >= AddToTotal && action < End ? kBits(Lanes) : kBits(None);
}

/// The pairs of an action and an operand are numbered without gaps, in the order of the two enums.
inline constexpr auto kFirstCodes = [] {
  std::array<uint8_t, static_cast<size_t>(ChainAction::End) + 1> codes = {};
  for (size_t i = 1; i < codes.size(); ++i)
    codes[i] = codes[i - 1] + std::popcount(operands_of(static_cast<ChainAction>(i - 1)));
  return codes;
}();

/// The kernel that a Call runs.
struct Callee {
  KernelFunction function = nullptr;
  /// As in KernelState.
  bool has_uniform_second = false;
};

/// One instruction of a chain. Its running value is a float or a double.
struct Link {
  using Action = ChainAction;
  using Operand = ChainOperand;

  static constexpr uint32_t kLocals = 6;
  /// The most inputs of a kernel that a chain calls. Copying more costs more than the call spares.
  static constexpr uint32_t kMostArguments = 3;
  /// Spare locals follow, which hold values only within one instruction: the running value while an
  /// array is loaded, or an action's arguments and a call's result.
  static constexpr uint32_t kFirstSpare = kLocals;
  static constexpr uint32_t kResultLocal = kFirstSpare + kMostArguments;
  /// A chain joins at most so many of a program's instructions, so that it has room on the stack.
  /// One with arguments counts as two.
  static constexpr size_t kMostInstructions = 32;
  /// An instruction has at most six links, counting its rounding and its store, or nine with
  /// arguments.
  static constexpr size_t kMostLinks = 6 * kMostInstructions + 1;

  static constexpr bool needs_formula(Action action) {
    return action >= Action::Cube && action <= Action::Silu;
  }
  static constexpr bool needs_fma(Action action) {
    return action == Action::MulAdd || action == Action::Lerp;
  }
  static constexpr bool takes_arguments(Action action) {
    return needs_fma(action) || action == Action::Call;
  }
  static constexpr bool is_float32_only(Action action) {
    return action == Action::ScaleNegatives || action == Action::Sigmoid ||
           action == Action::Silu || (action >= Action::Relu6 && action <= Action::Trunc);
  }
  static constexpr bool reduces(Action action) {
    return action >= Action::AddToTotal && action < Action::End;
  }
  static constexpr bool compares(Action action) {
    return action >= Action::Less && action <= Action::NotEqual;
  }
  /// Whether it is logic on the condition.
  static constexpr bool is_logic(Action action) {
    return action == Action::AndCondition || action == Action::OrCondition ||
           action == Action::NotCondition;
  }
  static constexpr bool takes(Action action, Operand operand) {
    return (operands_of(action) >> static_cast<int>(operand) & 1) != 0;
  }
  static constexpr bool is_conditional(Action action) {
    return compares(action) || selects(action);
  }
  static constexpr bool selects(Action action) {
    return action == Action::Select || action == Action::ReversedSelect;
  }

  static constexpr uint8_t code_of(Action action, Operand operand) {
    assert(takes(action, operand));
    const uint32_t earlier = operands_of(action) & ((1U << static_cast<int>(operand)) - 1);
    return kFirstCodes[static_cast<size_t>(action)] + std::popcount(earlier);
  }

  constexpr explicit Link(Action action, Operand operand = Operand::None, uint32_t index = 0)
      : code(code_of(action, operand)), action(action), operand(operand), index(index) {}

  /// Makes a link that reads an array take one element for each line. Those must be contiguous.
  constexpr void read_per_line() { code = code_of(action, operand = Operand::PerLine); }

  uint8_t code;
  Action action;
  Operand operand;
  /// That of the operand.
  DType dtype = DType::Bool;
  /// Whether it is the first to touch an array that is part of a tensor, and so may not be cached.
  bool prefetches = false;
  /// Whether it stores into an output that nothing reads afterwards.
  bool is_final = false;
  /// Which of the arrays, the locals or the uniforms.
  uint32_t index;
  /// The step of a call. With a uniform, the step whose first setting takes that uniform's place.
  const Step* step = nullptr;
  /// What a call runs.
  Callee callee;
  /// The locals that hold the action's arguments.
  std::array<uint8_t, kMostArguments> arguments = {};
};

/// What a chain runs on: some lines of contiguous elements.
struct ChainTile {
  void* const* arrays;
  /// For each array, the bytes from one line to the next. It may be null if there is one line.
  const int64_t* strides;
  int64_t columns;
  int64_t lines;
  const Uniform* uniforms;
  Traffic* traffic;
};

/// Runs links up to their End.
using ChainKernel = void (*)(const Link* links, const ChainTile& tile);

struct ChainTable {
  struct Interpreter {
    ChainKernel run;
    /// Of the actions that need a formula, it has those up to this one. Load means none.
    ChainAction last_formula;
  };

  Interpreter of_floats;
  Interpreter of_doubles;
  /// Whether a chain takes so many elements at a time that a call, or collapsing its lanes, costs
  /// little for each. If not, `Accumulator::add_along` reduces what is in memory anyway.
  bool has_wide_groups;
  bool has_fma;
};

}  // namespace stridewise::cpu
