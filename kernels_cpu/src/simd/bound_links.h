// Prepares a chain's links for one tile. Whatever is the same for all of its groups is worked out
// here once, since a step has only 8 or 16 vector instructions to spread its overhead over.
#pragma once

#include "../target.h"
#include "line_reductions.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

/// The vectors of a full group, which are half of the target's registers.
inline constexpr int kGroup = HWY_MAX_BYTES >= 64 ? 16 : 8;

/// A link with its operand looked up. Only the members that its step uses are set.
template <class T>
struct BoundLink {
  /// The code that runs it. Each shape of group has its own, and sets this.
  const void* step;
  /// The array's first element, the vectors of the local or of the first argument, a reduction's
  /// pending sums, or a BoundCall.
  void* data;
  /// The bytes from one line of the array to the next, or from the first argument to the second.
  int64_t stride;
  const LaneSpan* lanes;
  T uniform;
  uint8_t code;
  DType dtype;
  /// Whether to prefetch the array, and whether to store past the cache.
  bool prefetches;
  bool streams;
};

/// A kernel with all that it is called with.
struct BoundCall {
  KernelFunction kernel;
  void* operands[Link::kMostArguments + 1];
  KernelState state;
};

/// Element `index` of an array of halves or of 8-bit integers.
HWY_INLINE float narrow_element(const void* array, DType dtype, int64_t index) {
  switch (dtype) {
    case DType::Float16: return convert<float>(static_cast<const stridewise::Half*>(array)[index]);
    case DType::BFloat16: return convert<float>(static_cast<const BFloat16*>(array)[index]);
    case DType::UInt8: return static_cast<const uint8_t*>(array)[index];
    default: return static_cast<const int8_t*>(array)[index];
  }
}

/// The same for an array that may also be of T.
template <class T>
HWY_INLINE T widened_element(const void* array, DType dtype, int64_t index) {
  if (std::is_same_v<T, double> || HWY_LIKELY(dtype == DType::Float32))
    return static_cast<const T*>(array)[index];
  return narrow_element(array, dtype, index);
}

template <class T>
struct BoundChain {
  /// It works on copies, since the compiler must assume that storing a byte changes any member.
  HWY_INLINE BoundChain(const Link* link, const ChainTile& tile) : tile(tile) {
    constexpr uint8_t kEnd = Link(Link::Action::End).code;
    const auto [arrays, strides, columns, lines, uniforms, traffic] = tile;
    const bool prefetches = traffic != nullptr && traffic->prefetcher;
    const bool streams = traffic != nullptr && traffic->writes_past_cache;
    BoundLink<T>* bound = links;
    for (; (bound->code = link->code) != kEnd; ++bound, ++link) {
      const Link& own = *link;
      if (own.operand < Link::Operand::Local || own.operand == Link::Operand::PerLine) {
        bound->data = arrays[own.index];
        bound->stride = strides != nullptr ? strides[own.index] : 0;
        bound->dtype = own.dtype;
        // An array that repeats one line, as a weight does, is already in the cache. Prefetching
        // would only fetch what lies beyond its end.
        bound->prefetches = prefetches && own.prefetches && (bound->stride != 0 || lines == 1);
        bound->streams = streams && own.is_final;
        if (bound->prefetches && !bound->streams && own.operand != Link::Operand::PerLine)
          prefetching[prefetching_count++] = bound;
      } else if (own.operand == Link::Operand::Uniform) {
        bound->uniform = own.step != nullptr
                             ? static_cast<T>(own.step->settings_in(uniforms)[0])
                             : widened_element<T>(uniforms[own.index].bytes.data(), own.dtype, 0);
      } else if (own.operand == Link::Operand::Local) {
        bound->data = locals[own.index];
      } else if (own.operand == Link::Operand::Arguments) {
        bound->data = locals[own.arguments[0]];
        bound->stride = (own.arguments[1] - own.arguments[0]) * int64_t{sizeof(locals[0])};
      } else if (own.operand == Link::Operand::Kernel) {
        bound->data = bind_call(own);
      } else if (own.operand == Link::Operand::Lanes) {
        bound->lanes = static_cast<const LaneSpan*>(arrays[own.index]);
        adds_columns |= own.action == Link::Action::AddColumnsToTotals;
        if (adds_columns) continue;
        bound->data = end_of_sums;
        for (int line = 0; line < kPendingLines; ++line) *end_of_sums++ = as<Doubles>(0);
      }
    }
    end = bound + 1;
  }

