// An equation as it is shown above its kernel.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg::loops {

/// In the names of the node's own instance. A reduction that fusion has put in several places, such as the
/// argument of a GELU, gets a line of its own.
[[nodiscard]] std::vector<std::string> equation_lines(const Graph& graph, const Node& node);

}  // namespace hdfg::loops
