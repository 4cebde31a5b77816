#pragma once

#include <string>
#include <vector>

#include "stridewise/signature.h"

namespace stridewise {

/// One way to call an op by name.
struct Schema {
  std::string_view name;
  /// The op's own, then `dtype`, a nullable tensor per result, `strategy`, `casting`, `rules` and
  /// `context`. An overload that returns a bool has only its own.
  std::vector<Parameter> parameters;
  /// The parameters that can receive the results: "out" where there is one. Empty for an overload
  /// that returns a bool.
  std::span<const std::string_view> results;
  /// Null for an overload that returns a bool.
  const Signature* signature = nullptr;
};

/// "expm1(Tensor input, *, DType? dtype=None, Tensor? out=None) -> Tensor". It leaves out the four
/// parameters that all ops end with.
STRIDEWISE_API std::string to_string(const Schema& schema);

template <>
inline constexpr bool kPrintable<Schema> = true;

}  // namespace stridewise
