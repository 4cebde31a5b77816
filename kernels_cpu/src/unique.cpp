#include <functional>
#include <numeric>

#include "backend.h"
#include "keys.h"

namespace stridewise::cpu {
namespace {

template <class Key>
class Unique {
 public:
  Unique(const Keys<Key>& keys, const Rows& rows, const Findings& findings, int64_t* inverse,
         int64_t* counts, const Context& context)
      : keys_(keys),
        rows_(rows),
        findings_(findings),
        inverse_(inverse),
        counts_(counts),
        context_(context),
        encoded_(rows.count * rows.length, context) {
    keys.encode(rows.data, rows.count * rows.length, encoded_.data());
  }

  /// `of_runs` groups consecutive equal rows, and `of_all` groups all equal rows. Both return the
  /// number of groups.
  int64_t of_runs() const { return group(std::identity()); }

  int64_t of_all() const {
    constexpr int64_t kSmallTable = 256;
    const int64_t count = rows_.count;
    Key* keys = encoded_.data();
    if (rows_.length == 1 && count > 0) {
      const KeyRange<Key> range = keys_.kernels().span(keys, count);
      if (range.high - range.low < static_cast<uint64_t>(std::max(count / 4, kSmallTable)) &&
          !keys_.is_nan(range.high))
        return by_table(range);
      if (inverse_ == nullptr) return by_sorting_keys();
    }
    const Scratch<int64_t> scratch(count, context_);
    int64_t* order = scratch.data();
    if (rows_.length == 1) {
      keys_.argsort(keys, count, order);
    } else {
      std::iota(order, order + count, 0);
      std::sort(order, order + count, [&](int64_t a, int64_t b) {
        const auto [x, y] = std::mismatch(row(a), row(a + 1), row(b));
        return x == row(a + 1) ? a < b : *x < *y;
      });
    }
    return group([order](int64_t i) { return order[i]; });
  }

 private:
  const Key* row(int64_t index) const { return encoded_.data() + index * rows_.length; }
  int64_t written(int64_t groups) const { return std::min(groups, findings_.capacity); }

  /// Visits the rows `order(0)`, `order(1)`, ... and makes a group of each run of equal ones.
  template <class Order>
  int64_t group(Order order) const {
    if (rows_.length == 1) return group_elements(order);
    const int64_t size = rows_.length * itemsize(rows_.dtype);
    const auto are_equal = [this](Key a, Key b) { return a == b && !keys_.is_nan(a); };
    int64_t groups = 0;
    for (int64_t end = 0; end < rows_.count; ++groups) {
      const int64_t begin = end;
      const int64_t first = order(begin);
      do {
        if (inverse_ != nullptr) inverse_[order(end)] = groups;
      } while (++end < rows_.count &&
               std::equal(row(first), row(first + 1), row(order(end)), are_equal));
      if (groups >= findings_.capacity) continue;
      gather(rows_.data, &first, 1, size,
             static_cast<std::byte*>(findings_.values) + groups * size);
      if (counts_ != nullptr) counts_[groups] = end - begin;
    }
    return groups;
  }

  /// The same for rows of one element, in pieces, and without a branch on the keys.
  template <class Order>
  int64_t group_elements(Order order) const {
    std::array<uint8_t, kMaskPiece> flags;
    int64_t groups = 0;
    for (int64_t first = 0; first < rows_.count; first += kMaskPiece) {
      const std::span is_start(flags.data(), std::min(kMaskPiece, rows_.count - first));
      mark_starts(order, first, is_start);
      for (int64_t i = 0, group = groups - 1; inverse_ != nullptr && i < std::ssize(is_start); ++i)
        inverse_[order(first + i)] = group += is_start[i];
      groups += write_groups(order, first, is_start, groups);
    }
    return groups;
  }

  /// Marks the elements from `order(first)` on that differ from the one before them.
  template <class Order>
  void mark_starts(Order order, int64_t first, std::span<uint8_t> is_start) const {
    const int64_t begin = first == 0 ? 1 : 0;
    const int64_t length = std::ssize(is_start);
    const std::optional<Key> nan = keys_.is_float() ? std::optional(keys_.nan()) : std::nullopt;
    const auto mark = [&](const Key* keys) {
      keys_.kernels().mark_starts(keys + begin, length - begin, nan, is_start.data() + begin);
    };
    is_start[0] = 1;
    if constexpr (std::is_same_v<Order, std::identity>) {
      mark(encoded_.data() + first);
    } else {
      std::array<Key, kMaskPiece + 1> gathered;
      for (int64_t i = begin - 1; i < length; ++i) gathered[i + 1] = *row(order(first + i));
      mark(gathered.data() + 1);
    }
  }

