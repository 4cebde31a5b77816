// Runs a stage with rows slice by slice, each time after the copies of relayout_choice.h.
#include "relayout_launch.h"

#include <list>
#include <numeric>

#include "elementwise_launch.h"
#include "held_launch.h"
#include "parallel.h"
#include "row_tiling.h"
#include "scratch.h"

namespace stridewise::cpu {
namespace {

/// The loops as the dimensions of a tensor, whose innermost is its last.
Dims as_dimensions(Dims loops) {
  std::reverse(loops.begin(), loops.end());
  return loops;
}

/// An operand as a tensor over loops of these sizes. It has size 1 where it is broadcast, but for
/// the `expanded` loops.
TensorSpec spec_over(Dims sizes, const PlanOperand& operand, DimSet expanded = {}) {
  Dims strides = operand.strides;
  for (size_t loop = 0; loop < sizes.size(); ++loop) {
    strides[loop] /= itemsize(operand.dtype);
    if (strides[loop] == 0 && !expanded[loop]) sizes[loop] = 1;
  }
  return {operand.dtype, as_dimensions(sizes), as_dimensions(strides)};
}

/// A dense tensor like `spec`, with its dimensions in the order of `model`'s strides. Those along
/// which that is broadcast go outermost.
TensorSpec laid_out_like(const TensorSpec& spec, const TensorSpec& model) {
  Dims order = spec.shape();
  std::iota(order.begin(), order.end(), 0);
  const auto rank_of = [&](int64_t dim) {
    return model.strides()[dim] != 0 ? std::abs(model.strides()[dim]) : INT64_MAX;
  };
  std::sort(order.begin(), order.end(),
            [&](int64_t a, int64_t b) { return rank_of(a) < rank_of(b); });
  Strides strides = spec.strides();
  for (int64_t stride = 1; const int64_t dim : order)
    strides[dim] = std::exchange(stride, stride * spec.shape()[dim]);
  return {spec.dtype(), spec.shape(), strides};
}

/// Copies an input to `offset` bytes into the scratch memory.
struct InputCopy {
  InputCopy(size_t input, int64_t offset, const TensorSpec& from, const TensorSpec& to)
      : input(input),
        offset(offset),
        computation{{from.dtype()}, {}, {}, {{0, from.dtype()}}, {}},
        stage(compile_elementwise(computation)) {
    const detail::LoopOperand operands[] = {{&from, from.dtype(), false}, {&to, to.dtype(), false}};
    detail::plan_loops(plan, from.shape(), kCpu, operands, 1);
    launch.emplace(*stage, plan);
  }

  const size_t input;
  const int64_t offset;
  const Computation computation;
  const std::unique_ptr<CompiledStage> stage;
  Plan plan;
  std::optional<HeldLaunch> launch;
};

/// The copies, and then the stage, for `length` steps of a plan's outermost loop.
class RelaidSlice {
 public:
  RelaidSlice(const CompiledStage& rows, const Plan& plan, const Relayout& relayout, bool in_order,
              int64_t length) {
    Dims sizes = plan.sizes;
    sizes[sizes.size() - 1] = length;
    const TensorSpec model = spec_over(sizes, plan.operands[relayout.model]);
    std::vector<TensorSpec> specs;
    specs.reserve(plan.operands.size());
    PerOperand<detail::LoopOperand> operands;
    for (const PlanOperand& operand : plan.operands)
      operands.push_back(
          {&specs.emplace_back(spec_over(sizes, operand)), operand.value_dtype, operand.is_new});
    for (const auto [input, expanded] : relayout.copies) {
      const TensorSpec original = spec_over(sizes, plan.operands[input], expanded);
      specs[input] = laid_out_like(original, model);
      copies_.emplace_back(input, bytes_, original, specs[input]);
      bytes_ += detail::whole_lines(specs[input].end_offset());
    }
    DimSet reduced;
    for (size_t loop = 0; loop < plan.reduced_loops; ++loop) reduced.set(sizes.size() - 1 - loop);
    detail::plan_rows(plan_, as_dimensions(sizes), reduced, in_order, kCpu, operands,
                      plan.input_count);
    launch_.emplace(rows, plan_);
  }

  /// `starts` has each operand's first element in the slice.
  void run(PerOperand<std::byte*> starts, const Uniform* uniforms, const Context& context) const {
    const ThreadScratch scratch(bytes_);
    for (const InputCopy& copy : copies_) {
      std::byte* const tensors[] = {starts[copy.input], scratch.data() + copy.offset};
      (*copy.launch)->run(tensors, uniforms, context);
      starts[copy.input] = tensors[1];
    }
    (*launch_)->run(starts.data(), uniforms, context);
  }

 private:
  std::list<InputCopy> copies_;
  int64_t bytes_ = 0;
  Plan plan_;
  std::optional<HeldLaunch> launch_;
};

class RelayoutLaunch final : public Launch {
 public:
  RelayoutLaunch(const CompiledStage& rows, const Plan& plan, const Relayout& relayout,
                 bool in_order)
      : plan_(plan), outermost_(plan.sizes.size() - 1), length_(relayout.slice_length) {
    const int64_t size = plan.sizes[outermost_];
    full_slice_ = std::make_unique<const RelaidSlice>(rows, plan, relayout, in_order, length_);
    if (size % length_ != 0)
      last_slice_ =
          std::make_unique<const RelaidSlice>(rows, plan, relayout, in_order, size % length_);
  }

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& context) const override {
    const int64_t full_count = plan_.sizes[outermost_] / length_;
    const int64_t slices = full_count + (last_slice_ ? 1 : 0);
    const int64_t work = work_of(plan_.numel, 4);
    // A few large slices run one after another, each on all threads.
    const bool shares_slices =
        slices < thread_count(context, work) && plan_.numel / slices > kLargestUncutBlock;
    for_ranges(context, slices, shares_slices ? 0 : work, [&](int64_t begin, int64_t end) {
      for (int64_t slice = begin; slice < end; ++slice)
        (slice < full_count ? full_slice_ : last_slice_)
            ->run(starts_of(slice, tensors), uniforms, context);
    });
  }

 private:
  PerOperand<std::byte*> starts_of(int64_t slice, std::byte* const* tensors) const {
    PerOperand<std::byte*> starts;
    for (const PlanOperand& operand : plan_.operands)
      starts.push_back(tensors[starts.size()] + operand.offset +
                       slice * length_ * operand.strides[outermost_]);
    return starts;
  }

  const Plan& plan_;
  const size_t outermost_;
  const int64_t length_;
  std::unique_ptr<const RelaidSlice> full_slice_;
  /// For a shorter slice at the end, or null.
  std::unique_ptr<const RelaidSlice> last_slice_;
};

class CompiledRelayout final : public CompiledStage {
 public:
  CompiledRelayout(std::unique_ptr<CompiledStage> rows, RelayoutLimits limits)
      : rows_(std::move(rows)), limits_(limits) {}

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override {
    const std::optional relayout = choose_relayout(plan, limits_);
    return relayout
               ? construct<RelayoutLaunch>(memory, *rows_, plan, *relayout, limits_.keeps_order)
               : rows_->launch_for(plan, memory);
  }

 private:
  const std::unique_ptr<CompiledStage> rows_;
  const RelayoutLimits limits_;
};

}  // namespace

std::unique_ptr<CompiledStage> with_relayout(std::unique_ptr<CompiledStage> rows,
                                             RelayoutLimits limits) {
  return std::make_unique<CompiledRelayout>(std::move(rows), limits);
}

}  // namespace stridewise::cpu
