#pragma once

#include "stridewise/op.h"
#include "stridewise/prepared.h"

namespace stridewise::detail {

PreparedCall prepare_op(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
                        std::span<const TensorSpec* const> outs);

}  // namespace stridewise::detail
