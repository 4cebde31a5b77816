#include "phases.h"

namespace stridewise::cpu {
namespace {

using Kind = PhaseProgram::Tensor::Kind;

/// A value that takes more additions than this is cheaper to keep than to compute again.
constexpr int64_t kKeepingCost = 2;

std::vector<Program::Role> roles_of(std::span<const PhaseProgram::Tensor> tensors,
                                    bool lines_are_rows) {
  std::vector<Program::Role> roles;
  roles.reserve(tensors.size());
  for (const PhaseProgram::Tensor& tensor : tensors)
    roles.push_back({tensor.kind == Kind::Operand, lines_are_rows && tensor.kind == Kind::RowValue,
                     tensor.reduction});
  return roles;
}

}  // namespace

PhaseProgram::PhaseProgram(const Target& target, graph::Part steps, std::vector<Tensor> all,
                           bool lines_are_rows)
    : part(std::move(steps)),
      tensors(std::move(all)),
      program(target, part.computation, roles_of(tensors, lines_are_rows)) {}

size_t ElementPhases::index_of(const PhaseProgram::Tensor& tensor) {
  const size_t index = std::find(tensors.begin(), tensors.end(), tensor) - tensors.begin();
  if (index < tensors.size()) return index;
  tensors.push_back(tensor);
  tile_bytes += tensor.kind != Kind::Lanes ? itemsize(tensor.dtype) : 0;
  return index;
}

Phases::Phases(const Target& target, const Computation& computation)
    : target(target),
      computation(computation),
      values(graph::values_of(computation)),
      ready_(computation.first_result()) {
  for (const Step& step : computation.steps) {
    if (step.reduces()) {
      add_reduction(step, ready_.size());
      continue;
    }
    size_t ready = 0;
    for (const Use& use : step.inputs) ready = std::max(ready, ready_[use.value]);
    ready_.insert(ready_.end(), step.results.size(), ready);
  }
  for (size_t i = 0; i < computation.outputs.size(); ++i) {
    if (!computation.is_output_per_row(i))
      count_ = std::max(count_, ready_[computation.outputs[i].value] + 1);
  }
  add_row_programs();

  const std::vector<size_t> kept_in = choose_kept();
  const std::vector<size_t> none(values.size(), kNoIndex);
  variants_[1] = variants_for(kept_in);
  variants_[0] = kept_in != none ? variants_for(none) : variants_[1];
  for (const ElementPhases::Phase& phase : of_elements(Direction::AcrossByKernels, true).phases)
    cost += std::ssize(phase.feeds) + (phase.steps ? phase.steps->program.cost : 0);
}

int64_t Phases::capacity() const {
  int64_t least = LaneBlock::kBytes;
  for (const Accumulation& accumulation : accumulations)
    least = std::min(least, accumulation.accumulator->capacity);
  return least;
}

size_t Phases::uncopied(size_t value) const {
  if (values[value].step == kNoIndex) return value;
  const Step& step = computation.steps[values[value].step];
  if (!step.is_identity()) return value;
  const auto [source, dtype] = step.inputs[0];
  const bool is_plain =
      dtype == values[value].dtype && dtype == values[source].dtype && !values[source].is_per_row;
  return is_plain ? uncopied(source) : value;
}

void Phases::add_reduction(const Step& step, size_t value) {
  const Use use = {uncopied(step.inputs[0].value), step.inputs[0].dtype};
  const auto [reducer, element] = target.reducer_of(step, computation.is_reproducible);
  const Use input = {use.value, element};
  Accumulation pass = {reducer.accumulator, input, ready_[use.value]};
  if (reducer.survey != nullptr) {
    pass = {reducer.accumulator, input, pass.phase + 1, &reducer,
            add_accumulation({reducer.survey, input, pass.phase})};
  }
  const DType result = step.results[0];
  outcomes.push_back({&step, &reducer, add_accumulation(pass), value,
                      reducer.outcome != result ? target.cast(reducer.outcome, result) : nullptr});
  has_fixed_order |= computation.is_reproducible && step.depends_on_order();
  is_in_order |=
      has_fixed_order || step.op->forms[0].reduction.result == ReductionRule::Result::Index;
  ready_.push_back(pass.phase + 1);
  count_ = std::max(count_, pass.phase + 1);
}

size_t Phases::add_accumulation(const Accumulation& accumulation) {
  const auto known =
      std::find_if(accumulations.begin(), accumulations.end(), [&](const Accumulation& other) {
        return other.accumulator == accumulation.accumulator &&
               other.input.value == accumulation.input.value;
      });
  if (known != accumulations.end()) return known - accumulations.begin();
  accumulations.push_back(accumulation);
  return accumulations.size() - 1;
}

void Phases::add_row_programs() {
  // A step's value gets an array if anything but the steps of its own program uses it.
  std::vector<bool> has_array(values.size());
  for (size_t value = 0; value < values.size(); ++value) {
    const size_t step = values[value].step;
    if (step == kNoIndex) {
      has_array[value] = value < computation.inputs.size();
      continue;
    }
    has_array[value] = computation.steps[step].reduces();
    for (const Use& use : computation.steps[step].inputs) {
      if (!values[value].is_per_row || ready_[use.value] != ready_[value])
        has_array[use.value] = true;
    }
  }
  std::vector<Use> outputs;
  std::vector<PhaseProgram::Tensor> written;
  for (size_t i = 0; i < computation.outputs.size(); ++i) {
    const Use output = computation.outputs[i];
    const size_t operand = computation.inputs.size() + i;
    if (!computation.is_output_per_row(i) || ready_[output.value] != count_)
      has_array[output.value] = true;
    if (!computation.is_output_per_row(i)) continue;
    outputs.push_back(output);
    written.push_back({Kind::Operand, operand, output.dtype});
  }
  for (size_t value = 0; value < values.size(); ++value) {
    const bool is_uniform = values[value].step == kNoIndex && value >= computation.inputs.size();
    if (has_array[value] && values[value].is_per_row && !is_uniform) row_values.push_back(value);
  }

  for (size_t phase = 0; phase <= count_; ++phase) {
    const auto is_due = [&](size_t value) {
      const size_t step = values[value].step;
      return ready_[value] == phase && step != kNoIndex && !computation.steps[step].reduces();
    };
    std::vector<Use> results = phase == count_ ? outputs : std::vector<Use>();
    std::vector<PhaseProgram::Tensor> tensors = phase == count_ ? written : decltype(written)();
    for (const size_t value : row_values) {
      if (!is_due(value)) continue;
      results.push_back({value, values[value].dtype});
      tensors.push_back({Kind::RowValue, value, values[value].dtype});
    }
    auto& program = of_rows.emplace_back();
    if (results.empty()) continue;
    graph::Part part(computation, values, results, is_due);
    for (size_t i = part.inputs.size(); i-- > 0;)
      tensors.insert(tensors.begin(), {Kind::RowValue, part.inputs[i], part.computation.inputs[i]});
    program =
        std::make_unique<const PhaseProgram>(target, std::move(part), std::move(tensors), false);
  }
}

std::vector<size_t> Phases::roots_of(size_t phase) const {
  std::vector<size_t> roots;
  for (const Accumulation& accumulation : accumulations) {
    if (accumulation.phase == phase) roots.push_back(accumulation.input.value);
  }
  for (const Use& output : computation.outputs) {
    if (phase + 1 == count_) roots.push_back(output.value);
  }
  return roots;
}

std::vector<size_t> Phases::choose_kept() const {
  std::vector<int64_t> costs(values.size());
  for (size_t value = computation.first_result(); value < values.size(); ++value) {
    if (values[value].is_per_row) continue;
    const Step& step = computation.steps[values[value].step];
    int64_t total = step.op->forms[step.form].cost;
    for (const Use& use : step.inputs) total += costs[use.value];
    costs[value] = std::min<int64_t>(total, 1 << 20);
  }
  std::vector<size_t> kept_in(values.size(), kNoIndex);
  std::vector<size_t> computed_in(values.size(), kNoIndex);
  for (size_t phase = 0; phase < count_; ++phase) {
    for (std::vector<size_t> pending = roots_of(phase); !pending.empty();) {
      const size_t value = pending.back();
      pending.pop_back();
      if (values[value].is_per_row || values[value].step == kNoIndex || computed_in[value] == phase)
        continue;
      if (computed_in[value] != kNoIndex && costs[value] > kKeepingCost) {
        kept_in[value] = computed_in[value];
        continue;
      }
      computed_in[value] = phase;
      for (const Use& use : computation.steps[values[value].step].inputs)
        pending.push_back(use.value);
    }
  }
  return kept_in;
}

bool Phases::sums_computed_floats(size_t phase) const {
  return !has_fixed_order &&
         std::any_of(accumulations.begin(), accumulations.end(), [&](const Accumulation& each) {
           return each.phase == phase && each.accumulator->action == Link::Action::AddToTotal &&
                  values[each.input.value].step != kNoIndex;
         });
}

Phases::Variants Phases::variants_for(const std::vector<size_t>& kept_in) const {
  const auto make = [&](Direction direction) {
    return std::make_shared<const ElementPhases>(element_phases(direction, kept_in));
  };
  const auto by_kernels = make(Direction::AcrossByKernels);
  bool chains_add_columns = false;
  for (size_t phase = 0; phase < count_; ++phase) chains_add_columns |= sums_computed_floats(phase);
  return {make(Direction::Along), chains_add_columns ? make(Direction::Across) : by_kernels,
          by_kernels};
}

ElementPhases Phases::element_phases(Direction direction,
                                     const std::vector<size_t>& kept_in) const {
  ElementPhases all;
  const auto tensor_of = [&](size_t value) -> PhaseProgram::Tensor {
    const Kind kind = values[value].step == kNoIndex ? Kind::Operand : Kind::Kept;
    return {values[value].is_per_row ? Kind::RowValue : kind, value, values[value].dtype};
  };
  for (size_t index = 0; index < count_; ++index) {
    ElementPhases::Phase& phase = all.phases.emplace_back();
    std::vector<Use> results;
    std::vector<PhaseProgram::Tensor> tensors;
    const auto add_result = [&](Use use, const PhaseProgram::Tensor& tensor) {
      results.push_back(use);
      tensors.push_back(tensor);
    };
    for (size_t value = 0; value < values.size(); ++value) {
      if (kept_in[value] != index) continue;
      add_result({value, values[value].dtype}, tensor_of(value));
      all.kept_bytes += itemsize(values[value].dtype);
    }
    // A chain that adds any columns also adds those of the inputs, which are then read only once.
    const bool sums_in_chain = direction == Direction::Across && sums_computed_floats(index);
    for (size_t i = 0; i < accumulations.size(); ++i) {
      if (accumulations[i].phase != index) continue;
      const Use input = accumulations[i].input;
      const Link::Action action = accumulations[i].accumulator->action;
      const graph::ValueInfo& info = values[input.value];
      const bool is_there = !info.is_per_row && info.dtype == input.dtype &&
                            (info.step == kNoIndex || kept_in[input.value] <= index);
      const bool adds_lines = direction == Direction::Along && Link::reduces(action) &&
                              (!is_there || target.chains.has_wide_groups) && !keeps_fixed_order(i);
      const bool adds_columns = sums_in_chain && action == Link::Action::AddToTotal;
      if (adds_lines || adds_columns) {
        add_result(input, {Kind::Lanes, i, input.dtype,
                           adds_lines ? action : Link::Action::AddColumnsToTotals});
        phase.feeds.push_back({i, all.index_of(tensors.back()), Kind::Lanes});
        continue;
      }
      const PhaseProgram::Tensor reduced = {Kind::Reduced, input.value, input.dtype};
      const PhaseProgram::Tensor read = is_there ? tensor_of(input.value) : reduced;
      const size_t known = all.tensors.size();
      const size_t tensor = all.index_of(read);
      phase.feeds.push_back({i, tensor, read.kind, tensor == known});
      if (!is_there && std::count(tensors.begin(), tensors.end(), reduced) == 0)
        add_result(input, reduced);
    }
    for (size_t i = 0; i < computation.outputs.size() && index + 1 == count_; ++i) {
      const size_t operand = computation.inputs.size() + i;
      if (!computation.is_output_per_row(i))
        add_result(computation.outputs[i], {Kind::Operand, operand, computation.outputs[i].dtype});
    }
    if (results.empty()) continue;
    graph::Part part(computation, values, results, [&](size_t value) {
      return !values[value].is_per_row && values[value].step != kNoIndex && kept_in[value] >= index;
    });
    for (size_t i = part.inputs.size(); i-- > 0;)
      tensors.insert(tensors.begin(), tensor_of(part.inputs[i]));
    for (const PhaseProgram::Tensor& tensor : tensors)
      phase.tensors.push_back(all.index_of(tensor));
    phase.steps = std::make_unique<const PhaseProgram>(target, std::move(part), std::move(tensors),
                                                       direction == Direction::Along);
    all.tile_bytes += phase.steps->program.scratch_bytes;
  }
  return all;
}

}  // namespace stridewise::cpu
