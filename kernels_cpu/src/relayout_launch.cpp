// A tile of a stage with rows spans one reduced loop and one kept loop. If an input is dense along
// one reduced loop and the output along another, the tile misses one of the two, and that operand
// would go an element at a time. The same holds for two kept loops. Such an input is first copied
// into the output's layout, in slices that stay in the cache where the shape allows.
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

/// A smaller plan does not pay for a second launch.
constexpr int64_t kLeastRelaidElements = 1024;
/// The elements of a slice, unless one step of the outermost loop has more, or that cannot be cut.
constexpr int64_t kSliceElements = 32 << 10;

/// The first output that has more than one element for each row, or null.
const PlanOperand* element_output(const Plan& plan) {
  const auto found = std::find_if(plan.outputs().begin(), plan.outputs().end(),
                                  [](const PlanOperand& output) { return output.strides[0] != 0; });
  return found != plan.outputs().end() ? &*found : nullptr;
}

/// Whether each row of an operand has cache lines of its own, so that any kept loop suits it.
bool has_long_rows(const Plan& plan, const PlanOperand& operand) {
  const size_t loop = operand.densest_loop();
  return loop < plan.reduced_loops &&
         std::abs(operand.strides[loop]) * plan.sizes[loop] >= int64_t{kAlignment};
}

bool needs_copy(const Plan& plan, const PlanOperand& input) {
  const PlanOperand& output = *element_output(plan);
  const auto differ = [&](size_t own, size_t wanted) {
    return own != wanted && input.strides[own] != 0 && input.strides[wanted] != 0 &&
           (own < plan.reduced_loops) == (wanted < plan.reduced_loops);
  };
  if (differ(input.densest_loop(), output.densest_loop())) return true;
  // Short rows share their cache lines along a kept loop, so that loop must agree too. An input
  // with one element for each row is too small to matter.
  if (input.strides[0] == 0 || (has_long_rows(plan, input) && has_long_rows(plan, output)))
    return false;
  return differ(densest_kept_loop(plan, input), densest_kept_loop(plan, output));
}

/// The loops as the dimensions of a tensor, whose innermost is its last.
Dims as_dimensions(Dims loops) {
  std::reverse(loops.begin(), loops.end());
  return loops;
}

/// An operand as a tensor over loops of these sizes. It has size 1 where it is broadcast.
TensorSpec spec_over(Dims sizes, const PlanOperand& operand) {
  Dims strides = operand.strides;
  for (size_t loop = 0; loop < sizes.size(); ++loop) {
    strides[loop] /= itemsize(operand.dtype);
    if (strides[loop] == 0) sizes[loop] = 1;
  }
  return {operand.dtype, as_dimensions(sizes), as_dimensions(strides)};
}

/// A dense tensor like `spec`, with its dimensions in the order of `model`'s strides.
TensorSpec laid_out_like(const TensorSpec& spec, const TensorSpec& model) {
  Dims order = spec.shape();
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return std::abs(model.strides()[a]) < std::abs(model.strides()[b]);
  });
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
  RelaidSlice(const CompiledStage& rows, const Plan& plan, bool in_order, int64_t length) {
    Dims sizes = plan.sizes;
    sizes[sizes.size() - 1] = length;
    const TensorSpec model = spec_over(sizes, *element_output(plan));
    std::vector<TensorSpec> specs;
    specs.reserve(plan.operands.size());
    PerOperand<detail::LoopOperand> operands;
    for (size_t i = 0; i < plan.operands.size(); ++i) {
      const PlanOperand& operand = plan.operands[i];
      TensorSpec& spec = specs.emplace_back(spec_over(sizes, operand));
      operands.push_back({&spec, operand.value_dtype, operand.is_new});
      if (i >= plan.input_count || !needs_copy(plan, operand)) continue;
      const TensorSpec original = std::exchange(spec, laid_out_like(spec, model));
      copies_.emplace_back(i, bytes_, original, spec);
      bytes_ += detail::whole_lines(spec.end_offset());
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
  RelayoutLaunch(const CompiledStage& rows, const Plan& plan, bool in_order)
      : plan_(plan), outermost_(plan.sizes.size() - 1), length_(plan.sizes[outermost_]) {
    const int64_t size = plan.sizes[outermost_];
    // If a cut would split an operand's cache lines, there is one slice.
    const auto is_dense_there = [&](const PlanOperand& operand) {
      const bool is_per_row = operand.strides[0] == 0;
      const int64_t stride = std::abs(operand.strides[outermost_]);
      return operand.densest_loop() == outermost_ ||
             (!is_per_row && stride != 0 && stride < int64_t{kAlignment});
    };
    if (std::none_of(plan.operands.begin(), plan.operands.end(), is_dense_there))
      length_ = std::clamp<int64_t>(kSliceElements / (plan.numel / size), 1, size);
    full_slice_ = std::make_unique<const RelaidSlice>(rows, plan, in_order, length_);
    if (size % length_ != 0)
      last_slice_ = std::make_unique<const RelaidSlice>(rows, plan, in_order, size % length_);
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
  int64_t length_;
  std::unique_ptr<const RelaidSlice> full_slice_;
  /// For a shorter slice at the end, or null.
  std::unique_ptr<const RelaidSlice> last_slice_;
};

class CompiledRelayout final : public CompiledStage {
 public:
  CompiledRelayout(std::unique_ptr<CompiledStage> rows, bool in_order)
      : rows_(std::move(rows)), in_order_(in_order) {}

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override {
    return pays(plan) ? construct<RelayoutLaunch>(memory, *rows_, plan, in_order_)
                      : rows_->launch_for(plan, memory);
  }

 private:
  bool pays(const Plan& plan) const {
    const PlanOperand* output = element_output(plan);
    if (output == nullptr || plan.numel < kLeastRelaidElements) return false;
    // In order, the tiles must lie along the first reduced loop, whatever the layout.
    const size_t wanted = output->densest_loop();
    if (in_order_ && wanted != 0 && wanted < plan.reduced_loops) return false;
    return std::any_of(plan.inputs().begin(), plan.inputs().end(),
                       [&](const PlanOperand& input) { return needs_copy(plan, input); });
  }

  const std::unique_ptr<CompiledStage> rows_;
  const bool in_order_;
};

}  // namespace

std::unique_ptr<CompiledStage> with_relayout(std::unique_ptr<CompiledStage> rows, bool in_order) {
  return std::make_unique<CompiledRelayout>(std::move(rows), in_order);
}

}  // namespace stridewise::cpu
