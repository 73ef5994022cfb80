// Turns one instance of a graph into an array of them, as a transformation on its equations.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg {

/// Says whether a callee has private state, at any depth.
using HasState = std::function<bool(const Graph&)>;

/// The graph that does what `axis.size` instances of `graph` do. Its results and state gain a leading axis,
/// and so do the incoming arguments for which `is_mapped` holds, in order. Values keep their ids.
///
/// Nodes that depend on none of those are left as they are. Control flow that differs between the instances
/// runs in a loop over them; where it holds a call with private state there is no such graph, as that state
/// cannot be split.
[[nodiscard]] std::optional<Graph> map_axis(Graph graph, const MapAxis& axis,
                                            const std::vector<bool>& is_mapped, const HasState& has_state);

/// The stateless `graph` with a last `bool` input, which says whether it runs or gives zeros.
[[nodiscard]] Graph add_guard(Graph graph, const Location& at);

/// `callee` with the guard and all the axes of the Call node `node`.
[[nodiscard]] std::optional<Graph> map_call(const Graph& callee, const Node& node, const HasState& has_state);

}  // namespace hdfg
