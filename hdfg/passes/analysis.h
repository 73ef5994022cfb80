// Questions about equations that passes and lowerings share.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "hdfg/facts.h"
#include "hdfg/graph.h"

namespace hdfg {

/// Where in an equation an expression stands.
struct Context {
  Facts facts;
  std::vector<Range> ranges = {};  ///< Those around it, outermost first.
  bool is_conditional = false;     ///< A condition or a filter may skip it.

  [[nodiscard]] Context inside(std::span<const Range> more) const;
};

using ContextRule = std::function<Expr(const Expr&, const Context&)>;
/// As `rewrite`, and tells `rule` where each node stands.
[[nodiscard]] Expr rewrite_in_context(const Expr& root, const Context& context, const ContextRule& rule);
void visit_in_context(const Expr& root, const Context& context,
                      const std::function<void(const Expr&, const Context&)>& visitor);

/// Settles the comparisons, `//`, `%`, `min` and `max` of indices that the context decides.
[[nodiscard]] Expr simplify_in_context(const Expr& root, const Context& context);

/// The value that a Read of `node` reads.
[[nodiscard]] inline ValueId value_read_by(const Node& node, const Expr& access) {
  return node.inputs[static_cast<size_t>(access->slot)];
}

[[nodiscard]] bool uses_index(const Expr& expr, const std::string& index);
/// `end - begin`, where the bounds read no data. It is negative for some empty ranges.
[[nodiscard]] std::optional<Dim> extent_of(const Range& range);
/// Whether the bounds are polynomials that use none of the ranges' own indices.
[[nodiscard]] bool is_rectangular(std::span<const Range> ranges);
/// Whether different combinations of `ranges` are shown to give different subscripts. `facts` holds outside
/// them.
[[nodiscard]] bool is_injective(std::span<const Expr> subscripts, std::span<const Range> ranges,
                                const Facts& facts);

/// Whether each subscript is shown to be inside its axis.
[[nodiscard]] bool proves_inside(std::span<const Expr> subscripts, const Shape& shape, const Facts& facts);
/// Whether running the node could report an error. `facts` holds in its block.
[[nodiscard]] bool may_fail(const Graph& graph, const Node& node, const Facts& facts);

/// What an update stores, given the element that was there.
[[nodiscard]] Expr updated(const Equation& equation, const Expr& element);

/// `outer` and the conditions of the checks that start `nodes`.
[[nodiscard]] Facts facts_within(const std::vector<Node>& nodes, Facts outer);

/// Changes one list of nodes, whose `results` are used after it. `facts` holds before its first node.
using BlockRule =
    std::function<void(Graph&, std::vector<Node>& nodes, const std::vector<ValueId>& results, const Facts&)>;
enum class BlockOrder : uint8_t { OuterFirst, InnerFirst };
/// A copy of `program` with `rule` applied to the top graph's nodes and to each block. Callees stay as they
/// are.
[[nodiscard]] Program rewrite_blocks(const Program& program, BlockOrder order, const BlockRule& rule);

/// The values that leave the graph through its ports.
[[nodiscard]] std::vector<ValueId> results_of(const Graph& graph);

}  // namespace hdfg
