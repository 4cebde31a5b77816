// The way from a device to its back end.
#pragma once

#include "stridewise/backend.h"
#include "stridewise/tensor_iterator.h"

namespace stridewise::detail {

/// Refuses a device that this build or this machine lacks.
const Backend& backend_of(Device device);

/// Points the inputs that a plan flags at copies, and returns those.
PerOperand<Tensor> detach_inputs(Plan& plan, const Context& context);

/// Runs a plan on its device, after copying the inputs that it flags.
void run_plan(const Plan& plan, const Computation& computation, const Context& context);

/// Brings a tensor's elements to another device: into `out` if that is given and takes them as
/// they are, or else into a new tensor.
Tensor bring(const Tensor& tensor, Device device, const Tensor* out, const Context& context);

}  // namespace stridewise::detail
