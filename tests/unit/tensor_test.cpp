#include <stridewise/format.h>

#include <map>

#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

TEST(Tensor, BorrowsWithoutCopying) {
  int32_t data[] = {0, 1, 2, 3, 4, 5};
  const Tensor x = from_blob(data, {2, 3}, Int32);
  EXPECT_EQ(x.data<int32_t>(), data);
  EXPECT_TRUE(holds(from_blob(data + 5, {3, 2}, Int32, {.strides = Strides{-1, -3}}), Int32,
                    {{5, 2}, {4, 1}, {3, 0}}));
  EXPECT_TRUE(holds(from_blob(data, {2}, {4}, Int32), Int32, {0, 4}));
  EXPECT_REFUSAL(x.data<float>(), DType, "int32", "float32");
}

TEST(Tensor, ConstMemoryIsReadOnlyThroughEveryView) {
  const float data[] = {1, 2};
  const Tensor x = from_blob(data, {2}, Float32).unsqueeze(0).reshape({2});
  EXPECT_EQ(x.data<const float>(), data);
  EXPECT_REFUSAL(x.data<float>(), ReadOnly);
  EXPECT_REFUSAL(add_(x, 1), ReadOnly, "add", "out");
}

TEST(Tensor, CallsTheDeleterOnceAfterTheLastView) {
  float data[4] = {};
  int calls = 0;
  const BlobOptions options = {
      .deleter = [&](void* pointer) { calls += pointer == data ? 1 : 100; }};
  Tensor view = from_blob(data, {4}, Float32, options).slice(0, 2);
  EXPECT_EQ(calls, 0);
  view = Tensor();
  EXPECT_EQ(calls, 1);
  EXPECT_REFUSAL(from_blob(data, {-1}, Float32, options), Shape, "negative");
  EXPECT_EQ(calls, 1);
}

TEST(Tensor, RefusesWhatNoTensorCanBe) {
  alignas(8) char data[16] = {};
  EXPECT_EQ(empty(Shape::filled(16, 1)).dim(), 16);
  EXPECT_REFUSAL(empty(Shape::filled(17, 1)), Shape, "16");
  EXPECT_REFUSAL(empty({int64_t{1} << 40, int64_t{1} << 40}), Shape, "limit");
  EXPECT_REFUSAL(from_blob(data, {3}, {INT64_MAX}, Int8), Shape, "limit");
  EXPECT_REFUSAL(from_blob(data, {3}, {1, 1}, Int8), Shape, "strides");
  EXPECT_REFUSAL(from_blob(data + 1, {1}, Float32), InvalidArgument, "aligned");
  EXPECT_REFUSAL(from_blob(nullptr, {1}, Float32), InvalidArgument, "null");
  EXPECT_REFUSAL(from_blob("", {2}, {-(int64_t{1} << 59)}, Int8), InvalidArgument, "address space");
  EXPECT_REFUSAL(empty({1}, static_cast<DType>(99)), InvalidArgument, "99");
  EXPECT_REFUSAL(empty({1}, {.device = {DeviceType::CUDA}}), Device, "cuda:0");
  EXPECT_EQ(from_blob(nullptr, {0, 3}, Float32).numel(), 0);
}

TEST(Tensor, SizesHaveSixtyFourBits) {
  const Tensor wide = tensor({7}).expand({int64_t{1} << 20, int64_t{1} << 20});
  EXPECT_EQ(wide.numel(), int64_t{1} << 40);
  EXPECT_EQ(wide[-1][-1].item<int>(), 7);
}

TEST(Tensor, SmallSpecsHaveDistinctWords) {
  std::map<uint64_t, TensorSpec> seen;
  Random random(3);
  for (int trial = 0; trial < 20000; ++trial) {
    Shape shape;
    Strides strides;
    const auto field = [&] {
      return (int64_t{1} << (7 * random.integer(0, 2) + 2 * random.integer(0, 1))) -
             random.integer(0, 1);
    };
    for (int64_t rank = random.integer(0, 3); rank > 0; --rank) {
      shape.push_back(field());
      strides.push_back(field() - random.integer(0, 1));
    }
    const TensorSpec spec(random.dtype({Bool, Complex128}), shape, strides);
    if (spec.as_word() != 0) {
      ASSERT_EQ(seen.emplace(spec.as_word(), spec).first->second, spec);
    }
  }
  EXPECT_GT(seen.size(), 1000);
  EXPECT_EQ(TensorSpec(Bool, {2}, kCuda).as_word(), 0);
}