  /// Writes the value and the count of each group that starts in a piece, after `earlier` others.
  /// Returns how many there are.
  template <class Order>
  int64_t write_groups(Order order, int64_t first, std::span<const uint8_t> is_start,
                       int64_t earlier) const {
    const int64_t length = std::ssize(is_start);
    const int64_t size = itemsize(rows_.dtype);
    if (std::is_same_v<Order, std::identity> && counts_ == nullptr && size == sizeof(Key) &&
        earlier + length + kMaskSlack <= findings_.capacity)
      return keys_.kernels().compress(static_cast<const Key*>(rows_.data) + first, is_start.data(),
                                      length, static_cast<Key*>(findings_.values) + earlier);
    const SortAndSelectKernels& kernels = active_sort_and_select();
    std::array<int32_t, kMaskPiece + kMaskSlack> places;
    std::array<int64_t, kMaskPiece + kMaskSlack> starts;
    const int64_t found = kernels.find_true(is_start.data(), length, places.data());
    kernels.widen(places.data(), found, first, starts.data());
    // A group's count runs to the end, until the start of the next one cuts it.
    for (int64_t i = 0; i < found && counts_ != nullptr && earlier + i <= findings_.capacity; ++i) {
      if (earlier + i > 0) counts_[earlier + i - 1] -= rows_.count - starts[i];
      if (earlier + i < findings_.capacity) counts_[earlier + i] = rows_.count - starts[i];
    }
    const int64_t kept = written(earlier + found) - written(earlier);
    std::transform(starts.begin(), starts.begin() + kept, starts.begin(), order);
    gather(rows_.data, starts.data(), kept, size,
           static_cast<std::byte*>(findings_.values) + written(earlier) * size);
    return found;
  }

  /// For keys in a narrow range: builds a histogram instead of sorting. The table is then reused to
  /// map each key to its group number.
  int64_t by_table(KeyRange<Key> range) const {
    Key* keys = encoded_.data();
    const int64_t count = rows_.count;
    const auto entries = static_cast<int64_t>(range.high - range.low) + 1;
    const int64_t parts =
        std::clamp<int64_t>(count / (4 * entries), 1, thread_count(context_, work_of(count, 4)));
    const int64_t pitch = entries + 8;  // Keeps the threads' tables in cache lines of their own.
    const Scratch<int64_t> tables(parts * pitch, context_);
    const Scratch<Key> distinct(entries, context_);
    int64_t* table = tables.data();
    for_parts(context_, static_cast<int>(parts), [=](int part) {
      int64_t* own = table + part * pitch;
      std::fill_n(own, entries, 0);
      for (const Key key : std::span(keys + share_begin(count, parts, part),
                                     keys + share_begin(count, parts, part + 1)))
        ++own[key - range.low];
    });
    int64_t groups = 0;
    for (int64_t entry = 0; entry < entries; ++entry) {
      int64_t members = 0;
      for (int64_t part = 0; part < parts; ++part) members += table[part * pitch + entry];
      if (members == 0) continue;
      if (counts_ != nullptr && groups < findings_.capacity) counts_[groups] = members;
      distinct.data()[groups] = range.low + entry;
      table[entry] = groups++;
    }
    if (inverse_ != nullptr) {
      for_ranges(context_, count, work_of(count, 4),
                 [=, inverse = inverse_](int64_t begin, int64_t end) {
                   for (int64_t i = begin; i < end; ++i) inverse[i] = table[keys[i] - range.low];
                 });
    }
    return write_values(distinct.data(), groups);
  }

  int64_t by_sorting_keys() const {
    Key* keys = encoded_.data();
    const int64_t count = rows_.count;
    keys_.sort(keys, count);
    const int64_t numbers =
        keys_.is_float() ? std::lower_bound(keys, keys + count, keys_.nan()) - keys : count;
    for (int64_t end = 0, group = 0;
         counts_ != nullptr && end < count && group < findings_.capacity; ++group) {
      const int64_t begin = end++;
      while (end < numbers && keys[end] == keys[begin]) ++end;
      counts_[group] = end - begin;
    }
    const int64_t distinct = keys_.kernels().drop_repeats(keys, numbers);
    std::fill_n(keys + distinct, count - numbers, keys_.nan());
    return write_values(keys, distinct + count - numbers);
  }

  /// Decodes the distinct keys into the output. -0 and +0 share a key, so the input's first zero is
  /// copied to preserve its sign.
  int64_t write_values(const Key* distinct, int64_t groups) const {
    const Key* end = distinct + written(groups);
    keys_.decode(distinct, written(groups), findings_.values);
    const Key* zero = std::lower_bound(distinct, end, keys_.zero());
    if (!keys_.is_float() || zero == end || *zero != keys_.zero()) return groups;
    const int64_t size = itemsize(rows_.dtype);
    std::array<Key, 1024> piece;
    for (int64_t first = 0; first < rows_.count; first += piece.size()) {
      const int64_t length = std::min<int64_t>(std::ssize(piece), rows_.count - first);
      const std::byte* elements = static_cast<const std::byte*>(rows_.data) + first * size;
      keys_.encode(elements, length, piece.data());
      const int64_t place = keys_.find(piece.data(), length, *zero, 0);
      if (place == length) continue;
      gather(elements, &place, 1, size,
             static_cast<std::byte*>(findings_.values) + (zero - distinct) * size);
      break;
    }
    return groups;
  }

  const Keys<Key>& keys_;
  const Rows& rows_;
  const Findings& findings_;
  int64_t* inverse_;
  int64_t* counts_;
  const Context& context_;
  Scratch<Key> encoded_;
};

}  // namespace

void CpuBackend::unique(const Rows& rows, bool consecutive, const Findings& findings,
                        int64_t* inverse, int64_t* counts, const Context& context) const {
  with_keys(rows.dtype, context, [&](const auto& keys) {
    const Unique unique(keys, rows, findings, inverse, counts, context);
    *findings.count = consecutive ? unique.of_runs() : unique.of_all();
  });
}

}  // namespace stridewise::cpu
