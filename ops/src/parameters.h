// Short ways to write the parameters of signatures.
#pragma once

#include "stridewise/signature.h"

namespace stridewise::signatures {

using Kind = Parameter::Kind;

constexpr Parameter operand(std::string_view name) { return {name, Kind::TensorOrScalar}; }

constexpr Parameter keyword(std::string_view name, Kind kind, Argument default_value = {}) {
  return {name, kind, true, default_value};
}

constexpr Parameter optional(std::string_view name, Kind kind, Argument default_value = {}) {
  return {name, kind, false, default_value};
}

inline constexpr Parameter kInput = {"input", Kind::Tensor};
inline constexpr std::array kOneTensor = {kInput};

}  // namespace stridewise::signatures
