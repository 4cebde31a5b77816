// Kernels take shortcuts that depend on the values nearby. None may change a result.
#include "stridewise/detail/float_mode.h"
#include "support/checks.h"
#include "support/random.h"

namespace stridewise::test {
namespace {

using enum DType;

/// Each of the values, with its neighbours in a vector all `neighbour`.
Tensor applied_beside(std::string_view op, const Tensor& values, double neighbour) {
  const Tensor padded = full({values.numel(), 32}, neighbour, values.dtype());
  copy(values, {.out = padded.select(1, 31)});
  return call(op, {padded})[0].tensor().select(1, 31);
}

void check_tiny_inputs() {
  for_each_target([] {
    Random random(1);
    for (const DType dtype : {Float32, Float64}) {
      const Tensor x = empty({2100}, dtype);
      const Real least = dtype == Float32 ? -151 : -1076;
      for (int64_t i = 0; i < x.numel(); ++i) {
        // Every seventh is an ordinary number, and many are near the limit of what is tiny.
        const Real exponent = i % 7 == 6 ? -1 : random.uniform(i % 2 == 0 ? least : -110, -25);
        write(x, i, std::exp2(exponent) * (random.chance(0.5) ? 1 : -1));
      }
      for (const std::string_view op :
           {"sin",      "cos",   "tan",  "asin",    "acos",       "atan",  "sinh", "cosh",  "tanh",
            "asinh",    "atanh", "exp",  "exp2",    "expm1",      "log1p", "erfc", "erfcx", "ndtr",
            "log_ndtr", "i0",    "sinc", "sigmoid", "logsigmoid", "silu",  "gelu"}) {
        const auto expected = bytes_of(applied_beside(op, x, 0.5));
        EXPECT_EQ(bytes_of(call(op, {x})[0].tensor()), expected) << op << ' ' << dtype;
        const Tensor in_place = copy(x);
        call(op, {in_place}, {{"out", in_place}});
        EXPECT_EQ(bytes_of(in_place), expected) << op << ' ' << dtype;
      }
    }
  });
}

TEST(Shortcuts, GiveTinyInputsTheBitsOfTheFormula) { check_tiny_inputs(); }

TEST(Shortcuts, GiveTinyInputsTheBitsOfTheReproducibleFormula) {
  set_reproducible(true);
  check_tiny_inputs();
  set_reproducible(false);
}

TEST(Shortcuts, FlushTinyInputsAsTheFormulaDoes) {
  using detail::FloatMode;
  const Tensor x = full({100}, 1e-20, Float32);
  write(x, 40, 1e-40);
  const uint32_t before = FloatMode::current();
  FloatMode::set(before | FloatMode::kFlushing);
  const Tensor sines = sin(x);
  const Tensor expected = applied_beside("sin", x, 0.5);
  FloatMode::set(before);
  EXPECT_EQ(bytes_of(sines), bytes_of(expected));
}

TEST(Shortcuts, GiveSaturatedActivationsTheBitsOfTheLongFormula) {
  for_each_target([] {
    Random random(2);
    for (const DType dtype : {Float32, Float64}) {
      const Tensor x =
          cat({random.tensor({300}, dtype), astype(arange(-800, 800), dtype) + 0.3,
               tensor({-HUGE_VAL, HUGE_VAL, std::nan("1"), -0.0, -132.0, -774.0}, dtype)});
      for (const std::string_view op : {"sigmoid", "silu", "gelu", "expm1"}) {
        // The first neighbour needs the long formula, and the second does not.
        EXPECT_EQ(bytes_of(applied_beside(op, x, -50)), bytes_of(applied_beside(op, x, -HUGE_VAL)))
            << op << ' ' << dtype;
      }
    }
  });
}

TEST(Shortcuts, ScaleByWholeExponentsAsBesideFractions) {
  for_each_target([] {
    Random random(2);
    for (const DType dtype : {Float32, Float64}) {
      const int64_t most = dtype == Float32 ? 300 : 2200;
      const Tensor x = random.tensor({2000, 2}, dtype);
      const Tensor exponents = full({2000, 2}, 0.5, dtype);
      for (int64_t i = 0; i < 2000; ++i) write(exponents, 2 * i, Real(random.integer(-most, most)));
      EXPECT_EQ(bytes_of(ldexp(x.select(1, 0), exponents.select(1, 0))),
                bytes_of(ldexp(x, exponents).select(1, 0)));
    }
  });
}

TEST(Shortcuts, ChooseRightWhereverTheRunsOfAMaskEnd) {
  for_each_target([] {
    Random random(3);
    for (const DType dtype : {Int16, Int32, Float32, Float64, Complex64, Complex128}) {
      for (int trial = 0; trial < 20; ++trial) {
        const int64_t count = random.integer(200, 9000);
        const Tensor mask = empty({count}, Bool);
        auto* bytes = static_cast<uint8_t*>(mask.mutable_data_ptr());
        for (int64_t i = 0, run = 0; i < count; i += run) {
          run = std::min(random.chance(0.5) ? 1 : random.integer(100, 5000), count - i);
          std::fill_n(bytes + i, run, random.chance(0.5) ? 0 : random.integer(1, 255));
        }
        const Tensor a = astype(arange(count), dtype);
        const Tensor b = neg(a + 1);
        const Tensor chosen = where(mask, a, b);
        masked_fill(b, mask, 7, {.out = b});
        for (int64_t i = 0; i < count; ++i) {
          ASSERT_EQ(read(chosen, i).real(), bytes[i] != 0 ? i : -i - 1) << dtype << " at " << i;
          ASSERT_EQ(read(b, i).real(), bytes[i] != 0 ? 7 : -i - 1) << dtype << " at " << i;
        }
      }
    }
  });
}

TEST(Shortcuts, ClampByANumberKeepsNansAndOrdersTheZeros) {
  const std::array<double, 8> edges = {-INFINITY, -2, -0.0, 0.0, 0.5, 2, INFINITY, NAN};
  for_each_target([&] {
    for (const DType dtype : {BFloat16, Float32, Float64}) {
      const Tensor x = empty({1000}, dtype);
      for (int64_t i = 0; i < x.numel(); ++i) write(x, i, edges[i % edges.size()]);
      for (size_t bound = 0; bound < edges.size(); ++bound) {
        const Tensor larger = clamp_min(x, edges[bound]);
        const Tensor smaller = clamp_max(x, edges[bound]);
        for (int64_t i = 0; i < x.numel(); ++i) {
          const size_t own = i % edges.size();
          const size_t high = std::max(own, bound);
          const size_t low = std::isnan(edges[high]) ? high : std::min(own, bound);
          const auto is_edge = [&](const Tensor& result, size_t edge) {
            const Real value = read(result, i).real();
            return std::isnan(edges[edge])
                       ? std::isnan(value)
                       : value == edges[edge] && std::signbit(value) == std::signbit(edges[edge]);
          };
          ASSERT_TRUE(is_edge(larger, high) && is_edge(smaller, low))
              << dtype << ' ' << edges[own] << " by " << edges[bound];
        }
      }
    }
  });
}

TEST(Shortcuts, CombineWithANumberInPlaceAsWithATensor) {
  for_each_target([] {
    for (const DType dtype : {Float32, Float64}) {
      for (int64_t count = 1; count <= 150; ++count) {
        const Tensor x = astype(arange(count + 1), dtype);
        const Tensor number = full({count}, 0.1, dtype);
        const Tensor part = x.slice(0, 0, count);
        const Tensor expected = sub(mul(add(part, number), number), number);
        sub(mul(add(part, 0.1, {.out = part}), 0.1, {.out = part}), 0.1, {.out = part});
        ASSERT_EQ(bytes_of(part), bytes_of(expected)) << dtype << ' ' << count;
        ASSERT_EQ(read(x, count).real(), count);
      }
    }
  });
}

TEST(Shortcuts, CastABroadcastInputAsAFullOne) {
  const auto pool = fuse([](auto x, auto mask) { return amax(x * mask, {.dim = 1}); });
  const Tensor numbers = remainder(arange(20 * 150 * 24), 97).view({20, 150, 24});
  // Most of these round when they become floats.
  const Tensor large = remainder(arange(2 * 20 * 150), 11) * 123456789;
  for (const DType from : {Int64, Int32, UInt8, Bool}) {
    const Tensor all = astype(large, from);
    const Tensor dense = all.slice(0, 7, 3007);
    for (const Tensor& mask : {dense.view({20, 150, 1}), dense.view({150, 20, 1}).transpose(0, 1),
                               all.view({20, 150, 2}).slice(2, 1, 2), dense.slice(0, 0, 24),
                               dense.slice(0, 0, 480).view({20, 1, 24})}) {
      const Tensor whole = mask.expand(numbers.shape()).contiguous();
      for (const DType to : {BFloat16, Float32, Complex128, Int64}) {
        const Tensor x = astype(numbers, to);
        for_each_target([&] {
          EXPECT_EQ(bytes_of(mul(mask, x).contiguous()), bytes_of(mul(whole, x)))
              << mask.spec() << ' ' << to;
          if (to == Complex128) return;
          EXPECT_EQ(bytes_of(pool(x, mask).contiguous()), bytes_of(amax(x * whole, {.dim = 1})))
              << mask.spec() << ' ' << to;
        });
      }
    }
  }
}

TEST(Shortcuts, RunAChainOverCroppedRowsWithoutTouchingTheGaps) {
  const auto chain = fuse([](const Traced& a, const Traced& row) { return (a - row) * a + 1; });
  for_each_target([&] {
    for (const DType dtype : {BFloat16, Float32, Float64}) {
      for (const int64_t width : {33, 70, 129, 200, 301}) {
        const Tensor whole = astype(arange(19 * (width + 5)).reshape({19, -1}) % 13, dtype);
        const Tensor row = astype(arange(width) % 3, dtype);
        const Tensor expected = copy(whole);
        const Tensor crop = whole.narrow(1, 2, width);
        copy((crop - row) * crop + 1, {.out = expected.narrow(1, 2, width)});
        chain(crop, row, {.out = crop});
        EXPECT_EQ(bytes_of(whole), bytes_of(expected)) << dtype << " by " << width;
      }
    }
  });
}

TEST(Shortcuts, AnswerAConstantPredicateInTheInputsLayout) {
  const Tensor x = arange(24).view({4, 6}).slice(1, 0, 5).transposed();
  const std::pair<const char*, bool> answers[] = {{"isfinite", true},  {"isreal", true},
                                                  {"isinf", false},    {"isnan", false},
                                                  {"isposinf", false}, {"isneginf", false}};
  for (const auto& [op, answer] : answers) {
    const Tensor result = find_op(op)({x})[0].tensor();
    EXPECT_EQ(result.spec(), eq(x, x).spec()) << op;
    EXPECT_EQ(bytes_of(result.contiguous()), std::vector<uint8_t>(20, answer ? 1 : 0)) << op;
    EXPECT_EQ(find_op(op)({3})[0].scalar().to<bool>(), answer) << op;
  }
  const auto fused =
      fuse([](auto a, auto b) { return sum(isfinite(floor_divide(a, b)), {.dim = 0}); });
  EXPECT_TRUE(holds(fused(x, x[1]), Int64, {5, 5, 5, 5}));
  EXPECT_REFUSAL(fused(x, x[0]), DivisionByZero, "floor_divide");
}

/// A count is the same along each row of one result, and differs along each row of the other.
TEST(Shortcuts, ShiftWideIntegersByANumberAsByATensor) {
  for (const DType dtype : {Int32, UInt32, Int64, UInt64}) {
    const Tensor x = Random(4).tensor({301}, dtype);
    const Tensor counts = astype(arange(-2, 70), dtype);
    for_each_target([&] {
      for (const char* op : {"bitwise_left_shift", "bitwise_right_shift"}) {
        const Tensor by_number = find_op(op)({x, counts.unsqueeze(1)})[0].tensor();
        const Tensor by_tensor = find_op(op)({x.unsqueeze(1), counts})[0].tensor();
        EXPECT_EQ(bytes_of(by_number), bytes_of(by_tensor.transposed().contiguous()))
            << op << dtype;
      }
    });
  }
}

TEST(Shortcuts, ShiftNarrowIntegersByEveryCount) {
  for_each_target([] {
    for (const DType dtype : {Int8, UInt8, Int16, UInt16}) {
      const int64_t bits = 8 * itemsize(dtype);
      const Tensor x = Random(4).tensor({300, 1}, dtype);
      const Tensor counts = astype(arange(-130, 270), dtype);
      const Tensor left = bitwise_left_shift(x, counts);
      const Tensor right = bitwise_right_shift(x, counts);
      for (int64_t i = 0; i < left.numel(); ++i) {
        const auto value = static_cast<int64_t>(read(x, i / 400).real());
        const auto count = static_cast<int64_t>(read(counts, i % 400).real());
        const int64_t shift = count < 0 || count > bits ? bits : count;
        ASSERT_TRUE(static_cast<Integer>(read(left, i).real()) == wrap(value << shift, dtype) &&
                    static_cast<int64_t>(read(right, i).real()) == value >> shift)
            << dtype << ' ' << value << " by " << count;
      }
    }
  });
}

}  // namespace
}  // namespace stridewise::test
