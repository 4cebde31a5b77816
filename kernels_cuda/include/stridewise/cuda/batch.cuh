// The values that a thread of a general kernel holds of one operand, and their casts. kBytes is the
// size of the widest dtype in the job.
#pragma once

#include "stridewise/cuda/bits.cuh"
#include "stridewise/cuda/job.h"

namespace stridewise::cuda {

template <int kBytes, int kPackCount = kPacks>
struct Batch {
  static constexpr int kLength = batch_length(kBytes, kPackCount);

  Bits<kBytes> at[kLength];
};

template <int kBytes, int kPackCount, class Function>
__device__ __forceinline__ Batch<kBytes, kPackCount> transformed(Batch<kBytes, kPackCount> batch,
                                                                 Function function) {
#pragma unroll
  for (Bits<kBytes>& element : batch.at) element = function(element);
  return batch;
}

/// Calls `visit` with a function that casts the bits of one element. Common pairs of dtypes have
/// one of their own, and the others share one that looks at the dtypes each time.
template <int kBytes, class Visit>
__device__ __forceinline__ void visit_cast(DType from, DType to, Visit visit) {
  const auto each = [&]<class From, class To>(From, To) {
    visit([](Bits<kBytes> x) { return Bits<kBytes>::of(converted<To>(x.template get<From>())); });
  };
  const auto from_narrow = [&](auto wide) {
    return visit_among<kBytes, bool, int8_t, int16_t, uint8_t, uint16_t, int32_t>(
        from, [&](auto narrow) { each(narrow, wide); });
  };
  if (to == DType::Float32 && (visit_among<kBytes, BFloat16, Half, double, int64_t>(
                                   from, [&](auto other) { each(other, float{}); }) ||
                               from_narrow(float{})))
    return;
  if (from == DType::Float32 &&
      visit_among<kBytes, BFloat16, Half, double>(to, [&](auto other) { each(float{}, other); }))
    return;
  if (to == DType::Int32 && from_narrow(int32_t{})) return;
  if (from == DType::Int32 &&
      visit_among<kBytes, int8_t, int16_t, uint8_t, uint16_t, int64_t, double>(
          to, [&](auto other) { each(int32_t{}, other); }))
    return;
  visit([&](Bits<kBytes> x) { return cast(x, from, to); });
}

template <int kBytes>
__device__ __noinline__ Batch<kBytes> cast(Batch<kBytes> batch, DType from, DType to) {
  visit_cast<kBytes>(from, to, [&](auto each) { batch = transformed(batch, each); });
  return batch;
}

template <int kBytes>
__device__ __forceinline__ Batch<kBytes> cast_via(Batch<kBytes> batch, DType from, DType via,
                                                  DType to) {
  if (from != via) batch = cast(batch, from, via);
  return via != to ? cast(batch, via, to) : batch;
}

}  // namespace stridewise::cuda
