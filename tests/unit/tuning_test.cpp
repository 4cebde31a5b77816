#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

/// Caches of a few bytes send small tensors through the code for huge ones.
TEST(Tuning, ChangesNoResult) {
  Random random(1);
  const Tensor x = random.tensor({70, 523}, Float32);
  const Tensor y = random.tensor({523, 70}, Int16).transpose(0, 1);
  const Tensor aligned_rows = random.tensor({37, 1104}, Float32);
  const Tensor heads = aligned_rows.view({37, 12, 92});
  const auto chain =
      fuse([](const Traced& a, const Traced& b) { return where(a > b, a * 3, exp(b)) - 1; });
  const auto results = [&] {
    std::vector<std::vector<uint8_t>> all;
    for (const Tensor& result : {add(x, x),
                                 add(x.view({-1, 7}), x.view({-1, 7})[0]),
                                 mul(x.view({-1}).slice(0, 0, {}, 2), 3),
                                 mul(x, 3),
                                 chain(x, x.flip({0})),
                                 chain(x, x[0]),
                                 chain(aligned_rows, aligned_rows.narrow(1, 0, 1)),
                                 add(aligned_rows, aligned_rows[1]),
                                 sum(aligned_rows.view({-1, 138}), {.dim = 0}),
                                 add(x, y),
                                 add(heads.transpose(0, 1), heads.view({12, 37, 92})),
                                 exp(x),
                                 copy(y),
                                 lt(x, y),
                                 amax(x),
                                 argmin(x),
                                 softmax(x, 1),
                                 layer_norm(x, {523}),
                                 cosine_similarity(x.view({-1, 70}), x.view({-1, 70})),
                                 sum(x, {.dim = 0}),
                                 softmax(x.narrow(1, 0, 300), 1),
                                 sum(x.narrow(1, 0, 300), {.dim = 1}),
                                 sum(astype(x, Float64), {.dim = 0}),
                                 argmax(x, {.dim = 0}),
                                 prod(x, {.dim = 0}),
                                 index_select(y, 0, arange(69, -1, -1))})
      all.push_back(bytes_of(nan_to_num(result)));
    return all;
  };
  const Tuning own = tuning();
  for_each_target([&] {
    const auto expected = results();
    for (const Tuning& other :
         {Tuning{64, 64, 64, true, false}, Tuning{64, 64, 64, false, true},
          Tuning{64, 64, 1 << 30, true, true}, Tuning{64, 64, 64, true, false, true, 100},
          Tuning{64, 64, 64, true, false, true, 100, true}}) {
      set_tuning(other);
      EXPECT_EQ(tuning(), other);
      EXPECT_TRUE(results() == expected);
    }
    set_tuning(own);
  });
}

TEST(Tuning, StreamsRowsIntoAnOutputAtAnyAddress) {
  const auto function = [](const auto& x, const auto& row) { return x * row + row; };
  const auto fused = fuse(function);
  const Tuning own = tuning();
  for (const DType dtype : {BFloat16, Float32, Float64}) {
    for (const int64_t width : {64, 448}) {
      const Tensor all = astype(sin(arange(41 * 2 * width)), dtype).view({41, 2 * width});
      for (const Tensor& x : {all.slice(1, 0, width), all.slice(1, 0, {}, 2),
                              all.view({-1, 41}).slice(0, 0, width).transpose(0, 1)}) {
        const auto expected = bytes_of(function(x, x[3]));
        set_tuning({64, 64, 64, true});
        for (const int64_t offset : {0, 1, 4, 0}) {
          const Tensor out = zeros({x.numel() + offset}, dtype).slice(0, offset).view(x.shape());
          for_each_target([&] { EXPECT_EQ(bytes_of(fused(x, x[3], {.out = out})), expected); });
        }
        set_tuning(own);
      }
    }
  }
}

/// Copies and adds a batch of transposed matrices into a tensor with `margin` more columns on each
/// side. If `turns`, their rows are also reversed, which turns them by a quarter.
template <class T>
void check_transposition(int64_t rows, int64_t columns, int64_t margin, bool turns) {
  SCOPED_TRACE(testing::Message() << rows << " by " << columns << " of " << sizeof(T) << " bytes");
  constexpr int64_t kBatch = 2;
  const Tensor x = Random(2).tensor({kBatch, columns, rows}, dtype_of<T>);
  const Tensor whole = zeros({kBatch, rows, columns + 2 * margin}, x.dtype());
  const Tensor out = whole.narrow(2, margin, columns);
  const T* given = x.data<T>();
  for (const int times : {1, 2}) {
    const Tensor transposed = x.transpose(1, 2).slice(1, {}, {}, turns ? -1 : 1);
    times == 1 ? copy(transposed, {.out = out}) : add(copy(out), transposed, {.out = out});
    const T* found = whole.data<T>();
    int64_t wrong = 0;
    for (int64_t line = 0; line < kBatch * rows; ++line) {
      const int64_t row = turns ? rows - 1 - line % rows : line % rows;
      for (int64_t column = -margin; column < columns + margin; ++column) {
        const bool is_inside = column >= 0 && column < columns;
        const T source = is_inside ? given[(line / rows * columns + column) * rows + row] : 0;
        wrong += *found++ != static_cast<T>(source * times) ? 1 : 0;
      }
    }
    EXPECT_EQ(wrong, 0);
  }
}

