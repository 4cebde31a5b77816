// The elementwise ops.
//
// Each returns `out` if that is given, and a new tensor otherwise. The result is as if all inputs
// were read first, however they overlap `out`. traced.h has the same functions for Traced values.
//
// Generated from catalogue.h by `./dev generate`.
#pragma once

#include "stridewise/catalogue.h"
#include "stridewise/op_results.h"
#include "stridewise/options.h"

namespace stridewise {

/// input + alpha * other. On bools, or. Its error is at most 0.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor add(const Operand& input, const Operand& other, AlphaOptions options = {});
/// `add` in place: it writes to its first argument.
STRIDEWISE_API Tensor add_(const Tensor& input, const Operand& other, AlphaOptions options = {});

/// input - alpha * other. Its error is at most 0.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor sub(const Operand& input, const Operand& other, AlphaOptions options = {});
/// `sub` in place: it writes to its first argument.
STRIDEWISE_API Tensor sub_(const Tensor& input, const Operand& other, AlphaOptions options = {});

/// other - alpha * input. Its error is at most 0.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor rsub(const Operand& input, const Operand& other, AlphaOptions options = {});
/// `rsub` in place: it writes to its first argument.
STRIDEWISE_API Tensor rsub_(const Tensor& input, const Operand& other, AlphaOptions options = {});

/// input * other. On bools, and. Its error is at most 0.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor mul(const Operand& input, const Operand& other, Options options = {});
/// `mul` in place: it writes to its first argument.
STRIDEWISE_API Tensor mul_(const Tensor& input, const Operand& other, Options options = {});

/// -input.
STRIDEWISE_API Tensor neg(const Tensor& input, Options options = {});
/// `neg` in place: it writes to its first argument.
STRIDEWISE_API Tensor neg_(const Tensor& input, Options options = {});

/// +input, as a copy.
STRIDEWISE_API Tensor positive(const Tensor& input, Options options = {});
/// `positive` in place: it writes to its first argument.
STRIDEWISE_API Tensor positive_(const Tensor& input, Options options = {});

/// The magnitude, which is real for a complex input.
STRIDEWISE_API Tensor abs(const Tensor& input, Options options = {});
/// `abs` in place: it writes to its first argument.
STRIDEWISE_API Tensor abs_(const Tensor& input, Options options = {});

/// input * input. Its error is at most 0.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor square(const Tensor& input, Options options = {});
/// `square` in place: it writes to its first argument.
STRIDEWISE_API Tensor square_(const Tensor& input, Options options = {});

/// input + value * tensor1 * tensor2. Its error is at most 2.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor addcmul(const Operand& input, const Operand& tensor1, const Operand& tensor2,
                              ValueOptions options = {});
/// `addcmul` in place: it writes to its first argument.
STRIDEWISE_API Tensor addcmul_(const Tensor& input, const Operand& tensor1, const Operand& tensor2,
                               ValueOptions options = {});

/// input + weight * (end - input), exact at weights of 0 and 1. Its error is at most 2.5 ULP, as
/// the manual counts it.
STRIDEWISE_API Tensor lerp(const Operand& input, const Operand& end, const Operand& weight,
                           Options options = {});
/// `lerp` in place: it writes to its first argument.
STRIDEWISE_API Tensor lerp_(const Tensor& input, const Operand& end, const Operand& weight,
                            Options options = {});

/// input / other, or that rounded by rounding_mode "trunc" or "floor". Its error is at most 0.5
/// ULP, as the manual counts it.
STRIDEWISE_API Tensor div(const Operand& input, const Operand& other, DivOptions options = {});
/// `div` in place: it writes to its first argument.
STRIDEWISE_API Tensor div_(const Tensor& input, const Operand& other, DivOptions options = {});

/// 1 / input. Its error is at most 0.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor reciprocal(const Tensor& input, Options options = {});
/// `reciprocal` in place: it writes to its first argument.
STRIDEWISE_API Tensor reciprocal_(const Tensor& input, Options options = {});

/// The floor of the exact quotient. Its error is at most 0.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor floor_divide(const Operand& input, const Operand& other,
                                   Options options = {});
/// `floor_divide` in place: it writes to its first argument.
STRIDEWISE_API Tensor floor_divide_(const Tensor& input, const Operand& other,
                                    Options options = {});

/// What floor_divide leaves. It has the sign of other. Its error is at most 0.5 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor remainder(const Operand& input, const Operand& other, Options options = {});
/// `remainder` in place: it writes to its first argument.
STRIDEWISE_API Tensor remainder_(const Tensor& input, const Operand& other, Options options = {});

/// What a truncating division leaves. It has the sign of input.
STRIDEWISE_API Tensor fmod(const Operand& input, const Operand& other, Options options = {});
/// `fmod` in place: it writes to its first argument.
STRIDEWISE_API Tensor fmod_(const Tensor& input, const Operand& other, Options options = {});

