#include <algorithm>
#include <cmath>

#include "hdfg/passes/editing.h"
#include "hdfg/passes/inlining.h"
#include "hdfg/passes/passes.h"
#include "hdfg/passes/sums_of_products.h"

namespace hdfg {
namespace {

/// The interpreter would take too long over a larger table.
constexpr int64_t kLargestGatherTable = 1 << 25;
constexpr const char* kTableRow = "#row";

/// The comparison in `T(a == b)` or `1 if a == b else 0`, for integers `a` and `b`.
std::optional<Expr> marked_by(const Expr& factor) {
  const bool is_indicator =
      factor->op == Op::Cast ||
      (factor->op == Op::Select && factor->args[1] == constant(integer_scalar(1, factor->type)) &&
       factor->args[2] == zero(factor->type));
  if (!is_indicator || factor->args[0]->op != Op::Equal || !is_integer(factor->args[0]->args[0]->type))
    return std::nullopt;
  return factor->args[0];
}

/// The value of `counted`'s index at which `factor` is 1. It is 0 at all others.
std::optional<Expr> hot_position(const Expr& factor, const Range& counted) {
  const std::optional<Expr> test = marked_by(factor);
  for (size_t side = 0; test && side < 2; ++side) {
    const Expr& label = (*test)->args[side];
    const Expr& data = (*test)->args[1 - side];
    const std::optional<Dim> number = as_dim(label->op == Op::Cast ? label->args[0] : label);
    const std::optional<int64_t> first =
        number ? (*number - Dim::index(counted.index)).constant() : std::nullopt;
    if (!first || uses_index(data, counted.index) || contains(data, Op::Reduce)) continue;
    // In a type too narrow for them, several labels would be equal.
    const auto fits = [&](int64_t value) { return wrap(value, label->type) == value; };
    const Dim last = Dim(*first) + *as_dim(counted.end) - 1;
    if (!fits(*first) || !fits(last.offset())) continue;
    return *first == 0 ? cast(DType::I64, data) : apply(Op::Sub, {cast(DType::I64, data), poly(*first)});
  }
  return std::nullopt;
}

bool has_only_finite(const Tensor& data) {
  for (int64_t offset = 0; offset < data.size(); ++offset) {
    if (!std::isfinite(data.at(offset).real)) return false;
  }
  return true;
}

/// The outermost part of `root` that passes the test, and computes `sum` whenever it is computed itself.
std::optional<Expr> outermost_around(const Expr& root, const Expr& sum,
                                     const std::function<bool(const Expr&)>& test) {
  std::optional<Expr> found;
  visit(root, [&](const Expr& part) {
    if (found) return;
    bool needs_sum = false;
    visit_in_context(part, {}, [&](const Expr& inner, const Context& context) {
      needs_sum = needs_sum || (inner == sum && !context.is_conditional && context.ranges.empty());
    });
    if (needs_sum && test(part)) found = part;
  });
  return found;
}

class OneHotGatherer {
 public:
  explicit OneHotGatherer(const Graph& graph) : constants_(constants_of(graph)) {}

  void operator()(Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& /*results*/,
                  const Facts& outer) const {
    const Facts facts = facts_within(nodes, outer);
    std::unordered_map<ValueId, Node> indicators;
    std::vector<Node> made;
    for (Node& node : nodes) {
      if (const Equation* equation = node.as<Equation>()) {
        if (marked_by(equation->value) && !equation->has_base && !may_fail(graph, node, facts))
          indicators.emplace(node.outputs[0], node);
        Node opened = with_indicators(graph, node, indicators, facts);
        while (gather(graph, made, opened, facts)) node = opened;
      }
      made.push_back(std::move(node));
    }
    nodes = std::move(made);
  }

