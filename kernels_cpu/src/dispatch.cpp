#include <atomic>
#include <cstdlib>

#include "stridewise/cpu/run.h"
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

struct cpu::Choice {
  std::string_view name;
  const cpu::Target& target;
  bool (*runs_here)();
};

constinit std::atomic<const cpu::Choice*> cpu::chosen = nullptr;

namespace {

using cpu::active_choice;
using cpu::Choice;
using cpu::chosen;

// The compiler's own test, so that the library needs only Highway's headers.
#if defined(__x86_64__)
bool runs_baseline() {
  __builtin_cpu_init();  // A call from a global's constructor can come before it is done.
  return __builtin_cpu_supports("sse4.2");
}

bool runs_avx2() {
  return runs_baseline() && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi2");
}

[[maybe_unused]] bool runs_avx512() {
  return runs_avx2() && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw");
}

constexpr Choice kChoices[] = {
#if STRIDEWISE_HAS_AVX512
    {"avx512", cpu::avx512::kTarget, runs_avx512},
#endif
#if STRIDEWISE_HAS_AVX2
    {"avx2", cpu::avx2::kTarget, runs_avx2},
#endif
    {"baseline", cpu::baseline::kTarget, runs_baseline}};
#elif defined(__aarch64__)
constexpr Choice kChoices[] = {{"neon", cpu::baseline::kTarget, [] { return true; }}};
#else
constexpr Choice kChoices[] = {{"baseline", cpu::baseline::kTarget, [] { return true; }}};
#endif

/// An empty name means the best target.
const Choice& find_choice(std::string_view caller, std::string_view name) {
  std::string available;
  for (const Choice& choice : kChoices) {
    if (!choice.runs_here()) continue;
    if (name.empty() || name == choice.name) return choice;
    available += (available.empty() ? "" : ", ") + std::string(choice.name);
  }
  detail::fail(ErrorCode::Device, caller, R"(the target is "{}", but this build and CPU run {})",
               name, available.empty() ? "none: SSE4.2 is the minimum" : available);
}

}  // namespace

const Choice& cpu::active_choice() {
  const Choice* choice = chosen.load(std::memory_order_relaxed);
  if (choice != nullptr) return *choice;
  const char* forced = std::getenv("STRIDEWISE_SIMD");
  const Choice& first = find_choice("STRIDEWISE_SIMD", forced != nullptr ? forced : "");
  return chosen.compare_exchange_strong(choice, &first) ? first : *choice;
}

const cpu::Target& cpu::active_target() { return active_choice().target; }

const cpu::Target& cpu::target_at_full_clock() {
#if defined(__x86_64__) && STRIDEWISE_HAS_AVX512 && STRIDEWISE_HAS_AVX2
  if (&active_target() == &avx512::kTarget && tuning().wide_vectors_lower_clock)
    return avx2::kTarget;
#endif
  return active_target();
}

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
