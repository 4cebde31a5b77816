#include <hwy/targets.h>

#include <atomic>
#include <cstdlib>

#include "stridewise/detail/fail.h"
#include "stridewise/simd.h"
#include "target.h"

namespace stridewise {
namespace cpu {

namespace avx512 {
extern const Target kTarget;
}
namespace avx2 {
extern const Target kTarget;
}
namespace baseline {
extern const Target kTarget;
}

}  // namespace cpu

namespace {

struct Choice {
  std::string_view name;
  const cpu::Target& target;
  bool (*runs_here)();
};

template <int64_t kTarget>
bool highway_supports() {
  return (hwy::SupportedTargets() & kTarget) != 0;
}

constexpr Choice kChoices[] = {
#if HWY_ARCH_X86_64
    {"avx512", cpu::avx512::kTarget, highway_supports<HWY_AVX3>},
    {"avx2", cpu::avx2::kTarget, highway_supports<HWY_AVX2>},
    // Highway's own test would also ask for AES, which the kernels are built without.
    {"baseline", cpu::baseline::kTarget, []() -> bool { return __builtin_cpu_supports("sse4.2"); }},
#else
    {HWY_ARCH_ARM_A64 ? "neon" : "baseline", cpu::baseline::kTarget, [] { return true; }},
#endif
};

constinit std::atomic<const Choice*> chosen = nullptr;

/// An empty name means the best target.
const Choice& find_choice(std::string_view caller, std::string_view name) {
  std::string available;
  for (const Choice& choice : kChoices) {
    if (!choice.runs_here()) continue;
    if (name.empty() || name == choice.name) return choice;
    available += (available.empty() ? "" : ", ") + std::string(choice.name);
  }
  detail::fail(ErrorCode::Device, caller, R"(the target is "{}", but this CPU runs {})", name,
               available.empty() ? "none: SSE4.2 is the minimum" : available);
}

const Choice& active_choice() {
  const Choice* choice = chosen.load(std::memory_order_relaxed);
  if (choice != nullptr) return *choice;
  const char* forced = std::getenv("STRIDEWISE_SIMD");
  const Choice& first = find_choice("STRIDEWISE_SIMD", forced != nullptr ? forced : "");
  return chosen.compare_exchange_strong(choice, &first) ? first : *choice;
}

}  // namespace

const cpu::Target& cpu::active_target() { return active_choice().target; }

std::vector<std::string_view> simd_targets() {
  std::vector<std::string_view> names;
  for (const Choice& choice : kChoices) {
    if (choice.runs_here()) names.push_back(choice.name);
  }
  return names;
}

std::string_view simd_target() { return active_choice().name; }

void set_simd_target(std::string_view name) { chosen = &find_choice("set_simd_target", name); }

}  // namespace stridewise
