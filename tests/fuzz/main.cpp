// The entry point of one fuzzer, which STRIDEWISE_FUZZ_TARGET names.
#include <cstdint>

#include "fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  stridewise::test::STRIDEWISE_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
