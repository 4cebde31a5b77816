// The C++ functions that an op of each shape (function_shapes.h) has.
//
// STRIDEWISE_FUNCTION takes a row of the catalogue, and gives `STRIDEWISE_RETURNING(declaration,
// result)` for each. function_bodies.cpp makes definitions of those, and tools/declare_ops.cpp
// writes the declarations into the public headers.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

// Elementwise ops.

#define STRIDEWISE_FUNCTION_ONE(name, OpOptions)                                    \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, OpOptions options = {}),    \
                       call(OpId::name, options, input))                            \
  STRIDEWISE_RETURNING(Tensor name##_(const Tensor& input, OpOptions options = {}), \
                       call_in_place(OpId::name, options, input))

#define STRIDEWISE_FUNCTION_TWO(name, OpOptions, second)                                  \
  STRIDEWISE_RETURNING(                                                                   \
      Tensor name(const Operand& input, const Operand& second, OpOptions options = {}),   \
      call(OpId::name, options, input, second))                                           \
  STRIDEWISE_RETURNING(                                                                   \
      Tensor name##_(const Tensor& input, const Operand& second, OpOptions options = {}), \
      call_in_place(OpId::name, options, input, second))

#define STRIDEWISE_FUNCTION_THREE(name, OpOptions, second, third)                    \
  STRIDEWISE_RETURNING(Tensor name(const Operand& input, const Operand& second,      \
                                   const Operand& third, OpOptions options = {}),    \
                       call(OpId::name, options, input, second, third))              \
  STRIDEWISE_RETURNING(Tensor name##_(const Tensor& input, const Operand& second,    \
                                      const Operand& third, OpOptions options = {}), \
                       call_in_place(OpId::name, options, input, second, third))

#define STRIDEWISE_FUNCTION_OWN(name, shape) STRIDEWISE_FUNCTION_##shape(name)

#define STRIDEWISE_FUNCTION_Clamp(name)                                                         \
  STRIDEWISE_FUNCTION_ONE(name, ClampOptions)                                                   \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, const std::optional<Operand>& min,      \
                                   const std::optional<Operand>& max, Options options = {}),    \
                       call(OpId::name, options, input, min, max))                              \
  STRIDEWISE_RETURNING(Tensor name##_(const Tensor& input, const std::optional<Operand>& min,   \
                                      const std::optional<Operand>& max, Options options = {}), \
                       call_in_place(OpId::name, options, input, min, max))

#define STRIDEWISE_FUNCTION_MaskedFill(name)                                                      \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, const Tensor& mask, const Operand& value, \
                                   Options options = {}),                                         \
                       call(OpId::name, options, input, mask, value))                             \
  STRIDEWISE_RETURNING(Tensor name##_(const Tensor& input, const Tensor& mask,                    \
                                      const Operand& value, Options options = {}),                \
                       call_in_place(OpId::name, options, input, mask, value))

#define STRIDEWISE_FUNCTION_Parts(name)                                            \
  STRIDEWISE_RETURNING(                                                            \
      Tensor name(const Operand& real, const Operand& imag, Options options = {}), \
      call(OpId::name, options, real, imag))

#define STRIDEWISE_FUNCTION_Polar(name)                                            \
  STRIDEWISE_RETURNING(                                                            \
      Tensor name(const Operand& abs, const Operand& angle, Options options = {}), \
      call(OpId::name, options, abs, angle))

#define STRIDEWISE_FUNCTION_Threshold(name)                                                      \
  STRIDEWISE_RETURNING(                                                                          \
      Tensor name(const Tensor& input, double threshold, double value, Options options = {}),    \
      call(OpId::name, options, input, threshold, value))                                        \
  STRIDEWISE_RETURNING(                                                                          \
      Tensor name##_(const Tensor& input, double threshold, double value, Options options = {}), \
      call_in_place(OpId::name, options, input, threshold, value))

#define STRIDEWISE_FUNCTION_Frexp(name)                                                  \
  STRIDEWISE_RETURNING(FrexpResult name(const Tensor& input, FrexpOptions options = {}), \
                       call_for<FrexpResult>(OpId::name, options, input))

#define STRIDEWISE_FUNCTION_Predicate(name)                                    \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, Options options = {}), \
                       call(OpId::name, options, input))                       \
  STRIDEWISE_RETURNING(bool name(const Scalar& input), test_scalar(OpId::name, input))

#define STRIDEWISE_FUNCTION_Where(name)                                           \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& condition, const Operand& input, \
                                   const Operand& other, Options options = {}),   \
                       call(OpId::name, options, condition, input, other))

