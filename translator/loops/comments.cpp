#include "translator/loops/comments.h"

#include <algorithm>
#include <unordered_map>

#include "hdfg/passes/analysis.h"
#include "hdfg/print/equation.h"

namespace hdfg::loops {
namespace {

/// The outermost part that is used twice and holds a reduction, but is in none.
std::optional<Expr> repeated_reduction(const Expr& root) {
  std::unordered_map<const Expr::Node*, int> uses;
  std::vector<Expr> parts = {root};
  for (size_t n = 0; n < parts.size(); ++n) {
    const Expr part = parts[n];
    if (part->op == Op::Reduce) continue;
    for (const Expr& arg : part->args) {
      if (++uses[arg.id()] == 1) parts.push_back(arg);
    }
  }
  const auto found = std::ranges::find_if(
      parts, [&](const Expr& part) { return uses[part.id()] > 1 && contains(part, Op::Reduce); });
  return found == parts.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

std::vector<std::string> equation_lines(const Graph& graph, const Node& node) {
  const Equation& equation = *node.as<Equation>();
  const ValueNames names = names_within(graph, node.instance);
  const std::optional<Expr> repeated = repeated_reduction(equation.value);
  if (!repeated || !is_rectangular(equation.ranges)) return {equation_text(graph, node, names)};

  // A graph of just these two equations: the node's inputs, then its output, then the part.
  Graph small{.instances = {graph.instance(0)}};
  Node whole{.op = equation};
  for (const ValueId input : node.inputs) whole.inputs.push_back(small.add(graph.value(input)));
  whole.outputs = {small.add(graph.value(node.outputs[0]))};
  Equation part{equation.ranges, {}, *repeated};
  Shape shape;
  for (const Range& range : part.ranges) {
    part.target.push_back(index_expr(range.index));
    shape.push_back(*as_dim(range.end));
  }
  const Expr element = read(static_cast<int>(whole.inputs.size()), part.value->type, part.target);
  const Node first{part, whole.inputs, {small.add({"part", element->type, std::move(shape)})}};
  whole.inputs.push_back(first.outputs[0]);
  whole.as<Equation>()->value =
      rewrite(equation.value, [&](const Expr& expr) { return expr.id() == repeated->id() ? element : expr; });
  const ValueNames small_names = [&](ValueId id) {
    if (id == first.outputs[0]) return std::string("part");
    return names(id == whole.outputs[0] ? node.outputs[0] : node.inputs[static_cast<size_t>(id)]);
  };
  return {equation_text(small, first, small_names), equation_text(small, whole, small_names)};
}

}  // namespace hdfg::loops
