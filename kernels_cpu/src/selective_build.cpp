#include "selective_build.h"

#include "stridewise/cpu/run.h"
#include "stridewise/detail/fail.h"
#include "stridewise/op.h"

namespace stridewise::cpu {

bool has_casts_to(DType dtype) { return kMovedDTypes.contains(dtype); }

void refuse_excluded(OpId op, DType dtype) {
  const std::string_view name = op_of(op).name;
  if (!is_included(op))
    detail::fail(ErrorCode::UnknownOp, name,
                 "this build leaves the op out; STRIDEWISE_OPS adds it");
  detail::fail(ErrorCode::DType, name, "this build computes only in {}; STRIDEWISE_DTYPES adds {}",
               kIncludedDTypes, dtype);
}

void refuse_excluded_sort_and_select() {
  detail::fail(ErrorCode::UnknownOp, "sorting and selection",
               "this build leaves these ops out; STRIDEWISE_OPS adds them");
}

void refuse_excluded_cast(DType from, DType to) {
  detail::fail(ErrorCode::DType, "cast",
               "this build has none from {} to {}; STRIDEWISE_DTYPES adds {}", from, to,
               kMovedDTypes.contains(from) ? to : from);
}

}  // namespace stridewise::cpu
