// The keyword arguments of the composite ops. Their `rules` must stay Torch.
#pragma once

#include "stridewise/reduction_options.h"

namespace stridewise {

/// The p of a p-norm. Each value is compiled on its own.
struct NormOrder {
  static constexpr Parameter::Kind kKind = Parameter::Kind::StaticFloat;

  template <Element T>
  NormOrder(T order) : value(static_cast<double>(order)) {}

  double value;
};

/// For `layer_norm` and `group_norm`.
struct NormOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(4, double, eps, 1e-5);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct RmsNormOptions {
  ByName by_name = detail::unfolded(ByName());
  /// The default is the machine epsilon of float32, or of float64 for such an input.
  STRIDEWISE_PARAMETER(3, std::optional<double>, eps, std::nullopt);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct BatchNormOptions {
  ByName by_name = detail::unfolded(ByName());
  /// It must be false, so `momentum` has no effect.
  STRIDEWISE_PARAMETER(5, bool, training, false);
  STRIDEWISE_PARAMETER(6, double, momentum, 0.1);
  STRIDEWISE_PARAMETER(7, double, eps, 1e-5);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct NormalizeOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, NormOrder, p, 2.0);
  STRIDEWISE_PARAMETER(2, DimList, dim, 1);
  STRIDEWISE_PARAMETER(3, double, eps, 1e-12);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};
#define STRIDEWISE_SHAPE_Normalize(P, name) P##_COMPOSITE(name, NormalizeOptions)

struct VectorNormOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, NormOrder, ord, 2.0);
  STRIDEWISE_PARAMETER(2, DimList, dim, std::nullopt);
  STRIDEWISE_PARAMETER(3, bool, keepdim, false);
  STRIDEWISE_COMMON_OPTIONS(Casting::SameKind)
};
#define STRIDEWISE_SHAPE_VectorNorm(P, name) P##_COMPOSITE(name, VectorNormOptions)

struct CosineOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(2, RequiredDim, dim, 1);
  STRIDEWISE_PARAMETER(3, double, eps, 1e-8);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};

struct GluOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, RequiredDim, dim, -1);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(std::optional<Tensor>)
};
#define STRIDEWISE_SHAPE_Glu(P, name) P##_COMPOSITE(name, GluOptions)

/// For `var_mean` and `std_mean`.
struct SpreadAndMeanOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_PARAMETER(1, DimList, dim, std::nullopt);
  STRIDEWISE_KEYWORD(2, double, correction, 1);
  STRIDEWISE_KEYWORD(3, bool, keepdim, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<2>)
};

struct MinMaxOptions {
  ByName by_name = detail::unfolded(ByName());
  STRIDEWISE_KEYWORD(1, OptionalDim, dim, std::nullopt);
  STRIDEWISE_KEYWORD(2, bool, keepdim, false);
  STRIDEWISE_OPTIONS_WITHOUT_DTYPE(Outs<2>)
};

/// For `max` and `min` along a dimension.
using ExtremeOptions = MedianOptions;

}  // namespace stridewise
