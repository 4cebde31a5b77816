// Every op, a row each. The C++ functions, the kernel tables and the calls by name follow from it.
//
//   X(name, shape, bound, aliases, summary, definitions...)
//
// The shape (function_shapes.h) gives the parameters. The bound is the worst error of a real result
// in ULP: 0 is exact and 0.5 correctly rounded. The definitions (ops/*.h) hold the type rule and
// the scalar code; where there are several, a lowering (ops/src/lowerings.h) picks one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

// This keeps GCC from walking through these lists for each candidate in an error message.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC system_header
#endif

// clang-format off
#define STRIDEWISE_ARITHMETIC_OPS(X) \
  X(add, Scaled, 0.5, "", "input + alpha * other. On bools, or.", Add, AddScaled) \
  X(sub, Scaled, 0.5, "subtract", "input - alpha * other.", Sub, SubScaled) \
  X(rsub, Scaled, 0.5, "", "other - alpha * input.", Sub, SubScaled) \
  X(mul, Binary, 0.5, "multiply", "input * other. On bools, and.", Mul) \
  X(neg, Unary, 0, "negative", "-input.", Neg) \
  X(positive, Unary, 0, "", "+input, as a copy.", Positive) \
  X(abs, Unary, 0, "absolute", "The magnitude, which is real for a complex input.", Abs) \
  X(square, Unary, 0.5, "", "input * input.", Square) \
  X(addcmul, Addcmul, 2.5, "", "input + value * tensor1 * tensor2.", Addcmul) \
  X(lerp, Lerp, 2.5, "", "input + weight * (end - input), exact at weights of 0 and 1.", Lerp)

#define STRIDEWISE_DIVISION_OPS(X) \
  X(div, Rounded, 0.5, "divide true_divide", "input / other, or that rounded by rounding_mode \"trunc\" or \"floor\".", Div, TruncDivide, FloorDivide) \
  X(reciprocal, Unary, 0.5, "", "1 / input.", Reciprocal) \
  X(floor_divide, Binary, 0.5, "", "The floor of the exact quotient.", FloorDivide) \
  X(remainder, Binary, 0.5, "mod", "What floor_divide leaves. It has the sign of other.", Remainder) \
  X(fmod, Binary, 0, "", "What a truncating division leaves. It has the sign of input.", Fmod) \
  X(gcd, Binary, 0, "", "The greatest common divisor.", Gcd) \
  X(lcm, Binary, 0, "", "The least common multiple.", Lcm) \
  X(addcdiv, Addcdiv, 2.5, "", "input + value * tensor1 / tensor2.", Addcdiv)

#define STRIDEWISE_EXPONENTIAL_OPS(X) \
  X(exp, Unary, 1, "", "e to the power of input.", Exp) \
  X(exp2, Unary, 1, "", "2 to the power of input.", Exp2) \
  X(expm1, Unary, 1, "", "exp(input) - 1, accurate near 0.", Expm1) \
  X(log, Unary, 1, "", "The natural logarithm.", Log) \
  X(log2, Unary, 1, "", "The logarithm to base 2.", Log2) \
  X(log10, Unary, 1, "", "The logarithm to base 10.", Log10) \
  X(log1p, Unary, 1, "", "log(1 + input), accurate near 0.", Log1p) \
  X(logaddexp, Binary, 3, "", "log(exp(input) + exp(other)), without overflow.", LogAddExp) \
  X(xlogy, Binary, 2, "", "input * log(other), or 0 where input is 0 and other is not NaN.", Xlogy) \
  X(xlog1py, Binary, 1, "", "input * log1p(other), or 0 where input is 0 and other is not NaN.", Xlog1py) \
  X(logaddexp2, Binary, 1, "", "log2(2^input + 2^other), without overflow.", LogAddExp2) \
  X(entr, Unary, 1, "", "-input * log(input). It is 0 at 0, and -inf below.", Entr) \
  X(ldexp, Binary, 1, "", "input * 2^other, without overflow on the way. An integer other does not promote a float input.", Ldexp, LdexpWhole)

