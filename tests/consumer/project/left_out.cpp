// For a build with only a few ops and dtypes: the others are refused in words, and nothing is
// written.
#include <stridewise/stridewise.h>

namespace sw = stridewise;

namespace {

bool names_option(std::string_view option, auto call) {
  try {
    call();
  } catch (const sw::Error& error) {
    return std::string_view(error.what()).find(option) != std::string_view::npos;
  }
  return false;
}

}  // namespace

int main() {
  const sw::Tensor x = sw::arange(40, sw::DType::Float32);
  const sw::Tensor longs = sw::ones({2}, sw::DType::Int64);
  const bool refuses =
      names_option("STRIDEWISE_OPS", [&] { sw::sin_(x); }) &&
      names_option("STRIDEWISE_OPS", [&] { sw::amax(x); }) &&
      names_option("STRIDEWISE_OPS", [&] { sw::sort(x); }) &&
      names_option("STRIDEWISE_OPS",
                   [&] { sw::fuse([](auto a) { return -(a * 2); })(x, {.out = x}); }) &&
      names_option("STRIDEWISE_DTYPES", [&] { sw::add(longs, longs); }) &&
      names_option("STRIDEWISE_DTYPES", [&] { sw::astype(x, sw::DType::UInt16); });
  // A range needs no kernel for its dtype.
  const bool counts = sw::arange(5, sw::DType::UInt16).data<uint16_t>()[4] == 4;
  return refuses && counts && sw::sum(x * 2).item<float>() == 1560 ? 0 : 1;
}
