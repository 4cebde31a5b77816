#include "allocator.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "stridewise/detail/immortal.h"

namespace stridewise {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

/// Aligns inside a larger malloc block, whose address it keeps just before the data. Unlike
/// aligned_alloc, that reaches malloc's per-thread caches; unlike mmap, it reuses freed pages.
class SystemAllocator final : public Allocator {
 public:
  void* allocate(size_t bytes) override {
    const bool large = bytes >= 2 * kHugePage;
    const size_t alignment = large ? kHugePage : kAlignment;
    if (bytes > SIZE_MAX - alignment) return nullptr;
    auto* block = static_cast<std::byte*>(std::malloc(bytes + alignment));
    if (block == nullptr) return nullptr;
    void* data = block + alignment - (reinterpret_cast<uintptr_t>(block) & (alignment - 1));
#ifdef MADV_HUGEPAGE
    if (large) madvise(data, bytes, MADV_HUGEPAGE);  // Only advice, so a failure is harmless.
#endif
    static_cast<void**>(data)[-1] = block;
    return data;
  }

  void deallocate(void* data, size_t /*bytes*/) noexcept override {
    std::free(static_cast<void**>(data)[-1]);
  }
};

/// So few bytes share a block with their owners' count, which saves a call of malloc.
struct SmallBlock {
  static constexpr size_t kBytes = 128;

  SmallBlock() {}  // NOLINT(modernize-use-equals-default): that would zero it.
  void* data() { return &bytes[-reinterpret_cast<uintptr_t>(this) % kAlignment]; }

  std::array<std::byte, kBytes + kAlignment> bytes;
};

constinit detail::Immortal<SystemAllocator> built_in;
constinit std::atomic<Allocator*> current = &built_in.value;

}  // namespace

std::shared_ptr<void> detail::allocate_owned(Allocator& allocator, size_t bytes) {
  if (&allocator == &built_in.value && bytes <= SmallBlock::kBytes) {
    auto block = std::make_shared<SmallBlock>();
    void* data = block->data();
    return {std::move(block), data};
  }
  void* block = allocator.allocate(bytes);
  if (block == nullptr) return nullptr;
  return {block, [&allocator, bytes](void* data) { allocator.deallocate(data, bytes); }};
}

Allocator& default_allocator() { return *current.load(std::memory_order_acquire); }

void set_default_allocator(Allocator* allocator) {
  current.store(allocator != nullptr ? allocator : &built_in.value, std::memory_order_release);
}

}  // namespace stridewise
