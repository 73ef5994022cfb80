// A cgraph graph as DOT. cgraph's own writer searches every cluster for each node, which takes minutes where
// there are thousands.
#pragma once

#include <graphviz/cgraph.h>

#include <string>

namespace hdfg {

/// For a directed graph whose names are identifiers and whose subgraphs are nested clusters with no edges of
/// their own. No attribute may end in a lone backslash.
[[nodiscard]] std::string dot_text(Agraph_t* graph);

}  // namespace hdfg
