// Any file is either refused as damaged, or loads and then survives a round trip.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "fuzz/choices.h"
#include "fuzz/targets.h"
#include "support/elements.h"

namespace stridewise::test {
namespace {

/// Most inputs get a right preamble, with a header that ends at their first newline.
std::string file_of(std::string_view bytes) {
  if (bytes.starts_with('\x93')) return std::string(bytes);
  const size_t length = std::min(bytes.find('\n'), bytes.size());
  return std::string("\x93NUMPY\1") + '\0' + static_cast<char>(length) +
         static_cast<char>(length >> 8) + std::string(bytes);
}

}  // namespace

void fuzz_npy(std::string_view bytes) {
  const ExactAllocator allocator;
  const std::string path =
      std::filesystem::temp_directory_path() / ("stridewise-fuzz-" + std::to_string(getpid()));
  std::ofstream(path, std::ios::binary) << file_of(bytes);
  Tensor loaded;
  if (const auto refusal = refusal_of([&] { loaded = load_npy(path); })) {
    require(refusal == ErrorCode::Format, "a bad file is refused as one, before allocating");
  } else {
    save_npy(path, loaded);
    const Tensor again = load_npy(path);
    require(again.dtype() == loaded.dtype() && again.shape() == loaded.shape() &&
                bytes_of(again) == bytes_of(loaded),
            "a round trip keeps a tensor");
  }
  std::filesystem::remove(path);
}

}  // namespace stridewise::test
