// The elementwise kernels, as the host sees them.
#pragma once

#include "stridewise/catalogue.h"
#include "stridewise/cuda/job.h"
#include "stridewise/settings.h"

namespace stridewise::cuda {

/// The dtype in which a general kernel computes `dtype`. Narrow integers are widened, which leaves
/// the low bits of a result unchanged, and narrow floats become float.
constexpr DType general_dtype(DType dtype) {
  if (dtype == DType::UInt32) return DType::Int64;
  if (kFloat8s.contains(dtype)) return DType::Float32;
  return kIntegers.contains(dtype) && itemsize(dtype) < 4 ? DType::Int32 : widen_half(dtype);
}

/// Which definition a general kernel applies, to inputs of which dtype.
struct Instruction {
  /// The inputs' real types where `dtype` does not tell: 16-bit floats widened to float, or a mix
  /// of int64 and uint64.
  enum class Reading : uint8_t { Plain, Float16, BFloat16, SignedWithUnsigned, UnsignedWithSigned };

  OpId op;
  uint8_t form;
  DType dtype;
  Reading reading;
};

struct Call {
  Instruction instruction;
  Settings settings;
};

/// The kernels of one definition.
struct Kernels {
  /// The kernels for any layout and dtype, for values of 4, 8 and 16 bytes. Their parameters are a
  /// Job and a Call.
  std::array<const void*, 3> general;
  /// The vector kernel for each dtype, or null. Its parameters are a Job and Settings.
  std::array<const void*, kStoredDTypeCount> vectors;
  bool takes_halves;
  /// Whether it takes few instructions and registers for floats: it has one result and up to two
  /// inputs.
  bool is_cheap_on_floats;
};

/// The vectors per thread, chosen so that each thread has about 32 bytes or more of loads in
/// flight.
constexpr int unrolling_for(size_t inputs) { return inputs == 1 ? 2 : 1; }

/// Each op has a function that returns the kernels of one form, which is an index into the
/// definitions in its catalogue row.
#define STRIDEWISE_DECLARE_KERNELS(name, ...) Kernels name##_kernels(size_t form);
STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_DECLARE_KERNELS)
#undef STRIDEWISE_DECLARE_KERNELS

}  // namespace stridewise::cuda
