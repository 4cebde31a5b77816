#include <numeric>

#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

TEST(Sort, IsStableForEveryRangeOfKeysAndLength) {
  Random random(1);
  for (const int64_t length : {2, 8, 9, 50, 700, 5000}) {
    for (const int64_t range : {0, 1, 60, 255, 1023, 1024, 65535, 1 << 20, 1 << 30}) {
      const Tensor x = empty({length}, Int64);
      auto* values = x.data<int64_t>();
      std::generate_n(values, length, [&] { return random.integer(-3, range - 3); });
      std::vector<int64_t> order(length);
      std::iota(order.begin(), order.end(), 0);
      std::stable_sort(order.begin(), order.end(),
                       [=](int64_t a, int64_t b) { return values[a] < values[b]; });
      ASSERT_EQ(bytes_of(argsort(x)), bytes_of(from_blob(order.data(), {length}, Int64)))
          << length << ' ' << range;
      ASSERT_EQ(bytes_of(argsort(sort(x).values)), bytes_of(arange(length)));
    }
  }
}

TEST(Sort, RanksManyShortRowsStably) {
  const std::array<double, 8> choices = {-INFINITY, -3, -0.0, 0.0, 1, 100, INFINITY, NAN};
  for_each_target([&] {
    Random random(2);
    for (const DType dtype : {Int8, Float16, Float32, Int64, Float64}) {
      for (const int64_t length : {1, 2, 3, 7, 16, 24, 31, 48, 64, 65}) {
        const Tensor x = empty({random.integer(65, 140), length}, dtype);
        const int64_t last_choice = kFloats.contains(dtype) ? 7 : 5;
        for (int64_t i = 0; i < x.numel(); ++i)
          write(x, i, choices[random.integer(kFloats.contains(dtype) ? 0 : 1, last_choice)]);
        const int64_t k = random.integer(1, length);
        const auto sorted = sort(x);
        const auto top = topk(x, k);
        const auto kth = kthvalue(x, k);
        const auto middle = median(x, {.dim = 1});
        const auto middle_number = nanmedian(x, {.dim = 1});
        for (int64_t row = 0; row < x.size(0); ++row) {
          const auto at = [&](int64_t i) { return read(x, row * length + i).real(); };
          const auto precedes = [&](int64_t a, int64_t b) {
            return at(a) < at(b) || (std::isnan(at(b)) && !std::isnan(at(a)));
          };
          std::vector<int64_t> rising(length);
          std::iota(rising.begin(), rising.end(), 0);
          std::vector<int64_t> falling = rising;
          std::stable_sort(rising.begin(), rising.end(), precedes);
          std::stable_sort(falling.begin(), falling.end(),
                           [&](int64_t a, int64_t b) { return precedes(b, a); });
          const int64_t numbers = std::count_if(rising.begin(), rising.end(),
                                                [&](int64_t i) { return !std::isnan(at(i)); });
          const auto gives = [&](const auto& result, const int64_t* places, int64_t count) {
            const Tensor expected = from_blob(const_cast<int64_t*>(places), {count}, Int64);
            return bytes_of(result.indices[row]) == bytes_of(expected) &&
                   bytes_of(result.values[row]) == bytes_of(index_select(x[row], 0, expected));
          };
          SCOPED_TRACE(testing::Message() << dtype << ", " << k << " of " << x[row]);
          ASSERT_TRUE(gives(sorted, rising.data(), length));
          ASSERT_TRUE(gives(top, falling.data(), k));
          ASSERT_TRUE(gives(kth, &rising[k - 1], 1));
          ASSERT_TRUE(gives(middle, &rising[numbers < length ? numbers : (length - 1) / 2], 1));
          ASSERT_TRUE(gives(middle_number, &rising[numbers == 0 ? 0 : (numbers - 1) / 2], 1));
        }
      }
    }
  });
}

TEST(Sort, FindsTheTopOfLongRowsWithTiesAndPeriods) {
  for_each_target([] {
    Random random(3);
    for (const DType dtype : {Int32, Int64}) {
      for (const int64_t length : {33, 100, 1000, 5003}) {
        for (const int64_t range : {1, 2, 16, 64, 100000}) {
          for (const bool is_periodic : {false, true}) {
            // The lowest value of the dtype has the key 0.
            const int64_t lowest = dtype == Int32 ? INT32_MIN : INT64_MIN;
            std::vector<int64_t> values(length);
            for (int64_t i = 0; i < length; ++i)
              values[i] = lowest + (is_periodic ? i % range : random.integer(0, range - 1));
            const Tensor x = astype(from_blob(values.data(), {length}, Int64), dtype);
            std::vector<int64_t> order(length);
            std::iota(order.begin(), order.end(), 0);
            std::stable_sort(order.begin(), order.end(),
                             [&](int64_t a, int64_t b) { return values[a] < values[b]; });
            for (const int64_t k : {int64_t{2}, int64_t{8}, length / 5, length / 2})
              ASSERT_EQ(bytes_of(topk(x, k, {.largest = false}).indices),
                        bytes_of(from_blob(order.data(), {k}, Int64)))
                  << k << " of " << length << " in a range of " << range;
          }
        }
      }
    }
  });
}

TEST(Median, OfA0dTensorIs0d) {
  const Tensor x = tensor(-6);
  const auto [values, indices] = median(x, {.dim = 0, .keepdim = true});
  EXPECT_TRUE(holds(values, Int64, -6));
  EXPECT_TRUE(holds(indices, Int64, 0));
  EXPECT_TRUE(holds(median(x, {.out = empty({})}), Float32, -6));
  EXPECT_EQ(find_op("median").infer({x.spec()}, {{"dim", 0}, {"keepdim", true}}),
            std::vector(2, TensorSpec(Int64, {})));
}

TEST(Median, TakesTheFirstNanWhereverItIs) {
  constexpr int64_t kLength = 41;
  for (const DType dtype : {BFloat16, Float32, Float64}) {
    // Each even row has a NaN at half its number, and one at its end. The odd rows have none.
    const Tensor x = copy(arange(kLength, dtype).expand({2 * kLength, kLength}));
    for (int64_t i = 0; i < kLength; ++i) x[2 * i][i] = x[2 * i][kLength - 1] = NAN;
    const auto [values, indices] = median(x, {.dim = 1});
    for (int64_t i = 0; i < kLength; ++i) {
      EXPECT_TRUE(holds(isnan(values[2 * i]), Bool, true));
      EXPECT_TRUE(holds(indices[2 * i], Int64, i));
      EXPECT_TRUE(holds(values[2 * i + 1], dtype, kLength / 2));
    }
  }
}

}  // namespace
}  // namespace stridewise::test
