// Gathering and scattering. An item is what one index moves: an element, or a run of elements that
// is contiguous on both sides. The two innermost loops over items make a sheet, which is one call
// of a kernel.
#include "indexed.h"

#include <bit>

#include "parallel.h"
#include "stridewise/ops/arithmetic.h"
#include "stridewise/ops/selection.h"
#include "target.h"
#include "tuning.h"

namespace stridewise::cpu {
namespace {

/// The cost of moving an item, where an addition takes 1.
constexpr int64_t kItemCost = 4;

struct Sheet {
  int64_t columns;
  int64_t rows;
  Grid direct;
  Grid indexed;
  Grid indices;
  const IndexedLoops::Index& index;
};

/// What the kernels for runs need to know.
struct Runs {
  int64_t length = 1;
  int64_t bytes = 0;
  /// Combines two runs, unless they are only copied.
  KernelFunction combine = nullptr;
  /// A scatter writes only the runs that begin in this range of addresses.
  uintptr_t begin = 0;
  uintptr_t end = UINTPTR_MAX;
};

using SheetKernel = void (*)(const Sheet& sheet, const Runs& runs);

template <class Index>
int64_t index_at(const std::byte* address) {
  return *reinterpret_cast<const Index*>(address);
}

/// The place that an index names, if that is not simply its value.
[[gnu::cold]] int64_t wrapped(const IndexedLoops::Index& index, int64_t value) {
  if (value >= 0 || !index.rule.wraps || value < -index.size) index.rule.refuse(value, index.size);
  return value + index.size;
}

/// The hardware cannot foresee reads in the order of indices. So each row of a large gather first
/// prefetches the source's next row, if most of that will be read. Returns its bytes, or else 0.
[[gnu::noinline]] int64_t bytes_to_prefetch(const Sheet& sheet) {
  constexpr int64_t kLongestRow = 32 << 10;
  const int64_t bytes = sheet.index.size * sheet.index.stride;
  const bool pays = bytes >= 256 && bytes <= kLongestRow && sheet.indexed.row_stride != 0 &&
                    sheet.columns >= bytes / 32 && sheet.rows > near_bytes() / 2 / bytes;
  return pays ? bytes : 0;
}

/// The usual sheet needs fewer instructions. Its indices are contiguous along a row, and go into a
/// contiguous dimension.
template <class Move, class Index>
void run_dense_sheet(const Sheet& sheet) {
  const auto size = static_cast<uint64_t>(sheet.index.size);
  const int64_t step = sheet.direct.column_stride;
  const int64_t columns = sheet.columns;
  constexpr bool kGathers = requires { requires Move::kIsGather; };
  const int64_t ahead = kGathers ? bytes_to_prefetch(sheet) : 0;
  for (int64_t row = 0; row < sheet.rows; ++row) {
    std::byte* direct = sheet.direct.at(0, row).data;
    std::byte* const indexed = sheet.indexed.at(0, row).data;
    const auto* indices = reinterpret_cast<const Index*>(sheet.indices.at(0, row).data);
    // With `prefetch_ahead`, which is unrolled, a large gather takes a sixth longer on Zen 5.
#pragma GCC unroll 1
    for (int64_t line = 0; line < ahead; line += kAlignment)
      prefetch<Cache::Second>(indexed, sheet.indexed.row_stride + line);
#pragma GCC unroll 4
    for (int64_t column = 0; column < columns; ++column, direct += step) {
      int64_t place = indices[column];
      if (static_cast<uint64_t>(place) >= size) [[unlikely]]
        place = wrapped(sheet.index, place);
      Move::move(direct, indexed + place * Move::kSize, {});
    }
  }
}

/// Calls `Move::move(direct, indexed, runs)` for each item, in order.
template <class Move, class Index>
void run_sheet(const Sheet& sheet, const Runs& shared) {
  if constexpr (Move::kIsCommon) {
    if (sheet.indices.column_stride == sizeof(Index) && sheet.indexed.column_stride == 0 &&
        sheet.index.stride == Move::kSize)
      return run_dense_sheet<Move, Index>(sheet);
  }
  // Copies stay in registers, though the moves write bytes that may alias anything.
  const Runs runs = shared;
  const auto [columns, rows, directs, indexeds, indices, index] = sheet;
  const auto size = static_cast<uint64_t>(index.size);
  const int64_t stride = index.stride;
  for (int64_t row = 0; row < rows; ++row) {
    std::byte* direct = directs.at(0, row).data;
    std::byte* indexed = indexeds.at(0, row).data;
    const std::byte* next = indices.at(0, row).data;
    for (int64_t left = columns; left > 0; --left) {
      int64_t place = index_at<Index>(next);
      if (static_cast<uint64_t>(place) >= size) [[unlikely]]
        place = wrapped(index, place);
      if constexpr (requires { Move::kAhead; }) {
        const int64_t coming =
            index_at<Index>(next + std::min(Move::kAhead, left - 1) * indices.column_stride);
        for (int64_t line = 0;
             static_cast<uint64_t>(coming) < size && line < std::min<int64_t>(runs.bytes, 512);
             line += kAlignment)
          prefetch<Cache::First>(indexed, coming * stride + line);
      }
      Move::move(direct, indexed + place * stride, runs);
      direct += directs.column_stride;
      indexed += indexeds.column_stride;
      next += indices.column_stride;
    }
  }
}

template <size_t kBytes, bool kGathers>
struct CopyItem {
  static constexpr int64_t kSize = kBytes;
  static constexpr bool kIsGather = kGathers;
  /// Whether it is worth the code of `run_dense_sheet`.
  static constexpr bool kIsCommon = kBytes <= 8;