#define STRIDEWISE_POWER_OPS(X) \
  X(sqrt, Unary, 0.5, "", "The square root.", Sqrt) \
  X(rsqrt, Unary, 1, "", "1 / sqrt(input).", Rsqrt) \
  X(hypot, Binary, 1, "", "sqrt(input^2 + other^2), without overflow.", Hypot) \
  X(pow, Power, 1, "power", "input to the power of exponent.", Pow) \
  X(float_power, Power, 1, "", "pow in float64, or in complex128.", Pow)

#define STRIDEWISE_TRIGONOMETRIC_OPS(X) \
  X(sin, Unary, 1, "", "The sine.", Sin) \
  X(cos, Unary, 1, "", "The cosine.", Cos) \
  X(tan, Unary, 1, "", "The tangent.", Tan) \
  X(asin, Unary, 1, "arcsin", "The inverse sine.", Asin) \
  X(acos, Unary, 1, "arccos", "The inverse cosine.", Acos) \
  X(atan, Unary, 1, "arctan", "The inverse tangent.", Atan) \
  X(atan2, Binary, 1, "arctan2", "The angle of the point (other, input), from -pi to pi.", Atan2) \
  X(polar, Polar, 1, "", "The complex number abs * (cos(angle) + i sin(angle)).", Polar) \
  X(deg2rad, Unary, 1, "", "Degrees as radians.", Deg2Rad) \
  X(rad2deg, Unary, 1, "", "Radians as degrees.", Rad2Deg)

#define STRIDEWISE_HYPERBOLIC_OPS(X) \
  X(sinh, Unary, 1, "", "The hyperbolic sine.", Sinh) \
  X(cosh, Unary, 1, "", "The hyperbolic cosine.", Cosh) \
  X(tanh, Unary, 1, "", "The hyperbolic tangent.", Tanh) \
  X(asinh, Unary, 1, "arcsinh", "The inverse hyperbolic sine.", Asinh) \
  X(acosh, Unary, 1, "arccosh", "The inverse hyperbolic cosine.", Acosh) \
  X(atanh, Unary, 1, "arctanh", "The inverse hyperbolic tangent.", Atanh)

#define STRIDEWISE_SPECIAL_OPS(X) \
  X(erf, Unary, 1, "", "The error function.", Erf) \
  X(erfc, Unary, 1, "", "1 - erf(input), accurate for large inputs.", Erfc) \
  X(lgamma, Unary, 1, "gammaln", "The logarithm of the gamma function's magnitude.", Lgamma) \
  X(digamma, Unary, 1, "psi", "The derivative of lgamma.", Digamma) \
  X(erfinv, Unary, 1, "", "The inverse of erf.", Erfinv) \
  X(erfcx, Unary, 1, "", "exp(input^2) * erfc(input), without overflow on the way.", Erfcx) \
  X(ndtr, Unary, 1, "", "The standard normal distribution function.", Ndtr) \
  X(ndtri, Unary, 1, "", "The inverse of ndtr.", Ndtri) \
  X(log_ndtr, Unary, 1, "", "log(ndtr(input)), accurate in both tails.", LogNdtr) \
  X(sinc, Unary, 1, "", "sin(pi * input) / (pi * input), which is 1 at 0.", Sinc) \
  X(i0, Unary, 1, "", "The modified Bessel function of the first kind and order 0.", I0)

#define STRIDEWISE_ACTIVATION_OPS(X) \
  X(sigmoid, Unary, 1, "expit", "1 / (1 + exp(-input)).", Sigmoid) \
  X(silu, Unary, 2, "", "input * sigmoid(input).", Silu) \
  X(gelu, Gelu, 6, "", "input times the normal distribution function, or its \"tanh\" approximation.", Gelu, GeluTanh) \
  X(logit, Logit, 2, "", "log(input / (1 - input)), after clamping to [eps, 1 - eps].", Logit) \
  X(softplus, Softplus, 3, "", "log(1 + exp(beta * input)) / beta, or input where beta * input exceeds threshold.", Softplus) \
  X(elu, Elu, 2, "", "input where it is positive, and alpha * expm1(input) elsewhere.", Elu) \
  X(selu, Unary, 2, "", "1.0507... times elu with an alpha of 1.6732...", Selu) \
  X(celu, Elu, 2, "", "input where it is positive, and alpha * expm1(input / alpha) elsewhere.", Celu) \
  X(mish, Unary, 2, "", "input * tanh(softplus(input)).", Mish) \
  X(logsigmoid, Unary, 2, "log_sigmoid", "log(sigmoid(input)), accurate in both tails.", LogSigmoid) \
  X(tanhshrink, Unary, 3, "", "input - tanh(input), accurate near 0.", Tanhshrink) \
  X(softsign, Unary, 2, "", "input / (1 + abs(input)).", Softsign) \
  X(hardsigmoid, Unary, 2, "", "clamp(input + 3, 0, 6) / 6.", Hardsigmoid) \
  X(hardswish, Unary, 3, "", "input * hardsigmoid(input).", Hardswish)

