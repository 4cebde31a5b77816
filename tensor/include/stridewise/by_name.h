#pragma once

namespace stridewise {

/// The first field of every options struct. Nothing converts to it, so options compile only with
/// their names: `{.dtype = DType::Float32}`, not `{DType::Float32}`.
struct ByName {
  explicit constexpr ByName() = default;
};

}  // namespace stridewise
