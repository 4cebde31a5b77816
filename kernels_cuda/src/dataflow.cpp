#include "dataflow.h"

#include "jobs.h"
#include "stridewise/ops/reductions.h"

namespace stridewise::cuda {
namespace {

/// The dtypes that each reduction has kernels for.
#define STRIDEWISE_KERNEL_DTYPES(name, signature, bound, aliases, summary, Definition) \
  ops::Definition::kKernels,
constexpr std::array kReducedDTypes = {STRIDEWISE_REDUCTION_OPS(STRIDEWISE_KERNEL_DTYPES)};

class DataflowBuilder {
 public:
  DataflowBuilder(const Computation& computation, Dataflow& dataflow)
      : computation_(computation),
        dataflow_(dataflow),
        nodes_(dataflow.nodes),
        bindings_(dataflow.bindings) {}

  void build(const Plan& plan) {
    require(computation_.steps.size() <= Bytecode::kLines && computation_.checks.size() <= 1);
    nodes_.reserve(plan.operands.size() + 4 * computation_.steps.size());
    for (size_t i = 0; i < computation_.inputs.size(); ++i) add_input(i, plan.operands[i]);
    for (const Use& uniform : computation_.uniforms) values_.push_back({kNoIndex, uniform.dtype});
    for (size_t i = 0; dataflow_.fits && i < computation_.steps.size(); ++i) add_step(i);
    if (!dataflow_.fits) return;
    for (const ValueCheck& check : computation_.checks) {
      const DType searched = itemsize(check.use.dtype) == 8 ? DType::Int64 : DType::Int32;
      add(Code::Search, searched, {node_for(check.use, searched)}).is_per_row = false;
    }
    for (size_t i = 0; i < computation_.outputs.size(); ++i) add_output(i, plan.outputs()[i]);
    require(bindings_.tensors.size() <= kMaxOperands &&
            bindings_.constants.size() <= Bytecode::kConstants &&
            bindings_.steps.size() <= Bytecode::kSettings);
  }

 private:
  using Code = Line::Code;
  using Node = Dataflow::Node;

  /// A value of the computation is its node's result, cast to `dtype`. Constants have no node.
  struct Value {
    size_t node;
    DType dtype;
  };

  void require(bool condition) { dataflow_.fits = dataflow_.fits && condition; }
  size_t last() const { return nodes_.size() - 1; }

  Node& add(Code code, DType dtype, std::initializer_list<size_t> inputs = {}) {
    require(!kComplexes.contains(dtype));
    Node& node = nodes_.emplace_back();
    node.line.code = code;
    node.line.uses_registers = code == Code::Load || code == Code::Store;
    node.line.dtype = dtype;
    node.is_per_row = computation_.has_rows();
    for (const size_t input : inputs) connect(node, input);
    return node;
  }

  void connect(Node& node, size_t input) {
    node.inputs.push_back(input);
    node.is_per_row = node.is_per_row && nodes_[input].is_per_row;
  }

  void attach(Node& node, size_t operand, bool is_per_row) {
    node.line.index = static_cast<uint8_t>(bindings_.tensors.size());
    node.is_per_row = is_per_row;
    bindings_.tensors.push_back(operand);
  }

  void add_input(size_t index, const PlanOperand& input) {
    if (!is_constant(input))
      attach(add(Code::Load, input.dtype), index, computation_.is_input_per_row(index));
    values_.push_back({is_constant(input) ? kNoIndex : last(), input.dtype});
  }

  void add_output(size_t index, const PlanOperand& output) {
    size_t node = node_for({computation_.outputs[index].value, output.value_dtype}, output.dtype);
    // A true byte that is only copied must become 1.
    if (output.dtype == DType::Bool && nodes_[node].is(Code::Load))
      node = add_cast(Code::Cast, node, DType::Bool);
    attach(add(Code::Store, output.dtype, {node}), computation_.first_result() + index,
           computation_.is_output_per_row(index));
  }

