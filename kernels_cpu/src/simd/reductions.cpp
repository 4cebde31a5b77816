// The accumulators of ops/ as loops over lanes, which the compiler vectorizes.
#include "stridewise/ops/reductions.h"

#include "../target.h"
#include "row_loops.h"
#include "rows.h"
#include "running_places.h"
#include "vector_accumulators.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {
namespace {

template <class T>
HWY_INLINE T element(const std::byte* row, int64_t column) {
  return load_element(reinterpret_cast<const T*>(row), column);
}

template <class T>
constexpr int64_t kDoubles = ComplexElement<T> ? 2 : 1;

/// Whether `count` doubles in each of some rows are all below the size that `add_ordinary` takes.
/// Very short rows are not worth the test.
HWY_NOINLINE bool are_ordinary(const std::byte* data, int64_t stride, int64_t count, int64_t rows) {
  const ScalableTag<double> d;
  constexpr int64_t kLanes = HWY_LANES(double);
  if (stride == count * int64_t{sizeof(double)}) count *= std::exchange(rows, 1);
  if (count < kLanes) return false;
  const auto limit = Set(d, ops::Total<double>::kHuge);
  auto is_huge = FirstN(d, 0);
  for (; rows > 0; --rows, data += stride) {
    const auto take = [&](int64_t i) HWY_ATTR {
      is_huge = Or(is_huge, Ge(Abs(LoadU(d, reinterpret_cast<const double*>(data) + i)), limit));
    };
#pragma GCC unroll 4
    for (int64_t i = 0; i + kLanes < count; i += kLanes) take(i);
    take(count - kLanes);
  }
  return AllFalse(d, is_huge);
}

/// Whether `add_ordinary` can take a tile: neither its elements nor so many lanes have anything
/// huge.
template <class T, class State>
HWY_INLINE bool is_ordinary(States<State> states, int64_t lanes, const Tile& tile) {
  if constexpr (requires { State().has_huge(); }) {
    int64_t huge = 0;
    for (int64_t i = 0; i < lanes; ++i) huge += states[i].has_huge() ? 1 : 0;
    if (huge != 0) return false;
  }
  return are_ordinary(tile.data, tile.row_stride, tile.columns * kDoubles<T>, tile.rows);
}

/// Hardware prefetchers cope badly with column-wise reads of several short rows.
HWY_INLINE void prefetch_short_rows(const Tile& band) {
  if (band.row_stride > 0 && band.row_stride <= kShortRowBytes)
    prefetch_ahead(band.data, band.rows * band.row_stride);
}

template <class State>
concept HasParts = std::derived_from<State, ops::Parts<decltype(State::re)>>;

/// Calls `body(parts, reals)` with a lane for each part, and with the tile's complex elements as
/// twice as many real ones. That lets the kernels for real elements do the work.
template <class Part>
HWY_NOINLINE void on_parts(LaneSpan lanes, const Tile& tile, auto body) {
  LaneBlock block;
  const States<Part> parts = {block};
  const States<ops::Parts<Part>> states = {lanes};
  STRIDEWISE_EACH_LANE
  for (int64_t i = 0; i < tile.columns; ++i) {
    parts.set(2 * i, states[i].re);
    parts.set(2 * i + 1, states[i].im);
  }
  body(block, Tile{tile.data, tile.row_stride, 2 * tile.columns, tile.rows});
  STRIDEWISE_EACH_LANE
  for (int64_t i = 0; i < tile.columns; ++i) states.set(i, {parts[2 * i], parts[2 * i + 1]});
}

template <class State>
concept ExactState = State::kIsExact;

/// A chain collapses the lanes of several rows together, which is most of the work in short ones.
template <class State>
void keep_extremes_along(LaneSpan lanes, const Tile& tile, int64_t position, Traffic* traffic) {
  constexpr int64_t kLanes = HWY_LANES(float);
  if (tile.columns >= kLanes && tile.columns <= 8 * kLanes && tile.rows >= kLanes)
    return reduce_in_chain(kAction<State>, lanes, tile);
  add_along<State, float>(lanes, tile, position, traffic);
}

template <class State, class T>
constexpr decltype(Accumulator::add_along) along_kernel() {
  constexpr bool kIsExtreme =
      kAction<State> == Link::Action::KeepLargest || kAction<State> == Link::Action::KeepSmallest;
  if constexpr (kIsExtreme && kIncludedDTypes.contains(DType::Float32))
    return keep_extremes_along<State>;
  if constexpr (AddsRows<State, T>) return add_along<State, T>;
  if constexpr (std::is_same_v<State, ops::ShiftedExponentials<float>>)
    return add_rows_to_exponentials;
  return nullptr;
}

/// The kernels that take no elements.
template <class State>
struct LaneLoops {
  using Array = States<State>;

