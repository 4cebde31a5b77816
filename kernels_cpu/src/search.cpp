// Searches in sorted rows.
#include <cmath>

#include "backend.h"
#include "keys.h"

namespace stridewise::cpu {
namespace {

/// Sets each place to the number of sorted elements that `precede` its sought one. The binary
/// searches have no branches and go in step, so that their loads overlap.
template <size_t kCount, class T>
void find_places(std::span<const T> sorted, const T* sought, int64_t* places, auto precede) {
  std::array<const T*, kCount> found;
  found.fill(sorted.data());
  for (size_t left = sorted.size(); left > 1; left -= left / 2) {
#pragma GCC unroll 16
    for (size_t i = 0; i < kCount; ++i)
      found[i] += left / 2 & -static_cast<size_t>(precede(found[i][left / 2], sought[i]));
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < kCount; ++i)
    places[i] = found[i] - sorted.data() + (precede(*found[i], sought[i]) ? 1 : 0);
}

template <class T>
void find_places(std::span<const T> sorted, std::span<const T> sought, int64_t* places,
                 auto precede) {
  constexpr size_t kTogether = 12;
  size_t i = 0;
  for (; i + kTogether <= sought.size(); i += kTogether)
    find_places<kTogether>(sorted, &sought[i], places + i, precede);
  for (; i < sought.size(); ++i) find_places<1>(sorted, &sought[i], places + i, precede);
}

template <class T>
void search_row(std::span<const T> sorted, std::span<const T> sought, bool is_right,
                int64_t* places) {
  is_right ? find_places(sorted, sought, places, std::less_equal())
           : find_places(sorted, sought, places, std::less());
  if constexpr (std::floating_point<T>) {
    const auto is_nan = [](T value) { return std::isnan(value); };
    if (std::none_of(sought.begin(), sought.end(), is_nan)) return;
    const int64_t of_nan =
        is_right ? std::ssize(sorted)
                 : std::partition_point(sorted.begin(), sorted.end(), std::not_fn(is_nan)) -
                       sorted.begin();
    // No element precedes a NaN, so its place so far is 0.
    for (size_t i = 0; i < sought.size(); ++i) places[i] += of_nan * is_nan(sought[i]);
  }
}

template <class T>
void find_members(std::span<const T> sorted, std::span<const T> sought, bool* members) {
  constexpr size_t kBatch = 240;
  std::array<int64_t, kBatch> places;
  for (size_t first = 0; first < sought.size(); first += kBatch) {
    const std::span batch = sought.subspan(first, std::min(kBatch, sought.size() - first));
    find_places(sorted, batch, places.data(), std::less());
    for (size_t i = 0; i < batch.size(); ++i)
      members[first + i] = sorted[std::min<size_t>(places[i], sorted.size() - 1)] == batch[i];
  }
}

/// Compares each element's bits with those of a few others. Returns false if they are not few.
template <class T>
bool find_members_of_few(std::span<const T> sorted, std::span<const T> sought, bool* members,
                         const Context& context) {
  using Word = ElementOf<integer_dtype(sizeof(T), false)>;
  constexpr size_t kFew = 128 / sizeof(T);
  if (sorted.size() > kFew) return false;
  detail::SmallVector<Word, 2 * kFew> words;
  for (const T value : sorted) {
    if (!std::isnan(value)) words.push_back(detail::bit_cast<Word>(value));
    if (std::floating_point<T> && value == 0)
      words.push_back(detail::bit_cast<Word>(static_cast<T>(-value)));
  }
  const auto match = std::get<KeyKernels<Word>>(active_sort_and_select().keys).match;
  for_ranges(context, std::ssize(sought), work_of(std::ssize(sought), std::ssize(words)),
             [&](int64_t begin, int64_t end) {
               match(reinterpret_cast<const Word*>(sought.data()) + begin, end - begin, words,
                     members + begin);
             });
  return true;
}

/// Integers that lie close together are looked up in a table. Returns false for others.
template <class T>
bool find_members_by_table(std::span<const T> sorted, std::span<const T> sought, bool* members,
                           const Context& context) {
  if constexpr (std::integral<T>) {
    const auto distance = [low = static_cast<uint64_t>(sorted[0])](T value) {
      return static_cast<uint64_t>(value) - low;
    };
    if (distance(sorted.back()) / 8 > sought.size()) return false;
    const uint64_t outside = distance(sorted.back()) + 1;
    const Scratch<bool> table(outside + 1, context);
    std::fill_n(table.data(), outside + 1, false);
    for (const T value : sorted) table.data()[distance(value)] = true;
    for_ranges(context, std::ssize(sought), work_of(std::ssize(sought), 2),
               [=, flags = table.data()](int64_t begin, int64_t end) {
                 for (int64_t i = begin; i < end; ++i)
                   members[i] = flags[std::min(distance(sought[i]), outside)];
               });
  }
  return std::integral<T>;
}

template <class T>
void search_rows(const Rows& sorted, const Rows& elements, Search search, void* results,
                 const Context& context) {
  const std::span rows(static_cast<const T*>(sorted.data), sorted.count * sorted.length);
  const std::span all(static_cast<const T*>(elements.data), elements.count * elements.length);
  auto* members = static_cast<bool*>(results);
  if (search == Search::Member && (find_members_of_few(rows, all, members, context) ||
                                   find_members_by_table(rows, all, members, context)))
    return;
  const int64_t work =
      work_of(std::ssize(all), 4 * std::bit_width(static_cast<uint64_t>(sorted.length)));
  for_ranges(context, std::ssize(all), work, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin / elements.length; begin < end; begin = ++row * elements.length) {
      const std::span own = rows.subspan(row * sorted.length, sorted.length);
      const std::span sought =
          all.subspan(begin, std::min(end, (row + 1) * elements.length) - begin);
      search == Search::Member ? find_members(own, sought, members + begin)
                               : search_row(own, sought, search == Search::Right,
                                            static_cast<int64_t*>(results) + begin);
    }
  });
}

}  // namespace

void CpuBackend::search(const Rows& sorted, const Rows& elements, Search search, void* results,
                        const Context& context) const {
  if (sorted.length == 0) {
    std::memset(
        results, 0,
        elements.count * elements.length * (search == Search::Member ? 1 : sizeof(int64_t)));
    return;
  }
  visit_dtype(sorted.dtype, [&]<class T>(T) {
    if constexpr (kSearchedDTypes.contains(dtype_of<T>))
      search_rows<T>(sorted, elements, search, results, context);
  });
}

}  // namespace stridewise::cpu
