// A name for each edge of a graph, for listings and diagrams.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg {

/// By ValueId: the flat name, and for the later versions of an overwritten tensor a count, as in `h@2`.
/// Names are quoted only where they hold more than identifiers and slashes.
[[nodiscard]] std::vector<std::string> edge_names(const Graph& graph);

/// A flat name or a scope as those show it.
[[nodiscard]] std::string shown_name(const std::string& flat_name);

}  // namespace hdfg