/// The greatest common divisor.
STRIDEWISE_API Tensor gcd(const Operand& input, const Operand& other, Options options = {});
/// `gcd` in place: it writes to its first argument.
STRIDEWISE_API Tensor gcd_(const Tensor& input, const Operand& other, Options options = {});

/// The least common multiple.
STRIDEWISE_API Tensor lcm(const Operand& input, const Operand& other, Options options = {});
/// `lcm` in place: it writes to its first argument.
STRIDEWISE_API Tensor lcm_(const Tensor& input, const Operand& other, Options options = {});

/// input + value * tensor1 / tensor2. Its error is at most 2.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor addcdiv(const Operand& input, const Operand& tensor1, const Operand& tensor2,
                              ValueOptions options = {});
/// `addcdiv` in place: it writes to its first argument.
STRIDEWISE_API Tensor addcdiv_(const Tensor& input, const Operand& tensor1, const Operand& tensor2,
                               ValueOptions options = {});

/// e to the power of input. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor exp(const Tensor& input, Options options = {});
/// `exp` in place: it writes to its first argument.
STRIDEWISE_API Tensor exp_(const Tensor& input, Options options = {});

/// 2 to the power of input. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor exp2(const Tensor& input, Options options = {});
/// `exp2` in place: it writes to its first argument.
STRIDEWISE_API Tensor exp2_(const Tensor& input, Options options = {});

/// exp(input) - 1, accurate near 0. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor expm1(const Tensor& input, Options options = {});
/// `expm1` in place: it writes to its first argument.
STRIDEWISE_API Tensor expm1_(const Tensor& input, Options options = {});

/// The natural logarithm. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor log(const Tensor& input, Options options = {});
/// `log` in place: it writes to its first argument.
STRIDEWISE_API Tensor log_(const Tensor& input, Options options = {});

/// The logarithm to base 2. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor log2(const Tensor& input, Options options = {});
/// `log2` in place: it writes to its first argument.
STRIDEWISE_API Tensor log2_(const Tensor& input, Options options = {});

/// The logarithm to base 10. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor log10(const Tensor& input, Options options = {});
/// `log10` in place: it writes to its first argument.
STRIDEWISE_API Tensor log10_(const Tensor& input, Options options = {});

/// log(1 + input), accurate near 0. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor log1p(const Tensor& input, Options options = {});
/// `log1p` in place: it writes to its first argument.
STRIDEWISE_API Tensor log1p_(const Tensor& input, Options options = {});

/// log(exp(input) + exp(other)), without overflow. Its error is at most 3 ULP, as the manual counts
/// it.
STRIDEWISE_API Tensor logaddexp(const Operand& input, const Operand& other, Options options = {});
/// `logaddexp` in place: it writes to its first argument.
STRIDEWISE_API Tensor logaddexp_(const Tensor& input, const Operand& other, Options options = {});

/// input * log(other), or 0 where input is 0 and other is not NaN. Its error is at most 2 ULP, as
/// the manual counts it.
STRIDEWISE_API Tensor xlogy(const Operand& input, const Operand& other, Options options = {});
/// `xlogy` in place: it writes to its first argument.
STRIDEWISE_API Tensor xlogy_(const Tensor& input, const Operand& other, Options options = {});

/// input * log1p(other), or 0 where input is 0 and other is not NaN. Its error is at most 1 ULP, as
/// the manual counts it.
STRIDEWISE_API Tensor xlog1py(const Operand& input, const Operand& other, Options options = {});
/// `xlog1py` in place: it writes to its first argument.
STRIDEWISE_API Tensor xlog1py_(const Tensor& input, const Operand& other, Options options = {});

/// log2(2^input + 2^other), without overflow. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor logaddexp2(const Operand& input, const Operand& other, Options options = {});
/// `logaddexp2` in place: it writes to its first argument.
STRIDEWISE_API Tensor logaddexp2_(const Tensor& input, const Operand& other, Options options = {});

/// -input * log(input). It is 0 at 0, and -inf below. Its error is at most 1 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor entr(const Tensor& input, Options options = {});
/// `entr` in place: it writes to its first argument.
STRIDEWISE_API Tensor entr_(const Tensor& input, Options options = {});

/// input * 2^other, without overflow on the way. An integer other does not promote a float input.
/// Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor ldexp(const Operand& input, const Operand& other, Options options = {});
/// `ldexp` in place: it writes to its first argument.
STRIDEWISE_API Tensor ldexp_(const Tensor& input, const Operand& other, Options options = {});

/// The square root. Its error is at most 0.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor sqrt(const Tensor& input, Options options = {});
/// `sqrt` in place: it writes to its first argument.
STRIDEWISE_API Tensor sqrt_(const Tensor& input, Options options = {});

/// 1 / sqrt(input). Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor rsqrt(const Tensor& input, Options options = {});
/// `rsqrt` in place: it writes to its first argument.
STRIDEWISE_API Tensor rsqrt_(const Tensor& input, Options options = {});

/// sqrt(input^2 + other^2), without overflow. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor hypot(const Operand& input, const Operand& other, Options options = {});
/// `hypot` in place: it writes to its first argument.
STRIDEWISE_API Tensor hypot_(const Tensor& input, const Operand& other, Options options = {});

