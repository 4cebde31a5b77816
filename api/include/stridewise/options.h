// The keyword arguments of the ops. They go by name, in the order in which they are declared.
#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "stridewise/by_name.h"
#include "stridewise/strategy.h"
#include "stridewise/tensor.h"

/// The options that follow an op's own. They are macros because C++ cannot name the fields of a
/// base class in an initializer.
#define STRIDEWISE_OPTIONS_FROM_OUT(Out, default_casting, given_dtype) \
  /** Receives the result, cast after the op. It is never resized. */  \
  Out out = {};                                                        \
  Strategy strategy = Strategy::Promote;                               \
  Casting casting = (default_casting);                                 \
  Rules rules = Rules::Torch;                                          \
  Context context = {};                                                \
                                                                       \
  TypeOptions types() const { return {given_dtype, strategy, casting, rules}; }

#define STRIDEWISE_COMMON_OPTIONS(default_casting)        \
  /** The inputs are cast to this dtype before the op. */ \
  std::optional<DType> dtype = std::nullopt;              \
  STRIDEWISE_OPTIONS_FROM_OUT(std::optional<Tensor>, default_casting, dtype)

namespace stridewise {

/// An `out` for each of several results.
template <size_t kCount>
using Outs = std::array<std::optional<Tensor>, kCount>;

struct Options {
  ByName by_name = ByName();
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

/// For `add` and `sub`.
struct AlphaOptions {
  ByName by_name = ByName();
  /// Multiplies `other`. The product is rounded, then the sum.
  Scalar alpha = 1;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct DivOptions {
  ByName by_name = ByName();
  /// "trunc" or "floor". Without one, the quotient is a float.
  std::optional<std::string_view> rounding_mode = std::nullopt;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

/// For `addcmul` and `addcdiv`.
struct ValueOptions {
  ByName by_name = ByName();
  Scalar value = 1;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct ClampOptions {
  ByName by_name = ByName();
  std::optional<std::variant<Tensor, Scalar>> min = std::nullopt;
  std::optional<std::variant<Tensor, Scalar>> max = std::nullopt;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct RoundOptions {
  ByName by_name = ByName();
  int64_t decimals = 0;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct GeluOptions {
  ByName by_name = ByName();
  /// "none" or "tanh".
  std::string_view approximate = "none";
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct LogitOptions {
  ByName by_name = ByName();
  std::optional<double> eps = std::nullopt;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct SoftplusOptions {
  ByName by_name = ByName();
  double beta = 1;
  double threshold = 20;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct NanToNumOptions {
  ByName by_name = ByName();
  std::optional<double> nan = std::nullopt;
  std::optional<double> posinf = std::nullopt;
  std::optional<double> neginf = std::nullopt;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct IsCloseOptions {
  ByName by_name = ByName();
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};

struct FrexpOptions {
  ByName by_name = ByName();
  std::optional<DType> dtype = std::nullopt;
  STRIDEWISE_OPTIONS_FROM_OUT(Outs<2>, Casting::SameKind, dtype)
};

struct CopyOptions {
  ByName by_name = ByName();
  STRIDEWISE_COMMON_OPTIONS(Casting::Unsafe)
};

/// For `astype` and `fill`, whose dtype is already settled.
struct CastOptions {
  ByName by_name = ByName();
  std::optional<Tensor> out = std::nullopt;
  Casting casting = Casting::Unsafe;
  Rules rules = Rules::Torch;
  Context context = {};

  TypeOptions types() const { return {.casting = casting, .rules = rules}; }
};

}  // namespace stridewise
