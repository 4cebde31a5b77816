// The order in which the blocks of reductions and scans run.
#pragma once

#include <cstdint>

namespace stridewise::cpu {

/// Blocks lie in lines along one kept loop.
struct BlockPlace {
  /// The position in all other kept loops.
  int64_t line;
  /// How many blocks come before it in that line.
  int64_t along;
};

/// Where the block with this number lies. The kept loops inside the lines' own count `inner_lines`
/// lines. Their blocks share cache lines, so they get consecutive numbers.
inline BlockPlace place_of_block(int64_t number, int64_t blocks_in_line, int64_t inner_lines) {
  const int64_t outer = number / inner_lines;
  return {outer / blocks_in_line * inner_lines + number % inner_lines, outer % blocks_in_line};
}

}  // namespace stridewise::cpu
