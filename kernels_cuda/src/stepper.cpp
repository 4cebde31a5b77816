// Runs a computation that is too large for one kernel in segments: as many steps at a time as the
// interpreter takes, with a temporary for each value that a later segment needs.
#include "stepper.h"

#include "jobs.h"
#include "program.h"
#include "stridewise/graph/liveness.h"
#include "stridewise/graph/parts.h"

namespace stridewise::cuda {
namespace {

/// A segment tries this many steps first, and then half as many until they fit.
constexpr size_t kSegmentSteps = 32;

class Stepper {
 public:
  explicit Stepper(const Run& run)
      : run_(run),
        whole_(run.computation),
        liveness_(whole_),
        infos_(graph::values_of(whole_)),
        values_(infos_.size()),
        temporaries_(infos_.size()),
        first_result_(whole_.first_result()) {
    std::copy(run.plan.inputs().begin(), run.plan.inputs().end(), values_.begin());
  }

  void run() {
    search_values(0, first_result_);
    while (step_ < whole_.steps.size()) {
      const size_t first = first_result_;
      const size_t count = whole_.steps[step_].reduces() ? reduce() : run_segment();
      if (count == 0) return;
      for (const size_t end = step_ + count; step_ < end; ++step_)
        first_result_ += whole_.steps[step_].results.size();
      search_values(first, first_result_);
      for (size_t value = 0; value < first_result_; ++value) {
        if (!liveness_.outlives(value, step_ - 1)) temporaries_[value] = Tensor();
      }
    }
    for (size_t i = 0; i < whole_.outputs.size(); ++i) {
      const PlanOperand& output = run_.plan.outputs()[i];
      const Step copy = copy_step({whole_.outputs[i].value, output.value_dtype});
      start_step(plan_of(copy.inputs, {&output, 1}, whole_.is_output_per_row(i)), copy,
                 run_.context);
    }
  }

 private:
  bool is_per_row(size_t value) const { return whole_.has_rows() && infos_[value].is_per_row; }

  /// Whether the next segment's loops are those of every output, with no check to come before.
  bool can_write_outputs() const {
    for (size_t i = 0; i < whole_.outputs.size(); ++i) {
      if (whole_.is_output_per_row(i) != is_per_row(first_result_)) return false;
    }
    return whole_.checks.empty();
  }

  /// Runs the next steps, and returns how many. It returns 0 if it has written the outputs too.
  size_t run_segment() {
    // Each value that is checked must be stored, so such a computation goes step by step.
    const size_t most = whole_.checks.empty() ? kSegmentSteps : 1;
    size_t count = 0;
    for (size_t value = first_result_; count < most && step_ + count < whole_.steps.size() &&
                                       !whole_.steps[step_ + count].reduces() &&
                                       is_per_row(value) == is_per_row(first_result_);)
      value += whole_.steps[step_ + count++].results.size();
    for (; count > 0; count /= 2) {
      const bool is_last = step_ + count == whole_.steps.size() && can_write_outputs();
      if ((count > 1 || is_last) && interpret_segment(count, is_last)) return is_last ? 0 : count;
    }
    const Step step = run_.step(step_);
    PerOperand<PlanOperand> results;
    for (size_t i = 0; i < step.results.size(); ++i)
      results.push_back(add_temporary(first_result_ + i));
    start_step(plan_of(step.inputs, results, is_per_row(first_result_)), step, run_.context);
    return 1;
  }

  bool interpret_segment(size_t count, bool is_last) {
    std::vector<Use> results = is_last ? whole_.outputs : std::vector<Use>();
    for (size_t value = first_result_;
         !is_last && value < infos_.size() && infos_[value].step < step_ + count; ++value) {
      if (liveness_.outlives(value, step_ + count - 1))
        results.push_back({value, infos_[value].dtype});
    }
    const graph::Part part(whole_, infos_, results,
                           [&](size_t value) { return value >= first_result_; });
    PerOperand<Use> inputs;
    for (const size_t value : part.inputs) inputs.push_back({value, infos_[value].dtype});
    for (const Use& uniform : part.computation.uniforms) {
      const auto found =
          std::find_if(whole_.uniforms.begin(), whole_.uniforms.end(),
                       [&](const Use& known) { return known.value == uniform.value; });
      inputs.push_back({whole_.inputs.size() + (found - whole_.uniforms.begin()), uniform.dtype});
    }
    PerOperand<PlanOperand> outputs;
    for (const Use& result : results)
      outputs.push_back(is_last ? run_.plan.outputs()[outputs.size()]
                                : add_temporary(result.value));
    const Plan plan = plan_of(inputs, outputs, is_per_row(first_result_));
    return plan.numel == 0 || results.empty() ||
           interpret({run_.gpu, plan, part.computation, run_.uniforms, run_.context});
  }

