// Binds the interpreter's program to a run, lays out its blocks, and starts it.
#include "program.h"

#include <numeric>

#include "jobs.h"
#include "line_writer.h"

namespace stridewise::cuda {
namespace {

constexpr uint32_t kWarp = 32;

/// Whether each row could fit a block.
bool has_short_rows(const Plan& plan) {
  const int64_t length = std::reduce(plan.sizes.begin(), plan.sizes.begin() + plan.reduced_loops,
                                     int64_t{1}, std::multiplies());
  return length != 0 && length <= kMostInterpreterThreads * batch_length(4, kInterpreterPacks);
}

/// Whether the offsets within a row need more than 30 bits.
bool has_far_reaching_rows(const Plan& plan) {
  return std::any_of(plan.operands.begin(), plan.operands.end(), [&](const PlanOperand& operand) {
    const Dims reaches = reaches_of(operand, plan);
    return std::reduce(reaches.begin(), reaches.begin() + plan.reduced_loops) > INT32_MAX / 2;
  });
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
  const uint32_t vector_length = job.walk == Walk::Vectors ? kPackBytes / job.bytes : 1;
  uint32_t length = layout.items = 1;
  for (size_t loop = 0; loop < plan.reduced_loops; ++loop) {
    layout.items *= job.sizes[loop].size;
    layout.positions[loop] = loop == 0 ? vector_length : length;
    if (job.cut[loop] != 0) layout.position_step = layout.positions[loop] * job.part.size;
    length *= static_cast<uint32_t>(plan.sizes[loop]);
  }
  layout.length = length;
  layout.job_rows = job.items / layout.items;
}

/// The rows of a block, if its shared memory allows. They are a power of two.
uint32_t wanted_rows(const BlockLayout& layout) {
  // Rows side by side have this many in a block if they can, so that a warp uses whole sectors.
  constexpr uint32_t kNeighbours = 16;
  const uint32_t neighbours =
      layout.side_by_side ? std::min(kMostInterpreterThreads / layout.items, kNeighbours) : 1;
  return std::bit_floor(std::max({kBlock / layout.items, neighbours, 1U}));
}

/// Returns the threads of a block. Every warp has the same number of each of its rows' threads, and
/// that is a power of two, so that they can merge their accumulators by shuffles.
uint32_t divide_threads(BlockLayout& layout) {
  const uint32_t fewest = std::max(kWarp / layout.rows, 1U);
  layout.row_lanes =
      layout.side_by_side ? fewest : std::clamp(std::bit_ceil(layout.items), fewest, kWarp);
  layout.row_warps = static_cast<uint32_t>(divide_up(layout.items, layout.row_lanes));
  const uint32_t threads = layout.row_lanes * layout.row_warps;
  layout.inner_count = Divisor(layout.side_by_side ? layout.rows : threads);
  return layout.rows * threads;
}

/// Returns the bytes of shared memory.
size_t divide_memory(BlockLayout& layout, const Job& job, const Bytecode& bytecode,
                     uint32_t threads) {
  layout.rows_start = bytecode.constant_count;
  layout.batches_start = layout.rows_start + layout.rows * bytecode.row_slots;
  layout.batch_pitch = bytecode.batch_slots == 0 ? 0 : bytecode.batch_slots * kInterpreterPacks + 1;
  layout.scratch_start = layout.batches_start + threads * layout.batch_pitch;
  size_t scratch_bytes = 0;
  if (job.walk == Walk::Tiles)
    scratch_bytes = size_t{kTileRows + 1} * tile_columns(job.bytes, kInterpreterPacks) * job.bytes;
  if (bytecode.has_rows)
    scratch_bytes = size_t{BlockLayout::kStateBytes} * layout.rows * (layout.row_warps + 1);
  return size_t{kPackBytes} * layout.scratch_start + scratch_bytes;
}

struct InterpreterLaunch {
  /// Takes fewer rows to a block until its slots fit the shared memory, and returns whether they
  /// do.
  bool fit(const Plan& plan, const Bytecode& bytecode, const void* kernel, int device) {
    layout.side_by_side = has_rows_side_by_side(plan);
    describe_rows(layout, plan, job);
    if (layout.items > kMostInterpreterThreads) return false;
    const bool has_tiles = job.walk == Walk::Tiles;
    for (layout.rows = wanted_rows(layout); layout.rows >= (has_tiles ? kBlock : 1);
         layout.rows /= 2) {
      grid.blocks = has_tiles ? job.items : divide_up(layout.job_rows, layout.rows);
      grid.threads = divide_threads(layout);
      grid.shared_bytes = divide_memory(layout, job, bytecode, grid.threads);
      if (allow_shared_memory(kernel, grid.shared_bytes, device)) return true;
    }
    return false;
  }

