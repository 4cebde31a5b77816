#pragma once

#include "program.h"

namespace stridewise::cpu {

/// The least work, in elements times cost, that pays for a thread. docs/performance.md has the
/// measurement.
inline constexpr int64_t kGrain = int64_t{32} << 10;

inline bool is_worth_threads(int64_t numel, int cost) {
  return numel >= 2 * kGrain || numel * cost >= 2 * kGrain;
}

/// Splits a plan among the context's threads, which compute in the caller's floating-point mode.
/// The first exception of a kernel is thrown again here.
void run_parallel(const Target& target, const Plan& plan, const Program& program,
                  const Context& context);

}  // namespace stridewise::cpu
