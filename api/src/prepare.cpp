#include "prepare.h"

#include "fused_call.h"
#include "stridewise/detail/fail.h"
#include "stridewise/trace.h"

namespace stridewise {
namespace {

using detail::fail;

const TensorSpec* tensor_in(const Argument& argument) {
  const auto* operand = std::get_if<Operand>(&argument);
  return operand != nullptr && !operand->is_scalar() ? &operand->spec() : nullptr;
}

std::vector<TensorSpec> tensors_among(std::span<const Argument> arguments) {
  std::vector<TensorSpec> specs;
  for (const Argument& argument : arguments) {
    if (const TensorSpec* spec = tensor_in(argument)) specs.push_back(*spec);
  }
  return specs;
}

/// Adds the passes of an elementwise op, or returns false if it has none.
bool add_passes(detail::Passes& passes, const Op& op, std::span<const Argument> arguments,
                const TypeOptions& types, std::span<const TensorSpec* const> outs,
                std::span<const TensorSpec> results) {
  if (!op.is_elementwise()) return false;
  const OpRequest lowered(op, arguments, outs, types);
  const Request request = lowered.request();
  const Inference inference = infer(request);
  if (detail::crosses_devices(request, inference)) return false;
  const auto tensors_before = [&](size_t end) {
    return tensors_among(arguments.first(end)).size();
  };
  PerOperand<size_t> tensors;
  PerOperand<const TensorSpec*> specs;
  for (const Operand& input : request.inputs)
    tensors.push_back(input.is_scalar() ? detail::Passes::kScalar
                                        : tensors_before(lowered.parameter_of(tensors.size())));
  for (const TensorSpec& result : results) {
    tensors.push_back(tensors_before(arguments.size()) + specs.size());
    specs.push_back(&result);
  }
  const Plan plan = detail::plan_loops(request, inference, specs);
  for (size_t i = 0; i < plan.input_count; ++i) {
    const auto guard = detail::guard_of(op.name, request.input_names, request.rule, types.rules, i,
                                        {0, inference.inputs[i]});
    if (guard) passes.add(plan.only_input(i), {{}, {}, &*guard}, {&tensors[i], 1});
  }
  const Step step = lowered.step(inference);
  passes.add(plan, {{&step, 1}, detail::results_of(step)}, tensors);
  return true;
}

}  // namespace

class PreparedCall::Plan {
 public:
  Plan(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
       std::span<const TensorSpec* const> outs)
      : op_(op), name_(op.name), types_(types) {
    std::vector<TensorSpec> specs = tensors_among(arguments);
    input_count_ = specs.size();
    const std::vector<TensorSpec> results = detail::infer_op(op, arguments, types, outs);
    specs.insert(specs.end(), results.begin(), results.end());
    for (const TensorSpec& spec : specs) {
      if (spec.has_unknown_size()) {
        fail(ErrorCode::Shape, name_,
             "a tensor has shape {}, but a prepared call needs known sizes, as the ops that end in "
             "_into have",
             spec.shape());
      }
      checks_.push_back(
          {spec.numel() == 0 ? 0 : static_cast<uintptr_t>(itemsize(to_real(spec.dtype()))) - 1,
           spec.numel() == 0 ? 0U : 1U});
    }
    if (op.trace != nullptr) {
      captures_ = op.trace->captures;
      passes_ = detail::plan_fused(op, arguments, types, outs);
    } else {
      const bool has_passes = add_passes(passes_, op, arguments, types, outs, results);
      passes_.set_tensors(std::move(specs), input_count_, has_passes);
      if (!has_passes) keep(arguments);
    }
    if (results.size() == 1 && captures_.empty() &&
        passes_.footprints().pair_count() == input_count_)
      only_launch_ = passes_.only_launch();
  }

  std::span<const TensorSpec> inputs() const { return passes_.inputs().first(input_count_); }
  std::span<const TensorSpec> results() const { return passes_.results(); }

  /// The usual calls have their checks unrolled. Any doubt sends them the long way.
  void run(std::span<const void* const> inputs, std::span<void* const> results,
           const Context& context) const {
    if (only_launch_ != nullptr && inputs.size() == input_count_ && results.size() == 1) {
      const auto run_few = [&](auto... few) { return try_run(results[0], context, few...); };
      if (inputs.size() == 2 ? run_few(inputs[0], inputs[1])
                             : inputs.size() == 1 && run_few(inputs[0]))
        return;
    }
    check_and_run(inputs, results, context);
  }

 private:
  /// What an address must not have set, and what it must not be below.
  struct Check {
    bool passes(const void* pointer) const {
      const auto address = reinterpret_cast<uintptr_t>(pointer);
      return (address & low_bits) == 0 && address >= lowest;
    }

    uintptr_t low_bits;
    uintptr_t lowest;
  };

