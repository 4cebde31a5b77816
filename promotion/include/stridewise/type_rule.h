#pragma once

#include <array>

#include "stridewise/dtype.h"

namespace stridewise {

/// What becomes of operands whose common dtype is bool or an integer.
enum class IntegerInputs : uint8_t {
  Keep,
  ToFloat,     ///< float32; under NumPy's rules, the narrowest float that holds each operand.
  ToQuotient,  ///< float32; under NumPy's rules, float64.
};

/// What becomes of operands whose common dtype is bool.
enum class BoolInputs : uint8_t {
  Keep,
  Refuse,
  RefuseAny,  ///< Even one bool among other operands is refused.
  ToInt8,
};

/// The result's dtype, given the compute dtype.
enum class ResultClass : uint8_t { Same, Bool, Real };

/// What becomes of a scalar that the compute dtype cannot hold.
enum class ScalarInputs : uint8_t {
  Refuse,
  Wrap,   ///< Under PyTorch's rules; the others refuse it.
  Exact,  ///< Integers keep their values, tensors included, as comparisons need.
};

/// What an input is to its op.
enum class Role : uint8_t {
  Value,      ///< Takes part in promotion.
  Divisor,    ///< A value that must not be an integer 0.
  Condition,  ///< A bool, outside promotion.
  Factor,     ///< A scalar such as `alpha`: cast to the compute dtype, outside promotion.
};

/// How an op treats dtypes. The default computes in any common dtype and returns it.
struct TypeRule {
  /// The dtypes that the op computes in.
  DTypeSet dtypes = kAllDTypes;
  /// The common dtypes for which the array API standard defines it.
  DTypeSet standard = kAllDTypes;
  IntegerInputs integers = IntegerInputs::Keep;
  BoolInputs torch_bools = BoolInputs::Keep;
  BoolInputs numpy_bools = BoolInputs::Keep;
  ResultClass result = ResultClass::Same;
  ScalarInputs scalars = ScalarInputs::Refuse;
  /// Beside half tensors, PyTorch's rules hold a scalar or 0-d operand in float32.
  bool float32_scalars = false;
  /// The roles of the first inputs. Further ones are values.
  std::array<Role, 4> roles = {};

  constexpr Role role(size_t input) const {
    return input < roles.size() ? roles[input] : Role::Value;
  }
  constexpr bool is_promoted(size_t input) const { return role(input) <= Role::Divisor; }
  constexpr TypeRule with_role(size_t input, Role role) const {
    TypeRule changed = *this;
    changed.roles[input] = role;
    return changed;
  }

  constexpr DType result_dtype(DType compute) const {
    if (result == ResultClass::Bool) return DType::Bool;
    return result == ResultClass::Real ? to_real(compute) : compute;
  }
};

/// The rule of `exp` and its like: integers become floats.
inline constexpr TypeRule kFloatingRule = {
    .dtypes = kInexact, .standard = kInexact, .integers = IntegerInputs::ToFloat};

}  // namespace stridewise
