#include <random>

#include "cases.h"

namespace sw = stridewise;

sw::Tensor sw::bench::sample(const Shape& shape, DType dtype) {
  const Tensor values = empty(shape);
  static std::minstd_rand engine;
  std::uniform_real_distribution<float> uniform(kIntegral.contains(dtype) ? 1 : 0.25, 4);
  std::generate_n(values.data<float>(), values.numel(), [&] { return uniform(engine); });
  return astype(values, dtype);
}

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  sw::set_num_threads(1);
  benchmark::AddCustomContext("SIMD target", std::string(sw::simd_target()));
  sw::bench::add_op_cases();
  sw::bench::add_baseline_cases();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
