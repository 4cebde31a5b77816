#include "stridewise/factories.h"

#include <cmath>

#include "stridewise/cpu/run.h"
#include "stridewise/detail/fail.h"
#include "stridewise/detail/float_mode.h"
#include "stridewise/functions.h"
#include "stridewise/tensor_iterator.h"

namespace stridewise {
namespace {

using detail::fail;

Tensor allocate(const Shape& shape, DType default_dtype, const FactoryOptions& options) {
  return detail::allocate(TensorSpec(options.dtype.value_or(default_dtype), shape, options.device),
                          options.context);
}

/// For elements that are written one by one, and then go to the device.
Tensor allocate_on_cpu(const Shape& shape, DType default_dtype, const FactoryOptions& options) {
  return allocate(shape, default_dtype, {.dtype = options.dtype, .context = options.context});
}

Tensor filled(const Shape& shape, const Scalar& value, DType default_dtype,
              const FactoryOptions& options) {
  return fill_(allocate(shape, default_dtype, options), value, {.context = options.context});
}

void check_fit(std::string_view caller, const Scalar& value, DType dtype) {
  if (!value.fits(dtype))
    fail(ErrorCode::Overflow, caller, "the value {} does not fit {}", value, dtype);
}

/// Sets elements `begin` to `end` of a vector on the CPU to `value_at(i)`. It passes an Index,
/// which is int64_t or double. A cast kernel rounds the values to the vector's dtype, if the build
/// has one.
template <class Index>
void write_values(const Tensor& vector, int64_t begin, int64_t end, const auto value_at) {
  using Wide = decltype(value_at(Index()));
  if (!cpu::has_casts_to(vector.dtype()) || !cpu::has_casts_to(dtype_of<Wide>)) {
    auto* const bytes = static_cast<std::byte*>(vector.mutable_data_ptr());
    for (int64_t i = begin; i < end; ++i)
      Scalar(value_at(static_cast<Index>(i)))
          .store(vector.dtype(), bytes + i * itemsize(vector.dtype()));
    return;
  }
  // A 32-bit counter lets compilers convert it to doubles in vectors.
  constexpr int32_t kBlock = (32 << 10) / sizeof(Wide);
  std::array<Wide, kBlock> block;
  const bool is_wide = vector.dtype() == dtype_of<Wide>;
  for (int64_t first = begin; first < end; first += kBlock) {
    const auto length = static_cast<int32_t>(std::min<int64_t>(kBlock, end - first));
    const auto base = static_cast<Index>(first);
    Wide* values = is_wide ? vector.data<Wide>() + first : block.data();
#pragma GCC unroll 4
    for (int32_t i = 0; i < length; ++i) values[i] = value_at(base + i);
    if (is_wide) continue;
    copy(from_blob(values, {length}, dtype_of<Wide>),
         {.out = vector.narrow(0, first, length), .casting = Casting::Unsafe});
  }
}

/// A vector on the CPU for values that rise or fall steadily from `first` to `last`.
Tensor allocate_sequence(std::string_view caller, int64_t count, DType default_dtype,
                         const FactoryOptions& options, const Scalar& first, const Scalar& last) {
  Tensor result = allocate_on_cpu({count}, default_dtype, options);
  if (count == 0) return result;
  check_fit(caller, first, result.dtype());
  check_fit(caller, last, result.dtype());
  return result;
}

/// A tensor of value_at(0) to value_at(count - 1).
template <class Index>
Tensor range(int64_t count, DType default_dtype, const FactoryOptions& options, auto value_at) {
  const Tensor result = allocate_sequence("arange", count, default_dtype, options, value_at(0),
                                          value_at(static_cast<Index>(count - 1)));
  write_values<Index>(result, 0, count, value_at);
  return result.to(options.device, options.context);
}

Tensor integer_range(int64_t start, int64_t end, int64_t step, const FactoryOptions& options) {
  // Unsigned, since the distance between two int64 values may not be one.
  const auto first = static_cast<uint64_t>(start);
  const auto stride = static_cast<uint64_t>(step);
  const uint64_t distance = step > 0 ? end - first : first - end;
  const uint64_t count = distance == 0 ? 0 : (distance - 1) / (step > 0 ? stride : -stride) + 1;
  return range<int64_t>(static_cast<int64_t>(std::min<uint64_t>(count, INT64_MAX)), DType::Int64,
                        options,
                        [=](int64_t i) { return static_cast<int64_t>(first + i * stride); });
}

}  // namespace

NestedList NestedList::of(std::span<const NestedList> items) {
  NestedList list(items.empty() ? Shape() : items.front().shape_);
  for (const NestedList& item : items) {
    if (item.shape_ != list.shape_) {
      fail(ErrorCode::Shape, "tensor",
           "the list has items of shapes {} and {}, but all need the same", list.shape_,
           item.shape_);
    }
    list.values_.insert(list.values_.end(), item.values_.begin(), item.values_.end());
  }
  list.shape_.insert(0, static_cast<int64_t>(items.size()));
  return list;
}

NestedList NestedList::of(const Shape& shape, std::vector<Scalar> values) {
  if (TensorSpec(DType::Bool, shape).numel() != std::ssize(values)) {
    fail(ErrorCode::Shape, "tensor", "got {} values for shape {}", values.size(), shape);
  }
  NestedList list(shape);
  list.values_ = std::move(values);
  return list;
}

Tensor empty(const Shape& shape, const FactoryOptions& options) {
  return allocate(shape, DType::Float32, options);
}

Tensor zeros(const Shape& shape, const FactoryOptions& options) {
  return filled(shape, 0, DType::Float32, options);
}

Tensor ones(const Shape& shape, const FactoryOptions& options) {
  return filled(shape, 1, DType::Float32, options);
}

Tensor full(const Shape& shape, const Scalar& value, const FactoryOptions& options) {
  if (options.dtype && is_valid(*options.dtype)) check_fit("full", value, *options.dtype);
  return filled(shape, value, result_type(value), options);
}

Tensor tensor(const NestedList& values, const FactoryOptions& options) {
  const detail::FloatModeScope default_mode;
  DTypeSet dtypes;
  for (const Scalar& value : values.values()) dtypes |= value.dtype();
  const DType natural =
      dtypes.empty() ? DType::Float32 : detail::default_dtype(dtypes, Rules::Torch);
  Tensor result = allocate_on_cpu(values.shape(), natural, options);
  auto* next = static_cast<std::byte*>(result.mutable_data_ptr());
  for (const Scalar& value : values.values()) {
    check_fit("tensor", value, result.dtype());
    value.store(result.dtype(), next);
    next += itemsize(result.dtype());
  }
  return result.to(options.device, options.context);
}

Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step,
              const FactoryOptions& options) {
  const detail::FloatModeScope default_mode;
  const DTypeSet dtypes = {start.dtype(), end.dtype(), step.dtype()};
  const bool integral = !dtypes.intersects(kInexact);
  const auto first = start.to<double>();
  const auto stride = step.to<double>();
  const double steps = (end.to<double>() - first) / stride;
  const bool backwards = integral && start.to<int64_t>() != end.to<int64_t>()
                             ? (start.to<int64_t>() < end.to<int64_t>()) != (stride > 0)
                             : steps < 0;
  if (dtypes.contains(DType::Complex128) || (integral && dtypes.contains(DType::UInt64)) ||
      !std::isfinite(steps) || !std::isfinite(stride) || backwards) {
    fail(ErrorCode::InvalidArgument, "arange",
         "got start {}, end {} and step {}, but they must be int64 or finite real values, with a "
         "step that leads from start to end",
         start, end, step);
  }
  if (options.dtype == DType::Bool)
    fail(ErrorCode::DType, "arange", "dtype is bool, but must be a number");
  if (integral)
    return integer_range(start.to<int64_t>(), end.to<int64_t>(), step.to<int64_t>(), options);
  return range<double>(convert<int64_t>(std::ceil(steps)), DType::Float32, options,
                       [=](double i) { return first + i * stride; });
}