  Job job;
  BlockLayout layout = {};
  Grid grid = {};
};

}  // namespace

std::unique_ptr<const Program> Program::compile(const Computation& computation, const Plan& plan) {
  if (!has_short_rows(plan)) return nullptr;
  Dataflow dataflow(computation, plan);
  if (!dataflow.fits) return nullptr;
  auto program = std::make_unique<Program>();
  const std::optional<int> bytes = write_lines(dataflow, program->bytecode_);
  if (!bytes) return nullptr;
  program->value_bytes_ = *bytes;
  program->bytecode_.has_rows = computation.has_rows();
  program->bindings_ = std::move(dataflow.bindings);
  return program;
}

Bytecode Program::bytecode_for(const Run& run) const {
  Bytecode bytecode = bytecode_;
  for (const auto& [operand, via, to] : bindings_.constants) {
    std::array<uint64_t, 2> bits = {};
    write_constant(run.plan.operands[operand], via, to, bits.data());
    bytecode.constants[bytecode.constant_count++] =
        bits[0] | (itemsize(to) <= 4 ? bits[0] << 32 : 0);
  }
  for (size_t i = 0; i < bindings_.steps.size(); ++i)
    bytecode.settings[i] = run.computation.steps[bindings_.steps[i]].settings_in(run.uniforms);
  for (const ValueCheck& check : run.computation.checks) {
    bytecode.seeks_zero = check.sought == ValueCheck::Sought::Zero;
    bytecode.alarm = run.gpu.alarm(bytecode.seeks_zero ? Alarm::Zero : Alarm::Negative);
  }
  return bytecode;
}

Plan Program::tensors_of(const Run& run) const {
  Plan plan;
  plan.sizes = run.plan.sizes;
  plan.numel = run.plan.numel;
  plan.reduced_loops = run.plan.reduced_loops;
  for (const size_t index : bindings_.tensors) {
    PlanOperand& operand = plan.operands.emplace_back(run.plan.operands[index]);
    operand.value_dtype = operand.dtype;
    if (index < run.plan.input_count) ++plan.input_count;
  }
  return plan;
}

bool Program::start(const Run& run) const {
  const Plan plan = tensors_of(run);
  if (has_far_reaching_rows(plan)) return false;
  const Bytecode bytecode = bytecode_for(run);
  PerOperand<DType> dtypes;
  for (const PlanOperand& operand : plan.operands) dtypes.push_back(operand.dtype);
  detail::SmallVector<InterpreterLaunch, 2> launches;
  const Start collect = [&](const Job& job, unsigned /*blocks*/, void* /*stream*/) {
    launches.push_back({job});
  };
  start_jobs(plan, {dtypes, kPackBytes / value_bytes_, kInterpreterPacks, collect}, nullptr,
             nullptr);
  // None may start unless all can, since the caller then runs the whole computation another way.
  const void* kernel = value_bytes_ == 4 ? narrow_interpreter() : wide_interpreter();
  for (InterpreterLaunch& each : launches) {
    if (!each.fit(plan, bytecode, kernel, run.gpu.index())) return false;
  }
  for (const InterpreterLaunch& each : launches)
    launch(kernel, each.grid, run.context.stream, each.job, each.layout, bytecode);
  return true;
}

bool interpret(const Run& run) {
  const std::unique_ptr program = Program::compile(run.computation, run.plan);
  return program != nullptr && program->start(run);
}

}  // namespace stridewise::cuda
