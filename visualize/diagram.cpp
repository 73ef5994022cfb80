#include "visualize/diagram.h"

#include <algorithm>
#include <map>
#include <set>

#include "hdfg/callee_state.h"
#include "hdfg/names.h"
#include "hdfg/print/edge_names.h"
#include "hdfg/print/statement.h"
#include "visualize/cluster_tree.h"
#include "visualize/costs.h"

namespace hdfg {
namespace {

using ClusterRole = Diagram::Cluster::Role;
using VertexRole = Diagram::Vertex::Role;
using EdgeRole = Diagram::Edge::Role;

VertexRole role_of(Kind kind) {
  if (is_param(kind)) return VertexRole::Param;
  return kind == Kind::State ? VertexRole::State : VertexRole::Input;
}

/// A name as it is shown where its cluster already shows `scope`.
std::optional<std::string> name_below(const std::string& scope, const std::string& flat_name) {
  if (scope.empty()) return shown_name(flat_name);
  if (!flat_name.starts_with(scope + '/')) return std::nullopt;
  return shown_name(flat_name.substr(scope.size() + 1));
}

class DiagramBuilder {
 public:
  DiagramBuilder(const Graph& graph, bool shows_instances, const TensorLabeller& labeller, const Costs* costs,
                 std::span<const FusedKernel> kernels)
      : graph_(graph),
        shows_instances_(shows_instances),
        labeller_(labeller),
        costs_(costs),
        kernels_(kernels),
        names_(edge_names(graph)),
        vertex_of_(graph.values.size(), kAbsent) {
    for (size_t n = 0; n < kernels.size(); ++n) {
      for (const Node* node : kernels[n].nodes) kernel_of_.emplace(node, n);
    }
  }

