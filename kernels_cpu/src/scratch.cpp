#include "scratch.h"

#include <bit>
#include <new>
#include <utility>

namespace stridewise::cpu {
namespace {

/// A larger block goes back to the system after each use.
constexpr int64_t kLargestKept = int64_t{4} << 20;

struct KeptBlocks {
  struct Block {
    std::byte* data = nullptr;
    int64_t bytes = 0;
  };

  /// One for each depth of nesting: a stage may gather, then copy to another layout, then reduce.
  std::array<Block, 3> blocks = {};
  size_t depth = 0;
  /// Set once the thread's destructors have run.
  bool is_closed = false;
};

constinit thread_local KeptBlocks kept;

void free_block(std::byte* data) { operator delete (data, std::align_val_t{kAlignment}); }

struct BlockCleaner {
  ~BlockCleaner() {
    kept.is_closed = true;
    for (KeptBlocks::Block& block : kept.blocks) free_block(std::exchange(block, {}).data);
  }
};

}  // namespace

ThreadScratch::ThreadScratch(int64_t bytes) {
  const bool may_keep = kept.depth < kept.blocks.size() && bytes <= kLargestKept;
  KeptBlocks::Block block =
      may_keep ? std::exchange(kept.blocks[kept.depth], {}) : KeptBlocks::Block();
  if (block.bytes < bytes) {
    free_block(block.data);
    block.bytes = may_keep ? static_cast<int64_t>(std::bit_ceil<uint64_t>(bytes)) : bytes;
    block.data = static_cast<std::byte*>(operator new (block.bytes, std::align_val_t{kAlignment}));
  }
  data_ = block.data;
  bytes_ = block.bytes;
  ++kept.depth;
}

ThreadScratch::~ThreadScratch() {
  if (--kept.depth >= kept.blocks.size() || bytes_ > kLargestKept || kept.is_closed) {
    free_block(data_);
    return;
  }
  static thread_local const BlockCleaner kCleaner;
  kept.blocks[kept.depth] = {data_, bytes_};
}

}  // namespace stridewise::cpu
