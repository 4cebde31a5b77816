// Defines the functions of functions.h, reductions.h and composites.h. It does not include those,
// since the definitions repeat their default arguments.

// With the variants in registers, GCC suspects reads of the alternatives that they do not hold.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <tuple>

#include "function_forms.h"
#include "stridewise/composite_options.h"
#include "stridewise/op_results.h"
#include "stridewise/runtime/dispatch.h"
#include "test_scalar.h"

namespace stridewise {
namespace {

using detail::test_scalar;

Argument argument(const std::convertible_to<Operand> auto& value) { return Operand(value); }
Argument argument(DType value) { return value; }
Argument argument(std::string_view value) { return value; }
Argument argument(const std::variant<Tensor, Scalar>& value) {
  const auto* tensor = std::get_if<Tensor>(&value);
  return tensor != nullptr ? Operand(*tensor) : Operand(*std::get_if<Scalar>(&value));
}
template <class T>
Argument argument(const std::optional<T>& value) {
  return value ? argument(*value) : Argument();
}

Argument argument(const NormOrder& order) { return Operand(order.value); }
Argument argument(const OptionalDim& dim) { return argument(dim.index); }
Argument argument(const RequiredDim& dim) { return argument(dim.index); }
Argument argument(const Dims& dims) { return std::span(dims.begin(), dims.end()); }
Argument argument(const DimList& list) {
  return list.is_all() ? Argument() : argument(list.dims());
}

template <class OpOptions, class... Values>
auto arguments_of(const OpOptions& options, const Values&... values) {
  return detail::with_arguments(
      options, [](const auto&... all) { return std::array{argument(all)...}; }, values...);
}

template <class OpOptions, class... Values>
[[gnu::noinline, gnu::flatten]] Tensor call(OpId id, OpOptions& options, const Values&... values) {
  const Op& op = detail::kCatalogue[static_cast<size_t>(id)];
  const uint64_t target = runtime::target_of(options.context);
  const auto arguments = arguments_of(options, values...);
  runtime::dispatch_inline(op, arguments, options.types(), options.context, {&options.out, 1},
                           target);
  return *std::move(options.out);
}

/// For an op whose results are the fields of a `Result`.
template <class Result, class OpOptions, class... Values>
Result call_for(OpId id, OpOptions& options, const Values&... values) {
  runtime::dispatch(op_of(id), arguments_of(options, values...), options.types(), options.context,
                    options.out);
  return std::apply([](auto&... results) { return Result{*std::move(results)...}; }, options.out);
}

template <class OpOptions, class... Values>
Tensor call_in_place(OpId id, OpOptions& options, const Tensor& input, const Values&... values) {
  if (options.out) detail::refuse_out_in_place(id);
  options.out = input;
  return call(id, options, input, values...);
}

/// Runs an op of a fixed capacity, and returns its count.
template <size_t kCount, class... Values>
Tensor call_into(OpId id, Outs<kCount> outs, const Context& context, const Values&... values) {
  const Argument arguments[] = {argument(values)...};
  runtime::dispatch(op_of(id), arguments, {}, context, outs);
  return *std::move(outs.back());
}

}  // namespace

#define STRIDEWISE_RETURNING(function, ...) \
  STRIDEWISE_API function { return __VA_ARGS__; }

STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_FUNCTION)
STRIDEWISE_REDUCTION_OPS(STRIDEWISE_FUNCTION)
STRIDEWISE_SORT_AND_SELECT_OPS(STRIDEWISE_FUNCTION)
STRIDEWISE_COMPOSITE_OPS(STRIDEWISE_FUNCTION)

STRIDEWISE_API Tensor conj(const Tensor& input, Options options) {
  return conj_physical(input, std::move(options));
}

}  // namespace stridewise
