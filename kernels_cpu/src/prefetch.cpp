#include "prefetch.h"

#include <cstddef>

namespace stridewise::cpu {

void Prefetcher::advance(void** arrays, std::span<const uint8_t> itemsizes, int64_t count) const {
  for (const int64_t size : itemsizes) {
    auto* const array = static_cast<std::byte*>(*arrays);
    step(count * size, array);
    *arrays++ = array + count * size;
  }
}

}  // namespace stridewise::cpu
