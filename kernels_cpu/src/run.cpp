#include "stridewise/cpu/run.h"

#include "backend.h"
#include "schedule.h"

namespace stridewise::cpu {
namespace {

class CpuLaunch final : public Launch {
 public:
  CpuLaunch(const Plan& plan, const Computation& computation)
      : plan_(plan), schedule_(plan_, computation) {}

  void run(std::byte* const* firsts, const Context& context) const override {
    schedule_.run(firsts, context);
  }

 private:
  const Plan plan_;
  const Schedule schedule_;
};

}  // namespace

const Backend& backend() {
  static constexpr CpuBackend kBackend;
  return kBackend;
}

static_assert(sizeof(CpuLaunch) <= kLaunchSize);

Launch* prepare_at(void* memory, const Plan& plan, const Computation& computation) {
  return new (memory) CpuLaunch(plan, computation);
}

uintptr_t target_key() { return reinterpret_cast<uintptr_t>(&active_target()); }

Tensor CpuBackend::allocate(const TensorSpec& spec, const Context& context) const {
  return Tensor(spec, context.allocator);
}

void CpuBackend::transfer(const Tensor& to, const Tensor& from, const Context& /*context*/) const {
  std::memcpy(to.mutable_data_ptr(), from.data_ptr(), from.spec().end_offset());
}

void CpuBackend::run(const Plan& plan, const Computation& computation,
                     const Context& context) const {
  PerOperand<std::byte*> firsts;
  for (const PlanOperand& operand : plan.operands) firsts.push_back(operand.data);
  Schedule(plan, computation).run(firsts.data(), context);
}

std::unique_ptr<Launch> CpuBackend::prepare(const Plan& plan,
                                            const Computation& computation) const {
  return std::make_unique<CpuLaunch>(plan, computation);
}

}  // namespace stridewise::cpu