  size_t reduce() {
    const Step step = run_.step(step_);
    Plan loops = plan_of(step.inputs, {&add_temporary(first_result_), 1}, false);
    loops.reduced_loops = run_.plan.reduced_loops;
    ReductionPlan plan(loops);
    plan.input = loops.operands[0].data;
    plan.output = loops.operands[1].data;
    plan.is_reproducible = whole_.is_reproducible;
    run_.gpu.reduce(plan, *step.op, step.settings[0], run_.context);
    return 1;
  }

  /// Only the interpreter searches, so it gets each value alone, in the dtype that is searched.
  void search_values(size_t begin, size_t end) const {
    for (const ValueCheck& check : whole_.checks) {
      if (check.use.value < begin || check.use.value >= end) continue;
      Tensor memory;
      const PlanOperand searched = temporary(check.use.dtype, false, memory);
      const Step copy = copy_step(check.use);
      start_step(plan_of(copy.inputs, {&searched, 1}, false), copy, run_.context);
      Computation alone = {{check.use.dtype}, {}, {}, {}, {check}};
      alone.checks[0].use.value = 0;
      Plan plan = plan_of({}, {&searched, 1}, false);
      plan.input_count = 1;
      interpret({run_.gpu, plan, alone, nullptr, run_.context});
    }
  }

  /// With `is_per_row`, the plan lacks the reduced loops.
  Plan plan_of(std::span<const Use> inputs, std::span<const PlanOperand> outputs,
               bool is_per_row) const {
    Plan plan;
    plan.sizes = run_.plan.sizes;
    plan.device = run_.plan.device;
    plan.input_count = inputs.size();
    for (const Use& use : inputs)
      plan.operands.emplace_back(values_[use.value]).value_dtype = use.dtype;
    for (const PlanOperand& output : outputs) plan.operands.push_back(output);
    for (size_t loop = 0; is_per_row && loop < run_.plan.reduced_loops; ++loop) {
      plan.sizes.erase(0);
      for (PlanOperand& operand : plan.operands) operand.strides.erase(0);
    }
    plan.numel = 1;
    for (const int64_t size : plan.sizes) plan.numel *= size;
    return plan;
  }

  PlanOperand temporary(DType dtype, bool is_per_row, Tensor& memory) const {
    PlanOperand operand = {.is_on_cpu = false, .dtype = dtype, .value_dtype = dtype, .strides = {}};
    int64_t count = 1;
    for (size_t loop = 0; loop < run_.plan.sizes.size(); ++loop) {
      const bool repeats = is_per_row && loop < run_.plan.reduced_loops;
      operand.strides.push_back(repeats ? 0 : count * itemsize(dtype));
      count *= repeats ? 1 : run_.plan.sizes[loop];
    }
    memory = run_.gpu.scratch(dtype, count, run_.context);
    operand.data = static_cast<std::byte*>(memory.mutable_data_ptr());
    return operand;
  }

  const PlanOperand& add_temporary(size_t value) {
    return values_[value] = temporary(infos_[value].dtype, is_per_row(value), temporaries_[value]);
  }

  const Run& run_;
  const Computation& whole_;
  const graph::Liveness liveness_;
  const std::vector<graph::ValueInfo> infos_;
  /// Where each value is, if it has been stored.
  std::vector<PlanOperand> values_;
  std::vector<Tensor> temporaries_;
  /// The next step, and its first result.
  size_t step_ = 0;
  size_t first_result_;
};

}  // namespace

void run_in_segments(const Run& run) { Stepper(run).run(); }

}  // namespace stridewise::cuda
