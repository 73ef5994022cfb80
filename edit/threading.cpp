#include "edit/threading.h"

#include <algorithm>

namespace hdfg::edit {
namespace {

Value with_axes(Value value, const Call& call) {
  for (auto axis = call.axes.rbegin(); axis != call.axes.rend(); ++axis)
    value.shape.insert(value.shape.begin(), axis->size);
  return value;
}

std::string new_port_name(const Graph& callee, const Edge& edge) {
  NameSet names;
  for (const std::vector<Port>* ports : {&callee.arguments, &callee.variables}) {
    for (const Port& port : *ports) names.reserve(port.name);
  }
  for (const Value& value : callee.values) names.reserve(value.name);
  const std::string last = edge.name.substr(edge.name.rfind('/') + 1);
  return names.unique(last.substr(0, last.find('@')) + "_port");
}

void rewire_instance(const Graph& graph, std::vector<Node>& nodes, const Edge& edge, ValueId source) {
  for (Node& node : nodes) {
    if (holds(graph, edge.reader->opened, node.instance)) {
      replace_uses(node, [&](ValueId value) { return value == edge.value ? source : value; });
    } else {
      for (Block* block : blocks_of(node)) rewire_instance(graph, block->nodes, edge, source);
    }
  }
}

void rewire(Graph& graph, const Edge& edge, ValueId source) {
  if (edge.reader && edge.reader->opened == kNone) {
    spot_of_call(graph, edge.reader->label).node().inputs[edge.reader->slot] = source;
    return;
  }
  if (edge.reader && std::ranges::count(graph.instance(edge.reader->opened).arguments, edge.value,
                                        &ArgumentBinding::incoming) > 1)
    throw Error({},
                "in this flat graph, '{}' cannot be told from another argument that is the same tensor; edit "
                "the design itself",
                edge.name);
  const auto change = [&](ValueId& value) { value = value == edge.value ? source : value; };
  for (InstanceId id = 0; id < std::ssize(graph.instances); ++id) {
    for (ArgumentBinding& argument : graph.instances[static_cast<size_t>(id)].arguments) {
      if (!edge.reader || holds(graph, edge.reader->opened, id)) change(argument.incoming);
    }
  }
  if (edge.reader) return rewire_instance(graph, graph.nodes, edge, source);
  for (Node& node : graph.nodes)
    replace_uses(node, [&](ValueId value) { return value == edge.value ? source : value; });
  for (std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (Port& port : *ports) {
      if (port.outgoing != port.incoming) change(port.outgoing);  // State that is only read stays as it is.
    }
  }
}

}  // namespace

Value seen_from(const Graph& graph, Path path, const Edge& edge) {
  if (path.empty()) return {edge.name, graph.value(edge.value).type, graph.value(edge.value).shape};
  const Call& call = *call_named(graph, path.front()).as<Call>();
  return with_axes(seen_from(*call.callee, path.subspan(1), edge), call);
}

void require_outside_blocks(const Graph& graph, Path path, const Edge& edge, bool is_port) {
  const Node* call = path.empty() ? nullptr : &call_named(graph, path.front());
  const auto is_it = [&](const Node& node) {
    return call != nullptr ? &node == call : std::ranges::count(node.outputs, edge.value) > 0;
  };
  const bool is_given =
      call == nullptr && (std::ranges::count(graph.arguments, edge.value, &Port::incoming) > 0 ||
                          std::ranges::count(graph.variables, edge.value, &Port::incoming) > 0);
  if (is_port && !is_given && std::ranges::none_of(graph.nodes, is_it))
    throw Error({},
                "'{}' exists only inside a loop or a branch, so it cannot be a port; name what that gives",
                edge.name);
  if (call != nullptr) require_outside_blocks(*call->as<Call>()->callee, path.subspan(1), edge, true);
}

ValueId bring_out(Graph& graph, Path path, const Edge& edge) {
  if (path.empty()) return edge.value;
  const ValueId outer = graph.add(seen_from(graph, path, edge));
  edit_callee(graph, path.front(), [&](Graph& callee, Node& node) {
    const std::string name = new_port_name(callee, edge);
    graph.value(outer).name = join_scope(path.front(), name);
    const ValueId inner = bring_out(callee, path.subspan(1), edge);
    callee.arguments.push_back({.name = name, .kind = Kind::Output, .outgoing = inner});
    node.outputs.push_back(outer);
  });
  return outer;
}

void feed_in(Graph& graph, Path path, const Edge& edge, ValueId source) {
  if (path.empty()) return rewire(graph, edge, source);
  edit_callee(graph, path.front(), [&](Graph& callee, Node& node) {
    Value value = seen_from(callee, path.subspan(1), edge);
    value.name = new_port_name(callee, edge);
    const ValueId inner = callee.add(value);
    callee.arguments.push_back({value.name, Kind::Input, inner});
    Call& call = *node.as<Call>();
    const ptrdiff_t guards = call.guarded ? 1 : 0;
    node.inputs.insert(node.inputs.end() - guards, source);
    call.mapped.insert(call.mapped.end() - guards,
                       static_cast<uint32_t>((uint64_t{1} << call.axes.size()) - 1));
    feed_in(callee, path.subspan(1), edge, inner);
  });
}

bool holds(const Graph& graph, InstanceId outer, InstanceId inner) {
  while (inner > outer) inner = graph.instance(inner).parent;
  return inner == outer;
}

}  // namespace hdfg::edit
