#include "stridewise/dims.h"

#include "stridewise/detail/fail.h"

namespace stridewise {

void Dims::refuse_more() {
  detail::fail(ErrorCode::Shape, "shape", "got more than {} dimensions, which is the limit",
               kMaxDims);
}

std::string to_string(const Dims& dims) {
  std::string text;
  for (const int64_t value : dims) text += (text.empty() ? "" : ", ") + std::to_string(value);
  return "[" + text + "]";
}

}  // namespace stridewise
