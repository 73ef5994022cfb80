#include "visualize/opening.h"

#include <map>

#include "hdfg/names.h"

namespace hdfg {
namespace {

constexpr double kQuickNodes = 20'000;
constexpr double kMostNodes = 1'000'000;

/// The nodes that flattening gives at each depth. It ends at the last level, or past `kMostNodes`.
std::vector<double> nodes_by_depth(const Program& program, const FlattenOptions& options) {
  std::vector<double> counts;
  double total = 0;
  for (std::map<const Graph*, double> level = {{program.top.get(), 1}};
       !level.empty() && total <= kMostNodes;) {
    std::map<const Graph*, double> next;
    for (const auto& instances : level) {
      for_each_node(instances.first->nodes, [&](const Node& node) {
        total += instances.second;
        const Call* call = node.as<Call>();
        if (call != nullptr && !(options.keep && options.keep(*call->callee)))
          next[call->callee.get()] += instances.second;
      });
    }
    counts.push_back(total);
    level = std::move(next);
  }
  return counts;
}

/// `near` gets the scopes beside the first part that is not found.
std::optional<Focus> find_focus(const Program& program, const std::string& scope,
                                std::vector<std::string>& near) {
  Program inner = program;
  for (std::string reached;;) {
    const GraphPtr graph = inner.top;
    const std::string rest = reached.empty() ? scope : scope.substr(reached.size() + 1);
    near.clear();
    const Node* entry = nullptr;
    for_each_node(graph->nodes, [&](const Node& node) {
      if (node.as<Call>() == nullptr) return;
      const std::string path = join_scope(scope_path(*graph, node.instance), node.name);
      near.push_back(join_scope(reached, path));
      if (rest == path || rest.starts_with(path + '/')) entry = &node;
    });
    for (InstanceId id = 1; id < std::ssize(graph->instances); ++id) {
      const Instance& instance = graph->instance(id);
      near.push_back(join_scope(reached, scope_path(*graph, id)));
      if (near.back() == scope)
        return Focus{scope, instance_label(scope, *instance.signature, instance.axes), inner, rest};
    }
    if (entry == nullptr) return std::nullopt;
    const Call& call = *entry->as<Call>();
    inner = {call.callee, program.symbols};
    reached = join_scope(reached, join_scope(scope_path(*graph, entry->instance), entry->name));
    if (reached == scope)
      return Focus{scope, instance_label(scope, call.callee->signature(), call.axes), inner, ""};
  }
}

}  // namespace

Focus focus_on(const Program& program, const std::string& scope) {
  const std::string trimmed = scope.substr(0, scope.find_last_not_of('/') + 1);
  std::vector<std::string> near;
  for (const std::string& spelling : {trimmed, slashed_name(trimmed)}) {
    if (std::optional<Focus> focus = find_focus(program, spelling, near)) return *focus;
  }
  const std::string hint = did_you_mean(scope, near);
  throw Error({}, "the design has no instance '{}' to focus on{}", scope,
              hint.empty() && !near.empty() ? fmt::format("; a scope looks like '{}'", near.front()) : hint);
}

std::optional<int> affordable_depth(const Program& program, const FlattenOptions& options) {
  // Above so few nodes, the next level is worth a wait: it is where the design is.
  constexpr double kFewNodes = 30;
  const std::vector<double> counts = nodes_by_depth(program, options);
  for (size_t depth = 0; depth + 1 < counts.size(); ++depth) {
    if (counts[depth + 1] > (counts[depth] < kFewNodes ? kMostNodes : kQuickNodes))
      return static_cast<int>(depth);
  }
  return counts.back() > kMostNodes ? std::optional(0) : std::nullopt;
}

bool can_flatten(const Program& program) { return nodes_by_depth(program, {}).back() <= kMostNodes; }

}  // namespace hdfg
