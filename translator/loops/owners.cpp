#include "translator/loops/owners.h"

#include <algorithm>

namespace hdfg::loops {

std::vector<std::vector<const Node*>> nodes_of_kernels(const Module& module, const Graph& graph) {
  std::vector<const Node*> producers(graph.values.size());
  for_each_node(graph.nodes, [&](const Node& node) {
    if (node.as<Equation>() != nullptr) producers[static_cast<size_t>(node.outputs[0])] = &node;
  });
  std::vector<std::vector<const Node*>> nodes;
  for (const Kernel& kernel : module.kernels) {
    nodes.emplace_back();
    for (const ValueId result : kernel.results)
      nodes.back().push_back(producers.at(static_cast<size_t>(result)));
  }
  return nodes;
}

std::vector<InstanceId> owners_of_kernels(const Module& module, const Graph& graph) {
  std::vector<InstanceId> owners;
  for (const std::vector<const Node*>& nodes : nodes_of_kernels(module, graph)) {
    InstanceId owner = nodes.empty() ? 0 : nodes.front()->instance;
    for (const Node* node : nodes) {
      // Parents come before their children, so the later of two is never the other's ancestor.
      for (InstanceId other = node->instance; other != owner;) {
        InstanceId& later = other > owner ? other : owner;
        later = graph.instance(later).parent;
      }
    }
    owners.push_back(owner);
  }
  return owners;
}

}  // namespace hdfg::loops
