#include <algorithm>
#include <deque>

#include "edit/known_values.h"
#include "edit/prune.h"
#include "edit/surgery.h"
#include "edit/threading.h"

namespace hdfg::edit {
namespace {

/// Each has the name of its new port.
std::vector<Edge> new_ports(const Program& program, const std::vector<std::string>& items) {
  std::vector<Edge> ports;
  for (const std::string& item : items) {
    const std::string text = item.substr(item.starts_with('+') ? 1 : 0);
    const size_t equals = text.find('=');
    const std::vector<Edge> edges = find_edges(program, text.substr(equals + 1));
    if (equals != std::string::npos && (edges.size() > 1 || equals == 0))
      throw Error({}, "'{}' must give one name to one tensor, and it matches {}", text, edges.size());
    for (Edge edge : edges) {
      require_outside_blocks(*program.top, edge.path, edge, true);
      if (equals != std::string::npos) edge.name = text.substr(0, equals);
      ports.push_back(std::move(edge));
    }
  }
  return ports;
}

void require_distinct_ports(const Program& program) {
  NameSet names;
  for (const Variable& variable : variables_of(*program.top)) names.reserve(variable.name);
  for (const Port& port : program.top->arguments) {
    if ((port.kind == Kind::Input || port.kind == Kind::Output) && !names.reserve(port.name))
      throw Error({}, "two tensors would be called '{0}'; give the new port another name, as in other={0}",
                  port.name);
  }
}

void add_input(Graph& top, const Edge& edge) {
  const auto is_it = [&](const Port& port) {
    return port.kind == Kind::Input && port.incoming == edge.value && port.name == edge.name;
  };
  if (edge.path.empty() && std::ranges::any_of(top.arguments, is_it)) return;
  const ValueId input = top.add(seen_from(top, edge.path, edge));
  feed_in(top, edge.path, edge, input);
  top.arguments.insert(std::ranges::find(top.arguments, Kind::Output, &Port::kind),
                       {edge.name, Kind::Input, input});
}

}  // namespace

Program cut(const Program& program, const Cut& ends) {
  const std::vector<Edge> inputs = new_ports(program, ends.inputs);
  const std::vector<Edge> outputs = new_ports(program, ends.outputs);
  const bool keeps_outputs =
      std::ranges::all_of(ends.outputs, [](const std::string& item) { return item.starts_with('+'); });
  Graph top = *program.top;
  if (!keeps_outputs)
    std::erase_if(top.arguments, [](const Port& port) { return port.kind == Kind::Output; });
  for (const Edge& edge : outputs) {
    const ValueId value = bring_out(top, edge.path, edge);
    top.arguments.push_back({.name = edge.name, .kind = Kind::Output, .outgoing = value});
  }
  for (const Edge& edge : inputs) add_input(top, edge);

  const Roots roots = !keeps_outputs ? Roots::Outputs : inputs.empty() ? Roots::Effects : Roots::Interface;
  Program result = prune(with_top(program, std::move(top)), roots,
                         keeps_outputs ? unread_arguments(program) : std::set<std::string>());
  for (const Edge& edge : inputs) {
    const auto is_it = [&](const Port& port) { return port.kind == Kind::Input && port.name == edge.name; };
    if (std::ranges::none_of(result.top->arguments, is_it))
      throw Error({}, "no output depends on the input '{}'", edge.name);
  }
  require_distinct_ports(result);
  return result;
}

Program extract(const Program& program, const std::string& scope) {
  const std::vector<Scope> found = find_scopes(program, scope);
  if (found.size() > 1)
    throw Error({}, "'{}' matches {} instances, and only one can be the top", scope, found.size());
  if (found[0].opened != kNone)
    throw Error({}, "'{}' is opened in this flat graph; cut it out with --inputs and --outputs",
                found[0].name);
  std::vector<std::string> path = found[0].path;
  path.push_back(found[0].label);
  std::deque<KnownValues> known;
  known.emplace_back(program);
  for (const std::string& label : path)
    known.emplace_back(known.back(), call_named(known.back().graph(), label));

  Program part{{}, program.symbols};
  const std::string prefix = found[0].name + '/';
  for (const auto& [name, value] : program.values) {
    if (name.starts_with(prefix)) part.values.emplace(name.substr(prefix.size()), value);
  }
  Graph top = known.back().graph();
  std::set<std::string> arguments;
  for (Port& port : top.arguments) {
    arguments.insert(port.name);
    if (port.outgoing != kNone || !known.back().has(port.incoming)) continue;
    port.kind = Kind::Param;
    part.values.insert_or_assign(port.name, known.back().of(port.incoming));
  }
  return prune(with_top(part, std::move(top)), Roots::Effects, arguments);
}

}  // namespace hdfg::edit