TEST(Tensor, AllocationsAreAligned) {
  for (const int64_t size : {1, 3, 1000, 5 << 20}) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(empty({size}, Int8).data_ptr()) % 64, 0);
  }
}

TEST(Tensor, ReusesFreedLargeBlocksAndNeverOneInUse) {
  for (const int64_t size : {300 << 10, 5 << 20, 20 << 20}) {
    const void* freed = empty({size}, Int8).data_ptr();
    // Some are too large for a block of the others, and there are more than are kept.
    std::vector<Tensor> held = {empty({size}, Int8)};
    EXPECT_EQ(held[0].data_ptr(), freed);
    for (int round = 0; round < 2; ++round) {
      held.clear();
      for (int i = 0; i < 6; ++i) held.push_back(full({size + (i + round) % 3 * 4096}, i, Int8));
      for (int i = 0; i < 6; ++i) EXPECT_TRUE(holds(all(held[i] == i), Bool, true)) << size;
    }
  }
}

class OneBlockAllocator final : public Allocator {
 public:
  void* allocate(size_t bytes) override {
    if (in_use != 0 || bytes > sizeof block) return nullptr;
    in_use = bytes;
    return block;
  }
  void deallocate(void* /*data*/, size_t bytes) noexcept override { in_use -= bytes; }

  alignas(kAlignment) char block[64] = {};
  size_t in_use = 0;
};

TEST(Tensor, TakesMemoryFromTheCallersAllocator) {
  OneBlockAllocator allocator;
  const Tensor x = ones({4});
  EXPECT_EQ(neg(x, {.context = {.allocator = &allocator}}).data_ptr(), allocator.block);
  set_default_allocator(&allocator);
  Tensor kept = x + x;
  EXPECT_REFUSAL(x + x, OutOfMemory, "16 bytes");
  set_default_allocator(nullptr);
  EXPECT_EQ(allocator.in_use, 16);
  kept = x;
  EXPECT_EQ(allocator.in_use, 0);
}

TEST(Factories, ChooseDTypesAsPyTorchDoes) {
  EXPECT_TRUE(holds(zeros({2}), Float32, {0, 0}));
  EXPECT_TRUE(holds(ones({}, Complex64), Complex64, 1));
  EXPECT_TRUE(holds(full({2}, 7), Int64, {7, 7}));
  EXPECT_TRUE(holds(full({1}, 2.7, Int8), Int8, {2}));
  EXPECT_EQ(tensor({1, 2.5}).dtype(), Float32);
  EXPECT_EQ(tensor({true, false}).dtype(), Bool);
  EXPECT_EQ(tensor({{1, 2, 3}, {4, 5, 6}}).shape(), Shape({2, 3}));
  EXPECT_EQ(tensor({{1}, {2}}).shape(), Shape({2, 1}));
  EXPECT_EQ(tensor(3).dim(), 0);
  EXPECT_REFUSAL(tensor({{1, 2}, {3}}), Shape, "[2]", "[1]");
  EXPECT_REFUSAL(tensor({300}, UInt8), Overflow, "300", "uint8");
  EXPECT_REFUSAL(full({1}, NAN, Int32), Overflow, "nan", "int32");
}

TEST(Factories, Arange) {
  EXPECT_TRUE(holds(arange(3), Int64, {0, 1, 2}));
  EXPECT_TRUE(holds(arange(5, 0, -2), Int64, {5, 3, 1}));
  EXPECT_TRUE(holds(arange(0, 1, 0.25), Float32, {0, 0.25, 0.5, 0.75}));
  EXPECT_TRUE(holds(arange(INT64_MAX - 2, INT64_MAX), Int64, {INT64_MAX - 2, INT64_MAX - 1}));
  EXPECT_EQ(arange(0).shape(), Shape({0}));
  EXPECT_REFUSAL(arange(0, 5, 0), InvalidArgument, "step");
  EXPECT_REFUSAL(arange(0, 5, -1), InvalidArgument, "step");
  EXPECT_REFUSAL(arange(300, UInt8), Overflow, "299");
}

TEST(Tensor, Item) {
  EXPECT_EQ(tensor({{2.5}}).item<double>(), 2.5);
  EXPECT_REFUSAL(tensor({1, 2}).item(), Shape, "[2]");
  EXPECT_REFUSAL(tensor(300).item<uint8_t>(), Overflow, "300");
}