/// The shapes take strips, squares that overlap, several patches, and rows of whole cache lines.
/// The last tuning has tiles that outgrow the stack.
TEST(Tuning, TransposesWithEachKindOfStore) {
  const Tuning own = tuning();
  for (const Tuning& each : {own, Tuning{1 << 15, 64, 1 << 30}, Tuning{1 << 15, 64, 64, true},
                             Tuning{1 << 15, 1 << 20, 64, true}}) {
    set_tuning(each);
    for_each_target([] {
      for (const auto [rows, columns, margin] :
           std::initializer_list<std::array<int64_t, 3>>{{17, 900, 0},
                                                         {900, 24, 0},
                                                         {70, 67, 1},
                                                         {523, 192, 0},
                                                         {65, 320, 64},
                                                         {3, 200, 0},
                                                         {200, 3, 0},
                                                         {200, 830, 0},
                                                         {64, 128, 32}}) {
        for (const bool turns : {false, true}) {
          check_transposition<uint8_t>(rows, columns, margin, turns);
          check_transposition<uint16_t>(rows, columns, margin, turns);
          check_transposition<uint32_t>(rows, columns, margin, turns);
          check_transposition<uint64_t>(rows, columns, margin, turns);
        }
      }
    });
  }
  set_tuning(own);
}

TEST(Tuning, KeepsTheOrderOfASumBesideAStreamedOutput) {
  // The large terms cancel, so the sum shows the rounding errors of its order.
  const Tensor large = astype(exp(sin(arange(8 * 2501).reshape({8, 2501})) * 40), Float32);
  const Tensor x = cat({large, neg(large.flip({1})), large.slice(1, 0, 3) * 0}, 1);
  const auto both = fuse([](const Traced& a) { return std::tuple(a * 2, sum(a * 2, {.dim = 1})); });
  const Tuning own = tuning();
  const auto expected = bytes_of(std::get<1>(both(x)));
  set_tuning({64, 64, 64, true, false});
  EXPECT_EQ(bytes_of(std::get<1>(both(x))), expected);
  set_tuning(own);
}

TEST(Tuning, KeepsTheOrderOfASumDownAStrip) {
  const Tensor large = astype(exp(sin(arange(35 * 700)) * 40), Float32).view({35, 700});
  const Tensor x = cat({large, neg(large.flip({0}))}, 0).narrow(1, 0, 523);
  const Tuning own = tuning();
  for_each_target([&] {
    const auto expected = bytes_of(sum(x, {.dim = 0}));
    set_tuning({64, 64, 64, true, false});
    EXPECT_TRUE(bytes_of(sum(x, {.dim = 0})) == expected);
    set_tuning(own);
  });
}

TEST(Tuning, KeepsTheOrderOfASumOverStrands) {
  const Tensor large =
      astype(exp(sin(arange(2 * 32 * 10 * 200)) * 40), Float32).view({2, 32, 10, 200});
  const Tensor x = cat({large, neg(large.flip({3}))}, 3);
  const Tensor channels_last = zeros({2, 400, 32, 10}).permute({0, 2, 3, 1});
  const auto function = fuse([](const Traced& a, const Traced& b) {
    const Traced z = a + b;
    return b - sum(z, {.dim = {2, 3}, .keepdim = true});
  });
  const Tuning own = tuning();
  set_tuning({.prefetcher_follows_rows = false});
  const auto expected = bytes_of(function(x, channels_last).contiguous());
  set_tuning({.prefetcher_follows_rows = true});
  EXPECT_TRUE(bytes_of(function(x, channels_last).contiguous()) == expected);
  set_tuning(own);
}

TEST(Tuning, KeepsTheOrderOfASumOverStrandsInOneLine) {
  const Tensor large = astype(exp(sin(arange(5 * 40 * 4 * 49)) * 40), Float32).view({5, 40, 4, 49});
  const Tensor x = cat({large, neg(large.flip({3}))}, 2);
  const Tensor weight = Random(3).tensor({40, 8, 1}, Float32);
  const auto function = fuse([](const Traced& a, const Traced& b) {
    return b * sum(a, {.dim = {2, 3}, .keepdim = true}) + a * 0;
  });
  const Tuning own = tuning();
  set_tuning({.prefetcher_follows_rows = false});
  const auto expected = bytes_of(function(x, weight));
  set_tuning({64, 64, 64, true, false, true, 100, true});
  EXPECT_TRUE(bytes_of(function(x, weight)) == expected);
  set_tuning(own);
}

TEST(Tuning, RefusesAnImpossibleCache) {
  const Tuning before = tuning();
  EXPECT_REFUSAL(set_tuning({.second_cache = 0}), InvalidArgument, "set_tuning", "0 bytes");
  EXPECT_REFUSAL(set_tuning({.last_cache = INT64_MAX}), InvalidArgument, "2^40");
  EXPECT_REFUSAL(set_tuning({.prefetch_distance = 0}), InvalidArgument, "prefetch distance");
  EXPECT_EQ(tuning(), before);
}

}  // namespace
}  // namespace stridewise::test