#define STRIDEWISE_ROUNDING_OPS(X) \
  X(floor, Unary, 0, "", "The largest whole number that is not above input.", Floor) \
  X(ceil, Unary, 0, "", "The smallest whole number that is not below input.", Ceil) \
  X(trunc, Unary, 0, "fix", "input without its fraction.", Trunc) \
  X(round, Round, 0, "", "The nearest whole number, with ties to even. With decimals, that of input * 10^decimals, scaled back.", Round, RoundDecimals) \
  X(frac, Unary, 0, "", "input - trunc(input).", Frac) \
  X(sign, Unary, 0, "", "-1, 0 or 1. NaN stays NaN.", Sign) \
  X(sgn, Unary, 0, "", "sign, or input / abs(input) for a complex input.", Sgn) \
  X(copysign, Binary, 0, "", "The magnitude of input with the sign of other.", CopySign, CopySignOfNumber) \
  X(nextafter, Binary, 0, "", "The next value after input towards other.", NextAfter) \
  X(frexp, Frexp, 0, "", "A mantissa of magnitude from 0.5 to below 1, and an int32 exponent of 2.", Frexp)

#define STRIDEWISE_COMPARISON_OPS(X) \
  X(eq, Binary, 0, "equal", "input == other.", Eq) \
  X(ne, Binary, 0, "not_equal", "input != other.", Ne) \
  X(lt, Binary, 0, "less", "input < other.", Lt) \
  X(le, Binary, 0, "less_equal", "input <= other.", Le) \
  X(gt, Binary, 0, "greater", "input > other.", Gt) \
  X(ge, Binary, 0, "greater_equal", "input >= other.", Ge) \
  X(isfinite, Predicate, 0, "", "Whether no part is infinite or NaN.", IsFinite) \
  X(isinf, Predicate, 0, "", "Whether a part is infinite.", IsInf) \
  X(isnan, Predicate, 0, "", "Whether a part is NaN.", IsNan) \
  X(isreal, Predicate, 0, "", "Whether the imaginary part is 0.", IsReal) \
  X(isposinf, Predicate, 0, "", "Whether input is positive infinity.", IsPosInf) \
  X(isneginf, Predicate, 0, "", "Whether input is negative infinity.", IsNegInf) \
  X(signbit, Predicate, 0, "", "Whether the sign bit is set, as it is in -0.0.", Signbit, SignbitOfNumber) \
  X(isclose, Close, 0, "", "Whether abs(input - other) <= atol + rtol * abs(other).", IsClose)

