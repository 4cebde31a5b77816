#pragma once

#include "stridewise/outline.h"
#include "stridewise/plan.h"

namespace stridewise::detail {

/// Refuses the integers that the inputs' roles forbid, before anything is written.
void check_values(std::string_view name, std::span<const std::string_view> input_names,
                  const TypeRule& rule, Rules rules, const Plan& plan, const Context& context);

/// Runs an op that is not elementwise, allocating the results that are not given.
void run_outlined(const Outline& outline, const Context& context,
                  std::span<std::optional<Tensor>> results);

}  // namespace stridewise::detail