  HWY_INLINE BoundCall* bind_call(const Link& link) {
    auto* call = new (&calls[call_count++ * sizeof(BoundCall)]) BoundCall{
        link.callee.function,
        {},
        {link.step->settings_in(tile.uniforms), tile.traffic, link.callee.has_uniform_second}};
    for (size_t i = 0; i < Link::kMostArguments; ++i) call->operands[i] = locals[link.arguments[i]];
    call->operands[link.step->inputs.size()] = locals[Link::kResultLocal];
    if (tile.traffic != nullptr) tile.traffic->kernel_prefetcher = {};
    return call;
  }

  /// A chain that reduces has no choice, since the bits of a sum follow from its groups. Calls are
  /// too slow for narrow ones.
  HWY_INLINE bool prefers_narrow_groups() const {
    return tile.traffic != nullptr && tile.traffic->avoids_bursts && end_of_sums == pending_sums &&
           call_count == 0;
  }

  /// Columns add four lines to their totals with one load and store. That loses only where the
  /// lines come from the memory without gaps, and so are better read in order.
  HWY_INLINE bool prefers_four_lines() const {
    return adds_columns && tile.lines >= 4 &&
           (prefetching_count == 0 ||
            prefetching[0]->stride > tile.columns * itemsize(prefetching[0]->dtype));
  }

  /// Prefetches the rest of kLines lines, from `column` on. The first region of a tile does that
  /// for the later ones, since the memory is far quicker when it is read in order. `width` is that
  /// of its groups.
  template <int kLines>
  HWY_INLINE void prefetch_rest(int64_t line, int64_t column, int64_t width) const {
    // With -fno-tree-loop-im, GCC would load these again in each round of the inner loop.
    const Prefetcher prefetcher = tile.traffic->prefetcher;
    for (const BoundLink<T>* link : std::span(prefetching, prefetching_count)) {
      const int64_t size = itemsize(link->dtype);
      const int64_t stride = link->stride;
      const auto* first = static_cast<const std::byte*>(link->data) + line * stride;
      const int64_t row_bytes = tile.columns * size;
      // A group of less than a cache line has brought some of the rest already.
      const int64_t brought = std::max<int64_t>(64 - width * size, 0);
#pragma GCC unroll 1
      for (int64_t at = column * size + brought; at < row_bytes; at += 64)
        prefetcher.step_in_lines<kLines>(1, first + at, stride);
    }
  }

  HWY_INLINE void stop_prefetching() {
    for (BoundLink<T>* link : std::span(prefetching, prefetching_count)) link->prefetches = false;
    prefetching_count = 0;
  }

  const ChainTile& tile;
  /// The links that prefetch their arrays.
  size_t prefetching_count = 0;
  BoundLink<T>* prefetching[Link::kMostLinks];
  BoundLink<T>* end;
  /// Whether its reductions have a lane for each column. A chain has only one kind.
  bool adds_columns = false;
  size_t call_count = 0;
  /// Bytes, since an array of BoundCall would be initialized for each tile.
  alignas(BoundCall) std::byte calls[Link::kMostInstructions / 2 * sizeof(BoundCall)];
  Doubles* end_of_sums = pending_sums;
  BoundLink<T> links[Link::kMostLinks];
  Vec<ScalableTag<T>> locals[Link::kResultLocal + 1][kGroup];
  Doubles pending_sums[Link::kMostInstructions * kPendingLines];
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
