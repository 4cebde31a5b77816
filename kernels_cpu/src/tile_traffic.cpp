#include "tile_traffic.h"

#include "parallel.h"

namespace stridewise::cpu {
namespace {

/// Whether an operand's rows follow each other in memory along a loop beyond the second. Those of
/// attention heads do, once the heads and the positions have been swapped.
bool has_swapped_rows(const Plan& plan, const PlanOperand& operand) {
  const int64_t size = itemsize(operand.dtype);
  return plan.sizes.size() > 2 && operand.strides[0] == size && operand.strides[1] != 0 &&
         std::find(operand.strides.begin() + 2, operand.strides.end(), plan.sizes[0] * size) !=
             operand.strides.end();
}

/// Writing past the cache saves reading an output first. That pays if the call's data cannot stay
/// in the cache anyway.
bool should_stream(const Plan& plan, int64_t bytes) {
  constexpr int64_t kLongRow = 256;
  if (!streams_at(bytes) || plan.outputs().empty()) return false;
  // To be streamed, short swapped rows would be joined in a buffer, by a mover that does not
  // prefetch. Rows of up to kShortRow elements are joined in any case.
  const auto has_short_swapped_rows = [&](const PlanOperand& input) {
    return has_swapped_rows(plan, input) && plan.sizes[0] > kShortRow &&
           plan.sizes[0] * itemsize(input.dtype) <= kShortRowBytes;
  };
  if (std::any_of(plan.inputs().begin(), plan.inputs().end(), has_short_swapped_rows)) return false;
  return std::all_of(plan.outputs().begin(), plan.outputs().end(), [&](const PlanOperand& output) {
    const int64_t size = itemsize(output.dtype);
    const bool rows_join = plan.sizes.size() > 1 && output.strides[1] == plan.sizes[0] * size;
    return output.strides[0] == size && (rows_join || plan.sizes[0] * size >= kLongRow);
  });
}

/// The prefetch distance for the first operand that has short rows with gaps between them, if there
/// is one. It is whole rows, since a fixed distance would mostly prefetch the gaps.
std::optional<intptr_t> distance_for_gaps(const Plan& plan, const Tiling& tiling) {
  for (size_t i = 0; i < plan.operands.size() && !tiling.joined; ++i) {
    const int64_t bytes = plan.sizes[0] * itemsize(plan.operands[i].dtype);
    const int64_t stride = tiling.row_stride(plan.operands[i]);
    if (!tiling.is_direct(plan, i) || stride <= bytes + 64 ||
        bytes >= int64_t{8} * kPrefetchDistance)
      continue;
    if (stride <= 8 * bytes) return (kPrefetchDistance + bytes - 1) / bytes * stride;
    // The other operands get the same distance, so very wide gaps turn prefetching off. Those
    // between swapped rows are no waste, since later rows lie there.
    if (!has_swapped_rows(plan, plan.operands[i])) return 0;
  }
  return std::nullopt;
}

/// Whether one loop goes through all operands in their order. A chain that has several rows does
/// not, since it comes back for their ends. The hardware also loses track among many buffers.
bool is_steady(const Program& program, const Plan& plan, const Tiling& tiling) {
  if (tiling.joined && tiling.repeats_several_rows(plan)) return false;
  return program.instructions.size() == 1 &&
         (plan.sizes.size() == 1 || tiling.joined || program.instructions[0].function != nullptr) &&
         has_contiguous_rows(plan);
}

bool mostly_writes(const Plan& plan, int64_t bytes) {
  int64_t written = 0;
  for (const PlanOperand& output : plan.outputs()) written += itemsize(output.dtype);
  return work_of(plan.numel, written) >= bytes / 4 * 3;
}

/// Whether each row of each output begins on a cache line if the first does.
bool has_aligned_rows(const Plan& plan) {
  return std::all_of(plan.outputs().begin(), plan.outputs().end(), [](const PlanOperand& output) {
    return std::all_of(output.strides.begin() + 1, output.strides.end(),
                       [](int64_t stride) { return stride % int64_t{kAlignment} == 0; });
  });
}

}  // namespace

void choose_streaming(const Plan& plan, const Program& program, bool transposes,
                      bool has_aligned_outputs, Tiling& tiling) {
  // Of the copies, only a transposition streams. The others leave that to memcpy.
  const bool streams = (!tiling.only_moves || transposes) && should_stream(plan, tiling.bytes);
  // From a buffer, loads and stores come in bursts. Where those stall, that way is kept for calls
  // that have a buffer anyway or that hardly load.
  const bool buffers_may_stream =
      transposes || !tuning().bursts_stall || mostly_writes(plan, tiling.bytes);
  // A chain streams more quickly, but only whole groups of aligned vectors, as a flat loop's tiles
  // are. Rows that end in narrow groups are left to a buffer, if one may stream.
  const bool chain_suits_rows = has_aligned_outputs && has_aligned_rows(plan) &&
                                (plan.sizes[0] % kChainLineUnit == 0 || !buffers_may_stream);
  tiling.chains_stream =
      streams && program.ends_in_chains && (plan.sizes.size() == 1 || chain_suits_rows);
  tiling.streams = streams && buffers_may_stream && !tiling.chains_stream;
}

Prefetcher prefetcher_of(const Program& program, const Plan& plan, const Tiling& tiling) {
  // One cheap kernel on two arrays has enough loads in flight to hide the last cache's latency.
  if (tuning().prefetcher_follows_rows && tiling.bytes < uncached_bytes() &&
      program.is_one_kernel && program.cost == 1 && plan.input_count == 2 && plan.sizes.size() == 1)
    return {};
  // A tile that is narrower than its rows goes down them, so its kernels look some rows ahead.
  const PlanOperand& last = plan.operands[plan.operands.size() - 1];
  const int64_t stride = tiling.row_stride(last);
  const bool goes_down = tiling.columns < plan.sizes[0] && tiling.rows > 4;
  constexpr int64_t kMostRows = 8;
  if (goes_down && stride > kPrefetchDistance) {
    const int64_t rows = tuning().prefetch_distance / (tiling.columns * itemsize(last.dtype));
    return prefetcher_at(std::clamp<int64_t>(rows, 2, kMostRows) * stride);
  }
  if (const std::optional distance = distance_for_gaps(plan, tiling))
    return prefetcher_at(*distance);
  return shared_among(full_size_operands(plan), is_steady(program, plan, tiling)
                                                    ? prefetcher_of_steady_loop()
                                                    : usual_prefetcher());
}

}  // namespace stridewise::cpu
