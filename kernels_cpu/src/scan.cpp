// Scans, such as cumulative sums. A line is the sequence of elements along the scanned dimension.
// Many lines are scanned side by side, one per lane. A few long lines use reduce-then-scan: each is
// cut into short stretches, whose totals give each stretch its starting value, and the stretches
// are then scanned side by side. The cuts depend only on the line's length, so floating-point
// results do not depend on the number of threads. In reproducible mode no line is cut.
#include "scan.h"

#include "block_order.h"
#include "parallel.h"
#include "transfer.h"

namespace stridewise::cpu {
namespace {

constexpr int64_t kScanCost = 4;
constexpr int64_t kManyLines = 8;
/// A long line is divided into chunks (one task for a thread), chunks into sheets (one tile), and
/// sheets into stretches (one lane).
constexpr int64_t kStretch = 32;
constexpr int64_t kSheet = Transfer::kElements;
constexpr int64_t kChunkSheets = 16;
constexpr int64_t kMostScanChunks = 64;

class Scan {
 public:
  Scan(const Target& target, const ReductionPlan& plan, const Reducer& reducer, DType element,
       const std::byte* input, std::byte* output, const Context& context)
      : target_(target),
        plan_(plan),
        accumulator_(*reducer.accumulator),
        scanner_(*reducer.scanner),
        element_(element),
        outcome_(reducer.outcome),
        input_(input),
        output_(output),
        context_(context),
        along_(plan.reduced[0]) {}

  void run() const {
    const size_t index = without_aliasing(loop_across_lines());
    const ReductionLoop& across = plan_.kept[index];
    // A plain loop over integers, or one that finds indices, is so fast that the other methods win
    // only if they allow more threads, or if adjacent lines are close together in memory.
    const bool is_quick = outcome_ == DType::Int64 || element_ == DType::Int64;
    const bool are_close = across.input_stride < std::abs(along_.input_stride);
    const bool are_outputs_close = across.output_stride < std::abs(along_.output_stride);
    const int64_t work = work_of(plan_.kept_count * along_.size, kScanCost);
    // A few neighbouring lines go side by side too, unless each has enough chunks for the threads.
    const bool are_few_but_close = are_close && !scanner_.needs_many_lines &&
                                   across.size >= kManyLines / 2 &&
                                   along_.size < 4 * kChunkSheets * kSheet;
    // Positions change often at the start of a line, where a plain loop mispredicts them.
    const int64_t short_line = scanner_.needs_many_lines ? 4 * kStretch : kStretch;
    if (are_few_but_close || (across.size >= kManyLines && (are_close || are_outputs_close ||
                                                            !is_quick || along_.size < short_line)))
      return run_across(index, are_close && are_outputs_close, work);
    if (across.size >= kManyLines && along_.size <= kSheet / 2)
      return run_blocks(index, kSheet / along_.size, work, &Worker::scan_whole_lines);
    // Each line of a block needs a lane for each chunk, and one for its total.
    const int64_t lines_per_block =
        are_close
            ? std::clamp<int64_t>(accumulator_.capacity / (kMostScanChunks + 1), 1, across.size)
            : 1;
    const int64_t blocks = plan_.kept_count / lines_per_block;
    const int64_t threads = thread_count(context_, work);
    const bool splits =
        along_.size >= kSheet && !plan_.is_reproducible && (!is_quick || blocks * 2 < threads);
    run_blocks(index, lines_per_block, splits && blocks < threads ? 0 : work,
               splits ? &Worker::scan_split_lines : &Worker::scan_whole_lines);
  }

 private:
  /// The kept loop along which the lines of a block are neighbours.
  size_t loop_across_lines() const {
    // Lines that share their cache lines go through them together, even if they are few. A scan
    // that is costly without vectors does so only if they fill one.
    const ReductionLoop& first = plan_.kept[0];
    const bool is_costly = scanner_.needs_many_lines && outcome_ != DType::Int64;
    const bool has_close_lines = first.input_stride < std::abs(along_.input_stride) &&
                                 first.size * along_.size >= 4 * kStretch &&
                                 (first.size >= kManyLines || !is_costly);
    const size_t by_input = has_close_lines ? 0 : first_long_loop(plan_.kept);
    // Along that loop the output may have to be scattered. Along the output's own loop the input is
    // gathered instead, which is better if that has the shorter stride.
    for (size_t loop = 0; loop < plan_.kept.size(); ++loop) {
      const ReductionLoop& other = plan_.kept[loop];
      if (other.output_stride == itemsize(plan_.output_dtype) && other.size >= 2 * kManyLines &&
          std::abs(other.input_stride) <= std::abs(plan_.kept[by_input].output_stride))
        return loop;
    }
    return by_input;
  }

