// Times elementwise calls on a GPU beside a copy within it. gpu_peers.py reads its lines: a case's
// name, its seconds, and its share of the copy's bandwidth.
#include <cuda_runtime_api.h>
#include <stridewise/cuda/job.h>
#include <stridewise/stridewise.h>

#include <chrono>
#include <cmath>
#include <iostream>

namespace sw = stridewise;

namespace {

constexpr int64_t kSide = 16384;

/// The best of some batches, each so long that the launches and the wait do not count.
double seconds_of(const std::function<void()>& call) {
  constexpr int kCalls = 20;
  double best = INFINITY;
  for (int batch = 0; batch < 5; ++batch) {
    sw::synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kCalls; ++i) call();
    sw::synchronize();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best / kCalls;
}

}  // namespace

int main() try {
  using enum sw::DType;
  const auto square = [](sw::DType dtype) {
    return sw::ones({kSide, kSide}, {.dtype = dtype, .device = sw::kCuda});
  };
  const sw::Tensor a = square(Float32);
  const sw::Tensor b = square(Float32);
  const sw::Tensor half = square(Float16);
  const sw::Tensor out = square(Float32);
  const double copy = seconds_of([&] {
    sw::cuda::check(cudaMemcpyAsync(out.mutable_data_ptr(), a.data_ptr(), a.numel() * 4,
                                    cudaMemcpyDeviceToDevice),
                    "copying");
  });
  const auto report = [&](std::string_view name, double bytes_per_element,
                          const std::function<void()>& call) {
    const double seconds = seconds_of(call);
    std::cout << name << ' ' << seconds << ' ' << bytes_per_element / seconds / (8 / copy) << '\n';
  };
  const auto chain = sw::fuse([](auto x, auto y) { return sw::tanh(x * 2 + y) * y; });
  report("add", 12, [&] { sw::add(a, b, {.out = out}); });
  report("expm1", 8, [&] { sw::expm1(a, {.out = out}); });
  report("mixed", 10, [&] { sw::add(a, half, {.out = out}); });
  report("broadcast", 8, [&] { sw::add(a, b[0], {.out = out}); });
  report("transposed", 12, [&] { sw::add(a, b.transpose(0, 1), {.out = out}); });
  report("fused", 12, [&] { chain(a, b, {.out = out}); });
  report("sum", 4, [&] { sw::sum(a); });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