/// input to the power of exponent. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor pow(const Operand& input, const Operand& exponent, Options options = {});
/// `pow` in place: it writes to its first argument.
STRIDEWISE_API Tensor pow_(const Tensor& input, const Operand& exponent, Options options = {});

/// pow in float64, or in complex128. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor float_power(const Operand& input, const Operand& exponent,
                                  Options options = {});
/// `float_power` in place: it writes to its first argument.
STRIDEWISE_API Tensor float_power_(const Tensor& input, const Operand& exponent,
                                   Options options = {});

/// The sine. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor sin(const Tensor& input, Options options = {});
/// `sin` in place: it writes to its first argument.
STRIDEWISE_API Tensor sin_(const Tensor& input, Options options = {});

/// The cosine. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor cos(const Tensor& input, Options options = {});
/// `cos` in place: it writes to its first argument.
STRIDEWISE_API Tensor cos_(const Tensor& input, Options options = {});

/// The tangent. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor tan(const Tensor& input, Options options = {});
/// `tan` in place: it writes to its first argument.
STRIDEWISE_API Tensor tan_(const Tensor& input, Options options = {});

/// The inverse sine. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor asin(const Tensor& input, Options options = {});
/// `asin` in place: it writes to its first argument.
STRIDEWISE_API Tensor asin_(const Tensor& input, Options options = {});

/// The inverse cosine. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor acos(const Tensor& input, Options options = {});
/// `acos` in place: it writes to its first argument.
STRIDEWISE_API Tensor acos_(const Tensor& input, Options options = {});

/// The inverse tangent. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor atan(const Tensor& input, Options options = {});
/// `atan` in place: it writes to its first argument.
STRIDEWISE_API Tensor atan_(const Tensor& input, Options options = {});

/// The angle of the point (other, input), from -pi to pi. Its error is at most 1 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor atan2(const Operand& input, const Operand& other, Options options = {});
/// `atan2` in place: it writes to its first argument.
STRIDEWISE_API Tensor atan2_(const Tensor& input, const Operand& other, Options options = {});

/// The complex number abs * (cos(angle) + i sin(angle)). Its error is at most 1 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor polar(const Operand& abs, const Operand& angle, Options options = {});

/// Degrees as radians. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor deg2rad(const Tensor& input, Options options = {});
/// `deg2rad` in place: it writes to its first argument.
STRIDEWISE_API Tensor deg2rad_(const Tensor& input, Options options = {});

/// Radians as degrees. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor rad2deg(const Tensor& input, Options options = {});
/// `rad2deg` in place: it writes to its first argument.
STRIDEWISE_API Tensor rad2deg_(const Tensor& input, Options options = {});

/// The hyperbolic sine. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor sinh(const Tensor& input, Options options = {});
/// `sinh` in place: it writes to its first argument.
STRIDEWISE_API Tensor sinh_(const Tensor& input, Options options = {});

/// The hyperbolic cosine. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor cosh(const Tensor& input, Options options = {});
/// `cosh` in place: it writes to its first argument.
STRIDEWISE_API Tensor cosh_(const Tensor& input, Options options = {});

/// The hyperbolic tangent. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor tanh(const Tensor& input, Options options = {});
/// `tanh` in place: it writes to its first argument.
STRIDEWISE_API Tensor tanh_(const Tensor& input, Options options = {});

/// The inverse hyperbolic sine. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor asinh(const Tensor& input, Options options = {});
/// `asinh` in place: it writes to its first argument.
STRIDEWISE_API Tensor asinh_(const Tensor& input, Options options = {});

/// The inverse hyperbolic cosine. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor acosh(const Tensor& input, Options options = {});
/// `acosh` in place: it writes to its first argument.
STRIDEWISE_API Tensor acosh_(const Tensor& input, Options options = {});

/// The inverse hyperbolic tangent. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor atanh(const Tensor& input, Options options = {});
/// `atanh` in place: it writes to its first argument.
STRIDEWISE_API Tensor atanh_(const Tensor& input, Options options = {});

/// The error function. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor erf(const Tensor& input, Options options = {});
/// `erf` in place: it writes to its first argument.
STRIDEWISE_API Tensor erf_(const Tensor& input, Options options = {});

/// 1 - erf(input), accurate for large inputs. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor erfc(const Tensor& input, Options options = {});
/// `erfc` in place: it writes to its first argument.
STRIDEWISE_API Tensor erfc_(const Tensor& input, Options options = {});

/// The logarithm of the gamma function's magnitude. Its error is at most 1 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor lgamma(const Tensor& input, Options options = {});
/// `lgamma` in place: it writes to its first argument.
STRIDEWISE_API Tensor lgamma_(const Tensor& input, Options options = {});

/// The derivative of lgamma. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor digamma(const Tensor& input, Options options = {});
/// `digamma` in place: it writes to its first argument.
STRIDEWISE_API Tensor digamma_(const Tensor& input, Options options = {});

