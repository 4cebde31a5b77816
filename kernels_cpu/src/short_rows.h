// Ranks many short rows side by side, with a vector lane for each. Sorting them one at a time would
// spend most of its time on starting and on mispredicted branches.
#pragma once

#include "stridewise/backend.h"

namespace stridewise::cpu {

/// The rank of a row's median, given how many of its elements are not NaN. NaNs have the largest
/// key, so a rank of `numbers` is that of the first NaN.
template <class Count>
Count rank_of_median(Count numbers, Count length, bool skips_nan) {
  const bool is_nan = numbers == 0 || (numbers < length && !skips_nan);
  return is_nan ? numbers : (numbers - 1) / 2;
}

/// Whether `rank_short_rows` and `median_of_short_rows` are quicker than going row by row.
bool are_short_rows(const Rows& rows, const Ranks& ranks);

/// As `Backend::rank`, but `values` may be null.
void rank_short_rows(const Rows& rows, const Ranks& ranks, void* values, int64_t* indices,
                     const Context& context);

/// As `Backend::median`.
void median_of_short_rows(const Rows& rows, bool skips_nan, void* values, int64_t* indices,
                          const Context& context);

}  // namespace stridewise::cpu
