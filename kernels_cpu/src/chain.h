// A chain is a run of cheap float steps that keeps its running value in vector registers. One
// kernel interprets it, with so many vectors at a time that choosing each action costs little.
#pragma once

#include "stridewise/computation.h"
#include "traffic.h"

namespace stridewise::cpu {

/// What a link does.
enum class ChainAction : uint8_t {
  // These take an operand. In the reversed ones, that is on the left.
  Load,
  Add,
  Sub,
  ReversedSub,
  Mul,
  Div,
  ReversedDiv,
  Maximum,
  Minimum,
  Store,
  // These take none.
  Neg,
  Abs,
  Square,
  Sqrt,
  Reciprocal,
  Relu,
  /// Makes every NaN the canonical one.
  UnifyNans,
  RoundToFloat16,
  RoundToBFloat16,
  /// Quicker, for the result of an op on bfloat16s. A NaN among those has no low bits to round.
  RoundResultToBFloat16,
  // Only some targets have formulas that are short enough for these. ChainTable says which.
  Exp,
  Log,
  Tanh,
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
  End,
};

/// One instruction of a chain. It updates the running value, which is a float or a double.
struct Link {
  using Action = ChainAction;

  enum class Operand : uint8_t {
    // An array of the chain's own dtype, or of a half.
    Array,
    Float16,
    BFloat16,
    /// A value that only this chain uses, and so needs no array.
    Local,
    Uniform,
    /// An array with one element for each line of the tile.
    PerLine,
    /// The LaneSpan that a reduction adds to.
    Lanes,
    None,
  };

  static constexpr uint32_t kLocals = 6;
  /// A chain joins at most so many of a program's instructions, so that it has room on the stack.
  static constexpr size_t kMostInstructions = 32;
  /// An instruction has up to three actions, a rounding and a store.
  static constexpr size_t kMostLinks = 5 * kMostInstructions + 1;

  static constexpr bool is_transcendental(Action action) {
    return action >= Action::Exp && action <= Action::Tanh;
  }
  static constexpr bool reduces(Action action) {
    return action >= Action::AddToTotal && action < Action::End;
  }

  /// Numbers the pairs of an action and an operand without gaps, in the order of the two enums.
  /// Store takes only the operands up to Local, and the actions after it ignore theirs.
  static constexpr uint8_t code_of(Action action, Operand operand) {
    constexpr int kOperands = static_cast<int>(Operand::PerLine) + 1;
    constexpr int kStored = static_cast<int>(Operand::Local) + 1;
    constexpr int kStore = static_cast<int>(Action::Store);
    const int place = static_cast<int>(action);
    return static_cast<uint8_t>(place <= kStore
                                    ? kOperands * place + static_cast<int>(operand)
                                    : kOperands * kStore + kStored + place - kStore - 1);
  }

  constexpr explicit Link(Action action, Operand operand = Operand::None, uint32_t index = 0)
      : code(code_of(action, operand)), operand(operand), index(index) {}

  /// Makes a link that reads an array take one element for each line. Those must be contiguous. It
  /// relies on the numbering of `code_of`.
  constexpr void read_per_line() {
    code += static_cast<int>(Operand::PerLine) - static_cast<int>(operand);
    operand = Operand::PerLine;
  }

  uint8_t code;
  Operand operand;
  /// That of the operand.
  DType dtype = DType::Bool;
  /// Whether it is the first to touch an array that is part of a tensor, and so may not be cached.
  bool prefetches = false;
  /// Whether it stores into an output that nothing reads afterwards.
  bool is_final = false;
  /// Which of the arrays, the locals or the uniforms.
  uint32_t index;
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
    /// Whether it has Exp, Log and Tanh.
    bool has_functions;
  };

  Interpreter of_floats;
  Interpreter of_doubles;
  /// Whether a chain takes so many elements at a time that collapsing its lanes after each group
  /// costs little. If not, `Accumulator::add_along` reduces what is in memory anyway.
  bool has_wide_groups;
};

}  // namespace stridewise::cpu
