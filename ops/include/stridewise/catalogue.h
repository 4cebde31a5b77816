// Every op, a row each. The C++ functions, the kernel tables and the calls by name follow from it.
//
//   X(name, signature, bound, aliases, summary, definitions...)
//
// The signature (signature.h) gives the parameters. The bound is the worst error of a real result
// in ULP: 0 is exact and 0.5 correctly rounded. The definitions (ops/*.h) hold the type rule and
// the scalar code; where there are several, the signature picks one from the arguments.
#pragma once

#include <cstdint>

// clang-format off
#define STRIDEWISE_ARITHMETIC_OPS(X) \
  X(add, Scaled, 0.5, "", "input + alpha * other. On bools, or.", Add, AddScaled) \
  X(sub, Scaled, 0.5, "subtract", "input - alpha * other.", Sub, SubScaled) \
  X(mul, Binary, 0.5, "multiply", "input * other. On bools, and.", Mul) \
  X(neg, Unary, 0, "negative", "-input.", Neg) \
  X(abs, Unary, 0, "absolute", "The magnitude, which is real for a complex input.", Abs)

#define STRIDEWISE_DIVISION_OPS(X) \
  X(div, Rounded, 0.5, "divide true_divide", "input / other, or that rounded by rounding_mode \"trunc\" or \"floor\".", Div, TruncDivide, FloorDivide)

#define STRIDEWISE_EXPONENTIAL_OPS(X) \
  X(exp, Unary, 1, "", "e to the power of input.", Exp) \
  X(expm1, Unary, 1, "", "exp(input) - 1, accurate near 0.", Expm1) \
  X(log, Unary, 1, "", "The natural logarithm.", Log) \
  X(log1p, Unary, 1, "", "log(1 + input), accurate near 0.", Log1p) \
  X(sqrt, Unary, 0.5, "", "The square root.", Sqrt)

#define STRIDEWISE_COMPARISON_OPS(X) \
  X(eq, Binary, 0, "equal", "input == other.", Eq) \
  X(ne, Binary, 0, "not_equal", "input != other.", Ne) \
  X(lt, Binary, 0, "less", "input < other.", Lt) \
  X(le, Binary, 0, "less_equal", "input <= other.", Le) \
  X(gt, Binary, 0, "greater", "input > other.", Gt) \
  X(ge, Binary, 0, "greater_equal", "input >= other.", Ge) \
  X(isfinite, Predicate, 0, "", "Whether no part is infinite or NaN.", IsFinite) \
  X(isinf, Predicate, 0, "", "Whether a part is infinite.", IsInf) \
  X(isnan, Predicate, 0, "", "Whether a part is NaN.", IsNan)

#define STRIDEWISE_SELECTION_OPS(X) \
  X(maximum, Binary, 0, "", "The larger value. NaN propagates, and -0 is below +0.", Maximum) \
  X(minimum, Binary, 0, "", "The smaller value. NaN propagates, and -0 is below +0.", Minimum) \
  X(where, Where, 0, "", "input where condition holds, and other elsewhere.", Where) \
  X(astype, Cast, 0.5, "", "A copy in dtype. Floats saturate into integers, and integers wrap.", Identity) \
  X(copy, Copy, 0.5, "", "A copy, broadcast and cast to out if that is given.", Identity) \
  X(fill, Fill, 0.5, "", "A tensor like input that holds value, which must fit its dtype.", Identity)

#define STRIDEWISE_OPS(X) \
  STRIDEWISE_ARITHMETIC_OPS(X) \
  STRIDEWISE_DIVISION_OPS(X) \
  STRIDEWISE_EXPONENTIAL_OPS(X) \
  STRIDEWISE_COMPARISON_OPS(X) \
  STRIDEWISE_SELECTION_OPS(X)
// clang-format on

namespace stridewise {

/// An op's place in the catalogue. Names are stable between releases; these numbers are not.
enum class OpId : uint16_t {
#define STRIDEWISE_OP_ID(name, ...) name,
  STRIDEWISE_OPS(STRIDEWISE_OP_ID)
#undef STRIDEWISE_OP_ID
};

}  // namespace stridewise
