// Devices and kernels, on a GPU that is real or simulated.
#include <stridewise/c_api.h>

#include "cuda/on_gpu.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

TEST(Devices, OnlyScalarsAnd0dTensorsComeFromTheCpu) {
  const Tensor x = on_gpu({1, 2}, Int16);
  EXPECT_EQ((x * 2).device(), kCuda);
  EXPECT_TRUE(holds((tensor(0.5) * x + 1).to(kCpu), Float32, {1.5, 2.0}));
  EXPECT_REFUSAL(x + tensor({1, 2}), Device, "cuda:0", "cpu");
  EXPECT_REFUSAL(neg(x, {.out = empty({2})}), Device, "cuda:0", "cpu");
  EXPECT_REFUSAL(x.to({DeviceType::CUDA, 63}), Device, "cuda:63");
}

TEST(Devices, ASecondOneWorksAndLeavesTheCurrentOne) {
  if (cuda_device_count() < 2) GTEST_SKIP();
  const Tensor x = on_gpu({1, 2}, Int64) + 1;
  const Tensor y = x.to({DeviceType::CUDA, 1});
  EXPECT_TRUE(holds(sum(y * y).to(kCpu), Int64, 13));
  EXPECT_REFUSAL(x + y, Device, "cuda:0", "cuda:1");
  int current = -1;
  EXPECT_EQ(cudaGetDevice(&current), cudaSuccess);
  EXPECT_EQ(current, 0);
}

TEST(Devices, BorrowedMemoryWorksFromCppAndC) {
  void* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, 8), cudaSuccess);
  const int64_t shape[] = {2};
  const Tensor x = from_blob(memory, {2}, Float32, {.device = kCuda});
  fill_(x, 3);
  sw_tensor in_c = sw_make_tensor(memory, SW_FLOAT32, 1, shape, nullptr);
  in_c.device_type = SW_DEVICE_CUDA;
  sw_value value = sw_tensor_value(&in_c);
  const sw_op* square = nullptr;
  ASSERT_EQ(sw_find_op("square", &square, nullptr), 0);
  ASSERT_EQ(sw_call(square, &value, 1, &value, 1, nullptr), 0);
  EXPECT_TRUE(holds(x.to(kCpu), Float32, {9, 9}));
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
}

TEST(Devices, ADivisorOf0IsReportedByTheNextWait) {
  floor_divide(on_gpu({1, 2}, Int32), on_gpu({1, 0}, Int32));
  EXPECT_REFUSAL(synchronize(), DivisionByZero, "earlier call");
  EXPECT_NO_THROW(synchronize());
}

TEST(Devices, ManyDivisorsAreAllChecked) {
  const auto chain = [](const auto& x) {
    auto y = x + 0;
    for (int i = 0; i < 8; ++i) y = floor_divide(1000, x + i) + remainder(y, x * x + 1);
    return y;
  };
  EXPECT_TRUE(are_same(fuse(chain)(on_gpu({1, 2, 9}, Int32)), chain(tensor({1, 2, 9}, Int32))));
  for (const int culprit : {0, -3, -7}) {
    fuse(chain)(on_gpu({1, culprit}, Int32));
    EXPECT_REFUSAL(synchronize(), DivisionByZero, "earlier call");
  }
}

TEST(Devices, FusedFunctionsWriteAndKeepCapturesLive) {
  const Tensor scale = on_gpu({1, 2}, Float32);
  const auto step = fuse([&](auto w, auto t) { mul_(w, add_(t, 0.5) * (scale / sum(scale))); });
  const Tensor w = on_gpu({4, 8}, Float16);
  const Tensor t = on_gpu(1.5, Float32);
  fill_(scale, 3);
  step(w, t);
  EXPECT_TRUE(holds(w.to(kCpu), Float16, {4, 8}));
  EXPECT_TRUE(holds(t.to(kCpu), Float32, 2));
  step(w, w[0]);
  EXPECT_TRUE(holds(w.to(kCpu), Float16, {10.125, 18}));
}

TEST(Devices, ProductsAndSumsStayInRangeAndScansWorkInPlace) {
  const Tensor x =
      tensor({0x1p1000, 0x1p-1000}, Float64).expand({3000, 2}).transposed().reshape({-1});
  const Tensor on_device = x.to(kCuda);
  EXPECT_TRUE(are_same(prod(on_device), tensor(1, Float64)));
  EXPECT_TRUE(are_same(mean(on_device * 0x1p23), tensor(0x1p1022, Float64)));
  EXPECT_TRUE(are_same(cumprod(on_device, 0, {.out = on_device}), cumprod(x, 0)));
  const Tensor counts = arange(20000).to(kCuda);
  EXPECT_TRUE(are_same(cumsum(counts, 0, {.out = counts}), cumsum(arange(20000), 0)));
}

