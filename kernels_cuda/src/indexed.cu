// Gathering, scattering and bags. A wrong index touches no memory and sets the alarm. A scatter
// sorts its elements by place, so that one thread combines those of a place in their order.
#include "order.cuh"
#include "stridewise/ops/arithmetic.h"
#include "stridewise/ops/selection.h"

namespace stridewise::cuda {

/// IndexedLoops as a kernel's parameter. Operands are numbered: direct, indexed, then the indices.
class DeviceLoops {
 public:
  struct Element {
    std::byte* direct;
    /// Null for a wrong index.
    std::byte* indexed;
  };

  DeviceLoops(IndexedLoops loops, const Gpu& gpu)
      : rank_(static_cast<int>(loops.sizes.size())),
        index_count_(static_cast<int>(loops.indices.size())),
        is_small_(loops.numel() <= INT32_MAX),
        alarm_(index_count_ != 0 ? gpu.alarm(Alarm::Index) : nullptr) {
    for (int loop = 0; loop < rank_; ++loop) {
      sizes_[loop] = loops.sizes[loop];
      if (is_small_) divisors_[loop] = Divisor(static_cast<uint32_t>(loops.sizes[loop]));
    }
    Operand* next = operands_;
    loops.for_each_operand([&](const IndexedLoops::Operand& operand) {
      std::copy(operand.strides.begin(), operand.strides.end(), next->strides);
      next++->data = operand.data;
    });
    for (int i = 0; i < index_count_; ++i) {
      const IndexedLoops::Index& index = loops.indices[i];
      indices_[i] = {index.size, index.stride, index.rule.wraps, index.dtype == DType::Int32};
    }
  }

  /// The element with that number in the loops' order.
  __device__ __forceinline__ Element at(int64_t number) const {
    // Most loops have one index, whose address then shares the divisions.
    std::byte* found[3];
    find_addresses(found, 0, number);
    Element element = {found[0], found[1]};
#pragma unroll 1
    for (int i = 0; i < index_count_; ++i) {
      std::byte* next[] = {found[2]};
      if (i > 0) find_addresses(next, 2 + i, number);
      const std::byte* from = next[0];
      const Index& index = indices_[i];
      int64_t place = index.is_narrow ? *reinterpret_cast<const int32_t*>(from)
                                      : *reinterpret_cast<const int64_t*>(from);
      if (place < 0 && index.wraps) place += index.size;
      if (place < 0 || place >= index.size) {
        *alarm_ = 1;
        return {element.direct, nullptr};
      }
      element.indexed += place * index.stride;
    }
    return element;
  }

 private:
  struct Operand {
    std::byte* data;
    int64_t strides[kMaxDims];
  };

  struct Index {
    int64_t size;
    int64_t stride;
    bool wraps;
    bool is_narrow;
  };

  /// An element's address in each of kCount operands from `first` on.
  template <int kCount>
  __device__ __forceinline__ void find_addresses(std::byte* (&found)[kCount], int first,
                                                 int64_t number) const {
    const auto advance = [&](int loop, int64_t steps) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) found[i] += steps * operands_[first + i].strides[loop];
    };
#pragma unroll
    for (int i = 0; i < kCount; ++i) found[i] = operands_[first + i].data;
#pragma unroll 1
    for (int loop = 0; loop + 1 < rank_; ++loop) {
      const int64_t rest = is_small_ ? divisors_[loop].quotient(static_cast<uint32_t>(number))
                                     : number / sizes_[loop];
      advance(loop, number - rest * sizes_[loop]);
      number = rest;
    }
    if (rank_ > 0) advance(rank_ - 1, number);
  }

  int rank_;
  int index_count_;
  /// Whether 32-bit divisions will do.
  bool is_small_;
  uint32_t* alarm_;
  int64_t sizes_[kMaxDims] = {};
  Divisor divisors_[kMaxDims] = {};
  Operand operands_[2 + kMaxDims] = {};
  Index indices_[kMaxDims] = {};
};

