// Turns the nodes that some tensors need into operations, in order, and opens the functions that they call.
#pragma once

#include <string>
#include <vector>

#include "frontends/graphdef/graphdef.pb.h"
#include "frontends/model/model.h"

namespace hdfg::importing::graphdef {

/// The model that computes `outputs`, less its scopes. Its outputs may be under other names, since a node
/// that only passes a tensor on leaves no operation. An operation of a function is named `call/node`. Throws
/// Error, with no place, for a graph that is broken or has variables.
[[nodiscard]] Model open_graph(const tf::GraphDef& graph, const std::vector<std::string>& outputs);

}  // namespace hdfg::importing::graphdef
