#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "memory.h"

namespace simulator {

inline constexpr int kWarp = 32;
/// A register of each thread in a warp. Signed values are extended, and floats are their bits.
using Lanes = std::array<uint64_t, kWarp>;

template <class Body>
void for_lanes(uint32_t mask, Body body) {
  for (; mask != 0; mask &= mask - 1) body(__builtin_ctz(mask));
}

struct Type {
  /// 'b', 'u', 's', 'f', 'p' for a predicate, or 'r' for bfloat16.
  char kind = 'b';
  int bits = 64;
};

/// Splits one such as "cvt.rn.f32.s64", and remembers which of its modifiers were understood.
class Opcode {
 public:
  explicit Opcode(std::string_view text);

  bool take(std::string_view modifier) { return std::erase(modifiers_, modifier) != 0; }
  /// The place among `choices` of the one that it has, or -1.
  int take_one(std::initializer_list<std::string_view> choices) {
    const auto* found =
        std::find_if(choices.begin(), choices.end(), [&](auto choice) { return take(choice); });
    return found == choices.end() ? -1 : static_cast<int>(found - choices.begin());
  }
  void ignore(std::initializer_list<std::string_view> modifiers) {
    for (const std::string_view modifier : modifiers) take(modifier);
  }
  bool is_understood() const { return modifiers_.empty(); }

  std::string_view name;
  std::vector<Type> types;

 private:
  std::vector<std::string_view> modifiers_;
};

/// Computes `operands[0]` from the others, in the lanes of `mask`. An instruction that carries has
/// the carry flags after its own operands.
using Compute = std::function<void(Lanes* const* operands, uint32_t mask)>;

/// Both are empty for an instruction that is not theirs.
Compute integer_operation(Opcode& opcode);
Compute float_operation(Opcode& opcode);

template <class T>
T as(uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
uint64_t bits_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <class Result, class... Inputs, class Function>
Compute lanewise(Function function) {
  return [function](Lanes* const* operands, uint32_t mask) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      for_lanes(mask, [&](int lane) {
        (*operands[0])[lane] =
            bits_of(static_cast<Result>(function(as<Inputs>((*operands[kIndex + 1])[lane])...)));
      });
    }
    (std::index_sequence_for<Inputs...>());
  };
}

/// Cuts a value to a type's bits, and extends it again.
inline uint64_t extended(uint64_t bits, Type type) {
  const int spare = 64 - type.bits;
  return type.kind == 's' ? static_cast<int64_t>(bits << spare) >> spare : bits << spare >> spare;
}

}  // namespace simulator
