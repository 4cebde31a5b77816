// Runs a Program. The lanes of a warp that are at the lowest instruction go on together, and a warp
// runs until it meets a barrier.
#include <cstring>
#include <set>
#include <utility>

#include "program.h"
#include "simulator.h"

namespace simulator {
namespace {

using Kind = Instruction::Kind;

struct Block {
  const Program& program;
  std::vector<std::byte> parameters;
  std::vector<std::byte> shared;
  int device;
  /// Whether any thread has brought a true predicate to this barrier, and to the last one.
  bool is_any_true = false;
  bool was_any_true = false;
};

/// Lanes that are at the same instruction.
struct Group {
  size_t place;
  uint32_t mask;
  bool is_waiting = false;
};

class Warp {
 public:
  /// `geometry` has the threads of a block, its number, and the number of blocks.
  void start(Block& block, uint32_t first, std::array<uint64_t, 3> geometry) {
    block_ = &block;
    verdict_ = nullptr;
    frame_ = block.program.sizes[static_cast<int>(Space::Local)];
    registers_.resize(std::max<size_t>(registers_.size(), block.program.registers));
    local_.resize(std::max(local_.size(), frame_ * kWarp));
    for (int lane = 0; lane < kWarp; ++lane) {
      const uint32_t below = (1U << lane) - 1;
      const uint32_t up_to = 2 * below + 1;
      const std::array<uint64_t, kCarry> specials = {
          first + lane, geometry[0], geometry[1], geometry[2], static_cast<uint64_t>(lane),
          below,        up_to,       ~up_to,      ~below};
      for (int i = 0; i < kCarry; ++i) registers_[i][lane] = specials[i];
    }
    groups_ = {{0, UINT32_MAX >> (kWarp - std::min<uint64_t>(geometry[0] - first, kWarp))}};
  }

  /// Returns whether it stopped at a barrier.
  bool resume() {
    if (verdict_ != nullptr) std::exchange(verdict_, nullptr)->fill(block_->was_any_true ? 1 : 0);
    return run(groups_);
  }

 private:
  Lanes& at(int operand) {
    return operand >= 0 ? registers_[operand]
                        : const_cast<Lanes&>(block_->program.constants[~operand]);
  }

  static void join(std::vector<Group>& groups, Group group) {
    if (group.mask == 0) return;
    for (Group& other : groups) {
      if (other.place != group.place) continue;
      other = {group.place, group.mask | other.mask};
      return;
    }
    groups.push_back(group);
  }

  bool run(std::vector<Group>& groups) {
    while (!groups.empty()) {
      std::swap(groups.back(),
                *std::min_element(groups.begin(), groups.end(), [](const Group& a, const Group& b) {
                  return std::pair(a.is_waiting, a.place) < std::pair(b.is_waiting, b.place);
                }));
      const Group group = groups.back();
      groups.pop_back();
      if (advance(group, groups)) return true;
    }
    return false;
  }

  uint32_t guarded(const Instruction& instruction, uint32_t mask) {
    if (instruction.guard == -1) return mask;
    const Lanes& guard = at(instruction.guard);
    uint32_t set = 0;
    for (int lane = 0; lane < kWarp; ++lane) set |= (guard[lane] & 1) << lane;
    return mask & (instruction.wanted != 0 ? set : ~set);
  }

