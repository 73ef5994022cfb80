#include "edit/matching.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "edit/rewiring.h"

namespace hdfg::edit {
namespace {

/// Visits each instance in which a name could match, the outer ones first.
class ScopeWalk {
 public:
  using Visitor =
      std::function<void(const Graph&, const std::string& scope, const std::vector<std::string>& path)>;

  explicit ScopeWalk(const std::string& pattern) {
    for (const std::string& spelling : {pattern, slashed_name(pattern)})
      starts_.push_back(spelling.substr(0, spelling.find_first_of("*?[")));
    is_glob_ = starts_[0] != pattern;
  }

  void run(const Graph& graph, const Visitor& visitor, const std::string& scope = "") {
    visitor(graph, scope, path_);
    for_each_node(graph.nodes, [&](const Node& node) {
      if (node.as<Call>() == nullptr) return;
      path_.push_back(label_of(graph, node));
      const std::string inner = join_scope(scope, path_.back());
      const auto may_lead_there = [&](const std::string& start) {
        return start.starts_with(inner + '/') || (is_glob_ && inner.starts_with(start));
      };
      if (std::ranges::any_of(starts_, may_lead_there)) run(*node.as<Call>()->callee, visitor, inner);
      path_.pop_back();
    });
  }

 private:
  std::vector<std::string> starts_;
  bool is_glob_;
  std::vector<std::string> path_;
};

/// For each result of a call, whether it is a tensor that was there before.
std::vector<bool> results_handed_on(const Graph& callee) {
  std::set<ValueId> old;
  for (const std::vector<Port>* ports : {&callee.arguments, &callee.variables}) {
    for (const Port& port : *ports) old.insert(port.incoming);
  }
  for (const Node& node : callee.nodes) {
    const bool is_result = node.as<Call>() != nullptr && node.outputs.size() == 1 &&
                           std::ranges::count(callee.arguments, node.outputs[0], &Port::outgoing) > 0;
    if (is_result && results_handed_on(*node.as<Call>()->callee)[0]) old.insert(node.outputs[0]);
  }
  std::vector<bool> answers;
  for (const Port& port : callee.arguments) {
    if (port.outgoing != kNone) answers.push_back(!old.insert(port.outgoing).second);
  }
  return answers;
}

/// By name, each in order. An instance that only hands a tensor on makes no later version, as in a listing.
std::map<std::string, std::vector<ValueId>> versions_in(const Graph& graph) {
  std::map<std::string, std::vector<ValueId>> versions;
  const auto add = [&](ValueId id) { versions[graph.value(id).name].push_back(id); };
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      if (port.incoming != kNone) add(port.incoming);
    }
  }
  const auto add_nodes = [&](const auto& self, const std::vector<Node>& nodes) -> void {
    for (const Node& node : nodes) {
      if (const Loop* loop = node.as<Loop>()) std::ranges::for_each(loop->carried, add);
      for (const Block* block : blocks_of(node)) self(self, block->nodes);
      const Call* call = node.as<Call>();
      const std::vector<bool> is_old =
          call != nullptr ? results_handed_on(*call->callee) : std::vector<bool>(node.outputs.size());
      for (size_t n = 0; n < node.outputs.size(); ++n) {
        if (!is_old[n] || !versions.contains(graph.value(node.outputs[n]).name)) add(node.outputs[n]);
      }
    }
  };
  add_nodes(add_nodes, graph.nodes);
  return versions;
}

