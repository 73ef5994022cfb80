#include "edit/rewiring.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "edit/node_facts.h"

namespace hdfg::edit {
namespace {

std::string ending_for(const Change& change) {
  if (change.kind == Change::Kind::Quantized) return fmt::format("_quantized_{}", name_of(change.type));
  return change.kind == Change::Kind::Folded ? "_folded" : "_edited";
}

Spot find_spot(std::vector<Node>& nodes, const std::function<Spot(std::vector<Node>&, size_t)>& test) {
  for (size_t n = 0; n < nodes.size(); ++n) {
    if (const Spot spot = test(nodes, n); spot.nodes != nullptr) return spot;
    for (Block* block : blocks_of(nodes[n])) {
      if (const Spot spot = find_spot(block->nodes, test); spot.nodes != nullptr) return spot;
    }
  }
  return {};
}

/// Hands out new ids, in the order of the old ones.
class Survivors {
 public:
  explicit Survivors(size_t count) : ids_(count, kNone) {}

  int keep(int id) {
    if (id != kNone) ids_[static_cast<size_t>(id)] = 0;
    return id;
  }
  template <class Item>
  void drop_others(std::vector<Item>& items) {
    std::vector<Item> kept;
    for (size_t n = 0; n < items.size(); ++n) {
      if (ids_[n] == kNone) continue;
      ids_[n] = static_cast<int>(kept.size());
      kept.push_back(std::move(items[n]));
    }
    items = std::move(kept);
  }
  int operator()(int id) const { return id == kNone ? kNone : ids_[static_cast<size_t>(id)]; }

 private:
  std::vector<int> ids_;
};

class Orderer {
 public:
  explicit Orderer(Graph& graph) : graph_(graph) {}

  void run() {
    std::vector<ValueId> results;
    for (const std::vector<Port>* ports : {&graph_.arguments, &graph_.variables}) {
      for (const Port& port : *ports) {
        visible_.insert(port.incoming);
        if (port.outgoing != kNone) results.push_back(port.outgoing);
      }
    }
    order(graph_.nodes, results);
  }

 private:
  struct List {
    std::vector<Node> waiting;
    std::vector<Node>& placed;
    std::unordered_map<ValueId, size_t> producers = {};
    std::vector<bool> is_started = std::vector<bool>(waiting.size());
  };

  void order(std::vector<Node>& nodes, const std::vector<ValueId>& results) {
    List list{std::exchange(nodes, {}), nodes};
    for (size_t n = 0; n < list.waiting.size(); ++n) {
      for (const ValueId output : list.waiting[n].outputs) list.producers.emplace(output, n);
    }
    for (size_t n = 0; n < list.waiting.size(); ++n) {
      if (!list.is_started[n]) place(list, n);
    }
    for (const ValueId result : results) provide(list, result);
    for (const auto& [value, producer] : list.producers) visible_.erase(value);
  }

  void provide(List& list, ValueId value) {
    if (visible_.contains(value)) return;
    const auto producer = list.producers.find(value);
    const std::string& name = graph_.value(value).name;
    if (producer == list.producers.end())
      throw Error({}, "'{}' exists only inside a loop or a branch, and would be read outside it", name);
    if (list.is_started[producer->second]) {
      throw Error(list.waiting[producer->second].at,
                  "this makes a cycle: what gives '{}' would need it first", name);
    }
    place(list, producer->second);
  }

  void place(List& list, size_t position) {
    list.is_started[position] = true;
    Node& node = list.waiting[position];
    for (const ValueId value : free_values(node)) provide(list, value);
    const std::vector<ValueId> carried =
        node.as<Loop>() != nullptr ? node.as<Loop>()->carried : std::vector<ValueId>();
    visible_.insert(carried.begin(), carried.end());
    for (Block* block : blocks_of(node)) order(block->nodes, block->results);
    for (const ValueId value : carried) visible_.erase(value);
    for (const ValueId input : node.inputs) provide(list, input);
    visible_.insert(node.outputs.begin(), node.outputs.end());
    list.placed.push_back(std::move(node));
  }

