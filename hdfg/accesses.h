// Whether a node's subscripts are sure to stay inside their axes.
#pragma once

#include "hdfg/facts.h"
#include "hdfg/graph.h"

namespace hdfg {

/// Looks at the node's own reads, lists and target, and not into its blocks or callee. `facts` holds around
/// it.
[[nodiscard]] bool has_unproven_access(const Graph& graph, const Node& node, Facts facts);

}  // namespace hdfg
