// The kernel for any layout and dtype. It casts in registers.
#pragma once

#include "stridewise/cuda/batch.cuh"
#include "stridewise/cuda/item.cuh"

namespace stridewise::cuda {

/// Loads and stores one thread's batch of each operand.
template <int kBytes, int kPackCount = kPacks>
class Walker {
 public:
  using Values = Batch<kBytes, kPackCount>;
  /// Shared memory to transpose in. The extra element per row avoids bank conflicts.
  using Tile = Bits<kBytes>[tile_columns(kBytes, kPackCount)][kTileRows + 1];

  __device__ __forceinline__ explicit Walker(const Job& job)
      : Walker(job, job.walk == Walk::Tiles ? blockIdx.x : blockIdx.x * kBlock + threadIdx.x) {}

  /// For the item with that number.
  __device__ __forceinline__ Walker(const Job& job, uint32_t number)
      : job_(job), number_(number), item_(job, number) {
    if (job.walk != Walk::Tiles) {
      count_ = item_.parts();
      return;
    }
    const int columns = job.columns - static_cast<int>(item_.digit(0)) * kColumns;
    const int rows = job.rows - static_cast<int>(item_.digit(1)) * kTileRows;
    count_ = Lines<kColumns>::count(columns, rows);
    transposed_count_ = Lines<kTileRows>::count(rows, columns);
  }

  /// Whether the thread is past the last item. Never true for tiles, where every thread must reach
  /// the barriers.
  __device__ __forceinline__ bool is_idle() const { return number_ >= job_.items; }

  /// How many of the batch's elements are in bounds. It may exceed the batch.
  __device__ __forceinline__ int count() const {
    return job_.walk == Walk::Vectors ? count_ * kLanes : count_;
  }
  __device__ __forceinline__ bool has(int index) const { return index < count(); }
  __device__ __forceinline__ const Item& item() const { return item_; }

  /// Issues an input's loads without using the values, so that the loads of all inputs are in
  /// flight together. `settle` finishes the job.
  __device__ __forceinline__ Values fetch(const Access& access) const {
    Values batch = {};
    if (is_packed(access)) {
      const Addresses from(access, item_.offset(access.strides));
      Packs packs = {};
      visit_size<kBytes>(DType::Bool, access.itemsize, [&](auto size, auto) {
#pragma unroll
        for (int i = 0; i < kPackCount; ++i) {
          if (i == 0 || i < count_) packs.at[i].template load<kLanes * size.value>(from[i]);
        }
      });
      batch = detail::bit_cast<Values>(packs);
    } else if (access.reach == Reach::Constant) {
#pragma unroll
      for (int i = 0; i < kLength * kWords; ++i)
        batch.at[i / kWords].words[i % kWords] = access.constant[i % kWords];
    } else {
      const bool is_transposed = access.reach == Reach::Transposed;
      const Addresses from = singles(access, is_transposed);
      const int count = is_transposed ? transposed_count_ : count_;
      visit_size<kBytes>(access.dtype, access.itemsize, [&](auto size, auto alignment) {
#pragma unroll
        for (int i = 0; i < kLength; ++i) {
          if (i < count) batch.at[i].template load<size.value, alignment.value>(from[i]);
        }
      });
    }
    return batch;
  }

  /// Finishes a `fetch` by unpacking, broadcasting or transposing the loaded data.
  __device__ __forceinline__ Values settle(const Access& access, Values batch) const {
    __shared__ Tile tile;
    return settle(access, batch, tile);
  }

  __device__ __forceinline__ Values settle(const Access& access, Values batch, Tile& tile) const {
    if (is_packed(access)) {
      const auto packs = detail::bit_cast<Packs>(batch);
      visit_size<kBytes>(DType::Bool, access.itemsize, [&](auto size, auto) {
#pragma unroll
        for (int i = 0; i < kLength; ++i)
          batch.at[i] =
              Bits<kBytes>::of(packs.at[i / kLanes].template get<Opaque<size.value>>(i % kLanes));
      });
    } else if (access.reach == Reach::Repeated) {
#pragma unroll
      for (int i = kLength - 1; i > 0; --i) batch.at[i] = batch.at[i / kLanes];
    } else if (access.reach == Reach::Transposed) {
      transpose(batch, tile);
    }
    return batch;
  }

