#include "visualize/diagram.h"

#include <map>
#include <set>
#include <tuple>

#include "hdfg/names.h"
#include "hdfg/print/edge_names.h"
#include "hdfg/print/statement.h"

namespace hdfg {
namespace {

using VertexRole = Diagram::Vertex::Role;
using EdgeRole = Diagram::Edge::Role;

VertexRole role_of(Kind kind) {
  if (is_param(kind)) return VertexRole::Param;
  return kind == Kind::State ? VertexRole::State : VertexRole::Input;
}

Diagram::Label instance_label(const std::string& scope, const Signature& signature,
                              const std::vector<MapAxis>& axes) {
  Diagram::Label label = {(scope.empty() ? "" : scope + ": ") + signature.component +
                          print::for_clause(print::axes_text(axes))};
  const std::vector<std::string> settings = print::settings_text(signature, scope.empty());
  if (!settings.empty()) label.push_back(print::comma_list(settings));
  return label;
}

class DiagramBuilder {
 public:
  DiagramBuilder(const Graph& graph, bool shows_instances, const TensorLabeller& labeller)
      : graph_(graph),
        shows_instances_(shows_instances),
        labeller_(labeller),
        names_(edge_names(graph)),
        vertex_of_(graph.values.size(), kAbsent) {}

  Diagram build() && {
    diagram_.clusters.push_back(
        {Diagram::Cluster::Role::Instance, instance_label("", graph_.signature(), {}), Diagram::kTop});
    for (const Port& port : graph_.arguments) {
      if (port.incoming != kNone) add_tensor(port.incoming, role_of(port.kind), kTopPlace);
      if (port.kind == Kind::Output) outputs_.emplace(port.outgoing, &port);
    }
    for (const Port& port : graph_.variables) variables_.emplace(port.incoming, &port);
    add_nodes(graph_.nodes, kTopPlace);
    for (const std::vector<Port>* ports : {&graph_.arguments, &graph_.variables}) {
      for (const Port& port : *ports) finish_port(port);
    }
    // An instance that only passes edges on has no node that would have made its cluster.
    for (InstanceId id = 1; id < std::ssize(graph_.instances); ++id) cluster_of(id, kTopPlace);
    return std::move(diagram_);
  }

 private:
  static constexpr size_t kAbsent = ~size_t{0};

  /// The cluster of a block, and the instance that the block belongs to.
  struct Place {
    size_t cluster;
    InstanceId instance;
  };
  static constexpr Place kTopPlace = {Diagram::kTop, 0};

  /// The cluster of an instance that is opened inside the block.
  size_t cluster_of(InstanceId id, const Place& place) {
    if (!shows_instances_ || id == place.instance || id == 0) return place.cluster;
    if (const auto found = clusters_.find(id); found != clusters_.end()) return found->second;
    const Instance& instance = graph_.instance(id);
    const size_t parent = cluster_of(instance.parent, place);
    diagram_.clusters.push_back({Diagram::Cluster::Role::Instance,
                                 instance_label(instance.scope, *instance.signature, instance.axes), parent});
    return clusters_[id] = diagram_.clusters.size() - 1;
  }

  size_t add_vertex(VertexRole role, Diagram::Label label, size_t cluster) {
    diagram_.vertices.push_back({role, std::move(label), cluster});
    return diagram_.vertices.size() - 1;
  }

  void add_edge(size_t from, size_t to, EdgeRole role = EdgeRole::Data) {
    if (from != to && edges_.emplace(from, to, role).second) diagram_.edges.push_back({from, to, role});
  }

  /// Without the scope that its cluster already shows; with the alias where its component has another name
  /// for it.
  [[nodiscard]] std::string title_of(ValueId id, const Place& place) const {
    const std::string& name = names_[static_cast<size_t>(id)];
    const Value& value = graph_.value(id);
    if (!shows_instances_ || value.instance == 0 || value.instance != place.instance) return name;
    const std::string scope = scope_path(graph_, value.instance) + '/';
    return name.starts_with(scope) ? name.substr(scope.size()) : shown_name(value.alias) + " → " + name;
  }

  [[nodiscard]] Diagram::Label label_of(const std::string& title, const Value& value) const {
    return labeller_ ? labeller_(value) : Diagram::Label{title, describe(value)};
  }

  size_t add_tensor(ValueId id, VertexRole role, const Place& place) {
    size_t cluster = place.cluster;
    const auto [first, last] = outputs_.equal_range(id);
    std::string title = title_of(id, place);
    for (auto output = first; output != last; ++output) {
      if (role != VertexRole::Local || output->second->name != graph_.value(id).name) continue;
      role = VertexRole::Output;
      cluster = Diagram::kTop;
      title = shown_name(output->second->name);
    }
    return vertex_of_[static_cast<size_t>(id)] = add_vertex(role, label_of(title, graph_.value(id)), cluster);
  }

  /// A private variable appears where it is first used, which keeps it inside its instance.
  size_t vertex_of(ValueId id, const Place& place) {
    const size_t vertex = vertex_of_[static_cast<size_t>(id)];
    if (vertex != kAbsent) return vertex;
    const Kind kind = variables_.at(id)->kind;
    const InstanceId owner = graph_.value(id).instance;
    if (owner == 0) return add_tensor(id, role_of(kind), kTopPlace);
    // State that a loop carries to its instance starts outside that loop.
    if (kind == Kind::State && !clusters_.contains(owner)) return add_tensor(id, role_of(kind), place);
    return add_tensor(id, role_of(kind), {cluster_of(owner, place), owner});
  }