  Graph& graph_;
  std::unordered_set<ValueId> visible_;
};

}  // namespace

std::string label_of(const Graph& graph, const Node& node) {
  return join_scope(scope_path(graph, node.instance), node.name);
}

NameSet labels_in(const Graph& graph) {
  NameSet labels;
  const auto reserve = [&](const std::string& scope) { labels.reserve(scope.substr(0, scope.find('/'))); };
  for_each_node(graph.nodes, [&](const Node& node) { reserve(node.name); });
  for (const Instance& instance : graph.instances) reserve(instance.scope);
  for (const Port& port : graph.variables) reserve(port.name);
  return labels;
}

void Spot::insert(std::vector<Node> more) const {
  nodes->insert(nodes->begin() + static_cast<ptrdiff_t>(index), std::make_move_iterator(more.begin()),
                std::make_move_iterator(more.end()));
}

const Node& call_named(const Graph& graph, const std::string& label) {
  const Node* found = nullptr;
  for_each_node(graph.nodes, [&](const Node& node) {
    if (node.as<Call>() != nullptr && label.ends_with(node.name) && label_of(graph, node) == label)
      found = &node;
  });
  ensure(found != nullptr, "an edit's path names calls");
  return *found;
}

Spot spot_of_call(Graph& graph, const std::string& label) {
  const Node* call = &call_named(graph, label);
  return find_spot(graph.nodes, [&](std::vector<Node>& nodes, size_t n) {
    return &nodes[n] == call ? Spot{&nodes, n} : Spot{};
  });
}

Spot spot_after(Graph& graph, ValueId value) {
  const Spot spot = find_spot(graph.nodes, [&](std::vector<Node>& nodes, size_t n) {
    Loop* loop = nodes[n].as<Loop>();
    if (loop != nullptr && std::ranges::count(loop->carried, value) > 0) return Spot{&loop->body.nodes, 0};
    return std::ranges::count(nodes[n].outputs, value) > 0 ? Spot{&nodes, n + 1} : Spot{};
  });
  return spot.nodes != nullptr ? spot : Spot{&graph.nodes, 0};
}

Change change_in(const Graph& callee) {
  using enum Change::Kind;
  const std::string& component = callee.signature().component;
  // YAML numbers the components that would have one name.
  const size_t last = component.find_last_not_of("0123456789");
  const std::string name =
      last != std::string::npos && component[last] == '_' ? component.substr(0, last) : component;
  for (Change change : {Change{Folded},
                        {Edited},
                        {Quantized, DType::I8},
                        {Quantized, DType::F16},
                        {Quantized, DType::BF16}}) {
    if (!name.ends_with(ending_for(change))) continue;
    change.original = name.substr(0, name.size() - ending_for(change).size());
    return change;
  }
  return {.kind = None, .original = component};
}

Graph editable_copy(const Graph& callee, const Change& change) {
  Graph copy = callee;
  const Change earlier = change_in(callee);
  if (earlier.kind >= change.kind) return copy;
  Signature signature = callee.signature();
  signature.component = earlier.original + ending_for(change);
  copy.instances[0].signature = std::make_shared<const Signature>(std::move(signature));
  return copy;
}

void edit_callee(Graph& graph, const std::string& label, const std::function<void(Graph&, Node&)>& change) {
  Node& node = spot_of_call(graph, label).node();
  Graph callee = editable_copy(*node.as<Call>()->callee);
  node.as<Call>()->mapped.resize(node.inputs.size());
  change(callee, node);
  node.as<Call>()->callee = std::make_shared<const Graph>(std::move(callee));
}

void edit_instance(Graph& graph, Path path, const std::function<void(Graph&)>& change) {
  if (path.empty()) return change(graph);
  edit_callee(graph, path.front(),
              [&](Graph& callee, Node&) { edit_instance(callee, path.subspan(1), change); });
}

void renumber(std::vector<Node>& nodes, const std::function<ValueId(ValueId)>& value,
              const std::function<InstanceId(InstanceId)>& instance) {
  const auto renumber_all = [&](std::vector<ValueId>& ids) {
    std::ranges::transform(ids, ids.begin(), value);
  };
  for (Node& node : nodes) {
    node.instance = instance(node.instance);
    renumber_all(node.inputs);
    renumber_all(node.outputs);
    if (Loop* loop = node.as<Loop>()) renumber_all(loop->carried);
    for (Block* block : blocks_of(node)) {
      renumber(block->nodes, value, instance);
      renumber_all(block->results);
    }
  }
}

Graph compacted(Graph graph) {
  Survivors values(graph.values.size());
  Survivors instances(graph.instances.size());
  renumber(
      graph.nodes, [&](ValueId id) { return values.keep(id); },
      [&](InstanceId id) { return instances.keep(id); });
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      values.keep(port.incoming);
      values.keep(port.outgoing);
    }
  }
  instances.keep(0);
  for (auto id = static_cast<InstanceId>(graph.instances.size()); id-- > 0;) {
    if (instances(id) != kNone) instances.keep(graph.instance(id).parent);
  }
  values.drop_others(graph.values);
  instances.drop_others(graph.instances);

  renumber(graph.nodes, std::cref(values), std::cref(instances));
  for (Value& value : graph.values) value.instance = std::max(instances(value.instance), 0);
  const auto renumber_ends = [&](auto& port) {
    port.incoming = values(port.incoming);
    port.outgoing = values(port.outgoing);
  };
  std::ranges::for_each(graph.arguments, renumber_ends);
  std::ranges::for_each(graph.variables, renumber_ends);
  for (Instance& instance : graph.instances) {
    instance.parent = instances(instance.parent);
    std::erase_if(instance.arguments, [&](const ArgumentBinding& argument) {
      const auto is_gone = [&](ValueId id) { return id != kNone && values(id) == kNone; };
      return is_gone(argument.incoming) || is_gone(argument.outgoing);
    });
    std::ranges::for_each(instance.arguments, renumber_ends);
  }
  return graph;
}

void restore_order(Graph& graph) { Orderer(graph).run(); }

Program with_top(const Program& program, Graph top) {
  Program changed{std::make_shared<const Graph>(std::move(top)), program.symbols};
  for (const Variable& variable : variables_of(*changed.top)) {
    const auto given = program.values.find(variable.name);
    if (given != program.values.end() && given->second.type() == variable.type &&
        constant_sizes(variable.shape) == given->second.shape()) {
      changed.values.insert(*given);
    }
  }
  return changed;
}

}  // namespace hdfg::edit
