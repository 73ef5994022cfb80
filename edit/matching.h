// Finds tensors and instances by flat name or glob, without flattening.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg::edit {

/// Whether it is the name, in either spelling, or a glob for it. `*` also matches `/`.
[[nodiscard]] bool matches(const std::string& pattern, const std::string& name);

/// A tensor, in the graph that `path` leads to.
struct Edge {
  std::string name;
  std::vector<std::string> path;
  ValueId value;
  /// Where the name is that of an argument that an instance reads, the edge is only that use of the tensor.
  struct Reader {
    std::string label;  ///< Of the call.
    size_t slot;
    InstanceId opened;  ///< In a flat graph, in the place of those.
  };
  std::optional<Reader> reader = {};
};

/// `h` is the last version of a tensor, and `h@1` its first. `scope/argument` is what that argument became.
/// Throws Error if there is none.
[[nodiscard]] std::vector<Edge> find_edges(const Program& program, const std::string& pattern);

/// An instance, in the graph that `path` leads to.
struct Scope {
  std::string name;
  std::vector<std::string> path;
  std::string label;
  InstanceId opened = kNone;  ///< If it is no call.
};

/// None of them is inside another. Throws Error if there is none.
[[nodiscard]] std::vector<Scope> find_scopes(const Program& program, const std::string& pattern);

}  // namespace hdfg::edit
