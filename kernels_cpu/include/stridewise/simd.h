// The choice of instruction set for the CPU kernels.
#pragma once

#include <string_view>
#include <vector>

#include "stridewise/config.h"

namespace stridewise {

/// The targets that this build has and this CPU runs, best first: some of "avx512", "avx2" and
/// "baseline" (SSE4.2) on x86-64, and "neon" on Arm.
STRIDEWISE_API std::vector<std::string_view> simd_targets();

/// The target in use: the best one, unless the environment variable STRIDEWISE_SIMD names another.
STRIDEWISE_API std::string_view simd_target();

/// Switches every thread's later calls to one of `simd_targets()`.
STRIDEWISE_API void set_simd_target(std::string_view name);

}  // namespace stridewise
