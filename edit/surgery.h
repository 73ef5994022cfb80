// Changes to a graph by flat name or glob. Each takes a program and gives a new one, with its hierarchy, or
// throws Error where a name matches nothing, a type or a shape does not fit, or there would be a cycle.
#pragma once

#include <string>
#include <vector>

#include "edit/component.h"
#include "hdfg/graph.h"

namespace hdfg::edit {

/// Each item is `TENSOR` or `PORT=TENSOR`.
struct Cut {
  std::vector<std::string> inputs = {};
  /// They take the place of the design's own, unless each starts with `+`.
  std::vector<std::string> outputs = {};
};

/// What lies between those tensors, pruned.
[[nodiscard]] Program cut(const Program& program, const Cut& ends);

/// One instance as the top. An argument that was fed a known tensor becomes a param with that value.
[[nodiscard]] Program extract(const Program& program, const std::string& scope);

// These leave what is no longer needed to `prune`, so that a later step finds the names that it would have
// found before.

/// What read the tensors that match `old_edges` reads the one called `new_edge`.
[[nodiscard]] Program reroute(const Program& program, const std::string& old_edges,
                              const std::string& new_edge);
/// A new instance stands between each tensor and its readers.
[[nodiscard]] Program insert(const Program& program, const std::string& edges, const Component& component);
/// Each instance becomes one of the component. A private param or state keeps its value if its name and shape
/// stay.
[[nodiscard]] Program replace(const Program& program, const std::string& scopes, const Component& component);

}  // namespace hdfg::edit
