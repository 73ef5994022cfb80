// Small edits that several passes make to a graph.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg {

using Replacements = std::unordered_map<ValueId, ValueId>;
/// Follows replacements of replacements too.
[[nodiscard]] ValueId replacement_for(ValueId value, const Replacements& replacements);
/// In every node, block and port.
void replace_values(Graph& graph, const Replacements& replacements);

using KnownTensors = std::unordered_map<ValueId, Tensor>;
/// The constants of the graph, those in blocks too.
[[nodiscard]] KnownTensors constants_of(const Graph& graph);
/// Whether `part` of the equation `node` reads only constants, and uses no symbol and no index but `ranges`.
[[nodiscard]] bool is_known_over(const Node& node, const Expr& part, std::span<const Range> ranges,
                                 const KnownTensors& constants);
/// Such a part for each combination of `ranges`, which have fixed sizes and start at 0. Nothing if it fails.
[[nodiscard]] std::optional<Tensor> tabulate(Graph& graph, const Node& node, const Expr& part,
                                             const std::vector<Range>& ranges, const KnownTensors& constants);

/// Appends a constant to `nodes` and to the inputs of `reader`, and gives its element at `subscripts`.
[[nodiscard]] Expr read_new_constant(Graph& graph, std::vector<Node>& nodes, Node& reader, std::string name,
                                     Tensor data, std::vector<Expr> subscripts);

/// The ranges and the target of a plain definition.
[[nodiscard]] Equation over_all_of(const Shape& shape);
/// An update of a box or a triangle of its base, as a definition of every element.
[[nodiscard]] std::optional<Node> as_choice(const Graph& graph, const Node& update);

}  // namespace hdfg
