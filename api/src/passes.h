#pragma once

#include <vector>

#include "footprints.h"
#include "stridewise/backend.h"
#include "stridewise/overlap.h"

namespace stridewise::detail {

/// A planned call that waits for addresses: its guards, then its work. The addresses are those of
/// its input tensors, then of its results.
class Passes {
 public:
  static constexpr size_t kScalar = 0;

  /// `tensors` says which of the call's each operand of the plan is. A scalar's is kScalar.
  void add(const Plan& plan, const Computation& computation, std::span<const size_t> tensors);
  /// Call it once, after the last `add`.
  void set_tensors(std::vector<TensorSpec> specs, size_t input_count, bool in_place);

  std::span<const TensorSpec> inputs() const { return std::span(specs_).first(input_count_); }
  std::span<const TensorSpec> results() const { return std::span(specs_).subspan(input_count_); }

  /// A result and another tensor that it may overlap, except as the same view, if there are such.
  std::optional<std::pair<size_t, size_t>> find_overlap(std::byte* const* data) const {
    std::optional<std::pair<size_t, size_t>> found;
    footprints_->allows(data, [&](size_t out, size_t other) {
      if (may_overlap(specs_[out], data[out], specs_[other], data[other]))
        found.emplace(out, other);
      return !found;
    });
    return found;
  }

  const Footprints& footprints() const { return *footprints_; }
  /// The launch, if there is just one and it takes the call's tensors as they come.
  const Launch* only_launch() const {
    return passes_.size() == 1 && passes_[0].sources.empty() ? passes_[0].launch.get() : nullptr;
  }

  void run(std::byte* const* data, const Context& context) const {
    for (const Pass& pass : passes_)
      pass.sources.empty() ? pass.launch->run(data, context) : run_rearranged(pass, data, context);
  }

 private:
  struct Source {
    size_t tensor;
    int64_t offset;
  };

  struct Pass {
    std::unique_ptr<Launch> launch;
    /// Empty if the operands are the call's tensors as they come.
    std::vector<Source> sources;
  };

  static void run_rearranged(const Pass& pass, std::byte* const* data, const Context& context);

  std::vector<Pass> passes_;
  std::vector<TensorSpec> specs_;
  size_t input_count_ = 0;
  std::optional<Footprints> footprints_;
};

}  // namespace stridewise::detail