/// The inverse of erf. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor erfinv(const Tensor& input, Options options = {});
/// `erfinv` in place: it writes to its first argument.
STRIDEWISE_API Tensor erfinv_(const Tensor& input, Options options = {});

/// exp(input^2) * erfc(input), without overflow on the way. Its error is at most 1 ULP, as the
/// manual counts it.
STRIDEWISE_API Tensor erfcx(const Tensor& input, Options options = {});
/// `erfcx` in place: it writes to its first argument.
STRIDEWISE_API Tensor erfcx_(const Tensor& input, Options options = {});

/// The standard normal distribution function. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor ndtr(const Tensor& input, Options options = {});
/// `ndtr` in place: it writes to its first argument.
STRIDEWISE_API Tensor ndtr_(const Tensor& input, Options options = {});

/// The inverse of ndtr. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor ndtri(const Tensor& input, Options options = {});
/// `ndtri` in place: it writes to its first argument.
STRIDEWISE_API Tensor ndtri_(const Tensor& input, Options options = {});

/// log(ndtr(input)), accurate in both tails. Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor log_ndtr(const Tensor& input, Options options = {});
/// `log_ndtr` in place: it writes to its first argument.
STRIDEWISE_API Tensor log_ndtr_(const Tensor& input, Options options = {});

/// sin(pi * input) / (pi * input), which is 1 at 0. Its error is at most 1 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor sinc(const Tensor& input, Options options = {});
/// `sinc` in place: it writes to its first argument.
STRIDEWISE_API Tensor sinc_(const Tensor& input, Options options = {});

/// The modified Bessel function of the first kind and order 0. Its error is at most 1 ULP, as the
/// manual counts it.
STRIDEWISE_API Tensor i0(const Tensor& input, Options options = {});
/// `i0` in place: it writes to its first argument.
STRIDEWISE_API Tensor i0_(const Tensor& input, Options options = {});

/// 1 / (1 + exp(-input)). Its error is at most 1 ULP, as the manual counts it.
STRIDEWISE_API Tensor sigmoid(const Tensor& input, Options options = {});
/// `sigmoid` in place: it writes to its first argument.
STRIDEWISE_API Tensor sigmoid_(const Tensor& input, Options options = {});

/// input * sigmoid(input). Its error is at most 2 ULP, as the manual counts it.
STRIDEWISE_API Tensor silu(const Tensor& input, Options options = {});
/// `silu` in place: it writes to its first argument.
STRIDEWISE_API Tensor silu_(const Tensor& input, Options options = {});

/// input times the normal distribution function, or its "tanh" approximation. Its error is at most
/// 6 ULP, as the manual counts it.
STRIDEWISE_API Tensor gelu(const Tensor& input, GeluOptions options = {});
/// `gelu` in place: it writes to its first argument.
STRIDEWISE_API Tensor gelu_(const Tensor& input, GeluOptions options = {});

/// log(input / (1 - input)), after clamping to [eps, 1 - eps]. Its error is at most 2 ULP, as the
/// manual counts it.
STRIDEWISE_API Tensor logit(const Tensor& input, LogitOptions options = {});
/// `logit` in place: it writes to its first argument.
STRIDEWISE_API Tensor logit_(const Tensor& input, LogitOptions options = {});

/// log(1 + exp(beta * input)) / beta, or input where beta * input exceeds threshold. Its error is
/// at most 3 ULP, as the manual counts it.
STRIDEWISE_API Tensor softplus(const Tensor& input, SoftplusOptions options = {});
/// `softplus` in place: it writes to its first argument.
STRIDEWISE_API Tensor softplus_(const Tensor& input, SoftplusOptions options = {});

/// input where it is positive, and alpha * expm1(input) elsewhere. Its error is at most 2 ULP, as
/// the manual counts it.
STRIDEWISE_API Tensor elu(const Tensor& input, EluOptions options = {});
/// `elu` in place: it writes to its first argument.
STRIDEWISE_API Tensor elu_(const Tensor& input, EluOptions options = {});

/// 1.0507... times elu with an alpha of 1.6732... Its error is at most 2 ULP, as the manual counts
/// it.
STRIDEWISE_API Tensor selu(const Tensor& input, Options options = {});
/// `selu` in place: it writes to its first argument.
STRIDEWISE_API Tensor selu_(const Tensor& input, Options options = {});

/// input where it is positive, and alpha * expm1(input / alpha) elsewhere. Its error is at most 2
/// ULP, as the manual counts it.
STRIDEWISE_API Tensor celu(const Tensor& input, EluOptions options = {});
/// `celu` in place: it writes to its first argument.
STRIDEWISE_API Tensor celu_(const Tensor& input, EluOptions options = {});

/// input * tanh(softplus(input)). Its error is at most 2 ULP, as the manual counts it.
STRIDEWISE_API Tensor mish(const Tensor& input, Options options = {});
/// `mish` in place: it writes to its first argument.
STRIDEWISE_API Tensor mish_(const Tensor& input, Options options = {});

