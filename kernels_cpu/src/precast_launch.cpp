// A stage casts an input each time that it reads it. For one that is broadcast, as an int64 mask is
// in `x * mask.unsqueeze(-1)`, that can be most of the work. So each element is cast once, into
// scratch memory, and another form of the stage reads that.
#include "precast_launch.h"

#include <list>
#include <mutex>

#include "held_launch.h"
#include "scratch.h"
#include "target.h"

namespace stridewise::cpu {
namespace {

/// A smaller plan does not pay for a second pass.
constexpr int64_t kLeastPrecastElements = 8 << 10;
constexpr int64_t kLeastRepeats = 8;
/// The cast runs on one thread, and its result should stay in the cache.
constexpr int64_t kMostPrecastElements = 64 << 10;

struct Precast {
  size_t input;
  DType dtype;
};

/// The one dtype in which the steps use an input, unless it is also written out as it is.
std::optional<DType> only_dtype_of(const Computation& computation, size_t input) {
  const auto is_input = [=](const Use& use) { return use.value == input; };
  if (std::any_of(computation.outputs.begin(), computation.outputs.end(), is_input))
    return std::nullopt;
  std::optional<DType> dtype;
  for (const Step& step : computation.steps) {
    for (const Use& use : step.inputs) {
      if (!is_input(use)) continue;
      if (dtype && dtype != use.dtype) return std::nullopt;
      dtype = use.dtype;
    }
  }
  return dtype;
}

/// Each choice needs a compiled stage of its own, so only the first input that is cast is taken,
/// before any call shows whether it is broadcast.
std::optional<Precast> choose_precast(const Computation& computation) {
  if (computation.inputs.size() < 2 || !computation.checks.empty() || !computation.lookups.empty())
    return std::nullopt;
  for (size_t input = 0; input < computation.inputs.size(); ++input) {
    const DType own = computation.inputs[input];
    const std::optional dtype = only_dtype_of(computation, input);
    if (kIntegral.contains(own) && dtype && dtype != own && dtype != DType::Bool)
      return Precast{input, *dtype};
  }
  return std::nullopt;
}

/// How many elements an operand has, if that is also the length of the memory that they span, and
/// the first is at its start.
std::optional<int64_t> dense_count(const Plan& plan, const PlanOperand& operand) {
  int64_t count = 1;
  int64_t last = 0;
  for (size_t loop = 0; loop < plan.sizes.size(); ++loop) {
    if (operand.strides[loop] < 0) return std::nullopt;
    count *= operand.strides[loop] != 0 ? plan.sizes[loop] : 1;
    last += operand.strides[loop] * (plan.sizes[loop] - 1);
  }
  return last == (count - 1) * itemsize(operand.dtype) ? std::optional(count) : std::nullopt;
}

/// How many elements to cast beforehand, if that pays.
std::optional<int64_t> count_to_precast(const Plan& plan, const PlanOperand& input) {
  // Widening a line of bytes is quicker than loading the wider copy.
  const bool has_lines_of_bytes = itemsize(input.dtype) == 1 && input.strides[0] != 0;
  if (plan.numel < kLeastPrecastElements || has_lines_of_bytes) return std::nullopt;
  const std::optional count = dense_count(plan, input);
  if (!count || *count > std::min(plan.numel / kLeastRepeats, kMostPrecastElements))
    return std::nullopt;
  return count;
}

/// The plan in which the cast elements take the input's place.
Plan plan_after_cast(Plan plan, Precast precast) {
  PlanOperand& operand = plan.operands[precast.input];
  for (int64_t& stride : operand.strides)
    stride = stride / itemsize(operand.dtype) * itemsize(precast.dtype);
  operand.dtype = precast.dtype;
  operand.offset = 0;
  return plan;
}

/// The launch that follows the cast, with its plan.
struct InnerLaunch {
  InnerLaunch(const CompiledStage& stage, Plan own) : plan(std::move(own)), launch(stage, plan) {}