#define STRIDEWISE_FUNCTION_Cast(name)                                                          \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, DType dtype, CastOptions options = {}), \
                       call(OpId::name, options, input, dtype, options.saturate))

#define STRIDEWISE_FUNCTION_Copy(name)                                                  \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, CopyOptions options = {}),      \
                       call(OpId::name, options, input))                                \
  STRIDEWISE_RETURNING(Tensor name##_(const Tensor& destination, const Tensor& source), \
                       name(source, {.out = destination}))

#define STRIDEWISE_FUNCTION_Fill(name)                                                     \
  STRIDEWISE_RETURNING(                                                                    \
      Tensor name(const Tensor& input, const Operand& value, CastOptions options),         \
      call(OpId::name, options, input, value))                                             \
  [[nodiscard("this returns a new tensor; fill_ works in place")]] STRIDEWISE_RETURNING(   \
      Tensor name(const Tensor& input, const Operand& value), name(input, value, {}))      \
  STRIDEWISE_RETURNING(                                                                    \
      Tensor name##_(const Tensor& input, const Operand& value, CastOptions options = {}), \
      call_in_place(OpId::name, options, input, value))

// Reductions, scans, sorting and selection.

#define STRIDEWISE_FUNCTION_REDUCE(name, OpOptions)                              \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, OpOptions options = {}), \
                       call(OpId::name, options, input))
#define STRIDEWISE_WITH_RESULTS(Result, name, OpOptions)                         \
  STRIDEWISE_RETURNING(Result name(const Tensor& input, OpOptions options = {}), \
                       call_for<Result>(OpId::name, options, input))

#define STRIDEWISE_FUNCTION_Argsort(name) STRIDEWISE_FUNCTION_REDUCE(name, ArgsortOptions)
#define STRIDEWISE_FUNCTION_Nonzero(name) STRIDEWISE_FUNCTION_REDUCE(name, OutOptions)
#define STRIDEWISE_FUNCTION_Sort(name) STRIDEWISE_WITH_RESULTS(IndexedValues, name, SortOptions)
#define STRIDEWISE_FUNCTION_Unique(name) STRIDEWISE_WITH_RESULTS(UniqueResult, name, UniqueOptions)
#define STRIDEWISE_FUNCTION_UniqueRuns(name) \
  STRIDEWISE_WITH_RESULTS(UniqueResult, name, UniqueConsecutiveOptions)

#define STRIDEWISE_FUNCTION_Scan(name)                                                             \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, ScanOptions options),                      \
                       call(OpId::name, options, input))                                           \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, RequiredDim dim, Options options = {}),    \
                       call(OpId::name, options, input, dim))                                      \
  STRIDEWISE_RETURNING(Tensor name##_(const Tensor& input, RequiredDim dim, Options options = {}), \
                       call_in_place(OpId::name, options, input, dim))

#define STRIDEWISE_FUNCTION_Median(name)                                               \
  STRIDEWISE_FUNCTION_REDUCE(name, OutOptions)                                         \
  STRIDEWISE_RETURNING(IndexedValues name(const Tensor& input, MedianOptions options), \
                       call_for<IndexedValues>(OpId::name, options, input))

#define STRIDEWISE_FUNCTION_UniqueDim(name)                                               \
  STRIDEWISE_RETURNING(                                                                   \
      UniqueResult name(const Tensor& input, int64_t dim, UniqueDimOptions options = {}), \
      call_for<UniqueResult>(OpId::name, options, input, dim))

#define STRIDEWISE_FUNCTION_Masked(name)                                             \
  STRIDEWISE_RETURNING(                                                              \
      Tensor name(const Tensor& input, const Tensor& mask, OutOptions options = {}), \
      call(OpId::name, options, input, mask))

// These fill the front of a buffer, and return the true count, which may exceed its size.

#define STRIDEWISE_FUNCTION_UniqueInto(name)                                                     \
  STRIDEWISE_RETURNING(                                                                          \
      Tensor name(const Tensor& input, const Tensor& values,                                     \
                  const UniqueIntoOptions& options = {}),                                        \
      call_into<4>(OpId::name, {values, options.inverse_indices, options.counts, options.count}, \
                   options.context, input, options.inverse_indices.has_value(),                  \
                   options.counts.has_value(), options.dim))

