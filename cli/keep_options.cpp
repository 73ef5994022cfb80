#include "cli/keep_options.h"

#include <algorithm>
#include <climits>
#include <set>
#include <unordered_set>

namespace hdfg {
namespace {

void collect_callees(const Graph& graph, std::unordered_set<const Graph*>& seen,
                     std::set<std::string>& names) {
  for_each_node(graph.nodes, [&](const Node& node) {
    const Call* call = node.as<Call>();
    if (call == nullptr || !seen.insert(call->callee.get()).second) return;
    names.insert(call->callee->signature().component);
    collect_callees(*call->callee, seen, names);
  });
}

Error never_called(const std::string& name, const std::set<std::string>& called) {
  std::vector<std::string> spellings(called.begin(), called.end());
  for (const std::string& component : called) spellings.push_back(component.substr(component.rfind('.') + 1));
  return {{}, "the design has no call of '{}' to keep{}", name, did_you_mean(name, spellings)};
}

}  // namespace

void KeepOptions::declare(Command& command) {
  command.option({"--keep", "COMPONENT", "Leave calls of this component closed: nn.conv, or conv"},
                 components);
  command.option({"--depth", "N", "Open only this many levels of calls"}, depth, 0);
}

FlattenOptions KeepOptions::resolve(const Program& program) const {
  FlattenOptions options;
  if (depth) options.depth = static_cast<int>(std::min<int64_t>(*depth, INT_MAX));
  if (components.empty()) return options;
  std::unordered_set<const Graph*> seen;
  std::set<std::string> called;
  collect_callees(*program.top, seen, called);
  std::set<std::string> kept;
  for (const std::string& name : components) {
    // The design's own `conv` hides the library's.
    const auto matches = [&](const std::string& component) {
      return called.contains(name) ? component == name : component.ends_with('.' + name);
    };
    if (std::ranges::none_of(called, matches)) throw never_called(name, called);
    std::ranges::copy_if(called, std::inserter(kept, kept.end()), matches);
  }
  options.keep = [kept](const Graph& callee) { return kept.contains(callee.signature().component); };
  return options;
}

}  // namespace hdfg
