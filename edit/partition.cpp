#include "edit/partition.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

#include "edit/enclose.h"
#include "edit/node_facts.h"
#include "edit/placement.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/print/equation.h"
#include "translator/estimate/work.h"

namespace hdfg::edit {
namespace {

using Place = Verdict::Place;

/// Host and device take turns, the host at even ones. A check of sizes comes before all.
using Turn = int;
constexpr Turn kBeforeAll = -1;

bool suits(Place place, Turn turn) {
  return place == Place::Either || (place == Place::Device) == (turn % 2 == 1);
}

/// Each node runs in its first possible turn, which makes the turns as few as the longest chain of changes of
/// side. What reads only weights or computes nothing then waits for its readers, so that its results need not
/// cross.
std::vector<Turn> turns_of(const Graph& graph, const std::vector<Node>& nodes,
                           const std::vector<Place>& places) {
  std::unordered_set<ValueId> weights;
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      if (is_param(port.kind)) weights.insert(port.incoming);
    }
  }
  std::vector<Turn> turns(nodes.size(), kBeforeAll);
  std::vector<bool> can_wait(nodes.size());
  std::unordered_map<ValueId, Turn> ready;
  Turn last_check = 0;
  for (size_t n = 0; n < nodes.size(); ++n) {
    if (is_size_check(nodes[n])) continue;
    Turn turn = last_check;
    bool is_static = true;
    for (const ValueId value : free_values(nodes[n])) {
      turn = std::max(turn, ready[value]);
      is_static = is_static && weights.contains(value);
    }
    turns[n] = suits(places[n], turn) ? turn : turn + 1;
    can_wait[n] = is_static || places[n] == Place::Either;
    if (nodes[n].outputs.empty()) last_check = turns[n];
    for (const ValueId output : nodes[n].outputs) ready[output] = turns[n];
    if (is_static) weights.insert(nodes[n].outputs.begin(), nodes[n].outputs.end());
  }

  std::unordered_map<ValueId, Turn> needed;
  for (size_t n = nodes.size(); n-- > 0;) {
    std::optional<Turn> due;
    for (const ValueId output : nodes[n].outputs) {
      if (needed.contains(output)) due = std::min(due.value_or(needed[output]), needed[output]);
    }
    if (can_wait[n] && due) turns[n] = suits(places[n], *due) ? *due : *due - 1;
    for (const ValueId value : free_values(nodes[n]))
      needed[value] = std::min(needed.try_emplace(value, turns[n]).first->second, turns[n]);
  }
  return turns;
}

class Partitioner {
 public:
  Partitioner(const Program& program, const Device& device)
      : judge_(device),
        opened_(flatten(
            program,
            {.keep = [&](const Graph& callee) { return judge_.of_callee(callee).place != Place::Mixed; }})),
        graph_(*opened_.top),
        labels_(labels_in(graph_)),
        port_names_(graph_) {}

  Partition run(const SymbolValues& sizes) && {
    split(graph_.nodes);
    result_.program = {std::make_shared<const Graph>(compacted(std::move(graph_))), opened_.symbols,
                       opened_.values};
    const Program flat = flatten(result_.program);
    InstanceId id = 0;
    for (const report::Work& work : report::work_of_instances(*flat.top, sizes))
      operations_.emplace(scope_path(*flat.top, id++), work.operations);
    add_parts(*result_.program.top, "", sizes);
    return std::move(result_);
  }

 private:
  void note_on_host(const Node& node, const Verdict& verdict) {
    const Call* call = node.as<Call>();
    const bool has_label = !node.name.empty() || node.outputs.empty();
    result_.host_nodes.push_back(
        {has_label ? label_of(graph_, node) : graph_.value(node.outputs[0]).name,
         call != nullptr ? call->callee->signature().component : equation_text(graph_, node),
         verdict.place == Place::Mixed ? "its mapped instances cannot be opened" : verdict.reason});
  }

  /// Sorts the nodes by turn, and gives how many each turn has.
  std::map<Turn, size_t> sort_by_turn(std::vector<Node>& nodes) {
    std::vector<Place> places;
    for (const Node& node : nodes) {
      const Verdict verdict = judge_.of(graph_, node);
      places.push_back(verdict.place == Place::Mixed || uses_outer_index(node) ? Place::Host : verdict.place);
      if (verdict.place == Place::Host || verdict.place == Place::Mixed) note_on_host(node, verdict);
    }
    const std::vector<Turn> turns = turns_of(graph_, nodes, places);
    std::vector<size_t> order(nodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t n) { return turns[n]; });
    std::map<Turn, size_t> counts;
    std::vector<Node> sorted;
    for (const size_t n : order) {
      ++counts[turns[n]];
      sorted.push_back(std::move(nodes[n]));
    }
    nodes = std::move(sorted);
    return counts;
  }

  void split(std::vector<Node>& nodes) {
    size_t first = 0;
    for (const auto& [turn, count] : sort_by_turn(nodes)) {
      const bool is_on_device = turn % 2 == 1;
      for (size_t n = first; n < first + count; ++n) {
        for (Block* block : blocks_of(nodes[n])) split(block->nodes);
      }
      if (turn == kBeforeAll || (!is_on_device && &nodes != &graph_.nodes)) {
        first += count;
        continue;
      }
      const std::string doc = fmt::format("A part of {} that runs on the {}.", graph_.signature().component,
                                          is_on_device ? "device" : "host");
      enclose(graph_, {&nodes, first}, count,
              {labels_.counted(is_on_device ? "device" : "host"), doc, {}, nodes[first].at}, port_names_,
              opened_.values);
      is_on_device_.emplace(nodes[first++].as<Call>()->callee.get(), is_on_device);
    }
  }

  /// Gives the operations of the parts that it adds.
  double add_parts(const Graph& graph, const std::string& scope, const SymbolValues& sizes) {
    double total = 0;
    for_each_node(graph.nodes, [&](const Node& node) {
      const Graph* callee = node.as<Call>() != nullptr ? node.as<Call>()->callee.get() : nullptr;
      if (!is_on_device_.contains(callee)) return;
      const std::string name = join_scope(scope, node.name);
      Partition::Part part{name, is_on_device_.at(callee), operations_.at(name), 0, 0};
      for (const Port& port : callee->arguments) {
        const Value& value = callee->value(port.value());
        if (!is_param(port.kind))
          (port.kind == Kind::Input ? part.bytes_in : part.bytes_out) +=
              report::bytes_of(value.type, value.shape, sizes);
      }
      total += part.operations;
      const size_t position = result_.parts.size();
      result_.parts.push_back(part);
      const double inner = add_parts(*callee, name, sizes);
      result_.parts[position].operations -= inner;
    });
    return total;
  }

  Judge judge_;
  Program opened_;
  Graph graph_;
  NameSet labels_;
  PortNames port_names_;
  std::unordered_map<const Graph*, bool> is_on_device_;
  std::unordered_map<std::string, double> operations_;
  Partition result_;
};

}  // namespace

double Partition::offloaded_share() const {
  double offloaded = 0;
  double all = 0;
  for (const Part& part : parts) {
    offloaded += part.is_on_device ? part.operations : 0;
    all += part.operations;
  }
  return all == 0 ? 0 : offloaded / all;
}

double Partition::crossing_bytes() const {
  double bytes = 0;
  for (const Part& part : parts) bytes += part.is_on_device ? part.bytes_in + part.bytes_out : 0;
  return bytes;
}

Partition partition(const Program& program, const Device& device, const SymbolValues& sizes) {
  return Partitioner(program, device).run(sizes);
}

}  // namespace hdfg::edit
