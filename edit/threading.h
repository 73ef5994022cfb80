// Carries a tensor between an instance and a graph around it, through new ports of the calls on the way.
#pragma once

#include "edit/matching.h"
#include "edit/rewiring.h"

namespace hdfg::edit {

// Each `path` is the part of the edge's own that lies below `graph`.

/// The edge's type and shape as `graph` would see it, with the axes of mapped calls in front.
[[nodiscard]] Value seen_from(const Graph& graph, Path path, const Edge& edge);

/// Throws Error if the edge is inside a loop or a branch below `graph`, or with `is_port` of `graph` too.
void require_outside_blocks(const Graph& graph, Path path, const Edge& edge, bool is_port);

/// A value of `graph` that is the edge.
[[nodiscard]] ValueId bring_out(Graph& graph, Path path, const Edge& edge);

/// What read the edge reads `source`, a value of `graph`.
void feed_in(Graph& graph, Path path, const Edge& edge, ValueId source);

/// Whether that opened instance is or holds the other.
[[nodiscard]] bool holds(const Graph& graph, InstanceId outer, InstanceId inner);

}  // namespace hdfg::edit
