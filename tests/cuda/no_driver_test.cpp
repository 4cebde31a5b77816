// With the real runtime, on a machine that has no GPU.
#include "cuda/on_gpu.h"

namespace stridewise::test {

const bool kIsSimulated = false;

namespace {

TEST(NoDriver, TheCpuWorksAndCudaIsRefused) {
  if (cuda_device_count() > 0) GTEST_SKIP();
  EXPECT_TRUE(holds(tensor({1, 2}) + 1, DType::Int64, {2, 3}));
  EXPECT_REFUSAL(tensor({1, 2}).to(kCuda), Device, "cuda:0", "no GPU");
}

}  // namespace
}  // namespace stridewise::test
