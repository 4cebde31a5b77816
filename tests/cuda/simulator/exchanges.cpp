// PTX's instructions across the lanes of a warp.
#include "program.h"

namespace simulator {
namespace {

/// Its operands are the value and the flag that it gives, then the value, the lane and the bounds.
Compute shuffle(int mode) {
  return [mode](Lanes* const* operands, uint32_t mask) {
    const Lanes values = *operands[2];
    for_lanes(mask, [&](int lane) {
      const int given = static_cast<int>((*operands[3])[lane] % kWarp);
      const int segment = static_cast<int>(((*operands[4])[lane] >> 8) % kWarp);
      const int bound =
          (lane & segment) | (static_cast<int>((*operands[4])[lane] % kWarp) & ~segment);
      const int source = std::array{lane - given, lane + given, lane ^ given,
                                    (lane & segment) | (given & ~segment)}[mode];
      const bool is_inside = mode == 0 ? source >= bound : source <= bound;
      (*operands[0])[lane] =
          !is_inside ? values[lane] : ((mask >> source & 1) != 0 ? values[source] : kPoison);
      (*operands[1])[lane] = is_inside ? 1 : 0;
    });
  };
}

/// Gives each lane a function of the members' values.
template <class Function>
Compute among_members(Function function) {
  return [function](Lanes* const* operands, uint32_t mask) {
    const Lanes values = *operands[1];
    for_lanes(mask, [&](int lane) {
      (*operands[0])[lane] = function(values, static_cast<uint32_t>(mask & (*operands[2])[lane]));
    });
  };
}

}  // namespace

Compute exchange_operation(Opcode& opcode) {
  if (opcode.name == "bar" && opcode.take("warp"))
    return [](Lanes* const* /*operands*/, uint32_t /*mask*/) {};
  if (opcode.name == "shfl") return shuffle(opcode.take_one({"up", "down", "bfly", "idx"}));
  if (opcode.name == "vote") {
    return among_members(
        [mode = opcode.take_one({"ballot", "any", "all"})](const Lanes& values, uint32_t members) {
          uint32_t ballot = 0;
          for_lanes(members, [&](int lane) { ballot |= (values[lane] & 1) << lane; });
          return std::array<uint32_t, 3>{ballot, ballot != 0, ballot == members}.at(mode);
        });
  }
  if (opcode.name == "redux" && opcode.take("add")) {
    return among_members([](const Lanes& values, uint32_t members) {
      uint64_t sum = 0;
      for_lanes(members, [&](int lane) { sum += values[lane]; });
      return sum;
    });
  }
  return {};
}

}  // namespace simulator
