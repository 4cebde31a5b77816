#include "channels.h"

namespace stridewise::cpu {

bool could_be_channel(const Plan& plan, const Tiling& tiling, size_t operand) {
  const PlanOperand& own = plan.operands[operand];
  const bool rows_join = tiling.row_stride(own) == tiling.columns * own.strides[0];
  return own.strides[0] > itemsize(own.dtype) && own.densest_loop() == 0 &&
         (tiling.columns >= kShortRow || rows_join);
}

void group_channels(const Plan& plan, const Tiling& tiling, std::byte* const* tensors,
                    std::span<Channel> operands) {
  // The inputs go first, and each side in the order of its addresses.
  const auto place_of = [&](const Channel& channel) {
    const std::byte* address = tensors[channel.operand] + plan.operands[channel.operand].offset;
    return std::pair(channel.operand >= plan.input_count, reinterpret_cast<uintptr_t>(address));
  };
  std::sort(operands.begin(), operands.end(),
            [&](const Channel& a, const Channel& b) { return place_of(a) < place_of(b); });
  const auto continues = [&](const Channel& first, const Channel& next) {
    const PlanOperand& a = plan.operands[first.operand];
    const PlanOperand& b = plan.operands[next.operand];
    const int64_t size = itemsize(a.dtype);
    const auto [is_output, address] = place_of(first);
    return itemsize(b.dtype) == size && b.strides == a.strides &&
           (first.count + 1) * size <= a.strides[0] &&
           place_of(next) == std::pair(is_output, address + first.count * size);
  };
  Channel* first = nullptr;
  for (Channel& channel : operands) {
    if (first != nullptr && continues(*first, channel)) {
      ++first->count;
      channel.count = 0;
    } else {
      first = could_be_channel(plan, tiling, channel.operand) ? &channel : nullptr;
    }
  }
}

}  // namespace stridewise::cpu
