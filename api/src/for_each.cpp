#include "stridewise/for_each.h"

#include "execute.h"
#include "stridewise/cpu/run.h"
#include "stridewise/detail/fail.h"

namespace stridewise {
namespace {

using detail::fail;

/// NumPy's safe casts, but for those that round a 64-bit integer.
bool holds(DType wide, DType narrow) {
  const bool rounds =
      kIntegers.contains(narrow) && itemsize(narrow) == 8 && kInexact.contains(wide);
  return !rounds && can_cast(narrow, wide, Casting::Safe);
}

}  // namespace

void detail::check_input_count(const TensorIterator& iterator, size_t parameters) {
  if (parameters != iterator.plan().input_count) {
    fail(ErrorCode::InvalidArgument, iterator.name(),
         "the function takes {} values, but there are {} inputs", parameters,
         iterator.plan().input_count);
  }
}

bool detail::holds_inputs(const TensorIterator& iterator, DType dtype) {
  const auto inputs = iterator.plan().inputs();
  return std::all_of(inputs.begin(), inputs.end(),
                     [dtype](const PlanOperand& input) { return holds(dtype, input.value_dtype); });
}

void detail::refuse_instances(const TensorIterator& iterator, DTypeSet dtypes) {
  fail(ErrorCode::DType, iterator.name(),
       "the inputs are {}, but the function is compiled for {}; list a type, as in for_each<T>()",
       iterator.compute_dtype(), dtypes);
}

void for_each_tile(const TensorIterator& iterator, const TileKernel& kernel) {
  const Plan& plan = iterator.plan();
  const std::string_view name = iterator.name();
  if (kernel.function == nullptr || kernel.cost < 1 ||
      !std::all_of(kernel.dtypes.begin(), kernel.dtypes.end(), is_valid)) {
    fail(ErrorCode::InvalidArgument, name,
         "the kernel needs a function, valid dtypes and a positive cost");
  }
  if (kernel.dtypes.size() != plan.operands.size()) {
    fail(ErrorCode::InvalidArgument, name,
         "the kernel has {} operands, but there are {} inputs and {} outputs", kernel.dtypes.size(),
         plan.input_count, plan.outputs().size());
  }
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    const DType value = plan.operands[i].value_dtype;
    if (i < plan.input_count && !holds(kernel.dtypes[i], value)) {
      fail(ErrorCode::DType, name,
           "input {} is computed as {}, but the kernel takes {}; set the iterator's dtype", i,
           value, kernel.dtypes[i]);
    }
    if (i >= plan.input_count && !can_cast(kernel.dtypes[i], value)) {
      fail(ErrorCode::DType, name,
           "output {} is computed as {}, but the kernel gives {}; set the iterator's dtype",
           i - plan.input_count, value, kernel.dtypes[i]);
    }
  }
  detail::check_values(name, {}, iterator.rule(), iterator.rules(), plan, iterator.context());
  cpu::run(plan, kernel, iterator.context());
}

}  // namespace stridewise
