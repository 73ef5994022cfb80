#include "hdfg/verify_hierarchy.h"

#include <algorithm>
#include <unordered_map>

#include "hdfg/names.h"

namespace hdfg {
namespace {

/// Every stage recurses through calls, blocks and scopes, and some list every variable.
constexpr size_t kDeepestNesting = 4000;
constexpr size_t kMostVariables = 20'000'000;

void require(bool holds, const Graph& graph, std::string_view rule) {
  if (!holds)
    throw InternalError(fmt::format("in '{}': it does not hold that {}", graph.signature().component, rule));
}

/// Of a graph with all that it calls.
struct Extent {
  size_t height = 0;
  size_t variables = 0;
  bool has_state = false;
};

class Surveyor {
 public:
  const Extent& survey(const Graph& graph, size_t depth) {
    auto found = extents_.find(&graph);
    if (found == extents_.end()) {
      Extent extent{scope_height(graph), graph.variables.size(),
                    std::ranges::find(graph.variables, Kind::State, &Port::kind) != graph.variables.end()};
      add_nodes(graph, graph.nodes, depth, 0, extent);
      found = extents_.emplace(&graph, extent).first;
    }
    require_shallow(graph, depth + found->second.height);
    return found->second;
  }

 private:
  static void require_shallow(const Graph& graph, size_t depth) {
    require(depth <= kDeepestNesting, graph, "calls, blocks and scopes nest at most 4000 deep");
  }

  static size_t scope_height(const Graph& graph) {
    std::vector<size_t> depths = {0};
    for (const Instance& instance : std::span(graph.instances).subspan(1)) {
      depths.push_back(depths[static_cast<size_t>(instance.parent)] + 1);
    }
    return std::ranges::max(depths);
  }

  void add_nodes(const Graph& graph, const std::vector<Node>& nodes, size_t depth, size_t blocks,
                 Extent& extent) {
    require_shallow(graph, depth + blocks);
    extent.height = std::max(extent.height, blocks);
    for (const Node& node : nodes) {
      for (const Block* block : blocks_of(node)) add_nodes(graph, block->nodes, depth, blocks + 1, extent);
      const Call* call = node.as<Call>();
      if (call == nullptr) continue;
      const Extent& inner = survey(*call->callee, depth + blocks + 1);
      require(!call->guarded || !inner.has_state, graph, "a guarded callee has no state");
      extent.height = std::max(extent.height, blocks + 1 + inner.height);
      extent.variables += inner.variables;
      extent.has_state = extent.has_state || inner.has_state;
      require(extent.variables <= kMostVariables, graph, "there are at most 20 million params and states");
    }
  }

  std::unordered_map<const Graph*, Extent> extents_;
};

}  // namespace

void verify_hierarchy(const Program& program) {
  const Graph& top = *program.top;
  Surveyor().survey(top, 0);
  NameSet names;
  for (const Variable& variable : variables_of(top)) {
    if (!names.reserve(variable.name))
      require(false, top, fmt::format("only one variable is named '{}'", variable.name));
    const auto given = program.values.find(variable.name);
    if (given == program.values.end()) continue;
    require(given->second.type() == variable.type && constant_sizes(variable.shape) == given->second.shape(),
            top, fmt::format("the value of '{}' has its port's type and shape", variable.name));
  }
}

}  // namespace hdfg
