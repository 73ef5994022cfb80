#include <algorithm>

#include "hdfg/passes/digits.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

Reduction reduction_for(Op update) {
  switch (update) {
    case Op::Mul: return Reduction::Prod;
    case Op::Max: return Reduction::Max;
    case Op::Min: return Reduction::Min;
    default: return Reduction::Sum;
  }
}

/// Moves the ranges that the target does not use into a reduction.
void gather_terms(Equation& equation, const Value& output, const Facts& facts) {
  // A narrower output is rounded after each term.
  if (!equation.update || equation.value->type != output.type) return;
  if (!std::ranges::all_of(equation.target,
                           [](const Expr& subscript) { return as_dim(subscript).has_value(); }))
    return;
  std::vector<Range> kept;
  std::vector<Range> reduced;
  std::vector<Expr> users = equation.target;
  for (auto range = equation.ranges.rbegin(); range != equation.ranges.rend(); ++range) {
    const bool is_used =
        std::ranges::any_of(users, [&](const Expr& user) { return uses_index(user, range->index); });
    std::vector<Range>& side = is_used ? kept : reduced;
    side.insert(side.begin(), *range);
    if (is_used) users.insert(users.end(), {range->begin, range->end});
  }
  // With no terms, the update did not touch its target, so it could not fail.
  if (reduced.empty() || !proves_inside(equation.target, output.shape, Context{facts}.inside(kept).facts))
    return;
  equation.value = reduce(reduction_for(*equation.update), reduced, boolean(true), equation.value);
  equation.ranges = std::move(kept);
}

void define_plainly(Node& node, const Value& output, const Facts& facts) {
  Equation& equation = *node.as<Equation>();
  Equation plain{equation.ranges, equation.target, equation.value};
  if ((!equation.update && !equation.has_base) || !digits_of(plain, output.shape, facts)) return;
  plain.value =
      updated(equation, equation.has_base ? read(0, output.type, equation.target) : zero(output.type));
  equation = std::move(plain);
  tidy_inputs(node);
}

}  // namespace

Program simplify_updates(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst,
                        [](Graph& graph, std::vector<Node>& nodes, const auto&, const Facts& outer) {
                          const Facts facts = facts_within(nodes, outer);
                          for (Node& node : nodes) {
                            if (node.as<Equation>() == nullptr) continue;
                            gather_terms(*node.as<Equation>(), graph.value(node.outputs[0]), facts);
                            define_plainly(node, graph.value(node.outputs[0]), facts);
                          }
                        });
}

}  // namespace hdfg
