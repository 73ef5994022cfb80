#include "visualize/view.h"

#include <algorithm>
#include <numeric>

#include "visualize/cluster_tree.h"
#include "visualize/hiding.h"

namespace hdfg {
namespace {

/// A view with less than this share of the budget has room for more.
constexpr size_t kSparseShare = 8;

/// Of each cluster, its own vertices and its children.
std::vector<size_t> member_counts(const Diagram& diagram) {
  std::vector<size_t> counts(diagram.clusters.size());
  for (const Diagram::Vertex& vertex : diagram.vertices) ++counts[vertex.cluster];
  for (const Diagram::Cluster& cluster : std::span(diagram.clusters).subspan(1)) ++counts[cluster.parent];
  return counts;
}

bool is_all_open(const Diagram& diagram, const View& view) {
  return std::ranges::count(closed_in(diagram, view), true) == 0;
}

View deepest_view(const Diagram& diagram, size_t budget) {
  const auto fits = [&](const View& view) { return visible_count(diagram, view) <= budget; };
  View view{0};
  if (!fits(view)) return {0, true};
  while (!is_all_open(diagram, view) && fits({view.depth + 1})) ++view.depth;
  const View folded{view.depth + 1, true};
  const bool is_sparse = visible_count(diagram, view) < budget / kSparseShare;
  return is_sparse && !is_all_open(diagram, view) && fits(folded) ? folded : view;
}

}  // namespace

std::vector<bool> closed_in(const Diagram& diagram, const View& view) {
  using enum Diagram::Cluster::Role;
  std::vector<bool> is_closed(diagram.clusters.size());
  std::vector<int> levels(diagram.clusters.size());
  for (size_t n = 1; n < levels.size(); ++n) {
    const Diagram::Cluster& cluster = diagram.clusters[n];
    const bool is_level = cluster.role == Instance || cluster.role == Kernel;
    levels[n] = levels[cluster.parent] + (is_level ? 1 : 0);
    is_closed[n] = is_level                ? levels[n] > view.depth
                   : cluster.role == Group ? view.is_folded
                                           : view.closes_blocks;
  }
  return is_closed;
}

size_t visible_count(const Diagram& diagram, const View& view) {
  const std::vector<size_t> members = member_counts(diagram);
  std::vector<bool> is_hidden = closed_in(diagram, view);
  size_t count = members[Diagram::kTop];
  for (size_t n = 1; n < members.size(); ++n) {
    is_hidden[n] = is_hidden[n] || is_hidden[diagram.clusters[n].parent];
    if (!is_hidden[n]) count += members[n];
  }
  return count;
}

View fitted_view(const Diagram& diagram, size_t budget) {
  const View with_params = deepest_view(diagram, budget);
  if (!with_params.is_folded) return with_params;
  const Diagram lean = without_params(diagram);
  View view = deepest_view(lean, budget);
  view.closes_blocks = visible_count(lean, view) > budget;
  view.hides_params =
      visible_count(diagram, view) > std::max(visible_count(lean, view), budget / kSparseShare);
  return view;
}

std::vector<bool> closed_beyond(const Diagram& diagram, size_t budget) {
  const ClusterTree tree(diagram);
  const std::vector<size_t> members = member_counts(diagram);
  std::vector<size_t> order(members.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, {}, [&](size_t cluster) { return tree.depth(cluster); });
  std::vector<bool> is_closed(members.size());
  size_t count = members[Diagram::kTop];
  for (const size_t n : order) {
    const Diagram::Cluster& cluster = diagram.clusters[n];
    is_closed[n] = is_closed[cluster.parent] || count + members[n] > budget;
    if (!is_closed[n]) count += members[n];
  }
  return is_closed;
}

}  // namespace hdfg