  [[gnu::flatten]] static void reset(LaneSpan lanes, int64_t count) {
    STRIDEWISE_EACH_LANE
    for (int64_t i = 0; i < count; ++i) Array{lanes}.set(i, State());
  }

  [[gnu::flatten]] static void start(LaneSpan lanes, LaneSpan like, int64_t count,
                                     int64_t repeats) {
    if constexpr (!ops::HasSurvey<State>) return reset(lanes, count * repeats);
    if (count == 1) {
      const State empty = ops::empty_like(Array{like}[0]);
      STRIDEWISE_EACH_LANE
      for (int64_t i = 0; i < repeats; ++i) Array{lanes}.set(i, empty);
      return;
    }
    for (; repeats > 0; --repeats, lanes.first += count) {
      STRIDEWISE_EACH_LANE
      for (int64_t i = 0; i < count; ++i) Array{lanes}.set(i, ops::empty_like(Array{like}[i]));
    }
  }

  [[gnu::flatten]] static HWY_NOINLINE void merge_moved(Array states, Array others, int64_t count,
                                                        int64_t offset) {
    STRIDEWISE_EACH_LANE
    for (int64_t i = 0; i < count; ++i) {
      State state = states[i];
      state.merge(others[i], offset);
      states.set(i, state);
    }
  }

  static void merge(LaneSpan lanes, LaneSpan others, int64_t count) {
    merge_moved({lanes}, {others}, count, 0);
  }

  static void collapse(LaneSpan lanes, int64_t count, int64_t repeats) {
    while (repeats > 1) {
      const int64_t half = (repeats + 1) / 2;
      merge_moved({lanes}, {lanes.from(half * count)}, (repeats - half) * count, half);
      repeats = half;
    }
  }
};

template <class State, class T>
struct Loops {
  using Array = States<State>;

  template <bool kAreOrdinary = false, int64_t... kRow>
  static HWY_INLINE void add_rows(Array states, const std::byte* data, int64_t stride,
                                  int64_t columns, int64_t position, int64_t step,
                                  std::integer_sequence<int64_t, kRow...> /*rows*/) {
    STRIDEWISE_EACH_LANE
    for (int64_t i = 0; i < columns; ++i) {
      State state = states[i];
      if constexpr (std::is_same_v<State, ops::Total<T>> && sizeof(T) == 1) {
        state.add(static_cast<uint16_t>((element<T>(data + kRow * stride, i) + ...)));
      } else if constexpr (kAreOrdinary) {
        (state.add_ordinary(element<T>(data + kRow * stride, i)), ...);
      } else if constexpr (ops::DefersNormalizing<State>) {
        static_assert(sizeof...(kRow) <= ops::kFactorsAtOnce);
        (state.multiply(element<T>(data + kRow * stride, i)), ...);
        state.normalize();
      } else {
        (state.add(element<T>(data + kRow * stride, i), position + kRow * step), ...);
      }
      states.set(i, state);
    }
  }

  /// Inlined beside the general loop, GCC forgets that the lanes are independent.
  template <int64_t kRows>
  [[gnu::flatten]] static HWY_NOINLINE void add_ordinary_rows(Array states, const std::byte* data,
                                                              int64_t stride, int64_t columns) {
    add_rows<true>(states, data, stride, columns, 0, 0,
                   std::make_integer_sequence<int64_t, kRows>());
  }

