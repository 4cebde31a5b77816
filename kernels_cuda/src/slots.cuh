// A thread's place in a block of the interpreter, and its view of that block's shared memory.
#pragma once

#include "bytecode.h"
#include "stridewise/cuda/batch.cuh"

namespace stridewise::cuda {

/// 16 bytes of shared memory, which move by one instruction.
struct Pack {
  template <int kBytes>
  __device__ __forceinline__ Batch<kBytes, 1> get() const {
    const uint4 copy = words;
    return detail::bit_cast<Batch<kBytes, 1>>(copy);
  }

  template <int kBytes>
  __device__ __forceinline__ void set(const Batch<kBytes, 1>& values) {
    words = detail::bit_cast<uint4>(values);
  }

  uint4 words;
};

__device__ __forceinline__ Pack* shared_packs() {
  extern __shared__ Pack packs[];
  return packs;
}

/// Which row of the block a thread works on, and which item of that row.
struct Seat {
  __device__ __forceinline__ explicit Seat(const BlockLayout& layout) {
    const uint32_t major = layout.inner_count.quotient(threadIdx.x);
    const uint32_t minor = threadIdx.x - major * layout.inner_count.size;
    row = layout.side_by_side ? minor : major;
    item = layout.side_by_side ? major : minor;
  }

  uint32_t row;
  uint32_t item;
};

/// The slots of one thread and one row.
class Slots {
 public:
  /// The packs of a slot. Those of a value that is repeated are all the same one.
  struct View {
    __device__ __forceinline__ Pack& operator[](int index) const { return first[index * step]; }

    Pack* first;
    int step;
  };

  __device__ __forceinline__ Slots(const BlockLayout& layout, const Bytecode& bytecode,
                                   uint32_t row)
      : batches_(layout.batches_start + threadIdx.x * layout.batch_pitch),
        rows_(layout.rows_start + row * bytecode.row_slots) {}

  __device__ __forceinline__ Pack* batch(uint8_t slot) const {
    return shared_packs() + batches_ + slot * kInterpreterPacks;
  }

  /// For a location that is a row's or a constant.
  __device__ __forceinline__ Pack& repeated(Location location) const {
    return shared_packs()[(location.kind == Location::Kind::Row ? rows_ : 0) + location.slot];
  }

  __device__ __forceinline__ View operator[](Location location) const {
    const bool is_batch = location.kind == Location::Kind::Batch;
    return {is_batch ? batch(location.slot) : &repeated(location), is_batch ? 1 : 0};
  }

  /// Keeps one of a line's results in a slot of the row.
  __device__ __forceinline__ void keep(const Line& line, int result, Bits<8> value) const {
    const uint32_t low = value.words[0];
    const uint32_t high = line.is_wide[result] ? value.words[1] : low;
    shared_packs()[rows_ + line.results[result].slot] = {{low, high, low, high}};
  }

 private:
  uint32_t batches_;
  uint32_t rows_;
};

}  // namespace stridewise::cuda
