// The keyword arguments of the ops. They go by name, in the order in which they are declared.
#pragma once

#include <optional>
#include <string_view>

#include "stridewise/by_name.h"
#include "stridewise/strategy.h"
#include "stridewise/tensor.h"

/// The options that follow an op's own. They are a macro because C++ cannot name the fields of a
/// base class in an initializer.
#define STRIDEWISE_COMMON_OPTIONS(default_casting)                    \
  /** The inputs are cast to this dtype before the op. */             \
  std::optional<DType> dtype = std::nullopt;                          \
  /** Receives the result, cast after the op. It is never resized. */ \
  std::optional<Tensor> out = std::nullopt;                           \
  Strategy strategy = Strategy::Promote;                              \
  Casting casting = (default_casting);                                \
  Rules rules = Rules::Torch;                                         \
  Context context = {};                                               \
                                                                      \
  TypeOptions types() const { return {dtype, strategy, casting, rules}; }

namespace stridewise {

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
