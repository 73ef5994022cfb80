#include "edit/surgery.h"

#include <algorithm>

#include "edit/threading.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/passes/analysis.h"
#include "hdfg/passes/editing.h"
#include "hdfg/passes/inlining.h"

namespace hdfg::edit {
namespace {

bool is_alike(const Value& a, const Value& b) { return a.type == b.type && a.shape == b.shape; }

/// Adds to an error of instantiation where that was tried.
NewCall call_at(const Component& component, Graph& graph, const Socket& socket, const Program& program,
                const std::string& where) {
  try {
    return component.call_in(graph, socket, program.symbols);
  } catch (Error& error) {
    error.note({}, fmt::format("where '{}' is put at '{}'", component.name(), where));
    throw;
  }
}

void insert_at(Graph& graph, const Edge& edge, const Component& component, const Program& program) {
  const Socket socket{labels_in(graph).counted(component.name()),
                      {{"x", Kind::Input, edge.value, 0}, {"y", Kind::Output, kNone, 0}}};
  NewCall made = call_at(component, graph, socket, program, edge.name);
  const ValueId result = made.results[1];
  if (result == kNone) throw Error({}, "'{}' has no output", component.name());
  if (!is_alike(graph.value(result), graph.value(edge.value))) {
    throw Error({}, "'{}' gives {}, but the readers of '{}' need {}", component.name(),
                describe(graph.value(result)), edge.name, describe(graph.value(edge.value)));
  }
  feed_in(graph, {}, edge, result);
  const bool is_argument = edge.reader && edge.reader->opened == kNone;
  (is_argument ? spot_of_call(graph, edge.reader->label) : spot_after(graph, edge.value))
      .insert(std::move(made.nodes));
  restore_order(graph);
}

/// An instance that has been taken out of its graph.
struct Vacancy {
  Socket socket;
  std::vector<ValueId> results;  ///< For each of the socket's arguments, or kNone.
  Spot spot;
};

Vacancy take_out_call(Graph& graph, const Scope& scope) {
  const Spot spot = spot_of_call(graph, scope.label);
  const Node node = std::move(spot.node());
  const Call& call = *node.as<Call>();
  if (call.guarded)
    throw Error(node.at, "'{}' stands in a conditional expression; replace the instance around it",
                scope.name);
  spot.nodes->erase(spot.nodes->begin() + static_cast<ptrdiff_t>(spot.index));
  Vacancy vacancy{{node.name, {}, call.axes, call.callee->signature().settings, node.instance}, {}, spot};
  size_t input = 0;
  size_t output = 0;
  for (const Port& port : call.callee->arguments) {
    const uint32_t mapped = port.incoming == kNone || call.mapped.empty() ? 0 : call.mapped[input];
    vacancy.socket.arguments.push_back(
        {port.name, port.kind, port.incoming != kNone ? node.inputs[input++] : kNone, mapped});
    vacancy.results.push_back(port.outgoing != kNone ? node.outputs[output++] : kNone);
  }
  return vacancy;
}

/// In a flat graph. Its variables go with it, and its record too, once the graph is compacted.
Vacancy take_out_opened(Graph& graph, const Scope& scope) {
  const Instance instance = graph.instance(scope.opened);
  const auto is_inside = [&](const Node& node) { return holds(graph, scope.opened, node.instance); };
  const auto first = std::ranges::find_if(graph.nodes, is_inside);
  const auto is_own = [&](ValueId id) {
    return id == kNone || holds(graph, scope.opened, graph.value(id).instance);
  };
  const auto gives_own = [&](const ArgumentBinding& argument) {
    return argument.outgoing == argument.incoming || is_own(argument.outgoing);
  };
  if (first == graph.nodes.end() || !instance.axes.empty() ||
      !std::ranges::all_of(instance.arguments, gives_own)) {
    throw Error(instance.at,
                "'{}' is mapped, in a block or empty, which a flat graph cannot undo; edit the design itself",
                scope.name);
  }
  Vacancy vacancy{{instance.scope, {}, {}, instance.signature->settings, instance.parent},
                  {},
                  {&graph.nodes, static_cast<size_t>(first - graph.nodes.begin())}};
  for (const ArgumentBinding& argument : instance.arguments) {
    vacancy.socket.arguments.push_back({argument.name, argument.kind, argument.incoming, 0});
    vacancy.results.push_back(argument.outgoing == argument.incoming ? kNone : argument.outgoing);
  }
  std::erase_if(graph.nodes, is_inside);
  std::erase_if(graph.variables, [&](const Port& port) { return port.name.starts_with(scope.label + '/'); });
  return vacancy;
}

void replace_at(Graph& graph, const Scope& scope, const Component& component, const Program& program) {
  const Vacancy vacancy = scope.opened == kNone ? take_out_call(graph, scope) : take_out_opened(graph, scope);
  NewCall made = call_at(component, graph, vacancy.socket, program, scope.name);
  const UseCounts uses = count_uses(graph.nodes, results_of(graph));
  for (size_t n = 0; n < vacancy.results.size(); ++n) {
    const Socket::Argument& argument = vacancy.socket.arguments[n];
    const ValueId old = vacancy.results[n];
    const ValueId result = made.results[n] != kNone ? made.results[n] : argument.incoming;
    if (old == kNone || !uses.contains(old)) continue;
    if (result == kNone)
      throw Error({}, "'{}' has no output for '{}/{}', which is read", component.name(), scope.name,
                  argument.name);
    if (!is_alike(graph.value(result), graph.value(old))) {
      throw Error({}, "'{}' gives {}, but the readers of '{}/{}' need {}", component.name(),
                  describe(graph.value(result)), scope.name, argument.name, describe(graph.value(old)));
    }
    if (result != argument.incoming) graph.value(result).name = graph.value(old).name;
    feed_in(graph, {}, {.value = old}, result);
  }
  vacancy.spot.insert(std::move(made.nodes));
  restore_order(graph);
}

/// Gives a param, or a state that has no value, the default of the one that had its name.
Program with_old_defaults(Program changed, const Program& before) {
  std::map<std::string, Variable> old;
  for (const Variable& variable : variables_of(*before.top)) old.emplace(variable.name, variable);
  for (const Variable& variable : variables_of(*changed.top)) {
    const auto found = old.find(variable.name);
    const std::optional<Sizes> sizes = constant_sizes(variable.shape);
    const bool keeps_own = (variable.port->kind == Kind::State || variable.port->is_fixed) &&
                           !std::holds_alternative<std::monostate>(variable.port->initial);
    if (found == old.end() || !sizes || found->second.type != variable.type ||
        found->second.shape != variable.shape || keeps_own ||
        !std::holds_alternative<Tensor>(found->second.port->initial)) {
      continue;
    }
    const Tensor value = *default_value(*found->second.port, variable.type, *sizes);
    if (value != default_value(*variable.port, variable.type, *sizes))
      changed.values.emplace(variable.name, value);
  }
  return changed;
}

}  // namespace

Program reroute(const Program& program, const std::string& old_edges, const std::string& new_edge) {
  const std::vector<Edge> sources = find_edges(program, new_edge);
  if (sources.size() > 1)
    throw Error({}, "'{}' matches {} tensors, and readers can go to only one", new_edge, sources.size());
  const Edge& source = sources[0];
  Graph top = *program.top;
  for (const Edge& edge : find_edges(program, old_edges)) {
    const auto shared =
        static_cast<size_t>(std::ranges::mismatch(edge.path, source.path).in1 - edge.path.begin());
    const Path to_source = Path(source.path).subspan(shared);
    const Path to_edge = Path(edge.path).subspan(shared);
    edit_instance(top, Path(edge.path).first(shared), [&](Graph& graph) {
      const Value given = seen_from(graph, to_source, source);
      const Value wanted = seen_from(graph, to_edge, edge);
      if (!is_alike(given, wanted))
        throw Error({}, "'{}' is {}, but the readers of '{}' need {}", source.name, describe(given),
                    edge.name, describe(wanted));
      require_outside_blocks(graph, to_source, source, false);
      feed_in(graph, to_edge, edge, bring_out(graph, to_source, source));
      restore_order(graph);
    });
  }
  return with_top(program, std::move(top));
}

Program insert(const Program& program, const std::string& edges, const Component& component) {
  std::vector<Edge> found = find_edges(program, edges);
  // An argument's own instance goes in first, and then reads what is put after the whole tensor.
  std::stable_partition(found.begin(), found.end(), [](const Edge& edge) { return edge.reader.has_value(); });
  Graph top = *program.top;
  for (const Edge& edge : found)
    edit_instance(top, edge.path, [&](Graph& graph) { insert_at(graph, edge, component, program); });
  return with_top(program, std::move(top));
}

Program replace(const Program& program, const std::string& scopes, const Component& component) {
  const std::vector<Scope> found = find_scopes(program, scopes);
  Graph top = *program.top;
  for (const Scope& scope : found)
    edit_instance(top, scope.path, [&](Graph& graph) { replace_at(graph, scope, component, program); });
  for (const Scope& scope : found) {
    if (scope.opened != kNone)
      edit_instance(top, scope.path, [](Graph& graph) { graph = compacted(std::move(graph)); });
  }
  return with_old_defaults(with_top(program, std::move(top)), program);
}

}  // namespace hdfg::edit