/// log(sigmoid(input)), accurate in both tails. Its error is at most 2 ULP, as the manual counts
/// it.
STRIDEWISE_API Tensor logsigmoid(const Tensor& input, Options options = {});
/// `logsigmoid` in place: it writes to its first argument.
STRIDEWISE_API Tensor logsigmoid_(const Tensor& input, Options options = {});

/// input - tanh(input), accurate near 0. Its error is at most 3 ULP, as the manual counts it.
STRIDEWISE_API Tensor tanhshrink(const Tensor& input, Options options = {});
/// `tanhshrink` in place: it writes to its first argument.
STRIDEWISE_API Tensor tanhshrink_(const Tensor& input, Options options = {});

/// input / (1 + abs(input)). Its error is at most 2 ULP, as the manual counts it.
STRIDEWISE_API Tensor softsign(const Tensor& input, Options options = {});
/// `softsign` in place: it writes to its first argument.
STRIDEWISE_API Tensor softsign_(const Tensor& input, Options options = {});

/// clamp(input + 3, 0, 6) / 6. Its error is at most 2 ULP, as the manual counts it.
STRIDEWISE_API Tensor hardsigmoid(const Tensor& input, Options options = {});
/// `hardsigmoid` in place: it writes to its first argument.
STRIDEWISE_API Tensor hardsigmoid_(const Tensor& input, Options options = {});

/// input * hardsigmoid(input). Its error is at most 3 ULP, as the manual counts it.
STRIDEWISE_API Tensor hardswish(const Tensor& input, Options options = {});
/// `hardswish` in place: it writes to its first argument.
STRIDEWISE_API Tensor hardswish_(const Tensor& input, Options options = {});

/// The largest whole number that is not above input.
STRIDEWISE_API Tensor floor(const Tensor& input, Options options = {});
/// `floor` in place: it writes to its first argument.
STRIDEWISE_API Tensor floor_(const Tensor& input, Options options = {});

/// The smallest whole number that is not below input.
STRIDEWISE_API Tensor ceil(const Tensor& input, Options options = {});
/// `ceil` in place: it writes to its first argument.
STRIDEWISE_API Tensor ceil_(const Tensor& input, Options options = {});

/// input without its fraction.
STRIDEWISE_API Tensor trunc(const Tensor& input, Options options = {});
/// `trunc` in place: it writes to its first argument.
STRIDEWISE_API Tensor trunc_(const Tensor& input, Options options = {});

/// The nearest whole number, with ties to even. With decimals, that of input * 10^decimals, scaled
/// back.
STRIDEWISE_API Tensor round(const Tensor& input, RoundOptions options = {});
/// `round` in place: it writes to its first argument.
STRIDEWISE_API Tensor round_(const Tensor& input, RoundOptions options = {});

/// input - trunc(input).
STRIDEWISE_API Tensor frac(const Tensor& input, Options options = {});
/// `frac` in place: it writes to its first argument.
STRIDEWISE_API Tensor frac_(const Tensor& input, Options options = {});

/// -1, 0 or 1. NaN stays NaN.
STRIDEWISE_API Tensor sign(const Tensor& input, Options options = {});
/// `sign` in place: it writes to its first argument.
STRIDEWISE_API Tensor sign_(const Tensor& input, Options options = {});

/// sign, or input / abs(input) for a complex input.
STRIDEWISE_API Tensor sgn(const Tensor& input, Options options = {});
/// `sgn` in place: it writes to its first argument.
STRIDEWISE_API Tensor sgn_(const Tensor& input, Options options = {});

/// The magnitude of input with the sign of other.
STRIDEWISE_API Tensor copysign(const Operand& input, const Operand& other, Options options = {});
/// `copysign` in place: it writes to its first argument.
STRIDEWISE_API Tensor copysign_(const Tensor& input, const Operand& other, Options options = {});

/// The next value after input towards other.
STRIDEWISE_API Tensor nextafter(const Operand& input, const Operand& other, Options options = {});
/// `nextafter` in place: it writes to its first argument.
STRIDEWISE_API Tensor nextafter_(const Tensor& input, const Operand& other, Options options = {});

/// A mantissa of magnitude from 0.5 to below 1, and an int32 exponent of 2.
STRIDEWISE_API FrexpResult frexp(const Tensor& input, FrexpOptions options = {});

/// input == other.
STRIDEWISE_API Tensor eq(const Operand& input, const Operand& other, Options options = {});
/// `eq` in place: it writes to its first argument.
STRIDEWISE_API Tensor eq_(const Tensor& input, const Operand& other, Options options = {});

/// input != other.
STRIDEWISE_API Tensor ne(const Operand& input, const Operand& other, Options options = {});
/// `ne` in place: it writes to its first argument.
STRIDEWISE_API Tensor ne_(const Tensor& input, const Operand& other, Options options = {});

/// input < other.
STRIDEWISE_API Tensor lt(const Operand& input, const Operand& other, Options options = {});
/// `lt` in place: it writes to its first argument.
STRIDEWISE_API Tensor lt_(const Tensor& input, const Operand& other, Options options = {});