/// Lets each thread move up to 16 bytes of a contiguous run, if the addresses allow that.
void widen_elements(IndexedLoops& loops) {
  constexpr std::array kDoubled = {DType::UInt16, DType::UInt32, DType::UInt64, DType::Complex128};
  for (int64_t size = itemsize(loops.dtype); size < 16 && !loops.sizes.empty(); size *= 2) {
    if (loops.sizes[0] % 2 != 0 || loops.direct.strides[0] != size ||
        loops.indexed.strides[0] != size || loops.moves_an_index(0))
      return;
    uint64_t bits = reinterpret_cast<uintptr_t>(loops.direct.data) |
                    reinterpret_cast<uintptr_t>(loops.indexed.data);
    for (size_t loop = 1; loop < loops.sizes.size(); ++loop)
      bits |= loops.direct.strides[loop] | loops.indexed.strides[loop];
    for (const IndexedLoops::Index& index : loops.indices) bits |= index.stride;
    if (bits % (2 * size) != 0) return;
    loops.sizes[0] /= 2;
    loops.direct.strides[0] = loops.indexed.strides[0] = 2 * size;
    loops.dtype = kDoubled[std::countr_zero(static_cast<uint64_t>(size))];
  }
}

/// Copies an element, or writes zeros for a null `from`.
__device__ __forceinline__ void move_element(DType dtype, int size, const std::byte* from,
                                             std::byte* to) {
  const auto move = [&](auto bytes, auto alignment) {
    Bits<16> bits = {};
    if (from != nullptr) bits.load<bytes.value, alignment.value>(from);
    bits.store<bytes.value, alignment.value>(to);
  };
  // A complex128 needs only the alignment of its parts, which would take two accesses.
  const uintptr_t addresses = reinterpret_cast<uintptr_t>(from) | reinterpret_cast<uintptr_t>(to);
  size == 16 && addresses % 16 == 0 ? move(Constant<16>(), Constant<16>())
                                    : visit_size<16>(dtype, size, move);
}

void Gpu::gather(IndexedLoops loops, const Context& context) const {
  loops.drop_repeats();
  widen_elements(loops);
  for_each_index(loops.numel(), context,
                 [own = DeviceLoops(loops, *this), dtype = loops.dtype,
                  size = static_cast<int>(itemsize(loops.dtype))] __device__(int64_t i) {
                   const DeviceLoops::Element element = own.at(i);
                   move_element(dtype, size, element.indexed, element.direct);
                 });
}

void Gpu::check_indices(const IndexedLoops& loops, const Context& context) const {
  const OnDevice current(index());
  for_each_index(loops.numel(), context,
                 [own = DeviceLoops(loops, *this)] __device__(int64_t i) { own.at(i); });
}

void Gpu::positions(int64_t* numbers, int64_t count, const Context& context) const {
  const OnDevice current(index());
  for_each_index(count, context, [=] __device__(int64_t i) { numbers[i] = i; });
}

void Gpu::mark_range(bool* marks, int64_t count, int64_t begin, int64_t end,
                     const Context& context) const {
  const OnDevice current(index());
  for_each_index(count, context, [=] __device__(int64_t i) { marks[i] = begin <= i && i < end; });
}

template <class T>
__device__ __forceinline__ T combined(Combine combine, T a, T b) {
  if constexpr (!ComplexElement<T>) {
    if (combine >= Combine::Maximum)
      return combine == Combine::Maximum ? ops::Maximum::apply(a, b) : ops::Minimum::apply(a, b);
  }
  return combine == Combine::Add ? ops::Add::apply(a, b) : ops::Mul::apply(a, b);
}

/// The sort key of a place: its distance from the lowest one plus 1, or 0 for a wrong index.
struct PlaceKey {
  __device__ uint64_t operator()(int64_t number) const {
    const std::byte* place = picks.at(number).indexed;
    return place != nullptr ? ((place - lowest) >> shift) + 1 : 0;
  }

  DeviceLoops picks;
  const std::byte* lowest;
  int shift;
};

