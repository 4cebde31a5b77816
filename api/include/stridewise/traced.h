// The elementwise functions and the operators for the Traced values of a function that is being
// fused. Other operands may be numbers, or tensors, which the fused function then keeps.
#pragma once

#include "stridewise/calls.h"
#include "stridewise/operators.h"

namespace stridewise {
namespace detail {

/// Records a call with a value for each of the op's own parameters, one of them Traced.
STRIDEWISE_API Results record(const Op& op, std::span<const Value> arguments,
                              const TypeOptions& types, bool has_out);

template <class... Operands>
concept AnyTraced = (std::same_as<Operands, Traced> || ...);

template <class T>
Value to_value(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? to_value(*value) : Value();
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    return std::visit([](const auto& held) { return Value(held); }, value);
  } else {
    return value;
  }
}

template <class OpOptions, class... Values>
Traced trace(OpId id, const OpOptions& options, const Values&... values) {
  const Value arguments[] = {to_value(values)...};
  return record(all_ops()[static_cast<size_t>(id)], arguments, options.types(),
                options.out.has_value())[0]
      .traced();
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, types and operators.

// One macro per signature, as in functions.h. All are templates, which cost little until they are
// used.

#define STRIDEWISE_TRACE_ONE(name, OpOptions, ...)                               \
  template <std::same_as<Traced> A>                                              \
  Traced name(const A& input, const OpOptions& options = {}) {                   \
    return detail::trace(OpId::name, options, input __VA_OPT__(, ) __VA_ARGS__); \
  }

#define STRIDEWISE_TRACE_TWO(name, OpOptions, ...)                              \
  template <class A, class B>                                                   \
  requires detail::AnyTraced<A, B> Traced name(const A& a, const B& b,          \
                                               const OpOptions& options = {}) { \
    return detail::trace(OpId::name, options, a, b __VA_OPT__(, ) __VA_ARGS__); \
  }

#define STRIDEWISE_TRACE_THREE(name, OpOptions, ...)                                  \
  template <class A, class B, class C>                                                \
  requires detail::AnyTraced<A, B, C> Traced name(const A& a, const B& b, const C& c, \
                                                  const OpOptions& options = {}) {    \
    return detail::trace(OpId::name, options, a, b, c __VA_OPT__(, ) __VA_ARGS__);    \
  }

#define STRIDEWISE_TRACE_Unary(name) STRIDEWISE_TRACE_ONE(name, Options)
#define STRIDEWISE_TRACE_Predicate STRIDEWISE_TRACE_Unary
#define STRIDEWISE_TRACE_Copy(name) STRIDEWISE_TRACE_ONE(name, CopyOptions)
#define STRIDEWISE_TRACE_Round(name) STRIDEWISE_TRACE_ONE(name, RoundOptions, options.decimals)
#define STRIDEWISE_TRACE_Gelu(name) STRIDEWISE_TRACE_ONE(name, GeluOptions, options.approximate)
#define STRIDEWISE_TRACE_Logit(name) STRIDEWISE_TRACE_ONE(name, LogitOptions, options.eps)
#define STRIDEWISE_TRACE_Softplus(name) \
  STRIDEWISE_TRACE_ONE(name, SoftplusOptions, options.beta, options.threshold)
#define STRIDEWISE_TRACE_NanToNum(name) \
  STRIDEWISE_TRACE_ONE(name, NanToNumOptions, options.nan, options.posinf, options.neginf)
#define STRIDEWISE_TRACE_Binary(name) STRIDEWISE_TRACE_TWO(name, Options)
#define STRIDEWISE_TRACE_Power STRIDEWISE_TRACE_Binary
#define STRIDEWISE_TRACE_Parts STRIDEWISE_TRACE_Binary
#define STRIDEWISE_TRACE_Cast(name) STRIDEWISE_TRACE_TWO(name, CastOptions)
#define STRIDEWISE_TRACE_Fill STRIDEWISE_TRACE_Cast
#define STRIDEWISE_TRACE_Scaled(name) STRIDEWISE_TRACE_TWO(name, AlphaOptions, options.alpha)
#define STRIDEWISE_TRACE_Rounded(name) STRIDEWISE_TRACE_TWO(name, DivOptions, options.rounding_mode)
#define STRIDEWISE_TRACE_Close(name) \
  STRIDEWISE_TRACE_TWO(name, IsCloseOptions, options.rtol, options.atol, options.equal_nan)
#define STRIDEWISE_TRACE_Where(name) STRIDEWISE_TRACE_THREE(name, Options)
#define STRIDEWISE_TRACE_Lerp STRIDEWISE_TRACE_Where
#define STRIDEWISE_TRACE_MaskedFill STRIDEWISE_TRACE_Where
#define STRIDEWISE_TRACE_Addcmul(name) STRIDEWISE_TRACE_THREE(name, ValueOptions, options.value)
#define STRIDEWISE_TRACE_Addcdiv STRIDEWISE_TRACE_Addcmul
#define STRIDEWISE_TRACE_Clamp(name)                                 \
  STRIDEWISE_TRACE_ONE(name, ClampOptions, options.min, options.max) \
  STRIDEWISE_TRACE_THREE(name, Options)

#define STRIDEWISE_TRACE_Frexp(name)               \
  template <std::same_as<Traced> A>                \
  std::pair<A, A> name(const A& input) {           \
    const Results parts = call(#name, {input});    \
    return {parts[0].traced(), parts[1].traced()}; \
  }

#define STRIDEWISE_TRACE(name, signature, ...) STRIDEWISE_TRACE_##signature(name)
STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_TRACE)

template <std::same_as<Traced> A>
Traced conj(const A& input, const Options& options = {}) {
  return conj_physical(input, options);
}

#define STRIDEWISE_OPERATOR(symbol, op)                                             \
  template <std::convertible_to<Value> A, std::convertible_to<Value> B>             \
  requires detail::AnyTraced<A, B> Traced operator symbol(const A& a, const B& b) { \
    return op(a, b);                                                                \
  }

/// `+=` gives the variable a new value, whose dtype may be another.
#define STRIDEWISE_ASSIGNING_OPERATOR(symbol, op) \
  STRIDEWISE_OPERATOR(symbol, op)                 \
  template <std::same_as<Traced> A>               \
  A& operator symbol##=(A& a, const auto& b) {    \
    return a = op(a, b);                          \
  }

STRIDEWISE_BINARY_OPERATORS

#undef STRIDEWISE_OPERATOR
#undef STRIDEWISE_ASSIGNING_OPERATOR

// NOLINTEND(bugprone-macro-parentheses)

Traced operator-(const std::same_as<Traced> auto& a) { return neg(a); }
Traced operator+(const std::same_as<Traced> auto& a) { return positive(a); }
Traced operator~(const std::same_as<Traced> auto& a) { return bitwise_not(a); }

}  // namespace stridewise
