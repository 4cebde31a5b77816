#include "stridewise/fuse.h"

#include "own_op.h"
#include "recording.h"
#include "stridewise/runtime/dispatch.h"

namespace stridewise {

Results detail::record(const Op& op, std::span<const Value> arguments, const TypeOptions& types,
                       std::span<const Value> outs) {
  return Recording::record(op, arguments, types, outs);
}

Traced Traced::viewed(const detail::View& view) const {
  return detail::record(detail::view_op(view.kind), std::array<Value, 2>{*this, view.numbers}, {},
                        {})[0]
      .traced();
}

std::vector<Traced> Traced::chunk(int64_t chunks, int64_t dim) const {
  detail::check_chunks(chunks);
  std::vector<Traced> parts;
  parts.reserve(chunks);
  for (int64_t i = 0; i < chunks; ++i) parts.push_back(viewed({Kind::Chunk, {dim, chunks, i}}));
  return parts;
}

std::vector<Traced> Traced::split(const std::vector<int64_t>& lengths, int64_t dim) const {
  std::vector<Traced> parts;
  for (const detail::View& view : detail::split_views(lengths, dim)) parts.push_back(viewed(view));
  return parts;
}

Traced Traced::flip(const Dims& dims) const { return copy(viewed({Kind::Flip, dims})); }

Tracer::Tracer(size_t input_count) : recording_(std::make_shared<detail::Recording>(input_count)) {}

Traced Tracer::value(size_t index) const { return recording_->value(index); }

size_t Tracer::index_of(const Traced& value) const { return recording_->index_of(value); }

Traced Tracer::base_of(const Traced& value) const { return recording_->base_of(value); }

Traced Tracer::traced(const Value& value) const { return recording_->traced(value); }

void Tracer::observe(const std::function<void()>& code) const {
  const runtime::ObserverScope observed(&recording_->prelude());
  code();
}

FusedFunction Tracer::up_to(const Traced& value) const {
  return function_of(recording_->trace_of({&value, 1}));
}

std::optional<Scalar> Tracer::evaluate(const Traced& value,
                                       std::span<const std::optional<Scalar>> inputs) const {
  const size_t index = index_of(value);
  std::vector<std::optional<Scalar>> numbers(inputs.begin(), inputs.end());
  numbers.resize(recording_->trace().input_count);
  for (const Trace::Call& call : recording_->trace().calls) {
    if (numbers.size() > index) break;
    bool is_known = call.op != nullptr && call.op->is_elementwise() && call.outs.empty();
    const PerOperand<Argument> arguments = call.with_values([&](size_t used) {
      is_known = is_known && numbers[used];
      return Operand(numbers[used].value_or(0));
    });
    if (is_known && graph::is_step_on_scalars(arguments, call.types)) {
      PerOperand<DType> dtypes;
      for (const Scalar& result :
           graph::compute_step(*call.op, arguments, dtypes, runtime::run_graph))
        numbers.emplace_back(result);
    }
    numbers.resize(call.first_value + call.result_count);
  }
  return numbers[index];
}

FusedFunction Tracer::finish(std::span<const Traced> outputs, const FusedFunction* earlier) {
  Trace trace = recording_->finish(outputs);
  const Trace* known = earlier != nullptr ? earlier->handle().op().trace : nullptr;
  if (known != nullptr && detail::compile_alike(trace, *known)) {
    trace.serial = known->serial;
    trace.identity = known->identity;
  }
  return function_of(std::move(trace));
}

FusedFunction Tracer::function_of(Trace trace) {
  const auto op = std::make_shared<detail::OwnOp>(std::move(trace));
  op->set_owner(op);
  return FusedFunction({op, &op->handle()});
}

size_t FusedFunction::step_count() const {
  const Trace& trace = *handle_->op().trace;
  return trace.calls.size() - trace.captures.size();
}

void FusedFunction::run(std::span<const Argument> inputs, const TypeOptions& types,
                        const Context& context, std::span<std::optional<Tensor>> results) const {
  runtime::dispatch(handle_->op(), inputs, types, context, results);
}

}  // namespace stridewise
