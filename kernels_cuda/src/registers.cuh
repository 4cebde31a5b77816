// The interpreter's batch, in PTX registers that have fixed names. Were it a C++ variable, the
// compiler would copy it between two sets of registers for each line, and spill the rest of the
// interpreter's state to make room.
#pragma once

#include "bytecode.h"
#include "stridewise/cuda/batch.cuh"

namespace stridewise::cuda {

template <int kBytes>
struct Registers {
  using Values = Batch<kBytes, kInterpreterPacks>;
  using Group = Batch<kBytes, 1>;

  /// A kernel calls it once, before the others. They must be inlined into that kernel.
  __device__ __forceinline__ static void declare() {
    asm volatile(".reg .b32 batch<%0>;" ::"n"(4 * kInterpreterPacks));
    clear();
  }

  /// Tells the compiler that the values are no longer needed, so that it can use their registers.
  __device__ __forceinline__ static void clear() { set(Values()); }

  template <int kPack>
  __device__ __forceinline__ static Group get(Constant<kPack> /*pack*/) {
    uint4 words;
    asm volatile(
        "mov.b32 %0, batch%4; mov.b32 %1, batch%5; mov.b32 %2, batch%6; mov.b32 %3, batch%7;"
        : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
        : "n"(4 * kPack), "n"(4 * kPack + 1), "n"(4 * kPack + 2), "n"(4 * kPack + 3));
    return detail::bit_cast<Group>(words);
  }

  template <int kPack>
  __device__ __forceinline__ static void set(Constant<kPack> /*pack*/, const Group& group) {
    const auto words = detail::bit_cast<uint4>(group);
    asm volatile(
        "mov.b32 batch%4, %0; mov.b32 batch%5, %1; mov.b32 batch%6, %2; mov.b32 batch%7, %3;"
        :
        : "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w), "n"(4 * kPack),
          "n"(4 * kPack + 1), "n"(4 * kPack + 2), "n"(4 * kPack + 3));
  }

  /// Calls `visit` with each pack's index, as a Constant.
  template <class Visit>
  __device__ __forceinline__ static void for_each_pack(Visit visit) {
    [&]<int... kPack>(std::integer_sequence<int, kPack...>) { (visit(Constant<kPack>()), ...); }
    (std::make_integer_sequence<int, kInterpreterPacks>());
  }

  __device__ __forceinline__ static Values get() {
    Groups groups;
    for_each_pack([&](auto pack) { groups.at[pack.value] = get(pack); });
    return detail::bit_cast<Values>(groups);
  }

  __device__ __forceinline__ static void set(const Values& values) {
    const auto groups = detail::bit_cast<Groups>(values);
    for_each_pack([&](auto pack) { set(pack, groups.at[pack.value]); });
  }

 private:
  struct Groups {
    Group at[kInterpreterPacks];
  };
};

}  // namespace stridewise::cuda