  [[gnu::always_inline]] bool try_run(void* result, const Context& context, auto... inputs) const {
    size_t index = 0;
    const auto is_plain = [&](const void* input) {
      return checks_[index].passes(input) && !passes_.footprints().meet(index++, result, input);
    };
    if (!(is_plain(inputs) && ...) || !checks_[index].passes(result)) return false;
    std::byte* const data[] = {detail::as_address(inputs)..., detail::as_address(result)};
    only_launch_->run(data, context);
    return true;
  }

  [[gnu::noinline]] void check_and_run(std::span<const void* const> inputs,
                                       std::span<void* const> results,
                                       const Context& context) const {
    if (inputs.size() != input_count_ || inputs.size() + results.size() != checks_.size())
      refuse_counts(inputs.size(), results.size());
    std::array<std::byte*, kMaxFusedInputs + kMaxFusedOutputs> data;
    std::byte** next = data.data();
    const Check* check = checks_.data();
    const auto add = [&](const void* pointer) {
      if (!check->passes(pointer)) refuse_address(check - checks_.data(), pointer);
      ++check;
      *next++ = detail::as_address(pointer);
    };
    for (const void* input : inputs) add(input);
    for (const Tensor& captured : captures_) *next++ = detail::as_address(captured.data_ptr());
    for (const void* result : results) add(result);
    if (const auto overlap = passes_.find_overlap(data.data()))
      refuse_overlap(overlap->first, overlap->second);
    arguments_.empty() ? passes_.run(data.data(), context) : run_as_call(data.data(), context);
  }

  void keep(std::span<const Argument> arguments) {
    size_t tensors = 0;
    for (Argument argument : arguments) {
      if (tensor_in(argument) != nullptr) argument = Operand(passes_.inputs()[tensors++]);
      if (auto* list = std::get_if<std::span<const int64_t>>(&argument)) {
        dims_ = Dims(list->begin(), list->end());
        *list = {dims_.begin(), dims_.end()};
      }
      arguments_.push_back(argument);
    }
  }

  /// An op without passes checks its kept arguments again, which takes little beside its work.
  [[gnu::noinline]] void run_as_call(std::byte* const* data, const Context& context) const {
    PerOperand<Tensor> tensors;
    PerOperand<Argument> arguments;
    for (const Argument& argument : arguments_) {
      const TensorSpec* spec = tensor_in(argument);
      arguments.push_back(spec != nullptr
                              ? Operand(tensors.emplace_back(*spec, *data++, nullptr, true))
                              : argument);
    }
    PerOperand<std::optional<Tensor>> outs;
    for (const TensorSpec& spec : results())
      outs.emplace_back(std::in_place, spec, *data++, nullptr, false);
    detail::run_op(op_, arguments, types_, context, outs);
  }

  static std::string describe(size_t index, size_t inputs) {
    return index < inputs ? detail::formatted("input {}", index)
                          : detail::formatted("result {}", index - inputs);
  }

  [[noreturn, gnu::noinline]] void refuse_counts(size_t inputs, size_t given) const {
    fail(ErrorCode::InvalidArgument, name_,
         "got {} inputs and {} results, but it is prepared for {} and {}", inputs, given,
         input_count_, results().size());
  }

  [[noreturn, gnu::noinline]] void refuse_address(size_t index, const void* pointer) const {
    fail(ErrorCode::InvalidArgument, name_,
         "{} is at {}, but must not be null, and must be aligned to {} bytes",
         describe(index, input_count_), pointer, checks_[index].low_bits + 1);
  }

  [[noreturn, gnu::noinline]] void refuse_overlap(size_t out, size_t other) const {
    const size_t inputs = passes_.inputs().size();
    fail(ErrorCode::Overlap, name_, "{} overlaps {}, but a prepared call needs them apart",
         describe(out, inputs), describe(other, inputs));
  }

  size_t input_count_ = 0;
  std::vector<Check> checks_;
  std::vector<Tensor> captures_;
  detail::Passes passes_;
  /// Set if that is all that a run does, and each input has a pair in the footprints.
  const Launch* only_launch_ = nullptr;
  /// Only for an op without passes, which is one of the catalogue and so outlives this.
  std::vector<Argument> arguments_;
  Dims dims_;
  const Op& op_;
  std::string name_;
  TypeOptions types_;
};

std::span<const TensorSpec> PreparedCall::inputs() const { return plan_->inputs(); }

std::span<const TensorSpec> PreparedCall::results() const { return plan_->results(); }

void PreparedCall::operator()(std::span<const void* const> inputs, std::span<void* const> results,
                              const Context& context) const {
  plan_->run(inputs, results, context);
}

PreparedCall detail::prepare_op(const Op& op, std::span<const Argument> arguments,
                                const TypeOptions& types, std::span<const TensorSpec* const> outs) {
  return PreparedCall(std::make_shared<const PreparedCall::Plan>(op, arguments, types, outs));
}

}  // namespace stridewise