Tensor linspace(const Scalar& start, const Scalar& end, int64_t steps,
                const FactoryOptions& options) {
  const detail::FloatModeScope default_mode;
  if (steps < 0)
    fail(ErrorCode::InvalidArgument, "linspace", "steps is {}, but must not be negative", steps);
  const bool is_complex = start.dtype() == DType::Complex128 || end.dtype() == DType::Complex128;
  const DType dtype = options.dtype.value_or(is_complex ? DType::Complex64 : DType::Float32);
  if (dtype == DType::Bool || (is_complex && !kComplexes.contains(dtype)))
    fail(ErrorCode::DType, "linspace", "dtype is {}, which does not hold {} to {}", dtype, start,
         end);
  auto first = start.to<Complex<double>>();
  auto last = end.to<Complex<double>>();
  if (kIntegers.contains(dtype)) first.re = std::trunc(first.re), last.re = std::trunc(last.re);
  if (steps == 1) last = first;
  const auto gaps = static_cast<double>(steps - 1);
  const auto step_between = [=](double a, double b) {
    return steps < 2 ? 0 : (std::isinf(b - a) ? b / gaps - a / gaps : (b - a) / gaps);
  };
  const Complex<double> step = {step_between(first.re, last.re), step_between(first.im, last.im)};
  // `value_of` makes a real or a complex value of two parts.
  const auto spaced = [&](auto value_of) {
    const auto at_start = value_of(first.re, first.im);
    const auto at_end = value_of(last.re, last.im);
    const Tensor result = allocate_sequence("linspace", steps, dtype, options, at_start, at_end);
    if (steps == 0) return result.to(options.device, options.context);
    // Each half counts from its own end.
    const int64_t middle = std::max<int64_t>(steps / 2, 1);
    write_values<double>(result, 1, middle, [=](double i) {
      return value_of(first.re + step.re * i, first.im + step.im * i);
    });
    write_values<double>(result, middle, steps - 1, [=](double i) {
      return value_of(last.re - step.re * (gaps - i), last.im - step.im * (gaps - i));
    });
    auto* const bytes = static_cast<std::byte*>(result.mutable_data_ptr());
    Scalar(at_start).store(dtype, bytes);
    Scalar(at_end).store(dtype, bytes + (steps - 1) * itemsize(dtype));
    return result.to(options.device, options.context);
  };
  if (is_complex) return spaced([](double re, double im) { return Complex<double>{re, im}; });
  return spaced([](double re, double /*im*/) { return re; });
}

Tensor eye(int64_t rows, int64_t columns, const FactoryOptions& options) {
  Tensor matrix = zeros({rows, columns}, options);
  fill_(matrix.diagonal(), 1, {.context = options.context});
  return matrix;
}

Tensor empty_like(const Tensor& input, const LikeOptions& options) {
  const Operand operand = input;
  constexpr TypeRule kAnyRule;
  const Strides strides =
      input.spec().is_dense()
          ? input.strides()
          : detail::infer_layout(
                {.name = "empty_like", .rule = kAnyRule, .inputs = {&operand, 1}, .outputs = {}})
                .strides();
  return detail::allocate({options.dtype.value_or(input.dtype()), input.shape(), strides,
                           options.device.value_or(input.device())},
                          options.context);
}

Tensor full_like(const Tensor& input, const Scalar& value, const LikeOptions& options) {
  const Tensor result = empty_like(input, options);
  check_fit("full_like", value, result.dtype());
  return fill_(result, value, {.context = options.context});
}

}  // namespace stridewise