#define STRIDEWISE_SELECTION_OPS(X) \
  X(maximum, Binary, 0, "", "The larger value. NaN propagates, and -0 is below +0.", Maximum) \
  X(minimum, Binary, 0, "", "The smaller value. NaN propagates, and -0 is below +0.", Minimum) \
  X(fmax, Binary, 0, "", "maximum, but a number wins over NaN.", Fmax) \
  X(fmin, Binary, 0, "", "minimum, but a number wins over NaN.", Fmin) \
  X(relu, Unary, 0, "", "0 where input is negative, and input elsewhere.", Relu) \
  X(leaky_relu, LeakyRelu, 0.5, "", "input where it is positive, and negative_slope * input elsewhere.", LeakyRelu) \
  X(parametric_relu, Binary, 0.5, "", "input where it is positive, and other * input elsewhere. Unlike prelu's, the slopes in other broadcast like any operand.", ParametricRelu) \
  X(clamp, Clamp, 0, "clip", "minimum(maximum(input, min), max). Either bound may be absent.", Clamp, ClampMin, ClampMax, ClampNeither) \
  X(clamp_min, AtLeast, 0, "", "clamp with only a lower bound.", ClampMin) \
  X(clamp_max, AtMost, 0, "", "clamp with only an upper bound.", ClampMax) \
  X(hardtanh, Hardtanh, 0, "", "clamp to [min_val, max_val], in the dtype of input.", Hardtanh) \
  X(relu6, Unary, 0, "", "clamp to [0, 6].", Relu6) \
  X(threshold, Threshold, 0, "", "value where input <= threshold, and input elsewhere.", Threshold) \
  X(hardshrink, Shrink, 0, "", "0 where abs(input) <= lambd, and input elsewhere.", Hardshrink) \
  X(softshrink, Shrink, 0.5, "", "input moved towards 0 by lambd, and no further than 0.", Softshrink) \
  X(heaviside, Step, 0, "", "0 where input is negative, values where it is 0, and 1 where it is positive.", Heaviside) \
  X(nan_to_num, NanToNum, 0, "", "input with NaN and the infinities replaced, by default with 0 and the dtype's limits.", NanToNum) \
  X(where, Where, 0, "", "input where condition holds, and other elsewhere.", Where) \
  X(masked_fill, MaskedFill, 0, "", "value where mask holds, and input elsewhere. The dtype is that of input.", MaskedFill) \
  X(astype, Cast, 0.5, "", "A copy in dtype. Floats saturate into integers, and integers wrap.", Identity, Overflow) \
  X(copy, Copy, 0.5, "", "A copy, broadcast and cast to out if that is given.", Identity) \
  X(fill, Fill, 0.5, "", "A tensor like input that holds value, which must fit its dtype.", Identity)

#define STRIDEWISE_BITWISE_OPS(X) \
  X(logical_and, Binary, 0, "", "Whether both are nonzero.", Logical<BitwiseAnd>) \
  X(logical_or, Binary, 0, "", "Whether either is nonzero.", Logical<BitwiseOr>) \
  X(logical_xor, Binary, 0, "", "Whether just one is nonzero.", Logical<BitwiseXor>) \
  X(logical_not, Unary, 0, "", "Whether input is zero.", Logical<BitwiseNot>) \
  X(bitwise_and, Binary, 0, "", "input & other.", BitwiseAnd) \
  X(bitwise_or, Binary, 0, "", "The bits that are set in either.", BitwiseOr) \
  X(bitwise_xor, Binary, 0, "", "input ^ other.", BitwiseXor) \
  X(bitwise_not, Unary, 0, "bitwise_invert invert", "~input. On bools, not.", BitwiseNot) \
  X(bitwise_left_shift, Binary, 0, "left_shift", "input << other. A count that is negative or too large gives 0.", LeftShift) \
  X(bitwise_right_shift, Binary, 0, "right_shift", "input >> other. A count that is negative or too large gives 0, or -1 for a negative input.", RightShift)

#define STRIDEWISE_COMPLEX_PARTS_OPS(X) \
  X(real, Unary, 0, "", "The real part, as a copy.", RealPart) \
  X(imag, Unary, 0, "", "The imaginary part, as a copy.", ImagPart) \
  X(conj_physical, Unary, 0, "conj conjugate", "The complex conjugate.", Conj) \
  X(angle, Unary, 1, "", "The argument, from -pi to pi. That of -0.0 is 0.", Angle) \
  X(complex, Parts, 0, "", "real + i * imag.", FromParts)

#define STRIDEWISE_ELEMENTWISE_OPS(X) \
  STRIDEWISE_ARITHMETIC_OPS(X) \
  STRIDEWISE_DIVISION_OPS(X) \
  STRIDEWISE_EXPONENTIAL_OPS(X) \
  STRIDEWISE_POWER_OPS(X) \
  STRIDEWISE_TRIGONOMETRIC_OPS(X) \
  STRIDEWISE_HYPERBOLIC_OPS(X) \
  STRIDEWISE_SPECIAL_OPS(X) \
  STRIDEWISE_ACTIVATION_OPS(X) \
  STRIDEWISE_ROUNDING_OPS(X) \
  STRIDEWISE_COMPARISON_OPS(X) \
  STRIDEWISE_SELECTION_OPS(X) \
  STRIDEWISE_BITWISE_OPS(X) \
  STRIDEWISE_COMPLEX_PARTS_OPS(X)

