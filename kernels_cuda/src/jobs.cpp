#include "jobs.h"

#include "runtime.h"
#include "stridewise/detail/fail.h"

namespace stridewise::cuda {
namespace {

/// Indices stay below this even in a block that reaches past the last one.
constexpr int64_t kMostItems = INT32_MAX - kBlock * kQuad;

/// The loop to halve, if the plan's indices or offsets need more than 32 bits.
std::optional<size_t> loop_to_halve(const Plan& plan) {
  for (const PlanOperand& operand : plan.operands) {
    Dims reaches = plan.sizes;
    int64_t total = 0;
    for (size_t loop = 0; loop < reaches.size(); ++loop)
      total += reaches[loop] = std::abs(operand.strides[loop]) * (plan.sizes[loop] - 1);
    if (total > INT32_MAX)
      return std::max_element(reaches.begin(), reaches.end()) - reaches.begin();
  }
  if (plan.numel > kMostItems)
    return std::max_element(plan.sizes.begin(), plan.sizes.end()) - plan.sizes.begin();
  return std::nullopt;
}

/// Whether every row of every operand is one repeated element, or starts with an aligned vector.
bool has_vectors(const Plan& plan, int64_t lanes) {
  const auto suits = [&](const PlanOperand& operand) {
    if (operand.strides[0] == 0) return true;
    auto bits = reinterpret_cast<uintptr_t>(operand.data);
    for (size_t loop = 1; loop < plan.sizes.size(); ++loop) bits |= operand.strides[loop];
    return operand.strides[0] == itemsize(operand.dtype) &&
           bits % std::min<int64_t>(lanes * operand.strides[0], 16) == 0;
  };
  return plan.sizes[0] >= lanes && std::all_of(plan.operands.begin(), plan.operands.end(), suits);
}

bool is_denser_along(const PlanOperand& operand, size_t loop) {
  return operand.strides[loop] != 0 &&
         std::abs(operand.strides[loop]) < std::abs(operand.strides[0]);
}

/// The loop along which an input is densest, if tiles of it and the first would be mostly full.
std::optional<size_t> transposing_loop(const Plan& plan) {
  for (const PlanOperand& input : plan.inputs()) {
    const size_t densest = input.densest_loop();
    if (densest != 0 && std::min(plan.sizes[0], plan.sizes[densest]) >= kTileSide / 2)
      return densest;
  }
  return std::nullopt;
}

/// `extents` has the elements of an item along the first two loops.
Job make_job(const Plan& plan, std::span<const DType> kernel_dtypes, Walk walk,
             std::array<int64_t, 2> extents) {
  const auto extent = [&](size_t loop) { return loop < 2 ? extents[loop] : 1; };
  Job job = {};
  job.walk = walk;
  job.input_count = plan.input_count;
  job.output_count = plan.outputs().size();
  job.rank = static_cast<int>(plan.sizes.size());
  job.items = 1;
  for (size_t loop = 0; loop < plan.sizes.size(); ++loop) {
    job.sizes[loop] = Divisor(divide_up(plan.sizes[loop], extent(loop)));
    job.items *= job.sizes[loop].size;
  }
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    const PlanOperand& operand = plan.operands[i];
    Access& access = job.operands[i];
    access.dtype = access.value_dtype = access.kernel_dtype = kernel_dtypes[i];
    if (is_constant(operand)) {
      write_constant(operand, operand.value_dtype, kernel_dtypes[i], access.constant);
      continue;
    }
    access.data = operand.data;
    access.dtype = operand.dtype;
    access.value_dtype = operand.value_dtype;
    access.itemsize = itemsize(operand.dtype);
    for (size_t loop = 0; loop < plan.sizes.size(); ++loop)
      access.strides[loop] = operand.strides[loop] * extent(loop);
    if (walk != Walk::Tiles) continue;
    access.column_stride = static_cast<int32_t>(operand.strides[0]);
    access.row_stride = static_cast<int32_t>(operand.strides[1]);
    access.is_transposed = i < plan.input_count && is_denser_along(operand, 1);
    job.columns = plan.sizes[0];
    job.rows = plan.sizes[1];
  }
  return job;
}

struct Starter {
  void run(const Plan& plan) const {
    if (const std::optional<size_t> loop = loop_to_halve(plan)) {
      const int64_t half = (plan.sizes[*loop] + 1) / 2;
      return run_both(plan, *loop, half < 64 ? half : (half + 63) & -64);
    }
    const bool is_special = vectors != nullptr && has_vectors(plan, vectors->lanes);
    const int64_t lanes = is_special ? vectors->lanes : kQuad;
    // A wider vector takes several accesses, each of which would use only part of a sector.
    const bool is_narrow =
        is_special ||
        std::all_of(plan.operands.begin(), plan.operands.end(), [](const PlanOperand& operand) {
          return is_constant(operand) || kQuad * itemsize(operand.dtype) <= 16;
        });
    if (is_narrow && has_vectors(plan, lanes) &&
        (plan.sizes.size() == 1 || plan.sizes[0] % lanes == 0)) {
      if (plan.sizes[0] % lanes != 0) return run_both(plan, 0, plan.sizes[0] & -lanes);
      const Job job =
          make_job(plan, is_special ? vectors->dtypes : dtypes, Walk::Vectors, {lanes, 1});
      return (is_special ? vectors->start : start)(
          job, divide_up(job.items, kBlock * (is_special ? vectors->unrolling : 1)), stream);
    }
    if (const std::optional<size_t> loop = transposing_loop(plan)) {
      Plan tiled = plan;
      std::swap(tiled.sizes[1], tiled.sizes[*loop]);
      for (PlanOperand& operand : tiled.operands)
        std::swap(operand.strides[1], operand.strides[*loop]);
      const Job job = make_job(tiled, dtypes, Walk::Tiles, {kTileSide, kTileSide});
      return start(job, job.items, stream);
    }
    const Job job = make_job(plan, dtypes, Walk::Elements, {1, 1});
    start(job, divide_up(job.items, kBlock * kQuad), stream);
  }

  /// `length` is at least half of the loop.
  void run_both(const Plan& plan, size_t loop, int64_t length) const {
    for (const int part : {0, 1}) run(plan.range({loop, plan.sizes[loop], length}, part));
  }

  std::span<const DType> dtypes;
  void* stream;
  const Start& start;
  const VectorKernel* vectors;
};

}  // namespace

void write_constant(const PlanOperand& operand, DType via, DType to, void* bytes) {
  Complex<double> rounded = {};
  Scalar::load(operand.dtype, operand.first()).store(via, &rounded);
  Scalar::load(via, &rounded).store(to, bytes);
}

void start_jobs(const Plan& plan, std::span<const DType> kernel_dtypes, void* stream,
                const Start& start, const VectorKernel* vectors) {
  Starter{kernel_dtypes, stream, start, vectors}.run(plan);
}

void start_jobs(const Plan& plan, std::span<const DType> kernel_dtypes, const Context& context,
                const Start& start) {
  if (plan.operands.size() > kMaxOperands) {
    detail::fail(ErrorCode::InvalidArgument, "cuda",
                 "the call has {} operands, but a kernel takes at most {}", plan.operands.size(),
                 kMaxOperands);
  }
  const OnDevice current(plan.device.index);
  start_jobs(plan, kernel_dtypes, context.stream, start, nullptr);
}

}  // namespace stridewise::cuda
