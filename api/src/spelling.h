#pragma once

#include <span>
#include <string_view>

namespace stridewise::detail {

/// The candidate that the fewest edits turn `word` into. The first wins a tie.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace stridewise::detail