/// input <= other.
STRIDEWISE_API Tensor le(const Operand& input, const Operand& other, Options options = {});
/// `le` in place: it writes to its first argument.
STRIDEWISE_API Tensor le_(const Tensor& input, const Operand& other, Options options = {});

/// input > other.
STRIDEWISE_API Tensor gt(const Operand& input, const Operand& other, Options options = {});
/// `gt` in place: it writes to its first argument.
STRIDEWISE_API Tensor gt_(const Tensor& input, const Operand& other, Options options = {});

/// input >= other.
STRIDEWISE_API Tensor ge(const Operand& input, const Operand& other, Options options = {});
/// `ge` in place: it writes to its first argument.
STRIDEWISE_API Tensor ge_(const Tensor& input, const Operand& other, Options options = {});

/// Whether no part is infinite or NaN.
STRIDEWISE_API Tensor isfinite(const Tensor& input, Options options = {});
/// Whether no part is infinite or NaN.
STRIDEWISE_API bool isfinite(const Scalar& input);

/// Whether a part is infinite.
STRIDEWISE_API Tensor isinf(const Tensor& input, Options options = {});
/// Whether a part is infinite.
STRIDEWISE_API bool isinf(const Scalar& input);

/// Whether a part is NaN.
STRIDEWISE_API Tensor isnan(const Tensor& input, Options options = {});
/// Whether a part is NaN.
STRIDEWISE_API bool isnan(const Scalar& input);

/// Whether the imaginary part is 0.
STRIDEWISE_API Tensor isreal(const Tensor& input, Options options = {});
/// Whether the imaginary part is 0.
STRIDEWISE_API bool isreal(const Scalar& input);

/// Whether input is positive infinity.
STRIDEWISE_API Tensor isposinf(const Tensor& input, Options options = {});
/// Whether input is positive infinity.
STRIDEWISE_API bool isposinf(const Scalar& input);

/// Whether input is negative infinity.
STRIDEWISE_API Tensor isneginf(const Tensor& input, Options options = {});
/// Whether input is negative infinity.
STRIDEWISE_API bool isneginf(const Scalar& input);

/// Whether the sign bit is set, as it is in -0.0.
STRIDEWISE_API Tensor signbit(const Tensor& input, Options options = {});
/// Whether the sign bit is set, as it is in -0.0.
STRIDEWISE_API bool signbit(const Scalar& input);

/// Whether abs(input - other) <= atol + rtol * abs(other).
STRIDEWISE_API Tensor isclose(const Operand& input, const Operand& other,
                              IsCloseOptions options = {});
/// `isclose` in place: it writes to its first argument.
STRIDEWISE_API Tensor isclose_(const Tensor& input, const Operand& other,
                               IsCloseOptions options = {});

/// The larger value. NaN propagates, and -0 is below +0.
STRIDEWISE_API Tensor maximum(const Operand& input, const Operand& other, Options options = {});
/// `maximum` in place: it writes to its first argument.
STRIDEWISE_API Tensor maximum_(const Tensor& input, const Operand& other, Options options = {});

/// The smaller value. NaN propagates, and -0 is below +0.
STRIDEWISE_API Tensor minimum(const Operand& input, const Operand& other, Options options = {});
/// `minimum` in place: it writes to its first argument.
STRIDEWISE_API Tensor minimum_(const Tensor& input, const Operand& other, Options options = {});

/// maximum, but a number wins over NaN.
STRIDEWISE_API Tensor fmax(const Operand& input, const Operand& other, Options options = {});
/// `fmax` in place: it writes to its first argument.
STRIDEWISE_API Tensor fmax_(const Tensor& input, const Operand& other, Options options = {});

/// minimum, but a number wins over NaN.
STRIDEWISE_API Tensor fmin(const Operand& input, const Operand& other, Options options = {});
/// `fmin` in place: it writes to its first argument.
STRIDEWISE_API Tensor fmin_(const Tensor& input, const Operand& other, Options options = {});

/// 0 where input is negative, and input elsewhere.
STRIDEWISE_API Tensor relu(const Tensor& input, Options options = {});
/// `relu` in place: it writes to its first argument.
STRIDEWISE_API Tensor relu_(const Tensor& input, Options options = {});

/// input where it is positive, and negative_slope * input elsewhere. Its error is at most 0.5 ULP,
/// as the manual counts it.
STRIDEWISE_API Tensor leaky_relu(const Tensor& input, LeakyReluOptions options = {});
/// `leaky_relu` in place: it writes to its first argument.
STRIDEWISE_API Tensor leaky_relu_(const Tensor& input, LeakyReluOptions options = {});

/// input where it is positive, and other * input elsewhere. Unlike prelu's, the slopes in other
/// broadcast like any operand. Its error is at most 0.5 ULP, as the manual counts it.
STRIDEWISE_API Tensor parametric_relu(const Operand& input, const Operand& other,
                                      Options options = {});