// The bounds of these hold for terms that do not cancel. docs/reductions.md has the whole rule.
#define STRIDEWISE_REDUCTION_OPS(X) \
  X(sum, Reduce, 1, "", "The sum. Bools and integers add up in int64.", Sum) \
  X(nansum, Reduce, 1, "", "sum without the NaNs.", NanSum) \
  X(mean, Reduce, 2, "", "The mean, which is NaN for no elements.", Mean) \
  X(nanmean, Reduce, 2, "", "mean without the NaNs.", NanMean) \
  X(prod, Reduce, 1, "", "The product. Bools and integers multiply in int64.", Prod) \
  X(var, Spread, 4, "", "The sum of squared distances from the mean, over the count less correction.", Var) \
  X(std, Spread, 4, "", "The square root of var.", Std) \
  X(logsumexp, Reduce, 4, "", "log(sum(exp(input))), without overflow. It is -inf for no elements.", LogSumExp) \
  X(euclidean_norm, Reduce, 4, "", "sqrt(sum(input^2)), without overflow or underflow.", EuclideanNorm) \
  X(rms, Reduce, 4, "", "The root mean square, without overflow or underflow. It is NaN for no elements.", RootMeanSquare) \
  X(amax, Reduce, 0, "", "The largest value. NaN propagates, and -0 is below +0.", Amax) \
  X(amin, Reduce, 0, "", "The smallest value. NaN propagates, and -0 is below +0.", Amin) \
  X(argmax, Locate, 0, "", "The index of the first NaN, or else of the first largest value.", Argmax) \
  X(argmin, Locate, 0, "", "The index of the first NaN, or else of the first smallest value.", Argmin) \
  X(any, Test, 0, "", "Whether some element is nonzero. It is uint8 for a uint8 input.", Any) \
  X(all, Test, 0, "", "Whether every element is nonzero. It is uint8 for a uint8 input.", All) \
  X(count_nonzero, Test, 0, "", "How many elements are nonzero.", CountNonzero) \
  X(cumsum, Scan, 1, "", "The running sum.", CumSum) \
  X(cumprod, Scan, 1, "", "The running product.", CumProd) \
  X(logcumsumexp, Scan, 4, "", "The running logsumexp.", LogCumSumExp) \
  X(cumargmax, Scan, 0, "", "The index of the last NaN so far, or else of the last largest value.", CumArgmax) \
  X(cumargmin, Scan, 0, "", "The index of the last NaN so far, or else of the last smallest value.", CumArgmin)

#define STRIDEWISE_SORT_AND_SELECT_OPS(X) \
  X(sort, Sort, 0, "", "The values in order, and where they were. It is stable, and NaN is the largest.", Ordered) \
  X(argsort, Argsort, 0, "", "The indices of sort.", Ordered) \
  X(median, Median, 0, "", "The lower middle value, or the first NaN. Along a dim, its index too.", Middle) \
  X(nanmedian, Median, 0, "", "median without the NaNs.", Middle) \
  X(unique, Unique, 0, "_unique", "The distinct values or slices, sorted. Each NaN is distinct.", Ordered) \
  X(unique_dim, UniqueDim, 0, "_unique_dim", "unique along a dim.", Ordered) \
  X(unique_consecutive, UniqueRuns, 0, "", "The first of each run of equal values or slices.", Ordered) \
  X(unique_into, UniqueInto, 0, "", "As many of unique's results as the outs hold, and the true count.", Ordered) \
  X(unique_consecutive_into, UniqueInto, 0, "", "As many of unique_consecutive's results as the outs hold, and the true count.", Ordered) \
  X(nonzero, Nonzero, 0, "argwhere", "A row of indices for each nonzero element, in row-major order.", Selected) \
  X(nonzero_into, NonzeroInto, 0, "", "As many of nonzero's rows as the out holds, and the true count.", Selected) \
  X(masked_select, Masked, 0, "", "The elements where mask holds, after the two are broadcast, in row-major order.", Selected) \
  X(masked_select_into, MaskedInto, 0, "", "As many of masked_select's elements as the out holds, and the true count.", Selected)

