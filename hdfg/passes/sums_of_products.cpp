#include "hdfg/passes/sums_of_products.h"

#include <algorithm>
#include <unordered_set>

#include "hdfg/passes/digits.h"

namespace hdfg {

bool is_sum_of_products(const Expr& expr) {
  return expr->op == Op::Reduce && expr->reduction == Reduction::Sum && body_of(expr)->op == Op::Mul;
}

std::vector<Expr> sums_of_products_in(const Expr& value) {
  std::vector<Expr> sums;
  std::unordered_set<const Expr::Node*> seen;
  const auto step = [&](const auto& self, const Expr& expr) -> void {
    if (!seen.insert(expr.id()).second) return;
    if (is_sum_of_products(expr) && std::ranges::find(sums, expr) == sums.end()) sums.push_back(expr);
    if (expr->op == Op::Reduce) return;
    for (const Expr& arg : expr->args) self(self, arg);
  };
  step(step, value);
  return sums;
}

Expr with_factor(const Expr& sum, size_t side, const Expr& factor) {
  std::vector<Expr> factors = body_of(sum)->args;
  factors[side] = factor;
  return reduce(Reduction::Sum, ranges_of(sum), filter_of(sum), apply(Op::Mul, std::move(factors)));
}

Expr with_part_replaced(const Expr& root, const Expr& part, const Expr& replacement) {
  return rewrite(root, [&](const Expr& expr) { return expr == part ? replacement : expr; });
}

bool is_only_read(const Node& node, const Expr& sum, size_t side) {
  const Expr& factor = body_of(sum)->args[side];
  Node without = node;
  Expr& value = without.as<Equation>()->value;
  value = with_part_replaced(value, sum, with_factor(sum, side, zero(factor->type)));
  tidy_inputs(without);
  return std::ranges::count(without.inputs, node.inputs[static_cast<size_t>(factor->slot)]) == 0;
}

int count_unstrided_sides(const Graph& graph, const Node& node) {
  const Equation& equation = *node.as<Equation>();
  int count = 0;
  for (const Expr& sum : sums_of_products_in(equation.value)) {
    const std::vector<Expr>& factors = body_of(sum)->args;
    for (size_t side = 0; side < 2; ++side) {
      const Expr& factor = factors[side]->op == Op::Cast ? factors[side]->args[0] : factors[side];
      if (factor->op != Op::Read) continue;
      const std::optional<Dim> position =
          position_of(factor->args, graph.value(node.inputs[static_cast<size_t>(factor->slot)]).shape);
      if (!position) continue;
      std::vector<Range> own = equation.ranges;
      std::erase_if(own, [&](const Range& range) {
        return !mentions_index(*position, range.index) || uses_index(factors[1 - side], range.index);
      });
      count += (has_one_stride(*position, own) ? 0 : 1) + (has_one_stride(*position, ranges_of(sum)) ? 0 : 1);
    }
  }
  return count;
}

}  // namespace hdfg
