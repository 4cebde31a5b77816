#include "tuning.h"

#include <unistd.h>

#include <atomic>

#include "stridewise/cpu/run.h"
#include "stridewise/detail/fail.h"

namespace stridewise {

constinit std::atomic<uint32_t> cpu::retunings = 0;

namespace {

/// A Tuning that threads can read without a lock. Any mixture of two is as valid as either.
class SharedTuning {
 public:
  explicit SharedTuning(const Tuning& first) { store(first); }

  Tuning load() const {
    return {first_cache_,  second_cache_, last_cache_, streaming_pays_,
            lowers_clock_, follows_rows_, distance_,   bursts_stall_};
  }

  void store(const Tuning& tuning) {
    first_cache_ = tuning.first_cache;
    second_cache_ = tuning.second_cache;
    last_cache_ = tuning.last_cache;
    streaming_pays_ = tuning.streaming_pays;
    lowers_clock_ = tuning.wide_vectors_lower_clock;
    follows_rows_ = tuning.prefetcher_follows_rows;
    distance_ = tuning.prefetch_distance;
    bursts_stall_ = tuning.bursts_stall;
  }

 private:
  std::atomic<int64_t> first_cache_;
  std::atomic<int64_t> second_cache_;
  std::atomic<int64_t> last_cache_;
  std::atomic<bool> streaming_pays_;
  std::atomic<bool> lowers_clock_;
  std::atomic<bool> follows_rows_;
  std::atomic<int32_t> distance_;
  std::atomic<bool> bursts_stall_;
};

/// What the system does not tell keeps its default.
Tuning of_this_cpu() {
  Tuning found;
#if defined(_SC_LEVEL1_DCACHE_SIZE)
  const auto ask = [](int name, int64_t& bytes) {
    if (const int64_t answer = sysconf(name); answer > 0) bytes = answer;
  };
  ask(_SC_LEVEL1_DCACHE_SIZE, found.first_cache);
  ask(_SC_LEVEL2_CACHE_SIZE, found.second_cache);
  ask(_SC_LEVEL3_CACHE_SIZE, found.last_cache);
#endif
#if defined(__x86_64__)
  // The servers from Skylake to Cooper Lake are the CPUs with AVX-512 but without VBMI.
  __builtin_cpu_init();
  const bool is_skylake =
      __builtin_cpu_supports("avx512bw") && !__builtin_cpu_supports("avx512vbmi");
  found.streaming_pays = !is_skylake;
  found.wide_vectors_lower_clock = is_skylake;
  found.prefetcher_follows_rows = __builtin_cpu_is("amd");
  if (__builtin_cpu_is("amd") && __builtin_cpu_supports("avx512f")) {
    // One core of a Zen 5 reads some 40 GB a second. On Zen 4, prefetches into the first cache
    // halve a loop's bandwidth, and the second cache has room for a longer distance.
    const bool is_zen4 = __builtin_cpu_is("amdfam19h");
    found.prefetch_distance = is_zen4 ? 8192 : 4096;
    found.bursts_stall = is_zen4;
  }
#endif
  return found;
}

SharedTuning& shared_tuning() {
  static SharedTuning shared(of_this_cpu());
  return shared;
}

}  // namespace

Tuning tuning() { return shared_tuning().load(); }

void set_tuning(const Tuning& tuning) {
  for (const int64_t bytes : {tuning.first_cache, tuning.second_cache, tuning.last_cache}) {
    if (bytes < 1 || bytes > int64_t{1} << 40)
      detail::fail(ErrorCode::InvalidArgument, "set_tuning",
                   "a cache has {} bytes, but must have from 1 to 2^40", bytes);
  }
  if (tuning.prefetch_distance < 1 || tuning.prefetch_distance > 1 << 20)
    detail::fail(ErrorCode::InvalidArgument, "set_tuning",
                 "the prefetch distance is {} bytes, but must be from 1 to 2^20",
                 tuning.prefetch_distance);
  shared_tuning().store(tuning);
  ++cpu::retunings;
}

}  // namespace stridewise
