#pragma once

#include "stridewise/plan.h"

namespace stridewise::detail {

/// An operand as launches take it.
inline std::byte* as_address(const void* data) {
  return static_cast<std::byte*>(const_cast<void*>(data));
}

/// The memory that a call's tensors span, for checking new addresses without planning again.
class Footprints {
 public:
  /// The inputs come first. With `in_place`, an output may be the very same view as an input.
  Footprints(std::span<const TensorSpec* const> specs, size_t input_count, bool in_place) {
    for (size_t out = input_count; out < specs.size(); ++out) {
      for (size_t other = 0; other < out; ++other) {
        const TensorSpec& a = *specs[out];
        const TensorSpec& b = *specs[other];
        if (a.numel() == 0 || b.numel() == 0 || a.device() != b.device()) continue;
        const int64_t lowest = a.begin_offset() - b.end_offset() + 1;
        pairs_.push_back({static_cast<uint64_t>(lowest),
                          static_cast<uint64_t>(a.end_offset() - b.begin_offset() - lowest),
                          static_cast<uint16_t>(out), static_cast<uint16_t>(other),
                          in_place && other < input_count && has_same_steps(b, a)});
      }
    }
  }

  /// Whether `is_apart(out, other)` holds for each pair whose spans meet in another way than as
  /// the same view.
  template <class IsApart>
  bool allows(std::byte* const* data, IsApart is_apart) const {
    for (const Pair& pair : pairs_) {
      if (pair.meets(data[pair.out], data[pair.other]) && !is_apart(pair.out, pair.other))
        return false;
    }
    return true;
  }

  size_t pair_count() const { return pairs_.size(); }
  /// For one of the pairs, which are in the order of their outputs and then of the others.
  bool meet(size_t pair, const void* out, const void* other) const {
    return pairs_[pair].meets(out, other);
  }

 private:
  /// The spans meet at `count` distances from `lowest` on.
  struct Pair {
    bool meets(const void* out_data, const void* other_data) const {
      const uint64_t distance =
          reinterpret_cast<uintptr_t>(other_data) - reinterpret_cast<uintptr_t>(out_data);
      return distance - lowest < count && !(distance == 0 && may_coincide);
    }

    uint64_t lowest;
    uint64_t count;
    uint16_t out;
    uint16_t other;
    bool may_coincide;
  };

  SmallVector<Pair, 12> pairs_;
};

}  // namespace stridewise::detail
