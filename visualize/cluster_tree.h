// Questions about how a diagram's clusters nest.
#pragma once

#include <vector>

#include "visualize/diagram.h"

namespace hdfg {

class ClusterTree {
 public:
  ClusterTree() = default;
  explicit ClusterTree(const Diagram& diagram) {
    for (const Diagram::Cluster& cluster : std::span(diagram.clusters).subspan(1)) add(cluster.parent);
  }

  /// Takes note of the next cluster.
  void add(size_t parent) { places_.push_back({parent, depth(parent) + 1}); }

  [[nodiscard]] size_t depth(size_t cluster) const { return places_[cluster].depth; }

  /// The innermost cluster that is or holds both.
  [[nodiscard]] size_t common(size_t first, size_t second) const {
    while (first != second) {
      size_t& deeper = depth(first) > depth(second) ? first : second;
      deeper = places_[deeper].parent;
    }
    return first;
  }

  /// The child of `outer` that is or holds `inner`.
  [[nodiscard]] size_t child_toward(size_t outer, size_t inner) const {
    while (places_[inner].parent != outer) inner = places_[inner].parent;
    return inner;
  }

 private:
  struct Place {
    size_t parent;
    size_t depth;
  };
  std::vector<Place> places_ = {{Diagram::kTop, 0}};
};

}  // namespace hdfg
