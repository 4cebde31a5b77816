// `sort`, `median` and `unique`. All rest on one stable radix sort of places by keys: sorting by
// one key after another orders by the last of them first.
#include <cub/device/device_radix_sort.cuh>

#include "picking.cuh"

namespace stridewise::cuda {

/// An order of places, which starts as their own. Device lambdas need it to have linkage.
class Order {
 public:
  Order(const Gpu& gpu, int64_t count, const Context& context)
      : gpu_(gpu),
        context_(context),
        count_(count),
        memory_(gpu.scratch(DType::Int64, 4 * count, context)),
        places_(memory_.data<int64_t>(), memory_.data<int64_t>() + count),
        keys_(reinterpret_cast<uint64_t*>(places_.Current() + 2 * count),
              reinterpret_cast<uint64_t*>(places_.Current() + 3 * count)) {}

  void start() {
    for_each_index(count_, context_,
                   [places = places_.Current()] __device__(int64_t i) { places[i] = i; });
  }

  const int64_t* places() { return places_.Current(); }

  /// `key(place)` has that many bits.
  template <class Key>
  void sort_by(int bits, Key key) {
    if (bits == 0 || count_ < 2) return;
    for_each_index(count_, context_,
                   [key, keys = keys_.Current(), places = places_.Current()] __device__(int64_t i) {
                     keys[i] = key(places[i]);
                   });
    run_cub(gpu_, context_, [&](void* memory, size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(memory, bytes, keys_, places_, count_, 0, bits,
                                             stream_of(context_));
    });
  }

 private:
  const Gpu& gpu_;
  const Context& context_;
  int64_t count_;
  Tensor memory_;
  cub::DoubleBuffer<int64_t> places_;
  cub::DoubleBuffer<uint64_t> keys_;
};

namespace {

/// The keys of some neighbouring columns of a row, as one.
struct ColumnsKey {
  __device__ uint64_t operator()(int64_t row) const {
    uint64_t key = 0;
#pragma unroll 1
    for (int64_t column = begin; column < end; ++column)
      key = key << 4 * elements.size << 4 * elements.size | elements.key(row * length + column);
    return descending ? ~key : key;
  }

  Elements elements;
  int64_t length = 1;
  int64_t begin = 0;
  int64_t end = 1;
  bool descending = false;
};

struct RowKey {
  __device__ uint64_t operator()(int64_t place) const { return place / length; }

  int64_t length;
};

/// Orders the elements within each row.
Order sorted_rows(const Gpu& gpu, const Rows& rows, bool descending, const Context& context) {
  const Elements elements(rows.data, rows.dtype);
  Order order(gpu, rows.count * rows.length, context);
  order.start();
  order.sort_by(8 * elements.size, ColumnsKey{.elements = elements, .descending = descending});
  order.sort_by(std::bit_width(static_cast<uint64_t>(rows.count - 1)), RowKey{rows.length});
  return order;
}

}  // namespace

void Gpu::sort(const Rows& rows, bool descending, void* values, int64_t* indices,
               const Context& context) const {
  const OnDevice current(index());
  Order order = sorted_rows(*this, rows, descending, context);
  for_each_index(rows.count * rows.length, context,
                 [=, elements = Elements(rows.data, rows.dtype),
                  places = order.places()] __device__(int64_t i) {
                   indices[i] = places[i] % rows.length;
                   if (values != nullptr) elements.copy(places[i], values, i);
                 });
}

void Gpu::median(const Rows& rows, bool skips_nan, void* values, int64_t* indices,
                 const Context& context) const {
  const OnDevice current(index());
  Order order = sorted_rows(*this, rows, false, context);
  for_each_index(rows.count, context,
                 [=, elements = Elements(rows.data, rows.dtype),
                  places = order.places()] __device__(int64_t row) {
                   const int64_t* own = places + row * rows.length;
                   const int64_t numbers = count_leading(rows.length, [&](int64_t i) {
                     return !elements.is_nan(elements.key(own[i]));
                   });
                   const bool is_nan = numbers == 0 || (numbers < rows.length && !skips_nan);
                   const int64_t place = own[is_nan ? numbers : (numbers - 1) / 2];
                   elements.copy(place, values, row);
                   if (indices != nullptr) indices[row] = place - row * rows.length;
                 });
}

void Gpu::unique(const Rows& rows, bool consecutive, const Findings& findings, int64_t* inverse,
                 int64_t* counts, const Context& context) const {
  const OnDevice current(index());
  const Elements elements(rows.data, rows.dtype);
  Order order(*this, rows.count, context);
  order.start();
  for (int64_t end = consecutive ? 0 : rows.length; end > 0;) {
    const int64_t begin = std::max<int64_t>(end - 8 / elements.size, 0);
    order.sort_by(static_cast<int>(end - begin) * 8 * elements.size,
                  ColumnsKey{elements, rows.length, begin, end});
    end = begin;
  }
  const int64_t* places = order.places();

  const Tensor is_first = scratch(DType::Bool, rows.count, context);
  for_each_index(rows.count, context, [=, flags = is_first.data<bool>()] __device__(int64_t i) {
    bool differs = i == 0;
    for (int64_t column = 0; column < rows.length && !differs; ++column) {
      const uint64_t key = elements.key(places[i] * rows.length + column);
      differs = elements.is_nan(key) || key != elements.key(places[i - 1] * rows.length + column);
    }
    flags[i] = differs;
  });
  const Tensor memory = scratch(DType::Int64, rows.count, context);
  int64_t* starts = memory.data<int64_t>();
  nonzero(is_first, {starts, rows.count, findings.count}, context);

  const int64_t most = std::min(rows.count, findings.capacity);
  for_each_index(most * rows.length, context, [=] __device__(int64_t i) {
    const int64_t group = i / rows.length;
    if (group < *findings.count)
      elements.copy(places[starts[group]] * rows.length + i % rows.length, findings.values, i);
  });
  for_each_index(counts != nullptr ? most : 0, context, [=] __device__(int64_t group) {
    if (group < *findings.count)
      counts[group] =
          (group + 1 < *findings.count ? starts[group + 1] : rows.count) - starts[group];
  });
  for_each_index(inverse != nullptr ? rows.count : 0, context, [=] __device__(int64_t i) {
    inverse[places[i]] =
        count_leading(*findings.count, [&](int64_t group) { return starts[group] <= i; }) - 1;
  });
}

}  // namespace stridewise::cuda
