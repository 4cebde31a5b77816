#include "stridewise/graph/schedule.h"

#include <map>
#include <set>

#include "stridewise/graph/liveness.h"

namespace stridewise::graph {
namespace {

/// A value that a stage stores in a tensor.
struct Write {
  size_t value;
  size_t tensor;
  /// That of the tensor.
  DType dtype;
};

class Scheduler {
 public:
  Scheduler(const Graph& graph, Schedule& schedule)
      : graph_(graph),
        schedule_(schedule),
        places_(schedule.placement.nodes),
        first_internal_(graph.inputs.size() + graph.outputs.size()),
        is_read_(graph.values.size()),
        is_in_memory_(graph.values.size()),
        tensors_(graph.values.size(), kNoIndex) {
    // The caller's kernel is one stage, with any number of outputs.
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      outputs_.push_back(graph.nodes[0].step.op != nullptr
                             ? schedule.placement.outputs[i]
                             : Placement::OfOutput{graph.outputs[i].value});
    }
    for (size_t value = 0; value < tensors_.size(); ++value) {
      if (graph.values[value].source == Value::Source::Input)
        tensors_[value] = graph.values[value].index;
    }
  }

  void run() {
    find_values_in_memory();
    const auto& barriers = schedule_.placement.barriers;
    for (uint32_t position = 0; position <= 2 * barriers.size(); ++position)
      is_barrier(position) ? add_barrier(position) : add_hoisted_and_checks(position);
    add_last_stages();
    share_buffers();
    find_last_uses();
  }

 private:
  bool is_computed(size_t value) const {
    return graph_.values[value].source == Value::Source::Node;
  }
  const Node& node_of(size_t value) const { return graph_.nodes[graph_.values[value].index]; }
  const Placement::OfNode& place_of(size_t value) const {
    return places_[graph_.values[value].index];
  }
  /// Whether a value comes from a node that can only give whole tensors.
  bool is_opaque(size_t value) const {
    return node_of(value).kind != Node::Kind::Map && place_of(value).level == Level::Whole;
  }

  /// Notes that a stage at `position` reads a value.
  void read(size_t value, uint32_t position) {
    is_read_[value] = true;
    if (!is_computed(value)) return;
    const Placement::OfNode& place = place_of(value);
    if (place.level != Level::Whole && place.position == position) return;
    if (place.is_cheap) {
      for (const Use& use : node_of(value).step.inputs) read(use.value, 0);
    } else if (place.is_hoisted || place.level != Level::Whole || is_opaque(value)) {
      is_in_memory_[value] = true;
    }
  }

  void find_values_in_memory() {
    for (const Check& check : graph_.checks) read(check.check.use.value, 0);
    for (const Placement::OfOutput& output : outputs_) {
      // A scan or a Library node writes each result to just one tensor, so a result that is
      // returned twice is read for the second output.
      const bool is_direct =
          output.position != 0 && is_opaque(output.value) && !is_read_[output.value];
      is_direct ? void(is_read_[output.value] = true) : read(output.value, output.position);
    }
    std::vector<bool> is_only_an_index(graph_.values.size(), true);
    for (size_t index = graph_.nodes.size(); index-- > 0;) {
      const Node& node = graph_.nodes[index];
      if (!any_result(node, is_read_) && !node.checks_values()) continue;
      // One that nothing reads still has to refuse its indices.
      if (node.kind == Node::Kind::Library) is_read_[node.first_result] = true;
      const bool takes_tensors =
          is_opaque(node.first_result) && !places_[index].is_hoisted && !node.is_join();
      for (const Use& use : node.step.inputs) {
        read(use.value, places_[index].position);
        if (takes_tensors) is_in_memory_[use.value] = true;
        const bool is_index = node.kind == Node::Kind::Lookup && &use != node.step.inputs.data();
        if (!is_index) is_only_an_index[use.value] = false;
      }
    }
    // Later stages can take indices from an output, whose layout makes no difference to them. Any
    // other value that they read goes to the workspace, and is copied from there.
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const size_t value = outputs_[i].value;
      if (!is_opaque(value) || !is_in_memory_[value]) continue;
      const bool needs_no_view_or_cast =
          value == graph_.outputs[i].value &&
          graph_.values[value].dtype == graph_.outputs[i].spec.dtype();
      if (!needs_no_view_or_cast || !is_only_an_index[value]) outputs_[i].position = 0;
      // If it is returned again, that output is a copy.
      is_only_an_index[value] = false;
    }
  }

