#include <algorithm>
#include <cmath>

#include "hdfg/passes/inlining.h"
#include "hdfg/passes/passes.h"
#include "hdfg/passes/sums_of_products.h"

namespace hdfg {
namespace {

/// A scale further than this from 1 may be there to keep the products from overflowing or vanishing.
constexpr double kFurthestScale = 256;

struct ScaledView {
  Expr view;
  double scale;
};

std::optional<ScaledView> as_scaled_view(const Expr& value) {
  if (!is_float(value->type) || (value->op != Op::Mul && value->op != Op::Div)) return std::nullopt;
  const size_t side = value->op == Op::Mul && value->args[0]->op == Op::Const ? 0 : 1;
  const Expr& number = value->args[side];
  const Expr& view = value->args[1 - side];
  const double size = std::abs(number->value.real);
  const bool is_moderate = number->op == Op::Const && size <= kFurthestScale && size >= 1 / kFurthestScale;
  if (!is_moderate || !is_view(view)) return std::nullopt;
  return ScaledView{view, value->op == Op::Mul ? number->value.real : 1 / number->value.real};
}

void hoist_scales_in(Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& results,
                     const Facts& outer) {
  const Facts facts = facts_within(nodes, outer);
  const UseCounts uses = count_uses(nodes, results);
  std::unordered_map<ValueId, Equation*> definitions;
  std::set<ValueId> constants;
  for (Node& node : nodes) {
    if (node.as<Constant>() != nullptr) constants.insert(node.outputs[0]);
    Equation* equation = node.as<Equation>();
    if (equation == nullptr) continue;
    if (as_scaled_view(equation->value) && digits_of(*equation, graph.value(node.outputs[0]).shape, facts))
      definitions.emplace(node.outputs[0], equation);
    const std::vector<Expr> sums = sums_of_products_in(equation->value);
    if (sums.size() != 1) continue;
    // Before a layer with weights, a scale mostly ends an activation and costs nothing there.
    const auto reads_weights = [&](const Expr& factor) {
      return factor->op == Op::Read && constants.contains(node.inputs[static_cast<size_t>(factor->slot)]);
    };
    if (std::ranges::any_of(body_of(sums[0])->args, reads_weights)) continue;
    double scale = 1;
    for (size_t side = 0; side < 2; ++side) {
      const Expr& factor = body_of(sums[0])->args[side];
      if (factor->op != Op::Read) continue;
      const auto found = definitions.find(node.inputs[static_cast<size_t>(factor->slot)]);
      if (found == definitions.end() || uses.at(found->first) != 1 || !is_only_read(node, sums[0], side))
        continue;
      const ScaledView scaled = *as_scaled_view(found->second->value);
      found->second->value = scaled.view;
      scale *= scaled.scale;
    }
    if (scale == 1) continue;
    const Expr scaled = apply(Op::Mul, {sums[0], constant(real_scalar(scale, sums[0]->type))});
    equation->value = with_part_replaced(equation->value, sums[0], scaled);
  }
}

}  // namespace

Program hoist_scales(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst, hoist_scales_in);
}

}  // namespace hdfg
