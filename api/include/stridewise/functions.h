// The C++ function of every elementwise op in catalogue.h, which also says what each computes.
//
// Each returns `out` if that is given, and a new tensor otherwise. The result is as if all inputs
// were read first, however they overlap `out`. The form with a trailing underscore writes to its
// first argument.
#pragma once

#include <tuple>

#include "stridewise/op.h"
#include "stridewise/options.h"

namespace stridewise {
namespace detail {

/// Runs an op, allocating the results that are not given.
STRIDEWISE_API void run_op(OpId id, std::span<const Argument> arguments, const TypeOptions& types,
                           const Context& context, std::span<std::optional<Tensor>> results);

STRIDEWISE_API bool test_scalar(OpId id, const Scalar& value);

[[noreturn]] STRIDEWISE_API void refuse_out_in_place(OpId id);

Argument argument(const std::convertible_to<Operand> auto& value) { return Operand(value); }
template <std::same_as<Argument> T>
const T& argument(const T& value) {
  return value;
}
inline Argument argument(DType value) { return value; }
inline Argument argument(std::string_view value) { return value; }
inline Argument argument(const std::variant<Tensor, Scalar>& value) {
  const auto* tensor = std::get_if<Tensor>(&value);
  return tensor != nullptr ? Operand(*tensor) : Operand(*std::get_if<Scalar>(&value));
}
template <class T>
Argument argument(const std::optional<T>& value) {
  return value ? argument(*value) : Argument();
}

template <class OpOptions, class... Values>
Tensor call(OpId id, OpOptions& options, const Values&... values) {
  const Argument arguments[] = {argument(values)...};
  run_op(id, arguments, options.types(), options.context, {&options.out, 1});
  return *std::move(options.out);
}

/// For an op whose results are the fields of a `Result`.
template <class Result, class OpOptions, class... Values>
Result call_for(OpId id, OpOptions& options, const Values&... values) {
  const Argument arguments[] = {argument(values)...};
  run_op(id, arguments, options.types(), options.context, options.out);
  return std::apply([](auto&... results) { return Result{*std::move(results)...}; }, options.out);
}

template <class OpOptions, class... Values>
Tensor call_in_place(OpId id, OpOptions& options, const Tensor& input, const Values&... values) {
  if (options.out) refuse_out_in_place(id);
  options.out = input;
  return call(id, options, input, values...);
}

}  // namespace detail

struct FrexpResult {
  Tensor mantissa;
  Tensor exponent;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

// One macro per signature. The variadic arguments are the op's own keywords.

#define STRIDEWISE_OF_ONE(name, OpOptions, ...)                                          \
  inline Tensor name(const Tensor& input, OpOptions options = {}) {                      \
    return detail::call(OpId::name, options, input __VA_OPT__(, ) __VA_ARGS__);          \
  }                                                                                      \
  inline Tensor name##_(const Tensor& input, OpOptions options = {}) {                   \
    return detail::call_in_place(OpId::name, options, input __VA_OPT__(, ) __VA_ARGS__); \
  }

#define STRIDEWISE_OF_TWO(name, OpOptions, ...)                                                 \
  inline Tensor name(const Operand& input, const Operand& other, OpOptions options = {}) {      \
    return detail::call(OpId::name, options, input, other __VA_OPT__(, ) __VA_ARGS__);          \
  }                                                                                             \
  inline Tensor name##_(const Tensor& input, const Operand& other, OpOptions options = {}) {    \
    return detail::call_in_place(OpId::name, options, input, other __VA_OPT__(, ) __VA_ARGS__); \
  }

#define STRIDEWISE_OF_THREE(name, OpOptions, second, third, ...)                               \
  inline Tensor name(const Operand& input, const Operand& second, const Operand& third,        \
                     OpOptions options = {}) {                                                 \
    return detail::call(OpId::name, options, input, second, third __VA_OPT__(, ) __VA_ARGS__); \
  }                                                                                            \
  inline Tensor name##_(const Tensor& input, const Operand& second, const Operand& third,      \
                        OpOptions options = {}) {                                              \
    return detail::call_in_place(OpId::name, options, input, second,                           \
                                 third __VA_OPT__(, ) __VA_ARGS__);                            \
  }

#define STRIDEWISE_FUNCTION_Unary(name) STRIDEWISE_OF_ONE(name, Options)
#define STRIDEWISE_FUNCTION_Binary(name) STRIDEWISE_OF_TWO(name, Options)
#define STRIDEWISE_FUNCTION_Scaled(name) STRIDEWISE_OF_TWO(name, AlphaOptions, options.alpha)
#define STRIDEWISE_FUNCTION_Rounded(name) STRIDEWISE_OF_TWO(name, DivOptions, options.rounding_mode)

#define STRIDEWISE_FUNCTION_Power STRIDEWISE_FUNCTION_Binary

#define STRIDEWISE_FUNCTION_Lerp(name) STRIDEWISE_OF_THREE(name, Options, end, weight)
#define STRIDEWISE_FUNCTION_Addcmul(name) \
  STRIDEWISE_OF_THREE(name, ValueOptions, tensor1, tensor2, options.value)
