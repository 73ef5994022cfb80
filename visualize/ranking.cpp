#include "visualize/ranking.h"

#include <algorithm>
#include <numeric>

#include "visualize/cluster_tree.h"

namespace hdfg {
namespace {

/// The edges' numbers, each after those that lead to it.
std::vector<size_t> edges_in_order(const Diagram& diagram) {
  std::vector<size_t> order(diagram.edges.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](size_t n) { return std::min(diagram.edges[n].from, diagram.edges[n].to); });
  return order;
}

/// Ranks each body alone, with the clusters in it as tall vertices.
class NestedRanks {
 public:
  explicit NestedRanks(const Diagram& diagram)
      : diagram_(diagram),
        tree_(diagram),
        vertices_(diagram.vertices.size()),
        clusters_(diagram.clusters.size()) {}

  std::vector<size_t> lengths() && {
    std::vector<std::vector<size_t>> bodies(clusters_.size());
    for (const size_t n : edges_in_order(diagram_)) {
      const Diagram::Edge& edge = diagram_.edges[n];
      if (edge.role != Diagram::Edge::Role::Feedback)
        bodies[tree_.common(diagram_.vertices[edge.from].cluster, diagram_.vertices[edge.to].cluster)]
            .push_back(n);
    }
    std::vector<size_t> lengths(diagram_.edges.size(), 1);
    for (size_t body = bodies.size(); body-- > 0;) {
      for (const size_t n : bodies[body]) lengths[n] = rank_edge(diagram_.edges[n], body);
    }
    return lengths;
  }

 private:
  struct Extent {
    size_t top = 0;  ///< In the cluster around it.
    size_t height = 1;
    bool is_left = false;  ///< An edge has been seen that leaves it.
  };

  /// The member of `body` that is or holds the vertex, and the vertex's rank in that.
  std::pair<Extent*, size_t> member_of(size_t vertex, size_t body) {
    Extent* member = &vertices_[vertex];
    size_t rank = 0;
    for (size_t cluster = diagram_.vertices[vertex].cluster; cluster != body;
         cluster = diagram_.clusters[cluster].parent) {
      rank += member->top;
      clusters_[cluster].height = std::max(clusters_[cluster].height, member->top + member->height);
      member = &clusters_[cluster];
    }
    return {member, rank};
  }

  size_t rank_edge(const Diagram::Edge& edge, size_t body) {
    const auto [from, out] = member_of(edge.from, body);
    const auto [to, in] = member_of(edge.to, body);
    // An instance may read its own output, which cannot be both above and below it.
    if (to->is_left && from->top > to->top) return 1;
    from->is_left = true;
    to->top = std::max(to->top, from->top + from->height);
    clusters_[body].height = std::max(clusters_[body].height, to->top + to->height);
    return from->height - out + in;
  }

  const Diagram& diagram_;
  ClusterTree tree_;
  std::vector<Extent> vertices_;
  std::vector<Extent> clusters_;
};

std::vector<size_t> earliest_ranks(const Diagram& diagram, const std::vector<size_t>& lengths) {
  std::vector<size_t> ranks(diagram.vertices.size());
  for (const size_t n : edges_in_order(diagram)) {
    const auto [first, second] = std::minmax(diagram.edges[n].from, diagram.edges[n].to);
    ranks[second] = std::max(ranks[second], ranks[first] + lengths[n]);
  }
  return ranks;
}

/// The time of a layout follows the number of nodes that dot works with: the vertices, one for each rank that
/// an edge crosses, and the borders of the clusters.
size_t layout_size(const Diagram& diagram) {
  const std::vector<size_t> lengths = least_lengths(diagram);
  const std::vector<size_t> ranks = earliest_ranks(diagram, lengths);
  const std::vector<size_t> order = edges_in_order(diagram);
  const auto ends_of = [&](size_t n) { return std::minmax(diagram.edges[n].from, diagram.edges[n].to); };
  // What has one reader, as a weight does, sinks to just above it. So does any source.
  std::vector<size_t> lowest(ranks.size(), ~size_t{0});
  std::vector<size_t> readers(ranks.size());
  for (const size_t n : order) ++readers[ends_of(n).first];
  const auto settled = [&](size_t vertex) {
    return readers[vertex] == 1 || (readers[vertex] > 1 && ranks[vertex] == 0) ? lowest[vertex]
                                                                               : ranks[vertex];
  };
  for (auto n = order.rbegin(); n != order.rend(); ++n)
    lowest[ends_of(*n).first] =
        std::min(lowest[ends_of(*n).first], settled(ends_of(*n).second) - lengths[*n]);
  size_t size = diagram.vertices.size() + 2 * diagram.clusters.size();
  for (const size_t n : order) size += settled(ends_of(n).second) - settled(ends_of(n).first) - 1;
  return size;
}

}  // namespace

std::vector<size_t> least_lengths(const Diagram& diagram) { return NestedRanks(diagram).lengths(); }

size_t last_in_rank(const Diagram& diagram) {
  const std::vector<size_t> ranks = earliest_ranks(diagram, least_lengths(diagram));
  return static_cast<size_t>(std::ranges::max_element(ranks) - ranks.begin());
}

bool can_lay_out(const Diagram& diagram) {
  constexpr size_t kLargestLayout = 8000;
  return layout_size(diagram) <= kLargestLayout;
}

}  // namespace hdfg
