#include "folding.h"

#include <algorithm>

namespace stridewise::cpu {
namespace {

/// The kernels prefetch short rows themselves, and the tuned ones all rows.
bool prefetches_itself(const Accumulator& accumulator, const Tile& tile) {
  return tile.row_stride <= kShortRowBytes || accumulator.add_tuned != nullptr;
}

}  // namespace

void add_in_vectors(const Accumulator& accumulator, LaneSpan lanes, const Tile& tile, int64_t size,
                    int64_t position, int64_t step) {
  // A band stays in the cache until its last vector is done.
  constexpr int64_t kBand = 128;
  constexpr int64_t kFewestRows = 4;
  const int64_t vector = accumulator.idempotent_lanes;
  if (vector == 0 || tile.columns < vector || (tile.columns & (vector - 1)) <= 1 ||
      tile.rows < kFewestRows)
    return accumulator.quickest_add()(lanes, tile, position, step);
  const int64_t last = tile.columns - vector;
  for (int64_t row = 0; row < tile.rows; row += kBand) {
    const std::byte* band = tile.data + row * tile.row_stride;
    const int64_t rows = std::min(kBand, tile.rows - row);
    const int64_t first = position + row * step;
    accumulator.add(lanes, {band, tile.row_stride, tile.columns & -vector, rows}, first, step);
    accumulator.add(lanes.from(last), {band + last * size, tile.row_stride, vector, rows}, first,
                    step);
  }
}

void add_in_folds(const Accumulator& accumulator, LaneSpan lanes, LaneSpan spare, const Tile& tile,
                  int64_t folds, int64_t position) {
  accumulator.start(spare, lanes, tile.columns, folds);
  add_folded(accumulator.quickest_add(), spare, tile, folds, position, 1);
  accumulator.collapse(spare, tile.columns, folds);
  accumulator.merge(lanes, spare, tile.columns);
}

void add_rows_in_folds(const Accumulator& accumulator, LaneSpan lanes, LaneSpan spare,
                       const Tile& tile, int64_t size, int64_t position) {
  const auto folds = static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::clamp<int64_t>(tile.columns / 8, 1, kShortLine)));
  for (int64_t row = 0; row < tile.rows; ++row)
    add_in_folds(accumulator, lanes.from(row), spare,
                 {tile.data + row * tile.row_stride, size, 1, tile.columns}, folds, position);
}

void add_round_robin(const Accumulator& accumulator, LaneSpan lanes, int64_t runs, const Tile& tile,
                     int64_t size, int64_t position) {
  if (runs == 1) return accumulator.add(lanes, tile, 0, 0);
  const int64_t width = tile.columns;
  const int64_t turn_stride = runs * tile.row_stride;
  for (int64_t done = 0; done < tile.rows;) {
    const std::byte* data = tile.data + done * tile.row_stride;
    const int64_t run = (position + done) & (runs - 1);
    const int64_t left = tile.rows - done;
    if (tile.row_stride == width * size) {
      // Contiguous rows: each `runs` of them count as one wide row.
      const int64_t rows = std::min(runs - run, left);
      const int64_t turns = rows == runs ? left / runs : 1;
      accumulator.add(lanes.from(run * width), {data, turn_stride, rows * width, turns}, 0, 0);
      done += rows * turns;
    } else {
      const int64_t band = std::min(left, 8 * runs);
      for (int64_t i = 0; i < std::min(band, runs); ++i)
        accumulator.add(
            lanes.from(((run + i) & (runs - 1)) * width),
            {data + i * tile.row_stride, turn_stride, width, (band - i + runs - 1) / runs}, 0, 0);
      done += band;
    }
  }
}

bool hardware_keeps_up(const Accumulator& accumulator, const Tile& tile) {
  constexpr int64_t kPage = 4096;
  const bool is_one_number = accumulator.capacity * int64_t{sizeof(double)} == LaneBlock::kBytes;
  return is_one_number && tile.row_stride >= kPage;
}

void add_in_pieces(const Accumulator& accumulator, LaneSpan lanes, const Tile& band, int64_t size,
                   int64_t position, int64_t step, Prefetcher prefetcher) {
  if (!prefetcher || prefetches_itself(accumulator, band))
    return add_in_vectors(accumulator, lanes, band, size, position, step);
  const int64_t most_columns = 256 / size;
  for (int64_t column = 0; column < band.columns; column += most_columns) {
    const Tile piece = {band.data + column * size, band.row_stride,
                        std::min(most_columns, band.columns - column), band.rows};
    for (int64_t row = 0; row < band.rows; ++row)
      prefetcher.step(piece.columns * size, piece.data + row * band.row_stride);
    accumulator.add(lanes.from(column), piece, position, step);
  }
}

void add_prefetching(const Accumulator& accumulator, LaneSpan lanes, const Tile& tile, int64_t size,
                     int64_t position, int64_t step) {
  constexpr int64_t kRows = 8;
  if (prefetches_itself(accumulator, tile))
    return add_in_vectors(accumulator, lanes, tile, size, position, step);
  for (int64_t row = 0; row < tile.rows; row += kRows) {
    // After the last rows, the next tile is likely to begin where this one's first row ends.
    const intptr_t ahead = row + kRows < tile.rows ? kRows * tile.row_stride
                                                   : tile.columns * size - row * tile.row_stride;
    const Tile band = {tile.data + row * tile.row_stride, tile.row_stride, tile.columns,
                       std::min(kRows, tile.rows - row)};
    add_in_pieces(accumulator, lanes, band, size, position + row * step, step,
                  {ahead, Cache::Second});
  }
}

}  // namespace stridewise::cpu
