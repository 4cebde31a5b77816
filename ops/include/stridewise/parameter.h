// An op's own parameters. Each is declared once, as a field of the op's options. Schemas, the C++
// functions, traces, the cache's keys, C and Python all read that declaration.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "stridewise/operand.h"

namespace stridewise {

/// The value of one of an op's own parameters: none, a tensor or number, a dtype, a word or a list.
using Argument =
    std::variant<std::monostate, Operand, DType, std::string_view, std::span<const int64_t>>;

struct Parameter {
  enum class Kind : uint8_t {
    Tensor,
    TensorOrScalar,
    Scalar,
    Float,
    Int,
    Bool,
    DType,
    String,
    Context,
    /// An integer or a list of them.
    Ints,
    /// A float that is compiled into the call, since it chooses the steps.
    StaticFloat,
    /// A list of tensors. Below api/, each of them is an argument of its own.
    Tensors
  };

  std::string_view name;
  Kind kind = Kind::Tensor;
  bool keyword_only = false;
  /// The parameter is required without one, and nullable if it is none.
  std::optional<Argument> default_value = std::nullopt;
  /// Whether a number that is given in place of a tensor decides a size.
  bool sets_size = false;

  bool is_setting() const { return kind >= Kind::Float && kind <= Kind::Bool; }
  bool is_nullable() const { return default_value && default_value->index() == 0; }
  /// Whether its value is compiled into a call, as a dimension's is. The others may change from
  /// run to run.
  bool is_static() const { return kind > Kind::Float || sets_size; }
};

namespace detail {

/// A position in an op's schema.
template <size_t kIndex>
struct Place {};

/// The kind of parameter that a field of this type is.
template <class T>
inline constexpr Parameter::Kind kKindOf = T::kKind;
template <class T>
inline constexpr auto kKindOf<std::optional<T>> = kKindOf<T>;
template <>
inline constexpr auto kKindOf<std::variant<Tensor, Scalar>> = Parameter::Kind::TensorOrScalar;
template <>
inline constexpr auto kKindOf<Tensor> = Parameter::Kind::Tensor;
template <>
inline constexpr auto kKindOf<Scalar> = Parameter::Kind::Scalar;
template <>
inline constexpr auto kKindOf<double> = Parameter::Kind::Float;
template <>
inline constexpr auto kKindOf<int64_t> = Parameter::Kind::Int;
template <>
inline constexpr auto kKindOf<bool> = Parameter::Kind::Bool;
template <>
inline constexpr auto kKindOf<std::string_view> = Parameter::Kind::String;

constexpr std::optional<Argument> default_of() { return std::nullopt; }
constexpr Argument default_of(std::nullopt_t) { return {}; }
constexpr Argument default_of(const char* word) { return std::string_view(word); }
constexpr Argument default_of(Element auto number) { return Operand(number); }

/// Calls `function` with an op's leading arguments, and then with those that its options declare.
template <class OpOptions, class Function, class... Values>
decltype(auto) with_arguments(const OpOptions& options, Function function,
                              const Values&... values) {
  using Next = Place<sizeof...(Values)>;
  if constexpr (requires { options.argument(Next()); }) {
    return with_arguments(options, function, values..., options.argument(Next()));
  } else {
    return function(values...);
  }
}

}  // namespace detail
}  // namespace stridewise

/// Declares a field of an op's options that is also the parameter at `place` in its schema. In a
/// call by name, a STRIDEWISE_KEYWORD cannot go by position.
#define STRIDEWISE_PARAMETER(place, Type, name, default_value) \
  STRIDEWISE_DECLARE_PARAMETER(place, false, Type, name, default_value)
#define STRIDEWISE_KEYWORD(place, Type, name, default_value) \
  STRIDEWISE_DECLARE_PARAMETER(place, true, Type, name, default_value)
#define STRIDEWISE_REQUIRED(place, Type, name) \
  STRIDEWISE_DECLARE_PARAMETER(place, false, Type, name, )

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define STRIDEWISE_DECLARE_PARAMETER(place, keyword_only, Type, name, ...)                \
  const Type& argument(detail::Place<place>) const { return name; }                       \
  static constexpr Parameter parameter(detail::Place<place>) {                            \
    return {#name, detail::kKindOf<Type>, keyword_only, detail::default_of(__VA_ARGS__)}; \
  }                                                                                       \
  Type name __VA_OPT__(= detail::unfolded(__VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)
