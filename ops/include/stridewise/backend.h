// What a kind of device provides. runtime/ has checked every call, and arranged its memory.
#pragma once

#include <memory>

#include "stridewise/bags.h"
#include "stridewise/indexed_loops.h"

namespace stridewise {

/// Rows of real or bool elements, one after another without gaps.
struct Rows {
  const void* data;
  DType dtype;
  int64_t count;
  int64_t length;
};

/// Receives as many findings as it has room for, and the number of them all.
struct Findings {
  void* values;
  int64_t capacity;
  int64_t* count;
};

/// Some places in the stable order of a row: `count` of them, from number `first` on.
struct Ranks {
  int64_t first;
  int64_t count;
  bool descending;
};

/// What a search in a sorted row gives for each element.
enum class Search : uint8_t {
  Left,    ///< How many of the row's elements are below it, as an int64.
  Right,   ///< How many are not above it.
  Member,  ///< Whether one equals it, as a bool.
};

/// The dtypes that searches work in.
inline constexpr DTypeSet kSearchedDTypes = {DType::Int32, DType::Int64, DType::UInt64,
                                             DType::Float32, DType::Float64};

/// A compiled stage with its loops and tiles, ready to run on any addresses, from several threads
/// at once.
class Launch {
 public:
  /// The memory that any back end's launch fits into.
  struct alignas(std::max_align_t) Memory {
    std::array<std::byte, 2048> bytes;
  };

  virtual ~Launch() = default;

  /// Takes the address of each of the plan's tensors, and all the uniforms of the call.
  virtual void run(std::byte* const* tensors, const Uniform* uniforms,
                   const Context& context) const = 0;
};

/// A computation whose kernels have been chosen. It refers to the computation.
class CompiledStage {
 public:
  virtual ~CompiledStage() = default;

  /// Constructs the launch for a plan that has work to do. This is quick, since it happens for each
  /// new size. The launch refers to the plan and to this stage.
  virtual Launch* launch_for(const Plan& plan, Launch::Memory& memory) const = 0;

  /// Makes a launch of type T in `memory`.
  template <class T>
  static Launch* construct(Launch::Memory& memory, const auto&... arguments) {
    static_assert(sizeof(T) <= sizeof memory);
    return new (&memory) T(arguments...);
  }
};

/// An output is the very same view as an input or apart from it. Without a plan, it is contiguous
/// and apart.
class Backend {
 public:
  /// The elements are not initialized.
  virtual Tensor allocate(const TensorSpec& spec, const Context& context) const = 0;
  /// Copies a dense tensor between this device's memory and another's. It has ended on return,
  /// unless it is captured into a graph.
  virtual void transfer(const Tensor& to, const Tensor& from, const Context& context) const = 0;

  /// As `synchronize`, `wait_for_stream` and `wait_for_device` in stridewise/cuda.h.
  virtual void synchronize(const Context& context) const = 0;
  virtual void wait_for(void* other, const Context& context) const = 0;
  virtual void wait_for_device() const = 0;
  /// If the context's stream is being captured, this keeps the tensor's memory for as long as the
  /// graph lasts. The tensor is on this device or on the CPU. A compiled stage does that itself.
  virtual void keep_for_graph(const Tensor& tensor, const Context& context) const = 0;

  /// Takes elementwise steps and reductions, or one step that is a scan.
  virtual std::unique_ptr<CompiledStage> compile(const Computation& computation) const = 0;

  /// Sorts each row stably. `values` may be null.
  virtual void sort(const Rows& rows, bool descending, void* values, int64_t* indices,
                    const Context& context) const = 0;
  /// Finds the median of each row, and its index if `indices` is not null.
  virtual void median(const Rows& rows, bool skips_nan, void* values, int64_t* indices,
                      const Context& context) const = 0;
  /// Finds the elements of each row at some ranks, which start at 0 unless there is just one.
  virtual void rank(const Rows& rows, const Ranks& ranks, void* values, int64_t* indices,
                    const Context& context) const = 0;
  /// Looks for each row of `elements` in that row of `sorted`. NaN is the largest, and no member.
  /// `Member` takes just one row.
  virtual void search(const Rows& sorted, const Rows& elements, Search search, void* results,
                      const Context& context) const = 0;
  /// Finds the distinct rows in sorted order, or with `consecutive` the runs of equal ones.
  /// `inverse` has an entry per row, and `counts` the findings' capacity. Either may be null.
  virtual void unique(const Rows& rows, bool consecutive, const Findings& findings,
                      int64_t* inverse, int64_t* counts, const Context& context) const = 0;

  /// Finds the indices of a contiguous mask's true elements.
  virtual void nonzero(const Tensor& mask, const Findings& findings,
                       const Context& context) const = 0;
  /// Finds the elements of a contiguous input at those places.
  virtual void masked_select(const Tensor& input, const Tensor& mask, const Findings& findings,
                             const Context& context) const = 0;

  /// Writes `count` numbers from 0 on.
  virtual void positions(int64_t* numbers, int64_t count, const Context& context) const = 0;
  /// Writes `count` bools, of which those from `begin` to before `end` are true.
  virtual void mark_range(bool* marks, int64_t count, int64_t begin, int64_t end,
                          const Context& context) const = 0;
  /// Refuses an index that is out of range. A GPU does so at the next synchronization.
  virtual void check_indices(const IndexedLoops& loops, const Context& context) const = 0;
  /// Combines each element of `direct` into its place in `indexed`. Those that share a place go in
  /// the loops' order. Only `Replace` takes the floats that are narrower than float32.
  virtual void scatter(const IndexedLoops& loops, Combine combine,
                       const Context& context) const = 0;
  /// Refuses offsets that do not rise from 0 to at most the number of indices, as `check_indices`
  /// does.
  virtual void reduce_bags(const Bags& bags, void* results, const Context& context) const = 0;

 protected:
  ~Backend() = default;
};

}  // namespace stridewise