  /// So many rows go at a time, so that the lanes are read and written less often.
  static constexpr int64_t rows_at_once() {
    if (ops::DefersNormalizing<State>) return ops::kFactorsAtOnce;
    // These have vector code for all but the last few columns.
    constexpr bool kTakesRest = requires { requires VectorAccumulator<State>::kAlwaysPays; }
    || SumsDoubles<State>;
    if (kTakesRest || ComplexElement<T> || requires { State::kNeedsOrder; }) return 1;
    return ops::IsCostly<State> ? 2 : 8;
  }

  [[gnu::flatten]] static void add(LaneSpan lanes, const Tile& tile, int64_t position,
                                   int64_t step) {
    if constexpr (HasParts<State>) {
      using Part = decltype(State::re);
      on_parts<Part>(lanes, tile, [](LaneSpan parts, const Tile& reals) {
        Loops<Part, decltype(T::re)>::kAccumulator.add(parts, reals, 0, 0);
      });
    } else if constexpr (SumsDoubles<State>) {
      constexpr int64_t kBand = 8;
      for (int64_t row = 0; row < tile.rows; row += kBand) {
        const Tile band = {tile.data + row * tile.row_stride, tile.row_stride, tile.columns,
                           std::min(kBand, tile.rows - row)};
        prefetch_short_rows(band);
        add_from(add_ordinary_doubles(Array{lanes}, band), lanes, band, 0, 0);
      }
    } else {
      add_from(accumulate_in_registers<T>(Array{lanes}, tile, position, step), lanes, tile,
               position, step);
    }
  }

  /// Adds the tile's columns from `first` on.
  static HWY_INLINE void add_from(int64_t first, LaneSpan lanes, const Tile& tile, int64_t position,
                                  int64_t step) {
    constexpr int64_t kRows = rows_at_once();
    if (first == tile.columns) return;
    const Array states = {lanes.from(first)};
    const auto [data, stride, columns, rows] =
        Tile{tile.data + first * sizeof(T), tile.row_stride, tile.columns - first, tile.rows};
    int64_t row = 0;
    for (; row + kRows <= rows; row += kRows) {
      const std::byte* band = data + row * stride;
      prefetch_short_rows({band, stride, columns, kRows});
      if constexpr (ops::HasOrdinaryTerms<State, T>) {
        if (is_ordinary<T>(states, columns, {band, stride, columns, kRows})) {
          add_ordinary_rows<kRows>(states, band, stride, columns);
          continue;
        }
      }
      add_rows(states, band, stride, columns, position + row * step, step,
               std::make_integer_sequence<int64_t, kRows>());
    }
    for (; kRows > 1 && row < rows; ++row) {
      add_rows(states, data + row * stride, stride, columns, position + row * step, step,
               std::make_integer_sequence<int64_t, 1>());
    }
  }

  static constexpr Accumulator kAccumulator = {Array::kCapacity,
                                               busy_lanes<State>(),
                                               LaneLoops<State>::reset,
                                               LaneLoops<State>::start,
                                               add,
                                               LaneLoops<State>::merge,
                                               LaneLoops<State>::collapse,
                                               kAction<State>,
                                               along_kernel<State, T>(),
                                               std::integral<T> || ExactState<State>};
};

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
      constexpr int64_t kRows = kIsCheap ? ops::kFactorsAtOnce : 1;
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

  static constexpr Scanner kScanner = {across<>, along<>, to_prefixes};
};

template <class Definition, class State, class Outcome>
[[gnu::flatten]] void finish(LaneSpan lanes, int64_t count, double elements, double correction,
                             void* outcomes) {
  STRIDEWISE_EACH_LANE
  for (int64_t i = 0; i < count; ++i)
    static_cast<Outcome*>(outcomes)[i] =
        Definition::finish(States<State>{lanes}[i], elements, correction);
}

