#pragma once

#include <memory>

#include "stridewise/context.h"

namespace stridewise::detail {

/// Memory that goes back to its allocator with the last owner, or null if there is none.
std::shared_ptr<void> allocate_owned(Allocator& allocator, size_t bytes);

}  // namespace stridewise::detail
