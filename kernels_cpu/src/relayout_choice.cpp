#include "relayout_choice.h"

#include "row_tiling.h"

namespace stridewise::cpu {
namespace {

/// A smaller plan does not pay for a second launch.
constexpr int64_t kLeastRelaidElements = 1024;
/// Planning a copy takes microseconds, which a small call with ever new sizes would pay each time.
constexpr int64_t kLeastExpandedElements = 8 << 10;
/// The elements that a slice aims to copy. It has at least one step of the outermost loop.
constexpr int64_t kSliceElements = 32 << 10;

/// The first output that has more than one element for each row, or null.
const PlanOperand* element_output(const Plan& plan) {
  const auto found = std::find_if(plan.outputs().begin(), plan.outputs().end(),
                                  [](const PlanOperand& output) { return output.strides[0] != 0; });
  return found != plan.outputs().end() ? &*found : nullptr;
}

/// Whether each row of an operand has cache lines of its own, so that any kept loop suits it.
bool has_long_rows(const Plan& plan, const PlanOperand& operand) {
  const size_t loop = operand.densest_loop();
  return loop < plan.reduced_loops &&
         std::abs(operand.strides[loop]) * plan.sizes[loop] >= int64_t{kAlignment};
}

bool needs_copy(const Plan& plan, const PlanOperand& input) {
  const PlanOperand& output = *element_output(plan);
  const auto differ = [&](size_t own, size_t wanted) {
    return own != wanted && input.strides[own] != 0 && input.strides[wanted] != 0 &&
           (own < plan.reduced_loops) == (wanted < plan.reduced_loops);
  };
  if (differ(input.densest_loop(), output.densest_loop())) return true;
  // Short rows share their cache lines along a kept loop, so that loop must agree too. An input
  // with one element for each row is too small to matter.
  if (input.strides[0] == 0 || (has_long_rows(plan, input) && has_long_rows(plan, output)))
    return false;
  return differ(densest_kept_loop(plan, input), densest_kept_loop(plan, output));
}

/// Whether slices of the outermost loop would split an operand's cache lines.
bool is_dense_along_outermost(const Plan& plan, const PlanOperand& operand) {
  const size_t outermost = plan.sizes.size() - 1;
  const bool is_per_row = operand.strides[0] == 0;
  const int64_t stride = std::abs(operand.strides[outermost]);
  return operand.densest_loop() == outermost ||
         (!is_per_row && stride != 0 && stride < int64_t{kAlignment});
}

/// Copies the inputs whose layout differs from the output's.
std::optional<Relayout> into_output_layout(const Plan& plan, bool in_order) {
  const PlanOperand* output = element_output(plan);
  if (output == nullptr) return std::nullopt;
  // In order, the tiles must lie along the first reduced loop, whatever the layout.
  const size_t wanted = output->densest_loop();
  if (in_order && wanted != 0 && wanted < plan.reduced_loops) return std::nullopt;
  const int64_t steps = plan.sizes.back();
  Relayout relayout = {{}, static_cast<size_t>(output - plan.operands.data()), steps};
  for (size_t i = 0; i < plan.input_count; ++i) {
    if (needs_copy(plan, plan.operands[i])) relayout.copies.push_back({i});
  }
  if (relayout.copies.empty()) return std::nullopt;
  const auto is_split = [&](const PlanOperand& operand) {
    return is_dense_along_outermost(plan, operand);
  };
  if (std::none_of(plan.operands.begin(), plan.operands.end(), is_split))
    relayout.slice_length = std::clamp<int64_t>(kSliceElements / (plan.numel / steps), 1, steps);
  return relayout;
}

/// Whether an operand's steps along a loop carry on where the loop inside it ends.
bool continues_inner_loop(const Plan& plan, const PlanOperand& operand, size_t loop) {
  return operand.strides[loop] == operand.strides[loop - 1] * plan.sizes[loop - 1];
}

/// The loops from `first` on that would coalesce if the inputs were laid out as the model is, until
/// they are long. It is empty if `first` would stay alone.
DimSet loops_to_coalesce(const Plan& plan, const PlanOperand& model, size_t first) {
  constexpr int64_t kLongLoop = 256;
  const size_t end = first < plan.reduced_loops ? plan.reduced_loops : plan.sizes.size();
  DimSet loops;
  int64_t steps = plan.sizes[first];
  for (size_t loop = first + 1; loop < end && steps < kLongLoop; steps *= plan.sizes[loop++]) {
    const auto continues = [&](const PlanOperand& operand) {
      return continues_inner_loop(plan, operand, loop);
    };
    if (model.strides[loop] == 0 || !continues(model) ||
        !std::all_of(plan.outputs().begin(), plan.outputs().end(), continues))
      break;
    loops.set(loop - 1).set(loop);
  }
  return loops;
}

/// Whether an operand keeps some adjacent loops from coalescing.
bool separates(const Plan& plan, const PlanOperand& operand, DimSet loops) {
  for (size_t loop = 1; loop < plan.sizes.size(); ++loop) {
    if (loops[loop - 1] && loops[loop] && !continues_inner_loop(plan, operand, loop)) return true;
  }
  return false;
}

/// The copies that let some reduced loops coalesce, and some kept ones.
PerOperand<Relayout::Copy> copies_for(const Plan& plan, DimSet reduced, DimSet kept) {
  PerOperand<Relayout::Copy> copies;
  for (size_t i = 0; i < plan.input_count; ++i) {
    DimSet expanded;
    for (const DimSet loops : {reduced, kept}) {
      if (separates(plan, plan.operands[i], loops)) expanded |= loops;
    }
    if (expanded.any()) copies.push_back({i, expanded});
  }
  return copies;
}

/// The elements of the copies for so many steps of the outermost loop.
int64_t copied_elements(const Plan& plan, std::span<const Relayout::Copy> copies, int64_t steps) {
  int64_t total = 0;
  for (const auto [input, expanded] : copies) {
    int64_t count = 1;
    for (size_t loop = 0; loop < plan.sizes.size(); ++loop) {
      if (plan.operands[input].strides[loop] != 0 || expanded[loop])
        count *= loop + 1 < plan.sizes.size() ? plan.sizes[loop] : steps;
    }
    total += count;
  }
  return total;
}

/// The copies that let inner loops coalesce, where that pays. A copy may have a quarter of the
/// plan's elements, or as many as the plan if the tiles would be very poor without it. The limits
/// were fitted to timings of random broadcasts.
PerOperand<Relayout::Copy> choose_expansions(const Plan& plan, const PlanOperand& model) {
  constexpr int64_t kShortLine = 16;
  constexpr int64_t kLongLine = 128;
  constexpr int64_t kSmallTile = 1024;
  // Whether a tile's lines lie along the rows, and not across them.
  const bool is_along = model.densest_loop() == 0;
  if (is_along && plan.sizes[0] >= kLongLine) return {};
  const auto pays = [&](DimSet reduced, DimSet kept, bool are_tiles_poor) {
    const int64_t copied =
        copied_elements(plan, copies_for(plan, reduced, kept), plan.sizes.back());
    return copied <= plan.numel / (are_tiles_poor ? 1 : 4);
  };
  // Even the largest operand is broadcast then.
  const bool is_outer_product = std::count(model.strides.begin(), model.strides.end(), 0) != 0;

  DimSet reduced = loops_to_coalesce(plan, model, 0);
  if (!pays(reduced, {}, is_along && plan.sizes[0] < kShortLine)) reduced.reset();

  int64_t width = plan.sizes[0];
  for (size_t loop = 1; reduced[loop]; ++loop) width *= plan.sizes[loop];
  const int64_t height = plan.sizes[plan.reduced_loops];
  const bool are_tiles_poor = is_along ? width < kShortLine && width * height <= kSmallTile
                                       : height < kShortLine || width * height <= kSmallTile;
  DimSet kept = loops_to_coalesce(plan, model, plan.reduced_loops);
  if (is_outer_product || !pays({}, kept, are_tiles_poor)) kept.reset();

  // An input that is expanded both ways may be far larger. Across the rows, the kept loops matter
  // more.
  if (!is_along && !pays(reduced, kept, false)) reduced.reset();
  return copies_for(plan, reduced, kept);
}

/// Copies the inputs that keep inner loops from coalescing.
std::optional<Relayout> with_longer_loops(const Plan& plan) {
  const PlanOperand& model = largest_operand(plan);
  Relayout relayout = {choose_expansions(plan, model),
                       static_cast<size_t>(&model - plan.operands.data()), plan.sizes.back()};
  if (relayout.copies.empty()) return std::nullopt;
  // A stage prefetches best if it sees all of its data, so only large copies are made in slices.
  const int64_t all = copied_elements(plan, relayout.copies, plan.sizes.back());
  const int64_t per_step = copied_elements(plan, relayout.copies, 1);
  if (all > kSliceElements && all > per_step && !is_dense_along_outermost(plan, model))
    relayout.slice_length = std::max<int64_t>(kSliceElements / per_step, 1);
  if (copied_elements(plan, relayout.copies, relayout.slice_length) > kCachedElements)
    return std::nullopt;
  return relayout;
}

}  // namespace

std::optional<Relayout> choose_relayout(const Plan& plan, RelayoutLimits limits) {
  if (plan.numel < kLeastRelaidElements) return std::nullopt;
  std::optional relayout = into_output_layout(plan, limits.keeps_order);
  if (relayout || !limits.may_expand || plan.numel < kLeastExpandedElements) return relayout;
  return with_longer_loops(plan);
}

}  // namespace stridewise::cpu
