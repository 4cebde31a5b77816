#pragma once

namespace stridewise::detail {

/// A global that is never destroyed, so that the destructors of other globals can still use it.
template <class T>
union Immortal {
  constexpr Immortal() : value() {}
  ~Immortal() {}  // NOLINT(modernize-use-equals-default): a union's default one is deleted.

  T value;
};

}  // namespace stridewise::detail
