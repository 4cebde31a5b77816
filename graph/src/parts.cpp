#include "stridewise/graph/parts.h"

#include <map>

namespace stridewise::graph {

std::vector<ValueInfo> values_of(const Computation& computation) {
  std::vector<ValueInfo> values;
  values.reserve(computation.first_result() + computation.steps.size());
  for (const DType dtype : computation.inputs)
    values.push_back({dtype, kNoIndex, computation.is_input_per_row(values.size())});
  for (const Use& uniform : computation.uniforms) values.push_back({uniform.dtype, kNoIndex, true});
  for (size_t index = 0; index < computation.steps.size(); ++index) {
    const Step& step = computation.steps[index];
    const bool is_per_row =
        computation.has_rows() &&
        (step.reduces() || std::all_of(step.inputs.begin(), step.inputs.end(), [&](const Use& use) {
           return values[use.value].is_per_row;
         }));
    for (const DType dtype : step.results) values.push_back({dtype, index, is_per_row});
  }
  return values;
}

Part::Part(const Computation& whole, std::span<const ValueInfo> values,
           std::span<const Use> outputs, const std::function<bool(size_t)>& is_computed) {
  enum class Source : uint8_t { Tensor, Uniform, Computed };
  const auto source_of = [&](size_t value) {
    if (value >= whole.inputs.size() && value < whole.first_result()) return Source::Uniform;
    return is_computed(value) ? Source::Computed : Source::Tensor;
  };
  std::map<size_t, Source> needed;
  for (std::vector<Use> pending(outputs.begin(), outputs.end()); !pending.empty();) {
    const size_t value = pending.back().value;
    pending.pop_back();
    const Source source = source_of(value);
    if (!needed.emplace(value, source).second || source != Source::Computed) continue;
    const auto& uses = whole.steps[values[value].step].inputs;
    pending.insert(pending.end(), uses.begin(), uses.end());
  }

  computation.is_reproducible = whole.is_reproducible;
  std::map<size_t, size_t> numbers;
  size_t next = 0;
  for (const auto& [value, source] : needed) {
    if (source != Source::Tensor) continue;
    numbers[value] = next++;
    inputs.push_back(value);
    computation.inputs.push_back(values[value].dtype);
  }
  for (const auto& [value, source] : needed) {
    if (source != Source::Uniform) continue;
    numbers[value] = next++;
    computation.uniforms.push_back(whole.uniforms[value - whole.inputs.size()]);
  }
  for (const auto& [value, source] : needed) {
    if (numbers.contains(value)) continue;
    Step& step = computation.steps.emplace_back(whole.steps[values[value].step]);
    for (Use& use : step.inputs) use.value = numbers[use.value];
    size_t first = value;
    while (first > 0 && values[first - 1].step == values[value].step) --first;
    for (size_t i = 0; i < step.results.size(); ++i) numbers.emplace(first + i, next++);
  }
  for (const Use& output : outputs)
    computation.outputs.push_back({numbers[output.value], output.dtype});
}

}  // namespace stridewise::graph
