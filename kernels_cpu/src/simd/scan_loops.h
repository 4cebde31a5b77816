// The kernels of a Scanner, as loops over lanes, which the compiler vectorizes.
#pragma once

#include "running_places.h"
#include "stridewise/ops/products.h"
#include "tile_elements.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {

template <class State, class T>
struct ScanLoops {
  using Array = States<State>;
  using Outcome = decltype(State().value());

  /// Adds an element and returns the outcome so far.
  template <bool kIsOrdinary>
  static HWY_INLINE Outcome advance(State& state, T x) {
    if constexpr (kIsOrdinary) {
      state.add_ordinary(x);
      return state.ordinary_value();
    } else {
      state.add(x);
      return state.value();
    }
  }

  /// Scans some rows, from the first of `data` and of `outcomes`.
  template <bool kIsOrdinary, int64_t... kRow>
  static HWY_INLINE void scan_rows(Array states, const std::byte* data, int64_t stride,
                                   int64_t columns, Outcome* outcomes,
                                   std::integer_sequence<int64_t, kRow...> /*rows*/) {
    STRIDEWISE_EACH_LANE
    for (int64_t i = 0; i < columns; ++i) {
      State state = states[i];
      if constexpr (ops::DefersNormalizing<State>) {
        static_assert(sizeof...(kRow) <= ops::kFactorsAtOnce);
        ((state.multiply(element<T>(data + kRow * stride, i)),
          outcomes[kRow * columns + i] = state.value()),
         ...);
        state.normalize();
      } else {
        ((outcomes[kRow * columns + i] =
              advance<kIsOrdinary>(state, element<T>(data + kRow * stride, i))),
         ...);
      }
      states.set(i, state);
    }
  }

  template <bool kIsOrdinary = false>
  [[gnu::flatten]] static HWY_NOINLINE void across(LaneSpan lanes, const Tile& tile,
                                                   void* outcomes) {
    if constexpr (HasParts<State>) {
      using Part = decltype(State::re);
      on_parts<Part>(lanes, tile, [=](LaneSpan parts, const Tile& reals) {
        ScanLoops<Part, decltype(T::re)>::across(parts, reals, outcomes);
      });
    } else {
      if constexpr (!kIsOrdinary && ops::HasOrdinaryTerms<State, T>) {
        if (is_ordinary<T>(Array{lanes}, tile.columns, tile))
          return across<true>(lanes, tile, outcomes);
      }
      // Several rows go at a time where reading and writing the lanes is much of the work.
      constexpr bool kIsCheap =
          (kIsOrdinary && !ComplexElement<T>) || ops::DefersNormalizing<State>;
      constexpr int64_t kRows = kIsCheap ? 4 : 1;
      const int64_t rows = tile.rows;
      const auto scan_from = [=](int64_t row, auto some) HWY_ATTR {
        scan_rows<kIsOrdinary>({lanes}, tile.data + row * tile.row_stride, tile.row_stride,
                               tile.columns, static_cast<Outcome*>(outcomes) + row * tile.columns,
                               some);
      };
      int64_t row = 0;
      for (; row + kRows <= rows; row += kRows)
        scan_from(row, std::make_integer_sequence<int64_t, kRows>());
      for (; kRows > 1 && row < rows; ++row)
        scan_from(row, std::make_integer_sequence<int64_t, 1>());
    }
  }

  template <bool kIsOrdinary = false>
  [[gnu::flatten]] static void along(LaneSpan lanes, const Tile& tile, void* outcomes) {
    if constexpr (!kIsOrdinary && ops::HasOrdinaryTerms<State, T>) {
      if (is_ordinary<T>(Array{lanes}, tile.rows, tile)) return along<true>(lanes, tile, outcomes);
    }
    const auto [data, stride, columns, rows] = tile;
    for (int64_t row = 0; row < rows; ++row) {
      const auto* elements = reinterpret_cast<const T*>(data + row * stride);
      Outcome* results = static_cast<Outcome*>(outcomes) + row * columns;
      State state = Array{lanes}[row];
      int64_t i = 0;
      if constexpr (requires { scan_vectors(state, elements, i, results); })
        i = scan_vectors(state, elements, columns, results);
      if constexpr (ops::DefersNormalizing<State>) {
        // Each element waits for the one before it, and normalizing is most of that wait.
        for (; i + ops::kFactorsAtOnce <= columns; state.normalize()) {
#pragma GCC unroll 4
          for (int factor = 0; factor < ops::kFactorsAtOnce; ++factor, ++i) {
            state.multiply(elements[i]);
            results[i] = state.value();
          }
        }
      }
      for (; i < columns; ++i) results[i] = advance<kIsOrdinary>(state, elements[i]);
      Array{lanes}.set(row, state);
    }
  }

  [[gnu::flatten]] static void to_prefixes(LaneSpan lanes, int64_t count, LaneSpan earlier,
                                           LaneSpan running) {
    const State before = Array{earlier}[0];
    State so_far = Array{running}[0];
    for (int64_t i = 0; i < count; ++i) {
      State prefix = before;
      prefix.merge(so_far);
      so_far.merge(Array{lanes}[i]);
      Array{lanes}.set(i, prefix);
    }
    Array{running}.set(0, so_far);
  }

  static constexpr Scanner kScanner = {across<>, along<>, to_prefixes,
                                       ops::IsCostly<State> || ops::NeedsOrder<State>};
};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
