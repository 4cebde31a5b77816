#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "support/elements.h"

namespace stridewise::test {

/// Memory between two pages that fault when touched.
class Guarded {
 public:
  static constexpr int64_t kBytes = int64_t{16} << 20;
  static constexpr int kFiller = 0xA5;

  Guarded()
      : block_(static_cast<std::byte*>(
            mmap(nullptr, kBytes + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    if (mprotect(block_ + page_, kBytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() { munmap(block_, kBytes + 2 * page_); }

  /// A tensor that ends at the last byte, or starts `gap` parts after the first. Its span and a
  /// margin around it hold kFiller.
  Tensor place(const TensorSpec& spec, std::optional<int64_t> gap = std::nullopt) {
    constexpr int64_t kMargin = 128;
    const int64_t span = spec.end_offset() - spec.begin_offset();
    const int64_t start = gap ? *gap * itemsize(to_real(spec.dtype())) : kBytes - span;
    if (start < 0 || start + span > kBytes) throw std::length_error("the tensor is too large");
    std::byte* memory = block_ + page_;
    filled_ = {memory + std::max<int64_t>(start - kMargin, 0),
               memory + std::min(start + span + kMargin, kBytes)};
    std::memset(filled_.data(), kFiller, filled_.size());
    return from_blob(memory + start - spec.begin_offset(), spec.shape(), spec.strides(),
                     spec.dtype());
  }

  /// Whether only that tensor's elements were written. It overwrites them.
  bool only_changed(const Tensor& placed) const {
    for (int64_t i = 0; i < placed.numel(); ++i)
      std::memset(address_of(placed, i), kFiller, itemsize(placed.dtype()));
    return std::all_of(filled_.begin(), filled_.end(),
                       [](std::byte byte) { return byte == std::byte{kFiller}; });
  }

 private:
  int64_t page_ = sysconf(_SC_PAGESIZE);
  std::byte* block_;
  std::span<std::byte> filled_;
};

}  // namespace stridewise::test
