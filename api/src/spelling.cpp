#include "spelling.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace stridewise::detail {
namespace {

/// Counts insertions, deletions, substitutions and swaps of neighbours. A swap keeps every letter,
/// so it costs half of what the others do. Case is free.
size_t edit_distance(std::string_view a, std::string_view b) {
  constexpr size_t kEdit = 2;
  constexpr size_t kSwap = 1;
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == b[j - 1];
  };
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& best = cost[i][j] = kEdit * (i + j);
      if (i == 0 || j == 0) continue;
      best = std::min({cost[i - 1][j] + kEdit, cost[i][j - 1] + kEdit,
                       cost[i - 1][j - 1] + (same(i, j) ? 0 : kEdit)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        best = std::min(best, cost[i - 2][j - 2] + kSwap);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr size_t kLongestCompared = 64;
  word = word.substr(0, kLongestCompared);
  return *std::min_element(candidates.begin(), candidates.end(), [&](auto a, auto b) {
    return edit_distance(word, a) < edit_distance(word, b);
  });
}

}  // namespace stridewise::detail
