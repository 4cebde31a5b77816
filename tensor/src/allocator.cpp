#include "allocator.h"

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(data, bytes)
#endif

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "stridewise/detail/immortal.h"

namespace stridewise {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

/// It lies just before an allocation's data.
struct Header {
  void* block;
  size_t bytes;
};

/// From so many bytes on, an allocation is huge.
constexpr size_t kHugeBytes = size_t{16} << 20;

/// A huge block is mapped where it can get huge pages. malloc might carve it from small pages that
/// other code has used, and MADV_FREE then takes longer than an op that fills the block.
void* new_block(size_t bytes, size_t padding) {
#ifdef MADV_HUGEPAGE
  if (bytes >= kHugeBytes) {
    void* block =
        mmap(nullptr, bytes + padding, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block != MAP_FAILED ? block : nullptr;
  }
#endif
  return std::malloc(bytes + padding);
}

void release(Header* header) {
  if (header == nullptr) return;
#ifdef MADV_HUGEPAGE
  if (header->bytes >= kHugeBytes) {
    ASAN_UNPOISON_MEMORY_REGION(header + 1, header->bytes);
    // A huge allocation is aligned to kHugePage, so that was its padding.
    munmap(header->block, header->bytes + kHugePage);
    return;
  }
#endif
  std::free(header->block);
}

/// Up to kCount freed allocations, each of kLeast bytes or more and at most kMost.
template <size_t kCount, size_t kLeast, size_t kMost>
class Spares {
 public:
  static bool suit(size_t bytes) { return bytes >= kLeast && bytes <= kMost; }

  /// The data of one that is large enough and wastes little, or null.
  void* take(size_t bytes) {
    if (!suit(bytes)) return nullptr;
    for (std::atomic<Header*>& slot : slots_) {
      Header* header = slot.exchange(nullptr);
      if (header == nullptr) continue;
      if (header->bytes >= bytes && header->bytes - bytes <= bytes / 4) {
        ASAN_UNPOISON_MEMORY_REGION(header + 1, bytes);
        return header + 1;
      }
      release(slot.exchange(header));
    }
    return nullptr;
  }

  /// The newest is first, since it is the likeliest to be in the cache. The oldest may be released.
  void keep(Header* header) {
    ASAN_POISON_MEMORY_REGION(header + 1, header->bytes);
    for (size_t i = 0; i < kCount && header != nullptr; ++i) header = slots_[i].exchange(header);
    release(header);
  }

  void clear() {
    for (std::atomic<Header*>& slot : slots_) release(slot.exchange(nullptr));
  }

 private:
  std::array<std::atomic<Header*>, kCount> slots_ = {};
};

/// Aligns inside a larger block. That is malloc's unless it is huge: unlike aligned_alloc, malloc
/// has per-thread caches, and unlike mmap it reuses freed pages.
///
/// malloc returns large blocks to the system, which then clears each page again for the next
/// result. That can take ten times as long as a simple op, so a few such blocks are kept as spares.
/// The system may take the pages of the huge ones back whenever it is short of memory.
class SystemAllocator final : public Allocator {
 public:
  void* allocate(size_t bytes) override {
    if (void* spare = large_.take(bytes)) return spare;
    if (void* spare = huge_.take(bytes)) return spare;
    if (void* data = allocate_new(bytes)) return data;
    large_.clear();
    huge_.clear();
    return allocate_new(bytes);
  }

  void deallocate(void* data, [[maybe_unused]] size_t bytes) noexcept override {
    Header* header = static_cast<Header*>(data) - 1;
    if (Large::suit(header->bytes)) return large_.keep(header);
#ifdef MADV_FREE
    if (Huge::suit(bytes) && madvise(data, bytes & -kHugePage, MADV_FREE) == 0)
      return huge_.keep(header);
#endif
    release(header);
  }

 private:
  static constexpr size_t kMiB = size_t{1} << 20;
  using Large = Spares<4, kMiB / 8, kHugeBytes - 1>;
  using Huge = Spares<2, kHugeBytes, 256 * kMiB>;

  static void* allocate_new(size_t bytes) {
    const bool large = bytes >= 2 * kHugePage;
    const size_t alignment = large ? kHugePage : kAlignment;
    if (bytes > SIZE_MAX - alignment) return nullptr;
    static_assert(sizeof(Header) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__,
                  "the gap before the data holds it");
    auto* block = static_cast<std::byte*>(new_block(bytes, alignment));
    if (block == nullptr) return nullptr;
    void* data = block + alignment - (reinterpret_cast<uintptr_t>(block) & (alignment - 1));
#ifdef MADV_HUGEPAGE
    if (large) madvise(data, bytes, MADV_HUGEPAGE);  // Only advice, so a failure is harmless.
#endif
    static_cast<Header*>(data)[-1] = {block, bytes};
    return data;
  }

  Large large_;
  Huge huge_;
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
