// Every call is a graph: an eager op has one node, and a fused function has many. A graph depends
// on its operands' dtypes, ranks and devices, but not on their sizes. scalars.h says how it depends
// on scalars.
#pragma once

#include <forward_list>

#include "stridewise/graph/axis_inference.h"
#include "stridewise/graph/scalars.h"
#include "stridewise/tensor_iterator.h"
#include "stridewise/trace.h"

namespace stridewise::graph {

/// The shapes and the placement of so many nodes need no allocation.
inline constexpr size_t kUsualNodes = kMaxFusedCalls + 2 * kMaxFusedOutputs;

struct Value {
  enum class Source : uint8_t { Input, Uniform, Node };

  Source source;
  /// Which input, uniform or node. A node's results are consecutive values.
  size_t index;
  DType dtype;
  Device device;
  /// Which of an axis op's results it is. Those may differ in shape, unlike a Map node's.
  uint8_t layout = 0;
};

/// A size that a parameter of a composite op must have.
struct SizeRule {
  std::string_view op;
  std::string_view name;
  size_t value;
  size_t dim;
  /// The value whose dimension 1 gives the size, or else kNoIndex and the size itself.
  size_t channels_of;
  int64_t size = 0;
  /// Whether any multiple of the size will do.
  bool is_divisor = false;
  /// Whether a size of 1 will do too.
  bool broadcasts = false;
};

/// The integers from 0 to size - 1.
struct Range {
  int64_t size = 0;
};

/// A bool for each diagonal of a matrix, which is true from `first_kept` to `last_kept`. The
/// diagonals go from 1 - n to n - 1, where n is the larger of the last two sizes.
struct DiagonalMask {
  int64_t first_kept = INT64_MIN;
  int64_t last_kept = INT64_MAX;
};

/// What a Positions node gives. A mask is for the node's `like`.
using Positions = std::variant<Range, DiagonalMask>;

struct Node {
  enum class Kind : uint8_t {
    Map,        ///< An elementwise op, or the caller's kernel.
    Reduce,     ///< A reduction or a scan.
    Library,    ///< Takes and gives whole tensors, as sorting and scattering do.
    Transfer,   ///< A copy between devices.
    View,       ///< Other strides for the same elements.
    Lookup,     ///< The elements that indices pick. A stage reads them where they lie.
    Positions,  ///< A Range or a DiagonalMask.
  };

  bool is_reduction() const { return axes && axes->signature.method == Method::Reduce; }
  /// Whether it is a `cat` or a `stack`, whose parts can be computed straight into their places.
  bool is_join() const { return axes && (step.op->id == OpId::cat || step.op->id == OpId::stack); }
  /// Whether it only gives its input's elements, in the dtype of its result.
  bool is_cast() const {
    return kind == Kind::Map && step.is_identity() && step.inputs[0].dtype == step.results[0] &&
           like == kNoIndex && like_out == kNoIndex && broadcast_with == kNoIndex && outs.empty();
  }
  /// Whether it may refuse the values of its inputs.
  bool checks_values() const {
    return kind == Kind::Lookup
               ? indexing->is_checked
               : kind == Kind::Library && !is_join() && axes->signature.method >= Method::Library;
  }

  Kind kind = Kind::Map;
  /// Its inputs are values of the graph.
  Step step;
  TypeOptions types = {};
  Device device = {};
  size_t first_result = 0;
  /// The value whose shape and layout the results take, if they are not the inputs' broadcast. A
  /// Toeplitz view and a DiagonalMask take only that value's last two sizes, and an Expand view its
  /// shape.
  size_t like = kNoIndex;
  /// Whether `like` is a view that it replaces. It then has the very strides of that view, unless
  /// those have gaps.
  bool replaces_view = false;
  /// Like `like`, but one of the call's outs.
  size_t like_out = kNoIndex;
  /// A value that the results are broadcast with, though the step does not read it.
  size_t broadcast_with = kNoIndex;
  /// In a fused function, the values that it writes into. They must have the results' shape, and
  /// give a Map node's their layout. An axis op has an entry for each result, which may be
  /// kNoIndex.
  std::vector<size_t> outs = {};
  PerOperand<std::string_view> input_names = PerOperand<std::string_view>();
  /// For Reduce and Library.
  std::unique_ptr<const AxisInference> axes = nullptr;
  /// For View, with the rank that it had when the graph was built. `squeeze` can give another.
  const detail::View* view = nullptr;
  int64_t rank = 0;
  /// For Lookup, whose inputs are the source and then the indices. Only a copy reads its result.
  const Indexing* indexing = nullptr;
  Positions positions = {};
  /// These are checked before its shape is inferred.
  std::vector<SizeRule> size_rules = {};
};

/// A value check on an input of a node. It is skipped if the node has no elements.
struct Check {
  ValueCheck check;
  size_t node;
};

/// The specs in it are those that it was built with.
struct Graph {
  struct Output {
    size_t value;
    /// That of the `out`, or else of a new result.
    TensorSpec spec;
    /// How messages call it.
    std::string name;
    /// Whether a TensorIterator has just allocated it.
    bool is_new = false;
  };

  std::string name;
  /// Whether it is the one node of an op, rather than a fused function or a composite op.
  bool is_eager = false;
  /// Whether it has no node but Map and Transfer.
  bool is_elementwise = true;
  bool has_views = false;
  /// Whether it is a fused function, rather than one op.
  bool is_fused = false;
  bool is_reproducible = false;
  /// The tensors among the arguments, then those that a fused function has captured.
  std::vector<const TensorSpec*> inputs = {};
  /// For each input that is an argument, the index of that argument.
  std::vector<size_t> input_arguments = {};
  std::vector<Value> values = {};
  /// Each comes after those that it reads.
  std::vector<Node> nodes = {};
  std::vector<Check> checks = {};
  std::vector<Output> outputs = {};
  ScalarProgram scalars;
  /// The arguments that it was built with, without their data.
  std::vector<Argument> arguments = {};
  /// The specs, words and lists that all of the above refer to.
  std::forward_list<std::shared_ptr<const void>> storage = {};
};

/// The options of the copy that fills an `out` with a fused function's result that is a number.
inline TypeOptions fill_options(const TensorSpec& out, const TypeOptions& fused) {
  return {.dtype = out.dtype(), .casting = fused.casting};
}

/// Refuses a spec that breaks a rule, given the size that it should have.
void check_size(const SizeRule& rule, const TensorSpec& spec, int64_t size);

/// The shape of a Positions node. A DiagonalMask needs its `matrix`.
Shape shape_of(const Positions& positions, const TensorSpec* matrix);

/// Refuses a traced value that has turned out to be a number where an op needs a tensor, or the
/// other way round.
void check_kind(const Op& op, const Parameter& parameter, const Operand& operand);

[[noreturn]] void refuse_write_to_scalar(std::string_view op);

/// Infers a call's dtypes and shapes, and throws every refusal that depends on no data or address.
Graph build(const Op& op, std::span<const Argument> arguments, const TypeOptions& types, Specs outs,
            Dispatch dispatch, bool is_reproducible);

/// The graph whose one node is the caller's kernel. Its arguments are the iterator's inputs, and
/// its first uniform is for the kernel's state.
Graph build(const TensorIterator& iterator, const TileKernel& kernel);

}  // namespace stridewise::graph
