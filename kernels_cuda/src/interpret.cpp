// Lays out the interpreter's blocks, and starts it.
#include "dataflow.h"
#include "jobs.h"

namespace stridewise::cuda {
namespace {

constexpr uint32_t kWarp = 32;

/// Whether each row could fit a block, and its offsets 30 bits.
bool has_short_rows(const Plan& plan) {
  int64_t length = 1;
  for (size_t loop = 0; loop < plan.reduced_loops; ++loop) length *= plan.sizes[loop];
  for (const PlanOperand& operand : plan.operands) {
    int64_t reach = 0;
    for (size_t loop = 0; loop < plan.reduced_loops; ++loop)
      reach += std::abs(operand.strides[loop]) * (plan.sizes[loop] - 1);
    if (reach > INT32_MAX / 2) return false;
  }
  return length != 0 && length <= kMostInterpreterThreads * batch_length(4, kInterpreterPacks);
}

/// Whether most operands have neighbouring rows closer in memory than a row's elements.
bool has_rows_side_by_side(const Plan& plan) {
  const size_t kept = plan.reduced_loops;
  if (kept == 0 || kept == plan.sizes.size()) return false;
  int votes = 0;
  for (const PlanOperand& operand : plan.operands) {
    const int64_t along = std::abs(operand.strides[0]);
    const int64_t across = std::abs(operand.strides[kept]);
    if (along != 0 && across != 0) votes += across < along ? 1 : -1;
  }
  return votes > 0;
}

/// Fills in what depends on the shape of a row.
void describe_rows(BlockLayout& layout, const Plan& plan, const Job& job) {
  const uint32_t lanes = job.walk == Walk::Vectors ? kPackBytes / job.bytes : 1;
  uint32_t length = layout.items = 1;
  for (size_t loop = 0; loop < plan.reduced_loops; ++loop) {
    layout.items *= job.sizes[loop].size;
    layout.positions[loop] = loop == 0 ? lanes : length;
    if (job.cut[loop] != 0) layout.position_step = layout.positions[loop] * job.part.size;
    length *= static_cast<uint32_t>(plan.sizes[loop]);
  }
  layout.length = length;
  layout.job_rows = job.items / layout.items;
}

/// Returns the threads of a block. A row's threads fill whole warps or divide one evenly, so that
/// they can merge their accumulators by shuffles.
uint32_t divide_threads(BlockLayout& layout) {
  // Rows side by side have this many in a block if they can, so that a warp uses whole sectors.
  constexpr uint32_t kWantedNeighbours = 16;
  const auto threads = static_cast<uint32_t>(
      layout.items < kWarp ? std::bit_ceil(layout.items) : divide_up(layout.items, kWarp) * kWarp);
  layout.rows = std::max(kBlock / threads, 1U);
  if (layout.side_by_side) {
    const uint32_t neighbours = std::min(kMostInterpreterThreads / threads, kWantedNeighbours);
    layout.rows = std::bit_floor(std::max(layout.rows, neighbours));
  }
  layout.adjacent = Divisor(layout.side_by_side ? layout.rows : threads);
  layout.lanes = layout.side_by_side ? std::max(kWarp / layout.rows, 1U) : std::min(threads, kWarp);
  layout.warps = threads / layout.lanes;
  return layout.rows * threads;
}

/// Returns the bytes of shared memory.
size_t divide_memory(BlockLayout& layout, const Job& job, const Bytecode& bytecode,
                     uint32_t threads) {
  layout.row_slots = bytecode.constant_count;
  layout.batch_slots = layout.row_slots + layout.rows * bytecode.row_slots;
  layout.batch_pitch = bytecode.batch_slots == 0 ? 0 : bytecode.batch_slots * kInterpreterPacks + 1;
  layout.scratch = layout.batch_slots + threads * layout.batch_pitch;
  size_t scratch_bytes = 0;
  if (job.walk == Walk::Tiles)
    scratch_bytes = size_t{kTileRows + 1} * tile_columns(job.bytes, kInterpreterPacks) * job.bytes;
  if (bytecode.row_slots != 0)
    scratch_bytes = size_t{BlockLayout::kStateBytes} * layout.rows * (layout.warps + 1);
  return size_t{kPackBytes} * layout.scratch + scratch_bytes;
}

struct InterpreterLaunch {
  InterpreterLaunch(const Plan& plan, const Job& job, const Bytecode& bytecode) : job(job) {
    layout.side_by_side = has_rows_side_by_side(plan);
    describe_rows(layout, plan, job);
    grid.threads = divide_threads(layout);
    grid.blocks = job.walk == Walk::Tiles ? job.items : divide_up(layout.job_rows, layout.rows);
    grid.shared_bytes = divide_memory(layout, job, bytecode, grid.threads);
  }

  Job job;
  BlockLayout layout = {};
  Grid grid = {};
};

}  // namespace

bool interpret(const Run& run) {
  Bytecode bytecode = {};
  const Dataflow dataflow(run, bytecode);
  const Plan& plan = dataflow.tensors;
  if (!dataflow.fits || !has_short_rows(plan)) return false;
  const std::optional<int> bytes = write_lines(dataflow, bytecode);
  if (!bytes) return false;
  for (const ValueCheck& check : run.computation.checks) {
    bytecode.seeks_zero = check.sought == ValueCheck::Sought::Zero;
    bytecode.alarm = run.gpu.alarm(bytecode.seeks_zero ? Alarm::Zero : Alarm::Negative);
  }
  PerOperand<DType> dtypes;
  for (const PlanOperand& operand : plan.operands) dtypes.push_back(operand.dtype);
  detail::SmallVector<InterpreterLaunch, 2> launches;
  const Start collect = [&](const Job& job, unsigned /*blocks*/, void* /*stream*/) {
    launches.emplace_back(plan, job, bytecode);
  };
  start_jobs(plan, {dtypes, kPackBytes / *bytes, kInterpreterPacks, collect}, nullptr, nullptr);
  // None may start unless all can, since the caller then runs the whole computation another way.
  const void* kernel = *bytes == 4 ? narrow_interpreter() : wide_interpreter();
  for (const InterpreterLaunch& each : launches) {
    if (each.grid.threads > kMostInterpreterThreads ||
        !allow_shared_memory(kernel, each.grid.shared_bytes, run.gpu.index()))
      return false;
  }
  for (const InterpreterLaunch& each : launches)
    launch(kernel, each.grid, run.context.stream, each.job, each.layout, bytecode);
  return true;
}

}  // namespace stridewise::cuda
