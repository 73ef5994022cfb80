// What a node needs from around it, with its blocks and its callees.
#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg::edit {

/// The values that it uses and does not define, in order, each once.
[[nodiscard]] std::vector<ValueId> free_values(const Node& node);
/// Whether it uses the variable of a loop around it.
[[nodiscard]] bool uses_outer_index(const Node& node);
/// A constant, or one number everywhere.
[[nodiscard]] bool is_literal(const Node& node);
[[nodiscard]] inline bool is_size_check(const Node& node) {
  return node.as<Check>() != nullptr && node.inputs.empty();
}

/// Remembers its answers for callees, which must outlive it.
class SymbolFinder {
 public:
  using Symbols = std::set<std::string>;

  void add(const Graph& graph, const Node& node, Symbols& symbols);
  /// Those in the shapes and the defaults of its ports.
  static void add_ports(const Graph& graph, Symbols& symbols);

 private:
  const Symbols& of_callee(const Graph& callee);

  std::unordered_map<const Graph*, Symbols> callees_;
};

}  // namespace hdfg::edit
