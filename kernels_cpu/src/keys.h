// The sorting and selection routines that `sort`, `median` and `unique` share. They work on keys:
// unsigned integers that have the same order as the elements (ops/sort_key.h).
#pragma once

#include "parallel.h"
#include "stridewise/backend.h"
#include "target.h"

namespace stridewise::cpu {

/// The cost of sorting an element, where an addition takes 1.
inline constexpr int64_t kSortCost = 16;

/// So few keys are sorted quickest by comparing every pair.
inline constexpr int64_t kFewKeys = 8;

/// Uninitialized working memory from the context's allocator.
template <class T>
class Scratch {
 public:
  Scratch(int64_t count, const Context& context)
      : tensor_(TensorSpec(dtype_of<T>, {count}), context.allocator) {}

  T* data() const { return static_cast<T*>(tensor_.mutable_data_ptr()); }

 private:
  Tensor tensor_;
};

/// The operations on the keys of one dtype. They use the context's threads for long arrays.
template <class Key>
class Keys {
 public:
  Keys(DType dtype, const Context& context)
      : dtype_(dtype),
        context_(context),
        kernels_(active_sort_and_select()),
        codec_(kernels_.codecs[index_of(dtype)]) {}

  const KeyKernels<Key>& kernels() const { return std::get<KeyKernels<Key>>(kernels_.keys); }
  bool is_float() const { return kFloats.contains(dtype_); }
  bool is_nan(Key key) const { return is_float() && key == nan(); }
  Key nan() const { return static_cast<Key>(codec_.nan); }
  Key zero() const { return static_cast<Key>(codec_.zero); }

  void encode(const void* elements, int64_t count, Key* keys) const;
  void decode(const Key* keys, int64_t count, void* elements) const;
  Census census(const Key* keys, int64_t count, KeyRange<Key> range) const {
    return kernels().extract(keys, count, range, nullptr, 0);
  }
  /// The index of occurrence number `rank` of `key`, counting from 0, or `count` if there is none.
  int64_t find(const Key* keys, int64_t count, Key key, int64_t rank) const;

  void sort(Key* keys, int64_t count) const;
  /// Writes the indices that sort the keys stably.
  void argsort(const Key* keys, int64_t count, int64_t* order) const;
  /// The key that sorting would put at `rank`, and how many equal keys would come before it.
  /// `scratch` must have room for `count` keys.
  std::pair<Key, int64_t> select(const Key* keys, int64_t count, int64_t rank, Key* scratch) const;

 private:
  void sample(const Key* keys, int64_t count, Key* samples, int64_t wanted) const;
  void refine(const Key* keys, Key low, int open_bits, int place_bits, uint64_t* order,
              int64_t count) const;

  DType dtype_;
  const Context& context_;
  const SortAndSelectKernels& kernels_;
  const KeyCodec& codec_;
};

extern template class Keys<uint32_t>;
extern template class Keys<uint64_t>;

/// Calls `body` with the Keys of a dtype.
template <class Body>
void with_keys(DType dtype, const Context& context, Body body) {
  itemsize(dtype) == 8 ? body(Keys<uint64_t>(dtype, context))
                       : body(Keys<uint32_t>(dtype, context));
}

/// Copies `from[places[i]]` to `to[i]`, for items of `size` bytes.
template <class Place>
void gather(const void* from, const Place* places, int64_t count, int64_t size, void* to) {
  const auto copy = [=](auto bytes) {
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(static_cast<std::byte*>(to) + i * bytes,
                  static_cast<const std::byte*>(from) + places[i] * bytes, bytes);
  };
  switch (size) {
    case 0: return;
    case 1: return copy(std::integral_constant<int64_t, 1>());
    case 2: return copy(std::integral_constant<int64_t, 2>());
    case 4: return copy(std::integral_constant<int64_t, 4>());
    case 8: return copy(std::integral_constant<int64_t, 8>());
    default: return copy(size);
  }
}

}  // namespace stridewise::cpu
