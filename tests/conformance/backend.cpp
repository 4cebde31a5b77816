#include "conformance/backend.h"

#include <stridewise/calls.h>
#include <stridewise/simd.h>

namespace stridewise::test {

Tensor run_by_name(const Record& record, const Call& call) {
  const OpHandle& op = find_op(record.op);
  std::vector<Keyword> keywords = record.keywords;
  if (call.dtype) keywords.emplace_back("dtype", *call.dtype);
  if (call.out) keywords.emplace_back(op.schemas().front().results[record.output], *call.out);
  keywords.emplace_back("strategy", call.strategy);
  keywords.emplace_back("context", call.context);
  return op(call.inputs, keywords)[record.output].tensor();
}

std::vector<Backend> cpu_backends() {
  std::vector<Backend> backends;
  for (const std::string_view target : simd_targets()) {
    backends.push_back({std::string(target), [target](const Record& record, const Call& call) {
                          set_simd_target(target);
                          return run_by_name(record, call);
                        }});
  }
  return backends;
}

}  // namespace stridewise::test