  Diagram build() && {
    diagram_.clusters.push_back({ClusterRole::Instance, instance_label("", graph_.signature(), {}),
                                 Diagram::kTop, about_instance(0)});
    for (const Port& port : graph_.arguments) {
      if (port.incoming != kNone) add_tensor(port.incoming, role_of(port.kind), Diagram::kTop, port.at);
      if (port.kind == Kind::Output) outputs_.emplace(port.outgoing, &port);
    }
    for (const Port& port : graph_.variables) variables_.emplace(port.incoming, &port);
    add_nodes(graph_.nodes, kTopPlace);
    for (const std::vector<Port>* ports : {&graph_.arguments, &graph_.variables}) {
      for (const Port& port : *ports) finish_port(port);
    }
    if (shows_instances_) finish_instances();
    lift_shared_tensors();
    label_tensors();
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

  [[nodiscard]] Diagram::About about_instance(InstanceId id) const {
    const std::string scope = scope_path(graph_, id);
    const Instance& instance = graph_.instance(id);
    return {scope,       scope, instance.signature,
            instance.at, {},    costs_ != nullptr ? costs_->of(scope) : std::nullopt};
  }

  [[nodiscard]] Diagram::About about_node(const Node& node) const {
    return {.scope = scope_path(graph_, node.instance),
            .signature = graph_.instance(node.instance).signature,
            .at = node.at,
            .work = costs_ != nullptr ? costs_->of(node) : std::nullopt};
  }

  size_t add_cluster(Diagram::Cluster cluster) {
    diagram_.clusters.push_back(std::move(cluster));
    return diagram_.clusters.size() - 1;
  }

  /// The cluster of an instance that is opened inside the block.
  size_t cluster_of(InstanceId id, const Place& place) {
    if (!shows_instances_ || id == place.instance || id == 0) return place.cluster;
    if (const auto found = clusters_.find(id); found != clusters_.end()) return found->second;
    const Instance& instance = graph_.instance(id);
    const size_t parent = cluster_of(instance.parent, place);
    return clusters_[id] = add_cluster({ClusterRole::Instance,
                                        instance_label(instance.scope, *instance.signature, instance.axes),
                                        parent, about_instance(id)});
  }

  size_t cluster_of(const Node& node, const Place& place) {
    const auto fused = kernel_of_.find(&node);
    if (fused == kernel_of_.end()) return cluster_of(node.instance, place);
    const auto [entry, is_new] = kernel_clusters_.try_emplace(fused->second, diagram_.clusters.size());
    const FusedKernel& kernel = kernels_[fused->second];
    if (is_new) {
      add_cluster({ClusterRole::Kernel, kernel.label, place.cluster, {.scope = kernel.scope, .at = node.at}});
      if (costs_ != nullptr) diagram_.clusters.back().about.work = costs_->kernels[fused->second];
    }
    return entry->second;
  }

  size_t add_vertex(Diagram::Vertex vertex) {
    diagram_.vertices.push_back(std::move(vertex));
    return diagram_.vertices.size() - 1;
  }

  void add_edge(size_t from, size_t to, EdgeRole role = EdgeRole::Data) {
    if (from != to && edges_.insert({from, to, role}).second) diagram_.edges.push_back({from, to, role});
  }

  [[nodiscard]] Diagram::Label label_of(const std::string& title, const Value& value) const {
    return labeller_ ? labeller_(value) : Diagram::Label{title, describe(value)};
  }

  [[nodiscard]] Diagram::About about_tensor(const std::string& name, const Value& value,
                                            const Location& at) const {
    return {.name = name, .at = at, .work = costs_ != nullptr ? costs_->of(value) : std::nullopt};
  }

  /// Its label waits until its cluster is settled.
  size_t add_tensor(ValueId id, VertexRole role, size_t cluster, const Location& at) {
    const Value& value = graph_.value(id);
    Diagram::Vertex vertex{role, {}, cluster, about_tensor(value.name, value, at)};
    const auto [first, last] = outputs_.equal_range(id);
    for (auto output = first; output != last; ++output) {
      if (role != VertexRole::Local || output->second->name != value.name) continue;
      vertex = {VertexRole::Output, label_of(shown_name(value.name), value), Diagram::kTop, vertex.about};
    }
    return vertex_of_[static_cast<size_t>(id)] = add_vertex(std::move(vertex));
  }

  /// A private variable appears where it is first used, which keeps it inside its instance.
  size_t vertex_of(ValueId id, const Place& place) {
    const size_t vertex = vertex_of_[static_cast<size_t>(id)];
    if (vertex != kAbsent) return vertex;
    const Port& port = *variables_.at(id);
    const InstanceId owner = graph_.value(id).instance;
    // State that a loop carries to its instance starts outside that loop.
    const bool is_carried = port.kind == Kind::State && !clusters_.contains(owner);
    const size_t cluster = owner == 0 ? Diagram::kTop : is_carried ? place.cluster : cluster_of(owner, place);
    return add_tensor(id, role_of(port.kind), cluster, port.at);
  }

  std::vector<size_t> vertices_of(std::span<const ValueId> ids, const Place& place) {
    std::vector<size_t> vertices;
    vertices.reserve(ids.size());
    for (const ValueId id : ids) vertices.push_back(vertex_of(id, place));
    return vertices;
  }

  /// With its version, as in `h@2`. Nothing if its flat name is not in `scope`.
  [[nodiscard]] std::optional<std::string> title_below(const std::string& scope, ValueId id) const {
    const std::string& flat_name = graph_.value(id).name;
    const std::optional<std::string> name = name_below(scope, flat_name);
    if (!name) return std::nullopt;
    return *name + names_[static_cast<size_t>(id)].substr(shown_name(flat_name).size());
  }

  [[nodiscard]] std::string text_of(const Node& node) const {
    if (shows_instances_) return equation_text(graph_, node);
    if (kernels_.empty())
      return equation_text(graph_, node, [&](ValueId id) { return names_[static_cast<size_t>(id)]; });
    return equation_text(graph_, node, [&](ValueId id) { return short_title(node, id); });
  }

  /// A fused equation reads from many scopes, so it names each tensor by as little as tells it from the
  /// others.
  [[nodiscard]] std::string short_title(const Node& node, ValueId id) const {
    const std::string& name = graph_.value(id).name;
    for (size_t slash = name.rfind('/'); slash != std::string::npos && slash > 0;
         slash = name.rfind('/', slash - 1)) {
      const auto ends_alike = [&](ValueId other) {
        return graph_.value(other).name != name &&
               ('/' + graph_.value(other).name).ends_with(name.substr(slash));
      };
      if (std::ranges::none_of(node.inputs, ends_alike) && std::ranges::none_of(node.outputs, ends_alike))
        return *title_below(name.substr(0, slash), id);
    }
    return names_[static_cast<size_t>(id)];
  }

  /// What a node gives that is drawn as a tensor alone. The result of an instance or a kernel keeps its step.
  [[nodiscard]] std::optional<Tensor> constant_of(const Node& node) const {
    if (node.outputs.size() != 1 || outputs_.contains(node.outputs[0]) || kernel_of_.contains(&node))
      return std::nullopt;
    if (shows_instances_ && std::ranges::count(graph_.instance(node.instance).arguments, node.outputs[0],
                                               &ArgumentBinding::outgoing) > 0)
      return std::nullopt;
    if (const auto* constant = node.as<Constant>()) return constant->data;
    const auto* equation = node.as<Equation>();
    const bool is_fill = equation != nullptr && equation->value->op == Op::Const &&
                         is_plain_definition(*equation, graph_.value(node.outputs[0]).shape);
    return is_fill ? std::optional(Tensor(equation->value->value)) : std::nullopt;
  }

  void add_nodes(const std::vector<Node>& nodes, const Place& place) {
    for (const Node& node : nodes) {
      const Place own{cluster_of(node, place), node.instance};
      if (const auto* loop = node.as<Loop>()) {
        add_loop(node, *loop, own);
      } else if (const auto* branch = node.as<Branch>()) {
        add_branch(node, *branch, own);
      } else if (const std::optional<Tensor> constant = constant_of(node)) {
        add_tensor(node.outputs[0], VertexRole::Constant, own.cluster, node.at);
        constants_.emplace(node.outputs[0], *constant);
      } else if (node.as<Check>() != nullptr && node.inputs.empty()) {
        diagram_.clusters[own.cluster].about.requirements.push_back(text_of(node));
      } else {
        add_operation(node, vertices_of(node.inputs, shows_instances_ ? own : place), own.cluster);
      }
    }
  }

  [[nodiscard]] Diagram::Vertex call_vertex(const Node& node, const Call& call, size_t cluster) const {
    const std::string scope = join_scope(scope_path(graph_, node.instance), node.name);
    const std::shared_ptr<const Signature>& signature = call.callee->instance(0).signature;
    return {VertexRole::Call,
            instance_label(shows_instances_ ? node.name : scope, *signature, call.axes),
            cluster,
            {scope, scope, signature, node.at, {}, costs_ != nullptr ? costs_->of(scope) : std::nullopt}};
  }

  void add_operation(const Node& node, const std::vector<size_t>& sources, size_t cluster) {
    const Call* call = node.as<Call>();
    const size_t vertex = add_vertex(
        call != nullptr
            ? call_vertex(node, *call, cluster)
            : Diagram::Vertex{node.as<Check>() != nullptr ? VertexRole::Decision : VertexRole::Operation,
                              {(node.name.empty() ? "" : node.name + ": ") + text_of(node)},
                              cluster,
                              about_node(node)});
    for (const size_t source : sources) add_edge(source, vertex);
    for (const ValueId output : node.outputs)
      add_edge(vertex, add_tensor(output, VertexRole::Local, cluster, node.at));
    if (call == nullptr) return;
    diagram_.vertices[vertex].about.has_state = has_state_(*call->callee);
    auto input = node.inputs.begin();
    auto output = node.outputs.begin();
    for (const Port& port : call->callee->arguments) {
      add_ports(diagram_.vertices[vertex].about,
                {port.name, port.kind, port.incoming != kNone ? *input++ : kNone,
                 port.outgoing != kNone ? *output++ : kNone});
    }
  }

  void add_ports(Diagram::About& about, const ArgumentBinding& argument) const {
    for (const bool is_output : {false, true}) {
      const ValueId id = is_output ? argument.outgoing : argument.incoming;
      if (id != kNone && vertex_of_[static_cast<size_t>(id)] != kAbsent)
        about.ports.push_back({argument.name, vertex_of_[static_cast<size_t>(id)], is_output});
    }
  }

  Place add_block(std::string title, const Node& node, const Place& outer) {
    return {add_cluster({ClusterRole::Control, {std::move(title)}, outer.cluster, about_node(node)}),
            outer.instance};
  }

  void add_loop(const Node& node, const Loop& loop, const Place& place) {
    const std::vector<size_t> sources = vertices_of(node.inputs, place);
    const Place inside = add_block(text_of(node), node, place);
    for (size_t n = 0; n < loop.carried.size(); ++n)
      add_edge(sources[n], add_tensor(loop.carried[n], VertexRole::Local, inside.cluster, node.at));
    std::vector<size_t> deciders(sources.begin() + std::ssize(loop.carried), sources.end());
    if (loop.test) {
      add_nodes(loop.test->nodes, inside);
      deciders.push_back(vertex_of(loop.test->results[0], inside));
    }
    if (!deciders.empty()) {
      const size_t decision = add_vertex(
          {VertexRole::Decision, {loop.test ? "go on?" : "range"}, inside.cluster, about_node(node)});
      for (const size_t source : deciders) add_edge(source, decision, EdgeRole::Control);
    }
    add_nodes(loop.body.nodes, inside);
    for (size_t n = 0; n < loop.carried.size(); ++n) {
      const size_t result = vertex_of(loop.body.results[n], inside);
      add_edge(result, vertex_of(loop.carried[n], inside), EdgeRole::Feedback);
      add_edge(result, add_tensor(node.outputs[n], VertexRole::Local, place.cluster, node.at));
    }
  }

  void add_branch(const Node& node, const Branch& branch, const Place& place) {
    const size_t condition = vertex_of(node.inputs[0], place);
    std::vector<std::vector<size_t>> results;
    for (const Block* block : {&branch.then, &branch.otherwise}) {
      if (!block->nodes.empty())
        add_nodes(block->nodes, add_block(block == &branch.then ? "then" : "else", node, place));
      results.push_back(vertices_of(block->results, place));
    }
    const size_t decision =
        add_vertex({VertexRole::Decision, {text_of(node)}, place.cluster, about_node(node)});
    add_edge(condition, decision, EdgeRole::Control);
    for (size_t n = 0; n < node.outputs.size(); ++n) {
      for (const std::vector<size_t>& side : results) add_edge(side[n], decision);
      add_edge(decision, add_tensor(node.outputs[n], VertexRole::Local, place.cluster, node.at));
    }
  }

  void finish_port(const Port& port) {
    const size_t held = vertex_of(port.value(), kTopPlace);
    if (port.kind == Kind::State) add_edge(vertex_of(port.outgoing, kTopPlace), held, EdgeRole::Feedback);
    if (port.kind != Kind::Output) return;
    const Value& value = graph_.value(port.outgoing);
    if (diagram_.vertices[held].role == VertexRole::Output && value.name == port.name) return;
    add_edge(held, add_vertex({VertexRole::Output, label_of(shown_name(port.name), value), Diagram::kTop,
                               about_tensor(port.name, value, port.at)}));
  }

  /// Gives each its ports, and one that only hands tensors on a vertex that says so.
  void finish_instances() {
    for (InstanceId id = 1; id < std::ssize(graph_.instances); ++id) cluster_of(id, kTopPlace);
    std::vector<bool> is_filled(diagram_.clusters.size());
    for (const Diagram::Vertex& vertex : diagram_.vertices) is_filled[vertex.cluster] = true;
    for (const Diagram::Cluster& cluster : diagram_.clusters) is_filled[cluster.parent] = true;
    for (const auto& [id, cluster] : clusters_) {
      Diagram::About& about = diagram_.clusters[cluster].about;
      for (const ArgumentBinding& argument : graph_.instance(id).arguments) add_ports(about, argument);
      if (is_filled[cluster]) continue;
      const size_t idle = add_vertex({VertexRole::Operation,
                                      {"computes nothing"},
                                      cluster,
                                      {.scope = about.scope, .signature = about.signature, .at = about.at}});
      for (const Diagram::Port& port : about.ports) add_edge(port.tensor, idle);
    }
  }

  /// So that closing an instance or a kernel hides nothing that is used outside it.
  void lift_shared_tensors() {
    const ClusterTree tree(diagram_);
    const auto lift = [&](size_t tensor, size_t user) {
      Diagram::Vertex& vertex = diagram_.vertices[tensor];
      if (vertex.role != VertexRole::Local && vertex.role != VertexRole::Constant) return;
      const size_t common = tree.common(vertex.cluster, user);
      while (vertex.cluster != common && diagram_.clusters[vertex.cluster].role != ClusterRole::Control)
        vertex.cluster = diagram_.clusters[vertex.cluster].parent;
    };
    for (const Diagram::Edge& edge : diagram_.edges) lift(edge.from, diagram_.vertices[edge.to].cluster);
    for (const Diagram::Cluster& cluster : diagram_.clusters) {
      for (const Diagram::Port& port : cluster.about.ports) lift(port.tensor, cluster.parent);
    }
  }

  void label_tensors() {
    for (ValueId id = 0; id < std::ssize(vertex_of_); ++id) {
      const size_t vertex = vertex_of_[static_cast<size_t>(id)];
      if (vertex == kAbsent || !diagram_.vertices[vertex].label.empty()) continue;
      const Value& value = graph_.value(id);
      const Diagram::Cluster& cluster = diagram_.clusters[diagram_.vertices[vertex].cluster];
      const std::string scope =
          shows_instances_ || cluster.role == ClusterRole::Kernel ? cluster.about.scope : "";
      std::optional<std::string> title = title_below(scope, id);
      // An early version of an output has the caller's name, and the equations around it have the callee's.
      const bool has_alias = !title && shows_instances_ && scope_path(graph_, value.instance) == scope;
      if (!title)
        title = (has_alias ? shown_name(value.alias) + " → " : "") + names_[static_cast<size_t>(id)];
      // What a pass computed may come from made-up weights.
      if (constants_.contains(id) && kernels_.empty())
        *title += " = " + print::tensor_summary(constants_.at(id));
      diagram_.vertices[vertex].label = label_of(*title, value);
    }
  }

  const Graph& graph_;
  bool shows_instances_;
  const TensorLabeller& labeller_;
  const Costs* costs_;
  std::span<const FusedKernel> kernels_;
  std::vector<std::string> names_;
  std::vector<size_t> vertex_of_;
  std::map<InstanceId, size_t> clusters_;
  std::map<const Node*, size_t> kernel_of_;
  std::map<size_t, size_t> kernel_clusters_;
  std::map<ValueId, const Port*> variables_;
  std::map<ValueId, Tensor> constants_;
  std::multimap<ValueId, const Port*> outputs_;
  std::set<Diagram::Edge> edges_;
  CalleeState has_state_;
  Diagram diagram_;
};

}  // namespace

Diagram diagram_of(const Graph& graph, bool shows_instances, const TensorLabeller& labeller,
                   const Costs* costs, std::span<const FusedKernel> kernels) {
  return DiagramBuilder(graph, shows_instances, labeller, costs, kernels).build();
}

Diagram::Label instance_label(const std::string& scope, const Signature& signature,
                              const std::vector<MapAxis>& axes) {
  Diagram::Label label = {(scope.empty() ? "" : scope + ": ") + signature.component +
                          print::for_clause(print::axes_text(axes))};
  const std::vector<std::string> settings = print::settings_text(signature, scope.empty());
  if (!settings.empty()) label.push_back(print::comma_list(settings));
  return label;
}

}  // namespace hdfg