  const Plan plan;
  const HeldLaunch launch;
};

/// An InnerLaunch does not fit into the `Launch::Memory` of its owner, so it lives in a slot on the
/// heap. Slots are used again, because a thread's cache of calls may drop a launch and plan it anew
/// in a call that must not allocate. Nobody waits for the lock, so it cannot hang a forked child.
struct SpareMemory {
  using Slots = std::list<std::optional<InnerLaunch>>;

  /// Returns a list of one empty slot.
  Slots take() {
    const std::unique_lock lock(mutex, std::try_to_lock);
    if (!lock) return Slots(1);
    // A prepared call keeps one for its bounds, and its runs with other sizes need a second.
    if (slots.empty()) slots.resize(2);
    Slots taken;
    taken.splice(taken.end(), slots, slots.begin());
    return taken;
  }
  void give_back(Slots& slot) {
    slot.front().reset();
    if (const std::unique_lock lock(mutex, std::try_to_lock); lock) slots.splice(slots.end(), slot);
  }

  std::mutex mutex;
  Slots slots;
};

class PrecastLaunch final : public Launch {
 public:
  PrecastLaunch(const CompiledStage& stage, const Plan& plan, Precast precast, int64_t count,
                std::shared_ptr<SpareMemory> spare)
      : input_(precast.input),
        offset_(plan.operands[input_].offset),
        count_(count),
        bytes_(count * itemsize(precast.dtype)),
        cast_(active_target().cast(plan.operands[input_].dtype, precast.dtype)),
        spare_(std::move(spare)),
        slot_(spare_->take()),
        inner_(slot_.front().emplace(stage, plan_after_cast(plan, precast))) {}
  PrecastLaunch(const PrecastLaunch&) = delete;
  PrecastLaunch& operator=(const PrecastLaunch&) = delete;
  ~PrecastLaunch() override { spare_->give_back(slot_); }

  void run(std::byte* const* tensors, const Uniform* uniforms,
           const Context& context) const override {
    with_scratch<8 << 10>(bytes_, [&](std::byte* scratch) {
      cast_(std::array<void*, 2>{tensors[input_] + offset_, scratch}.data(), count_, nullptr);
      PerOperand<std::byte*> addresses;
      for (size_t i = 0; i < inner_.plan.operands.size(); ++i)
        addresses.push_back(i == input_ ? scratch : tensors[i]);
      inner_.launch->run(addresses.data(), uniforms, context);
    });
  }

 private:
  const size_t input_;
  const int64_t offset_;
  const int64_t count_;
  const int64_t bytes_;
  const KernelFunction cast_;
  /// It is shared with the stage, which may end first.
  const std::shared_ptr<SpareMemory> spare_;
  SpareMemory::Slots slot_;
  const InnerLaunch& inner_;
};

class CompiledPrecast final : public CompiledStage {
 public:
  CompiledPrecast(const Computation& computation, Precast precast, CompileStage compile)
      : precast_(precast), usual_(compile(computation)), after_cast_(computation) {
    after_cast_.inputs[precast.input] = precast.dtype;
    compiled_after_cast_ = compile(after_cast_);
  }

  Launch* launch_for(const Plan& plan, Launch::Memory& memory) const override {
    const std::optional count = count_to_precast(plan, plan.operands[precast_.input]);
    return count ? construct<PrecastLaunch>(memory, *compiled_after_cast_, plan, precast_, *count,
                                            spare_)
                 : usual_->launch_for(plan, memory);
  }

 private:
  const Precast precast_;
  const std::unique_ptr<CompiledStage> usual_;
  Computation after_cast_;
  std::unique_ptr<CompiledStage> compiled_after_cast_;
  const std::shared_ptr<SpareMemory> spare_ = std::make_shared<SpareMemory>();
};

}  // namespace

std::unique_ptr<CompiledStage> with_precast(const Computation& computation, CompileStage compile) {
  const std::optional precast = choose_precast(computation);
  return precast ? std::make_unique<CompiledPrecast>(computation, *precast, compile)
                 : compile(computation);
}

}  // namespace stridewise::cpu
