#include "lowerings.h"

#include <cfloat>
#include <cmath>
#include <utility>

#include "stridewise/detail/fail.h"
#include "stridewise/math/scalar.h"

namespace stridewise::signatures {
namespace {

using detail::fail;

bool is_given(const Lowering& call, size_t index) { return call.arguments[index].index() != 0; }

const Operand& operand_at(const Lowering& call, size_t index) {
  return std::get<Operand>(call.arguments[index]);
}

double largest_finite(DType dtype) {
  if (dtype == DType::Float8E4M3FN) return 448;
  if (dtype == DType::Float8E4M3FNUZ) return 240;
  if (kFloat8s.contains(dtype)) return 57344;
  if (dtype == DType::Float16) return Half::from_bits(0x7BFF);
  if (dtype == DType::BFloat16) return BFloat16::from_bits(0x7F7F);
  return to_real(dtype) == DType::Float32 ? FLT_MAX : DBL_MAX;
}

}  // namespace

void lower_alpha(Lowering& call) {
  const Scalar& alpha = operand_at(call, 2).scalar();
  const bool plain = alpha.dtype() == DType::Int64 && alpha.to<int64_t>() == 1;
  if (plain) call.inputs.erase(2);
  call.form = plain ? 0 : 1;
}

void lower_rounding_mode(Lowering& call) {
  const auto* mode = std::get_if<std::string_view>(&call.arguments[2]);
  if (mode == nullptr) return;
  if (*mode != "trunc" && *mode != "floor") {
    fail(ErrorCode::InvalidArgument, call.op,
         R"(rounding_mode is "{}", but must be "trunc", "floor" or absent)", *mode);
  }
  call.form = *mode == "trunc" ? 1 : 2;
}

void lower_rsub(Lowering& call) {
  std::swap(call.inputs[0], call.inputs[1]);
  lower_alpha(call);
}

void lower_cast(Lowering& call) {
  const DType target = std::get<DType>(call.arguments[1]);
  call.types.dtype = target;
  if (!is_given(call, 2)) return;
  if (!kFloat8s.contains(target))
    fail(ErrorCode::InvalidArgument, call.op,
         "saturate is given, but is only for the float8 dtypes");
  const bool saturates = call.settings[0] != 0;
  const DType source = operand_at(call, 0).type().dtype;
  // A cast that is forbidden is left for inference to refuse.
  if (saturates == (target == DType::Float8E4M3FN) ||
      !can_cast(source, target, call.types.casting, call.types.rules))
    return;
  // Values beyond the range are replaced first. 464 is the last that rounds to 448.
  call.form = 1;
  call.settings =
      saturates ? Settings{{largest_finite(target), largest_finite(target)}} : Settings{{464, NAN}};
  call.types.dtype = to_real(source) == DType::Float64 ? DType::Float64 : DType::Float32;
  call.result = target;
}

void lower_celu(Lowering& call) {
  if (call.settings[0] == 0)
    fail(ErrorCode::InvalidArgument, call.op, "alpha is 0, but input is divided by it");
}

void lower_hardtanh(Lowering& call) {
  if (!(call.settings[0] <= call.settings[1])) {
    fail(ErrorCode::InvalidArgument, call.op, "min_val is {}, but must not be above max_val, {}",
         call.settings[0], call.settings[1]);
  }
}

void lower_softshrink(Lowering& call) {
  if (!(call.settings[0] >= 0))
    fail(ErrorCode::InvalidArgument, call.op, "lambd is {}, but must be at least 0",
         call.settings[0]);
}

void lower_float_power(Lowering& call) {
  const OperandType base = operand_at(call, 0).type();
  const OperandType exponent = operand_at(call, 1).type();
  const DType wide =
      kComplexes.intersects({base.dtype, exponent.dtype}) ? DType::Complex128 : DType::Float64;
  const bool checks = call.types.strategy == Strategy::Check;
  // Check casts nothing, so there the tensors' own dtype must be the wide one.
  const OperandType tensor = base.tier != Tier::Scalar ? base : exponent;
  const DType dtype = call.types.dtype.value_or(checks ? tensor.dtype : wide);
  if (dtype != DType::Float64 && dtype != DType::Complex128)
    fail(ErrorCode::DType, call.op, "it computes only in float64 or complex128, and not in {}",
         dtype);
  if (!checks) call.types.dtype = dtype;
}

void lower_ldexp(Lowering& call) {
  const Operand& exponent = operand_at(call, 1);
  const bool is_whole = kIntegral.contains(exponent.type().dtype) && !call.types.dtype &&
                        call.types.strategy == Strategy::Promote &&
                        kFloats.contains(operand_at(call, 0).type().dtype);
  call.form = is_whole ? 1 : 0;
}

void lower_copy(Lowering& call) {
  call.like = call.out;
  call.transfers = true;
}

void lower_fill(Lowering& call) {
  if (operand_at(call, 0).is_scalar())
    fail(ErrorCode::Signature, call.op, "input is a scalar, but must be a tensor");
  call.like = &operand_at(call, 0).spec();
  call.types.dtype = call.like->dtype();
  call.inputs.erase(0);
  const Operand& value = operand_at(call, 1);
  // The dtype is the input's and not the caller's, so Check forbids only the cast of a tensor.
  if (std::exchange(call.types.strategy, Strategy::Promote) == Strategy::Check &&
      !value.is_scalar() && value.type().dtype != call.like->dtype()) {
    fail(ErrorCode::DType, call.op, "value is {}, but the Check strategy needs {}",
         value.type().dtype, call.like->dtype());
  }
  if (value.is_scalar() && !value.scalar().fits(call.like->dtype())) {
    fail(ErrorCode::Overflow, call.op, "value is the scalar {}, which does not fit {}",
         value.scalar(), call.like->dtype());
  }
}

void lower_quotient(Lowering& call) {
  const OperandType top = operand_at(call, 1).type();
  const OperandType bottom = operand_at(call, 2).type();
  if (!call.types.dtype && !kInexact.intersects({top.dtype, bottom.dtype})) {
    fail(ErrorCode::DType, call.op,
         "tensor1 is {} and tensor2 is {}, but one must be a float or complex; or pass dtype=", top,
         bottom);
  }
}

void lower_bounds(Lowering& call) {
  call.form = (is_given(call, 1) ? 0 : 2) + (is_given(call, 2) ? 0 : 1);
  const detail::RuleSet& rules = detail::rule_set(call.types.rules);
  if (rules.clamp_keeps_dtype && !call.types.dtype) call.result = operand_at(call, 0).type().dtype;
  if (call.inputs.size() == 1 && rules.clamp_needs_bound) {
    fail(ErrorCode::InvalidArgument, call.op, "min and max are both absent, but one is needed");
  }
}

void lower_decimals(Lowering& call) {
  if (call.settings[0] == 0) return;
  call.form = 1;
  call.settings.values[1] =
      math::pow(math::to_lane(10.0), math::to_lane(std::abs(call.settings[0]))).raw;
}

void lower_approximation(Lowering& call) {
  const std::string_view method = std::get<std::string_view>(call.arguments[1]);
  if (method != "none" && method != "tanh") {
    fail(ErrorCode::InvalidArgument, call.op,
         R"(approximate is "{}", but must be "none" or "tanh")", method);
  }
  call.form = method == "none" ? 0 : 1;
}

void lower_eps(Lowering& call) {
  const double eps = is_given(call, 1) ? call.settings[0] : -HUGE_VAL;
  call.settings = {{eps, 1 - eps}};
}

void lower_replacements(Lowering& call) {
  const double largest =
      largest_finite(call.types.dtype.value_or(operand_at(call, 0).type().dtype));
  if (!is_given(call, 2)) call.settings.values[1] = largest;
  if (!is_given(call, 3)) call.settings.values[2] = -largest;
}

void lower_tolerances(Lowering& call) {
  if (!(call.settings[0] >= 0 && call.settings[1] >= 0)) {
    fail(ErrorCode::InvalidArgument, call.op,
         "rtol is {} and atol is {}, but both must be at least 0", call.settings[0],
         call.settings[1]);
  }
}

}  // namespace stridewise::signatures
