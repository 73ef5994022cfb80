// Lowers the nodes of one graph into a function.
#pragma once

#include <functional>

#include "translator/arrays/builder.h"
#include "translator/config/config.h"

namespace hdfg::arrays {

/// A call, as the function that holds it sees it.
struct PlacedCall {
  const hdfg::Node& node;
  Values inputs;
  std::string path;  ///< Of its instance, within the function.
  /// The call of the helper that is being written out around it, if there is one.
  std::optional<std::string> helper = {};
};
/// Gives a call's results, or nothing if the callee's nodes are to be written in its place.
using CallLowering = std::function<std::optional<Values>(Builder&, const PlacedCall&)>;

/// For each incoming argument: the value of all its elements.
using Known = std::vector<std::optional<Scalar>>;

/// `graph` has been through `with_own_variables`. An argument that is in `fills` is never read.
[[nodiscard]] Function lower_function(const Graph& graph, const Known& fills, const TargetConfig& config,
                                      const CallLowering& lower_call);

}  // namespace hdfg::arrays
