#include <fstream>
#include <sstream>

#include "support/checks.h"

namespace stridewise::test {
namespace {

using enum DType;

constexpr OperandType zero_dim(DType dtype) { return {dtype, Tier::ZeroDim}; }

static_assert(result_type(Int64, Float16) == Float16);
static_assert(result_type(UInt8, Int8) == Int16);
static_assert(result_type(Int8, zero_dim(Int64), 300) == Int8);
static_assert(result_type(Float16, Complex<double>{0, 1}) == Complex64);
static_assert(result_type({Int32, Float32}, Rules::NumPy) == Float64);
static_assert(can_cast(Int64, UInt8) && !can_cast(Float16, Int64));
static_assert(resolve(kFloatingRule, std::array<OperandType, 1>{Int8}).dtype == Float32);

/// "int8", "0d:int8" or "scalar:float64".
OperandType parse_operand(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return parse_dtype(text).value();
  return {parse_dtype(text.substr(colon + 1)).value(),
          text.starts_with("0d") ? Tier::ZeroDim : Tier::Scalar};
}

/// Calls `check(row, column, cell)` for each cell of a table that tools/peer_tables.py wrote.
template <class Check>
void for_each_cell(const std::string& file, Check check) {
  std::ifstream table(STRIDEWISE_TEST_DATA "/" + file);
  std::vector<std::string> columns;
  int cells = 0;
  for (std::string line; std::getline(table, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream stream(line);
    const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    if (columns.empty()) {
      columns = words;
      continue;
    }
    for (size_t i = 1; i < words.size(); ++i, ++cells) {
      SCOPED_TRACE(file + ": " + words[0] + " with " + columns[i]);
      check(parse_operand(words[0]), parse_operand(columns[i]), words[i]);
    }
  }
  EXPECT_GT(cells, 150) << file;
}

std::string common_name(OperandType a, OperandType b, Rules rules) {
  const std::optional<DType> common = try_result_type(std::array{a, b}, rules);
  return common ? to_string(*common) : "-";
}

TEST(Promotion, MatchesThePyTorchTable) {
  for_each_cell("result_type_torch.txt", [](OperandType a, OperandType b, const std::string& cell) {
    // PyTorch has no answer for most pairs with a wide unsigned dtype; the next test has ours.
    if (cell == "-") {
      EXPECT_TRUE((kUnsigned - UInt8).intersects({a.dtype, b.dtype}));
    } else {
      EXPECT_EQ(common_name(a, b, Rules::Torch), cell == "complex32" ? "complex64" : cell);
    }
  });
}

TEST(Promotion, WideUnsignedPromotesToWhatHoldsBoth) {
  for (const DType wide : kUnsigned - UInt8) {
    for (const DType other : kIntegral) {
      std::string smallest = "-";
      for (const DType dtype : {UInt16, Int32, UInt32, Int64, UInt64}) {
        if (smallest == "-" && min_of(dtype) <= min_of(other) &&
            max_of(dtype) >= std::max(max_of(wide), max_of(other))) {
          smallest = to_string(dtype);
        }
      }
      EXPECT_EQ(common_name(wide, other, Rules::Torch), smallest) << wide << " " << other;
    }
    for (const DType other : kInexact) EXPECT_EQ(result_type(wide, other), other);
  }
  EXPECT_REFUSAL(result_type(UInt64, Int8), DType, "uint64", "int8");
}

TEST(Promotion, MatchesTheNumPyAndArrayApiTables) {
  for (const Rules rules : {Rules::NumPy, Rules::ArrayApi}) {
    for_each_cell("result_type_" + std::string(name(rules)) + ".txt",
                  [&](OperandType a, OperandType b, const std::string& cell) {
                    EXPECT_EQ(common_name(a, b, rules), cell);
                  });
  }
  EXPECT_REFUSAL(result_type({BFloat16, Float32}, Rules::NumPy), DType, "bfloat16");
}

TEST(Promotion, CanCastMatchesThePeersTables) {
  const auto check = [](const char* file, Casting casting, Rules rules) {
    for_each_cell(file, [&](OperandType from, OperandType to, const std::string& cell) {
      EXPECT_EQ(can_cast(from.dtype, to.dtype, casting, rules), cell == "yes");
    });
  };
  check("can_cast_torch.txt", Casting::SameKind, Rules::Torch);
  check("can_cast_numpy_same_kind.txt", Casting::SameKind, Rules::NumPy);
  check("can_cast_numpy_safe.txt", Casting::Safe, Rules::Torch);
  check("can_cast_array_api.txt", Casting::SameKind, Rules::ArrayApi);
}

TEST(Promotion, OrderNeverMatters) {
  for (const Rules rules : kRuleSets) {
    for (const DType a : kAllDTypes) {
      for (const DType b : kAllDTypes) {
        for (const DType c : kAllDTypes) {
          using Three = std::array<OperandType, 3>;
          EXPECT_EQ(try_result_type(Three{a, b, c}, rules), try_result_type(Three{c, a, b}, rules));
        }
      }
    }
  }
  EXPECT_EQ(result_type(UInt64, Int8, Float32), Float32);
  EXPECT_EQ(result_type({Int8, UInt8, Float16}, Rules::NumPy), Float16);
  EXPECT_EQ(result_type({Int16, UInt16, Float32}, Rules::NumPy), Float32);
}

TEST(Scalar, KeepsAllSixtyFourBits) {
  EXPECT_EQ(Scalar(UINT64_MAX).to<uint64_t>(), UINT64_MAX);
  EXPECT_EQ(Scalar(INT64_MIN).to<int64_t>(), INT64_MIN);
  EXPECT_EQ(Scalar(uint64_t{5}).dtype(), Int64);
  EXPECT_EQ(Scalar(std::complex<float>(1, -2)).to<std::complex<double>>(),
            std::complex<double>(1, -2));
}

TEST(Scalar, FitsExactlyTheIntegerRanges) {
  for (const DType dtype : kIntegers) {
    const auto max = static_cast<uint64_t>(max_of(dtype));
    const auto min = static_cast<int64_t>(min_of(dtype));
    EXPECT_TRUE(Scalar(max).fits(dtype) && Scalar(min).fits(dtype)) << dtype;
    EXPECT_TRUE(dtype == UInt64 || !Scalar(max + 1).fits(dtype)) << dtype;
    EXPECT_TRUE(dtype == Int64 || !Scalar(min - 1).fits(dtype)) << dtype;
    EXPECT_FALSE(Scalar(static_cast<double>(max) + 1).fits(dtype)) << dtype;
    EXPECT_FALSE(Scalar(NAN).fits(dtype)) << dtype;
  }
}

}  // namespace
}  // namespace stridewise::test
