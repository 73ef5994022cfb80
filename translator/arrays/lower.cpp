// The hierarchy: one function for each graph that is called, and a rule for each call that the config maps.
#include "translator/arrays/lower.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "hdfg/flatten/flatten.h"
#include "hdfg/flatten/map_axis.h"
#include "hdfg/names.h"
#include "translator/arrays/external.h"
#include "translator/arrays/functions.h"
#include "translator/arrays/helpers.h"
#include "translator/arrays/variables.h"
#include "translator/arrays/weights.h"

namespace hdfg::arrays {
namespace {

/// What a graph's lowering depends on, beside the graph.
struct Instantiation {
  Known known = {};  ///< For each incoming argument. A rule inside may need it.
  std::string scope = {};
  Known fills = {};  ///< Those of them that stand for an argument which was left out, such as a bias.
};

/// What the rules for a graph's callees, at any depth, depend on.
struct RuleNeeds {
  bool values = false;
  bool scope = false;
};

bool owns_state(const Graph& graph) {
  return std::ranges::any_of(private_variables_of(graph),
                             [](const Variable& variable) { return variable.port->kind == Kind::State; });
}

void note_roles(Function& caller, const Graph& callee, const Values& inputs) {
  auto input = inputs.begin();
  for (const hdfg::Port& port : callee.arguments) {
    if (port.incoming != kNone) caller.value(*input++).role = port.name;
  }
}

class ModuleLowerer {
 public:
  ModuleLowerer(const TargetConfig& config, std::string name) : config_(config), name_(std::move(name)) {}

  Module run(const Program& program) && {
    module_.top = add_function(with_own_variables(*program.top, true, program.values), {});
    module_.symbols = program.symbols;
    return std::move(module_);
  }

 private:
  FunctionId add(Function function) {
    module_.functions.push_back(std::move(function));
    return static_cast<FunctionId>(module_.functions.size() - 1);
  }

  FunctionId add_function(const Graph& graph, const Instantiation& instantiation) {
    const auto lower_one = [&](Builder& builder, const PlacedCall& placed) {
      Instantiation inner{{}, join_scope(instantiation.scope, placed.path)};
      for (const ValueId input : placed.inputs) {
        // The function's first values are its incoming arguments.
        const auto place = static_cast<size_t>(input);
        inner.known.push_back(place < instantiation.known.size() ? instantiation.known[place]
                                                                 : builder.uniform(input));
        const bool is_omitted = builder.rank(input) > 0 && builder.function().value(input).name.empty();
        inner.fills.push_back(is_omitted ? builder.uniform(input) : std::nullopt);
      }
      try {
        return lower_call(builder, placed, inner);
      } catch (Error& error) {
        error.note(placed.node.at, fmt::format("in instance '{}' of '{}'", placed.path,
                                               placed.node.as<hdfg::Call>()->callee->signature().component));
        throw;
      }
    };
    return add(lower_function(graph, instantiation.fills, config_, lower_one));
  }

  std::optional<Values> lower_call(Builder& builder, const PlacedCall& placed,
                                   const Instantiation& instantiation) {
    const hdfg::Node& node = placed.node;
    const hdfg::Call& call = *node.as<hdfg::Call>();
    const Values& inputs = placed.inputs;
    const std::optional<ComponentRule> rule = rule_for(builder, placed, instantiation);
    if (!rule && thin_helpers_.includes(call)) return std::nullopt;
    note_roles(builder.function(), *call.callee, inputs);
    const bool owns_nothing = private_variables_of(*call.callee).empty();
    if (rule && owns_nothing)
      return call_external(builder, call, *rule, inputs, placed.helper.value_or(placed.path));
    const FunctionId callee =
        rule ? add_owner(builder, node, *rule, inputs) : function_for(node, instantiation);
    Values outputs;
    const Function& function = module_.function(callee);
    for (const Port& port : function.arguments) {
      if (port.outgoing == kNone) continue;
      outputs.push_back(
          builder.function().add({function.value(port.outgoing).type, function.value(port.outgoing).shape}));
    }
    // With no name it is no instance, and so a plain function.
    const bool is_instance = !owns_nothing || !(placed.helper || is_helper(*call.callee));
    builder.append({Call{callee}, inputs, outputs, is_instance ? placed.path : "", node.at});
    return outputs;
  }

  [[nodiscard]] std::optional<ComponentRule> rule_for(const Builder& builder, const PlacedCall& placed,
                                                      const Instantiation& instantiation) const {
    const hdfg::Call& call = *placed.node.as<hdfg::Call>();
    if (!has_component_rules(config_, *call.callee)) return std::nullopt;
    CallSite site{*call.callee, call.axes, {}, instantiation.known, instantiation.scope, name_};
    if (call.guarded) site.known.pop_back();
    for (const ValueId input : placed.inputs) site.constants.push_back(builder.data(input));
    for (size_t n = 0; n < site.known.size(); ++n)
      site.is_mapped.push_back(n < call.mapped.size() && call.mapped[n] != 0);
    std::optional<ComponentRule> rule = apply_component_rule(config_, site);
    if (!rule || !rule->is_batched || !call.guarded) return rule;
    // Only some of the instances run.
    site.axes.clear();
    site.is_mapped.assign(site.known.size(), false);
    return apply_component_rule(config_, site);
  }

