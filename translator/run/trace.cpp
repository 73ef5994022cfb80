#include "translator/run/trace.h"

#include <algorithm>

#include "hdfg/flatten/flatten.h"
#include "hdfg/names.h"
#include "translator/config/apply.h"
#include "translator/config/rule.h"
#include "translator/run/runner.h"

namespace hdfg {
namespace {

/// Each flat name with the values that bear it. Of those, a later one is the better answer.
std::map<std::string, std::vector<ValueId>> values_by_name(const Graph& graph) {
  std::map<std::string, std::vector<ValueId>> named;
  for_each_node(graph.nodes, [&](const Node& node) {
    for (const ValueId output : node.outputs) named[graph.value(output).name].push_back(output);
  });
  for (InstanceId id = 1; id < std::ssize(graph.instances); ++id) {
    const std::string scope = scope_path(graph, id);
    for (const ArgumentBinding& argument : graph.instance(id).arguments) {
      const ValueId value = argument.outgoing != kNone ? argument.outgoing : argument.incoming;
      if (value != kNone) named[join_scope(scope, argument.name)] = {value};
    }
  }
  for (const auto* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports)
      named[port.name] = {port.outgoing != kNone ? port.outgoing : port.incoming};
  }
  return named;
}

bool is_outside_blocks(const Graph& graph, ValueId value) {
  const auto brings = [value](const Port& port) { return port.incoming == value; };
  const auto defines = [value](const Node& node) { return std::ranges::count(node.outputs, value) > 0; };
  return std::ranges::any_of(graph.arguments, brings) || std::ranges::any_of(graph.variables, brings) ||
         std::ranges::any_of(graph.nodes, defines);
}

}  // namespace

Program flatten_for(const TranslateOptions& target, const Program& program, KeptCalls kept) {
  if (target.target == kReferenceTarget) return flatten(program);
  TargetConfig config = *with_config(target).config;
  if (kept == KeptCalls::MappedByUser) {
    for (auto& [name, rules] : config.rules)
      std::erase_if(rules, [](const RulePtr& rule) { return rule->is_built_in; });
  }
  return flatten(program, {.keep = [&](const Graph& callee) { return has_component_rules(config, callee); }});
}

Exposed expose(const Program& program, const std::vector<ValueId>& values) {
  Graph graph = *program.top;
  NameSet taken;
  for (const Port& port : graph.arguments) taken.reserve(port.name);
  for (const Variable& variable : variables_of(graph)) taken.reserve(variable.name);
  Exposed exposed{program, {}};
  for (const ValueId value : values) {
    exposed.ports.push_back(taken.counted("traced"));
    graph.arguments.push_back({.name = exposed.ports.back(), .kind = Kind::Output, .outgoing = value});
  }
  exposed.program.top = std::make_shared<const Graph>(std::move(graph));
  return exposed;
}

ValueId find_traced(const Graph& flat, const std::string& name) {
  const auto named = values_by_name(flat);
  const auto found = named.find(named.contains(name) ? name : slashed_name(name));
  if (found == named.end()) {
    std::vector<std::string> names;
    for (const auto& entry : named) names.push_back(entry.first);
    throw Error({}, "the design has no tensor '{}' to trace{}", name, did_you_mean(name, names));
  }
  for (auto value = found->second.rbegin(); value != found->second.rend(); ++value) {
    if (is_outside_blocks(flat, *value)) return *value;
  }
  throw Error(
      {}, "'{}' lives only inside a loop or a run-time 'if'; to trace it, assign it to a local from outside",
      name);
}

}  // namespace hdfg
