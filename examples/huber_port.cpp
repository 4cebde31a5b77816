// The op of huber_aten.cpp with Stridewise, loaded through PyTorch's stable ABI.
#include <stridewise/stridewise.h>
#include <stridewise/torch_stable.h>
#include <torch/csrc/stable/library.h>

namespace sw = stridewise;

extern const sw::LaneKernel kHuber;

namespace {

torch::stable::Tensor huber_loss(const torch::stable::Tensor& input,
                                 const torch::stable::Tensor& target, double delta) {
  static const sw::OpHandle& huber = sw::register_op("huber", kHuber);
  static const auto loss = sw::fuse([](auto a, auto b, auto threshold) {
    return sw::mean(huber({a, b, threshold})[0].traced());
  });
  const sw::Tensor a = sw::from_torch(input);
  const sw::Tensor b = sw::from_torch(target);
  const torch::stable::Tensor out =
      sw::new_torch_tensor(input, loss.handle().infer({a, b, delta})[0]);
  loss(a, b, delta, {.out = sw::from_torch(out)});
  return out;
}

}  // namespace

STABLE_TORCH_LIBRARY(ported, library) {
  library.def("huber_loss(Tensor input, Tensor target, float delta) -> Tensor");
}
STABLE_TORCH_LIBRARY_IMPL(ported, CPU, library) {
  library.impl("huber_loss", TORCH_BOX(&huber_loss));
}
