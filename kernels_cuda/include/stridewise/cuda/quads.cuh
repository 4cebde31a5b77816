// The general kernel. Each thread takes four elements of any layout and dtype, and casts them in
// registers. kBytes is the size of the widest dtype in the job.
#pragma once

#include "stridewise/cuda/bits.cuh"
#include "stridewise/cuda/job.h"

namespace stridewise::cuda {

template <int kBytes>
struct Quad {
  Bits<kBytes> at[kQuad];
};

/// The usual casts take all four at once.
template <int kBytes>
__device__ __noinline__ Quad<kBytes> cast(Quad<kBytes> quad, DType from, DType to) {
  const auto each = [&]<class From, class To>(From, To) {
#pragma unroll
    for (Bits<kBytes>& element : quad.at)
      element = Bits<kBytes>::of(converted<To>(element.template get<From>()));
  };
  const auto from_narrow = [&](auto wide) {
    return visit_among<kBytes, bool, int8_t, int16_t, uint8_t, uint16_t, int32_t>(
        from, [&](auto narrow) { each(narrow, wide); });
  };
  if (to == DType::Float32 &&
      (from_narrow(float{}) || visit_among<kBytes, Half, BFloat16, double, int64_t>(
                                   from, [&](auto other) { each(other, float{}); })))
    return quad;
  if (from == DType::Float32 &&
      visit_among<kBytes, Half, BFloat16, double>(to, [&](auto other) { each(float{}, other); }))
    return quad;
  if (to == DType::Int32 && from_narrow(int32_t{})) return quad;
  if (from == DType::Int32 &&
      visit_among<kBytes, int8_t, int16_t, uint8_t, uint16_t, int64_t, double>(
          to, [&](auto other) { each(int32_t{}, other); }))
    return quad;
#pragma unroll
  for (Bits<kBytes>& element : quad.at) element = cast(element, from, to);
  return quad;
}

template <int kBytes>
__device__ __forceinline__ Quad<kBytes> cast_via(Quad<kBytes> quad, DType from, DType via,
                                                 DType to) {
  if (from != via) quad = cast(quad, from, via);
  return via != to ? cast(quad, via, to) : quad;
}

__device__ __forceinline__ std::byte* address_of(const Job& job, const Access& access,
                                                 uint32_t item) {
  uint32_t offset = 0;
  int loop = 0;
#pragma unroll 1
  for (; loop + 1 < job.rank; ++loop) {
    const uint32_t rest = job.sizes[loop].quotient(item);
    offset += (item - rest * job.sizes[loop].size) * access.strides[loop];
    item = rest;
  }
  return access.data + static_cast<int32_t>(offset + item * access.strides[loop]);
}

/// The four elements that a thread takes of each operand.
template <int kBytes>
class Walker {
 public:
  __device__ __forceinline__ explicit Walker(const Job& job)
      : job_(job),
        item_(job.walk == Walk::Tiles
                  ? blockIdx.x
                  : blockIdx.x * kBlock * (job.walk == Walk::Elements ? kQuad : 1) + threadIdx.x) {
    if (job.walk != Walk::Tiles) return;
    const uint32_t rest = job.sizes[0].quotient(item_);
    columns_ = job.columns - (item_ - rest * job.sizes[0].size) * kTileSide;
    rows_ = job.rows - (rest - job.sizes[1].quotient(rest) * job.sizes[1].size) * kTileSide;
  }

  /// No thread of a tile is idle, since each must reach the barriers.
  __device__ __forceinline__ bool is_idle() const { return item_ >= job_.items; }

  __device__ __forceinline__ bool has(int index, bool is_transposed = false) const {
    if (job_.walk != Walk::Tiles)
      return job_.walk == Walk::Vectors || item_ + index * kBlock < job_.items;
    return is_transposed ? lane() < rows_ && line(index) < columns_
                         : lane() < columns_ && line(index) < rows_;
  }

  /// Only starts the loads, so that those of all inputs are in flight together.
  __device__ __forceinline__ Quad<kBytes> fetch(const Access& access) const {
    Quad<kBytes> quad = {};
    if (access.data == nullptr) {
#pragma unroll
      for (int i = 0; i < kQuad * kWords; ++i)
        quad.at[i / kWords].words[i % kWords] = access.constant[i % kWords];
    } else if (is_packed(access)) {
      const std::byte* from = address_of(job_, access, item_);
      Packed packed = {};
      visit_size<kBytes>(DType::Bool, access.itemsize,
                         [&](auto size, auto) { packed.template load<kQuad * size.value>(from); });
      quad = detail::bit_cast<Quad<kBytes>>(packed);
    } else {
      const Addresses from = addresses(access);
      visit_size<kBytes>(access.dtype, access.itemsize, [&](auto size, auto alignment) {
#pragma unroll
        for (int i = 0; i < kQuad; ++i) {
          if (has(i, access.is_transposed))
            quad.at[i].template load<size.value, alignment.value>(from.at[i]);
        }
      });
    }
    return quad;
  }

