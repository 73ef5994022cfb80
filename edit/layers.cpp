#include "edit/layers.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/sums_of_products.h"

namespace hdfg::edit {
namespace {

/// The side of a choice that is not zero.
std::optional<size_t> guarded_side(const Expr& factor) {
  for (size_t side = 1; factor->op == Op::Select && side <= 2; ++side) {
    if (factor->args[3 - side] == zero(factor->type)) return side;
  }
  return std::nullopt;
}

Expr without_guards(const Expr& factor) {
  const std::optional<size_t> side = guarded_side(factor);
  return side ? without_guards(factor->args[*side]) : factor;
}

Expr guarded_like(const Expr& factor, const Expr& element) {
  const std::optional<size_t> side = guarded_side(factor);
  if (!side) return element;
  const Expr inner = guarded_like(factor->args[*side], element);
  return *side == 1 ? select(factor->args[0], inner, zero(element->type))
                    : select(factor->args[0], zero(element->type), inner);
}

/// Whether a scale can be read at that subscript even where the sum has no term.
bool is_safe_outside(const Expr& sum, const Expr& subscript, const Dim& size, const Facts& facts) {
  const std::vector<Range> ranges = ranges_of(sum);
  const bool always_has_terms =
      as_bool(filter_of(sum)) == true && std::ranges::all_of(ranges, [](const Range& range) {
        const std::optional<Dim> extent = extent_of(range);
        return extent && extent->is_constant() && extent->offset() > 0;
      });
  return always_has_terms || proves_inside(std::span(&subscript, 1), {size}, facts);
}

void find_axes(WeightedSum& found, const Shape& weights, const Shape& activations, const Facts& facts) {
  int64_t most = 1;
  for (size_t axis = 0; axis < weights.size(); ++axis) {
    const Expr& subscript = found.weight->args[axis];
    const auto is_used = [&](const std::string& index) { return uses_index(subscript, index); };
    if (std::ranges::none_of(found.sum->indices, is_used)) {
      if (is_safe_outside(found.sum, subscript, weights[axis], facts)) found.filter_axes.push_back(axis);
      continue;
    }
    const auto& others = found.activation->args;
    const auto other = static_cast<size_t>(std::ranges::find(others, subscript) - others.begin());
    if (other == others.size() || activations[other] != weights[axis] || weights[axis].offset() <= most)
      continue;
    most = weights[axis].offset();
    found.weight_channel = axis;
    found.activation_channel = other;
  }
}

bool reads_weights(const Node& node, const Expr& expr, const KnownValues& known) {
  bool found = false;
  visit(expr, [&](const Expr& part) {
    found = found || (part->op == Op::Read && known.has(value_read_by(node, part)));
  });
  return found;
}

/// Gives the reason if it adds nothing.
std::string add_sum(const Node& node, const Expr& sum, const KnownValues& known, Layer& layer) {
  const std::vector<Expr>& factors = body_of(sum)->args;
  for (const size_t side : {1, 0}) {
    WeightedSum found{sum, factors[side], without_guards(factors[1 - side])};
    if (found.weight->op != Op::Read || found.activation->op != Op::Read ||
        !known.has(value_read_by(node, found.weight)))
      continue;
    if (known.has(value_read_by(node, found.activation)))
      return "both factors are known, so --fold computes it";
    const Graph& graph = known.graph();
    find_axes(found, graph.value(value_read_by(node, found.weight)).shape,
              graph.value(value_read_by(node, found.activation)).shape,
              Context{}.inside(node.as<Equation>()->ranges).facts);
    layer.sums.push_back(std::move(found));
    return "";
  }
  return reads_weights(node, sum, known) ? "a factor is computed inside the sum, or is no f32 or f64 tensor"
                                         : "neither factor is a weight";
}

}  // namespace

Layer layer_of(const Node& equation, const KnownValues& known) {
  Layer layer;
  const Equation& own = *equation.as<Equation>();
  for (const Expr& sum : sums_of_products_in(own.value)) {
    const std::string reason = is_float(sum->type) ? add_sum(equation, sum, known, layer) : "";
    if (!reason.empty()) layer.reason = reason;
  }
  const bool adds_products = own.update == Op::Add && own.value->op == Op::Mul && is_float(own.value->type);
  if (adds_products && layer.sums.empty() && own.ranges.size() > own.target.size() &&
      reads_weights(equation, own.value, known))
    layer.reason = "it is written as an update, not as a sum";
  return layer;
}

Expr with_operands(const WeightedSum& sum, const Expr& activation, const Expr& weight) {
  const std::vector<Expr>& factors = body_of(sum.sum)->args;
  const Expr guarded = guarded_like(factors[factors[1] == sum.weight ? 0 : 1], activation);
  return reduce(Reduction::Sum, ranges_of(sum.sum), filter_of(sum.sum), apply(Op::Mul, {guarded, weight}));
}

}  // namespace hdfg::edit