 private:
  /// `node` with a stored one-hot factor computed in its place.
  static Node with_indicators(const Graph& graph, const Node& node,
                              const std::unordered_map<ValueId, Node>& indicators, const Facts& facts) {
    for (const Expr& sum : sums_of_products_in(node.as<Equation>()->value)) {
      for (size_t side = 0; side < 2; ++side) {
        const Expr& factor = body_of(sum)->args[side];
        if (factor->op != Op::Read) continue;
        const auto found = indicators.find(node.inputs[static_cast<size_t>(factor->slot)]);
        if (found == indicators.end() || !is_only_read(node, sum, side)) continue;
        const auto axes = digits_of(*found->second.as<Equation>(), graph.value(found->first).shape, facts);
        const std::optional<Inlined> inlined =
            axes ? with_input_inlined(graph, node, factor->slot, found->second, *axes, facts) : std::nullopt;
        if (inlined) return inlined->node;
      }
    }
    return node;
  }

  bool gather(Graph& graph, std::vector<Node>& made, Node& node, const Facts& facts) const {
    for (const Expr& sum : sums_of_products_in(node.as<Equation>()->value)) {
      const std::vector<Range> counted = ranges_of(sum);
      if (counted.size() != 1 || as_dim(counted[0].begin) != Dim(0) || counted[0].end->op != Op::Const ||
          counted[0].end->value.integer <= 0 || as_bool(filter_of(sum)) != true || is_complex(sum->type)) {
        continue;
      }
      for (size_t side = 0; side < 2; ++side) {
        const std::optional<Expr> position = hot_position(body_of(sum)->args[side], counted[0]);
        if (position && !may_fail(graph, node, facts) &&
            look_up(graph, made, node, sum, body_of(sum)->args[1 - side], *position)) {
          return true;
        }
      }
    }
    return false;
  }

  /// The table has a row for each position, between two for those that mark nothing.
  bool look_up(Graph& graph, std::vector<Node>& made, Node& node, const Expr& sum, const Expr& weight,
               const Expr& position) const {
    const Range counted = ranges_of(sum)[0];
    const int64_t count = counted.end->value.integer;
    std::vector<Range> ranges = {{kTableRow, poly(0), poly(Dim(count) + 2)}};
    std::vector<Expr> subscripts = {
        apply(Op::Min, {apply(Op::Max, {apply(Op::Add, {position, poly(1)}), poly(0)}), poly(count + 1)})};
    double size = static_cast<double>(count);
    for (const Range& range : node.as<Equation>()->ranges) {
      if (range.index == counted.index || !uses_index(weight, range.index)) continue;
      if (as_dim(range.begin) != Dim(0) || range.end->op != Op::Const) return false;
      ranges.push_back(range);
      subscripts.push_back(index_expr(range.index));
      size *= static_cast<double>(range.end->value.integer);
    }
    const Expr row = index_expr(kTableRow);
    const Expr is_marked =
        apply(Op::And, {apply(Op::Less, {poly(0), row}), apply(Op::LessEqual, {row, poly(count)})});
    const Expr chosen = substitute_indices(weight, {{counted.index, Dim::index(kTableRow) - 1}});
    const Expr result = select(is_marked, apply(Op::Add, {zero(sum->type), chosen}), zero(sum->type));
    if (size > kLargestGatherTable || !is_known_over(node, result, ranges, constants_)) return false;
    // Zero times an infinite weight is NaN, in every row.
    const std::optional<Tensor> weights = tabulate(graph, node, result, ranges, constants_);
    if (!weights || !has_only_finite(*weights)) return false;

    // What follows the product goes into the table too, as far as it depends on nothing else.
    Expr& value = node.as<Equation>()->value;
    const Expr whole = *outermost_around(value, sum, [&](const Expr& part) {
      return is_known_over(node, with_part_replaced(part, sum, result), ranges, constants_);
    });
    const std::optional<Tensor> table =
        whole == sum ? weights
                     : tabulate(graph, node, with_part_replaced(whole, sum, result), ranges, constants_);
    if (!table) return false;
    const std::string name = graph.value(node.outputs[0]).name + "_table";
    value = with_part_replaced(value, whole, read_new_constant(graph, made, node, name, *table, subscripts));
    tidy_inputs(node);
    return true;
  }

  KnownTensors constants_;
};

}  // namespace

Program gather_one_hots(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst, OneHotGatherer(*program.top));
}

}  // namespace hdfg
