#include "tile_choice.h"

#include <numeric>

#include "parallel.h"
#include "tile_traffic.h"

namespace stridewise::cpu {
namespace {

/// The elements of a tile whose operands all run along the columns. Short tiles keep the memory
/// traffic of all kernels in flight together.
constexpr int64_t kLinearTile = 512;
/// A multiple of every vector's length.
constexpr int64_t kWholeVectors = 64;

/// So many slots always fit with a whole vector each.
constexpr int64_t kFewSlots = 48;
constexpr int64_t kMostDirectTiles = 1024;
/// The most rows of a tile whose buffers have an element for each.
constexpr int64_t kMostLines = 256;

/// So many rows stay in the cache together, even if they all alias.
constexpr int64_t kRowsInOneSet = 8;

/// The memory traffic of a unit of work, for the kernels that are bound by it.
constexpr int64_t kBytesOfAddition = 12;

int64_t round_down(int64_t count) {
  return count < kWholeVectors ? std::max<int64_t>(count, 1) : count & -kWholeVectors;
}

/// The outer loop along which an input is densest, if it is denser there than along the columns.
std::optional<size_t> transposing_loop(const Plan& plan) {
  for (const PlanOperand& operand : plan.operands) {
    // Gathering a few elements that then serve many rows costs little. Tiles that suited them would
    // use only a part of each cache line of the other operands.
    const bool repeats_few = plan.sizes.size() > 2 && plan.sizes[0] < 8 && operand.strides[1] == 0;
    if (const size_t densest = operand.densest_loop(); densest != 0 && !repeats_few) return densest;
  }
  return std::nullopt;
}

/// The largest element size among the operands.
int64_t widest_itemsize(const Plan& plan) {
  int64_t widest = 1;
  for (const PlanOperand& operand : plan.operands)
    widest = std::max(widest, itemsize(operand.dtype));
  return widest;
}

/// Whether much of a call's data may be in the last cache.
bool is_cached(const Tiling& tiling) { return tiling.bytes < uncached_bytes() / 3; }

/// The fewest elements that a tile along the transposing loop, or else along the second, should
/// have. Those loops read the memory in the best order, but starting many smaller tiles costs more
/// than that saves. It is 0 if any size will do. The figures fit the times of random permutations.
int64_t least_tile_elements(const Plan& plan, const Tiling& tiling,
                            std::optional<size_t> transposing) {
  const int64_t size = widest_itemsize(plan);
  const bool is_near = tiling.bytes <= near_bytes();
  if (transposing) {
    // An input that is the same in the next tile stays in its buffer, so its tiles are cheap.
    const size_t next_loop = *transposing == 1 ? 2 : 1;
    const auto stays = [&](const PlanOperand& input) {
      return input.densest_loop() != 0 && input.strides[next_loop] == 0;
    };
    if (std::any_of(plan.inputs().begin(), plan.inputs().end(), stays)) return 0;
    const bool has_vectors = std::min(plan.sizes[0], plan.sizes[*transposing]) * size >= 16;
    return (has_vectors ? 256 : (is_near ? 512 : 128)) / size;
  }
  if (!tiling.only_moves && !is_near) return 512 / size;
  constexpr int64_t kFewRows = 12;
  // A copy of long rows takes its time by the byte.
  if (tiling.only_moves && plan.sizes[0] >= kShortRow) return std::max<int64_t>(4096 / size, 1024);
  if (plan.sizes[1] <= kFewRows || plan.sizes[0] >= kShortRow) return 1024;
  // Upsampling repeats each element a few times. That has vector code only in these tiles.
  const bool repeats_elements = plan.input_count == 1 && plan.operands[0].strides[0] == 0;
  if (repeats_elements && plan.sizes[0] <= 4 && plan.sizes[1] * size >= 16) return 0;
  // Many short rows are best left in their order, in which they join for free.
  return tiling.only_moves ? 256 : 0;
}

/// Whether narrow rows along a loop would all compete for a few sets of the cache. They would then
/// be gone before the next tile comes for the rest of their cache lines.
bool crowds_cache_sets(const Plan& plan, size_t loop) {
  return std::any_of(plan.operands.begin(), plan.operands.end(), [=](const PlanOperand& operand) {
    return aliases_in_cache(operand.strides[loop]) &&
           std::abs(operand.strides[0]) * (plan.sizes[0] - 1) < int64_t{kAlignment};
  });
}

/// Whether a transposing copy writes rows of up to a cache line that compete for a few sets of the
/// second cache. It should then follow a few rows through the loop that continues them. That reads
/// the input's cache lines several times, so it does not pay if they come from the memory.
bool rows_evict_each_other(const Plan& plan, const Tiling& tiling) {
  constexpr int64_t kCrowdedStride = 4 << 10;
  // Wider rows of narrow elements need more than those few to be transposed with vectors.
  constexpr int64_t kWidest = 16;
  const PlanOperand& output = plan.outputs()[0];
  return plan.sizes[0] <= kWidest && tiling.row_loop > 1 &&
         tiling.row_count(plan) > 2 * kRowsInOneSet &&
         tiling.row_stride(output) % kCrowdedStride == 0 &&
         std::abs(output.strides[0]) * plan.sizes[0] <= int64_t{kAlignment} &&
         std::abs(output.strides[1]) < 2 * int64_t{kAlignment} && is_cached(tiling) &&
         !tiling.streams;
}

/// The loop of a transposition, or else the second, unless it makes tiles small and a much longer
/// one exists.
size_t choose_row_loop(const Plan& plan, const Tiling& tiling, std::optional<size_t> transposing) {
  if (plan.sizes.size() < 3) return 1;
  const int64_t least = std::max(least_tile_elements(plan, tiling, transposing), kShortRow);
  size_t chosen = transposing.value_or(1);
  for (size_t loop = 1; loop < plan.sizes.size(); ++loop) {
    const int64_t elements = plan.sizes[0] * plan.sizes[chosen];
    if (elements >= least) break;
    if (!transposing && elements >= kShortRow && crowds_cache_sets(plan, loop)) continue;
    const int64_t times_as_long = elements < kShortRow ? 1 : 3;
    if (plan.sizes[loop] / times_as_long > plan.sizes[chosen]) chosen = loop;
  }
  return chosen;
}

/// Whether joining rows costs no load that recurs with each tile.
bool joins_freely(const Plan& plan, const Tiling& tiling) {
  return std::all_of(plan.operands.begin(), plan.operands.end(), [&](const PlanOperand& operand) {
    const int64_t bytes = itemsize(operand.dtype);
    const int64_t row_stride = tiling.row_stride(operand);
    return operand.strides[0] != bytes || row_stride == 0 || row_stride == plan.sizes[0] * bytes;
  });
}

/// Whether the program is one chain that can take the plan's rows as lines. The narrow groups at
/// the end of each line would make its calls slow.
bool suits_lines(const Plan& plan, const Program& program) {
  return program.is_one_chain && (plan.sizes[0] % kChainLineUnit == 0 ||
                                  plan.sizes[0] >= kLinearTile || !program.has_calls);
}

/// A chain can take several rows at a time where they lie. That beats copying or repeating them,
/// unless much of each row's last vector is wasted, or the result streams from a buffer.
bool chain_takes_rows(const Plan& plan, const Program& program, const Tiling& tiling) {
  if (!suits_lines(plan, program) || tiling.streams || !has_contiguous_rows(plan)) return false;
  const int64_t bytes = plan.sizes[0] * std::max<int64_t>(widest_itemsize(plan), 4);
  const bool has_whole_vectors = bytes % 64 == 0;
  return joins_freely(plan, tiling) ? has_whole_vectors && tiling.repeats_several_rows(plan)
                                    : has_whole_vectors || bytes >= 128;
}

bool pays_to_join(const Plan& plan, const Program& program, const Tiling& tiling, bool transposes) {
  const int64_t width = plan.sizes[0];
  if (!transposes && chain_takes_rows(plan, program, tiling)) return false;
  if (width < kShortRow) return true;
  // Longer rows gain nothing from joining, even where their loads straddle cache lines.
  if (2 * width > kLinearTile) return false;
  if (!transposes && joins_freely(plan, tiling)) return true;
  if (tiling.only_moves || tiling.row_count(plan) < kShortRow) return false;
  // In the cache, one more load costs less than a kernel call for each of many short rows.
  if (transposes) return tiling.bytes <= near_bytes();
  return width * std::max<int64_t>(widest_itemsize(plan), 4) < (is_cached(tiling) ? 512 : 256);
}

/// Short rows that end in part of a vector are quicker joined. So are any short rows if a broadcast
/// input is a half or an integer, since a chain widens those one at a time.
bool pays_to_read_per_line(const Plan& plan, const Program& program) {
  DTypeSet broadcast;
  for (const PlanOperand& input : plan.inputs()) {
    if (input.strides[0] == 0) broadcast |= input.dtype;
  }
  const int64_t width = plan.sizes[0];
  const bool is_long = broadcast.intersects(kHalves | DType::UInt8 | DType::Int8)
                           ? width >= 64
                           : width >= 48 || width % 16 == 0;
  return suits_lines(plan, program) && plan.sizes.size() > 1 && broadcast != DTypeSet() && is_long;
}

/// The bytes of buffer that one element of a tile needs.
int64_t buffered_bytes(const Plan& plan, const Program& program, const Tiling& tiling) {
  int64_t bytes = program.scratch_bytes;
  for (size_t i = 0; i < program.tensor_count; ++i)
    bytes += tiling.is_direct(plan, i) || tiling.is_per_line(plan, i) ? 0 : program.itemsizes[i];
  return bytes;
}

/// Whether more rows take no more room, unless they are joined. They share the buffers of the
/// temporaries, and of the inputs that are the same in all of them.
bool rows_share_buffers(const Plan& plan, const Program& program, const Tiling& tiling) {
  for (size_t i = 0; i < program.tensor_count; ++i) {
    if (!tiling.is_direct(plan, i) && !tiling.is_per_line(plan, i) &&
        tiling.row_stride(plan.operands[i]) != 0)
      return false;
  }
  return true;
}

/// The elements of a tile that is not transposed, if each takes `bytes` of buffer and there is
/// room.
int64_t best_length(const Plan& plan, const Program& program, const Tiling& tiling, int64_t bytes) {
  // Joined rows take more room, so that their number can be a multiple of the vector's length.
  if (tiling.joined) return 4 * kLinearTile;
  // An input that is the same along a row is loaded once for all of its tiles.
  size_t passes = program.instructions.size();
  for (size_t i = 0; i < program.tensor_count; ++i)
    passes += tiling.is_direct(plan, i) || plan.operands[i].strides[0] == 0 ? 0 : 1;
  if (passes == 1 || tiling.bytes <= near_bytes()) {
    // With small buffers and no waiting between passes, the cost of starting a tile is what counts.
    if (bytes <= 2) return 4 * kLinearTile;
    return bytes <= 8 ? 2 * kLinearTile : kLinearTile;
  }
  // The memory idles during the passes that touch only buffers, so with many passes each must be
  // short, unless the prefetches of a whole tile can be under way meanwhile. A pass over narrow
  // elements is short anyway.
  constexpr int kCostly = 10;
  int64_t length = passes > 2 ? kLinearTile / 2 : kLinearTile;
  if (prefetches_far_ahead()) length = program.cost >= kCostly ? 2 * kLinearTile : kLinearTile;
  const int64_t widest = *std::max_element(program.itemsizes.begin(), program.itemsizes.end());
  return length * std::max<int64_t>(4 / widest, 1);
}

int64_t most_rows(const Plan& plan, const Tiling& tiling) {
  return std::min(tiling.row_count(plan), tiling.reads_per_line ? kMostLines : INT64_MAX);
}

/// Sizes the tiles of a plan that needs no buffers. Only threads need more than one.
Tiling with_direct_tiles(const Plan& plan, const Program& program, Tiling tiling) {
  int64_t elements =
      tiling.work < 2 * kGrain
          ? plan.numel
          : round_down(plan.numel / std::min(tiling.work / (kGrain / 16), kMostDirectTiles));
  // A chain needs a few hundred elements to fill its registers.
  if (!program.links.empty()) elements = std::max(elements, kLinearTile);
  // The tiles of a flat loop run as one, but any others must pay for their start. They grow while
  // enough are left for the threads, so that a chain takes the ends of several rows at once.
  if (plan.sizes.size() > 1) {
    constexpr int64_t kEnoughTiles = 64;
    const int64_t least = kGrain / 2 / std::max(program.cost, 2);
    elements =
        std::max(elements, round_down(std::clamp(plan.numel / kEnoughTiles, least, 8 * least)));
  }
  tiling.columns = tiling.joined ? plan.sizes[0] : std::min(plan.sizes[0], elements);
  tiling.rows = std::clamp<int64_t>(elements / tiling.columns, 1, most_rows(plan, tiling));
  if (tiling.rows < tiling.row_count(plan)) tiling.rows = in_whole_groups(tiling.rows);
  return tiling;
}

/// Sizes the tiles of a copy that transposes. They can be large, since the mover cuts them into
/// patches that suit the cache.
Tiling with_moved_tiles(const Plan& plan, Tiling tiling) {
  constexpr int64_t kFewestRows = 256;
  const int64_t height = tiling.row_count(plan);
  const int64_t elements = std::clamp(plan.numel / 64, kGrain, 32 * kGrain);
  tiling.columns = std::min(plan.sizes[0], round_down(elements / std::min(height, kFewestRows)));
  tiling.rows = std::min(height, round_down(elements / tiling.columns));
  return tiling;
}

/// How many joined rows to stream at a time, up to `most`. They are few, so that reads and writes
/// overlap. They fill whole cache lines, since a line that is written in part must be read first.
int64_t streamed_rows(const Plan& plan, int64_t most) {
  constexpr int64_t kBytes = 4096;
  const int64_t row_bytes = plan.sizes[0] * itemsize(plan.outputs()[0].dtype);
  const int64_t aligned = int64_t{kAlignment} / std::gcd(row_bytes, int64_t{kAlignment});
  const int64_t rows = std::clamp<int64_t>(kBytes / row_bytes, std::min(aligned, most), most);
  return rows < aligned ? rows : rows & -aligned;
}

/// The bytes of one element of all operands that are transposed.
int64_t transposed_bytes(const Plan& plan) {
  int64_t bytes = 0;
  for (const PlanOperand& operand : plan.operands)
    bytes += operand.densest_loop() != 0 ? itemsize(operand.dtype) : 0;
  return bytes;
}

/// Sizes the tiles of a plan that transposes an operand and does not join its rows. The stack has
/// room for the buffers of `capacity` elements.
Tiling with_transposed_tiles(const Plan& plan, const Program& program, Tiling tiling,
                             int64_t capacity) {
  const int64_t width = plan.sizes[0];
  const int64_t height = tiling.row_count(plan);
  const int64_t transposed = transposed_bytes(plan);
  if (height < kShortRow) {
    tiling.rows = height;
    tiling.columns = std::min(width, round_down(std::min(capacity / height, kLinearTile)));
  } else if (is_cached(tiling)) {
    const int64_t elements = std::min(capacity, tuning().first_cache * 2 / 3 / transposed);
    // A row must pay for a kernel call. Beyond that, more rows make longer runs in the transposed
    // operands.
    const int64_t enough = transposed <= 2 ? 256 : 128;
    tiling.columns = std::min(width <= 256 ? width : enough, round_down(capacity / kShortRow));
    tiling.rows = std::min(height, std::max(round_down(elements / tiling.columns),
                                            std::min(kShortRow, capacity / tiling.columns)));
  } else {
    // The memory is quick only in long runs, so these tiles are sized for the second cache. Runs
    // of a power of two bytes would make a buffer's rows compete for a few sets of the caches.
    constexpr int64_t kRunBytes = 1536;
    constexpr int64_t kMostBytes = 1 << 19;
    // The transposed operands share this much of the cache. Many other buffers reduce their share.
    const int64_t tensor_bytes = buffered_bytes(plan, program, tiling) - program.scratch_bytes;
    const int64_t elements =
        std::min(tuning().second_cache / 4, kMostBytes) / std::max(transposed, tensor_bytes / 2);
    // A transposition takes whole cache lines, which needs up to 64 rows.
    const int64_t most_columns = round_down(std::min(capacity, elements / kWholeVectors));
    const int64_t enough = kRunBytes / widest_itemsize(plan);
    tiling.columns = std::min(width <= 2 * enough ? width : enough, most_columns);
    tiling.rows = std::min(height, round_down(elements / tiling.columns));
  }
  if (tiling.streams && !tiling.only_moves)
    tiling.strip = std::min(std::max<int64_t>(2 * kLinearTile / tiling.columns, 1), tiling.rows);
  return tiling;
}

}  // namespace

Tiling choose_tiling(const Plan& plan, const Program& program, bool has_aligned_outputs) {
  const int64_t width = plan.sizes[0];
  const auto slots = static_cast<int64_t>(program.itemsizes.size());
  // A small plan is one tile, and is spared the reckoning below.
  const bool is_short = plan.sizes.size() == 1 || (plan.sizes.size() == 2 && width < kShortRow);
  if (is_short && plan.numel <= kLinearTile && plan.numel * program.cost < 2 * kGrain &&
      slots * (plan.numel * itemsize(DType::Complex128) + static_cast<int64_t>(kAlignment)) <
          kTileMemory) {
    const bool has_rows = plan.sizes.size() == 2;
    return {.columns = width,
            .rows = has_rows ? plan.sizes[1] : 1,
            .joined = has_rows,
            .only_moves = program.is_plain_copy};
  }

  Tiling tiling = {.columns = width, .bytes = bytes_moved(plan)};
  tiling.only_moves = program.is_plain_copy;
  const std::optional<size_t> transposing = transposing_loop(plan);
  choose_streaming(plan, program, transposing.has_value(), has_aligned_outputs, tiling);
  tiling.work =
      program.cost > 1 ? work_of(plan.numel, program.cost) : tiling.bytes / kBytesOfAddition;
  tiling.row_loop = choose_row_loop(plan, tiling, transposing);
  if (tiling.row_loop != transposing.value_or(1)) tiling.first_late_loop = tiling.row_loop;
  const int64_t height = tiling.row_count(plan);
  tiling.reads_per_line = !transposing && pays_to_read_per_line(plan, program);
  tiling.joined = height > 1 && !tiling.reads_per_line &&
                  width * slots <= kWholeVectors * kFewSlots &&
                  pays_to_join(plan, program, tiling, transposing.has_value());
  // Joining an output's rows with gaps takes a buffer, and a chain must not stream into one.
  for (size_t i = plan.input_count; i < program.tensor_count; ++i)
    tiling.chains_stream &= tiling.is_direct(plan, i);

  if (tiling.only_moves && transposing && rows_evict_each_other(plan, tiling)) {
    tiling.rows = kRowsInOneSet;
    tiling.first_late_loop = tiling.row_loop;
    return tiling;
  }
  if (tiling.only_moves && transposing && std::min(width, height) >= kShortRow / 2)
    return with_moved_tiles(plan, tiling);
  const int64_t bytes = buffered_bytes(plan, program, tiling);
  if (bytes == 0 || (tiling.only_moves && !transposing))
    return with_direct_tiles(plan, program, tiling);
  const int64_t capacity =
      std::max<int64_t>((kTileMemory - slots * static_cast<int64_t>(kAlignment)) / bytes, 1);
  if (transposing && !tiling.joined) return with_transposed_tiles(plan, program, tiling, capacity);
  if (tiling.streams && tiling.joined && !transposing) {
    tiling.rows = std::min(height, streamed_rows(plan, std::max<int64_t>(capacity / width, 1)));
    return tiling;
  }
  const int64_t elements =
      round_down(std::min(capacity, best_length(plan, program, tiling, bytes)));
  // The end of a row goes with the rest if it would not pay for a tile of its own.
  const bool takes_rows = tiling.joined || width <= std::min(capacity, elements * 3 / 2);
  tiling.columns = takes_rows ? width : elements;
  int64_t least_rows = transposing ? std::min(kShortRow, capacity / width) : 1;
  if (!tiling.joined && tiling.columns == width && rows_share_buffers(plan, program, tiling))
    least_rows = kGrain / 4 / work_of(width, program.cost) + 1;
  tiling.rows = std::min(most_rows(plan, tiling),
                         std::max(round_down(elements / tiling.columns), least_rows));
  return tiling;
}

}  // namespace stridewise::cpu
