// Copies of narrow rows move several with one vector, and must touch nothing beside their elements.
#include "conformance/guarded.h"
#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

/// Both tensors begin or end at a page that faults.
TEST(Movers, CopyNarrowRowsWithAnyStrides) {
  Random random(1);
  std::array<Guarded, 2> memory;
  for (int trial = 0; trial < 600; ++trial) {
    const DType dtype = random.dtype({UInt8, Int16, Float32, Int64, Complex128});
    const int64_t columns = random.integer(2, random.chance(0.7) ? 4 : 12);
    const Shape shape = {random.integer(100, 400), columns};
    const int64_t from_step = random.chance(0.4) ? 1 : random.integer(-2, 3);
    const int64_t to_step = random.chance(0.8) ? 1 : 2;
    const int64_t gap = random.chance(0.5) ? 0 : random.integer(1, 3);
    const TensorSpec from_spec(dtype, shape, {random.integer(0, columns + 3), from_step});
    const TensorSpec to_spec(dtype, shape, {columns * to_step + gap, to_step});
    const auto start = random.chance(0.7) ? std::nullopt : std::optional<int64_t>(0);
    const Tensor from = memory[0].place(from_spec, start);
    for (int64_t i = 0; i < from.numel(); ++i) write(from, i, static_cast<double>(i % 101));
    for_each_target([&] {
      const Tensor to = memory[1].place(to_spec, start);
      copy(from, {.out = to});
      EXPECT_EQ(bytes_of(to), bytes_of(from)) << from.spec() << " to " << to.spec();
      EXPECT_TRUE(memory[1].only_changed(to)) << from.spec() << " to " << to.spec();
    });
  }
}

TEST(Movers, TransposeLongGridsWithAShortSideOfNarrowElements) {
  Random random(2);
  std::array<Guarded, 2> memory;
  for (int trial = 0; trial < 300; ++trial) {
    const DType dtype = random.dtype({UInt8, Int16});
    const Shape shape = {random.integer(60, 700), random.integer(3, 17)};
    const int64_t gap = random.integer(0, 2);
    std::array specs = {TensorSpec(dtype, shape, {shape[1] + gap, 1}),
                        TensorSpec(dtype, shape, {1, shape[0] + gap})};
    if (random.chance(0.5)) std::swap(specs[0], specs[1]);
    const auto start = random.chance(0.7) ? std::nullopt : std::optional<int64_t>(0);
    const Tensor from = memory[0].place(specs[0], start);
    for (int64_t i = 0; i < from.numel(); ++i) write(from, i, static_cast<double>(i % 101));
    for_each_target([&] {
      const Tensor to = memory[1].place(specs[1], start);
      copy(from, {.out = to});
      EXPECT_EQ(bytes_of(to), bytes_of(from)) << from.spec() << " to " << to.spec();
      EXPECT_TRUE(memory[1].only_changed(to)) << from.spec() << " to " << to.spec();
    });
  }
}

}  // namespace
}  // namespace stridewise::test
