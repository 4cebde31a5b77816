#include "memory/heap.h"

namespace {

using stridewise::test::heap;

void* counted(auto allocate, int more_blocks = 1) {
  const int64_t request = heap.requests++;
  if (request >= heap.first_failure && request <= heap.last_failure) return nullptr;
  heap.live += more_blocks;
  return allocate();
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);

void* malloc(size_t bytes) {
  return counted([=] { return __libc_malloc(bytes); });
}
void* calloc(size_t count, size_t bytes) {
  return counted([=] { return __libc_calloc(count, bytes); });
}
void* realloc(void* data, size_t bytes) {
  return counted([=] { return __libc_realloc(data, bytes); }, data == nullptr ? 1 : 0);
}
void* memalign(size_t alignment, size_t bytes) {
  return counted([=] { return __libc_memalign(alignment, bytes); });
}
void* aligned_alloc(size_t alignment, size_t bytes) { return memalign(alignment, bytes); }
void free(void* data) {
  heap.live -= data != nullptr ? 1 : 0;
  __libc_free(data);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
