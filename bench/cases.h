// What the benchmarks share. Their names read op/dtypes/layout/elements.
#pragma once

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <stridewise/stridewise.h>

namespace stridewise::bench {

/// For the cost of a call, in the cache, and beyond it.
inline constexpr std::array<int64_t, 3> kSizes = {16, 32 << 10, 16 << 20};

/// Values from 0.25 to 4, or from 1 to 4 for integers, in no order that a branch predictor learns.
Tensor sample(const Shape& shape, DType dtype);

/// Times `call`, which reads and writes these tensors.
template <class Call>
void measure(benchmark::State& state, std::initializer_list<Tensor> tensors, Call call) {
  call();  // Touches the output's pages.
  for ([[maybe_unused]] const auto iteration : state) {
    call();
    benchmark::ClobberMemory();
  }
  int64_t bytes = 0;
  int64_t elements = 0;
  for (const Tensor& tensor : tensors) {
    bytes += tensor.numel() * itemsize(tensor.dtype());
    elements = std::max(elements, tensor.numel());
  }
  state.SetBytesProcessed(state.iterations() * bytes);
  state.SetItemsProcessed(state.iterations() * elements);
}

template <class Body>
void add_case(const std::string& name, Body body) {
  benchmark::RegisterBenchmark(name.c_str(), body)->UseRealTime();
}

void add_op_cases();
void add_baseline_cases();

}  // namespace stridewise::bench
