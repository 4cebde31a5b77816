// Addresses. The top bits name the space, and those of global memory then number the allocation,
// so the host cannot use one, and an overrun never lands in a neighbour.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace simulator {

enum class Space : uint8_t { Global, Shared, Local, Parameter, Constant };

constexpr uint64_t address_in(Space space, uint64_t offset) {
  return static_cast<uint64_t>(space) << 60 | offset;
}
constexpr Space space_of(uint64_t address) { return static_cast<Space>(address >> 60); }
constexpr uint64_t offset_of(uint64_t address) { return address << 4 >> 4; }

/// What memory holds before it is written.
inline constexpr int kPoison = 0xCD;

/// Thrown for what a GPU would report, or silently get wrong.
struct Fault {
  std::string what;
};

[[noreturn]] void unknown(std::string_view what);

/// An allocation has its address at once, but may be used only while it is live.
uint64_t reserve(size_t bytes, int device);
void set_live(uint64_t address, bool is_live);
void release(uint64_t address);
std::byte* global_bytes(uint64_t address, size_t size, int device);

}  // namespace simulator
