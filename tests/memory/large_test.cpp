// Calls just under and over 2^31 and 2^32 elements and 2^32 bytes, in one buffer of 4 GiB.
#include <unistd.h>

#include "support/checks.h"

namespace stridewise::test {
namespace {

using enum DType;

constexpr int64_t k2G = int64_t{1} << 31;
constexpr int64_t kBytes = 2 * k2G + (1 << 17);

class Large : public testing::Test {
 protected:
  void SetUp() override {
    if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < 3 * kBytes / 2)
      GTEST_SKIP() << "this needs 6 GiB";
    all_ = empty({kBytes}, UInt8);
    data_ = all_.data<uint8_t>();
    std::memset(data_, 0, kBytes);
  }

  /// Whether the elements from `begin` to `end` are all that value.
  template <class T>
  bool all_are(T value, int64_t begin, int64_t end) const {
    const T* first = reinterpret_cast<const T*>(data_) + begin;
    return *first == value && std::memcmp(first, first + 1, (end - begin - 1) * sizeof(T)) == 0;
  }

  Tensor all_;
  uint8_t* data_ = nullptr;
};

TEST_F(Large, ElementwiseCallsReachEachElementOnce) {
  constexpr std::array kEnds = {k2G - 1, k2G + 1, 2 * k2G - 1, 2 * k2G + 1, kBytes};
  set_num_threads(1);
  for (const int64_t end : std::span(kEnds).first(4)) {
    add_(all_.slice(0, 0, end), 1);
    set_num_threads(3 - get_num_threads());
  }
  for (size_t i = 0; i < kEnds.size(); ++i)
    EXPECT_TRUE(all_are<uint8_t>(4 - i, i == 0 ? 0 : kEnds[i - 1], kEnds[i])) << i;
}

TEST_F(Large, CastsAndStridesGoPast4GiB) {
  constexpr int64_t kCount = k2G / 2;
  const Tensor floats = from_blob(data_, {kBytes / 4}, Float32);
  add_(floats.slice(0, 0, kCount - 1), tensor({1}, Int8));
  add_(floats.slice(0, kCount, {}, -1), tensor({2}, Int8).expand({kCount + 1}));
  EXPECT_TRUE(all_are(3.0F, 0, kCount - 1) && all_are(2.0F, kCount - 1, kCount + 1) &&
              all_are(0.0F, kCount + 1, kBytes / 4));

  const Tensor corners = from_blob(data_, {3, 2}, {k2G, 5}, UInt8);
  copy_(corners, tensor({{1, 2, 3}, {4, 5, 6}}).transposed());
  EXPECT_EQ(std::tuple(data_[5], data_[k2G], data_[2 * k2G + 5]), std::tuple(4, 2, 6));
}

TEST_F(Large, ReductionsAndSelectionsCountIn64Bits) {
  const Tensor mask = from_blob(data_, {kBytes}, Bool);
  data_[k2G - 1] = 1;
  data_[k2G + 1] = 2;
  data_[2 * k2G + 1] = 3;
  EXPECT_TRUE(holds(argmax(all_.slice(0, 0, k2G)), Int64, k2G - 1));
  EXPECT_TRUE(holds(argmax(all_), Int64, 2 * k2G + 1));
  EXPECT_TRUE(holds(nonzero(mask), Int64, {{k2G - 1}, {k2G + 1}, {2 * k2G + 1}}));
  EXPECT_TRUE(holds(masked_select(all_, mask), UInt8, {1, 2, 3}));
  EXPECT_TRUE(holds(sum(all_.view({2, -1}), {.dim = 1}), Int64, {3, 3}));
  std::memset(data_, 1, kBytes);
  EXPECT_TRUE(holds(count_nonzero(mask), Int64, kBytes));
  EXPECT_TRUE(holds(sum(all_.slice(0, 0, k2G + 1)), Int64, k2G + 1));
}

}  // namespace
}  // namespace stridewise::test
