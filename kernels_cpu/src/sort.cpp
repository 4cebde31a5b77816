// `sort`, `median` and ranks, row by row. With many rows, the threads divide the rows between them.
// With few, each row is processed by all threads.
#include <cmath>

#include "backend.h"
#include "keys.h"
#include "scratch.h"
#include "short_rows.h"

namespace stridewise::cpu {
namespace {

/// Calls `body(row, keys, spare)` for each row. `spare` has room for `spare_rows` rows of keys.
/// `shortcut(row)` may do a row without its keys, and returns whether it did. It is offered the
/// rows at the start of each batch, until it declines one.
template <class Key, class Body, class Shortcut = bool (*)(int64_t)>
void for_each_row(
    const Keys<Key>& keys, const Rows& rows, int64_t spare_rows, const Context& context, Body body,
    Shortcut shortcut = [](int64_t) { return false; }) {
  constexpr int64_t kBatch = 2048;
  const int64_t batch = std::clamp<int64_t>(kBatch / rows.length, 1, rows.count);
  const int64_t work = work_of(rows.count * rows.length, kSortCost);
  for_ranges(
      context, rows.count, rows.count < thread_count(context, work) ? 0 : work,
      [&](int64_t begin, int64_t end) {
        const Scratch<Key> scratch((batch + spare_rows) * rows.length, context);
        for (int64_t first = begin; first < end; first += batch) {
          while (first < end && shortcut(first)) ++first;
          const int64_t count = std::min(batch, end - first);
          keys.encode(
              static_cast<const std::byte*>(rows.data) + first * rows.length * itemsize(rows.dtype),
              count * rows.length, scratch.data());
          for (int64_t i = 0; i < count; ++i)
            body(first + i, scratch.data() + i * rows.length, scratch.data() + batch * rows.length);
        }
      });
}

/// Copies the row's elements at the indices `places` to `values`, starting at entry `first`.
void take(const Rows& rows, int64_t row, const int64_t* places, int64_t count, void* values,
          int64_t first) {
  const int64_t size = itemsize(rows.dtype);
  gather(static_cast<const std::byte*>(rows.data) + row * rows.length * size, places, count, size,
         static_cast<std::byte*>(values) + first * size);
}

/// The place of a row's first NaN, if that is among its first few elements.
std::optional<int64_t> early_nan(const Rows& rows, int64_t row) {
  constexpr int64_t kFew = 16;
  return visit_dtype(rows.dtype, [&]<class T>(T) -> std::optional<int64_t> {
    if constexpr (FloatElement<T> || HalfElement<T>) {
      const T* elements = static_cast<const T*>(rows.data) + row * rows.length;
      for (int64_t i = 0; i < std::min(kFew, rows.length); ++i) {
        if (std::isnan(convert<double>(elements[i]))) return i;
      }
    }
    return std::nullopt;
  });
}

template <class Key>
int64_t place_of_median(const Keys<Key>& keys, const Key* row, int64_t length, bool skips_nan,
                        Key* spare) {
  const int64_t nans =
      keys.is_float() ? keys.census(row, length, {keys.nan(), keys.nan()}).inside : 0;
  const int64_t rank = rank_of_median(length - nans, length, skips_nan);
  if (rank == length - nans) return keys.find(row, length, keys.nan(), 0);
  const auto [key, equals_before] = keys.select(row, length, rank, spare);
  return keys.find(row, length, key, equals_before);
}

/// Writes the first `count` of the places, in the stable order of their keys.
template <class Key, class Place>
void write_in_order(const Keys<Key>& keys, std::span<const Key> found, const Place* places,
                    int64_t count, int64_t* ordered) {
  with_scratch<4096>(std::ssize(found) * int64_t{sizeof(int64_t)}, [&](std::byte* memory) {
    auto* order = reinterpret_cast<int64_t*>(memory);
    keys.argsort(found.data(), std::ssize(found), order);
    std::transform(order, order + count, order,
                   [=](int64_t i) { return static_cast<int64_t>(places[i]); });
    std::copy_n(order, count, ordered);
  });
}

/// Finds the places of the first `count` keys in the stable order of a much longer row. Key i goes
/// to piece i mod `pieces`, of which there are about 2 * `count`. The `count`-th least of their
/// minima is a bound that few other keys are below. Returns false if the row is too short, or if
/// many are below after all, as in a periodic row.
template <class Key>
bool find_few_least(const Keys<Key>& keys, const Key* row, int64_t length, int64_t count,
                    Key* spare, int64_t* places) {
  const int64_t pieces = (2 * count + kMaskSlack - 1) & -kMaskSlack;
  if (2 * pieces > length || length > UINT32_MAX) return false;
  keys.kernels().fold_minima(row, length, pieces, spare);
  keys.sort(spare, pieces);
  const Key bound = spare[count - 1];
  const int64_t room = std::min(4 * pieces, length);
  const int64_t capacity = room + 4 * kMaskSlack;
  int64_t found = 0;
  with_scratch<8192>(2 * capacity * int64_t{sizeof(Key)}, [&](std::byte* memory) {
    auto* const candidates = reinterpret_cast<Key*>(memory);
    Key* const their_places = candidates + capacity;
    found =
        keys.kernels().find_candidates(row, length, bound, count, room, candidates, their_places);
    if (found <= room)
      write_in_order<Key>(keys, {candidates, candidates + found}, their_places, count, places);
  });
  return found <= room;
}

/// Finds the places of the first `count` keys in the stable order of a row.
template <class Key>
void find_least(const Keys<Key>& keys, const Key* row, int64_t length, int64_t count, Key* spare,
                int64_t* places) {
  constexpr int64_t kPiece = 64;
  if (find_few_least(keys, row, length, count, spare, places)) return;
  const auto [last, equals_before] = keys.select(row, length, count - 1, spare);
  int64_t found = 0;
  for (int64_t first = 0, equals = equals_before + 1; found < count; first += kPiece) {
    const int64_t end = std::min(first + kPiece, length);
    if (count * kPiece < length && keys.census(row + first, end - first, {0, last}).inside == 0)
      continue;
    const bool is_sparse = count * 16 < length;
    for (int64_t i = first; i < end; ++i) {
      if (is_sparse && row[i] > last) continue;
      spare[found] = row[i];
      places[found] = i;
      const bool is_equal = row[i] == last;
      found += (row[i] < last) | (is_equal & (equals > 0));
      equals -= is_equal;
      if (found == count) break;
    }
  }
  write_in_order<Key>(keys, {spare, spare + count}, places, count, places);
}

}  // namespace

void CpuBackend::rank(const Rows& rows, const Ranks& ranks, void* values, int64_t* indices,
                      const Context& context) const {
  if (are_short_rows(rows, ranks)) return rank_short_rows(rows, ranks, values, indices, context);
  with_keys(rows.dtype, context, [&]<class Key>(const Keys<Key>& keys) {
    const int64_t length = rows.length;
    for_each_row(keys, rows, 1, context, [&](int64_t row, Key* own, Key* spare) {
      int64_t* places = indices + row * ranks.count;
      if (ranks.descending) std::transform(own, own + length, own, std::bit_not());
      if (length <= kFewKeys) {
        std::array<int64_t, kFewKeys> order;
        keys.argsort(own, length, order.data());
        std::copy_n(order.begin() + ranks.first, ranks.count, places);
      } else if (ranks.count > 1) {
        find_least(keys, own, length, ranks.count, spare, places);
      } else if (ranks.first == 0) {
        *places = keys.find(own, length, keys.kernels().span(own, length).low, 0);
      } else {
        const auto [key, equals_before] = keys.select(own, length, ranks.first, spare);
        *places = keys.find(own, length, key, equals_before);
      }
      take(rows, row, places, ranks.count, values, row * ranks.count);
    });
  });
}

void CpuBackend::sort(const Rows& rows, bool descending, void* values, int64_t* indices,
                      const Context& context) const {
  if (const Ranks all = {0, rows.length, descending}; are_short_rows(rows, all))
    return rank_short_rows(rows, all, values, indices, context);
  with_keys(rows.dtype, context, [&]<class Key>(const Keys<Key>& keys) {
    const int64_t length = rows.length;
    for_each_row(keys, rows, 0, context, [&](int64_t row, Key* own, Key* /*spare*/) {
      int64_t* order = indices + row * length;
      if (descending) std::transform(own, own + length, own, std::bit_not());
      keys.argsort(own, length, order);
      if (values == nullptr) return;
      for_ranges(context, length, work_of(length, 4), [&](int64_t begin, int64_t end) {
        take(rows, row, order + begin, end - begin, values, row * length + begin);
      });
    });
  });
}

void CpuBackend::median(const Rows& rows, bool skips_nan, void* values, int64_t* indices,
                        const Context& context) const {
  if (are_short_rows(rows, {rows.length / 2, 1, false}))
    return median_of_short_rows(rows, skips_nan, values, indices, context);
  const auto choose = [&](int64_t row, int64_t place) {
    take(rows, row, &place, 1, values, row);
    if (indices != nullptr) indices[row] = place;
  };
  const auto choose_early_nan = [&](int64_t row) {
    const std::optional<int64_t> place = skips_nan ? std::nullopt : early_nan(rows, row);
    if (place) choose(row, *place);
    return place.has_value();
  };
  with_keys(rows.dtype, context, [&]<class Key>(const Keys<Key>& keys) {
    const auto choose_by_keys = [&](int64_t row, Key* own, Key* spare) {
      choose(row, place_of_median(keys, own, rows.length, skips_nan, spare));
    };
    for_each_row(keys, rows, 1, context, choose_by_keys, choose_early_nan);
  });
}

}  // namespace stridewise::cpu
