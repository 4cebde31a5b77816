// Any DLPack struct is either refused, or becomes a tensor that views, ops and an export take.
#include <dlpack/dlpack.h>

#include "fuzz/choices.h"
#include "fuzz/targets.h"

namespace stridewise::test {
namespace {

Tensor some_view(Choices& choose, const Tensor& x) {
  const std::array<int64_t, 4> n = {choose.integer(-3, 3), choose.integer(-4, 4),
                                    choose.integer(-4, 4), choose.integer(-2, 2)};
  switch (choose.below(6)) {
    case 0: return x.slice(n[0], n[1], n[2], n[3]);
    case 1: return x.select(n[0], n[1]);
    case 2: return x.transpose(n[0], n[1]);
    case 3: return x.unsqueeze(n[0]);
    case 4: return x.expand({n[0], n[1], n[2]});
    default: return x.view({n[0], n[1], -1});
  }
}

/// Elements are touched only if the producer told the truth about its memory.
void use(Choices& choose, const Tensor& imported, std::span<const std::byte> memory) {
  const auto start = reinterpret_cast<uintptr_t>(imported.data_ptr()) +
                     imported.spec().begin_offset() - reinterpret_cast<uintptr_t>(memory.data());
  const auto span =
      static_cast<uint64_t>(imported.spec().end_offset() - imported.spec().begin_offset());
  const bool is_inside = start <= memory.size() && span <= memory.size() - start;
  require(from_dlpack(to_dlpack<DLManagedTensor>(imported)).spec() == imported.spec(),
          "an export keeps the spec");
  refusal_of([&] {
    const Tensor x = some_view(choose, some_view(choose, imported));
    find_op("add").infer({x, imported}, {{"out", x}});
  });
  if (!is_inside || imported.numel() > 4096 || !imported.device().is_cpu()) return;
  const Tensor copied = copy(imported);
  require(to_string(copied) == to_string(imported), "a copy has the same values");
  refusal_of([&] { mul_(imported, imported.transposed()); });
}

}  // namespace

void fuzz_dlpack(std::string_view bytes) {
  const ExactAllocator allocator;
  Choices choose(bytes);
  std::vector<std::byte> memory(1024, std::byte{1});
  int deletions = 0;
  DLManagedTensor managed = {
      {}, &deletions, [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  DLTensor& tensor = managed.dl_tensor;
  tensor.ndim = static_cast<int>(choose.integer(0, 4));
  std::vector<int64_t> shape(std::clamp(tensor.ndim, 0, 17));
  std::vector<int64_t> strides(shape.size());
  for (int64_t& size : shape) size = choose.integer(0, 5);
  for (int64_t& stride : strides) stride = choose.integer(-8, 8);
  tensor.shape = choose.rarely() ? nullptr : shape.data();
  tensor.strides = choose.rarely() ? nullptr : strides.data();
  tensor.data = choose.rarely() ? nullptr : memory.data();
  tensor.byte_offset = choose.rarely() ? choose.integer(0, 7) : 16 * choose.below(64);
  tensor.dtype = choose.rarely() ? choose.raw<DLDataType>()
                                 : DLDataType{static_cast<uint8_t>(choose.below(7)),
                                              static_cast<uint8_t>(8 << choose.below(5)), 1};
  const std::array<int32_t, 2> device = {static_cast<int32_t>(choose.integer(1, 1)),
                                         static_cast<int32_t>(choose.integer(0, 0))};
  std::memcpy(&tensor.device, device.data(), sizeof tensor.device);

  std::optional<Tensor> imported;
  refusal_of([&] { imported = from_dlpack(&managed); });
  require(deletions == (imported ? 0 : 1), "only a refusal deletes at once");
  if (imported) use(choose, *imported, memory);
  imported.reset();
  require(deletions == 1, "the deleter runs once");
}

}  // namespace stridewise::test
