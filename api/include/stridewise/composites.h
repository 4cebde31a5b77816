// Softmax, the norms, and the other ops that are graphs of simpler ones. docs/reductions.md has
// their rules, and says what the bounds are relative to. traced_reductions.h has them for Traced
// values.
//
// Generated from catalogue.h by `./dev generate`.
#pragma once

#include "stridewise/composite_options.h"
#include "stridewise/reductions.h"

namespace stridewise {

/// exp(input) over its sum along dim. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor softmax(const Tensor& input, ScanOptions options);
/// exp(input) over its sum along dim. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor softmax(const Tensor& input, RequiredDim dim, Options options = {});

/// input less its logsumexp along dim. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor log_softmax(const Tensor& input, ScanOptions options);
/// input less its logsumexp along dim. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor log_softmax(const Tensor& input, RequiredDim dim, Options options = {});

/// (input - mean) / sqrt(var + eps) * weight + bias, over the last dimensions. Its error is at most
/// 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor layer_norm(const Tensor& input, const DimList& normalized_shape,
                                 const std::optional<Tensor>& weight = {},
                                 const std::optional<Tensor>& bias = {}, NormOptions options = {});

/// input / sqrt(mean(input^2) + eps) * weight, over the last dimensions. Its error is at most 4
/// ULP, as the manual counts it.
STRIDEWISE_API Tensor rms_norm(const Tensor& input, const DimList& normalized_shape,
                               const std::optional<Tensor>& weight = {},
                               RmsNormOptions options = {});

/// layer_norm over each group of channels, with a weight and a bias per channel. Its error is at
/// most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor group_norm(const Tensor& input, int64_t num_groups,
                                 const std::optional<Tensor>& weight = {},
                                 const std::optional<Tensor>& bias = {}, NormOptions options = {});

/// (input - running_mean) / sqrt(running_var + eps) * weight + bias, per channel. It is for
/// inference. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor batch_norm(const Tensor& input, const Tensor& running_mean,
                                 const Tensor& running_var,
                                 const std::optional<Tensor>& weight = {},
                                 const std::optional<Tensor>& bias = {},
                                 BatchNormOptions options = {});

/// input over its p-norm along dim, or over eps if that is larger. Its error is at most 4 ULP, as
/// the manual counts it.
STRIDEWISE_API Tensor normalize(const Tensor& input, NormalizeOptions options = {});

/// sum(abs(input)^ord)^(1 / ord). An ord of 0 counts, and an infinite one takes an extreme. Its
/// error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API Tensor vector_norm(const Tensor& input, VectorNormOptions options = {});

/// The dot product of x1 and x2 along dim, after each is normalized. Its error is at most 4 ULP, as
/// the manual counts it.
STRIDEWISE_API Tensor cosine_similarity(const Tensor& x1, const Tensor& x2,
                                        CosineOptions options = {});

/// The first half of input along dim, times the sigmoid of the second. Its error is at most 3 ULP,
/// as the manual counts it.
STRIDEWISE_API Tensor glu(const Tensor& input, GluOptions options = {});

/// leaky_relu with a slope for each channel, or one for all. Its error is at most 0.5 ULP, as the
/// manual counts it.
STRIDEWISE_API Tensor prelu(const Tensor& input, const Tensor& weight, OutOptions options = {});

/// var and mean. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API VarMeanResult var_mean(const Tensor& input, SpreadAndMeanOptions options = {});

/// std and mean. Its error is at most 4 ULP, as the manual counts it.
STRIDEWISE_API StdMeanResult std_mean(const Tensor& input, SpreadAndMeanOptions options = {});

/// amin and amax.
STRIDEWISE_API MinMaxResult aminmax(const Tensor& input, MinMaxOptions options = {});

/// amax and argmax along a dim. Without one, amax of all elements, or maximum with other.
STRIDEWISE_API Tensor max(const Tensor& input, OutOptions options = {});
/// amax and argmax along a dim. Without one, amax of all elements, or maximum with other.
STRIDEWISE_API Tensor max(const Tensor& input, const Tensor& other, OutOptions options = {});
/// amax and argmax along a dim. Without one, amax of all elements, or maximum with other.
STRIDEWISE_API IndexedValues max(const Tensor& input, ExtremeOptions options);

/// amin and argmin along a dim. Without one, amin of all elements, or minimum with other.
STRIDEWISE_API Tensor min(const Tensor& input, OutOptions options = {});
/// amin and argmin along a dim. Without one, amin of all elements, or minimum with other.
STRIDEWISE_API Tensor min(const Tensor& input, const Tensor& other, OutOptions options = {});
/// amin and argmin along a dim. Without one, amin of all elements, or minimum with other.
STRIDEWISE_API IndexedValues min(const Tensor& input, ExtremeOptions options);

}  // namespace stridewise
