#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "stridewise/tensor.h"

namespace stridewise {

/// A call that is planned once and run on any addresses. `OpHandle::prepare` makes one. Its scalars
/// are fixed, so a value that changes goes in a 0-d tensor. Copies share the plan, and any number
/// of threads may run it at once.
class STRIDEWISE_API PreparedCall {
 public:
  class Plan;

  explicit PreparedCall(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  /// The tensors among the arguments, in the order of the op's parameters.
  std::span<const TensorSpec> inputs() const;
  std::span<const TensorSpec> results() const;

  /// Takes the first element of each input and each result. It refuses an address that is null or
  /// misaligned, and a result that overlaps another tensor, unless that is an elementwise call's
  /// input in the very same view. Only sorting and selection allocate, for their working memory.
  void operator()(std::span<const void* const> inputs, std::span<void* const> results,
                  const Context& context = {}) const;
  void operator()(std::initializer_list<const void*> inputs, std::initializer_list<void*> results,
                  const Context& context = {}) const {
    (*this)(std::span(inputs), std::span(results), context);
  }

 private:
  std::shared_ptr<const Plan> plan_;
};

}  // namespace stridewise
