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
  const auto results = [&] {
    std::vector<std::vector<uint8_t>> all;
    for (const Tensor& result :
         {add(x, x), mul(x, 3), add(x, y), exp(x), copy(y), lt(x, y), amax(x), argmin(x),
          softmax(x, 1), layer_norm(x, {523}),
          cosine_similarity(x.view({-1, 70}), x.view({-1, 70})), sum(x, {.dim = 0})})
      all.push_back(bytes_of(nan_to_num(result)));
    return all;
  };
  const Tuning own = tuning();
  for_each_target([&] {
    const auto expected = results();
    for (const Tuning& other :
         {Tuning{64, 64, 64, true, false}, Tuning{64, 64, 64, false, true},
          Tuning{64, 64, 1 << 30, true, true}, Tuning{64, 64, 64, true, false, true, 100}}) {
      set_tuning(other);
      EXPECT_EQ(tuning(), other);
      EXPECT_TRUE(results() == expected);
    }
    set_tuning(own);
  });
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

TEST(Tuning, RefusesAnImpossibleCache) {
  const Tuning before = tuning();
  EXPECT_REFUSAL(set_tuning({.second_cache = 0}), InvalidArgument, "set_tuning", "0 bytes");
  EXPECT_REFUSAL(set_tuning({.last_cache = INT64_MAX}), InvalidArgument, "2^40");
  EXPECT_REFUSAL(set_tuning({.prefetch_distance = 0}), InvalidArgument, "prefetch distance");
  EXPECT_EQ(tuning(), before);
}

}  // namespace
}  // namespace stridewise::test
