#include "passes.h"

#include "devices.h"
#include "stridewise/trace.h"

namespace stridewise::detail {

void Passes::add(const Plan& plan, const Computation& computation,
                 std::span<const size_t> tensors) {
  if (plan.numel == 0) return;
  Pass pass = {backend_of(plan.device).prepare(plan, computation), {}};
  bool is_rearranged = false;
  for (size_t i = 0; i < tensors.size(); ++i) {
    pass.sources.push_back({tensors[i], plan.operands[i].offset});
    is_rearranged = is_rearranged || tensors[i] != i || plan.operands[i].offset != 0;
  }
  if (!is_rearranged) pass.sources.clear();
  passes_.push_back(std::move(pass));
}

void Passes::set_tensors(std::vector<TensorSpec> specs, size_t input_count, bool in_place) {
  specs_ = std::move(specs);
  input_count_ = input_count;
  PerOperand<const TensorSpec*> pointers;
  for (const TensorSpec& spec : specs_) pointers.push_back(&spec);
  footprints_.emplace(pointers, input_count, in_place);
}

void Passes::run_rearranged(const Pass& pass, std::byte* const* data, const Context& context) {
  SmallVector<std::byte*, 4 * kMaxFusedCalls> firsts;
  for (const auto [tensor, offset] : pass.sources) firsts.push_back(data[tensor] + offset);
  pass.launch->run(firsts.data(), context);
}

}  // namespace stridewise::detail
