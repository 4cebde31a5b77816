#pragma once

#include <cstddef>

#include "stridewise/config.h"

namespace stridewise {

/// The numbers that tune a definition and are the same for all elements, such as a tolerance. A
/// computation in float32 or a half dtype gets them rounded to float32.
struct Settings {
  double values[3] = {};

  STRIDEWISE_HOST_DEVICE constexpr double operator[](size_t index) const { return values[index]; }
};

}  // namespace stridewise