  void add_step(size_t index) {
    const Step& step = computation_.steps[index];
    // The interpreter has no code of the caller's, and its rows have an order of their own.
    require(step.op->id != kOwnOp && !(computation_.is_reproducible && step.depends_on_order()));
    if (!dataflow_.fits) return;
    if (step.reduces()) return add_reduction(step, index_of_settings(index));
    const Lowered lowered(step);
    PerOperand<size_t> inputs;
    for (const Use& use : step.inputs)
      inputs.push_back(node_for(use, lowered.dtypes[inputs.size()]));
    if (step.is_identity()) return values_.push_back({inputs[0], step.results[0]});
    Node& node = add(Code::Apply, lowered.dtypes[inputs.size()]);
    for (const size_t input : inputs) connect(node, input);
    node.line.instruction = lowered.instruction;
    node.line.uses_registers =
        lowered.kernels.is_cheap_on_floats && kFloats.contains(lowered.instruction.dtype);
    node.line.index = index_of_settings(index);
    values_.push_back({last(), step.results[0]});
    if (step.results.size() == 1) return;
    add(Code::Apply, lowered.dtypes[inputs.size() + 1], {last()}).kind = Node::Kind::SecondResult;
    values_.push_back({last(), step.results[1]});
  }

  void add_reduction(const Step& step, uint8_t settings) {
    const DType element =
        kernel_dtype(kReducedDTypes[static_cast<size_t>(step.op->id) - kElementwiseOpCount],
                     step.inputs[0].dtype);
    Node& node = add(Code::Reduce, step.results[0], {node_for(step.inputs[0], element)});
    node.line.instruction = {step.op->id, 0, element, Instruction::Reading::Plain};
    node.line.index = settings;
    node.is_per_row = true;
    values_.push_back({last(), step.results[0]});
  }

  /// The node that has a used value as `to`.
  size_t node_for(Use use, DType to) {
    const Value value = values_[use.value];
    if (value.node == kNoIndex) return add_constant({use.value, use.dtype, to});
    return cast(cast(cast(value.node, value.dtype), use.dtype), to);
  }

  /// A step on 16-bit floats computes in float, so its result goes there and back for the next
  /// step. One Round does both.
  size_t cast(size_t input, DType to) {
    const Node& node = nodes_[input];
    if (node.dtype() == to) return input;
    if (node.is(Code::Round) && node.line.dtype == to) return cast(node.inputs[0], to);
    const bool is_round_trip = node.is(Code::Cast) && kHalves.contains(node.dtype()) &&
                               to == DType::Float32 && node.line.instruction.dtype == to;
    return is_round_trip ? add_cast(Code::Round, node.inputs[0], node.dtype())
                         : add_cast(Code::Cast, input, to);
  }

  /// Finds the node, if it is there already.
  size_t add_cast(Code code, size_t input, DType to) {
    for (size_t i = input + 1; i < nodes_.size(); ++i) {
      if (nodes_[i].is(code) && nodes_[i].inputs[0] == input && nodes_[i].line.dtype == to)
        return i;
    }
    const DType from = nodes_[input].dtype();
    Line& line = add(code, to, {input}).line;
    line.instruction.dtype = from;
    line.uses_registers = (from == DType::Float32 && kHalves.contains(to)) ||
                          (to == DType::Float32 && kHalves.contains(from));
    return last();
  }

  size_t add_constant(Bindings::Constant constant) {
    Node& node = add(Code::Load, constant.to);
    node.kind = Node::Kind::Constant;
    node.line.index = intern(constant, bindings_.constants, std::equal_to());
    return last();
  }

  uint8_t index_of_settings(size_t step) {
    return intern(step, bindings_.steps, [&](size_t first, size_t second) {
      using Bytes = std::array<std::byte, sizeof(Settings)>;
      const Step& a = computation_.steps[first];
      const Step& b = computation_.steps[second];
      return a.uniform == b.uniform &&
             std::bit_cast<Bytes>(a.settings) == std::bit_cast<Bytes>(b.settings);
    });
  }

  /// The place of an equal entry in a table, which gets one if it has none.
  template <class T>
  static uint8_t intern(const T& entry, std::vector<T>& table, auto are_equal) {
    size_t index = 0;
    while (index < table.size() && !are_equal(table[index], entry)) ++index;
    if (index == table.size()) table.push_back(entry);
    return static_cast<uint8_t>(index);
  }

  const Computation& computation_;
  Dataflow& dataflow_;
  std::vector<Node>& nodes_;
  Bindings& bindings_;
  detail::SmallVector<Value, 128> values_;
};

}  // namespace

Dataflow::Dataflow(const Computation& computation, const Plan& plan) {
  DataflowBuilder(computation, *this).build(plan);
}

}  // namespace stridewise::cuda
