// Turns a function of single elements into a loop that compilers vectorize.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include "stridewise/element.h"

namespace stridewise::cpu {

template <class Function, class... Inputs>
struct ElementLoop {
  using Result = std::invoke_result_t<const Function&, Inputs...>;

  /// The result as a tuple, whether it is nothing, one element or several.
  using Results =
      std::conditional_t<std::is_void_v<Result>, std::tuple<>,
                         std::conditional_t<Element<Result>, std::tuple<Result>, Result>>;
  static constexpr size_t kInputs = sizeof...(Inputs);
  static constexpr size_t kOutputs = std::tuple_size_v<Results>;

  /// Always inlined, so that it is compiled for the caller's instruction set.
  template <size_t... kIn, size_t... kOut>
  [[gnu::always_inline]] static void run(const Function& function, void* const* operands,
                                         int64_t count, std::index_sequence<kIn...> /*inputs*/,
                                         std::index_sequence<kOut...> /*outputs*/) {
    [[maybe_unused]] void* const arrays[] = {operands[kIn]..., operands[kInputs + kOut]...};
    // Arrays are identical or disjoint, so iterations are independent unless the function has
    // effects, as one without results must.
    if constexpr (kOutputs == 0) {
      for (int64_t i = 0; i < count; ++i)
        function(load_element(static_cast<const Inputs*>(arrays[kIn]), i)...);
    } else {
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC ivdep
#endif
      for (int64_t i = 0; i < count; ++i) {
        if constexpr (Element<Result>) {
          static_cast<Result*>(arrays[kInputs])[i] =
              function(load_element(static_cast<const Inputs*>(arrays[kIn]), i)...);
        } else {
          const Result values =
              function(load_element(static_cast<const Inputs*>(arrays[kIn]), i)...);
          ((static_cast<std::tuple_element_t<kOut, Result>*>(arrays[kInputs + kOut])[i] =
                std::get<kOut>(values)),
           ...);
        }
      }
    }
  }

  [[gnu::always_inline]] static void run(const Function& function, void* const* operands,
                                         int64_t count) {
    run(function, operands, count, std::make_index_sequence<kInputs>(),
        std::make_index_sequence<kOutputs>());
  }
};

}  // namespace stridewise::cpu
