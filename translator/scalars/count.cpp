// Bounds the size of a scalar graph from its ranges alone.
#include <algorithm>
#include <array>
#include <cmath>

#include "hdfg/arithmetic.h"
#include "hdfg/passes/analysis.h"
#include "hdfg/passes/editing.h"
#include "translator/scalars/lower.h"

namespace hdfg::scalars {
namespace {

class NodeCounter {
 public:
  explicit NodeCounter(const Graph& graph) : graph_(graph), constants_(constants_of(graph)) {
    for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
      for (const Port& port : *ports) count.total += elements_of(port.value());
    }
    add(graph.nodes, 1);
  }

  NodeCount count;

 private:
  [[nodiscard]] double elements_of(ValueId value) const {
    auto elements = static_cast<double>(parts_in(graph_.value(value).type));
    for (const Dim& size : graph_.value(value).shape)
      elements *= static_cast<double>(std::max<int64_t>(size.offset(), 0));
    return elements;
  }

  [[nodiscard]] Interval range_of(const Dim& dim) const {
    const auto step = [](Op op, const Interval& a, const Interval& b) {
      return interval_of(op, DType::I64, std::array{a, b});
    };
    Interval sum{dim.offset(), dim.offset()};
    for (const Monomial& term : dim.terms()) {
      Interval product{term.coefficient, term.coefficient};
      for (const Atom& atom : term.factors)
        product = step(Op::Mul, product,
                       atom.is_name() ? indices_.at(atom.name)
                                      : step(op_of(atom.kind), range_of(atom.left), range_of(atom.right)));
      sum = step(Op::Add, sum, product);
    }
    return sum;
  }

  [[nodiscard]] Interval range_of(const Node& node, const Expr& expr) const {
    if (expr->op == Op::Const) return {wide_value(expr->value), wide_value(expr->value)};
    if (expr->op == Op::Poly) return range_of(expr->poly);
    const Interval all = Interval::of(expr->type);
    if (const auto table =
            expr->op == Op::Read ? constants_.find(value_read_by(node, expr)) : constants_.end();
        table != constants_.end()) {
      Interval seen{all.high, all.low};
      for (int64_t n = 0; n < table->second.size(); ++n)
        seen = hull(seen, {wide_value(table->second.at(n)), wide_value(table->second.at(n))});
      return seen;
    }
    if (expr->op == Op::Select) return hull(range_of(node, expr->args[1]), range_of(node, expr->args[2]));
    if ((expr->op != Op::Cast && info(expr->op).arity == 0) || !is_discrete(expr->args[0]->type)) return all;
    const std::array operands{range_of(node, expr->args.front()), range_of(node, expr->args.back())};
    if (expr->op == Op::Cast) return all.holds(operands[0]) ? operands[0] : all;
    return interval_of(expr->op, expr->args[0]->type, operands);
  }

  /// Enters the range, and gives the most values that it can have.
  double enter(const Node& node, const Range& range) {
    constexpr Wide kUnboundedRange = INT16_MAX;
    const Interval values{range_of(node, range.begin).low, range_of(node, range.end).high - 1};
    const std::optional<Dim> extent = extent_of(range);
    const Wide most = extent ? range_of(*extent).high : values.high - values.low + 1;
    if (!extent && most >= kUnboundedRange) count.unbounded = &node;
    indices_[range.index] = {values.low, std::max(values.low, values.high)};
    return static_cast<double>(std::max<Wide>(most, 0));
  }

  /// How many elements the subscripts may choose among.
  [[nodiscard]] double choices_of(ValueId tensor, std::span<const Expr> subscripts) const {
    double choices = 1;
    for (size_t axis = 0; axis < subscripts.size(); ++axis) {
      if (contains(subscripts[axis], Op::Read))
        choices *= static_cast<double>(graph_.value(tensor).shape[axis].offset());
    }
    return choices;
  }

  /// A part that is shared counts once.
  double cells_in(const Node& node, const Expr& expr, std::set<const Expr::Node*>& seen) {
    if (expr->args.empty() || !seen.insert(expr.id()).second) return 0;
    if (expr->op == Op::Reduce) {
      const auto outer = indices_;
      double terms = 1;
      for (const Range& range : ranges_of(expr)) terms *= enter(node, range);
      std::set<const Expr::Node*> inner;
      const double each = cells_in(node, body_of(expr), inner) + cells_in(node, filter_of(expr), inner);
      indices_ = outer;
      return terms * (each + (gives_index(expr->reduction) ? 3 : static_cast<double>(parts_in(expr->type))));
    }
    constexpr double kCellsOfComplexProduct = 6;
    double cells = expr->op == Op::Read     ? choices_of(value_read_by(node, expr), expr->args) - 1
                   : is_complex(expr->type) ? kCellsOfComplexProduct
                                            : 1;
    for (const Expr& operand : expr->args) cells += cells_in(node, operand, seen);
    return cells;
  }

  void add(const std::vector<Node>& nodes, double times) {
    for (const Node& node : nodes) {
      const auto outer = indices_;
      double cells = 0;
      for (const ValueId output : node.outputs) cells += elements_of(output);
      if (const Equation* equation = node.as<Equation>()) {
        double points = 1;
        for (const Range& range : equation->ranges) points *= enter(node, range);
        std::set<const Expr::Node*> seen;
        double each = (equation->update ? 1 : 0) + 3 * (choices_of(node.outputs[0], equation->target) - 1);
        for_each_expr(node, [&](const Expr& expr) { each += cells_in(node, expr, seen); });
        cells = std::max(points * std::max(each, 1.0), equation->has_base ? 0 : cells);
      }
      const Loop* loop = node.as<Loop>();
      // From a start that data decides, any value may be a step.
      const bool has_stride =
          loop != nullptr && !contains(loop->downward ? loop->range.end : loop->range.begin, Op::Read);
      const double passes =
          loop == nullptr
              ? 1
              : std::ceil(enter(node, loop->range) / static_cast<double>(has_stride ? loop->step : 1));
      if (loop != nullptr) cells = passes * (loop->test || !extent_of(loop->range) ? cells + 1 : 1);
      count.total += times * cells;
      if (times * cells > count.of_largest) count = {count.total, &node, times * cells, count.unbounded};
      for (const Block* block : blocks_of(node)) add(block->nodes, times * passes);
      indices_ = outer;
    }
  }

  const Graph& graph_;
  KnownTensors constants_;
  std::map<std::string, Interval> indices_;
};

}  // namespace

NodeCount count_nodes(const Graph& graph) { return NodeCounter(graph).count; }

}  // namespace hdfg::scalars
