// The operators are the ops with their default options. Comparisons give tensors of bool, and
// `%` is `remainder`, as in PyTorch.
#pragma once

#include "stridewise/functions.h"

/// Declares a function, and says what it returns. The library compiles that, so its users need not.
#ifndef STRIDEWISE_RETURNING
#define STRIDEWISE_RETURNING(function, ...) STRIDEWISE_API function;
#endif

namespace stridewise {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and names.

#define STRIDEWISE_OPERATOR(symbol, op)                                                    \
  STRIDEWISE_RETURNING(Tensor operator symbol(const Tensor& a, const Tensor& b), op(a, b)) \
  STRIDEWISE_RETURNING(Tensor operator symbol(const Tensor& a, const Scalar& b), op(a, b)) \
  STRIDEWISE_RETURNING(Tensor operator symbol(const Scalar& a, const Tensor& b), op(a, b))

#define STRIDEWISE_ASSIGNING_OPERATOR(symbol, op)                                           \
  STRIDEWISE_OPERATOR(symbol, op)                                                           \
  STRIDEWISE_RETURNING(const Tensor& operator symbol##=(const Tensor& a, const Operand& b), \
                       (op##_(a, b), a))

#define STRIDEWISE_BINARY_OPERATORS                      \
  STRIDEWISE_ASSIGNING_OPERATOR(+, add)                  \
  STRIDEWISE_ASSIGNING_OPERATOR(-, sub)                  \
  STRIDEWISE_ASSIGNING_OPERATOR(*, mul)                  \
  STRIDEWISE_ASSIGNING_OPERATOR(/, div)                  \
  STRIDEWISE_ASSIGNING_OPERATOR(%, remainder)            \
  STRIDEWISE_ASSIGNING_OPERATOR(&, bitwise_and)          \
  STRIDEWISE_ASSIGNING_OPERATOR(|, bitwise_or)           \
  STRIDEWISE_ASSIGNING_OPERATOR(^, bitwise_xor)          \
  STRIDEWISE_ASSIGNING_OPERATOR(<<, bitwise_left_shift)  \
  STRIDEWISE_ASSIGNING_OPERATOR(>>, bitwise_right_shift) \
  STRIDEWISE_OPERATOR(==, eq)                            \
  STRIDEWISE_OPERATOR(!=, ne)                            \
  STRIDEWISE_OPERATOR(<, lt)                             \
  STRIDEWISE_OPERATOR(<=, le)                            \
  STRIDEWISE_OPERATOR(>, gt)                             \
  STRIDEWISE_OPERATOR(>=, ge)

STRIDEWISE_BINARY_OPERATORS

#undef STRIDEWISE_OPERATOR
#undef STRIDEWISE_ASSIGNING_OPERATOR

// NOLINTEND(bugprone-macro-parentheses)

STRIDEWISE_RETURNING(Tensor operator-(const Tensor& a), neg(a))
STRIDEWISE_RETURNING(Tensor operator+(const Tensor& a), positive(a))
STRIDEWISE_RETURNING(Tensor operator~(const Tensor& a), bitwise_not(a))

}  // namespace stridewise
