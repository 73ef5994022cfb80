#include "translator/arrays/variables.h"

#include <algorithm>
#include <map>
#include <set>

#include "hdfg/interpret/interpreter.h"
#include "hdfg/passes/given_values.h"
#include "hdfg/passes/passes.h"

namespace hdfg::arrays {
namespace {

bool is_read(const Function& function, ValueId id) {
  const std::vector<ValueId> results = results_of(function);
  bool is_found = std::ranges::find(results, id) != results.end();
  for (const Node& node : function.nodes)
    for_each_use(node, [&](ValueId use) { is_found = is_found || use == id; });
  return is_found;
}

std::optional<Tensor> value_of(const Program& program, const Variable& variable) {
  if (variable.port->kind == Kind::State) return initial_state(program, variable);
  const auto given = program.values.find(variable.name);
  if (given != program.values.end()) return given->second;
  const std::optional<Sizes> shape = constant_sizes(variable.shape);
  return shape && symbols_of(variable).empty() ? default_value(*variable.port, variable.type, *shape)
                                               : std::nullopt;
}

}  // namespace

Graph with_own_variables(const Graph& graph, bool is_top, const NamedTensors& given) {
  // The pass computes every param that it sees, so those that stay are hidden from it.
  auto computed = std::make_shared<Graph>(graph);
  std::vector<hdfg::Port> variables;
  const auto set_aside = [&](const hdfg::Port& port) {
    if (port.kind == Kind::Input || port.kind == Kind::Output) return false;
    const hdfg::Value& value = graph.value(port.incoming);
    const bool is_own_scalar = is_top && value.shape.empty() && value.instance == 0;
    const bool varies =
        !symbols_of({port.name, &port, value.type, value.shape}).empty() && !given.contains(port.name);
    if (is_param(port.kind) && (is_own_scalar || varies)) return false;
    variables.push_back(port);
    return true;
  };
  if (is_top) {
    std::erase_if(computed->arguments, set_aside);
  } else {
    for (hdfg::Port& port : computed->arguments) port.kind = is_param(port.kind) ? Kind::Input : port.kind;
  }
  std::erase_if(computed->variables, set_aside);
  Graph result = *params_to_constants({computed, {}, given}).top;
  result.variables = std::move(variables);
  if (!is_top) result.arguments = graph.arguments;
  return result;
}

Kind variable_kind(const hdfg::Port& port, const hdfg::Value& value) {
  const bool is_weight = !is_discrete(value.type) && !value.shape.empty() && !port.is_fixed;
  return port.kind == Kind::Param && !is_weight ? Kind::Const : port.kind;
}

void add_values(Module& module, const Program& program) {
  std::map<std::string, Variable> declared;
  for (Variable& variable : hdfg::variables_of(*program.top))
    declared.emplace(variable.name, std::move(variable));
  std::vector<Variable> missing;
  std::set<std::pair<FunctionId, ValueId>> dropped;
  for (const ModuleVariable& variable : variables_of(module)) {
    if (std::optional<Tensor> value = value_of(program, declared.at(variable.name))) {
      module.values.emplace(variable.name, std::move(*value));
    } else if (is_read(module.function(variable.owner), variable.incoming)) {
      missing.push_back(declared.at(variable.name));
    } else {
      dropped.emplace(variable.owner, variable.incoming);
    }
  }
  require_none_missing(missing);
  for (const ModuleVariable& variable : variables_of(module)) {
    if (dropped.contains({variable.owner, variable.incoming})) module.values.erase(variable.name);
  }
  for (const std::pair<FunctionId, ValueId>& place : dropped) {
    std::erase_if(module.functions[static_cast<size_t>(place.first)].variables,
                  [&](const Port& port) { return port.incoming == place.second; });
  }
}

}  // namespace hdfg::arrays
