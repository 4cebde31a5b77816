// The part of cuda_for_each.cuh that needs no nvcc.
#include "devices.h"
#include "stridewise/cuda/job.h"
#include "stridewise/detail/fail.h"
#include "stridewise/for_each.h"

namespace stridewise::cuda {

STRIDEWISE_API void for_each_job(const TensorIterator& iterator, std::span<const DType> dtypes,
                                 const Start& start) {
  Plan plan = iterator.plan();
  if (plan.device.type != DeviceType::CUDA) {
    detail::fail(ErrorCode::Device, iterator.name(),
                 "the tensors are on {}, but this kernel runs on a CUDA device", plan.device);
  }
  const KernelFunction not_on_the_cpu = [](void* const* /*operands*/, int64_t /*count*/,
                                           const void* /*state*/) {};
  detail::check_before_kernel(iterator, {not_on_the_cpu, nullptr, dtypes});
  if (plan.numel == 0) return;
  const PerOperand<Tensor> copies = detail::detach_inputs(plan, iterator.context());
  // The caller has compiled only two kernels.
  const int own = widest_size(Plan(), dtypes);
  start_jobs(plan, dtypes, widest_size(plan, dtypes) == own ? own : 16, iterator.context(), start);
}

}  // namespace stridewise::cuda
