#pragma once

#include "stridewise/plan.h"

namespace stridewise::detail {

/// Refuses an integer divisor with a 0 in it, before anything is written.
void check_divisors(std::string_view name, std::span<const std::string_view> input_names,
                    const TypeRule& rule, const Plan& plan, const Context& context);

}  // namespace stridewise::detail