#define STRIDEWISE_FUNCTION_Addcdiv STRIDEWISE_FUNCTION_Addcmul
#define STRIDEWISE_FUNCTION_Round(name) STRIDEWISE_OF_ONE(name, RoundOptions, options.decimals)
#define STRIDEWISE_FUNCTION_Gelu(name) STRIDEWISE_OF_ONE(name, GeluOptions, options.approximate)
#define STRIDEWISE_FUNCTION_Logit(name) STRIDEWISE_OF_ONE(name, LogitOptions, options.eps)
#define STRIDEWISE_FUNCTION_Softplus(name) \
  STRIDEWISE_OF_ONE(name, SoftplusOptions, options.beta, options.threshold)
#define STRIDEWISE_FUNCTION_NanToNum(name) \
  STRIDEWISE_OF_ONE(name, NanToNumOptions, options.nan, options.posinf, options.neginf)
#define STRIDEWISE_FUNCTION_Close(name) \
  STRIDEWISE_OF_TWO(name, IsCloseOptions, options.rtol, options.atol, options.equal_nan)

#define STRIDEWISE_FUNCTION_Clamp(name)                                            \
  STRIDEWISE_OF_ONE(name, ClampOptions, options.min, options.max)                  \
  inline Tensor name(const Tensor& input, const std::optional<Operand>& min,       \
                     const std::optional<Operand>& max, Options options = {}) {    \
    return detail::call(OpId::name, options, input, min, max);                     \
  }                                                                                \
  inline Tensor name##_(const Tensor& input, const std::optional<Operand>& min,    \
                        const std::optional<Operand>& max, Options options = {}) { \
    return detail::call_in_place(OpId::name, options, input, min, max);            \
  }

#define STRIDEWISE_FUNCTION_MaskedFill(name)                                           \
  inline Tensor name(const Tensor& input, const Tensor& mask, const Operand& value,    \
                     Options options = {}) {                                           \
    return detail::call(OpId::name, options, input, mask, value);                      \
  }                                                                                    \
  inline Tensor name##_(const Tensor& input, const Tensor& mask, const Operand& value, \
                        Options options = {}) {                                        \
    return detail::call_in_place(OpId::name, options, input, mask, value);             \
  }

#define STRIDEWISE_FUNCTION_Parts(name)                                                \
  inline Tensor name(const Operand& real, const Operand& imag, Options options = {}) { \
    return detail::call(OpId::name, options, real, imag);                              \
  }

#define STRIDEWISE_FUNCTION_Frexp(name)                                     \
  inline FrexpResult name(const Tensor& input, FrexpOptions options = {}) { \
    return detail::call_for<FrexpResult>(OpId::name, options, input);       \
  }

#define STRIDEWISE_FUNCTION_Predicate(name)                       \
  inline Tensor name(const Tensor& input, Options options = {}) { \
    return detail::call(OpId::name, options, input);              \
  }                                                               \
  inline bool name(const Scalar& input) { return detail::test_scalar(OpId::name, input); }

#define STRIDEWISE_FUNCTION_Where(name)                                                   \
  inline Tensor name(const Tensor& condition, const Operand& input, const Operand& other, \
                     Options options = {}) {                                              \
    return detail::call(OpId::name, options, condition, input, other);                    \
  }

#define STRIDEWISE_FUNCTION_Cast(name)                                             \
  inline Tensor name(const Tensor& input, DType dtype, CastOptions options = {}) { \
    return detail::call(OpId::name, options, input, dtype);                        \
  }

#define STRIDEWISE_FUNCTION_Copy(name)                                     \
  inline Tensor name(const Tensor& input, CopyOptions options = {}) {      \
    return detail::call(OpId::name, options, input);                       \
  }                                                                        \
  inline Tensor name##_(const Tensor& destination, const Tensor& source) { \
    return name(source, {.out = destination});                             \
  }

#define STRIDEWISE_FUNCTION_Fill(name)                                                         \
  inline Tensor name(const Tensor& input, const Operand& value, CastOptions options) {         \
    return detail::call(OpId::name, options, input, value);                                    \
  }                                                                                            \
  [[nodiscard("this returns a new tensor; " #name "_ works in place")]] inline Tensor name(    \
      const Tensor& input, const Operand& value) {                                             \
    return name(input, value, {});                                                             \
  }                                                                                            \
  inline Tensor name##_(const Tensor& input, const Operand& value, CastOptions options = {}) { \
    return detail::call_in_place(OpId::name, options, input, value);                           \
  }

#define STRIDEWISE_FUNCTION(name, signature, ...) STRIDEWISE_FUNCTION_##signature(name)
STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_FUNCTION)

// NOLINTEND(bugprone-macro-parentheses)

inline Tensor conj(const Tensor& input, Options options = {}) {
  return conj_physical(input, std::move(options));
}

}  // namespace stridewise
