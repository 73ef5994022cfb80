// From a program to a scalar graph: the one lowering behind the hardware targets.
#pragma once

#include "translator/scalars/graph.h"

namespace hdfg::scalars {

/// Takes a hierarchical or a flat program. A param that has a value is folded, and any other is a port.
/// Throws Error for an open size, for a check that always fails, and, before it unrolls anything, where there
/// could be more than `most_nodes` cells.
[[nodiscard]] ScalarGraph lower(const Program& program, int64_t most_nodes);

/// An upper bound on the cells of a flat graph, before any is folded or shared.
struct NodeCount {
  double total = 0;
  const Node* largest = nullptr;
  double of_largest = 0;
  const Node* unbounded = nullptr;  ///< One with a range that data may make very long.
};
[[nodiscard]] NodeCount count_nodes(const Graph& graph);

}  // namespace hdfg::scalars
