// How the library's sources refuse a call. It includes fmt, so no public header includes it.
#pragma once

#include <fmt/format.h>

#include <string_view>

#include "stridewise/error.h"
#include "stridewise/printing.h"

namespace stridewise::detail {

[[noreturn]] void throw_error(ErrorCode code, std::string_view caller, fmt::string_view format,
                              fmt::format_args arguments);

template <class T>
decltype(auto) formattable(const T& value) {
  if constexpr (kPrintable<T>) {
    return to_string(value);
  } else {
    return (value);
  }
}

/// Throws an Error that reads "caller: message". The library's printable types are arguments too.
template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, std::string_view caller,
                                                 fmt::string_view format,
                                                 const Arguments&... arguments) {
  [&](const auto&... values) {
    throw_error(code, caller, format, fmt::make_format_args(values...));
  }(formattable(arguments)...);
  __builtin_unreachable();
}

}  // namespace stridewise::detail
