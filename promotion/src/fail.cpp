#include "stridewise/detail/fail.h"

#include <fmt/args.h>
#include <fmt/format.h>

namespace stridewise::detail {

std::string format_texts(std::string_view format, std::initializer_list<std::string> texts) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& text : texts) arguments.push_back(std::cref(text));
  return fmt::vformat(format, arguments);
}

std::string text_of(double value) { return fmt::format("{}", value); }

std::string text_of(const void* pointer) { return fmt::format("{}", pointer); }

void throw_error(ErrorCode code, std::string_view caller, const std::string& message) {
  throw Error(code, formatted("{}: {}", caller, message));
}

}  // namespace stridewise::detail