// Each of these is a graph of other ops, in graph/src/composites.cpp, so it fuses with its
// neighbours. docs/reductions.md says what the bounds are relative to.
#define STRIDEWISE_COMPOSITE_OPS(X) \
  X(softmax, Softmax, 4, "", "exp(input) over its sum along dim.", OfFloats) \
  X(log_softmax, Softmax, 4, "", "input less its logsumexp along dim.", OfFloats) \
  X(layer_norm, LayerNorm, 4, "", "(input - mean) / sqrt(var + eps) * weight + bias, over the last dimensions.", OfFloats) \
  X(rms_norm, RmsNorm, 4, "", "input / sqrt(mean(input^2) + eps) * weight, over the last dimensions.", OfFloats) \
  X(group_norm, GroupNorm, 4, "", "layer_norm over each group of channels, with a weight and a bias per channel.", OfFloats) \
  X(batch_norm, BatchNorm, 4, "", "(input - running_mean) / sqrt(running_var + eps) * weight + bias, per channel. It is for inference.", OfFloats) \
  X(normalize, Normalize, 4, "", "input over its p-norm along dim, or over eps if that is larger.", OfInexact) \
  X(vector_norm, VectorNorm, 4, "", "sum(abs(input)^ord)^(1 / ord). An ord of 0 counts, and an infinite one takes an extreme.", OfInexact) \
  X(cosine_similarity, Cosine, 4, "", "The dot product of x1 and x2 along dim, after each is normalized.", OfFloats) \
  X(glu, Glu, 3, "", "The first half of input along dim, times the sigmoid of the second.", OfFloats) \
  X(prelu, Prelu, 0.5, "", "leaky_relu with a slope for each channel, or one for all.", OfFloats) \
  X(var_mean, VarMean, 4, "", "var and mean.", OfInexact) \
  X(std_mean, StdMean, 4, "", "std and mean.", OfInexact) \
  X(aminmax, MinMax, 0, "", "amin and amax.", Ordered) \
  X(max, Extreme, 0, "", "amax and argmax along a dim. Without one, amax of all elements, or maximum with other.", Ordered) \
  X(min, Extreme, 0, "", "amin and argmin along a dim. Without one, amin of all elements, or minimum with other.", Ordered)

// The ops of the next three lists have their signatures in ops/src/indexing_signatures.h, and their
// C++ functions in the header with the list's name. docs/indexing.md has their rules.
#define STRIDEWISE_INDEXING_OPS(X) \
  X(gather, Gather, 0, "", "The elements whose positions along dim are in index.", Moved) \
  X(take_along_dim, TakeAlongDim, 0, "", "gather with broadcasting. Without a dim, it indexes the flattened input.", Moved) \
  X(index_select, IndexSelect, 0, "", "The slices along dim that a vector of indices names.", Moved) \
  X(index, IndexByList, 0, "", "input[indices], with a tensor of indices, a mask or none for each leading dimension.", Moved) \
  X(embedding, Embedding, 0, "", "The rows of weight that input names.", Moved) \
  X(embedding_bag, EmbeddingBag, 0, "", "The \"sum\", \"mean\" or \"max\" of each bag of rows of weight that input names.", OfFloats) \
  X(one_hot, OneHot, 0, "", "A new last dimension with a 1 at each index, and 0 elsewhere.", Counted) \
  X(repeat_interleave, RepeatInterleave, 0, "", "Each slice along dim, as many times in a row as repeats says.", Moved) \
  X(scatter, Scatter, 0, "", "input with src at the positions along dim that are in index.", Moved) \
  X(scatter_add, ScatterAdd, 0, "", "scatter that adds.", Selected) \
  X(scatter_reduce, ScatterReduce, 0, "", "scatter that takes the \"sum\", \"prod\", \"mean\", \"amax\" or \"amin\".", Selected) \
  X(index_put, IndexPut, 0, "", "input after input[indices] = values, or += with accumulate.", Moved) \
  X(index_add, IndexAdd, 0, "", "input with alpha * source added to the slices along dim that index names.", Selected) \
  X(index_copy, IndexCopy, 0, "", "input with source in the slices along dim that index names.", Moved) \
  X(index_fill, IndexFill, 0, "", "input with value in the slices along dim that index names.", Moved) \
  X(masked_scatter, MaskedScatter, 0, "", "input with the first elements of source where mask holds, in row-major order.", Moved) \
  X(select_scatter, SelectScatter, 0, "", "input with src in the view that select gives.", Moved) \
  X(slice_scatter, SliceScatter, 0, "", "input with src in the view that slice gives.", Moved) \
  X(bincount, Bincount, 0, "", "How often each integer from 0 on occurs, or the sum of its weights.", Counted)

