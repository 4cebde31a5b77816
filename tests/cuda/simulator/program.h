// A kernel and the functions that it calls, ready to run. None of them recurses, so every register
// and local variable has a fixed place.
#pragma once

#include <optional>

#include "opcode.h"

namespace simulator {

/// The first registers, which a warp starts with.
enum Special : int {
  kThread,
  kThreads,
  kBlock,
  kBlocks,
  kLane,
  kLanesBelow,
  kLanesUpTo,
  kLanesAbove,
  kLanesFrom,
  kCarry,
  kSink,
  kSpecials
};

struct Variable {
  uint64_t address;
  size_t size;
};

struct Function {
  size_t entry = 0;
  /// Its result comes first, if it has one.
  std::vector<Variable> parameters;
  bool has_result = false;
};

struct Instruction {
  enum class Kind : uint8_t {
    Compute,
    Pack,
    Unpack,
    Load,
    Store,
    Atomic,
    Exchange,
    Barrier,
    Branch,
    Call,
    Return,
    Trap
  };

  Kind kind = Kind::Compute;
  /// A register, or the complement of a constant's number. For memory, the address comes last.
  std::vector<int> operands;
  /// The lanes take part whose guard is `wanted`. The first constant is true.
  int guard = -1;
  uint64_t wanted = 1;
  /// For Compute and Exchange. The only Atomic is an addition of integers.
  Compute compute;
  Type type;
  bool is_shared = false;
  int64_t offset = 0;
  /// A branch's targets, or the number of the function that is called.
  std::vector<size_t> targets;
  std::vector<Variable> arguments;
};

struct Program {
  /// The kernel is the first function.
  std::vector<Function> functions;
  std::vector<Instruction> instructions;
  std::vector<Lanes> constants;
  std::vector<std::byte> constant_memory;
  int registers = kSpecials;
  /// The bytes in each Space.
  std::array<size_t, 5> sizes = {};
  uint32_t most_threads = 1024;
  /// The constant that is the address of dynamic shared memory, if the kernel uses that.
  std::optional<size_t> dynamic_shared;
};

Program parse(std::string_view module, std::string_view kernel);

/// The instructions with which a warp's lanes talk. Their last operand is the mask of the members.
Compute exchange_operation(Opcode& opcode);

/// Runs every block in order. It throws a Fault.
void run(const Program& program, uint32_t blocks, uint32_t threads, size_t shared_bytes,
         std::vector<std::byte> parameters, int device);

}  // namespace simulator
