// Prints functions.h, reductions.h or composites.h: the C++ declarations of the catalogue's ops,
// each with its comment. It needs only headers, so it can run before the library is built.
#include <fmt/format.h>

#include <span>
#include <string>

#include "../api/src/function_forms.h"
#include "stridewise/catalogue.h"
#include "stridewise/composite_options.h"

namespace {

struct Row {
  std::string_view name;
  std::string_view summary;
  double bound;
  std::string_view declarations;
};

// The declarations are to have this word itself.
#undef STRIDEWISE_API
#define STRIDEWISE_RETURNING(function, ...) STRIDEWISE_API function;
#define STRIDEWISE_SPELL(...) #__VA_ARGS__
#define STRIDEWISE_EXPAND_AND_SPELL(...) STRIDEWISE_SPELL(__VA_ARGS__)
#define STRIDEWISE_ROW(name, shape, bound, aliases, summary, ...) \
  {#name, summary, bound, STRIDEWISE_EXPAND_AND_SPELL(STRIDEWISE_FUNCTION(name, shape, ))},

constexpr Row kElementwise[] = {STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_ROW){
    "conj", "Another name of conj_physical.", 0,
    "STRIDEWISE_API Tensor conj(const Tensor& input, Options options = {});"}};
constexpr Row kReductions[] = {STRIDEWISE_REDUCTION_OPS(STRIDEWISE_ROW)
                                   STRIDEWISE_SORT_AND_SELECT_OPS(STRIDEWISE_ROW)};
constexpr Row kComposites[] = {STRIDEWISE_COMPOSITE_OPS(STRIDEWISE_ROW)};

struct Header {
  std::string_view name;
  std::string_view introduction;
  std::string_view includes;
  std::span<const Row> rows;
};

constexpr Header kHeaders[] = {
    {"functions.h", R"(// The elementwise ops.
//
// Each returns `out` if that is given, and a new tensor otherwise. The result is as if all inputs
// were read first, however they overlap `out`. traced.h has the same functions for Traced values.)",
     R"(#include "stridewise/catalogue.h"
#include "stridewise/op_results.h"
#include "stridewise/options.h")",
     kElementwise},
    {"reductions.h",
     R"(// Reductions, scans, sorting and selection. docs/reductions.md has their rules, and says what the
// bounds are relative to.
//
// An op that ends in `_into` fills the front of a buffer, and returns the true count, which may
// exceed its size. traced_reductions.h has the others for Traced values.)",
     R"(#include "stridewise/functions.h"
#include "stridewise/reduction_options.h")",
     kReductions},
    {"composites.h",
     R"(// Softmax, the norms, and the other ops that are graphs of simpler ones. docs/reductions.md has their
// rules, and says what the bounds are relative to. traced_reductions.h has them for Traced values.)",
     R"(#include "stridewise/composite_options.h"
#include "stridewise/reductions.h")",
     kComposites}};

void print(const Row& row) {
  std::string comment(row.summary);
  if (row.bound != 0)
    comment += fmt::format(" Its error is at most {} ULP, as the manual counts it.", row.bound);
  for (std::string_view rest = row.declarations; !rest.empty();) {
    // A declaration ends with its parameters. An attribute's message may have a semicolon too.
    const std::string_view declaration = rest.substr(0, rest.find(");") + 2);
    rest.remove_prefix(declaration.size());
    const bool is_in_place = declaration.find("_(") != std::string_view::npos;
    fmt::print("/// {}\n{}\n",
               is_in_place
                   ? fmt::format("`{}` in place: it writes to its first argument.", row.name)
                   : comment,
               declaration);
  }
  fmt::print("\n");
}

}  // namespace

int main(int argc, char** argv) try {
  for (const auto& [name, introduction, includes, rows] : kHeaders) {
    if (argc != 2 || name != argv[1]) continue;
    fmt::print(
        "{}\n//\n// Generated from catalogue.h by `./dev generate`.\n#pragma "
        "once\n\n{}\n\nnamespace stridewise {{\n\n",
        introduction, includes);
    for (const Row& row : rows) print(row);
    fmt::print("}}  // namespace stridewise\n");
    return 0;
  }
  throw std::invalid_argument("usage: declare_ops functions.h | reductions.h | composites.h");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
