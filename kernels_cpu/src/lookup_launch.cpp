// Runs a stage that reads some inputs through indices. It goes block by block: it gathers those
// inputs into memory that stays in the cache, and runs the stage's other steps on that.
#include "lookup_launch.h"

#include "held_launch.h"
#include "indexed.h"
#include "parallel.h"
#include "scratch.h"

namespace stridewise::cpu {
namespace {

/// The elements of a block, unless one row has more or they are narrow.
constexpr int64_t kGatheredElements = 8 << 10;

/// A block of narrow elements has as many bytes as one of floats, so that it pays for its set-up.
int64_t elements_per_block(const Plan& plan) {
  int64_t widest = 1;
  for (const PlanOperand& operand : plan.operands) {
    if (operand.strides[0] != 0) widest = std::max(widest, itemsize(operand.dtype));
  }
  return kGatheredElements * std::max<int64_t>(sizeof(float) / widest, 1);
}

class LookupLaunch final : public Launch {
 public:
  LookupLaunch(const Computation& computation, const CompiledStage& inner, const Plan& plan)
      : computation_(computation), inner_(inner), plan_(plan), cut_(plan.reduced_loops) {
    const int64_t elements = elements_per_block(plan);
    int64_t inside = 1;
    for (size_t loop = 0; loop < cut_; ++loop) inside *= std::max<int64_t>(plan.sizes[loop], 1);
    for (; cut_ + 1 < plan.sizes.size() && plan.sizes[cut_] <= elements / inside; ++cut_)
      inside *= plan.sizes[cut_];
    // Rows that lie side by side in an input are gathered together, in whole cache lines.
    const auto has_adjacent_rows = [&](const Lookup& lookup) {
      const PlanOperand& source = plan.operands[lookup.input];
      return cut_ == plan.reduced_loops && source.strides[cut_] == itemsize(source.dtype);
    };
    const bool are_adjacent =
        std::any_of(computation.lookups.begin(), computation.lookups.end(), has_adjacent_rows);
    length_ = std::min(std::max<int64_t>(elements / inside, are_adjacent ? kAlignment : 1),
                       plan.sizes[cut_]);
    blocks_in_line_ = (plan.sizes[cut_] - 1) / length_ + 1;
  }

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& context) const override {
    int64_t blocks = blocks_in_line_;
    for (size_t loop = cut_ + 1; loop < plan_.sizes.size(); ++loop) blocks *= plan_.sizes[loop];
    const int64_t work = work_of(plan_.numel, 2 + std::ssize(computation_.steps));
    for_ranges(context, blocks, work, [&](int64_t begin, int64_t end) {
      // The blocks are alike, but for the last one in each line.
      std::optional<Block> whole;
      std::optional<Block> last;
      for (int64_t number = begin; number < end; ++number) {
        const int64_t length =
            std::min(length_, plan_.sizes[cut_] - number % blocks_in_line_ * length_);
        std::optional<Block>& block = length == length_ ? whole : last;
        if (!block) block.emplace(*this, length, tensors);
        block->run(starts_of(number, tensors).data(), uniforms, context);
      }
    });
  }

 private:
  /// The inner stage's launch for the blocks of one length.
  class Block {
   public:
    Block(const LookupLaunch& outer, int64_t length, std::byte* const* tensors)
        : computation_(outer.computation_), whole_(outer.plan_) {
      whole_.sizes[outer.cut_] = length;
      while (whole_.sizes.size() > outer.cut_ + 1) {
        whole_.sizes.erase(outer.cut_ + 1);
        for (PlanOperand& operand : whole_.operands) operand.strides.erase(outer.cut_ + 1);
      }
      whole_.numel = 1;
      for (const int64_t size : whole_.sizes) whole_.numel *= size;
      gathered_ = whole_;
      gathered_.input_count = computation_.inputs.size();
      for (size_t i = 0; i < computation_.lookups.size(); ++i)
        gathered_.operands.erase(gathered_.input_count);
      for (size_t input = 0; input < gathered_.input_count; ++input) {
        if (!is_looked_up(computation_, input)) continue;
        const IndexedLoops loops(whole_, computation_, input, tensors);
        gathered_.operands[input].strides = loops.direct.strides;
        gathered_.operands[input].offset =
            std::exchange(bytes_, bytes_ + detail::whole_lines(loops.direct_bytes()));
      }
      launch_.emplace(outer.inner_, gathered_);
    }

