#include "visualize/costs.h"

#include "hdfg/flatten/flatten.h"

namespace hdfg {
namespace {

template <class Key>
std::optional<report::Work> work_in(const std::unordered_map<Key, report::Work>& table, const Key& key) {
  const auto found = table.find(key);
  return found != table.end() ? std::optional(found->second) : std::nullopt;
}

void count_scopes(const Graph& flat, Costs& costs) {
  InstanceId id = 0;
  for (const report::Work& work : report::work_of_instances(flat, costs.sizes))
    costs.scopes.emplace(scope_path(flat, id++), work);
}

void count_equations(const Graph& graph, std::span<const FusedKernel> kernels, Costs& costs) {
  std::unordered_map<const Node*, int> part_of;
  report::Parts parts{{kNone},
                      [&](const Node& node) { return part_of.contains(&node) ? part_of.at(&node) : 0; }};
  const auto add = [&](const Node* node, int parent) {
    if (part_of.emplace(node, static_cast<int>(parts.parents.size())).second) parts.parents.push_back(parent);
  };
  parts.parents.resize(1 + kernels.size(), 0);
  for (size_t n = 0; n < kernels.size(); ++n) {
    for (const Node* node : kernels[n].nodes) add(node, static_cast<int>(n + 1));
  }
  for_each_node(graph.nodes, [&](const Node& node) {
    if (node.as<Equation>() != nullptr) add(&node, 0);
  });
  const std::vector<report::Work> work = work_of(graph, parts, costs.sizes);
  costs.kernels.assign(work.begin() + 1, work.begin() + 1 + std::ssize(kernels));
  for (const auto& [node, part] : part_of) costs.equations.emplace(node, work[static_cast<size_t>(part)]);
}

}  // namespace

std::optional<report::Work> Costs::of(const std::string& scope) const { return work_in(scopes, scope); }

std::optional<report::Work> Costs::of(const Node& node) const { return work_in(equations, &node); }

std::optional<report::Work> Costs::of(const Value& value) const {
  return report::Work{0, report::bytes_of(value.type, value.shape, sizes)};
}

Costs costs_of(const Program& program, const SymbolValues& sizes, std::span<const FusedKernel> kernels) {
  Costs costs{sizes};
  count_scopes(*flatten(program).top, costs);
  count_equations(*program.top, kernels, costs);
  return costs;
}

void add_up_work(Diagram& diagram) {
  const auto is_sum = [](const Diagram::Cluster& cluster) {
    return cluster.role == Diagram::Cluster::Role::Control || cluster.role == Diagram::Cluster::Role::Group;
  };
  const auto add = [&](const std::optional<report::Work>& work, Diagram::Cluster& cluster) {
    if (!work || !is_sum(cluster)) return;
    const report::Work before = cluster.about.work.value_or(report::Work{});
    cluster.about.work = {before.operations + work->operations, before.bytes + work->bytes};
  };
  for (const Diagram::Vertex& vertex : diagram.vertices) {
    if (!vertex.is_tensor()) add(vertex.about.work, diagram.clusters[vertex.cluster]);
  }
  for (size_t n = diagram.clusters.size(); n-- > 1;)
    add(diagram.clusters[n].about.work, diagram.clusters[diagram.clusters[n].parent]);
}

}  // namespace hdfg
