// Two simulated GPUs, linked in place of the CUDA runtime. They run the PTX in the program's own
// objects. A stream's work waits until something needs it, so a missing wait shows. What they do
// not know ends the process.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace simulator {

inline constexpr int kDevices = 2;

struct State {
  /// Whether a block's last warp runs first. Launches alternate, unless this is fixed.
  bool reverses_warps = false;
  bool alternates_warps = true;
  /// If positive, the runtime call that brings it to 0 fails.
  int calls_until_failure = 0;
  /// What a kernel or a copy did wrong. As on a GPU, every later call fails while it is set.
  std::string fault;

  /// The shared memory that a block can be allowed, which is an H100's at first.
  int most_shared_bytes = 227 << 10;

  /// Whether a call has needed each device's context, which would create it.
  std::array<bool, kDevices> has_context = {};

  int64_t launches = 0;
  int64_t allocations = 0;
  int64_t live_allocations = 0;
  int64_t host_waits = 0;
  /// The distinct bytes of global memory that warps asked for, and their 32-byte sectors.
  bool counts_sectors = false;
  int64_t bytes_used = 0;
  int64_t sectors = 0;
  /// The PTX instructions that warps have run. One counts once, however many lanes take part.
  int64_t instructions = 0;
};

State& state();

}  // namespace simulator