#define STRIDEWISE_FUNCTION_NonzeroInto(name)                                                   \
  STRIDEWISE_RETURNING(                                                                         \
      Tensor name(const Tensor& input, const Tensor& indices, const IntoOptions& options = {}), \
      call_into<2>(OpId::name, {indices, options.count}, options.context, input))

#define STRIDEWISE_FUNCTION_MaskedInto(name)                                     \
  STRIDEWISE_RETURNING(                                                          \
      Tensor name(const Tensor& input, const Tensor& mask, const Tensor& values, \
                  const IntoOptions& options = {}),                              \
      call_into<2>(OpId::name, {values, options.count}, options.context, input, mask))

// Composite ops.

#define STRIDEWISE_FUNCTION_COMPOSITE STRIDEWISE_FUNCTION_REDUCE
#define STRIDEWISE_FUNCTION_VarMean(name) \
  STRIDEWISE_WITH_RESULTS(VarMeanResult, name, SpreadAndMeanOptions)
#define STRIDEWISE_FUNCTION_StdMean(name) \
  STRIDEWISE_WITH_RESULTS(StdMeanResult, name, SpreadAndMeanOptions)
#define STRIDEWISE_FUNCTION_MinMax(name) STRIDEWISE_WITH_RESULTS(MinMaxResult, name, MinMaxOptions)

#define STRIDEWISE_FUNCTION_Softmax(name)                                                       \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, ScanOptions options),                   \
                       call(OpId::name, options, input))                                        \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, RequiredDim dim, Options options = {}), \
                       call(OpId::name, options, input, dim))

#define STRIDEWISE_FUNCTION_LayerNorm(name)                                          \
  STRIDEWISE_RETURNING(                                                              \
      Tensor name(const Tensor& input, const DimList& normalized_shape,              \
                  const std::optional<Tensor>& weight = {},                          \
                  const std::optional<Tensor>& bias = {}, NormOptions options = {}), \
      call(OpId::name, options, input, normalized_shape.dims(), weight, bias))

#define STRIDEWISE_FUNCTION_RmsNorm(name)                                                 \
  STRIDEWISE_RETURNING(                                                                   \
      Tensor name(const Tensor& input, const DimList& normalized_shape,                   \
                  const std::optional<Tensor>& weight = {}, RmsNormOptions options = {}), \
      call(OpId::name, options, input, normalized_shape.dims(), weight))

#define STRIDEWISE_FUNCTION_GroupNorm(name)                                          \
  STRIDEWISE_RETURNING(                                                              \
      Tensor name(const Tensor& input, int64_t num_groups,                           \
                  const std::optional<Tensor>& weight = {},                          \
                  const std::optional<Tensor>& bias = {}, NormOptions options = {}), \
      call(OpId::name, options, input, num_groups, weight, bias))

#define STRIDEWISE_FUNCTION_BatchNorm(name)                                                   \
  STRIDEWISE_RETURNING(                                                                       \
      Tensor name(const Tensor& input, const Tensor& running_mean, const Tensor& running_var, \
                  const std::optional<Tensor>& weight = {},                                   \
                  const std::optional<Tensor>& bias = {}, BatchNormOptions options = {}),     \
      call(OpId::name, options, input, running_mean, running_var, weight, bias))

#define STRIDEWISE_FUNCTION_Cosine(name)                                           \
  STRIDEWISE_RETURNING(                                                            \
      Tensor name(const Tensor& x1, const Tensor& x2, CosineOptions options = {}), \
      call(OpId::name, options, x1, x2))

#define STRIDEWISE_FUNCTION_Prelu(name)                                                \
  STRIDEWISE_RETURNING(                                                                \
      Tensor name(const Tensor& input, const Tensor& weight, OutOptions options = {}), \
      call(OpId::name, options, input, weight))

#define STRIDEWISE_FUNCTION_Extreme(name)                                               \
  STRIDEWISE_RETURNING(Tensor name(const Tensor& input, OutOptions options = {}),       \
                       call(OpId::name, options, input, std::optional<Tensor>()))       \
  STRIDEWISE_RETURNING(                                                                 \
      Tensor name(const Tensor& input, const Tensor& other, OutOptions options = {}),   \
      call(OpId::name, options, input, other))                                          \
  STRIDEWISE_RETURNING(IndexedValues name(const Tensor& input, ExtremeOptions options), \
                       call_for<IndexedValues>(OpId::name, options, input))

#define STRIDEWISE_FUNCTION(name, shape, ...) STRIDEWISE_SHAPE_##shape(STRIDEWISE_FUNCTION, name)

// NOLINTEND(bugprone-macro-parentheses)
