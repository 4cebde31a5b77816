#include <random>

#include "fuzz/targets.h"
#include "support/checks.h"

namespace stridewise::test {
namespace {

void run_on_seeded_bytes(void (*target)(std::string_view), std::string bytes, size_t changes) {
  std::mt19937 random(1);
  const std::string start = bytes;
  for (int trial = 0; trial < 3000; ++trial, bytes = start) {
    for (size_t i = 0; i < changes; ++i)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    ASSERT_NO_THROW(target(bytes)) << "trial " << trial;
  }
}

TEST(Fuzzing, Npy) {
  run_on_seeded_bytes(
      fuzz_npy,
      "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n" + std::string(40, 'x'), 1);
}

TEST(Fuzzing, DLPack) { run_on_seeded_bytes(fuzz_dlpack, std::string(64, 0), 64); }

TEST(Fuzzing, Calls) { run_on_seeded_bytes(fuzz_calls, std::string(200, 0), 200); }

}  // namespace
}  // namespace stridewise::test