void Gpu::scatter(const IndexedLoops& all, Combine combine, const Context& context) const {
  const OnDevice current(index());
  IndexedLoops loops = all;
  if (combine == Combine::Replace) widen_elements(loops);
  // One index serves a whole slice, so only the slices are sorted.
  IndexedLoops slice = loops;
  slice.indices.clear();
  int64_t low = 0;
  int64_t high = 0;
  const auto reach = [&](int64_t size, int64_t stride) {
    (stride < 0 ? low : high) += std::max<int64_t>(size - 1, 0) * stride;
  };
  for (size_t loop = loops.sizes.size(); loop-- > 0;) {
    const bool is_in_slice = loops.indexed.strides[loop] != 0 && !loops.moves_an_index(loop);
    if (!is_in_slice) reach(loops.sizes[loop], loops.indexed.strides[loop]);
    (is_in_slice ? loops : slice).erase_loop(loop);
  }
  for (const IndexedLoops::Index& index : loops.indices) reach(index.size, index.stride);
  const int size = static_cast<int>(itemsize(loops.dtype));
  const PlaceKey key = {
      {loops, *this}, loops.indexed.data + low, std::countr_zero(static_cast<unsigned>(size))};
  const int64_t count = loops.numel();
  Order<uint64_t> order(*this, count, context);
  order.sort_by(std::bit_width(static_cast<uint64_t>((high - low) / size + 1)), key);

  for_each_index(
      count * slice.numel(), context,
      [=, within = DeviceLoops(slice, *this), width = slice.numel(), sorted = order.view(),
       dtype = loops.dtype,
       first = DeviceLoops::Element{slice.direct.data, slice.indexed.data}] __device__(int64_t i) {
        int64_t rank = i / width;
        const auto shares_place = [&](int64_t other) {
          return other >= 0 && other < count && other != rank &&
                 sorted.keys[other] == sorted.keys[rank];
        };
        if (shares_place(combine == Combine::Replace ? rank + 1 : rank - 1)) return;
        const DeviceLoops::Element own = within.at(i % width);
        const DeviceLoops::Element pick = key.picks.at(static_cast<int64_t>(sorted[rank]));
        if (pick.indexed == nullptr) return;
        std::byte* place = pick.indexed + (own.indexed - first.indexed);
        const ptrdiff_t offset = own.direct - first.direct;
        if (combine == Combine::Replace)
          return move_element(dtype, size, pick.direct + offset, place);
        visit_any<16>(dtype, [&]<class T>(T) {
          if constexpr (!HalfElement<T>) {
            T total = combined(combine, load_element(reinterpret_cast<const T*>(place)),
                               load_element(reinterpret_cast<const T*>(pick.direct + offset)));
            while (shares_place(rank + 1))
              total = combined(
                  combine, total,
                  load_element(reinterpret_cast<const T*>(
                      key.picks.at(static_cast<int64_t>(sorted[++rank])).direct + offset)));
            *reinterpret_cast<T*>(place) = total;
          }
        });
      });
}

template <class T>
__device__ __forceinline__ T reduce_bag(const Bags& bags, int64_t begin, int64_t end,
                                        int64_t column) {
  using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
  const bool is_max = bags.mode == Bags::Mode::Max;
  auto running = static_cast<Wide>(is_max ? -ops::kInfinity : 0);
  int64_t count = 0;
  for (int64_t i = begin; i < end; ++i) {
    const int64_t row = bags.indices[i];
    if (row == bags.padding || row < 0 || row >= bags.rows) continue;
    Wide value = convert<Wide>(
        static_cast<const T*>(bags.table)[row * bags.row_stride + column * bags.column_stride]);
    if (bags.factors != nullptr) value *= convert<Wide>(static_cast<const T*>(bags.factors)[i]);
    running = is_max ? ops::Maximum::apply(running, value) : running + value;
    ++count;
  }
  if (count == 0) return convert<T>(0);
  return convert<T>(bags.mode == Bags::Mode::Mean ? running / static_cast<Wide>(count) : running);
}

void Gpu::reduce_bags(const Bags& bags, void* results, const Context& context) const {
  const OnDevice current(index());
  for_each_index(
      bags.count * bags.width, context, [=, alarm = alarm(Alarm::Index)] __device__(int64_t i) {
        const int64_t begin = bags.offset(i / bags.width);
        const int64_t end = bags.offset(i / bags.width + 1);
        const bool is_valid =
            (i < bags.width ? begin == 0 : begin >= 0) && begin <= end && end <= bags.index_count;
        if (!is_valid) *alarm = 1;
        visit_among<8, Half, BFloat16, float, double>(bags.dtype, [&]<class T>(T) {
          static_cast<T*>(results)[i] =
              reduce_bag<T>(bags, begin, is_valid ? end : begin, i % bags.width);
        });
      });
}

}  // namespace stridewise::cuda
