#include "stridewise/op.h"
#include "indexing_signatures.h"
#include "stridewise/detail/fail.h"
#include "stridewise/ops/all.h"

namespace stridewise {
namespace ops {
namespace {

template <class Definition>
constexpr Form make_form() {
  Form form = {Definition::kRule, Definition::kCost, Definition::kIsIdentity};
  form.takes_halves = Definition::kTakesHalves;
  form.constant_for = Definition::kConstantFor;
  if constexpr (Definition::kConstantFor != DTypeSet())
    form.constant_answer = [] { return Definition::apply(0); };
  if constexpr (std::is_base_of_v<Reduction, Definition>) form.reduction = Definition::kReduction;
  return form;
}

template <class... Definitions>
constexpr std::array<Form, sizeof...(Definitions)> kForms = {make_form<Definitions>()...};

}  // namespace

#define STRIDEWISE_ROW(name, shape, bound, aliases, summary, ...) \
  {OpId::name, #name, aliases, summary, bound, signatures::name##_signature, kForms<__VA_ARGS__>},
constexpr std::array<Op, kOpCount> kRows = {{STRIDEWISE_OPS(STRIDEWISE_ROW)}};
#undef STRIDEWISE_ROW

constexpr auto kViews =
    [](auto... names) {
      return std::array{Op{kOwnOp, names, "", "", 0, signatures::kView, kForms<Selected>}...};
    }("slice", "select", "chunk", "permute", "transpose", "transposed", "flip", "narrow",
      "diagonal", "toeplitz", "movedim", "expand", "squeeze", "unsqueeze", "view", "reshape",
      "flatten", "unflatten", "contiguous", "group_norm");
static_assert(kViews.size() == static_cast<size_t>(detail::ViewKind::Groups) + 1);

}  // namespace ops

constexpr std::array<Op, kOpCount> detail::kCatalogue = ops::kRows;

std::span<const Op> all_ops() { return detail::kCatalogue; }

const Op& detail::view_op(ViewKind kind) { return ops::kViews[static_cast<size_t>(kind)]; }

detail::View detail::view_in(const Op& op, std::span<const Argument> arguments) {
  return {static_cast<ViewKind>(&op - ops::kViews.data()),
          std::get<std::span<const int64_t>>(arguments[1])};
}

void detail::refuse_out_in_place(OpId id) {
  fail(ErrorCode::InvalidArgument, std::string(op_of(id).name) + "_",
       "out is given, but the in-place form writes to its first argument");
}

}  // namespace stridewise
