// The kernels that this build has. cmake/selection.cmake defines the macros if some are left out.
#pragma once

#include "stridewise/catalogue.h"
#include "stridewise/dtype.h"

namespace stridewise::cpu {

constexpr bool is_built([[maybe_unused]] OpId op) {
#ifdef STRIDEWISE_CHOSEN_OPS
  for (const OpId chosen : {STRIDEWISE_CHOSEN_OPS}) {
    if (chosen == op) return true;
  }
  return false;
#else
  return true;
#endif
}

#define STRIDEWISE_COUNT_BUILT(name, ...) +is_built(OpId::name)  // NOLINT(*-macro-parentheses)
/// These ops share their kernels, so any of them brings all.
inline constexpr bool kBuildsPicking = 0 < STRIDEWISE_PICKING_OPS(STRIDEWISE_COUNT_BUILT);
#undef STRIDEWISE_COUNT_BUILT

/// A dtype with the float that it computes in or consists of.
constexpr DTypeSet with_parts(DType dtype) { return {dtype, widen_half(to_real(dtype))}; }

/// What elementwise ops compute in. Masks always need bool.
inline constexpr DTypeSet kBuiltDTypes = [] {
#ifdef STRIDEWISE_CHOSEN_DTYPES
  DTypeSet set = DType::Bool;
  for (const char* name : {STRIDEWISE_CHOSEN_DTYPES}) set |= with_parts(*parse_dtype(name));
  return set;
#else
  return kAllDTypes;
#endif
}();

/// What casts and reductions take. Indices, factories and accumulators need the wide dtypes.
inline constexpr DTypeSet kMovedDTypes =
    kBuiltDTypes | DType::Int64 | DType::Float64 |
    (kBuiltDTypes.intersects(kComplexes) ? DType::Complex128 : DTypeSet());

/// Refuses a call whose op was left out, or else its dtype.
[[noreturn]] void refuse_unbuilt(OpId op, DType dtype);
[[noreturn]] void refuse_unbuilt_picking();
[[noreturn]] void refuse_unbuilt_cast(DType from, DType to);

}  // namespace stridewise::cpu