template <class T>
HWY_NOINLINE void gather(std::byte* to, const std::byte* from, const ReductionLoop& loop) {
  for (int64_t i = 0; i < loop.size; ++i)
    std::memcpy(to + i * sizeof(T), from + i * loop.input_stride, sizeof(T));
}

template <class Definition, class T, class Result>
[[gnu::flatten]] void reduce_short(const std::byte* input, std::byte* output,
                                   const ReductionLoop& kept, const ReductionLoop& reduced) {
  using State = typename Definition::template State<T>;
  alignas(T) std::array<std::byte, kShortLine * sizeof(T)> gathered;
  for (int64_t i = kept.size; i > 0;
       --i, input += kept.input_stride, output += kept.output_stride) {
    const bool is_dense = reduced.input_stride == sizeof(T);
    if (!is_dense) gather<T>(gathered.data(), input, reduced);
    const std::byte* line = is_dense ? input : gathered.data();
    State state;
    if (AddsRows<State, T> && reduced.size >= kLeastAlong) {
      if constexpr (AddsRows<State, T>) {
        LaneBlock lane;
        States<State>{lane}.set(0, state);
        add_along<State, T>(lane, {line, 0, reduced.size, 1}, 0, nullptr);
        state = States<State>{lane}[0];
      }
    } else {
      // The size is below kLeastAlong here. The remainder tells the compiler, which then makes less
      // code.
#pragma GCC unroll 1
      for (int64_t j = 0; j < reduced.size % kLeastAlong; ++j) state.add(element<T>(line, j));
    }
    *reinterpret_cast<Result*>(output) =
        convert<Result>(Definition::finish(state, static_cast<double>(reduced.size), 0));
  }
}

template <class State>
[[gnu::flatten]] void after_survey(LaneSpan lanes, LaneSpan surveys, int64_t count,
                                   double elements) {
  STRIDEWISE_EACH_LANE
  for (int64_t i = 0; i < count; ++i)
    States<State>{lanes}.set(i, State::after(States<typename State::Survey>{surveys}[i], elements));
}

template <class Definition, DType kDType, bool kIsIncluded>
constexpr Reducer make_reducer() {
  Reducer reducer;
  if constexpr (kIsIncluded && (Definition::kKernels & kMovedDTypes).contains(kDType)) {
    using T = ElementOf<kDType>;
    using State = typename Definition::template State<T>;
    using Outcome = decltype(Definition::finish(State(), 0, 0));
    reducer = {&Loops<State, T>::kAccumulator, dtype_of<Outcome>,
               finish<Definition, State, Outcome>};
    if constexpr (ops::HasSurvey<State>) {
      reducer.survey = &Loops<typename State::Survey, T>::kAccumulator;
      reducer.after_survey = after_survey<State>;
    }
    if constexpr (Definition::kIsScan) {
      reducer.scanner = &ScanLoops<State, T>::kScanner;
    } else if constexpr (!ops::HasSurvey<State> && !ComplexElement<T> &&
                         Definition::kReduction.result != ops::Outcome::Index) {
      using Result = std::conditional_t<FloatElement<T>, T, Outcome>;
      reducer.short_kernel = reduce_short<Definition, T, Result>;
      reducer.short_result = dtype_of<Result>;
    }
  }
  return reducer;
}

template <OpId kOp, class Definition, size_t... kDType>
constexpr ReducerRow make_row(std::index_sequence<kDType...> /*dtypes*/) {
  return {Definition::kKernels & kMovedDTypes,
          {make_reducer<Definition, static_cast<DType>(kDType), is_included(kOp)>()...}};
}

}  // namespace

#define STRIDEWISE_REDUCERS(name, signature, bound, aliases, summary, Definition) \
  make_row<OpId::name, ops::Definition>(std::make_index_sequence<kDTypeCount>()),
extern constexpr ReducerRow kReducers[] = {STRIDEWISE_REDUCTION_OPS(STRIDEWISE_REDUCERS)};

}  // namespace stridewise::cpu::STRIDEWISE_TARGET
HWY_AFTER_NAMESPACE();
