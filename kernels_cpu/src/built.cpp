#include "built.h"

#include "stridewise/detail/fail.h"
#include "stridewise/op.h"

namespace stridewise::cpu {

void refuse_unbuilt(OpId op, DType dtype) {
  const std::string_view name = op_of(op).name;
  if (!is_built(op))
    detail::fail(ErrorCode::UnknownOp, name,
                 "this build leaves the op out; STRIDEWISE_OPS adds it");
  detail::fail(ErrorCode::DType, name, "this build computes only in {}; STRIDEWISE_DTYPES adds {}",
               kBuiltDTypes, dtype);
}

void refuse_unbuilt_picking() {
  detail::fail(ErrorCode::UnknownOp, "sorting and selection",
               "this build leaves these ops out; STRIDEWISE_OPS adds them");
}

void refuse_unbuilt_cast(DType from, DType to) {
  detail::fail(ErrorCode::DType, "cast",
               "this build has none from {} to {}; STRIDEWISE_DTYPES adds {}", from, to,
               kMovedDTypes.contains(from) ? to : from);
}

}  // namespace stridewise::cpu
