#pragma once

#include "stridewise/graph/graph.h"

namespace stridewise::graph {

/// An argument of an op, and what it is in the graph.
struct Slot {
  bool is_given() const { return argument.index() != 0; }
  const TensorSpec& spec() const { return operand_in(argument).spec(); }

  Argument argument;
  /// At most one is set: the value that a tensor is, or the run-time scalar that a number is.
  size_t value = kNoIndex;
  size_t scalar = kNoIndex;
};

/// How to split a dimension, which counts from the end, into `count` groups.
struct Groups {
  auto operator<=>(const Groups&) const = default;

  int64_t dim;
  int64_t count;
};

/// What a composite op needs of the graph that it is added to.
class Composer {
 public:
  virtual std::vector<Slot> add_call(const Op& op, std::span<const Slot> slots,
                                     const TypeOptions& types, Specs outs) = 0;
  /// It takes a scan too. With a `result` dtype, the accumulator's outcome is rounded to that
  /// instead of its own.
  virtual Slot add_reduction(const Op& op, std::span<const Slot> slots,
                             const AxisInference::Within& within, std::optional<DType> result) = 0;
  /// A cast of `slot` that is broadcast with `other`.
  virtual Slot add_broadcast(const Slot& slot, const Slot& other, DType dtype) = 0;
  virtual Slot add_scalar_step(const Op& op, std::span<const Slot> slots) = 0;
  /// These two are views. See grouping.h.
  virtual Slot add_split(const Slot& slot, Groups groups) = 0;
  virtual Slot add_merge(const Slot& slot, Groups groups) = 0;
  /// `slots` has the source and then the indices.
  virtual Slot add_lookup(const Indexing& indexing, std::span<const Slot> slots) = 0;
  /// `beside` is on the device that they are for, and is the matrix of a DiagonalMask.
  virtual Slot add_positions(const Positions& positions, const Slot& beside) = 0;
  /// A view of a vector with an element for each diagonal of `like`, as a matrix of that size.
  virtual Slot add_toeplitz(const Slot& diagonals, const Slot& like) = 0;
  virtual void add_size_rule(const SizeRule& rule) = 0;

 protected:
  ~Composer() = default;
};

}  // namespace stridewise::graph
