// A stage with rows runs in phases. Each visits all elements of a block of rows, and gives them to
// some reductions. Between phases, the steps that follow from those run once for each row. Softmax
// has three: the maximum, the exponentials with their sum, and the scaling.
//
// Values keep the numbers that they have in the stage's computation.
#pragma once

#include "program.h"
#include "stridewise/graph/parts.h"

namespace stridewise::cpu {

/// One pass of a reduction over the rows. Those that would be equal are made once, as the mean and
/// the first pass of the variance are.
struct Accumulation {
  const Accumulator* accumulator;
  /// Its value, and the dtype that the kernel takes.
  Use input;
  size_t phase;
  /// A second pass starts from the result of a first, which is called its survey. These are then
  /// the reducer that starts it, and the survey's accumulation.
  const Reducer* reducer = nullptr;
  size_t survey = kNoIndex;
};

/// A reduction's result, which is there when an accumulation's phase has ended.
struct Outcome {
  const Step* step;
  const Reducer* reducer;
  size_t accumulation;
  size_t value;
  /// From the reducer's outcome to the value's dtype, or null.
  KernelFunction cast;
};

/// A program for some steps, with what each of its tensors is.
struct PhaseProgram {
  struct Tensor {
    enum class Kind : uint8_t {
      Operand,   ///< One of the stage's tensors.
      RowValue,  ///< A value that each row has once.
      Kept,      ///< A value of the elements that a later phase needs again.
      Reduced,   ///< A value that only an accumulation reads.
      Lanes,     ///< An accumulation that a chain adds to.
    };

    bool operator==(const Tensor&) const = default;

    Kind kind;
    /// The operand, the accumulation, or else the value.
    size_t index;
    DType dtype;
    /// For Lanes, the chain's action.
    Link::Action reduction = Link::Action::End;
  };

  /// With `lines_are_rows`, a row's value is the same along each line of a tile.
  PhaseProgram(const Target& target, graph::Part steps, std::vector<Tensor> all,
               bool lines_are_rows);

  const graph::Part part;
  /// The inputs, then the outputs.
  const std::vector<Tensor> tensors;
  const Program program;
};

/// The programs that the elements go through.
struct ElementPhases {
  /// An accumulation of this phase. `tensor` is its input, or its lanes if a chain adds to them.
  struct Feed {
    size_t accumulation;
    size_t tensor;
    PhaseProgram::Tensor::Kind kind;
    /// Whether it is the first of all feeds and steps to read its tensor.
    bool is_first_to_read = false;
  };

  struct Phase {
    /// Null if the phase only accumulates tensors as they are.
    std::unique_ptr<const PhaseProgram> steps;
    /// Which of `tensors` each of the program's is.
    std::vector<size_t> tensors;
    std::vector<Feed> feeds;
  };

  /// Returns the index of a tensor, which it adds if that is new.
  size_t index_of(const PhaseProgram::Tensor& tensor);

  std::vector<Phase> phases;
  /// Those of all phases.
  std::vector<PhaseProgram::Tensor> tensors;
  /// The bytes that one element needs: for all buffers of a tile, and for the kept values alone.
  int64_t tile_bytes = 0;
  int64_t kept_bytes = 0;
};

/// How the lines of a tile meet the lanes of the accumulators.
enum class Direction : uint8_t {
  /// Each line is a row, or part of one.
  Along,
  /// Each column is a row, and chains add the floats that they compute to its lane.
  Across,
  /// Rows are lanes too, but only the accumulators' kernels add to them. That suits any tile, even
  /// one that is transposed or folded on its way.
  AcrossByKernels,
};

class Phases {
 public:
  Phases(const Target& target, const Computation& computation);
  Phases(const Phases&) = delete;
  Phases& operator=(const Phases&) = delete;

  /// If a block fits the cache, it can keep costly values for later phases, rather than compute
  /// them again.
  const ElementPhases& of_elements(Direction direction, bool keeps) const {
    return *variants_[keeps ? 1 : 0][static_cast<size_t>(direction)];
  }

  bool keeps_fixed_order(size_t accumulation) const {
    return has_fixed_order && !accumulations[accumulation].accumulator->is_exact;
  }

  /// The lanes that a LaneBlock has for the widest of the accumulators.
  int64_t capacity() const;

  const Target& target;
  const Computation& computation;
  const std::vector<graph::ValueInfo> values;
  std::vector<Accumulation> accumulations;
  std::vector<Outcome> outcomes;
  /// The steps to run for each row before each phase, and after the last. Any may be null.
  std::vector<std::unique_ptr<const PhaseProgram>> of_rows;
  /// The values that need an array with an element for each row of a block.
  std::vector<size_t> row_values;
  /// The rough time per element, where an addition takes 1.
  int64_t cost = 0;
  /// Whether an accumulation keeps a FixedOrder.
  bool has_fixed_order = false;
  /// Whether the elements must be visited in order: for that, or for a reduction that gives an
  /// index.
  bool is_in_order = false;

 private:
  /// One for each Direction. Those that would be equal are shared.
  using Variants = std::array<std::shared_ptr<const ElementPhases>, 3>;

  /// The value that this one is a plain copy of, or else itself.
  size_t uncopied(size_t value) const;
  void add_reduction(const Step& step, size_t value);
  size_t add_accumulation(const Accumulation& accumulation);
  void add_row_programs();
  /// What a phase must compute: the inputs of its accumulations, and in the last one the outputs.
  std::vector<size_t> roots_of(size_t phase) const;
  /// For each value, the phase that first computes it if later ones should load it, or kNoIndex.
  std::vector<size_t> choose_kept() const;
  /// Whether a phase adds up floats that it computes, in an order that is not fixed.
  bool sums_computed_floats(size_t phase) const;
  Variants variants_for(const std::vector<size_t>& kept_in) const;
  ElementPhases element_phases(Direction direction, const std::vector<size_t>& kept_in) const;

  /// The first phase that can use each value.
  std::vector<size_t> ready_;
  size_t count_ = 0;
  /// Without kept values, and with them.
  std::array<Variants, 2> variants_;
};

}  // namespace stridewise::cpu
