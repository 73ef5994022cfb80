#include "visualize/hiding.h"

#include <algorithm>
#include <set>

namespace hdfg {
namespace {

constexpr size_t kDropped = ~size_t{0};

/// Keeps the clusters that hold a vertex, each after its parent.
void renumber_clusters(Diagram& diagram) {
  std::vector<size_t> places(diagram.clusters.size(), kDropped);
  std::vector<Diagram::Cluster> kept;
  const auto place_of = [&](const auto& self, size_t cluster) -> size_t {
    if (places[cluster] != kDropped) return places[cluster];
    if (cluster != Diagram::kTop)
      diagram.clusters[cluster].parent = self(self, diagram.clusters[cluster].parent);
    kept.push_back(std::move(diagram.clusters[cluster]));
    return places[cluster] = kept.size() - 1;
  };
  place_of(place_of, Diagram::kTop);
  for (Diagram::Vertex& vertex : diagram.vertices) vertex.cluster = place_of(place_of, vertex.cluster);
  diagram.clusters = std::move(kept);
}

/// Marks all that can be reached from the marked vertices.
void spread(const Diagram& diagram, bool is_forward, std::vector<bool>& marks) {
  std::vector<std::vector<size_t>> next(marks.size());
  for (const Diagram::Edge& edge : diagram.edges)
    next[is_forward ? edge.from : edge.to].push_back(is_forward ? edge.to : edge.from);
  std::vector<size_t> waiting;
  for (size_t n = 0; n < marks.size(); ++n) {
    if (marks[n]) waiting.push_back(n);
  }
  while (!waiting.empty()) {
    const size_t vertex = waiting.back();
    waiting.pop_back();
    for (const size_t reached : next[vertex]) {
      if (!marks[reached]) waiting.push_back(reached);
      marks[reached] = true;
    }
  }
}

std::vector<bool> vertices_where(const Diagram& diagram,
                                 const std::function<bool(const Diagram::Vertex&)>& test) {
  std::vector<bool> marks;
  for (const Diagram::Vertex& vertex : diagram.vertices) marks.push_back(test(vertex));
  return marks;
}

bool is_in_scope(const std::string& inner, const std::string& outer) {
  return inner == outer || inner.starts_with(outer + '/');
}

/// The steps of an instance, and all those of a kernel that has one of them.
std::vector<bool> steps_in(const Diagram& diagram, const std::string& scope) {
  const auto is_own = [&](const Diagram::Vertex& vertex) { return is_in_scope(vertex.about.scope, scope); };
  std::set<size_t> kernels;
  for (const Diagram::Vertex& vertex : diagram.vertices) {
    if (is_own(vertex) && diagram.clusters[vertex.cluster].role == Diagram::Cluster::Role::Kernel)
      kernels.insert(vertex.cluster);
  }
  return vertices_where(diagram, [&](const Diagram::Vertex& vertex) {
    return is_own(vertex) || kernels.contains(vertex.cluster) ||
           is_in_scope(diagram.clusters[vertex.cluster].about.scope, scope);
  });
}

}  // namespace

Diagram pruned(Diagram diagram, const std::vector<bool>& stays) {
  std::vector<size_t> places(stays.size(), kDropped);
  std::vector<Diagram::Vertex> kept;
  for (size_t n = 0; n < stays.size(); ++n) {
    if (!stays[n]) continue;
    places[n] = kept.size();
    kept.push_back(std::move(diagram.vertices[n]));
  }
  diagram.vertices = std::move(kept);
  renumber_clusters(diagram);
  for (Diagram::Edge& edge : diagram.edges) edge = {places[edge.from], places[edge.to], edge.role};
  std::erase_if(diagram.edges,
                [](const Diagram::Edge& edge) { return edge.from == kDropped || edge.to == kDropped; });
  const auto renumber_ports = [&](Diagram::About& about) {
    for (Diagram::Port& port : about.ports) port.tensor = places[port.tensor];
    std::erase_if(about.ports, [](const Diagram::Port& port) { return port.tensor == kDropped; });
  };
  for (Diagram::Vertex& vertex : diagram.vertices) renumber_ports(vertex.about);
  for (Diagram::Cluster& cluster : diagram.clusters) renumber_ports(cluster.about);
  return diagram;
}

std::vector<bool> find_params(const Diagram& diagram) {
  using enum Diagram::Vertex::Role;
  const auto is_given = [](const Diagram::Vertex& vertex) {
    return vertex.role == Param || vertex.role == Constant;
  };
  // What a loop computes may depend on its index.
  std::vector<bool> varies = vertices_where(diagram, [&](const Diagram::Vertex& vertex) {
    return vertex.role == Input || vertex.role == State || vertex.about.has_state ||
           (!is_given(vertex) && diagram.clusters[vertex.cluster].role == Diagram::Cluster::Role::Control);
  });
  spread(diagram, true, varies);
  std::vector<bool> is_result(varies.size());
  for (size_t n = 0; n < varies.size(); ++n) is_result[n] = diagram.vertices[n].role == Output && !varies[n];
  for (const Diagram::Edge& edge : diagram.edges) {
    if (edge.role == Diagram::Edge::Role::Feedback && !varies[edge.from]) is_result[edge.from] = true;
  }
  spread(diagram, false, is_result);
  std::vector<bool> params(varies.size());
  for (size_t n = 0; n < varies.size(); ++n)
    params[n] = is_given(diagram.vertices[n]) || (!varies[n] && !is_result[n]);
  return params;
}

Diagram without_params(Diagram diagram) {
  std::vector<bool> stays = find_params(diagram);
  stays.flip();
  return pruned(std::move(diagram), stays);
}

Diagram without_unused_constants(Diagram diagram) {
  std::vector<bool> stays = vertices_where(
      diagram, [](const Diagram::Vertex& vertex) { return vertex.role != Diagram::Vertex::Role::Constant; });
  for (const Diagram::Edge& edge : diagram.edges) stays[edge.from] = true;
  return pruned(std::move(diagram), stays);
}

Diagram without_state(Diagram diagram) {
  const std::vector<bool> stays = vertices_where(
      diagram, [](const Diagram::Vertex& vertex) { return vertex.role != Diagram::Vertex::Role::State; });
  std::set<std::string> names;
  for (size_t n = 0; n < stays.size(); ++n) {
    if (!stays[n]) names.insert(diagram.vertices[n].about.name);
  }
  for (const Diagram::Edge& edge : diagram.edges) {
    if (!stays[edge.from] || !stays[edge.to])
      diagram.vertices[stays[edge.to] ? edge.to : edge.from].about.has_state = true;
  }
  // A loop carries versions of the state.
  std::erase_if(diagram.edges, [&](const Diagram::Edge& edge) {
    return edge.role == Diagram::Edge::Role::Feedback && names.contains(diagram.vertices[edge.to].about.name);
  });
  return pruned(std::move(diagram), stays);
}

Diagram focused_on(Diagram diagram, const std::string& scope) {
  using enum Diagram::Vertex::Role;
  const std::vector<bool> is_inside = steps_in(diagram, scope);
  std::vector<bool> stays = is_inside;
  std::vector<bool> is_written(stays.size());
  for (const Diagram::Edge& edge : diagram.edges) {
    if (is_inside[edge.from]) stays[edge.to] = is_written[edge.to] = true;
    if (is_inside[edge.to]) stays[edge.from] = true;
  }
  std::vector<bool> is_read_outside(stays.size());
  for (const Diagram::Edge& edge : diagram.edges) {
    if (!is_inside[edge.to]) is_read_outside[edge.from] = true;
  }
  for (size_t n = 0; n < stays.size(); ++n) {
    Diagram::Vertex& vertex = diagram.vertices[n];
    if (is_inside[n]) continue;
    vertex.cluster = Diagram::kTop;
    stays[n] = stays[n] && vertex.is_tensor();
    if (vertex.role == Local && is_written[n] && is_read_outside[n]) vertex.role = Output;
    if ((vertex.role == Local || vertex.role == Output) && !is_written[n]) vertex.role = Input;
  }
  // The instance becomes the top, and the clusters around it go.
  diagram.clusters[Diagram::kTop].about = {};
  for (Diagram::Cluster& cluster : std::span(diagram.clusters).subspan(1)) {
    if (cluster.role == Diagram::Cluster::Role::Kernel ||
        !(cluster.about.scope.empty() || is_in_scope(scope, cluster.about.scope)))
      continue;
    const bool is_own = cluster.about.scope == scope;
    if (is_own && cluster.role == Diagram::Cluster::Role::Control) continue;
    if (is_own)
      diagram.clusters[Diagram::kTop].about = {
          .signature = cluster.about.signature, .at = cluster.about.at, .work = cluster.about.work};
    cluster.role = Diagram::Cluster::Role::Group;
  }
  return without_groups(pruned(std::move(diagram), stays));
}

Diagram::Vertex block_of(const Diagram::Cluster& cluster) {
  const bool is_group =
      cluster.role == Diagram::Cluster::Role::Group || cluster.role == Diagram::Cluster::Role::Control;
  return {is_group ? Diagram::Vertex::Role::Group : Diagram::Vertex::Role::Call, cluster.label,
          cluster.parent, cluster.about};
}

Diagram collapsed(Diagram diagram, const std::vector<bool>& is_closed) {
  std::vector<size_t> outermost(diagram.clusters.size(), kDropped);
  for (size_t n = 1; n < outermost.size(); ++n) {
    outermost[n] = outermost[diagram.clusters[n].parent];
    if (outermost[n] == kDropped && is_closed[n]) outermost[n] = n;
  }
  // A block takes the place of its last vertex, which comes after all that it reads.
  std::vector<size_t> blocks(diagram.clusters.size(), kDropped);
  std::vector<size_t> stand_ins(diagram.vertices.size());
  std::vector<bool> stays(stand_ins.size(), true);
  for (size_t n = stand_ins.size(); n-- > 0;) {
    const size_t closed = outermost[diagram.vertices[n].cluster];
    const bool has_state =
        diagram.vertices[n].role == Diagram::Vertex::Role::State || diagram.vertices[n].about.has_state;
    if (closed != kDropped && blocks[closed] == kDropped) {
      blocks[closed] = n;
      diagram.vertices[n] = block_of(diagram.clusters[closed]);
    }
    stand_ins[n] = closed == kDropped ? n : blocks[closed];
    stays[n] = stand_ins[n] == n;
    if (has_state) diagram.vertices[stand_ins[n]].about.has_state = true;
  }
  // An instance need not read all its arguments.
  for (const size_t block : blocks) {
    for (const Diagram::Port& port :
         block == kDropped ? std::vector<Diagram::Port>() : diagram.vertices[block].about.ports) {
      if (!port.is_output) diagram.edges.push_back({port.tensor, block, Diagram::Edge::Role::Data});
    }
  }
  std::set<Diagram::Edge> seen;
  for (Diagram::Edge& edge : diagram.edges) edge = {stand_ins[edge.from], stand_ins[edge.to], edge.role};
  std::erase_if(diagram.edges,
                [&](const Diagram::Edge& edge) { return edge.from == edge.to || !seen.insert(edge).second; });
  // That a block reads what it has written is its own affair.
  std::erase_if(diagram.edges, [&](const Diagram::Edge& edge) {
    return edge.role != Diagram::Edge::Role::Feedback && diagram.vertices[edge.from].is_tensor() &&
           seen.contains({edge.to, edge.from, Diagram::Edge::Role::Data});
  });
  for (Diagram::Vertex& vertex : diagram.vertices) {
    for (Diagram::Port& port : vertex.about.ports) port.tensor = stand_ins[port.tensor];
  }
  return pruned(std::move(diagram), stays);
}

Diagram without_groups(Diagram diagram) {
  std::vector<size_t> homes(diagram.clusters.size());
  for (size_t n = 1; n < homes.size(); ++n) {
    Diagram::Cluster& cluster = diagram.clusters[n];
    cluster.parent = homes[cluster.parent];
    homes[n] = cluster.role == Diagram::Cluster::Role::Group ? cluster.parent : n;
  }
  for (Diagram::Vertex& vertex : diagram.vertices) vertex.cluster = homes[vertex.cluster];
  renumber_clusters(diagram);
  return diagram;
}

}  // namespace hdfg