class EdgeLister {
 public:
  void add(const Graph& graph, const std::string& scope, const std::vector<std::string>& path) {
    const auto note = [&](const std::string& name, ValueId value,
                          const std::optional<Edge::Reader>& reader = {}) {
      const std::string flat_name = join_scope(scope, name);
      if (names_.insert(flat_name).second) edges.push_back({flat_name, path, value, reader});
    };
    for (const Port& port : graph.arguments) {
      if (port.kind == Kind::Output) note(port.name, port.outgoing);
    }
    for_each_node(graph.nodes, [&](const Node& node) {
      if (node.as<Call>() == nullptr) return;
      const std::string label = label_of(graph, node);
      size_t input = 0;
      size_t output = 0;
      for (const Port& port : node.as<Call>()->callee->arguments) {
        if (port.outgoing != kNone) note(join_scope(label, port.name), node.outputs[output++]);
        if (port.outgoing == kNone)
          note(join_scope(label, port.name), node.inputs[input], {{label, input, kNone}});
        if (port.incoming != kNone) ++input;
      }
    });
    for (InstanceId id = 1; id < std::ssize(graph.instances); ++id) {
      for (const ArgumentBinding& argument : graph.instance(id).arguments) {
        const std::string name = join_scope(scope_path(graph, id), argument.name);
        argument.outgoing != kNone ? note(name, argument.outgoing)
                                   : note(name, argument.incoming, {{"", 0, id}});
      }
    }
    for (const auto& [name, values] : versions_in(graph)) {
      note(name, values.back());
      for (size_t n = 0; n < values.size(); ++n)
        numbered.push_back({fmt::format("{}@{}", join_scope(scope, name), n + 1), path, values[n]});
    }
  }

  std::vector<Edge> edges;
  std::vector<Edge> numbered;  ///< A glob finds these only if it has an `@`.

 private:
  std::set<std::string> names_;
};

/// The one of that very name, or else those that match.
template <class Found>
std::vector<Found> chosen_from(std::vector<Found> all, const std::string& pattern, std::string_view what) {
  const auto exact = std::ranges::find(all, pattern, &Found::name);
  if (exact != all.end()) return {*exact};
  std::vector<std::string> names;
  for (const Found& each : all) names.push_back(each.name);
  std::erase_if(all, [&](const Found& each) { return !matches(pattern, each.name); });
  if (!all.empty()) return all;
  const std::string hint = did_you_mean(pattern, names);
  throw Error({}, "no {} matches '{}'{}", what, pattern,
              hint.empty() ? "; hdfg-flatten lists the flat names" : hint);
}

}  // namespace

bool matches(const std::string& pattern, const std::string& name) {
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         fnmatch(slashed_name(pattern).c_str(), name.c_str(), 0) == 0;
}

std::vector<Edge> find_edges(const Program& program, const std::string& pattern) {
  EdgeLister lister;
  ScopeWalk(pattern).run(*program.top, std::bind_front(&EdgeLister::add, &lister));
  if (pattern.find('@') != std::string::npos)
    lister.edges.insert(lister.edges.end(), lister.numbered.begin(), lister.numbered.end());
  std::vector<Edge> edges = chosen_from(std::move(lister.edges), pattern, "tensor");
  // A result has a name in its instance and another in the caller.
  std::set<std::pair<std::vector<std::string>, ValueId>> seen;
  std::erase_if(
      edges, [&](const Edge& edge) { return !edge.reader && !seen.emplace(edge.path, edge.value).second; });
  return edges;
}

std::vector<Scope> find_scopes(const Program& program, const std::string& pattern) {
  std::vector<Scope> all;
  ScopeWalk(pattern).run(
      *program.top, [&](const Graph& graph, const std::string& scope, const std::vector<std::string>& path) {
        for (InstanceId id = 1; id < std::ssize(graph.instances); ++id)
          all.push_back({join_scope(scope, scope_path(graph, id)), path, scope_path(graph, id), id});
        for_each_node(graph.nodes, [&](const Node& node) {
          if (node.as<Call>() != nullptr)
            all.push_back({join_scope(scope, label_of(graph, node)), path, label_of(graph, node)});
        });
      });
  std::vector<Scope> scopes = chosen_from(std::move(all), pattern, "instance");
  std::set<std::string> names;
  for (const Scope& scope : scopes) names.insert(scope.name);
  std::erase_if(scopes, [&](const Scope& scope) {
    for (size_t slash = 0; (slash = scope.name.find('/', slash + 1)) != std::string::npos;) {
      if (names.contains(scope.name.substr(0, slash))) return true;
    }
    return false;
  });
  return scopes;
}

}  // namespace hdfg::edit
