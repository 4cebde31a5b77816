// A custom op for PyTorch, through its stable ABI, from a functor of lane_kernels.cpp. After
// `torch.ops.load_library`, it is `torch.ops.example.gate`.
#include <stridewise/stridewise.h>
#include <stridewise/torch_stable.h>
#include <torch/csrc/stable/library.h>

namespace sw = stridewise;

extern const sw::LaneKernel kGate;

namespace {

torch::stable::Tensor gate(const torch::stable::Tensor& x, const torch::stable::Tensor& y) {
  static const sw::OpHandle& op = sw::register_op("gate", kGate);
  const sw::Tensor a = sw::from_torch(x);
  const sw::Tensor b = sw::from_torch(y);
  const torch::stable::Tensor out = sw::new_torch_tensor(x, op.infer({a, b})[0]);
  op({a, b}, {{"out", sw::from_torch(out)}});
  return out;
}

}  // namespace

STABLE_TORCH_LIBRARY(example, library) { library.def("gate(Tensor x, Tensor y) -> Tensor"); }

STABLE_TORCH_LIBRARY_IMPL(example, CPU, library) { library.impl("gate", TORCH_BOX(&gate)); }
