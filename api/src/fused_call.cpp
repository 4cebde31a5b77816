#include "fused_call.h"

#include "call_key.h"
#include "devices.h"
#include "stridewise/functions.h"
#include "stridewise/trace.h"
#include "thread_owned.h"

namespace stridewise::detail {
namespace {

/// A thread's latest plans of fused functions.
struct RecentPlans {
  struct Entry {
    uint64_t hash = 0;
    std::vector<uint64_t> words;
    Passes passes;
  };

  std::array<Entry, 16> entries;
  size_t turn = 0;
};

/// Copies the inputs that overlap a result in a way that the passes cannot take.
void run_apart(const Passes& passes, std::span<std::byte*> data, const Context& context) {
  std::vector<Tensor> copies;
  while (const auto overlap = passes.find_overlap(data.data())) {
    const TensorSpec& spec = passes.inputs()[overlap->second];
    // The span goes as bytes, so that the strides stay what the passes were planned for.
    const TensorSpec span(DType::UInt8, {spec.end_offset() - spec.begin_offset()}, spec.device());
    copies.push_back(copy(Tensor(span, data[overlap->second] + spec.begin_offset(), nullptr, true),
                          {.context = context}));
    data[overlap->second] =
        static_cast<std::byte*>(copies.back().mutable_data_ptr()) - spec.begin_offset();
  }
  passes.run(data.data(), context);
}

void run_planned(const Op& op, std::span<const Argument> arguments, const Passes& passes,
                 const Context& context, Outputs results) {
  SmallVector<std::byte*, kMaxFusedInputs + kMaxFusedOutputs> data;
  const auto add = [&](const void* address) { data.push_back(as_address(address)); };
  for (const Argument& argument : arguments) {
    if (const auto& input = std::get<Operand>(argument); !input.is_scalar()) add(input.data());
  }
  for (const Tensor& captured : op.trace->captures) add(captured.data_ptr());
  SmallVector<const Tensor*, kMaxFusedOutputs> outputs;
  for (std::optional<Tensor>& result : results) {
    if (!result) result = allocate(passes.results()[outputs.size()], context);
    outputs.push_back(&*result);
    add(result->data_ptr());
  }
  check_outputs(op.name, outputs);
  run_apart(passes, data, context);
}

}  // namespace

void run_fused(const Op& op, std::span<const Argument> arguments, const TypeOptions& types,
               const Context& context, Outputs results) {
  const CallKey key(op.trace->serial, cpu::target_key(), arguments, types, results);
  const auto plan = [&] { return plan_fused(op, arguments, types, specs_of(results)); };
  const ThreadOwned<RecentPlans> owned;
  RecentPlans* recent = owned.get();
  if (recent == nullptr || key.hash() == 0)
    return run_planned(op, arguments, plan(), context, results);
  auto* entry = std::find_if(recent->entries.begin(), recent->entries.end(),
                             [&](const RecentPlans::Entry& known) {
                               return known.hash == key.hash() && key.matches(known.words.data());
                             });
  if (entry == recent->entries.end()) {
    entry = &recent->entries[recent->turn++ % recent->entries.size()];
    *entry = {key.hash(), {key.words().begin(), key.words().end()}, plan()};
  }
  run_planned(op, arguments, entry->passes, context, results);
}

}  // namespace stridewise::detail