  /// Whether the lines along a kept loop would each write part of a cache line, and evict those of
  /// the others before a later block writes the rest.
  bool evicts_outputs(const ReductionLoop& across) const {
    const int64_t size = itemsize(plan_.output_dtype);
    return aliases_in_cache(across.output_stride) &&
           (along_.output_stride != size || along_.size * size < int64_t{kAlignment});
  }

  /// Replaces such a loop by the longest of the others, if there is one.
  size_t without_aliasing(size_t chosen) const {
    if (!evicts_outputs(plan_.kept[chosen])) return chosen;
    int64_t longest = 0;
    for (size_t loop = 0; loop < plan_.kept.size(); ++loop) {
      if (plan_.kept[loop].size <= longest || evicts_outputs(plan_.kept[loop])) continue;
      longest = plan_.kept[loop].size;
      chosen = loop;
    }
    return chosen;
  }

  struct Position {
    std::byte* input;
    std::byte* output;
  };

  Position position(const ReductionLoop& offsets) const {
    return {const_cast<std::byte*>(input_) + offsets.input_stride, output_ + offsets.output_stride};
  }
  static Position advanced(Position from, const ReductionLoop& loop, int64_t steps) {
    return {from.input + steps * loop.input_stride, from.output + steps * loop.output_stride};
  }

  /// Some lines that are neighbours along a kept loop.
  struct Lines {
    Position start;
    ReductionLoop across;
    int64_t count;
  };

  class Worker {
   public:
    explicit Worker(const Scan& scan)
        : scan_(scan), transfer_(scan.target_, scan.plan_, scan.element_, scan.outcome_) {}

    /// The lines' running totals, kept in the first lanes that a sheet's stretches do not use.
    LaneSpan running() { return {lanes_, kSheet / kStretch}; }

    /// Scans the lines from element `done` on, starting from `running`. They take turns, each with
    /// its share of a sheet.
    void scan_in_turns(const Lines& lines, int64_t done) {
      const ReductionLoop& along = scan_.along_;
      const int64_t most = kSheet / lines.count;
      for (const int64_t share = along.size <= most ? most : most & -kStretch; done < along.size;
           done += share) {
        const Position at = advanced(lines.start, along, done);
        const Tile tile = transfer_.read({at.input, along.input_stride, lines.across.input_stride},
                                         std::min(share, along.size - done), lines.count, false);
        transfer_.compute({at.output, along.output_stride, lines.across.output_stride}, tile,
                          [&](void* to) { scan_.scanner_.along(running(), tile, to); });
      }
    }

    void scan_whole_lines(const Lines& lines) {
      scan_.accumulator_.reset(running(), lines.count);
      scan_in_turns(lines, 0);
    }
    void scan_split_lines(const Lines& lines) {
      scan_in_turns(lines, scan_.run_sheets(*this, lines));
    }

    void scan_side_by_side(const Lines& lines) {
      const auto& [start, across, count] = lines;
      const ReductionLoop& along = scan_.along_;
      scan_.accumulator_.reset(lanes_, count);
      for (int64_t done = 0; done < along.size; done += kSheet / count) {
        const Position at = advanced(start, along, done);
        const int64_t rows = std::min(kSheet / count, along.size - done);
        scan_tile(
            transfer_.read({at.input, across.input_stride, along.input_stride}, count, rows, false),
            at, across.output_stride);
      }
    }

    /// Leaves each line's total of sheets [begin, end) in `running`. If `earlier`, the totals of
    /// everything before them, is given, it also writes their results.
    void scan_sheets(const Lines& lines, int64_t begin, int64_t end,
                     std::optional<LaneSpan> earlier) {
      const ReductionLoop& along = scan_.along_;
      constexpr int64_t kColumns = kSheet / kStretch;
      scan_.accumulator_.reset(running(), lines.count);
      for (int64_t sheet = begin; sheet < end; ++sheet) {
        for (int64_t line = 0; line < lines.count; ++line) {
          const Position at =
              advanced(advanced(lines.start, along, sheet * kSheet), lines.across, line);
          const Tile tile =
              transfer_.read({at.input, kStretch * along.input_stride, along.input_stride},
                             kColumns, kStretch, false);
          scan_.accumulator_.reset(lanes_, kColumns);
          scan_.accumulator_.add(lanes_, tile, 0, 0);
          scan_.scanner_.to_prefixes(lanes_, kColumns, earlier.value_or(running()).from(line),
                                     running().from(line));
          if (earlier) scan_tile(tile, at, kStretch * along.output_stride);
        }
      }
    }

