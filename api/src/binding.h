// Matches the arguments of a call by name with a schema's parameters.
#pragma once

#include "stridewise/schema.h"
#include "stridewise/value.h"

namespace stridewise::detail {

/// `strategy`, `casting`, `rules` and `context`, with which a schema ends.
inline constexpr size_t kCommonParameters = 4;

/// The overloads of an op.
std::vector<Schema> make_schemas(std::string_view name, const Signature& signature);

/// Whether a parameter takes a value of that kind.
bool fits(const Value& value, const Parameter& parameter);

struct Binding {
  const Schema* schema = nullptr;
  /// One per parameter: null where it takes its default.
  SmallVector<const Value*, 16> values;
  bool is_traced = false;
};

/// Binds to the first schema that fits. If none does, the refusal says why for each.
Binding bind(std::span<const Schema> schemas, std::span<const Value> positional,
             std::span<const Keyword> keywords);

}  // namespace stridewise::detail
