#pragma once

#include <iosfwd>
#include <string>

namespace stridewise {

/// True for the types whose `to_string` also serves `<<`.
template <class T>
inline constexpr bool kPrintable = false;

template <class Traits, class T>
requires kPrintable<T>
auto& operator<<(std::basic_ostream<char, Traits>& stream, const T& value) {
  return stream << to_string(value);
}

}  // namespace stridewise
