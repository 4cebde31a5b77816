#include "memory.h"

#include <cstdio>

#include <cstdlib>
#include <cstring>

#include "simulator.h"

namespace simulator {
namespace {

constexpr int kOffsetBits = 40;
/// Lower numbers would give addresses that a host can have.
constexpr uint64_t kFirstNumber = 1 << 10;
constexpr uint64_t kNumbers = 1 << 20;
/// Larger allocations stay untouched, so that they cost only the pages that a test uses.
constexpr size_t kMostPoisoned = 64 << 20;

struct Allocation {
  std::byte* data = nullptr;
  size_t size = 0;
  int device = 0;
  bool is_live = false;
};

Allocation allocations[kNumbers];

Allocation& allocation_at(uint64_t address) {
  return allocations[(address >> kOffsetBits) % kNumbers];
}

}  // namespace

State& state() {
  static auto& only = *new State;
  return only;
}

void unknown(std::string_view what) {
  std::fprintf(stderr, "the simulated GPU does not know %s\n", std::string(what).c_str());
  std::abort();
}

uint64_t reserve(size_t bytes, int device) {
  static uint64_t number = 0;
  void* data = bytes <= size_t{8} << 30 ? std::calloc(bytes + 1, 1) : nullptr;
  if (data == nullptr) return 0;
  do {
    number = std::max((number + 1) % kNumbers, kFirstNumber);
  } while (allocations[number].data != nullptr);
  allocations[number] = {static_cast<std::byte*>(data), bytes, device};
  ++state().allocations;
  ++state().live_allocations;
  return number << kOffsetBits;
}

void set_live(uint64_t address, bool is_live) {
  Allocation& allocation = allocation_at(address);
  if (allocation.data == nullptr || allocation.is_live == is_live)
    throw Fault{"memory is freed twice, or before it is allocated"};
  allocation.is_live = is_live;
  if (is_live && allocation.size <= kMostPoisoned)
    std::memset(allocation.data, kPoison, allocation.size);
}

void release(uint64_t address) {
  set_live(address, false);
  std::free(allocation_at(address).data);
  allocation_at(address) = {};
  --state().live_allocations;
}

std::byte* global_bytes(uint64_t address, size_t size, int device) {
  const Allocation& allocation = allocation_at(address);
  const uint64_t offset = address % (uint64_t{1} << kOffsetBits);
  if (!allocation.is_live) throw Fault{"an address is in no live allocation"};
  if (allocation.device != device) throw Fault{"the memory is another device's"};
  if (offset + size > allocation.size)
    throw Fault{"an overrun to byte " + std::to_string(offset + size) + " of " +
                std::to_string(allocation.size)};
  return allocation.data + offset;
}

}  // namespace simulator
