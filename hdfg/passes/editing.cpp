#include "hdfg/passes/editing.h"

#include <algorithm>

#include "hdfg/interpret/interpreter.h"
#include "hdfg/passes/analysis.h"

namespace hdfg {

ValueId replacement_for(ValueId value, const Replacements& replacements) {
  while (replacements.contains(value)) value = replacements.at(value);
  return value;
}

void replace_values(Graph& graph, const Replacements& replacements) {
  const auto replaced = [&](ValueId value) { return replacement_for(value, replacements); };
  for (Node& node : graph.nodes) replace_uses(node, replaced);
  for (std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (Port& port : *ports) port.outgoing = replaced(port.outgoing);
  }
}

KnownTensors constants_of(const Graph& graph) {
  KnownTensors constants;
  for_each_node(graph.nodes, [&](const Node& node) {
    if (const Constant* constant = node.as<Constant>()) constants.emplace(node.outputs[0], constant->data);
  });
  return constants;
}

bool is_known_over(const Node& node, const Expr& part, std::span<const Range> ranges,
                   const KnownTensors& constants) {
  std::set<std::string> unknown = free_indices(part);
  for (const Range& range : ranges) unknown.erase(range.index);
  collect_symbols(part, unknown);
  bool is_known = unknown.empty();
  visit(part, [&](const Expr& expr) {
    if (expr->op == Op::Read && !constants.contains(node.inputs[static_cast<size_t>(expr->slot)]))
      is_known = false;
  });
  return is_known;
}

std::optional<Tensor> tabulate(Graph& graph, const Node& node, const Expr& part,
                               const std::vector<Range>& ranges, const KnownTensors& constants) {
  Equation equation{ranges, {}, part};
  Shape shape;
  for (const Range& range : ranges) {
    equation.target.push_back(index_expr(range.index));
    shape.push_back(*as_dim(range.end));
  }
  Node table{equation, node.inputs, {graph.add({"table", part->type, shape})}};
  tidy_inputs(table);
  std::map<ValueId, Tensor> inputs;
  for (const ValueId input : table.inputs) inputs.emplace(input, constants.at(input));
  std::optional<Tensor> elements;
  try {
    elements = evaluate_node(graph, table, inputs).front();
  } catch (const Error&) {
    elements.reset();  // A condition around the part may have kept it from failing.
  }
  graph.values.pop_back();
  return elements;
}

Expr read_new_constant(Graph& graph, std::vector<Node>& nodes, Node& reader, std::string name, Tensor data,
                       std::vector<Expr> subscripts) {
  const DType type = data.type();
  const ValueId value =
      graph.add({std::move(name), type, {data.shape().begin(), data.shape().end()}, reader.instance});
  nodes.push_back({Constant{std::move(data)}, {}, {value}, {}, reader.instance, reader.at});
  reader.inputs.push_back(value);
  return read(static_cast<int>(reader.inputs.size() - 1), type, std::move(subscripts));
}

Equation over_all_of(const Shape& shape) {
  Equation equation;
  for (const Dim& size : shape) {
    equation.ranges.push_back({fmt::format("i{}", equation.ranges.size()), poly(0), poly(size)});
    equation.target.push_back(index_expr(equation.ranges.back().index));
  }
  return equation;
}

std::optional<Node> as_choice(const Graph& graph, const Node& update) {
  const Equation& equation = *update.as<Equation>();
  const Value& output = graph.value(update.outputs[0]);
  if (equation.ranges.size() != output.shape.size()) return std::nullopt;
  Equation whole{{}, equation.target, {}};
  Expr is_reached = boolean(true);
  for (size_t axis = 0; axis < output.shape.size(); ++axis) {
    const Range& range = equation.ranges[axis];
    whole.ranges.push_back({range.index, poly(0), poly(output.shape[axis])});
    const Expr index = index_expr(range.index);
    if (range.begin != whole.ranges.back().begin)
      is_reached = apply(Op::And, {is_reached, apply(Op::GreaterEqual, {index, range.begin})});
    if (range.end != whole.ranges.back().end)
      is_reached = apply(Op::And, {is_reached, apply(Op::Less, {index, range.end})});
  }
  if (!is_plain_definition(whole, output.shape)) return std::nullopt;
  const Expr before = read(0, output.type, equation.target);
  whole.value = select(is_reached, updated(equation, before), before);
  Node choice = update;
  choice.op = std::move(whole);
  tidy_inputs(choice);
  return choice;
}

}  // namespace hdfg