  /// Turns what `fetch` gave into this thread's elements.
  __device__ __forceinline__ Quad<kBytes> settle(const Access& access, Quad<kBytes> quad) const {
    if (access.is_transposed) return transposed(quad);
    if (!is_packed(access)) return quad;
    const auto packed = detail::bit_cast<Packed>(quad);
    visit_size<kBytes>(DType::Bool, access.itemsize, [&](auto size, auto) {
#pragma unroll
      for (int i = 0; i < kQuad; ++i)
        quad.at[i] = Bits<kBytes>::of(packed.template get<Opaque<size.value>>(i));
    });
    return quad;
  }

  __device__ __forceinline__ void store(const Access& access, const Quad<kBytes>& quad) const {
    if (is_packed(access)) {
      std::byte* to = address_of(job_, access, item_);
      return visit_size<kBytes>(DType::Bool, access.itemsize, [&](auto size, auto) {
        Packed packed = {};
#pragma unroll
        for (int i = 0; i < kQuad; ++i)
          packed.set(i, quad.at[i].template get<Opaque<size.value>>());
        packed.template store<kQuad * size.value>(to);
      });
    }
    const Addresses to = addresses(access);
    visit_size<kBytes>(access.dtype, access.itemsize, [&](auto size, auto alignment) {
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
        if (has(i)) quad.at[i].template store<size.value, alignment.value>(to.at[i]);
      }
    });
  }

 private:
  static constexpr int kWords = Bits<kBytes>::kWords;
  using Packed = Bits<kQuad * kBytes>;
  /// A type that only carries so many bytes.
  template <int kSize>
  using Opaque = std::conditional_t<
      kSize == 16, Complex<double>,
      std::conditional_t<kSize == 8, uint64_t, typename Packed::template Unsigned<kSize>>>;

  struct Addresses {
    std::byte* at[kQuad];
  };

  __device__ __forceinline__ static uint32_t lane() { return threadIdx.x % kTileSide; }
  __device__ __forceinline__ static uint32_t line(int index) {
    return threadIdx.x / kTileSide + index * (kTileSide / kQuad);
  }
  __device__ __forceinline__ bool is_packed(const Access& access) const {
    return job_.walk == Walk::Vectors && access.strides[0] != 0;
  }

  __device__ __forceinline__ Addresses addresses(const Access& access) const {
    Addresses found;
    found.at[0] = address_of(job_, access, item_);
    const int64_t along = access.is_transposed ? access.row_stride : access.column_stride;
    const int64_t across = access.is_transposed ? access.column_stride : access.row_stride;
#pragma unroll
    for (int i = kQuad - 1; i >= 0; --i) {
      found.at[i] = job_.walk == Walk::Elements && i > 0
                        ? address_of(job_, access, item_ + i * kBlock)
                        : found.at[0] + lane() * along + line(i) * across;
    }
    return found;
  }

  /// The padding spreads a column over the memory's banks.
  __device__ __forceinline__ static Quad<kBytes> transposed(Quad<kBytes> quad) {
    __shared__ Bits<kBytes> tile[kTileSide][kTileSide + 1];
#pragma unroll
    for (int i = 0; i < kQuad; ++i) tile[line(i)][lane()] = quad.at[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kQuad; ++i) quad.at[i] = tile[lane()][line(i)];
    __syncthreads();
    return quad;
  }

  const Job& job_;
  uint32_t item_;
  /// How many there are from a tile's first on.
  uint32_t columns_ = 0;
  uint32_t rows_ = 0;
};

/// `compute(walker, inputs, outputs)` gets and gives quads in the kernel's dtypes. The job may have
/// fewer inputs and outputs than the kernel.
template <int kBytes, int kInputs, int kOutputs, class Compute>
__global__ __launch_bounds__(kBlock) void general_kernel(const __grid_constant__ Job job,
                                                         const __grid_constant__ Compute compute) {
  const Walker<kBytes> walker(job);
  if (walker.is_idle()) return;
  Quad<kBytes> inputs[kInputs] = {};
#pragma unroll
  for (int i = 0; i < kInputs; ++i) {
    if (i < job.input_count) inputs[i] = walker.fetch(job.operands[i]);
  }
#pragma unroll
  for (int i = 0; i < kInputs; ++i) {
    const Access& input = job.operands[i];
    if (i < job.input_count)
      inputs[i] = cast_via(walker.settle(input, inputs[i]), input.dtype, input.value_dtype,
                           input.kernel_dtype);
  }
  Quad<kBytes> outputs[kOutputs] = {};
  compute(walker, inputs, outputs);
#pragma unroll
  for (int i = 0; i < kOutputs; ++i) {
    const Access& output = job.operands[job.input_count + i];
    if (i < job.output_count)
      walker.store(output,
                   cast_via(outputs[i], output.kernel_dtype, output.value_dtype, output.dtype));
  }
}

}  // namespace stridewise::cuda
