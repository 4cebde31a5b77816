#include <stridewise/stridewise.h>

#include <iostream>

namespace sw = stridewise;

int main() {
  const auto rms_norm = sw::fuse([](auto x, auto weight) {
    const auto mean_square = sw::mean(x * x, {.dim = -1, .keepdim = true});
    return x * sw::rsqrt(mean_square + 1e-6) * weight;
  });
  float rows[] = {1, 2, 2, 4, 0, -3};
  const sw::Tensor x = sw::from_blob(rows, {2, 3}, sw::DType::Float32);  // no copy
  std::cout << rms_norm(x, sw::tensor({1, 1, 10})) << '\n';              // no temporary
}
