#include <algorithm>
#include <map>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

Expr simplified(const Expr& expr, const Context& context) {
  if (expr->op == Op::Poly) {
    const Dim simple = context.facts.simplify(expr->poly);
    return simple == expr->poly ? expr : poly(simple);
  }
  const std::optional<bool> known = is_comparison(expr->op) ? context.facts.decide(expr) : std::nullopt;
  return known ? boolean(*known) : expr;
}

/// Makes equal parts one node, so that a target computes them once. Rewriting the branches of a condition
/// apart separates what they shared.
Expr with_shared_parts(const Expr& root) {
  std::map<std::pair<Op, int>, std::vector<Expr>> known;
  return rewrite(root, [&](const Expr& expr) {
    std::vector<Expr>& alike = known[{expr->op, expr->depth}];
    const auto found = std::ranges::find(alike, expr);
    return found != alike.end() ? *found : alike.emplace_back(expr);
  });
}

}  // namespace

Expr simplify_in_context(const Expr& root, const Context& context) {
  return rewrite_in_context(root, context, simplified);
}

Program simplify_indices(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst,
                        [](Graph&, std::vector<Node>& nodes, const auto&, const Facts& facts) {
                          const Context block{facts_within(nodes, facts)};
                          for (Node& node : nodes) {
                            Equation* equation = node.as<Equation>();
                            if (equation == nullptr) continue;
                            // The ranges stay as they are, so that they still equal the sizes that they came
                            // from.
                            const Context inner = block.inside(equation->ranges);
                            for (Expr& subscript : equation->target)
                              subscript = simplify_in_context(subscript, inner);
                            equation->value = with_shared_parts(simplify_in_context(equation->value, inner));
                            tidy_inputs(node);
                          }
                        });
}

}  // namespace hdfg