  /// Runs a group until it splits, meets another, waits or ends.
  bool advance(Group group, std::vector<Group>& others) {
    size_t meeting = SIZE_MAX;
    uint32_t elsewhere = 0;
    for (const Group& other : others) {
      if (other.place > group.place) meeting = std::min(meeting, other.place);
      elsewhere |= other.mask;
    }
    for (; group.place != meeting; ++group.place) {
      const Instruction& instruction = block_->program.instructions[group.place];
      ++state().instructions;
      const uint32_t mask = guarded(instruction, group.mask);
      if (mask == 0) continue;
      if (instruction.kind == Kind::Branch || instruction.kind == Kind::Return) {
        join(others, {group.place + 1, group.mask & ~mask});
        if (instruction.targets.size() == 1) join(others, {instruction.targets[0], mask});
        if (instruction.targets.size() > 1) {
          for_lanes(mask, [&](int lane) {
            join(others, {instruction.targets.at(as<uint32_t>(at(instruction.operands[0])[lane])),
                          1U << lane});
          });
        }
        return false;
      }
      if ((members_of(instruction, mask) & elsewhere) != 0) {
        if (group.is_waiting && std::all_of(others.begin(), others.end(),
                                            [](const Group& other) { return other.is_waiting; }))
          throw Fault{"a warp's threads wait at different places"};
        return others.push_back({group.place, group.mask, true}), false;
      }
      group.is_waiting = false;
      if (instruction.kind == Kind::Barrier) {
        if (instruction.operands.size() == 3) vote(instruction, mask);
        return join(others, {group.place + 1, group.mask}), true;
      }
      execute(instruction, mask);
    }
    return join(others, group), false;
  }

  void vote(const Instruction& barrier, uint32_t mask) {
    verdict_ = &at(barrier.operands[0]);
    for_lanes(mask,
              [&](int lane) { block_->is_any_true |= (at(barrier.operands[2])[lane] & 1) != 0; });
  }

  /// The lanes that must have reached an instruction before any runs it.
  uint32_t members_of(const Instruction& instruction, uint32_t mask) {
    uint32_t members = instruction.kind == Kind::Barrier ? UINT32_MAX : 0;
    if (instruction.kind == Kind::Exchange)
      for_lanes(mask, [&](int lane) { members |= at(instruction.operands.back())[lane]; });
    return members;
  }

  void execute(const Instruction& instruction, uint32_t mask) {
    std::array<Lanes*, 8> operands;
    const int count = static_cast<int>(instruction.operands.size());
    for (int i = 0; i < count; ++i) operands.at(i) = &at(instruction.operands[i]);
    const int part = instruction.type.bits / std::max(count - 1, 1);
    switch (instruction.kind) {
      case Kind::Pack:
        return for_lanes(mask, [&](int lane) {
          uint64_t whole = 0;
          for (int i = 1; i < count; ++i)
            whole |= extended((*operands[i])[lane], {'u', part}) << (i - 1) * part;
          (*operands[0])[lane] = whole;
        });
      case Kind::Unpack:
        return for_lanes(mask, [&](int lane) {
          for (int i = 0; i + 1 < count; ++i)
            (*operands[i])[lane] = (*operands[count - 1])[lane] >> i * part;
        });
      case Kind::Load:
      case Kind::Store:
      case Kind::Atomic: return access(instruction, operands.data(), mask);
      case Kind::Call: return call(instruction, mask);
      case Kind::Trap: throw Fault{"a trap"};
      default: return instruction.compute(operands.data(), mask);
    }
  }

  std::byte* bytes_at(uint64_t address, size_t size, int lane, bool writes) {
    const Space space = space_of(address);
    if (space == Space::Global) return global_bytes(address, size, block_->device);
    const uint64_t offset = offset_of(address);
    if (space > Space::Constant ||
        offset + size > (space == Space::Shared ? block_->shared.size()
                                                : block_->program.sizes[static_cast<int>(space)]))
      throw Fault{"an overrun to byte " + std::to_string(offset + size) + " of space " +
                  std::to_string(address >> 60)};
    if (space == Space::Shared) return &block_->shared[offset];
    if (space == Space::Local) return &local_[lane * frame_ + offset];
    if (writes) throw Fault{"a store to constant memory"};
    return space == Space::Parameter
               ? &block_->parameters[offset]
               : const_cast<std::byte*>(&block_->program.constant_memory[offset]);
  }

