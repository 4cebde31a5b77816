#include "short_rows.h"

#include "keys.h"
#include "scratch.h"

namespace stridewise::cpu {
namespace {

/// Up to kRankedRows rows, and where their results go. `values` or `indices` may be null.
struct RankedBlock {
  const std::byte* elements;
  int64_t rows;
  int64_t length;
  std::byte* values;
  int64_t* indices;
};

/// Writes each row's places, and the elements that are there.
template <size_t kItemsize, class Key>
void write_places(const RankedBlock block, std::span<const Column<Key>> places) {
  const int64_t wanted = std::ssize(places);
  for (int64_t rank = 0; rank < wanted; ++rank) {
    const Key* place = places[rank].data();
    if (block.indices != nullptr) {
#pragma GCC unroll 4
      for (int64_t row = 0; row < block.rows; ++row)
        block.indices[row * wanted + rank] = static_cast<int64_t>(place[row]);
    }
    if (block.values == nullptr) continue;
#pragma GCC unroll 4
    for (int64_t row = 0; row < block.rows; ++row)
      std::memcpy(block.values + (row * wanted + rank) * kItemsize,
                  block.elements + (row * block.length + place[row]) * kItemsize, kItemsize);
  }
}

template <class Key>
Column<Key> ranks_of_medians(const Keys<Key>& keys, std::span<const Column<Key>> columns,
                             bool skips_nan) {
  Column<Key> ranks;
  ranks.fill(columns.size());
  const Key nan = keys.nan();
  for (size_t i = 0; i < columns.size() && keys.is_float(); ++i) {
    for (int64_t row = 0; row < kRankedRows; ++row) ranks[row] -= columns[i][row] == nan ? 1 : 0;
  }
  for (Key& rank : ranks) rank = rank_of_median<Key>(rank, columns.size(), skips_nan);
  return ranks;
}

/// Which ranks are sought: the same in each row, or that of each row's own median.
enum class SoughtRanks : uint8_t { Given, Median, MedianOfNumbers };

template <class Key>
void rank_in_blocks(const Keys<Key>& keys, const Rows& rows, const Ranks& ranks, SoughtRanks sought,
                    void* values, int64_t* indices, const Context& context) {
  constexpr std::array kWriters = {write_places<1, Key>, write_places<2, Key>, write_places<4, Key>,
                                   write_places<8, Key>};
  const int64_t size = itemsize(rows.dtype);
  const auto write = kWriters[std::countr_zero(static_cast<uint64_t>(size))];
  const int64_t length = rows.length;
  const int64_t blocks = (rows.count + kRankedRows - 1) / kRankedRows;
  const auto rank_blocks = [&](int64_t begin, int64_t end) {
    with_scratch<16 << 10>(2 * length * int64_t{sizeof(Column<Key>)}, [&](std::byte* scratch) {
      const std::span columns(reinterpret_cast<Column<Key>*>(scratch), length);
      // This has the keys row by row at first, and then serves `find_places`.
      std::byte* const spare = scratch + columns.size_bytes();
      auto* const encoded = reinterpret_cast<Key*>(spare);
      Column<Key> first_ranks;
      first_ranks.fill(ranks.first);
      for (int64_t first = begin * kRankedRows; first < end * kRankedRows; first += kRankedRows) {
        const RankedBlock block = {
            static_cast<const std::byte*>(rows.data) + first * length * size,
            std::min(kRankedRows, rows.count - first), length,
            values != nullptr ? static_cast<std::byte*>(values) + first * ranks.count * size
                              : nullptr,
            indices != nullptr ? indices + first * ranks.count : nullptr};
        Key* const encoded_end = encoded + block.rows * length;
        keys.encode(block.elements, block.rows * length, encoded);
        if (ranks.descending) std::transform(encoded, encoded_end, encoded, std::bit_not());
        std::fill(encoded_end, encoded + kRankedRows * length, 0);
        active_target().mover(sizeof(Key))({scratch, sizeof(Key), sizeof(Column<Key>)},
                                           {spare, length * int64_t{sizeof(Key)}, sizeof(Key)},
                                           kRankedRows, length);
        if (sought != SoughtRanks::Given)
          first_ranks =
              ranks_of_medians<Key>(keys, columns, sought == SoughtRanks::MedianOfNumbers);
        keys.kernels().find_places(columns, first_ranks, ranks.count,
                                   reinterpret_cast<Column<Key>*>(spare));
        write(block, columns.first(ranks.count));
      }
    });
  };
  for_ranges(context, blocks, work_of(rows.count * length, kSortCost / 4), rank_blocks);
}

}  // namespace

bool are_short_rows(const Rows& rows, const Ranks& ranks) {
  const auto& [narrow, wide] = active_sort_and_select().keys;
  const int64_t longest =
      itemsize(rows.dtype) == 8 ? wide.longest_ranked_row : narrow.longest_ranked_row;
  // Row by row, the least key takes only a search.
  const bool wants_least = ranks.first == 0 && ranks.count == 1;
  // With fewer rows, too many lanes are idle.
  return rows.length <= (wants_least ? longest / 2 : longest) &&
         rows.count >= std::max<int64_t>(rows.length, 8);
}

void rank_short_rows(const Rows& rows, const Ranks& ranks, void* values, int64_t* indices,
                     const Context& context) {
  with_keys(rows.dtype, context, [&](const auto& keys) {
    rank_in_blocks(keys, rows, ranks, SoughtRanks::Given, values, indices, context);
  });
}

void median_of_short_rows(const Rows& rows, bool skips_nan, void* values, int64_t* indices,
                          const Context& context) {
  with_keys(rows.dtype, context, [&](const auto& keys) {
    rank_in_blocks(keys, rows, {0, 1, false},
                   skips_nan ? SoughtRanks::MedianOfNumbers : SoughtRanks::Median, values, indices,
                   context);
  });
}

}  // namespace stridewise::cpu
