// The shape of the C++ functions for each elementwise signature. functions.h and traced.h each
// define the macros that start with their prefix `P`.
#pragma once

// These take one, two or three operands. After the options come the names of the second and the
// third of three, and then the op's own keywords.
#define STRIDEWISE_SHAPE_Unary(P, name) P##_ONE(name, Options)
#define STRIDEWISE_SHAPE_Round(P, name) P##_ONE(name, RoundOptions, options.decimals)
#define STRIDEWISE_SHAPE_Gelu(P, name) P##_ONE(name, GeluOptions, options.approximate)
#define STRIDEWISE_SHAPE_Logit(P, name) P##_ONE(name, LogitOptions, options.eps)
#define STRIDEWISE_SHAPE_Softplus(P, name) \
  P##_ONE(name, SoftplusOptions, options.beta, options.threshold)
#define STRIDEWISE_SHAPE_NanToNum(P, name) \
  P##_ONE(name, NanToNumOptions, options.nan, options.posinf, options.neginf)
#define STRIDEWISE_SHAPE_Binary(P, name) P##_TWO(name, Options)
#define STRIDEWISE_SHAPE_Power(P, name) P##_TWO(name, Options)
#define STRIDEWISE_SHAPE_Scaled(P, name) P##_TWO(name, AlphaOptions, options.alpha)
#define STRIDEWISE_SHAPE_Rounded(P, name) P##_TWO(name, DivOptions, options.rounding_mode)
#define STRIDEWISE_SHAPE_Close(P, name) \
  P##_TWO(name, IsCloseOptions, options.rtol, options.atol, options.equal_nan)
#define STRIDEWISE_SHAPE_Lerp(P, name) P##_THREE(name, Options, end, weight)
#define STRIDEWISE_SHAPE_Addcmul(P, name) \
  P##_THREE(name, ValueOptions, tensor1, tensor2, options.value)
#define STRIDEWISE_SHAPE_Addcdiv(P, name) \
  P##_THREE(name, ValueOptions, tensor1, tensor2, options.value)

// These have a shape of their own.
#define STRIDEWISE_SHAPE_Cast(P, name) P##_Cast(name)
#define STRIDEWISE_SHAPE_Clamp(P, name) P##_Clamp(name)
#define STRIDEWISE_SHAPE_Copy(P, name) P##_Copy(name)
#define STRIDEWISE_SHAPE_Fill(P, name) P##_Fill(name)
#define STRIDEWISE_SHAPE_Frexp(P, name) P##_Frexp(name)
#define STRIDEWISE_SHAPE_MaskedFill(P, name) P##_MaskedFill(name)
#define STRIDEWISE_SHAPE_Parts(P, name) P##_Parts(name)
#define STRIDEWISE_SHAPE_Predicate(P, name) P##_Predicate(name)
#define STRIDEWISE_SHAPE_Where(P, name) P##_Where(name)
