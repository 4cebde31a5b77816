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

/// Whether a View node of a computed value is better taken of the inputs that the value comes from.
/// The view has `added_dims` more dimensions than the value.
bool should_view_inputs(const Graph& graph, const Node& view, int64_t added_dims);

}  // namespace stridewise::graph
