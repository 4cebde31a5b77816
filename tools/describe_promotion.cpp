// Prints docs/promotion-tables.md.
#include <fmt/format.h>
#include <stridewise/promotion.h>

#include <functional>
#include <vector>

namespace stridewise {
namespace {

/// "f32" for float32.
std::string short_name(DType dtype) {
  if (dtype == DType::Bool || dtype == DType::BFloat16) return dtype == DType::Bool ? "b" : "bf16";
  return fmt::format("{}{}", name(dtype)[0], 8 * itemsize(dtype));
}

struct Column {
  std::string title;
  OperandType type;
};

void print_table(Rules rules, const std::vector<Column>& columns,
                 const std::function<std::string(DType, OperandType)>& cell) {
  std::string rule = "|---|";
  fmt::print("\n| |");
  for (const Column& column : columns) {
    fmt::print(" {} |", column.title);
    rule += "---|";
  }
  fmt::print("\n{}\n", rule);
  for (const DType row : known_dtypes(rules)) {
    fmt::print("| **{}** |", short_name(row));
    for (const Column& column : columns) fmt::print(" {} |", cell(row, column.type));
    fmt::print("\n");
  }
}

void print_tables(Rules rules, std::string_view title) {
  std::vector<Column> tensors;
  for (const DType dtype : known_dtypes(rules)) tensors.push_back({short_name(dtype), dtype});
  const auto promoted = [=](DType row, OperandType other) {
    const std::optional<DType> common =
        try_result_type(std::array<OperandType, 2>{row, other}, rules);
    return common ? short_name(*common) : "-";
  };
  fmt::print("\n## {}\n\nTwo tensors:\n", title);
  print_table(rules, tensors, promoted);
  fmt::print("\nA tensor with a scalar:\n");
  print_table(rules,
              {{"bool", Scalar(true)},
               {"integer", Scalar(1)},
               {"float", Scalar(1.0)},
               {"complex", Scalar(Complex<double>{})}},
              promoted);
  fmt::print(
      "\nCasts from a row to a column. S is `Safe`, k needs `SameKind`, and the rest need "
      "`Unsafe`:\n");
  print_table(rules, tensors, [=](DType from, OperandType to) {
    if (can_cast(from, to.dtype, Casting::Safe, rules)) return "S";
    return can_cast(from, to.dtype, Casting::SameKind, rules) ? "k" : "-";
  });
}

}  // namespace
}  // namespace stridewise

int main() try {
  fmt::print(
      "# Promotion tables\n\n<!-- Generated from the rules by `./dev generate`. -->\n\n"
      "What [each rule set](promotion.md) makes of two operands. A dash is a refusal. b is bool, "
      "and\n"
      "i, u, f and c are signed, unsigned, float and complex, with their bits.\n");
  stridewise::print_tables(stridewise::Rules::Torch, "PyTorch");
  stridewise::print_tables(stridewise::Rules::NumPy, "NumPy");
  stridewise::print_tables(stridewise::Rules::ArrayApi, "The array API standard");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