/// `parametric_relu` in place: it writes to its first argument.
STRIDEWISE_API Tensor parametric_relu_(const Tensor& input, const Operand& other,
                                       Options options = {});

/// minimum(maximum(input, min), max). Either bound may be absent.
STRIDEWISE_API Tensor clamp(const Tensor& input, ClampOptions options = {});
/// `clamp` in place: it writes to its first argument.
STRIDEWISE_API Tensor clamp_(const Tensor& input, ClampOptions options = {});
/// minimum(maximum(input, min), max). Either bound may be absent.
STRIDEWISE_API Tensor clamp(const Tensor& input, const std::optional<Operand>& min,
                            const std::optional<Operand>& max, Options options = {});
/// `clamp` in place: it writes to its first argument.
STRIDEWISE_API Tensor clamp_(const Tensor& input, const std::optional<Operand>& min,
                             const std::optional<Operand>& max, Options options = {});

/// clamp with only a lower bound.
STRIDEWISE_API Tensor clamp_min(const Operand& input, const Operand& min, Options options = {});
/// `clamp_min` in place: it writes to its first argument.
STRIDEWISE_API Tensor clamp_min_(const Tensor& input, const Operand& min, Options options = {});

/// clamp with only an upper bound.
STRIDEWISE_API Tensor clamp_max(const Operand& input, const Operand& max, Options options = {});
/// `clamp_max` in place: it writes to its first argument.
STRIDEWISE_API Tensor clamp_max_(const Tensor& input, const Operand& max, Options options = {});

/// clamp to [min_val, max_val], in the dtype of input.
STRIDEWISE_API Tensor hardtanh(const Tensor& input, HardtanhOptions options = {});
/// `hardtanh` in place: it writes to its first argument.
STRIDEWISE_API Tensor hardtanh_(const Tensor& input, HardtanhOptions options = {});

/// clamp to [0, 6].
STRIDEWISE_API Tensor relu6(const Tensor& input, Options options = {});
/// `relu6` in place: it writes to its first argument.
STRIDEWISE_API Tensor relu6_(const Tensor& input, Options options = {});

/// value where input <= threshold, and input elsewhere.
STRIDEWISE_API Tensor threshold(const Tensor& input, double threshold, double value,
                                Options options = {});
/// `threshold` in place: it writes to its first argument.
STRIDEWISE_API Tensor threshold_(const Tensor& input, double threshold, double value,
                                 Options options = {});

/// 0 where abs(input) <= lambd, and input elsewhere.
STRIDEWISE_API Tensor hardshrink(const Tensor& input, ShrinkOptions options = {});
/// `hardshrink` in place: it writes to its first argument.
STRIDEWISE_API Tensor hardshrink_(const Tensor& input, ShrinkOptions options = {});

/// input moved towards 0 by lambd, and no further than 0. Its error is at most 0.5 ULP, as the
/// manual counts it.
STRIDEWISE_API Tensor softshrink(const Tensor& input, ShrinkOptions options = {});
/// `softshrink` in place: it writes to its first argument.
STRIDEWISE_API Tensor softshrink_(const Tensor& input, ShrinkOptions options = {});

/// 0 where input is negative, values where it is 0, and 1 where it is positive.
STRIDEWISE_API Tensor heaviside(const Operand& input, const Operand& values, Options options = {});
/// `heaviside` in place: it writes to its first argument.
STRIDEWISE_API Tensor heaviside_(const Tensor& input, const Operand& values, Options options = {});

/// input with NaN and the infinities replaced, by default with 0 and the dtype's limits.
STRIDEWISE_API Tensor nan_to_num(const Tensor& input, NanToNumOptions options = {});
/// `nan_to_num` in place: it writes to its first argument.
STRIDEWISE_API Tensor nan_to_num_(const Tensor& input, NanToNumOptions options = {});

/// input where condition holds, and other elsewhere.
STRIDEWISE_API Tensor where(const Tensor& condition, const Operand& input, const Operand& other,
                            Options options = {});

/// value where mask holds, and input elsewhere. The dtype is that of input.
STRIDEWISE_API Tensor masked_fill(const Tensor& input, const Tensor& mask, const Operand& value,
                                  Options options = {});
/// `masked_fill` in place: it writes to its first argument.
STRIDEWISE_API Tensor masked_fill_(const Tensor& input, const Tensor& mask, const Operand& value,
                                   Options options = {});

/// A copy in dtype. Floats saturate into integers, and integers wrap. Its error is at most 0.5 ULP,
/// as the manual counts it.
STRIDEWISE_API Tensor astype(const Tensor& input, DType dtype, CastOptions options = {});

/// A copy, broadcast and cast to out if that is given. Its error is at most 0.5 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor copy(const Tensor& input, CopyOptions options = {});
/// `copy` in place: it writes to its first argument.
STRIDEWISE_API Tensor copy_(const Tensor& destination, const Tensor& source);

