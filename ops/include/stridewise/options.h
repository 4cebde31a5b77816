// The keyword arguments of the ops. They go by name, in the order in which they are declared.
#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "stridewise/by_name.h"
#include "stridewise/function_shapes.h"
#include "stridewise/parameter.h"
#include "stridewise/strategy.h"
#include "stridewise/tensor.h"

/// The options that follow an op's own. They are macros because C++ cannot name the fields of a
/// base class in an initializer.
#define STRIDEWISE_OPTIONS_FROM_OUT(Out, default_casting, given_dtype) \
  /** Receives the result, cast after the op. It is never resized. */  \
  Out out = detail::no_out<Out>();                                     \
  Strategy strategy = detail::unfolded(Strategy::Promote);             \
  Casting casting = detail::unfolded(default_casting);                 \
  Rules rules = detail::unfolded(Rules::Torch);                        \
  Context context = detail::unfolded(Context());                       \
                                                                       \
  TypeOptions types() const { return {given_dtype, strategy, casting, rules}; }

#define STRIDEWISE_COMMON_OPTIONS(default_casting)             \
  /** The inputs are cast to this dtype before the op. */      \
  std::optional<DType> dtype = detail::unfolded(std::nullopt); \
  STRIDEWISE_OPTIONS_FROM_OUT(std::optional<Tensor>, default_casting, dtype)

namespace stridewise {

/// An `out` for each of several results.
template <size_t kCount>
using Outs = std::array<std::optional<Tensor>, kCount>;

namespace detail {

template <class Out>
constexpr Out no_out() {
  if constexpr (std::is_convertible_v<std::nullopt_t, Out>) {
    return unfolded(std::nullopt);
  } else {
    return {};
  }
}

}  // namespace detail

struct Options {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

/// For `add` and `sub`.
struct AlphaOptions {
  ByName by_name = detail::unfolded(ByName());
  /// Multiplies `other`. The product is rounded, then the sum.
  STRIDEWISE_KEYWORD(2, Scalar, alpha, 1);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Scaled(P, name) P##_TWO(name, AlphaOptions, other)

struct DivOptions {
  ByName by_name = detail::unfolded(ByName());
  /// "trunc" or "floor". Without one, the quotient is a float.
  STRIDEWISE_KEYWORD(2, std::optional<std::string_view>, rounding_mode, std::nullopt);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Rounded(P, name) P##_TWO(name, DivOptions, other)

/// For `addcmul` and `addcdiv`.
struct ValueOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_KEYWORD(3, Scalar, value, 1);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Addcmul(P, name) P##_THREE(name, ValueOptions, tensor1, tensor2)
#define STRIDEWISE_SHAPE_Addcdiv(P, name) P##_THREE(name, ValueOptions, tensor1, tensor2)

struct ClampOptions {
  using Bound = std::optional<std::variant<Tensor, Scalar>>;

  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, Bound, min, std::nullopt);
  STRIDEWISE_PARAMETER(2, Bound, max, std::nullopt);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct RoundOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_KEYWORD(1, int64_t, decimals, 0);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Round(P, name) P##_ONE(name, RoundOptions)

struct GeluOptions {
  ByName by_name = detail::unfolded(ByName());
  /// "none" or "tanh".
  STRIDEWISE_KEYWORD(1, std::string_view, approximate, "none");
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Gelu(P, name) P##_ONE(name, GeluOptions)

struct LeakyReluOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, double, negative_slope, 0.01);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_LeakyRelu(P, name) P##_ONE(name, LeakyReluOptions)

/// For `elu` and `celu`.
struct EluOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, double, alpha, 1.0);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Elu(P, name) P##_ONE(name, EluOptions)

struct HardtanhOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, double, min_val, -1.0);
  STRIDEWISE_PARAMETER(2, double, max_val, 1.0);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Hardtanh(P, name) P##_ONE(name, HardtanhOptions)

/// For `hardshrink` and `softshrink`.
struct ShrinkOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, double, lambd, 0.5);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Shrink(P, name) P##_ONE(name, ShrinkOptions)

struct LogitOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, std::optional<double>, eps, std::nullopt);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Logit(P, name) P##_ONE(name, LogitOptions)

struct SoftplusOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, double, beta, 1.0);
  STRIDEWISE_PARAMETER(2, double, threshold, 20.0);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Softplus(P, name) P##_ONE(name, SoftplusOptions)

struct NanToNumOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, std::optional<double>, nan, std::nullopt);
  STRIDEWISE_PARAMETER(2, std::optional<double>, posinf, std::nullopt);
  STRIDEWISE_PARAMETER(3, std::optional<double>, neginf, std::nullopt);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_NanToNum(P, name) P##_ONE(name, NanToNumOptions)

struct IsCloseOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(2, double, rtol, 1e-5);
  STRIDEWISE_PARAMETER(3, double, atol, 1e-8);
  STRIDEWISE_PARAMETER(4, bool, equal_nan, false);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_Close(P, name) P##_TWO(name, IsCloseOptions, other)

struct FrexpOptions {
  ByName by_name = detail::unfolded(ByName());
  std::optional<DType> dtype = detail::unfolded(std::nullopt);
  STRIDEWISE_OPTIONS_FROM_OUT(Outs<2>, Casting::SameKind, dtype)
};

struct CopyOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_COMMON_OPTIONS(Casting::Unsafe)
};

/// For `astype` and `fill`, whose dtype is already settled.
struct CastOptions {
  ByName by_name = ByName();
  /// For `astype` to a float8 dtype: whether values beyond its range become its largest, or else
  /// infinity or NaN. By default only float8_e4m3fn saturates.
  std::optional<bool> saturate = std::nullopt;
  std::optional<Tensor> out = std::nullopt;
  Casting casting = Casting::Unsafe;
  Rules rules = Rules::Torch;
  Context context = {};

  TypeOptions types() const { return {.casting = casting, .rules = rules}; }
};

}  // namespace stridewise
