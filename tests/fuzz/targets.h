// What libFuzzer drives, and what the unit tests run on seeded bytes. Each takes any bytes, and
// throws std::logic_error if the library breaks a promise.
#pragma once

#include <string_view>

namespace stridewise::test {

void fuzz_npy(std::string_view bytes);
void fuzz_dlpack(std::string_view bytes);
void fuzz_calls(std::string_view bytes);

}  // namespace stridewise::test
