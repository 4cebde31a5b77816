#include "jobs.h"

#include <numeric>

#include "runtime.h"
#include "stridewise/detail/fail.h"

namespace stridewise::cuda {
namespace {

/// The most items in a job. It leaves room for the last block's idle threads to have indices below
/// 2^31 too.
constexpr int64_t kMostItems = INT32_MAX - kBlock;

/// The loop to halve, if the plan's indices or offsets need more than 32 bits. Rows stay whole.
std::optional<size_t> loop_to_halve(const Plan& plan) {
  const auto largest_kept = [&](const Dims& measures) {
    return std::max_element(measures.begin() + plan.reduced_loops, measures.end()) -
           measures.begin();
  };
  for (const PlanOperand& operand : plan.operands) {
    const Dims reaches = reaches_of(operand, plan);
    if (std::reduce(reaches.begin(), reaches.end()) > INT32_MAX) return largest_kept(reaches);
  }
  if (plan.numel > kMostItems) return largest_kept(plan.sizes);
  return std::nullopt;
}

/// Whether each row of each operand is either one broadcast element or a run of aligned vectors. A
/// partial last vector is allowed only if the plan has a single loop, which is not reduced.
bool has_vectors(const Plan& plan, int64_t lanes) {
  const auto suits = [&](const PlanOperand& operand) {
    if (operand.strides[0] == 0) return true;
    auto bits = reinterpret_cast<uintptr_t>(operand.data);
    for (size_t loop = 1; loop < plan.sizes.size(); ++loop) bits |= operand.strides[loop];
    return operand.strides[0] == itemsize(operand.dtype) &&
           bits % std::min<int64_t>(lanes * operand.strides[0], 16) == 0;
  };
  const bool may_split = plan.sizes.size() == 1 && plan.reduced_loops == 0;
  return plan.sizes[0] >= lanes && (may_split || plan.sizes[0] % lanes == 0) &&
         std::all_of(plan.operands.begin(), plan.operands.end(), suits);
}

bool is_denser_along(const PlanOperand& operand, size_t loop) {
  return operand.strides[loop] != 0 &&
         std::abs(operand.strides[loop]) < std::abs(operand.strides[0]);
}

/// The loop to transpose with loop 0: one along which an input has its smallest stride, provided
/// that both are long enough to fill at least half a tile's rows.
std::optional<size_t> transposing_loop(const Plan& plan) {
  if (plan.reduced_loops != 0) return std::nullopt;
  for (const PlanOperand& input : plan.inputs()) {
    const size_t densest = input.densest_loop();
    if (densest != 0 && std::min(plan.sizes[0], plan.sizes[densest]) >= kTileRows / 2)
      return densest;
  }
  return std::nullopt;
}

/// Chooses the loop to split into `parts`. It prefers the outermost one that divides evenly or is
/// long enough to waste little, so that a warp's threads still access adjacent memory.
size_t loop_to_cut(std::span<const int64_t> sizes, int64_t parts) {
  for (size_t loop = sizes.size(); loop-- > 0;) {
    if (sizes[loop] % parts == 0 || sizes[loop] >= 8 * parts) return loop;
  }
  return std::max_element(sizes.begin(), sizes.end()) - sizes.begin();
}

Reach reach_of(const PlanOperand& operand, Walk walk, bool is_input) {
  if (is_constant(operand)) return Reach::Constant;
  if (walk == Walk::Vectors) return operand.strides[0] != 0 ? Reach::Packed : Reach::Repeated;
  return walk == Walk::Tiles && is_input && is_denser_along(operand, 1) ? Reach::Transposed
                                                                        : Reach::Single;
}

/// Fills in a job except for its item counts and steps. `extents` is the size of one item along the
/// first two loops, in elements. `sizes` receives the number of items along each loop.
Job begin_job(const Plan& plan, const Taker& taker, Walk walk, std::array<int64_t, 2> extents,
              Dims& sizes) {
  const auto extent = [&](size_t loop) { return loop < 2 ? extents[loop] : 1; };
  Job job = {};
  job.walk = walk;
  job.bytes = kPackBytes / taker.lanes;
  job.input_count = static_cast<int>(plan.input_count);
  job.output_count = static_cast<int>(plan.outputs().size());
  sizes = plan.sizes;
  for (size_t loop = 0; loop < sizes.size(); ++loop)
    sizes[loop] = divide_up(sizes[loop], extent(loop));
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    const PlanOperand& operand = plan.operands[i];
    Access& access = job.operands[i];
    access.reach = reach_of(operand, walk, i < plan.input_count);
    access.dtype = access.value_dtype = access.kernel_dtype = taker.dtypes[i];
    if (is_constant(operand)) {
      write_constant(operand, operand.value_dtype, taker.dtypes[i], access.constant);
      continue;
    }
    access.data = operand.data;
    access.dtype = operand.dtype;
    access.value_dtype = operand.value_dtype;
    access.is_cast = access.dtype != access.value_dtype || access.dtype != access.kernel_dtype;
    access.itemsize = itemsize(operand.dtype);
    for (size_t loop = 0; loop < sizes.size(); ++loop)
      access.strides[loop] = operand.strides[loop] * extent(loop);
  }
  return job;
}

void count_items(Job& job, const Dims& sizes) {
  static const Divisor kOne(1);
  std::fill_n(job.sizes, kMaxDims, kOne);
  job.rank = static_cast<int>(sizes.size());
  job.items = 1;
  for (size_t loop = 0; loop < sizes.size(); ++loop) {
    job.sizes[loop] = Divisor(sizes[loop]);
    job.items *= sizes[loop];
  }
}

/// `walk` is Vectors or Elements.
void start_in_parts(const Plan& plan, const Taker& taker, Walk walk, void* stream) {
  constexpr int64_t kLongPart = 1024;
  constexpr int64_t kWholeSectors = 32;
  const int64_t lanes = walk == Walk::Vectors ? taker.lanes : 1;
  const int64_t parts = taker.vectors * (taker.lanes / lanes);
  Dims sizes;
  Job job = begin_job(plan, taker, walk, {lanes, 1}, sizes);
  // All of a thread's elements must be in the same row.
  const size_t loop = loop_to_cut(
      {sizes.begin(), plan.reduced_loops != 0 ? plan.reduced_loops : sizes.size()}, parts);
  int64_t part = divide_up(sizes[loop], parts);
  if (part >= kLongPart && parts > 1) part = divide_up(part, kWholeSectors) * kWholeSectors;
  job.cut[loop] = 1;
  job.cut_size = std::exchange(sizes[loop], part);
  job.part = Divisor(part);
  for (Access& access : std::span(job.operands, plan.operands.size()))
    access.step = static_cast<int32_t>(access.strides[loop] * job.part.size);
  count_items(job, sizes);
  taker.start(job, divide_up(job.items, kBlock), stream);
}

/// The tiles' rows lie along `row_loop`.
void start_in_tiles(Plan plan, const Taker& taker, size_t row_loop, void* stream) {
  std::swap(plan.sizes[1], plan.sizes[row_loop]);
  for (PlanOperand& operand : plan.operands)
    std::swap(operand.strides[1], operand.strides[row_loop]);
  const int columns = tile_columns(kPackBytes / taker.lanes, taker.vectors);
  Dims sizes;
  Job job = begin_job(plan, taker, Walk::Tiles, {columns, kTileRows}, sizes);
  job.columns = static_cast<int32_t>(plan.sizes[0]);
  job.rows = static_cast<int32_t>(plan.sizes[1]);
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    Access& access = job.operands[i];
    const Dims& strides = plan.operands[i].strides;
    const bool is_transposed = access.reach == Reach::Transposed;
    const int64_t line_stride = strides[is_transposed ? 0 : 1];
    access.lane_stride = static_cast<int32_t>(strides[is_transposed ? 1 : 0]);
    access.line_stride = static_cast<int32_t>(line_stride);
    access.step =
        static_cast<int32_t>(line_stride * kBlock / (is_transposed ? kTileRows : columns));
  }
  count_items(job, sizes);
  taker.start(job, job.items, stream);
}

}  // namespace

