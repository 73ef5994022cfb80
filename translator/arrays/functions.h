// Lowers the nodes of one graph into a function.
#pragma once

#include <functional>

#include "translator/arrays/builder.h"
#include "translator/config/config.h"

namespace hdfg::arrays {

/// What lowering a call gives, from the call, its path within the graph and its inputs.
using CallLowering =
    std::function<Values(Builder&, const hdfg::Node&, const std::string& path, const Values& inputs)>;

/// For each incoming argument: the value of all its elements.
using Known = std::vector<std::optional<Scalar>>;

/// `graph` has been through `with_own_variables`. An argument that is in `fills` is never read.
[[nodiscard]] Function lower_function(const Graph& graph, const Known& fills, const TargetConfig& config,
                                      const CallLowering& lower_call);

}  // namespace hdfg::arrays
