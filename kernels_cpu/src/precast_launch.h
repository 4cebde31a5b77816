#pragma once

#include "stridewise/backend.h"

namespace stridewise::cpu {

using CompileStage = std::unique_ptr<CompiledStage> (*)(const Computation&);

/// Compiles a stage that casts an integer or bool input beforehand, in the calls that broadcast it.
std::unique_ptr<CompiledStage> with_precast(const Computation& computation, CompileStage compile);

}  // namespace stridewise::cpu