  std::vector<size_t> vertices_of(std::span<const ValueId> ids, const Place& place) {
    std::vector<size_t> vertices;
    vertices.reserve(ids.size());
    for (const ValueId id : ids) vertices.push_back(vertex_of(id, place));
    return vertices;
  }

  [[nodiscard]] std::string text_of(const Node& node) const {
    if (shows_instances_) return equation_text(graph_, node);
    return equation_text(graph_, node, [&](ValueId id) { return names_[static_cast<size_t>(id)]; });
  }

  void add_nodes(const std::vector<Node>& nodes, const Place& place) {
    for (const Node& node : nodes) {
      const Place own{cluster_of(node.instance, place), node.instance};
      if (const auto* loop = node.as<Loop>()) {
        add_loop(node, *loop, own);
      } else if (const auto* branch = node.as<Branch>()) {
        add_branch(node, *branch, own);
      } else {
        add_operation(node, own);
      }
    }
  }

  void add_operation(const Node& node, const Place& place) {
    const std::vector<size_t> sources = vertices_of(node.inputs, place);
    Diagram::Label label = {(node.name.empty() ? "" : node.name + ": ") + text_of(node)};
    VertexRole role = node.as<Check>() != nullptr ? VertexRole::Decision : VertexRole::Operation;
    if (const auto* call = node.as<Call>()) {
      const std::string scope =
          shows_instances_ ? node.name : join_scope(scope_path(graph_, node.instance), node.name);
      label = instance_label(scope, call->callee->signature(), call->axes);
      role = VertexRole::Call;
    }
    const size_t vertex = add_vertex(role, std::move(label), place.cluster);
    for (const size_t source : sources) add_edge(source, vertex);
    for (const ValueId output : node.outputs) add_edge(vertex, add_tensor(output, VertexRole::Local, place));
  }

  Place add_block(std::string title, const Place& outer) {
    diagram_.clusters.push_back({Diagram::Cluster::Role::Control, {std::move(title)}, outer.cluster});
    return {diagram_.clusters.size() - 1, outer.instance};
  }

  void add_loop(const Node& node, const Loop& loop, const Place& place) {
    const std::vector<size_t> sources = vertices_of(node.inputs, place);
    const Place inside = add_block(text_of(node), place);
    for (size_t n = 0; n < loop.carried.size(); ++n)
      add_edge(sources[n], add_tensor(loop.carried[n], VertexRole::Local, inside));
    std::vector<size_t> deciders(sources.begin() + std::ssize(loop.carried), sources.end());
    if (loop.test) {
      add_nodes(loop.test->nodes, inside);
      deciders.push_back(vertex_of(loop.test->results[0], inside));
    }
    if (!deciders.empty()) {
      const size_t decision =
          add_vertex(VertexRole::Decision, {loop.test ? "go on?" : "range"}, inside.cluster);
      for (const size_t source : deciders) add_edge(source, decision, EdgeRole::Control);
    }
    add_nodes(loop.body.nodes, inside);
    for (size_t n = 0; n < loop.carried.size(); ++n) {
      const size_t result = vertex_of(loop.body.results[n], inside);
      add_edge(result, vertex_of(loop.carried[n], inside), EdgeRole::Feedback);
      add_edge(result, add_tensor(node.outputs[n], VertexRole::Local, place));
    }
  }

  void add_branch(const Node& node, const Branch& branch, const Place& place) {
    const size_t condition = vertex_of(node.inputs[0], place);
    std::vector<std::vector<size_t>> results;
    for (const Block* block : {&branch.then, &branch.otherwise}) {
      if (!block->nodes.empty())
        add_nodes(block->nodes, add_block(block == &branch.then ? "then" : "else", place));
      results.push_back(vertices_of(block->results, place));
    }
    const size_t decision = add_vertex(VertexRole::Decision, {text_of(node)}, place.cluster);
    add_edge(condition, decision, EdgeRole::Control);
    for (size_t n = 0; n < node.outputs.size(); ++n) {
      for (const std::vector<size_t>& side : results) add_edge(side[n], decision);
      add_edge(decision, add_tensor(node.outputs[n], VertexRole::Local, place));
    }
  }

  void finish_port(const Port& port) {
    const size_t held = vertex_of(port.value(), kTopPlace);
    if (port.kind == Kind::State) add_edge(vertex_of(port.outgoing, kTopPlace), held, EdgeRole::Feedback);
    if (port.kind != Kind::Output) return;
    const Value& value = graph_.value(port.outgoing);
    if (diagram_.vertices[held].role == VertexRole::Output && value.name == port.name) return;
    add_edge(held, add_vertex(VertexRole::Output, label_of(shown_name(port.name), value), Diagram::kTop));
  }

  const Graph& graph_;
  bool shows_instances_;
  const TensorLabeller& labeller_;
  std::vector<std::string> names_;
  std::vector<size_t> vertex_of_;
  std::map<InstanceId, size_t> clusters_;
  std::map<ValueId, const Port*> variables_;
  std::multimap<ValueId, const Port*> outputs_;
  std::set<std::tuple<size_t, size_t, EdgeRole>> edges_;
  Diagram diagram_;
};

}  // namespace

Diagram diagram_of(const Graph& graph, bool shows_instances, const TensorLabeller& labeller) {
  return DiagramBuilder(graph, shows_instances, labeller).build();
}

}  // namespace hdfg
