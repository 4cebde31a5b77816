#include "executable.h"

#include "devices.h"
#include "library.h"
#include "stridewise/detail/fail.h"

namespace stridewise::runtime {

using graph::InternalTensor;
using graph::Stage;

namespace {

/// Where one of a join's inputs lies in its result. `start` is its place along the joined
/// dimension, and moves on to that of the next input.
detail::Viewed part_of(const TensorSpec& whole, const graph::Node& join, const Shape& part,
                       int64_t& start) {
  const bool stacks = join.step.op->id == OpId::stack;
  if (!stacks && part == Shape{0}) return {{whole.dtype(), part, whole.device()}};
  const auto dim = static_cast<int64_t>(
      detail::wrap_dim(join.step.op->name, join.axes->arguments.integer("dim"), whole.dim()));
  const int64_t first = std::exchange(start, start + (stacks ? 1 : part[dim]));
  return detail::view_of(whole, stacks ? detail::View{detail::ViewKind::Select, {dim, first}}
                                       : detail::View::slice(dim, first, start, 1));
}

/// Aligns the sources and the indices of a stage's lookups, and keeps their new specs in `storage`.
void align_lookups(const graph::Graph& graph, const graph::Shapes& shapes, const Stage& stage,
                   std::span<detail::LoopOperand> operands, PerOperand<TensorSpec>& storage) {
  storage.reserve(operands.size());
  size_t next = stage.computation.inputs.size();
  for (size_t input = 0; input < stage.computation.inputs.size(); ++input) {
    const size_t node = stage.operands[input].lookup;
    if (node == kNoIndex) continue;
    const graph::Indexing& indexing = *graph.nodes[node].indexing;
    const Shape& picked = shapes.of_node(node).shape();
    const TensorSpec& source = *operands[input].spec;
    operands[input].spec = &storage.emplace_back(indexing.aligned_source(source, picked));
    for (const int64_t dim : indexing.dims) {
      detail::LoopOperand& index = operands[next++];
      index.spec = &storage.emplace_back(indexing.aligned_index(*index.spec, source.dim(), picked));
      index.indexed_size = source.shape()[dim];
      index.indexed_stride = graph::moving_stride(source, dim) * itemsize(source.dtype());
    }
  }
}

}  // namespace

inline Specialization::StagePlan& Specialization::emptied_stage(size_t index) {
  if (index == kUsualStages + more_stages_.size())
    more_stages_.push_back(std::make_unique<StagePlan>());
  auto& found = const_cast<StagePlan&>(stage(index));
  found.reset();
  return found;
}

Executable::Executable(const graph::Graph& graph, const graph::Shapes& shapes,
                       graph::Dispatch dispatch)
    : graph_(graph), schedule_(graph, shapes), dispatch_(dispatch) {
  for (const Stage& stage : schedule_.stages) {
    compiled_.push_back(stage.kind != Stage::Kind::Library
                            ? backend_of(stage.device).compile(stage.computation)
                            : nullptr);
  }
  has_plain_stage_ = compiled_.size() == 1 && compiled_[0] != nullptr &&
                     schedule_.internals.empty() && !schedule_.stages[0].operands.empty();
  for (size_t i = 0; has_plain_stage_ && i < schedule_.stages[0].operands.size(); ++i) {
    const auto& operands = schedule_.stages[0].operands;
    has_plain_stage_ = operands[i].tensor == operands[0].tensor + i;
  }
}

void Executable::specialize(const graph::Shapes& shapes, Specialization& specialization) const {
  specialization.aliases.plan(
      shapes.tensors, shapes.inputs.size(),
      [this](size_t output, size_t input) { return schedule_.allows_in_place(output, input); });
  specialization.workspace_bytes = 0;
  if (has_plain_stage_ &&
      std::find(shapes.outs.begin(), shapes.outs.end(), nullptr) == shapes.outs.end())
    return plan_stages(shapes, shapes.tensors, specialization);

  PerTensor<const TensorSpec*> specs;
  for (const TensorSpec* input : shapes.inputs) specs.push_back(input);
  auto& results = specialization.results;
  while (results.size() < shapes.outs.size()) results.emplace_back();
  for (size_t i = 0; i < shapes.outs.size(); ++i) {
    if (shapes.outs[i] == nullptr || takes_tensors()) results[i] = shapes.new_result(i);
    specs.push_back(shapes.outs[i] != nullptr ? shapes.outs[i] : &results[i]);
  }
  detail::SmallVector<TensorSpec, 16> internals;
  if (!schedule_.internals.empty()) plan_internals(shapes, specs, internals, specialization);
  specialization.specs_.clear();
  if (takes_tensors() || std::count(compiled_.begin(), compiled_.end(), nullptr) != 0) {
    for (const TensorSpec* spec :
         std::span(specs).first(takes_tensors() ? shapes.inputs.size() : specs.size()))
      specialization.specs_.push_back(*spec);
  }
  plan_stages(shapes, specs, specialization);
}

void Executable::plan_internals(const graph::Shapes& shapes, PerTensor<const TensorSpec*>& specs,
                                detail::SmallVector<TensorSpec, 16>& storage,
                                Specialization& specialization) const {
  // A prepared call keeps its schedule for all sizes, and those can change a value's layout.
  const auto refuse_sizes = [&] {
    detail::fail(ErrorCode::Shape, graph_.name,
                 "at these sizes a reshape needs a copy, which it did not when it was prepared");
  };
  auto& sizes = specialization.buffer_bytes_;
  sizes.clear();
  while (sizes.size() < schedule_.buffers.size()) sizes.push_back(0);
  specialization.offsets_.clear();
  storage.reserve(schedule_.internals.size());
  int64_t joined = 0;
  for (const auto [kind, value, base, join, part] : schedule_.internals) {
    const auto [source, node, dtype, device, layout_index] = graph_.values[value];
    const TensorSpec& layout = *shapes.of_value(value);
    int64_t offset = 0;
    if (kind == InternalTensor::Kind::Part) {
      if (part == 0) joined = 0;
      const detail::Viewed place =
          part_of(*specs[base], graph_.nodes[join], layout.shape(), joined);
      storage.push_back(place.spec);
      offset = place.offset;
    } else if (kind == InternalTensor::Kind::Reshaped) {
      const std::optional<TensorSpec> spec = detail::reshaped(*specs[base], layout.shape());
      spec ? storage.push_back(*spec) : refuse_sizes();
    } else if (graph_.is_elementwise ||
               (kind == InternalTensor::Kind::Stored && !layout.is_dense())) {
      storage.emplace_back(dtype, layout.shape(), device);
    } else {
      storage.emplace_back(dtype, layout.shape(), layout.strides(), device);
    }
    specs.push_back(&storage.back());
    const bool is_view = kind == InternalTensor::Kind::View;
    if (is_view && shapes.needs_copy(node)) refuse_sizes();
    specialization.offsets_.push_back(is_view ? shapes.offset_of(node) * itemsize(dtype) : offset);
    if (kind == InternalTensor::Kind::Stored)
      sizes[base] = std::max(sizes[base], detail::whole_lines(storage.back().end_offset()));
  }
  detail::SmallVector<int64_t, 16> starts;
  int64_t& total = specialization.workspace_bytes;
  for (size_t buffer = 0; buffer < sizes.size(); ++buffer) {
    starts.push_back(schedule_.buffers[buffer].is_cpu() ? total : 0);
    // No memory is this large, so the exact sum does not matter beyond it.
    if (schedule_.buffers[buffer].is_cpu())
      total = std::min(total + sizes[buffer], int64_t{1} << 59);
  }
  for (size_t i = 0; i < schedule_.internals.size(); ++i) {
    if (schedule_.internals[i].kind == InternalTensor::Kind::Stored)
      specialization.offsets_[i] = starts[schedule_.internals[i].base];
  }
}

void Executable::plan_stages(const graph::Shapes& shapes, graph::Specs specs,
                             Specialization& specialization) const {
  size_t index = 0;
  for (const Stage& stage : schedule_.stages) {
    const CompiledStage* compiled = compiled_[index].get();
    Specialization::StagePlan& planned = specialization.emptied_stage(index++);
    const TensorSpec* extent =
        stage.extent != kNoIndex ? shapes.of_value(stage.extent) : &shapes.of_node(stage.node);
    if (compiled == nullptr) planned.is_needed = !checks_as_it_reads(stage, shapes);
    if (compiled == nullptr ||
        (stage.node != kNoIndex ? shapes.of_node(stage.node) : *extent).numel() == 0)
      continue;
    PerTensor<detail::LoopOperand> operands(stage.operands.size());
    detail::LoopOperand* operand = operands.data();
    for (const auto [tensor, value_dtype, level, lookup] : stage.operands) {
      const size_t output = tensor - shapes.inputs.size();
      *operand++ = {specs[tensor], value_dtype,
                    output < shapes.outs.size() &&
                        (shapes.outs[output] == nullptr || graph_.outputs[output].is_new),
                    level == graph::Level::Dropped};
    }
    PerOperand<TensorSpec> aligned;
    if (!stage.computation.lookups.empty()) align_lookups(graph_, shapes, stage, operands, aligned);
    const size_t input_count = stage.computation.inputs.size() + stage.computation.lookups.size();
    if (stage.kind == Stage::Kind::Elementwise) {
      const Shape none;
      detail::plan_loops(planned.plan, extent != nullptr ? extent->shape() : none, stage.device,
                         operands, input_count);
    } else if (const DimSet dims = graph_.nodes[stage.node].axes->dims;
               stage.kind == Stage::Kind::Axis) {
      detail::plan_reduction(planned.plan, operands[0], operands[1], dims, stage.is_in_order);
    } else {
      detail::plan_rows(planned.plan, extent->shape(), dims, stage.is_in_order, stage.device,
                        operands, input_count);
    }
    planned.launch = compiled->launch_for(planned.plan, planned.memory);
  }
  specialization.only_launch = has_plain_stage_ ? specialization.stage(0).launch : nullptr;
  specialization.first_tensor = has_plain_stage_ ? schedule_.stages[0].operands[0].tensor : 0;
}

bool Executable::checks_as_it_reads(const Stage& stage, const graph::Shapes& shapes) const {
  // Not in a fused function, which may read only some of the picked elements, and not with an
  // `out`, which a refusal must leave untouched.
  return graph_.nodes[stage.node].kind == graph::Node::Kind::Lookup && !graph_.is_fused &&
         shapes.of_node(stage.node).numel() != 0 &&
         std::count(shapes.outs.begin(), shapes.outs.end(), nullptr) == std::ssize(shapes.outs);
}

void Executable::run_stages(const Specialization& specialization, const Operands& operands) const {
  const Context& context = operands.context;
  if (takes_tensors()) {
    PerOperand<Tensor> inputs;
    for (const TensorSpec& spec : specialization.specs_)
      inputs.emplace_back(spec, operands.addresses[inputs.size()], nullptr, true);
    return run_library({graph_, graph_.nodes[0], inputs, operands.uniforms, specialization.results,
                        operands.results, context, dispatch_});
  }
  // A GPU's buffers come from its pool, in the order of the stream.
  PerOperand<Tensor> on_gpus;
  for (size_t buffer = 0; buffer < schedule_.buffers.size(); ++buffer) {
    const Device device = schedule_.buffers[buffer];
    if (device.is_cpu()) continue;
    while (on_gpus.size() < buffer) on_gpus.emplace_back();
    on_gpus.emplace_back(backend_of(device).allocate(
        {DType::UInt8, {specialization.buffer_bytes_[buffer]}, device}, context));
  }
  operands.workspace.lend(specialization.workspace_bytes, context, [&](std::byte* workspace) {
    PerTensor<std::byte*> all(graph_.inputs.size() + graph_.outputs.size());
    std::copy_n(operands.addresses, all.size(), all.data());
    const int64_t* offset = specialization.offsets_.data();
    for (const auto [kind, value, base, join, part] : schedule_.internals) {
      std::byte* start = kind != InternalTensor::Kind::Stored ? all[base] : workspace;
      if (kind == InternalTensor::Kind::Stored && !schedule_.buffers[base].is_cpu())
        start = static_cast<std::byte*>(on_gpus[base].mutable_data_ptr());
      all.push_back(start + *offset++);
    }
    for (size_t index = 0; index < compiled_.size(); ++index) {
      const Stage& stage = schedule_.stages[index];
      PerTensor<std::byte*> tensors;
      for (const Stage::Operand& operand : stage.operands) tensors.push_back(all[operand.tensor]);
      if (compiled_[index] == nullptr) {
        if (specialization.stage(index).is_needed)
          run_library_stage(stage, specialization, tensors.data(), operands);
      } else if (const Launch* launch = specialization.stage(index).launch) {
        launch->run(tensors.data(), operands.uniforms, context);
      }
    }
  });
}

void Executable::run_library_stage(const Stage& stage, const Specialization& specialization,
                                   std::byte* const* tensors, const Operands& operands) const {
  PerOperand<Tensor> inputs;
  PerOperand<TensorSpec> inferred;
  PerOperand<std::optional<Tensor>> results;
  for (const Stage::Operand& operand : stage.operands) {
    const TensorSpec& spec = specialization.specs_[operand.tensor];
    if (inputs.size() < stage.computation.inputs.size()) {
      inputs.emplace_back(spec, *tensors++, nullptr, true);
      continue;
    }
    results.emplace_back(std::in_place, spec, *tensors++, nullptr, false);
    inferred.emplace_back(operand.value_dtype, spec.shape(), spec.device());
  }
  run_library({graph_, graph_.nodes[stage.node], inputs, operands.uniforms, inferred, results,
               operands.context, dispatch_});
}

}  // namespace stridewise::runtime
