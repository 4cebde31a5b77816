#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <string>

#include "stridewise/config.h"
#include "stridewise/printing.h"

namespace stridewise {

inline constexpr size_t kMaxDims = 16;

// In inference, a size that depends on data stands in a shape as a negative number, which holds its
// upper bound and a serial number. So it equals only its own copies, and broadcasts like any size.

inline constexpr int kBoundBits = 40;

/// A new size from 0 to `bound`, which must be below 2^40. A bound of 0 gives plain 0.
STRIDEWISE_API int64_t unknown_size(int64_t bound);

constexpr bool is_unknown_size(int64_t size) {
  return size < INT64_MIN / 2 && size >= INT64_MIN + (int64_t{1} << kBoundBits);
}

/// The most that a size can be. A known one is its own bound.
constexpr int64_t size_bound(int64_t size) {
  return is_unknown_size(size) ? size & ((int64_t{1} << kBoundBits) - 1) : size;
}

/// One integer per dimension: a shape, strides or a list of dimensions. It never allocates, and
/// refuses more than kMaxDims values.
class STRIDEWISE_API Dims {
 public:
  using value_type = int64_t;
  using const_iterator = const int64_t*;

  Dims() { std::memset(values_.data(), 0, kUsualDims * sizeof(int64_t)); }
  Dims(std::initializer_list<int64_t> values) : Dims(values.begin(), values.end()) {}

  template <std::input_iterator Iterator>
  Dims(Iterator first, Iterator last) : Dims() {
    for (; first != last; ++first) push_back(static_cast<int64_t>(*first));
  }

  /// From a vector, an array or a span of integers.
  template <class Range>
  requires std::is_integral_v<typename Range::value_type> Dims(const Range& values)
      : Dims(values.begin(), values.end()) {}

  static Dims filled(size_t count, int64_t value) {
    Dims dims;
    for (size_t i = 0; i < count; ++i) dims.push_back(value);
    return dims;
  }

  Dims(const Dims& other) noexcept { assign(other); }
  Dims& operator=(const Dims& other) noexcept {
    if (this != &other) assign(other);
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const int64_t* data() const { return values_.data(); }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + size_; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return begin() + size_; }
  int64_t operator[](size_t index) const { return values_[index]; }
  int64_t& operator[](size_t index) { return values_[index]; }
  int64_t back() const { return values_[size_ - 1]; }
  int64_t& back() { return values_[size_ - 1]; }

  /// A shape with each unknown size at its bound.
  Dims bounds() const {
    Dims known = *this;
    for (int64_t& size : known) size = size_bound(size);
    return known;
  }

  void push_back(int64_t value) {
    if (size_ == kMaxDims) refuse_more();
    values_[size_++] = value;
  }
  void insert(size_t index, int64_t value);
  void erase(size_t index);

  friend bool operator==(const Dims& a, const Dims& b) {
    if (a.size_ != b.size_) return false;
    for (size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  /// Copies touch only this many values unless there are more, which keeps small calls cheap.
  static constexpr size_t kUsualDims = 4;

  void assign(const Dims& other) {
    size_ = other.size_;
    std::memcpy(values_.data(), other.data(), kUsualDims * sizeof(int64_t));
    if (size_ > kUsualDims) [[unlikely]]
      assign_rest(other);
  }
  void assign_rest(const Dims& other) noexcept;
  [[noreturn]] static void refuse_more();

  size_t size_ = 0;
  std::array<int64_t, kMaxDims> values_;
};

using Shape = Dims;
/// Counted in elements. They may be zero or negative.
using Strides = Dims;

/// "[2, 3]", or "[<=6, 2]" with an unknown size.
STRIDEWISE_API std::string to_string(const Dims& dims);

template <>
inline constexpr bool kPrintable<Dims> = true;

}  // namespace stridewise
