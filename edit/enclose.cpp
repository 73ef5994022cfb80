#include "edit/enclose.h"

#include <algorithm>
#include <unordered_set>

#include "edit/node_facts.h"
#include "hdfg/passes/analysis.h"
#include "hdfg/passes/inlining.h"

namespace hdfg::edit {
namespace {

class Encloser {
 public:
  Encloser(Graph& graph, const Spot& first, size_t count, Signature signature, PortNames& names)
      : graph_(graph), spot_(first), names_(names) {
    const auto begin = first.nodes->begin() + static_cast<ptrdiff_t>(first.index);
    const auto end = begin + static_cast<ptrdiff_t>(count);
    part_ = {.nodes = {std::make_move_iterator(begin), std::make_move_iterator(end)},
             .values = graph.values,
             .instances = graph.instances};
    first.nodes->erase(begin, end);
    call_ = {.op = Call{}, .name = signature.component, .at = part_.nodes.front().at};
    part_.instances[0].signature = std::make_shared<const Signature>(std::move(signature));
    outside_ = count_uses(graph.nodes, results_of(graph));
    for (const Node& node : part_.nodes) {
      for (const ValueId value : free_values(node)) {
        if (seen_.insert(value).second) read_.push_back(value);
      }
      seen_.insert(node.outputs.begin(), node.outputs.end());
    }
  }

  void run(NamedTensors& values) && {
    take_variables();
    add_inputs();
    add_outputs();
    add_size_checks();
    for (const Variable& variable :
         variables_of(Graph{{}, part_.variables, part_.nodes, part_.values, part_.instances})) {
      if (auto entry = values.extract(variable.name))
        values.emplace(join_scope(call_.name, variable.name), entry.mapped());
    }
    call_.op = Call{std::make_shared<const Graph>(compacted(std::move(part_))),
                    {},
                    std::vector<uint32_t>(call_.inputs.size())};
    spot_.insert({std::move(call_)});
  }

 private:
  [[nodiscard]] bool can_take(const Port& variable) const {
    if (!seen_.contains(variable.incoming)) return false;
    const int own_use = variable.outgoing == variable.incoming ? 1 : 0;
    if (outside_.contains(variable.incoming) && outside_.at(variable.incoming) > own_use) return false;
    const bool is_written_here =
        seen_.contains(variable.outgoing) && std::ranges::count(read_, variable.outgoing) == own_use;
    return variable.kind != Kind::State || (spot_.nodes == &graph_.nodes && is_written_here);
  }

  void take_variables() {
    std::vector<Port> left;
    for (Port& variable : graph_.variables)
      (can_take(variable) ? part_.variables : left).push_back(std::move(variable));
    graph_.variables = std::move(left);
    for (const Port& variable : part_.variables) {
      std::erase(read_, variable.incoming);
      if (variable.kind == Kind::State && --outside_.at(variable.outgoing) == 0)
        outside_.erase(variable.outgoing);
    }
  }

  std::string port_name(ValueId id) {
    return part_.value(id).name = graph_.value(id).name = names_.of(graph_, id);
  }

  void add_inputs() {
    for (const ValueId value : read_) {
      const auto is_its_param = [&](const Port& port) {
        return port.incoming == value && is_param(port.kind);
      };
      const bool is_weight = std::ranges::any_of(graph_.arguments, is_its_param) ||
                             std::ranges::any_of(graph_.variables, is_its_param);
      part_.arguments.push_back({port_name(value), is_weight ? Kind::Param : Kind::Input, value});
      call_.inputs.push_back(value);
    }
  }

  void add_outputs() {
    for (const Node& node : part_.nodes) {
      for (const ValueId value : node.outputs) {
        if (!outside_.contains(value)) continue;
        part_.arguments.push_back({.name = port_name(value), .kind = Kind::Output, .outgoing = value});
        call_.outputs.push_back(value);
      }
    }
  }

  void add_size_checks() {
    SymbolFinder finder;
    SymbolFinder::Symbols known;
    SymbolFinder::add_ports(part_, known);
    std::vector<Node> checks;
    for (const Node& node : graph_.nodes) {
      SymbolFinder::Symbols needed;
      if (!is_size_check(node)) continue;
      finder.add(graph_, node, needed);
      if (std::ranges::includes(known, needed)) checks.emplace_back(node).instance = 0;
    }
    Spot{&part_.nodes, 0}.insert(std::move(checks));
  }

  Graph& graph_;
  Spot spot_;
  PortNames& names_;
  Graph part_;
  Node call_;
  UseCounts outside_;
  std::unordered_set<ValueId> seen_;  ///< What the nodes read or give.
  std::vector<ValueId> read_;         ///< From outside them.
};

}  // namespace

PortNames::PortNames(const Graph& graph) {
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      taken_.reserve(port.name);
      names_.emplace(port.value(), port.name);
    }
  }
}

const std::string& PortNames::of(const Graph& graph, ValueId value) {
  if (names_.contains(value)) return names_.at(value);
  std::string name = graph.value(value).name;
  std::ranges::replace(name, '/', '_');
  return names_[value] = taken_.unique(name);
}

void enclose(Graph& graph, const Spot& first, size_t count, Signature signature, PortNames& names,
             NamedTensors& values) {
  Encloser(graph, first, count, std::move(signature), names).run(values);
}

}  // namespace hdfg::edit
