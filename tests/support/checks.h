// What the tests share for reading tensors and checking refusals.
#pragma once

#include <gtest/gtest.h>
#include <stridewise/stridewise.h>

#include "support/elements.h"

namespace stridewise::test {

/// Succeeds if the call throws an Error with this code, whose message holds all the words.
template <class Call>
testing::AssertionResult refuses(Call call, ErrorCode code,
                                 std::initializer_list<std::string_view> words = {}) {
  try {
    call();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.code() != code) {
      return testing::AssertionFailure()
             << "code " << static_cast<int>(error.code()) << ": " << message;
    }
    for (const std::string_view word : words) {
      if (message.find(word) == std::string_view::npos) {
        return testing::AssertionFailure() << '"' << message << "\" lacks \"" << word << '"';
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the call was accepted";
}

/// Succeeds if the tensor has this dtype, and the list's shape and values.
inline testing::AssertionResult holds(const Tensor& actual, DType dtype, const NestedList& values) {
  const Tensor expected = tensor(values, dtype);
  if (actual.dtype() == dtype && actual.shape() == expected.shape() &&
      bytes_of(actual) == bytes_of(expected)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "got " << actual << ", not " << expected;
}

/// Whether two tuples of tensors have the same values. Any NaN is as good as another.
template <class... Tensors>
testing::AssertionResult are_identical(const std::tuple<Tensors...>& own,
                                       const std::tuple<Tensors...>& expected) {
  const auto as_array = [](const auto&... results) { return std::array{results...}; };
  const auto left = std::apply(as_array, own);
  const auto right = std::apply(as_array, expected);
  for (size_t result = 0; result < left.size(); ++result) {
    for (int64_t i = 0; i < right[result].numel(); ++i) {
      if (!identical(read(left[result], i), read(right[result], i)))
        return testing::AssertionFailure() << "result " << result << " differs at " << i;
    }
  }
  return testing::AssertionSuccess();
}

/// The same values, with the dimensions in that order in memory.
inline Tensor laid_out(const Tensor& x, const Dims& order) {
  Dims inverse = order;
  for (int64_t dim = 0; dim < x.dim(); ++dim) inverse[order[dim]] = dim;
  return x.permute(order).contiguous().permute(inverse);
}

/// Runs `body` under each instruction set that this CPU has.
template <class Body>
void for_each_target(Body body) {
  const std::string_view before = simd_target();
  for (const std::string_view target : simd_targets()) {
    SCOPED_TRACE(target);
    set_simd_target(target);
    body();
  }
  set_simd_target(before);
}

}  // namespace stridewise::test

/// EXPECT_REFUSAL(expression, DType, "a word", "another").
#define EXPECT_REFUSAL(expression, code, ...)                          \
  EXPECT_TRUE(::stridewise::test::refuses([&] { (void)(expression); }, \
                                          ::stridewise::ErrorCode::code, {__VA_ARGS__}))