TEST(Casts, MatchTheCpuInEveryBit) {
  Random random(1);
  for (const DType from : kAllDTypes) {
    const Tensor bits = random.tensor({500 * itemsize(from)}, UInt8);
    const Tensor x =
        from == Bool ? random.tensor({500}, Bool) : from_blob(bits.data_ptr(), {500}, from);
    for (const DType to : kAllDTypes) {
      const Tensor actual = astype(x.to(kCuda), to).to(kCpu);
      const Tensor expected = astype(x, to);
      for (int64_t i = 0; i < x.numel(); ++i)
        ASSERT_TRUE(identical(read(actual, i), read(expected, i)))
            << from << " to " << to << ": " << x[i];
    }
  }
}

TEST(Casts, AReproducibleCopyBetweenDevicesHasOneNanInAnyLayout) {
  const Tensor x = tensor({0xFFC00123U, 0U, 0x7F800001U}, UInt32).view(Float32);
  for (const int64_t step : {1, 2}) {
    const Tensor y = x.slice(0, {}, {}, step).to(kCuda, {.reproducible = true});
    EXPECT_TRUE(holds(y[-1].view(UInt32).to(kCpu), UInt32, 0x7FC00000)) << step;
  }
}

TEST(Layouts, TransposesAndOverlapsMatchTheCpu) {
  Random random(2);
  for (const DType dtype : {UInt8, Int16, Int32, Int64}) {
    const Tensor x = random.tensor({2, 70, 70}, dtype);
    const Tensor y = x.to(kCuda);
    add_(y, y.transpose(1, 2));
    EXPECT_TRUE(are_same(y, x + x.transpose(1, 2))) << dtype;
  }
}

TEST(Layouts, LongAndManyLoopsMatchTheCpu) {
  Random random(5);
  for (const DType dtype : {Int16, Int64, Complex128}) {
    for (const Shape& shape : {Shape{8201, 3}, {3, 8201}, {67, 5, 3, 3, 2}, {7, 5, 3, 5, 8}}) {
      const Tensor x = astype(random.tensor(shape, Int8), dtype);
      const Tensor y = x.to(kCuda);
      for (const int64_t last : {-1, -2}) {
        const auto work = [last](const Tensor& a) { return a + a.flip({0}).flip({last}); };
        EXPECT_TRUE(are_same(work(y), work(x))) << x.spec() << last;
      }
    }
  }
}

TEST(Reductions, LongOnesSpanManyBlocks) {
  const Tensor x = astype(Random(3).tensor({30000}, Int16), Int32);
  const Tensor y = x.to(kCuda);
  EXPECT_TRUE(are_same(sum(y), sum(x)));
  EXPECT_TRUE(are_same(argmax(y), argmax(x)));
  EXPECT_TRUE(are_same(amin(y.view({-1, 3}), {.dim = 0}), amin(x.view({-1, 3}), {.dim = 0})));
  EXPECT_TRUE(are_same(cumsum(y, 0), cumsum(x, 0)));
  EXPECT_TRUE(are_same(argsort(y), argsort(x)));
  EXPECT_TRUE(are_same(nonzero(y > 0), nonzero(x > 0)));
  const auto expected = var(x, {.dtype = Float64}).item<double>();
  EXPECT_NEAR(var(y, {.dtype = Float64}).to(kCpu).item<double>(), expected, expected * 1e-15);
}

TEST(Sorting, RowsOnEitherSideOfWhatABlockHolds) {
  for (const DType dtype : {Float32, Int64}) {
    for (const Shape& shape : {Shape{3000, 3}, {3, 2048}, {2, 4096}, {2, 4097}, {1, 4097}}) {
      const Tensor x = Random(4).tensor(shape, dtype);
      const auto [values, indices] = sort(x.to(kCuda), {.descending = true});
      EXPECT_TRUE(are_same(values, sort(x, {.descending = true}).values)) << x.spec();
      EXPECT_TRUE(are_same(indices, argsort(x, {.descending = true}))) << x.spec();
    }
  }
}

TEST(Prepared, TakesNewSizesAndScalars) {
  const Tensor x = on_gpu({1, 2, 3, 4}, Float32);
  const Tensor y = on_gpu({0, 0, 0, 0}, Float32);
  const TensorSpec spec(Float32, {unknown_size(4)}, kCuda);
  fuse([](auto a, auto s) { return a * (1 - s) + a; })
      .prepare({spec, 0.5})
      .run({x.data_ptr()}, {y.mutable_data_ptr()}, {.scalars = {-1}, .sizes = {3}});
  EXPECT_TRUE(holds(y.to(kCpu), Float32, {3, 6, 9, 0}));
  find_op("var")
      .prepare({spec}, {{"correction", 1}})
      .run({x.data_ptr()}, {y.mutable_data_ptr()}, {.scalars = {0}, .sizes = {2}});
  EXPECT_TRUE(holds(y[0].to(kCpu), Float32, 0.25));
}

TEST(Prepared, RunsOnDeviceMemory) {
  const Tensor x = on_gpu({1, 2, 3}, Int32);
  const Tensor y = on_gpu({0, 0, 0}, Float32);
  fuse([](auto a) {
    return a / 2 + a;
  }).prepare({x.spec()})({x.data_ptr()}, {y.mutable_data_ptr()});
  EXPECT_TRUE(holds(y.to(kCpu), Float32, {1.5, 3.0, 4.5}));
}

}  // namespace
}  // namespace stridewise::test
