// A tile of a stage with rows spans one reduced loop and one kept loop. If a row has a second
// reduced loop, as the channels of a group norm are, its tiles can be tiny. That loop then becomes
// a kept one. Each of its steps is a strand: a row of its own, whose accumulators are merged with
// those of the row's other strands. A loop with too many steps is taken in rounds: with n strands,
// each gets every n-th step. A short innermost loop, such as the pixels of a small image, can be
// the strands too. The lines then lie across the strands of several rows.
#pragma once

#include "row_tiling.h"

namespace stridewise::cpu {

struct StrandPlan {
  /// Its first kept loop counts strands.
  Plan plan;
  Strands strands;
};

/// Null if the plan is better off without strands. The choice follows from the plan alone.
std::unique_ptr<const StrandPlan> in_strands(const Plan& plan, const Phases& phases);

}  // namespace stridewise::cpu
