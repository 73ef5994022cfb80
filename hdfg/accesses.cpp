#include "hdfg/accesses.h"

namespace hdfg {

bool has_unproven_access(const Graph& graph, const Node& node, Facts facts) {
  bool found = false;
  const auto check = [&](const std::vector<Expr>& subscripts, const Shape& sizes, const Facts& there) {
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      found = found || !there.proves_within(subscripts[axis], sizes[axis]);
  };
  if (const auto* equation = node.as<Equation>()) {
    for (const Range& range : equation->ranges) facts.enter(range);
    check(equation->target, graph.value(node.outputs[0]).shape, facts);
  }
  for_each_expr(node, [&](const Expr& root) {
    if (found) return;
    visit_accesses(root, facts, [&](const Expr& access, const Facts& there) {
      if (access->op == Op::Pick) return check(access->args, {std::ssize(access->args) - 1}, there);
      check(access->args, graph.value(node.inputs[static_cast<size_t>(access->slot)]).shape, there);
    });
  });
  return found;
}

}  // namespace hdfg
