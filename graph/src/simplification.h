// The rules by which the builder replaces a step with one that gives the same bits more quickly.
// They depend on dtypes, ranks and constants alone, since a graph serves any sizes.
#pragma once

#include "composer.h"

namespace stridewise::graph {

/// `pow` has to look at its exponent in each run. So a constant 2 makes the step `square`, and any
/// other constant becomes its first setting, from which a back end may choose its code.
void use_constant_exponent(Step& step, const Slot& exponent, DType compute);

/// Whether a value is an input or a view of one.
bool lies_in_input(const Graph& graph, size_t value);

/// Whether a view that adds so many dimensions is as cheap before a cast as after it.
bool can_precede_cast(detail::ViewKind kind, int64_t added_dims);

}  // namespace stridewise::graph
