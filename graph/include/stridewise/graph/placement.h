// Decides in which stage each node and output of a graph belongs. This is all that a schedule takes
// from the shapes, and it is cheap enough to redo for each new size.
//
// A reduction, a scan or a Library node is a barrier: it needs all of an input before it gives
// anything. Reductions over the same dimensions of the same shape share a barrier, and so do the
// steps that follow them row by row. Barrier k has the position 2k + 1, and the even positions lie
// between barriers. An elementwise node at an even position is computed in each stage that needs
// it, unless it is hoisted.
#pragma once

#include "stridewise/graph/shapes.h"

namespace stridewise::graph {

/// Broadcast values are hoisted until their workspace would exceed this. The rest are computed per
/// element.
inline constexpr int64_t kMaxWorkspace = int64_t{8} << 20;

/// How a node's shape relates to that of its barrier's input.
enum class Level : uint8_t {
  Whole,    ///< It belongs to no barrier, or is a scan or a Library node.
  Element,  ///< It is that shape.
  Row,      ///< The reduced dimensions have size 1.
  Dropped,  ///< It lacks the reduced dimensions.
};

constexpr bool is_barrier(uint32_t position) { return position % 2 == 1; }
/// The first position from this one on that is a barrier's, and the first that is not.
constexpr uint32_t barrier_from(uint32_t position) { return position | 1; }
constexpr uint32_t gap_from(uint32_t position) { return (position + 1) & ~1U; }

class Placement {
 public:
  struct OfNode {
    bool operator==(const OfNode&) const = default;

    uint32_t position = 0;
    Level level = Level::Whole;
    /// Whether a stage of its own computes it into the workspace. That is so for a value that is
    /// broadcast later, such as `sin(row)` beside a matrix, for one that ends a very long chain,
    /// and for a view that needs a copy.
    bool is_hoisted = false;
    /// For Level::Element: whether another stage should compute it again rather than load it. That
    /// is not so if it would be computed many times, because that stage broadcasts it.
    bool is_cheap = false;
    /// The most reductions of its barrier that lead to it one after another.
    uint8_t depth = 0;
    /// For a join: whether all of its inputs have one shape, so that a stage can compute several.
    bool has_equal_parts = false;
  };

  struct OfOutput {
    bool operator==(const OfOutput&) const = default;

    /// What is written. For an output that only reshapes a value, or casts a join, it can be that
    /// value.
    size_t value = 0;
    /// That of the barrier that writes it, or 0 if a stage after all barriers does.
    uint32_t position = 0;
    /// Its place among those last stages.
    uint8_t order = 0;
  };

  Placement() = default;
  Placement(const Graph& graph, const Shapes& shapes);

  bool operator==(const Placement& other) const {
    return std::equal(nodes.begin(), nodes.end(), other.nodes.begin()) &&
           outputs == other.outputs && check_distances == other.check_distances;
  }

  /// A node's value checks run before any barrier that computes it.
  uint32_t position_of(const Check& check) const { return nodes[check.node].position & ~1U; }

  detail::SmallVector<OfNode, kUsualNodes> nodes;
  /// The first node of each barrier.
  detail::SmallVector<size_t, 16> barriers;
  std::array<OfOutput, kMaxFusedOutputs> outputs = {};
  /// Check i runs in the stage of check i + check_distances[i]. Any later ones have their own.
  std::array<uint8_t, kUsualNodes> check_distances = {};

 private:
  void place_nodes(const Graph& graph, const Shapes& shapes);
  OfNode place_barrier(const Graph& graph, const Shapes& shapes, size_t index, uint32_t earliest);
  Level level_in_barrier(const Graph& graph, const Shapes& shapes, size_t index,
                         uint32_t position) const;
  /// Sets `is_hoisted` and `is_cheap`.
  void choose_stored_values(const Graph& graph, const Shapes& shapes);
  size_t before_reshapes(const Graph& graph, size_t value) const;
  size_t source_of(const Graph& graph, const Graph::Output& output) const;
  void place_outputs(const Graph& graph, const Shapes& shapes);
  void order_outputs(const Graph& graph, const Shapes& shapes);
  void group_checks(const Graph& graph, const Shapes& shapes);
};

}  // namespace stridewise::graph
