// What only the simulated GPU can show.
#include <thread>
#include <utility>

#include "cuda/graph.h"
#include "cuda/on_gpu.h"
#include "cuda/planted.h"
#include "cuda/simulator/simulator.h"

namespace stridewise::test {

const bool kIsSimulated = true;

namespace {

using enum DType;
using simulator::state;

Tensor gpu_zeros(const Shape& shape, DType dtype) {
  return zeros(shape, {.dtype = dtype, .device = kCuda});
}

void expect_fault(std::string_view words) {
  EXPECT_REFUSAL(synchronize(), Device, words);
  EXPECT_REFUSAL(gpu_zeros({1}, Int32), Device, words);
  state().fault.clear();
}

TEST(PlantedBugs, AnOverrunAndAMisalignedStoreFault) {
  const Tensor x = gpu_zeros({8}, Int32);
  start_writing(x.data<int32_t>(), 8);
  EXPECT_EQ(sum(x).to(kCpu).item<int>(), 8);
  start_writing(x.data<int32_t>(), 9);
  expect_fault("overrun");
  start_writing(static_cast<std::byte*>(x.mutable_data_ptr()) + 2, 1);
  expect_fault("misaligned");
  start_writing(x.data<int32_t>(), 1025);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
}

TEST(PlantedBugs, AMissingBarrierShowsInEitherOrderOfWarps) {
  state().alternates_warps = false;
  for (const bool is_reversed : {false, true}) {
    state().reverses_warps = is_reversed;
    for (const bool has_barrier : {false, true}) {
      const Tensor x = arange(0, 64, 1, Int32).to(kCuda);
      start_reversing(x.data<int32_t>(), has_barrier);
      EXPECT_EQ(x.to(kCpu)[0].item<int>() == 63, has_barrier || is_reversed);
      EXPECT_EQ(x.to(kCpu)[63].item<int>() == 0, has_barrier || !is_reversed);
    }
  }
  state().alternates_warps = true;
}

TEST(PlantedBugs, AWrongStreamReadsTooEarly) {
  const Context other = new_stream();
  const Tensor x = on_gpu({1}, Int32);
  synchronize();
  add_(x, 1, {.context = other});
  EXPECT_TRUE(holds(x.to(kCpu), Int32, {1}));
  wait_for_stream(kCuda, other.stream);
  EXPECT_TRUE(holds(x.to(kCpu), Int32, {2}));
}

TEST(PlantedBugs, AnApproximateInstructionHasItsWorstError) {
  const Tensor x = linspace(0, 0.99, 200);
  const Tensor y = x.to(kCuda);
  start_exp2(y.data<float>(), 200);
  const Tensor ulps = (y.to(kCpu) - astype(exp2(x, {.dtype = Float64}), Float32)) * 0x1p23;
  EXPECT_EQ(amin(ulps).item<float>(), -2);
  EXPECT_EQ(amax(ulps).item<float>(), 2);
}

TEST(Devices, TheSecondAloneCreatesNoContextOnTheFirst) {
  state().has_context = {};
  std::thread([] {
    const Tensor x = tensor({3, 1, 2}).to({DeviceType::CUDA, 1});
    EXPECT_EQ(sum(sort(x * 2).values).item<int>(), 12);
  }).join();
  EXPECT_EQ(state().has_context, (std::array{false, true}));
}

int64_t live_allocations() {
  // The first wait starts the frees, and the second ends them.
  wait_for_device();
  wait_for_device();
  return state().live_allocations;
}

TEST(Graphs, ReuseTheirTemporariesAndFreeAllInTheEnd) {
  const int64_t live = live_allocations();
  const Context context = new_stream();
  {
    Tensor x = on_gpu({0, 1}, Int32);
    const Graph graph(context, [&] {
      for (int i = 0; i < 50; ++i) x = add(x, 1, {.context = context});
    });
    EXPECT_EQ(live_allocations(), live + 3);
    x = Tensor();
    graph.launch();
  }
  ASSERT_EQ(cudaStreamDestroy(static_cast<cudaStream_t>(context.stream)), cudaSuccess);
  synchronize();
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(state().live_allocations, live);
}

TEST(Graphs, AFreeDuringACaptureWaitsForTheStreamsNextCall) {
  const int64_t live = live_allocations();
  const Context context = new_stream();
  Tensor unused = tensor({1, 2}).to(kCuda, context);
  const Graph graph(context, [&] { unused = Tensor(); });
  synchronize(kCuda, context);
  EXPECT_EQ(state().live_allocations, live);
}

TEST(Failures, AnyRuntimeCallMayFailAndNothingLeaks) {
  const Tensor x = on_gpu({3, 1, 3}, Int32);
  const int64_t live = live_allocations();
  int refusals = 0;
  for (int call = 1, calls_left = 0; calls_left == 0; ++call) {
    state().calls_until_failure = call;
    try {
      EXPECT_TRUE(holds(sum(x * 2).to(kCpu), Int64, 14)) << call;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::Device);
      ++refusals;
    }
    calls_left = std::exchange(state().calls_until_failure, 0);
    synchronize();
    ASSERT_EQ(state().live_allocations, live) << call;
  }
  EXPECT_GT(refusals, 10);
  EXPECT_REFUSAL(gpu_zeros({int64_t{1} << 38}, Int32), OutOfMemory, "allocating");
}

TEST(Work, NothingWaitsAndFusionIsOneLaunch) {
  const Tensor x = gpu_zeros({40, 40}, UInt8);
  const Tensor out = gpu_zeros({40, 40}, Float16);
  const simulator::State before = state();
  fuse([](auto a, auto b) { return where(a > 3, exp(a / 255), tanh(b) * 2); })(x, x.transpose(0, 1),
                                                                               {.out = out});
  add(x, out, {.out = out});
  EXPECT_EQ(state().launches - before.launches, 2);
  EXPECT_EQ(state().allocations, before.allocations);
  median(var(out, {.dim = 0}), {.dim = 0});
  masked_select_into(out, x > 0, out[0]);
  EXPECT_EQ(state().host_waits, before.host_waits);
}

int64_t launches_of(const std::function<void()>& call) {
  const int64_t before = state().launches;
  call();
  return state().launches - before;
}

TEST(Work, BlocksShrinkToFitTheSharedMemory) {
  const auto several_live = [](const auto& x, const auto& y) {
    const auto both = x + y;
    const auto shifted = both - amax(both, {.dim = 0, .keepdim = true});
    return (shifted - sum(shifted * x, {.dim = 0, .keepdim = true}) - y) - both - x;
  };
  const int usual = state().most_shared_bytes;
  // The second is what NVIDIA's smaller GPUs have.
  for (const int bytes : {usual, 99 << 10}) {
    state().most_shared_bytes = bytes;
    for (const int64_t length : {40, 520, 1024, 4000}) {
      const Tensor x = remainder(arange(length * 17), 13).view({length, 17}) * 1.0;
      const Tensor y = x.to(kCuda);
      Tensor result;
      EXPECT_EQ(launches_of([&] { result = fuse(several_live)(y, y); }), 1) << length;
      EXPECT_TRUE(are_same(result, several_live(x, x))) << length;
    }
  }
  state().most_shared_bytes = usual;
}

TEST(Work, RowsThatFitABlockTakeOneLaunchAndLongChainsFew) {
  for (const int64_t width : {3, 32, 500, 4096, 8191}) {
    const Tensor x = gpu_zeros({3, width}, BFloat16);
    const auto residual =
        fuse([=](auto a, auto weight) { return layer_norm(a + a, width, weight, weight); });
    EXPECT_EQ(launches_of([&] { softmax(x, -1); }), 1) << width;
    EXPECT_EQ(launches_of([&] { residual(x, x[0]); }), 1) << width;
  }
  const auto chain = fuse([](auto x) {
    for (int i = 0; i < 100; ++i) x = x + i;
    return x;
  });
  const Tensor zero = gpu_zeros({2}, Float32);
  EXPECT_EQ(launches_of([&] { chain(zero); }), 1);
  EXPECT_TRUE(holds(chain(zero).to(kCpu), Float32, {4950, 4950}));
  // Rounding each step takes a line too, so these do not fit one program.
  const Tensor half = gpu_zeros({2}, Float16);
  EXPECT_EQ(launches_of([&] { chain(half); }), 4);
  EXPECT_TRUE(are_same(chain(half), chain(half.to(kCpu))));
}

/// The share of each sector's bytes that a call's warps have asked for.
double sector_use(const std::function<void()>& call) {
  synchronize();
  state().counts_sectors = true;
  state().bytes_used = state().sectors = 0;
  call();
  synchronize();
  state().counts_sectors = false;
  return static_cast<double>(state().bytes_used) / static_cast<double>(32 * state().sectors);
}

TEST(Work, ElementwiseKernelsUseNineTenthsOfEachSector) {
  const auto chain = fuse([](auto a, auto b) { return a * b + a; });
  for (const DType dtype : {UInt8, Float16, Float32, Float64}) {
    const Tensor x = gpu_zeros({128, 128}, dtype);
    for (const Tensor& other : {x, x[0], x.transpose(0, 1), gpu_zeros({128, 128}, Int16)}) {
      EXPECT_GE(sector_use([&] { add(x, other); }), 0.9) << dtype << " with " << other.spec();
      EXPECT_GE(sector_use([&] { chain(x, other); }), 0.9) << dtype << " with " << other.spec();
    }
  }
}

TEST(Work, OtherKernelsKeepTheirShareOfEachSector) {
  for (const DType dtype : {BFloat16, Float32, Float64}) {
    const Tensor x = gpu_zeros({64, 512}, dtype);
    const Tensor rows = arange(64).flip({0}).to(kCuda);
    const Tensor columns = arange(512).to(kCuda).expand({64, 512});
    const std::vector<std::tuple<std::string, double, std::function<void()>>> cases = {
        {"sum", 0.98, [&] { sum(x); }},
        {"sum of rows", 0.98, [&] { sum(x, {.dim = 1}); }},
        {"sum of columns", 0.98, [&] { sum(x, {.dim = 0}); }},
        {"softmax", 0.98, [&] { softmax(x, 1); }},
        {"layer_norm", 0.98, [&] { layer_norm(x, 512, x[0], x[1]); }},
        {"softmax of columns", 0.98, [&] { softmax(x, 0); }},
        {"cumsum of rows", 0.98, [&] { cumsum(x, 1); }},
        {"cumsum of columns", 0.98, [&] { cumsum(x, 0); }},
        {"index_select", 0.97, [&] { index_select(x, 0, rows); }},
        {"gather", 0.98, [&] { gather(x, 1, columns); }},
        {"index_add", 0.8, [&] { index_add(x, 0, rows, x); }},
        {"cat", 0.98,
         [&] {
           cat({x, x}, 1);
         }},
        {"sort", 0.98, [&] { sort(x); }}};
    for (const auto& [name, least, call] : cases)
      EXPECT_GE(sector_use(call), least) << name << " in " << dtype;
  }
}

/// These count PTX, which has more moves than machine code, and a warp as 32 threads.
TEST(Work, TheInterpreterKeepsToItsInstructionsPerElement) {
  const Tensor x = gpu_zeros({8, 4096}, Float32);
  const auto instructions_of = [&](auto call) {
    synchronize();
    const int64_t before = state().instructions;
    call();
    synchronize();
    return 32 * (state().instructions - before) / x.numel();
  };
  const auto polynomial =
      fuse([](auto a, auto b, auto c) { return ((a * 2 + 3) * a + b) * a + c; });
  EXPECT_LE(instructions_of([&] { polynomial(x, x, x); }), 110);
  EXPECT_LE(instructions_of([&] { softmax(x, 1); }), 170);
  EXPECT_LE(instructions_of([&] { layer_norm(x, 4096, x[0], x[1]); }), 185);
}

TEST(Work, OffsetsBeyond32BitsAreSplit) {
  const Tensor rows = empty({5, int64_t{1} << 30}, {.dtype = UInt8, .device = kCuda}).slice(1, -3);
  copy_(rows, arange(15).view({5, 3}).to(kCuda));
  EXPECT_TRUE(holds(sum(rows + 1, {.dim = 1}).to(kCpu), Int64, {6, 15, 24, 33, 42}));
  EXPECT_TRUE(holds(amax(rows, {.dim = 0}).to(kCpu), UInt8, {12, 13, 14}));
  const auto total = [&](int64_t dim) {
    return fuse([=](auto x) { return sum(x + 1, {.dim = dim}); })(rows).to(kCpu);
  };
  EXPECT_TRUE(holds(total(1), Int64, {6, 15, 24, 33, 42}));
  EXPECT_TRUE(holds(total(0), Int64, {35, 40, 45}));
}

}  // namespace
}  // namespace stridewise::test
