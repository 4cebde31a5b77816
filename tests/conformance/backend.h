// What the conformance suite tests: the CPU on one SIMD target, another back end, or a kernel of
// your own.
#pragma once

#include "conformance/record.h"

namespace stridewise::test {

/// A call on host memory.
struct Call {
  /// Tensors, but for the last, which may be a scalar.
  std::vector<Value> inputs;
  std::optional<DType> dtype = std::nullopt;
  std::optional<Tensor> out = std::nullopt;
  Strategy strategy = Strategy::Promote;
  Context context = {};
};

struct Backend {
  std::string name;
  /// Returns the record's result, or throws the refusal.
  std::function<Tensor(const Record&, const Call&)> run;
};

/// Calls the record's op by name, on the SIMD target that is active.
Tensor run_by_name(const Record& record, const Call& call);

/// One for each SIMD target that this CPU has.
std::vector<Backend> cpu_backends();

}  // namespace stridewise::test
