// Each thread remembers the plans of its latest elementwise calls on the CPU, since planning takes
// several times as long as a small call's work. A call that is not remembered is planned as ever.
#pragma once

#include "call_key.h"
#include "stridewise/op_request.h"

namespace stridewise::detail {

/// Returns false, having written nothing, if the call is not remembered or its addresses need a
/// closer look.
bool run_remembered(const CallKey& key, std::span<const Argument> arguments,
                    std::span<std::optional<Tensor>> results, const Context& context);

/// Returns false, having done nothing, for a call that cannot be remembered.
bool remember_and_run(const CallKey& key, const OpRequest& lowered, const Plan& plan,
                      const Computation& computation, std::span<const Tensor* const> outputs,
                      const Context& context);

}  // namespace stridewise::detail
