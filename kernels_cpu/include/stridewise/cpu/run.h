// The CPU back end, as runtime/ sees it.
#pragma once

#include <atomic>

#include "stridewise/backend.h"

namespace stridewise::cpu {

const Backend& backend();

/// Whether the build has the casts to a dtype. A selective one may not.
bool has_casts_to(DType dtype);

/// A SIMD target that can be chosen. `chosen` is null until the first call has made the choice.
struct Choice;
STRIDEWISE_HIDDEN extern constinit std::atomic<const Choice*> chosen;
const Choice& active_choice();

/// How often `set_tuning` has been called.
STRIDEWISE_HIDDEN extern constinit std::atomic<uint32_t> retunings;

/// Its low 24 bits differ between SIMD targets, and between tunings. A compiled stage keeps those
/// that it was compiled for.
inline uintptr_t target_key() {
  const Choice* choice = chosen.load(std::memory_order_relaxed);
  return reinterpret_cast<uintptr_t>(choice != nullptr ? choice : &active_choice()) +
         (uintptr_t{retunings.load(std::memory_order_relaxed)} << 8);
}

}  // namespace stridewise::cpu
