// The table of the kernels of each reduction and scan.
#include "stridewise/ops/reductions.h"

#include "../target.h"
#include "accumulator_loops.h"
#include "scan_loops.h"

HWY_BEFORE_NAMESPACE();
namespace stridewise::cpu::STRIDEWISE_TARGET {
namespace {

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