#define STRIDEWISE_JOINING_OPS(X) \
  X(cat, Join, 0, "concat concatenate", "The tensors one after another along dim.", Moved) \
  X(stack, Join, 0, "", "The tensors along a new dimension.", Moved) \
  X(pad, Pad, 0, "", "input with margins that are \"constant\", \"reflect\", \"replicate\" or \"circular\". A negative one crops.", Moved) \
  X(repeat, Repeat, 0, "", "Copies of input, so many along each dimension.", Moved) \
  X(tile, Tile, 0, "", "repeat, where missing leading counts are 1.", Moved) \
  X(roll, Roll, 0, "", "input shifted along dims, with what falls off one end at the other.", Moved) \
  X(tril, Triangle, 0, "", "input with 0 above a diagonal of its last two dimensions.", Moved) \
  X(triu, Triangle, 0, "", "input with 0 below a diagonal of its last two dimensions.", Moved) \
  X(diff, Diff, 0.5, "", "Each element less the one before it along dim, n times over. On bools, xor.", Selected)

#define STRIDEWISE_RANKING_OPS(X) \
  X(topk, TopK, 0, "", "The k largest or smallest values in order, and where they were. It is stable, and NaN is the largest.", Ordered) \
  X(kthvalue, KthValue, 0, "", "The k-th smallest value, counting from 1, and where it was.", Ordered) \
  X(cummax, RunningExtreme, 0, "", "The values at cumargmax, and those indices.", Ordered) \
  X(cummin, RunningExtreme, 0, "", "The values at cumargmin, and those indices.", Ordered) \
  X(searchsorted, SearchSorted, 0, "", "Where each element of input would go in the rows of sorted_sequence.", Ordered) \
  X(bucketize, Bucketize, 0, "", "searchsorted in a vector of boundaries.", Ordered) \
  X(isin, IsIn, 0, "", "Whether each element equals one of test_elements.", Ordered)

/// The name of the sorting and selection ops in release 0.1.
#define STRIDEWISE_PICKING_OPS STRIDEWISE_SORT_AND_SELECT_OPS

#define STRIDEWISE_OPS(X) \
  STRIDEWISE_ELEMENTWISE_OPS(X) \
  STRIDEWISE_REDUCTION_OPS(X) \
  STRIDEWISE_SORT_AND_SELECT_OPS(X) \
  STRIDEWISE_COMPOSITE_OPS(X) \
  STRIDEWISE_INDEXING_OPS(X) \
  STRIDEWISE_JOINING_OPS(X) \
  STRIDEWISE_RANKING_OPS(X)
// clang-format on

namespace stridewise {

/// An op's place in the catalogue. Names are stable between releases; these numbers are not.
enum class OpId : uint16_t {
#define STRIDEWISE_OP_ID(name, ...) name,
  STRIDEWISE_OPS(STRIDEWISE_OP_ID)
#undef STRIDEWISE_OP_ID
};

#define STRIDEWISE_OP_ID(name, ...) OpId::name,
inline constexpr size_t kOpCount =
    std::initializer_list<OpId>{STRIDEWISE_OPS(STRIDEWISE_OP_ID)}.size();
/// These come first, and the reductions next.
inline constexpr size_t kElementwiseOpCount =
    std::initializer_list<OpId>{STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_OP_ID)}.size();

namespace detail {
/// For one of the lists above, whose ops are consecutive.
constexpr bool is_among(OpId id, std::initializer_list<OpId> list) {
  return id >= *list.begin() && id <= *(list.end() - 1);
}
}  // namespace detail

constexpr bool is_indexing(OpId id) {
  return detail::is_among(id, {STRIDEWISE_INDEXING_OPS(STRIDEWISE_OP_ID)});
}
constexpr bool is_joining(OpId id) {
  return detail::is_among(id, {STRIDEWISE_JOINING_OPS(STRIDEWISE_OP_ID)});
}
constexpr bool is_ranking(OpId id) {
  return detail::is_among(id, {STRIDEWISE_RANKING_OPS(STRIDEWISE_OP_ID)});
}
#undef STRIDEWISE_OP_ID

}  // namespace stridewise
