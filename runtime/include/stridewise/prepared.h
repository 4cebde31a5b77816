#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "stridewise/tensor.h"

namespace stridewise {

/// Some values in a row: a braced list, an array, a vector or a span. It is meant for parameters.
template <class T>
struct ListOf : std::span<const T> {
  using std::span<const T>::span;  // NOLINT(modernize-use-equals-default): it is inherited.
  ListOf(std::span<const T> values) : std::span<const T>(values) {}
  ListOf(std::initializer_list<T> values) : std::span<const T>(values.begin(), values.size()) {}
};

/// What one run of a prepared call may change.
struct RunOptions {
  ByName by_name = ByName();
  /// One for each of `PreparedCall::scalars()`, or none to keep those. An integer may stand for a
  /// float. Otherwise each must be of the kind that it replaces.
  ListOf<Scalar> scalars = {};
  /// One for each of `PreparedCall::unknown_sizes()`, from 0 up to its bound. The tensors keep the
  /// strides of their specs, which are those at the bounds.
  ListOf<int64_t> sizes = {};
  Context context = {};
};

/// A call that is compiled once and run on any addresses. `OpHandle::prepare` makes one. Copies
/// share it, and any number of threads may run it at once.
class STRIDEWISE_API PreparedCall {
 public:
  class Plan;

  explicit PreparedCall(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  /// The tensors among the arguments, in the order of the op's parameters.
  std::span<const TensorSpec> inputs() const;
  std::span<const TensorSpec> results() const;
  /// The numbers among the arguments that a run may change, in the same order. Those that were left
  /// to their defaults are not among them, and nor are `int` and `bool` parameters such as `dim`.
  std::span<const Scalar> scalars() const;
  /// The inputs' distinct unknown sizes, in the order in which they first appear.
  std::span<const int64_t> unknown_sizes() const;
  /// Whether a fused function writes into one of `inputs()`.
  bool writes_input(size_t input) const;
  /// The written input that a fused function returns as this result, if it does. Give the result
  /// that input's address, unless you want a copy.
  std::optional<size_t> input_that_is(size_t result) const;

  /// Takes the first element of each input and each result. It refuses an address that is null or
  /// misaligned, and a result that overlaps another tensor, unless that is an elementwise call's
  /// input in the very same view.
  void operator()(std::span<const void* const> inputs, std::span<void* const> results,
                  const Context& context = {}) const;
  void operator()(std::initializer_list<const void*> inputs, std::initializer_list<void*> results,
                  const Context& context = {}) const {
    (*this)(ListOf(inputs), ListOf(results), context);
  }
  /// The same with other scalars, or with sizes: `run({x}, {y}, {.scalars = {0.5}, .sizes = {n}})`.
  void run(ListOf<const void*> inputs, ListOf<void*> results, const RunOptions& options = {}) const;

 private:
  friend std::string to_string(const PreparedCall& call);

  std::shared_ptr<const Plan> plan_;
};

/// The call's stages: the steps of each, and the bytes that it reads and writes. Unknown sizes are
/// at their bounds.
STRIDEWISE_API std::string to_string(const PreparedCall& call);

template <>
inline constexpr bool kPrintable<PreparedCall> = true;

}  // namespace stridewise
