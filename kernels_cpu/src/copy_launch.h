#pragma once

#include "program.h"
#include "stridewise/backend.h"

namespace stridewise::cpu {

/// For a program that `is_plain_copy`, which may also be a fill.
Launch* launch_copy(const Program& program, const Plan& plan, Launch::Memory& memory);

}  // namespace stridewise::cpu