    void run(std::byte* const* tensors, const Uniform* uniforms, const Context& context) const {
      with_scratch<8 * kGatheredElements>(bytes_, [&](std::byte* scratch) {
        PerOperand<std::byte*> addresses;
        for (size_t input = 0; input < gathered_.input_count; ++input) {
          const bool is_gathered = is_looked_up(computation_, input);
          addresses.push_back(is_gathered ? scratch : tensors[input]);
          if (!is_gathered || whole_.numel == 0) continue;
          IndexedLoops loops(whole_, computation_, input, tensors);
          loops.direct.data = scratch + gathered_.operands[input].offset;
          gather(std::move(loops), context);
        }
        for (size_t output = whole_.input_count; output < whole_.operands.size(); ++output)
          addresses.push_back(tensors[output]);
        (*launch_)->run(addresses.data(), uniforms, context);
      });
    }

   private:
    const Computation& computation_;
    /// The block's loops with the indices, and without them.
    Plan whole_;
    Plan gathered_;
    int64_t bytes_ = 0;
    std::optional<HeldLaunch> launch_;
  };

  PerOperand<std::byte*> starts_of(int64_t block, std::byte* const* tensors) const {
    PerOperand<std::byte*> starts;
    for (const PlanOperand& operand : plan_.operands) {
      std::byte* start =
          tensors[starts.size()] + block % blocks_in_line_ * length_ * operand.strides[cut_];
      int64_t rest = block / blocks_in_line_;
      for (size_t loop = cut_ + 1; rest != 0; rest /= plan_.sizes[loop++])
        start += rest % plan_.sizes[loop] * operand.strides[loop];
      starts.push_back(start);
    }
    return starts;
  }

  const Computation& computation_;
  const CompiledStage& inner_;
  const Plan& plan_;
  /// A block has the loops inside this one whole, and `length_` of this one.
  size_t cut_;
  int64_t length_;
  int64_t blocks_in_line_;
};

/// For a stage that `only_looks_up`.
class GatherLaunch final : public Launch {
 public:
  GatherLaunch(const Computation& computation, const Plan& plan)
      : computation_(computation), plan_(plan) {}

  void run(std::byte* const* tensors, const Uniform* /*uniforms*/,
           const Context& context) const override {
    IndexedLoops loops(plan_, computation_, 0, tensors);
    const PlanOperand& output = plan_.outputs()[0];
    loops.direct = {tensors[plan_.input_count] + output.offset, output.strides};
    gather(std::move(loops), context);
  }

 private:
  const Computation& computation_;
  const Plan& plan_;
};

class CompiledLookups final : public CompiledStage {
 public:
  CompiledLookups(const Computation& computation, std::unique_ptr<CompiledStage> inner)
      : computation_(computation),
        inner_(std::move(inner)),
        only_looks_up_(only_looks_up(computation)) {}

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override {
    return only_looks_up_ ? construct<GatherLaunch>(memory, computation_, plan)
                          : construct<LookupLaunch>(memory, computation_, *inner_, plan);
  }

 private:
  const Computation& computation_;
  const std::unique_ptr<CompiledStage> inner_;
  const bool only_looks_up_;
};

}  // namespace

std::unique_ptr<CompiledStage> compile_lookups(const Computation& computation,
                                               std::unique_ptr<CompiledStage> inner) {
  return std::make_unique<CompiledLookups>(computation, std::move(inner));
}

}  // namespace stridewise::cpu
