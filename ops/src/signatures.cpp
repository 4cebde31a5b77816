#include "signatures.h"

#include "stridewise/detail/fail.h"

namespace stridewise::signatures {
namespace {

using detail::fail;
using Kind = Parameter::Kind;

constexpr Parameter operand(std::string_view name) { return {name, Kind::TensorOrScalar}; }

constexpr Parameter keyword(std::string_view name, Kind kind, Argument default_value = {}) {
  return {name, kind, true, default_value};
}

constexpr Parameter kInput = {"input", Kind::Tensor};

constexpr std::array kOneTensor = {kInput};
constexpr std::array kTwoOperands = {operand("input"), operand("other")};
constexpr std::array kWithAlpha = {operand("input"), operand("other"),
                                   keyword("alpha", Kind::Scalar, Operand(1))};
constexpr std::array kWithRoundingMode = {operand("input"), operand("other"),
                                          keyword("rounding_mode", Kind::String)};
constexpr std::array kWithCondition = {Parameter{"condition"}, operand("input"), operand("other")};
constexpr std::array kWithDType = {kInput, Parameter{"dtype", Kind::DType}};
constexpr std::array kWithValue = {kInput, operand("value")};

const Operand& operand_at(const Lowering& call, size_t index) {
  return std::get<Operand>(call.arguments[index]);
}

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

void lower_cast(Lowering& call) { call.types.dtype = std::get<DType>(call.arguments[1]); }

void lower_copy(Lowering& call) { call.like = call.out; }

void lower_fill(Lowering& call) {
  call.like = &operand_at(call, 0).spec();
  call.types.dtype = call.like->dtype();
  call.inputs.erase(0);
  const Operand& value = operand_at(call, 1);
  if (value.is_scalar() && !value.scalar().fits(call.like->dtype())) {
    fail(ErrorCode::Overflow, call.op, "value is the scalar {}, which does not fit {}",
         value.scalar(), call.like->dtype());
  }
}

}  // namespace

constexpr Signature kUnary = {kOneTensor};
constexpr Signature kPredicate = {.parameters = kOneTensor, .tests_scalars = true};
constexpr Signature kBinary = {kTwoOperands};
constexpr Signature kScaled = {kWithAlpha, lower_alpha};
constexpr Signature kRounded = {kWithRoundingMode, lower_rounding_mode};
constexpr Signature kWhere = {kWithCondition};
constexpr Signature kCopy = {kOneTensor, lower_copy, Casting::Unsafe};
constexpr Signature kCast = {.parameters = kWithDType,
                             .lower = lower_cast,
                             .default_casting = Casting::Unsafe,
                             .takes_dtype = false};
constexpr Signature kFill = {.parameters = kWithValue,
                             .lower = lower_fill,
                             .default_casting = Casting::Unsafe,
                             .takes_dtype = false};

}  // namespace stridewise::signatures
