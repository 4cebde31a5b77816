#pragma once

#include <type_traits>

namespace stridewise {

/// The first field of every options struct. Nothing converts to it, so options compile only with
/// their names: `{.dtype = DType::Float32}`, not `{DType::Float32}`.
struct ByName {
  explicit constexpr ByName() = default;
};

namespace detail {

/// Gives a default to a field of an options struct. If any field starts from a constant, GCC first
/// zeroes the whole struct, which is a third of a small call. The question in here keeps GCC from
/// folding the call, except where the language needs a constant.
template <class T>
constexpr T unfolded(T value) {
  static_cast<void>(std::is_constant_evaluated());
  return value;
}

}  // namespace detail
}  // namespace stridewise
