// The iterator alone: no op and no kernel runs here.
#include <set>

#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

TensorIterator plan_of(const Tensor& a, const Tensor& b, const std::optional<Tensor>& out = {}) {
  return TensorIteratorConfig("demo").add_input(a).add_input(b).add_output(out).build();
}

TEST(Plan, Prints) {
  const TensorIterator iterator = TensorIteratorConfig()
                                      .add_input(empty({4, 5, 3}, Int32))
                                      .add_input(empty({3}))
                                      .add_input(2)
                                      .add_output(empty({4, 5, 3}, Float64))
                                      .build();
  EXPECT_EQ(to_string(iterator),
            "loops [3, 20]\n"
            "input 0: int32 to float32, byte strides [4, 12]\n"
            "input 1: float32, byte strides [4, 0]\n"
            "input 2: float32, the scalar 2.0\n"
            "output 0: float32 to float64, byte strides [8, 24]");
}

TEST(Plan, CoalescesWhatAllOperandsAgreeOn) {
  const Tensor permuted = empty({2, 3, 4}).permute({2, 0, 1});
  EXPECT_EQ(plan_of(permuted, permuted).plan().sizes, Dims({24}));
  const Tensor reversed = empty({2, 3}).slice(0, {}, {}, -1).slice(1, {}, {}, -1);
  EXPECT_EQ(plan_of(reversed, reversed, reversed).plan().sizes, Dims({6}));
  const Tensor cropped = empty({2, 3, 8}).slice(2, 0, 4);
  EXPECT_EQ(plan_of(cropped, cropped).plan().sizes, Dims({4, 6}));
}

TEST(Plan, NewOutputsFollowTheFirstInputThatHasAnOrder) {
  const Tensor rows = empty({2, 3});
  const Tensor columns = empty({3, 2}).transpose(0, 1);
  EXPECT_EQ(plan_of(rows, columns).output().strides(), Strides({3, 1}));
  EXPECT_EQ(plan_of(columns, rows).output().strides(), Strides({1, 2}));
  EXPECT_EQ(plan_of(empty({3}), columns).output().strides(), Strides({1, 2}));
  const Tensor channels_last = empty({2, 4, 5, 3}).permute({0, 3, 1, 2});
  EXPECT_EQ(plan_of(channels_last, empty({3, 1, 1})).output().strides(), Strides({60, 1, 15, 3}));
}

TEST(Plan, FlagsOnlyInputsThatAnOutputCouldSpoil) {
  const Tensor x = empty({4, 4});
  const auto copies = [](const Tensor& input, const Tensor& out) {
    return plan_of(input, input, out).plan().inputs()[0].must_copy;
  };
  EXPECT_FALSE(copies(x, x));
  EXPECT_FALSE(copies(x.slice(1, 0, 2), x.slice(1, 2)));
  EXPECT_FALSE(copies(x.slice(1, 0, {}, 2), x.slice(1, 1, {}, 2)));
  EXPECT_TRUE(copies(x.transpose(0, 1), x));
  EXPECT_TRUE(copies(x.slice(1, 0, 3), x.slice(1, 1)));
}

TEST(Plan, RefusesBadOutputs) {
  const Tensor x = empty({2, 3});
  EXPECT_REFUSAL(plan_of(x, empty({2})), Shape, "demo", "input 1", "[2]", "[2, 3]");
  EXPECT_REFUSAL(plan_of(x, x, empty({6})), Shape, "out", "[6]", "[2, 3]");
  EXPECT_REFUSAL(plan_of(x, x, empty({3}).expand({2, 3})), Overlap, "out");
  EXPECT_REFUSAL(plan_of(x, x, x.as_read_only()), ReadOnly, "out");
  EXPECT_REFUSAL(TensorIteratorConfig().add_input(x).add_output(x).add_output(x).build(), Overlap,
                 "output 1", "output 0");
}

TEST(Plan, GivesUpOnTangledStrides) {
  // Each stride is a different large number, so no search can rule out a collision early.
  Strides strides;
  for (uint64_t state = 1; strides.size() < kMaxDims;)
    strides.push_back(static_cast<int64_t>((state = state * 0x5851F42D4C957F2D + 1) >> 14));
  const TensorSpec out(DType::Int8, Shape::filled(kMaxDims, 7), strides);
  EXPECT_REFUSAL(find_op("neg").infer({out}, {{"out", out}}), Overlap, "tangled");
}

TEST(Plan, InferenceNeedsNoData) {
  const TensorSpec a(Int8, {int64_t{1} << 40, 1});
  const TensorSpec b(UInt8, {5});
  const std::array inputs = {Operand(a), Operand(b)};
  const std::array outputs = {OutputRequest()};
  const Inference inference =
      infer({.name = "demo", .rule = TypeRule(), .inputs = inputs, .outputs = outputs});
  EXPECT_EQ(inference.new_output(0), TensorSpec(Int16, {int64_t{1} << 40, 5}));
}

TEST(Plan, RangesCoverEachElementOnce) {
  Random random(3);
  for (int trial = 0; trial < 300; ++trial) {
    const Shape shape = random.shape(3000);
    const Tensor out(TensorSpec(Int8, shape, random.strides(shape)));
    const TensorIterator iterator = plan_of(out, empty(random.broadcastable(shape), Int8), out);
    const int parts = static_cast<int>(random.integer(1, 9));
    const Split split = iterator.plan().split(parts);
    ASSERT_LE(split.count(), parts);
    std::multiset<const std::byte*> visited;
    for (int index = 0; index < split.count() && out.numel() > 0; ++index) {
      const Plan range = iterator.plan().range(split, index);
      const PlanOperand& operand = range.outputs()[0];
      const TensorSpec loops(Int8, range.sizes, operand.strides);
      for (int64_t i = 0; i < range.numel; ++i)
        visited.insert(operand.data + offset_of(loops, range.sizes, i));
    }
    std::multiset<const std::byte*> expected;
    for (int64_t i = 0; i < out.numel(); ++i) expected.insert(address_of(out, i));
    ASSERT_EQ(visited, expected) << out.spec();
  }
}

TEST(Overlap, AgreesWithListingEveryByte) {
  Random random(4);
  alignas(16) static std::array<std::byte, 16384> memory;
  const auto view = [&] {
    const Shape shape = {random.integer(1, 4), random.integer(1, 4), random.integer(1, 3)};
    const Strides strides = {random.integer(-20, 20), random.integer(-9, 9),
                             random.integer(-20, 20)};
    const DType dtype = random.dtype();
    return from_blob(&memory[8192 + random.integer(-9, 9) * itemsize(to_real(dtype))], shape,
                     strides, dtype);
  };
  const auto bytes = [](const Tensor& x) {
    std::set<const std::byte*> all;
    for (int64_t i = 0; i < x.numel() * itemsize(x.dtype()); ++i) {
      all.insert(address_of(x, i / itemsize(x.dtype())) + i % itemsize(x.dtype()));
    }
    return all;
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const Tensor a = view();
    const Tensor b = view();
    std::set<const std::byte*> of_a = bytes(a);
    std::set<const std::byte*> of_b = bytes(b);
    ASSERT_EQ(overlaps_itself(a.spec()), std::ssize(of_a) < a.numel() * itemsize(a.dtype()))
        << a.spec();
    of_a.merge(of_b);  // Leaves the shared bytes behind.
    ASSERT_EQ(may_overlap(a.spec(), a.data_ptr(), b.spec(), b.data_ptr()), !of_b.empty())
        << a.spec() << ", " << b.spec();
  }
}

}  // namespace
}  // namespace stridewise::test
