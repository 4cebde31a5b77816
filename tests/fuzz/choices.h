#pragma once

#include <stridewise/stridewise.h>

namespace stridewise::test {

/// A fuzzer's bytes as a series of choices. Past their end, each choice is the first.
class Choices {
 public:
  explicit Choices(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  T raw() {
    T value = {};
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
  }
  int below(size_t count) { return static_cast<int>(raw<uint8_t>() % count); }
  bool rarely() { return raw<uint8_t>() >= 240; }
  const auto& among(const auto& options) { return options[below(std::size(options))]; }

  /// Mostly from `low` to `high`, but also near any power of two, or anything.
  int64_t integer(int low, int high) {
    if (!rarely()) return low + below(high - low + 1);
    if (rarely()) return raw<int64_t>();
    const uint64_t power = uint64_t{1} << below(64);
    const uint64_t near = power + below(3) - 1;
    return static_cast<int64_t>(below(2) == 0 ? near : -near);
  }

 private:
  std::string_view rest_;
};

inline void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken promise: " + promise);
}

/// The code of the refusal, if there is one.
std::optional<ErrorCode> refusal_of(auto call) {
  try {
    call();
    return std::nullopt;
  } catch (const Error& error) {
    return error.code();
  }
}

/// Gives no byte to spare, so that a sanitizer sees every overrun, and nothing large.
class ExactAllocator final : public Allocator {
 public:
  static constexpr size_t kMostBytes = 1 << 22;

  ExactAllocator() { set_default_allocator(this); }
  ~ExactAllocator() override { set_default_allocator(nullptr); }

  void* allocate(size_t bytes) override {
    return bytes <= kMostBytes ? operator new(bytes, std::align_val_t(kAlignment)) : nullptr;
  }
  void deallocate(void* data, size_t /*bytes*/) noexcept override {
    operator delete(data, std::align_val_t(kAlignment));
  }
};

}  // namespace stridewise::test
