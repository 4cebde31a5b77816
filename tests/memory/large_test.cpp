// Calls beyond the caches, and just under and over 2^31 and 2^32 elements and 2^32 bytes.
#include <unistd.h>

#include <functional>

#include "support/checks.h"

namespace stridewise::test {
namespace {

using enum DType;

/// Calls of a few MiB are tiled in another way than small ones, and from 48 MiB on they write past
/// the cache. Each must give what it gives on thin slabs, which the conformance suite covers.
TEST(BeyondTheCache, EveryLayoutMatchesItsSlabs) {
  using View = std::function<Tensor(const Tensor&)>;
  const View views[] = {[](const Tensor& x) { return x; },
                        [](const Tensor& x) {
                          return x.view({-1, 61, 255}).transpose(1, 2);
                        },
                        [](const Tensor& x) {
                          return x.view({-1, 255, 61}).transpose(1, 2);
                        },
                        [](const Tensor& x) {
                          return x.view({-1, 3, 5185}).transpose(1, 2);
                        },
                        [](const Tensor& x) {
                          return x.view({-1, 3, 5}).transpose(1, 2);
                        },
                        [](const Tensor& x) { return x.transposed(); },
                        [](const Tensor& x) { return x.slice(1, {}, {}, -1); },
                        [](const Tensor& x) { return x.slice(1, 3, -4); },
                        [](const Tensor& x) { return x.slice(1, 0, 1).expand(x.shape()); },
                        [](const Tensor& x) { return x[0].expand(x.shape()); },
                        [](const Tensor& x) { return x[0][5].expand(x.shape()); }};
  const auto both = fuse([](auto x) { return x * 3 - x; });
  using Call = std::function<void(const Tensor&, const Tensor&)>;
  const Call calls[] = {[](const Tensor& x, const Tensor& out) { copy(x, {.out = out}); },
                        [](const Tensor&, const Tensor& out) { fill_(out, 7); },
                        [](const Tensor& x, const Tensor& out) { add(x, x, {.out = out}); },
                        [&](const Tensor& x, const Tensor& out) { both(x, {.out = out}); }};
  for (const int64_t rows : {64, 850}) {
    const Tensor all = arange(rows * 61 * 255, Float32).view({rows, -1});
    const Tensor memory = empty({2, all.numel()});
    for (const View& view : views) {
      const Tensor x = view(all);
      const Tensor whole = memory[0].slice(0, 0, x.numel()).view(x.shape());
      const Tensor slabs = memory[1].slice(0, 0, x.numel()).view(x.shape());
      const int64_t step = std::max<int64_t>(x.size(0) * 32768 / x.numel(), 1);
      for (const Call& call : calls) {
        set_num_threads(static_cast<int>(&view - views + (&call - calls)) % 2 + 1);
        call(x, whole);
        for (int64_t i = 0; i < x.size(0); i += step)
          call(x.slice(0, i, i + step), slabs.slice(0, i, i + step));
        EXPECT_EQ(std::memcmp(whole.data_ptr(), slabs.data_ptr(), whole.spec().end_offset()), 0)
            << x.spec() << ", call " << &call - calls;
      }
    }
  }
}

TEST(BeyondTheCache, RowsMatchTheirSlabs) {
  const auto call =
      fuse([](auto x) { return softmax(x, 1) - mean(x, {.dim = 1, .keepdim = true}); });
  for (const DType dtype : {Float32, BFloat16}) {
    const Tensor all = astype(arange(1 << 24, Int32) % 13, dtype);
    for (const int64_t width : {16, 1001, 50000}) {
      const Tensor x = all.slice(0, 0, all.numel() / width * width).view({-1, width});
      set_num_threads(width == 1001 ? 2 : 1);
      const Tensor whole = call(x);
      for (int64_t i = 0; i < x.size(0); i += 1 + 300000 / width)
        ASSERT_EQ(bytes_of(whole[i]), bytes_of(call(x.slice(0, i, i + 2))[0])) << x.spec();
    }
  }
}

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
