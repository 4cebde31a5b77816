// The kernels of sorting and selection. The keys are those of ops/sort_key.h.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <tuple>

#include "stridewise/tile_kernel.h"

namespace stridewise::cpu {

/// How many keys are below a range, and how many are in it.
struct Census {
  int64_t below = 0;
  int64_t inside = 0;
};

/// Both ends are included.
template <class Key>
struct KeyRange {
  Key low;
  Key high;
};

/// So many short rows are ranked side by side.
inline constexpr int64_t kRankedRows = 64;

/// A number for each of those rows.
template <class Key>
using Column = std::array<Key, kRankedRows>;

template <class Key>
struct KeyKernels {
  void (*sort)(Key* keys, int64_t count);
  /// `columns[i]` has key i of each row. This replaces the first `wanted` columns by the places of
  /// the keys whose ranks in the stable order are `first_ranks`, `first_ranks + 1`, and so on.
  /// `ranks` is working memory for as many columns. Both are aligned.
  void (*find_places)(std::span<Column<Key>> columns, const Column<Key>& first_ranks,
                      int64_t wanted, Column<Key>* ranks);
  /// The longest rows for which that is quicker than sorting each.
  int64_t longest_ranked_row;
  /// Counts the keys below and inside `range`, and copies up to `room` of those inside to `to`.
  Census (*extract)(const Key* keys, int64_t count, KeyRange<Key> range, Key* to, int64_t room);
  KeyRange<Key> (*span)(const Key* keys, int64_t count);
  /// Sets `minima[i]` to the least of keys i, i + width, and so on, without the last
  /// `count % width` keys. `width` is a multiple of kMaskSlack, and at most `count`.
  void (*fold_minima)(const Key* keys, int64_t count, int64_t width, Key* minima);
  /// Copies the keys that may be among the first `wanted` in the stable order, with their places.
  /// At least so many must be at most `bound`. Returns how many it has found, and gives up once
  /// that is more than `room`. Both outputs need 4 * kMaskSlack spare entries.
  int64_t (*find_candidates)(const Key* keys, int64_t count, Key bound, int64_t wanted,
                             int64_t room, Key* found_keys, Key* places);
  /// Copies the words whose mask byte is not 0, and returns how many. It stores whole vectors, so
  /// `to` needs kMaskSlack spare entries.
  int64_t (*compress)(const Key* words, const uint8_t* mask, int64_t count, Key* to);
  /// Keeps one of each run of equal keys, and returns how many that leaves.
  int64_t (*drop_repeats)(Key* keys, int64_t count);
  /// Marks the keys that differ from the one before, or that are `nan`. It also reads `keys[-1]`.
  void (*mark_starts)(const Key* keys, int64_t count, std::optional<Key> nan, uint8_t* marks);
  /// Finds which words equal one of a few others.
  void (*match)(const Key* words, int64_t count, std::span<const Key> others, bool* matches);
};

struct KeyCodec {
  KernelFunction encode = nullptr;
  KernelFunction decode = nullptr;
  /// The keys of NaN and of zero, for a float dtype.
  uint64_t nan = 0;
  uint64_t zero = 0;
};

/// The longest mask that callers pass to `find_true`, and the spare entries that its output needs
/// because it stores whole vectors.
inline constexpr int64_t kMaskPiece = 2048;
inline constexpr int64_t kMaskSlack = 16;

struct SortAndSelectKernels {
  std::tuple<KeyKernels<uint32_t>, KeyKernels<uint64_t>> keys;
  std::array<KeyCodec, kDTypeCount> codecs;
  int64_t (*count_true)(const uint8_t* mask, int64_t count);
  /// Writes the indices of the nonzero bytes, and returns how many there are.
  int64_t (*find_true)(const uint8_t* mask, int64_t count, int32_t* places);
  /// Sets `to[i] = first + places[i]`.
  void (*widen)(const int32_t* places, int64_t count, int64_t first, int64_t* to);
};

}  // namespace stridewise::cpu