  static bool any_result(const Node& node, const std::vector<bool>& flags) {
    const auto first = flags.begin() + static_cast<ptrdiff_t>(node.first_result);
    return std::count(first, first + std::ssize(node.step.results), true) != 0;
  }

  size_t add_internal(InternalTensor::Kind kind, size_t value, size_t base = kNoIndex) {
    schedule_.internals.push_back({kind, value, base});
    return first_internal_ + schedule_.internals.size() - 1;
  }

  Write to_workspace(size_t value) {
    return {value, add_internal(InternalTensor::Kind::Stored, value), graph_.values[value].dtype};
  }

  Write to_output(size_t index) {
    const size_t value = outputs_[index].value;
    const size_t tensor = graph_.inputs.size() + index;
    return {value,
            value == graph_.outputs[index].value
                ? tensor
                : add_internal(InternalTensor::Kind::Reshaped, value, tensor),
            graph_.outputs[index].spec.dtype()};
  }

  void add_hoisted_and_checks(uint32_t position) {
    size_t check = 0;
    for (size_t index = 0; index < graph_.nodes.size(); ++index) {
      for (; check < graph_.checks.size() && graph_.checks[check].node == index; ++check) {
        if (schedule_.placement.position_of(graph_.checks[check]) == position) add_checks(check);
      }
      const Node& node = graph_.nodes[index];
      if (places_[index].position != position) continue;
      if (node.checks_values()) add_whole_stage(index, {});
      if (!any_result(node, is_in_memory_)) continue;
      const size_t first = node.first_result;
      if (node.kind == Node::Kind::Positions) {
        tensors_[first] = add_internal(InternalTensor::Kind::Stored, first);
        add_whole_stage(index, {{first, tensors_[first], node.step.results[0]}});
        continue;
      }
      if (node.kind == Node::Kind::Lookup) {
        tensors_[first] = tensors_[node.step.inputs[0].value];
        continue;
      }
      if (node.kind == Node::Kind::Map) {
        std::vector<Write> writes;
        writes.reserve(node.step.results.size());
        for (size_t i = 0; i < node.step.results.size(); ++i)
          writes.push_back(to_workspace(first + i));
        add_stage(writes);
        continue;
      }
      const size_t source = node.step.inputs[0].value;
      if (!places_[index].is_hoisted) {
        tensors_[first] = add_internal(InternalTensor::Kind::View, first, tensors_[source]);
        continue;
      }
      const Write copy = to_workspace(first);
      add_stage({{source, add_internal(InternalTensor::Kind::Reshaped, source, copy.tensor),
                  copy.dtype}});
      tensors_[first] = copy.tensor;
    }
  }

  /// Adds a stage that takes each of a node's tensors whole, in their order.
  void add_whole_stage(size_t index, const std::vector<Write>& writes) {
    const Node& node = graph_.nodes[index];
    Stage& stage = schedule_.stages.emplace_back(Stage{.kind = Stage::Kind::Library,
                                                       .computation = {},
                                                       .operands = {},
                                                       .node = index,
                                                       .device = node.device});
    for (const Use& use : node.step.inputs) {
      const Value& value = graph_.values[use.value];
      if (value.source == Value::Source::Uniform) continue;
      stage.operands.push_back({tensors_[use.value], value.dtype});
      stage.computation.inputs.push_back(value.dtype);
    }
    for (const auto& [value, tensor, dtype] : writes) {
      stage.operands.push_back({tensor, graph_.values[value].dtype});
      note_stored(value, tensor);
    }
  }

  /// Whether a stage that writes this value must compute it.
  bool has_steps_left(size_t value) const {
    return is_computed(value) && tensors_[value] == kNoIndex;
  }

  /// Adds the stages that compute a join's inputs straight into their places. If all have one
  /// shape, they share a stage, since they often read the same values. Plain copies are quicker
  /// alone.
  void add_parts(size_t index, const Write& whole) {
    const auto& parts = graph_.nodes[index].step.inputs;
    std::vector<Write> together;
    for (size_t part = 0; part < parts.size(); ++part) {
      const size_t tensor =
          add_internal(InternalTensor::Kind::Part, parts[part].value, whole.tensor);
      schedule_.internals.back().join = index;
      schedule_.internals.back().part = part;
      const Write write = {parts[part].value, tensor, whole.dtype};
      if (places_[index].has_equal_parts && has_steps_left(write.value)) {
        together.push_back(write);
      } else {
        add_stage({write});
      }
      if (together.size() == kMaxFusedOutputs || (part + 1 == parts.size() && !together.empty()))
        add_stage(std::exchange(together, {}));
    }
    note_stored(whole.value, whole.tensor);
  }

