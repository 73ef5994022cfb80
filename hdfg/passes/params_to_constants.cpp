#include <algorithm>
#include <unordered_set>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/given_values.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

/// Defines a param from its default, which broadcasts.
void define_by_default(Graph& graph, const Port& port, std::vector<Node>& nodes) {
  const Value param = graph.value(port.incoming);
  Node node{.op = Constant{}, .outputs = {port.incoming}, .instance = param.instance, .at = port.at};
  const Tensor* data = std::get_if<Tensor>(&port.initial);
  if (data != nullptr && constant_sizes(param.shape) == data->shape()) {
    node.op = Constant{data->converted(param.type)};
    return nodes.push_back(std::move(node));
  }
  Equation equation;
  for (const Dim& size : param.shape) {
    equation.ranges.push_back({fmt::format("i{}", equation.ranges.size()), poly(0), poly(size)});
    equation.target.push_back(index_expr(equation.ranges.back().index));
  }
  if (data == nullptr) {
    equation.value = cast(param.type, std::get<Expr>(port.initial));
  } else {
    std::vector<Expr> subscripts(equation.target.end() - std::ssize(data->shape()), equation.target.end());
    for (size_t axis = 0; axis < data->rank(); ++axis) {
      if (data->shape()[axis] == 1) subscripts[axis] = poly(0);
    }
    equation.value = read(0, param.type, std::move(subscripts));
    node.inputs = {
        graph.add({param.name, param.type, {data->shape().begin(), data->shape().end()}, param.instance})};
    nodes.push_back({Constant{data->converted(param.type)}, {}, node.inputs, {}, param.instance, port.at});
  }
  node.op = std::move(equation);
  nodes.push_back(std::move(node));
}

}  // namespace

Program params_to_constants(const Program& program) {
  auto graph = std::make_shared<Graph>(*program.top);
  NamedTensors values = program.values;
  std::unordered_set<ValueId> used;
  for (const ValueId result : results_of(*graph)) used.insert(result);
  for (const Node& node : graph->nodes) for_each_use(node, [&](ValueId value) { used.insert(value); });

  std::vector<Node> definitions;
  std::vector<Variable> missing;
  for (std::vector<Port>* ports : {&graph->arguments, &graph->variables}) {
    for (const Port& port : *ports) {
      if (!is_param(port.kind)) continue;
      if (auto given = values.extract(port.name)) {
        const InstanceId instance = graph->value(port.incoming).instance;
        definitions.push_back({Constant{given.mapped()}, {}, {port.incoming}, {}, instance, port.at});
      } else if (!std::holds_alternative<std::monostate>(port.initial)) {
        define_by_default(*graph, port, definitions);
      } else if (used.contains(port.incoming)) {
        const Value& value = graph->value(port.incoming);
        missing.push_back({port.name, &port, value.type, value.shape});
      }
    }
  }
  require_none_missing(missing);
  for (std::vector<Port>* ports : {&graph->arguments, &graph->variables})
    std::erase_if(*ports, [](const Port& port) { return is_param(port.kind); });
  graph->nodes.insert(graph->nodes.begin(), definitions.begin(), definitions.end());
  return {std::move(graph), program.symbols, std::move(values)};
}

}  // namespace hdfg