  static void move(std::byte* direct, std::byte* indexed, const Runs& /*runs*/) {
    std::memcpy(kGathers ? direct : indexed, kGathers ? indexed : direct, kBytes);
  }
};

/// Copies a run of kPiece to 2 * kPiece bytes as its first and its last piece, which may overlap.
template <size_t kPiece, bool kGathers>
struct CopyShortRun {
  static constexpr bool kIsCommon = false;

  static void move(std::byte* direct, std::byte* indexed, const Runs& runs) {
    const int64_t last = runs.bytes - int64_t{kPiece};
    CopyItem<kPiece, kGathers>::move(direct, indexed, runs);
    CopyItem<kPiece, kGathers>::move(direct + last, indexed + last, runs);
  }
};

template <bool kGathers>
struct MoveRun {
  static constexpr bool kIsCommon = false;
  /// Runs lie far apart, so the hardware does not see the next one coming.
  static constexpr int64_t kAhead = 8;

  static void move(std::byte* direct, std::byte* indexed, const Runs& runs) {
    if constexpr (!kGathers) {
      const auto address = reinterpret_cast<uintptr_t>(indexed);
      if (address < runs.begin || address >= runs.end) return;
      const KernelState state;
      if (runs.combine != nullptr)
        return runs.combine(std::array<void*, 3>{indexed, direct, indexed}.data(), runs.length,
                            &state);
    }
    std::memcpy(kGathers ? direct : indexed, kGathers ? indexed : direct, runs.bytes);
  }
};

template <class Definition, class T>
struct CombineItem {
  static constexpr int64_t kSize = sizeof(T);
  static constexpr bool kIsCommon = std::floating_point<T> || std::same_as<Definition, ops::Add>;

