#include "stridewise/dims.h"

#include <atomic>

#include "stridewise/detail/fail.h"

namespace stridewise {

void Dims::insert(size_t index, int64_t value) {
  push_back(value);
  std::rotate(begin() + index, end() - 1, end());
}

void Dims::erase(size_t index) {
  std::copy(begin() + index + 1, end(), begin() + index);
  --size_;
}

void Dims::assign_rest(const Dims& other) noexcept {
  std::copy(other.begin() + kUsualDims, other.end(), begin() + kUsualDims);
}

void Dims::refuse_more() {
  detail::fail(ErrorCode::Shape, "shape", "got more than {} dimensions, which is the limit",
               kMaxDims);
}

int64_t unknown_size(int64_t bound) {
  constexpr uint64_t kSerials = (uint64_t{1} << (62 - kBoundBits)) - 1;
  static constinit std::atomic<uint64_t> made = 0;
  if (bound >> kBoundBits != 0) {
    detail::fail(ErrorCode::Shape, "shape",
                 "a size that depends on data has the bound {}, but needs one from 0 to below 2^{}",
                 bound, kBoundBits);
  }
  const uint64_t serial = made.fetch_add(1, std::memory_order_relaxed) % kSerials + 1;
  return bound == 0 ? 0 : INT64_MIN + static_cast<int64_t>(serial << kBoundBits) + bound;
}

std::string to_string(const Dims& dims) {
  std::string text;
  for (const int64_t value : dims) {
    text.append(text.empty() ? "" : ", ").append(is_unknown_size(value) ? "<=" : "");
    text += std::to_string(size_bound(value));
  }
  return "[" + text + "]";
}

}  // namespace stridewise
