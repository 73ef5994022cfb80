#include "translator/arrays/ir.h"

#include <algorithm>
#include <set>

#include "hdfg/names.h"

namespace hdfg::arrays {
namespace {

class VariableLister {
 public:
  explicit VariableLister(const Module& module) : module_(module) {}

  void add(FunctionId id, const std::string& scope) {
    if (barren_.contains(id)) return;
    const size_t before = variables.size();
    const Function& function = module_.function(id);
    for (const Port& port : function.variables)
      variables.push_back({join_scope(scope, port.name), port.kind, id, port.incoming});
    for_each_node(function.nodes, [&](const Node& node) {
      if (const Call* call = node.as<Call>()) add(call->callee, join_scope(scope, node.name));
    });
    if (variables.size() == before) barren_.insert(id);
  }

  std::vector<ModuleVariable> variables;

 private:
  const Module& module_;
  std::set<FunctionId> barren_;
};

/// The one symbol of `size` that is not yet known, where the size is linear in it.
std::optional<SizeSource> solve_size(const Dim& size, const std::set<std::string>& known) {
  std::set<std::string> symbols;
  collect_names(size, Atom::Kind::Symbol, symbols);
  std::erase_if(symbols, [&](const std::string& symbol) { return known.contains(symbol); });
  if (symbols.size() != 1) return std::nullopt;
  const std::optional<Linear> parts = linear_in(size, {Atom::Kind::Symbol, *symbols.begin()});
  // A slope that is a symbol could be 0, and then the size says nothing.
  if (!parts || !parts->slope.is_constant()) return std::nullopt;
  return SizeSource{*symbols.begin(), kNone, 0, parts->slope, parts->rest};
}

}  // namespace

ValueId Function::add(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

std::vector<Block*> blocks_of(Node& node) {
  if (auto* branch = node.as<Branch>()) return {&branch->then, &branch->otherwise};
  auto* loop = node.as<Loop>();
  if (loop == nullptr) return {};
  if (loop->test) return {&*loop->test, &loop->body};
  return {&loop->body};
}

std::vector<const Block*> blocks_of(const Node& node) {
  const std::vector<Block*> blocks = blocks_of(const_cast<Node&>(node));
  return {blocks.begin(), blocks.end()};
}

void for_each_node(const std::vector<Node>& nodes, const std::function<void(const Node&)>& visitor) {
  for (const Node& node : nodes) {
    visitor(node);
    for (const Block* block : blocks_of(node)) for_each_node(block->nodes, visitor);
  }
}

void for_each_use(const Node& node, const std::function<void(ValueId)>& visitor) {
  std::ranges::for_each(node.inputs, visitor);
  for (const Block* block : blocks_of(node)) {
    for (const Node& inner : block->nodes) for_each_use(inner, visitor);
    std::ranges::for_each(block->results, visitor);
  }
}

std::vector<ValueId> results_of(const Function& function) {
  std::vector<ValueId> results;
  for (const std::vector<Port>* ports : {&function.arguments, &function.variables}) {
    for (const Port& port : *ports) {
      if (port.outgoing != kNone) results.push_back(port.outgoing);
    }
  }
  return results;
}

std::vector<FunctionId> callees_first(const Module& module) {
  std::vector<FunctionId> order;
  std::set<FunctionId> seen;
  const auto visit = [&](const auto& self, FunctionId id) -> void {
    if (!seen.insert(id).second) return;
    for_each_node(module.function(id).nodes, [&](const Node& node) {
      if (const Call* call = node.as<Call>()) self(self, call->callee);
    });
    order.push_back(id);
  };
  visit(visit, module.top);
  return order;
}

std::vector<ModuleVariable> variables_of(const Module& module) {
  VariableLister lister(module);
  lister.add(module.top, {});
  return std::move(lister.variables);
}

std::vector<SizeSource> size_sources(const Function& function) {
  std::vector<SizeSource> sources;
  std::set<std::string> known;
  const auto sweep = [&](bool takes_only_names) {
    const size_t before = sources.size();
    for (const Port& port : function.arguments) {
      if (port.incoming == kNone) continue;
      const Shape& shape = function.value(port.incoming).shape;
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        std::optional<SizeSource> source = solve_size(shape[axis], known);
        if (!source || (takes_only_names && shape[axis].as_atom() == nullptr)) continue;
        source->argument = port.incoming;
        source->axis = axis;
        known.insert(source->symbol);
        sources.push_back(std::move(*source));
      }
    }
    return sources.size() > before;
  };
  sweep(true);
  while (sweep(false)) continue;
  return sources;
}

}  // namespace hdfg::arrays
