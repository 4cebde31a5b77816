#include "transfer.h"

#include "parallel.h"
#include "tuning.h"

namespace stridewise::cpu {
namespace {

void apply(KernelFunction cast, const std::byte* from, std::byte* to, int64_t count,
           Prefetcher prefetcher = {}) {
  void* const arrays[] = {const_cast<std::byte*>(from), to};
  if (!prefetcher) return cast(arrays, count, nullptr);
  Traffic traffic = {.kernel_prefetcher = prefetcher};
  const KernelState state = {.settings = {}, .traffic = &traffic};
  cast(arrays, count, &state);
}

}  // namespace

static_assert(Transfer::kElements * itemsize(DType::Complex128) <= LaneBlock::kBytes);

Transfer::Transfer(const Target& target, const ReductionPlan& plan, DType element, DType outcome)
    : input_casts_(casts(target, plan.input_dtype, plan.value_dtype, element)),
      output_casts_(casts(target, outcome, plan.result_dtype, plan.output_dtype)),
      unifier_(plan.is_reproducible ? target.unifiers[index_of(plan.output_dtype)] : nullptr),
      input_size_(itemsize(plan.input_dtype)),
      element_size_(itemsize(element)),
      output_size_(itemsize(plan.output_dtype)),
      prefetcher_(work_of(plan.kept_count * plan.reduced_count, input_size_) > near_bytes()
                      ? usual_prefetcher()
                      : Prefetcher()),
      target_(target) {}

Transfer::Casts Transfer::casts(const Target& target, DType from, DType via, DType to) {
  if (via != from && via != to) return {target.cast(from, via), target.cast(via, to)};
  return {nullptr, from != to ? target.cast(from, to) : nullptr};
}

bool Transfer::is_direct(const Grid& source, int64_t columns, bool dense) const {
  return input_casts_[1] == nullptr && (columns == 1 || source.column_stride == input_size_) &&
         (!dense || source.row_stride == columns * input_size_);
}

Tile Transfer::read(const Grid& source, int64_t columns, int64_t rows, bool dense) {
  if (is_direct(source, columns, dense)) return {source.data, source.row_stride, columns, rows};
  // The stages alternate between the buffers, and end in the first.
  const auto [first, last] = input_casts_;
  size_t next = (first != nullptr ? 1 : 0) + (last != nullptr ? 1 : 0);
  const std::byte* data = source.data;
  if (first == nullptr && last != nullptr && source.column_stride == input_size_ &&
      columns >= kLongRow && source.row_stride != columns * input_size_) {
    const Tile tile = {buffers_[0].bytes.data(), columns * element_size_, columns, rows};
    Prefetcher to_next_tile = prefetcher_;
    if (is_far() && rows > 1) to_next_tile.distance = rows * source.row_stride;
    for (int64_t row = 0; row < rows; ++row)
      apply(last, source.at(0, row).data, &buffers_[0].bytes[row * tile.row_stride], columns,
            to_next_tile);
    return tile;
  }
  if ((columns > 1 && source.column_stride != input_size_) ||
      (rows > 1 && source.row_stride != columns * input_size_) || last == nullptr) {
    const Grid buffer = {buffers_[next % 2].bytes.data(), input_size_, columns * input_size_};
    // Most tiles are as far from the next as from the one before.
    const auto address = reinterpret_cast<intptr_t>(source.data);
    const intptr_t step = address - std::exchange(last_moved_, address);
    target_.mover(input_size_)(buffer, source, columns, rows,
                               {.to_next = is_far() && step != address ? step : 0});
    data = buffer.data;
  }
  for (const KernelFunction cast : input_casts_) {
    if (cast == nullptr) continue;
    std::byte* buffer = buffers_[--next % 2].bytes.data();
    apply(cast, data, buffer, columns * rows, data == source.data ? prefetcher_ : Prefetcher());
    data = buffer;
  }
  return {data, columns * element_size_, columns, rows};
}

bool Transfer::is_dense(const Grid& destination, int64_t columns, int64_t rows) const {
  return unifier_ == nullptr && (columns == 1 || destination.column_stride == output_size_) &&
         (rows == 1 || destination.row_stride == columns * output_size_);
}

void Transfer::write(const Grid& destination, int64_t columns, int64_t rows) {
  const bool dense = is_dense(destination, columns, rows);
  std::byte* data = outcomes();
  std::byte* spare = buffers_[0].bytes.data();
  if (output_casts_[0] != nullptr) {
    apply(output_casts_[0], data, spare, columns * rows);
    std::swap(data, spare);
  }
  if (output_casts_[1] != nullptr) {
    apply(output_casts_[1], data, dense ? destination.data : spare, columns * rows);
    if (dense) return;
    data = spare;
  }
  if (unifier_ != nullptr) apply(unifier_, data, data, columns * rows);
  target_.mover(output_size_)(destination, {data, output_size_, columns * output_size_}, columns,
                              rows, {is_far() ? Stores::Prefetched : Stores::Plain});
}

}  // namespace stridewise::cpu
