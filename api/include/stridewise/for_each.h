// Runs the caller's own code over a TensorIterator.
#pragma once

#include <array>

#include "stridewise/cpu/element_loop.h"
#include "stridewise/tensor_iterator.h"
#include "stridewise/tile_kernel.h"

namespace stridewise {

/// Feeds a contiguous kernel with the iterator's elements. Its dtypes must hold every value of
/// the inputs' compute dtypes, and be castable to the results'.
STRIDEWISE_API void for_each_tile(const TensorIterator& iterator, const TileKernel& kernel);

namespace detail {

STRIDEWISE_API void check_input_count(const TensorIterator& iterator, size_t parameters);
STRIDEWISE_API bool holds_inputs(const TensorIterator& iterator, DType dtype);
[[noreturn]] STRIDEWISE_API void refuse_instances(const TensorIterator& iterator, DTypeSet dtypes);

template <class... Inputs, class Function>
void run_typed(const TensorIterator& iterator, const Function& function, int cost) {
  using Loop = cpu::ElementLoop<Function, Inputs...>;
  constexpr auto kDTypes = []<size_t... kOut>(std::index_sequence<kOut...>) {
    return std::array<DType, Loop::kInputs + Loop::kOutputs>{
        dtype_of<Inputs>..., dtype_of<std::tuple_element_t<kOut, typename Loop::Results>>...};
  }
  (std::make_index_sequence<Loop::kOutputs>());
  const KernelFunction loop = [](void* const* operands, int64_t count, const void* state) {
    Loop::run(*static_cast<const Function*>(state), operands, count);
  };
  check_input_count(iterator, Loop::kInputs);
  for_each_tile(iterator, {loop, &function, kDTypes, cost});
}

/// Calls a generic function with as many `T`s as it takes.
template <class T, class... Inputs, class Function>
void run_generic(const TensorIterator& iterator, const Function& function, int cost) {
  if constexpr (std::is_invocable_v<const Function&, T, Inputs...>) {
    run_typed<T, Inputs...>(iterator, function, cost);
  } else {
    static_assert(sizeof...(Inputs) < 64, "the function must be const and take the listed types");
    run_generic<T, T, Inputs...>(iterator, function, cost);
  }
}

template <class... Types, class Function>
void run_first_that_holds(const TensorIterator& iterator, const Function& function, int cost) {
  const bool ran = ((holds_inputs(iterator, dtype_of<Types>) &&
                     (run_generic<Types>(iterator, function, cost), true)) ||
                    ...);
  if (!ran) refuse_instances(iterator, {dtype_of<Types>...});
}

}  // namespace detail

/// Calls `function` once per element, in no order and from several threads at once. It takes a
/// value per input, and returns nothing, an element, or a tuple with one per output.
///
/// The inputs are cast to the compute dtype, then widened to the parameters' types; a parameter
/// that would lose values is refused. A generic function gets the first of `Types` that loses
/// none: by default int32_t, int64_t, float or double. `cost` is as in TileKernel.
template <Element... Types, class Function>
void for_each(const TensorIterator& iterator, Function function, int cost = 1) {
  if constexpr (sizeof...(Types) > 0) {
    detail::run_first_that_holds<Types...>(iterator, function, cost);
  } else if constexpr (requires { std::function(function); }) {
    [&]<class Result, class... Inputs>(const std::function<Result(Inputs...)>*) {
      detail::run_typed<std::remove_cvref_t<Inputs>...>(iterator, function, cost);
    }(static_cast<decltype(std::function(function))*>(nullptr));
  } else {
    detail::run_first_that_holds<int32_t, int64_t, float, double>(iterator, function, cost);
  }
}

}  // namespace stridewise
