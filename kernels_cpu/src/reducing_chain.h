// The shortest chain that reduces: it loads lines, and adds each line or each column to its lane.
#pragma once

#include "chain.h"
#include "stridewise/cpu/reduction_kernels.h"

namespace stridewise::cpu {

/// The tile's dtype is Float32 or a half, and the action is one that reduces.
inline void reduce_in_chain(const ChainTable& chains, Link::Action action, LaneSpan lanes,
                            const Tile& tile, DType dtype, Traffic* traffic) {
  Link links[] = {Link(Link::Action::Load, array_of(dtype), 0),
                  Link(action, Link::Operand::Lanes, 1), Link(Link::Action::End)};
  links[0].dtype = dtype;
  links[0].prefetches =
      traffic != nullptr && traffic->prefetches_short_lines && traffic->kernel_prefetcher;
  void* const arrays[] = {const_cast<std::byte*>(tile.data), &lanes};
  const int64_t strides[] = {tile.row_stride, 0};
  chains.of_floats.run(links, {arrays, strides, tile.columns, tile.rows, nullptr,
                               links[0].prefetches ? traffic : nullptr});
}

}  // namespace stridewise::cpu
