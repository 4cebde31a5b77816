#pragma once

namespace stridewise {

/// The first field of every options struct. Nothing converts to it, so options compile only with
/// their names: `{.dtype = DType::Float32}`, not `{DType::Float32}`.
struct ByName {
  explicit constexpr ByName() = default;
};

namespace detail {

/// Gives a default to a field of an options struct, without being a constant expression. If any
/// field starts from a constant, GCC first zeroes the whole struct, which is a third of a small
/// call.
template <class T>
T unfolded(T value) {
  return value;
}

}  // namespace detail
}  // namespace stridewise
