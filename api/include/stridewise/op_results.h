// What the ops with several results give.
#pragma once

#include "stridewise/tensor.h"

namespace stridewise {

struct FrexpResult {
  Tensor mantissa;
  Tensor exponent;
};

/// What `sort` gives, and `median` along a dimension.
struct IndexedValues {
  Tensor values;
  Tensor indices;
};

/// A result that was not asked for has shape [0].
struct UniqueResult {
  Tensor values;
  /// Which of the values each element or slice of the input is.
  Tensor inverse_indices;
  Tensor counts;
};

struct VarMeanResult {
  Tensor var;
  Tensor mean;
};

struct StdMeanResult {
  Tensor std;
  Tensor mean;
};

struct MinMaxResult {
  Tensor min;
  Tensor max;
};

}  // namespace stridewise