  __device__ __forceinline__ void store(const Access& access, const Values& batch) const {
    if (is_packed(access)) {
      const Addresses to(access, item_.offset(access.strides));
      return visit_size<kBytes>(DType::Bool, access.itemsize, [&](auto size, auto) {
#pragma unroll
        for (int i = 0; i < kPackCount; ++i) {
          Bits<kPackBytes> pack = {};
#pragma unroll
          for (int lane = 0; lane < kLanes; ++lane)
            pack.set(lane, batch.at[i * kLanes + lane].template get<Opaque<size.value>>());
          if (i == 0 || i < count_) pack.template store<kLanes * size.value>(to[i]);
        }
      });
    }
    const Addresses to = singles(access, false);
    visit_size<kBytes>(access.dtype, access.itemsize, [&](auto size, auto alignment) {
#pragma unroll
      for (int i = 0; i < kLength; ++i) {
        if (i < count_) batch.at[i].template store<size.value, alignment.value>(to[i]);
      }
    });
  }

 private:
  static constexpr int kLength = Values::kLength;
  static constexpr int kLanes = kLength / kPackCount;
  static constexpr int kWords = Bits<kBytes>::kWords;
  static constexpr int kColumns = tile_columns(kBytes, kPackCount);

  struct Packs {
    Bits<kPackBytes> at[kPackCount];
  };

  /// A type of kSize bytes, used only to move bits.
  template <int kSize>
  using Opaque = std::conditional_t<
      kSize == 16, Complex<double>,
      std::conditional_t<kSize == 8, uint64_t, typename Bits<kBytes>::template Unsigned<kSize>>>;

  /// Arranges a block's threads in lines of kWidth, which step through a tile kStep lines at a
  /// time.
  template <int kWidth>
  struct Lines {
    static constexpr int kStep = kBlock / kWidth;

    __device__ __forceinline__ static int lane() { return threadIdx.x % kWidth; }
    __device__ __forceinline__ static int line(int index = 0) {
      return threadIdx.x / kWidth + index * kStep;
    }
    /// How many elements this thread has in a tile of `lanes` by `lines` elements.
    __device__ __forceinline__ static int count(int lanes, int lines) {
      return lane() < lanes ? static_cast<uint32_t>(lines - line() + kStep - 1) / kStep : 0;
    }
  };

  __device__ __forceinline__ static bool is_packed(const Access& access) {
    return kLanes > 1 && access.reach == Reach::Packed;
  }

  __device__ __forceinline__ Addresses singles(const Access& access, bool is_transposed) const {
    const uint32_t lane = is_transposed ? Lines<kTileRows>::lane() : Lines<kColumns>::lane();
    const uint32_t line = is_transposed ? Lines<kTileRows>::line() : Lines<kColumns>::line();
    return {access,
            item_.offset(access.strides) + lane * access.lane_stride + line * access.line_stride};
  }

  __device__ __forceinline__ static void transpose(Values& batch, Tile& tile) {
#pragma unroll
    for (int i = 0; i < kLength; ++i)
      tile[Lines<kTileRows>::line(i)][Lines<kTileRows>::lane()] = batch.at[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kLength; ++i)
      batch.at[i] = tile[Lines<kColumns>::lane()][Lines<kColumns>::line(i)];
    __syncthreads();
  }

  const Job& job_;
  uint32_t number_;
  Item item_;
  /// How many of this thread's vectors or elements are in bounds. It may exceed the batch.
  int count_ = 0;
  int transposed_count_ = 0;
};

/// `compute(walker, inputs, outputs)` reads and writes batches in the kernel's dtypes. The job may
/// have fewer inputs and outputs than the kernel.
template <int kBytes, int kInputs, int kOutputs, class Compute>
__global__ __launch_bounds__(kBlock) void general_kernel(const __grid_constant__ Job job,
                                                         const __grid_constant__ Compute compute) {
  const Walker<kBytes> walker(job);
  if (walker.is_idle()) return;
  Batch<kBytes> inputs[kInputs];
#pragma unroll
  for (int i = 0; i < kInputs; ++i) {
    if (i < job.input_count) inputs[i] = walker.fetch(job.operands[i]);
  }
#pragma unroll
  for (int i = 0; i < kInputs; ++i) {
    if (i >= job.input_count) break;
    const Access& input = job.operands[i];
    inputs[i] = walker.settle(input, inputs[i]);
    if (input.is_cast)
      inputs[i] = cast_via(inputs[i], input.dtype, input.value_dtype, input.kernel_dtype);
  }
  Batch<kBytes> outputs[kOutputs] = {};
  compute(walker, inputs, outputs);
#pragma unroll
  for (int i = 0; i < kOutputs; ++i) {
    if (i > 0 && i >= job.output_count) break;
    const Access& output = job.operands[job.input_count + i];
    if (output.is_cast)
      outputs[i] = cast_via(outputs[i], output.kernel_dtype, output.value_dtype, output.dtype);
    walker.store(output, outputs[i]);
  }
}

}  // namespace stridewise::cuda