   private:
    void scan_tile(const Tile& tile, Position at, int64_t output_stride) {
      transfer_.compute({at.output, output_stride, scan_.along_.output_stride}, tile,
                        [&](void* to) { scan_.scanner_.across(lanes_, tile, to); });
    }

    const Scan& scan_;
    Transfer transfer_;
    LaneBlock lanes_;
  };

  /// `are_close` says that neighbouring lines are close in both the input and the output.
  void run_across(size_t index, bool are_close, int64_t work) const {
    const int64_t share = (plan_.kept_count / thread_count(context_, work) + 16) & -16;
    // A tile must also be long if the input or the output lies along the lines.
    const int64_t block =
        std::min({are_close ? kSheet : std::max(kStretch, kSheet / along_.size & -16),
                  accumulator_.capacity, share});
    run_blocks(index, block, work, &Worker::scan_side_by_side);
  }

  /// Gives `scan_lines` up to `block` lines at a time, which are neighbours along that kept loop.
  void run_blocks(size_t index, int64_t block, int64_t work,
                  void (Worker::*scan_lines)(const Lines&)) const {
    const ReductionLoop& across = plan_.kept[index];
    const int64_t blocks = (across.size + block - 1) / block;
    int64_t inner = 1;
    for (size_t loop = 0; loop < index; ++loop) inner *= plan_.kept[loop].size;
    for_ranges(
        context_, plan_.kept_count / across.size * blocks, work, [&](int64_t begin, int64_t end) {
          Worker worker(*this);
          for (int64_t i = begin; i < end; ++i) {
            const auto [line, along] = place_of_block(i, blocks, inner);
            const int64_t first = along * block;
            const Position start = position(offsets_at(plan_.kept, index, line));
            (worker.*scan_lines)(
                {advanced(start, across, first), across, std::min(block, across.size - first)});
          }
        });
  }

  /// Scans the lines' whole sheets, leaves their totals in the worker, and returns how many
  /// elements they cover. With several threads, an extra pass first computes each chunk's totals.
  int64_t run_sheets(Worker& worker, const Lines& lines) const {
    const int64_t count = lines.count;
    const int64_t sheets = along_.size / kSheet;
    const int64_t chunks = std::clamp<int64_t>(sheets / kChunkSheets, 1, kMostScanChunks);
    const int64_t work = work_of(along_.size * count, kScanCost);
    const auto scan_chunk = [&](Worker& own, int64_t chunk, std::optional<LaneSpan> earlier) {
      own.scan_sheets(lines, share_begin(sheets, chunks, chunk),
                      share_begin(sheets, chunks, chunk + 1), earlier);
    };
    LaneBlock prefixes;
    const LaneSpan total(prefixes, chunks * count);
    accumulator_.reset(prefixes, (chunks + 1) * count);
    if (chunks == 1 || thread_count(context_, work) == 1) {
      for (int64_t chunk = 0; chunk < chunks; ++chunk) {
        scan_chunk(worker, chunk, total);
        accumulator_.merge(total, worker.running(), count);
      }
    } else {
      const auto for_chunks = [&](auto body) {
        for_ranges(context_, chunks, work, [&](int64_t begin, int64_t end) {
          Worker own(*this);
          for (int64_t chunk = begin; chunk < end; ++chunk) body(own, chunk);
        });
      };
      LaneBlock totals;
      accumulator_.reset(totals, chunks * count);
      for_chunks([&](Worker& own, int64_t chunk) {
        scan_chunk(own, chunk, std::nullopt);
        accumulator_.merge({totals, chunk * count}, own.running(), count);
      });
      for (int64_t chunk = 0; chunk < chunks; ++chunk) {
        accumulator_.merge({prefixes, chunk * count}, total, count);
        accumulator_.merge(total, {totals, chunk * count}, count);
      }
      for_chunks([&](Worker& own, int64_t chunk) {
        scan_chunk(own, chunk, LaneSpan(prefixes, chunk * count));
      });
    }
    accumulator_.reset(worker.running(), count);
    accumulator_.merge(worker.running(), total, count);
    return sheets * kSheet;
  }

  const Target& target_;
  const ReductionPlan& plan_;
  const Accumulator& accumulator_;
  const Scanner& scanner_;
  const DType element_;
  const DType outcome_;
  const std::byte* const input_;
  std::byte* const output_;
  const Context& context_;
  const ReductionLoop along_;
};

}  // namespace

void scan(const Target& target, const ReductionPlan& plan, const Reducer& reducer, DType element,
          const std::byte* input, std::byte* output, const Context& context) {
  Scan(target, plan, reducer, element, input, output, context).run();
}

}  // namespace stridewise::cpu
