#pragma once

#include <cstdint>

namespace stridewise {

/// Below this many bytes, sums of a few offsets cannot overflow either.
inline constexpr int64_t kMaxBytes = int64_t{1} << 60;

}  // namespace stridewise
