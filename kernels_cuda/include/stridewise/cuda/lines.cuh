// How the kernels of reductions and scans see their tensors.
#pragma once

#include "stridewise/cuda/bits.cuh"
#include "stridewise/reduction_plan.h"

namespace stridewise::cuda {

struct Loops {
  explicit Loops(const ReductionLoops& loops) : count(static_cast<int>(loops.size())) {
    std::copy(loops.begin(), loops.end(), at);
  }

  __device__ __forceinline__ ReductionLoop offsets(int64_t index) const {
    ReductionLoop found = {};
#pragma unroll 1
    for (int loop = 0; loop + 1 < count; ++loop) {
      const int64_t rest = static_cast<uint64_t>(index) / at[loop].size;
      found.input_stride += (index - rest * at[loop].size) * at[loop].input_stride;
      found.output_stride += (index - rest * at[loop].size) * at[loop].output_stride;
      index = rest;
    }
    return {0, found.input_stride + index * at[count - 1].input_stride,
            found.output_stride + index * at[count - 1].output_stride};
  }

  int count;
  ReductionLoop at[kMaxDims] = {};
};

/// Loads an element of dtype `from`, and casts it to `via` and then to `to`.
inline __device__ __noinline__ Bits<16> read_as(const std::byte* address, int size, DType from,
                                                DType via, DType to) {
  Bits<16> bits = {};
  visit_size<16>(from, size, [&](auto bytes, auto alignment) {
    bits.load<bytes.value, alignment.value>(address);
  });
  if (from != via) bits = cast(bits, from, via);
  return via != to ? cast(bits, via, to) : bits;
}

/// Casts a value of dtype `from` to `via` and then to `to`, and stores it.
inline __device__ __noinline__ void write_as(std::byte* address, int size, Bits<16> bits,
                                             DType from, DType via, DType to) {
  if (from != via) bits = cast(bits, from, via);
  if (via != to) bits = cast(bits, via, to);
  visit_size<16>(to, size, [&](auto bytes, auto alignment) {
    bits.store<bytes.value, alignment.value>(address);
  });
}

/// A ReductionPlan as a kernel argument: `count` lines of `length` elements each. A line is the
/// sequence of elements that reduce to one result, or that one scan runs along.
struct Lines {
  explicit Lines(const ReductionPlan& plan)
      : input(plan.input),
        output(plan.output),
        input_dtype(plan.input_dtype),
        value_dtype(plan.value_dtype),
        result_dtype(plan.result_dtype),
        output_dtype(plan.output_dtype),
        input_size(itemsize(input_dtype)),
        output_size(itemsize(output_dtype)),
        count(plan.kept_count),
        length(plan.reduced_count),
        is_reproducible(plan.is_reproducible),
        kept(plan.kept),
        reduced(plan.reduced) {}

  /// Whether neighbouring lines are closer in memory than a line's elements.
  bool lie_side_by_side() const {
    return count > 1 && kept.at[0].input_stride < std::abs(reduced.at[0].input_stride);
  }

  /// Whether the input holds `Stored` elements whose values need no cast but a widening to `T`.
  template <class T, class Stored>
  __device__ __forceinline__ bool holds() const {
    return input_dtype == dtype_of<Stored> &&
           (value_dtype == input_dtype || value_dtype == dtype_of<T>);
  }

  /// Calls `visit` with a zero of the input's type, if that is `T` or a half that widens to it.
  template <class T, class Visit>
  __device__ __forceinline__ bool visit_stored(Visit visit) const {
    if (holds<T, T>()) return visit(T{}), true;
    if constexpr (std::is_same_v<T, float>) {
      if (holds<T, Half>()) return visit(Half{}), true;
      if (holds<T, BFloat16>()) return visit(BFloat16{}), true;
    }
    return false;
  }

  /// Reads one input element of any dtype as a `T`.
  template <class T>
  __device__ __forceinline__ T read(int64_t offset) const {
    return read_as(input + offset, input_size, input_dtype, value_dtype, dtype_of<T>)
        .template get<T>();
  }

  /// Fills the first `count` of `values`, with all their loads in flight together.
  template <class T, int kCount>
  __device__ __forceinline__ void read(T (&values)[kCount], int64_t offset, int64_t stride,
                                       int64_t count) const {
    const bool is_done = visit_stored<T>([&]<class Stored>(Stored) {
      Stored found[kCount] = {};
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if (i < count)
          found[i] = load_element(reinterpret_cast<const Stored*>(input + offset + i * stride));
      }
#pragma unroll
      for (int i = 0; i < kCount; ++i) values[i] = converted<T, false>(found[i]);
    });
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (!is_done && i < count) values[i] = read<T>(offset + i * stride);
    }
  }

  template <class T>
  __device__ __forceinline__ void write(int64_t offset, T outcome) const {
    const auto write_if_wanted = [&]<class Result>(Result) {
      if (result_dtype != dtype_of<Result> || output_dtype != result_dtype) return false;
      return *reinterpret_cast<Result*>(output + offset) = convert<Result>(outcome), true;
    };
    if (write_if_wanted(outcome)) return;
    if constexpr (std::is_same_v<T, double>) {
      if (write_if_wanted(float{}) || write_if_wanted(BFloat16{}) || write_if_wanted(Half{}))
        return;
    }
    write_as(output + offset, output_size, Bits<16>::of(outcome), dtype_of<T>, result_dtype,
             output_dtype);
  }

  const std::byte* input;
  std::byte* output;
  DType input_dtype;
  DType value_dtype;
  DType result_dtype;
  DType output_dtype;
  int input_size;
  int output_size;
  int64_t count;
  int64_t length;
  bool is_reproducible;
  Loops kept;
  Loops reduced;
};

}  // namespace stridewise::cuda
