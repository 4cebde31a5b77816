#include "stridewise/detail/fail.h"

namespace stridewise::detail {

void throw_error(ErrorCode code, std::string_view caller, fmt::string_view format,
                 fmt::format_args arguments) {
  throw Error(code, fmt::format("{}: {}", caller, fmt::vformat(format, arguments)));
}

}  // namespace stridewise::detail
