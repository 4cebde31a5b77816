#include <fmt/format.h>

#include <utility>

#include "conformance/checks.h"
#include "conformance/samples.h"

namespace stridewise::test {
namespace {

Tensor cast_by_hand(const Tensor& tensor, DType to) {
  const Tensor result(TensorSpec(to, tensor.shape()));
  for (int64_t i = 0; i < tensor.numel(); ++i)
    write(result, i, cast(read(tensor, i), tensor.dtype(), to));
  return result;
}

bool all_identical(const Tensor& a, const Tensor& b) {
  for (int64_t i = 0; i < a.numel(); ++i) {
    if (!identical(read(a, i), read(b, i))) return false;
  }
  return a.dtype() == b.dtype();
}

/// Whether the call is refused for its dtypes, by a message that names `dtype`.
bool is_refused(const Record& record, const Backend& backend, const Call& call, DType dtype) {
  try {
    backend.run(record, call);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    return error.code() == ErrorCode::DType && message.starts_with(record.op) &&
           message.find(name(dtype)) != std::string_view::npos;
  }
  return false;
}

/// Inputs of these dtypes without a 0, which an integer divisor must not be.
std::vector<Value> inputs_of(const Record& record, Random& random, DType first, DType rest) {
  std::vector<Value> inputs;
  bool is_first = true;
  for (size_t input = 0; input < record.inputs; ++input) {
    const DType dtype =
        input == record.condition ? DType::Bool : (std::exchange(is_first, false) ? first : rest);
    const Tensor tensor = random.tensor({77}, dtype);
    for (int64_t i = 0; i < tensor.numel() && input != record.condition; ++i) {
      if (read(tensor, i) == Number(0)) write(tensor, i, 1);
    }
    inputs.emplace_back(tensor);
  }
  return inputs;
}

void check_dtype(const Record& record, const Backend& backend, DType dtype, Failures& failures) {
  Random random(index_of(dtype));
  const auto expect = [&](bool holds, std::string_view what, DType other) {
    if (!holds) failures.push_back(fmt::format("{}: {} {}", name(dtype), what, name(other)));
  };
  const auto by_hand = [&](std::vector<Value> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i)
      inputs[i] = cast_by_hand(inputs[i].tensor(), record.input_dtype(i, dtype));
    return backend.run(record, {inputs});
  };
  const std::vector<Value> own = inputs_of(record, random, dtype, dtype);
  const Tensor result = backend.run(record, {.inputs = own, .strategy = Strategy::Check});
  for (const DType other : kAllDTypes) {
    if (can_cast(other, dtype, Casting::Safe)) {
      const std::vector<Value> narrow = inputs_of(record, random, other, other);
      expect(
          all_identical(backend.run(record, {.inputs = narrow, .dtype = dtype}), by_hand(narrow)),
          "dtype= differs from a cast of", other);
    } else if (category(other) > category(dtype)) {
      expect(is_refused(record, backend,
                        {.inputs = inputs_of(record, random, other, other), .dtype = dtype}, other),
             "dtype= takes", other);
    }
    const bool mixes = record.inputs > 1 && other != dtype && record.dtypes.contains(other) &&
                       try_result_type(std::array<OperandType, 2>{dtype, other}) == dtype;
    if (mixes) {
      const std::vector<Value> mixed = inputs_of(record, random, dtype, other);
      expect(all_identical(backend.run(record, {mixed}), by_hand(mixed)),
             "Promote differs from a cast of", other);
      expect(is_refused(record, backend, {.inputs = mixed, .strategy = Strategy::Check}, other),
             "Check takes", other);
    }

    const Tensor out = cast_by_hand(own.back().tensor(), other);
    const std::vector<uint8_t> before = bytes_of(out);
    if (other != result.dtype()) {
      expect(is_refused(record, backend, {.inputs = own, .out = out, .strategy = Strategy::Check},
                        other),
             "Check takes an out of", other);
    }
    if (category(other) >= category(result.dtype())) {
      expect(all_identical(backend.run(record, {.inputs = own, .out = out}),
                           cast_by_hand(result, other)),
             "out= differs from a cast to", other);
    } else {
      expect(is_refused(record, backend, {.inputs = own, .out = out}, other) &&
                 bytes_of(out) == before,
             "takes or touches an out of", other);
    }
  }
}

}  // namespace

Failures check_strategies(const Record& record, const Backend& backend) {
  Failures failures;
  if (!record.has_strategies) return failures;
  Random random(0);
  for (const DType dtype : kAllDTypes) {
    if (record.dtypes.contains(dtype)) {
      check_dtype(record, backend, dtype, failures);
    } else if (!is_refused(
                   record, backend,
                   {.inputs = inputs_of(record, random, dtype, dtype), .strategy = Strategy::Check},
                   dtype)) {
      failures.push_back(fmt::format("{} is accepted, but the record lacks it", name(dtype)));
    }
  }
  return failures;
}

}  // namespace stridewise::test
