// The CPU back end, as api/ sees it.
#pragma once

#include "stridewise/backend.h"

namespace stridewise::cpu {

const Backend& backend();

inline constexpr size_t kLaunchSize = 4096;

/// `Backend::prepare` in the caller's memory, of kLaunchSize bytes aligned as malloc's is.
Launch* prepare_at(void* memory, const Plan& plan, const Computation& computation);

/// Differs between SIMD targets. A launch keeps the target that it was prepared for.
uintptr_t target_key();

}  // namespace stridewise::cpu
