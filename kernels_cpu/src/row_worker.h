#pragma once

#include "block_order.h"
#include "row_traffic.h"
#include "scratch.h"

namespace stridewise::cpu {

/// What all threads of one run of a stage with rows share.
struct RowRun {
  const Phases& phases;
  const Plan& plan;
  const RowTiling& tiling;
  const RowTraffic& traffic;
  /// The links of each phase, if some phase `reads_per_line`. Otherwise it is empty.
  std::span<const Program::Links> own_links;
  std::byte* const* tensors;
  const Uniform* uniforms;
  const Context& context;
};

/// One thread's buffers, and its way through some blocks of rows.
class RowWorker {
 public:
  /// Calls `use` with a new worker.
  static void with_worker(const RowRun& run, auto use) {
    with_scratch<kRowMemory>(bytes_for(run), [&](std::byte* memory) {
      RowWorker worker(run, memory);
      use(worker);
    });
  }

  RowWorker(const RowWorker&) = delete;
  RowWorker& operator=(const RowWorker&) = delete;
  ~RowWorker();

  /// With `shares_chunks`, other threads help with the block.
  void run_block(int64_t block, bool shares_chunks);

 private:
  using TensorKind = PhaseProgram::Tensor::Kind;

  /// A tensor of the element phases.
  struct Cursor {
    TensorKind kind;
    /// Its first element in the current block and segment. A row has several segments if its
    /// dimensions do not merge into the element loop.
    std::byte* origin;
    /// In bytes.
    int64_t row_stride;
    int64_t element_stride;
    int64_t itemsize;
    /// As in RowTiling. A row's values count as having lines, since chains can take them.
    bool has_lines;
    bool is_dense;
    /// For the tiles that a kernel cannot use where they lie.
    std::byte* buffer;
    /// Whether it is an output that goes from there past the cache.
    bool streams_from_buffer = false;
    /// For an operand without `has_one_row_stride`, its stride along the block loop.
    std::optional<int64_t> stack_stride = std::nullopt;
    /// What the buffer holds, so that a weight or a row's value is loaded once.
    const std::byte* loaded_from = nullptr;
    int64_t loaded_elements = 0;
    int64_t loaded_rows = 0;
    /// What a chain gets for a tensor of the kind Lanes.
    LaneSpan lanes = {nullptr, 0};
  };

  /// Where a tile's lines are.
  struct Lines {
    std::byte* first;
    int64_t stride;
  };

  /// A tile.
  struct Window {
    int64_t row;
    int64_t rows;
    int64_t element;
    int64_t elements;
    /// So many strands make each of its rows.
    int64_t strands_per_row = 1;
  };

  /// How a phase goes through a block. WholeRows takes all strands of a row as one line.
  enum class Walk : uint8_t { Tiles, AllAtOnce, WholeRows };

  static bool streams_from_buffer(const RowRun& run, size_t index);
  static void lay_out(const RowRun& run, auto take, auto keep);
  static int64_t bytes_for(const RowRun& run);
  RowWorker(const RowRun& run, std::byte* memory);
  Cursor cursor_for(const PhaseProgram::Tensor& tensor, std::byte* buffer) const;
  void spread(const Program& program, std::byte* scratch, int64_t count) const;
  bool is_buffered(const ElementPhases::Phase& phase, size_t slot) const;
  bool buffers_an_output() const;
  bool needs_tiles(const ElementPhases::Phase& phase) const;
  bool can_take_whole_rows(const ElementPhases::Phase& phase) const;
  Walk walk_for(const ElementPhases::Phase& phase) const;

  int64_t offset_at(size_t operand, size_t begin, size_t end, int64_t index) const;
  int64_t offset_of(size_t operand, BlockPlace place) const;
  void start_block(int64_t block);
  void start_segment(int64_t segment);
  void prefetch_next_block();

  void move_rows(size_t operand, std::byte* array) const;
  void run_row_program(size_t phase) const;
  LaneSpan lanes_of(size_t accumulation, int64_t set = kTotalSet) const;
  void start_accumulations(size_t phase) const;
  void start_strands(size_t phase) const;
  void merge_strands(size_t phase) const;
  void run_whole_rows(size_t index);
  void finish_accumulations(size_t phase) const;

  void run_chunks(size_t phase, bool is_shared);
  void for_fixed_lanes(size_t phase, int64_t set, auto visit) const;
  void run_tiles(size_t index, int64_t begin, int64_t end, int64_t set);
  void walk_tiles(size_t index, int64_t begin, int64_t end, int64_t set);
  Lines lines_of(const Cursor& cursor, const Window& window) const;
  Lines move_tile(Cursor& cursor, const Window& window, bool is_input) const;
  void run_steps(size_t index, const Window& window, int64_t set);
  Tile tile_to_accumulate(Cursor& cursor, const Window& window) const;
  void accumulate(const ElementPhases::Feed& feed, const Window& window, int64_t set);

  int64_t columns_in(const Window& window) const {
    return tiling_.is_across ? window.rows : window.elements;
  }
  int64_t lines_in(const Window& window) const {
    return tiling_.is_across ? window.elements : window.rows;
  }

  const RowRun& run_;
  const Phases& phases_;
  const Plan& plan_;
  const RowTiling& tiling_;
  const ElementPhases& variant_;
  /// For each of the row values, its array. With strands, a copy for each strand follows it.
  detail::SmallVector<std::byte*, 256> arrays_;
  /// Each operand's first element in the current block, which has `rows_` rows.
  detail::SmallVector<std::byte*, 64> origins_;
  int64_t block_ = 0;
  int64_t rows_ = 0;
  /// Each strand counts in `rows_`. This is `rows_ / strands`.
  int64_t whole_rows_ = 0;
  int64_t segment_ = 0;
  /// Those of `rows_` that have elements in this segment. A last round of strands may have fewer.
  int64_t segment_rows_ = 0;
  detail::SmallVector<Cursor, 48> cursors_;
  /// For each phase.
  detail::SmallVector<Walk, 16> walks_;
  Traffic own_traffic_;
  /// That, or null if the data is in the cache.
  Traffic* traffic_;
  /// All of them, in the order of `lay_out`. The members below point into this.
  detail::SmallVector<std::byte*, 256> buffers_;
  std::byte* lanes_;
  std::byte* outcomes_;
  std::byte* transposed_;
  std::byte* const* element_scratch_;
  std::byte* const* row_scratch_;
  std::byte* const* row_outputs_;
};

}  // namespace stridewise::cpu
