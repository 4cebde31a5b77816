// `nonzero` and `masked_select`. Each thread counts its share of the mask, and then knows where
// its findings go.
#include <numeric>

#include "backend.h"
#include "keys.h"

namespace stridewise::cpu {
namespace {

/// Calls `write(first, places, count, slot)` for pieces of the mask: `places` count from element
/// `first`, and their findings go to the slots from `slot` on.
template <class Write>
void for_true_places(const Tensor& mask, const Findings& findings, const Context& context,
                     Write write) {
  const PickingKernels& kernels = active_target().picking;
  const auto* flags = static_cast<const uint8_t*>(mask.data_ptr());
  const int64_t count = mask.numel();
  const int parts = thread_count(context, findings.capacity == 0 ? count / 8 : count);
  const auto begin_of = [=](int part) { return share_begin(count, parts, part); };
  detail::SmallVector<int64_t, 65> slots(parts + 1);
  slots[0] = 0;
  for_parts(context, parts, [&](int part) {
    slots[part + 1] =
        kernels.count_true(flags + begin_of(part), begin_of(part + 1) - begin_of(part));
  });
  std::partial_sum(slots.begin(), slots.end(), slots.begin());
  *findings.count = slots.back();
  if (findings.capacity == 0) return;
  for_parts(context, parts, [&](int part) {
    std::array<int32_t, kMaskPiece + kMaskSlack> places;
    const int64_t end = begin_of(part + 1);
    const int64_t last_slot = std::min(slots[part + 1], findings.capacity);
    for (int64_t first = begin_of(part), slot = slots[part]; first < end && slot < last_slot;
         first += kMaskPiece) {
      const int64_t found = std::min(
          kernels.find_true(flags + first, std::min(kMaskPiece, end - first), places.data()),
          last_slot - slot);
      write(first, places.data(), found, slot);
      slot += found;
    }
  });
}

/// Writes the indices of some places in a shape of several dimensions.
void write_indices(const Shape& shape, int64_t first, std::span<const int32_t> places,
                   int64_t* to) {
  const size_t last = shape.size() - 1;
  const int64_t width = shape[last];
  Dims index = shape;
  for (size_t dim = shape.size(); dim-- > 0; first /= shape[dim]) index[dim] = first % shape[dim];
  int64_t shift = index[last];
  for (const int32_t place : places) {
    for (; place + shift >= width; shift -= width) {
      for (size_t dim = last; dim-- > 0 && ++index[dim] == shape[dim];) index[dim] = 0;
    }
    *to++ = index[0];
    for (size_t dim = 1; dim < last; ++dim) *to++ = index[dim];
    *to++ = place + shift;
  }
}

}  // namespace

void CpuBackend::nonzero(const Tensor& mask, const Findings& findings,
                         const Context& context) const {
  auto* indices = static_cast<int64_t*>(findings.values);
  const int64_t rank = mask.dim();
  for_true_places(
      mask, findings, context,
      [&](int64_t first, const int32_t* places, int64_t count, int64_t slot) {
        if (rank > 1)
          write_indices(mask.shape(), first, {places, places + count}, indices + slot * rank);
        if (rank == 1)
          std::transform(places, places + count, indices + slot,
                         [first](uint32_t place) { return first + place; });
      });
}

void CpuBackend::masked_select(const Tensor& input, const Tensor& mask, const Findings& findings,
                               const Context& context) const {
  const int64_t size = itemsize(input.dtype());
  for_true_places(mask, findings, context,
                  [&](int64_t first, const int32_t* places, int64_t count, int64_t slot) {
                    gather(static_cast<const std::byte*>(input.data_ptr()) + first * size, places,
                           count, size, static_cast<std::byte*>(findings.values) + slot * size);
                  });
}

}  // namespace stridewise::cpu
