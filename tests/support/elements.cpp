#include "support/elements.h"

#include <cmath>
#include <sstream>

namespace stridewise::test {
namespace {

Real decode_half(uint16_t bits, DType dtype) {
  const FloatFormat format(dtype);
  const int fraction_bits = format.digits - 1;
  const int exponent = (bits & 0x7FFF) >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  const Real digits = fraction + (exponent > 0 ? 1 << fraction_bits : 0);
  Real magnitude = std::ldexp(digits, std::max(exponent, 1) - format.max_exponent - fraction_bits);
  if (exponent == 2 * format.max_exponent + 1) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

uint16_t encode_half(Real value, DType dtype) {
  const FloatFormat format(dtype);
  const int fraction_bits = format.digits - 1;
  int bits = (2 * format.max_exponent + 1) << fraction_bits;
  if (std::isnan(value)) bits |= 1 << (fraction_bits - 1);
  if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), format.min_exponent);
    bits = ((exponent - format.min_exponent) << fraction_bits) +
           static_cast<int>(std::fabs(value) / format.ulp(value));
  }
  return static_cast<uint16_t>(bits | (std::signbit(value) ? 0x8000 : 0));
}

}  // namespace

int64_t offset_of(const TensorSpec& spec, const Shape& shape, int64_t index) {
  int64_t offset = 0;
  for (size_t back = 1; back <= spec.shape().size(); ++back) {
    const size_t dim = spec.shape().size() - back;
    const int64_t size = shape[shape.size() - back];
    if (spec.shape()[dim] != 1) offset += index % size * spec.strides()[dim];
    index /= size;
  }
  return offset;
}

std::byte* address_of(const Tensor& tensor, int64_t index) {
  const int64_t offset =
      tensor.is_contiguous() ? index : offset_of(tensor.spec(), tensor.shape(), index);
  return static_cast<std::byte*>(const_cast<void*>(tensor.data_ptr())) +
         offset * itemsize(tensor.dtype());
}

std::vector<uint8_t> bytes_of(const Tensor& tensor) {
  const auto size = static_cast<size_t>(itemsize(tensor.dtype()));
  std::vector<uint8_t> bytes(tensor.numel() * size);
  for (int64_t i = 0; i < tensor.numel(); ++i)
    std::memcpy(&bytes[i * size], address_of(tensor, i), size);
  return bytes;
}

Number read(const Tensor& tensor, int64_t index) {
  const void* address = address_of(tensor, index);
  if (tensor.dtype() == DType::Bool) return *static_cast<const uint8_t*>(address) != 0 ? 1 : 0;
  return visit_dtype(tensor.dtype(), [&]<class T>(T value) -> Number {
    std::memcpy(&value, address, sizeof value);
    if constexpr (HalfElement<T>) {
      return decode_half(value.bits(), dtype_of<T>);
    } else if constexpr (ComplexElement<T>) {
      return {value.re, value.im};
    } else {
      return static_cast<Real>(value);
    }
  });
}

void write(const Tensor& tensor, int64_t index, Number value) {
  visit_dtype(tensor.dtype(), [&]<class T>(T element) {
    if constexpr (HalfElement<T>) {
      element = T::from_bits(encode_half(value.real(), dtype_of<T>));
    } else if constexpr (ComplexElement<T>) {
      using Part = typename T::value_type;
      element = {static_cast<Part>(value.real()), static_cast<Part>(value.imag())};
    } else {
      element = static_cast<T>(value.real());
    }
    std::memcpy(address_of(tensor, index), &element, sizeof element);
  });
}

FloatFormat::FloatFormat(DType dtype) {
  constexpr std::array<std::pair<int, int>, 4> kFormats = {
      {{11, 15}, {8, 127}, {24, 127}, {53, 1023}}};
  std::tie(digits, max_exponent) = kFormats.at(index_of(to_real(dtype)) - index_of(DType::Float16));
  min_exponent = 1 - max_exponent;
  max = std::ldexp(2 - std::ldexp(Real{1}, 1 - digits), max_exponent);
}

Real FloatFormat::ulp(Real value) const {
  return std::ldexp(Real{1},
                    std::clamp(std::ilogb(value), min_exponent, max_exponent) + 1 - digits);
}

Real FloatFormat::round(Real value) const {
  if (!std::isfinite(value)) return value;
  const Real rounded = std::rint(value / ulp(value)) * ulp(value);
  return std::fabs(rounded) > max ? std::copysign(Real{INFINITY}, value) : rounded;
}

Integer min_of(DType dtype) { return kSigned.contains(dtype) ? -max_of(dtype) - 1 : 0; }

Integer max_of(DType dtype) {
  if (dtype == DType::Bool) return 1;
  return (Integer{1} << (8 * itemsize(dtype) - (kSigned.contains(dtype) ? 1 : 0))) - 1;
}

Integer wrap(Integer value, DType dtype) {
  if (dtype == DType::Bool) return value != 0 ? 1 : 0;
  return ((value - min_of(dtype)) & (max_of(dtype) - min_of(dtype))) + min_of(dtype);
}

Number cast(Number value, DType from, DType to) {
  if (to == DType::Bool) return value != Number(0) ? 1 : 0;
  if (kInexact.contains(to)) {
    const FloatFormat format(to);
    return {format.round(value.real()), kComplexes.contains(to) ? format.round(value.imag()) : 0};
  }
  if (kIntegral.contains(from))
    return static_cast<Real>(wrap(static_cast<Integer>(value.real()), to));
  if (std::isnan(value.real())) return 0;
  return std::clamp<Real>(std::trunc(value.real()), min_of(to), max_of(to)) + 0;
}

bool identical(Number a, Number b) {
  const auto same = [](Real x, Real y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return same(a.real(), b.real()) && same(a.imag(), b.imag());
}

std::string describe(Number value) {
  std::ostringstream text;
  text.precision(20);
  const auto part = [&](Real x) {
    text << std::defaultfloat << x << " (" << std::hexfloat << static_cast<double>(x) << ")";
  };
  part(value.real());
  if (!identical(value.imag(), 0)) {
    text << " + i ";
    part(value.imag());
  }
  return text.str();
}

}  // namespace stridewise::test