  void access(const Instruction& instruction, Lanes* const* operands, uint32_t mask) {
    const size_t last = instruction.operands.size() - 1;
    const size_t count = instruction.kind == Kind::Atomic ? 1 : last;
    const size_t width = instruction.type.bits / 8;
    Lanes addresses;
    for_lanes(mask, [&](int lane) {
      uint64_t& address = addresses[lane] = (*operands[last])[lane] + instruction.offset;
      if (instruction.is_shared)
        address = address_in(Space::Shared, static_cast<uint32_t>(address));
      if ((address & (count * width - 1)) != 0) throw Fault{"a misaligned access"};
      std::byte* bytes = bytes_at(address, count * width, lane, instruction.kind != Kind::Load);
      for (size_t i = 0; i < count; ++i, bytes += width) {
        uint64_t& value = (*operands[i])[lane];
        if (instruction.kind == Kind::Store) {
          copy(bytes, &value, width);
          continue;
        }
        uint64_t found = 0;
        copy(&found, bytes, width);
        if (instruction.kind == Kind::Atomic) {
          const uint64_t sum = found + (*operands[1])[lane];
          copy(bytes, &sum, width);
        }
        value = extended(found, instruction.type);
      }
    });
    if (state().counts_sectors) count_sectors(addresses, count * width, mask);
  }

  /// Fixed sizes spare a call.
  static void copy(void* to, const void* from, size_t width) {
    width == 4 ? std::memcpy(to, from, 4)
               : (width == 1 ? std::memcpy(to, from, 1)
                             : (width == 8 ? std::memcpy(to, from, 8) : std::memcpy(to, from, 2)));
  }

  static void count_sectors(const Lanes& addresses, size_t size, uint32_t mask) {
    std::set<uint64_t> distinct;
    std::set<uint64_t> sectors;
    for_lanes(mask, [&](int lane) {
      if (space_of(addresses[lane]) != Space::Global) return;
      distinct.insert(addresses[lane]);
      sectors.insert(addresses[lane] / 32);
    });
    state().bytes_used += static_cast<int64_t>(distinct.size() * size);
    state().sectors += std::ssize(sectors);
  }

  void call(const Instruction& instruction, uint32_t mask) {
    const Function& function = block_->program.functions[instruction.targets.at(0)];
    const auto pass = [&](Variable to, Variable from) {
      for_lanes(mask, [&](int lane) {
        std::memcpy(bytes_at(to.address, to.size, lane, true),
                    bytes_at(from.address, to.size, lane, false), to.size);
      });
    };
    for (size_t i = function.has_result ? 1 : 0; i < function.parameters.size(); ++i)
      pass(function.parameters[i], instruction.arguments.at(i));
    std::vector<Group> groups = {{function.entry, mask}};
    if (run(groups)) unknown("a barrier inside a call");
    if (function.has_result) pass(instruction.arguments[0], function.parameters[0]);
  }

  Block* block_ = nullptr;
  Lanes* verdict_ = nullptr;
  std::vector<Lanes> registers_;
  std::vector<std::byte> local_;
  size_t frame_ = 0;
  std::vector<Group> groups_;
};

}  // namespace

void run(const Program& program, uint32_t blocks, uint32_t threads, size_t shared_bytes,
         std::vector<std::byte> parameters, int device) {
  static auto& warps = *new std::array<Warp, 32>;
  const uint32_t count = (threads + kWarp - 1) / kWarp;
  if (state().alternates_warps) state().reverses_warps = !state().reverses_warps;
  Block block = {program, std::move(parameters), {}, device};
  for (uint32_t index = 0; index < blocks; ++index) {
    block.shared.assign(shared_bytes, std::byte{kPoison});
    for (uint32_t i = 0; i < count; ++i) warps[i].start(block, i * kWarp, {threads, index, blocks});
    for (bool is_running = true; is_running;) {
      is_running = false;
      block.was_any_true = std::exchange(block.is_any_true, false);
      for (uint32_t i = 0; i < count; ++i)
        is_running |= warps[state().reverses_warps ? count - 1 - i : i].resume();
    }
  }
}

}  // namespace simulator
