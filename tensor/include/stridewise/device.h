#pragma once

#include <cstdint>
#include <string>

#include "stridewise/printing.h"

namespace stridewise {

/// The numbers are DLPack's.
enum class DeviceType : uint8_t { CPU = 1, CUDA = 2 };

/// Where a tensor's memory is.
struct Device {
  DeviceType type = DeviceType::CPU;
  int16_t index = 0;

  constexpr bool is_cpu() const { return type == DeviceType::CPU; }
  constexpr bool operator==(const Device&) const = default;
};

inline constexpr Device kCpu = {};
/// The first GPU. Another one is `{DeviceType::CUDA, index}`.
inline constexpr Device kCuda = {DeviceType::CUDA};

/// "cpu" or "cuda:0".
inline std::string to_string(Device device) {
  if (device == Device{}) return "cpu";
  return (device.type == DeviceType::CPU ? "cpu:" : "cuda:") + std::to_string(device.index);
}

template <>
inline constexpr bool kPrintable<Device> = true;

}  // namespace stridewise