  static void move(std::byte* direct, std::byte* indexed, const Runs& /*runs*/) {
    T* place = reinterpret_cast<T*>(indexed);
    *place =
        Definition::apply(load_element(place), load_element(reinterpret_cast<const T*>(direct)));
  }
};

/// For int32 indices, and for int64.
using SheetKernels = std::array<SheetKernel, 2>;
template <class Move>
constexpr SheetKernels kKernelsOf = {run_sheet<Move, int32_t>, run_sheet<Move, int64_t>};

template <bool kGathers>
SheetKernels copying_kernels(int64_t bytes) {
  switch (bytes) {
    case 1: return kKernelsOf<CopyItem<1, kGathers>>;
    case 2: return kKernelsOf<CopyItem<2, kGathers>>;
    case 4: return kKernelsOf<CopyItem<4, kGathers>>;
    case 8: return kKernelsOf<CopyItem<8, kGathers>>;
    case 16: return kKernelsOf<CopyItem<16, kGathers>>;
    default: break;
  }
  switch (std::bit_floor(static_cast<uint64_t>(bytes - 1))) {
    case 2: return kKernelsOf<CopyShortRun<2, kGathers>>;
    case 4: return kKernelsOf<CopyShortRun<4, kGathers>>;
    case 8: return kKernelsOf<CopyShortRun<8, kGathers>>;
    case 16: return kKernelsOf<CopyShortRun<16, kGathers>>;
    case 32: return kKernelsOf<CopyShortRun<32, kGathers>>;
    default: return kKernelsOf<MoveRun<kGathers>>;
  }
}

SheetKernels combining_kernels(DType dtype, Combine combine) {
  return visit_dtype(dtype, [=]<class T>(T) -> SheetKernels {
    if constexpr (!HalfElement<T>) {
      // Sums and products wrap alike with and without a sign.
      using Wrapping =
          std::conditional_t<std::is_signed_v<T> && std::integral<T>,
                             ElementOf<integer_dtype(std::min<size_t>(sizeof(T), 8), false)>, T>;
      if (combine == Combine::Add) return kKernelsOf<CombineItem<ops::Add, Wrapping>>;
      if (combine == Combine::Multiply) return kKernelsOf<CombineItem<ops::Mul, Wrapping>>;
      if constexpr (!ComplexElement<T>)
        return combine == Combine::Maximum ? kKernelsOf<CombineItem<ops::Maximum, T>>
                                           : kKernelsOf<CombineItem<ops::Minimum, T>>;
    }
    return {};
  });
}

/// Takes a loop that is a run of at least `least` elements out of the loops, if there is one.
Runs take_run(IndexedLoops& loops, int64_t least) {
  const int64_t size = itemsize(loops.dtype);
  for (size_t loop = 0; loop < loops.sizes.size(); ++loop) {
    const int64_t length = loops.sizes[loop];
    if (length < least || loops.direct.strides[loop] != size ||
        loops.indexed.strides[loop] != size || loops.moves_an_index(loop))
      continue;
    loops.erase_loop(loop);
    return {length, length * size};
  }
  return {1, size};
}

/// Puts a scatter's loops in the order of the target's memory. Those that may come to one place
/// twice keep their order among themselves, since that decides the result.
void follow_target(IndexedLoops& loops) {
  int64_t least_indexed = INT64_MAX;
  for (const IndexedLoops::Index& index : loops.indices) {
    if (index.stride != 0) least_indexed = std::min(least_indexed, std::abs(index.stride));
  }
  const auto stride_of = [&](size_t loop) {
    const int64_t own = std::abs(loops.indexed.strides[loop]);
    return own == 0 || loops.moves_an_index(loop) ? least_indexed : own;
  };
  // A selection sort: the last of the widest loops moves inside first, and so ends up outermost.
  for (size_t sorted = 0; sorted < loops.sizes.size(); ++sorted) {
    size_t widest = sorted;
    for (size_t loop = sorted; loop < loops.sizes.size(); ++loop)
      widest = stride_of(loop) >= stride_of(widest) ? loop : widest;
    loops.move_inside(widest);
  }
  loops.coalesce();
}

/// Gives the loops as many as a sheet has.
void add_missing_loops(IndexedLoops& loops) {
  while (loops.sizes.size() < 2) {
    loops.sizes.push_back(1);
    loops.for_each_operand([](IndexedLoops::Operand& operand) { operand.strides.push_back(0); });
  }
}

/// Calls `visit(grid_of)` for each sheet in order, where `grid_of(operand)` is that operand's part.
void for_each_sheet(const IndexedLoops& loops, auto visit) {
  Dims counters = Dims::filled(loops.sizes.size(), 0);
  const auto grid_of = [&](const IndexedLoops::Operand& operand) {
    Grid grid = {operand.data, operand.strides[0], operand.strides[1]};
    for (size_t loop = 2; loop < counters.size(); ++loop)
      grid.data += counters[loop] * operand.strides[loop];
    return grid;
  };
  for (size_t loop = 0; loop < counters.size();) {
    visit(grid_of);
    for (loop = 2; loop < counters.size() && ++counters[loop] == loops.sizes[loop]; ++loop)
      counters[loop] = 0;
  }
}

/// Adds to each offset what its index gives, counted from the lowest address that the index
/// reaches. `offsets` has `length` of them for each row of the grid.
template <class Index>
void add_offsets(const IndexedLoops::Index& index, const Grid grid, int64_t length,
                 std::span<int64_t> offsets) {
  const int64_t size = index.size;
  const int64_t stride = index.stride;
  const int64_t lowest = std::min<int64_t>((size - 1) * stride, 0);
  for (int64_t row = 0; !offsets.empty(); ++row, offsets = offsets.subspan(length)) {
    const std::byte* next = grid.at(0, row).data;
    for (int64_t& offset : offsets.first(length)) {
      int64_t place = index_at<Index>(next);
      if (static_cast<uint64_t>(place) >= static_cast<uint64_t>(size)) [[unlikely]]
        place = wrapped(index, place);
      offset += place * stride - lowest;
      next += grid.column_stride;
    }
  }
}

/// Several indices are first added up to one, which is an offset in bytes.
void run_with_offsets(const IndexedLoops& loops, SheetKernel kernel, const Runs& runs) {
  constexpr int64_t kBatch = 256;
  const IndexedLoops::Index any_offset = {{}, DType::Int64, INT64_MAX, 1, {}};
  int64_t lowest = 0;
  for (const IndexedLoops::Index& index : loops.indices)
    lowest += std::min<int64_t>((index.size - 1) * index.stride, 0);
  const int64_t columns = loops.sizes[0];
  const int64_t rows = loops.sizes[1];
  // A batch has an offset for each item of some whole rows, or of a part of one. Items that share
  // their indices along a row or down a column share an offset, unless that changes their order.
  const bool has_offset_per_row = !loops.moves_an_index(0);
  const bool rows_share_offsets = !loops.moves_an_index(1) && columns <= kBatch;
  const int64_t most_columns = has_offset_per_row ? columns : kBatch;
  const int64_t most_rows =
      has_offset_per_row
          ? kBatch
          : (rows_share_offsets ? rows : kBatch / std::clamp<int64_t>(columns, 1, kBatch));
  for_each_sheet(loops, [&](auto grid_of) {
    Grid indexed = grid_of(loops.indexed);
    indexed.data += lowest;
    std::array<int64_t, kBatch> offsets;
    for (int64_t row = 0; row < rows; row += most_rows) {
      for (int64_t column = 0; column < columns; column += most_columns) {
        const int64_t width = std::min(most_columns, columns - column);
        const int64_t height = std::min(most_rows, rows - row);
        // The offsets make `lines` lines of `length`.
        const int64_t length = has_offset_per_row ? height : width;
        const int64_t lines = has_offset_per_row || rows_share_offsets ? 1 : height;
        const std::span batch(offsets.data(), lines * length);
        std::fill(batch.begin(), batch.end(), 0);
        for (const IndexedLoops::Index& index : loops.indices) {
          const Grid grid = grid_of(index.operand).at(column, row);
          (index.dtype == DType::Int32
               ? add_offsets<int32_t>
               : add_offsets<int64_t>)(index, has_offset_per_row ? grid.transposed() : grid, length,
                                       batch);
        }
        const Grid along = {reinterpret_cast<std::byte*>(offsets.data()), sizeof(int64_t),
                            lines > 1 ? length * int64_t{sizeof(int64_t)} : 0};
        kernel({width, height, grid_of(loops.direct).at(column, row), indexed.at(column, row),
                has_offset_per_row ? along.transposed() : along, any_offset},
               runs);
      }
    }
  });
}

void run_sheets(const IndexedLoops& loops, const SheetKernels& kernels, const Runs& runs) {
  if (loops.indices.size() > 1) return run_with_offsets(loops, kernels[1], runs);
  const IndexedLoops::Index& index = loops.indices[0];
  for_each_sheet(loops, [&](auto grid_of) {
    kernels[index.dtype == DType::Int32 ? 0 : 1](
        {loops.sizes[0], loops.sizes[1], grid_of(loops.direct), grid_of(loops.indexed),
         grid_of(index.operand), index},
        runs);
  });
}

int64_t work_in(const IndexedLoops& loops, const Runs& runs) {
  return work_of(loops.numel(), kItemCost + runs.bytes / 4);
}

IndexedLoops narrowed(IndexedLoops loops, size_t loop, int64_t begin, int64_t end) {
  loops.sizes[loop] = end - begin;
  loops.for_each_operand(
      [=](IndexedLoops::Operand& operand) { operand.data += begin * operand.strides[loop]; });
  return loops;
}

/// How far apart the source has the items along a loop. Those that an index picks count as
/// neighbours in its dimension.
int64_t source_stride(const IndexedLoops& loops, size_t loop) {
  int64_t stride = std::abs(loops.indexed.strides[loop]);
  for (const IndexedLoops::Index& index : loops.indices)
    stride += index.operand.strides[loop] != 0 ? std::abs(index.stride) : 0;
  return stride;
}

/// Whether each item of a gather's row has a cache line of its own in the source, and shares that
/// with the items along an outer loop. If so, this makes that loop the second.
bool follow_source(IndexedLoops& loops, const Runs& runs) {
  constexpr int64_t kLine = kAlignment;
  constexpr int64_t kFewestRows = 16;
  const bool writes_lines =
      loops.direct.strides[0] == runs.bytes && loops.sizes[0] * runs.bytes >= kLine / 2;
  if (!writes_lines || loops.moves_an_index(0) || source_stride(loops, 0) < kLine ||
      loops.numel() / loops.sizes[0] < kFewestRows)
    return false;
  size_t densest = 1;
  for (size_t loop = 2; loop < loops.sizes.size(); ++loop) {
    if (source_stride(loops, loop) < source_stride(loops, densest)) densest = loop;
  }
  if (source_stride(loops, densest) >= kLine) return false;
  loops.move_inside(densest);
  loops.move_inside(1);
  return true;
}

/// The columns to gather at a time. The rows of a transposed table share their cache lines, so a
/// strip of such a table should stay in the cache while many rows are picked from it.
int64_t strip_width(const IndexedLoops& loops, const Runs& runs) {
  const IndexedLoops::Index& index = loops.indices[0];
  const int64_t column_bytes = index.size * std::abs(index.stride);
  const bool shares_lines =
      loops.indices.size() == 1 && !loops.moves_an_index(0) &&
      std::abs(index.stride) < std::min<int64_t>(kAlignment, std::abs(loops.indexed.strides[0])) &&
      loops.sizes[1] > column_bytes / int64_t{kAlignment};
  if (!shares_lines || column_bytes == 0) return loops.sizes[0];
  const int64_t per_line = std::max<int64_t>(kAlignment / runs.bytes, 1);
  return std::max(tuning().second_cache / 2 / column_bytes / per_line, int64_t{1}) * per_line;
}

/// Threads share the outermost of the long loops that `may_split`, or else the longest. Returns
/// false if there is none.
bool run_in_ranges(const IndexedLoops& loops, int64_t work, const Context& context, auto may_split,
                   auto run) {
  constexpr int64_t kLong = 64;
  size_t split = kNoIndex;
  for (size_t loop = loops.sizes.size(); loop-- > 0;) {
    if (loops.sizes[loop] > 1 && may_split(loop) &&
        (split == kNoIndex || std::min(loops.sizes[loop], kLong) > loops.sizes[split]))
      split = loop;
  }
  if (split == kNoIndex || thread_count(context, work) == 1) return false;
  for_ranges(context, loops.sizes[split], work,
             [&](int64_t begin, int64_t end) { run(narrowed(loops, split, begin, end)); });
  return true;
}

template <class Index>
void check_line(const IndexedLoops::Index& index, const Grid& line, int64_t count) {
  const int64_t low = index.rule.wraps ? -index.size : 0;
  // One of these differences is negative just if the value is out of range. Unlike comparisons of
  // 64-bit integers, they have vector instructions on any CPU.
  const auto signs = [low = static_cast<uint64_t>(low),
                      high = static_cast<uint64_t>(index.size - 1)](int64_t value) {
    return (value - low) | (high - value);
  };
  uint64_t all = 0;
  if (line.column_stride == sizeof(Index)) {
    for (const Index value : std::span(reinterpret_cast<const Index*>(line.data), count))
      all |= signs(value);
    if (all >> 63 == 0) return;
  }
  for (int64_t i = 0; i < count; ++i) {
    const int64_t value = index_at<Index>(line.at(i, 0).data);
    if (value < low || value >= index.size) index.rule.refuse(value, index.size);
  }
}

}  // namespace

void gather(IndexedLoops loops, const Context& context) {
  constexpr int64_t kShortLoop = 4;
  loops.drop_repeats();
  const Runs runs = take_run(loops, 2);
  add_missing_loops(loops);
  if (loops.sizes[0] < kShortLoop && loops.indices.size() > 1) loops.move_inside(1);
  const SheetKernels kernels = copying_kernels<true>(runs.bytes);
  // The cache holds only a few columns that alias, so a strip then fills just one line of a row.
  const bool is_crowded = follow_source(loops, runs) && aliases_in_cache(loops.indexed.strides[0]);
  const auto run = [&](const IndexedLoops& part) {
    const int64_t width =
        is_crowded ? std::max<int64_t>(kAlignment / runs.bytes, 8) : strip_width(part, runs);
    if (width >= part.sizes[0]) return run_sheets(part, kernels, runs);
    for (int64_t first = 0; first < part.sizes[0]; first += width)
      run_sheets(narrowed(part, 0, first, std::min(first + width, part.sizes[0])), kernels, runs);
  };
  if (!run_in_ranges(
          loops, work_in(loops, runs), context, [](size_t) { return true; }, run))
    run(loops);
}

void scatter(IndexedLoops loops, Combine combine, const Context& context) {
  // A shorter run does not pay for a call of a vector kernel. Those for integers end in a scalar
  // loop.
  const int64_t shortest_run = kInexact.contains(loops.dtype) ? 16 : 32;
  constexpr std::array kOps = {OpId::copy, OpId::add, OpId::mul, OpId::maximum, OpId::minimum};
  const bool copies = combine == Combine::Replace;
  const KernelFunction vector_kernel =
      copies ? nullptr
             : active_target().kernels[static_cast<size_t>(kOps[static_cast<size_t>(combine)])][0]
                                      [index_of(loops.dtype)];
  if (loops.sizes.size() > 1) follow_target(loops);
  Runs runs = take_run(loops, copies ? 2 : (vector_kernel != nullptr ? shortest_run : INT64_MAX));
  runs.combine = vector_kernel;
  add_missing_loops(loops);
  const SheetKernels kernels = copies ? copying_kernels<false>(runs.bytes)
                                      : (runs.length > 1 ? kKernelsOf<MoveRun<false>>
                                                         : combining_kernels(loops.dtype, combine));
  const int64_t work = work_in(loops, runs);

  // Each place is written by one thread, which keeps the order. Places differ along a loop that
  // moves the target by itself.
  const auto moves_target = [&](size_t loop) {
    return std::abs(loops.indexed.strides[loop]) * loops.sizes[loop] >= 16 * int64_t{kAlignment};
  };
  if (run_in_ranges(loops, work, context, moves_target,
                    [&](const IndexedLoops& part) { run_sheets(part, kernels, runs); }))
    return;
  // Otherwise each thread reads all indices, and takes the runs in its part of the target. It
  // often mispredicts whether a run is its own. Only long runs, many threads or a target beyond the
  // caches make up for that.
  constexpr int64_t kLeastBytes = 1024;
  const IndexedLoops::Index& first = loops.indices[0];
  const int threads = kernels == kKernelsOf<MoveRun<false>> ? thread_count(context, work) : 1;
  const bool pays = runs.bytes >= kLeastBytes / threads || first.size > near_bytes() / runs.bytes;
  const int parts = pays ? threads : 1;
  for_parts(context, parts, [&](int part) {
    const auto bound = [&](int64_t share) {
      return reinterpret_cast<uintptr_t>(loops.indexed.data) +
             share_begin(first.size, parts, share) * std::abs(first.stride) +
             std::min<int64_t>(first.size * first.stride, 0);
    };
    Runs own = runs;
    if (part > 0) own.begin = bound(part);
    if (part + 1 < parts) own.end = bound(part + 1);
    run_sheets(loops, kernels, own);
  });
}

void check_indices(IndexedLoops loops, const Context& context) {
  add_missing_loops(loops);
  const auto run = [](const IndexedLoops& part) {
    for_each_sheet(part, [&](auto grid_of) {
      for (const IndexedLoops::Index& index : part.indices) {
        for (int64_t row = 0; row < part.sizes[1]; ++row)
          (index.dtype == DType::Int32
               ? check_line<int32_t>
               : check_line<int64_t>)(index, grid_of(index.operand).at(0, row), part.sizes[0]);
      }
    });
  };
  if (!run_in_ranges(
          loops, loops.numel(), context, [](size_t) { return true; }, run))
    run(loops);
}

}  // namespace stridewise::cpu
