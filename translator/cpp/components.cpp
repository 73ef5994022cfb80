#include "translator/cpp/components.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "hdfg/flatten/flatten.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/names.h"
#include "hdfg/passes/share_variables.h"

namespace hdfg::cpp {
namespace {

void for_each_call(std::vector<Node>& nodes, const std::function<void(Node&, Call&)>& visitor) {
  for (Node& node : nodes) {
    if (Call* call = node.as<Call>()) visitor(node, *call);
    for (Block* block : blocks_of(node)) for_each_call(block->nodes, visitor);
  }
}

/// The values of a flat program whose elements are all one known number.
std::map<ValueId, Scalar> known_fills(const Program& program) {
  const Graph& graph = *program.top;
  std::map<ValueId, Scalar> known;
  for (const Variable& variable : variables_of(graph)) {
    if (!is_param(variable.port->kind) || !variable.shape.empty()) continue;
    const auto given = program.values.find(variable.name);
    if (given != program.values.end()) {
      known.emplace(variable.port->incoming, given->second.at(0));
    } else if (std::holds_alternative<Tensor>(variable.port->initial)) {
      known.emplace(variable.port->incoming, default_value(*variable.port, variable.type, {})->at(0));
    }
  }
  for_each_node(graph.nodes, [&](const Node& node) {
    const Constant* constant = node.as<Constant>();
    if (constant != nullptr && constant->data.size() == 1)
      known.emplace(node.outputs[0], constant->data.at(0));
    const Equation* equation = node.as<Equation>();
    if (equation != nullptr && equation->value->op == Op::Const &&
        is_plain_definition(*equation, graph.value(node.outputs[0]).shape)) {
      known.emplace(node.outputs[0], equation->value->value);
    }
  });
  return known;
}

/// A component with rules is first split into a shell, which owns its variables, and a core, which is passed
/// them. Flattening opens the shell, and so lifts, threads, maps and guards as for any other component. Then
/// each call of a core is given its rule, or is opened too.
class RuleFlattener {
 public:
  RuleFlattener(const TargetConfig& config, const std::string& name, const std::set<std::string>& states)
      : config_(config), name_(name), states_(states) {}

  MappedProgram run(Program program) {
    program.top = with_shells(program.top);
    do {
      program = reading_states(open(program), states_);
    } while (choose_rules(program));
    return {std::move(program), std::move(rules_)};
  }

 private:
  [[nodiscard]] Program open(const Program& program) const {
    return flatten(program, {.keep = [&](const Graph& callee) { return cores_.contains(&callee); }});
  }

  GraphPtr as_core(Graph graph) {
    GraphPtr core = std::make_shared<const Graph>(std::move(graph));
    return cores_.emplace(core.get(), core).first->second;
  }

  GraphPtr with_shells(const GraphPtr& original) {
    if (const auto done = rewritten_.find(original.get()); done != rewritten_.end()) return done->second;
    auto graph = std::make_shared<Graph>(*original);
    for_each_call(graph->nodes, [&](Node&, Call& call) { call.callee = with_shells(call.callee); });
    return rewritten_[original.get()] =
               has_component_rules(config_, *graph) ? shell_of(*open({graph}).top) : graph;
  }

  GraphPtr shell_of(Graph core) {
    auto shell = std::make_shared<Graph>(Graph{core.arguments, core.variables, {}, {}, {core.instances[0]}});
    Node node{.op = Call{}, .at = core.signature().at};
    const auto copy = [&](const Port& port, ValueId id) {
      return shell->add({port.name, core.value(id).type, core.value(id).shape});
    };
    for (std::vector<Port>* ports : {&shell->arguments, &shell->variables}) {
      for (Port& port : *ports) {
        if (port.incoming != kNone) node.inputs.push_back(port.incoming = copy(port, port.incoming));
        if (port.outgoing != kNone) node.outputs.push_back(port.outgoing = copy(port, port.outgoing));
      }
    }
    std::ranges::move(std::exchange(core.variables, {}), std::back_inserter(core.arguments));
    node.op = Call{as_core(std::move(core)), {}, std::vector<uint32_t>(node.inputs.size())};
    shell->nodes.push_back(std::move(node));
    return shell;
  }

  /// Says whether some call has none, and is left to be opened.
  bool choose_rules(Program& program) {
    const std::map<ValueId, Scalar> known = known_fills(program);
    auto graph = std::make_shared<Graph>(*program.top);
    bool is_any_opened = false;
    for_each_call(graph->nodes, [&](Node& node, Call& call) {
      if (rules_.contains(call.callee.get())) return;
      ensure(cores_.contains(call.callee.get()), "flattening opens every call that has no rules");
      if (node.instance != 0) {  // It takes its shell's place.
        const Instance& shell = graph->instance(node.instance);
        node.name = shell.scope;
        node.at = shell.at;
        node.instance = shell.parent;
      }
      if (std::optional<ComponentRule> rule = rule_at(*graph, node, known)) {
        call.callee = as_core(*call.callee);
        rules_.emplace(call.callee.get(), std::move(*rule));
      } else {
        call.callee = std::make_shared<const Graph>(*call.callee);
        is_any_opened = true;
      }
    });
    program.top = std::move(graph);
    return is_any_opened;
  }

  [[nodiscard]] std::optional<ComponentRule> rule_at(const Graph& graph, const Node& node,
                                                     const std::map<ValueId, Scalar>& known) const {
    const Call& call = *node.as<Call>();
    CallSite site{.callee = *call.callee,
                  .axes = call.axes,
                  .scope = join_scope(scope_path(graph, node.instance), node.name),
                  .graph = name_};
    bool is_partly_mapped = false;
    for (size_t n = 0; n < node.inputs.size(); ++n) {
      const auto axes = static_cast<size_t>(std::popcount(call.mapped[n]));
      is_partly_mapped = is_partly_mapped || (axes > 0 && axes < call.axes.size());
      site.is_mapped.push_back(axes > 0);
      const auto fill = known.find(node.inputs[n]);
      site.known.push_back(fill == known.end() ? std::nullopt : std::optional(fill->second));
    }
    std::optional<ComponentRule> rule = apply_component_rule(config_, site);
    if (!rule || !rule->is_batched || !is_partly_mapped) return rule;
    // A batched form takes an argument with all of the axes or with none. A loop needs no copy for that.
    site.axes.clear();
    return apply_component_rule(config_, site);
  }

  const TargetConfig& config_;
  const std::string& name_;
  const std::set<std::string>& states_;
  std::map<const Graph*, GraphPtr> rewritten_;
  std::map<const Graph*, GraphPtr> cores_;
  std::map<const Graph*, ComponentRule> rules_;
};

}  // namespace

MappedProgram flatten_to_rules(const Program& program, const TargetConfig& config, const std::string& name,
                               const std::set<std::string>& states) {
  if (config.rules.empty()) return {reading_states(flatten(program), states)};
  return RuleFlattener(config, name, states).run(program);
}

}  // namespace hdfg::cpp
