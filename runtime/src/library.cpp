#include "library.h"

#include "devices.h"
#include "picks.h"
#include "recipe.h"
#include "stridewise/reproducible.h"

namespace stridewise::runtime {
namespace {

Tensor copy_to(const LibraryCall& call, const Tensor& source, std::optional<Tensor> out,
               const Context& context, std::optional<DType> dtype = std::nullopt) {
  const Argument argument = source;
  call.dispatch(op_of(OpId::copy), {&argument, 1}, {.dtype = dtype, .casting = Casting::Unsafe},
                context, {&out, 1});
  return *std::move(out);
}

/// Brings the elements to the other device as they are, and there casts and arranges them.
void transfer(const LibraryCall& call) {
  const Tensor& out = *call.results[0];
  const Context& context = call.context;
  Tensor source = call.inputs[0];
  const Backend& from = backend_of(source.device());
  const Backend& to = backend_of(out.device());
  const bool is_between_gpus = !out.device().is_cpu() && !source.device().is_cpu();
  // The stream belongs to the device that the elements go to, if that is a GPU.
  Context at_source = context;
  if (!out.device().is_cpu()) at_source.stream = nullptr;
  if (is_between_gpus) {
    // This refuses a capture. Any of the other device's streams may have written the source.
    to.synchronize(context);
    from.wait_for_device();
  }
  const bool is_gathered = !source.spec().is_dense();
  if (is_gathered) {
    source = copy_to(
        call, source,
        from.allocate(TensorSpec(source.dtype(), source.shape(), source.device()), at_source),
        at_source);
    from.synchronize(at_source);
    // The caller's allocator may have given pinned memory.
    to.keep_for_graph(source, context);
  }
  const std::optional<DType> dtype = call.node.types.dtype;
  // A reproducible call ends with a copy on the device, which gives each NaN its one pattern.
  const bool keeps_bits = !call.graph.is_reproducible || !NanFormat::of(out.dtype());
  const bool fits = keeps_bits && !dtype && out.shape() == source.shape() &&
                    out.dtype() == source.dtype() &&
                    detail::has_same_steps(source.spec(), out.spec());
  const Tensor moved =
      fits ? out
           : to.allocate(TensorSpec(source.dtype(), source.shape(), source.strides(), out.device()),
                         context);
  if (moved.numel() != 0) (out.device().is_cpu() ? from : to).transfer(moved, source, context);
  if (!fits) copy_to(call, moved, out, context, dtype);
}

void keep_for_graph(const LibraryCall& call) {
  for (const Tensor& input : call.inputs)
    backend_of(input.device()).keep_for_graph(input, call.context);
  for (const auto& result : call.results) {
    if (result) backend_of(result->device()).keep_for_graph(*result, call.context);
  }
}

void write_positions(const LibraryCall& call) {
  const auto* mask = std::get_if<graph::DiagonalMask>(&call.node.positions);
  const Tensor& result = *call.results[0];
  const Backend& backend = backend_of(call.node.device);
  if (mask == nullptr) return backend.positions(indices_of(result), result.numel(), call.context);
  // The main diagonal is in the middle.
  const int64_t middle = result.numel() / 2;
  backend.mark_range(result.data<bool>(), result.numel(),
                     middle + std::clamp(mask->first_kept, -middle, middle + 1),
                     middle + std::clamp(mask->last_kept, -middle - 1, middle) + 1, call.context);
}

void run_recipe(const LibraryCall& call) {
  const Op& op = *call.node.step.op;
  if (op.signature.method < Method::Library) return sort_or_select(call);
  if (op.signature.updates_input) return scatter(call);
  if (is_ranking(op.id)) return rank_or_search(call);
  is_joining(op.id) ? join(call) : index_by_data(call);
}

}  // namespace

void run_library(const LibraryCall& call) {
  using Kind = graph::Node::Kind;
  const graph::Node& node = call.node;
  if (call.context.stream != nullptr) keep_for_graph(call);
  switch (node.kind) {
    case Kind::Transfer: return transfer(call);
    case Kind::Lookup:
      return check_indices(*node.indexing, call.inputs[0].shape(), call.inputs.subspan(1),
                           call.context);
    case Kind::Positions: return write_positions(call);
    default: return run_recipe(call);
  }
}

}  // namespace stridewise::runtime