TEST(Views, ShareMemory) {
  const Tensor x = arange(6).reshape({2, 3});
  EXPECT_TRUE(holds(x.slice(1, 1), Int64, {{1, 2}, {4, 5}}));
  EXPECT_TRUE(holds(x.slice(-1, {}, {}, -2), Int64, {{2, 0}, {5, 3}}));
  EXPECT_TRUE(holds(x.slice(0, -100, 100, INT64_MAX), Int64, {{0, 1, 2}}));
  EXPECT_EQ(x.slice(1, 2, 1).shape(), Shape({2, 0}));
  EXPECT_TRUE(holds(x.select(1, -1), Int64, {2, 5}));
  EXPECT_TRUE(holds(x.permute({1, 0}), Int64, {{0, 3}, {1, 4}, {2, 5}}));
  EXPECT_TRUE(holds(x[0].expand({2, -1}), Int64, {{0, 1, 2}, {0, 1, 2}}));
  EXPECT_EQ(x.unsqueeze(-1).unsqueeze(0).shape(), Shape({1, 2, 3, 1}));
  EXPECT_EQ(x.unsqueeze(1).squeeze().spec(), x.spec());
  fill_(x.transpose(0, 1)[0], 9);
  EXPECT_TRUE(holds(x, Int64, {{9, 1, 2}, {9, 4, 5}}));
}

TEST(Views, RefuseBadArguments) {
  const Tensor x = zeros({2, 3});
  EXPECT_REFUSAL(x.slice(0, 0, 1, 0), InvalidArgument, "step");
  EXPECT_REFUSAL(x.select(1, 3), Index, "3", "[2, 3]");
  EXPECT_REFUSAL(x.transpose(0, 2), Index, "2");
  EXPECT_REFUSAL(x.permute({0, 0}), InvalidArgument, "[0, 0]");
  EXPECT_REFUSAL(x.expand({4, 3}), Shape, "[2, 3]", "[4, 3]");
  EXPECT_REFUSAL(x.reshape({4, -1}), Shape, "[4, -1]");
  EXPECT_REFUSAL(x.transpose(0, 1).view({6}), Shape, "reshape");
  EXPECT_REFUSAL(x.flip({0, -2}), InvalidArgument, "once");
}

TEST(Views, FlipCopies) {
  const Tensor x = arange(4).reshape({2, 2});
  const Tensor flipped = flip(x, {0, 1});
  fill_(x, 0);
  EXPECT_TRUE(holds(flipped, Int64, {{3, 2}, {1, 0}}));
}

TEST(Views, ReshapeAndContiguousKeepRowMajorOrder) {
  Random random(1);
  int views = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Shape shape = random.shape(200);
    const Tensor x(TensorSpec(Int32, shape, random.strides(shape)));
    for (int64_t i = 0; i < x.numel(); ++i) write(x, i, static_cast<Real>(i));
    int64_t factor = random.integer(1, 12);
    while (x.numel() % factor != 0) --factor;
    const Tensor reshaped = x.reshape({x.numel() / factor, 1, factor});
    ASSERT_EQ(bytes_of(reshaped), bytes_of(x)) << x.spec();
    ASSERT_EQ(bytes_of(x.contiguous()), bytes_of(x)) << x.spec();
    ASSERT_TRUE(x.contiguous().is_contiguous());
    views += !x.is_contiguous() && reshaped.data_ptr() == x.data_ptr() ? 1 : 0;
  }
  EXPECT_GT(views, 20);
}

TEST(Printing, GoesThroughStreamsAndFmt) {
  const Tensor x = tensor({{1.0, -2.5}, {0.1, INFINITY}}, Float16);
  const std::string text = "tensor([[ 1.0, -2.5],\n        [ 0.1,  inf]], dtype=float16)";
  std::ostringstream stream;
  stream << x << x.shape() << x.dtype();
  EXPECT_EQ(stream.str(), text + "[2, 2]float16");
  EXPECT_EQ(fmt::format("{}{}{:>8}", x, x.shape(), x.dtype()), text + "[2, 2] float16");
}

TEST(Printing, TellsRanksApartAndSummarizes) {
  EXPECT_EQ(to_string(tensor(true)), "tensor(true, dtype=bool)");
  EXPECT_EQ(to_string(empty({0, 3})), "tensor([], shape=[0, 3], dtype=float32)");
  EXPECT_EQ(to_string(tensor({Complex<float>{1, -2}})), "tensor([1.0-2.0j], dtype=complex64)");
  EXPECT_EQ(to_string(arange(2000)),
            "tensor([0, 1, 2, ..., 1997, 1998, 1999], shape=[2000], dtype=int64)");
}

}  // namespace
}  // namespace stridewise::test
