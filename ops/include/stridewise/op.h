#pragma once

#include <span>
#include <string_view>

#include "stridewise/catalogue.h"
#include "stridewise/detail/view.h"
#include "stridewise/lane_kernel.h"
#include "stridewise/reduction_rule.h"
#include "stridewise/signature.h"
#include "stridewise/tile_kernel.h"

namespace stridewise {

/// What code that runs a definition needs to know of it.
struct Form {
  TypeRule rule;
  /// The rough time per element, where an addition takes 1.
  int cost = 1;
  /// A plain copy, which back ends run as casts alone.
  bool is_identity = false;
  ReductionRule reduction = {};
  /// The dtypes for which a predicate has only one answer, and that answer.
  DTypeSet constant_for = {};
  bool (*constant_answer)() = nullptr;
  /// Whether its result for halves differs from that for floats, rounded.
  bool takes_halves = false;
};

struct Trace;

/// A row of the catalogue, a registered op or a fused function. The last two have kOwnOp as their
/// id.
struct Op {
  OpId id;
  std::string_view name;
  /// Other names, separated by spaces.
  std::string_view aliases;
  std::string_view summary;
  /// The worst error of a real result, in ULP.
  double ulp_bound;
  const Signature& signature;
  std::span<const Form> forms;
  /// What a registered op runs, and what a fused function does.
  std::span<const TileKernel> kernels = {};
  const Trace* trace = nullptr;
  /// For a registered op that has code for each target.
  const LaneKernel* lanes = nullptr;

  bool is_elementwise() const { return signature.method == Method::Elementwise; }
};

inline constexpr auto kOwnOp = static_cast<OpId>(UINT16_MAX);

/// The catalogue, in the order of OpId.
STRIDEWISE_API std::span<const Op> all_ops();

inline const Op& op_of(OpId id) { return all_ops()[static_cast<size_t>(id)]; }

namespace detail {

/// The op that stands for a kind of view in a fused function. It takes the input and a list of the
/// view's numbers, and is not in the catalogue.
const Op& view_op(ViewKind kind);
/// What a call of such an op asks for.
View view_in(const Op& op, std::span<const Argument> arguments);

[[noreturn]] STRIDEWISE_API void refuse_out_in_place(OpId id);

/// What `all_ops` gives. The library's own hot paths save that call.
STRIDEWISE_HIDDEN extern const std::array<Op, kOpCount> kCatalogue;

}  // namespace detail
}  // namespace stridewise
