// Whether a graph has private state, at any depth.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "hdfg/graph.h"

namespace hdfg {

/// Remembers its answers, so the graphs must outlive it.
class CalleeState {
 public:
  bool operator()(const Graph& graph) {
    if (const auto found = answers_.find(&graph); found != answers_.end()) return found->second;
    bool found = std::ranges::find(graph.variables, Kind::State, &Port::kind) != graph.variables.end();
    for_each_node(graph.nodes, [&](const Node& node) {
      found = found || (node.as<Call>() != nullptr && (*this)(*node.as<Call>()->callee));
    });
    return answers_[&graph] = found;
  }

 private:
  std::unordered_map<const Graph*, bool> answers_;
};

}  // namespace hdfg
