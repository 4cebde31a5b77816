// The Huber loss as an ATen kernel. docs/from-aten.md ports it, to huber_port.cpp.
#include <ATen/Dispatch.h>
#include <ATen/TensorIterator.h>
#include <ATen/native/cpu/Loops.h>
#include <torch/library.h>

namespace {

at::Tensor huber_loss(const at::Tensor& input, const at::Tensor& target, double threshold) {
  const at::Tensor unallocated;
  at::TensorIterator iter = at::TensorIteratorConfig()
                                .add_output(unallocated)
                                .add_const_input(input)
                                .add_const_input(target)
                                .promote_inputs_to_common_dtype(true)
                                .promote_integer_inputs_to_float(true)
                                .build();
  AT_DISPATCH_FLOATING_TYPES(iter.common_dtype(), "huber_loss", [&] {
    using Vec = at::vec::Vectorized<scalar_t>;
    const auto delta = static_cast<scalar_t>(threshold);
    at::native::cpu_kernel_vec(
        iter,
        [=](scalar_t a, scalar_t b) -> scalar_t {
          const scalar_t gap = std::abs(a - b);
          return gap < delta ? gap * gap / 2 : delta * (gap - delta / 2);
        },
        [=](Vec a, Vec b) {
          const Vec gap = (a - b).abs();
          return Vec::blendv(Vec(delta) * (gap - Vec(delta / 2)), gap * gap * Vec(0.5),
                             gap < Vec(delta));
        });
  });
  return iter.output().mean();
}

}  // namespace

TORCH_LIBRARY(with_aten, library) { library.def("huber_loss", &huber_loss); }