void write_constant(const PlanOperand& operand, DType via, DType to, void* bytes) {
  Complex<double> rounded = {};
  Scalar::load(operand.dtype, operand.first()).store(via, &rounded);
  Scalar::load(via, &rounded).store(to, bytes);
}

Dims reaches_of(const PlanOperand& operand, const Plan& plan) {
  Dims reaches = plan.sizes;
  for (size_t loop = 0; loop < reaches.size(); ++loop)
    reaches[loop] = std::abs(operand.strides[loop]) * (plan.sizes[loop] - 1);
  return reaches;
}

int widest_size(const Plan& plan, std::span<const DType> kernel_dtypes) {
  int64_t bytes = 4;
  for (const DType dtype : kernel_dtypes) bytes = std::max(bytes, itemsize(dtype));
  for (const PlanOperand& operand : plan.operands) {
    if (!is_constant(operand))
      bytes = std::max({bytes, itemsize(operand.dtype), itemsize(operand.value_dtype)});
  }
  return static_cast<int>(bytes);
}

void start_jobs(const Plan& plan, const Taker& general, const Taker* special, void* stream) {
  // Splits `loop` after `length` elements, at least half of it, and starts both pieces.
  const auto start_both = [&](size_t loop, int64_t length) {
    for (const int part : {0, 1})
      start_jobs(plan.range({loop, plan.sizes[loop], length}, part), general, special, stream);
  };
  if (const std::optional<size_t> loop = loop_to_halve(plan)) {
    const int64_t half = (plan.sizes[*loop] + 1) / 2;
    return start_both(*loop, half < 64 ? half : (half + 63) & -64);
  }
  for (const Taker* taker : {special, general.lanes > 1 ? &general : nullptr}) {
    if (taker == nullptr || !has_vectors(plan, taker->lanes)) continue;
    if (plan.sizes[0] % taker->lanes != 0) return start_both(0, plan.sizes[0] & -taker->lanes);
    return start_in_parts(plan, *taker, Walk::Vectors, stream);
  }
  if (const std::optional<size_t> loop = transposing_loop(plan))
    return start_in_tiles(plan, general, *loop, stream);
  start_in_parts(plan, general, Walk::Elements, stream);
}

void start_jobs(const Plan& plan, std::span<const DType> kernel_dtypes, int bytes,
                const Context& context, const Start& start) {
  if (plan.operands.size() > kMaxOperands) {
    detail::fail(ErrorCode::InvalidArgument, "cuda",
                 "the call has {} operands, but a kernel takes at most {}", plan.operands.size(),
                 kMaxOperands);
  }
  const OnDevice current(plan.device.index);
  start_jobs(plan, {kernel_dtypes, kPackBytes / bytes, kPacks, start}, nullptr, context.stream);
}

}  // namespace stridewise::cuda
