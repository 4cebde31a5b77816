#include "stridewise/register.h"

#include <atomic>

#include "kernel_checks.h"
#include "own_op.h"
#include "stridewise/computation.h"
#include "stridewise/detail/fail.h"

namespace stridewise {
namespace {

using detail::fail;
constexpr std::string_view kCaller = "register_op";

/// A list that only grows, so that it needs no lock and survives a fork.
struct Registration {
  detail::OwnOp op;
  const Registration* earlier;
};

constinit std::atomic<const Registration*> latest = nullptr;

void check_name(std::string_view name, const Registration* registered) {
  const auto is_allowed = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (name.empty() || !std::all_of(name.begin(), name.end(), is_allowed)) {
    fail(ErrorCode::InvalidArgument, kCaller,
         R"(the name is "{}", but must be printable ASCII without spaces)", name);
  }
  bool is_taken = false;
  for (const OpHandle& op : list_ops())
    is_taken = is_taken || op.name() == name ||
               std::count(op.aliases().begin(), op.aliases().end(), name) != 0;
  for (; registered != nullptr; registered = registered->earlier)
    is_taken = is_taken || registered->op.handle().name() == name;
  if (is_taken) fail(ErrorCode::InvalidArgument, kCaller, R"(an op is named "{}" already)", name);
}

/// The rule's dtypes for which the kernel that would be chosen exists and gives a fitting result.
DTypeSet served_dtypes(const TypeRule& rule, size_t input_count,
                       std::span<const TileKernel> kernels) {
  DTypeSet served;
  for (const DType dtype : rule.dtypes) {
    const auto kernel =
        std::find_if(kernels.begin(), kernels.end(), [&](const TileKernel& candidate) {
          for (size_t i = 0; i < input_count; ++i) {
            if (!holds_values(candidate.dtypes[i],
                              rule.is_condition(i) || rule.scalars == ScalarInputs::Truth
                                  ? DType::Bool
                                  : dtype))
              return false;
          }
          return true;
        });
    bool fits = kernel != kernels.end();
    for (size_t i = input_count; fits && i < kernel->dtypes.size(); ++i)
      fits = can_cast(kernel->dtypes[i], rule.result_dtype(dtype, i - input_count));
    if (fits) served |= dtype;
  }
  return served;
}

}  // namespace

const OpHandle& register_op(std::string_view name, const TypeRule& rule, size_t input_count,
                            std::span<const TileKernel> kernels,
                            std::shared_ptr<const void> state) {
  const size_t operands = kernels.empty() ? 0 : kernels[0].dtypes.size();
  if (input_count == 0 || input_count > kMaxFusedInputs || operands <= input_count ||
      operands > input_count + kMaxFusedOutputs) {
    fail(ErrorCode::InvalidArgument, kCaller,
         "{} has {} inputs and a first kernel with {} operands, but needs 1 to {} inputs and 1 to "
         "{} results",
         name, input_count, operands, kMaxFusedInputs, kMaxFusedOutputs);
  }
  for (const TileKernel& kernel : kernels)
    detail::check_kernel(name, kernel, input_count, operands - input_count);
  TypeRule served = rule;
  served.dtypes = served_dtypes(rule, input_count, kernels);
  if (served.dtypes.empty())
    fail(ErrorCode::DType, kCaller, "no kernel of {} suits any of its rule's dtypes, {}", name,
         rule.dtypes);
  std::unique_ptr<Registration> made(new Registration{
      {std::string(name), served, input_count, kernels, std::move(state)}, latest.load()});
  do {
    check_name(name, made->earlier);
  } while (!latest.compare_exchange_weak(made->earlier, made.get()));
  return made.release()->op.handle();
}

std::vector<const OpHandle*> registered_ops() {
  std::vector<const OpHandle*> ops;
  for (const Registration* entry = latest.load(); entry != nullptr; entry = entry->earlier)
    ops.insert(ops.begin(), &entry->op.handle());
  return ops;
}

}  // namespace stridewise
