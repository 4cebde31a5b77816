// Several tensors of a stage may be neighbouring channels of one array, as `x[..., 0]` and
// `x[..., 1]` are, or the parts of a `stack` along the last dimension. One pass of a mover then
// splits or interleaves them all. Only their addresses show that, so it is found out in each run.
#pragma once

#include "tiling.h"

namespace stridewise::cpu {

/// Whether an operand has gaps that other channels could fill, in rows that are long enough to move
/// with those.
bool could_be_channel(const Plan& plan, const Tiling& tiling, size_t operand);

struct Channel {
  size_t operand;
  /// How many channels this operand's move takes: 1 if it is alone, all of them if it is an array's
  /// first, and 0 if it is one of the others.
  int64_t count = 1;
};

/// Sorts some operands so that the channels of each array follow each other, and counts those.
void group_channels(const Plan& plan, const Tiling& tiling, std::byte* const* tensors,
                    std::span<Channel> operands);

}  // namespace stridewise::cpu