  /// Records where later stages load a value: from its own tensor of the workspace, or from the
  /// output that a scan or a Library node wrote it to.
  void note_stored(size_t value, size_t tensor) {
    const bool is_loaded = tensor >= first_internal_
                               ? root_of(tensor) == tensor
                               : is_computed(value) && is_opaque(value) && is_in_memory_[value] &&
                                     tensors_[value] == kNoIndex;
    if (is_loaded) tensors_[value] = tensor;
  }

  /// Adds the stage of the checks that end with this one, if there are any.
  void add_checks(size_t last) {
    const auto& distances = schedule_.placement.check_distances;
    std::vector<const Check*> checks;
    for (size_t i = 0; i < std::min(last, distances.size()); ++i) {
      if (i + distances[i] == last) checks.push_back(&graph_.checks[i]);
    }
    if (last < distances.size() && distances[last] != 0) return;
    checks.push_back(&graph_.checks[last]);
    Stage& stage = add_stage({}, 0, checks);
    stage.node = graph_.checks[last].node;
    stage.extent = checks[0]->check.use.value;
    stage.device = graph_.values[stage.extent].device;
  }

  void add_barrier(uint32_t position) {
    const size_t index = schedule_.placement.barriers[position / 2];
    const Node& first = graph_.nodes[index];
    std::vector<Write> writes;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (outputs_[i].position == position) writes.push_back(to_output(i));
    }
    for (size_t value = first.first_result; value < tensors_.size(); ++value) {
      if (!is_computed(value) || place_of(value).position != position) continue;
      const auto is_written = [&](const Write& write) { return write.value == value; };
      if (is_opaque(value) && std::any_of(writes.begin(), writes.end(), is_written)) continue;
      // A Library node needs a tensor for each result.
      if (is_in_memory_[value] ||
          (first.kind == Node::Kind::Library && any_result(first, is_read_)))
        writes.push_back(to_workspace(value));
    }
    if (writes.empty()) return;
    std::stable_sort(writes.begin(), writes.end(),
                     [](const Write& a, const Write& b) { return a.value < b.value; });
    if (first.kind == Node::Kind::Library)
      return first.is_join() ? add_parts(index, writes[0]) : add_whole_stage(index, writes);
    Stage& stage = add_stage(writes, position);
    Computation& computation = stage.computation;
    const auto reduces = std::mem_fn(&Step::reduces);
    if (std::none_of(computation.steps.begin(), computation.steps.end(), reduces)) return;
    stage.node = index;
    stage.extent = first.step.inputs[0].value;
    const bool has_fixed_order = graph_.is_reproducible && first.is_reduction() &&
                                 std::any_of(computation.steps.begin(), computation.steps.end(),
                                             std::mem_fn(&Step::depends_on_order));
    stage.is_in_order =
        has_fixed_order ||
        std::any_of(computation.steps.begin(), computation.steps.end(), [](auto& step) {
          return step.op->signature.method == Method::Scan ||
                 step.op->forms[step.form].reduction.result == ReductionRule::Result::Index;
        });
    if (!has_fixed_order && computation.steps.size() == 1 && writes.size() == 1 &&
        node_of(writes[0].value).axes) {
      stage.kind = Stage::Kind::Axis;
      stage.node = graph_.values[writes[0].value].index;
      stage.operands[0].value_dtype = computation.steps[0].inputs[0].dtype;
    } else {
      stage.kind = Stage::Kind::Rows;
      for (const Stage::Operand& operand : stage.operands)
        computation.is_per_row.push_back(operand.level != Level::Element);
      const auto indices = computation.is_per_row.begin() + std::ssize(computation.inputs);
      computation.is_per_row.erase(indices, indices + std::ssize(computation.lookups));
    }
  }

  void add_last_stages() {
    if (outputs_.empty()) {
      Stage& stage = add_stage({});
      stage.node = 0;
      stage.device = graph_.nodes[0].device;
    }
    std::map<uint8_t, std::vector<Write>> groups;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (outputs_[i].position == 0) groups[outputs_[i].order].push_back(to_output(i));
    }
    for (const auto& [order, writes] : groups) add_stage(writes);
  }

  /// A value at the level at which a stage needs it. One that lies before a barrier may be needed
  /// at several.
  using Instance = std::pair<size_t, Level>;

  /// `position` is that of the stage if it is a barrier, and otherwise 0.
  Instance instance_of(size_t value, Level wanted, uint32_t position) const {
    if (graph_.values[value].source == Value::Source::Uniform) return {value, Level::Element};
    const bool is_member = is_computed(value) && place_of(value).position == position &&
                           place_of(value).level != Level::Whole;
    return {value, is_member ? place_of(value).level : wanted};
  }

  Instance input_of(const Node& node, Level level, size_t input, uint32_t position) const {
    return instance_of(node.step.inputs[input].value, node.axes ? Level::Element : level, position);
  }

  /// All that some instances are computed from, themselves included. A node is needed whole, with
  /// all its results.
  std::set<Instance> needed_for(std::vector<Instance> pending, uint32_t position) const {
    std::set<Instance> needed;
    while (!pending.empty()) {
      const auto [value, level] = pending.back();
      pending.pop_back();
      if (!needed.insert({value, level}).second || tensors_[value] != kNoIndex ||
          !is_computed(value))
        continue;
      const Node& node = node_of(value);
      pending.emplace_back(node.first_result, level);
      for (size_t i = 0; i < node.step.inputs.size(); ++i)
        pending.push_back(input_of(node, level, i, position));
    }
    return needed;
  }

  /// Adds the stage that makes some writes, or else runs some checks.
  Stage& add_stage(const std::vector<Write>& writes, uint32_t position = 0,
                   std::span<const Check* const> checks = {}) {
    std::vector<Instance> roots;
    roots.reserve(writes.size());
    for (const Write& write : writes)
      roots.push_back(instance_of(write.value, Level::Element, position));
    for (const Check* check : checks) roots.emplace_back(check->check.use.value, Level::Element);
    // Only the caller's kernel can have no results.
    const bool is_for_effect = roots.empty();
    for (size_t i = 0; is_for_effect && i < graph_.nodes[0].step.inputs.size(); ++i)
      roots.push_back(input_of(graph_.nodes[0], Level::Element, i, 0));
    const std::set<Instance> needed = needed_for(roots, position);

    Stage& stage = schedule_.stages.emplace_back();
    Computation& computation = stage.computation;
    computation.is_reproducible = graph_.is_reproducible;
    std::map<Instance, size_t> numbers;
    size_t next = 0;
    for (const auto& [value, level] : needed) {
      if (tensors_[value] == kNoIndex) continue;
      numbers[{value, level}] = next++;
      stage.operands.push_back({tensors_[value], graph_.values[value].dtype, level});
      computation.inputs.push_back(graph_.values[value].dtype);
      if (is_computed(value) && node_of(value).kind == Node::Kind::Lookup)
        stage.operands.back().lookup = graph_.values[value].index;
    }
    add_indices(stage);
    for (const auto& [value, level] : needed) {
      if (graph_.values[value].source != Value::Source::Uniform) continue;
      numbers[{value, level}] = next++;
      computation.uniforms.push_back({graph_.values[value].index, graph_.values[value].dtype});
    }
    const auto add_step = [&](const Node& node, Level level) {
      if (node.kind == Node::Kind::View) {
        numbers[{node.first_result, level}] = numbers[input_of(node, level, 0, position)];
        return;
      }
      Step& step = computation.steps.emplace_back(node.step);
      for (size_t i = 0; i < step.inputs.size(); ++i)
        step.inputs[i].value = numbers[input_of(node, level, i, position)];
      for (size_t i = 0; i < step.results.size(); ++i)
        numbers[{node.first_result + i, level}] = next++;
    };
    for (const auto& [value, level] : needed) {
      if (!numbers.contains({value, level})) add_step(node_of(value), level);
    }
    if (is_for_effect) add_step(graph_.nodes[0], Level::Element);

    for (size_t i = 0; i < writes.size(); ++i) {
      const auto [value, tensor, dtype] = writes[i];
      stage.operands.push_back({tensor, graph_.values[value].dtype, roots[i].second});
      computation.outputs.push_back({numbers[roots[i]], dtype});
      const size_t root = root_of(tensor);
      stage.device = root < first_internal_
                         ? graph_.outputs[root - graph_.inputs.size()].spec.device()
                         : graph_.values[value].device;
      note_stored(value, tensor);
    }
    if (!writes.empty()) stage.extent = writes[0].value;
    for (size_t i = 0; i < checks.size(); ++i)
      computation.checks.emplace_back(checks[i]->check).use.value = numbers[roots[i]];
    return stage;
  }

  /// Gives a stage the indices through which it reads its inputs.
  void add_indices(Stage& stage) const {
    for (size_t input = 0; input < stage.computation.inputs.size(); ++input) {
      const Stage::Operand source = stage.operands[input];
      if (source.lookup == kNoIndex) continue;
      const Node& node = graph_.nodes[source.lookup];
      for (size_t i = 1; i < node.step.inputs.size(); ++i) {
        const Use index = node.step.inputs[i];
        stage.operands.push_back({tensors_[index.value], index.dtype, source.level, source.lookup});
        stage.computation.lookups.push_back({input, node.indexing->rule(i - 1)});
      }
    }
  }

  /// The input, output or stored tensor whose memory a tensor has.
  size_t root_of(size_t tensor) const {
    while (tensor >= first_internal_ &&
           schedule_.internals[tensor - first_internal_].kind != InternalTensor::Kind::Stored)
      tensor = schedule_.internals[tensor - first_internal_].base;
    return tensor;
  }

  void share_buffers() {
    std::vector<InternalTensor>& internals = schedule_.internals;
    Liveness liveness(internals.size());
    for (size_t time = 0; time < schedule_.stages.size(); ++time) {
      for (const Stage::Operand& operand : schedule_.stages[time].operands) {
        const size_t root = root_of(operand.tensor);
        if (root >= first_internal_) liveness.touch(root - first_internal_, time);
      }
    }
    // Liveness shares a slot only among values of one class, which here is their device.
    std::vector<uint8_t> devices;
    for (const InternalTensor& tensor : internals) {
      const Device device = graph_.values[tensor.value].device;
      devices.push_back(device.is_cpu() ? 1 : 2 + device.index);
    }
    const std::vector<size_t> slots = liveness.assign_slots(devices);
    for (size_t i = 0; i < internals.size(); ++i) {
      if (internals[i].kind != InternalTensor::Kind::Stored) continue;
      internals[i].base = slots[i];
      if (slots[i] == schedule_.buffers.size())
        schedule_.buffers.push_back(graph_.values[internals[i].value].device);
    }
  }

  /// An output may be the same view as an input that is last used no later than it is written. Each
  /// stage has three times for that. Operands that it visits element by element have the middle
  /// one. Any other input counts as read after those, and any other output as written before.
  void find_last_uses() {
    schedule_.last_uses.resize(first_internal_);
    size_t time = 0;
    for (const Stage& stage : schedule_.stages) {
      time += 3;
      const bool is_scan =
          stage.kind == Stage::Kind::Axis && !graph_.nodes[stage.node].is_reduction();
      const bool updates = stage.kind == Stage::Kind::Library &&
                           graph_.nodes[stage.node].step.op->signature.updates_input;
      for (size_t i = 0; i < stage.operands.size(); ++i) {
        const auto [tensor, value_dtype, level, lookup] = stage.operands[i];
        const size_t root = root_of(tensor);
        if (root >= first_internal_) continue;
        const bool is_elementwise = root == tensor && level == Level::Element &&
                                    lookup == kNoIndex &&
                                    (stage.kind <= Stage::Kind::Rows || is_scan ||
                                     (updates && (i == 0 || i + 1 == stage.operands.size())));
        const size_t use =
            is_elementwise ? time : (root < graph_.inputs.size() ? time + 1 : time - 1);
        // A join writes its output in several stages, of which the first counts.
        size_t& last = schedule_.last_uses[root];
        if (root < graph_.inputs.size() || last == 0) last = std::max(last, use);
      }
    }
  }

  const Graph& graph_;
  Schedule& schedule_;
  const std::span<const Placement::OfNode> places_;
  const size_t first_internal_;
  std::vector<Placement::OfOutput> outputs_;
  /// For each value: whether anything needs it, and whether some stage loads it.
  std::vector<bool> is_read_;
  std::vector<bool> is_in_memory_;
  /// The tensor that has each value after the stages so far, or kNoIndex.
  std::vector<size_t> tensors_;
};

}  // namespace

Schedule::Schedule(const Graph& graph, const Shapes& shapes) {
  const Node& first = graph.nodes[0];
  updates_first_input = first.axes && first.axes->signature.updates_input;
  if (first.kind == Node::Kind::Transfer || (graph.is_eager && first.kind == Node::Kind::Library))
    return;
  first.step.op != nullptr ? void(placement = Placement(graph, shapes))
                           : void(placement.nodes.emplace_back());
  Scheduler(graph, *this).run();
}

}  // namespace stridewise::graph
