#include "hdfg/print/equation.h"

#include "hdfg/print/edge_names.h"
#include "hdfg/print/statement.h"

namespace hdfg {

ValueNames names_within(const Graph& graph, InstanceId instance) {
  return [&graph, instance, prefix = scope_path(graph, instance) + '/'](ValueId id) {
    const Value& value = graph.value(id);
    if (instance == 0) return shown_name(value.name);
    for (const ArgumentBinding& argument : graph.instance(instance).arguments) {
      if (argument.incoming == id || argument.outgoing == id) return shown_name(argument.name);
    }
    return shown_name(value.name.substr(value.name.starts_with(prefix) ? prefix.size() : 0));
  };
}

std::string equation_text(const Graph& graph, const Node& node, const ValueNames& names) {
  print::Notation notation;
  return print::node_text(graph, node, names ? names : names_within(graph, node.instance), notation);
}

}  // namespace hdfg
