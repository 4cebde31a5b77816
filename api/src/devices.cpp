#include "devices.h"

#include "stridewise/cpu/run.h"
#include "stridewise/cuda.h"
#include "stridewise/detail/fail.h"
#include "stridewise/functions.h"

#if STRIDEWISE_HAS_CUDA
#include "stridewise/cuda/backend.h"
#endif

namespace stridewise {
namespace {

/// Copies an input's distinct elements to a new tensor, and points the plan at that.
Tensor detach_input(Plan& plan, size_t index, const Context& context) {
  PlanOperand& input = plan.operands[index];
  Plan copy;
  copy.sizes = plan.sizes;
  copy.numel = 1;
  copy.input_count = 1;
  copy.device = plan.device;
  input.must_copy = false;
  copy.operands.emplace_back(input).value_dtype = input.dtype;
  for (size_t loop = 0; loop < plan.sizes.size(); ++loop) {
    if (input.strides[loop] == 0) {
      copy.sizes[loop] = 1;
    } else {
      input.strides[loop] = copy.numel * itemsize(input.dtype);
      copy.numel *= plan.sizes[loop];
    }
  }
  Tensor buffer = detail::allocate(TensorSpec(input.dtype, {copy.numel}, plan.device), context);
  input.data = static_cast<std::byte*>(buffer.mutable_data_ptr());
  copy.operands.push_back(input);
  const size_t unchanged = 0;
  detail::run_plan(copy, {{}, {&unchanged, 1}}, context);
  return buffer;
}

}  // namespace

const Backend& detail::backend_of(Device device) {
  if (device == kCpu) return cpu::backend();
#if STRIDEWISE_HAS_CUDA
  if (device.type == DeviceType::CUDA) return cuda::backend(device.index);
#endif
  fail(ErrorCode::Device, "device", "{} was asked for, but this build has only the cpu{}", device,
       STRIDEWISE_HAS_CUDA != 0 ? " and CUDA devices" : "; STRIDEWISE_CUDA=ON builds CUDA");
}

Tensor detail::allocate(const TensorSpec& spec, const Context& context) {
  return backend_of(spec.device()).allocate(spec, context);
}

PerOperand<Tensor> detail::detach_inputs(Plan& plan, const Context& context) {
  PerOperand<Tensor> copies;
  for (size_t i = 0; i < plan.input_count; ++i) {
    if (plan.operands[i].must_copy) copies.push_back(detach_input(plan, i, context));
  }
  return copies;
}

void detail::run_plan(const Plan& plan, const Computation& computation, const Context& context) {
  if (plan.numel == 0) return;
  const Backend& backend = backend_of(plan.device);
  const auto inputs = plan.inputs();
  if (std::none_of(inputs.begin(), inputs.end(), std::mem_fn(&PlanOperand::must_copy)))
    return backend.run(plan, computation, context);
  Plan detached = plan;
  const PerOperand<Tensor> copies = detach_inputs(detached, context);
  backend.run(detached, computation, context);
}

Tensor detail::bring(const Tensor& tensor, Device device, const Tensor* out,
                     const Context& context) {
  // A stream belongs to the device that the elements go to, if that is a GPU.
  Context at_source = context;
  if (!device.is_cpu()) at_source.stream = nullptr;
  if (!device.is_cpu() && !tensor.device().is_cpu()) synchronize(tensor.device());
  Tensor source = tensor;
  if (!tensor.spec().is_dense()) {
    source = copy(
        tensor,
        {.out = allocate(TensorSpec(tensor.dtype(), tensor.shape(), tensor.device()), at_source),
         .context = at_source});
    synchronize(source.device(), at_source);
  }
  const bool fits = out != nullptr && out->shape() == source.shape() &&
                    out->dtype() == source.dtype() && has_same_steps(source.spec(), out->spec());
  Tensor moved =
      fits
          ? *out
          : allocate(TensorSpec(source.dtype(), source.shape(), source.strides(), device), context);
  if (moved.numel() != 0)
    backend_of(device.is_cpu() ? source.device() : device).transfer(moved, source, context);
  if (!device.is_cpu() && !source.device().is_cpu() && source.data_ptr() != tensor.data_ptr())
    synchronize(device, context);
  return moved;
}

int cuda_device_count() {
#if STRIDEWISE_HAS_CUDA
  return cuda::device_count();
#else
  return 0;
#endif
}

void synchronize(Device device, const Context& context) {
  detail::backend_of(device).synchronize(context);
}

void wait_for_stream(Device device, void* other, const Context& context) {
  detail::backend_of(device).wait_for(other, context);
}

}  // namespace stridewise