  /// A function that owns the variables of a component which the config maps, and applies its rule.
  FunctionId add_owner(const Builder& caller, const hdfg::Node& node, const ComponentRule& rule,
                       const Values& inputs) {
    const hdfg::Call& call = *node.as<hdfg::Call>();
    Function function{call.callee->instances.front().signature};
    Values incoming;
    const auto add_argument = [&](const std::string& name) {
      const ValueId given = inputs[incoming.size()];
      return incoming.emplace_back(function.add({caller.type(given), caller.shape(given), name}));
    };
    for (const hdfg::Port& port : call.callee->arguments)
      function.arguments.push_back(
          {port.name, port.kind, port.incoming == kNone ? kNone : add_argument(port.name)});
    if (call.guarded) function.arguments.push_back({"guard", Kind::Input, add_argument("guard")});
    for (Variable variable : private_variables_of(*call.callee)) {
      const Kind kind = variable_kind(*variable.port, {variable.name, variable.type, variable.shape});
      for (size_t axis = call.axes.size(); kind == Kind::State && axis-- > 0;)
        variable.shape.insert(variable.shape.begin(), call.axes[axis].size);
      incoming.push_back(function.add({variable.type, variable.shape, variable.name}));
      function.variables.push_back({variable.name, kind, incoming.back()});
    }
    Builder builder(function);
    builder.place(node.at);
    const Values results = call_external(builder, call, rule, incoming, {});
    auto result = results.begin();
    for (std::vector<Port>* ports : {&function.arguments, &function.variables}) {
      for (Port& port : *ports) {
        if (port.kind != Kind::Output && port.kind != Kind::State) continue;
        port.outgoing = *result++;
        function.value(port.outgoing).name = port.name;
      }
    }
    return add(std::move(function));
  }

  FunctionId function_for(const hdfg::Node& node, Instantiation instantiation) {
    const hdfg::Call& call = *node.as<hdfg::Call>();
    const RuleNeeds needs = needs_of(*call.callee);
    if (!needs.values) instantiation.known = instantiation.fills;
    if (!needs.scope) instantiation.scope.clear();
    Key key{call.callee, {}, call.mapped, call.guarded, instantiation.scope, {}};
    for (const MapAxis& axis : call.axes) std::get<Shape>(key).push_back(axis.size);
    for (const Known* values : {&instantiation.known, &instantiation.fills}) {
      for (const std::optional<Scalar>& known : *values)
        std::get<std::vector<std::string>>(key).push_back(known ? hdfg::to_string(*known) : "");
    }
    if (const auto found = functions_.find(key); found != functions_.end()) return found->second;
    const FunctionId id = add_function(with_own_variables(all_instances(node), false, {}), instantiation);
    return functions_[key] = id;
  }

  /// The graph that does the work of all the call's instances.
  [[nodiscard]] Graph all_instances(const hdfg::Node& node) const {
    const hdfg::Call& call = *node.as<hdfg::Call>();
    if (std::optional<Graph> graph = map_call(*call.callee, node, owns_state)) return std::move(*graph);
    // State can be split among instances that take different ways only once it is in their own graph.
    const auto is_mapped = [&](const Graph& callee) {
      return has_component_rules(config_, callee) && owns_state(callee);
    };
    const Program opened =
        flatten({call.callee},
                {.keep = [&](const Graph& callee) { return !owns_state(callee) || is_mapped(callee); }});
    if (std::optional<Graph> graph = map_call(*opened.top, node, owns_state)) return std::move(*graph);
    throw Error(node.at,
                "the instances of '{}' may take different ways through a block that holds a component with "
                "state of its own, which the op config maps; that state cannot be split among them",
                call.callee->signature().component);
  }

  RuleNeeds needs_of(const Graph& graph) {
    if (const auto found = needs_.find(&graph); found != needs_.end()) return found->second;
    RuleNeeds needs;
    hdfg::for_each_node(graph.nodes, [&](const hdfg::Node& node) {
      const auto* call = node.as<hdfg::Call>();
      if (call == nullptr) return;
      const RuleNeeds inner = needs_of(*call->callee);
      needs.values = needs.values || inner.values || has_component_rules(config_, *call->callee);
      needs.scope = needs.scope || inner.scope || uses_scope(config_, *call->callee);
    });
    return needs_[&graph] = needs;
  }

  using Key = std::tuple<GraphPtr, Shape, std::vector<uint32_t>, bool, std::string, std::vector<std::string>>;

  const TargetConfig& config_;
  std::string name_;
  Module module_;
  ThinHelpers thin_helpers_;
  std::map<Key, FunctionId> functions_;
  std::map<const Graph*, RuleNeeds> needs_;
};

void require_sizes_from_inputs(Module& module) {
  Function& top = module.functions[static_cast<size_t>(module.top)];
  const std::vector<SizeSource> sources = size_sources(top);
  for (const std::string& symbol : module.symbols) {
    if (std::ranges::find(sources, symbol, &SizeSource::symbol) != sources.end()) continue;
    throw Error(
        top.signature->at,
        "the size '{0}' does not follow from the shapes of the inputs, so it must be known to translate "
        "'{1}'; give it with --dim {0}=SIZE",
        symbol, top.signature->component);
  }
  // An input of size `N + 2` that is shorter than 2 would make `N` negative.
  std::vector<Node> body = std::exchange(top.nodes, {});
  Builder builder(top);
  builder.place(top.signature->at);
  for (const SizeSource& source : sources) {
    if (source.rest == 0 && source.slope.offset() > 0) continue;
    const ValueId size = builder.size(Dim::symbol(source.symbol));
    builder.check(builder.apply(Op::GreaterEqual, {size, builder.integer(0)}),
                  fmt::format("the shape of '{}' would make {} negative", top.value(source.argument).name,
                              source.symbol));
  }
  std::ranges::move(body, std::back_inserter(top.nodes));
}

}  // namespace

Module lower(const Program& program, const TargetConfig& config, const std::string& name) {
  Module module = ModuleLowerer(config, name).run(program);
  remove_unused(module);
  add_values(module, program);
  fold_adapted_weights(module);
  require_sizes_from_inputs(module);
  return module;
}

}  // namespace hdfg::arrays