/// A tensor like input that holds value, which must fit its dtype. Its error is at most 0.5 ULP, as
/// the manual counts it.
STRIDEWISE_API Tensor fill(const Tensor& input, const Operand& value, CastOptions options);
/// A tensor like input that holds value, which must fit its dtype. Its error is at most 0.5 ULP, as
/// the manual counts it.
[[nodiscard("this returns a new tensor; fill_ works in place")]] STRIDEWISE_API Tensor
fill(const Tensor& input, const Operand& value);
/// `fill` in place: it writes to its first argument.
STRIDEWISE_API Tensor fill_(const Tensor& input, const Operand& value, CastOptions options = {});

/// Whether both are nonzero.
STRIDEWISE_API Tensor logical_and(const Operand& input, const Operand& other, Options options = {});
/// `logical_and` in place: it writes to its first argument.
STRIDEWISE_API Tensor logical_and_(const Tensor& input, const Operand& other, Options options = {});

/// Whether either is nonzero.
STRIDEWISE_API Tensor logical_or(const Operand& input, const Operand& other, Options options = {});
/// `logical_or` in place: it writes to its first argument.
STRIDEWISE_API Tensor logical_or_(const Tensor& input, const Operand& other, Options options = {});

/// Whether just one is nonzero.
STRIDEWISE_API Tensor logical_xor(const Operand& input, const Operand& other, Options options = {});
/// `logical_xor` in place: it writes to its first argument.
STRIDEWISE_API Tensor logical_xor_(const Tensor& input, const Operand& other, Options options = {});

/// Whether input is zero.
STRIDEWISE_API Tensor logical_not(const Tensor& input, Options options = {});
/// `logical_not` in place: it writes to its first argument.
STRIDEWISE_API Tensor logical_not_(const Tensor& input, Options options = {});

/// input & other.
STRIDEWISE_API Tensor bitwise_and(const Operand& input, const Operand& other, Options options = {});
/// `bitwise_and` in place: it writes to its first argument.
STRIDEWISE_API Tensor bitwise_and_(const Tensor& input, const Operand& other, Options options = {});

/// The bits that are set in either.
STRIDEWISE_API Tensor bitwise_or(const Operand& input, const Operand& other, Options options = {});
/// `bitwise_or` in place: it writes to its first argument.
STRIDEWISE_API Tensor bitwise_or_(const Tensor& input, const Operand& other, Options options = {});

/// input ^ other.
STRIDEWISE_API Tensor bitwise_xor(const Operand& input, const Operand& other, Options options = {});
/// `bitwise_xor` in place: it writes to its first argument.
STRIDEWISE_API Tensor bitwise_xor_(const Tensor& input, const Operand& other, Options options = {});

/// ~input. On bools, not.
STRIDEWISE_API Tensor bitwise_not(const Tensor& input, Options options = {});
/// `bitwise_not` in place: it writes to its first argument.
STRIDEWISE_API Tensor bitwise_not_(const Tensor& input, Options options = {});

/// input << other. A count that is negative or too large gives 0.
STRIDEWISE_API Tensor bitwise_left_shift(const Operand& input, const Operand& other,
                                         Options options = {});
/// `bitwise_left_shift` in place: it writes to its first argument.
STRIDEWISE_API Tensor bitwise_left_shift_(const Tensor& input, const Operand& other,
                                          Options options = {});

/// input >> other. A count that is negative or too large gives 0, or -1 for a negative input.
STRIDEWISE_API Tensor bitwise_right_shift(const Operand& input, const Operand& other,
                                          Options options = {});
/// `bitwise_right_shift` in place: it writes to its first argument.
STRIDEWISE_API Tensor bitwise_right_shift_(const Tensor& input, const Operand& other,
                                           Options options = {});

/// The real part, as a copy.
STRIDEWISE_API Tensor real(const Tensor& input, Options options = {});
/// `real` in place: it writes to its first argument.
STRIDEWISE_API Tensor real_(const Tensor& input, Options options = {});

/// The imaginary part, as a copy.
STRIDEWISE_API Tensor imag(const Tensor& input, Options options = {});
/// `imag` in place: it writes to its first argument.
STRIDEWISE_API Tensor imag_(const Tensor& input, Options options = {});

/// The complex conjugate.
STRIDEWISE_API Tensor conj_physical(const Tensor& input, Options options = {});
/// `conj_physical` in place: it writes to its first argument.
STRIDEWISE_API Tensor conj_physical_(const Tensor& input, Options options = {});

/// The argument, from -pi to pi. That of -0.0 is 0. Its error is at most 1 ULP, as the manual
/// counts it.
STRIDEWISE_API Tensor angle(const Tensor& input, Options options = {});
/// `angle` in place: it writes to its first argument.
STRIDEWISE_API Tensor angle_(const Tensor& input, Options options = {});

/// real + i * imag.
STRIDEWISE_API Tensor complex(const Operand& real, const Operand& imag, Options options = {});

/// Another name of conj_physical.
STRIDEWISE_API Tensor conj(const Tensor& input, Options options = {});

}  // namespace stridewise
